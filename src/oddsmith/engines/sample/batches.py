"""Batch means, for the error of a difference between two points of a study.

Runs with common random numbers err alike, batch by batch. The spread of the batches' differences
therefore gives the error of the gap between the runs, which is often far smaller than either's own.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.sample.tally import ColumnName, Tally, Trace

BATCHES = 32
_BATCHES_OF_CHAINS = 20  # Few enough that the longest chain about fits in one.
# For each column that has numbers, two rows: each batch's sum, and how many figures are in it.
Batches: TypeAlias = dict[ColumnName, Floats]


class Batcher:
    """Is given the blocks of `trials` in order, so that rounding repeats."""

    def __init__(self, trials: range) -> None:
        self._count = min(BATCHES, len(trials))
        self._trials, self._next = trials, trials.start
        self._sizes = np.zeros(self._count)
        self._of_counts: set[ColumnName] = set()
        self._batches: Batches = {}

    @property
    def batches(self) -> Batches:
        for name in self._of_counts & self._batches.keys():
            self._batches[name][1] = self._sizes
        return self._batches

    def add(self, block: Tally) -> None:
        start, size, whole = self._next, block.trials, len(self._trials)
        self._next += size
        first, starts, sizes = _layout(start - self._trials.start, size, whole, self._count)
        self._sizes[first : first + len(starts)] += sizes
        self._of_counts.update(name for name, column in block.columns.items() if column.is_count)
        by_column: dict[ColumnName, list[Trace]] = defaultdict(list)
        for trace in block.traces:
            by_column[trace.name].append(trace)
        for name, traces in by_column.items():
            if name not in self._batches:
                self._batches[name] = np.zeros((2, self._count))
            sums, counts = self._batches[name][:, first : first + len(starts)]
            figures, present = _by_trial(traces, start, size)
            sums += np.add.reduceat(figures, starts)
            counts += sizes if present is None else np.add.reduceat(present, starts)


def of_chains(lengths: Floats, by_chain: Batches) -> Batches:
    """Batches of whole chains, which are independent as their parts are not."""
    sizes = np.zeros(min(_BATCHES_OF_CHAINS, int(np.count_nonzero(lengths))))
    batch_of = np.zeros(len(lengths), np.int64)
    for chain in np.argsort(-lengths, kind="stable"):
        batch_of[chain] = sizes.argmin()
        sizes[batch_of[chain]] += lengths[chain]
    return {
        name: np.array([np.bincount(batch_of, row, len(sizes)) for row in rows])
        for name, rows in by_chain.items()
    }


@lru_cache(maxsize=64)  # Every point of a sweep asks the same.
def _layout(done: int, size: int, whole: int, count: int) -> tuple[int, Words, Floats]:
    """The first batch that a block touches, and where in the block each starts, and its size."""
    first, last = (each * count // whole for each in (done, done + size - 1))
    edges = [0, *(-(-each * whole // count) - done for each in range(first + 1, last + 1))]
    sizes = [high - low for low, high in pairwise([*edges, size])]
    return first, np.array(edges), np.array(sizes, np.float64)


def _by_trial(traces: list[Trace], start: int, size: int) -> tuple[Floats, Floats | None]:
    """The sum of each trial's figures, and how many it has, or None if all have one."""
    if len(traces) == 1 and len(traces[0].figures) == size and not traces[0].is_pooled:
        return np.ascontiguousarray(traces[0].figures), None
    figures, present = np.zeros(size), np.zeros(size)
    for trace in traces:
        offset = trace.first_trial - start
        if trace.places is None:
            figures[offset : offset + len(trace.figures)] = trace.figures
            present[offset : offset + len(trace.figures)] = 1
        else:
            places, ends = trace.places
            trials = ends.searchsorted(places, side="right") + offset
            if trace.is_pooled:
                figures += np.bincount(trials, trace.figures, size)
                present += np.bincount(trials, minlength=size)
            else:
                figures[trials], present[trials] = trace.figures, 1
    return figures, present
