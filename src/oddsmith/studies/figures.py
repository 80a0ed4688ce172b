"""Figures: one number at each point of a sweep, with intervals for it and for its differences.

A metric gives one figure. A series gives `name.mean`, `name.peak`, `name.last` and
`name[index]`. A category gives `name[outcome]`, that outcome's chance. So do `winner` and
`winners`, for each seat.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.intervals import Interval, Z, student, wilson
from oddsmith.engines.metrics.logs import is_flow
from oddsmith.engines.metrics.results import NOBODY, Metric, Series, is_clock, seat_wins
from oddsmith.engines.sample.tally import ColumnName
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.studies.settings import Point

_MOST_OUTCOMES, _MOST_SEATS = 8, 32
# The mean at an index that few trials reach is mostly noise, so it cannot be the peak.
_RARE_INDEX = 1 / 20
_FEWEST_BATCHES = 16  # Fewer could agree by luck, and so show no error at all.
_ROUNDING = 1e-12
_PARTS = r"(.+)\.(mean|peak|last)|(.+?)\[(.*)\]"


@dataclass(frozen=True)
class Reading:
    """A figure's estimate at one point."""

    value: float
    ci95: Interval | None = None
    sd: float | None = None
    applies: float = 1.0
    bound: float = 0.0  # On the error of a solved value.
    # Each batch's influence on the value, with a mean of 0. Points with common random numbers have
    # correlated ones, which is how a difference gets its narrow interval.
    pulls: Floats | None = None
    is_sampled: bool = False


@dataclass(frozen=True)
class Gap:
    """`margin` is half of the 95% interval, or the error bound of a solved gap."""

    size: float
    margin: float

    @property
    def is_noise(self) -> bool:
        return abs(self.size) <= self.margin

    def to_json(self) -> dict[str, Any]:
        ends = [self.size - self.margin, self.size + self.margin]
        ci95 = ends if math.isfinite(self.margin) else None
        return {"gap": self.size, "ci95": ci95, "noise": self.is_noise}


@dataclass(frozen=True)
class Figure:
    name: str
    label: str  # The name, set apart from a parameter's that is the same.
    readings: list[Reading | None]
    is_chance: bool = False

    def gap(self, first: int, second: int) -> Gap | None:
        """From the first point to the second."""
        one, other = self.readings[first], self.readings[second]
        if one is None or other is None:
            return None
        difference = combined([(1.0, other), (-1.0, one)])
        return Gap(difference.value, margin(difference))


def combined(terms: Sequence[tuple[float, Reading]], constant: float = 0.0) -> Reading:
    """A weighted sum. Errors that the readings share cancel, where their batches are known."""
    value = constant + sum(weight * each.value for weight, each in terms)
    bound = sum(abs(weight) * (each.bound + _ROUNDING * abs(each.value)) for weight, each in terms)
    sampled = [(weight, each) for weight, each in terms if each.is_sampled]
    if not sampled:
        return Reading(value, bound=bound)
    pulls = [weight * each.pulls for weight, each in sampled if each.pulls is not None]
    if len(pulls) == len(sampled):
        return _with_interval(Reading(value, None, None, 1.0, bound, np.sum(pulls, axis=0), True))
    half = math.hypot(*(weight * margin(each) for weight, each in sampled))
    return Reading(value, (value - half, value + half), bound=bound, is_sampled=True)


def margin(reading: Reading, rivals: int = 1) -> float:
    """Half of the 95% interval. It is widened to hold for the worst of several `rivals`."""
    if not reading.is_sampled:
        return reading.bound
    if reading.ci95 is None:
        return math.inf
    half = (reading.ci95[1] - reading.ci95[0]) / 2
    if rivals > 1:
        from scipy.special import ndtri, stdtrit

        if reading.pulls is None:
            half *= -ndtri(0.025 / rivals) / Z
        else:
            freedom = len(reading.pulls) - 1
            half *= stdtrit(freedom, 0.025 / rivals) / stdtrit(freedom, 0.025)
    return float(half) + reading.bound


