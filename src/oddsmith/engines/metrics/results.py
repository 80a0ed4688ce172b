"""The result types for a metric, whether it was sampled or solved."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, Literal, TypeAlias

from oddsmith.compiler.contract import ENTRY_MARK
from oddsmith.engines.metrics.intervals import Interval, student, wilson
from oddsmith.engines.metrics.logs import (
    ENTRY,
    TimeAxis,
    is_flow,
    log_of,
    log_prefixes,
    time_fields,
)
from oddsmith.errors import InputError, ModelError

_JSON_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_MOST_SEATS = 1000
NOBODY = "nobody"  # The outcome of a game whose `winners` are none.


@dataclass(frozen=True)
class Metric:
    """Every figure is over the share of trials, `applies`, in which the metric has a value.

    A "probability" is a bool, whose mean is its chance. A "category" has outcomes such as
    strings, and no mean. `count` and `ci95` are None for an exact metric. If it is `binned`,
    each entry of `distribution` stands for a narrow range of values, by their mean.
    """

    kind: Literal["number", "probability", "category"]
    mean: float | None
    sd: float | None
    distribution: list[tuple[Any, float]] = field(repr=False)
    applies: float = 1.0
    ci95: Interval | None = None
    count: int | None = None
    binned: bool = field(default=False, repr=False)
    extremes: tuple[float, float] | None = field(default=None, repr=False)
    fraction: str | None = None  # The mean, as in "14/33".
    tail: float = field(default=0.0, repr=False)  # The chance of values that are not listed.
    error_bound: float | None = field(default=None, repr=False)  # On its mean and its chances.

    def percentile(self, percent: float) -> float:
        """The lowest value that at least `percent` in 100 trials do not exceed."""
        low, high = percentile_range(self, percent)
        if low != high:
            raise InputError(
                f"Percentile {percent:g} is not known: it depends on values that are not listed, "
                f"which have a chance of {self.tail:.3g}. Read the distribution."
            )
        return low

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"mean": self.mean, "sd": self.sd, "applies": self.applies}
        if self.count is not None:
            found["ci95"] = self.ci95 and list(self.ci95)
        if self.kind == "number" and self.distribution:
            ranges = {str(each): percentile_range(self, each) for each in _JSON_PERCENTILES}
            found["percentiles"] = {
                each: low if low == high else None for each, (low, high) in ranges.items()
            }
        if self.fraction is not None:
            found["fraction"] = self.fraction
        if self.tail:
            found["tail"] = self.tail
        if self.binned:
            found["binned"] = True
        return found | {"distribution": [list(pair) for pair in self.distribution]}


def percentile_range(metric: Metric, percent: float) -> tuple[float, float]:
    """The least and the most that a percentile can be, wherever the values of the tail lie."""
    if metric.mean is None or not (metric.distribution or metric.tail):
        raise InputError("Only a metric with numbers has percentiles. Read its distribution.")
    if not 0 <= percent <= 100:
        raise InputError(f"A percentile runs from 0 to 100, but got {percent}.")
    if not metric.distribution:
        return -math.inf, math.inf
    values = [value for value, _ in metric.distribution]
    unbounded = -math.inf, math.inf
    least, most = metric.extremes or (unbounded if metric.tail else (values[0], values[-1]))
    if percent == 0:
        return least, values[0] if math.isinf(least) else least
    if percent == 100:
        return values[-1] if math.isinf(most) else most, most
    running = list(accumulate(chance for _, chance in metric.distribution))
    # The allowance keeps rounding from stepping past an exact half, or an exact quarter.
    share = percent / 100 - 1e-12
    tail = metric.tail if metric.tail > 1e-12 else 0.0
    low, high = (
        values[min(bisect_left(running, each), len(values) - 1)] for each in (share - tail, share)
    )
    if tail and share <= tail:
        low = -math.inf
    if tail and share > running[-1]:
        high = math.inf
    return low, high


def listed_part(metric: Metric) -> Metric:
    """The metric without its tail, for choosing what a picture shows."""
    if not metric.tail:
        return metric
    total = sum(chance for _, chance in metric.distribution)
    scaled = [(value, chance / total) for value, chance in metric.distribution]
    return replace(metric, distribution=scaled, tail=0.0, extremes=None)


@dataclass(frozen=True)
class Series:
    """A metric for each index of a list. Index i covers the trials that reached it."""

    series: list[Metric]
    axis: TimeAxis | None = field(default=None, repr=False)

    def __getitem__(self, index: int) -> Metric:
        return self.series[index]

    def __len__(self) -> int:
        return len(self.series)

    def to_json(self) -> dict[str, Any]:
        when = {"x": self.axis.name, "times": list(self.axis.times)} if self.axis else {}
        return {"series": [metric.to_json() for metric in self.series], **when}


NO_VALUE = Metric("number", None, None, [], 0.0)


Metrics: TypeAlias = dict[str, Metric | Series]


def seat_wins(name: str, metric: Metric | Series) -> Metric | None:
    """`winners` as each seat's chance to be among them, if it is a list of seats.

    The chances may add up to more than 1. They go up to the highest seat that ever wins.
    """
    if name != "winners" or not isinstance(metric, Series):
        return None
    places = [each for each in metric.series if each.distribution]
    chances: dict[int, float] = {}
    for place in places:
        if place.kind != "number" or place.binned:
            return None
        for seat, chance in place.distribution:
            if seat not in range(_MOST_SEATS):
                return None
            chances[int(seat)] = chances.get(int(seat), 0.0) + chance * place.applies
    # Otherwise some list has a number twice, as a list of each round's winner would.
    if not places or len(places) > len(chances) or max(chances.values()) > 1 + 1e-9:
        return None
    first = places[0]
    outcomes: list[tuple[Any, float]] = [
        (seat, min(chances.get(seat, 0.0), 1.0)) for seat in range(max(chances) + 1)
    ]
    outcomes += [(NOBODY, 1 - first.applies)] * (first.applies < 1)
    count = first.count and round(first.count / first.applies)
    # Each place adds a product of two figures, and either may be out by the bound.
    bound = first.error_bound and 2 * len(places) * first.error_bound
    return Metric("category", None, None, outcomes, count=count, error_bound=bound)


def by_seat(metrics: Metrics) -> Metrics:
    """The mean of the winning seats' numbers says nothing, so each seat is an outcome."""
    found = {name: seat_wins(name, metric) or metric for name, metric in metrics.items()}
    winner = metrics.get("winner")
    if not isinstance(winner, Metric) or winner.kind != "number" or winner.binned or winner.tail:
        return found
    return found | {"winner": replace(winner, kind="category", mean=None)}


