"""The logs of a stretch of trials as a table, with a row for each entry and a column a field.

A tally forgets which trial gave which figure. Questions about one player's story, such as when a
level was first reached, are asked of these tables instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from oddsmith.compiler.contract import ENTRY_MARK, KIND_BITS, NAME_SHIFT, FigureKind, TrialRecords
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.metrics.logs import log_of, log_prefixes
from oddsmith.errors import ModelError

PLAIN_LISTS = "*"  # In place of a log's prefix, for the lists of figures that are in no log.
_POSITIONS, _KINDS = (1 << NAME_SHIFT) - 1, (1 << KIND_BITS) - 1
_MOST_CELLS = 2**28
MOST_FIELDS = 500


@dataclass
class LogColumn:
    values: Floats  # NaN where an entry has none. With `labels`, each is an index into those.
    kinds: set[FigureKind] = field(default_factory=set)
    labels: list[str] = field(default_factory=list)

    def coded(self, codes: dict[str, int]) -> Floats:
        """As indices by `codes`, to which its own labels are added. A number becomes a label."""
        known = ~np.isnan(self.values)
        seen, places = np.unique(self.values[known], return_inverse=True)
        texts = [self.labels[int(it)] if self.labels else f"{it:.15g}" for it in seen]
        numbers = np.array([codes.setdefault(it, len(codes)) for it in texts], float)
        values = self.values.copy()
        values[known] = numbers[places]
        return values


@dataclass
class LogTable:
    lengths: Words  # Of each trial's log.
    columns: dict[str, LogColumn] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Not cached properties, whose shared lock a forked worker could inherit while it is held.
        self.rows = int(self.lengths.sum())
        self.starts: Words = np.cumsum(self.lengths) - self.lengths
        self.trial: Words = np.repeat(np.arange(len(self.lengths)), self.lengths)  # Of each row.
        self.follows: Flags = np.ones(self.rows, bool)  # The row above is of the same trial.
        self.follows[self.starts[self.lengths > 0]] = False

    def values(self, name: str) -> Floats:
        found = self.columns.get(name)
        return found.values if found else np.full(self.rows, np.nan)

    def entry_numbers(self) -> Floats:
        return (np.arange(self.rows) - self.starts[self.trial] + 1).astype(float)

    def changes(self, values: Floats) -> Floats:
        """Since the entry before. NaN at a log's first."""
        return np.where(self.follows, np.diff(values, prepend=np.nan), np.nan)

    def carried(self, values: Floats) -> Floats:
        """With each gap filled from the entry before it."""
        if not (is_gap := np.isnan(values)).any():
            return values
        rows = np.where(is_gap & self.follows, 0, np.arange(self.rows))
        found: Floats = values[np.maximum.accumulate(rows)]
        return found

    def first(self, holds: Flags) -> Words:
        """For each trial, the first row at which it holds, or -1."""
        rows = np.append(np.flatnonzero(holds), self.rows)
        found = rows[rows.searchsorted(self.starts)]
        return np.where(found < self.starts + self.lengths, found, -1)

    def last(self, holds: Flags) -> Words:
        rows = np.append(np.flatnonzero(holds), -1)
        found = rows[rows[:-1].searchsorted(self.starts + self.lengths) - 1]
        return np.where(found >= self.starts, found, -1)

    def ends(self, times: Floats) -> Floats:
        """The time of each trial's last entry, or NaN."""
        return at_rows(times, np.where(self.lengths > 0, self.starts + self.lengths - 1, -1))

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.trial, values, len(self.lengths)).astype(float)

    def contents(self) -> list[object]:
        """Equal for equal logs, whichever engine wrote them."""
        found: list[object] = [self.lengths.tolist()]
        for name, each in sorted(self.columns.items()):
            found.append((name, each.kinds, each.labels, (each.values + 0.0).tobytes()))
        return found


def at_rows(values: Floats, rows: Words) -> Floats:
    """NaN for the row -1."""
    found: Floats = np.append(values, np.nan)[rows]
    return found


def joined(tables: Sequence[LogTable]) -> LogTable:
    if len(tables) == 1:
        return tables[0]
    whole = LogTable(np.concatenate([each.lengths for each in tables]))
    for name in dict.fromkeys(name for each in tables for name in each.columns):
        parts = [each.columns.get(name) or LogColumn(each.values(name)) for each in tables]
        kinds, codes = {kind for each in parts for kind in each.kinds}, dict[str, int]()
        values = [each.coded(codes) if FigureKind.LABEL in kinds else each.values for each in parts]
        whole.columns[name] = LogColumn(np.concatenate(values), kinds, list(codes))
    _check_size(whole.rows, len(whole.columns))
    return whole


