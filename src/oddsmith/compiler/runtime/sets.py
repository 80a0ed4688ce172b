"""`set` and `frozenset`, as a list of keys with a hash index.

They iterate in ascending order, as they are made to in the CPython engine. Python's own order
depends on addresses and on string hashes, so it would differ from run to run.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from oddsmith.compiler.runtime import hashing, sorting
from oddsmith.compiler.runtime.primitives import (
    by_type,
    compared,
    has_method,
    holds_only,
    item,
    length,
    new,
    new_list,
    note_set_order,
    outlined,
    refuse,
    unnoticed,
    word_of,
)
from oddsmith.compiler.runtime.sequences import first_difference


def set_of(source: Any = ()) -> Any:
    return _made(set, source)


def frozenset_of(source: Any = ()) -> Any:
    return _made(frozenset, source)


def _made(kind: type, source: Any) -> Any:
    made = new(kind)
    made._keys, made._index = [], new_list(0)
    _add_all(made, source)
    return made


def _like(model: Any, source: Any) -> Any:
    return _made(frozenset if isinstance(model, frozenset) else set, source)


def _members(source: Any) -> Any:
    """Something to iterate over, where the order does not matter."""
    return source._keys if isinstance(source, set | frozenset) else source  # type: ignore[union-attr]


def _add(target: Any, key: Any) -> None:
    if hashing.position_of(target, key) < 0:
        hashing.add_key(target, key)


@by_type
def _add_all(target: Any, source: Any) -> None:
    for key in _members(source):
        _add(target, key)


def _is_set(other: Any) -> bool:
    return has_method(other, "isdisjoint")


@by_type
def _searchable(source: Any) -> Any:
    return source if _is_set(source) else set_of(source)


def _rank(key: Any) -> int:
    """Keys of different kinds are ordered by kind."""
    if key is None:
        return 0
    if isinstance(key, Enum):
        return 4
    if isinstance(key, int | float) or has_method(key, "_as_number"):
        return 1
    return 2 if isinstance(key, str) else 3 if isinstance(key, tuple) else 5


@outlined
@by_type
def precedes(left: Any, right: Any) -> bool:
    """The total order in which a set is iterated over."""
    if _rank(left) != _rank(right) or left is None:
        return _rank(left) < _rank(right)
    if _rank(left) in (1, 2):
        return bool(left < right)
    if isinstance(left, tuple):
        position = first_difference(left, right)
        if position < length(left) and position < length(right):
            return precedes(item(left, position), item(right, position))
        return length(left) < length(right)
    if type(left) is type(right) and isinstance(left, Enum):
        return word_of(left) < word_of(right)
    if type(left) is type(right) and compared(left, "__eq__") is not None:
        return precedes(compared(left, "__eq__"), compared(right, "__eq__"))
    refuse("the order of a set of objects", "keep them in a list")


@unnoticed
def in_order(keys: list[Any]) -> list[Any]:
    ordered = keys.copy()
    if holds_only(ordered, int):
        ordered.sort()
    else:
        sorting.merge_sort(ordered, precedes)
    return ordered


class SetAlgebra:
    """The operators, which the views of a dict have too."""

    def isdisjoint(self: Any, other: Any) -> bool:
        return not any(key in self for key in _members(other))

    def __or__(self, other: Any) -> Any:
        return _union(self, other) if _accepts(self, other) else NotImplemented

    def __and__(self, other: Any) -> Any:
        return _intersection(self, other) if _accepts(self, other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _difference(self, other) if _accepts(self, other) else NotImplemented

    def __xor__(self, other: Any) -> Any:
        return _either(self, other) if _accepts(self, other) else NotImplemented

    def __le__(self: Any, other: Any) -> Any:
        return _within(self, other) if _is_set(other) else NotImplemented

    def __ge__(self: Any, other: Any) -> Any:
        return _within(other, self) if _is_set(other) else NotImplemented

    def __lt__(self: Any, other: Any) -> Any:
        return len(self) < len(other) and self <= other if _is_set(other) else NotImplemented

    def __gt__(self: Any, other: Any) -> Any:
        return len(self) > len(other) and self >= other if _is_set(other) else NotImplemented

    def __eq__(self: Any, other: Any) -> Any:
        return len(self) == len(other) and self <= other if _is_set(other) else NotImplemented


def _accepts(left: Any, right: Any) -> bool:
    return _is_set(right) or not isinstance(left, set | frozenset)


def _within(inner: Any, outer: Any) -> bool:
    return all(key in outer for key in _members(inner))


def _union(first: Any, *others: Any) -> Any:
    made = _like(first, first)
    for other in others:
        _add_all(made, other)
    return made


def _intersection(first: Any, *others: Any) -> Any:
    kept = list(_members(first))
    for other in others:
        searched = _searchable(other)
        kept = [key for key in kept if key in searched]
    return _like(first, kept)


def _difference(first: Any, *others: Any) -> Any:
    kept = list(_members(first))
    for other in others:
        searched = _searchable(other)
        kept = [key for key in kept if key not in searched]
    return _like(first, kept)


def _either(first: Any, other: Any) -> Any:
    second = _searchable(other)
    return _union(_difference(first, second), _difference(second, first))


class FrozenSet(SetAlgebra):
    _keys: list[Any]
    _index: list[int]

    union, intersection, difference = _union, _intersection, _difference
    symmetric_difference = _either

    def __len__(self) -> int:
        return length(self._keys)

    def __contains__(self, key: Any) -> bool:
        return hashing.position_of(self, frozenset(key) if isinstance(key, set) else key) >= 0

    def __iter__(self) -> Iterator[Any]:
        note_set_order()
        size = len(self)
        for key in in_order(self._keys):
            yield key
            if len(self) != size:
                raise RuntimeError

    def copy(self) -> Any:
        return _like(self, self)

    def issubset(self, other: Any) -> bool:
        return _within(self, _searchable(other))

    def issuperset(self, other: Any) -> bool:
        return _within(other, self)


class MutableSet(FrozenSet):
    add = _add

    def discard(self, key: Any) -> None:
        if (position := hashing.position_of(self, key)) >= 0:
            hashing.remove_unordered(self, position)

    def remove(self, key: Any) -> None:
        if key not in self:
            raise KeyError
        self.discard(key)

    def pop(self) -> Any:
        note_set_order()
        if not self._keys:
            raise KeyError
        first = self._keys[0]
        for key in self._keys:
            if precedes(key, first):
                first = key
        self.discard(first)
        return first

    def clear(self) -> None:
        hashing.clear_keys(self)

    def _become(self, other: Any) -> Any:
        self._keys = other._keys
        hashing.copy_index(self, other)
        return self

    def update(self, *others: Any) -> None:
        for other in others:
            _add_all(self, other)

    def intersection_update(self, *others: Any) -> None:
        self._become(_intersection(self, *others))

    def difference_update(self, *others: Any) -> None:
        self._become(_difference(self, *others))

    def symmetric_difference_update(self, other: Any) -> None:
        self._become(_either(self, other))

    def __ior__(self, other: Any) -> Any:
        if not _is_set(other):
            return NotImplemented
        _add_all(self, other)
        return self

    def __iand__(self, other: Any) -> Any:
        return self._become(self & other)

    def __isub__(self, other: Any) -> Any:
        return self._become(self - other)

    def __ixor__(self, other: Any) -> Any:
        return self._become(self ^ other)
