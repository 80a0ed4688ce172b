"""Running statistics for each metric, in constant memory: moments, a histogram and intervals.

Blocks are added in trial order, so that rounding is the same in every run.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Branch, FigureKind
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.metrics.intervals import Interval, Z, student, wilson
from oddsmith.engines.metrics.logs import log_prefixes, time_fields
from oddsmith.engines.metrics.results import Metric, Metrics, grouped
from oddsmith.engines.notes import unsettled
from oddsmith.engines.sample.batches import Batches
from oddsmith.engines.sample.log_figures import check_fields, read_figure
from oddsmith.engines.sample.log_misses import Misses, include_misses
from oddsmith.engines.sample.spread import GROUPS, Spread, group_of
from oddsmith.engines.sample.tally import ColumnName, Tally, TallyColumn, check_width
from oddsmith.errors import ModelError
from oddsmith.notes import Note, listed, warning

MOST_VALUES = 4096
MOST_VALUES_IN_SERIES = 1024
MOST_LABELS = 100_000
# An index that few trials reach would never meet --precision, so it is not asked to.
_RARE_INDEX = 0.01
_ENOUGH_FOR_OUTLIERS = 200
_FEWEST_IN_TAIL = 10  # An interval is too narrow if fewer trials than this make up the variance.
_SMALL_COUNT = 5
_CHECKPOINT_GROWTH = 1.15
_FEW_VALUES, _ENOUGH_GROUPS = 32, 16
_SEATS = ("winner", "winners")

Marks = Sequence[tuple[Branch | None, ...]]  # As in `ProgramIR.marks`.


@dataclass(frozen=True)
class RunningEstimate:
    """A metric's mean after the first `trials` trials."""

    trials: int
    mean: float
    ci95: Interval


