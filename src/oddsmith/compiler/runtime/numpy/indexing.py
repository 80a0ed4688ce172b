"""Reading and writing an array by a position, a slice, a mask or a list of positions."""

from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numpy.arrays import (
    DIMENSIONS,
    USE_LISTS,
    Array2D,
    Bools,
    Ints,
    Texts,
    cast,
    filled,
    flattened,
    from_items,
    is_array,
    is_array_like,
    made,
    place_of,
    places_in,
    size_of,
    taken_out,
    values_of,
    view_of,
    whole_numbers,
)
from oddsmith.compiler.runtime.numpy.broadcasting import spread
from oddsmith.compiler.runtime.numpy.grids import cells, shape_of, shaped
from oddsmith.compiler.runtime.primitives import (
    by_type,
    give_up,
    has_method,
    is_fixed,
    item,
    refuse,
)
from oddsmith.compiler.runtime.sequences import position_in


def item_at(array: Any, position: int) -> Any:
    return taken_out(type(array), item(array._items, place_of(array, position)))


def is_position(key: Any) -> bool:
    if key is None or key is ... or isinstance(key, bool | np.bool_ | tuple):
        refuse(DIMENSIONS, USE_LISTS)
    if not (isinstance(key, int | slice) or is_array_like(key) or has_method(key, "__index__")):
        raise IndexError
    return not (isinstance(key, slice) or is_array_like(key))


def _is_wrapped(key: Any) -> bool:
    """As in `a[np.where(mask)]`."""
    return is_fixed(key) and len(key) == 1


@by_type
def get(array: Any, key: Any) -> Any:
    if _is_wrapped(key):
        return get(array, key[0])
    if is_position(key):
        return item_at(array, position_in(size_of(array), key))
    if isinstance(key, slice):
        return view_of(array, places_in(array)[key])
    if isinstance(key, Array2D):
        return shaped(get(array, _table_of_positions(key)), *shape_of(key))
    items = values_of(array)
    return made(type(array), [items[position] for position in positions(key, len(items))])


def _table_of_positions(key: Any) -> Any:
    if type(key._base) is not Ints:
        raise IndexError
    return cells(key)


@by_type
def positions(key: Any, size: int) -> Any:
    """Those that a key picks, in a new list."""
    if _is_wrapped(key):
        return positions(key[0], size)
    if isinstance(key, slice):
        return list(range(size)[key])
    if is_position(key):
        return [position_in(size, key)]
    if not is_array(key):
        return positions(from_items(key) if len(key) else made(Ints, []), size)
    if isinstance(key, Array2D):
        refuse(DIMENSIONS, USE_LISTS)
    if type(key) is Ints:
        return [position_in(size, each) for each in values_of(key)]
    if type(key) is not Bools or size_of(key) not in (0, size):
        raise IndexError
    return [position for position, wanted in enumerate(values_of(key)) if wanted]


@by_type
def put(array: Any, key: Any, value: Any) -> None:
    kind = type(array)
    if not _is_wrapped(key) and is_position(key):
        _store(array, position_in(size_of(array), key), cast(kind, value))
        return
    targets = positions(key, size_of(array))
    # A copy comes first, as the values may be a view of the same items.
    incoming = filled(kind, value) if is_array_like(value) else cast(kind, value)
    for position, each in zip(targets, spread(incoming, len(targets))):
        _store(array, position, each)


def _store(array: Any, position: int, value: Any) -> None:
    if type(array) is Texts and all(len(value) > len(each) for each in array._items):
        give_up("a string that may be too long for its array")
    array._items[place_of(array, position)] = value


def overwrite(array: Any, values: list[Any]) -> None:
    """With a new list of as many values, of the array's own kind."""
    for position, value in enumerate(values):
        array._items[place_of(array, position)] = value


def fill(array: Any, value: Any) -> None:
    put(array, slice(None), value)


def take(a: Any, indices: Any) -> Any:
    return get(flattened(a), whole_numbers(indices))
