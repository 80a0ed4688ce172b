"""Measures a model at many points, by solving it or by sampling with common random numbers."""

import threading
import time
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from oddsmith import progress
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.models.user_code import quoted
from oddsmith.engines.notes import bot_notes, model_notes
from oddsmith.engines.sample.backend import Run, ThreadBackend
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, Programs, Runners
from oddsmith.engines.sample.schedule import PointSchedule
from oddsmith.engines.sample.trial_runner import EnginesDisagree
from oddsmith.errors import InputError, ModelError
from oddsmith.notes import Note
from oddsmith.rules.stream import Stream
from oddsmith.studies import variants
from oddsmith.studies.counts import KnownKeys
from oddsmith.studies.settings import Point, StudyMethod

if TYPE_CHECKING:
    from oddsmith.compiler.native import NativeRunner
    from oddsmith.studies.solving import Solving

Params: TypeAlias = dict[str, Any]
Found: TypeAlias = Generator[tuple[int, Point], None, None]

_MOST_EXAMPLES = 64
_MOST_CHECKED, _TRIALS_FOR_EACH_CHECKED = 64, 100
_TASKS_FOR_A_CLUSTER = 256
_on_a_worker = threading.local()


class _PointRun(Run):
    """The trials of one point, whose program is looked up by the thread that starts them."""

    schedule: PointSchedule

    def __init__(
        self,
        index: int,
        job: Job,
        trials: range,
        programs: Programs,
        threads: int,
        cross_checks: bool,
    ) -> None:
        super().__init__(job, PointSchedule(trials, threads, job.model))
        self.index, self._programs = index, programs
        self._first, self._cross_checks = trials.start, cross_checks

    def set_up(self, runners: Runners) -> "NativeRunner | None":
        program, runner, refusal = self._programs.fitting(self.job.arguments, runners)
        self.notes = [refusal] if refusal else []
        if program:
            required = self._programs.engine == "native"
            self.native = NativeUse(program, required, self._first, self._cross_checks)
        return runner


