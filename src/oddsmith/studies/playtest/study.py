"""Drives one playtest: the main games, then the side studies that explain them.

Side studies (`seats.py`, `decisions.py` and the match-ups) each get a share of a budget in steps,
and trials of their own. They gather claims, which `comparing.py` tests at the end.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.engines.bots.games import Games
from oddsmith.engines.bots.settings import setting
from oddsmith.errors import InputError, OddsmithError
from oddsmith.notes import Note
from oddsmith.progress import Interrupted
from oddsmith.studies.playtest import (
    caveats,
    decisions,
    lead_cause,
    matches,
    outcomes,
    seats,
)
from oddsmith.studies.playtest.budget import (
    MAIN_STEPS,
    RANDOM,
    BudgetedRunner,
    GameBatch,
    Lineup,
)
from oddsmith.studies.playtest.choices import loads_of
from oddsmith.studies.playtest.context import SIDE_STEPS, StudyContext
from oddsmith.studies.playtest.data import PlaytestData, Stage
from oddsmith.studies.playtest.dynamics import dynamics_of
from oddsmith.studies.playtest.evidence import MIN_GAMES, Claim, significant
from oddsmith.studies.playtest.last_round import last_round_notes
from oddsmith.studies.playtest.outcomes import Contest
from oddsmith.studies.playtest.plan import PlaytestPlan
from oddsmith.studies.playtest.strategies import Matchups, matchup_claims, matchups_of

_FIRST_LOOK_STEPS = MAIN_STEPS / 50  # Few, as they run before the game is optimised.
_THINKERS = (BotKind.LEARNED, BotKind.SEARCH)

OnStage = Callable[[PlaytestData, Stage | None], None]  # None is for the first look.


class PlaytestStudy:
    def __init__(self, runner: BudgetedRunner, plan: PlaytestPlan) -> None:
        runner.restart(plan.effort or 1.0)
        self._runner, self._plan, self._game_runner = runner, plan, runner.game_runner
        self._context = StudyContext(runner, plan)
        self._matchups: Matchups | None = None
        self._so_far: PlaytestData | None = None
        self._running = 0.0  # The seconds of the main games.

    def lineup(self) -> Lineup:
        """The lineup of the main games. Choosing it may need the strategies' round robin."""
        runner, plan = self._runner, self._plan
        if plan.bots:
            return runner.seating(plan.bots)
        if best := self._best_strategy():
            fact = f"No bots were given, so {best.name}, the strongest strategy, has every seat."
            self._context.notes.append(Note("default_bots", fact))
            return runner.seating([best])
        if self._game_runner.chooses:
            self._context.notes.append(caveats.why_default(runner))
        return runner.seating([runner.expert()])

    def run(self, on_stage: OnStage = lambda *_: None) -> PlaytestData:
        """After Ctrl-C, raises `Interrupted` with what has been measured, if anything has."""
        try:
            self._look_first(on_stage)
            return self._measured(on_stage)
        except KeyboardInterrupt:
            if (found := self._so_far) is None:
                raise KeyboardInterrupt from None
            notes = self._context.notes if found.lineup[0] != RANDOM else []
            found.notes = [*notes, *self._game_runner.notes]
            raise Interrupted(lambda: self._timed(found)) from None

    def _look_first(self, on_stage: OnStage) -> None:
        """Random games, which show the seats long before bots that train or search can."""
        runner, plan = self._runner, self._plan
        bots = [*plan.bots, *plan.strategies] or [runner.expert()]
        if any(bot.kind in _THINKERS for bot in bots):
            count = self._context.affordable(lineup := runner.seating([RANDOM]), _FIRST_LOOK_STEPS)
            with suppress(OddsmithError):  # Better bots may never meet what went wrong.
                games = runner.play(lineup, range(min(count, plan.games or count)))
                on_stage(self._begun(lineup, games), None)

    def _measured(self, on_stage: OnStage) -> PlaytestData:
        runner, context = self._runner, self._context

        def finished(stage: Stage) -> None:
            found.pending.remove(stage)
            on_stage(found, stage)

        found, games = self._main_games(self.lineup())
        judged = seats.like_for_like(context, found, GameBatch(found.lineup, games))
        finished(Stage.SEATS)
        detailed = self._in_detail(judged)
        found.detailed, loads = len(detailed.games), loads_of(detailed.games)
        found.dynamics = dynamics_of(detailed.games, found.contest, context.rng)
        if found.like_for_like or not found.has_unequal_bots:
            found.claims += [
                self._with_cause(it, found, detailed) for it in found.dynamics.claims()
            ]
        finished(Stage.LEADS)
        found.matchups = self._strategies()
        found.claims[:0] = matchup_claims(found.matchups) if found.matchups else []
        finished(Stage.STRATEGIES)
        found.loads = loads
        if loads:
            decisions.study_decisions(context, found, detailed)
        finished(Stage.DECISIONS)
        if loads:
            decisions.study_skill(context, found)
            decisions.study_thought(context, found, judged)
        finished(Stage.SKILL)
        self._timed(found).notes = [
            *caveats.training_notes(runner),
            *last_round_notes(runner, detailed, found.contest),
            *context.notes,
            *caveats.limitations(found, detailed.games, self._plan),
            *caveats.few_games_notes(found, self._plan),
            *self._game_runner.notes,
        ]
        return found

    def _main_games(self, lineup: Lineup) -> tuple[PlaytestData, Games]:
        runner, count = self._runner, self._context.main_count(lineup)
        before = self._game_runner.seconds["run"]
        try:
            games = runner.play(
                lineup, range(count), detail=count <= self._context.detailed_count(runner.pilot)
            )
        except Interrupted as stop:
            if self._so_far is None or len(stop.partial) >= MIN_GAMES:
                self._begun(lineup, stop.partial)
            raise
        finally:
            self._running = self._game_runner.seconds["run"] - before
        return self._begun(lineup, games), games

    def _begun(self, lineup: Lineup, games: Games) -> PlaytestData:
        """The outcomes of these games, which are from now on what there is so far."""
        lineup = (lineup * games.winners.shape[1])[: games.winners.shape[1]]
        contest = self._contest(games)
        results = outcomes.outcomes_of(games, contest)
        found = PlaytestData(lineup, contest, results, games.metrics, self._game_runner.chooses)
        found.claims += outcomes.outcome_claims(games, results, self._runner.max_moves(lineup))
        found.simulations = {
            bot.name: setting(bot, "simulations", self._runner.job.arguments)
            for bot in lineup
            if bot.kind is BotKind.SEARCH
        }
        self._so_far = found
        return found

    def _timed(self, found: PlaytestData) -> PlaytestData:
        """Earlier rounds of a time budget count among the studies."""
        spent, found.engine = self._game_runner.seconds, self._game_runner.engine
        found.seconds = {"compile": spent["compile"], "train": spent["train"], "run": self._running}
        rest = time.perf_counter() - self._runner.ready_at - self._running - spent["train"]
        found.seconds["studies"] = max(0.0, rest)
        return found

    def _in_detail(self, play: GameBatch) -> GameBatch:
        """The batch with its moves and standings, replaying its first games if they were not
        recorded.
        """
        if play.games.moves:
            return play
        trials = range(min(len(play.games), self._context.detailed_count(play.games)))
        return GameBatch(play.lineup, self._runner.play(play.lineup, trials, detail=True))

    def _contest(self, games: Games) -> Contest:
        """Uses the pilot's games too, as one sample alone may make two seats look like a team."""
        pilot = self._runner.pilot
        names = {*pilot.metrics, *games.metrics}
        returns = next((each for each in ("winner", "payoffs") if each in names), "winners")
        returns = "winners" if returns == "payoffs" and "winners" in names else returns
        seen = [each for each in (pilot, games) if each.winners.shape[1] == games.winners.shape[1]]
        return outcomes.contest_of(seen, returns)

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
            self._context.warn_of_failure(
                "a game failed when it was played again with other luck, so the reason "
                f"why leads last is not known. {error.fact.splitlines()[0]}"
            )
            return claim

    def _strategies(self) -> Matchups | None:
        bots, runner = self._plan.strategies, self._runner
        if self._matchups or not bots:
            return self._matchups
        if not self._game_runner.chooses:
            fact = "The game has no choose(), so there are no strategies to compare."
            raise InputError(Note("no_decisions", fact))
        if (contest := self._contest(runner.pilot)).is_shared:
            return None
        steps = 2 * (self._context.steps or SIDE_STEPS)
        scores, games = matches.pair_scores(runner, contest, bots, steps, self._plan.games)
        self._matchups = matchups_of([each.name for each in bots], scores, games, self._context.rng)
        return self._matchups

    def _best_strategy(self) -> Bot | None:
        found = self._strategies()
        for bot, row in zip(self._plan.strategies, found.matrix if found else ()):
            if bot != RANDOM and all(each.value > 0.5 for each in row if each):
                return bot
        return None
