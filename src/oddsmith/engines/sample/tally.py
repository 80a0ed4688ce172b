"""Tallies: how often each value of each metric came up in a stretch of trials.

Both engines give flat records, a key and a figure each, and `tally_of` counts them. The counts are
exact, so it does not matter how a stretch was shared among threads or engines.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import KIND_BITS, NAME_SHIFT, FigureKind, TrialRecords
from oddsmith.compiler.runtime.play import events
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.failures import Failure, TrialFailed
from oddsmith.engines.metrics.families import family_of
from oddsmith.engines.models.model import LogUse, Model
from oddsmith.engines.sample.counting import NativeCounter
from oddsmith.engines.sample.log_figures import field_names, needs_milestone, read_figure
from oddsmith.engines.sample.log_misses import Misses, include_misses
from oddsmith.engines.sample.log_tables import (
    LogTable,
    log_tables,
    regular_width,
    without_series,
)
from oddsmith.errors import ModelError

# A metric's name, and 0 for a single figure or i + 1 for index i of a series.
ColumnName: TypeAlias = tuple[str, int]

MOST_COLUMNS = 10_000
_LARGEST = 1e140  # Its square, summed over any number of trials, is still a float.
_LOW_BITS = (1 << NAME_SHIFT) - 1
_KINDS = list(FigureKind)
_BY_SEAT = ("winners", "payoffs")


@dataclass
class TallyColumn:
    count: int = 0
    kinds: set[FigureKind] = field(default_factory=set)
    nones: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    # Each piece is ascending, distinct values, and how often each came up.
    pieces: list[tuple[Floats, Words]] = field(default_factory=list)
    is_count: bool = False  # A trial that lacks it has 0.
    pooled_trials: int | None = None  # For a pooled list, the trials that have an item.

    def include(self, other: "TallyColumn") -> None:
        self.is_count |= other.is_count
        if other.pooled_trials is not None:
            self.pooled_trials = (self.pooled_trials or 0) + other.pooled_trials
        self.count += other.count
        self.kinds |= other.kinds
        self.nones += other.nones
        if other.labels:
            self.labels.update(other.labels)
        self.pieces += other.pieces

    def numbers(self) -> tuple[Floats, Words]:
        if len(self.pieces) > 1:
            values, counts = (np.concatenate(parts) for parts in zip(*self.pieces))
            order = values.argsort(kind="stable")
            values = values[order]
            starts = _run_starts(values)
            self.pieces = [(values[starts], np.add.reduceat(counts[order], starts))]
        return self.pieces[0] if self.pieces else (np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True)
class Trace:
    """Numbers of one column, in a form that tells which trial gave each."""

    name: ColumnName
    figures: Floats
    first_trial: int
    # Where each figure is among the records, and where each trial's end. None if all have one.
    places: tuple[Words, Words] | None
    is_pooled: bool = False


@dataclass(frozen=True)
class EventRecords:
    """The events of watched games, as against their metrics, and the names of their decisions."""

    keys: Words
    figures: Floats
    names: dict[int, str]


@dataclass
class Tally:
    trials: int = 0
    figures: int = 0
    columns: dict[ColumnName, TallyColumn] = field(default_factory=dict)
    traces: list[Trace] = field(default_factory=list)
    events: list[EventRecords] = field(default_factory=list)
    age: float | None = None  # Of a chain: the passes before its middle trial, warm-up included.
    marks: int = 0  # As in `TrialRecords`.
    # If series are kept: the trials of each part of the stretch, and their tables.
    logs: list[tuple[int, dict[str, LogTable]]] = field(default_factory=list)
    # If figures are read off logs: the fields seen, and how many logs ended before each one's time.
    log_fields: set[str] = field(default_factory=set)
    ended_early: Counter[str] = field(default_factory=Counter)
    misses: dict[str, Misses] = field(default_factory=dict)  # For those that need a milestone.

    def include(self, later: "Tally") -> None:
        """`later` gives up its columns."""
        self.trials += later.trials
        self.figures += later.figures
        self.traces += later.traces
        self.events += later.events
        self.age = later.age
        self.marks |= later.marks
        self.logs += later.logs
        self.log_fields |= later.log_fields
        self.ended_early.update(later.ended_early)
        include_misses(self.misses, later.misses)
        for name, column in later.columns.items():
            if self.columns.setdefault(name, column) is not column:
                self.columns[name].include(column)
        check_width(len(self.columns))

    def contents(self) -> list[object]:
        logs = [(name, it.contents()) for _, tables in self.logs for name, it in tables.items()]
        return [
            (name, column.kinds, column.labels, [part.tolist() for part in column.numbers()])
            for name, column in self.columns.items()
        ] + [logs]


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ModelError(
            f"The model returns more than {MOST_COLUMNS:,} figures, counting each index of a "
            "list and each key of a dict. Return a summary, or a part such as log[:100]. "
            "`oddsmith timeline` takes longer logs."
        )


def tally_of(
    records: TrialRecords,
    labels: Sequence[str],
    first_trial: int,
    model: Model | None = None,
    counter: NativeCounter | None = None,
) -> Tally:
    """With a `counter`, the tally may have no traces."""
    tally = Tally(len(records.ends), len(records.keys), marks=records.marks)
    if tally.figures and records.keys[0] < 0:
        records = _without_events(records, labels, tally.events)
    records, lists = pooled(records, labels, model.pooled if model else frozenset())
    read_off = None
    if model and model.log != LogUse() and tally.trials:
        records, read_off = _read_logs(records, labels, first_trial, model.log, tally)
    counted, repeats = (counter and counter.count(records)) or (records, None)
    for key, figures, places in _grouped(counted, bool(lists) or repeats is not None):
        size = len(figures) if repeats is None else int(repeats[places].sum())
        name = labels[key >> NAME_SHIFT], (key & _LOW_BITS) >> KIND_BITS
        column = tally.columns.get(name) or tally.columns.setdefault(name, TallyColumn())
        kind = _KINDS[key % (1 << KIND_BITS)]
        column.count += size
        column.kinds.add(kind)
        column.pooled_trials = lists.get(name[0])
        if model and model.counts and not name[1] and name[0] not in lists:
            column.is_count = family_of(name[0], model.counts) is not None
        if column.count > tally.trials and name[0] not in lists:
            raise ModelError(f"Two metrics are named {name[0]!r}. Give one another name.")
        if kind is FigureKind.NONE:
            column.nones += size
            continue
        if repeats is None:
            values, counts = _distinct(figures, kind)
        else:
            values, counts = figures[order := figures.argsort()], repeats[places][order]
        if kind is FigureKind.LABEL:
            for number, count in zip(values.tolist(), counts.tolist()):
                column.labels[labels[int(number)]] += count
        elif values[0] >= -_LARGEST and values[-1] <= _LARGEST:
            column.pieces.append((values, counts))
            where = None if places is None else (places, records.ends)
            if repeats is None:
                tally.traces.append(Trace(name, figures, first_trial, where, name[0] in lists))
        else:
            raise _out_of_range(records, labels, first_trial)
    if read_off:
        tally.columns = read_off.columns | tally.columns
        tally.traces += read_off.traces
    check_width(len(tally.columns))
    return tally


def _read_logs(
    records: TrialRecords, labels: Sequence[str], first_trial: int, use: LogUse, tally: Tally
) -> tuple[TrialRecords, Tally | None]:
    """The records that are still to be counted, and a tally of the figures that `use` names."""
    figures = records.figures
    is_small = np.einsum("i,i->", figures, figures) <= _LARGEST  # One pass settles the usual case.
    if not (is_small or -_LARGEST <= figures.min() <= figures.max() <= _LARGEST):
        raise _out_of_range(records, labels, first_trial)
    width = regular_width(records)
    tables, found = log_tables(records, labels, width), None
    if use.series == "kept":
        tally.logs.append((tally.trials, tables))
    if use.series == "kept" or (use.series == "dropped" and set(use.figures).isdisjoint(labels)):
        seated = {name for table in tables.values() for name in _BY_SEAT if name in table.columns}
        kept = [labels.index(name) for name in seated if "" not in tables and name in labels]
        records = without_series(records, kept, width)
    # A model may return a metric of that very name.
    if wanted := [each for each in use.figures if each not in labels]:
        tally.log_fields = field_names(tables)
        texts, keys, values = list(wanted), [], []
        for number, name in enumerate(wanted):
            column, tally.ended_early[name] = read_figure(name).measure(tables, tally.trials)
            is_none, kind = np.isnan(column.values), max(column.kinds, default=FigureKind.NONE)
            if needs_milestone(name):
                tally.misses[name] = read_figure(name).misses(tables, is_none)
            keys.append(number << NAME_SHIFT | np.where(is_none, FigureKind.NONE, kind))
            values.append(np.where(is_none, 0, column.values + len(texts) * bool(column.labels)))
            texts += column.labels
        ends = len(keys) * np.arange(1, tally.trials + 1)
        by_trial = TrialRecords(np.stack(keys, 1).ravel(), np.stack(values, 1).ravel(), ends)
        found = tally_of(by_trial, texts, first_trial)
    return records, found


def _without_events(
    records: TrialRecords, labels: Sequence[str], found: list[EventRecords]
) -> TrialRecords:
    is_event = records.keys < 0
    keys = records.keys[is_event]
    moves = ~keys[~keys % (1 << events.EVENT_BITS) == events.MOVE]
    named = np.unique(moves >> events.EVENT_BITS + events.SEAT_BITS).tolist()
    found.append(
        EventRecords(keys, records.figures[is_event], {each: labels[each] for each in named})
    )
    kept = np.flatnonzero(~is_event)
    return TrialRecords(records.keys[kept], records.figures[kept], kept.searchsorted(records.ends))


def pooled(
    records: TrialRecords, labels: Sequence[str], families: frozenset[str]
) -> tuple[TrialRecords, dict[str, int]]:
    """Takes the indices off pooled lists. Also gives, for each, the trials that have an item."""
    if not families:
        return records, {}
    keys, names, found = records.keys.copy(), records.keys >> NAME_SHIFT, {}
    for number in np.flatnonzero(np.bincount(names)).tolist():
        if family_of(labels[number], families):
            places = np.flatnonzero(names == number)
            kinds = keys[places] % (1 << KIND_BITS)
            keys[places] = number << NAME_SHIFT | kinds
            so_far = places[kinds != FigureKind.NONE].searchsorted(records.ends)
            found[labels[number]] = int(np.count_nonzero(np.diff(so_far, prepend=0)))
    return TrialRecords(keys, records.figures, records.ends), found


def _grouped(records: TrialRecords, may_repeat: bool) -> Iterator[tuple[int, Floats, Words | None]]:
    """The figures of each key and their places, in the order in which the keys first appear."""
    keys, figures = records.keys, records.figures
    if not len(keys):
        return
    check_width(0 if may_repeat else int(records.ends[0]))
    if not may_repeat and (width := regular_width(records)):
        for place, key in enumerate(keys[:width].tolist()):
            yield key, figures[place::width], None
        return
    codes = _compact(keys)
    order = codes.argsort(kind="stable")
    starts = _run_starts(codes[order])
    check_width(len(starts) // len(FigureKind))
    firsts, stops, figures = order[starts], [*starts[1:].tolist(), len(keys)], figures[order]
    for group in firsts.argsort().tolist():
        part = slice(starts[group], stops[group])
        yield int(keys[firsts[group]]), figures[part], order[part]


def _compact(keys: Words) -> NDArray[np.int64] | NDArray[np.uint16]:
    """The keys in 16 bits if they fit, for which NumPy has a radix sort."""
    names, rest = keys >> NAME_SHIFT, keys & _LOW_BITS
    stride = int(rest.max()) + 1
    if (int(names.max()) + 1) * stride > 1 << 16:
        names = (np.cumsum(np.bincount(names) > 0) - 1)[names]
        if (int(names.max()) + 1) * stride > 1 << 16:
            return keys
    names *= stride
    names += rest
    return names.astype(np.uint16)


def _distinct(figures: Floats, kind: FigureKind) -> tuple[Floats, Words]:
    if kind is not FigureKind.FLOAT:
        figures = np.ascontiguousarray(figures)
        low, high = float(figures.min()), float(figures.max())
        if high - low <= 2 * len(figures) and low > -(2**52) and high < 2**52:
            steps = figures.astype(np.int64)
            steps -= int(low)
            counts = np.bincount(steps)
            (seen,) = counts.nonzero()
            return seen.astype(np.float64) + low, counts[seen]
    values = figures + 0.0  # A copy, in which -0.0 has become 0.0.
    values.sort()
    if (values[1:] != values[:-1]).all():
        return values, np.ones(len(values), np.int64)
    starts = _run_starts(values)
    return values[starts], np.concatenate((starts[1:], [len(values)])) - starts


def _run_starts(ascending: NDArray[np.generic]) -> Words:
    is_start = np.empty(len(ascending), bool)
    is_start[0] = True
    np.not_equal(ascending[1:], ascending[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def _out_of_range(records: TrialRecords, labels: Sequence[str], first_trial: int) -> TrialFailed:
    is_number = records.keys % (1 << KIND_BITS) != FigureKind.NONE
    place = int(np.argmax(is_number & ~(np.abs(records.figures) <= _LARGEST)))
    trial = first_trial + int(np.searchsorted(records.ends, place, side="right"))
    name = labels[int(records.keys[place]) >> NAME_SHIFT]
    return TrialFailed(
        Failure(
            trial,
            f"gives {records.figures[place]:g} for {name!r}, which cannot be averaged. "
            "Return None where a metric does not apply.",
        )
    )