class Evaluator:
    """`examples` has some values of each parameter that varies, so that all their types compile.

    `given` names the parameters that the user set, so that they are not taken for defaults.
    """

    def __init__(
        self,
        job: Job,
        examples: Mapping[str, Sequence[Any]],
        method: StudyMethod,
        given: Collection[str] | None = None,
    ) -> None:
        self.job, self.method = job, method
        self._given = tuple(variants.not_defaults(job) if given is None else given)
        self.seconds = {"compile": 0.0, "run": 0.0}
        self._examples = {name: list(each)[:_MOST_EXAMPLES] for name, each in examples.items()}
        self._notes: dict[Note, None] = {}
        self._engines: set[str] = set()
        # The model as loaded with one setting of the cells and constants, and its code.
        self._changes, self._loaded = repr(job.model.changes), job
        self._programs: Programs | None = None
        self._solver: Solving | None = None
        self._backend = ThreadBackend(method.threads)
        self._is_checked = False
        self.keys = KnownKeys(job.model.counts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._drop_code()

    def _drop_code(self) -> None:
        self._programs = self._solver = None
        self._backend = ThreadBackend(self.method.threads)

    @property
    def notes(self) -> list[Note]:
        return sorted(self._notes)

    @property
    def engine(self) -> str:
        """`exact`, `python` if no point ran natively, or else `native`."""
        if self.method.exact:
            return "exact"
        return "python" if self._engines == {"python"} else "native"

    def evaluate(
        self,
        points: Sequence[Params],
        trials: int,
        first_trial: int = 0,
        on_point: Callable[[Point], None] | None = None,
    ) -> list[Point]:
        """The results are in the order of `points`. `on_point` gets each as it is finished.

        A result's `params` is the very dict that was given. Progress is counted in trials, with a
        solved point as that many, or in points if `trials` is 0.
        """
        started, compiling = time.perf_counter(), self.seconds["compile"]
        numbers, results = range(first_trial, first_trial + trials), dict[int, Point]()
        if not points:
            return []
        find = self._on_cluster if self.method.cluster else self._here
        each, unit = trials or 1, "trials" if trials else "points"

        def overall(now: progress.Progress) -> progress.Progress:
            under_way = 0 if self.method.exact else now.done
            return progress.Progress(len(results) * each + under_way, len(points) * each, unit)

        try:
            with progress.translated(overall), closing(find(points, numbers)) as found:
                for index, point in found:
                    results[index] = point = replace(point, params=points[index])
                    self._notes |= dict.fromkeys(point.notes)
                    self._engines.add(point.engine)
                    if on_point:
                        on_point(point)
                    progress.report(0, None, unit)  # `overall` adds the finished points.
        finally:
            compiling = self.seconds["compile"] - compiling
            self.seconds["run"] += time.perf_counter() - started - compiling
        return self.keys.filled([results[index] for index in range(len(points))])

    def compiled_for(self, params: Params) -> tuple[Job, Any]:
        """The job at a point, and the code for all points with its cells, if that compiles."""
        self._load(params)
        code = self._solving() if self.method.exact else self._sampling()
        return self._job_at(params), code.general

    def _here(self, points: Sequence[Params], trials: range) -> Found:
        for indices in variants.grouped_by_load(points, self.job.model):
            self._load(points[indices[0]])
            jobs = [self._job_at(points[index]) for index in indices]
            found = self._solved(jobs) if self.method.exact else self._sampled(jobs, trials)
            with closing(found):
                for place, point in found:
                    yield indices[place], point

    def _load(self, params: Params) -> None:
        changes = self.job.model.changes | variants.changes_among(params, self.job.model)
        if repr(changes) != self._changes:
            started = time.perf_counter()
            self._loaded = variants.reloaded(self.job, changes, self._given)
            self._changes = repr(changes)
            self._drop_code()
            self.seconds["compile"] += time.perf_counter() - started

    def _job_at(self, params: Params) -> Job:
        old, new = self.job.model, self._loaded.model
        own = {name: variants.carried(value, old, new) for name, value in params.items()}
        return variants.at(self._loaded, own)

    def _others(self) -> list[Params]:
        return [
            self._job_at({name: value}).arguments
            for name, values in self._examples.items()
            if not self.job.model.is_set_by_loading(name)
            for value in values
        ]

    def _solving(self) -> "Solving":
        from oddsmith.studies.solving import Solving

        assert self.method.exact
        self._solver = self._solver or Solving(self._loaded, self._others(), self.method.exact)
        self.seconds["compile"] += self._solver.take_seconds()
        return self._solver

    def _sampling(self) -> Programs:
        programs = self._programs = self._programs or Programs(
            self._loaded, self._others(), self.method.engine
        )
        self.seconds["compile"] += programs.seconds
        programs.seconds = 0.0
        return programs

    def _solved(self, jobs: Sequence[Job]) -> Found:
        for place, job in enumerate(jobs):
            yield place, self._solving().point(job)

    def _sampled(self, jobs: Sequence[Job], trials: range) -> Found:
        programs = self._sampling()
        if self.job.model.keeps_state and trials.start:
            # Late chains are long and so too few. Fresh trials come from another seed instead.
            seed = Stream.of_trial(self.job.seed, trials.start).state
            jobs, trials = [replace(job, seed=seed) for job in jobs], range(len(trials))
        try:
            if not self._is_checked:
                few = min(_MOST_CHECKED, len(jobs) * len(trials) // _TRIALS_FOR_EACH_CHECKED)
                self._cross_check(programs, jobs[0], range(max(1, few)))
            with closing(self._runs(programs, jobs, trials)) as runs:
                for run in runs:
                    yield run.index, self._point(run)
        finally:
            self.seconds["compile"] += programs.seconds
            programs.seconds = 0.0

    def _runs(
        self, programs: Programs, jobs: Sequence[Job], trials: range, cross_checks: bool = False
    ) -> Generator[_PointRun, None, None]:
        how = trials, programs, self.method.threads, cross_checks
        runs = (_PointRun(index, job, *how) for index, job in enumerate(jobs))
        return self._backend.run_each(runs, len(jobs))

    def _cross_check(self, programs: Programs, job: Job, trials: range) -> None:
        """A few trials in both engines. It also finds a choice before any long work is done."""
        for run in list(self._runs(programs, [job], trials, cross_checks=True)):
            self._refuse_unplayed_choices(run)
            if isinstance(run.schedule.error, EnginesDisagree):
                programs.distrust(
                    "The compiled model and CPython disagree on a trial, "
                    "which is a fault in oddsmith."
                )
                return
        self._is_checked = True

    def _refuse_unplayed_choices(self, run: Run) -> None:
        if run.chooses and not run.job.model.bots:
            compiled = run.native.program.notes.first_choice if run.native else {}
            choices = {**run.observed.decisions, **compiled}
            place = next(iter(choices.values()), None)
            raise InputError(
                "The model has a choice, so say how the players choose: --exact with --maximize "
                "METRIC or --minimize METRIC for best play, or --bots, with learned, search or a "
                "function of your own. --bots random works too, but a game that is "
                f"tuned for random players is tuned wrong.{quoted(place)}",
                place=place,
            )

    def _point(self, run: _PointRun) -> Point:
        self._refuse_unplayed_choices(run)
        run.observe_code()
        observed, chooses, totals, engine = (
            run.observed,
            run.chooses,
            run.schedule.totals,
            run.engine,
        )
        notes = run.native.deferral_notes("some of the trials") if run.native else run.notes
        notes += bot_notes(run.job.model, observed, chooses) + model_notes(run.job.model, observed)
        try:
            if run.schedule.error:
                raise run.schedule.error
            observed.refuse_mixed_sees()
            metrics = in_natural_order(totals.metrics(), run.job.model.counts)
        except (TrialFailed, ModelError) as error:
            return Point({}, None, str(error), notes=tuple(notes), engine=engine)
        batches = run.schedule.batches
        return Point({}, metrics, None, totals.trials, batches, (*notes, *totals.notes()), engine)

    def _on_cluster(self, points: Sequence[Params], trials: range) -> Found:
        """Workers get whole points, as one may need the model loaded again, or solved."""
        from oddsmith.engines.remote.cluster import spread

        assert self.method.cluster
        model, size = self.job.model, len(points) // _TASKS_FOR_A_CLUSTER + 1
        method = replace(self.method, cluster=None, threads=1)
        work = partial(_work, variants.portable(self._examples, model), method, self._given, trials)
        starts = range(0, len(points), size)
        tasks = [variants.portable(list(points[at : at + size]), model) for at in starts]
        with closing(spread(self.method.cluster, self.job, work, tasks)) as finished:
            for task, results in finished:
                yield from enumerate(results, task * size)


def _work(
    examples: Params,
    method: StudyMethod,
    given: Collection[str],
    trials: range,
    job: Job,
    points: list[Params],
) -> list[Point]:
    """On a cluster's worker, which keeps the compiled model from one task to the next."""
    evaluator: Evaluator | None = getattr(_on_a_worker, "evaluator", None)
    if evaluator is None or evaluator.job is not job or evaluator.method != method:
        examples = variants.resolved(examples, job.model)
        evaluator = _on_a_worker.evaluator = Evaluator(job, examples, method, given)
    found = evaluator.evaluate(variants.resolved(points, job.model), len(trials), trials.start)
    return [replace(point, params={}) for point in found]