class ColumnTotal:
    """The statistics of one metric, or of one index of a series."""

    def __init__(self, name: ColumnName, coarseness: int = 1) -> None:
        self.name, self.position = name
        self.seen = TallyColumn()
        self.spread: Spread | None = None  # Only where the figures are not independent.
        self.low, self.high = math.inf, -math.inf
        self._numbers = 0
        self._sum = self._squares = 0.0
        self._only_zero_and_one = True
        self._dropped_bits = 0
        self._most_values = (MOST_VALUES_IN_SERIES if self.position else MOST_VALUES) // coarseness

    def add(self, block: TallyColumn, group: int = 0) -> None:
        if self.spread is None:
            self._add(block)
            return
        values, counts = block.numbers()
        outcomes: list[tuple[Hashable, int]] = sorted(block.labels.items())
        if len(values) <= _FEW_VALUES and not self.position:
            outcomes += zip(values.tolist(), counts.tolist())
        elif len(values):  # Then no share of a number is known for every block.
            self.spread.forget_numbers()
        before, draws, total = self.count, self._draws, float((values * counts).sum())
        self._add(block)
        outcomes += [(None, self._draws - draws)] * (self._draws > draws)
        self.spread.add(group, self.count - before, total, outcomes)

    def _add(self, block: TallyColumn) -> None:
        if block.pieces:
            self._add_moments(*block.numbers())
            if len(block.numbers()[0]) > 2 * self._most_values:
                block.pieces = [self._binned(*block.numbers())]
        self.seen.include(block)
        pieces = self.seen.pieces
        if len(pieces) > 16 or sum(len(values) for values, _ in pieces) > 2 * self._most_values:
            self.seen.pieces = [self._binned(*self.seen.numbers())]
        if len(self.seen.labels) > MOST_LABELS:
            raise ModelError(
                f"{self.name!r} takes more than {MOST_LABELS:,} different strings. "
                "Return a number, or the name of a category."
            )

    @property
    def _draws(self) -> int:
        """A `winner` of None is a draw, which is an outcome like any other."""
        is_winner = (
            self.name == "winner" and not self.position and FigureKind.BOOL not in self.seen.kinds
        )
        return self.seen.nones if is_winner else 0

    @property
    def count(self) -> int:
        return self.seen.count - self.seen.nones + self._draws

    @property
    def trials(self) -> int:
        """Those in which it applies."""
        return self.count if self.seen.pooled_trials is None else self.seen.pooled_trials

    def effective_size(self, of_shares: bool) -> float:
        """How many independent figures would tell as much, of the mean or of the shares too."""
        if self.spread is None or not self.count:
            return self.count
        size = self.spread.size_for_shares() if of_shares else math.inf
        if sd := self.sd:
            size = min(size, self.spread.size_for_mean(sd, self.high - self.low))
        if math.isinf(size):  # Nothing has varied, which means little if the groups are few.
            return self.trials if self.spread.groups >= _ENOUGH_GROUPS else self.spread.groups
        return size

    def drifts(self, ages: Floats, comparisons: int) -> bool:
        if self.spread is None or not self.count:
            return False
        if sd := self.sd:
            return self.spread.mean_drifts(ages, sd, self.high - self.low, comparisons)
        return self.spread.shares_drift(ages, comparisons)

    @property
    def mean(self) -> float | None:
        if self._numbers != self.count or not self._numbers:
            return None
        return min(max(self._sum / self._numbers, self.low), self.high)

    @property
    def sd(self) -> float | None:
        if self.mean is None or self._numbers < 2:
            return None
        if self.low == self.high:
            return 0.0
        # Gaps below 1e-160 square to nothing. Half the range is the most that the sd can be.
        return math.sqrt(self._squares / (self._numbers - 1)) or (self.high - self.low) / 2

    @property
    def _is_chance(self) -> bool:
        """Whether it is 0 or 1. A number that was always 0 may have a rare value of any size."""
        is_bool = self.seen.kinds - {FigureKind.NONE} == {FigureKind.BOOL}
        return is_bool or (self._only_zero_and_one and self.low < self.high)

    @property
    def is_unbounded(self) -> bool:
        """Whether an outcome too rare to have been seen could move its mean by much."""
        return self.mean is not None and not self._is_chance and self.name not in _SEATS

    @property
    def ci95(self) -> Interval | None:
        mean, sd = self.mean, self.sd
        if mean is not None and self._is_chance:
            return wilson(mean, self.effective_size(False))
        if mean is None or sd is None or (self.spread and self.spread.groups < 2):
            return None
        if self.spread is None:
            return student(mean, sd, self.count)
        half = Z * sd / math.sqrt(self.effective_size(False))
        return mean - half, mean + half

    def margin_and_sd(self) -> tuple[float, float]:
        """Half the widest interval, and the sd behind it."""
        if self.mean is None:
            share = min((chance for _, chance in self._outcomes()), key=lambda p: abs(p - 0.5))
            low, high = wilson(share, self.effective_size(True))
            return (high - low) / 2, math.sqrt(share * (1 - share))
        low, high = self.ci95 or (-math.inf, math.inf)
        if low == high:  # No trial has differed yet, which does not show that none can.
            low, high = wilson(0.0, self.effective_size(False))
        return (high - low) / 2, self.sd or 0.0

    def rests_on_an_outlier(self) -> bool:
        """Whether one trial makes so much of the variance that the interval is unreliable."""
        if self.mean is None or self._only_zero_and_one or self.count < _ENOUGH_FOR_OUTLIERS:
            return False
        furthest = max(self.high - self.mean, self.mean - self.low)
        is_small_count = (
            FigureKind.FLOAT not in self.seen.kinds and self.high - self.low <= _SMALL_COUNT
        )
        return 0 < self._squares < furthest * furthest * (4 if is_small_count else _FEWEST_IN_TAIL)

    def metric(self, trials: int) -> Metric:
        outcomes, applies = self._outcomes(), self.trials / trials
        size = math.ceil(self.effective_size(True))
        if self.mean is None and outcomes:
            return Metric("category", None, None, outcomes, applies, None, size)
        return Metric(
            "probability" if self.seen.kinds - {FigureKind.NONE} == {FigureKind.BOOL} else "number",
            *(self.mean, self.sd, outcomes, applies, self.ci95, size),
            binned=self._dropped_bits > 0,
            extremes=(self._as_returned(self.low), self._as_returned(self.high))
            if outcomes
            else None,
        )

    def _outcomes(self) -> list[tuple[Any, float]]:
        values, counts = self._binned(*self.seen.numbers())
        numbers = values.tolist() if self._dropped_bits else map(self._as_returned, values.tolist())
        labels = sorted(self.seen.labels.items(), key=lambda pair: (-pair[1], pair[0]))
        outcomes = [*zip(numbers, counts.tolist()), *labels, (None, self._draws)]
        total = self.count
        return [(value, count / total) for value, count in outcomes if count]

    @property
    def _as_returned(self) -> Callable[[float], Any]:
        kinds = self.seen.kinds
        return float if FigureKind.FLOAT in kinds else int if FigureKind.INT in kinds else bool

    def _add_moments(self, values: Floats, counts: Words) -> None:
        """Chan's update, which loses no digits when the mean dwarfs the spread."""
        size, total = int(counts.sum()), float((values * counts).sum())
        gaps = values - total / size
        self._squares += float((gaps * gaps * counts).sum())
        if self._numbers:
            shift = total / size - self._sum / self._numbers
            self._squares += shift * shift * (self._numbers * size / (self._numbers + size))
        self._numbers += size
        self._sum += total
        low, high = float(values[0]), float(values[-1])
        self.low, self.high = min(self.low, low), max(self.high, high)
        self._only_zero_and_one &= len(values) <= 2 and {low, high} <= {0.0, 1.0}

    def _binned(self, values: Floats, counts: Words) -> tuple[Floats, Words]:
        """Merges values that share their leading bits, keeping as many bits as there is room for.

        Bins are then narrow where values are small, so a long tail costs the rest no detail.
        """
        if len(values) < 2 or (len(values) <= self._most_values and not self._dropped_bits):
            return values, counts
        bits = values.view(np.uint64)
        steps = bits[1:] ^ bits[:-1]
        (edges,) = (steps >> np.uint64(self._dropped_bits)).nonzero()
        if len(edges) >= self._most_values:
            widest_to_close = np.partition(steps[edges], -self._most_values)[-self._most_values]
            self._dropped_bits = int(widest_to_close).bit_length()
            (edges,) = (steps >> np.uint64(self._dropped_bits)).nonzero()
        starts = np.concatenate(([0], edges + 1))
        sizes = np.add.reduceat(counts, starts)
        means = np.add.reduceat(values * counts, starts) / sizes
        return means.clip(values[starts], values[np.concatenate((edges, [-1]))]), sizes


