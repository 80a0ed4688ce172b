"""How arrays of two dimensions are held: as a range of rows and a range of columns in a flat one.

Most operations copy the cells out, work on them as one row, and give the result its shape back.
"""

from collections.abc import Callable
from operator import index
from typing import Any

from oddsmith.compiler.runtime.numpy.arrays import (
    DIMENSIONS,
    USE_LISTS,
    Array2D,
    as_array,
    filled,
    from_items,
    is_array,
    is_array_like,
    made,
    places_in,
    view_of,
)
from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    give_up,
    is_fixed,
    new,
    new_list,
    refuse,
)
from oddsmith.compiler.runtime.sequences import copy_into

holds_rows: Callable[[Any], bool] = Primitive("holds_rows")  # a list of lists, tuples or arrays


def is_grid_like(value: Any) -> bool:
    return isinstance(value, Array2D) or holds_rows(value)


def grid_of(base: Any, rows: range, columns: range) -> Any:
    """The cell (i, j) is at `rows[i] + columns[j]` among the items that `base` holds or shares."""
    grid = new(Array2D)
    grid._base, grid._rows, grid._columns = base, rows, columns
    return grid


def shape_of(grid: Any) -> tuple[int, int]:
    return len(grid._rows), len(grid._columns)


def shifted(places: range, by: int) -> range:
    return range(places.start + by, places.start + by + len(places) * places.step, places.step)


def row_at(grid: Any, position: int) -> Any:
    return view_of(grid._base, shifted(grid._columns, grid._rows._at(position)))


def transposed(grid: Any) -> Any:
    return grid_of(grid._base, grid._columns, grid._rows)


def places_of(grid: Any) -> list[int]:
    return [row + column for row in grid._rows for column in grid._columns]


@by_type
def gathered(base: Any, places: list[int]) -> Any:
    items = base._items
    return made(type(base), [items[place] for place in places])


def cells(grid: Any) -> Any:
    """A new flat array, row by row."""
    return _cells(grid._base, grid._rows, grid._columns)


@by_type
def _cells(base: Any, rows: Any, columns: Any) -> Any:
    """It has no `for` loop, in which garbage could be collected under `deepcopy`."""
    items, row = new_list(len(rows) * len(columns)), 0
    while row < len(rows):
        copy_into(items, base._items, rows._at(row) + columns.start, len(columns), columns.step)
        row += 1
    return made(type(base), items)


def shaped(array: Any, height: int, width: int) -> Any:
    """A view of a flat array that has just as many items."""
    places = places_in(array)
    stride = max(width, 1) * places.step
    rows = range(places.start, places.start + height * stride, stride)
    return grid_of(array, rows, range(0, width * places.step, places.step))


def reshape(a: Any, *shape: Any) -> Any:
    sizes = shape[0] if len(shape) == 1 and is_array_like(shape[0]) else shape
    if not (is_fixed(sizes) and len(sizes) == 2):
        refuse("this change of shape", "use .flatten(), or give two lengths")
    array, height, width = as_array(a), index(sizes[0]), index(sizes[1])
    if height < 0 < width:
        height = len(array) // width
    elif width < 0 < height:
        width = len(array) // height
    if min(height, width) < 0 or height * width != len(array):
        raise ValueError
    return shaped(array, height, width)


@by_type
def as_grid(source: Any, kind: Any = None) -> Any:
    """With a kind, it is always a copy."""
    if isinstance(source, Array2D):
        return source if kind is None else shaped(filled(kind, cells(source)), *shape_of(source))
    if len(source) == 0:
        give_up("an array made of a list with no rows")
    width = len(_row(source[0]))
    if any(len(_row(row)) != width for row in source):
        give_up("an array made of rows of different lengths")
    if width == 0 and kind is None:
        give_up("an array made of empty rows")
    items = [item for row in source for item in _row(row)]
    return shaped(from_items(items) if kind is None else filled(kind, items), len(source), width)


@by_type
def _row(row: Any) -> Any:
    if is_grid_like(row) or not is_array_like(row):
        refuse(DIMENSIONS, USE_LISTS)
    return row


def extent(value: Any) -> tuple[int, int]:
    """Of a grid, a flat array or a plain value, as broadcasting sees it."""
    if isinstance(value, Array2D):
        return shape_of(value)
    return 1, len(value) if is_array(value) else 1


def common_extent(*values: Any) -> tuple[int, int]:
    height = width = 1
    for value in values:
        rows, columns = extent(value)
        height, width = rows if height == 1 else height, columns if width == 1 else width
    return height, width


@by_type
def stretched(value: Any, height: int, width: int) -> Any:
    """A new flat array with an item for each cell. A plain value is left as it is."""
    if not is_array(value):
        return value
    grid = value if isinstance(value, Array2D) else shaped(value, 1, len(value))
    rows, columns = grid._rows, grid._columns
    if len(rows) not in (1, height) or len(columns) not in (1, width):
        raise ValueError
    places = [
        rows._at(i if len(rows) > 1 else 0) + columns._at(j if len(columns) > 1 else 0)
        for i in range(height)
        for j in range(width)
    ]
    return gathered(grid._base, places)
