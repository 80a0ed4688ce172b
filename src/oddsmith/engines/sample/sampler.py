"""A whole run: choose the engine, keep the threads busy and watched, and gather the results."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from oddsmith.compiler.contract import Cause, Roster, Unsupported
from oddsmith.engines.bots import violations
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.user_code import describe_error
from oddsmith.engines.notes import Observations, bot_notes, model_notes, rare_cases
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.schedule import Schedule
from oddsmith.engines.sample.tally import Tally
from oddsmith.engines.sample.threads import start_on_deep_stack
from oddsmith.engines.sample.totals import RunningEstimate
from oddsmith.engines.sample.trial_runner import EnginesDisagree, NativeUse, TrialRunner
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.errors import ModelError, OddsmithError
from oddsmith.notes import Note

# Told the trials done so far, and how many are expected if that is known.
OnProgress: TypeAlias = Callable[[int, int | None], None]

DEFAULT_TRIALS = 100_000
_FEWEST_TRIALS = 10
# How many lines of Python make a few seconds' work, natively and in CPython.
_NATIVE_LINES, _CPYTHON_LINES = 2 * 10**9, 10**8
_SECONDS_TO_STOP = 0.5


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


def sample(
    job: Job, plan: SamplingPlan, on_progress: OnProgress = lambda done, total: None
) -> Sample:
    started = time.perf_counter()
    job = replace(job, marked=not (job.roster or job.model.keeps_state or plan.cluster))
    native, notes = native_or_notes(job, plan.engine)
    compiled = time.perf_counter()
    if plan.trials is None and plan.precision is None:
        trials = usual_trials(job.model, is_slow=native is None and plan.engine == "auto")
        plan = replace(plan, trials=trials)
        notes += [
            Note(
                "fewer_trials",
                f"A trial of this script is long, so {trials:,} were run.",
                "For more, use --trials.",
            )
        ] * (trials < DEFAULT_TRIALS)
    try:
        schedule, observed, workers_notes = _run(job, plan, native, on_progress)
    except EnginesDisagree:
        fault = "The compiled model and CPython disagree on a trial, which is a fault in oddsmith."
        native, notes = None, [without_native(job, plan.engine, fault)]
        schedule, observed, workers_notes = _run(job, plan, native, on_progress)
    notes += workers_notes
    metrics = in_natural_order(schedule.totals.metrics(), job.model.counts)
    chooses = bool(observed.decisions)
    if native:
        seen = native.program.notes
        observed.include(Observations.in_code(seen))
        chooses |= seen.chooses
        native.abandoned |= native.deferrals >= schedule.totals.trials
        notes += deferral_notes(native)
    notes += bot_notes(job.model, observed, chooses) + model_notes(job.model, observed)
    marks = schedule.marks if native and not native.deferrals else ()  # CPython marks no branches.
    totals = schedule.totals
    notes += rare_cases(totals.untaken(marks), totals.always_zero(), totals.trials)
    seconds = {"compile": compiled - started, "run": time.perf_counter() - compiled}
    if native and job.roster and (training := native.program.trainer.seconds):
        seconds |= {"train": training, "run": seconds["run"] - training}
    return Sample(
        engine="native" if native and not native.abandoned else "python",
        trials=schedule.totals.trials,
        seconds=seconds,
        metrics=metrics,
        history=schedule.totals.history,
        notes=notes + schedule.totals.notes(),
        chooses=chooses,
    )


def usual_trials(model: Model, is_slow: bool) -> int:
    """Fewer for a script whose trial is long. Lines are counted, so that the result repeats."""
    fitting = (_CPYTHON_LINES if is_slow else _NATIVE_LINES) / max(1, model.lines_a_trial)
    return int(min(DEFAULT_TRIALS, max(_FEWEST_TRIALS, 10 ** math.floor(math.log10(fitting)))))


def native_or_notes(
    job: Job, engine: str, roster: Roster | None = None
) -> tuple[NativeUse | None, list[Note]]:
    program, reason = (None, None) if engine == "python" else compiled_or_reason(job, (), roster)
    if program is None:
        note = without_native(job, engine, reason)
        return None, [note] if reason else []
    return NativeUse(program, required=engine == "native"), []


def compiled_or_reason(
    job: Job, others: Sequence[Mapping[str, Any]], roster: Roster | None = None
) -> tuple[Any, Note | None]:
    try:
        program = job.compiled(others, roster)
    except Unsupported as refusal:
        return None, Note("fallback", str(refusal), place=refusal.place)
    except OddsmithError:
        raise
    except Exception as error:
        return None, Note("fallback", f"The compiler failed, with {describe_error(error)}.")
    job.model.refuse_unused_cells()
    return program, None


def without_native(job: Job, engine: str, reason: str | None) -> Note:
    """The note for trials in CPython, or an error where they cannot run there."""
    for bot in job.model.bots:
        if bot.kind in violations.NATIVE_KINDS:
            raise ModelError(
                violations.needs_native_code(bot, reason or "Leave out --engine python.")
            )
    if engine == "native":
        raise ModelError(f"{reason} Or leave out --engine native, to run it in CPython.")
    place = reason.place if isinstance(reason, Note) else None
    return Note("fallback", f"{reason} The trials ran in CPython, which is slower.", place=place)


def deferral_notes(native: NativeUse) -> list[Note]:
    if native.first_deferral is None:
        return []
    _, stop = native.first_deferral
    where = f"{stop.place}: " if stop.place else ""
    cause = stop.what if stop.cause is Cause.BEYOND else f"handling {stop.what}"
    which = "the trials" if native.abandoned else f"{native.deferrals:,} of the trials"
    return [
        Note(
            "deferral",
            f"{where}{cause} needs CPython, so {which} ran there, more slowly.",
            place=stop.place,
        )
    ]


def _run(
    job: Job, plan: SamplingPlan, native: NativeUse | None, on_progress: OnProgress
) -> tuple[Schedule, Observations, list[Note]]:
    schedule: Schedule
    notes: list[Note] = []
    fewest = usual_trials(job.model, is_slow=native is None)
    if plan.cluster:
        from oddsmith.engines.sample.clustered import ClusterSchedule

        schedule = ClusterSchedule(plan.trials, plan.precision, job.model)
        schedule.fewest_in_doubt = fewest
        observed = schedule.run(plan.cluster, job, plan.engine, native, on_progress)
        notes = schedule.notes
    else:
        schedule = Schedule(plan.trials, plan.precision, plan.threads, job.model)
        schedule.fewest_in_doubt = fewest
        schedule.marks = native.program.program.marks if native and job.marked else ()
        observed = run_here(schedule, job, native, plan.threads, on_progress)
    schedule.raise_any_error()
    observed.refuse_mixed_sees()
    return schedule, observed, notes


def run_here(
    schedule: Schedule, job: Job, native: NativeUse | None, threads: int, on_progress: OnProgress
) -> Observations:
    trial_runners = [TrialRunner(job, native, schedule.ended) for _ in range(threads)]
    running = []
    try:
        for trial_runner in trial_runners:
            running.append(start_on_deep_stack(partial(_keep_busy, trial_runner, schedule)))
        while not schedule.ended.wait(POLL_SECONDS):
            for trial_runner, thread in zip(trial_runners, running):
                trial_runner.watch()
                if thread.done():
                    thread.result()  # A thread that broke down would be waited for in vain.
            on_progress(schedule.done, schedule.expected)
    finally:
        schedule.end()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while not all(each.done() for each in running) and time.monotonic() < deadline:
            for trial_runner in trial_runners:
                trial_runner.watch()
            wait(running, POLL_SECONDS, FIRST_EXCEPTION)
    observed = Observations()
    for trial_runner in trial_runners:
        observed.include(trial_runner.observed)
    return observed


def _keep_busy(trial_runner: TrialRunner, schedule: Schedule) -> None:
    try:
        while chunk := schedule.take():
            started = time.perf_counter()
            outcome: Tally | Exception
            try:
                outcome = trial_runner.run(chunk)
            except Exception as error:
                outcome = error
            schedule.deliver(chunk, outcome, time.perf_counter() - started)
    finally:
        trial_runner.close()
