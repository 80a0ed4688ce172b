"""Samples the model at sites of the parameter space and at several sizes, and keeps the results."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.intervals import Z
from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.progress import Progress, translated
from oddsmith.studies.points import Evaluator
from oddsmith.studies.settings import Point

Site: TypeAlias = tuple[float, ...]  # A value for each axis.


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    whole: bool

    @property
    def width(self) -> float:
        return self.high - self.low

    def snap(self, place: float) -> float:
        """A value that the parameter can take, without the noise of rounding in its last digits."""
        return round(float(place)) if self.whole else float(f"{place:.12g}")

    def snapped(self, places: Iterable[float]) -> Floats:
        return np.array(sorted({self.snap(place) for place in places}), float)

    def grid(self, count: int) -> list[float]:
        return sorted({self.snap(place) for place in np.linspace(self.low, self.high, count)})


def _split(metric: str) -> tuple[str, int | None]:
    """`lost[2]` is one index of a series."""
    match = re.fullmatch(r"(.+)\[(\d{1,9})\]", metric)
    return (match[1], int(match[2])) if match else (metric, None)


def figure(point: Point, metric: str) -> Metric | None:
    """The metric at this point, if it has a mean there."""
    name, index = _split(metric)
    found = (point.metrics or {}).get(name)
    if isinstance(found, Series):
        found = found[index] if index is not None and index < len(found) else None
    elif index is not None:
        return None
    return found if found and found.mean is not None else None


def mean_of(point: Point, metric: str) -> float:
    found = figure(point, metric)
    return math.nan if found is None or found.mean is None else found.mean


def _error_of(point: Point, metric: str) -> float:
    found = figure(point, metric)
    return (found.ci95[1] - found.ci95[0]) / (2 * Z) if found and found.ci95 else math.inf


class GridSampler:
    """`scan` uses common random numbers at every site, which makes curves smooth.

    `measure_fresh` takes new trials each time, so that noise which suggested a transition cannot
    also confirm it.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        axes: Sequence[Axis],
        size: str | None,
        sizes: Sequence[float],
        trials: int,
    ) -> None:
        self.axes, self.size, self.sizes, self.trials = axes, size, list(sizes) or [1], trials
        self.scanned: dict[Site, list[Point]] = {}  # A point for each size.
        self.points: list[Point] = []
        self.spent = 0
        # For the progress bar: the trials expected in all, and the fewest ever shown as left.
        self.expected = self.least_left = 0
        self._evaluator, self._unused = evaluator, trials

    def scan(self, sites: Sequence[Site]) -> list[list[Point]]:
        if new := [site for site in sites if site not in self.scanned]:
            self.scanned |= zip(new, self._measure(new, self.sizes, self.trials, 0))
        return [self.scanned[site] for site in sites]

    def examples(self) -> list[dict[str, Any]]:
        """A few points, from one corner of the space to the other."""
        shares = np.linspace(0, 1, 5).tolist()
        sites = [tuple(axis.low + share * axis.width for axis in self.axes) for share in shares]
        return [self._params(site, size) for site in sites for size in self.sizes]

    def measure_fresh(
        self, sites: Sequence[Site], sizes: Sequence[float], trials: int
    ) -> list[list[Point]]:
        first, self._unused = self._unused, self._unused + trials
        return self._measure(sites, sizes, trials, first)

    def _measure(
        self, sites: Sequence[Site], sizes: Sequence[float], trials: int, first: int
    ) -> list[list[Point]]:
        settings = [self._params(site, size) for site in sites for size in sizes]
        with translated(self._overall):
            points = self._evaluator.evaluate(settings, trials, first)
        self.spent += trials * len(points)
        self.points += points
        return [points[at : at + len(sizes)] for at in range(0, len(points), len(sizes))]

    def _overall(self, now: Progress) -> Progress:
        spent = self.spent + now.done
        return Progress(spent, max(self.expected, spent + self.least_left), "trials")

    def _params(self, site: Site, size: float) -> dict[str, Any]:
        params = {axis.name: axis.snap(place) for axis, place in zip(self.axes, site)}
        return params | ({self.size: size} if self.size else {})


@dataclass(frozen=True)
class Transect:
    """A line through the space: axis `along` varies, and any other stays as it is in `through`."""

    sampler: GridSampler
    metric: str
    along: int
    through: Site

    @property
    def axis(self) -> Axis:
        return self.sampler.axes[self.along]

    @property
    def sizes(self) -> list[float]:
        return self.sampler.sizes

    @property
    def with_smaller_size(self) -> list[float]:
        """The sizes, extended geometrically by one smaller size if there is room."""
        first, second = self.sizes[:2]
        smaller = first * first / second
        if isinstance(first, int):
            smaller = round(smaller)
        return [smaller, *self.sizes] if 0 < smaller < first else self.sizes

    def site(self, place: float) -> Site:
        return (*self.through[: self.along], place, *self.through[self.along + 1 :])

    def scan(self, places: Sequence[float]) -> tuple[Floats, Floats]:
        """Means and their standard errors, by place and size."""
        rows = self.sampler.scan([self.site(place) for place in places])
        means = [[mean_of(point, self.metric) for point in row] for row in rows]
        errors = [[_error_of(point, self.metric) for point in row] for row in rows]
        return np.array(means), np.array(errors)

    def straddles(self, level: float, place: float) -> bool:
        """Whether single trials fall on both sides of `level`, at the nearest scanned place."""
        sites = [each for each in self.sampler.scanned if each == self.site(each[self.along])]
        nearest = min(sites, key=lambda each: abs(each[self.along] - place))
        found = figure(self.sampler.scanned[nearest][-1], self.metric)
        values = [value for value, _ in found.distribution] if found else []
        return min(values, default=level) < level < max(values, default=level)

    def resampled(self, places: Floats, sizes: Sequence[float], trials: int) -> Floats:
        """Jackknife replicates of the means, by replicate, place and size.

        Replicate 0 uses all the trials, and each later one leaves out a batch. The points share
        their trials, so only resampling gives the error of a figure that combines several.
        """
        rows = self.sampler.measure_fresh([self.site(place) for place in places], sizes, trials)
        name, index = _split(self.metric)
        column = name, 0 if index is None else index + 1
        batches = {
            (i, k): point.batches[column]
            for i, row in enumerate(rows)
            for k, point in enumerate(row)
            if point.batches and column in point.batches
        }
        count = max((each.shape[1] for each in batches.values()), default=2)
        means = np.full((count + 1, len(places), len(sizes)), np.nan)
        for (i, k), parts in batches.items():
            total = parts.sum(axis=1, keepdims=True)
            sums, counts = np.hstack([total, total - parts])
            means[:, i, k] = sums / counts
        return means
