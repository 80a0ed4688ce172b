"""Broadcasting: applies a function of plain values to scalars, arrays and lists, item by item."""

import operator
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.runtime.numpy import grids, ufuncs
from oddsmith.compiler.runtime.numpy.arrays import (
    Array2D,
    Bools,
    Ints,
    Objects,
    Reals,
    Texts,
    as_array,
    is_array,
    is_array_like,
    kind_of,
    made,
    plain,
    scalar,
    size_of,
    values_of,
    wider,
)
from oddsmith.compiler.runtime.primitives import by_type, refuse


@by_type
def operand(value: Any) -> Any:
    """An array or a plain value."""
    if grids.is_grid_like(value):
        return grids.as_grid(value)
    return as_array(value) if is_array_like(value) else plain(value)


def kind_in(value: Any) -> Any:
    return type(value) if is_array(value) else kind_of(value)


def _specimen(function: Any, value: Any) -> Any:
    """A sample value of the operand's dtype, which gives the result's dtype even with no items."""
    kind = kind_in(value)
    compares = function in (operator.eq, operator.ne)
    if (kind is Texts and not compares) or (kind is Objects and not (compares and value is None)):
        refuse("NumPy's arithmetic on strings or objects", "use a list")
    return True if kind is Bools else 1 if kind is Ints else 1.0 if kind is Reals else ""


def unary(function: Any, x: Any) -> Any:
    return _unary(function, operand(x))


@by_type
def _unary(function: Any, x: Any) -> Any:
    if isinstance(x, Array2D):
        return grids.shaped(_unary(function, grids.cells(x)), *grids.shape_of(x))
    kind = kind_of(function(_specimen(function, x)))
    if not is_array(x):
        return scalar(function(x))
    return made(kind, [_of_one(function, each) for each in values_of(x)])


def binary(function: Any, x: Any, y: Any) -> Any:
    return _binary(function, operand(x), operand(y))


@by_type
def _binary(function: Any, x: Any, y: Any) -> Any:
    if isinstance(x, Array2D) or isinstance(y, Array2D):
        extent = grids.common_extent(x, y)
        flat = _binary(function, grids.stretched(x, *extent), grids.stretched(y, *extent))
        return grids.shaped(flat, *extent)
    if function is ufuncs.power and is_array(y):
        function = ufuncs.power_of_each
    kind = kind_of(function(_specimen(function, x), _specimen(function, y)))
    if not is_array(y):
        if not is_array(x):
            return scalar(function(x, y))
        return made(kind, [_of_two(function, each, y) for each in values_of(x)])
    if not is_array(x):
        return made(kind, [_of_two(function, x, each) for each in values_of(y)])
    size = common_size(size_of(x), y)
    left, right = spread(x, size), spread(y, size)
    return made(kind, [_of_two(function, left[at], right[at]) for at in range(size)])


@by_type
def _of_one(function: Any, x: Any) -> Any:
    return function(x)


@by_type
def _of_two(function: Any, x: Any, y: Any) -> Any:
    return function(x, y)


def common_size(size: int, other: Any) -> int:
    return size_of(other) if is_array(other) and size == 1 else size


@by_type
def spread(value: Any, size: int) -> Any:
    """A list of `size` items, which must not be changed."""
    if not is_array(value):
        return [value] * size
    items = values_of(value)
    if len(items) == size:
        return items
    if len(items) != 1:
        raise ValueError
    return items * size


def of_one(function: Any) -> Callable[[Any], Any]:
    def ufunc(x: Any, /) -> Any:
        return unary(function, x)

    return ufunc


def of_two(function: Any) -> Callable[..., Any]:
    def ufunc(x: Any, y: Any, /, out: Any = None) -> Any:
        return binary(function, x, y) if out is None else written(out, binary(function, x, y))

    return ufunc


@by_type
def written(target: Any, result: Any) -> Any:
    """Put a result into an array, as `+=` and `out=` do. NumPy will widen it, but not narrow it."""
    kind = _item_kind(target)
    if not is_array(target) or wider(kind, _item_kind(result)) is not kind:
        raise TypeError
    if isinstance(result, Array2D) and not isinstance(target, Array2D):
        raise ValueError
    target[:] = result
    return target


@by_type
def _item_kind(value: Any) -> Any:
    return type(value._base) if isinstance(value, Array2D) else kind_in(plain(value))


def rounded(a: Any, decimals: int = 0) -> Any:
    return unary(lambda x: ufuncs.rounded(x, operator.index(decimals)), a)


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = unary(ufuncs.positive, a) if low is None else binary(ufuncs.maximum, a, low)
    return raised if high is None else binary(ufuncs.minimum, raised, high)
