"""Notes on who played, and on what a playtest could not judge."""

from collections.abc import Iterator

import numpy as np

from oddsmith.compiler.contract import Bot
from oddsmith.engines.bots.games import Games
from oddsmith.notes import Note, warning
from oddsmith.studies.playtest.budget import (
    LEARNED,
    RANDOM,
    SEARCHES,
    BudgetedRunner,
)
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import MIN_GAMES
from oddsmith.studies.playtest.plan import PlaytestPlan

_FEW_GAMES = 500
_RULE_OF_THREE = 3  # What never came up in n games may still happen in 3 of n, at 95% confidence.


def why_default(runner: BudgetedRunner) -> Note:
    bot = runner.expert()
    if bot == LEARNED:
        secrets = "hidden hands" if runner.game_runner.has_hands else "`sees`"
        reason = f"the game has {secrets}, so it learns by playing itself"
    elif bot != RANDOM:
        reason = "the game has no `sees`, so it tries out moves"
        reason += ", and fewer than usual to save time" * (bot != SEARCHES[0])
    elif runner.is_native:
        reason = "the games are too long for `search`"
        reason += " at this --effort or --time" * (runner.effort < 1)
        reason += ". Players who think may fare otherwise"
    else:
        reason = "the better bots need a compiled game. Players who think may fare otherwise"
    return Note(
        "default_bots",
        f"No bots were given, so {bot.name} has every seat: {reason}.",
        "--bots seats others.",
    )


def limitations(found: PlaytestData, detailed: Games, plan: PlaytestPlan) -> Iterator[Note]:
    """Notes on what the report could not judge, and why."""
    if found.outcomes.games < MIN_GAMES:
        yield Note(
            "few_games",
            f"Under {MIN_GAMES} games are too few to judge a game by.",
            "Raise --games.",
        )
    if found.outcomes.unfinished.value:
        yield Note(
            "games_cut_off", "The model's own metrics leave out the games that were cut off."
        )
    if not found.chooses:
        yield Note("no_decisions", "The game has no choose(), so it is all luck and needs no bots.")
    elif plan.is_quick:
        yield Note(
            "not_judged",
            "Only random played, so skill and the options were not judged, and players "
            "who think may fare otherwise.",
            "Leave out --bots for a fuller report.",
        )
    elif not plan.wants_expert:
        yield Note(
            "not_judged",
            "Only the bots that you named played.",
            "--effort 1 also brings in the default.",
        )
    elif found.loads and not found.good_bots:
        yield Note(
            "not_judged", "No bot better than random played enough games to judge the options."
        )
    if not detailed.rounds.any():
        yield Note(
            "no_standings",
            "The game never calls standings(scores), so its leads were not followed.",
            "Call it at the end of each round, the last one included.",
        )
    if found.dynamics.scores_reversed:
        yield warning(
            "scores_reversed",
            "the highest final score in standings() seldom wins, so the leads were not followed.",
            "If a lower score is better, negate the scores.",
        )
    if detailed.moves and len(detailed) >= MIN_GAMES and len(detailed.moves.taken):
        columns = (detailed.decisions, detailed.rounds, detailed.payoffs)
        if not any(np.ptp(each, axis=0).any() for each in columns):
            moves = detailed.moves.taken.reshape(len(detailed), -1)
            if not np.ptp(moves, axis=0).any():
                yield Note(
                    "one_game",
                    "Every game had the same moves and the same result, so the figures "
                    "say only how these bots play that one game.",
                )


def training_notes(runner: BudgetedRunner) -> Iterator[Note]:
    learners = sorted(
        (b for b in runner.seated if _is_given_learner(b, runner)), key=lambda b: b.name
    )
    yield from filter(None, map(runner.training_warning, learners))
    if budget := runner.shortened_training(learners):
        yield Note(
            "short_training",
            f"To save time, learned trained with learned.budget={budget}, which is less than "
            "usual. A better player may find strengths and flaws that it missed.",
            "A higher --effort trains it for longer.",
        )


def _is_given_learner(bot: Bot, runner: BudgetedRunner) -> bool:
    """Not one that was trained less on purpose, to compare with."""
    return bot in runner.game_runner.learners(runner.job.model.bots)


def few_games_notes(found: PlaytestData, plan: PlaytestPlan) -> Iterator[Note]:
    """For games so slow that the budget paid for few."""
    games = found.outcomes.games
    if plan.games is None and MIN_GAMES <= games < _FEW_GAMES:
        yield Note(
            "small_budget",
            f"There was time for only {games:,} games with these bots, so a mild flaw, or one that "
            f"shows in under {_RULE_OF_THREE / games:.1%} of games, could be missed.",
            "A higher --effort or --time plays more.",
        )
    is_thinker = found.sole_bot in found.simulations
    if found.loads and plan.wants_expert and is_thinker and not found.more_thought:
        yield Note(
            "not_judged",
            "There was no time to see whether more thought would win more.",
            "A higher --effort or --time tries it.",
        )
    if found.loads and plan.wants_expert and found.engine == "native" and not found.impacts:
        yield Note(
            "not_judged",
            "Too few moves could be tried out to tell how much the decisions matter.",
            "A higher --effort or --time tries more.",
        )
