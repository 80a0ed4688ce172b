"""`fractions.Fraction`, for terms that fit in a word. Larger ones leave the trial to CPython.

Its fields are named as Python's are, so that a loaded Fraction needs no conversion.
"""

import math
import operator
from fractions import Fraction
from typing import Any

from oddsmith.compiler.runtime.primitives import BinaryMethod, by_type, give_up, host, new, refuse


def _made(numerator: int, denominator: int) -> Any:
    """A Fraction in lowest terms, with a positive denominator."""
    if denominator == 0:
        raise ZeroDivisionError
    common = math.gcd(numerator, denominator) * (-1 if denominator < 0 else 1)
    made = new(Fraction)
    made._numerator, made._denominator = numerator // common, denominator // common
    return made


def _is_rational(value: Any) -> bool:
    return isinstance(value, int | Fraction)


def _terms(value: Any) -> tuple[int, int]:
    if isinstance(value, Fraction):
        return value.numerator, value.denominator
    return operator.index(value), 1


def _term_of(position: int, value: Any, largest: int | None) -> int:
    """CPython runs this."""
    exact = Fraction(*value) if isinstance(value, tuple) else Fraction(value)
    nearest = exact if largest is None else exact.limit_denominator(largest)
    return nearest.as_integer_ratio()[position]


def _from_python(value: Any, largest: int | None = None) -> Any:
    return _made(host(_term_of, int, 0, value, largest), host(_term_of, int, 1, value, largest))


@by_type
def fraction_of(numerator: Any = 0, denominator: Any = None) -> Any:
    if denominator is None:
        is_parsed = isinstance(numerator, str | float)
        return _from_python(numerator) if is_parsed else _made(*_terms(numerator))
    return _quotient(*_terms(numerator), *_terms(denominator))


def _sum(a: int, b: int, c: int, d: int) -> Any:
    """a/b + c/d. The functions below take their terms in the same order."""
    common = math.gcd(b, d)
    return _made(a * (d // common) + c * (b // common), b // common * d)


def _difference(a: int, b: int, c: int, d: int) -> Any:
    return _sum(a, b, -c, d)


def _product(a: int, b: int, c: int, d: int) -> Any:
    return _made(a * c, b * d)


def _quotient(a: int, b: int, c: int, d: int) -> Any:
    return _made(a * d, b * c)


def _whole_quotient(a: int, b: int, c: int, d: int) -> int:
    return a * d // (b * c)


def _remainder(a: int, b: int, c: int, d: int) -> Any:
    return _made(a * d % (b * c), b * d)


def _check_not_numpys(other: Any) -> None:
    if type(other).__module__ == "numpy":
        refuse("a Fraction with one of NumPy's numbers", "convert it with int() or float()")


def _both_ways(on_terms: Any, on_floats: Any) -> tuple[BinaryMethod, BinaryMethod]:
    def forward(left: Any, right: Any) -> Any:
        if _is_rational(left) and _is_rational(right):
            return on_terms(*_terms(left), *_terms(right))
        for other in (left, right):
            _check_not_numpys(other)
        if isinstance(left, float) or isinstance(right, float):
            return on_floats(float(left), float(right))
        return NotImplemented

    return forward, lambda right, left: forward(left, right)


def _comparison(compare: Any) -> BinaryMethod:
    def method(self: Any, other: Any) -> Any:
        if _is_rational(other):
            numerator, denominator = _terms(other)
            return compare(self.numerator * denominator, numerator * self.denominator)
        _check_not_numpys(other)
        if not isinstance(other, float):
            return NotImplemented
        if float(self) != other:
            return compare(float(self), other)
        return host(_compared, bool, compare, self.numerator, self.denominator, other)

    return method


def _compared(compare: Any, numerator: int, denominator: int, other: float) -> Any:
    """Exactly, where the nearest float cannot tell. CPython runs this."""
    return compare(Fraction(numerator, denominator), other)


def _formatted(numerator: int, denominator: int, spec: str) -> str:
    return format(Fraction(numerator, denominator), spec)


class Rational:
    _numerator: int
    _denominator: int

    __add__, __radd__ = _both_ways(_sum, operator.add)
    __sub__, __rsub__ = _both_ways(_difference, operator.sub)
    __mul__, __rmul__ = _both_ways(_product, operator.mul)
    __truediv__, __rtruediv__ = _both_ways(_quotient, operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(_whole_quotient, operator.floordiv)
    __mod__, __rmod__ = _both_ways(_remainder, operator.mod)
    __eq__ = _comparison(operator.eq)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    @property
    def numerator(self) -> int:
        return self._numerator

    @property
    def denominator(self) -> int:
        return self._denominator

    def as_integer_ratio(self) -> tuple[int, int]:
        return self._numerator, self._denominator

    def limit_denominator(self, max_denominator: int = 1_000_000) -> Any:
        return _from_python(self.as_integer_ratio(), max_denominator)

    def __pow__(self, other: Any) -> Any:
        if isinstance(other, float):
            return float(self) ** other
        exponent, denominator = _terms(other)
        if denominator != 1:
            give_up("a fractional power of a Fraction")
        top, bottom = int(self._numerator ** abs(exponent)), int(self._denominator ** abs(exponent))
        return _made(top, bottom) if exponent >= 0 else _made(bottom, top)

    def __rpow__(self, other: Any) -> Any:
        refuse("a Fraction as an exponent", "convert it with float()")

    def __neg__(self) -> Any:
        return _made(-self._numerator, self._denominator)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return _made(abs(self._numerator), self._denominator)

    def __bool__(self) -> bool:
        return self._numerator != 0

    def __float__(self) -> float:
        return self._numerator / self._denominator

    _as_number = __float__

    def __floor__(self) -> int:
        return self._numerator // self._denominator

    def __ceil__(self) -> int:
        return -(-self._numerator // self._denominator)

    def __int__(self) -> int:
        return self.__ceil__() if self._numerator < 0 else self.__floor__()

    __trunc__ = __int__

    def _nearest(self) -> int:
        floor, twice = self.__floor__(), self._numerator % self._denominator * 2
        return floor + (
            twice > self._denominator or (twice == self._denominator and floor % 2 == 1)
        )

    def __round__(self, ndigits: int | None = None) -> Any:
        if ndigits is None:
            return self._nearest()
        scale = _made(10, 1) ** ndigits
        return (self * scale)._nearest() / scale

    def __format__(self, spec: str) -> Any:
        return host(_formatted, str, self._numerator, self._denominator, spec)

    def __str__(self) -> Any:
        return self.__format__("")

    def __repr__(self) -> str:
        return f"Fraction({self._numerator}, {self._denominator})"
