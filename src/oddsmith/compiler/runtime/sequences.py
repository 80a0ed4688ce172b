"""What lists and tuples share: indexing, slicing, growing, copying and comparing.

Items are read by `item` where their values matter, and by `peek` where they are only moved. The two
are the same in a plain run, but the exact engine and the bots reveal a shuffled card on `item`.
"""

import operator
from collections.abc import Iterator
from operator import index
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.primitives import (
    SCANNED,
    by_type,
    can_match,
    capacity,
    grow,
    has_method,
    is_generator,
    item,
    length,
    matches,
    new_list,
    new_tuple,
    outlined,
    peek,
    pick,
    raw,
    same,
    set_item,
    set_length,
    source_of,
)

_ROOM_WHEN_UNKNOWN = 8
_MOST_ROOM_AHEAD = 1 << 20


def position_in(size: int, key: Any) -> int:
    """An index as a position from 0, or IndexError. One unsigned test checks both ends."""
    position: int = index(key)
    position = raw("add", position, pick(position < 0, size, 0))
    if not raw("ult", position, size):
        raise IndexError
    return position


def clamped(bound: Any, size: int, low: int, high: int) -> int:
    position: int = index(bound)
    return max(low, position + size) if position < 0 else min(position, high)


def span(key: Any, size: int) -> tuple[int, int, int]:
    """A slice's first position, count and step."""
    step = 1 if key.step is None else index(key.step)
    if step > 0:
        start = 0 if key.start is None else clamped(key.start, size, 0, size)
        stop = size if key.stop is None else clamped(key.stop, size, 0, size)
        return start, max(0, (stop - start - 1) // step + 1), step
    if step == 0:
        raise ValueError
    start = size - 1 if key.start is None else clamped(key.start, size, -1, size - 1)
    stop = -1 if key.stop is None else clamped(key.stop, size, -1, size - 1)
    return start, max(0, (start - stop - 1) // -step + 1), step


def new_like(model: Any, room: int) -> Any:
    return new_list(room) if isinstance(model, list) else new_tuple(room)


def reserve(target: Any, more: int) -> None:
    needed = raw("add", length(target), more)
    if needed > capacity(target):
        grow(target, raw("add", needed, needed))


def push(target: Any, value: Any) -> None:
    size = length(target)
    if size == capacity(target):
        grow(target, raw("add", size, size) + 4)
    set_item(target, size, value)
    set_length(target, size + 1)


def copy_into(target: Any, source: Any, start: int, count: int, step: int = 1) -> Any:
    """Append part of `source` to `target`, which has room for it."""
    size = length(target)
    end = raw("add", size, count)
    while size < end:
        set_item(target, size, peek(source, start))
        size += 1
        start = raw("add", start, step)
    set_length(target, end)
    return target


@by_type
def extend(target: Any, source: Any) -> Any:
    if isinstance(source, list | tuple):
        reserve(target, length(source))
        return copy_into(target, source, 0, length(source))
    for value in source:
        push(target, value)
    return target


@by_type
def room_for(source: Any) -> int:
    """The capacity to reserve for an iterable's items: its length if that is known, or a guess."""
    if isinstance(source, list | tuple):
        return length(source)
    if is_generator(source):
        return room_for(source_of(source))
    if isinstance(source, range):
        return min(len(source), _MOST_ROOM_AHEAD)
    return len(source) if has_method(source, "_at") else _ROOM_WHEN_UNKNOWN


@by_type
def list_of(source: Any = ()) -> Any:
    if not (is_generator(source) and isinstance(source_of(source), range)):
        return extend(new_list(room_for(source)), source)
    # A range cannot grow, so neither need the list.
    target = new_list(min(len(source_of(source)), _MOST_ROOM_AHEAD))
    for size, value in enumerate(source):
        if size == _MOST_ROOM_AHEAD:
            grow(target, len(source_of(source)))
        set_item(target, size, value)
        set_length(target, size + 1)
    return target


@by_type
def tuple_of(source: Any = ()) -> Any:
    return source if type(source) is tuple else extend(new_tuple(room_for(source)), source)


def sublist(source: Any, start: int, count: int) -> Any:
    return copy_into(new_list(count), source, start, count)


def from_position(source: Any, start: int) -> Any:
    return source[start:]


def find(sequence: Any, value: Any, position: int, stop: int) -> int:
    if can_match(sequence, value):
        return _scan(sequence, value, position, stop)
    while position < stop:
        if same(item(sequence, position), value):
            return position
        position += 1
    return -1


@outlined
def _scan(sequence: Any, value: Any, position: int, stop: int) -> int:
    """Compares several items at once, so a short list takes no branch."""
    found = matches(sequence, position, value)
    while position + SCANNED < stop and not found:
        position += SCANNED
        found = matches(sequence, position, value)
    position = raw("add", position, raw("trailing_zeros", raw("or", found, 1 << SCANNED)))
    return pick(position < stop, position, -1)  # type: ignore[no-any-return]


@outlined
def _count_matches(sequence: Any, value: Any) -> int:
    found = position = 0
    while position + SCANNED < length(sequence):
        found = raw("add", found, raw("count_ones", matches(sequence, position, value)))
        position += SCANNED
    within = raw("shl", 1, raw("sub", length(sequence), position)) - 1
    last = raw("and", matches(sequence, position, value), within)
    return raw("add", found, raw("count_ones", last))


@outlined
def first_difference(left: Any, right: Any) -> int:
    """Where two sequences differ, or else the length of the shorter."""
    position, shorter = 0, min(length(left), length(right))
    while position < shorter and same(item(left, position), item(right, position)):
        position += 1
    return position


def equal(left: Any, right: Any) -> bool:
    return length(left) == length(right) and first_difference(left, right) == length(left)


def lexicographic(left: Any, right: Any, compare: Any) -> Any:
    """Compare lexicographically: by the first items that differ, or else by length."""
    position = first_difference(left, right)
    if position < length(left) and position < length(right):
        return compare(item(left, position), item(right, position))
    return compare(length(left), length(right))


def alike(left: Any, right: Any) -> bool:
    return isinstance(right, list) if isinstance(left, list) else isinstance(right, tuple)


def is_numpys(other: Any) -> bool:
    """Whether it is a NumPy value, whose own operator then answers, even for `+=`."""
    return isinstance(other, np.ndarray | np.number | np.bool_)


def is_count(times: Any) -> bool:
    """Whether a sequence can be repeated by it."""
    return isinstance(times, int | np.integer)


def _ordering(compare: Any) -> Any:
    return lambda a, b: lexicographic(a, b, compare) if alike(a, b) else NotImplemented


class Sequence:
    def __len__(self) -> int:
        return length(self)

    def _at(self, position: int) -> Any:
        return item(self, position)

    def __iter__(self) -> Iterator[Any]:
        position = 0
        while position < length(self):
            yield item(self, position)
            position += 1

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            start, count, step = span(key, length(self))
            return copy_into(new_like(self, count), self, start, count, step)
        return item(self, position_in(length(self), key))

    def __contains__(self, value: Any) -> bool:
        return find(self, value, 0, length(self)) >= 0

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        size = length(self)
        end = size if stop is None else clamped(stop, size, 0, size)
        position = find(self, value, clamped(start, size, 0, size), end)
        if position < 0:
            raise ValueError
        return position

    def count(self, value: Any) -> int:
        if can_match(self, value):
            return _count_matches(self, value)
        found = position = 0
        while position < length(self):
            found += same(item(self, position), value)
            position += 1
        return found

    def __add__(self, other: Any) -> Any:
        if not alike(self, other):
            return NotImplemented
        joined = new_like(self, length(self) + length(other))
        return copy_into(copy_into(joined, self, 0, length(self)), other, 0, length(other))

    def __mul__(self, times: Any) -> Any:
        if not is_count(times):
            return NotImplemented
        total = max(0, index(times)) * length(self)
        repeated = new_like(self, total)
        while length(repeated) < total:
            copy_into(repeated, self, 0, length(self))
        return repeated

    __rmul__ = __mul__

    def __eq__(self, other: Any) -> Any:
        return equal(self, other) if alike(self, other) else NotImplemented

    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
