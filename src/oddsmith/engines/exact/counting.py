"""The total of a counter that was kept out of the state, as a reward on the chain's edges.

Its mean and variance take one more solve each. Its distribution takes one solve for each total, in
order, which works because the counter only ever moves one way.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from oddsmith.engines.arrays import Floats, Indices
from oddsmith.engines.exact.chain import ROUNDING, MarkovChain
from oddsmith.engines.exact.graph import EdgeRewards, Graph

_NEGLIGIBLE = 1e-17
_MOST_WORK = 1_500_000_000  # nodes and edges, over all totals
_MOST_TOTALS = 30_000


class RewardCounter:
    def __init__(
        self, graph: Graph, chain: MarkovChain, events: EdgeRewards, falling: bool
    ) -> None:
        self._chain, self.rises = chain, not falling
        sources = graph.sources(events.edges)
        used = np.flatnonzero((chain.weights[events.edges] > 0) & (chain.stuck[sources] == 0))
        used = used[np.argsort(events.values[used], kind="stable")]
        self.edges, self.sources, self.steps = (
            events.edges[used],
            sources[used],
            events.values[used],
        )
        self._targets, self._weights = chain.targets[self.edges], chain.weights[self.edges]
        self.tail = 0.0

    def _inflow(self, along: Floats) -> Floats:
        return np.bincount(self._targets, self._weights * along, self._chain.size).astype(float)

    def moments(
        self, visits: Floats, errors: Floats, slack: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The total and its square, summed over each node's visits, and the former's error."""
        chain, steps = self._chain, self.steps.astype(float)
        inflow = self._inflow(visits[self.sources] * steps)
        first = chain.visits(inflow)
        squared = steps * (2 * first[self.sources] + steps * visits[self.sources])
        summing = ROUNDING * (2 + np.bincount(self._targets, minlength=chain.size)[self._targets])
        uncertainty = errors[self.sources] + visits[self.sources] * (slack[self.sources] + summing)
        inherited = chain.visits(self._inflow(uncertainty * np.abs(steps)))
        return (
            first,
            chain.visits(self._inflow(squared)),
            inherited + chain.errors(inflow, first, slack),
        )

    def levels(self, start: Floats) -> Iterator[tuple[int, Floats]]:
        """Each total, with the visits at which it stands. Leaves the rest of the mass in `tail`."""
        size, direction = self._chain.size, 1 if self.rises else -1
        targets = self._chain.targets.copy()
        targets[self.edges] = size  # A step leaves the level, as if into one more node.
        level = MarkovChain(
            np.append(self._chain.first, self._chain.first[-1]), targets, self._chain.weights
        )
        bounds = np.flatnonzero(np.diff(self.steps, prepend=0, append=0))
        loops = self._chain.has_loops
        waiting: dict[int, list[tuple[Indices, Floats]]] = {}
        totals: list[int] = []
        total, inflow = 0, np.append(start, 0.0)
        for _ in range(min(_MOST_TOTALS, max(10, _MOST_WORK // (size + len(targets))))):
            visits = level.visits(inflow)
            yield total, visits[:size]
            flows = visits[self.sources] * self._weights
            active = np.flatnonzero(flows)
            cuts = np.searchsorted(active, bounds)
            for group in np.flatnonzero(np.diff(cuts)).tolist():
                rows = active[cuts[group] : cuts[group + 1]]
                reached = total + int(self.steps[rows[0]])
                if reached not in waiting:
                    heapq.heappush(totals, reached * direction)
                waiting.setdefault(reached, []).append((self._targets[rows], flows[rows]))
            if not totals or (loops and flows.sum() < _NEGLIGIBLE and _mass(waiting) < _NEGLIGIBLE):
                break
            total = heapq.heappop(totals) * direction
            nodes, amounts = map(np.concatenate, zip(*waiting.pop(total)))
            inflow = np.bincount(nodes, amounts, size + 1).astype(float)
        else:
            self.tail += float(inflow.sum())
        self.tail += _mass(waiting)


def _mass(waiting: dict[int, list[tuple[Indices, Floats]]]) -> float:
    return sum(float(flows.sum()) for pieces in waiting.values() for _, flows in pieces)
