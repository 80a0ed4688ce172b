"""Reads and writes a 2-D array by positions, slices and masks."""

from typing import Any

from oddsmith.compiler.runtime.numpy.arrays import (
    Array2D,
    Bools,
    Ints,
    is_array_like,
    made,
    reveal,
    taken_out,
    values_of,
    view_of,
)
from oddsmith.compiler.runtime.numpy.broadcasting import common_size, operand, spread
from oddsmith.compiler.runtime.numpy.grids import (
    cells,
    gathered,
    grid_of,
    places_of,
    shape_of,
    shaped,
    shifted,
    stretched,
)
from oddsmith.compiler.runtime.numpy.indexing import is_position, positions, put
from oddsmith.compiler.runtime.primitives import by_type, chooses, is_fixed, item, refuse
from oddsmith.compiler.runtime.sequences import position_in


def _both(key: Any) -> Any:
    """The key for the rows, and that for the columns."""
    if not isinstance(key, tuple):
        return key, slice(None)
    if not is_fixed(key):
        refuse("an index that is a tuple of unknown length", "unpack it: i, j = …")
    if len(key) > 2:
        raise IndexError
    return key if len(key) == 2 else (key[0], slice(None))


def _place(places: range, key: Any) -> int:
    return places._at(position_in(len(places), key))  # type: ignore[attr-defined,no-any-return]


def _places(places: range, key: Any) -> list[int]:
    return [places[position] for position in positions(key, len(places))]


@by_type
def get(grid: Any, key: Any) -> Any:
    if isinstance(key, Array2D):
        return gathered(grid._base, _masked(grid, key))
    return _get(grid, grid._base, *_both(key))


@by_type
def _get(grid: Any, base: Any, down: Any, across: Any) -> Any:
    rows, columns = grid._rows, grid._columns
    if is_position(down) and is_position(across):
        return taken_out(
            type(base), item(base._items, _place(rows, down) + _place(columns, across))
        )
    if is_position(down) and isinstance(across, slice):
        return view_of(base, shifted(columns[across], _place(rows, down)))
    if is_position(across) and isinstance(down, slice):
        return view_of(base, shifted(rows[down], _place(columns, across)))
    if isinstance(down, slice) and isinstance(across, slice):
        part = grid_of(base, rows[down], columns[across])
        if chooses():
            reveal(base, places_of(part))
        return part
    places, height, width = _selection(grid, down, across)
    found = gathered(base, places)
    return found if _is_flat(down, across) else shaped(found, height, width)


def _is_flat(down: Any, across: Any) -> bool:
    if isinstance(down, slice):
        return is_position(across)
    return is_position(down) or not isinstance(across, slice)


def _selection(grid: Any, down: Any, across: Any) -> tuple[list[int], int, int]:
    """The places that two keys pick, and their height and width. A flat one is a single row."""
    rows, columns = _places(grid._rows, down), _places(grid._columns, across)
    if is_array_like(down) and is_array_like(across):  # These go in pairs.
        count = common_size(len(rows), made(Ints, columns))
        if len(rows) not in (1, count) or len(columns) not in (1, count):
            raise IndexError
        pairs = zip(spread(made(Ints, rows), count), spread(made(Ints, columns), count))
        return [row + column for row, column in pairs], 1, count
    places = [row + column for row in rows for column in columns]
    return (places, 1, len(places)) if _is_flat(down, across) else (places, len(rows), len(columns))


def _masked(grid: Any, mask: Any) -> list[int]:
    wanted = cells(mask)
    if type(wanted) is not Bools:
        refuse("indexing rows by a table of positions", "use a loop")
    if shape_of(mask) != shape_of(grid):
        raise IndexError
    return [place for place, is_wanted in zip(places_of(grid), values_of(wanted)) if is_wanted]


@by_type
def put_cells(grid: Any, key: Any, value: Any) -> None:
    whole = made(type(grid._base), grid._base._items)
    if isinstance(key, Array2D):
        put(whole, made(Ints, _masked(grid, key)), value)
    else:
        down, across = _both(key)
        _put(grid, whole, down, across, value)


@by_type
def _put(grid: Any, whole: Any, down: Any, across: Any, value: Any) -> None:
    if is_position(down) and is_position(across):
        put(whole, _place(grid._rows, down) + _place(grid._columns, across), value)
        return
    places, height, width = _selection(grid, down, across)
    incoming = stretched(operand(value), height, width) if is_array_like(value) else value
    put(whole, made(Ints, places), incoming)
