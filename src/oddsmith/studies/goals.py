"""Ranks a sweep's points by a designer's goals: weighted scores, a Pareto front and trade-offs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from oddsmith.errors import InputError
from oddsmith.studies.figures import Figure, Figures, Gap, Reading, combined, margin
from oddsmith.studies.grid import ParameterGrid

# "name", "name=weight", several of those, or a weight for each name.
GoalSpecs: TypeAlias = str | Iterable[str] | Mapping[str, float] | None

_MOST_TRENDS = 10


@dataclass(frozen=True)
class GoalSpec:
    name: str
    is_higher: bool
    weight: float


@dataclass(frozen=True)
class Goal:
    figure: Figure
    is_higher: bool
    weight: float
    scores: list[Reading | None]  # From 0 at the worst point to 1 at the best.
    is_noise: bool  # Even its best and its worst point cannot be told apart.


@dataclass(frozen=True)
class Trend:
    """The least-squares line of `y` against `x`, and the points clearly on its better side."""

    x: Figure
    y: Goal
    slope: float
    intercept: float
    beaten_by: list[int]
    x_goal: Goal | None


def read_wishes(lower: GoalSpecs, higher: GoalSpecs) -> list[GoalSpec]:
    wishes = []
    for is_higher, given in ((False, lower), (True, higher)):
        if not isinstance(given, Iterable | None):
            raise InputError(f'A goal is the name of a metric, as in lower="turns", not {given!r}.')
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else map(_name_and_weight, [given] if isinstance(given, str) else given or ())
        )
        for name, weight in pairs:
            if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
                raise InputError(
                    f"The weight of {name} must be above 0, as in {name}=2, not {weight!r}."
                )
            wishes.append(GoalSpec(str(name), is_higher, float(weight)))
    return wishes


def _name_and_weight(text: str) -> tuple[str, Any]:
    start = str(text).rfind(")") + 1  # A figure such as day(level>=10) has a sign of its own.
    name, equals, weight = str(text)[start:].partition("=")
    name = str(text)[:start] + name
    try:
        return name.strip(), float(weight) if equals else 1.0
    except ValueError:
        return name.strip(), weight


class Ranking:
    """Only the points that have a figure for every goal take part."""

    def __init__(self, wishes: Sequence[GoalSpec], figures: Figures, grid: ParameterGrid) -> None:
        named = [figures.named(wish.name) for wish in wishes]
        for place, figure in enumerate(named):
            if figure.name in (each.name for each in named[:place]):
                raise InputError(f"{figure.name} is a goal twice. Give it once.")
        count = len(named[0].readings)
        self.points = [at for at in range(count) if all(each.readings[at] for each in named)]
        if not self.points:
            names = " and ".join(each.name for each in named)
            raise InputError(f"No point has a value for {names}. Choose other goals.")
        self.goals = [_goal(*pair, self.points) for pair in zip(wishes, named)]
        total = sum(goal.weight for goal in self.goals)
        scores: list[Reading | None] = [None] * count
        for at in self.points:
            terms = [(goal.weight / total, _sure(goal.scores[at])) for goal in self.goals]
            scores[at] = combined(terms)
        self.score = Figure("score", "score", scores)
        self.order = sorted(self.points, key=lambda at: -_sure(scores[at]).value)
        self.best = self.order[0]
        self.behind = {at: self._behind_best(at) for at in self.order[1:]}
        self.front = self._front()
        self.trends = [each for each in self._trends(figures, grid) if each]

    @property
    def as_good(self) -> list[int]:
        """The points that the best is not clearly better than."""
        return [at for at, gap in self.behind.items() if gap.is_noise]

    def _behind_best(self, at: int) -> Gap:
        best, other = (_sure(self.score.readings[each]) for each in (self.best, at))
        gap = combined([(1.0, best), (-1.0, other)])
        # The best was picked from many, so the margin allows for multiple comparisons.
        return Gap(gap.value, margin(gap, len(self.points) - 1))

    def _front(self) -> set[int]:
        """The points that no other beats on one goal without losing on another."""
        scores = np.array(
            [[_sure(goal.scores[at]).value for goal in self.goals] for at in self.points]
        ).round(10)
        kept, front = np.empty_like(scores), set[int]()
        # In this order, a point comes after any that beats it.
        for row in np.lexsort(scores.T)[::-1].tolist():
            rivals = kept[: len(front)]
            if not ((rivals >= scores[row]).all(1) & (rivals > scores[row]).any(1)).any():
                kept[len(front)] = scores[row]
                front.add(self.points[row])
        return front

    def _trends(self, figures: Figures, grid: ParameterGrid) -> list[Trend | None]:
        if len(self.goals) == 1:
            (goal,) = self.goals
            numeric = [name for name in grid.axes if grid.is_numeric(name)]
            return [_trend(figures.parameter(name), goal, None, self.points) for name in numeric]
        # Goals that pull in opposite directions come first, since there lies the trade-off.
        pairs = sorted(combinations(self.goals, 2), key=lambda p: p[0].is_higher == p[1].is_higher)
        return [_trend(x.figure, y, x, self.points) for y, x in pairs[:_MOST_TRENDS]]


def _sure(reading: Reading | None) -> Reading:
    assert reading
    return reading


def _goal(wish: GoalSpec, figure: Figure, points: list[int]) -> Goal:
    sign = 1.0 if wish.is_higher else -1.0
    readings = {at: _sure(figure.readings[at]) for at in points}
    worst, best = (
        pick(readings.values(), key=lambda each: sign * each.value) for pick in (min, max)
    )
    spread = combined([(1.0, best), (-1.0, worst)])
    scores: list[Reading | None] = [None] * len(figure.readings)
    for at, reading in readings.items():
        if abs(spread.value) <= spread.bound:
            scores[at] = Reading(1.0)
        else:
            score = combined([(1 / spread.value, reading)])
            share = abs((reading.value - worst.value) / spread.value)
            shift = share - score.value
            ci95 = score.ci95 and (score.ci95[0] + shift, score.ci95[1] + shift)
            scores[at] = replace(score, value=share, ci95=ci95)
    pairs = len(points) * (len(points) - 1) // 2
    is_noise = len(points) > 1 and abs(spread.value) <= margin(spread, pairs)
    return Goal(figure, wish.is_higher, wish.weight, scores, is_noise)


def _trend(x: Figure, y: Goal, x_goal: Goal | None, points: list[int]) -> Trend | None:
    across, up = ([_sure(each.readings[at]) for at in points] for each in (x, y.figure))
    xs, ys = (np.array([each.value for each in readings]) for readings in (across, up))
    offsets = xs - xs.mean()
    if len(points) < 3 or np.ptp(xs) <= 1e-12 * np.abs(xs).max() + 2 * across[0].bound:
        return None
    slope = float(offsets @ ys / (offsets @ offsets))
    intercept = float(ys.mean() - slope * xs.mean())
    sign = 1.0 if y.is_higher else -1.0
    leads = [
        combined([(sign, high), (-sign * slope, wide)], -sign * intercept)
        for wide, high in zip(across, up)
    ]
    pulls = [lead.pulls for lead in leads if lead.pulls is not None]
    if len(pulls) == len(leads):
        # The line is fitted to the same noise, so the part that it absorbs is not in a residual.
        rest = np.array(pulls) - np.mean(pulls, axis=0)
        rest -= np.outer(offsets, offsets @ rest / (offsets @ offsets))
        leads = [combined([(1.0, replace(lead, pulls=each))]) for lead, each in zip(leads, rest)]
    rounding = 1e-9 * float(np.ptp(ys))
    beaten_by = [at for at, lead in zip(points, leads) if lead.value > margin(lead) + rounding]
    return Trend(x, y, slope, intercept, beaten_by, x_goal)
