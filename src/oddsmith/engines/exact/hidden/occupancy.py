"""The graph of a game with `sees`: which choices look alike, and its edges without loops."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import Place
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.chain import Factors, MarkovChain
from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.graph import Graph, edges_from
from oddsmith.engines.models.user_code import quoted

# Wide floats, or exact fractions as objects.
AnyArray = NDArray[Any]
# From a loop's nodes and those at which play enters it, the visits to the former from each entry.
LoopSolver = Callable[[Words, Words], Iterator[AnyArray]]

_MOST_LOOP_WORK = 20_000_000


class Steps(NamedTuple):
    """Edges as in a `Graph`, where a loop of chance alone is one step to its exits."""

    first: Words
    targets: Words
    weights: AnyArray


class Occupancy:
    def __init__(self, graph: Graph, together: bool, place_of: Callable[[int], Place | None]):
        self.graph, self.place_of = graph, place_of
        self.chain = MarkovChain(graph.first, graph.targets, graph.weights)
        nodes = graph.choices
        seats, digests = graph.players(nodes), graph.views[nodes]
        by_digest = np.unique(digests, return_inverse=True)[1]
        by_seat = np.unique(seats, return_inverse=True)[1]
        _, examples, codes = np.unique(
            by_seat * len(nodes) + by_digest, return_index=True, return_inverse=True
        )
        # A view is a seat with all that it knows. They are numbered in the order of play.
        self.view_of = np.full(len(graph), -1)
        self.view_of[nodes] = np.argsort(np.argsort(examples))[codes]
        self.examples = nodes[np.sort(examples)]
        self.seats = graph.players(self.examples)
        self.sizes = np.diff(graph.first)[self.examples].astype(np.int64)
        # In an array of mixes, view v's options start at `cells[v + 1]`. Cell 0 stands for no move.
        self.cells = np.concatenate(([0, 1], 1 + np.cumsum(self.sizes)))
        self.sides = np.zeros_like(self.seats) if together else (self.seats != 0).astype(np.int64)
        self.looping = self._looping()

    def _looping(self) -> Words:
        graph, of = self.graph, self.chain.of
        sources = np.repeat(np.arange(len(graph)), np.diff(graph.first))
        nodes = np.unique(sources[of[sources] == of[graph.targets]])
        if len(choices := nodes[self.view_of[nodes] >= 0]):
            raise NoEquilibrium(
                "Play can come back to this decision for ever, and an equilibrium needs a game "
                "that ends. Give the game a turn limit, with a result for reaching it."
                + quoted(self.place_of(int(choices[0])))
            )
        return nodes

    def weights_with(self, mixes: AnyArray) -> Floats:
        """The graph's, with each option's chance."""
        graph, weights = self.graph, self.graph.weights.copy()
        cells = edges_from(self.cells, self.view_of[graph.choices] + 1)[0]
        weights[edges_from(graph.first, graph.choices)[0]] = mixes[cells]
        return weights

    def visits(self, mixes: AnyArray) -> Floats:
        """How often a game meets each view."""
        graph = self.graph
        chain = MarkovChain(graph.first, graph.targets, self.weights_with(mixes))
        times = chain.visits(chain.from_start())[graph.choices]
        return np.bincount(self.view_of[graph.choices], times).astype(np.float64)

    def steps(self) -> Steps:
        def visits(nodes: Words, entries: Words) -> Iterator[AnyArray]:
            edges, starts = edges_from(graph.first, nodes)
            factors = Factors(nodes, np.diff(starts), graph.targets[edges], graph.weights[edges])
            return (factors.solve((nodes == entry) * 1.0, "T") for entry in entries)

        graph = self.graph
        return self.steps_with(graph.weights.astype(np.longdouble), visits)

    def steps_with(self, weights: AnyArray, visits: LoopSolver) -> Steps:
        graph, of = self.graph, self.chain.of
        sources = np.repeat(np.arange(len(graph)), np.diff(graph.first))
        is_entry = np.zeros(len(graph), bool)
        is_entry[graph.targets[of[sources] != of[graph.targets]]] = True
        kept = ~np.isin(sources, self.looping)
        parts, work = [(sources[kept], graph.targets[kept], weights[kept])], 0
        for component in np.unique(of[self.looping]).tolist():
            nodes = self.chain.members(component)
            edges, starts = edges_from(graph.first, nodes)
            leaves = of[graph.targets[edges]] != component
            if not leaves.any():
                raise NoEquilibrium(
                    "This game can enter a loop that it never leaves, and an equilibrium needs a "
                    f"game that ends.{quoted(self.place_of(int(nodes[0])))}"
                )
            entries = nodes[is_entry[nodes]]
            if (work := work + len(entries) * len(edges)) > _MOST_LOOP_WORK:
                raise NoEquilibrium(
                    "The model is too large to solve: its loops of chance have too many states."
                    + quoted(self.place_of(int(nodes[0])))
                )
            exits, within = edges[leaves], np.repeat(np.arange(len(nodes)), np.diff(starts))[leaves]
            for entry, times in zip(entries, visits(nodes, entries)):
                chances = times[within] * weights[exits]
                parts.append((np.full(len(exits), entry), graph.targets[exits], chances))
        origins, targets, chances = map(np.concatenate, zip(*parts))
        order = np.argsort(origins, kind="stable")
        first = np.searchsorted(origins[order], np.arange(len(graph) + 1))
        return Steps(first, targets[order].astype(np.int64), chances[order])
