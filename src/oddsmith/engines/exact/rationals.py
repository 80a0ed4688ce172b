"""Repeats the forward pass in rational arithmetic, for `--fractions`.

Each float chance is first read back as the simple fraction that it stands for.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from oddsmith.compiler.runtime.snapshots import DRAWING, REQUESTING
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.measuring import Measurer
from oddsmith.engines.exact.terminals import PLAIN, TerminalColumn, is_number

MOST_EDGES = 5_000_000
LARGEST_LOOP = 2_000
_SIMPLEST, _CLOSE = 10**6, 2e-15

Mass = dict[int, Any]


class NoFraction(Exception):
    """Its text finishes the sentence "There are no fractions, because …"."""


def nearest(number: float, largest_denominator: int) -> Any:
    return fmpq(*Fraction(number).limit_denominator(largest_denominator).as_integer_ratio())


def simplest(number: float, tolerance: float) -> Any:
    """The fraction that a float such as 0.3, or 1 / 6, stands for."""
    for largest in (100, 10**4, _SIMPLEST):
        near = nearest(number, largest)
        if abs(float(near) - number) <= tolerance and (near or not number):
            return near
    written = Fraction(f"{number:.12g}")
    if float(written) != number:
        raise NoFraction(f"{number!r} is not a simple fraction")
    return fmpq(written.numerator, written.denominator)


def as_fraction(value: float) -> Any:
    return fmpq(int(value)) if value.is_integer() else simplest(value, _CLOSE * abs(value))


class Chances:
    """The fractions that the weights of each node's edges stand for. Some can be `given`."""

    def __init__(
        self,
        graph: Graph,
        chain: MarkovChain,
        summarised: dict[float, Any],
        given: Mapping[int, list[Any]] | None = None,
    ) -> None:
        self._graph, self._chain, self._summarised = graph, chain, summarised
        self._given = given or {}
        self._chances: dict[tuple[int, tuple[float, ...]], list[Any]] = {}

    def at(self, node: int) -> list[Any]:
        if node in self._given:
            return self._given[node]
        edges = slice(self._chain.first[node], self._chain.first[node + 1])
        key = role, weights = (
            int(self._graph.roles[node]),
            tuple(self._chain.weights[edges].tolist()),
        )
        if key not in self._chances:
            if role == REQUESTING and len(weights) > 1:
                if not all(weight in self._summarised for weight in weights):
                    raise NoFraction("a helper has no end of states, or no fractions of its own")
                self._chances[key] = [self._summarised[weight] for weight in weights]
            elif role == DRAWING:
                self._chances[key] = [nearest(weight, 2**26) for weight in weights]
            else:
                self._chances[key] = _adding_to_one(weights)
        return self._chances[key]


class ExactFlow:
    def __init__(
        self,
        graph: Graph,
        chain: MarkovChain,
        summarised: dict[float, Any],
        given: Mapping[int, list[Any]] | None = None,
        start: Mass | None = None,
    ) -> None:
        self._graph, self._chain = graph, chain
        self._chances_at = Chances(graph, chain, summarised, given).at
        self._work = 0
        self.visits = self.flow(start or {0: fmpq(1)})
        if any(self.visits.get(node) for node in graph.unknown.tolist()):
            raise NoFraction("the model has no end of states")

    def _steps(self, node: int) -> list[tuple[int, Any]]:
        edges = slice(self._chain.first[node], self._chain.first[node + 1])
        targets = self._chain.targets[edges].tolist()
        self._work += len(targets)
        if self._work > MOST_EDGES:
            raise NoFraction("the model is too large for them")
        return [step for step in zip(targets, self._chances_at(node)) if step[1]]

    def flow(self, inflow: Mass) -> Mass:
        """The visits of the nodes with no edges, and of those that lead to any."""
        mass: Mass = defaultdict(fmpq, inflow)
        order, starts = self._chain.order.tolist(), self._chain.starts.tolist()
        for component in reversed(range(self._chain.count)):
            nodes = order[starts[component] : starts[component + 1]]
            if mass.keys().isdisjoint(nodes):
                continue
            steps = {node: self._steps(node) for node in nodes}
            leaving = [(n, t, p) for n in nodes for t, p in steps[n] if t not in steps]
            if leaving and len(leaving) < sum(map(len, steps.values())):
                mass.update(through_loop(steps, mass))
            for node, target, chance in leaving:
                mass[target] += mass[node] * chance
        return mass

    def along(self, edges: Any, amounts: list[Any]) -> list[Any]:
        """The flow along each edge, times an amount."""
        sources = self._graph.sources(edges)
        places = (edges - self._chain.first[sources]).tolist()
        return [
            self.visits[source] * self._chances_at(source)[place] * amount
            if source in self.visits
            else fmpq()
            for source, place, amount in zip(sources.tolist(), places, amounts)
        ]


