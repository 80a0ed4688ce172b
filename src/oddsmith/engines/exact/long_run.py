"""The share of a long run's passes that start from each state.

A pass's end leads to the start of the next. Play settles in a class of states that it does not
leave. One start in each class is its anchor, and play begins anew at every return there, so the
visits between two returns are in the long run's proportions, whether or not the class is periodic.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.engines.arrays import Indices, Words
from oddsmith.engines.exact.chain import ROUNDING, MarkovChain
from oddsmith.engines.exact.failures import NotSolvable
from oddsmith.engines.exact.flow import Flow, Start
from oddsmith.engines.exact.graph import Graph

# The error bound grows with the time between returns, so an anchor must not be a rare start.
_MOST_VISITS_A_RETURN, _FADING = 1000, 1 - 1e-9
_SINK = 255  # A role that no state has.


class LongRun:
    """`start` is None if too little has been explored, for `tolerance`, to say."""

    def __init__(self, graph: Graph, summary_error: float, tolerance: float) -> None:
        self._graph, self._summary_error = _joined(graph), summary_error
        self._starts = np.union1d([0], graph.onward).astype(np.int64)
        self._whole = MarkovChain(self._graph.first, self._graph.targets, self._graph.weights)
        self._sources = np.repeat(np.arange(len(graph)), np.diff(self._graph.first))
        of, exists = self._whole.of, self._graph.weights > 0
        self._leaves = exists & (of[self._sources] != of[self._graph.targets])
        self._anchors = self._settling(tolerance)
        self.classes = len(self._anchors)
        self.start = self._start(tolerance)

    def exact_start(self, summarised: dict[float, Any]) -> dict[int, Any]:
        """Raises `NoFraction`."""
        from oddsmith.engines.exact.rationals import ExactFlow

        graph, chain = self._cut(self._anchors)
        arriving = ExactFlow(graph, chain, summarised)
        visits = arriving.flow(dict.fromkeys(self._anchors.tolist(), 1))
        shares: dict[int, Any] = {}
        for place, starts in enumerate(self._members()):
            weight = arriving.visits[len(self._graph) + place] / sum(visits[n] for n in starts)
            shares |= {node: visits[node] * weight for node in starts.tolist()}
        return shares

    def _members(self) -> list[Words]:
        """The starts of each anchor's class."""
        starts = self._starts[np.argsort(self._whole.of[self._starts], kind="stable")]
        of, wanted = self._whole.of[starts], self._whole.of[self._anchors]
        ends = zip(of.searchsorted(wanted), of.searchsorted(wanted, "right"))
        return [starts[low:high] for low, high in ends]

    def _cut(
        self, anchors: Words, fading: float = 1.0, within: bool = False
    ) -> tuple[Graph, MarkovChain]:
        """A step to an anchor ends at a new node. `within`, so does one out of a component."""
        graph, size = self._graph, len(self._graph)
        sinks = np.arange(size, dtype=np.int32)
        sinks[anchors] = size + np.arange(len(anchors))
        targets, added = sinks[graph.targets], len(anchors) + 1
        weights = graph.weights
        if within:
            targets[self._leaves] = size + len(anchors)
        if fading < 1:  # Each pass's end has one edge, and loses a little.
            ends = graph.first[graph.terminals] + 1
            weights = weights.copy()
            weights[ends - 1] = fading
            weights = np.insert(weights, ends, 1 - fading)
            targets = np.insert(targets, ends, size + len(anchors))
        first = graph.first if fading == 1 else _with_an_edge_at_each_end(graph)
        first, roles = np.pad(first, (0, added), "edge"), np.pad(graph.roles, (0, added))
        roles[size:] = _SINK
        cut = replace(graph, roles=roles, first=first, targets=targets, weights=weights)
        return cut, MarkovChain(first, targets, weights)

    def _flow(self, inflow: Words, cut: tuple[Graph, MarkovChain]) -> Flow:
        shares = np.zeros(len(cut[0]))
        shares[inflow] = 1.0
        return Flow(*cut, self._summary_error, start=Start(shares))

    def _settling(self, tolerance: float) -> Words:
        """The anchors. A class may leak a negligible share, if only into what is unexplored."""
        graph, of = self._graph, self._whole.of
        ends = graph.terminals[
            of[graph.terminals] == of[graph.targets[graph.first[graph.terminals]]]
        ]
        components, firsts = np.unique(of[self._starts], return_index=True)
        is_kept = np.isin(components, of[ends])
        if not len(graph.unknown):
            is_kept &= ~np.isin(components, of[self._sources[self._leaves]])
        anchors = self._starts[firsts[is_kept]]
        if not len(anchors):
            return anchors
        anchors = self._often_visited(anchors)
        sources = self._sources[self._leaves]
        leaving = self._cycles.visits[sources] * graph.weights[self._leaves]
        self._leaks = np.bincount(of[sources], np.abs(leaving), self._whole.count)
        anchors = anchors[self._leaks[of[anchors]] <= tolerance]
        if len(anchors) > 1 and len(graph.unknown):
            leads_on = _leading_to(graph, anchors)[graph.targets[self._leaves]]
            is_left = np.isin(of[anchors], of[sources[leads_on]])
            anchors = anchors[~is_left]
            # Where one rare way out leads on, so may the next, as with a count of jackpots.
            if is_left.any() and self._leaks[of[anchors]].any():
                return anchors[:0]
        return anchors

    def _often_visited(self, anchors: Words) -> Words:
        """Leaves in `_cycles` the visits from each anchor up to the return."""
        with suppress(RuntimeError), np.errstate(all="ignore"):  # It may be too rare to solve for.
            self._cycles = self._flow(anchors, self._cut(anchors, within=True))
            visits = self._cycles.visits[self._starts]
            if visits.min() >= 0 and visits.max() <= _MOST_VISITS_A_RETURN:
                return anchors
        visits = self._flow(anchors, self._cut(anchors[:0], _FADING, True)).visits[self._starts]
        ranked = self._starts[np.argsort(-visits, kind="stable")]
        components, firsts = np.unique(self._whole.of[ranked], return_index=True)
        anchors = ranked[firsts[np.isin(components, self._whole.of[anchors])]]
        self._cycles = self._flow(anchors, self._cut(anchors, within=True))
        return anchors

    def _start(self, tolerance: float) -> Start | None:
        size = len(self._graph)
        if not self.classes and len(self._graph.unknown):
            return None
        arriving = self._flow(np.zeros(1, np.int64), self._cut(self._anchors))
        if arriving.never_ends or not self.classes:
            raise NotSolvable("A pass of the model may never end, so it has no long run.")
        weights, doubts = (each[size:-1] for each in (arriving.visits, arriving.errors))
        # A lone class gets all the play that is not lost, however slowly that arrives.
        elsewhere = arriving.unexplored + math.fsum(arriving.errors[self._graph.unknown])
        if self.classes == 1 and 0 <= elsewhere < doubts[0]:
            weights, doubts = np.ones(1), np.full(1, elsewhere)
        lost = arriving.unexplored + math.fsum(weights * self._leaks[self._whole.of[self._anchors]])
        if not 0 <= lost <= tolerance:
            return None
        shares, errors = np.zeros((2, size))
        for starts, weight, uncertainty in zip(self._members(), weights, doubts):
            visits, astray = self._cycles.visits[starts], self._cycles.errors[starts]
            passes = math.fsum(visits)
            if not (slack := math.fsum(astray) / passes + 4 * ROUNDING) < 0.001:
                raise NotSolvable("The long run settles too slowly to be worked out in floats.")
            shares[starts] = weight * visits / passes
            errors[starts] = (
                1.01 * (weight * (astray + visits * slack) + uncertainty * visits) / passes
            )
        return Start(shares, errors, lost)


