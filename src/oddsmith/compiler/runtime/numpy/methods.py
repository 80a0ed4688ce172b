"""The operators and methods of NumPy's scalars and arrays.

`IMPLEMENTATIONS` gives each of NumPy's classes the class here whose methods stand in for its own.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numpy import (
    arrays,
    broadcasting,
    generators,
    grid_functions,
    grid_indexing,
    grids,
    indexing,
    making,
    ordering,
    reductions,
    ufuncs,
)
from oddsmith.compiler.runtime.numpy.arrays import (
    is_array_like,
    is_number,
    plain,
    scalar,
    size_of,
    taken_out,
    values_of,
)
from oddsmith.compiler.runtime.numpy.broadcasting import binary
from oddsmith.compiler.runtime.primitives import BinaryMethod, pack, refuse
from oddsmith.compiler.runtime.strings import Str

_ARRAYS = (np.ndarray, arrays.ZeroDimArray)


def _applied(function: Any, x: Any, y: Any) -> Any:
    """A binary operator, with one of NumPy's values on at least one side."""
    left, right = plain(x), plain(y)
    has_array = isinstance(x, _ARRAYS) or isinstance(y, _ARRAYS)
    if is_number(left) and is_number(right):
        return scalar((ufuncs.scalar_power if function is ufuncs.power else function)(left, right))
    # A scalar times a list repeats the list.
    if (is_array_like(x) or is_array_like(y)) and (has_array or function is not ufuncs.multiply):
        return binary(function, x, y)
    if function in (operator.eq, operator.ne) and (isinstance(x, str) or isinstance(y, str)):
        return scalar(function is operator.ne)
    return NotImplemented


def _forward(function: Any) -> BinaryMethod:
    return lambda self, other: _applied(function, self, other)


def _both_ways(function: Any) -> tuple[BinaryMethod, BinaryMethod]:
    return _forward(function), lambda self, other: _applied(function, other, self)


def _in_place(function: Any) -> BinaryMethod:
    return lambda self, other: broadcasting.written(self, binary(function, self, other))


class Operators:
    __add__, __radd__ = _both_ways(ufuncs.add)
    __sub__, __rsub__ = _both_ways(ufuncs.subtract)
    __mul__, __rmul__ = _both_ways(ufuncs.multiply)
    __truediv__, __rtruediv__ = _both_ways(ufuncs.divide)
    __floordiv__, __rfloordiv__ = _both_ways(ufuncs.floor_divide)
    __mod__, __rmod__ = _both_ways(ufuncs.remainder)
    __pow__, __rpow__ = _both_ways(ufuncs.power)
    __lshift__, __rlshift__ = _both_ways(ufuncs.left_shift)
    __rshift__, __rrshift__ = _both_ways(ufuncs.right_shift)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __eq__, __ne__ = _forward(operator.eq), _forward(operator.ne)
    __lt__, __le__ = _forward(operator.lt), _forward(operator.le)
    __gt__, __ge__ = _forward(operator.gt), _forward(operator.ge)
    __neg__, __pos__ = broadcasting.of_one(ufuncs.negative), broadcasting.of_one(ufuncs.positive)
    __abs__, __invert__ = broadcasting.of_one(ufuncs.absolute), broadcasting.of_one(ufuncs.invert)

    sum, prod, mean = reductions.total, reductions.prod, reductions.mean
    min, max = reductions.smallest, reductions.largest
    any, all = reductions.any_of, reductions.all_of
    round, clip = broadcasting.rounded, broadcasting.clip


class NumberMethods(Operators):
    def _as_number(self) -> Any:
        return plain(self)

    item = tolist = _as_number

    def __bool__(self) -> bool:
        return bool(plain(self))

    def __int__(self) -> int:
        return int(plain(self))

    def __float__(self) -> float:
        return float(plain(self))

    def astype(self, dtype: Any) -> Any:
        kind = arrays.kind_named(dtype)
        return taken_out(kind, arrays.cast(kind, self))


class Real(NumberMethods):
    def __round__(self, ndigits: int | None = None) -> Any:
        return round(plain(self)) if ndigits is None else broadcasting.rounded(self, ndigits)

    def is_integer(self) -> bool:
        return float(self).is_integer()


class Integer(Real):
    __index__ = NumberMethods._as_number


class IntervalMethods(Real):
    def __floor__(self) -> Any:
        return plain(self).__floor__()

    def __ceil__(self) -> Any:
        return plain(self).__ceil__()


class ZeroDimMethods(NumberMethods):
    def __index__(self) -> int:
        if type(plain(self)) is not int:
            raise TypeError
        return int(self)

    def __iadd__(self, other: Any) -> Any:
        refuse("changing an array of no dimensions", "convert it with int() or float()")

    __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = __iadd__
    __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = __iadd__


class Text(Str):
    def __eq__(self, other: Any) -> Any:
        return plain(self) == plain(other) if isinstance(other, str) else NotImplemented

    def item(self) -> Any:
        return plain(self)


