"""Runs some native trials again in CPython, all through a run, to catch faults in the compiler.

How many are checked depends on the clock, so only the first may affect the result's notes.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from copy import deepcopy

from oddsmith.compiler.contract import DecisionLog, TrialRecords
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.notes import Observations
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.tally import Tally, tally_of
from oddsmith.engines.sample.worker import PythonWorker
from oddsmith.errors import OddsmithError
from oddsmith.progress import Cancelled

# The checks may take this long, and this share of one thread's time besides.
_FIRST_SECONDS, _SHARE = 0.01, 0.02
_GRACE_SECONDS = 0.25  # Seconds beyond that, after which a long trial ends the checks.
_GROWTH = 8


class _Deadline(threading.Event):
    """Counts as set once the run has ended, or the time `at` has passed."""

    def __init__(self, ended: threading.Event) -> None:
        super().__init__()
        self._ended, self.at = ended, math.inf

    def is_set(self) -> bool:
        return self._ended.is_set() or time.perf_counter() > self.at


class CrossCheck:
    def __init__(
        self, job: Job, ended: threading.Event, script: Callable[[int, int], DecisionLog | None]
    ) -> None:
        self._job, self._script = job, script
        self._deadline = _Deadline(ended)
        self._worker: PythonWorker | None = PythonWorker(job, self._deadline)
        self._started, self._spent = time.perf_counter(), 0.0
        self._most, self._seconds_each = _GROWTH, 1e-9
        self.observed = Observations()

    def agrees_at_first(self, trials: range, natively: Tally) -> bool:
        """`trials` are the run's first trial, or its first chain."""
        agrees = self._agrees(trials, natively)
        if self._worker:
            self.observed = deepcopy(self._worker.observed)
        if self._job.model.keeps_state:
            self.close()  # A chain cannot be checked in part, and later ones are long.
        self._started = time.perf_counter()
        return agrees

    def agrees_on_some(self, first: int, records: TrialRecords, labels: Sequence[str]) -> bool:
        """Checks as many of the trials that begin at `first` as there is time for."""
        now = time.perf_counter()
        allowed = _FIRST_SECONDS + _SHARE * (now - self._started) - self._spent
        count = min(int(allowed / self._seconds_each), self._most, len(records.ends))
        if self._worker is None or count < 1:
            return True
        if self._job.roster:
            count = 1  # Each game needs its own script of the bots' decisions.
        end = records.ends[count - 1]
        some = TrialRecords(records.keys[:end], records.figures[:end], records.ends[:count], None)
        natively = tally_of(some, labels, first, self._job.model)
        self._deadline.at = now + allowed + _GRACE_SECONDS
        try:
            return self._agrees(range(first, first + count), natively)
        except (Cancelled, OddsmithError):
            self.close()
            return True
        finally:
            seconds = time.perf_counter() - now
            self._spent += seconds
            self._most, self._seconds_each = _GROWTH * count, max(seconds / count, 1e-9)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _agrees(self, trials: range, natively: Tally) -> bool:
        assert self._worker
        try:
            in_python = self._worker.run(trials, self._script(self._job.seed, trials.start))
        except TrialFailed as failed:
            self.close()
            return failed.failure.is_limit
        return in_python.contents() == natively.contents()
