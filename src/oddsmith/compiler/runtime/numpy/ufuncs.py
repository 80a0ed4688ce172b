"""What each ufunc does to plain Python values. The type of its result depends on types alone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numbers import (
    float_quotient,
    float_remainder,
    is_continuous,
    is_finite,
    whole_power,
)
from oddsmith.compiler.runtime.primitives import c_math, give_up, host, refuse, to_float


def _no_bools(x: Any, y: Any = True) -> None:
    """NumPy raises an error, or answers with a narrow type."""
    if isinstance(x, bool) and isinstance(y, bool):
        refuse("this operation on NumPy's bools", "convert them with int() or .astype(int)")


def _are_whole(x: Any, y: Any) -> bool:
    return isinstance(x, int) and isinstance(y, int)


def add(x: Any, y: Any) -> Any:
    return x | y if isinstance(x, bool) and isinstance(y, bool) else x + y


def subtract(x: Any, y: Any) -> Any:
    _no_bools(x, y)
    return x - y


def multiply(x: Any, y: Any) -> Any:
    return x & y if isinstance(x, bool) and isinstance(y, bool) else x * y


def divide(x: Any, y: Any) -> Any:
    if is_continuous(x):
        return x / y
    divisor = to_float(y)
    return to_float(x) / divisor if divisor else to_float(x) * c_math("copysign", math.inf, divisor)


def floor_divide(x: Any, y: Any) -> Any:
    _no_bools(x, y)
    if _are_whole(x, y):
        return x // y if y else 0
    if is_continuous(x):
        return x // y
    return float_quotient(to_float(x), to_float(y)) if y else divide(x, y)


def remainder(x: Any, y: Any) -> Any:
    _no_bools(x, y)
    if _are_whole(x, y):
        return x % y if y else 0
    return float_remainder(to_float(x), to_float(y)) if y else math.nan


def scalar_power(x: Any, y: Any) -> Any:
    """`**` on two scalars, which goes to the C library."""
    _no_bools(x)
    if not _are_whole(x, y):
        return c_math("pow", to_float(x), to_float(y))
    if y < 0:
        raise ValueError
    return whole_power(x, +y)


def power(x: Any, y: Any) -> Any:
    """With one exponent for a whole array, NumPy takes short cuts."""
    _no_bools(x)
    if _are_whole(x, y):
        return scalar_power(x, y)
    base = to_float(x)
    return base * base if y == 2 else host(_quietly, float, np.power, base, to_float(y))


def power_of_each(x: Any, y: Any) -> Any:
    _no_bools(x)
    if _are_whole(x, y):
        return scalar_power(x, y)
    return host(_power_in_an_array, float, to_float(x), to_float(y))


def _power_in_an_array(x: float, y: float) -> float:
    return float(_quietly(np.power, np.full(2, x), np.full(2, y))[0])


def _quietly(ufunc: Any, *operands: Any) -> Any:
    with np.errstate(all="ignore"):
        return ufunc(*operands)


def hosted(ufunc: Any) -> Callable[[Any], Any]:
    """NumPy's vector code can differ from the C library in the last bit, so NumPy is asked."""

    def function(x: Any) -> Any:
        _no_bools(x)
        return host(_quietly, float, ufunc, to_float(x))

    return function


def hypot(x: Any, y: Any) -> Any:
    _no_bools(x, y)
    return c_math("hypot", to_float(x), to_float(y))


def _shift_count(x: Any, y: Any) -> Any:
    _no_bools(x, y)
    if y < 0:
        give_up("a shift by a negative count")
    return y


def left_shift(x: Any, y: Any) -> Any:
    return x << _shift_count(x, y)


def right_shift(x: Any, y: Any) -> Any:
    return x >> _shift_count(x, y)


def logical_and(x: Any, y: Any) -> bool:
    return bool(x) & bool(y)


def logical_or(x: Any, y: Any) -> bool:
    return bool(x) | bool(y)


def logical_xor(x: Any, y: Any) -> bool:
    return bool(x) ^ bool(y)


def _promoted(x: Any, other: Any) -> Any:
    """`x` in the wider of the two types."""
    if isinstance(x, int) and not isinstance(other, int):
        return to_float(x)
    return +x if isinstance(x, bool) and not isinstance(other, bool) else x


def maximum(x: Any, y: Any) -> Any:
    x, y = _promoted(x, y), _promoted(y, x)
    return x if x > y or isnan(x) else y


def minimum(x: Any, y: Any) -> Any:
    x, y = _promoted(x, y), _promoted(y, x)
    return x if x < y or isnan(x) else y


def negative(x: Any) -> Any:
    _no_bools(x)
    return -x


def positive(x: Any) -> Any:
    _no_bools(x)
    return x


def invert(x: Any) -> Any:
    return not x if isinstance(x, bool) else ~x


def absolute(x: Any) -> Any:
    return x if isinstance(x, bool) else abs(x)


def sign(x: Any) -> Any:
    _no_bools(x)
    found = (x > 0) - (x < 0)
    return found if isinstance(x, int) else math.nan if isnan(x) else to_float(found)


def square(x: Any) -> Any:
    _no_bools(x)
    return x * x


def sqrt(x: Any) -> float:
    _no_bools(x)
    return c_math("sqrt", to_float(x))


def floor(x: Any) -> Any:
    if is_continuous(x):
        return to_float(math.floor(x))
    return x if isinstance(x, int) else c_math("floor", x)


def ceil(x: Any) -> Any:
    if is_continuous(x):
        return to_float(math.ceil(x))
    return x if isinstance(x, int) else c_math("ceil", x)


def trunc(x: Any) -> Any:
    return ceil(x) if x < 0 else floor(x)


def rint(x: Any) -> float:
    _no_bools(x)
    return to_float(round(x)) if is_continuous(x) else c_math("rint", to_float(x))


def rounded(x: Any, decimals: int) -> Any:
    """Unlike Python, NumPy scales, rounds and scales back."""
    _no_bools(x)
    if abs(decimals) > 15:
        give_up("rounding to this many digits")
    scale = to_float(whole_power(10, abs(decimals)))
    if isinstance(x, int):
        return x if decimals >= 0 else int(rint(x / scale) * scale)
    return rint(x * scale) / scale if decimals >= 0 else rint(x / scale) * scale


def isnan(x: Any) -> bool:
    return isinstance(x, float) and x != x


def isinf(x: Any) -> bool:
    return isinstance(x, float) and abs(x) == math.inf


def isfinite(x: Any) -> bool:
    return not isinstance(x, float) or is_finite(x)
