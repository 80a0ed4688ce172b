"""The settings measured on one stretch of trials, and how near each comes to the targets.

They share their random numbers, so to a search the figures are a fixed function of the setting.
"""

import math
from collections.abc import Callable, Iterable

from oddsmith.studies.settings import Point
from oddsmith.studies.tune.space import Coordinates, Space
from oddsmith.studies.tune.targets import Target

# In standard errors: how far inside a range to aim, and how near a value is worth getting.
_SAFE_MARGIN, _CLOSE = 3.0, 0.3
_CLOSE_IF_EXACT = 1e-7  # Of the target's size.


class StopSolver(Exception):
    """Breaks out of a SciPy solver: it is close enough, or the model fails at this setting."""


class Evaluations:
    def __init__(
        self,
        space: Space,
        targets: list[Target],
        evaluate: Callable[[list[Coordinates]], list[Point]],
        scales: dict[Target, float],
    ) -> None:
        """`scales` makes the targets' misses comparable. The ledgers of a search share it."""
        self.space, self.targets, self.scales = space, targets, scales
        self.points: dict[Coordinates, Point] = {}
        self._evaluate = evaluate

    def measure(self, settings: Iterable[Coordinates]) -> None:
        if new := [each for each in dict.fromkeys(settings) if each not in self.points]:
            self.points.update(zip(new, self._evaluate(new)))

    def __getitem__(self, setting: Coordinates) -> Point:
        self.measure([setting])
        return self.points[setting]

    def fit_scales(self) -> None:
        """A miss counts by how much the parameters can move its metric."""
        for target in self.targets:
            means = [target.mean(point) for point in self.points.values() if target.metric(point)]
            means = sorted(means) or [0.0]
            trimmed = len(means) // 10  # A metric that explodes somewhere must still count.
            spread = means[-1 - trimmed] - means[trimmed] or means[-1] - means[0]
            self.scales[target] = spread or abs(target.aim) or 1.0

    def misses(self, setting: Coordinates) -> list[float]:
        point = self[setting]
        return [
            target.miss(point, _SAFE_MARGIN * target.noise(point)) / self.scales[target]
            for target in self.targets
        ]

    def loss(self, setting: Coordinates) -> float:
        distance = math.hypot(*self.misses(setting))
        return math.inf if math.isnan(distance) else distance

    def rank(self, setting: Coordinates) -> tuple[float, float]:
        """Among settings inside every range, the one nearest to their middles is best."""
        point, loss = self[setting], self.loss(setting)
        offsets = [(each.mean(point) - each.aim) / self.scales[each] for each in self.targets]
        return loss, math.hypot(*offsets) if math.isfinite(loss) else math.inf

    def best(self, settings: Iterable[Coordinates] | None = None) -> Coordinates:
        settings = list(self.points if settings is None else settings)
        self.measure(settings)
        return min(settings, key=lambda each: (self.rank(each), each))

    def size_of(self, target: Target) -> float:
        return abs(target.aim) or self.scales[target]

    def tolerance(self, target: Target, point: Point) -> float:
        """A miss so small that there is no sense in chasing it."""
        return max(_CLOSE * target.noise(point), _CLOSE_IF_EXACT * self.size_of(target))

    def is_close(self, setting: Coordinates) -> bool:
        point = self[setting]
        return all(
            abs(miss) * self.scales[target] <= self.tolerance(target, point) * target.is_point
            for target, miss in zip(self.targets, self.misses(setting))
        )
