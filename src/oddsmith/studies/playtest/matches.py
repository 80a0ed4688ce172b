"""Plays bots against each other, to rank them and to measure how much skill matters.

Seats are rotated, so that an advantage of a seat cancels out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from oddsmith.compiler.contract import Bot
from oddsmith.engines.arrays import Floats
from oddsmith.engines.sample.cost import round_count
from oddsmith.studies.playtest.budget import RANDOM, BudgetedRunner, GameBatch, Lineup
from oddsmith.studies.playtest.evidence import (
    MIN_GAMES,
    Claim,
    Estimate,
    Finding,
    mean_of,
    score_of,
    share_of,
)
from oddsmith.studies.playtest.outcomes import Contest
from oddsmith.studies.playtest.strategies import Scores

MOST_GAMES = 10_000
_LEAST_GAP = 0.03
_NO_SKILL = 0.55


@dataclass(frozen=True)
class SkillStep:
    """One bot's result against another. `score` is its share of the wins, so 0.5 is level.

    In a co-operative game `against` is None, and `score` is the result with this bot in every seat.
    """

    bot: str
    against: str | None
    score: Estimate
    games: int


@dataclass(frozen=True)
class Rotation:
    games: int
    wins: dict[str, Estimate]  # For one seat of each bot, the best first.
    gap: Estimate  # From the first to the second.


def rotated(runner: BudgetedRunner, lineup: Lineup, steps: float) -> Rotation:
    """Plays the lineup in each of its cyclic shifts."""
    lineups = list(dict.fromkeys(lineup[at:] + lineup[:at] for at in range(len(lineup))))
    count = round_count(steps / runner.cost(lineup), MIN_GAMES, MOST_GAMES)
    plays = _play_all(runner, lineups, count)
    wins = {
        bot.name: np.concatenate([_seats_of(bot, each).mean(axis=1) for each in plays])
        for bot in dict.fromkeys(lineup)
    }
    order = sorted(wins, key=lambda name: -wins[name].mean())
    gap = mean_of(wins[order[0]] - wins[order[1]])
    return Rotation(len(wins[order[0]]), {name: score_of(wins[name]) for name in order}, gap)


def rotation_claims(found: Rotation | None) -> list[Claim]:
    if found is None:
        return []
    (best, wins), (second, theirs) = list(found.wins.items())[:2]
    about = {"bot": best, "next": second, "next_wins": theirs}
    p_value = found.gap.p_above(0) * len(found.wins) * (len(found.wins) - 1)
    finding = Finding("stronger_bot", wins, about, flaw=False)
    return [Claim(finding, p_value, found.gap.value >= _LEAST_GAP)]


def pair_scores(
    runner: BudgetedRunner, contest: Contest, bots: Sequence[Bot], steps: float, games: int | None
) -> tuple[Scores, int]:
    """A round robin: the score of each pair of bots, and the number of games a pair."""
    pairs = list(combinations(range(len(bots)), 2))
    if games is None:
        cost = sum(runner.cost(_split_lineups(contest, bots[a], bots[b])[0]) for a, b in pairs)
        games = round_count(steps / cost, 2 * MIN_GAMES, MOST_GAMES)
    played = {(a, b): _head_to_head(runner, contest, bots[a], bots[b], games) for a, b in pairs}
    return {pair: score_of(each) for pair, each in played.items()}, len(played[0, 1])


def skill_steps(
    runner: BudgetedRunner, contest: Contest, pairs: Sequence[tuple[Bot, Bot]], steps: float
) -> list[SkillStep]:
    """The result of each pair of bots whose games fit the budget."""
    if contest.is_shared:
        bots = dict.fromkeys([RANDOM, *(bot for pair in pairs for bot in pair)])
        ratings = [_team_step(runner, contest, bot, steps / len(bots)) for bot in bots]
        return [each for each in ratings if each]
    found = []
    for bot, against in pairs:
        lineup = _split_lineups(contest, bot, against)[0]
        if count := _affordable(runner, lineup, steps / len(pairs)):
            result = share_of_wins(runner, contest, bot, against, count)
            found.append(SkillStep(bot.name, against.name, *result))
    return found


def share_of_wins(
    runner: BudgetedRunner, contest: Contest, bot: Bot, against: Bot, count: int
) -> tuple[Estimate, int]:
    """Also gives the number of games, which is `count` rounded up to share the seats evenly."""
    scores = _head_to_head(runner, contest, bot, against, count)
    return score_of(scores), len(scores)


def team_score(runner: BudgetedRunner, contest: Contest, lineup: Lineup, count: int) -> Estimate:
    """In a co-operative game: the mean payoff, or how often it is won."""
    games = runner.play(lineup, runner.new_trials(count))
    return (mean_of if contest.has_payoffs else share_of)(contest.results(games))


def skill_claims(ratings: Sequence[SkillStep], experts: Sequence[str]) -> list[Claim]:
    """The claim that no bot beats random play.

    It needs a built-in expert among those tried, since a designer's own bot may just be weak.
    """
    tried = [each for each in ratings if each.against == RANDOM.name]
    if not any(each.bot in experts for each in tried):
        return []
    best = max(tried, key=lambda each: each.score.value)
    p_value = max(each.score.p_below(_NO_SKILL) for each in tried)
    return [Claim(Finding("all_luck", best.score, {"bot": best.bot}), p_value)]


def _affordable(runner: BudgetedRunner, lineup: Lineup, steps: float) -> int:
    """The games that `steps` pays for, or 0. It guesses first, as `cost` itself plays games."""
    if steps < MIN_GAMES * runner.guessed_cost(lineup) or steps < MIN_GAMES * runner.cost(lineup):
        return 0
    return round_count(steps / runner.cost(lineup), MIN_GAMES, MOST_GAMES)


def _team_step(
    runner: BudgetedRunner, contest: Contest, bot: Bot, steps: float
) -> SkillStep | None:
    lineup = runner.seating([bot])
    if not (count := _affordable(runner, lineup, steps)):
        return None
    return SkillStep(bot.name, None, team_score(runner, contest, lineup, count), count)


def _head_to_head(
    runner: BudgetedRunner, contest: Contest, bot: Bot, against: Bot, count: int
) -> Floats:
    """For each game, the share of its winners that `bot` played, or a half if it had none."""
    scores = []
    for play in _play_all(runner, _split_lineups(contest, bot, against), count):
        own, everyone = _seats_of(bot, play).sum(axis=1), play.games.winners.sum(axis=1)
        scores.append(np.where(everyone > 0, own / everyone.clip(1), 0.5))
    return np.concatenate(scores)


def _split_lineups(contest: Contest, first: Bot, second: Bot) -> list[Lineup]:
    """The sides alternate between two bots, in every way. Each bot has each seat equally often."""
    count = len(contest.sides)
    side_of = {seat: number for number, side in enumerate(contest.sides) for seat in side}
    lineups = (
        tuple(pair[(side_of[seat] + shift) % count % 2] for seat in sorted(side_of))
        for shift in range(count)
        for pair in ((first, second), (second, first))
    )
    return list(dict.fromkeys(lineups))


def _play_all(runner: BudgetedRunner, lineups: Sequence[Lineup], count: int) -> list[GameBatch]:
    each = -(-count // len(lineups))
    return [GameBatch(lineup, runner.play(lineup, runner.new_trials(each))) for lineup in lineups]


def _seats_of(bot: Bot, play: GameBatch) -> Floats:
    seats = [seat for seat, each in enumerate(play.lineup) if each == bot]
    return play.games.winners[:, seats].astype(np.float64)
