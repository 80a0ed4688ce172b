"""Drives a tune: a global survey on few trials, local refinement on all, and a held-out check.

The setting that looks best on the trials that chose it is partly lucky. So the reported figures
always come from trials that the search never saw.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from oddsmith.errors import ModelError
from oddsmith.progress import Interrupted, Progress, translated
from oddsmith.studies.points import Evaluator
from oddsmith.studies.settings import Point
from oddsmith.studies.tune import multivariate
from oddsmith.studies.tune.effects import without_effect
from oddsmith.studies.tune.evaluations import Evaluations
from oddsmith.studies.tune.lines import LineSearch
from oddsmith.studies.tune.space import Coordinates, Space, moved
from oddsmith.studies.tune.targets import Target, check_measurable
from oddsmith.studies.tune.verdicts import Verdict, check, seems_to_reach

FEWEST_TRIALS, MOST_TRIALS = 100, 10**9
FIRST_FRESH_TRIAL = 10**10
_SURVEY_SHARE, _FEWEST_TO_SURVEY = 10, 2000
# A space of at most this many settings is tried in full: by the first survey, and by the thorough
# one.
_SMALL_SPACE, _MOST_TO_EXHAUST = 24, 1000
_SCAN, _FINE_SCAN, _SIDE_SCAN = 17, 129, 9
_HYPERCUBE_POINTS, _TPE_POINTS = 12, 20  # For each parameter that varies.
_FINALISTS, _ROUNDS = 3, 4
_RANGE_WEIGHT = 100
_REFITS, _MORE_TRIALS = 2, 4
_BISECTIONS = 12
_CLEAR_Z = 5.0  # Standard errors of room, so that the held-out interval clears a limit too.


@dataclass(frozen=True)
class TuneData:
    answer: Point  # On fresh trials, unless it was solved.
    verdicts: list[Verdict]
    seemed_reached: bool  # On the trials that chose it.
    tried: list[Point]
    tried_everything: bool
    other_crossings: list[tuple[Point, Point]]
    no_effect: list[str]  # Parameters whose value makes no difference, given the others'.
    refits: int
    is_flat: bool  # No parameter makes a difference.

    @property
    def advised(self) -> dict[str, Any]:
        return {
            name: each for name, each in self.answer.params.items() if name not in self.no_effect
        }

    @property
    def reached(self) -> bool:
        return all(verdict.reached for verdict in self.verdicts)


def _is_noisy(evaluations: Evaluations, setting: Coordinates) -> bool:
    """A mean over many trials is smooth, where a fixed game's day jumps from one to the next."""
    return any(each.noise(evaluations[setting]) for each in evaluations.targets)


