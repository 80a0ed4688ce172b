"""The side studies of a game with choices: which decisions matter, its options, and skill."""

from functools import cache

from oddsmith.engines.bots.games import Games
from oddsmith.errors import OddsmithError
from oddsmith.notes import Note
from oddsmith.studies.playtest import forfeits, matches, thought
from oddsmith.studies.playtest.budget import (
    RANDOM,
    SEARCHES,
    GameBatch,
    Lineup,
)
from oddsmith.studies.playtest.choices import Usage, loads_of, usage_of
from oddsmith.studies.playtest.context import SIDE_STEPS, StudyContext
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.impact import impact_claims, impacts_of, scale_of
from oddsmith.studies.playtest.options import options_of

_MORE_DETAILED = 500
_THOUGHT = 7  # Its share of the budget, in side studies. It seats the costliest bot of all.


def study_decisions(context: StudyContext, found: PlaytestData, detailed: GameBatch) -> None:
    runner, rng = context.runner, context.rng
    assert found.loads
    plays, all_played = _good_plays(context, found.lineup, detailed)
    judged = plays[0] if plays else detailed
    if loads := loads_of(judged.games):
        found.impacts = impacts_of(runner, judged, found.contest, loads, 1.5 * context.steps, rng)
    usage, unit = usage_of(plays), scale_of(detailed, found.contest)
    at_random = cache(lambda: _random_games(context))

    def times_fatal(it: Usage) -> int:
        return forfeits.times_fatal(at_random(), found.contest.is_shared, it.decision, it.key)

    try:
        steps = context.steps * all_played
        found.options, claims = options_of(runner, usage, unit, steps, rng, times_fatal)
        listed = sum(map(len, found.options.values()))
        found.unlisted_options = sum(map(len, usage.values())) - listed
    except OddsmithError as error:
        context.warn_of_failure(f"a game failed, so the options were not judged. {error}")
        claims = []
    found.good_bots = list(
        dict.fromkeys(bot for each in usage.values() for it in each for bot in it.by_bot)
    )
    # The bot that failed may be the very one that has a use for an option.
    found.claims += [*claims * all_played, *impact_claims(found.impacts)]


def _random_games(context: StudyContext) -> Games:
    runner, most = context.runner, context.detailed_count(context.runner.pilot)
    return runner.sample(runner.seating([RANDOM]), SIDE_STEPS / 10, most, detail=True)


def _good_plays(
    context: StudyContext, given: Lineup, detailed: GameBatch
) -> tuple[list[GameBatch], bool]:
    """Recorded games of each bot that the user named and of the default bot, and whether all
    ran.

    The default is added since an option that a designer's bot ignores may be a good one.
    """
    runner = context.runner
    plays = [detailed] if set(detailed.lineup) != {RANDOM} else []
    lineups = [runner.seating([each]) for each in context.plan.strategies if each != RANDOM]
    lineups += [given] if set(given) - {RANDOM, *detailed.lineup} else []
    named = {bot.kind for bot in (*given, *context.plan.strategies)}
    if context.steps and (expert := runner.expert()) != RANDOM and expert.kind not in named:
        lineups.append(runner.seating([expert]))
    most = min(_MORE_DETAILED, context.detailed_count(detailed.games))
    all_played = True
    for lineup in (each for each in lineups if each != detailed.lineup):
        try:
            games = runner.sample(lineup, context.steps / len(lineups), most, detail=True)
            plays.append(GameBatch(lineup, games))
        except OddsmithError as error:
            all_played = False
            context.warn_of_failure(
                f"a game of {lineup[0].name} failed, so the options were not judged. {error}"
            )
    return plays, all_played


def study_skill(context: StudyContext, found: PlaytestData) -> None:
    if not context.steps:
        return
    expert = context.runner.expert()
    experts = [expert] * (expert != RANDOM)
    if expert in SEARCHES:  # The quickest too, for when the expert's games cost too much.
        experts = list(dict.fromkeys([SEARCHES[-1], expert]))
    named = found.lineup if found.sole_bot else ()
    bots = dict.fromkeys([*experts, *named, *context.plan.strategies])
    pairs = [(bot, RANDOM) for bot in bots if bot != RANDOM]
    try:
        found.skill = matches.skill_steps(context.runner, found.contest, pairs, context.steps)
    except OddsmithError as error:
        context.notes.append(
            Note("evidence_failed", f"Skill was not measured. {error.fact.splitlines()[0]}")
        )
    trusted = [
        each.name for each in experts if found.skill and not context.runner.training_warning(each)
    ]
    if not (found.matchups and found.matchups.mix):  # Else one strategy beats another.
        found.claims += matches.skill_claims(found.skill, trusted)


def study_thought(context: StudyContext, found: PlaytestData, judged: GameBatch) -> None:
    """For the bot that the game was judged by. Its match with a better one joins the skills."""
    played, contest = judged.lineup[0], found.contest
    if not context.steps or not found.sole_bot or played == RANDOM:
        return
    try:
        tried = thought.thought_gain(context.runner, contest, played, _THOUGHT * context.steps)
    except OddsmithError as error:
        fact = f"More thought was not tried. {error.fact.splitlines()[0]}"
        context.notes.append(Note("evidence_failed", fact))
        return
    found.more_thought = tried
    found.claims += thought.thought_claims(tried, contest, float(judged.games.payoffs.std()))
    if tried and tried.more != "training" and not contest.is_shared:
        found.skill.append(matches.SkillStep(tried.bot, tried.against, tried.score, tried.games))
