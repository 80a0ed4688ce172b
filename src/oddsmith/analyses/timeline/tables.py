"""A timeline as a sentence and as tables, for a terminal and a page alike."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rich.console import RenderableType

from oddsmith.analyses.playtest.findings import WordedFinding
from oddsmith.analyses.timeline.words import amount, joined, moment, opening, percent, units
from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.metrics.logs import is_flow
from oddsmith.engines.metrics.results import Metric
from oddsmith.report import terminal
from oddsmith.report.blocks import ReportTable
from oddsmith.studies.timeline.course import Course, Milestone
from oddsmith.studies.timeline.resources import SINKS, SOURCES
from oddsmith.studies.timeline.study import TimelineData

LUCKY, UNLUCKY = 90, 10  # Percentiles.
ALL_CLEAR = "Nothing stands out in the pacing or the economy."
_MOST_FIELDS, _RUNGS_ON_SCREEN = 12, 10
_ENOUGH_PLAYING = 0.05


def _fields(data: TimelineData) -> list[str]:
    """Levels and stocks first. Flows have charts of their own, and flags are milestones."""
    layout, names = data.layout, dict[str, None]()
    for course in data.courses:
        numbers = [it for it, own in course.quantities.items() if own.kinds != {FigureKind.BOOL}]
        names |= dict.fromkeys([*(it for it in numbers if not is_flow(it)), *course.words])
    names.pop(layout.time, None)
    leading = [it.field for it in layout.ladders if it.is_named]
    leading += [each.stock for each in layout.resources.values() if each.stock]
    return [each for each in dict.fromkeys([*leading, *names]) if each in names]


def charted(data: TimelineData) -> list[str]:
    return _fields(data)[:_MOST_FIELDS]


def uncharted(data: TimelineData) -> list[str]:
    return _fields(data)[_MOST_FIELDS:]


def last_shown(course: Course) -> int:
    """A time that only a few long logs get to would show mostly noise."""
    return int(np.flatnonzero(course.playing >= _ENOUGH_PLAYING * course.playing.max())[-1])


def _typical(data: TimelineData, course: Course, name: str, at: int) -> str:
    """The median, or the commonest of words that have no order."""
    if name in course.words:
        counts = {word: each[at] for word, each in course.words[name].items() if each[at]}
        order = next((it.order for it in data.layout.ladders if it.field == name), ())
        if counts and set(counts) <= set(order):
            running = np.cumsum([counts.get(word, 0) for word in order])
            return order[int(running.searchsorted(running[-1] / 2))]
        return max(counts, key=counts.__getitem__, default="–")
    own = course.quantities.get(name)
    median = own.summary.rows([at]).percentile(50)[0] if own else np.nan
    return "–" if np.isnan(median) else amount(median)


def headline(data: TimelineData) -> str:
    """Where the typical player stands, at the last time that half of them play."""
    ordered = {each.field for each in data.layout.ladders}
    words = {name for each in data.courses for name in each.words} - ordered
    names, parts = [each for each in charted(data) if each not in words][:2], []
    ends = [int(np.flatnonzero(it.playing >= it.playing.max() / 2)[-1]) for it in data.courses]
    times = [moment(data.layout.time, it.times[at]) for at, it in zip(ends, data.courses)]
    if not names:
        return f"The timeline runs to {times[0]}."
    for course, at, time in zip(data.courses, ends, times):
        state = joined([f"{name} {_typical(data, course, name, at)}" for name in names])
        own_time = f" by {time}" * (len(set(times)) > 1)
        parts.append(f"{state}{own_time}" + f" ({course.label})" * bool(course.label))
    start = f"By {times[0]}, the" if len(set(times)) == 1 else "The"
    has_ended = any(it.playing[at] < 0.95 for at, it in zip(ends, data.courses))
    cut = [it.label for at, it in zip(ends, data.courses) if at < len(it.times) - 1]
    whose = f" of {joined(cut)}" if any(cut) else ""
    reason = f" After that, most logs{whose} have ended." * bool(cut)
    return f"{start} typical player{' still playing' * has_ended} has {'; '.join(parts)}.{reason}"


def quantity_table(data: TimelineData) -> ReportTable:
    rows, unit = [], data.layout.time
    for name in charted(data):
        for place, course in enumerate(data.courses):
            last, own = last_shown(course), course.quantities.get(name)
            spread = trend = ""
            if own and own.summary.count[last]:
                ends = (own.summary.rows([last]).percentile(each)[0] for each in (UNLUCKY, LUCKY))
                spread = " to ".join(dict.fromkeys(map(amount, ends)))
                medians = own.summary.percentile(50)[: last + 1]
                trend = terminal.sparkline(medians[~np.isnan(medians)].tolist(), 16)
            span = f"{amount(course.times[0])} to {amount(course.times[last])}"
            first = _typical(data, course, name, 0)
            rows.append(
                [
                    name * (not place),
                    course.label,
                    span,
                    first,
                    _typical(data, course, name, last),
                    spread,
                    trend,
                ]
            )
    header = ["Median", "Setting", opening(units(unit)), "First", "Last", "8 in 10, at last", ""]
    return _trimmed(header, rows, 2)


def _trimmed(header: list[str], rows: list[list[str]], text_columns: int) -> ReportTable:
    """Without its empty columns."""
    used = [at for at in range(len(header)) if any(row[at] for row in rows)]
    cells = [[row[at] for at in used] for row in (header, *rows)]
    return ReportTable(cells[0], cells[1:], sum(at < text_columns for at in used))


def milestone_names(data: TimelineData, most_rungs: int) -> list[str]:
    """A long ladder is thinned to round numbers, and its top."""
    found: dict[str, Milestone] = {}
    for course in data.courses:
        found |= course.milestones
    names = []
    for ladder in data.layout.ladders:
        own = [name for name, each in found.items() if each.field == ladder.field]
        gap = next(
            n * 10**p for p in range(4) for n in (1, 2, 5) if len(own) <= most_rungs * n * 10**p
        )
        values = [found[name].value for name in own]
        names += [
            name
            for name, value in zip(own, values)
            if not isinstance(value, int) or value % (gap * ladder.stride) == 0 or name == own[-1]
        ]
    return names + [name for name, each in found.items() if each.field is None]


def milestone_title(data: TimelineData, name: str) -> str:
    own = next(each.milestones[name] for each in data.courses if name in each.milestones)
    return f"{own.field} {own.value}" if own.field else name


def _reached(milestone: Milestone | None) -> str:
    if milestone is None or milestone.time.mean is None:
        return "never"
    return amount(milestone.time.mean) + f" ({percent(milestone.reached)})" * (
        milestone.reached < 0.995
    )


def milestone_caption(data: TimelineData) -> str:
    return (
        f"The mean {data.layout.time} at which each is first reached, among those who reach it. "
        "Their share is in brackets, unless it is nearly all."
    )


def milestone_table(
    data: TimelineData, courses: Sequence[Course], most_rungs: int, in_detail: bool
) -> ReportTable:
    """A column for each of the courses, or `in_detail` three."""
    unit, rows, places = data.layout.time, [], 2 - math.floor(math.log10(data.layout.tick))
    for name in milestone_names(data, most_rungs):
        rows.append([milestone_title(data, name)])
        for course in courses:
            own = course.milestones.get(name)
            rows[-1].append(_reached(own))
            if in_detail:
                step = own.step.mean if own and own.step else None
                rows[-1] += [
                    _spread(own.time) if own else "",
                    "" if step is None else amount(round(step, places)),
                ]
    header = ["Milestone"]
    for course in courses:
        header += [course.label or opening(unit), *["8 in 10", f"Step, {units(unit)}"] * in_detail]
    return _trimmed(header, rows, 1)


def _spread(metric: Metric) -> str:
    ends = map(metric.percentile, (UNLUCKY, LUCKY)) if metric.applies else ()
    return " to ".join(dict.fromkeys(map(amount, ends)))


def resource_names(data: TimelineData) -> list[str]:
    return list(dict.fromkeys(name for each in data.courses for name in each.flows))


def flow_table(data: TimelineData, resource: str) -> ReportTable:
    """What one player earns and spends in all, on average."""
    flows, rows = [each.flows.get(resource) for each in data.courses], []
    for side, sign, total in ((SOURCES, "+", "Earned"), (SINKS, "−", "Spent")):
        means = [{k: it.mean or 0.0 for k, it in getattr(own, side, {}).items()} for own in flows]
        reasons = dict.fromkeys(reason for each in means for reason in each)
        for reason in sorted(reasons, key=lambda it: -sum(each.get(it, 0) for each in means)):
            rows.append([f"{sign} {reason}", *(_part(each.get(reason, 0), each) for each in means)])
        rows.append([total, *(amount(sum(each.values())) for each in means)])
    rows.append(["Net", *(amount(each.net.mean or 0) if each else "0" for each in flows)])
    return ReportTable(
        [f"{resource} per player", *(it.label or "In all" for it in data.courses)], rows
    )


def _part(value: float, all_of: dict[str, float]) -> str:
    total = sum(all_of.values())
    return amount(value) + (f" ({percent(value / total)})" if total > 0 < value else "")


def screen(
    data: TimelineData, findings: Sequence[WordedFinding], width: int
) -> Iterator[RenderableType]:
    if (quantities := quantity_table(data)).rows:
        yield from (terminal.line(""), terminal.table(quantities))
    milestones = milestone_table(data, data.courses, _RUNGS_ON_SCREEN, len(data.courses) == 1)
    if milestones.rows:
        yield from _in_parts(milestones, width)
        yield terminal.line(milestone_caption(data), "dim")
    for name in resource_names(data):
        yield from _in_parts(flow_table(data, name), width)
    yield terminal.heading("Findings")
    for each in findings:
        yield terminal.line(each.headline, "bold").append(
            terminal.line(f" {each.evidence}", "not bold")
        )
    if not findings:
        yield terminal.line(ALL_CLEAR)


def _in_parts(table: ReportTable, width: int) -> Iterator[RenderableType]:
    for part in terminal.split(table, 1, width):
        yield from (terminal.line(""), terminal.table(part))