def _with_interval(reading: Reading) -> Reading:
    pulls = reading.pulls
    if pulls is None or len(pulls) < 2:
        return reading
    spread = math.sqrt(float(pulls @ pulls) / (len(pulls) - 1))
    return replace(reading, ci95=student(reading.value, spread, len(pulls)))


class Figures:
    def __init__(self, points: Sequence[Point]) -> None:
        self._as_returned = points
        self._points = points = _by_seat(points)
        self._made: dict[str, Figure] = {}
        self._metrics: dict[str, list[Metric | Series]] = {}
        for point in points:
            for name, metric in (point.metrics or {}).items():
                self._metrics.setdefault(name, []).append(metric)
        self.usual = [each for name in self._metrics for each in self._usual_names(name)]

    def named(self, name: str) -> Figure:
        if name not in self._made:
            self._made[name] = self._figure(name)
        return self._made[name]

    def parameter(self, name: str) -> Figure:
        readings: list[Reading | None] = [Reading(float(at.params[name])) for at in self._points]
        return Figure(f"params.{name}" if name in self._metrics else name, name, readings)

    def notes(self) -> list[Note]:
        return [
            Note(
                "outcomes_omitted",
                f"Only the {_MOST_OUTCOMES} commonest of the {count:,} outcomes of {name} are "
                "shown.",
                "--json has them all.",
                flag="--json",
            )
            for name in self._metrics
            if self._is_category(name) and not self._is_series(name) and not self._is_seated(name)
            if (count := len(self._outcomes(name))) > _MOST_OUTCOMES
        ]

    def seat_numbers(self) -> list[Figure]:
        """The mean and the peak of `winners`. They say nothing, but the JSON has their keys."""
        if self._points is self._as_returned:
            return []
        return [self.named(f"winners.{part}") for part in ("mean", "peak")]

    def _usual_names(self, name: str) -> list[str]:
        if self._is_series(name):
            indices = [each for found in self._metrics[name] for each in _indices(found)]
            has_numbers = any(each.mean is not None for each in indices)
            return [f"{name}.{part}" for part in self._usual_parts(name)] if has_numbers else []
        if self._is_category(name):
            outcomes = self._outcomes(name)
            if self._is_seated(name):
                outcomes.sort(key=lambda each: (len(each), each))
            else:
                outcomes = sorted(outcomes[:_MOST_OUTCOMES])
            return [f"{name}[{each}]" for each in outcomes]
        has_mean = any(getattr(each, "mean", None) is not None for each in self._metrics[name])
        return [name] if has_mean else []

    def _usual_parts(self, name: str) -> tuple[str, ...]:
        """Of a log, where it ends says most, if every trial gets there."""
        found = [each for each in self._metrics[name] if isinstance(each, Series)]
        if not (axis := found[0].axis) or axis.log is None:
            return "mean", "peak"
        if is_clock(name, found[0]):
            return ()
        if is_flow(name.removeprefix(axis.log)):
            return ("mean",)
        return ("last",) if all(each[-1].applies > 1 - 1e-9 for each in found) else ("mean", "peak")

    def _is_series(self, name: str) -> bool:
        return any(isinstance(each, Series) for each in self._metrics[name])

    def _is_category(self, name: str) -> bool:
        kinds = {each.kind for each in self._metrics[name] if isinstance(each, Metric)}
        return "category" in kinds or (name == "winner" and kinds == {"number"})

    def _is_seated(self, name: str) -> bool:
        if name not in ("winner", "winners"):
            return False
        outcomes = self._outcomes(name)
        seats = set(outcomes) - {"draw", NOBODY}
        return len(seats) <= _MOST_SEATS and all(map(str.isdecimal, seats))

    def _outcomes(self, name: str) -> list[str]:
        """The commonest first."""
        chances: Counter[str] = Counter()
        for metric in self._metrics[name]:
            for value, chance in getattr(metric, "distribution", ()):
                chances[_outcome_name(value)] += chance
        return [outcome for outcome, _ in chances.most_common()]

    def _figure(self, name: str) -> Figure:
        if name in ("winners.mean", "winners.peak") and self._points is not self._as_returned:
            read = partial(_of_series, "winners", name.removeprefix("winners."))
            lists = [(at, (at.metrics or {}).get("winners")) for at in self._as_returned]
            return Figure(name, name, [read(at, each) if each else None for at, each in lists])
        if name in self._metrics and self._is_series(name):
            return self.named(f"{name}.mean")
        if name in self._metrics and self._is_category(name):
            raise InputError(
                f"{name} has outcomes, not a mean. Name one, as in {self._usual_names(name)[0]}."
            )
        if name in self._metrics:
            return self._read(name, name, lambda point, metric: _single(point, (name, 0), metric))
        if found := re.fullmatch(_PARTS, name):
            metric, part = found[1] or found[3], found[2] or found[4]
            if metric in self._metrics and self._is_series(metric):
                if part in ("mean", "peak", "last") or part.isdecimal():
                    return self._read(name, metric, partial(_of_series, metric, part))
            elif metric in self._metrics and found[3] and part in self._outcomes(metric):
                shares = self._read(name, metric, lambda _, at: _share(at, part))
                if part.isdecimal() and self._is_seated(metric):
                    seats = _seat_counts(self._points, metric)
                    kept = [it if int(part) < n else None for it, n in zip(shares.readings, seats)]
                    shares = replace(shares, readings=kept)
                return replace(shares, is_chance=True)
        name = name.removeprefix("params.")
        values = [point.params.get(name) for point in self._points]
        if all(isinstance(each, int | float) and math.isfinite(each) for each in values):
            return self.parameter(name)
        raise InputError(f"There is no metric {name!r}. {suggestion(name, self.usual)}")

    def _read(self, name: str, metric: str, read: Callable[[Point, Any], Reading | None]) -> Figure:
        readings = [
            read(point, point.metrics[metric])
            if point.metrics and metric in point.metrics
            else None
            for point in self._points
        ]
        kinds = {
            each.kind
            for found in self._metrics[metric]
            for each in _indices(found)
            if each.mean is not None
        }
        label = f"{name} (result)" if name in self._points[0].params else name
        return Figure(name, label, readings, kinds == {"probability"})


