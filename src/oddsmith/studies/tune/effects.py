"""Sensitivity screening: finds the parameters that have no effect on any target.

The search returns some value for every parameter, and that of an inert one must not be shown as
advice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from oddsmith.errors import InputError
from oddsmith.studies.figures import Figures, Reading, combined, margin
from oddsmith.studies.settings import Point
from oddsmith.studies.tune import multivariate
from oddsmith.studies.tune.evaluations import Evaluations
from oddsmith.studies.tune.space import Coordinates, moved
from oddsmith.studies.tune.targets import Target

_PROBES, _ENOUGH_TRIALS = 7, 10_000
# Multiplies the Bonferroni count, so that noise passes for an effect about one time in 400.
_STRICTNESS = 20


def without_effect(samples: Sequence[Evaluations], best: Coordinates) -> list[int]:
    """The axes that can be moved from `best`, alone or together, with no significant change.

    `samples` are tried in order, so the one with fewer trials should come first.
    """
    idle: list[int] = []
    if any(each.kind in ("outliers", "rare_case") for each in samples[-1][best].notes):
        return idle  # The test has no power where the mean hangs on a few trials.
    for index in samples[0].space.free:
        if not any(
            _differ(each, settings)
            for each, settings in _comparison_sets(samples, best, idle, index)
        ):
            idle.append(index)
    return idle


def _comparison_sets(
    samples: Sequence[Evaluations], best: Coordinates, idle: list[int], index: int
) -> Iterator[tuple[Evaluations, list[Coordinates]]]:
    """Sets of settings that differ in axis `index`, the already measured ones first."""
    space, moving = samples[0].space, [*idle, index]
    for evaluations in samples:
        known = [each for each in evaluations.points if each == moved(best, index, each[index])]
        yield evaluations, known
        probes = [moved(best, index, at) for at in space.axes[index].spaced(_PROBES)]
        # Of two parameters that each suffice, neither seems to matter until both move.
        corners = space.corner, tuple(axis.high for axis in space.axes)
        for other in (*corners, *multivariate.latin_hypercube(space, _PROBES, 0)) if idle else ():
            probes.append(
                tuple(other[at] if at in moving else each for at, each in enumerate(best))
            )
        yield evaluations, [best, *known, *probes]


def _differ(evaluations: Evaluations, settings: list[Coordinates]) -> bool:
    """Whether any target's metric differs significantly among the settings."""
    evaluations.measure(settings := list(dict.fromkeys(settings)))
    points = [evaluations[each] for each in settings]
    comparisons = _STRICTNESS * len(evaluations.targets) * len(points) * (len(points) - 1) // 2
    for target in evaluations.targets if len(points) > 1 else ():
        if not all(map(target.metric, points)):
            if any(map(target.metric, points)):
                return True
            continue
        readings = sorted(_readings(target, points), key=lambda each: each.value)
        for one, end in product(readings, (readings[0], readings[-1])):
            gap = combined([(1.0, one), (-1.0, end)])
            size = max(abs(one.value), abs(end.value), abs(target.aim))
            # A vast gap is no evidence of none, though it may be within noise.
            is_vast = abs(gap.value) > size / 4 and (points[0].trials or 0) >= _ENOUGH_TRIALS
            if is_vast or abs(gap.value) > margin(gap, comparisons):
                return True
    return False


def _readings(target: Target, points: list[Point]) -> list[Reading]:
    """The target's figure at each point, paired by trial where possible, which makes the test
    sharper.

    Pairing is not available for `winner` as a mean, nor for a seat that is not in the game.
    """
    with suppress(InputError):
        paired = [each for each in Figures(points).named(target.name).readings if each]
        if len(paired) == len(points):
            return paired
    return [
        Reading(
            target.mean(point),
            each.ci95,
            bound=each.error_bound or 0.0,
            is_sampled=bool(point.trials),
        )
        for point in points
        if (each := target.metric(point))
    ]
