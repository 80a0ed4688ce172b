"""A schedule that keeps each batch's sums: of figures, of their squares, and of each outcome."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.batches import Batches, of_chains
from oddsmith.engines.sample.schedule import Schedule
from oddsmith.engines.sample.spread import GROUPS, group_of
from oddsmith.engines.sample.tally import ColumnName, Tally, TallyColumn

BATCHES = 128  # An interval from so many is 1% wider than one from single trials.
_FEW_VALUES, _MOST_OUTCOMES = 64, 500
_SMALLEST_BLOCK = 64


@dataclass(frozen=True)
class BatchSums:
    """Each array has a figure for each batch."""

    sizes: Floats
    numbers: Batches  # Two rows: the sum, and how many numbers are in it.
    present: dict[str, Floats]  # A metric's values of any kind, over all its indices.
    applying: dict[str, Floats]  # The trials in which a single figure has a value.
    squares: dict[str, Floats]  # Of a single figure's distance from its origin.
    origins: dict[str, float]
    outcomes: dict[str, dict[str, Floats]]  # Only those whose every case was counted.


class BatchSchedule(Schedule):
    """No block crosses the end of a batch. In a long run, a batch is made of whole chains."""

    def __init__(self, trials: int, threads: int, model: Model) -> None:
        super().__init__(trials, None, threads, model)
        self._trials = trials
        self._count = GROUPS if self._is_chained else min(BATCHES, trials)
        self._sizes = np.zeros(self._count)
        self._numbers: Batches = {}
        self._present, self._applying, self._squares = (self._sums() for _ in range(3))
        self._origins: dict[str, float] = {}
        self._outcomes: dict[str, dict[str | float, Floats]] = defaultdict(dict)
        self._of_counts: set[ColumnName] = set()
        self._many_numbers: set[str] = set()

    def sums(self) -> BatchSums:
        for column in self._of_counts:  # A trial that lacks it has 0.
            self._numbers.setdefault(column, np.zeros((2, self._count)))[1] = self._sizes
            self._present[column[0]] = self._applying[column[0]] = self._sizes
        outcomes = {
            name: {
                each if isinstance(each, str) else f"{each:.15g}": self._merged(counts)
                for each, counts in found.items()
                if isinstance(each, str) or name not in self._many_numbers
            }
            for name, found in self._outcomes.items()
        }
        numbers = {k: np.array([*map(self._merged, rows)]) for k, rows in self._numbers.items()}
        present, applying, squares = (
            {name: self._merged(row) for name, row in each.items()}
            for each in (self._present, self._applying, self._squares)
        )
        sizes = self._merged(self._sizes)
        return BatchSums(sizes, numbers, present, applying, squares, self._origins, outcomes)

    def _sums(self) -> dict[str, Floats]:
        return defaultdict(lambda: np.zeros(self._count))

    def _merged(self, row: Floats) -> Floats:
        """Chains differ much in length, so they are gathered into even batches."""
        return of_chains(self._sizes, {("", 0): row[None]})["", 0][0] if self._is_chained else row

    def _batch_of(self, trial: int) -> int:
        return trial * self._count // self._trials

    def _next_block_size(self) -> int:
        end = -(-(self._batch_of(self._next) + 1) * self._trials // self._count)
        return min(end - self._next, max(_SMALLEST_BLOCK, self._block_size or 0))

    def _keep(self, tally: Tally) -> None:
        totals = self.totals
        batch = group_of(totals.blocks) if self._is_chained else self._batch_of(totals.trials)
        self._sizes[batch] += tally.trials
        for name, column in tally.columns.items():
            self._add(name, column, batch)
        totals.add(tally, keeps_history=False)

    def _add(self, key: ColumnName, column: TallyColumn, batch: int) -> None:
        (name, position), (values, counts) = key, column.numbers()
        self._present[name][batch] += (present := column.count - column.nones)
        if column.is_count:
            self._of_counts.add(key)
        if len(values):
            if key not in self._numbers:
                self._numbers[key] = np.zeros((2, self._count))
            self._numbers[key][:, batch] += (values * counts).sum(), counts.sum()
        for label, count in sorted(column.labels.items()):
            self._count_outcome(name, label, count, batch)
        if not position:
            pooled = column.pooled_trials
            self._applying[name][batch] += present if pooled is None else pooled
        if not position and len(values):
            # An origin near the values keeps the digits that a large mean would swallow.
            origin = self._origins.setdefault(name, 0.0 if column.is_count else float(values[0]))
            self._squares[name][batch] += (np.square(values - origin) * counts).sum()
        if position and name != "winners":
            return
        if len(values) > _FEW_VALUES:
            self._many_numbers.add(name)
        elif name not in self._many_numbers:
            for value, count in zip(values.tolist(), counts.tolist()):
                self._count_outcome(name, value, count, batch)

    def _count_outcome(self, name: str, outcome: str | float, count: int, batch: int) -> None:
        known = self._outcomes[name]
        if outcome not in known and len(known) < _MOST_OUTCOMES:
            known[outcome] = np.zeros(self._count)
        if outcome in known:
            known[outcome][batch] += count
