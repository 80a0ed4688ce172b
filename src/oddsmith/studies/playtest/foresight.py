"""Measures how well players can foresee the end of a game from the round and the standings.

A small regression tree (CART) stands in for the player. It is cross-fitted: each half of the games
is forecast by a tree that was grown on the other half, so overfitting cannot pass for foresight.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    exceeds,
    mean_of,
    share_of,
)
from oddsmith.studies.playtest.rounds import Rounds

_WARNED_CHANCE = 0.2
_MAX_UNWARNED = 0.5
_FEWEST_GAMES, _SHORTEST = 2 * MIN_GAMES, 3
_TREE_DEPTH, _BINS, _SMALLEST_LEAF, _MOST_ROWS = 6, 64, 15, 60_000
# A split must cut the squared error by this many variances, which the best of many splits of pure
# noise does not.
_LEAST_GAIN = 12.0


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
    features, left = _features(rounds), rounds.counts[rounds.game] - rounds.number
    halfway, notice = median // 2, max(1, round(median / 10))
    middle = (rounds.number == halfway) & (left > 0)
    lengths = _forecasts(features, left.astype(float), rounds.game, middle, middle)
    miss = mean_of(np.abs(lengths - left[middle])).clipped(0, np.inf)
    soon = _forecasts(features, (left <= notice).astype(float), rounds.game, left > 0, left == 1)
    unwarned = np.append(soon < _WARNED_CHANCE, np.ones((rounds.counts == 1).sum(), dtype=bool))
    return Foresight(halfway, miss, notice, share_of(unwarned))


def foresight_claims(found: Foresight | None) -> list[Claim]:
    if found is None:
        return []
    return [exceeds("sudden_end", found.unwarned, _MAX_UNWARNED, notice=found.notice)]


def _features(rounds: Rounds) -> Words:
    """What players can read off the standings, each column quantised to at most `_BINS` levels."""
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
        if len(edges) > _BINS:
            edges = np.unique(np.sort(column)[np.arange(_BINS) * len(column) // _BINS])
        levels.append(np.searchsorted(edges, column, side="right") - 1)
    return np.column_stack(levels)


def _forecasts(
    features: Words, target: Floats, game: Words, trainable: Flags, test: Flags
) -> Floats:
    """Out-of-fold predictions for the `test` rows. Odd and even games are the two folds."""
    found = np.zeros(len(target))
    for half in (0, 1):
        train = np.flatnonzero(trainable & (game % 2 != half))[:_MOST_ROWS]
        if len(train):
            _fit_tree(
                features,
                target,
                train,
                np.flatnonzero(test & (game % 2 == half)),
                found,
                _TREE_DEPTH,
            )
    return found[test]


def _fit_tree(
    features: Words, target: Floats, train: Words, test: Words, found: Floats, depth: int
) -> None:
    """Grows a tree greedily on the `train` rows, and puts its predictions for `test` in `found`."""
    values = target[train]
    found[test] = values.mean()
    if not depth or not len(test):
        return
    best, split = _LEAST_GAIN * values.var(), None
    for feature, levels in enumerate(features[train].T):
        below = np.cumsum(np.bincount(levels))
        above = len(values) - below
        sums = np.cumsum(np.bincount(levels, values - values.mean()))
        gains = sums**2 * len(values) / (below * above).clip(1)
        gains[np.minimum(below, above) < _SMALLEST_LEAF] = 0
        if gains.max() > best:
            best, split = gains.max(), (feature, gains.argmax())
    if split is not None:
        for side in (True, False):
            parts = (rows[(features[rows, split[0]] <= split[1]) == side] for rows in (train, test))
            _fit_tree(features, target, next(parts), next(parts), found, depth - 1)
