"""Folds players' logs into a `Course`, a block of trials at a time."""

from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.metrics.logs import TimeAxis
from oddsmith.engines.metrics.results import Metric
from oddsmith.engines.sample.log_figures import Condition, first_rows
from oddsmith.engines.sample.log_tables import MOST_FIELDS, LogColumn, LogTable, at_rows
from oddsmith.errors import ModelError
from oddsmith.studies.timeline.clock import Attendance
from oddsmith.studies.timeline.course import Course, Flows, Milestone, Quantity
from oddsmith.studies.timeline.ladders import Ladder, is_progress
from oddsmith.studies.timeline.layout import Layout, Logs, table_of, times_of
from oddsmith.studies.timeline.resources import SINKS, SOURCES, Audit, Flow, net_flow
from oddsmith.studies.timeline.summaries import RunningSummary, lengthened

PLAYERS_FOR_FINDINGS, PATHS = 2000, 3
_TICKS_FOR_FINDINGS, _MOST_WORDS = 60, 200
_FINE = 2048  # The size of a sketch of a few rows.
_FLOAT = {FigureKind.FLOAT}


class _OnClock:
    """A table's rows, laid on a clock: a row for each tick and one for all later, by player.

    A player who quits drops out. One who stays keeps the last values, since at uneven times the
    last entry is only the last thing that happened.
    """

    def __init__(
        self, table: LogTable, ticks: Words, count: int, is_even: bool, stays: Flags
    ) -> None:
        self._table, self._ticks, players = table, ticks, len(table.lengths)
        self._cells, self._shape = ticks * players + table.trial, (count + 1, players)
        is_last = np.append(np.diff(self._cells) != 0, True)[: table.rows]
        latest = np.full(self._shape, -1)
        latest.ravel()[self._cells[is_last]] = np.flatnonzero(is_last)
        self.has_entry = latest.max(axis=1) >= 0
        self._latest = np.maximum.accumulate(latest, axis=0)
        ends = np.where(stays, count, np.append(ticks, -1)[self._latest[-1]])
        self.playing: Flags = np.arange(count + 1)[:, None] <= ends
        self._rows = np.where(self.playing, self._latest, -1)
        self.zeros: Floats = np.where(self._rows >= 0 if is_even else self.playing, 0.0, np.nan)
        # In the usual case, every log has one entry at each tick, and rows need no looking up.
        length = int(table.lengths[0])
        is_full = is_even and length * players == table.rows and (latest[:length] >= 0).all()
        self.length = length if is_full else 0

    def _stacked(self, values: Floats, later: float) -> Floats:
        found = np.empty(self._shape)
        found[self.length :] = later
        found[: self.length] = values.reshape(-1, self.length).T
        return found

    def state(self, values: Floats, lasts: bool) -> Floats:
        """As last logged. One that `lasts` is carried over the entries that lack it."""
        if lasts:
            values = self._table.carried(values)
        elif (is_gap := np.isnan(values)).any():
            in_same_tick = np.diff(self._cells, prepend=-1) == 0
            rows = np.where(is_gap & in_same_tick, 0, np.arange(len(values)))
            values = values[np.maximum.accumulate(rows)]
        return self._stacked(values, np.nan) if self.length else at_rows(values, self._rows)

    def held(self, values: Floats) -> Floats:
        """As last logged, even after the log has ended."""
        return at_rows(self._table.carried(values), self._latest)

    def sums(self, amounts: Floats) -> Floats:
        if self.length:
            return self._stacked(amounts, 0.0)
        found = np.bincount(self._cells, amounts, self._shape[0] * self._shape[1])
        return found.reshape(self._shape).astype(float, copy=False)


