"""The steps of a comparison. Each loads one version, and is done with it before the next."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from oddsmith import progress
from oddsmith.analyses.compare.versions import Version, params_taken
from oddsmith.analyses.playtest.variants import variants_of
from oddsmith.analyses.shared import checks
from oddsmith.analyses.shared.requiring import Verdict, verdicts_on, with_figures
from oddsmith.compiler.contract import BotKind, Limits
from oddsmith.engines.bots.lineup import Bots, with_bots
from oddsmith.engines.bots.settings import BUILT_IN, file_of, setting
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.parameters import Define, bind_arguments, bind_defines
from oddsmith.engines.sample.backend import Run, ThreadBackend
from oddsmith.engines.sample.cost import mean_cost, round_count
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import native_or_notes
from oddsmith.engines.sample.sampler import DEFAULT_TRIALS
from oddsmith.engines.sample.schedule import Schedule
from oddsmith.errors import InputError, OddsmithError
from oddsmith.notes import Note, warning
from oddsmith.studies.compare.findings import (
    FindingChange,
    MeasureChange,
    finding_changes,
    measure_changes,
)
from oddsmith.studies.compare.gaps import Gap, gaps_between
from oddsmith.studies.compare.items import ItemChange, item_changes
from oddsmith.studies.compare.measuring import Measurement, sampled, solved
from oddsmith.studies.playtest.budget import LEARNED, SEARCHES, BudgetedRunner, RunnerOptions
from oddsmith.studies.playtest.context import USUAL_GAMES
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.plan import PlaytestPlan
from oddsmith.studies.playtest.study import PlaytestStudy
from oddsmith.studies.settings import StudyMethod
from oddsmith.studies.tune.targets import Target

FEWEST_TRIALS = 100
_FIRST_LOOK = 8
_GAMES_FOR_SEARCH = 2500  # With fewer, a change of three points in a seat's wins would hide.
_USUAL_SECONDS, _SECONDS_A_STEP = 15.0, 1e-7  # Nominal ones, for each version's trials.
# A playtest's effort with the usual number of trials, and its bounds with fewer or more.
_PLAYTEST_EFFORT, _LEAST_EFFORT, _MOST_EFFORT = 0.12, 0.02, 1.0
_TRAINING_EFFORT, _LEAST_TRAINING = 0.15, 100_000  # There are three trainings.
# More games would be lost in the noise of training. A game's cost leaves out the network's.
_MOST_LEARNED_GAMES, _LEARNED_SLOWDOWN = 10_000, 8


@dataclass(frozen=True)
class Request:
    params: Mapping[str, Any]
    method: StudyMethod
    bots: Bots | None
    define: Mapping[str, str | Define] | None
    seed: int
    limits: Limits
    keep_state: bool
    figures: Sequence[str]  # To be read off logs.
    targets: Sequence[Target]
    items: Callable[..., Any] | None  # `balance`, with its options.


class Outline(NamedTuple):
    """What a first look shows of a version."""

    name: str
    params: dict[str, Any]
    given: dict[str, Any]  # Those of the request's parameters that it has.
    chooses: bool = False
    is_game: bool = False
    has_secrets: bool = False
    cost: float = 0.0


@dataclass
class Compared:
    versions: tuple[Version, Version]
    outlines: tuple[Outline, Outline]
    measured: tuple[Measurement, Measurement]
    gaps: list[Gap]
    trials: int | None
    bots: list[str]
    verdicts: list[Verdict]
    notes: list[Note]
    findings: list[FindingChange] | None = None  # None if there was no playtest.
    measures: list[MeasureChange] = field(default_factory=list)
    items: list[ItemChange] | None = None
    is_worth_a_chance: bool = True


class CompareStudy:
    def __init__(self, versions: tuple[Version, Version], request: Request) -> None:
        self._versions, self._request, self._bots = versions, request, request.bots
        self.seconds = {"compile": 0.0, "run": 0.0, "playtest": 0.0, "items": 0.0}
        self._notes: list[Note] = []
        self._full_training = 0  # The `learned.budget` of a whole playtest, if that bot plays.
        old, new = self._outlines = self._outline(versions[0]), self._outline(versions[1])
        if unknown := [name for name in request.params if name not in old.given | new.given]:
            with versions[1].in_use():
                bind_arguments(load_model(versions[1].source), {unknown[0]: None})
        cost = max(old.cost, new.cost)
        if not request.method.exact and (old.chooses or new.chooses):
            cost = self._seat_bots() or cost
        fitting = _USUAL_SECONDS / cost if cost else DEFAULT_TRIALS
        self.usual_trials = round_count(fitting, FEWEST_TRIALS, DEFAULT_TRIALS)
        self.is_costly = self.usual_trials < DEFAULT_TRIALS / 100

    def run(self, trials: int | None, on_gaps: Callable[[Compared], None]) -> Compared:
        """After Ctrl-C, raises `Interrupted` if the metrics have been compared."""
        found = self._compared(trials)
        share = (trials or self.usual_trials) / self.usual_trials
        try:
            is_played = trials and all(each.is_game for each in self._outlines)
            if is_played or self._request.items:
                on_gaps(found)
            if is_played and not self._request.keep_state:
                self._add_findings(found, _effort(_PLAYTEST_EFFORT * share))
            if self._request.items:
                self._add_items(found, self._request.items, _effort(share))
        except KeyboardInterrupt:
            raise progress.Interrupted(lambda: found) from None
        return found

    def _outline(self, version: Version) -> Outline:
        request = self._request
        with version.in_use(), progress.timed(self.seconds, "compile"):
            model = load_model(version.source, request.params)
            given = params_taken(model, request.params)
            # The parameters of the usual bots must wait until those have been chosen.
            own = {k: v for k, v in given.items() if self._bots or not _is_of_a_bot(k)}
            job = self._job(version, own, model)
            if request.method.exact:
                return Outline(model.name, job.params, given)
            trains = any(bot.kind in (BotKind.LEARNED, BotKind.SEARCH) for bot in job.model.bots)
            if trains:
                own = {k: v for k, v in job.arguments.items() if not _is_of_a_bot(k)}
                job = replace(job, model=replace(job.model, bots=()), arguments=own)
            native, _ = native_or_notes(job, request.method.engine)
            run = Run(job, Schedule(_FIRST_LOOK, None, 1, job.model), native)
            ThreadBackend(1).run(run)
            # A failure is left for the real trials to tell of, as better bots may never meet it.
            has_failed = run.schedule.error is not None
            metrics = {} if has_failed else run.schedule.totals.metrics()
            is_game = bool({"winner", "winners", "payoffs"} & set(metrics))
            is_game = is_game or (has_failed and run.chooses)
            if (winner := metrics.get("winner")) and getattr(winner, "kind", "") == "probability":
                is_game = False
            notes = native.program.notes if native else None
            has_secrets = bool(notes and (notes.secrets or False in notes.first_choice))
            cost = mean_cost([job], native.program if native else None)
            return Outline(model.name, job.params, given, run.chooses, is_game, has_secrets, cost)

    def _job(self, version: Version, given: Mapping[str, Any], model: Model | None = None) -> Job:
        request = self._request
        model = model or load_model(version.source, given)
        model = with_bots(checks.with_state(model, request.keep_state, self._bots), self._bots)
        checks.refuse_humans(model)
        arguments, defines = bind_arguments(model, given), bind_defines(model, request.define or {})
        if any(file_of(bot, "save", arguments) for bot in model.bots):
            raise InputError("learned.save keeps one training, and compare has two. Leave it out.")
        return with_figures(
            Job(model, arguments, defines, request.seed, request.limits), request.figures
        )

    def _seat_bots(self) -> float:
        """Unless told, prefers `search`, which has no training to vary. Returns a game's cost."""
        version, outline = max(
            zip(self._versions, self._outlines), key=lambda it: (it[1].chooses, it[1].has_secrets)
        )
        if not all(each.is_game for each in self._outlines) or self._request.keep_state:
            if self._bots is None:
                self._bots = "random"
                fact = "the model returns no winner for bots to play for, so they chose at random."
                remedy = "Give --bots a function of your own, or --exact with --maximize METRIC."
                self._notes.append(warning("default_bots", fact, remedy))
            return 0.0
        with self._table(version, outline.given, None, None) as (runner, plan):
            lineup = runner.seating(plan.bots or [runner.expert()])
            games = _USUAL_SECONDS / _SECONDS_A_STEP / runner.guessed_cost(lineup)
            is_slow = lineup != runner.seating(SEARCHES[:1]) or games < _GAMES_FOR_SEARCH
            if self._bots is None and runner.is_native and is_slow:
                lineup = runner.seating([LEARNED])
            if self._bots is None:
                self._bots = [lineup[0].source]
                if lineup[0].kind is BotKind.RANDOM:
                    fact = "the better bots need a compiled game, so random ones played."
                    self._notes.append(warning("default_bots", fact, "Name others with --bots."))
            cost = runner.guessed_cost(lineup) * _SECONDS_A_STEP
            if not any(bot.kind is BotKind.LEARNED for bot in lineup):
                return cost
            runner.restart(1.0)
            self._full_training = runner.training_budget
            return max(cost * _LEARNED_SLOWDOWN, _USUAL_SECONDS / _MOST_LEARNED_GAMES)

    @contextmanager
    def _table(
        self, version: Version, given: Mapping[str, Any], games: int | None, effort: float | None
    ) -> Iterator[tuple[BudgetedRunner, PlaytestPlan]]:
        request, method = self._request, self._request.method
        with version.in_use(), progress.timed(self.seconds, "playtest" if games else "compile"):
            first, *others = variants_of(
                *(version.source, given, self._bots, None, games, effort),
                *(request.define, request.seed, request.limits),
            )
            if others:
                raise InputError(f"Give {next(iter(first.params))} a single value.")
            setup = RunnerOptions(method.engine, method.threads, None)
            yield BudgetedRunner(first.job, setup), first.plan

    def _measure(
        self, side: int, trials: int | None, retrain: bool = False
    ) -> tuple[Job, Measurement]:
        version, method = self._versions[side], self._request.method

        def of_both(now: progress.Progress) -> progress.Progress:
            if not trials or retrain:
                return now
            return progress.Progress(side * trials + now.done, 2 * trials, now.unit)

        with version.in_use(), progress.translated(of_both):
            with progress.timed(self.seconds, "compile"):
                job = self._job(version, self._outlines[side].given)
            if trials and self._full_training:
                effort = _effort(_TRAINING_EFFORT * trials / self.usual_trials)
                budget = round_count(effort * self._full_training, _LEAST_TRAINING, math.inf)
                job = replace(job, arguments={"learned.budget": budget} | job.arguments)
            if retrain:
                seed = job.arguments.get("learned.seed", BUILT_IN["learned"]["seed"].default)
                job = replace(job, arguments=job.arguments | {"learned.seed": seed + 1})
            if trials:
                return job, sampled(job, trials, method, self.seconds)
            return job, solved(job, method, self.seconds)

    def _compared(self, trials: int | None) -> Compared:
        try:
            (old_job, old), (job, new) = self._measure(0, trials), self._measure(1, trials)
            verdicts = verdicts_on(self._request.targets, new.metrics)
            gaps, notes = gaps_between(old, new), [*self._notes, *self._stray_files(old_job)]
            learner = next((it for it in job.model.bots if it.kind is BotKind.LEARNED), None)
            if learner and not all(each.is_identical for each in gaps):
                gaps = gaps_between(old, new, self._measure(0, trials, retrain=True)[1])
                budget = setting(learner, "budget", job.arguments)
                fact = (
                    f"Each version trained its own bots, with learned.budget={budget}, and no two "
                    "trainings play alike. So the metrics' intervals allow for what a second "
                    "training changed in the old version. The playtests' figures do not."
                )
                notes.append(
                    Note(
                        "training_noise",
                        fact,
                        "For better bots, raise learned.budget.",
                    )
                )
        except progress.Interrupted:  # One version's trials say nothing of a change.
            raise KeyboardInterrupt from None
        chooses = any(each.chooses for each in self._outlines)
        bots = [bot.name for bot in job.model.bots] * chooses
        return Compared(
            self._versions, self._outlines, (old, new), gaps, trials, bots, verdicts, notes
        )

    def _stray_files(self, job: Job) -> Iterator[Note]:
        checkout = self._versions[0].checkout
        for file in job.model.files if checkout else ():
            if checkout and not file.resolve().is_relative_to(checkout.copy):
                fact = f"the old version read {file} as it is today, and not from git."
                yield warning("stray_file", fact, "A change to that file cannot show here.")

    def _add_findings(self, found: Compared, effort: float) -> None:
        tested: list[PlaytestData] = []
        games = min(max((found.trials or 0) // 2, FEWEST_TRIALS), USUAL_GAMES)
        # Given an effort, a playtest would bring in a better bot than the one that was asked for.
        own = None if set(found.bots) == {"random"} else effort
        try:
            for version, outline in zip(self._versions, self._outlines):
                with self._table(version, outline.given, games, own) as (runner, plan):
                    tested.append(PlaytestStudy(runner, plan).run())
        except OddsmithError as error:
            fact = (
                f"the playtest failed, so findings are not compared. {error.fact.splitlines()[0]}"
            )
            found.notes.append(warning("evidence_failed", fact))
        else:
            found.findings, found.measures = finding_changes(*tested), measure_changes(*tested)

    def _add_items(self, found: Compared, balance: Callable[..., Any], effort: float) -> None:
        items = []
        for version, outline in zip(self._versions, self._outlines):
            with version.in_use(), progress.timed(self.seconds, "items"):
                given = outline.given
                if self._request.bots is None:  # It has a usual bot of its own.
                    given = {k: v for k, v in given.items() if not k.startswith("search.")}
                items.append(balance(version.source, given, effort=effort).items)
        found.items = item_changes(*items)


def _is_of_a_bot(name: str) -> bool:
    return name.count(".") == 1 and name.partition(".")[0] in BUILT_IN


def _effort(wanted: float) -> float:
    return min(max(wanted, _LEAST_EFFORT), _MOST_EFFORT)
