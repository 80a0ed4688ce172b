"""Times trials for --max-seconds, by processor time, so that a busy machine fails no trial."""

import sys
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial

import psutil

POLL_SECONDS = 0.02
# A longer gap between looks means that the machine slept, which is not the trial's doing.
_LONGEST_GAP = 1.0
# A trial with less than this share of a core for a whole window is blocked, and not just kept
# waiting. Such a window counts in full, or the trial would never end.
_BLOCKED_SHARE, _WINDOW = 0.01, 2.0

CpuTime = Callable[[], float]


class TrialClock:
    """Is polled from another thread, so that timing costs the trials nothing."""

    def __init__(self, cpu_time: CpuTime = time.process_time) -> None:
        self._cpu_time = cpu_time
        self._trial: Hashable = None
        self._last_look = time.monotonic()
        self._last_cpu: float | None = None
        self._seconds = self._window = self._window_cpu = 0.0

    def follow_this_thread(self) -> None:
        self._cpu_time = _of_this_thread()

    def look(self, trial: Hashable) -> float:
        """Seconds that `trial` has taken while it was watched. None means that no trial runs."""
        now = time.monotonic()
        gap, self._last_look = min(now - self._last_look, _LONGEST_GAP), now
        if trial is None or trial != self._trial:
            self._trial, self._last_cpu = trial, None
            self._seconds = self._window = self._window_cpu = 0.0
            return 0.0
        try:
            cpu = self._cpu_time()
        except (OSError, psutil.Error):  # It has just ended.
            return self._seconds
        if self._last_cpu is not None:
            self._window, self._window_cpu = (
                self._window + gap,
                self._window_cpu + cpu - self._last_cpu,
            )
        self._last_cpu = cpu
        used = min(self._window_cpu, self._window)  # A process's time counts all of its threads.
        if self._window < _WINDOW:
            return self._seconds + used
        self._seconds += self._window if used < _BLOCKED_SHARE * self._window else used
        self._window = self._window_cpu = 0.0
        return self._seconds


def cpu_time_of(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def _of_this_thread() -> CpuTime:
    """For another thread to read. macOS tells only of the whole process."""
    if sys.platform == "linux":
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    if sys.platform == "win32":
        own, threads = threading.get_native_id(), psutil.Process().threads
        return lambda: sum(it.user_time + it.system_time for it in threads() if it.id == own)
    return time.process_time
