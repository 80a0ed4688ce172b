"""A line search along one ordered parameter, which does not assume a monotone curve.

Each sign change between measured neighbours brackets a root. That is found by Brent's method, or by
bisection for whole numbers. With no sign change, the gaps beside the best point are halved.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from oddsmith.studies.tune.evaluations import Evaluations, StopSolver
from oddsmith.studies.tune.space import Coordinates, moved
from oddsmith.studies.tune.targets import Target

_MOST_CROSSINGS = 3
_MOST_ROOT_STEPS = 30
_REAL_ZOOMS, _WHOLE_ZOOMS = 6, 60
_FINEST = 1e-12  # Of the range.
_WIDEST_TREAD = 1e-3  # Of the range and the setting. A wider flat may be a chance stuck at 0 or 1.


class LineSearch:
    """The settings that differ from `through` on axis `index` alone."""

    def __init__(self, evaluations: Evaluations, through: Coordinates, index: int) -> None:
        self._evaluations, self._through, self._index = evaluations, through, index
        self._axis = evaluations.space.axes[index]
        self._followed: set[tuple[Target, float]] = set()

    def scan(self, count: int) -> Coordinates:
        """Measures `count` points over the whole axis, and refines the best."""
        self._measure(self._axis.spaced(count))
        return self._narrow()

    def search_nearby(self) -> Coordinates:
        """Widens a bracket around `through` fourfold at a time, until it holds a root or the loss
        rises.
        """
        axis, evaluations, start = self._axis, self._evaluations, self._through[self._index]
        width = axis.high - axis.low
        step = min(width, abs(start) or width) / 100 if axis.is_real else 1
        while not evaluations.is_close(self._best()):
            ends = [axis.nearest(start - step), axis.nearest(start + step)]
            self._measure(ends)
            if step >= width or any(map(self._crossings, evaluations.targets)):
                break
            if not any(self._is_as_good(end) for end in ends if end != start):
                break
            step *= 4
        return self._narrow()

    def _is_as_good(self, position: float) -> bool:
        return self._evaluations.loss(self._at(position)) <= self._evaluations.loss(self._best())

    def _narrow(self) -> Coordinates:
        for _ in range(_REAL_ZOOMS if self._axis.is_real else _WHOLE_ZOOMS):
            for target in self._evaluations.targets:
                for low, high in self._crossings(target)[:_MOST_CROSSINGS]:
                    self._find_root(target, low, high)
            best, seen = self._best(), self._seen()
            if self._evaluations.is_close(best):
                break
            # A peak, or the edge of where the model fails, may hide next to the best so far.
            place = seen.index(best[self._index])
            beside = seen[max(0, place - 1) : place + 2]
            least = min(map(self._resolution, self._evaluations.targets))
            gaps = [(low, high) for low, high in pairwise(beside) if high - low > least]
            middles = {self._axis.nearest((low + high) / 2) for low, high in gaps}
            if middles <= set(seen):
                break
            self._measure(sorted(middles))
        return self._best()

    def _crossings(self, target: Target) -> list[tuple[float, float]]:
        """The pairs of neighbours that bracket the target, the lowest loss first."""
        if target.slack and len(self._evaluations.targets) > 1:
            return []  # A curve's best fit passes through none of its points.
        pairs = [
            (low, high)
            for low, high in pairwise(self._seen())
            if self._offset(target, low) * self._offset(target, high) < 0
        ]
        return sorted(
            pairs, key=lambda pair: min(self._evaluations.loss(self._at(x)) for x in pair)
        )

    def _find_root(self, target: Target, low: float, high: float) -> None:
        if {(target, low), (target, high)} <= self._followed:
            return
        before = set(self._seen())
        with suppress(StopSolver):
            (self._solve if self._axis.is_real else self._bisect)(target, low, high)
        self._followed |= {(target, each) for each in {low, high, *self._seen()} - before}
        self._followed |= {(target, low), (target, high)}

    def _solve(self, target: Target, low: float, high: float) -> None:
        from scipy.optimize import brentq

        def offset(position: float) -> float:
            found, point = self._offset(target, position), self._evaluations[self._at(position)]
            if not abs(found) > self._evaluations.tolerance(target, point):
                raise StopSolver
            gaps = [b - a for a, b in self._crossings(target) if low <= a and b <= high]
            if gaps and max(gaps) <= self._resolution(target):
                raise StopSolver
            return found

        finest = _FINEST * (self._axis.high - self._axis.low)
        brentq(offset, low, high, xtol=finest, maxiter=_MOST_ROOT_STEPS, disp=False)

    def _resolution(self, target: Target) -> float:
        """Where a sampled mean moves in steps, a gap much narrower than one hides no root."""
        treads = [
            high - low
            for low, high in pairwise(self._seen())
            if high - low < _WIDEST_TREAD * min(self._axis.high - self._axis.low, abs(high))
            and self._offset(target, low) == self._offset(target, high)
            and target.noise(self._evaluations[self._at(low)])
        ]
        return max(treads, default=0.0) / 2

    def _bisect(self, target: Target, low: float, high: float) -> None:
        while high - low > 1:
            middle = (low + high) // 2
            if math.isnan(offset := self._offset(target, middle)):
                raise StopSolver
            low, high = (middle, high) if offset * self._offset(target, low) > 0 else (low, middle)

    def _offset(self, target: Target, position: float) -> float:
        return target.mean(self._evaluations[self._at(position)]) - target.aim

    def _at(self, position: float) -> Coordinates:
        return moved(self._through, self._index, self._axis.nearest(position))

    def _measure(self, positions: Iterable[float]) -> None:
        self._evaluations.measure(map(self._at, positions))

    def _seen(self) -> list[float]:
        self._evaluations.measure([self._through])
        index, points = self._index, self._evaluations.points
        return sorted(each[index] for each in points if each == self._at(each[index]))

    def _best(self) -> Coordinates:
        return self._evaluations.best(map(self._at, self._seen()))
