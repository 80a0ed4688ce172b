"""The state graph, in compressed sparse rows: a node for each state, and weighted edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import TrialRecords
from oddsmith.compiler.runtime.snapshots import CHOOSING
from oddsmith.engines.arrays import Floats, Indices, Words
from oddsmith.engines.exact.kernels.stepping import ENDED, STOPPED, UNEXPLORED


@dataclass(frozen=True)
class EdgeRewards:
    """What one channel's edges add to a counter, or put at an index of a log."""

    edges: Words
    indices: Words
    values: Words


@dataclass(frozen=True)
class Graph:
    """Node 0 is the start. Node n's edges run from `first[n]` up to `first[n + 1]`."""

    roles: NDArray[np.uint8]
    details: Words
    carried: Words
    views: Words  # At a choice with `sees`, a digest of all that the player knows.
    first: Indices
    targets: Indices
    weights: Floats
    records: TrialRecords  # One trial's worth for each terminal.
    events: dict[int, EdgeRewards]
    falling: int  # A bit for each counter that counts down.
    onward: Indices  # In a long run, for each terminal, the node at which the next pass starts.

    def __len__(self) -> int:
        return len(self.roles)

    @cached_property
    def terminals(self) -> Words:
        return np.flatnonzero(self.roles == ENDED)

    @cached_property
    def unknown(self) -> Words:
        """The nodes beyond which nothing has been explored."""
        return np.flatnonzero((self.roles == UNEXPLORED) | (self.roles == STOPPED))

    @cached_property
    def choices(self) -> Words:
        return np.flatnonzero(self.roles == CHOOSING)

    def players(self, nodes: Words) -> Words:
        return self.details[nodes] >> 32

    def sources(self, edges: Words) -> Words:
        return np.searchsorted(self.first, edges.astype(np.int32), side="right") - 1


def edges_from(first: NDArray[np.integer], nodes: NDArray[np.integer]) -> tuple[Words, Words]:
    """The edges of these nodes, in order, and where each node's begin among them."""
    counts = (first[nodes + 1] - first[nodes]).astype(np.int64)
    starts = np.concatenate(([0], np.cumsum(counts)))
    return np.arange(starts[-1]) + np.repeat(first[nodes] - starts[:-1], counts), starts
