"""Why players miss a milestone: they quit first, or the log is too short for them.

Only the second is mended by a longer log, and only it makes a mean time too low by construction.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from oddsmith.engines.arrays import Flags, Floats
from oddsmith.engines.sample.log_tables import LogTable

_STEPS = 2**12  # Ends are counted to this many steps a doubling, which bounds the memory.


@dataclass
class Misses:
    """It adds up over stretches of trials, as the longest log is only known after them all."""

    ends: Counter[float] = field(default_factory=Counter)  # Of the logs that miss it.
    horizon: float = -math.inf  # The end of the longest log.
    longest_gap: float = 0.0  # Between one entry and the next.
    words: set[tuple[str, str]] = field(default_factory=set)  # Seen in its fields, by field.

    @classmethod
    def of(cls, table: LogTable, times: Floats, missed: Flags) -> Self:
        ends = table.ends(times)
        fractions, powers = np.frexp(ends)
        ends = np.ldexp(np.round(fractions * _STEPS) / _STEPS, powers)
        return cls(
            Counter(ends[missed & ~np.isnan(ends)].tolist()),
            float(np.fmax.reduce(ends, initial=-math.inf)),
            float(np.fmax.reduce(table.changes(times), initial=0.0)),
        )

    def include(self, other: "Misses") -> None:
        self.ends.update(other.ends)
        self.horizon = max(self.horizon, other.horizon)
        self.longest_gap = max(self.longest_gap, other.longest_gap)
        self.words |= other.words

    @property
    def cut_off(self) -> int:
        """How many miss it and still play when the longest log ends. The rest have quit."""
        quiet = self.horizon - self.longest_gap
        return sum(n for end, n in self.ends.items() if end > quiet or end == self.horizon)


def include_misses(found: dict[str, Misses], more: dict[str, Misses]) -> None:
    for name, each in more.items():
        found.setdefault(name, Misses()).include(each)
