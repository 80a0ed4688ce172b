"""One whole `run`: compiles the job, samples it on a back end, and makes metrics and notes."""

import math
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.models.model import Model
from oddsmith.engines.notes import rare_cases
from oddsmith.engines.sample.backend import Backend, Run, ThreadBackend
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
# How many lines of Python make a few seconds' work, natively and in CPython.
_NATIVE_LINES, _CPYTHON_LINES = 2 * 10**9, 10**8


@dataclass(frozen=True)
class SamplingPlan:
    """With neither `trials` nor `precision`, the usual number of trials is run."""

    trials: int | None
    precision: float | None
    engine: str
    threads: int
    cluster: str | None = None  # A Dask scheduler's address.


@dataclass(frozen=True)
class Sample:
    engine: str
    trials: int
    seconds: dict[str, float]
    metrics: Metrics
    history: dict[str, list[RunningEstimate]]
    notes: list[Note]
    chooses: bool


def sample(job: Job, plan: SamplingPlan) -> Sample:
    started = time.perf_counter()
    native, notes = native_or_notes(job, plan.engine)
    compiled = time.perf_counter()
    if plan.trials is None and plan.precision is None:
        trials = usual_trials(job.model, is_slow=native is None and plan.engine == "auto")
        plan = replace(plan, trials=trials)
        if trials < DEFAULT_TRIALS:
            fact = f"A trial of this script is long, so {trials:,} were run."
            notes.append(Note("fewer_trials", fact, "For more, use --trials."))
    try:
        run = _run(job, plan, native)
    except EnginesDisagree:
        native, notes = None, [without_native(job, plan.engine, ENGINES_DISAGREE)]
        run = _run(job, plan, native)
    totals = run.schedule.totals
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
    return Sample(run.engine, totals.trials, seconds, metrics, totals.history, notes, run.chooses)


def usual_trials(model: Model, is_slow: bool) -> int:
    """Fewer for a script whose trial is long. Lines are counted, so that the result repeats."""
    fitting = (_CPYTHON_LINES if is_slow else _NATIVE_LINES) / max(1, model.lines_a_trial)
    return int(min(DEFAULT_TRIALS, max(_FEWEST_TRIALS, 10 ** math.floor(math.log10(fitting)))))


def _run(job: Job, plan: SamplingPlan, native: NativeUse | None) -> Run:
    backend: Backend = ThreadBackend(plan.threads)
    if plan.cluster:
        from oddsmith.engines.remote.backend import DaskBackend

        backend = DaskBackend(plan.cluster)
    schedule = Schedule(plan.trials, plan.precision, backend.threads, job.model)
    run, usual = Run(job, schedule, native), usual_trials(job.model, is_slow=native is None)
    # A jackpot can hide where no branch shows it. Only games with bots cost too much to look.
    schedule.min_trials = 0 if job.roster else usual
    schedule.min_trials_if_rare, schedule.marks = usual, run.marks
    backend.run(run)
    schedule.raise_any_error()
    run.observed.refuse_mixed_sees()
    return run
