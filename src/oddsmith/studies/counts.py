"""Fills in a 0 where a key of a dict of counts came up at some points of a study, but not all."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oddsmith.engines.metrics.families import family_of, in_natural_order
from oddsmith.engines.metrics.intervals import wilson
from oddsmith.engines.metrics.results import Metric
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


def _zero(like: Metric, point: Point) -> Metric:
    zero, trials = False if like.kind == "probability" else 0, point.trials
    ci95 = wilson(0.0, trials) if trials else None
    return Metric(
        like.kind, 0.0, 0.0, [(zero, 1.0)], 1.0, ci95, trials, error_bound=like.error_bound
    )