def _adding_to_one(weights: tuple[float, ...]) -> list[Any]:
    with suppress(NoFraction):
        simple = [simplest(weight, _CLOSE * min(1.0, 1e6 * weight)) for weight in weights]
        if not weights or sum(simple) == 1:
            return simple
    # The rarest total of a handful of dice comes up in just one way.
    ways = round(min(1 / min(filter(None, weights)), 1e15))
    counts = [round(weight * ways) for weight in weights]
    if sum(counts) != ways or any(abs(c / ways - w) > _CLOSE * w for c, w in zip(counts, weights)):
        raise NoFraction("some of the model's chances are not simple fractions")
    return [fmpq(count, ways) for count in counts]


def through_loop(steps: dict[int, list[tuple[int, Any]]], mass: Mass) -> Mass:
    if len(steps) > LARGEST_LOOP:
        raise NoFraction(f"the model has a loop of more than {LARGEST_LOOP:,} states")
    place = {node: position for position, node in enumerate(steps)}
    system = fmpq_mat(len(place), len(place))
    for node, column in place.items():
        system[column, column] += 1
        for target, chance in steps[node]:
            if target in place:
                system[place[target], column] -= chance
    visits = system.solve(fmpq_mat(len(place), 1, [mass[node] for node in place]))
    return {node: visits[row, 0] for node, row in place.items()}


class Fractions:
    def __init__(
        self,
        measurer: Measurer,
        summarised: dict[float, Any],
        given: Mapping[int, list[Any]] | None = None,
        start: Mass | None = None,
    ) -> None:
        self._measurer, flow = measurer, measurer.flow
        self._flow = ExactFlow(flow.graph, flow.chain, summarised, given, start)
        self._totals: dict[int, Mass] = {}
        for channel, counter in measurer.counters.items():
            inflow: Mass = defaultdict(fmpq)
            flows = self._flow.along(counter.edges, counter.steps.tolist())
            for target, amount in zip(flow.chain.targets[counter.edges].tolist(), flows):
                inflow[target] += amount
            self._totals[channel] = self._flow.flow(inflow)

    def mean(self, figures: TerminalColumn) -> str | None:
        """None for a metric whose own values are not fractions."""
        total, applies, visits = fmpq(), fmpq(), self._flow.visits
        rows = is_number(figures.kinds) & ~np.isin(figures.channels, list(self._measurer.logs))
        parts = figures.nodes[rows], figures.values[rows], figures.channels[rows]
        entries = []
        for node, value, channel in zip(*(each.tolist() for each in parts)):
            entries.append((value, visits[node]))
            total += fmpq() if channel == PLAIN else self._totals[channel][node]
        for _, edges, values in self._measurer.logged(figures):
            if self._measurer.flow.never_ends:
                return None
            entries += zip(values.tolist(), self._flow.along(edges, [1] * len(edges)))
        by_value: dict[float, Any] = defaultdict(fmpq)
        for value, chance in entries:
            by_value[value] += chance
        try:
            for value, chance in by_value.items():
                total, applies = total + as_fraction(value) * chance, applies + chance
        except NoFraction:
            return None
        return str(total / applies) if applies else None