def _fill_with_zeros(column: TallyColumn, trials: int) -> TallyColumn:
    if missing := trials - column.count + column.nones:
        column.pieces.append((np.zeros(1), np.array([missing])))
        column.count, column.nones = trials, 0
    return column


class Totals:
    """A distribution keeps `coarseness` times fewer values than the most."""

    def __init__(self, coarseness: int = 1) -> None:
        self._coarseness = coarseness
        self.trials = self.blocks = self.marks = 0
        self.history: dict[str, list[RunningEstimate]] = {}
        self.misses: dict[str, Misses] = {}
        self._columns: dict[ColumnName, ColumnTotal] = {}
        self._last_checkpoint = 0
        self._of_counts: list[ColumnName] = []
        self._log_fields, self._ended_early = set[str](), Counter[str]()
        # For each group of a long run's chains: its trials, and the sum of their ages.
        self._lengths, self._ages = np.zeros((2, GROUPS))

    def add(self, block: Tally, keeps_history: bool = True) -> None:
        group, columns = group_of(self.blocks), block.columns
        for name, column in columns.items():
            if name not in self._columns:
                self._begin(name, column, block.age is not None)
        for name in self._of_counts:
            _fill_with_zeros(columns.setdefault(name, TallyColumn()), block.trials)
        for name, column in columns.items():
            self._columns[name].add(column, group)
        self.trials, self.blocks = self.trials + block.trials, self.blocks + 1
        self.marks |= block.marks
        self._log_fields |= block.log_fields
        self._ended_early.update(block.ended_early)
        include_misses(self.misses, block.misses)
        if block.age is not None:
            self._lengths[group] += block.trials
            self._ages[group] += block.trials * block.age
        check_width(len(self._columns))
        if keeps_history and self.trials >= self._last_checkpoint * _CHECKPOINT_GROWTH:
            self.checkpoint()

    def _begin(self, name: ColumnName, first: TallyColumn, is_chained: bool) -> None:
        total = self._columns[name] = ColumnTotal(name, self._coarseness)
        if first.is_count:
            self._of_counts.append(name)
            total.add(_fill_with_zeros(TallyColumn(kinds=set(first.kinds)), self.trials))
        if is_chained or first.pooled_trials is not None:
            total.spread = Spread(self._lengths if first.is_count else None)

    def by_chain(self) -> tuple[Floats, Batches]:
        """The trials of each group of chains, and its sums."""
        return self._lengths, {
            name: np.array([column.spread.sums, column.spread.counts])
            for name, column in self._columns.items()
            if column.spread and column.low <= column.high
        }

    def checkpoint(self) -> None:
        if self.trials > self._last_checkpoint:
            self._last_checkpoint = self.trials
            for (name, position), column in self._columns.items():
                if not position and column.mean is not None and (ci95 := column.ci95):
                    estimate = RunningEstimate(self.trials, column.mean, ci95)
                    self.history.setdefault(name, []).append(estimate)

    def shortfall(self, precision: float) -> tuple[str, float] | None:
        """The metric that is furthest from ± `precision`, and about how many trials it needs."""
        needs = []
        for column in self._columns.values():
            applies = column.trials / self.trials
            if applies > (_RARE_INDEX if column.position else 0):
                margin, sd = column.margin_and_sd()
                if margin > precision:
                    ratio = Z * sd / precision
                    worth = column.effective_size(column.mean is None) / self.trials
                    needs.append((column.name, max(ratio * ratio, Z * Z / 2 / precision) / worth))
        return max(needs, key=lambda need: need[1], default=None)

    def untaken(self, marks: Marks) -> list[Branch]:
        """Branches that trials reached and never took, which may hide a rare, large outcome."""
        if not self.has_unbounded_mean():
            return []
        reached, taken = set[Branch | None](), set[Branch | None]()
        for number, sides in enumerate(marks):
            if seen := self.marks >> 2 * number & 3:
                reached.update(sides)
                taken.update(side for bit, side in zip((1, 2), sides) if seen & bit)
        return sorted(
            filter(None, reached - taken), key=lambda each: (each.place.file, each.place.line)
        )

    def has_constant_number(self) -> bool:
        singles = [e for e in self._columns.values() if e.is_unbounded and not e.position]
        return any(each.low == each.high for each in singles)

    def has_unbounded_mean(self) -> bool:
        return any(each.is_unbounded for each in self._columns.values())

    def always_zero(self) -> list[str]:
        singles = [e for e in self._columns.values() if e.is_unbounded and not e.position]
        return [each.name for each in singles if each.low == each.high == 0]

    def rests_on_an_outlier(self) -> bool:
        return any(e.rests_on_an_outlier() for e in self._columns.values() if not e.position)

    def metrics(self) -> Metrics:
        for name in self._ended_early:
            check_fields(name, read_figure(name).names, self._log_fields)
        return grouped({name: each.metric(self.trials) for name, each in self._columns.items()})

    def notes(self) -> Iterator[Note]:
        columns = self._columns.values()
        in_series = {column.name for column in columns if column.position}
        singles = [column for column in columns if column.name not in in_series]
        if not any(column.count for column in columns):
            yield warning(
                "no_result", "no trial returned a value.", "Return what you want measured."
            )
        if self._lengths.any():
            ages, comparisons = self._ages / self._lengths.clip(min=1), len(columns)
            if drifting := {each.name: None for each in columns if each.drifts(ages, comparisons)}:
                yield unsettled(list(drifting))
        unpooled = [column for column in singles if column.seen.pooled_trials is None]
        if names := [column.name for column in unpooled if column.seen.count < self.trials]:
            yield Note(
                "missing_metric",
                f"Some trials do not return {listed(names)}, and are left out of those figures.",
                "If missing means 0, return 0.",
                metrics=names,
            )
        if names := [column.name for column in singles if column.rests_on_an_outlier()]:
            yield Note(
                "outliers",
                f"A few extreme trials make much of the spread of {listed(names)}, so the "
                "true mean may well lie outside the interval.",
                "Run more trials, or go by the percentiles.",
                metrics=names,
            )
        yield from self._log_notes()
        huge = [each for each in columns if max(-each.low, each.high) >= 2**53]
        if rounded := {each.name for each in huge if FigureKind.INT in each.seen.kinds}:
            yield Note(
                "rounding",
                f"Whole numbers are rounded to 15 digits in {listed(rounded)}.",
                metrics=rounded,
            )

    def _log_notes(self) -> Iterator[Note]:
        if names := [name for name, count in self._ended_early.items() if count]:
            yield Note(
                "log_ended",
                f"Some logs end before the time of {listed(names)}, and give their last value.",
                metrics=names,
            )
        seen = dict.fromkeys(name for name, position in self._columns if position)
        for prefix in log_prefixes(seen):
            clocks = time_fields(
                name.removeprefix(prefix) for name in seen if name.startswith(prefix)
            )
            uneven = {name for (name, _), it in self._columns.items() if it.low < it.high}
            if clocks and all(prefix + each in uneven for each in clocks):
                yield Note(
                    "uneven_times",
                    f"The {clocks[0]} of an entry differs from trial to trial, so these series go "
                    f"by entry, and not by {clocks[0]}.",
                    f"`oddsmith timeline` lines them up by {clocks[0]}.",
                )
