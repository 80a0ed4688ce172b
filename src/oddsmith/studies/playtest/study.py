"""Drives one playtest: the main games, then the side studies that explain them.

Side studies (seat rotation, rollouts, skill and match-ups) each get a share of a budget in steps,
and trials of their own. They gather claims, which `comparing.py` tests at the end.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

import numpy as np

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.engines.bots.games import Games
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.sample.cost import round_count
from oddsmith.errors import InputError, OddsmithError
from oddsmith.notes import Note, warning
from oddsmith.studies.playtest import forfeits, lead_cause, matches, outcomes
from oddsmith.studies.playtest.budget import (
    LEARNED,
    MAIN_STEPS,
    RANDOM,
    SEARCHES,
    BudgetedRunner,
    GameBatch,
    Lineup,
)
from oddsmith.studies.playtest.choices import DecisionLoads, Usage, loads_of, usage_of
from oddsmith.studies.playtest.dynamics import Dynamics, dynamics_of
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, MIN_GAMES, Claim, significant
from oddsmith.studies.playtest.impact import DecisionImpacts, impact_claims, impacts_of, scale_of
from oddsmith.studies.playtest.last_round import last_round_notes
from oddsmith.studies.playtest.options import OptionUsage, options_of
from oddsmith.studies.playtest.outcomes import Contest, Outcomes
from oddsmith.studies.playtest.strategies import Matchups, matchup_claims, matchups_of

_USUAL_GAMES, _FEWEST_GAMES = 20_000, 50
_MOST_DETAILED, _DETAILED_STEPS = 4000, 2_000_000  # They are held in memory, move by move.
_SIDE_STEPS = 25_000_000
_MORE_DETAILED = 500
# A seat's edge that random play does not confirm must be this many times the usual least edge.
_UNCONFIRMED_EDGE_FACTOR = 2.5


@dataclass(frozen=True)
class PlaytestPlan:
    bots: Lineup  # Empty for the default.
    strategies: Lineup
    games: int | None
    effort: float | None
    settings: int = 1  # How many the report compares. They share the work.

    @property
    def work(self) -> float:
        """The factor on every budget."""
        return (self.effort or 1.0) * min(1.0, 2 / self.settings)

    @property
    def is_quick(self) -> bool:
        """Whether to skip the side studies: a user who asks for random play alone wants a fast
        answer.
        """
        return set(self.bots) == {RANDOM} and not self.strategies and self.effort is None

    @property
    def wants_expert(self) -> bool:
        """Whether to add the default bot. Not when comparing the user's own bots over settings,
        since it may need training for each.
        """
        compares_own = bool(self.bots) and self.settings > 1 and self.effort is None
        return not (self.is_quick or compares_own)


@dataclass
class PlaytestData:
    """All that was measured at one setting.

    `outcomes` and `metrics` are of the lineup as given. The game's design is judged on games in
    which `sole_bot` has every seat, if there are any.
    """

    lineup: Lineup
    contest: Contest
    outcomes: Outcomes
    metrics: Metrics
    chooses: bool
    sole_bot: str | None = None
    like_for_like: Outcomes | None = None
    rotation: matches.Rotation | None = None
    detailed: int = 0
    dynamics: Dynamics = field(default_factory=Dynamics)
    loads: DecisionLoads | None = None
    impacts: DecisionImpacts | None = None
    skill: list[matches.SkillStep] = field(default_factory=list)
    options: dict[str, list[OptionUsage]] = field(default_factory=dict)
    unlisted_options: int = 0
    good_bots: list[str] = field(default_factory=list)  # The bots whose options were counted.
    matchups: Matchups | None = None
    claims: list[Claim] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    engine: str = "native"
    seconds: dict[str, float] = field(default_factory=dict)


class PlaytestStudy:
    def __init__(self, runner: BudgetedRunner, plan: PlaytestPlan) -> None:
        self._runner, self._plan, self._game_runner = runner, plan, runner.game_runner
        self._rng = np.random.default_rng(runner.job.seed % 2**64)
        self._steps = 0.0 if plan.is_quick else plan.work * _SIDE_STEPS
        self._notes: list[Note] = []
        self._matchups: Matchups | None = None

    def lineup(self) -> Lineup:
        """The lineup of the main games. Choosing it may need the strategies' round robin."""
        runner, plan = self._runner, self._plan
        if plan.bots:
            return runner.seating(plan.bots)
        if best := self._best_strategy():
            fact = f"No bots were given, so {best.name}, the strongest strategy, has every seat."
            self._notes.append(Note("default_bots", fact))
            return runner.seating([best])
        if self._game_runner.chooses:
            self._notes.append(_why_default(runner))
        return runner.seating([runner.expert()])

    def run(self) -> PlaytestData:
        runner, game_runner, started = self._runner, self._game_runner, time.perf_counter()
        lineup = self.lineup()
        count = self._count(lineup)
        before = game_runner.seconds["run"]
        games = runner.play(
            lineup, range(count), detail=count <= self._detailed_count(runner.pilot)
        )
        running = game_runner.seconds["run"] - before
        lineup = (lineup * games.winners.shape[1])[: games.winners.shape[1]]
        contest = self._contest(games)
        results = outcomes.outcomes_of(games, contest)
        found = PlaytestData(lineup, contest, results, games.metrics, game_runner.chooses)
        found.claims += outcomes.outcome_claims(games, found.outcomes, runner.max_moves(lineup))
        judged = self._like_for_like(found, GameBatch(lineup, games))
        detailed = self._in_detail(judged)
        found.detailed, found.loads = len(detailed.games), loads_of(detailed.games)
        found.dynamics = dynamics_of(detailed.games, contest, self._rng)
        if found.like_for_like or not _has_unequal_bots(found):
            found.claims += [
                self._with_cause(it, found, detailed) for it in found.dynamics.claims()
            ]
        found.matchups = self._strategies()
        if found.loads:
            self._study_decisions(found, detailed)
            self._study_skill(found)
        found.claims[:0] = matchup_claims(found.matchups) if found.matchups else []
        found.notes = [
            *self._warnings(),
            *last_round_notes(runner, detailed, contest),
            *self._notes,
            *_limitations(found, detailed.games, self._plan),
            *game_runner.notes,
        ]
        found.engine, training = game_runner.engine, game_runner.seconds["train"]
        found.seconds = {
            "compile": game_runner.seconds["compile"],
            "train": training,
            "run": running,
        }
        found.seconds["studies"] = max(0.0, time.perf_counter() - started - running - training)
        return found

    def _count(self, lineup: Lineup) -> int:
        if self._plan.games:
            return self._plan.games
        effort = self._plan.work
        affordable = effort * MAIN_STEPS / self._runner.cost(lineup)
        return round_count(
            affordable, _FEWEST_GAMES, min(self._plan.effort or 1, 100) * _USUAL_GAMES
        )

    def _detailed_count(self, like: Games) -> int:
        return round_count(_DETAILED_STEPS / self._runner.size(like), MIN_GAMES, _MOST_DETAILED)

    def _in_detail(self, play: GameBatch) -> GameBatch:
        """The batch with its moves and standings, replaying its first games if they were not
        recorded.
        """
        if play.games.moves:
            return play
        trials = range(min(len(play.games), self._detailed_count(play.games)))
        return GameBatch(play.lineup, self._runner.play(play.lineup, trials, detail=True))

    def _contest(self, games: Games) -> Contest:
        """Uses the pilot's games too, as one sample alone may make two seats look like a team."""
        pilot = self._runner.pilot
        names = {*pilot.metrics, *games.metrics}
        returns = next((each for each in ("winner", "payoffs") if each in names), "winners")
        returns = "winners" if returns == "payoffs" and "winners" in names else returns
        seen = [each for each in (pilot, games) if each.winners.shape[1] == games.winners.shape[1]]
        return outcomes.contest_of(seen, returns)

    def _like_for_like(self, found: PlaytestData, given: GameBatch) -> GameBatch:
        """Returns games with equal bots in all seats, and adds the claims about seats and
        difficulty.

        Among unequal bots the stronger wins wherever it sits, which would hide a seat's advantage.
        """
        runner, contest, play = self._runner, found.contest, given
        if _has_unequal_bots(found):
            try:
                found.rotation = matches.rotated(
                    runner, given.lineup, 2 * (self._steps or _SIDE_STEPS)
                )
                good = {bot.name: bot for bot in given.lineup if bot.kind is not BotKind.RANDOM}
                lineup = runner.seating([next(good[n] for n in found.rotation.wins if n in good)])
                count = self._count(lineup)
                if self._plan.games:
                    affordable = int(2 * count * runner.cost(given.lineup) / runner.cost(lineup))
                    count = max(1, min(count, affordable))
                detail = count <= self._detailed_count(given.games)
                play = GameBatch(lineup, runner.play(lineup, range(count), detail))
            except OddsmithError as error:
                self._warn_of_failure(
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
            seats = [self._check_with_random(each, play, contest) for each in seats]
        found.claims[:0] = seats
        found.claims += outcomes.difficulty_claims(play.games, contest, bot, is_good)
        found.claims += outcomes.stall_claims(play.games, runner.pilot, contest, bot)
        return play

    def _check_with_random(self, claim: Claim, play: GameBatch, contest: Contest) -> Claim:
        """Checks a seat advantage with random play, as `learned` may just play one seat better."""
        if not significant([claim]):
            return claim
        runner, about = self._runner, claim.finding.about
        at_random = runner.sample(runner.seating([RANDOM]), _SIDE_STEPS, _USUAL_GAMES)
        for other in outcomes.seat_claims(at_random, contest, ""):
            if other.p_value < FAMILY_ALPHA and other.finding.about["seats"] == about["seats"]:
                return claim
        if outcomes.seat_claims(play.games, contest, "", _UNCONFIRMED_EDGE_FACTOR)[0].matters:
            return replace(claim, finding=replace(claim.finding, about=about | {"in_doubt": True}))
        self._notes.append(
            Note(
                "training_quirk",
                f"Seat {about['seats'][0]} does a little better with {about['bot']}, but not "
                "with random play. That may be a quirk of the training: see if it stays with "
                "learned.seed=2.",
            )
        )
        return replace(claim, matters=False)

    def _with_cause(self, claim: Claim, found: PlaytestData, detailed: GameBatch) -> Claim:
        """Replays are costly, so a cause is sought only for a claim that passes by itself."""
        if claim.finding.kind != "lasting_lead" or not significant([claim]):
            return claim
        assert found.dynamics.momentum
        try:
            return lead_cause.with_cause(
                claim, found.dynamics.momentum, self._runner, detailed, found.contest
            )
        except OddsmithError as error:
            self._warn_of_failure(
                "a game failed when it was played again with other luck, so the reason "
                f"why leads last is not known. {error.fact.splitlines()[0]}"
            )
            return claim

    def _study_decisions(self, found: PlaytestData, detailed: GameBatch) -> None:
        runner, rng = self._runner, self._rng
        assert found.loads
        plays, all_played = self._good_plays(found.lineup, detailed)
        judged = plays[0] if plays else detailed
        if loads := loads_of(judged.games):
            found.impacts = impacts_of(runner, judged, found.contest, loads, 1.5 * self._steps, rng)
        usage, unit = usage_of(plays), scale_of(detailed, found.contest)
        at_random = cache(self._random_games)

        def times_fatal(it: Usage) -> int:
            return forfeits.times_fatal(at_random(), found.contest.is_shared, it.decision, it.key)

        try:
            steps = self._steps * all_played
            found.options, claims = options_of(runner, usage, unit, steps, rng, times_fatal)
            listed = sum(map(len, found.options.values()))
            found.unlisted_options = sum(map(len, usage.values())) - listed
        except OddsmithError as error:
            self._warn_of_failure(f"a game failed, so the options were not judged. {error}")
            claims = []
        found.good_bots = list(
            dict.fromkeys(bot for each in usage.values() for it in each for bot in it.by_bot)
        )
        # The bot that failed may be the very one that has a use for an option.
        found.claims += [*claims * all_played, *impact_claims(found.impacts)]

    def _random_games(self) -> Games:
        runner, most = self._runner, self._detailed_count(self._runner.pilot)
        return runner.sample(runner.seating([RANDOM]), _SIDE_STEPS / 10, most, detail=True)

    def _good_plays(self, given: Lineup, detailed: GameBatch) -> tuple[list[GameBatch], bool]:
        """Recorded games of each bot that the user named and of the default bot, and whether all
        ran.

        The default is added since an option that a designer's bot ignores may be a good one.
        """
        runner = self._runner
        plays = [detailed] if set(detailed.lineup) != {RANDOM} else []
        lineups = [runner.seating([each]) for each in self._plan.strategies if each != RANDOM]
        lineups += [given] if set(given) - {RANDOM, *detailed.lineup} else []
        named = {bot.kind for bot in (*given, *self._plan.strategies)}
        if self._steps and (expert := runner.expert()) != RANDOM and expert.kind not in named:
            lineups.append(runner.seating([expert]))
        most = min(_MORE_DETAILED, self._detailed_count(detailed.games))
        all_played = True
        for lineup in (each for each in lineups if each != detailed.lineup):
            try:
                games = runner.sample(lineup, self._steps / len(lineups), most, detail=True)
                plays.append(GameBatch(lineup, games))
            except OddsmithError as error:
                all_played = False
                self._warn_of_failure(
                    f"a game of {lineup[0].name} failed, so the options were not judged. {error}"
                )
        return plays, all_played

    def _study_skill(self, found: PlaytestData) -> None:
        if not self._steps:
            return
        expert = self._runner.expert()
        experts = SEARCHES[::-1] if expert in SEARCHES else [expert] * (expert != RANDOM)
        named = found.lineup if found.sole_bot else ()
        bots = dict.fromkeys([*experts, *named, *self._plan.strategies])
        pairs = [(bot, RANDOM) for bot in bots if bot != RANDOM]
        pairs += [(better, worse) for worse, better in pairwise(experts)]
        if expert != RANDOM:
            pairs += [(bot, expert) for bot in bots if bot.kind is BotKind.OWN][:1]
        try:
            found.skill = matches.skill_steps(self._runner, found.contest, pairs, 2 * self._steps)
        except OddsmithError as error:
            self._notes.append(
                Note("evidence_failed", f"Skill was not measured. {error.fact.splitlines()[0]}")
            )
        trusted = [each.name for each in experts if found.skill and not self._warning(each)]
        if not (found.matchups and found.matchups.mix):  # Else one strategy beats another.
            found.claims += matches.skill_claims(found.skill, trusted)

    def _strategies(self) -> Matchups | None:
        bots, runner = self._plan.strategies, self._runner
        if self._matchups or not bots:
            return self._matchups
        if not self._game_runner.chooses:
            fact = "The game has no choose(), so there are no strategies to compare."
            raise InputError(Note("no_decisions", fact))
        if (contest := self._contest(runner.pilot)).is_shared:
            return None
        steps = 2 * (self._steps or _SIDE_STEPS)
        scores, games = matches.pair_scores(runner, contest, bots, steps, self._plan.games)
        self._matchups = matchups_of([each.name for each in bots], scores, games, self._rng)
        return self._matchups

    def _best_strategy(self) -> Bot | None:
        found = self._strategies()
        for bot, row in zip(self._plan.strategies, found.matrix if found else ()):
            if bot != RANDOM and all(each.value > 0.5 for each in row if each):
                return bot
        return None

    def _warn_of_failure(self, fact: str) -> None:
        """A side study that fails leaves a gap in the report, and does not stop it."""
        self._notes.append(warning("evidence_failed", fact))

    def _warning(self, bot: Bot) -> Note | None:
        if bot.kind is not BotKind.LEARNED or bot not in self._runner.seated:
            return None
        try:
            return self._game_runner.learning(bot).warning
        except OddsmithError:  # Its training failed, which a note has said.
            return None

    def _warnings(self) -> list[Note]:
        found = map(self._warning, sorted(self._runner.seated, key=lambda bot: bot.name))
        return [each for each in found if each]


def _has_unequal_bots(found: PlaytestData) -> bool:
    return len(set(found.lineup)) > 1 and found.chooses and not found.contest.is_shared


def _why_default(runner: BudgetedRunner) -> Note:
    bot = runner.expert()
    if bot == LEARNED:
        reason = "the game has `sees`, so it learns by playing itself"
    elif bot != RANDOM:
        reason = "the game has no `sees`, so it tries out moves"
        reason += ", and fewer than usual to save time" * (bot != SEARCHES[0])
    elif runner.is_native:
        reason = "the games are too long for `search`. Players who think may fare otherwise"
    else:
        reason = "the better bots need a compiled game. Players who think may fare otherwise"
    return Note(
        "default_bots",
        f"No bots were given, so {bot.name} has every seat: {reason}.",
        "--bots seats others.",
    )


def _limitations(found: PlaytestData, detailed: Games, plan: PlaytestPlan) -> Iterator[Note]:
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