def metric_named(point: Point, name: str) -> Metric | Series | None:
    """A metric, or a figure of one such as `drops[rare]` or `gold.peak`, at one point.

    An outcome that did not come up there has a chance of 0.
    """
    metrics = point.metrics or {}
    if name in metrics or not (parts := re.fullmatch(_PARTS, name)):
        return metrics.get(name)
    whole, part = parts[1] or parts[3], parts[2] or parts[4]
    if parts[3] and f"{whole}.{part}" in metrics:  # A key of a dict.
        return metrics[f"{whole}.{part}"]
    found = metrics.get(whole)
    if whole == "winners" and parts[3] and point.metrics is not None:
        found = (seat_wins(whole, found) or found) if found else _unwon(point)
    if isinstance(found, Series) and parts[3]:
        return found[int(part)] if part.isdecimal() and int(part) < len(found) else None
    if isinstance(found, Series) and (each := _of_series(whole, part, point, found)):
        made = Metric("number", each.value, each.sd, [], each.applies, each.ci95, point.trials)
    elif isinstance(found, Metric) and parts[3] and not found.binned:
        if not (each := _share(found, part)):
            return None
        chance = min(each.value, 1.0)
        sides = [pair for pair in ((False, 1 - chance), (True, chance)) if pair[1]]
        sd = math.sqrt(chance * (1 - chance))
        made = Metric("probability", chance, sd, sides, each.applies, each.ci95, found.count)
    else:
        return None
    return made if each.is_sampled else replace(made, error_bound=each.bound)


def _by_seat(points: Sequence[Point]) -> Sequence[Point]:
    """With `winners` as each seat's chance, if it is a list of seats wherever it is returned."""
    lists = {
        at: seat_wins("winners", point.metrics["winners"])
        for at, point in enumerate(points)
        if point.metrics and "winners" in point.metrics
    }
    if not lists or not all(lists.values()):
        return points
    # A list that is always empty leaves no metric, and there nobody won.
    return [
        point
        if point.metrics is None
        else replace(point, metrics=point.metrics | {"winners": lists.get(at) or _unwon(point)})
        for at, point in enumerate(points)
    ]


