"""NumPy's reductions and running totals, such as `sum`, `argmax` and `cumsum`."""

import math
import operator
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.runtime.numpy import ufuncs
from oddsmith.compiler.runtime.numpy.arrays import (
    Bools,
    Ints,
    Objects,
    Reals,
    check_axis,
    flattened,
    is_array_like,
    made,
    numbers_in,
    scalar,
    size_of,
    values_of,
)
from oddsmith.compiler.runtime.numpy.broadcasting import binary
from oddsmith.compiler.runtime.primitives import by_type, give_up, outlined, refuse, to_float

_LANES, _BLOCK = 8, 128


def _reduction(function: Any) -> Callable[..., Any]:
    by_type(function)

    def reduce(a: Any, axis: Any = None) -> Any:
        check_axis(axis)
        return scalar(function(flattened(a)))

    return reduce


@outlined
def _pairwise_sum(values: list[Any], start: int, count: int) -> float:
    """Pairwise summation, in NumPy's own order, since the order decides the rounding."""
    if count > _BLOCK:
        half = count // 2 - count // 2 % _LANES
        return _pairwise_sum(values, start, half) + _pairwise_sum(
            values, start + half, count - half
        )
    total, done = 0.0, count - count % _LANES
    if done:
        s = [0.0] * _LANES
        for offset in range(done):
            s[offset % _LANES] += to_float(values[start + offset])
        total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    for offset in range(done, count):
        total += to_float(values[start + offset])
    return total


@by_type
def _sum(array: Any) -> Any:
    values = numbers_in(array)
    return _pairwise_sum(values, 0, len(values)) if type(array) is Reals else sum(values)


def _product(array: Any) -> Any:
    return math.prod(numbers_in(array), start=1.0 if type(array) is Reals else 1)


@by_type
def _mean(array: Any) -> Any:
    return _sum(array) / size_of(array) if size_of(array) else math.nan


def ordered_values(array: Any) -> Any:
    """The items, where `<` puts them in NumPy's order."""
    if type(array) is Objects:
        refuse("ordering an array of objects", "keep them in a list")
    values = values_of(array)
    if type(array) is Reals and any(math.isnan(each) for each in values):
        give_up("ordering an array that holds NaN")
    return values


def _ordered_numbers(array: Any) -> Any:
    numbers_in(array)
    return ordered_values(array)


def _min(array: Any) -> Any:
    return min(_ordered_numbers(array))


def _max(array: Any) -> Any:
    return max(_ordered_numbers(array))


def _median(array: Any) -> Any:
    values = sorted(_ordered_numbers(array))
    if not values:
        return math.nan
    upper = to_float(values[len(values) // 2])
    return upper if len(values) % 2 else (values[len(values) // 2 - 1] + upper) / 2


def _count_nonzero(array: Any) -> Any:
    return sum(bool(each) for each in numbers_in(array))


total, prod, mean = _reduction(_sum), _reduction(_product), _reduction(_mean)
smallest, largest, median = _reduction(_min), _reduction(_max), _reduction(_median)
count_nonzero = _reduction(_count_nonzero)
ptp = _reduction(lambda array: ufuncs.subtract(_max(array), _min(array)))
argmin = _reduction(lambda array: values_of(array).index(_min(array)))
argmax = _reduction(lambda array: values_of(array).index(_max(array)))
any_of = _reduction(lambda array: any(numbers_in(array)))
all_of = _reduction(lambda array: all(numbers_in(array)))


def var(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    check_axis(axis)
    array = flattened(a)
    middle = _mean(array)
    squares = [ufuncs.square(each - middle) for each in numbers_in(array)]
    freedom = max(len(squares) - operator.index(ddof), 0)
    return scalar(ufuncs.divide(_pairwise_sum(squares, 0, len(squares)), freedom))


def std(a: Any, axis: Any = None, *, ddof: int = 0) -> Any:
    return scalar(ufuncs.sqrt(var(a, axis, ddof=ddof)))


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        if size_of(array := flattened(a)) == 0:
            give_up("the average of nothing")
        return mean(array, axis)
    check_axis(axis)
    shares = binary(ufuncs.multiply, weights, 1.0)
    if len(shares) != len(a):
        raise TypeError
    return scalar(_sum(binary(ufuncs.multiply, a, shares)) / _sum(shares))


def dot(a: Any, b: Any) -> Any:
    if not (is_array_like(a) and is_array_like(b)):
        return binary(ufuncs.multiply, a, b)
    if len(a) != len(b):
        raise ValueError
    return _sum_of_products(binary(ufuncs.multiply, a, b))


@by_type
def _sum_of_products(products: Any) -> Any:
    if type(products) is Reals:  # BLAS adds them in an order of its own.
        refuse("a dot product of floats", "write (a * b).sum()")
    return any_of(products) if type(products) is Bools else total(products)


def array_equal(a1: Any, a2: Any) -> bool:
    if not (is_array_like(a1) and is_array_like(a2)):
        return not (is_array_like(a1) or is_array_like(a2)) and bool(a1 == a2)
    return len(a1) == len(a2) and all(values_of(binary(operator.eq, a1, a2)))


@by_type
def _running(array: Any, step: Any) -> Any:
    values = [each * 1 for each in numbers_in(array)]
    for position in range(1, len(values)):
        values[position] = step(values[position - 1], values[position])
    return made(Reals if type(array) is Reals else Ints, values)


def cumsum(a: Any, axis: Any = None) -> Any:
    check_axis(axis)
    return _running(flattened(a), operator.add)


def cumprod(a: Any, axis: Any = None) -> Any:
    check_axis(axis)
    return _running(flattened(a), operator.mul)
