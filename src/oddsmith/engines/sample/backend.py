"""The driver of all sampling, which `run`, the studies and the playtests share.

A `Run` is a job with a `Schedule`, which hands out chunks of trials and adds up their tallies. A
`Backend` only carries chunks to `TrialRunner`s and tallies back, so it cannot affect a result.
`ThreadBackend` does so on this machine, and `remote.backend.DaskBackend` on a cluster.
"""

import math
import queue
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from oddsmith import progress
from oddsmith.compiler.contract import Branch
from oddsmith.engines.notes import Observations, bot_notes, model_notes
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse, Runners
from oddsmith.engines.sample.schedule import Schedule
from oddsmith.engines.sample.threads import allow, start_on_deep_stack
from oddsmith.engines.sample.totals import Marks
from oddsmith.engines.sample.trial_runner import TrialRunner
from oddsmith.engines.sample.watchdog import POLL_SECONDS
from oddsmith.engines.sample.worker import SpareWorker
from oddsmith.notes import Note

if TYPE_CHECKING:
    from oddsmith.compiler.native import NativeRunner, Sampler

_SECONDS_TO_STOP = 0.5  # Then a thread that cannot be interrupted is left behind.
_MANY_RUNS = 64


@dataclass(eq=False)
class Run:
    """Trials of one job. Once it has ended, `schedule` has their totals or their first error."""

    job: Job
    schedule: Schedule
    native: NativeUse | None = None  # None to run in CPython.
    notes: list[Note] = field(default_factory=list)  # On why trials ran in CPython.
    observed: Observations = field(default_factory=Observations)

    @property
    def engine(self) -> str:
        native, trials = self.native, self.schedule.totals.trials or 1
        is_native = native and not native.abandoned and native.deferrals < trials
        return "native" if is_native else "python"

    @property
    def chooses(self) -> bool:
        return bool(self.observed.decisions or (self.native and self.native.program.notes.chooses))

    def set_up(self, runners: Runners) -> "NativeRunner | None":
        """Called by the first thread to take part. A study's run picks its program here."""
        return self.runner(runners)

    def runner(self, runners: Runners) -> "NativeRunner | None":
        return runners.of(self.native.program, self.job.arguments) if self.native else None

    @property
    def marks(self) -> Marks:
        """Code with bots, or for a long run, marks no branches."""
        if not self.native or self.job.roster or self.job.model.keeps_state:
            return ()
        return cast("Sampler", self.native.program).program.marks

    def untaken(self) -> list[Branch]:
        """None are known if any trial ran in CPython, which marks none."""
        is_native = self.native and not (self.native.deferrals or self.native.abandoned)
        return self.schedule.totals.untaken(self.marks) if is_native else []

    def model_notes(self) -> list[Note]:
        """From what the trials in CPython did, and what the compiler saw."""
        model, seen = self.job.model, self.observed
        if self.native:
            seen.include(Observations.in_code(self.native.program.notes))
        return bot_notes(model, seen, self.chooses) + list(model_notes(model, seen))


AnyRun = TypeVar("AnyRun", bound=Run)


class Backend(Protocol):
    threads: int  # How many chunks it may work on at once, which a schedule must allow for.

    def run(self, run: Run) -> None:
        """Reports progress until the run's schedule has ended."""


