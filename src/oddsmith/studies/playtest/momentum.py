"""Tests whether early leads last longer than they would if rounds were independent.

An early leader wins often in any race, simply because points add up. So the baseline is a
resampling test: the standings of an early round are continued both with the real gains, and with
each later round's gains drawn from other games. `lead_cause.py` then asks why a lead lasts.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Floats, Words
from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    Finding,
    mean_of,
    score_of,
    share_of,
)
from oddsmith.studies.playtest.rounds import NOBODY, Rounds

_SHUFFLES = 8
_MOST_STEPS, _LATE_QUANTILE, _RARE_SHARE = 60, 0.2, 0.02
_LEAST_EXCESS, _LEAST_WINS = 0.05, 0.1


@dataclass(frozen=True)
class Momentum:
    early: int
    late: int
    wins: Estimate  # The chance that the leader after round `early` wins.
    holds: Estimate  # The chance that it still leads after round `late`.
    baseline: Estimate  # The same, with the gains shuffled between games.
    excess: Estimate
    extra_gain: Estimate  # What a round pays a leader beyond what it pays that side anyway.


def momentum_of(rounds: Rounds, rng: np.random.Generator) -> Momentum | None:
    """None if the games are too short, or too few have an early leader."""
    whole = rounds_with_everyone(rounds)
    varies, median = bool(np.ptp(whole)), int(np.median(whole))
    # A last round that is cut short favours whoever ended the game, so `late` comes before most
    # games end.
    late = max(int(np.quantile(whole, _LATE_QUANTILE)) - 1, median // 2, 2) if varies else median
    stride = rows_a_round(rounds)
    late = max(late // stride, 2) * stride
    if median < 2 * stride:
        return None
    early = _early_round(rounds, whole, late, stride)
    if early is None:
        return None
    games = np.flatnonzero(whole > early)
    rows = rounds.starts[games] + early - 1
    leader = rounds.leader[rows]
    led = leader != NOBODY

    real = rounds.scores[rows].copy()
    shuffled = np.repeat(real[None], _SHUFFLES, axis=0)
    extra = np.zeros(len(games))
    step = ((late - early) // (stride * _MOST_STEPS) + 1) * stride
    for number in range(early, late, step):
        going = whole[games] > number
        before = rounds.starts[games[going]] + number - 1
        after = before + np.minimum(min(step, late - number), whole[games[going]] - number)
        gains = rounds.scores[after] - rounds.scores[before]
        # A finished game continues with other games' gains, which avoids survivorship bias.
        real[going] += gains
        real[~going] += gains[rng.integers(len(gains), size=(~going).sum())]
        shuffled += gains[rng.integers(len(gains), size=shuffled.shape[:2])]
        full = (rounds.number[after] < rounds.counts[games[going]]) | (not varies)
        if full.any():
            extra[np.flatnonzero(going)[full]] += extra_gains(
                gains[full], rounds.leader[before][full]
            )

    holds = _still_ahead(real, leader)[led]
    fair = np.mean([_still_ahead(each, leader)[led] for each in shuffled], axis=0)
    return Momentum(
        early,
        late,
        share_of(rounds.leader_wins[rows][led]),
        score_of(holds),
        score_of(fair),
        mean_of(holds - fair),
        mean_of(extra / (late - early)),
    )


def momentum_claims(found: Momentum | None, fair: float) -> list[Claim]:
    """Needs both that leads hold too often and that leaders gain more.

    Turn order can cause either alone. This is an intersection-union test, so it takes the larger
    p-value.
    """
    if found is None:
        return []
    about = {name: getattr(found, name) for name in ("early", "late", "holds", "baseline")}
    return [
        Claim(
            Finding("lasting_lead", found.wins, about),
            max(found.excess.p_above(0), found.extra_gain.p_above(0)),
            found.excess.value >= _LEAST_EXCESS and found.wins.value >= fair + _LEAST_WINS,
        )
    ]


def rows_a_round(rounds: Rounds) -> int:
    """1, or the number of seats if the game calls `standings()` after every turn.

    Such standings must be resampled a whole round at a time, or a seat could get two turns running.
    """
    moved = (np.diff(rounds.scores, axis=0) != 0).sum(axis=1)[rounds.number[1:] > 1]
    return rounds.seats_out.shape[1] if len(moved) and (moved > 1).mean() < _RARE_SHARE else 1


def rounds_with_everyone(rounds: Rounds) -> Words:
    """For each game, its rounds up to and including the first in which a side drops out."""
    playing = rounds.live[rounds.starts].any(axis=0)
    short = ~rounds.live[:, playing].all(axis=1)
    found = rounds.counts.copy()
    np.minimum.at(found, rounds.game[short], rounds.number[short])
    return found


def _early_round(rounds: Rounds, whole: Words, late: int, stride: int) -> int | None:
    """A third of the way, or the first round after that in which enough games have a leader."""
    for early in range(max(1, round(late / stride / 3)) * stride, late, stride):
        leaders = rounds.leader[rounds.starts[whole > early] + early - 1]
        if (leaders != NOBODY).sum() >= max(MIN_GAMES, len(leaders) / 5):
            return early
    return None


def extra_gains(gains: Floats, leader: Words) -> Floats:
    """The leader's gain less the others' mean gain, after removing each side's own mean.

    Its expectation is 0 if gains do not depend on who leads, however the seats differ.
    """
    residuals = gains - gains.mean(axis=0)
    own = residuals[np.arange(len(residuals)), leader]
    others = (residuals.sum(axis=1) - own) / (gains.shape[1] - 1)
    return np.where(leader != NOBODY, own - others, 0.0)


def _still_ahead(scores: Floats, leader: Words) -> Floats:
    """For each game, 1 if the early leader is first, with a tie sharing that evenly."""
    top = np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=1e-12, atol=0)
    found: Floats = top[np.arange(len(top)), leader] / top.sum(axis=1)
    return found