class CourseBuilder:
    def __init__(
        self, layout: Layout, milestones: Mapping[str, Condition], attendance: Attendance
    ) -> None:
        self._layout, self._asked, self._attendance = layout, milestones, attendance
        self._players = self._ticks = 0
        self._has_entry, self._playing = np.zeros((2, 1))
        self._series: dict[str, RunningSummary] = {}
        self._kinds: dict[str, set[FigureKind]] = defaultdict(set)
        self._paths: dict[str, Floats] = {}
        self._words: dict[str, dict[str, Floats]] = {}
        self._reach: dict[str, RunningSummary] = defaultdict(lambda: RunningSummary(_FINE))
        self._rungs = {
            each: (RunningSummary(_FINE), RunningSummary(_FINE)) for each in layout.ladders
        }
        self._flows: dict[tuple[str, str], dict[str, Flow]] = defaultdict(dict)
        self._totals: dict[Any, RunningSummary] = {}
        self._audits: dict[tuple[str, str], Audit] = defaultdict(Audit)
        # A flow that first turns up late was 0 until then, so it starts as a copy of these.
        self._no_flow, self._no_total = RunningSummary(), RunningSummary(_FINE)
        self._kept: list[dict[tuple[str, ...], Floats]] = []
        self._lasting = {each.field for each in layout.ladders} | set(layout.growing)
        self._lasting |= {each.stock or "" for each in layout.resources.values()}

    def add(self, logs: Logs) -> None:
        layout, table = self._layout, table_of(logs, self._layout.log)
        times = times_of(table, layout.time, self._players)
        ticks = layout.clock.index(times)
        self._ticks = max(self._ticks, int(ticks.max(initial=0)) + 1)
        ends = table.ends(times)
        stays = np.where(np.isnan(ends), -np.inf, ends) >= self._attendance.stays_from
        laid = _OnClock(table, ticks, self._ticks, self._attendance.is_even, stays)
        self._has_entry = _added(self._has_entry, laid.has_entry)
        self._playing = _added(self._playing, laid.playing.sum(axis=1))
        self._kept += [{}] * (self._players < PLAYERS_FOR_FINDINGS)
        self._keep(("end",), ends)
        flows = layout.flow_names.flows(table)
        stocks = {layout.resource(key).stock: key for key in flows}
        for name, column in table.columns.items():
            self._kinds[name] |= column.kinds
            if column.labels:
                self._add_words(name, column, table, laid, times)
            elif column.kinds and not any(name in each for each in flows.values()):
                if key := stocks.get(name):
                    column = replace(column, values=layout.resource(key).stocks(table, flows[key]))
                self._add_state(name, column, table, laid, times)
        for key, own in flows.items():
            self._flows[key] |= own
        for key in self._flows:
            self._add_flows(key, table, laid, times)
        self._no_flow.add(laid.zeros)
        self._no_total.add(np.zeros((1, len(table.lengths))))
        for ladder in layout.ladders:
            self._add_rungs(ladder, table, laid, times)
        orders = {each.field: each.order for each in layout.ladders}
        for name, condition in self._asked.items():
            rows = first_rows(condition, table, layout.prefix, orders)
            self._add_milestone(name, at_rows(times, rows))
        self._players += len(table.lengths)
        if len(self._kinds) > MOST_FIELDS:
            raise ModelError(f"The logs have more than {MOST_FIELDS} fields in all. Log fewer.")

    def _keep(self, key: tuple[str, ...], figures: Floats, over_time: bool = False) -> None:
        """Findings need each player's own figures. Those over time are kept at fewer ticks."""
        if self._players < PLAYERS_FOR_FINDINGS:
            if over_time:
                figures = figures[evidence_ticks(self._layout).clip(max=len(figures) - 1)]
            self._kept[-1][key] = np.atleast_2d(figures)[:, : PLAYERS_FOR_FINDINGS - self._players]

    def _add_state(
        self, name: str, column: LogColumn, table: LogTable, laid: _OnClock, times: Floats
    ) -> None:
        is_flag = column.kinds == {FigureKind.BOOL}
        figures = laid.state(column.values, name in self._lasting)
        self._series.setdefault(name, RunningSummary()).add(figures)
        if not self._players:
            self._paths[name] = figures[:, :PATHS].copy()
        if is_flag and name not in self._asked:
            self._add_milestone(name, at_rows(times, table.first(column.values == 1)))
        elif name in self._lasting and self._players < PLAYERS_FOR_FINDINGS:
            self._keep(("state", name), laid.held(column.values), over_time=True)

    def _add_words(
        self, name: str, column: LogColumn, table: LogTable, laid: _OnClock, times: Floats
    ) -> None:
        counts = self._words.setdefault(name, {})
        if len({*counts, *column.labels}) > _MOST_WORDS:
            raise ModelError(
                f"{name!r} takes more than {_MOST_WORDS} different strings. Log a number, or the "
                "name of a category, or leave the field out."
            )
        codes = laid.state(column.values, name in self._lasting)
        ladder = next((each for each in self._layout.ladders if each.field == name), None)
        for code, word in enumerate(column.labels):
            counts[word] = _added(counts.get(word, np.zeros(1)), (codes == code).sum(axis=1))
            is_unplaced = word not in ladder.order if ladder else is_progress(name)
            if is_unplaced and (milestone := f"{name}={word}") not in self._asked:
                self._add_milestone(milestone, at_rows(times, table.first(column.values == code)))

    def _add_milestone(self, name: str, times: Floats) -> None:
        self._reach[name].add(times[None])
        self._keep(("milestone", name), times)

    def _add_rungs(self, ladder: Ladder, table: LogTable, laid: _OnClock, times: Floats) -> None:
        reached = at_rows(times, ladder.first_rows(table))
        steps = np.diff(reached, axis=0, prepend=np.nan)
        steps[(steps < 0) | (np.arange(len(steps)) == 1)[:, None]] = np.nan  # The start is unknown.
        for summary, figures in zip(self._rungs[ladder], (reached, steps)):
            summary.add(figures)
        self._keep(("rungs", ladder.field), reached)
        if ladder.order:
            self._keep(("state", ladder.field), laid.held(ladder.heights(table)), over_time=True)

    def _add_flows(
        self, key: tuple[str, str], table: LogTable, laid: _OnClock, times: Floats
    ) -> None:
        resource, flows = self._layout.resource(key), self._flows[key]
        amounts = {name: resource.amounts(table, name, each.side) for name, each in flows.items()}
        for name, values in amounts.items():
            if name not in self._series:
                self._series[name] = deepcopy(self._no_flow)
            by_tick = laid.sums(values)
            self._add_total(name, totals := by_tick.sum(axis=0))
            self._keep(("total", resource.name, *flows[name][2:]), totals)
            by_tick[laid.length :] += laid.zeros[laid.length :]
            self._series[name].add(by_tick)
            if flows[name].side == SINKS and self._players < PLAYERS_FOR_FINDINGS:
                last = at_rows(times, table.last(values != 0))
                self._keep(("last", resource.name, flows[name].reason), last)
        sides = net_flow(zip(flows.values(), amounts.values()), table.rows)
        self._add_total(key, table.sums(sides[0] - sides[1]))
        self._audits[key].add(resource, table, flows, sides, times, self._players)
        if self._players < PLAYERS_FOR_FINDINGS:
            for side, values in zip((SOURCES, SINKS), sides):
                so_far = laid.sums(values).cumsum(axis=0)
                self._keep(("total", resource.name, side), so_far, over_time=True)
            outlays = np.zeros(len(table.lengths))
            np.maximum.at(outlays, table.trial, sides[1])
            self._keep(("outlay", resource.name), outlays)

    def _add_total(self, key: object, totals: Floats) -> None:
        if key not in self._totals:
            self._totals[key] = deepcopy(self._no_total)
        self._totals[key].add(totals[None])

    def finished(self) -> Course:
        layout, rows = self._layout, self._ticks + 1
        shown = np.flatnonzero(self._has_entry)
        if not len(shown):
            raise ModelError("Every log is empty, so there is nothing to follow over time.")
        if mixed := [name for name in self._words if name in self._series]:
            raise ModelError(
                f"{mixed[0]!r} is a number in most entries, and a word in a few. Log one kind."
            )
        shown = shown if self._attendance.is_even else np.arange(shown[0], shown[-1] + 1)
        times = layout.clock.times(self._ticks)[shown]
        quantities = {
            name: Quantity(
                self._series.pop(name).summary(rows).rows(shown),
                kinds,
                lengthened(self._paths.get(name, np.empty((1, 0))), rows)[shown],
            )
            for name, kinds in self._kinds.items()
            if name in self._series
        }
        words = {
            name: {word: lengthened(each, rows)[shown] for word, each in counts.items()}
            for name, counts in self._words.items()
        }
        flows = [self._finished_flows(key, quantities) for key in self._flows]
        plain = [int(each) if each % 1 == 0 else each for each in times.tolist()]
        return Course(
            *(times, self._players, self._milestones(), {it.resource.name: it for it in flows}),
            *(TimeAxis(layout.time, tuple(plain), layout.prefix), quantities, words),
            *(self._playing[shown] / self._players, self._attendance, self._evidence()),
        )

    def _metric(self, running: RunningSummary) -> Metric:
        return running.summary().metric(0, self._players, _FLOAT)

    def _milestones(self) -> dict[str, Milestone]:
        found = {}
        for ladder, running in self._rungs.items():
            reached, steps = (each.summary() for each in running)
            for rung in range(1, len(reached.count) - 1):
                time, step = (it.metric(rung, self._players, _FLOAT) for it in (reached, steps))
                value = ladder.value(rung)
                name = f"{ladder.field}{'=' if ladder.order else '>='}{value}"
                found[name] = Milestone(ladder.field, value, time, step if step.applies else None)
        rest = {name: Milestone(None, None, self._metric(it)) for name, it in self._reach.items()}
        return found | {name: each for name, each in rest.items() if name not in found}

    def _finished_flows(self, key: tuple[str, str], quantities: dict[str, Quantity]) -> Flows:
        totals: dict[str, dict[str, Metric]] = {SOURCES: {}, SINKS: {}}
        over_time: dict[str, dict[str, Floats]] = {SOURCES: {}, SINKS: {}}
        for name, flow in self._flows[key].items():
            totals[flow.side][flow.reason] = self._metric(self._totals[name])
            over_time[flow.side][flow.reason] = np.nan_to_num(quantities[name].summary.mean)
            if quantities[name].kinds == {FigureKind.BOOL}:  # Several may fall in one tick.
                quantities[name] = replace(quantities[name], kinds={FigureKind.INT})
        resource, net = self._layout.resource(key), self._metric(self._totals[key])
        return Flows(resource, totals[SOURCES], totals[SINKS], net, over_time, self._audits[key])

    def _evidence(self) -> dict[tuple[str, ...], Floats]:
        found = {}
        for key in dict.fromkeys(key for block in self._kept for key in block):
            absent = 0.0 if key[0] in ("total", "outlay") else np.nan
            parts = [block.get(key, np.full_like(block["end",], absent)) for block in self._kept]
            rows = max(map(len, parts))
            found[key] = np.concatenate([lengthened(each, rows) for each in parts], axis=1)
        return found


def evidence_ticks(layout: Layout) -> Words:
    last = len(layout.clock.ticks) - 1
    return np.unique(np.linspace(0, last, _TICKS_FOR_FINDINGS).round().astype(np.int64))


def _added(counts: Floats, more: Any) -> Floats:
    rows = max(len(counts), len(more))
    found: Floats = lengthened(counts, rows) + lengthened(more, rows)
    return found
