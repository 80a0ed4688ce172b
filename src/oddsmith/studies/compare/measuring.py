"""Plays or solves one version."""

from dataclasses import dataclass

from oddsmith import progress
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.notes import rare_cases
from oddsmith.engines.sample.backend import Backend, Run, ThreadBackend
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import (
    ENGINES_DISAGREE,
    NativeUse,
    native_or_notes,
    without_native,
)
from oddsmith.engines.sample.trial_runner import EnginesDisagree
from oddsmith.errors import ModelError
from oddsmith.notes import Note
from oddsmith.studies.compare.batching import BatchSchedule, BatchSums
from oddsmith.studies.counts import with_absent_flows
from oddsmith.studies.points import Evaluator
from oddsmith.studies.settings import StudyMethod


@dataclass(frozen=True)
class Measurement:
    metrics: Metrics
    notes: list[Note]
    engine: str
    counts: frozenset[str]  # As in `Model`.
    sums: BatchSums | None = None  # None if it was solved.


def sampled(job: Job, trials: int, method: StudyMethod, seconds: dict[str, float]) -> Measurement:
    with progress.timed(seconds, "compile"):
        native, notes = native_or_notes(job, method.engine)
    with progress.timed(seconds, "run"):
        try:
            run, schedule = _played(job, trials, method, native)
        except EnginesDisagree:
            native, notes = None, [without_native(job, method.engine, ENGINES_DISAGREE)]
            run, schedule = _played(job, trials, method, None)
    run.observed.refuse_mixed_sees()
    totals, sums = schedule.totals, schedule.sums()
    metrics = in_natural_order(totals.metrics(), job.model.counts)
    with_absent_flows(sums.numbers, metrics)
    notes += [*run.notes, *(native.deferral_notes() if native else ()), *run.model_notes()]
    notes += [*rare_cases(run.untaken(), [], trials), *totals.notes()]
    return Measurement(metrics, notes, run.engine, job.model.counts, sums)


def _played(
    job: Job, trials: int, method: StudyMethod, native: NativeUse | None
) -> tuple[Run, BatchSchedule]:
    backend: Backend = ThreadBackend(method.threads)
    if method.cluster:
        from oddsmith.engines.remote.backend import DaskBackend

        backend = DaskBackend(method.cluster)
    schedule = BatchSchedule(trials, backend.threads, job.model)
    backend.run(run := Run(job, schedule, native))
    schedule.raise_any_error()
    return run, schedule


def solved(job: Job, method: StudyMethod, seconds: dict[str, float]) -> Measurement:
    with Evaluator(job, {}, method) as evaluator:
        [point] = evaluator.evaluate([{}], 0)
    for step, spent in evaluator.seconds.items():
        seconds[step] += spent
    if point.metrics is None:
        raise ModelError(point.error or "It has no exact answer.")
    return Measurement(point.metrics, list(point.notes), "exact", job.model.counts)