class InPlaceOperators(Operators):
    __iadd__, __isub__ = _in_place(ufuncs.add), _in_place(ufuncs.subtract)
    __imul__, __itruediv__ = _in_place(ufuncs.multiply), _in_place(ufuncs.divide)
    __ifloordiv__, __imod__ = _in_place(ufuncs.floor_divide), _in_place(ufuncs.remainder)
    __ilshift__, __irshift__ = _in_place(ufuncs.left_shift), _in_place(ufuncs.right_shift)
    __iand__, __ior__ = _in_place(operator.and_), _in_place(operator.or_)
    __ixor__, __ipow__ = _in_place(operator.xor), _in_place(ufuncs.power)


class Array(InPlaceOperators):
    dot, reshape = reductions.dot, grids.reshape
    T = property(grid_functions.transpose)
    __len__, _at, __getitem__, __setitem__ = size_of, indexing.item_at, indexing.get, indexing.put
    _held = values_of
    size = property(size_of)
    shape = property(making.shape)
    ndim = property(lambda self: 1)
    dtype = property(lambda self: pack(arrays.DType, type(self)))

    argmin, argmax = reductions.argmin, reductions.argmax
    cumsum, cumprod = reductions.cumsum, reductions.cumprod
    var, std = reductions.var, reductions.std
    sort, argsort = ordering.sort_in_place, ordering.argsort
    nonzero, searchsorted = ordering.nonzero, ordering.searchsorted
    __copy__ = copy = flatten = making.copy
    astype, repeat, fill, take = making.astype, making.repeat, indexing.fill, indexing.take

    def __matmul__(self, other: Any) -> Any:
        if not is_array_like(other):
            raise ValueError
        return reductions.dot(self, other)

    __rmatmul__ = __matmul__

    def __iter__(self) -> Iterator[Any]:
        position = 0
        while position < size_of(self):
            yield indexing.item_at(self, position)
            position += 1

    def _detach(self) -> None:
        """For `deepcopy`, whose copy of a slice shares nothing with its copy of the whole."""
        self._items, self._view = list(values_of(self)), None

    def _as_list(self) -> list[Any]:
        return [taken_out(type(self), each) for each in values_of(self)]

    def tolist(self) -> list[Any]:
        return list(values_of(self))

    def item(self) -> Any:
        if size_of(self) != 1:
            raise ValueError
        return values_of(self)[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __contains__(self, value: Any) -> bool:
        if type(self) is arrays.Objects and not is_array_like(value):
            return any(each == value for each in values_of(self))
        return any(values_of(binary(operator.eq, self, value)))

    def __delitem__(self, key: Any) -> None:
        raise ValueError


_FOR = grid_functions.FOR_GRIDS


class Array2DMethods(InPlaceOperators):
    _base: Any
    _rows: range
    _columns: range

    _at, __getitem__, __setitem__ = grids.row_at, grid_indexing.get, grid_indexing.put_cells
    shape, T = property(grids.shape_of), property(grids.transposed)
    size = property(lambda self: len(self._rows) * len(self._columns))
    ndim = property(lambda self: 2)
    dtype = property(lambda self: self._base.dtype)

    sum, mean = _FOR[reductions.total], _FOR[reductions.mean]
    min, max = _FOR[reductions.smallest], _FOR[reductions.largest]
    any, all = _FOR[reductions.any_of], _FOR[reductions.all_of]
    argmin, argmax = _FOR[reductions.argmin], _FOR[reductions.argmax]
    cumsum, nonzero = _FOR[reductions.cumsum], _FOR[ordering.nonzero]
    __copy__ = copy = astype = _FOR[making.array]
    flatten, transpose = grids.cells, grids.transposed
    diagonal, trace = grid_functions.diagonal, grid_functions.trace

    @property
    def _items(self) -> Any:
        """Code that is written for 1-D arrays alone reads this, and so is refused."""
        refuse(arrays.DIMENSIONS, arrays.USE_LISTS)

    _view = _items

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Any]:
        for position in range(len(self._rows)):
            yield grids.row_at(self, position)

    def _held(self) -> list[Any]:
        return [values_of(row) for row in self]

    def tolist(self) -> list[Any]:
        return [row.tolist() for row in self]

    def fill(self, value: Any) -> None:
        self[:] = value

    def sort(self, axis: int = -1) -> None:
        self[:] = _sorted_lines(self, axis)

    def __bool__(self) -> bool:
        return bool(grids.cells(self))

    def __contains__(self, value: Any) -> bool:
        return bool(binary(operator.eq, self, value).any())

    def _detach(self) -> None:
        own = grids.shaped(grids.cells(self), *self.shape)
        self._base, self._rows, self._columns = own._base, own._rows, own._columns


_sorted_lines = _FOR[ordering.sort]

IMPLEMENTATIONS: dict[type, type] = {
    **{np.bool_: NumberMethods, np.int64: Integer, np.float64: Real, np.str_: Text},
    **{arrays.Float64: IntervalMethods, arrays.ZeroDimArray: ZeroDimMethods},
    **dict.fromkeys(arrays.KINDS, Array),
    arrays.Array2D: Array2DMethods,
    **generators.IMPLEMENTATIONS,
}