class Search:
    """Holds three samples: `_coarse` for the survey, `_fine` to refine, and `_holdout` to check.

    With the exact engine there is no noise, and all three are one.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        space: Space,
        targets: list[Target],
        trials: int,
        is_costly: bool = False,
    ) -> None:
        """A trial `is_costly` if it keeps a log, and the survey then makes do with fewer."""
        self._evaluator, self._space, self._targets = evaluator, space, targets
        self._ranges = [target for target in targets if not target.is_point]
        self._is_a_fit = len(targets) > 1 and any(target.slack for target in targets)
        self._done = self._expected = 0
        self._scales: dict[Target, float] = {}
        self._solved: dict[Coordinates, Point] = {}  # As they come, for a search that is stopped.
        self._trials, self._first_unused = trials, 0
        self._fine = self._coarse = self._holdout = self._evaluations(trials)
        if not evaluator.method.exact:
            self._holdout = self._unused(trials)
            if trials > (fewest := FEWEST_TRIALS if is_costly else _FEWEST_TO_SURVEY):
                self._coarse = self._evaluations(max(trials // _SURVEY_SHARE, fewest))

    def run(self) -> TuneData:
        """After Ctrl-C, an exact search raises `Interrupted` with the nearest setting so far."""
        try:
            return self._searched()
        except KeyboardInterrupt:
            if any(each.metrics for each in self._solved.values()):
                raise Interrupted(self._nearest_so_far) from None
            raise

    def _nearest_so_far(self) -> TuneData:
        solved = self._fine
        solved.points |= self._solved
        solved.fit_scales()
        best, tried = solved.best(), [solved.points[each] for each in sorted(solved.points)]
        verdicts = [Verdict(each, each.miss(solved[best]) == 0, 0.0) for each in self._targets]
        return TuneData(solved[best], verdicts, False, tried, False, [], [], 0, False)

    def _searched(self) -> TuneData:
        self._survey(thoroughly=False)
        best = self._refine()
        if not (self._is_a_fit or seems_to_reach(self._fine, best)):
            self._survey(thoroughly=True)
            best = self._refine()
        best, is_sampled = self._rounded(self._fine, best), self._holdout is not self._fine
        tried, seemed = self._coarse.points | self._fine.points, seems_to_reach(self._fine, best)
        idle, refits = without_effect([self._coarse, self._fine], best), 0
        best = self._tightened(best, idle)
        is_flat = idle == self._space.free != []
        if is_flat and is_sampled:  # The search chose by luck, so the check alone must tell.
            self._holdout = self._unused(_MORE_TRIALS * self._trials)
        verdicts = self._checked(best)
        while seemed and is_sampled and not is_flat and refits < _REFITS:
            if all(each.reached for each in verdicts) or not (better := self._refitted(best)):
                break
            best, verdicts, refits = better, self._checked(better), refits + 1
        return TuneData(
            self._holdout[best],
            verdicts,
            seemed,
            [tried[setting] for setting in sorted(tried)],
            len(tried) == self._space.size,
            self._other_crossings(tried, best),
            [self._space.axes[index].name for index in idle],
            refits,
            is_flat,
        )

    def _checked(self, best: Coordinates) -> list[Verdict]:
        if error := self._fine[best].error or self._holdout[best].error:
            setting = ", ".join(f"{key}={each}" for key, each in self._space.params(best).items())
            raise ModelError(f"The best setting found, {setting}, fails on further trials. {error}")
        return check(self._holdout, best, chosen_on=self._fine)

    def _refitted(self, best: Coordinates) -> Coordinates | None:
        """Searches again on a larger, new sample, after a fit has failed its held-out check."""
        evaluations = self._unused(_MORE_TRIALS * self._trials)
        best = self._descend(evaluations, best, LineSearch.search_nearby)
        best = self._rounded(evaluations, best)
        if not seems_to_reach(evaluations, best):
            return None
        self._fine, self._holdout = evaluations, self._unused(self._trials)
        return best

    def _unused(self, trials: int) -> Evaluations:
        """A sample on trials that no other has used."""
        self._first_unused += FIRST_FRESH_TRIAL
        return self._evaluations(trials, self._first_unused)

    def _evaluations(self, trials: int, first_trial: int = 0) -> Evaluations:
        def evaluate(settings: list[Coordinates]) -> list[Point]:
            before, self._done = self._done, self._done + len(settings)
            total = max(self._expected, self._done + _FINALISTS)
            points = [self._space.params(setting) for setting in settings]
            each, setting_of = trials or 1, dict(zip(map(id, points), settings))

            def note(point: Point) -> None:
                self._solved[setting_of[id(point.params)]] = point

            with translated(lambda now: Progress(before + now.done // each, total, "settings")):
                on_point = note if self._evaluator.method.exact else None
                return self._evaluator.evaluate(points, trials, first_trial, on_point)

        return Evaluations(self._space, self._targets, evaluate, self._scales)

    def _survey(self, thoroughly: bool) -> None:
        """The global phase: every setting, a scan of the only axis, or a hypercube and then TPE."""
        space, evaluations, seed = self._space, self._coarse, self._evaluator.job.seed + thoroughly
        effort = len(space.free) * (2 if thoroughly else 1)
        scan = _FINE_SCAN if thoroughly else _SCAN
        is_exhaustive = space.size <= (_MOST_TO_EXHAUST if thoroughly else _SMALL_SPACE)
        if is_exhaustive:
            opening = space.everything()
        elif space.is_a_line:
            (index,) = space.free
            opening = [moved(space.corner, index, at) for at in space.axes[index].spaced(scan)]
        else:
            opening = multivariate.latin_hypercube(space, _HYPERCUBE_POINTS * effort, seed)
        later = _SCAN if is_exhaustive or space.is_a_line else (_TPE_POINTS + _SCAN) * effort
        self._expected = self._done + len(opening) + later
        evaluations.measure(opening)
        for target in self._targets:
            check_measurable(target, list(evaluations.points.values()))
        evaluations.fit_scales()
        if is_exhaustive:
            return
        if space.is_a_line:
            LineSearch(evaluations, space.corner, space.free[0]).scan(scan)
            return
        multivariate.explore(evaluations, _TPE_POINTS * effort, seed)
        for start in self._finalists(evaluations)[
            : _FINALISTS if thoroughly or self._is_a_fit else 1
        ]:
            self._descend(evaluations, start, lambda line: line.scan(_SIDE_SCAN))
            if self._is_a_fit and seems_to_reach(evaluations, evaluations.best()):
                break

    def _finalists(self, evaluations: Evaluations) -> list[Coordinates]:
        """The nearest overall, and the nearest of those that are inside every range."""
        ranked = sorted(evaluations.points, key=lambda each: (evaluations.rank(each), each))
        inside = [
            each for each in ranked if all(t.miss(evaluations[each]) == 0 for t in self._ranges)
        ]
        return list(dict.fromkeys(ranked[:_FINALISTS] + inside[:_FINALISTS]))

    def _refine(self) -> Coordinates:
        """The local phase, from the survey's finalists."""
        evaluations = self._fine
        start = evaluations.best(self._finalists(self._coarse))
        best = self._descend(evaluations, start, LineSearch.search_nearby)
        if not seems_to_reach(evaluations, best) and 0 < len(self._ranges) < len(self._targets):
            # A single value may be missed by its noise and a range may not, so weight the ranges
            # up.
            usual = dict(self._scales)
            self._scales.update({each: usual[each] / _RANGE_WEIGHT for each in self._ranges})
            inside = self._descend(evaluations, best, LineSearch.search_nearby)
            if seems_to_reach(evaluations, inside):
                return inside
            self._scales.update(usual)
        finalists = self._finalists(evaluations)
        return next((each for each in finalists if seems_to_reach(evaluations, each)), best)

    def _descend(
        self,
        evaluations: Evaluations,
        best: Coordinates,
        along: Callable[[LineSearch], Coordinates],
    ) -> Coordinates:
        """Coordinate descent, until a round cuts the loss by less than a tenth."""
        space = self._space
        for _ in range(1 if space.is_a_line else _ROUNDS):
            before = evaluations.loss(best)
            if len(space.real) > 1 or (self._is_a_fit and space.real):
                best = multivariate.solve_together(evaluations, best)
            for index in space.free:
                if evaluations.is_close(best):
                    return best
                if self._is_a_fit and index in space.real and _is_noisy(evaluations, best):
                    continue  # Least squares has done what can be done.
                if index in space.ordered:
                    best = along(LineSearch(evaluations, best, index))
                elif evaluations is self._coarse:
                    choices = space.axes[index].spaced(0)
                    best = evaluations.best(moved(best, index, each) for each in choices)
            if not evaluations.loss(best) < 0.9 * before:
                break
        return best

    def _tightened(self, best: Coordinates, idle: list[int]) -> Coordinates:
        """For one limit, such as win>=0.9: bisects to the setting that only just meets it."""
        target, points = self._targets[0], self._fine

        def meets(setting: Coordinates) -> bool:
            return target.miss(points[setting], _CLEAR_Z * target.noise(points[setting])) == 0

        if len(self._targets) > 1 or math.isfinite(target.high - target.low) or not meets(best):
            return best
        for index in (each for each in self._space.ordered if each not in idle):
            axis = self._space.axes[index]
            ends = [end for end in (axis.low, axis.high) if not meets(moved(best, index, end))]
            for failing in ends[:1]:
                for _ in range(_BISECTIONS):
                    middle = (best[index] + failing) / 2
                    middle = axis.nearest(float(f"{middle:.3g}") if axis.is_real else middle)
                    if meets(moved(best, index, middle)):
                        best = moved(best, index, middle)
                    else:
                        failing = middle
        return best

    def _rounded(self, evaluations: Evaluations, best: Coordinates) -> Coordinates:
        """The setting with as few significant digits as do equally well."""
        axes, reaches = self._space.axes, partial(seems_to_reach, evaluations)
        room = 1.03 if self._is_a_fit else 1.001
        for digits in range(2, 13) if self._space.real else ():
            rounded = tuple(
                axis.nearest(float(f"{position:.{digits}g}")) if axis.is_real else position
                for axis, position in zip(axes, best)
            )
            is_as_near = evaluations.loss(rounded) <= room * evaluations.loss(best)
            is_as_good = is_as_near and reaches(rounded) >= reaches(best)
            if is_as_good or evaluations.is_close(rounded):
                return rounded
        return best

    def _other_crossings(
        self, tried: dict[Coordinates, Point], best: Coordinates
    ) -> list[tuple[Point, Point]]:
        """Where else the only parameter takes the only metric clearly across its target."""
        if not self._space.is_a_line or len(self._targets) > 1:
            return []
        (target,) = self._targets
        least = self._fine.size_of(target) * 1e-6
        sides = {
            setting: math.copysign(1, miss)
            for setting, point in sorted(tried.items())
            if abs(miss := target.miss(point)) > max(4 * target.noise(point), least)
        }
        return [
            (tried[low], tried[high])
            for low, high in pairwise(sides)
            if sides[low] != sides[high] and not low <= best <= high
        ]
