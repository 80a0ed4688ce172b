"""The search's objective function: a cache of the settings measured on one range of trials.

All settings use common random numbers, so the objective is deterministic and ordinary root finders
work on it (sample average approximation).
"""

import math
from collections.abc import Callable, Iterable

from oddsmith.studies.settings import Point
from oddsmith.studies.tune.space import Coordinates, Space
from oddsmith.studies.tune.targets import Target

# In standard errors: how far inside a range to aim, and how near a value is worth getting.
_SAFE_MARGIN, _CLOSE = 3.0, 0.3
_CLOSE_IF_EXACT = 1e-7  # Of the target's size.
_SLACK_OF_SCALE = (
    0.02  # So that a curve's points weigh about as much as another target beside them.
)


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
        """`scales` makes the targets' misses comparable, and is shared by all of a search's
        samples.
        """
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
        """Scales each target by the trimmed range of its metric over the settings so far."""
        for target in self.targets:
            means = [target.mean(point) for point in self.points.values() if target.metric(point)]
            means = sorted(means) or [0.0]
            trimmed = len(means) // 10  # A metric that explodes somewhere must still count.
            spread = means[-1 - trimmed] - means[trimmed] or means[-1] - means[0]
            self.scales[target] = target.slack / _SLACK_OF_SCALE or spread or abs(target.aim) or 1.0

    def misses(self, setting: Coordinates) -> list[float]:
        """The scaled residual of each target."""
        point = self[setting]
        return [
            target.miss(point, _SAFE_MARGIN * target.noise(point)) / self.scales[target]
            for target in self.targets
        ]

    def loss(self, setting: Coordinates) -> float:
        """The norm of the residuals. It is infinite where the model fails."""
        distance = math.hypot(*self.misses(setting))
        return math.inf if math.isnan(distance) else distance

    def rank(self, setting: Coordinates) -> tuple[float, float]:
        """A sort key: the loss, with ties broken by the distance from the middles of the ranges."""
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
        """The miss below which the search stops, as it is small beside the noise."""
        return max(_CLOSE * target.noise(point), _CLOSE_IF_EXACT * self.size_of(target))

    def is_close(self, setting: Coordinates) -> bool:
        """Whether every single value is within tolerance, and every range is met."""
        point = self[setting]
        return all(
            abs(miss) * self.scales[target] <= self.tolerance(target, point) * target.is_point
            for target, miss in zip(self.targets, self.misses(setting))
        )
