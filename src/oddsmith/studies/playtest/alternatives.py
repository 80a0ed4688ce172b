"""What each option of one decision was worth: the game is played on from each, many times.

Every option meets the same luck, so the gaps between them are surer than their own intervals.
"""

from dataclasses import dataclass

import numpy as np

from oddsmith.compiler.contract import BotKind
from oddsmith.engines.bots.settings import setting
from oddsmith.engines.sample.cost import round_count
from oddsmith.studies.playtest.budget import MAIN_STEPS, RANDOM, SEARCHES, BudgetedRunner, Lineup
from oddsmith.studies.playtest.evidence import MIN_GAMES, Estimate, mean_of, share_of
from oddsmith.studies.playtest.plan import PlaytestPlan

_GAMES_WANTED, _MOST_GAMES = 200, 10_000  # For each option.


@dataclass(frozen=True)
class Alternative:
    wins: Estimate
    payoff: Estimate | None  # If the game returns payoffs.
    gain: Estimate  # Over the option that was taken: in payoff if there is one, and else in wins.


@dataclass(frozen=True)
class Alternatives:
    options: list[Alternative]
    games: int  # For each option.
    lineup: Lineup  # Who played on.
    unfinished: float


@dataclass(frozen=True)
class Move:
    game: int
    number: int
    seat: int
    options: int
    taken: int


def alternatives_to(
    runner: BudgetedRunner, plan: PlaytestPlan, lineup: Lineup, move: Move
) -> Alternatives:
    steps = (plan.effort or 1.0) * MAIN_STEPS / move.options
    then = _playing_on(runner, lineup, steps / (plan.games or _GAMES_WANTED))
    count = plan.games or round_count(steps / runner.guessed_cost(then), MIN_GAMES, _MOST_GAMES)
    played = runner.continuations(lineup, move.game, move.number, count, then)
    has_payoffs = not {"winner", "winners"} & {*runner.pilot.metrics}
    wins = np.stack([each.winners[:, move.seat] for each in played])
    worth = np.stack([each.payoffs[:, move.seat] for each in played]) if has_payoffs else 1.0 * wins
    options = [
        Alternative(
            share_of(won), mean_of(own) if has_payoffs else None, mean_of(own - worth[move.taken])
        )
        for won, own in zip(wins, worth)
    ]
    unfinished = 1 - float(np.mean([each.finished for each in played]))
    return Alternatives(options, count, then, unfinished)


def _playing_on(runner: BudgetedRunner, lineup: Lineup, steps: float) -> Lineup:
    """The game's own bots, with `search` cut down until a game costs no more than `steps`."""
    found, arguments = lineup, runner.job.arguments
    for quicker in (*SEARCHES[1:], RANDOM):
        if runner.guessed_cost(found) > steps:
            most = quicker.settings.get("simulations", 0)
            found = tuple(
                quicker
                if bot.kind is BotKind.SEARCH and setting(bot, "simulations", arguments) > most
                else bot
                for bot in found
            )
    return found