def metrics_json(metrics: Metrics) -> dict[str, Any]:
    found = {name: metric.to_json() for name, metric in metrics.items()}
    if "winners" in metrics and (wins := seat_wins("winners", metrics["winners"])):
        found["winners"]["seats"] = [
            {"win_rate": chance}
            | ({"ci95": list(wilson(chance, wins.count))} if wins.count else {})
            for seat, chance in wins.distribution
            if seat != NOBODY
        ]
    return found


def grouped(columns: Mapping[tuple[str, int], Metric]) -> Metrics:
    """Position 0 of a name is a single figure, and position i + 1 is index i of a series."""
    by_name: dict[str, dict[int, Metric]] = {}
    for (name, position), each in columns.items():
        by_name.setdefault(name, {})[position] = each
    metrics: Metrics = {}
    logs = {prefix: by_name.pop(prefix + ENTRY_MARK) for prefix in log_prefixes(list(by_name))}
    axes = {prefix: _axis(by_name, prefix, max(entries)) for prefix, entries in logs.items()}
    for name, found in by_name.items():
        if 0 in found and len(found) > 1 and found[0].applies:
            raise ModelError(
                f"{name!r} is a list in some trials and a single figure in others. "
                "Return the same shape every time, or None."
            )
        indices = [found[position] for position in sorted(found) if position]
        log = log_of(name, logs)
        if not indices:
            metrics[name] = found[0]
        elif log is None or max(found) > max(logs[log]):
            # Lists that are returned beside a list of times are a log by columns.
            axis = _axis(by_name, name[: name.rfind(".") + 1], len(indices), is_log=False)
            axis = axis or _axis(by_name, "", len(indices), is_log=False)
            metrics[name] = Series(indices, axis)
        else:
            entries = sorted(pair for pair in logs[log].items() if pair[0])
            pairs = [(found.get(position, NO_VALUE), entry) for position, entry in entries]
            is_zero_if_absent = is_flow(name.removeprefix(log))
            indices = [_with_zeros(*pair) if is_zero_if_absent else pair[0] for pair in pairs]
            metrics[name] = Series(indices, axes[log])
    return metrics


