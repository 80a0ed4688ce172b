"""How arrays are held, and how values are converted on their way in and out.

An array keeps plain Python values in a list. Each dtype has a class, so the dtype is part of the
array's type. A slice shares the list, and its `_view` is the range of places that it covers.
"""

from collections import deque
from enum import Enum
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numbers import boxed, is_continuous, is_finite, unboxed
from oddsmith.compiler.runtime.primitives import (
    by_type,
    chooses,
    fetch,
    give_up,
    has_method,
    is_constant,
    item,
    new,
    new_list,
    pack,
    refuse,
)
from oddsmith.compiler.runtime.sequences import copy_into

DIMENSIONS = "this use of a NumPy array with several dimensions"
USE_LISTS = "use lists of lists, or one row at a time"


def _array_class() -> Any:
    """Its methods are in `methods`. It derives from NumPy's for `isinstance` alone."""
    return type("ndarray", (np.ndarray,), {"__module__": __name__})


KINDS = Bools, Ints, Reals, Texts, Objects = [_array_class() for _ in range(5)]
Array2D = _array_class()  # of two dimensions: see `grids`


class Float64:
    """For the exact engine: a `random()` that is still an interval, as NumPy would hold it."""

    _fields = ("value",)


class ZeroDimArray:
    """An array of no dimensions, such as `np.where` gives for scalars."""

    _fields = ("value",)


class DType:
    _fields = ("kind",)

    def __eq__(self, other: Any) -> Any:
        kind = self.kind  # type: ignore[attr-defined]
        if kind is Texts:
            refuse("the dtype of an array of strings", "test its items instead")
        return kind is kind_named(other)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def is_array_like(value: Any) -> bool:
    return isinstance(value, np.ndarray | list | tuple | range | deque)


def made(kind: Any, items: list[Any], view: range | None = None) -> Any:
    array = new(kind)
    array._items, array._view = items, view
    return array


def size_of(array: Any) -> int:
    return len(array._items) if array._view is None else len(array._view)


def place_of(array: Any, position: int) -> Any:
    return position if array._view is None else array._view._at(position)


def places_in(array: Any) -> Any:
    return range(len(array._items)) if array._view is None else array._view


@by_type
def view_of(array: Any, places: range) -> Any:
    """Some places among the items that `array` holds or shares."""
    if chooses():
        reveal(array, places)
    return made(type(array), array._items, places)


def reveal(array: Any, places: Any) -> None:
    """As with a list, a player sees the cards of a slice."""
    for place in places:
        item(array._items, place)


def values_of(array: Any) -> Any:
    """The items, as a list that must not be changed."""
    if array._view is None:
        return array._items
    places = array._view
    return copy_into(new_list(len(places)), array._items, places.start, len(places), places.step)


@by_type
def plain(value: Any) -> Any:
    """Python's own value for one of NumPy's."""
    if isinstance(value, Float64 | ZeroDimArray):
        return value.value  # type: ignore[union-attr]
    return value.value if isinstance(value, Enum) and isinstance(value, int) else unboxed(value)


@by_type
def scalar(value: Any) -> Any:
    """NumPy's value for one of Python's."""
    return pack(Float64, value) if is_continuous(value) else boxed(value)


def taken_out(kind: Any, held: Any) -> Any:
    return held if kind is Objects else scalar(held)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) or is_continuous(value)


@by_type
def kind_of(value: Any) -> Any:
    """The kind of array that holds a plain value."""
    if isinstance(value, str):
        if isinstance(value, Enum):
            refuse("an array of StrEnum members", "keep them in a list")
        return Texts
    if is_number(value):
        return Bools if isinstance(value, bool) else Ints if isinstance(value, int) else Reals
    if has_method(value, "__getitem__") and not isinstance(value, dict):
        refuse(DIMENSIONS, USE_LISTS)
    return Objects


