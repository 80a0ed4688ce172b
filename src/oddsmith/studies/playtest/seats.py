"""Judges the seats, on games in which all of them have the same bot."""

from dataclasses import replace

from oddsmith.compiler.contract import BotKind
from oddsmith.errors import OddsmithError
from oddsmith.notes import Note
from oddsmith.studies.playtest import matches, outcomes
from oddsmith.studies.playtest.budget import (
    RANDOM,
    GameBatch,
)
from oddsmith.studies.playtest.context import SIDE_STEPS, USUAL_GAMES, StudyContext
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, Claim, significant
from oddsmith.studies.playtest.outcomes import Contest

# A seat's edge that random play does not confirm must be this many times the usual least edge.
_UNCONFIRMED_EDGE_FACTOR = 2.5


def like_for_like(context: StudyContext, found: PlaytestData, given: GameBatch) -> GameBatch:
    """Returns games with equal bots in all seats, and adds the claims about seats and
    difficulty.

    Among unequal bots the stronger wins wherever it sits, which would hide a seat's advantage.
    """
    runner, contest, play = context.runner, found.contest, given
    if found.has_unequal_bots:
        try:
            found.rotation = matches.rotated(
                runner, given.lineup, 2 * (context.steps or SIDE_STEPS)
            )
            good = {bot.name: bot for bot in given.lineup if bot.kind is not BotKind.RANDOM}
            lineup = runner.seating([next(good[n] for n in found.rotation.wins if n in good)])
            count = context.main_count(lineup)
            if context.plan.games:
                affordable = int(2 * count * runner.cost(given.lineup) / runner.cost(lineup))
                count = max(1, min(count, affordable))
            detail = count <= context.detailed_count(given.games)
            play = GameBatch(lineup, runner.play(lineup, range(count), detail))
        except OddsmithError as error:
            context.warn_of_failure(
                "the bots could not play in each other's seats, so the seats and the "
                f"lead were not judged. {error.fact.splitlines()[0]}"
            )
            return given
        found.like_for_like = outcomes.outcomes_of(play.games, contest)
        found.claims += matches.rotation_claims(found.rotation)
    if len(set(play.lineup)) == 1 or not found.chooses:
        found.sole_bot = play.lineup[0].name
    bot = ", ".join(dict.fromkeys(each.name for each in play.lineup)) if found.chooses else ""
    is_good = not found.chooses or RANDOM not in play.lineup
    seats = outcomes.seat_claims(play.games, contest, bot)
    if found.chooses and play.lineup[0].kind is BotKind.LEARNED:
        seats = [_check_with_random(context, each, play, contest) for each in seats]
    found.claims[:0] = seats
    found.claims += outcomes.difficulty_claims(play.games, contest, bot, is_good)
    found.claims += outcomes.stall_claims(play.games, runner.pilot, contest, bot)
    return play


def _check_with_random(
    context: StudyContext, claim: Claim, play: GameBatch, contest: Contest
) -> Claim:
    """Checks a seat advantage with random play, as `learned` may just play one seat better."""
    if not significant([claim]):
        return claim
    runner, about = context.runner, claim.finding.about
    at_random = runner.sample(runner.seating([RANDOM]), SIDE_STEPS, USUAL_GAMES)
    for other in outcomes.seat_claims(at_random, contest, ""):
        if other.p_value < FAMILY_ALPHA and other.finding.about["seats"] == about["seats"]:
            return claim
    if outcomes.seat_claims(play.games, contest, "", _UNCONFIRMED_EDGE_FACTOR)[0].matters:
        return replace(claim, finding=replace(claim.finding, about=about | {"in_doubt": True}))
    context.notes.append(
        Note(
            "training_quirk",
            f"Seat {about['seats'][0]} does a little better with {about['bot']}, but not "
            "with random play. That may be a quirk of the training: see if it stays with "
            "learned.seed=2.",
        )
    )
    return replace(claim, matters=False)
