"""Runs CPython's trials in a child process, which can be killed whatever the model is doing."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import psutil

from oddsmith.compiler.contract import DecisionLog, Place
from oddsmith.engines.cpython.trials import IDLE
from oddsmith.engines.failures import Failure, TrialFailed, too_large, too_long
from oddsmith.engines.models.user_code import describe_error, place_of_frame
from oddsmith.engines.notes import Observations
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.tally import Tally, tally_of
from oddsmith.engines.sample.threads import run_on_deep_stack
from oddsmith.engines.sample.watchdog import POLL_SECONDS, TrialClock, cpu_time_of
from oddsmith.errors import ModelError, OddsmithError
from oddsmith.processes import CAN_FORK, Child
from oddsmith.progress import Cancelled
from oddsmith.shortages import shortage_behind

# A fork starts at once, and has the model just as it was loaded, even from a notebook.
START_METHOD = "fork" if CAN_FORK else "spawn"
_SECONDS_TO_START = 60
_PLAIN = {int, float, bool, str, type(None)}
_packing = threading.Lock()  # A spawn hides `__main__` for a moment, and packing a job reads it.


class PythonWorker:
    """Enforces the time and memory limits from outside, by a trial number in shared memory."""

    def __init__(self, job: Job, cancelled: threading.Event) -> None:
        self._job, self._cancelled = job, cancelled
        self.observed = Observations()
        self._is_idle = True
        self._changes: dict[str, Any] = {}
        # The trial, the passes of its warm-up, and the memory at rest.
        self._shared: Any = multiprocessing.RawArray("q", [IDLE, 0, 0])
        self._places, places = multiprocessing.Pipe()  # For asking which line is running.
        with _packing, places:
            self._child = Child(START_METHOD, _serve, _job_for_child(job), places, self._shared)
            self._child.start()

    def switch_to(self, job: Job, cancelled: threading.Event) -> bool:
        """Takes on a job that differs only in plain arguments, and says whether it could."""
        old, new = self._job.arguments, job.arguments
        if not self._is_idle or job.model is not self._job.model or new.keys() != old.keys():
            return False
        changes = {name: value for name, value in new.items() if value is not old[name]}
        if any(type(value) not in _PLAIN for value in changes.values()):
            return False
        self._job, self._cancelled = job, cancelled
        self._changes |= changes
        return True

    def run(self, trials: range, script: DecisionLog | None = None) -> Tally:
        clock, self._is_idle = TrialClock(partial(cpu_time_of, self._child.pid)), False
        try:
            self._child.send((self._changes, trials, script))
            self._changes = {}
            while not (answer := self._child.receive(POLL_SECONDS)):
                self._check_limits(clock)
            outcome, self.observed = answer
        except (EOFError, OSError, psutil.Error):
            raise self._crash() from None
        self._is_idle = not isinstance(outcome, OddsmithError)
        if isinstance(outcome, Exception):
            raise outcome
        self.observed.refuse_mixed_sees()
        tally: Tally = outcome
        return tally

    def close(self) -> None:
        self._child.close()
        self._places.close()

    def _check_limits(self, clock: TrialClock) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        (trial, passes, at_rest), limits = self._shared, self._job.limits
        seconds = clock.look((trial, passes))
        if trial == IDLE and seconds > limits.seconds + _SECONDS_TO_START:
            raise ModelError(
                "The process that runs the trials does not answer. If the model's data takes "
                "this long to load, raise --max-seconds."
            )
        if trial != IDLE and seconds > limits.seconds:
            raise TrialFailed(too_long(trial, limits, self._place()))
        in_use = psutil.Process(self._child.pid).memory_info().rss
        if trial != IDLE and in_use - at_rest > limits.megabytes * 2**20:
            raise TrialFailed(too_large(trial, limits, self._place()))

    def _place(self) -> Place | None:
        """None if the trial is inside one long call, such as a huge power."""
        self._places.send(None)
        return self._places.recv() if self._places.poll(0.25) else None

    def _crash(self) -> Exception:
        status = f"with status {self._child.status(1)}"
        if self._shared[0] == IDLE:
            return ModelError(f"The process that runs the trials ended, {status}. Try again.")
        return TrialFailed(Failure(self._shared[0], f"ended its Python process, {status}."))


class SpareWorker:
    """Keeps one thread's worker from point to point of a study: a fork costs more than a point."""

    def __init__(self) -> None:
        self._worker: PythonWorker | None = None

    def take(self, job: Job, cancelled: threading.Event) -> PythonWorker:
        if self._worker and not self._worker.switch_to(job, cancelled):
            self.close()
        worker, self._worker = self._worker, None
        return worker or PythonWorker(job, cancelled)

    def keep(self, worker: PythonWorker) -> None:
        self.close()
        self._worker = worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None


def _job_for_child(job: Job) -> Callable[[], Job]:
    if START_METHOD == "fork":
        return lambda: job
    from oddsmith.engines.sample.serialized_job import SerializedJob

    return SerializedJob(job).open


def _serve(work: Any, get_job: Callable[[], Job], places: Any, shared: Any) -> None:
    def run_trials() -> None:
        trial_thread = threading.get_ident()
        threading.Thread(target=_tell_places, args=(places, trial_thread), daemon=True).start()
        _answer_requests(get_job(), work, shared)

    try:
        run_on_deep_stack(run_trials)
    except Exception as error:
        with suppress(OSError, EOFError):
            problem = shortage_behind(error) or f"The model cannot be run: {describe_error(error)}"
            work.send((ModelError(problem), Observations()))
            work.recv()


def _answer_requests(job: Job, work: Any, shared: Any) -> None:
    with ExitStack() as stack:
        python = None
        while True:
            changes, trials, script = work.recv()
            if changes or python is None:
                stack.close()
                job = replace(job, arguments=job.arguments | changes)
                python = stack.enter_context(job.in_python())
                python.current = shared
                shared[2] = psutil.Process().memory_info().rss
            if python.referee:
                python.referee.script = script or []
            outcome: Tally | Exception
            try:
                records = python.run(job.seed, trials.start, trials.stop)
                outcome = tally_of(records, python.labels, trials.start, job.model)
                if python.failure:
                    raise TrialFailed(python.failure)
                job.model.refuse_unused_cells()
            except (TrialFailed, OddsmithError) as error:
                outcome = error
            work.send((outcome, python.observed))


def _tell_places(places: Any, trial_thread: int) -> None:
    with suppress(EOFError, OSError):
        while True:
            places.recv()
            places.send(place_of_frame(sys._current_frames().get(trial_thread)))
