"""`decimal.Decimal`, held as its text.

Each operation is a host call: CPython computes it once for each set of operands, and native code
caches the answer, as for strings.
"""

import decimal
import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from oddsmith.compiler.runtime.primitives import BinaryMethod, Primitive, by_type, host, new, refuse

# The precision, rounding and traps that the model set while loading, as a constant.
decimal_context: Callable[[], str] = Primitive("decimal_context")


def context_as_text() -> str:
    context = decimal.getcontext()
    traps = sorted(signal.__name__ for signal, is_set in context.traps.items() if is_set)
    return " ".join([str(context.prec), context.rounding, *traps])


@cache
def _context(text: str) -> decimal.Context:
    precision, rounding, *traps = text.split()
    return decimal.Context(int(precision), rounding, traps=[getattr(decimal, t) for t in traps])


def _worked_out(function: Any, context: str, *operands: Any) -> Any:
    """CPython runs this. An operand in a tuple is the text of a Decimal."""
    given = [decimal.Decimal(*each) if isinstance(each, tuple) else each for each in operands]
    with decimal.localcontext(_context(context)):
        answer = function(*given)
    return str(answer) if isinstance(answer, decimal.Decimal) else answer


def _quantized(value: decimal.Decimal, exponent: decimal.Decimal, rounding: str | None) -> Any:
    return value.quantize(exponent, rounding)


def _asked(function: Any, result: type, *operands: Any) -> Any:
    """Have CPython apply `function`, under the decimal context that the model set."""
    plain: Any = ()
    for each in operands:
        plain = (*plain, _as_operand(each))
    return host(_worked_out, result, function, decimal_context(), *plain)


@by_type
def _as_operand(value: Any) -> Any:
    return (value._text,) if isinstance(value, Decimal) else value


def _made(function: Any, *operands: Any) -> Any:
    made = new(Decimal)
    made._text = _asked(function, str, *operands)
    return made


def decimal_of(value: Any = "0") -> Any:
    if isinstance(value, tuple):
        refuse("a Decimal made of a tuple", "make it of a string")
    return _made(decimal.Decimal, value)


@cache
def loaded(text: str) -> Any:
    made = Decimal()
    made._text = text
    return made


def _both_ways(function: Any) -> tuple[BinaryMethod, BinaryMethod]:
    def forward(left: Any, right: Any) -> Any:
        for each in (left, right):
            if not isinstance(each, int | Decimal):
                refuse("a Decimal with another kind of number", "convert that to a Decimal")
        return _made(function, left, right)

    return forward, lambda right, left: forward(left, right)


def _comparison(function: Any) -> BinaryMethod:
    return lambda self, other: _asked(function, bool, self, other)


def _conversion(function: Any, result: type) -> Callable[..., Any]:
    return lambda *operands: _asked(function, result, *operands)


def _operation(function: Any) -> Callable[[Any], Any]:
    return lambda self: _made(function, self)


class Decimal(decimal.Decimal):
    """It derives from Python's for `isinstance` alone. Its methods are in `Methods`."""

    _text: str


class Methods:
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __eq__ = _comparison(operator.eq)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __neg__, __pos__, __abs__ = _operation(operator.neg), _operation(operator.pos), _operation(abs)
    __bool__ = _conversion(bool, bool)
    __float__ = _as_number = _conversion(float, float)
    __int__ = __trunc__ = _conversion(int, int)
    __floor__, __ceil__ = _conversion(math.floor, int), _conversion(math.ceil, int)
    __str__, __repr__ = _conversion(str, str), _conversion(repr, str)
    __format__ = _conversion(format, str)

    def __round__(self, ndigits: int | None = None) -> Any:
        return _asked(round, int, self) if ndigits is None else _made(round, self, ndigits)

    def quantize(self, exp: Any, rounding: str | None = None) -> Any:
        return _made(_quantized, self, exp, rounding)
