"""Measures a model at many points, by solving it or by sampling with common random numbers."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from oddsmith import progress
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.models.user_code import quoted
from oddsmith.engines.notes import rare_cases
from oddsmith.engines.sample.backend import Run, ThreadBackend
from oddsmith.engines.sample.cost import mean_cost
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, Programs, Runners
from oddsmith.engines.sample.schedule import PointSchedule
from oddsmith.engines.sample.trial_runner import EnginesDisagree
from oddsmith.errors import InputError, ModelError
from oddsmith.notes import Note
from oddsmith.rules.stream import Stream
from oddsmith.studies import variants
from oddsmith.studies.counts import KnownKeys, with_absent_flows
from oddsmith.studies.settings import Point, StudyMethod

if TYPE_CHECKING:
    from oddsmith.compiler.native import NativeRunner
    from oddsmith.studies.solving import Solving

ParamValues: TypeAlias = dict[str, Any]
Found: TypeAlias = Generator[tuple[int, Point], None, None]

_MOST_EXAMPLES = 64
_MOST_CHECKED, _TRIALS_FOR_EACH_CHECKED = 64, 100
_TASKS_FOR_A_CLUSTER = 256
_POINTS_TO_COST = 9


@dataclass(eq=False, kw_only=True)
class _PointRun(Run):
    """The trials of one point, whose program is looked up by the thread that starts them."""

    schedule: PointSchedule
    index: int
    programs: Programs
    cross_checks: bool

    def set_up(self, runners: Runners) -> "NativeRunner | None":
        program, runner, refusal = self.programs.fitting(self.job.arguments, runners)
        self.notes = [refusal] if refusal else []
        if program:
            required, first = self.programs.engine == "native", self.schedule.trials.start
            self.native = NativeUse(program, required, first, self.cross_checks)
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
        self._drop_code()
        self._is_checked = False
        self.keys = KnownKeys(job.model.counts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._drop_code()

    def _drop_code(self) -> None:
        self._code: Programs | Solving | None = None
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
        points: Sequence[ParamValues],
        trials: int,
        first_trial: int = 0,
        on_point: Callable[[Point], None] | None = None,
    ) -> list[Point]:
        """The results are in the order of `points`. `on_point` gets each as it is finished.

        A result's `params` is the very dict that was given. Progress is counted in trials, with a
        solved point as that many, or in points if `trials` is 0.
        """
        numbers, results = range(first_trial, first_trial + trials), dict[int, Point]()
        if not points:
            return []
        find = self._on_cluster if self.method.cluster else self._here
        each, unit = trials or 1, "trials" if trials else "points"

        def overall(now: progress.Progress) -> progress.Progress:
            under_way = 0 if self.method.exact else now.done
            return progress.Progress(len(results) * each + under_way, len(points) * each, unit)

        found = find(points, numbers)
        with progress.timed(self.seconds, "run"), progress.translated(overall), closing(found):
            for index, point in found:
                results[index] = point = replace(point, params=points[index])
                self._notes |= dict.fromkeys(point.notes)
                self._engines.add(point.engine)
                if on_point:
                    on_point(point)
                progress.report(0, None, unit)  # `overall` adds the finished points.
        return self.keys.filled([results[index] for index in range(len(points))])

    def cost(self, points: Sequence[ParamValues]) -> float:
        """The nominal seconds of a trial, on average over some of these. 0 if it is not known."""
        alike = [points[at] for at in variants.grouped_by_load(points, self.job.model)[0]]
        code = self._code_for(alike[0])
        if not isinstance(code, Programs) or self.method.engine == "python":
            return 0.0
        places = {at * (len(alike) - 1) // (_POINTS_TO_COST - 1) for at in range(_POINTS_TO_COST)}
        with progress.timed(self.seconds, "compile"):
            return mean_cost([self._job_at(alike[at]) for at in sorted(places)], code.general)

    def forget(self) -> None:
        """Keeps only the code, so that the next study is as if it were the first."""
        self._notes, self._engines, self.keys = {}, set(), KnownKeys(self.job.model.counts)

    def compiled_for(self, params: ParamValues) -> tuple[Job, Any]:
        """The job at a point, and the code for all points with its cells, if that compiles."""
        code = self._code_for(params)
        return self._job_at(params), code.general

    def _here(self, points: Sequence[ParamValues], trials: range) -> Found:
        for indices in variants.grouped_by_load(points, self.job.model):
            code = self._code_for(points[indices[0]])
            jobs = {index: self._job_at(points[index]) for index in indices}
            if isinstance(code, Programs):
                yield from self._sampled(code, jobs, trials)
            else:
                yield from ((index, _solved(code, job)) for index, job in jobs.items())

    def _code_for(self, params: ParamValues) -> "Programs | Solving":
        """Loads the model again first, if these parameters need that."""
        changes = self.job.model.changes | variants.changes_among(params, self.job.model)
        if repr(changes) != self._changes:
            with progress.timed(self.seconds, "compile"):
                self._loaded = variants.reloaded(self.job, changes, self._given)
            self._changes = repr(changes)
            self._drop_code()
        if self._code is None and self.method.exact:
            from oddsmith.studies.solving import Solving

            self._code = Solving(self._loaded, self._others(), self.method.exact, self.seconds)
        elif self._code is None:
            self._code = Programs(self._loaded, self._others(), self.method.engine, self.seconds)
        return self._code

    def _job_at(self, params: ParamValues) -> Job:
        old, new = self.job.model, self._loaded.model
        own = {name: variants.carried(value, old, new) for name, value in params.items()}
        return variants.at(self._loaded, own)

    def _others(self) -> list[ParamValues]:
        return [
            self._job_at({name: value}).arguments
            for name, values in self._examples.items()
            if not self.job.model.is_set_by_loading(name)
            for value in values
        ]

    def _sampled(self, programs: Programs, jobs: dict[int, Job], trials: range) -> Found:
        if self.job.model.keeps_state and trials.start:
            # Late chains are long and so too few. Fresh trials come from another seed instead.
            seed, trials = Stream.of_trial(self.job.seed, trials.start).state, range(len(trials))
            jobs = {index: replace(job, seed=seed) for index, job in jobs.items()}

        def run_of(index: int, trials: range, checks: bool = False) -> _PointRun:
            schedule = self._schedule(index, jobs[index], trials)
            return _PointRun(
                jobs[index], schedule=schedule, index=index, programs=programs, cross_checks=checks
            )

        if not self._is_checked:
            # A few trials in both engines. They also find a choice before any long work is done.
            few = min(_MOST_CHECKED, len(jobs) * len(trials) // _TRIALS_FOR_EACH_CHECKED)
            self._backend.run(run := run_of(next(iter(jobs)), range(max(1, few)), checks=True))
            self._refuse_unplayed_choices(run)
            self._is_checked = not isinstance(run.schedule.error, EnginesDisagree)
            if not self._is_checked:
                programs.distrust()
        runs = (run_of(index, trials) for index in jobs)
        with closing(self._backend.run_each(runs, len(jobs))) as ended:
            for run in ended:
                yield run.index, self._point(run)

    def _schedule(self, index: int, job: Job, trials: range) -> PointSchedule:
        return PointSchedule(trials, self.method.threads, job.model)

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
        totals, engine = run.schedule.totals, run.engine
        notes = run.native.deferral_notes("some of the trials") if run.native else run.notes
        notes += run.model_notes()
        try:
            if run.schedule.error:
                raise run.schedule.error
            run.observed.refuse_mixed_sees()
            metrics = in_natural_order(totals.metrics(), run.job.model.counts)
        except (TrialFailed, ModelError) as error:
            return Point({}, None, str(error), notes=tuple(notes), engine=engine)
        notes += rare_cases(run.untaken(), [], totals.trials)
        batches = with_absent_flows(run.schedule.batches, metrics)
        notes += totals.notes()
        return Point({}, metrics, None, totals.trials, batches, tuple(notes), engine, totals.misses)

    def _on_cluster(self, points: Sequence[ParamValues], trials: range) -> Found:
        """Workers get whole points, as one may need the model loaded again, or solved."""
        from oddsmith.engines.remote.cluster import spread

        assert self.method.cluster
        model, size = self.job.model, len(points) // _TASKS_FOR_A_CLUSTER + 1
        method = replace(self.method, cluster=None, threads=1)
        examples = variants.portable(self._examples, model)
        work = partial(_work, (examples, method, self._given), trials)
        starts = range(0, len(points), size)
        tasks = [variants.portable(list(points[at : at + size]), model) for at in starts]
        with closing(spread(self.method.cluster, self.job, work, tasks)) as finished:
            for task, results in finished:
                yield from enumerate(results, task * size)


def _solved(solving: "Solving", job: Job) -> Point:
    point = solving.point(job)
    for name in job.model.log.figures if point.metrics else ():
        if name not in (point.metrics or {}):
            raise InputError(
                f"{name} is read off single trials, and --exact runs none. Leave out --exact, or "
                "work it out with --define."
            )
    return point


_on_this_worker: Evaluator | None = None  # It keeps the compiled model from one task to the next.


def _work(
    study: tuple[Any, ...], trials: range, job: Job, points: list[ParamValues]
) -> list[Point]:
    global _on_this_worker
    (examples, method, given), evaluator = study, _on_this_worker
    if evaluator is None or evaluator.job is not job or evaluator.method != method:
        examples = variants.resolved(examples, job.model)
        evaluator = _on_this_worker = Evaluator(job, examples, method, given)
    found = evaluator.evaluate(variants.resolved(points, job.model), len(trials), trials.start)
    return [replace(point, params={}) for point in found]
