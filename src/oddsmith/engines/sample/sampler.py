"""One whole `run`: compiles the job, samples it on a back end, and makes metrics and notes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from oddsmith import progress
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.notes import rare_cases
from oddsmith.engines.sample.backend import Backend, Run, ThreadBackend
from oddsmith.engines.sample.cost import cost_by_lines, mean_cost
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import (
    ENGINES_DISAGREE,
    NativeUse,
    native_or_notes,
    without_native,
)
from oddsmith.engines.sample.schedule import Schedule
from oddsmith.engines.sample.totals import RunningEstimate
from oddsmith.engines.sample.trial_runner import EnginesDisagree
from oddsmith.notes import Note

if TYPE_CHECKING:
    from oddsmith.engines.bots.native import SeatedGame

DEFAULT_TRIALS = 100_000
_FEWEST_TRIALS = 10
# The nominal seconds of a run of the usual size, and of the search for rare outcomes that a run to
# a precision makes.
_USUAL_SECONDS, _SECONDS_FOR_RARE = 4.0, 20.0

OnEstimate = Callable[[str, RunningEstimate], None]


@dataclass(frozen=True)
class SamplingPlan:
    """With no `trials`, `precision` or `deadline`, the usual number of trials is run."""

    trials: int | None
    precision: float | None
    engine: str
    threads: int
    cluster: str | None = None  # A Dask scheduler's address.
    deadline: float = math.inf  # By `time.monotonic`.


@dataclass(frozen=True)
class Sample:
    engine: str
    trials: int
    seconds: dict[str, float]
    metrics: Metrics
    history: dict[str, list[RunningEstimate]]
    notes: list[Note]
    chooses: bool
    is_out_of_time: bool = False  # The deadline ended it.


def sample(job: Job, plan: SamplingPlan, on_estimate: OnEstimate | None = None) -> Sample:
    """After Ctrl-C, raises `Interrupted` with the sample so far, if a trial has finished."""
    started = time.perf_counter()
    native, notes = native_or_notes(job, plan.engine)
    if plan.trials is None and plan.precision is None and plan.deadline == math.inf:
        cost = cost_by_lines(job.model, is_native=bool(native) or plan.engine != "auto")
        plan = replace(plan, trials=(trials := _fitting(_USUAL_SECONDS, cost)))
        if trials < DEFAULT_TRIALS:
            fact = f"A trial of this script is long, so {trials:,} were run."
            notes.append(Note("fewer_trials", fact, "For more, use --trials."))
    finish = partial(_sample_of, started, time.perf_counter())
    try:
        return _run(job, plan, native, on_estimate, partial(finish, notes))
    except EnginesDisagree:
        notes = [without_native(job, plan.engine, ENGINES_DISAGREE)]
        return _run(job, plan, None, on_estimate, partial(finish, notes))


def _fitting(seconds: float, cost: float) -> int:
    """The usual number of trials, or a smaller power of ten if they would take too long."""
    fitting = seconds / cost if cost else DEFAULT_TRIALS
    return int(min(DEFAULT_TRIALS, max(_FEWEST_TRIALS, 10 ** math.floor(math.log10(fitting)))))


def _run(
    job: Job,
    plan: SamplingPlan,
    native: NativeUse | None,
    on_estimate: OnEstimate | None,
    finish: Callable[[Run], Sample],
) -> Sample:
    backend: Backend = ThreadBackend(plan.threads)
    if plan.cluster:
        from oddsmith.engines.remote.backend import DaskBackend

        backend = DaskBackend(plan.cluster)
    schedule = Schedule(plan.trials, plan.precision, backend.threads, job.model)
    run, schedule.deadline = Run(job, schedule, native), plan.deadline
    if plan.precision:
        usual = _fitting(_SECONDS_FOR_RARE, mean_cost([job], native.program if native else None))
        # A jackpot can hide where no branch shows it. Only games with bots cost too much to look.
        schedule.min_trials = 0 if job.roster else usual
        schedule.min_trials_if_rare, schedule.marks = usual, run.marks

    def tell(now: progress.Progress) -> None:
        if on_estimate and (latest := schedule.latest_estimate()):
            on_estimate(*latest)

    try:
        with progress.listening(tell):
            backend.run(run)
    except KeyboardInterrupt:
        schedule.end_early()
        if schedule.totals.trials:
            raise progress.Interrupted(partial(finish, run)) from None
        raise
    schedule.raise_any_error()
    return finish(run)


def _sample_of(started: float, compiled: float, notes: list[Note], run: Run) -> Sample:
    run.observed.refuse_mixed_sees()
    job, native, totals = run.job, run.native, run.schedule.totals
    metrics = in_natural_order(totals.metrics(), job.model.counts)
    notes += run.notes
    if native:
        native.abandoned = run.engine == "python"
        notes += native.deferral_notes()
    notes += run.model_notes()
    notes += rare_cases(run.untaken(), totals.always_zero(), totals.trials)
    seconds = {"compile": compiled - started, "run": time.perf_counter() - compiled}
    if native and job.roster and (training := cast("SeatedGame", native.program).trainer.seconds):
        seconds |= {"train": training, "run": seconds["run"] - training}
    notes += totals.notes()
    found = totals.trials, seconds, metrics, totals.history, notes, run.chooses
    return Sample(run.engine, *found, run.schedule.is_out_of_time)