def passes_deep(graph: Graph) -> int:
    """How many passes it takes to reach the furthest state."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    joined = _joined(graph)
    lengths = np.full(len(joined.targets), 1e-9)  # Of 0, an edge would not be there.
    lengths[joined.first[graph.terminals]] = 1.0
    far = dijkstra(csr_array((lengths, joined.targets, joined.first), (len(graph),) * 2), indices=0)
    return int(far[np.isfinite(far)].max())


def _with_an_edge_at_each_end(graph: Graph) -> Indices:
    added = np.zeros(len(graph.first), np.int32)
    added[graph.terminals + 1] = 1
    first: Indices = graph.first + added.cumsum(dtype=np.int32)
    return first


def _joined(graph: Graph) -> Graph:
    """With an edge from each pass's end to the start of the next."""
    at = graph.first[graph.terminals]
    return replace(
        graph,
        first=_with_an_edge_at_each_end(graph),
        targets=np.insert(graph.targets, at, graph.onward),
        weights=np.insert(graph.weights, at, 1.0),
    )


def _leading_to(graph: Graph, nodes: Words) -> NDArray[np.bool_]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    steps = csr_array((graph.weights, graph.targets, graph.first), (len(graph),) * 2, copy=True)
    steps.eliminate_zeros()
    found: NDArray[np.bool_] = np.isfinite(dijkstra(steps.T, indices=nodes, min_only=True))
    return found
