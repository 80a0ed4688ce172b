"""The digest of an option under CPython, number for number as `runtime/digests.py` defines it.

The events of both engines are tallied together, so they must key an option alike.
"""

from collections import Counter, OrderedDict, deque
from collections.abc import Collection
from decimal import Decimal
from enum import Enum
from functools import reduce
from numbers import Integral, Real
from typing import Any

import numpy as np

from oddsmith.compiler.frontend.analysis.classes import compared_fields, is_frozen
from oddsmith.compiler.ir.types import Member
from oddsmith.compiler.ir.words import float_bits
from oddsmith.compiler.runtime import digests
from oddsmith.compiler.runtime.digests import DICT, SET, TUPLE, text_number
from oddsmith.compiler.runtime.play.control import DEEPEST_DIGEST
from oddsmith.compiler.runtime.play.events import KEY_MASK
from oddsmith.compiler.runtime.raw import STIR
from oddsmith.rules.hands import Hand
from oddsmith.rules.stream import MASK

_OBJECTS = 5000


def option_key(option: Any) -> int:
    return _joined(TUPLE, _digest(option, (), [_OBJECTS])) & KEY_MASK


def _joined(mixed: int, value: int) -> int:
    return stirred(stirred((mixed + 1) * STIR, value), 0)


def stirred(mixed: int, value: int) -> int:
    mixed = (mixed ^ value) * STIR & MASK
    return mixed ^ mixed >> 29


def _digest(value: Any, inside: tuple[int, ...], budget: list[int]) -> int:
    def of(part: Any) -> int:
        return _digest(part, (*inside, id(value)), budget)

    def in_order(seed: int, items: Collection[Any]) -> int:
        return reduce(_joined, map(of, items), seed + len(items))

    cls = type(value)
    if isinstance(value, Enum):
        if isinstance(value, int | float | str):
            return _digest(value.value, inside, budget)
        return _joined(of(cls), Member(cls).word_of(value))
    if isinstance(value, str):
        return text_number(value)
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Real | Decimal):
        is_whole = (number := float(value)).is_integer() and abs(number) < digests.LARGEST_WHOLE
        return int(number) if is_whole else float_bits(number)
    if value is None or hasattr(value, "__qualname__"):
        return text_number(getattr(value, "__qualname__", cls.__name__))
    if isinstance(value, range):
        count = len(value)
        return reduce(
            _joined, (count, value.start * (count > 0), value.step * (count > 1)), digests.RANGE
        )
    budget[0] -= 1
    if id(value) in inside or len(inside) == DEEPEST_DIGEST or budget[0] < 0:
        return 0
    if isinstance(value, Hand):
        return len(value)
    if isinstance(value, np.ndarray):
        return in_order(digests.ARRAY, value.tolist()) if value.ndim else of(value.item())
    if isinstance(value, tuple | list | deque):
        seed = digests.LIST if isinstance(value, list) else digests.DEQUE
        return in_order(TUPLE if isinstance(value, tuple) else seed, value)
    if isinstance(value, set | frozenset):
        return _joined(SET, sum(_joined(SET, of(each)) for each in value))
    if isinstance(value, OrderedDict):
        return in_order(in_order(digests.ORDERED, value), value.values())
    if isinstance(value, dict):
        pairs = [(k, v) for k, v in value.items() if not (isinstance(value, Counter) and v == 0)]
        return _joined(DICT, sum(_joined(_joined(DICT, of(k)), of(v)) for k, v in pairs))
    names = compared_fields(cls, "__eq__") if is_frozen(cls) else None
    if not (names := names or getattr(value, "__dict__", None)):
        return text_number(repr(value))
    return reduce(_joined, (of(getattr(value, name, None)) for name in sorted(names)), of(cls))