def log_tables(records: TrialRecords, labels: Sequence[str], width: int) -> dict[str, LogTable]:
    """A table for each log, by its prefix, which the columns' names lack. See `regular_width`."""
    trials = len(records.ends)
    # Where all trials have the same keys, one trial's layout serves for all.
    keys, ends = (records.keys[:width], records.ends[:1]) if width else (records.keys, records.ends)
    figures = records.figures.reshape(trials if width else 1, -1)
    places = np.flatnonzero(keys & _POSITIONS >= 1 << KIND_BITS)
    numbers = (keys[places] >> NAME_SHIFT).astype(np.uint16 if len(labels) < 2**16 else np.int64)
    order = numbers.argsort(kind="stable")
    groups = np.split(places[order], np.flatnonzero(np.diff(numbers[order])) + 1)
    groups = sorted((each for each in groups if len(each)), key=lambda each: each[0])
    by_name = {labels[keys[each[0]] >> NAME_SHIFT]: each for each in groups}
    prefixes, by_log = log_prefixes(by_name), dict[str, dict[str, Words]]()
    for name, own in by_name.items():
        prefix = log_of(name, prefixes)
        fields = by_log.setdefault(PLAIN_LISTS if prefix is None else prefix, {})
        fields[name.removeprefix(prefix or "")] = own
    trial_of = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    return {
        prefix: _table(fields, keys, figures, trial_of, len(ends), labels)
        for prefix, fields in by_log.items()
    }


def regular_width(records: TrialRecords) -> int:
    """How many records each trial has, if all have the same keys. Otherwise 0."""
    keys, width = records.keys, int(records.ends[0]) if len(records.ends) else 0
    is_even = width and width * len(records.ends) == len(keys)
    return width if is_even and (keys[width:] == keys[:-width]).all() else 0


def without_series(records: TrialRecords, kept: Sequence[int], width: int) -> TrialRecords:
    """Only the single figures, and the series whose labels have the numbers in `kept`."""
    keys = records.keys[: width or None]
    places = np.flatnonzero(
        (keys & _POSITIONS < 1 << KIND_BITS) | np.isin(keys >> NAME_SHIFT, kept)
    )
    if width:
        places = (np.arange(0, len(records.keys), width)[:, None] + places).ravel()
    ends = places.searchsorted(records.ends)
    return TrialRecords(records.keys[places], records.figures[places], ends)


def _table(
    fields: dict[str, Words],
    keys: Words,
    figures: Floats,
    trial_of: Words,
    trials: int,
    labels: Sequence[str],
) -> LogTable:
    """`figures` has a row for each repeat of the `keys`, which are those of `trials` trials."""
    lengths = np.zeros(trials, np.int64)
    for places in [fields[ENTRY_MARK]] if ENTRY_MARK in fields else fields.values():
        np.maximum.at(lengths, trial_of[places], (keys[places] & _POSITIONS) >> KIND_BITS)
    starts, table = np.cumsum(lengths) - lengths, LogTable(np.tile(lengths, len(figures)))
    _check_size(table.rows, len(fields))
    for name, places in fields.items():
        own, trial = keys[places], trial_of[places]
        positions, kinds = (own & _POSITIONS) >> KIND_BITS, own & _KINDS
        if name == ENTRY_MARK or (positions > lengths[trial]).any():
            continue
        values = figures.take(places, axis=1)
        values[:, kinds == FigureKind.NONE] = np.nan
        column = LogColumn(values, {*map(FigureKind, np.flatnonzero(np.bincount(kinds)).tolist())})
        column.kinds.discard(FigureKind.NONE)
        if FigureKind.LABEL in column.kinds:
            column.labels = _relabel(values, kinds == FigureKind.LABEL, labels)
        if len(places) != lengths.sum():
            column.values = np.full((len(figures), lengths.sum()), np.nan)
            column.values[:, starts[trial] + positions - 1] = values
        column.values = column.values.ravel()
        table.columns[name] = column
    return table


def _relabel(values: Floats, is_label: Flags, labels: Sequence[str]) -> list[str]:
    """Each engine numbers its strings in its own way, so these are renumbered, in place."""
    codes = dict[str, int]()
    values[:, is_label] = LogColumn(values[:, is_label], labels=list(labels)).coded(codes)
    values[:, ~is_label] = LogColumn(values[:, ~is_label]).coded(codes)
    texts = sorted(codes)
    values[:] = LogColumn(values, labels=list(codes)).coded({it: n for n, it in enumerate(texts)})
    return texts


def _check_size(rows: int, fields: int) -> None:
    if fields > MOST_FIELDS or rows * fields > _MOST_CELLS:
        raise ModelError(
            f"The log is too large to follow, with {fields:,} fields and {rows:,} entries in a few "
            f"trials. Log less often, or fewer fields. The most is {MOST_FIELDS}, counting each "
            "key of a dict."
        )