@by_type
def wider(first: Any, second: Any) -> Any:
    for kind in (Objects, Texts, Reals, Ints):
        if first is kind or second is kind:
            return kind
    return Bools


def kind_for(values: list[Any]) -> Any:
    """For a list that is not empty. It is a constant if the items can have only one type."""
    kind, position = kind_of(plain(fetch(values, 0))), 1
    while position < len(values):
        kind = wider(kind, kind_of(plain(fetch(values, position))))
        position += 1
    return kind


@by_type
def kind_named(dtype: Any) -> Any:
    if isinstance(dtype, DType):
        return dtype.kind  # type: ignore[attr-defined]
    if dtype in (int, np.int64, "int", "int64"):
        return Ints
    if dtype in (float, np.float64, "float", "float64", None):
        return Reals
    if dtype in (bool, np.bool_, "bool"):
        return Bools
    if dtype in (object, "object"):
        return Objects
    if dtype not in (str, np.str_, "str"):
        refuse("an array of this dtype", "use int, float or bool")
    return Texts


@by_type
def cast(kind: Any, value: Any) -> Any:
    """`value` as an array of this kind stores it."""
    if kind_of(plain(value)) is Objects and kind is not Objects:
        refuse("an object in an array of numbers or strings", "convert it first")
    return value if kind is Objects else _converted(kind, plain(value))


def _converted(kind: Any, value: Any) -> Any:
    if kind is Reals:
        return value if is_continuous(value) else float(value)
    if kind is Ints and isinstance(value, float) and not is_finite(value):
        give_up("an infinite number in an array of integers")
    return int(value) if kind is Ints else bool(value) if kind is Bools else str(value)


@by_type
def filled(kind: Any, source: Any) -> Any:
    """A new array with the items of a sequence or another array."""
    if type(source) is kind:
        return made(kind, list(values_of(source)))
    if kind is Ints and isinstance(source, range):
        return made(kind, list(source))
    return made(kind, [cast(kind, each) for each in _items_in(source)])


def _items_in(source: Any) -> Any:
    if not is_array_like(source):
        refuse("an array made of something other than a list", "wrap it in list()")
    return values_of(source) if is_array(source) else source


@by_type
def as_array(source: Any) -> Any:
    if is_array(source):
        return source
    if len(_items_in(source)) == 0:
        return made(Reals, [])
    return from_items(source)


@by_type
def from_items(source: Any) -> Any:
    """For a sequence that is not empty."""
    if isinstance(source, range):
        return filled(Ints, source)
    values = [each for each in source]  # noqa: C416  (This reveals lazily shuffled cards.)
    return filled(kind_for(values), values)


@by_type
def flattened(source: Any) -> Any:
    """An array, also for a single value."""
    if is_array_like(source):
        return as_array(source)
    if kind_of(plain(source)) is Objects:
        refuse("a NumPy function of something other than numbers", "wrap it in list()")
    return made(kind_of(plain(source)), [plain(source)])


@by_type
def whole_numbers(counts: Any) -> Any:
    """One count or position, or an array of them. Only an array of floats is not converted."""
    if type(counts) is Reals:
        raise TypeError
    return filled(Ints, counts) if is_array_like(counts) else int(counts)


def numbers_in(array: Any) -> Any:
    if type(array) is Texts or type(array) is Objects:
        refuse("NumPy's arithmetic on strings or objects", "use a list")
    return values_of(array)


@by_type
def check_flat(population: Any) -> None:
    if not isinstance(population, np.ndarray | list | tuple | range):
        refuse("NumPy's draws from something other than a list", "wrap it in list()")
    if isinstance(population, Array2D):
        refuse(DIMENSIONS, USE_LISTS)


def check_axis(axis: Any) -> None:
    if axis is not None and axis != 0 and axis != -1:
        if is_constant(axis):
            refuse(DIMENSIONS, USE_LISTS)
        give_up(DIMENSIONS)
