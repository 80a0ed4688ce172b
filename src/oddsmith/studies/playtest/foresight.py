"""How well the round and the standings tell players when the game will end.

A small regression tree makes the forecasts. Each half of the games is forecast from the other.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.studies.playtest.evidence import FEWEST, Claim, Estimate, exceeds, mean_of, share_of
from oddsmith.studies.playtest.rounds import Rounds

WARNED = 0.2
_MOSTLY = 0.5
_FEWEST_GAMES, _SHORTEST = 2 * FEWEST, 3
_DEPTH, _LEVELS, _SMALLEST_LEAF, _MOST_ROWS = 6, 64, 15, 60_000
_LEAST_GAIN = 12.0  # In variances of one row: more than the best of many chance splits gains.


@dataclass(frozen=True)
class Foresight:
    halfway: int
    miss: Estimate  # How many rounds a forecast of the length is out by, after round `halfway`.
    notice: int
    unwarned: Estimate  # Games whose last round began with the end unlikely within `notice` rounds.


def foresight_of(rounds: Rounds) -> Foresight | None:
    median = int(np.median(rounds.counts))
    if len(rounds.counts) < _FEWEST_GAMES or median < _SHORTEST:
        return None
    clues, left = _clues(rounds), rounds.counts[rounds.game] - rounds.number
    halfway, notice = median // 2, max(1, round(median / 10))
    middle = (rounds.number == halfway) & (left > 0)
    misses = _forecasts(clues, left.astype(np.float64), rounds.game, middle, middle) - left[middle]
    soon = _forecasts(clues, (left <= notice).astype(np.float64), rounds.game, left > 0, left == 1)
    unwarned = np.concatenate([soon < WARNED, np.ones((rounds.counts == 1).sum(), dtype=bool)])
    return Foresight(halfway, mean_of(np.abs(misses)).within(0, np.inf), notice, share_of(unwarned))


def foresight_claims(found: Foresight | None) -> list[Claim]:
    return [exceeds("sudden_end", found.unwarned, _MOSTLY, notice=found.notice)] if found else []


def _clues(rounds: Rounds) -> Words:
    """What the players can count, each as one of a few levels."""
    scores, live = rounds.scores, rounds.live
    ranked = np.sort(np.where(live, scores, -np.inf), axis=1)
    columns = [
        rounds.number,
        (~rounds.seats_out).sum(axis=1),
        ranked[:, -1],
        ranked[:, -min(2, scores.shape[1])],
        np.where(live, scores, np.inf).min(axis=1),
        scores.sum(axis=1),
        rounds.margin,
        scores.max(axis=1) / np.abs(scores).sum(axis=1).clip(1e-12),
    ]
    levels = []
    for column in columns:
        edges = np.unique(column)
        if len(edges) > _LEVELS:
            edges = np.unique(np.sort(column)[np.arange(_LEVELS) * len(column) // _LEVELS])
        levels.append(np.searchsorted(edges, column, side="right") - 1)
    return np.column_stack(levels)


def _forecasts(clues: Words, target: Floats, game: Words, taught: Flags, asked: Flags) -> Floats:
    found = np.zeros(len(target))
    for half in (0, 1):
        lessons = np.flatnonzero(taught & (game % 2 != half))[:_MOST_ROWS]
        if len(lessons):
            _grow(clues, target, lessons, np.flatnonzero(asked & (game % 2 == half)), found, _DEPTH)
    return found[asked]


def _grow(
    clues: Words, target: Floats, lessons: Words, asked: Words, found: Floats, depth: int
) -> None:
    values = target[lessons]
    found[asked] = values.mean()
    if not depth or not len(asked):
        return
    best, split = _LEAST_GAIN * values.var(), None
    for clue, levels in enumerate(clues[lessons].T):
        below = np.cumsum(np.bincount(levels))
        above = len(values) - below
        sums = np.cumsum(np.bincount(levels, values - values.mean()))
        gains = sums**2 * len(values) / (below * above).clip(1)
        gains[np.minimum(below, above) < _SMALLEST_LEAF] = 0
        if gains.max() > best:
            best, split = gains.max(), (clue, gains.argmax())
    if split is not None:
        for side in (True, False):
            parts = (rows[(clues[rows, split[0]] <= split[1]) == side] for rows in (lessons, asked))
            _grow(clues, target, next(parts), next(parts), found, depth - 1)
