"""Optimal values and choices in a turn-based stochastic game with two sides.

The maximiser must end the game, so values start from a lower bound and only rise: passing for ever
is never taken for best play. Strongly connected components are solved in reverse topological order
by value iteration, in `kernels/games.py`. One that converges too slowly is solved here by policy
iteration.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.kernels import BoundKernel
from oddsmith.engines.arrays import Floats, Indices, Words
from oddsmith.engines.exact.chain import Factors, MarkovChain, positions_in
from oddsmith.engines.exact.graph import edges_from
from oddsmith.engines.exact.kernels import games
from oddsmith.engines.exact.kernels.games import CHANCE, EPSILON, MAXIMISER, MINIMISER

NEVER_ENDS = -1e100  # With a counter as the goal, the value of a game that cannot end.
NO_HOPE = NEVER_ENDS * 1e-50
_MOST_ROUNDS = 1000
_DEEP = 1000  # Past this, the worst payoff is too coarse a measure of every node's rounding.


class Unbounded(Exception):
    """The maximiser can gain for ever."""


@dataclass(frozen=True)
class OptimalPlay:
    values: Floats
    picks: Indices  # For each node of a choice, the edge that is taken.
    depths: Floats  # The size of the losses that each value nets off.


def best_play(
    chain: MarkovChain,
    movers: NDArray[np.uint8],
    payoffs: Floats,
    rewards: Floats | None,
    endless: float = NEVER_ENDS,
) -> OptimalPlay:
    """`payoffs` has the value of each node with no edges, and 0 for the others."""
    floor = float(payoffs.min(initial=0.0))
    is_deep = floor < -_DEEP
    depths = np.maximum(-payoffs, 1.0) if is_deep else np.broadcast_to(-floor, chain.size)
    play = OptimalPlay(payoffs.copy(), np.zeros(chain.size, np.int32), depths)
    game: Any = games.StochasticGame._make(
        [
            *(chain.edges, chain.components, movers),
            *(np.zeros(1) if rewards is None else rewards, rewards is not None),
            *(play.values, play.picks, *np.zeros((3, chain.size), np.uint8)),
            *(floor, 0.0 if rewards is None else endless),
            *(depths if is_deep else np.zeros(1), is_deep, np.empty(chain.size)),
        ]
    )
    component, solved, kernel = 0, -1, BoundKernel(games.solve, game)
    while (component := kernel.run(component, chain.count, solved, items=chain.work)) >= 0:
        _PolicyIteration(chain, chain.members(component), movers, rewards, play, floor).solve()
        solved = component
    return play


class _PolicyIteration:
    """Policy iteration on one component: the maximiser improves against the full best response."""

    def __init__(
        self,
        chain: MarkovChain,
        nodes: Words,
        movers: NDArray[np.uint8],
        rewards: Floats | None,
        play: OptimalPlay,
        floor: float,
    ) -> None:
        self._nodes, self._play, self._floor, self._movers = nodes, play, floor, movers[nodes]
        edges, self._starts = edges_from(chain.first, nodes)
        self._rows = np.repeat(np.arange(len(nodes)), np.diff(self._starts))
        self._targets, self._chances = chain.targets[edges], chain.weights[edges]
        self._inner = positions_in(nodes, self._targets)
        self._rewards = np.zeros(len(edges)) if rewards is None else rewards[edges]
        offsets = np.where(self._movers == CHANCE, 0, play.picks[nodes] - chain.first[nodes])
        self._picks = self._starts[:-1] + offsets

    def solve(self) -> None:
        for _ in range(_MOST_ROUNDS):
            stalled = self._stalled()
            if stalled.any() and not (self._movers == MINIMISER).any():
                raise Unbounded
            for _ in range(_MOST_ROUNDS):
                self._evaluate(stalled)
                if not self._improve(MINIMISER, -1.0):
                    break
            if not self._improve(MAXIMISER, 1.0):
                break
        if self._floor < -_DEEP:
            self._play.depths[self._nodes] = self._depth()

    def _depth(self) -> float:
        exits = self._targets[(self._weights() > 0) & (self._inner < 0)]
        return float(self._play.depths[exits].max(initial=min(1.0, -self._floor)))

    def _weights(self) -> Floats:
        weights = np.where(self._movers[self._rows] == CHANCE, self._chances, 0.0)
        weights[self._picks[self._movers != CHANCE]] = 1.0
        return weights

    def _stalled(self) -> NDArray[np.bool_]:
        """Where the minimiser, or nobody at all, can keep the maximiser's picks from leaving."""
        opposing = self._movers == MINIMISER
        used = (self._weights() > 0) | opposing[self._rows]
        needed = np.where(opposing, np.diff(self._starts), 1)
        needed -= np.bincount(self._rows[used & (self._inner < 0)], minlength=len(needed))
        entering = np.flatnonzero(used & (self._inner >= 0))
        entering = entering[np.argsort(self._inner[entering])]
        bounds = np.searchsorted(self._inner[entering], np.arange(len(needed) + 1)).tolist()
        sources, left = self._rows[entering].tolist(), needed.tolist()
        free = np.flatnonzero(needed <= 0).tolist()
        for node in free:
            for source in sources[bounds[node] : bounds[node + 1]]:
                left[source] -= 1
                if left[source] == 0:
                    free.append(source)
        return np.array(left) > 0

    def _evaluate(self, stalled: NDArray[np.bool_]) -> None:
        values, moving = self._play.values, ~stalled
        values[self._nodes] = np.where(stalled, self._floor, 0.0)
        if moving.any():
            kept, weights = moving[self._rows], self._weights()
            gains = weights * (values[self._targets] + self._rewards)
            degrees = np.diff(self._starts)[moving]
            factors = Factors(self._nodes[moving], degrees, self._targets[kept], weights[kept])
            values[self._nodes[moving]] = factors.solve(
                np.add.reduceat(gains, self._starts[:-1])[moving]
            )

    def _improve(self, mover: int, sign: float) -> bool:
        worth = sign * (self._play.values[self._targets] + self._rewards)
        best = np.maximum.reduceat(worth, self._starts[:-1])
        noise = 4 * EPSILON * (np.abs(best) + self._depth())
        switching = (self._movers == mover) & (best - worth[self._picks] > noise)
        better = np.flatnonzero(switching[self._rows] & (worth == best[self._rows]))[::-1]
        self._picks[self._rows[better]] = better
        return bool(len(better))
