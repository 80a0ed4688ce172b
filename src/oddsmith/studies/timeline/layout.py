"""What a log's fields mean, as far as their names and a pilot of a few players show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.logs import ENTRY, TIME_FIELDS, is_flow, time_fields
from oddsmith.engines.sample.log_tables import PLAIN_LISTS, LogTable, joined
from oddsmith.errors import InputError, ModelError, suggestion
from oddsmith.notes import Note, listed, warning
from oddsmith.studies.timeline.clock import Clock, clock_for
from oddsmith.studies.timeline.ladders import Ladder, ladder_of
from oddsmith.studies.timeline.resources import (
    SINKS,
    SOURCES,
    FlowNames,
    Resource,
    flow_names,
    resources_of,
)

Logs = Sequence[tuple[int, Mapping[str, LogTable]]]  # As in `Tally.logs`.


@dataclass(frozen=True)
class Layout:
    log: str  # Which of a trial's tables is followed.
    time: str
    clock: Clock
    tick: float  # A short gap between entries, below which durations cannot be told apart.
    ladders: list[Ladder]
    growing: list[str]  # Other numbers that never fall.
    flow_names: FlowNames
    resources: dict[tuple[str, str], Resource]
    notes: list[Note]

    @property
    def prefix(self) -> str:
        """Of its fields' names as metrics."""
        return self.log.removesuffix(PLAIN_LISTS)

    def resource(self, key: tuple[str, str]) -> Resource:
        """One may first turn up after the pilot."""
        return self.resources.get(key) or Resource(*key, self.flow_names.stock_named(*key))


def table_of(logs: Logs, log: str) -> LogTable:
    """A trial that returns no such log has an empty one."""
    return joined([own.get(log) or LogTable(np.zeros(trials, np.int64)) for trials, own in logs])


def times_of(table: LogTable, name: str, first_trial: int | None = None) -> Floats:
    if name == ENTRY and name not in table.columns:
        return table.entry_numbers()
    times = table.values(name)
    is_text = name in table.columns and table.columns[name].labels
    faults = {
        "is not a number at": np.isnan(times) | bool(is_text),
        "goes back at": table.changes(times) < 0,
    }
    for fault, rows in faults.items():
        if rows.any():
            row = int(rows.argmax())
            trial = "" if first_trial is None else f" of trial {first_trial + table.trial[row]}"
            raise ModelError(
                f"The time, {name}, {fault} entry {table.entry_numbers()[row]:.0f}{trial}. Give "
                "every entry a time, in rising order, or name another field with --x. "
                f"--x {ENTRY} counts the entries."
            )
    return times


def layout_of(pilots: Sequence[Logs], x: str | None) -> Layout:
    """`pilots` has the first few logs of each setting."""
    everything = [part for each in pilots for part in each]
    tables = {log: table_of(everything, log) for _, own in everything for log in own}
    log = _chosen_log(tables, x)
    table, prefix = tables[log], log.removesuffix(PLAIN_LISTS)
    time = _time_field(table, x and x.removeprefix(prefix))
    own = [table_of(each, log) for each in pilots]
    clock = clock_for([(each, times_of(each, time, 0)) for each in own if each.rows])
    gaps = table.changes(times_of(table, time))
    tick = float(np.quantile(gaps[gaps > 0], 0.1)) if (gaps > 0).any() else clock.step
    states = [
        name
        for name, column in table.columns.items()
        if column.kinds and name != time and (column.labels or not is_flow(name))
    ]
    numbers = [
        name
        for name in states
        if table.columns[name].kinds.isdisjoint({FigureKind.LABEL, FigureKind.BOOL})
        and not time_fields([name])
    ]
    names = flow_names(table, numbers)
    resources = resources_of(table, names)
    stocks = {each.stock for each in resources.values()}
    climbed = (ladder_of(it, table) for it in states if it not in stocks and not time_fields([it]))
    ladders = [each for each in climbed if each]
    taken = stocks | {each.field for each in ladders}
    growing = [it for it in numbers if it not in taken and _only_grows(table, it)]
    others = [each[:-1] for each in tables if each not in (log, PLAIN_LISTS)]
    notes = [*_notes(table, time, x, others), *_misspelt_flows(table), *_resource_notes(resources)]
    notes += _gap_notes(table, time, [it for it in states if it in taken or it in growing], stocks)
    return Layout(log, time, clock, tick, ladders, growing, names, resources, notes)


