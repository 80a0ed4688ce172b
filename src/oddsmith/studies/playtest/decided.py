"""Estimates the round in which a game's result is no longer in doubt.

At each twentieth of a game, positions are binned by the size of the lead, and isotonic regression
gives each bin's chance that the leader wins. A game is decided at its first position whose bin goes
one way 19 times in 20. Intervals come from a Bayesian bootstrap over games.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.studies.playtest.evidence import Claim, Estimate, exceeds, gaussian
from oddsmith.studies.playtest.rounds import NOBODY, Rounds

_CERTAINTY = 0.95
_STAGES, _MOST_GROUPS, _GAMES_A_GROUP, _RESAMPLES = 20, 24, 40, 40
_FEWEST_GAMES = 2 * _GAMES_A_GROUP
_MUCH_LEFT, _FEWEST_LEFT = 0.4, 1.5


@dataclass(frozen=True)
class Decided:
    round: Estimate
    rounds_left: Estimate
    share_left: Estimate


def decided_of(rounds: Rounds, rng: np.random.Generator) -> Decided | None:
    """None if there are too few games, or a co-operative game is nearly always won or lost."""
    games, is_shared = len(rounds.counts), rounds.scores.shape[1] == 1
    if games < _FEWEST_GAMES or rounds.counts.max() < 2 or not rounds.winners.any():
        return None
    if is_shared and not 1 - _CERTAINTY < rounds.winners.mean() < _CERTAINTY:
        return None
    numbers = rounds.counts[:, None] * np.arange(1, _STAGES) // _STAGES
    rows = rounds.starts[:, None] + numbers.clip(1) - 1
    if is_shared:
        known, sizes = numbers > 0, rounds.scores[rows, 0]
        wins = np.broadcast_to(rounds.winners, rows.shape)
    else:
        known = (numbers > 0) & (rounds.leader[rows] != NOBODY)
        sizes, wins = rounds.margin[rows], rounds.leader_wins[rows]
    groups = np.column_stack([_lead_bins(*each) for each in zip(sizes.T, known.T)])

    def figures(weights: Floats) -> list[float]:
        sure = np.column_stack(
            [_is_decided(*each, weights, is_shared) for each in zip(groups.T, wins.T)]
        )
        at = np.where(sure, numbers, rounds.counts[:, None]).min(axis=1)
        left = rounds.counts - at
        return [
            float(np.average(each, weights=weights)) for each in (at, left, left / rounds.counts)
        ]

    # The bins' chances are refitted in each resample, so their noise is in the interval too.
    bootstrap = [figures(rng.exponential(size=games)) for _ in range(_RESAMPLES)]
    errors = np.std(bootstrap, axis=0, ddof=1).tolist()
    at, left, part = map(gaussian, figures(np.ones(games)), errors)
    return Decided(at, left.clipped(0, np.inf), part.clipped(0, 1))


def decided_claims(found: Decided | None) -> list[Claim]:
    if found is None:
        return []
    about = {"round": found.round, "rounds_left": found.rounds_left}
    claim = exceeds("foregone_conclusion", found.share_left, _MUCH_LEFT, **about)
    return [Claim(claim.finding, claim.p_value, found.rounds_left.value >= _FEWEST_LEFT)]


def _lead_bins(sizes: Floats, known: Flags) -> Words:
    """Quantile bins of the lead, numbered from 1. Bin 0 holds the positions that have no leader."""
    count = min(_MOST_GROUPS, int(known.sum()) // _GAMES_A_GROUP)
    if not count:
        return np.zeros(len(sizes), dtype=np.int64)
    edges = np.unique(np.sort(sizes[known])[np.arange(count) * known.sum() // count])
    return np.where(known, np.searchsorted(edges, sizes, side="right"), 0)


def _is_decided(groups: Words, wins: Flags, weights: Floats, is_shared: bool) -> Flags:
    """For each game at one stage, whether its bin's fitted chance is beyond `_CERTAINTY`."""
    won, counts = (np.bincount(groups, each)[1:].tolist() for each in (weights * wins, weights))
    chances = _isotonic(won, counts)
    sure = (chances >= _CERTAINTY) | (is_shared & (chances <= 1 - _CERTAINTY))
    found: Flags = np.concatenate([[False], sure])[groups]
    return found


def _isotonic(wins: list[float], counts: list[float]) -> Floats:
    """Each bin's win rate, made non-decreasing by the pool-adjacent-violators algorithm."""
    pools: list[tuple[float, float, int]] = []
    for won, count in zip(wins, counts):
        size = 1
        while pools and pools[-1][0] * count > won * pools[-1][1]:
            more = pools.pop()
            won, count, size = won + more[0], count + more[1], size + more[2]
        pools.append((won, count, size))
    return np.array([won / count for won, count, size in pools for _ in range(size)])
