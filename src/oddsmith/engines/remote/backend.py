"""The `Backend` for a Dask cluster. The schedule is that of a local run, and so is every bit."""

import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice

from oddsmith import progress
from oddsmith.compiler.contract import Stop
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.notes import Observations
from oddsmith.engines.remote.cluster import spread
from oddsmith.engines.sample.backend import Run
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, native_or_notes
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.engines.sample.tally import Tally
from oddsmith.engines.sample.threads import start_on_deep_stack
from oddsmith.engines.sample.trial_runner import EnginesDisagree, TrialRunner
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.errors import OddsmithError
from oddsmith.notes import Note

# A task costs Dask some milliseconds, and its tallies must fit in a message.
_TASK_SECONDS, _MOST_CHUNKS = 0.3, 64


@dataclass(frozen=True)
class _Task:
    run: str
    engine: str
    chunks: list[range]


@dataclass(frozen=True)
class _Answer:
    outcomes: list[tuple[range, Tally | Exception, float]]  # With the seconds that each took.
    observed: Observations
    deferrals: int
    first_deferral: tuple[int, Stop] | None
    is_native: bool
    notes: list[Note]  # Why the model did not compile there.


class DaskBackend:
    """Each task is a few chunks, which a `TrialRunner` runs in a worker's host process."""

    threads = MOST_TRIALS  # `spread` limits the chunks that are out at once.

    def __init__(self, address: str) -> None:
        self._address, self._chunks_a_task = address, 1

    def run(self, run: Run) -> None:
        name, schedule = uuid.uuid4().hex, run.schedule
        while not schedule.ended.is_set():  # The tasks run dry until the first block is in.
            with closing(spread(self._address, run.job, _run_task, self._tasks(run, name))) as done:
                for _, answer in done:
                    self._include(run, answer)
                    progress.report(schedule.done, schedule.expected, "trials")
                    if schedule.ended.is_set():
                        break

    def _tasks(self, run: Run, name: str) -> Iterator[_Task]:
        engine = "python" if not run.native else "native" if run.native.required else "auto"
        take = partial(run.schedule.take, wait=False)
        while chunks := list(islice(iter(take, None), self._chunks_a_task)):
            yield _Task(name, engine, chunks)

    def _include(self, run: Run, answer: _Answer) -> None:
        for outcome in answer.outcomes:
            run.schedule.deliver(*outcome)
        run.notes = run.notes or [
            note.replace_fields(fact=f"On a worker: {note.fact}") for note in answer.notes
        ]
        run.observed.include(answer.observed)
        if native := run.native:  # This machine's build gathers what the workers' builds met.
            native.deferrals += answer.deferrals
            native.abandoned |= not answer.is_native
            firsts = filter(None, [native.first_deferral, answer.first_deferral])
            native.first_deferral = min(firsts, key=lambda first: first[0], default=None)
        seconds = sum(seconds for _, _, seconds in answer.outcomes) / len(answer.outcomes)
        fitting = int(_TASK_SECONDS / max(seconds, 1e-6))
        self._chunks_a_task = max(1, min(fitting, 2 * self._chunks_a_task, _MOST_CHUNKS))


# A host process serves one job. Its code serves every run, but a trial runner remembers what its
# trials met, and so each run has a new one.
_builds: dict[str, tuple[NativeUse | None, list[Note]]] = {}
_trial_runners: dict[str, tuple[TrialRunner, NativeUse | None]] = {}


def _run_task(job: Job, task: _Task) -> _Answer:
    if task.engine not in _builds:
        _builds[task.engine] = native_or_notes(job, task.engine)
    built, notes = _builds[task.engine]
    if task.run not in _trial_runners:
        while _trial_runners:
            _trial_runners.popitem()[1][0].close()
        unused = built and NativeUse(built.program, built.required)
        _trial_runners[task.run] = TrialRunner(job, unused, threading.Event()), unused
    trial_runner, native = _trial_runners[task.run]
    deferrals = native.deferrals if native else 0
    running = start_on_deep_stack(lambda: list(_outcomes(trial_runner, task.chunks)))
    while not wait([running], POLL_SECONDS).done:
        trial_runner.watch()
    if native is None:
        return _Answer(running.result(), trial_runner.observed, 0, None, False, notes)
    trial_runner.observed.include(Observations.in_code(native.program.notes))
    deferred = native.deferrals - deferrals, native.first_deferral
    return _Answer(running.result(), trial_runner.observed, *deferred, not native.abandoned, notes)


def _outcomes(
    trial_runner: TrialRunner, chunks: list[range]
) -> Iterator[tuple[range, Tally | Exception, float]]:
    for chunk in chunks:
        outcome, seconds = trial_runner.attempt(chunk)
        if not isinstance(outcome, Tally | TrialFailed | OddsmithError | EnginesDisagree):
            raise outcome  # A fault, which may not survive pickling.
        yield chunk, outcome, seconds
        if not isinstance(outcome, Tally):
            return
