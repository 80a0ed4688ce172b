"""Measures how games end: wins by seat, draws, length and difficulty, and the claims about them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.bots.games import Games
from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    Finding,
    exceeds,
    mean_of,
    normal_tail,
    share_of,
)

SEAT_POINTS, _SEAT_PART = 0.02, 0.1  # An edge matters from 2 points, or a tenth of a fair share.
_PAYOFF_SDS = 0.1
_MANY_DRAWS, _MANY_UNFINISHED, _NEARLY_NEVER = 0.1, 0.001, 0.02
_OVERLONG, _MANY_OVERLONG, _SHORTEST_JUDGED = 3, 0.05, 4
_STALLED, _SHORTEST_STALL = 20, 100
_MOST_BARS = 40


@dataclass(frozen=True)
class Contest:
    """Who plays against whom. A side is a seat, or a team whose seats always win together."""

    sides: tuple[tuple[int, ...], ...]
    has_payoffs: bool

    @property
    def is_shared(self) -> bool:
        """Whether the game is co-operative, or for one player."""
        return len(self.sides) == 1

    @property
    def seats(self) -> int:
        return sum(map(len, self.sides))

    def results(self, games: Games) -> Floats:
        """How well the players did in each game, where they share the result."""
        found = games.payoffs if self.has_payoffs else games.winners
        return np.asarray(found[:, 0], dtype=np.float64)


@dataclass(frozen=True)
class Length:
    unit: str
    mean: Estimate
    percentiles: dict[int, int]
    longest: int
    overlong: Estimate
    distribution: list[tuple[int, int, float]]  # From, to, and the share of games.


@dataclass(frozen=True)
class Outcomes:
    games: int
    wins: list[Estimate]
    payoffs: list[Estimate] | None
    draws: Estimate | None
    unfinished: Estimate
    length: Length | None


def contest_of(seen: Sequence[Games], returns: str) -> Contest:
    """Infers the teams: seats whose results are equal in every game seen.

    `returns` is what the model gives: "winner", "winners" or "payoffs".
    """
    results = np.concatenate(
        [(each.payoffs if returns == "payoffs" else each.winners)[each.finished] for each in seen]
    )
    seats = results.shape[1]
    alone = tuple((seat,) for seat in range(seats))
    if returns == "winner" or not len(results):
        return Contest(alone, returns == "payoffs")
    if returns == "payoffs" and np.ptp(results) == 0:
        return Contest(alone, True)
    teams: dict[object, list[int]] = {}
    for seat in range(seats):
        # Seats that never win have equal results too, but that does not make them a team.
        is_hopeless = results.any() and not results[:, seat].any()
        teams.setdefault(seat if is_hopeless else results[:, seat].tobytes(), []).append(seat)
    return Contest(tuple(map(tuple, teams.values())), returns == "payoffs")


def outcomes_of(games: Games, contest: Contest) -> Outcomes:
    done = games.finished
    has_payoffs = contest.has_payoffs and done.any()
    return Outcomes(
        len(games),
        [share_of(column) for column in games.winners.T],
        [mean_of(column) for column in games.payoffs[done].T] if has_payoffs else None,
        None if contest.is_shared else share_of(done & ~games.winners.any(axis=1)),
        share_of(~done),
        _length(games),
    )


def outcome_claims(games: Games, found: Outcomes, max_moves: int) -> list[Claim]:
    example = int(games.trials[games.finished.argmin()])
    cut_off = {"max_moves": max_moves, "example": example}
    claims = [exceeds("unfinished", found.unfinished, _MANY_UNFINISHED, **cut_off)]
    if found.games < MIN_GAMES:
        return claims
    if found.draws:
        claims.append(exceeds("draws", found.draws, _MANY_DRAWS))
    if (length := found.length) and length.percentiles[50] >= _SHORTEST_JUDGED:
        median = length.percentiles[50]
        about = {"median": median, "over": _OVERLONG * median, "unit": length.unit}
        claims.append(exceeds("drags", length.overlong, _MANY_OVERLONG, **about))
    return claims


def stall_claims(games: Games, at_random: Games, contest: Contest, bot: str) -> list[Claim]:
    """The claim that games are far longer than random ones, which is how a stalemate shows.

    It may never reach the move limit, since `learned` mixes in random moves once a game is stuck.
    """
    if contest.is_shared or games.finished.sum() < MIN_GAMES:
        return []
    usual = float(at_random.decisions.mean())
    length = mean_of(games.decisions[games.finished])
    return [
        exceeds("stalls", length, max(_SHORTEST_STALL, _STALLED * usual), bot=bot, random=usual)
    ]


def difficulty_claims(games: Games, contest: Contest, bot: str, is_good: bool) -> list[Claim]:
    """That a co-operative game is never lost, or never won. Only a good bot can show the latter."""
    if not contest.is_shared or contest.has_payoffs or games.finished.sum() < MIN_GAMES:
        return []
    wins = share_of(games.winners[games.finished, 0])
    too_hard = Claim(Finding("never_won", wins, {"bot": bot}), wins.p_below(_NEARLY_NEVER))
    return [exceeds("never_lost", wins, 1 - _NEARLY_NEVER, bot=bot), *[too_hard] * is_good]


def seat_claims(games: Games, contest: Contest, bot: str, leeway: float = 1.0) -> list[Claim]:
    """Tests for a seat advantage, in wins and in mean payoff, and keeps the stronger claim.

    `bot` must have played every seat. `leeway` scales the least edge that matters.
    """
    if contest.is_shared or games.finished.sum() < MIN_GAMES:
        return []
    firsts = [side[0] for side in contest.sides]
    wins = games.winners[games.finished][:, firsts]
    fair = float(wins.mean())
    tests = [("wins", wins.astype(np.float64), min(SEAT_POINTS, _SEAT_PART * fair))]
    if contest.has_payoffs:
        payoffs = games.payoffs[games.finished][:, firsts]
        tests.append(("payoff", payoffs, _PAYOFF_SDS * float(payoffs.std())))
    claims = []
    for measure, results, least in tests:
        edges = results - results.mean(axis=1, keepdims=True)
        means = edges.mean(axis=0)
        # Under the null hypothesis all seats have one variance, so it is pooled.
        error = math.sqrt(float((edges**2).mean()) / len(edges))
        largest = float(np.abs(means).max())
        figures = 1 if len(firsts) == 2 else len(firsts)
        p_value = 2 * normal_tail(largest / error) * figures * len(tests) if error else 1.0
        best, worst = int(means.argmax()), int(means.argmin())
        estimate = share_of if measure == "wins" else mean_of
        about = {
            "measure": measure,
            "seats": contest.sides[best],
            "worst_seats": contest.sides[worst],
            "worst": estimate(results[:, worst]),
            "fair": float(results.mean()),
            "bot": bot,
            "in_doubt": False,
            "of_finished": not games.finished.all(),
        }
        finding = Finding("seat_advantage", estimate(results[:, best]), about)
        claims.append(Claim(finding, p_value, largest >= leeway * least))
    return [min(claims, key=lambda each: (not each.matters, max(each.p_value, 1e-6)))]


def _length(games: Games) -> Length | None:
    rounds, decisions = games.rounds[games.finished], games.decisions[games.finished]
    unit, counts = ("round", rounds) if rounds.any() else ("decision", decisions)
    if not counts.any():
        return None
    marks = (5, 25, 50, 75, 95)
    found = np.percentile(counts, marks, method="inverted_cdf")
    percentiles = {mark: int(each) for mark, each in zip(marks, found)}
    first, last = int(counts.min()), int(np.percentile(counts, 99.5, method="inverted_cdf"))
    width = (last - first) // _MOST_BARS + 1
    bars = np.bincount((counts[counts <= last] - first) // width) / len(counts)
    return Length(
        unit,
        mean_of(counts),
        percentiles,
        int(counts.max()),
        share_of(counts > _OVERLONG * percentiles[50]),
        [
            (first + width * at, first + width * (at + 1) - 1, float(each))
            for at, each in enumerate(bars)
        ],
    )
