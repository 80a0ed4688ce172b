"""Decides whether a setting reaches each target.

A range must contain the mean. A single value must lie within the mean's interval, or else between
two consecutive whole settings of which this is the nearer.
"""

import math
from dataclasses import dataclass

from oddsmith.engines.metrics.intervals import Z
from oddsmith.studies.settings import Point
from oddsmith.studies.tune.evaluations import Evaluations
from oddsmith.studies.tune.space import Coordinates
from oddsmith.studies.tune.targets import Target

_NEAR_Z = 3.0  # A miss within this many standard errors is worth a check on held-out trials.
_EXACT_TOLERANCE = 1e-6  # Of the target's size.


@dataclass(frozen=True)
class Verdict:
    target: Target
    reached: bool
    tolerance: float  # The miss that cannot be told from none.
    across: Point | None = None  # A neighbouring setting on the target's other side.

    @property
    def on_target(self) -> bool:
        """False if it is reached only in that this is the nearest whole number."""
        return self.reached and self.across is None


def check(evaluations: Evaluations, setting: Coordinates, chosen_on: Evaluations) -> list[Verdict]:
    """The final verdicts, on held-out trials.

    Which of two neighbours is nearer is read from `chosen_on`. Otherwise a near tie would fail half
    the time.
    """
    point, verdicts = evaluations[setting], []
    for target in evaluations.targets:
        # The interval that is shown decides, on the side where the target lies.
        mean, metric = target.mean(point), target.metric(point)
        low, high = (metric and metric.ci95) or (mean, mean)
        noise = high - mean if target.miss(point) < 0 else mean - low
        verdicts.append(_verdict(evaluations, setting, target, chosen_on, noise))
    return verdicts


def seems_to_reach(evaluations: Evaluations, setting: Coordinates) -> bool:
    """The search's own, more lenient test, on the trials that it is fitting to."""
    point = evaluations[setting]
    return all(
        _verdict(evaluations, setting, target, evaluations, _NEAR_Z * target.noise(point)).reached
        for target in evaluations.targets
    )


def _verdict(
    evaluations: Evaluations,
    setting: Coordinates,
    target: Target,
    chosen_on: Evaluations,
    noise: float,
) -> Verdict:
    space, point = evaluations.space, evaluations[setting]
    miss = target.miss(point)
    tolerance = target.slack or noise or _EXACT_TOLERANCE * evaluations.size_of(target)
    # Rounding must not put a solved figure outside a range that ends on it.
    rounding = 1e-12 * evaluations.size_of(target)
    if abs(miss) <= (max(tolerance, rounding) if target.is_point else rounding):
        return Verdict(target, True, tolerance)
    if target.slack:
        return Verdict(target, False, tolerance)
    evaluations.measure(neighbours := space.neighbours(setting))
    across = [each for each in neighbours if _is_across(target, point, evaluations[each])]
    across.sort(key=lambda each: abs(target.miss(evaluations[each])))
    for other in across if target.is_point else []:
        gap = abs(target.miss(chosen_on[setting])) - abs(target.miss(chosen_on[other]))
        if gap <= rounding and space.has_nothing_between(setting, other):
            return Verdict(target, True, tolerance, evaluations[other])
    return Verdict(target, False, tolerance, evaluations[across[0]] if across else None)


def _is_across(target: Target, point: Point, other: Point) -> bool:
    """Whether `other` is on the target's other side, and differs significantly from `point`."""
    step = abs(target.mean(point) - target.mean(other))
    is_clear = step > Z * math.hypot(target.noise(point), target.noise(other))
    return is_clear and target.miss(point) * target.miss(other) < 0
