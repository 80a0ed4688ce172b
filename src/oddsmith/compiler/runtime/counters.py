"""`collections.Counter`, on top of the runtime's hash table."""

import collections
import operator
from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime import hashing
from oddsmith.compiler.runtime.dicts import Dict, duplicate, emptied
from oddsmith.compiler.runtime.primitives import by_type, fetch, new, record_keys, set_item


def counter_of(source: Any = None, /, **named: Any) -> Any:
    made = emptied(new(collections.Counter))
    made.update(source, **named)
    return made


def _add(counter: Any, key: Any, amount: Any) -> None:
    position = hashing.position_of(counter, key)
    if position >= 0:
        set_item(counter._values, position, fetch(counter._values, position) + amount)
    else:
        hashing.add_key(counter, key)
        counter._values.append(amount)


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


def _merged(counter: Any, other: Any, combine: Any) -> Any:
    """Combine `other` into `counter`, and keep only the positive counts."""
    for key in counter:
        if key not in other:
            counter[key] = combine(counter[key], 0)
    for key, count in other.items():
        counter[key] = combine(counter[key], count)
    for key in [key for key, count in counter.items() if not count > 0]:
        counter.pop(key)
    return counter


def _operator(combine: Any) -> Any:
    def method(left: Any, right: Any) -> Any:
        if not isinstance(right, collections.Counter):
            return NotImplemented
        return _merged(duplicate(left, collections.Counter), right, combine)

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
        _tally(self, named, 1)

    def subtract(self, source: Any = None, /, **named: Any) -> None:
        _tally(self, source, -1)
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
