"""The sequence form (Koller, Megiddo and von Stengel, 1994), with players who forget nothing."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Flags, Words
from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.graph import edges_from
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy, Steps
from oddsmith.engines.exact.hidden.sides import Side, Spots
from oddsmith.engines.exact.kernels.stepping import ENDED

ONE = np.longdouble(1)
MOST_SEQUENCES = 1_000_000
LONGEST_GAME = 10_000
_NEGLIGIBLE = 1e-30


class SequenceForm:
    """Every way that the game ends, as a sequence for each side, a terminal and a chance."""

    def __init__(self, occupancy: Occupancy, most_histories: int) -> None:
        self.occupancy, self._most_histories = occupancy, most_histories
        self.lost = 0.0  # At least the chance of the plays that were not followed to their end.
        self.depth = self._histories = 0
        self._spots = Spots(occupancy), Spots(occupancy)

    @cached_property
    def sides(self) -> list[Side]:
        """To be read once unrolling has ended, or failed."""
        return [spots.side() for spots in self._spots]

    @cached_property
    def forgets(self) -> bool:
        return any(len(side.repeated_spots()) for side in self.sides)

    def unroll(self, steps: Steps, one: Any, played: Sequence[Flags] = ()) -> None:
        """Follow all plays a step at a time. Those that no side can tell apart are merged."""
        roles, ends = self.occupancy.graph.roles, []
        nodes, pairs, chances = np.zeros(1, np.int64), np.zeros((2, 1), np.int64), np.full(1, one)
        while len(nodes):
            has_ended = roles[nodes] == ENDED
            ends.append((nodes[has_ended], pairs[:, has_ended].T, chances[has_ended]))
            counts = steps.first[nodes + 1] - steps.first[nodes]
            goes_on = counts > 0
            if played:
                goes_on &= played[0][pairs[0]] | played[1][pairs[1]]
            else:
                goes_on &= chances > _NEGLIGIBLE
                self.lost += float(chances[~goes_on & ~has_ended].sum())
                self._count(int(counts[goes_on].sum()))
            nodes, pairs, chances = nodes[goes_on], pairs[:, goes_on], chances[goes_on]
            nodes, pairs, chances = _merged(*self._step(steps, nodes, pairs, chances))
        self.ends, pairs, self.chances = map(np.concatenate, zip(*ends))
        self.sequences: Words = np.ascontiguousarray(pairs.T)

    def retraced(self, steps: Steps, one: Any, played: Sequence[Flags]) -> "SequenceForm":
        """With other numbers, and only as far as either side keeps to its `played` sequences."""
        form = copy(self)
        form.unroll(steps, one, played)
        return form

    def _count(self, histories: int) -> None:
        self.depth, self._histories = self.depth + 1, self._histories + histories
        if self.depth > LONGEST_GAME:
            raise NoEquilibrium(
                f"This game can go on for more than {LONGEST_GAME:,} rolls and choices, and an "
                "equilibrium needs a game that ends. Give the game a turn limit."
            )
        if self._histories > self._most_histories:
            raise NoEquilibrium(
                "The model is too large to solve: it has more than "
                f"{self._most_histories:,} histories (--max-states, --max-memory)."
            )
        if sum(spots.size for spots in self._spots) > MOST_SEQUENCES:
            raise NoEquilibrium(
                "The model is too large to solve: the situations that its players can tell "
                f"apart have more than {MOST_SEQUENCES:,} options in all."
            )

    def _step(
        self, steps: Steps, nodes: Words, pairs: Words, chances: AnyArray
    ) -> tuple[Words, Words, AnyArray]:
        edges, starts = edges_from(steps.first, nodes)
        rows = np.repeat(np.arange(len(nodes)), np.diff(starts))
        views, following = self.occupancy.view_of[nodes], pairs[:, rows]
        movers = np.where(views >= 0, self.occupancy.sides[views], -1)
        for side, spots in enumerate(self._spots):
            if (deciding := movers == side).any():
                firsts = spots.starts(views[deciding], pairs[side, deciding])
                shifts = np.repeat(firsts - starts[:-1][deciding], np.diff(starts)[deciding])
                chosen = np.flatnonzero(deciding[rows])
                following[side, chosen] = chosen + shifts
        return steps.targets[edges], following, chances[rows] * steps.weights[edges]

    def plans(self, mixes: AnyArray) -> list[AnyArray]:
        return [side.plan(mixes[side.cells]) for side in self.sides]

    def best_values(self, side: int, plans: Sequence[AnyArray], payoffs: AnyArray) -> AnyArray:
        """What each of the side's sequences gains at best, against the other's plan.

        `payoffs` are side 0's, one an end. The values are in the side's own favour.
        """
        plan, answered = plans[1 - side], self.sequences[1 - side]
        rows = np.flatnonzero(plan.astype(bool)[answered])
        amounts = plan[answered[rows]] * self.chances[rows] * payoffs[rows]
        gains = np.full(self.sides[side].size, 0 * plan[0])
        np.add.at(gains, self.sequences[side][rows], -amounts if side else amounts)
        return self.sides[side].best_values(gains)

    def reach(self, side: int, plans: Sequence[AnyArray]) -> AnyArray:
        """For each sequence, how likely chance and the other side are to allow it."""
        one = plans[side][0]
        return self.best_values(side, plans, np.full(len(self.ends), -one if side else one))

    def bounds(self, plans: Sequence[AnyArray], payoffs: AnyArray) -> tuple[Any, Any]:
        """What side 0's plan is sure of, and the most that side 1's plan gives away."""
        return -self.best_values(1, plans, payoffs)[0], self.best_values(0, plans, payoffs)[0]


def _merged(nodes: Words, pairs: Words, chances: AnyArray) -> tuple[Words, Words, AnyArray]:
    if not len(nodes):
        return nodes, pairs, chances
    both = pairs[0] << 32 | pairs[1]
    order = np.lexsort((both, nodes))
    differs = (np.diff(nodes[order]) != 0) | (np.diff(both[order]) != 0)
    firsts = np.flatnonzero(np.concatenate(([True], differs)))
    return nodes[order[firsts]], pairs[:, order[firsts]], np.add.reduceat(chances[order], firsts)
