"""Function summaries: solves a helper once for each set of arguments.

Its callers then see one draw over its outcomes, in place of all its inner states. A helper whose
arguments seldom repeat is run in line again.
"""

from collections import Counter
from typing import Any

import numpy as np

from oddsmith.compiler.backend.workspace import MEGABYTE
from oddsmith.compiler.ir.summaries import REPEAT, outlined_as
from oddsmith.compiler.ir.words import float_bits
from oddsmith.engines.arrays import Words
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.convolution import RepeatedSum
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.failures import TooLarge, is_fatal
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.kernels.stepping import SUMMARY_SLOTS
from oddsmith.engines.exact.runtime import ModelRuntime

_MOST_NODES, _MOST_BYTES = 400_000, 128 * MEGABYTE
_FIRST_CHECK = 64
_NEGLIGIBLE = 1e-30
# A helper whose arguments seldom repeat is cheaper to run than to summarise.
_FREE_SUMMARIES, _LEAST_REUSE = 100, 20


class Summaries:
    def __init__(self, machine: ModelRuntime, fractions: bool) -> None:
        self._machine, self._fractions = machine, fractions
        self._explorers: list[Explorer] = []
        self._depth = 0
        self._rows: list[Words] = []
        self._made: Counter[int] = Counter()
        self._sums: dict[bytes, RepeatedSum] = {}
        self.error, self._latest_error, self.states = 0.0, 0.0, 0
        self.exact: dict[float, Any] = {}  # The fraction behind each outcome's chance.

    def forget(self) -> None:
        if self._rows:
            self._machine.summaries[:], self._rows, self.states = 0, [], 0
            self._made.clear()
            self._sums.clear()

    def provide(self, frame: int, slot: int) -> None:
        """Summarise the request in `frame`, or else switch its helper off."""
        machine = self._machine
        start = (frame - machine.context["arena"]) // 8 + 1
        switch = int(machine.space.arena[start])
        size, uses = machine.helpers[switch]
        key = machine.space.arena[start : start + size].copy()
        self._made[switch] += 1
        worthwhile = (
            self._made[switch] < _FREE_SUMMARIES or uses > _LEAST_REUSE * self._made[switch]
        )
        if 2 * len(self._rows) >= SUMMARY_SLOTS:
            outcomes = None
        elif outlined_as(machine.model.helpers[switch]) == REPEAT:
            outcomes = self._repeat(switch, key, uses)
        else:
            outcomes = self._solve(switch, key) if worthwhile else None
        if outcomes is None:
            machine.switches[switch] = 0
            return
        self._rows.append(np.concatenate((key, outcomes)))
        while machine.summaries[slot]:  # A helper of the helper may have taken it.
            slot = (slot + 1) % SUMMARY_SLOTS
        machine.summaries[slot] = self._rows[-1].ctypes.data

    def _repeat(self, switch: int, key: Words, uses: int) -> Words | None:
        """The first argument is a number of passes, so one pass is solved and convolved."""
        passes, once = int(key[1]), key.copy()
        once[1] = 1
        if not passes:  # A pass that is never made must not be run, as it might raise.
            width = len(self._machine.model.helpers[switch].returns)
            return np.array([1, width, float_bits(1.0), *[0] * width], np.int64)
        if (name := once.tobytes()) not in self._sums:
            made = sum(each.startswith(name[:8]) for each in self._sums)
            is_worthwhile = made < _FREE_SUMMARIES or uses > _LEAST_REUSE * made
            found = self._solve(switch, once) if is_worthwhile and not self._fractions else None
            if found is None:
                return None
            rows = found[2:].reshape(found[0], 1 + found[1])
            if ((chances := rows[:, 0].view(np.float64)) < 0).any():  # Some were not explored.
                return None
            self._sums[name] = RepeatedSum(rows[:, 1:], chances, self._latest_error)
        if (total := self._sums[name].after(passes)) is None:
            return None
        self.error = max(self.error, total.error)
        rows = np.column_stack((total.chances.view(np.int64), total.values))
        return np.concatenate((total.values.shape, rows.ravel()))

    def _solve(self, switch: int, key: Words) -> Words | None:
        if self._depth == len(self._explorers):
            merging = not self._fractions
            self._explorers.append(Explorer(self._machine, _MOST_NODES, _MOST_BYTES, merging))
        explorer = self._explorers[self._depth]
        self._depth += 1
        try:
            explorer.begin(switch, key.ctypes.data + 8)
            flow = self._explored(explorer)
        except TooLarge:
            return None
        finally:
            self._depth -= 1
        if flow is None or flow.never_ends or flow.unexplored > _NEGLIGIBLE:
            return None
        graph, width = flow.graph, len(self._machine.model.helpers[switch].returns)
        chances = self._chances(flow)
        words = graph.records.figures.view(np.int64).reshape(len(chances), width)
        rows = np.column_stack((chances.view(np.int64), words))[chances > 0]
        lost = [float_bits(-flow.unexplored), *[0] * width] if flow.unexplored else []
        self.states += len(graph)
        return np.concatenate(
            ([len(rows) + bool(lost), width], rows.ravel(), lost), dtype=np.int64, casting="unsafe"
        )

    def _explored(self, explorer: Explorer) -> Flow | None:
        until = _FIRST_CHECK
        while True:
            if any(map(is_fatal, explorer.explore(until, self.provide))):
                return None
            if explorer.explored in (until, explorer.nodes):
                graph = explorer.graph()
                flow = Flow(
                    graph, MarkovChain(graph.first, graph.targets, graph.weights), self.error
                )
                if explorer.explored == explorer.nodes or flow.unexplored < _NEGLIGIBLE:
                    return flow
                until *= 4

    def _chances(self, flow: Flow) -> Any:
        terminals = flow.graph.terminals
        chances = flow.visits[terminals]
        reached = chances > 1e-300
        self._latest_error = float((flow.errors[terminals][reached] / chances[reached]).max())
        self.error = max(self.error, self._latest_error)
        if self._fractions and not flow.unexplored:
            from oddsmith.engines.exact.rationals import ExactFlow, NoFraction

            try:
                visits = ExactFlow(flow.graph, flow.chain, self.exact).visits
            except NoFraction:
                return chances
            exact = [visits[node] for node in terminals.tolist()]
            chances = np.array([int(each.p) / int(each.q) for each in exact])
            self.exact |= zip(chances.tolist(), exact)
        return chances
