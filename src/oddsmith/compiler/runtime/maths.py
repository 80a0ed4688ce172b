"""The functions of `math` and `statistics`, giving the same bits as CPython does."""

import collections
import math
import statistics
from operator import index
from typing import Any

from oddsmith.compiler.runtime.numbers import is_finite, whole
from oddsmith.compiler.runtime.primitives import (
    by_type,
    c_math,
    give_up,
    has_method,
    holds_only,
    host,
    outlined,
    refuse,
    to_float,
)

_CAN_OVERFLOW = ("exp", "exp2", "expm1", "sinh", "cosh", "pow")


def c_function(name: str, *arguments: Any) -> float:
    """Call the C library, as CPython does. Raise if finite arguments give no finite result."""
    reals: Any = ()
    for argument in arguments:
        reals = (*reals, to_float(argument))
    result = c_math(name, *reals)
    if not is_finite(result):
        for real in reals:
            if not is_finite(real):
                give_up("arithmetic on an infinite number")
        if result == result and name in _CAN_OVERFLOW and reals[0]:
            raise OverflowError
        raise ValueError
    return result


def fma(x: Any, y: Any, z: Any, /) -> float:
    result = c_math("fma", to_float(x), to_float(y), to_float(z))
    if is_finite(result):
        return result
    if not (isfinite(x) and isfinite(y) and isfinite(z)):
        give_up("arithmetic on an infinite number")
    raise OverflowError


def log(x: Any, base: Any = None) -> float:
    return c_function("log", x) if base is None else c_function("log", x) / c_function("log", base)


@by_type
def floor(x: Any) -> Any:
    if has_method(x, "__floor__"):
        return x.__floor__()
    return +x if isinstance(x, int) else whole(c_math("floor", to_float(x)))


@by_type
def ceil(x: Any) -> Any:
    if has_method(x, "__ceil__"):
        return x.__ceil__()
    return +x if isinstance(x, int) else whole(c_math("ceil", to_float(x)))


@by_type
def trunc(x: Any) -> Any:
    if has_method(x, "__trunc__"):
        return x.__trunc__()
    if not isinstance(x, int | float):
        raise TypeError
    return +x if isinstance(x, int) else whole(to_float(x))


def modf(x: Any, /) -> tuple[float, float]:
    real = to_float(x)
    part = c_math("copysign", 0.0, real) if isinf(real) else c_math("fmod", real, 1.0)
    return part, c_math("copysign", real - part, real)


def isfinite(x: Any) -> bool:
    return is_finite(to_float(x))


def isinf(x: Any) -> bool:
    return abs(to_float(x)) == math.inf


def isnan(x: Any) -> bool:
    return to_float(x) != to_float(x)


def isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    left, right = to_float(a), to_float(b)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    if left == right or isinf(left) or isinf(right):
        return left == right
    gap = abs(left - right)
    return gap <= abs(rel_tol * right) or gap <= abs(rel_tol * left) or gap <= abs_tol


def radians(x: Any) -> float:
    return to_float(x) * (math.pi / 180)


def degrees(x: Any) -> float:
    return to_float(x) * (180 / math.pi)


def gcd(*integers: Any) -> int:
    common = 0
    for integer in integers:
        other = abs(index(integer))
        while other:
            common, other = other, common % other
    return common


def lcm(*integers: Any) -> int:
    common = 1
    for integer in integers:
        common = abs(common // gcd(common, integer) * integer) if integer else 0
    return common


def prod(source: Any, /, *, start: Any = 1) -> Any:
    for factor in source:
        start = start * factor
    return start


def dist(p: Any, q: Any) -> Any:
    if len(p) != len(q):
        raise ValueError
    if not 1 <= len(p) <= 3:
        give_up("a distance in more than three dimensions")
    gaps = [to_float(a) - to_float(b) for a, b in zip(p, q)] + [0.0, 0.0]
    return host(math.hypot, float, gaps[0], gaps[1], gaps[2])


@outlined
def fsum(source: Any) -> float:
    """Shewchuk's exact sum, kept as floats that do not overlap, smallest first."""
    partials: list[float] = []
    for term in source:
        high, kept = to_float(term), 0
        for partial in partials:
            high, low = _two_sum(high, partial)
            if low:
                partials[kept] = low
                kept += 1
        if not is_finite(high):
            give_up("arithmetic on an infinite number")
        del partials[kept:]
        if high:
            partials.append(high)
    total = low = 0.0
    while partials and not low:
        total, low = _two_sum(total, partials.pop())
    # Exactly half way, what is left over decides the direction.
    if partials and (low < 0) == (partials[-1] < 0) and total + 2 * low - total == 2 * low:
        total += 2 * low
    return total


def _two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost."""
    total = a + b
    return total, b - (total - a) if abs(a) >= abs(b) else a - (total - b)


def _sample(data: Any, fewest: int = 1) -> list[Any]:
    values = list(data)
    if len(values) < fewest:
        raise statistics.StatisticsError
    return values


def mean(data: Any) -> Any:
    values = _sample(data)
    for value in values:
        _check_plain(value)
    if all(isinstance(value, int) for value in values):
        return _ratio(sum(int(value) for value in values), len(values))
    rough = fsum(values) / len(values)
    return rough + fsum(values + [-rough] * len(values)) / len(values)


@by_type
def _check_plain(value: Any) -> None:
    """`statistics` answers in the type of the data, and so rounds a mean of NumPy's integers."""
    if has_method(value, "_as_number"):
        refuse("statistics.mean() of NumPy's numbers or fractions", "use sum() / len()")


def _ratio(top: int, bottom: int) -> Any:
    return top / bottom if top % bottom else top // bottom


def fmean(data: Any) -> float:
    values = _sample(data)
    return fsum(values) / len(values)


def median(data: Any) -> Any:
    values = sorted(_sample(data))
    middle = len(values) // 2
    return values[middle] if len(values) % 2 else (values[middle - 1] + values[middle]) / 2


def median_low(data: Any) -> Any:
    values = sorted(_sample(data))
    return values[(len(values) - 1) // 2]


def median_high(data: Any) -> Any:
    values = sorted(_sample(data))
    return values[len(values) // 2]


def mode(data: Any) -> Any:
    return collections.Counter(_sample(data)).most_common(1)[0][0]


def _spread(data: Any, lost: int) -> tuple[int, int]:
    """The variance of integers as an exact fraction, with `lost` degrees of freedom taken off."""
    values = _sample(data, 1 + lost)
    if not holds_only(values, int):
        refuse("the variance of floats", "return the list, or work it out with sum()")
    size = len(values)
    return size * sum(x * x for x in values) - sum(values) ** 2, size * (size - lost)


def _exact_root(top: int, bottom: int) -> float:
    """The square root of a fraction, rounded once. CPython runs this."""
    root = math.isqrt((top << 256) // bottom)
    return (root | (root * root * bottom != top << 256)) / (1 << 128)


def variance(data: Any) -> Any:
    return _ratio(*_spread(data, 1))


def pvariance(data: Any) -> Any:
    return _ratio(*_spread(data, 0))


def stdev(data: Any) -> Any:
    return host(_exact_root, float, *_spread(data, 1))


def pstdev(data: Any) -> Any:
    return host(_exact_root, float, *_spread(data, 0))
