"""Descriptive statistics of the lead: how often it wins, changes and is overturned.

Also measures how long an eliminated player waits for the game to end.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    exceeds,
    mean_of,
    share_of,
)
from oddsmith.studies.playtest.rounds import NOBODY, Rounds

_MOST_POINTS, _RARE_ROUND = 60, 0.05
_LONG_WAIT = 1 / 3


@dataclass(frozen=True)
class Leads:
    by_round: dict[int, Estimate]  # The chance that the leader after that round wins.
    fair: float  # A side's chance with nothing known.
    changes: Estimate
    comebacks: Estimate | None  # Won by a side that was behind at halfway.
    from_last: Estimate | None  # The same from last place, where there are three sides or more.


@dataclass(frozen=True)
class Waiting:
    """For the first seat out of each game. A game in which nobody waits counts as 0."""

    share: Estimate
    rounds: Estimate


def scores_are_reversed(rounds: Rounds) -> bool:
    """Whether the side that ends with the highest score wins clearly less than its share."""
    last = rounds.rows_at(rounds.counts)
    last = last[(rounds.leader[last] != NOBODY) & rounds.winners.any(axis=1)]
    if len(last) < MIN_GAMES:
        return False
    return share_of(rounds.leader_wins[last]).ci95[1] < float(rounds.winners.mean()) / 2


def leads_of(rounds: Rounds) -> Leads | None:
    led = rounds.leader != NOBODY
    if not led.any():
        return None
    game, leader = rounds.game[led], rounds.leader[led]
    moved = (game[1:] == game[:-1]) & (leader[1:] != leader[:-1])
    changes = np.bincount(game[1:][moved], minlength=len(rounds.counts))
    return Leads(
        _by_round(rounds),
        float(rounds.winners.mean()),
        mean_of(changes).clipped(0, np.inf),
        *_comebacks(rounds),
    )


def waiting_of(rounds: Rounds) -> Waiting | None:
    # A seat that is out in a round's standings sits out the next.
    waits = rounds.seats_out.any(axis=1) & (rounds.number < rounds.counts[rounds.game])
    if not waits.any():
        return None
    idle = [rounds.game[waits & out] for out in rounds.seats_out.T]
    longest = np.max([np.bincount(each, minlength=len(rounds.counts)) for each in idle], axis=0)
    return Waiting(
        mean_of(longest / rounds.counts).clipped(0, 1), mean_of(longest).clipped(0, np.inf)
    )


def waiting_claims(waiting: Waiting | None) -> list[Claim]:
    if waiting is None:
        return []
    return [exceeds("sitting_out", waiting.share, _LONG_WAIT, rounds=waiting.rounds)]


def _by_round(rounds: Rounds) -> dict[int, Estimate]:
    """The leader's win rate after each round, among the games that go on past that round.

    A game's last round is left out, since its leader has simply won.
    """
    going = (rounds.leader != NOBODY) & (rounds.number < rounds.counts[rounds.game])
    numbers, wins = rounds.number[going], rounds.leader_wins[going]
    enough = max(MIN_GAMES, _RARE_ROUND * len(rounds.counts))
    reached = np.flatnonzero(np.bincount(numbers) >= enough)
    shown = reached[:: len(reached) // _MOST_POINTS + 1]
    return {int(number): share_of(wins[numbers == number]) for number in shown}


def _comebacks(rounds: Rounds) -> tuple[Estimate | None, Estimate | None]:
    judged = (rounds.counts > 1) & rounds.winners.any(axis=1)
    if judged.sum() < MIN_GAMES:
        return None, None
    rows = rounds.rows_at(rounds.counts // 2)[judged]
    scores, live, winners = rounds.scores[rows], rounds.live[rows], rounds.winners[judged]
    best_winner = np.where(winners, scores, -np.inf).max(axis=1)
    behind = best_winner < np.where(live, scores, -np.inf).max(axis=1)
    last = behind & (best_winner <= np.where(live, scores, np.inf).min(axis=1))
    return share_of(behind), share_of(last) if scores.shape[1] > 2 else None
