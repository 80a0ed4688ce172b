"""`collections.Counter`, on top of the runtime's hash table."""

import collections
import operator
from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime import hashing
from oddsmith.compiler.runtime.dicts import Dict, copy_columns, emptied, is_subclassed
from oddsmith.compiler.runtime.lists import delete_at
from oddsmith.compiler.runtime.primitives import (
    by_type,
    fetch,
    holds_only,
    is_packed,
    item,
    length,
    new,
    new_list,
    outlined,
    pick,
    raw,
    record_keys,
    set_item,
    set_length,
    unnoticed,
)


@by_type
def counter_of(source: Any = None, /, **named: Any) -> Any:
    made = new(collections.Counter)
    if type(source) in (dict, collections.Counter) and record_keys(source) is None:
        _copy_into_new(made, source)
    elif source is None:
        emptied(made)
    else:
        _tally(emptied(made), source, 1)
    if record_keys(named) != ():
        _tally(made, named, 1)
    return made


@unnoticed
def _copy_into_new(made: Any, source: Any) -> None:
    copy_columns(made, source)


def taking_over(source: Any) -> Any:
    """A counter from a dict that nothing else holds, which need not be copied."""
    made = new(collections.Counter)
    made._keys, made._values = source._keys, source._values
    hashing.copy_index(made, source)
    return made


def _add(counter: Any, key: Any, amount: Any) -> None:
    position = hashing.position_of(counter, key)
    if position < 0:  # First, so that the values have a type by the time that one is read.
        hashing.add_key(counter, key)
        counter._values.append(amount)
    else:
        set_item(counter._values, position, fetch(counter._values, position) + amount)


@by_type
def _tally(counter: Any, source: Any, sign: int) -> None:
    if isinstance(source, dict) and record_keys(source) is not None:
        for key in record_keys(source):
            _add(counter, key, source[key] * sign)
    elif isinstance(source, dict):
        for key, count in source.items():
            _add(counter, key, count * sign)
    elif source is not None:
        for key in source:
            _add(counter, key, sign)


@outlined
def _combined(left: Any, right: Any, combine: Any) -> Any:
    """A new counter, with the combined counts that are positive."""
    made, room = new(collections.Counter), length(left._keys) + length(right._keys)
    made._keys, made._values, made._index = new_list(room), new_list(room), new_list(0)
    position = 0
    while position < length(left._keys):
        key = item(left._keys, position)
        count = combine(item(left._values, position), right[key])
        _keep_if_positive(made, key, count, not is_subclassed(right))
        position += 1
    position = 0
    while position < length(right._keys):
        count = combine(0, item(right._values, position))
        if count > 0 and item(right._keys, position) not in left:
            _keep_if_positive(made, item(right._keys, position), count)
        position += 1
    return made


def _keep_if_positive(counter: Any, key: Any, count: Any, has_room: bool = False) -> None:
    """The key is new to the counter."""
    keys, counts, size = counter._keys, counter._values, length(counter._keys)
    if has_room and is_packed(counter) and holds_only(counts, int):
        set_item(keys, size, key)  # With no branch, as none could be predicted.
        set_item(counts, size, count)
        entry = hashing.packed_entry(fetch(keys, size), pick(count > 0, size + 1, 0))
        counter._packed = raw("or", counter._packed, entry)
        set_length(keys, size + (count > 0))
        set_length(counts, size + (count > 0))
    elif count > 0:
        hashing.add_key(counter, key)
        counts.append(count)


@outlined
def _merged(counter: Any, other: Any, combine: Any) -> Any:
    """Combine `other` into `counter`, and keep only the positive counts."""
    for key in counter if combine is min else other:
        counter[key] = combine(counter[key], other[key])
    position = 0
    while position < length(counter._keys):
        if item(counter._values, position) > 0:
            position += 1
        else:
            hashing.remove_in_order(counter, position)
            delete_at(counter._values, position)
    return counter


def _operator(combine: Any) -> Any:
    def method(left: Any, right: Any) -> Any:
        if not isinstance(right, collections.Counter):
            return NotImplemented
        return _combined(left, right, combine)

    return method


def _in_place(combine: Any) -> Any:
    return lambda counter, other: _merged(counter, other, combine)


def _throughout(left: Any, right: Any, holds: Any) -> Any:
    if not isinstance(right, collections.Counter):
        return NotImplemented
    return all(holds(left[key], right[key]) for key in [*left, *right])


class CounterDict(Dict):
    def __init__(self, source: Any = None, /, **named: Any) -> None:
        self.update(source, **named)

    def __missing__(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, source: Any = None, /, **named: Any) -> None:
        _tally(self, source, 1)
        if record_keys(named) != ():
            _tally(self, named, 1)

    def subtract(self, source: Any = None, /, **named: Any) -> None:
        _tally(self, source, -1)
        if record_keys(named) != ():
            _tally(self, named, -1)

    def total(self) -> Any:
        return sum(self._values)

    def most_common(self, n: int | None = None) -> list[Any]:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(0, n)]

    def elements(self) -> Iterator[Any]:
        return (key for key, count in self.items() for _ in range(count))

    __add__, __iadd__ = _operator(operator.add), _in_place(operator.add)
    __sub__, __isub__ = _operator(operator.sub), _in_place(operator.sub)
    __or__, __ior__ = _operator(max), _in_place(max)
    __and__, __iand__ = _operator(lambda a, b: min(b, a)), _in_place(min)

    def __pos__(self) -> Any:
        return self + counter_of()

    def __neg__(self) -> Any:
        return counter_of() - self

    def __eq__(self, other: Any) -> Any:
        if isinstance(other, collections.Counter):
            return _throughout(self, other, lambda a, b: a == b)
        return Dict.__eq__(self, other)

    def __le__(self, other: Any) -> Any:
        return _throughout(self, other, lambda a, b: a <= b)

    def __ge__(self, other: Any) -> Any:
        return _throughout(self, other, lambda a, b: a >= b)

    def __lt__(self, other: Any) -> Any:
        return self <= other and self != other

    def __gt__(self, other: Any) -> Any:
        return self >= other and self != other
