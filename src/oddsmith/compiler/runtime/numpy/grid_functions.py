"""NumPy's functions on 2-D arrays (grids), built from those on 1-D arrays.

`for_any_array` wraps a 1-D function so that it picks its form by its arguments' dimensions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numpy import making, ordering, reductions
from oddsmith.compiler.runtime.numpy.arrays import (
    Array2D,
    Reals,
    filled,
    is_array_like,
    kind_named,
    kind_of,
    plain,
    values_of,
    view_of,
)
from oddsmith.compiler.runtime.numpy.broadcasting import operand
from oddsmith.compiler.runtime.numpy.grids import (
    as_grid,
    cells,
    common_extent,
    gathered,
    grid_of,
    is_grid_like,
    row_at,
    shape_of,
    shaped,
    stretched,
    transposed,
)
from oddsmith.compiler.runtime.primitives import by_type, give_up, is_fixed, refuse

_ArrayFunction = Callable[..., Any]

_ADDED_IN_TURN = 7  # A longer run of floats is added in an order that depends on its layout.


def _lines(grid: Any, axis: int) -> Any:
    """The grid turned so that its rows run along the axis."""
    if not -2 <= axis < 2:
        raise np.exceptions.AxisError(axis, 2)
    return grid if axis % 2 else transposed(grid)


def _check_sum(array: Any, is_line: bool) -> None:
    if type(array) is not Reals or (is_line and len(array) <= _ADDED_IN_TURN):
        return
    if not all(each.is_integer() and abs(each) < 1e9 for each in values_of(array)):
        give_up("adding up fractions in two dimensions")


def _reduction(flat: _ArrayFunction, adds: bool = False) -> _ArrayFunction:
    def of_line(line: Any, is_line: bool = True) -> Any:
        if adds:
            _check_sum(line, is_line)
        return flat(line)

    def reduce(a: Any, axis: Any = None) -> Any:
        grid = as_grid(a)
        if axis is None:
            return of_line(cells(grid), False)
        lines = _lines(grid, axis)
        if len(lines._rows) == 0:
            give_up("an array with no rows")
        found = [plain(of_line(row_at(lines, at))) for at in range(len(lines._rows))]
        return filled(kind_of(found[0]), found)

    return reduce


def _along(flat: _ArrayFunction, default: int | None) -> _ArrayFunction:
    """For a function that gives a line as many items as it had."""

    def function(a: Any, axis: Any = default) -> Any:
        grid = as_grid(a)
        if axis is None:
            return flat(cells(grid))
        lines = _lines(grid, axis)
        if len(lines._rows) == 0:
            give_up("an array with no rows")
        found = making.concatenate([flat(row_at(lines, at)) for at in range(len(lines._rows))])
        return _lines(shaped(found, *shape_of(lines)), axis)

    return function


def _of_cells(flat: _ArrayFunction) -> _ArrayFunction:
    return lambda a, *others, **named: flat(cells(as_grid(a)), *others, **named)


def _cell_by_cell(flat: _ArrayFunction) -> _ArrayFunction:
    def function(a: Any, *others: Any, **named: Any) -> Any:
        grid = as_grid(a)
        return shaped(flat(cells(grid), *others, **named), *shape_of(grid))

    return function


def _array(a: Any, dtype: Any = None) -> Any:
    if dtype is not None:
        if not isinstance(a, Array2D) and dtype is object:
            refuse("an array of lists", "use a list")
        return as_grid(a, kind_named(dtype))
    return as_grid(a, type(a._base)) if isinstance(a, Array2D) else as_grid(a)


def _asarray(a: Any, dtype: Any = None) -> Any:
    if isinstance(a, Array2D) and (dtype is None or type(a._base) is kind_named(dtype)):
        return a
    return _array(a, dtype)


def _nonzero(a: Any) -> Any:
    grid = as_grid(a)
    found, width = ordering.flatnonzero(cells(grid)), max(1, len(grid._columns))
    return found // width, found % width


def argwhere(a: Any) -> Any:
    if not is_grid_like(a):
        found = ordering.flatnonzero(a)
        return shaped(found, len(found), 1)
    rows, columns = _nonzero(a)
    return transposed(shaped(making.append(rows, columns), 2, len(rows)))


def where(condition: Any, /, *choices: Any) -> Any:
    if len(choices) == 0:
        return _nonzero(condition) if is_grid_like(condition) else ordering.where(condition)
    yes, no = choices
    if not (is_grid_like(condition) or is_grid_like(yes) or is_grid_like(no)):
        return ordering.where(condition, yes, no)
    tests, first, second = operand(condition), operand(yes), operand(no)
    size = common_extent(tests, first, second)
    flat = stretched(tests, *size), stretched(first, *size), stretched(second, *size)
    return shaped(ordering.where(*flat), *size)


def _array_equal(a1: Any, a2: Any) -> bool:
    if not is_grid_like(a2):
        return False
    first, second = as_grid(a1), as_grid(a2)
    return shape_of(first) == shape_of(second) and reductions.array_equal(
        cells(first), cells(second)
    )


@by_type
def diagonal(a: Any) -> Any:
    grid = as_grid(a if is_grid_like(a) else refuse("making a diagonal matrix", "use a loop"))
    rows, columns = grid._rows, grid._columns
    start, step = rows.start + columns.start, rows.step + columns.step
    if step == 0:  # Only with one row or column can the two steps cancel out.
        return gathered(grid._base, [start][: min(shape_of(grid))])
    return view_of(grid._base, range(start, start + min(shape_of(grid)) * step, step))


def vstack(tup: Any) -> Any:
    if len(tup) == 0:
        raise ValueError
    parts = [as_grid(each) if is_grid_like(each) else as_grid([each]) for each in tup]
    width = len(parts[0]._columns)
    if any(len(part._columns) != width for part in parts):
        raise ValueError
    flat = making.concatenate([cells(part) for part in parts])
    return shaped(flat, sum(len(part) for part in parts), width)


def ndim(a: Any) -> int:
    return 2 if is_grid_like(a) else 1 if is_array_like(a) else 0


def trace(a: Any) -> Any:
    return reductions.total(diagonal(a))


def fliplr(m: Any) -> Any:
    grid = as_grid(m)
    return grid_of(grid._base, grid._rows, grid._columns[::-1])


def flipud(m: Any) -> Any:
    return as_grid(m)[::-1] if is_grid_like(m) else making.flip(m)


def transpose(a: Any) -> Any:
    return transposed(as_grid(a)) if is_grid_like(a) else making.asarray(a)[:]


def _flip(m: Any, axis: Any = None) -> Any:
    if axis is None:
        return flipud(fliplr(m))
    return _lines(fliplr(_lines(as_grid(m), axis)), axis)


def with_shape(flat: _ArrayFunction) -> _ArrayFunction:
    """For a function such as `zeros`, whose first argument is the shape."""

    def function(shape: Any, *others: Any, **named: Any) -> Any:
        if not (is_fixed(shape) and len(shape) == 2):
            return flat(shape, *others, **named)
        if min(shape) < 0:
            raise ValueError
        return shaped(flat(shape[0] * shape[1], *others, **named), int(shape[0]), int(shape[1]))

    return function


def _either(flat: _ArrayFunction, for_grid: _ArrayFunction) -> _ArrayFunction:
    def function(a: Any, *others: Any, **named: Any) -> Any:
        return _by_dimensions(flat, for_grid, a)(a, *others, **named)

    return by_type(function)


def _by_dimensions(flat: _ArrayFunction, for_grid: _ArrayFunction, a: Any) -> _ArrayFunction:
    return for_grid if is_grid_like(a) else flat


_PLAIN_REDUCTIONS = (
    *(reductions.smallest, reductions.largest, reductions.argmin, reductions.argmax),
    *(reductions.any_of, reductions.all_of, reductions.count_nonzero, reductions.median),
)
# For each function of flat arrays, the one that takes its place for a grid.
FOR_GRIDS: dict[_ArrayFunction, _ArrayFunction] = {
    **{flat: _reduction(flat) for flat in _PLAIN_REDUCTIONS},
    **{flat: _reduction(flat, True) for flat in (reductions.total, reductions.mean)},
    **{flat: _along(flat, None) for flat in (reductions.cumsum, reductions.cumprod)},
    **{flat: _of_cells(flat) for flat in (ordering.unique, ordering.flatnonzero, making.size)},
    **{
        flat: _cell_by_cell(flat)
        for flat in (ordering.isin, making.zeros_like, making.ones_like, making.full_like)
    },
    **dict.fromkeys([making.array, making.copy, making.astype], _array),
    **{making.asarray: _asarray, making.flip: _flip, making.shape: lambda a: shape_of(as_grid(a))},
    **{ordering.sort: _along(ordering.sort, -1), ordering.nonzero: _nonzero},
    reductions.array_equal: _array_equal,
}


def for_any_array(flat: _ArrayFunction) -> _ArrayFunction:
    if flat in (making.zeros, making.ones, making.empty, making.full):
        return with_shape(flat)
    return _either(flat, FOR_GRIDS[flat]) if flat in FOR_GRIDS else flat
