"""`int`, `float`, `round`, `abs`, `pow`, and the arithmetic that takes more than an instruction."""

import math
import sys
from collections.abc import Callable
from operator import index
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    c_math,
    give_up,
    has_method,
    host,
    raw,
    to_float,
    truncated,
)

boxed: Callable[[Any], Any] = Primitive("boxed")  # a bool, int, float or str as NumPy's scalar
unboxed: Callable[[Any], Any] = Primitive("unboxed")  # Both leave any other value as it is.


def is_continuous(value: Any) -> bool:
    """Whether it is a `random()` that the exact engine knows only as an interval."""
    return has_method(value, "_continuous")


@by_type
def int_of(value: Any = 0, base: int | None = None) -> Any:
    if base is not None:
        return host(int, int, value, base)
    if isinstance(value, str):
        return host(int, int, value)
    if isinstance(value, float):
        return whole(unboxed(value))
    return value.__int__() if has_method(value, "__int__") else index(value)


def whole(number: float) -> int:
    """A float truncated to an int, with Python's errors for infinity and NaN."""
    if not abs(number) < 4.6e18:
        if is_finite(number):
            give_up("an integer too large for 64 bits")
        if number == number:
            raise OverflowError
        raise ValueError
    return truncated(number)


@by_type
def float_of(value: Any = 0.0) -> Any:
    if isinstance(value, str):
        return host(float, float, value)
    return value.__float__() if has_method(value, "__float__") else to_float(value)


def bool_of(value: Any = False) -> bool:
    return True if value else False  # noqa: SIM210


def is_finite(number: float) -> bool:
    return abs(number) < math.inf


@by_type
def absolute(value: Any) -> Any:
    if has_method(value, "__abs__"):
        return value.__abs__()
    if isinstance(value, float):
        return c_math("fabs", value)
    if not isinstance(value, int):
        raise TypeError
    return -value if value < 0 else +value


@by_type
def rounded(number: Any, ndigits: int | None = None) -> Any:
    if has_method(number, "__round__"):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if not isinstance(number, int | float):
        raise TypeError
    if isinstance(number, int):
        return +number if ndigits is None or ndigits >= 0 else host(round, int, number, ndigits)
    if ndigits is None:
        return whole(c_math("rint", to_float(number)))
    if 0 <= ndigits <= 15:
        scale = to_float(whole_power(10, index(ndigits)))
        nearest = c_math("rint", number * scale)
        # Near a half, the rounding of the product could tip the result.
        if abs(nearest) < 6e10 and abs(number * scale - nearest) < 0.4999:
            return nearest / scale
    return host(round, float, number, ndigits)


def quotient_and_remainder(left: Any, right: Any) -> Any:
    return left // right, left % right


def float_remainder(left: float, right: float) -> float:
    if right == 0:
        raise ZeroDivisionError
    remainder = c_math("fmod", left, right)
    if remainder == 0:
        return c_math("copysign", 0.0, right)
    return remainder + right if (right < 0) != (remainder < 0) else remainder


def float_quotient(left: float, right: float) -> float:
    if right == 0:
        raise ZeroDivisionError
    remainder = c_math("fmod", left, right)
    quotient = (left - remainder) / right
    if remainder != 0 and (right < 0) != (remainder < 0):
        quotient -= 1.0
    if quotient == 0:
        return c_math("copysign", 0.0, left / right)
    below = c_math("floor", quotient)
    return below + 1.0 if quotient - below > 0.5 else below


def whole_power(base: int, exponent: int) -> int:
    """By repeated squaring."""
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def int_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return float_power(to_float(base), to_float(exponent))
    return base * base if exponent == 2 else whole_power(base, exponent)


def float_power(base: float, exponent: float) -> float:
    result = c_math("pow", base, exponent)
    if is_finite(result) or not (is_finite(base) and is_finite(exponent)):
        return result
    if base == 0:
        raise ZeroDivisionError
    if result != result:
        give_up("a complex number")
    raise OverflowError


def power(base: Any, exp: Any, mod: int | None = None) -> Any:
    return base**exp if mod is None else host(pow, int, base, exp, mod)


class Int:
    def bit_length(self: Any) -> int:
        return 64 - raw("leading_zeros", abs(self))

    def bit_count(self: Any) -> int:
        return raw("count_ones", abs(self))

    if sys.version_info >= (3, 12):

        def is_integer(self) -> bool:
            return True


class Float:
    def is_integer(self: Any) -> bool:
        return is_finite(self) and c_math("floor", self) == self
