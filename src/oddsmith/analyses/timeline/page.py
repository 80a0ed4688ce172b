"""A timeline as the blocks of a page, and as one picture."""

from collections.abc import Sequence

from oddsmith.analyses.playtest.findings import WordedFinding
from oddsmith.analyses.timeline import tables
from oddsmith.analyses.timeline.charts import (
    ladder_charts,
    milestones_chart,
    quantity_chart,
    retention_chart,
    words_chart,
)
from oddsmith.analyses.timeline.flow_charts import FlowCharts
from oddsmith.errors import InputError, suggestion
from oddsmith.report.blocks import Callout, Heading, ReportBlock
from oddsmith.report.metrics.sections import metric_table
from oddsmith.report.text import printable
from oddsmith.report.theme import Chart, side_by_side
from oddsmith.report.wording import left_out
from oddsmith.studies.timeline.course import Course
from oddsmith.studies.timeline.study import TimelineData

Findings = Sequence[WordedFinding]

_MOST_LADDERS, _MOST_MILESTONES, _MOST_RUNGS, _MOST_IN_DETAIL = 4, 30, 30, 4
_MOST_WITH_FLOWS, _MOST_RESOURCES, _MOST_IN_A_PICTURE = 4, 6, 12


def timeline_blocks(data: TimelineData, findings: Findings) -> list[ReportBlock]:
    blocks: list[ReportBlock] = [Heading("Findings")]
    blocks += [Callout(each.evidence, each.headline) for each in findings] or [tables.ALL_CLEAR]
    if charts := _quantities(data, findings):
        blocks += [Heading("Over time"), *charts]
    # A page has room for two settings in detail, so a few more get a table each.
    courses, in_detail = data.courses, len(data.courses) <= _MOST_IN_DETAIL
    groups = [[each] for each in courses] if in_detail and len(courses) > 2 else [courses]
    parts = [tables.milestone_table(data, each, _MOST_RUNGS, in_detail) for each in groups]
    if parts[0].rows:
        blocks += [Heading("Milestones"), *_milestones(data, findings)]
        blocks += [tables.milestone_caption(data), *parts]
    for place, name in enumerate(tables.resource_names(data)):
        blocks += [Heading(f"Sources and sinks of {name}")]
        blocks += [*_flows(data, name)] if place < _MOST_RESOURCES else []
        if len(data.courses) > _MOST_WITH_FLOWS:
            blocks.append("The charts are of the first and the last setting.")
        blocks.append(tables.flow_table(data, name))
    for course in (each for each in data.courses if each.others):
        blocks += [Heading(f"Other results {course.label}".strip()), metric_table(course.others)]
    return blocks


def whole_chart(data: TimelineData, findings: Findings, title: str) -> Chart:
    charts = [*_quantities(data, findings), *_milestones(data, findings)]
    # Flows come in pairs, so a chart that has no neighbour goes after them.
    odd = [charts.pop()] if len(charts) % 2 and len(charts) > 2 else []
    for name in tables.resource_names(data)[:_MOST_RESOURCES]:
        charts += _flows(data, name)
    charts += odd
    if not charts:
        raise InputError("The log has nothing but its time, so there is nothing to chart.")
    rest = [str(each.title["text"]) for each in charts[_MOST_IN_A_PICTURE:]]
    remark = [tables.headline(data), *(each.headline for each in findings[:4])]
    remark += [left_out(rest, "chart")] if rest else []
    return side_by_side(
        charts[:_MOST_IN_A_PICTURE], printable(title), " ".join(remark), "fill", "yOffset"
    )


def chart_named(data: TimelineData, findings: Findings, name: str) -> Chart:
    name = name.removeprefix(data.layout.prefix)
    known = dict.fromkeys(it for each in data.courses for it in (*each.quantities, *each.words))
    if name not in known:
        raise InputError(f"The log has no field {name!r} to chart. {suggestion(name, known)}")
    charts = _of_field(data, name, findings)
    return charts[0] if len(charts) == 1 else side_by_side(charts, printable(name), "")


def _of_field(data: TimelineData, name: str, findings: Findings) -> list[Chart]:
    if worded := [each for each in data.courses if name in each.words]:
        return [words_chart(data, each, name) for each in _few(worded)]
    return [quantity_chart(data, name, findings)]


def _few(courses: list[Course]) -> list[Course]:
    return courses if len(courses) <= _MOST_WITH_FLOWS else [courses[0], courses[-1]]


def _quantities(data: TimelineData, findings: Findings) -> list[Chart]:
    charts = [chart for name in tables.charted(data) for chart in _of_field(data, name, findings)]
    return (
        [retention_chart(data), *charts] if any(it.loses_players for it in data.courses) else charts
    )


def _milestones(data: TimelineData, findings: Findings) -> list[Chart]:
    ladders = sorted(data.layout.ladders, key=lambda each: not each.is_named)[:_MOST_LADDERS]
    charts = [chart for each in ladders for chart in ladder_charts(data, each, findings)]
    own = (name for it in data.courses for name, each in it.milestones.items() if not each.field)
    names = list(dict.fromkeys(own))[-_MOST_MILESTONES:]
    return [*charts, milestones_chart(data, names)] if names else charts


def _flows(data: TimelineData, resource: str) -> list[Chart]:
    charts = FlowCharts(data, resource)
    return [chart for each in _few(data.courses) for chart in charts.of(each)]
