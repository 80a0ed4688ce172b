"""A run's trials on a cluster. The blocks are those of a local run, and so is every bit."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import closing
from dataclasses import dataclass

from oddsmith.compiler.contract import Stop
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.models.model import Model
from oddsmith.engines.notes import Observations
from oddsmith.engines.remote.cluster import spread
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.sampler import OnProgress, native_or_notes
from oddsmith.engines.sample.schedule import MOST_TRIALS, Schedule
from oddsmith.engines.sample.tally import Tally
from oddsmith.engines.sample.threads import start_on_deep_stack
from oddsmith.engines.sample.trial_runner import EnginesDisagree, NativeUse, TrialRunner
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


class ClusterSchedule(Schedule):
    def __init__(self, trials: int | None, precision: float | None, model: Model) -> None:
        super().__init__(trials, precision, MOST_TRIALS, model)  # `spread` limits what is open.
        self._name, self._chunks_a_task = uuid.uuid4().hex, 1
        self.notes: list[Note] = []

    def run(
        self, address: str, job: Job, engine: str, native: NativeUse | None, tell: OnProgress
    ) -> Observations:
        """`native` is this machine's build, and gathers what the workers' builds met."""
        observed = Observations()
        while not self.ended.is_set():  # The first block sets the size of the rest.
            tasks = self._tasks(engine if native else "python")
            with closing(spread(address, job, _run_task, tasks)) as answers:
                for _, answer in answers:
                    self._include(answer)
                    observed.include(answer.observed)
                    if native:
                        _include_deferrals(native, answer)
                    tell(self.done, self.expected)
                    if self.ended.is_set():
                        break
        return observed

    def _tasks(self, engine: str) -> Iterator[_Task]:
        while True:
            chunks: list[range] = []
            while len(chunks) < self._chunks_a_task and self._has_room() and (chunk := self.take()):
                chunks.append(chunk)
            if not chunks:
                return
            yield _Task(self._name, engine, chunks)

    def _include(self, answer: _Answer) -> None:
        for outcome in answer.outcomes:
            self.deliver(*outcome)
        self.notes = self.notes or [
            note.replace_fields(fact=f"On a worker: {note.fact}") for note in answer.notes
        ]
        seconds = sum(seconds for _, _, seconds in answer.outcomes) / len(answer.outcomes)
        fitting = int(_TASK_SECONDS / max(seconds, 1e-6))
        self._chunks_a_task = max(1, min(fitting, 2 * self._chunks_a_task, _MOST_CHUNKS))


def _include_deferrals(native: NativeUse, answer: _Answer) -> None:
    native.deferrals += answer.deferrals
    native.abandoned |= not answer.is_native
    firsts = filter(None, [native.first_deferral, answer.first_deferral])
    native.first_deferral = min(firsts, key=lambda first: first[0], default=None)


# A worker's process serves one job. Its code serves every run, but a lane remembers what it met.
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
    running = start_on_deep_stack(lambda: list(_outcomes(trial_runner.run, task.chunks)))
    while not wait([running], POLL_SECONDS).done:
        trial_runner.watch()
    if native is None:
        return _Answer(running.result(), trial_runner.observed, 0, None, False, notes)
    trial_runner.observed.include(Observations.in_code(native.program.notes))
    deferred = native.deferrals - deferrals, native.first_deferral
    return _Answer(running.result(), trial_runner.observed, *deferred, not native.abandoned, notes)


def _outcomes(
    run: Callable[[range], Tally], chunks: list[range]
) -> Iterator[tuple[range, Tally | Exception, float]]:
    for chunk in chunks:
        started = time.perf_counter()
        try:
            yield chunk, run(chunk), time.perf_counter() - started
        except (TrialFailed, OddsmithError, EnginesDisagree) as error:
            yield chunk, error, time.perf_counter() - started
            return