def _only_grows(table: LogTable, name: str) -> bool:
    changes = np.nan_to_num(table.changes(table.values(name)))
    return bool(changes.min() >= 0 < changes.max())


def _chosen_log(tables: Mapping[str, LogTable], x: str | None) -> str:
    """The one with the time that was asked for, or else with flows, a time and the most fields."""

    def merit(log: str) -> tuple[bool, bool, bool, bool, int]:
        fields = tables[log].columns
        has_x = x is not None and x.removeprefix(log) in fields
        has_flows, has_time = any(map(is_flow, fields)), bool(time_fields(fields))
        return has_x, has_flows, has_time, log != PLAIN_LISTS, len(fields)

    if not any(each.columns for each in tables.values()):
        raise InputError(
            "The model returns no log, so there is nothing to follow over time. Return a list of "
            'records, such as {"day": day, "gold": gold} for each day, alone or as a field.'
        )
    return max(tables, key=merit)


def _time_field(table: LogTable, x: str | None) -> str:
    if x is not None and x != ENTRY and x not in table.columns:
        raise InputError(f"--x: the log has no field {x!r}. {suggestion(x, table.columns)}")
    if x is not None:
        return x
    numeric = [each for each in time_fields(table.columns) if not table.columns[each].labels]
    # An hour of the day, or a turn within a round, starts again, and so is not the time.
    rising = [each for each in numeric if not (table.changes(table.values(each)) < 0).any()]
    return next(iter(rising or numeric), ENTRY)


def _notes(table: LogTable, time: str, x: str | None, other_logs: list[str]) -> Iterator[Note]:
    if time == ENTRY and x is None and ENTRY not in table.columns:
        yield Note(
            "no_time",
            "The log has no time, so its entries are counted from 1.",
            f"Name its time field with --x, or call it one of: {', '.join(TIME_FIELDS)}.",
        )
    changes = (np.nan_to_num(table.changes(each.values)) for each in table.columns.values())
    if time != ENTRY and table.follows.any() and not any(each.any() for each in changes):
        yield warning(
            "same_entries",
            "every entry of a log is the same, as when one record is appended again and again.",
            "Make a new record for each entry.",
        )
    if other_logs:
        yield Note(
            "other_logs",
            f"One log is followed, and {listed(other_logs)} left out.",
            f"For another, name its time, as in --x {other_logs[0]}.{time}.",
        )


def _misspelt_flows(table: LogTable) -> Iterator[Note]:
    parts = {
        part for name, it in table.columns.items() if not it.labels for part in name.split(".")
    }
    absent = [each for each in (SOURCES, SINKS) if each not in parts]
    for part in sorted(parts):
        is_own_word = part.casefold().startswith("resource")
        if not is_own_word and (meant := get_close_matches(part.casefold(), absent, 1, 0.85)):
            yield warning(
                "misspelt_flow",
                f"{part!r} is read as an ordinary field, and the log has no {meant[0]}.",
                f"Did you mean {meant[0]!r}?",
            )


def _gap_notes(
    table: LogTable, time: str, lasting: list[str], stocks: set[str | None]
) -> Iterator[Note]:
    is_later = table.changes(times_of(table, time)) > 0
    fills: dict[str, list[str]] = {}
    for name in lasting:
        values = table.values(name)
        if (is_later & np.isnan(values) & ~np.isnan(table.carried(values))).any():
            fills.setdefault(", plus the flows since" * (name in stocks), []).append(name)
    for more, names in fills.items():
        yield Note(
            "missing_field",
            f"Some entries lack {listed(names)}, and are given the value last logged{more}.",
        )


def _resource_notes(resources: Mapping[tuple[str, str], Resource]) -> Iterator[Note]:
    for each in resources.values():
        if each.stock is None:
            of = f"of {each.name}" if each.given_name else "and sinks"
            yield Note(
                "no_stock",
                f"No field holds the stock for the sources {of}, so it is not checked.",
                f"Log how much the player has, as {each.given_name or 'gold, say'}.",
            )
        readings = {
            "its stock is logged before each entry's flows": each.stock_is_before,
            "its sources and sinks are logged as running totals": each.is_cumulative,
            "its sinks are logged as negative amounts": each.sinks_are_negative,
        }
        if facts := [text for text, holds in readings.items() if holds]:
            yield Note("flows_read", f"For {each.name}, it seems that {', and '.join(facts)}.")
