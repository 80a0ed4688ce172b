"""The distribution of the totals of many independent passes, from that of one.

One total is convolved by squaring. Several are convolved a pass at a time, as their outcomes fill
little of their box. Every term is positive, so each chance keeps its relative error, however small
it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.chain import ROUNDING

_FAINTEST = 1e-320  # Less is 0 as a float.
_WIDEST, _MOST_OUTCOMES, _MOST_WORK = 20_000, 50_000, 20_000_000
_LARGEST = 1 << 60
_WIDE_ROUNDING = float(np.finfo(np.longdouble).eps)


class Totals(NamedTuple):
    values: Words  # A row for each outcome.
    chances: Floats
    error: float  # of each chance, relatively


class _Spread(NamedTuple):
    """The chances of consecutive totals."""

    lowest: int
    chances: NDArray[np.longdouble]
    error: float


class RepeatedSum:
    def __init__(self, values: Words, chances: Floats, error: float) -> None:
        self._least = values.min(axis=0)
        self._step = np.maximum(1, np.gcd.reduce(values - self._least, axis=0))
        self._once = Totals((values - self._least) // self._step, chances.copy(), error)
        self._reach = int(np.abs(values).max())
        self._spreads: dict[int, _Spread | None] = {}
        self._joint = [self._once]
        self._work = 0

    def after(self, passes: int) -> Totals | None:
        """None if there would be too many outcomes."""
        if passes * max(1, self._reach) > _LARGEST:
            return None
        is_single = self._once.values.shape[1] == 1 and self._once.values.max() < _WIDEST
        found = self._squared(passes) if is_single else self._stepped(passes)
        if found is None:
            return None
        kept = found.chances > 0
        values = found.values[kept] * self._step + passes * self._least
        return Totals(values, found.chances[kept], found.error)

    def _squared(self, passes: int) -> Totals | None:
        if (spread := self._spread(passes)) is None:
            return None
        values = spread.lowest + np.arange(len(spread.chances))[:, None]
        return Totals(values, spread.chances.astype(np.float64), spread.error + ROUNDING)

    def _spread(self, passes: int) -> _Spread | None:
        if passes == 1:
            chances = np.bincount(self._once.values[:, 0], self._once.chances)
            return _Spread(0, chances.astype(np.longdouble), self._once.error)
        if passes not in self._spreads:
            part = 1 if passes - 1 in self._spreads else passes // 2
            first, second = self._spread(part), self._spread(passes - part)
            self._spreads[passes] = first and second and _convolved(first, second)
        return self._spreads[passes]

    def _stepped(self, passes: int) -> Totals | None:
        once = self._once
        while len(self._joint) < passes:
            last = self._joint[-1]
            self._work += len(last.chances) * len(once.chances)
            sizes = last.values.max(axis=0) + once.values.max(axis=0) + 1
            is_large = len(last.chances) > _MOST_OUTCOMES or np.prod(sizes, dtype=float) > _LARGEST
            if is_large or self._work > _MOST_WORK or len(self._joint) > _WIDEST:
                return None
            codes = [np.ravel_multi_index(tuple(each.values.T), sizes) for each in (last, once)]
            distinct, places = np.unique(np.add.outer(*codes).ravel(), return_inverse=True)
            chances = np.bincount(places, np.outer(last.chances, once.chances).ravel())
            error = last.error + once.error + (1 + len(once.chances)) * ROUNDING
            values = np.column_stack(np.unravel_index(distinct, sizes))
            self._joint.append(Totals(values, chances.astype(np.float64), error))
        return self._joint[passes - 1]


def _convolved(first: _Spread, second: _Spread) -> _Spread | None:
    if len(first.chances) + len(second.chances) > _WIDEST:
        return None
    chances = np.convolve(first.chances, second.chances)
    held = np.flatnonzero(chances > _FAINTEST)
    terms = min(len(first.chances), len(second.chances))
    return _Spread(
        first.lowest + second.lowest + int(held[0]),
        chances[held[0] : held[-1] + 1],
        first.error + second.error + (1 + terms) * _WIDE_ROUNDING,
    )
