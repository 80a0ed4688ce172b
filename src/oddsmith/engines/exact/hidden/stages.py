"""Backward induction, for a game whose only secret is the other side's simultaneous move.

Its players need no memory (Shapley, 1953), so it is solved by states, which are far fewer than its
histories. A stage is a leader's choice, and the other side's reply in ignorance of it.
"""

import time
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Words
from oddsmith.engines.exact.graph import edges_from
from oddsmith.engines.exact.hidden.linear import MOST_SECONDS, matrix_games
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy


class Stages:
    def __init__(self, occupancy: Occupancy) -> None:
        self._occupancy, self._steps = occupancy, occupancy.steps()
        self._counts = np.diff(self._steps.first)
        self._movers = np.where(occupancy.view_of >= 0, occupancy.sides[occupancy.view_of], -1)
        self._levels = self._in_levels()
        self._leads = self._leaders()
        self.depth = len(self._levels)

    def _edges(self, nodes: Words) -> tuple[Words, Words]:
        return edges_from(self._steps.first, nodes)

    def _in_levels(self) -> list[Words]:
        """The nodes that have edges, each in a later level than all that lead to it."""
        waiting = np.bincount(self._steps.targets, minlength=len(self._counts))
        nodes, levels = np.flatnonzero(waiting == 0), []
        while len(nodes := nodes[self._counts[nodes] > 0]):
            levels.append(nodes)
            met, times = np.unique(self._steps.targets[self._edges(nodes)[0]], return_counts=True)
            waiting[met] -= times
            nodes = met[waiting[met] == 0]
        return levels

    def _leaders(self) -> Any:
        leads, follows = np.zeros((2, len(self._counts)), bool)
        for level in self._levels:
            if len(nodes := level[(self._movers[level] >= 0) & ~follows[level]]):
                edges, starts = self._edges(nodes)
                targets = self._steps.targets[edges]
                leads[nodes] = (
                    _all_alike(self._occupancy.view_of[targets], starts)
                    & ~_all_alike(targets, starts)
                    & (self._movers[targets[starts[:-1]]] == 1 - self._movers[nodes])
                )
                follows[targets[np.repeat(leads[nodes], np.diff(starts))]] = True
        return leads

    def _cells(self, nodes: Words) -> Words:
        """Where the options of these choices are in an array of mixes."""
        return edges_from(self._occupancy.cells, self._occupancy.view_of[nodes] + 1)[0]

    def _matrices(self, leaders: Words) -> tuple[Words, Words, Words, Words]:
        """The row, the column and the outcome of each pair of moves, and one follower a stage."""
        edges, starts = self._edges(leaders)
        followers = self._steps.targets[edges]
        replies, firsts = self._edges(followers)
        rows = np.repeat(np.arange(len(edges)), np.diff(firsts))
        widths = self._counts[followers[starts[:-1]]]
        shifts = np.repeat(np.cumsum(widths) - widths, np.diff(starts)) - firsts[:-1]
        columns = np.arange(len(rows)) + shifts[rows]
        return rows, columns, self._steps.targets[replies], followers[starts[:-1]]

    def _fold(self, fold: np.ufunc, nodes: Words, values: AnyArray, times: Any = 1) -> AnyArray:
        edges, starts = self._edges(nodes)
        folded: AnyArray = fold.reduceat(values[self._steps.targets[edges]] * times, starts[:-1])
        return folded

    def _chance(self, level: Words, values: AnyArray) -> None:
        nodes = level[self._movers[level] < 0]
        values[nodes] = self._fold(
            np.add, nodes, values, self._steps.weights[self._edges(nodes)[0]]
        )

    def mixes(self, payoffs: AnyArray) -> AnyArray:
        """Optimal if the game is of this kind, which `bounds` tells. `payoffs` are by node."""
        values, deadline = payoffs.copy(), time.monotonic() + MOST_SECONDS
        mixes = np.ones(self._occupancy.cells[-1], np.longdouble)
        is_staged = np.zeros(len(self._occupancy.sizes), bool)
        for level in reversed(self._levels):
            self._chance(level, values)
            for side, sign in enumerate((1, -1)):
                nodes = level[self._movers[level] == side]
                values[nodes] = self._fold((np.maximum, np.minimum)[side], nodes, values)
                alone = nodes[~is_staged[self._occupancy.view_of[nodes]]]
                mixes[self._cells(alone)] = self._first_best(alone, values)
                if len(leaders := nodes[self._leads[nodes]]):
                    rows, columns, outcomes, followers = self._matrices(leaders)
                    shapes = self._counts[leaders], self._counts[followers]
                    entries = rows, columns, sign * values[outcomes]
                    worth, *found = matrix_games(entries, shapes, deadline - time.monotonic())
                    values[leaders] = sign * worth
                    for movers, chances in zip((leaders, followers), found):
                        mixes[self._cells(movers)] = chances
                        is_staged[self._occupancy.view_of[movers]] = True
        return mixes

    def _first_best(self, nodes: Words, values: AnyArray) -> AnyArray:
        edges, starts = self._edges(nodes)
        is_best = values[self._steps.targets[edges]] == np.repeat(values[nodes], np.diff(starts))
        bests, chances = np.flatnonzero(is_best), np.zeros(len(edges))
        chances[bests[np.searchsorted(bests, starts[:-1])]] = 1
        return chances

    def bounds(self, mixes: AnyArray, payoffs: AnyArray) -> tuple[Any, Any]:
        """As a `Form`'s. They hold in any game, as nobody can know more than these replies do."""
        return -self._best_reply(1, mixes, -payoffs), self._best_reply(0, mixes, payoffs)

    def _best_reply(self, side: int, mixes: AnyArray, payoffs: AnyArray) -> Any:
        """For a side that knows the whole state, except the move of a leader that it follows."""
        values = payoffs.copy()
        for level in reversed(self._levels):
            self._chance(level, values)
            own, others = (level[self._movers[level] == each] for each in (side, 1 - side))
            values[own] = self._fold(np.maximum, own, values)
            values[others] = self._fold(np.add, others, values, mixes[self._cells(others)])
            if len(leaders := others[self._leads[others]]):
                rows, columns, outcomes, followers = self._matrices(leaders)
                widths = self._counts[followers]
                replies = np.zeros(widths.sum(), np.longdouble)
                np.add.at(replies, columns, mixes[self._cells(leaders)][rows] * values[outcomes])
                values[leaders] = np.maximum.reduceat(replies, np.cumsum(widths) - widths)
        return values[0]


def _all_alike(values: Words, starts: Words) -> Any:
    return np.minimum.reduceat(values, starts[:-1]) == np.maximum.reduceat(values, starts[:-1])
