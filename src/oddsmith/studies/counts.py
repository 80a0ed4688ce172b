"""Fills in a 0 where a key of a dict of counts came up at some points of a study, but not all."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oddsmith.compiler.contract import ENTRY_MARK
from oddsmith.engines.metrics.families import family_of, in_natural_order
from oddsmith.engines.metrics.intervals import wilson
from oddsmith.engines.metrics.logs import is_flow
from oddsmith.engines.metrics.results import Metric, Metrics, Series
from oddsmith.engines.sample.batches import Batches
from oddsmith.studies.settings import Point


class KnownKeys:
    """The keys that have come up at any point so far."""

    def __init__(self, counts: Collection[str]) -> None:
        self._counts = counts
        self._examples: dict[str, Metric] = {}

    def filled(self, points: list[Point]) -> list[Point]:
        if not self._counts:
            return points
        for point in points:
            for name, metric in (point.metrics or {}).items():
                if isinstance(metric, Metric) and family_of(name, self._counts):
                    self._examples.setdefault(name, metric)
        return [self._filled(point) for point in points]

    def _filled(self, point: Point) -> Point:
        if point.metrics is None:
            return point
        missing = [name for name in self._examples if name not in point.metrics]
        zeros = {name: _zero(self._examples[name], point) for name in missing}
        metrics = in_natural_order(point.metrics | zeros, self._counts)
        batches = point.batches
        if batches:  # Its sums are all 0, so the sizes of the batches make no difference.
            size = next(iter(batches.values())).shape[1]
            empty = np.array([np.zeros(size), np.ones(size)])
            batches = batches | {(name, 0): empty for name in missing}
        return replace(point, metrics=metrics, batches=batches)


def with_absent_flows(batches: Batches, metrics: Metrics) -> Batches:
    """A source or a sink counts, as 0, in every entry of a log that lacks it."""
    for name, metric in metrics.items():
        log = metric.axis.log if isinstance(metric, Series) and metric.axis else None
        if isinstance(metric, Series) and log is not None and is_flow(name.removeprefix(log)):
            for position in range(1, len(metric) + 1):
                if (entries := batches.get((log + ENTRY_MARK, position))) is not None:
                    sums = batches.get((name, position), 0 * entries)[0]
                    batches[name, position] = np.array([sums, entries[1]])
    return batches


def _zero(like: Metric, point: Point) -> Metric:
    zero, trials = False if like.kind == "probability" else 0, point.trials
    ci95 = wilson(0.0, trials) if trials else None
    return Metric(
        like.kind, 0.0, 0.0, [(zero, 1.0)], 1.0, ci95, trials, error_bound=like.error_bound
    )
