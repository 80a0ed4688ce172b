"""Analyses a round robin's payoff matrix: dominant strategies, cycles and the Nash equilibrium."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, Claim, Estimate, Finding, share

_LEAST_SCORE = 0.52
_RESAMPLES, _MOST_CYCLES = 120, 3

Scores = dict[tuple[int, int], Estimate]


@dataclass(frozen=True)
class Matchups:
    strategies: list[str]
    matrix: list[list[Estimate | None]]  # The row's share of the wins against the column.
    games: int  # For each pair.
    mix: list[Estimate] | None  # None if no strategy is known to beat another.


def matchups_of(names: list[str], scores: Scores, games: int, rng: np.random.Generator) -> Matchups:
    """`scores` has each pair once."""
    both = _both_ways(scores)
    everyone = range(len(names))
    matrix = [[both.get((row, column)) for column in everyone] for row in everyone]
    differ = any(each.p_above(0.5) * len(both) < FAMILY_ALPHA for each in both.values())
    return Matchups(names, matrix, games, _mix(len(names), scores, rng) if differ else None)


def matchup_claims(found: Matchups) -> list[Claim]:
    """That one strategy beats all, that one loses to all, and that some form a cycle."""
    names, count = found.strategies, len(found.strategies)
    scores = {
        (row, column): each
        for row, cells in enumerate(found.matrix)
        for column, each in enumerate(cells)
        if each
    }

    def claim(kind: str, pairs: list[tuple[int, int]], picks: int, **about: object) -> Claim:
        """That the first of every pair beats the second, corrected for `picks` candidates."""
        closest = min(pairs, key=lambda pair: scores[pair].value)
        about |= {"closest": [names[each] for each in closest]}
        p_value = picks * max(scores[pair].p_above(0.5) for pair in pairs)
        finding = Finding(kind, scores[closest], about, flaw=kind != "cycle")
        return Claim(finding, p_value, scores[closest].value >= _LEAST_SCORE)

    best, worst = [], []
    for one, name in enumerate(names):
        others = [each for each in range(count) if each != one]
        best.append(claim("dominant_strategy", [(one, each) for each in others], count, bot=name))
        worst.append(claim("losing_strategy", [(each, one) for each in others], count, bot=name))
    claims = [min(each, key=lambda it: it.p_value) for each in [best, worst][: count - 1]]
    beats = {
        pair
        for pair, each in scores.items()
        if each.value >= _LEAST_SCORE and each.p_above(0.5) * len(scores) < FAMILY_ALPHA
    }
    for cycle in _shortest_cycles(beats)[:_MOST_CYCLES]:
        pairs = list(pairwise([*cycle, cycle[0]]))
        claims.append(claim("cycle", pairs, len(scores), bots=[names[each] for each in cycle]))
    return claims


def equilibrium(edges: Floats) -> Floats:
    """A Nash equilibrium of the symmetric zero-sum game in which i gains `edges[i, j]` from j.

    It is a feasible point of a linear programme: a mix against which no strategy gains.
    """
    from scipy.optimize import linprog

    count = len(edges)
    unbeaten = np.flatnonzero((edges + np.eye(count) > 0).all(axis=1))
    if len(unbeaten):
        return np.eye(count)[unbeaten[0]]  # type: ignore[no-any-return]
    solved = linprog(
        np.zeros(count), A_ub=edges, b_ub=np.zeros(count), A_eq=np.ones((1, count)), b_eq=[1.0]
    )
    return np.asarray(solved.x, dtype=np.float64).clip(0, 1)


def _both_ways(scores: Scores) -> Scores:
    back = {(b, a): share(1 - each.value, each.trials or 1) for (a, b), each in scores.items()}
    return scores | back


def _mix(count: int, scores: Scores, rng: np.random.Generator) -> list[Estimate]:
    """The equilibrium, with intervals from a parametric bootstrap of the scores."""

    def solved(noise: float) -> Floats:
        edges = np.zeros((count, count))
        for a, b in combinations(range(count), 2):
            edges[a, b] = scores[a, b].value - 0.5 + noise * rng.normal(0, scores[a, b].error)
        return equilibrium(edges - edges.T)

    mix = solved(0.0).tolist()
    lows, highs = np.percentile([solved(1.0) for _ in range(_RESAMPLES)], [2.5, 97.5], axis=0)
    return [
        Estimate(each, (min(each, float(low)), max(each, float(high))))
        for each, low, high in zip(mix, lows, highs)
    ]


def _shortest_cycles(beats: set[tuple[int, int]]) -> list[list[int]]:
    """By breadth-first search. Each cycle starts at its lowest member, so it is found once."""
    paths = [list(pair) for pair in sorted(beats) if pair[0] < pair[1]]
    while paths:
        if closed := [path for path in paths if (path[-1], path[0]) in beats]:
            return closed
        paths = [
            [*path, loser]
            for path in paths
            for winner, loser in sorted(beats)
            if winner == path[-1] and loser > path[0] and loser not in path
        ]
    return []
