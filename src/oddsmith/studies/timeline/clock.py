"""The times at which players are compared, whenever their own entries fall."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.sample.log_tables import LogTable
from oddsmith.errors import ModelError

MOST_TICKS = 20_000
_MOST_OWN_TICKS, _MOST_WHOLE_TICKS, _ROUND_TICKS = 4000, 400, 120
_SOME_QUIT, _USUAL_GAPS = 0.03, 0.95


@dataclass(frozen=True)
class Clock:
    """An entry counts towards the first tick at or after its time."""

    ticks: Floats  # As far as the pilot went. Later ones follow `step` apart.
    step: float

    def index(self, times: Floats) -> Words:
        times = times - 1e-9 * self.step  # Ten steps of 0.1 may add up to just over 1.
        beyond = np.ceil((times - self.ticks[-1]) / self.step).clip(min=1) - 1
        if len(self.ticks) + beyond.max(initial=0) > MOST_TICKS:
            raise ModelError(
                f"One log runs to {times.max():,.6g}, far past the {self.ticks[-1]:,.6g} of the "
                "first trials, and does not fit on their axis. End the log at a fixed time."
            )
        found: Words = self.ticks.searchsorted(times) + beyond.astype(np.int64)
        return found

    def times(self, count: int) -> Floats:
        later = self.ticks[-1] + self.step * np.arange(1, count - len(self.ticks) + 1)
        return np.concatenate([self.ticks[:count], later])


def is_even(table: LogTable, times: Floats) -> bool:
    """Whether every log has the same times, for as long as it lasts."""
    longest = int(table.lengths.argmax())
    own = times[table.starts[longest] :][: table.lengths[longest]]
    return bool(np.allclose(times, own[table.entry_numbers().astype(int) - 1], 1e-12, 0))


@dataclass(frozen=True)
class Attendance:
    """How to tell from a log's end whether its player has quit, at one setting."""

    is_even: bool
    # A log that lasts this long has only had no more to tell, and keeps its last values.
    stays_from: float


def attendance_of(table: LogTable, times: Floats) -> Attendance:
    """At uneven times, players quit if several fall silent for longer than any gap in a log."""
    if not table.rows or is_even(table, times):
        return Attendance(True, math.inf)
    ends, gaps = table.ends(times), table.changes(times)
    horizon, gaps = float(np.nanmax(ends)), gaps[gaps > 0]
    if not len(gaps) or np.mean(ends < horizon - gaps.max()) < _SOME_QUIT:
        return Attendance(False, -math.inf)
    usual = float(np.quantile(gaps, _USUAL_GAPS, method="inverted_cdf"))
    return Attendance(False, horizon - usual * (1 - 1e-6))


def clock_for(logs: Sequence[tuple[LogTable, Floats]]) -> Clock:
    """The logs' own times where they are few, and otherwise round ones."""
    seen = np.unique(np.concatenate([times for _, times in logs]))
    if len(seen) == 1:
        return Clock(seen, 1.0)
    span, gaps = float(seen[-1] - seen[0]), np.diff(seen)
    if all(is_even(*each) for each in logs):
        if len(seen) <= _MOST_OWN_TICKS:
            return Clock(seen, float(gaps[-1]))
        step = _round_step(2 * span / _MOST_OWN_TICKS)
    else:
        is_whole = not (seen % 1).any() and span < 2**53
        step = float(np.gcd.reduce(gaps.astype(np.int64)) if is_whole else gaps.min())
        longest = max(int(table.lengths.max()) for table, _ in logs)
        is_few = span / step <= min(max(_MOST_WHOLE_TICKS, 2 * longest), _MOST_OWN_TICKS)
        if is_few and np.allclose(gaps / step, np.round(gaps / step), 0, 1e-6):
            return Clock(seen[0] + step * np.arange(round(span / step) + 1), step)
        step = _round_step(span / _ROUND_TICKS)
    multiples = np.arange(math.ceil(seen[0] / step), math.ceil(seen[-1] / step) + 1)
    return Clock(np.array([float(f"{each:.14g}") for each in step * multiples]), step)


def _round_step(least: float) -> float:
    unit = 10.0 ** math.floor(math.log10(least))
    return next(each * unit for each in (1, 2, 5, 10) if each * unit >= least)
