"""One thread's way of running trials: natively where it can, and in CPython where it must.

Native code stops at a trial that raises or passes 64 bits. That trial is deferred: CPython runs it
again from the same random stream, to finish it or to describe the error.
"""

import threading
import time
from typing import TYPE_CHECKING

from oddsmith.compiler.contract import Cause, DecisionLog, Stop, TrialRecords
from oddsmith.engines import chains, failures
from oddsmith.engines.failures import Failure, TrialFailed
from oddsmith.engines.models.user_code import quoted
from oddsmith.engines.notes import Observations
from oddsmith.engines.sample.counting import COUNTER
from oddsmith.engines.sample.cross_check import CrossCheck
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NativeUse
from oddsmith.engines.sample.tally import Tally, tally_of
from oddsmith.engines.sample.watchdog import TrialClock
from oddsmith.engines.sample.worker import PythonWorker, SpareWorker
from oddsmith.progress import Cancelled

if TYPE_CHECKING:
    from oddsmith.compiler.native import NativeRunner

_CHEAP_TO_CHECK = 0.001  # Seconds natively. A slower trial is not cross-checked in CPython.
# A trial this long in the quick build moves to the optimised one, and only its time there counts
# against the limit.
_WORTH_STARTING_AGAIN = 0.2


class EnginesDisagree(Exception):
    """Native code and CPython gave different results for the same trial."""


class TrialRunner:
    """A `runner` that is passed in must already have the job's arguments."""

    def __init__(
        self,
        job: Job,
        native: NativeUse | None,
        ended: threading.Event,
        runner: "NativeRunner | None" = None,
        spare: SpareWorker | None = None,
    ) -> None:
        self._job, self._native, self._ended = job, native, ended
        # A model that compiles keeps no state that the worker could fail to restore.
        self._spare = spare if native else None
        self._runner = runner or (native.program.runner(job.arguments) if native else None)
        self._worker: PythonWorker | None = None
        self._check: CrossCheck | None = None
        self._clock = TrialClock()
        self._is_running_natively = False
        self._overdue: int | None = None
        self.observed = Observations()

    def run(self, trials: range, traced: bool = False) -> Tally:
        """In a long run, `trials` are one chain, or the start of one."""
        tally = Tally()
        while rest := trials[tally.trials :]:
            if self._native and not self._native.abandoned:
                tally.include(self._natively(self._native, rest, traced))
            else:
                tally.include(self._in_python(rest))
        if self._job.model.keeps_state:
            tally.age = chains.warm_up(self._job.seed, trials.start) + len(trials) / 2
        if not traced:
            tally.traces.clear()
        return tally

    def attempt(self, trials: range, traced: bool = False) -> tuple[Tally | Exception, float]:
        """As `run`, with any error as the outcome, and the seconds that it took."""
        started = time.perf_counter()
        try:
            return self.run(trials, traced), time.perf_counter() - started
        except Exception as error:
            return error, time.perf_counter() - started

    def count_figures(self, trials: range) -> int:
        """As `run(trials).figures`, but natively with no tally."""
        if self._native and not self._native.abandoned:
            records = self._records(trials)
            if not records.stop:
                return len(records.keys)
            self._after_stop(self._native, trials[len(records.ends) :], records.stop)
        return self.run(trials).figures

    def watch(self) -> None:
        """Called now and then from another thread. A worker process is watched by `run`."""
        if self._runner:
            is_quick = self._runner.is_in_quick_build()
            progress = (self._runner.progress, is_quick) if self._is_running_natively else None
            seconds = self._clock.look(progress)
            if seconds > self._job.limits.seconds and not is_quick:
                self._overdue = self._runner.current_trial
                self._runner.interrupt()
            elif self._ended.is_set():
                self._runner.interrupt()
            elif is_quick and seconds > _WORTH_STARTING_AGAIN:
                self._runner.interrupt_if_optimised()

    def close(self) -> None:
        if self._check:
            self._check.close()
        if self._worker and self._spare:
            self._spare.keep(self._worker)
        elif self._worker:
            self._worker.close()
        self._worker = None

    def _first_of(self, trials: range) -> range:
        """The least that can be run by itself."""
        return trials if self._job.model.keeps_state else trials[:1]

    def _again_in_python(self, trials: range) -> Tally:
        assert self._runner
        return self._in_python(trials, self._runner.script(self._job.seed, trials.start))

    def _in_python(self, trials: range, script: DecisionLog | None = None) -> Tally:
        start = self._spare.take if self._spare else PythonWorker
        self._worker = self._worker or start(self._job, self._ended)
        tally = self._worker.run(trials, script)
        self.observed.include(self._worker.observed)
        return tally

    def _records(self, trials: range) -> TrialRecords:
        assert self._runner
        self._clock.follow_this_thread()
        self._is_running_natively = True
        records = self._runner.run(self._job.seed, trials.start, trials.stop)
        self._is_running_natively = False
        return records

    def _natively(self, native: NativeUse, trials: range, traced: bool) -> Tally:
        """As far as the first trial that native code gives up, and that one too."""
        started = time.perf_counter()
        records = self._records(trials)
        ran = time.perf_counter()
        is_cheap = ran - started < _CHEAP_TO_CHECK
        is_first = not trials.start and trials == self._first_of(trials)
        counter = None if traced else COUNTER
        tally = tally_of(records, native.program.labels, trials.start, self._job.model, counter)
        COUNTER.seconds_without += time.perf_counter() - ran
        if records.stop:
            tally.include(self._after_stop(native, trials[tally.trials :], records.stop))
        elif is_first and is_cheap and native.cross_checks:
            self._cross_check(trials, tally)
        elif self._check and not self._check.agrees_on_some(
            trials.start, records, native.program.labels
        ):
            raise EnginesDisagree
        return tally

    def _after_stop(self, native: NativeUse, rest: range, stop: Stop) -> Tally:
        assert self._runner
        limits, trials = self._job.limits, self._first_of(rest)
        trial = self._runner.current_trial if len(trials) > 1 else trials.start
        if self._ended.is_set():
            raise Cancelled
        if stop.cause is Cause.INTERRUPTED:
            if self._overdue is None:
                return Tally()  # It is to change builds, or was meant for an earlier run.
            raise TrialFailed(failures.too_long(self._overdue, limits, stop.place))
        if stop.cause is Cause.UNCLEAR:
            raise failures.unclear(stop)
        if stop.cause is Cause.DEPTH:
            raise TrialFailed(failures.too_deep(trial, limits, stop.place))
        if stop.cause is Cause.MEMORY:
            raise TrialFailed(failures.too_large(trial, limits, stop.place))
        if stop.cause is Cause.BEYOND and native.required:
            what = f"needs CPython, for {stop.what}. Leave out --engine native."
            raise TrialFailed(Failure(trial, what + quoted(stop.place), stop.place))
        tally = self._again_in_python(trials)
        native.note_deferral(trials, stop)
        return tally

    def _cross_check(self, trials: range, natively: Tally) -> None:
        """The thread that runs the first trial goes on to check others."""
        assert self._runner
        self._check = CrossCheck(self._job, self._ended, self._runner.script)
        if not self._check.agrees_at_first(trials, natively):
            raise EnginesDisagree
        self.observed.include(self._check.observed)
