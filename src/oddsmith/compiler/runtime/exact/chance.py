"""The functions of `random` for the exact engine, as branches with known probabilities.

`random()` has endless outcomes, so it is kept symbolic: as the interval that it is known to lie in.
A comparison forks the trial, weighs each branch by its share of the interval, and narrows it. Any
use that needs the number itself is refused.
"""

import math
from collections import deque
from typing import Any

from oddsmith.compiler.runtime.exact.lazy_shuffle import (
    draw,
    face_values,
    fill_lazily,
    has_one_pool,
    is_whole_pool,
    pool_of,
    revealed,
    shuffle_part,
    weigh,
)
from oddsmith.compiler.runtime.exact.unordered import list_of
from oddsmith.compiler.runtime.primitives import (
    by_type,
    chooses,
    fetch,
    fork,
    guess,
    hides,
    is_on_heap,
    length,
    new_list,
    pack,
    refuse,
    to_float,
    unnoticed,
)
from oddsmith.compiler.runtime.sequences import is_numpys
from oddsmith.rules import chance
from oddsmith.rules.stream import below

CONTINUOUS = "a random number that can take any value"


@by_type
def shuffle(x: Any) -> None:
    if isinstance(x, deque):
        shuffle(x._items)  # type: ignore[attr-defined]
    elif not isinstance(x, list):
        chance.shuffle(x)
    elif (
        chooses() and hides(x) and has_one_pool(x) and not is_whole_pool(x) and (reason := guess())
    ):
        shuffle_part(x, reason)
    elif length(x) > 1:
        fill_lazily(x, length(x), pool_of(face_values(x, not chooses())))


@unnoticed
@by_type
def deal(population: Any, count: int) -> Any:
    if not 0 <= count <= len(population):
        raise ValueError
    pool = pool_of(face_values(population if isinstance(population, list) else list(population)))
    if not chooses():
        return fill_lazily(new_list(count), count, pool)
    return list_of(draw(pool) for _ in range(count))


@by_type
def choice(seq: Any) -> Any:
    if not (is_on_heap(seq) and isinstance(seq, list | tuple) and length(seq)):
        return chance.choice(seq)
    position = below(length(seq))
    held = fetch(seq, position)
    return revealed(seq, position, held) if hides(seq) else held


def weighted(totals: list[float]) -> int:
    position = fork(len(totals))
    weigh((totals[position] - (totals[position - 1] if position else 0.0)) / totals[-1])
    return position


def tries(p: float) -> int:
    count = 1
    while not unit() < p:
        count += 1
    return count


class UnitInterval:
    """The range in which the result of one `random()` is known to lie."""

    def __init__(self) -> None:
        self.low, self.high = 0.0, 1.0

    @unnoticed
    def is_below(self, cut: float) -> bool:
        if not self.low < cut < self.high:
            return cut >= self.high
        width, lower = self.high - self.low, fork(2) == 0
        if lower:
            self.high = cut
        else:
            self.low = cut
        weigh((self.high - self.low) / width)
        return lower


def unit() -> Any:
    return pack(Uniform, UnitInterval(), 1.0, 0.0)


class Uniform:
    """`random() * scale + offset`."""

    _fields = ("interval", "scale", "offset")
    interval: UnitInterval
    scale: float
    offset: float

    def _continuous(self) -> Any:
        refuse(CONTINUOUS, "compare it with thresholds, or draw whole numbers")

    __float__ = __abs__ = _continuous

    def __pow__(self, other: Any) -> Any:
        return self._continuous()

    __rpow__ = __rtruediv__ = __mod__ = __pow__

    def __add__(self, other: Any) -> Any:
        if is_numpys(other):
            return NotImplemented
        return pack(Uniform, self.interval, self.scale, self.offset + to_float(other))

    def __mul__(self, other: Any) -> Any:
        if is_numpys(other):
            return NotImplemented
        factor = to_float(other)
        return pack(Uniform, self.interval, self.scale * factor, self.offset * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        if is_numpys(other):
            return NotImplemented
        divisor = to_float(other)
        return pack(Uniform, self.interval, self.scale / divisor, self.offset / divisor)

    def __floordiv__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else to_float((self / other).__floor__())

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else self + -to_float(other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __lt__(self, other: Any) -> Any:
        if is_numpys(other):
            return NotImplemented
        if self.scale == 0:
            return self.offset < to_float(other)
        cut = (to_float(other) - self.offset) / self.scale
        return self.interval.is_below(cut) == (self.scale > 0)

    def __eq__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else self.scale == 0 and self.offset == other

    def __le__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else self.__eq__(other) or self.__lt__(other)

    def __gt__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else not self <= other

    def __ge__(self, other: Any) -> Any:
        return NotImplemented if is_numpys(other) else not self < other

    def __floor__(self) -> int:
        """A binary search over the possible integers, which forks at each step."""
        ends = self.interval.low * self.scale, self.interval.high * self.scale
        low, high = math.floor(min(ends) + self.offset), math.floor(max(ends) + self.offset)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if self < middle else (middle, high)
        return low

    def __ceil__(self) -> Any:
        return -(-self).__floor__()

    def __int__(self) -> Any:
        return self.__ceil__() if self < 0 else self.__floor__()

    __trunc__ = __int__

    def __round__(self, ndigits: int | None = None) -> Any:
        if ndigits is None:
            return (self + 0.5).__floor__()
        return round((self * 10.0**ndigits + 0.5).__floor__() / 10.0**ndigits, ndigits)
