"""An option's key in CPython. For plain values it is the one that `runtime/play/digests` gives."""

from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np

from oddsmith.compiler.ir.types import Member
from oddsmith.compiler.ir.words import float_bits
from oddsmith.compiler.runtime.play.control import DEEPEST_DIGEST
from oddsmith.compiler.runtime.play.digests import SEQUENCE, text_number
from oddsmith.compiler.runtime.play.events import KEY_MASK
from oddsmith.compiler.runtime.raw import STIR
from oddsmith.rules.stream import MASK

_OBJECTS = 5000


def option_key(option: Any) -> int:
    return _joined(SEQUENCE, _digest(option, (), [_OBJECTS])) & KEY_MASK


def _joined(mixed: int, value: int) -> int:
    return _stirred(_stirred((mixed + 1) * STIR, value), 0)


def _stirred(mixed: int, value: int) -> int:
    mixed = (mixed ^ value) * STIR & MASK
    return mixed ^ mixed >> 29


def _digest(value: Any, inside: tuple[int, ...], budget: list[int]) -> int:
    if isinstance(value, Enum):
        return Member(type(value)).word_of(value)
    if isinstance(value, str):
        return text_number(value)
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Real | Decimal):
        return int(number) if (number := float(value)).is_integer() else float_bits(number)
    if value is None or hasattr(value, "__qualname__"):
        return text_number(getattr(value, "__qualname__", type(value).__name__))
    budget[0] -= 1
    if id(value) in inside or len(inside) == DEEPEST_DIGEST or budget[0] < 0:
        return 0

    def of(part: Any) -> int:
        return _digest(part, (*inside, id(value)), budget)

    if isinstance(value, dict | set | frozenset):
        pairs = value.items() if isinstance(value, dict) else zip(value, value)
        return SEQUENCE + sum(_joined(_joined(SEQUENCE, of(k)), of(v)) for k, v in pairs)
    if isinstance(value, list | tuple | np.ndarray):
        mixed, parts = SEQUENCE + len(value), list(value)
    elif fields := getattr(value, "__dict__", None):
        mixed, parts = text_number(type(value).__name__), [fields[each] for each in sorted(fields)]
    else:
        return text_number(repr(value))
    for part in parts:
        mixed = _joined(mixed, of(part))
    return mixed