class ThreadBackend:
    """Each thread runs native code itself, and has a process of its own for trials in CPython."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._runners = [Runners() for _ in range(threads)]

    def run(self, run: Run) -> None:
        with closing(self.run_each([run], 1)) as ended:
            next(ended)

    def run_each(self, runs: Iterable[AnyRun], count: int) -> Generator[AnyRun, None, None]:
        """Yields the `count` runs as they end. Progress is that of the runs still under way."""
        pool, threads = _Pool(runs), []
        try:
            for runners in self._runners:
                threads.append(start_on_deep_stack(partial(pool.work, runners, self.threads)))
            left, next_poll = count, time.monotonic() + POLL_SECONDS
            while left:
                if count - pool.started > _MANY_RUNS and pool.ended.empty():
                    time.sleep(POLL_SECONDS)  # Waking for each run would hold up the threads.
                run = None
                with suppress(queue.Empty):
                    run = pool.ended.get(timeout=POLL_SECONDS)
                if isinstance(run, BaseException):
                    raise run
                if run:
                    left -= 1
                    yield run
                if not run or time.monotonic() > next_poll:
                    next_poll = time.monotonic() + POLL_SECONDS
                    schedules = pool.watch()
                    if not all(each.ended.is_set() for each in schedules):
                        done = sum(each.done for each in schedules)
                        total = schedules[0].expected if count == 1 else None
                        progress.report(done, total, "trials")
        finally:
            pool.cancel()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while not all(each.done() for each in threads) and time.monotonic() < deadline:
                pool.watch()
                wait(threads, POLL_SECONDS)
            if not all(each.done() for each in threads):  # Those left behind keep their runners.
                self._runners = [Runners() for _ in self._runners]


@dataclass
class _OpenRun:
    """What the pool keeps for a run that is under way."""

    threads: int = 0
    trial_runners: list[TrialRunner] = field(default_factory=list)
    is_set_up: threading.Event = field(default_factory=threading.Event)
    deadline: float = math.inf  # For its last thread to stop, once the run has ended.


class _Pool(Generic[AnyRun]):
    """Shares out runs. A thread has one to itself while any wait, and then helps with another."""

    def __init__(self, runs: Iterable[AnyRun]) -> None:
        self._waiting, self.started = iter(runs), 0
        self._open: dict[AnyRun, _OpenRun] = {}
        self._lock = threading.Lock()
        # None only wakes the waiting thread, to interrupt trials that are no longer needed.
        self.ended: queue.SimpleQueue[AnyRun | BaseException | None] = queue.SimpleQueue()

    def work(self, runners: Runners, threads: int) -> None:
        """The life of one of so many threads."""
        allow(threads)
        spare, before = SpareWorker(), None
        try:
            while joined := self._join():
                run, state, is_first = joined
                schedule = run.schedule
                if not is_first:
                    state.is_set_up.wait()
                try:
                    runner = run.set_up(runners) if is_first else run.runner(runners)
                finally:
                    state.is_set_up.set()
                trial_runner = TrialRunner(run.job, run.native, schedule.ended, runner, spare)
                state.trial_runners.append(trial_runner)
                with closing(trial_runner):
                    if is_first:
                        schedule.begin(trial_runner.count_figures, before)
                    while chunk := schedule.take():
                        schedule.deliver(chunk, *trial_runner.attempt(chunk, schedule.is_traced))
                self._leave(run, state, trial_runner)
                before = schedule
        except BaseException as error:
            self.ended.put(error)
        finally:
            spare.close()

    def watch(self) -> list[Schedule]:
        """Interrupts trials that are overdue or not needed. Gives the schedules under way."""
        with self._lock:
            for run, state in list(self._open.items()):
                for trial_runner in state.trial_runners:
                    trial_runner.watch()
                if run.schedule.ended.is_set():
                    state.deadline = min(state.deadline, time.monotonic() + _SECONDS_TO_STOP)
                if time.monotonic() > state.deadline:
                    for trial_runner in state.trial_runners:
                        run.observed.include(trial_runner.observed)
                    self._close(run)
            return [run.schedule for run in self._open]

    def cancel(self) -> None:
        with self._lock:
            self._waiting = iter(())
            for run in self._open:
                run.schedule.end()

    def _join(self) -> tuple[AnyRun, _OpenRun, bool] | None:
        def backlog(run: AnyRun) -> float:
            return run.schedule.untaken / self._open[run].threads

        with self._lock:
            run = next(self._waiting, None) or max(self._open, key=backlog, default=None)
            if run is None or (run in self._open and not run.schedule.untaken):
                return None
            self.started += (is_first := run not in self._open)
            state = self._open.setdefault(run, _OpenRun())
            state.threads += 1
            return run, state, is_first

    def _leave(self, run: AnyRun, state: _OpenRun, trial_runner: TrialRunner) -> None:
        with self._lock:
            if run in self._open:
                run.observed.include(trial_runner.observed)
                state.trial_runners.remove(trial_runner)
                state.threads -= 1
                if not state.threads:
                    self._close(run)
                elif run.schedule.ended.is_set():
                    self.ended.put(None)

    def _close(self, run: AnyRun) -> None:
        del self._open[run]
        self.ended.put(run)