def _unwon(point: Point) -> Metric:
    return Metric("category", None, None, [(NOBODY, 1.0)], count=point.trials or None)


def _seat_counts(points: Sequence[Point], name: str) -> list[float]:
    """The seats at each point, or infinity where the sweep does not seem to vary them.

    A seat that never wins leaves no more trace than one that is not there. So this looks for a
    parameter that the highest winning seat follows: a count of players or of opponents, or a mode.
    """
    seen = []
    for point in points:
        outcomes = getattr((point.metrics or {}).get(name), "distribution", ())
        seen.append(1 + max((int(it) for it, _ in outcomes if str(it).isdecimal()), default=-1))
    for parameter in points[0].params:
        values = [point.params[parameter] for point in points]
        if all(type(each) is int for each in values):
            for extra in (0, 1):
                counts = [each + extra for each in values]
                pairs = list(zip(counts, seen))
                if all(a >= b for a, b in pairs) and len({a for a, b in pairs if a == b}) > 1:
                    return counts
        elif not any(isinstance(each, float) for each in values):
            most: dict[str, int] = {}
            for value, count in zip(map(repr, values), seen):
                most[value] = max(most.get(value, 2), count)
            if len(set(most.values())) > 1:
                return [most[repr(each)] for each in values]
    return [math.inf] * len(points)


def _indices(metric: Metric | Series) -> list[Metric]:
    return metric.series if isinstance(metric, Series) else [metric]


def _outcome_name(value: Any) -> str:
    return "draw" if value is None else str(value)


def _single(point: Point, column: ColumnName, metric: Metric) -> Reading | None:
    if metric.mean is None or not math.isfinite(metric.mean):
        return None
    sd = metric.sd if metric.sd is not None and math.isfinite(metric.sd) else None
    pulls = _pulls(point, [column], metric.mean)
    bound, is_sampled = metric.error_bound or 0.0, metric.count is not None
    return Reading(metric.mean, metric.ci95, sd, metric.applies, bound, pulls, is_sampled)


def _share(metric: Metric, outcome: str) -> Reading | None:
    if not metric.distribution:
        return None
    chance = sum(chance for value, chance in metric.distribution if _outcome_name(value) == outcome)
    ci95 = wilson(chance, metric.count) if metric.count else None
    return Reading(chance, ci95, None, metric.applies, metric.error_bound or 0.0, None, bool(ci95))


def _of_series(name: str, part: str, point: Point, series: Metric | Series) -> Reading | None:
    indices = series.series if isinstance(series, Series) else []
    means = {index: each.mean for index, each in enumerate(indices) if each.mean is not None}
    if not means:
        return None
    if part == "mean":
        # Over every round that was played, so that a rare late round counts for little.
        reach = sum(indices[index].applies for index in means)
        value = sum(mean * indices[index].applies for index, mean in means.items()) / reach
        pulls = _pulls(point, [(name, index + 1) for index in means], value)
        first = indices[next(iter(means))]
        applies = max(indices[index].applies for index in means)
        bound, is_sampled = first.error_bound or 0.0, first.count is not None
        return _with_interval(Reading(value, None, None, applies, bound, pulls, is_sampled))
    if part == "peak":
        enough = _RARE_INDEX * max(indices[index].applies for index in means)
        index = max(
            (each for each in means if indices[each].applies >= enough), key=means.__getitem__
        )
    elif (index := len(indices) - 1 if part == "last" else int(part)) not in means:
        return None
    return _single(point, (name, index + 1), indices[index])


def _pulls(point: Point, columns: list[ColumnName], mean: float) -> Floats | None:
    """Each batch's influence on a ratio of two sums, by the delta method."""
    if not point.batches:
        return None
    sums, counts = sum(point.batches[column] for column in columns)  # type: ignore[misc]
    if np.count_nonzero(counts) < _FEWEST_BATCHES:
        return None
    pulls: Floats = (sums - mean * counts) * (len(counts) / counts.sum())
    return pulls
