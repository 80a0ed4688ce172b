"""Trials at many points, on all threads. A thread has a point to itself while there are enough."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import partial

from oddsmith.engines.notes import Observations
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.schedule import PointSchedule
from oddsmith.engines.sample.tally import Tally
from oddsmith.engines.sample.threads import start_on_deep_stack
from oddsmith.engines.sample.trial_runner import NativeUse, TrialRunner
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.engines.sample.worker import SpareWorker
from oddsmith.notes import Note
from oddsmith.studies.programs import Programs, Runners

_SECONDS_TO_STOP = 0.5
_MANY_POINTS = 64


@dataclass
class Run:
    """The trials of one point."""

    index: int
    job: Job
    schedule: PointSchedule
    native: NativeUse | None = None
    refusal: Note | None = None  # Why it runs in CPython.
    observed: Observations = field(default_factory=Observations)
    threads: int = 1
    is_set_up: threading.Event = field(default_factory=threading.Event)


class Sampling:
    def __init__(
        self, programs: Programs, jobs: Sequence[Job], trials: range, cross_checks: bool = False
    ) -> None:
        self._programs, self._trials, self._cross_checks = programs, trials, cross_checks
        self._count = len(jobs)
        self._waiting = deque(enumerate(jobs))
        self._open: list[Run] = []
        self._finished: queue.SimpleQueue[Run | BaseException] = queue.SimpleQueue()
        self._trial_runners: list[TrialRunner | None] = [None] * len(programs.runners)
        self._lock = threading.Lock()

    def runs(self, on_progress: Callable[[float], None]) -> Generator[Run, None, None]:
        """Each as it ends. `on_progress` is told how many points' worth the open ones have done."""
        threads = []
        try:
            for number in range(len(self._trial_runners)):
                threads.append(start_on_deep_stack(partial(self._keep_busy, number)))
            left, look = self._count, time.monotonic() + POLL_SECONDS
            while left:
                if len(self._waiting) > _MANY_POINTS and self._finished.empty():
                    time.sleep(POLL_SECONDS)  # Waking for each point would hold up the threads.
                try:
                    run = self._finished.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    pass
                else:
                    if isinstance(run, BaseException):
                        raise run
                    left -= 1
                    yield run
                if time.monotonic() > look:
                    look = time.monotonic() + POLL_SECONDS
                    self._watch()
                    done = sum(each.schedule.done for each in tuple(self._open))
                    on_progress(done / len(self._trials))
        finally:
            with self._lock:
                self._waiting.clear()
                for each in self._open:
                    each.schedule.end()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while not all(each.done() for each in threads) and time.monotonic() < deadline:
                self._watch()
                wait(threads, POLL_SECONDS)
            if not all(each.done() for each in threads):
                self._programs.forget_runners()

    def _watch(self) -> None:
        for trial_runner in self._trial_runners:
            if trial_runner:
                trial_runner.watch()

    def _keep_busy(self, number: int) -> None:
        runners, spare, last = self._programs.runners[number], SpareWorker(), None
        try:
            while taken := self._next_run(last):
                run, is_new = taken
                trial_runner = self._trial_runners[number] = self._trial_runner(
                    run, is_new, runners, spare
                )
                try:
                    if is_new:
                        run.schedule.begin(trial_runner.count_figures)
                    _work(trial_runner, run.schedule)
                finally:
                    self._trial_runners[number] = None
                    trial_runner.close()
                self._leave(run, trial_runner)
                last = run.schedule
        except BaseException as error:
            self._finished.put(error)
        finally:
            spare.close()

    def _next_run(self, last: PointSchedule | None) -> tuple[Run, bool] | None:
        with self._lock:
            if self._waiting:
                index, job = self._waiting.popleft()
                schedule = PointSchedule(self._trials, len(self._trial_runners), last, job.model)
                self._open.append(Run(index, job, schedule))
                return self._open[-1], True
            run = max(self._open, key=lambda run: run.schedule.untaken / run.threads, default=None)
            if run is None or not run.schedule.untaken:
                return None
            run.threads += 1
            return run, False

    def _trial_runner(
        self, run: Run, is_new: bool, runners: Runners, spare: SpareWorker
    ) -> TrialRunner:
        if not is_new:
            run.is_set_up.wait()
            runner = runners.of(run.native.program, run.job.arguments) if run.native else None
            return TrialRunner(run.job, run.native, run.schedule.ended, runner, spare)
        try:
            program, runner, run.refusal = self._programs.fitting(run.job.arguments, runners)
            if program:
                required = self._programs.engine == "native"
                run.native = NativeUse(program, required, self._trials.start, self._cross_checks)
        finally:
            run.is_set_up.set()
        return TrialRunner(run.job, run.native, run.schedule.ended, runner, spare)

    def _leave(self, run: Run, trial_runner: TrialRunner) -> None:
        with self._lock:
            run.observed.include(trial_runner.observed)
            run.threads -= 1
            if not run.threads:
                self._open = [each for each in self._open if each is not run]
                self._finished.put(run)


def _work(trial_runner: TrialRunner, schedule: PointSchedule) -> None:
    while chunk := schedule.take():
        started = time.perf_counter()
        outcome: Tally | Exception
        try:
            outcome = trial_runner.run(chunk, traced=True)
        except Exception as error:
            outcome = error
        schedule.deliver(chunk, outcome, time.perf_counter() - started)
