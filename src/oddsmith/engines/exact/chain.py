"""An absorbing Markov chain: the expected visits of each state, with a bound on their error.

Visits solve v = inflow + vP, one strongly connected component at a time: by sweeping, or by sparse
LU where that is slow. The bound is a posteriori. It comes from the residual of those equations, so
it holds however the visits were found.
"""

from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.kernels import run_kernel
from oddsmith.engines.arrays import Floats, Indices, Words
from oddsmith.engines.exact.graph import edges_from
from oddsmith.engines.exact.kernels import chains

ROUNDING = 2.0**-53
_SWEEPS = 20  # about how often a loop is gone over


class MarkovChain:
    def __init__(
        self, first: Indices, targets: Indices, weights: Floats, only_from_start: bool = False
    ) -> None:
        """With `only_from_start`, the nodes that node 0 does not lead to are in no component."""
        self.first, self.targets, self.weights = first, targets, weights
        self.work = len(targets)
        self.size = size = len(first) - 1
        self.order, self.starts, self.of = (np.zeros(size + 1, np.int32) for _ in range(3))
        self.edges: Any = chains.Edges(first, targets, weights)  # type: ignore[arg-type]
        self.components: Any = chains.Components(self.order, self.starts, self.of)  # type: ignore[arg-type]
        work = np.zeros(size, np.int32), np.empty(2 * size + 2, np.int32)
        if only_from_start:
            self.of[:] = size
        given = self.edges, size, 1 if only_from_start else size, self.components, *work
        self.count = run_kernel(chains.find_components, *given, items=self.work)
        self.work *= 1 if self.count == self.starts[self.count] else _SWEEPS
        self.stuck = np.zeros(size, np.uint8)  # Set by `visits`, where play can never end.
        self._spare, self._owed = np.zeros(size), reserved(8 * size).view(np.float64)
        self._factors: dict[int, Any] = {}

    @cached_property
    def has_loops(self) -> bool:
        if self.count < self.starts[self.count]:
            return True
        sources = np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.first))
        return bool((sources == self.targets).any())

    def members(self, component: int) -> Words:
        return self.order[self.starts[component] : self.starts[component + 1]].astype(np.int64)

    def from_start(self) -> Floats:
        inflow = np.zeros(self.size)
        inflow[0] = 1.0
        return inflow

    def visits(self, inflow: Floats) -> Floats:
        mass, component, solved = inflow.copy(), self.count - 1, -1
        while True:
            given = self.edges, self.components, component, solved, mass, self._spare, self.stuck
            component = solved = run_kernel(chains.flow, *given, self._owed, items=self.work)
            if component < 0:
                return mass
            nodes = self.members(component)
            if component not in self._factors:
                edges, starts = edges_from(self.first, nodes)
                self._factors[component] = Factors(
                    nodes, np.diff(starts), self.targets[edges], self.weights[edges]
                )
            mass[nodes] = self._spare[nodes] + self._factors[component].solve(mass[nodes], "T")

    def errors(self, inflow: Floats, visits: Floats, slack: Floats | float) -> Floats:
        """A bound on the error of each of `visits`, where a node's weights are within `slack`.

        Whatever the visits fail to account for is mass that went astray, and can do no more harm
        than to flow on from there.
        """
        astray = inflow.copy()
        given = self.edges, self.size, visits, self.stuck, astray, np.zeros(self.size)
        run_kernel(chains.residual, *given, items=len(self.targets))
        return 1.01 * np.abs(self.visits(np.abs(astray) + np.abs(visits) * (slack + ROUNDING)))


class Factors:
    """The LU factors of I - P within a set of nodes, for a loop that sweeping cannot settle."""

    def __init__(self, nodes: Words, degrees: Words, targets: Indices, weights: Floats) -> None:
        from scipy.sparse import csc_array, diags_array
        from scipy.sparse.linalg import splu

        size = len(nodes)
        rows, columns = np.repeat(np.arange(size), degrees), positions_in(nodes, targets)
        moving = rows != columns
        inner = moving & (columns >= 0)
        self._moves = rows[moving], columns[moving], weights[moving]
        # The diagonal is the chance of leaving, as 1 less a chance near 1 would lose its digits.
        leaving = np.bincount(rows[moving], weights[moving], size)
        steps = csc_array((weights[inner], (rows[inner], columns[inner])), (size, size))
        self._lu = splu(csc_array(diags_array(leaving) - steps))

    def solve(self, known: Floats, transposed: str = "N") -> Floats:
        """Refined with residuals made of differences between neighbours, which lose no digits."""
        found: Floats = self._lu.solve(known, transposed)
        rows, columns, weights = self._moves
        inner = columns >= 0
        for _ in range(2):
            wide = found.astype(np.longdouble)
            missing = known.astype(np.longdouble)
            if transposed == "N":
                gaps = np.where(inner, wide[columns], 0) - wide[rows]
                np.add.at(missing, rows, weights * gaps)
            else:
                flows = weights * wide[rows]
                np.subtract.at(missing, rows, flows)
                np.add.at(missing, columns[inner], flows[inner])
            found = found + self._lu.solve(missing.astype(np.float64), transposed)
        return found


def positions_in(nodes: Words, wanted: Indices) -> Words:
    """Where each of `wanted` stands among `nodes`, or -1."""
    order = np.argsort(nodes)
    places = order[np.searchsorted(nodes, wanted, sorter=order).clip(max=len(nodes) - 1)]
    return np.where(nodes[places] == wanted, places, -1)