def _axis(
    by_name: Mapping[str, Mapping[int, Metric]], prefix: str, length: int, is_log: bool = True
) -> TimeAxis | None:
    """By the time field, if it has the same value at each index in every trial."""
    own = (name.removeprefix(prefix) for name in by_name if name.startswith(prefix))
    for name in time_fields(own):
        found = [by_name[prefix + name].get(at + 1, NO_VALUE) for at in range(length)]
        is_whole = max(by_name[prefix + name]) == length
        if is_whole and all(it.kind == "number" and len(it.distribution) == 1 for it in found):
            times = tuple(each.distribution[0][0] for each in found)
            if all(earlier < later for earlier, later in pairwise(times)):
                return TimeAxis(name, times, prefix if is_log else None)
    return TimeAxis(ENTRY, tuple(range(1, length + 1)), prefix) if is_log else None


def _with_zeros(metric: Metric, entry: Metric) -> Metric:
    """The metric over all trials that have the `entry`, with 0 for those that lack it."""
    share = metric.applies / entry.applies if entry.applies else 1.0
    if share > 1 - 1e-12 or metric.kind == "category":
        return metric
    own, count = metric.mean or 0.0, entry.count
    mean, chances = share * own, {value: share * chance for value, chance in metric.distribution}
    chances[0] = chances.get(0, 0.0) + 1 - share
    spread, between = (metric.sd or 0.0) ** 2, own * own * share * (1 - share)
    sd: float | None = math.sqrt(share * spread + between)
    if count:
        squares = spread * max((metric.count or 0) - 1, 0) + count * between
        sd = math.sqrt(squares / (count - 1)) if count > 1 else None
    bound = (metric.error_bound or 0.0) + (entry.error_bound or 0.0) * abs(own)
    low, high = metric.extremes or (min(chances), max(chances))
    return replace(
        metric,
        kind="number",
        mean=mean,
        sd=sd,
        distribution=sorted(chances.items()),
        applies=entry.applies,
        ci95=student(mean, sd, count) if count and sd is not None else None,
        count=count,
        extremes=(min(low, 0), max(high, 0)),
        tail=share * metric.tail,
        error_bound=None if count else bound,
    )


def well_known(series: Series) -> list[int]:
    """The indices that enough trials reach for their figures to be more than noise."""
    enough = max(each.applies for each in series.series) / 20
    return [at for at, each in enumerate(series.series) if each.applies >= enough]


def leading(metrics: Metrics) -> str:
    """The first that is not a log's own time."""
    return min(metrics, key=lambda name: is_clock(name, metrics[name]))


def is_clock(name: str, metric: Metric | Series) -> bool:
    """Whether it is the time field of its own axis, and so says nothing more than that does."""
    axis = metric.axis if isinstance(metric, Series) else None
    return (
        axis is not None
        and name.rpartition(".")[2] == axis.name
        and [each.mean for each in getattr(metric, "series", ())] == list(axis.times)
    )
