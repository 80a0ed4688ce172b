"""Judges the unexplored tail of values that keep growing, as a pot that doubles does.

The tail is taken to follow a power law, whose index says which moments are finite.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from oddsmith.compiler.contract import TrialRecords
from oddsmith.engines.arrays import Floats
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.kernels.stepping import UNEXPLORED

FAINT = 1e-300  # A smaller chance is losing its digits.
_NEAR_OVERFLOW, _LARGEST = 1e250, 1e280
_VAST, _RUNGS = 1e12, 8
_WELL_KNOWN = 1000  # Times the chance that was lost.
_DEEP_ENOUGH = 1e-3
_SAME_INDEX = 1e-3


def without_overflow(graph: Graph) -> Graph:
    """An ending whose value grew past the largest float counts as unexplored."""
    records = graph.records
    sizes = np.abs(records.figures)
    is_infinite = np.isinf(sizes)
    # An infinity with nothing leading up to it is the model's own.
    if not (is_infinite.any() and (sizes[~is_infinite] > _NEAR_OVERFLOW).any()):
        return graph
    counts = np.diff(records.ends, prepend=0)
    kept = np.ones(len(counts), bool)
    kept[np.repeat(np.arange(len(counts)), counts)[sizes > _LARGEST]] = False
    roles, rows = graph.roles.copy(), np.repeat(kept, counts)
    roles[graph.terminals[~kept]] = UNEXPLORED
    records = TrialRecords(records.keys[rows], records.figures[rows], np.cumsum(counts[kept]))
    return replace(graph, roles=roles, records=records, onward=graph.onward[kept])


def past_the_largest(payoffs: Floats) -> float:
    """More than the next payoff up, if they have been multiplying. Otherwise 0."""
    if payoffs.max(initial=0.0) < _VAST:
        return 0.0
    rungs = np.unique(payoffs[payoffs > 0])[-_RUNGS:]
    if len(rungs) < _RUNGS:
        return 0.0
    return float(rungs[-1] * (1 + (rungs[1:] / rungs[:-1]).max()))


@dataclass(frozen=True)
class PowerTail:
    """The chance of a size above x falls as x to the power of minus `index`."""

    index: float
    lost: float  # The chance of the plays that were not followed.
    size: float  # Where they begin.

    def has_moment(self, order: int) -> bool:
        return self.index > order + _SAME_INDEX

    def remainder(self, order: int) -> float:
        """What the lost plays add to the moment, as a root of that order."""
        if not self.has_moment(order):
            return math.inf
        return self.size * math.pow(self.lost * self.index / (self.index - order), 1 / order)


def power_tail(values: Floats, chances: Floats, lost: float) -> PowerTail | None:
    """None unless the values keep growing as they get rarer, as far as their chances are known."""
    if not 0 < _WELL_KNOWN * lost < _DEEP_ENOUGH or not len(values):
        return None
    sizes, codes = np.unique(np.abs(values), return_inverse=True)
    sizes, above = sizes[::-1], np.bincount(codes, chances)[::-1].cumsum() + lost
    depths = (_WELL_KNOWN * lost) ** np.array([1, 0.75, 0.5, 0.25])
    marks = np.searchsorted(above, depths).clip(max=len(sizes) - 1)
    if not marks[0] or not np.diff(marks).all() or not sizes[marks[-1]]:
        return None
    # The lightest stretch decides, so that one rare jackpot is not taken for growth.
    index = float((np.diff(np.log(above[marks])) / -np.diff(np.log(sizes[marks]))).max())
    size = sizes[marks[0]] * (above[marks[0]] / lost) ** (1 / index)
    return PowerTail(index, lost, float(size))
