"""Rolls as pictures, and as the blocks of a page."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import altair as alt

from oddsmith.analyses.dice import text
from oddsmith.engines.metrics.dice import Roll, spans
from oddsmith.report.blocks import Heading, ReportBlock, ReportTable
from oddsmith.report.theme import HEIGHT, PALETTE, WIDTH, Chart

_MOST_VALUES, _MOST_RANGES, _MOST_DOTS = 600, 200, 45
_PERCENT = alt.Axis(format="~%", tickCount=5)
_TITLES = {
    "exactly": "Chance of exactly this result",
    "at least": "Chance of at least this result",
    "at most": "Chance of at most this result",
}


def dice_chart(rolls: Sequence[Roll], views: Sequence[str]) -> Chart:
    charts = _charts(rolls, views)
    title = alt.Title(", ".join(roll.name for roll in rolls), fontSize=16, offset=16, limit=WIDTH)
    grid: Chart = alt.concat(*charts, columns=2, spacing=30).properties(title=title)
    return grid


def dice_blocks(rolls: Sequence[Roll], views: Sequence[str], fractions: bool) -> list[ReportBlock]:
    header, *rows = text.summary(rolls)
    blocks: list[ReportBlock] = [ReportTable(header, rows), *_charts(rolls, views)]
    if numbers := text.numeric(rolls):
        header, *rows = text.chances(numbers, views, fractions)
        blocks += [
            Heading("Chances"),
            ReportTable([each.replace("\n", ": ") for each in header], rows),
        ]
    return blocks


def _charts(rolls: Sequence[Roll], views: Sequence[str]) -> list[Chart]:
    numbers = text.numeric(rolls)
    tests = [roll for roll in rolls if roll not in numbers]
    charts = [_view_chart(numbers, view) for view in views if numbers]
    return [*charts, _comparisons_chart(tests)] if tests else charts


def _points(rolls: Sequence[Roll], view: str) -> tuple[list[dict[str, Any]], bool]:
    """Also whether any point stands for a range of results."""
    shown = [s for s in spans(rolls, _MOST_VALUES, _MOST_RANGES) if math.isfinite(s.high - s.low)]
    points = []
    for roll in rolls:
        for span in shown:
            if span.high >= roll.values[0] and span.low <= roll.values[-1]:
                edges = {"at least": span.low, "at most": span.high}
                points.append(
                    {
                        "roll": roll.name,
                        "at": float(edges.get(view, (span.low + span.high) / 2)),
                        "result": text.span_text(span),
                        "chance": roll.weight(*span.bounds(view)) / roll.total,
                    }
                )
    return points, any(span.low != span.high for span in shown)


def _view_chart(rolls: Sequence[Roll], view: str) -> Chart:
    points, has_ranges = _points(rolls, view)
    places = sorted({point["at"] for point in points})
    gap = min((b - a for a, b in pairwise(places)), default=1)
    axis = alt.Axis(grid=False, tickMinStep=1 if gap >= 1 else alt.Undefined)
    scale = alt.Scale(domain=[places[0] - gap / 2, places[-1] + gap / 2], nice=False, zero=False)
    base = alt.Chart({"values": points}).encode(
        x=alt.X("at:Q", title="Result", axis=axis, scale=scale),
        y=alt.Y("chance:Q", title="Chance", axis=_PERCENT),
        tooltip=["roll:N", "result:N", alt.Tooltip("chance:Q", format=".3~%")],
    )
    if len(rolls) == 1:
        bar = WIDTH * gap / (places[-1] - places[0] + gap)
        marks = base.mark_bar(size=max(1, 0.85 * bar if bar > 4 else bar + 0.5))
    else:
        names = [roll.name for roll in rolls]
        legend, scale = (
            alt.Legend(orient="bottom", columns=3),
            alt.Scale(domain=names, range=PALETTE),
        )
        colour = alt.Color("roll:N", title=None, scale=scale, legend=legend)
        marks = base.mark_line(point=len(places) <= _MOST_DOTS).encode(color=colour)
        if len(rolls) > len(PALETTE):
            marks = marks.encode(strokeDash=alt.StrokeDash("roll:N", title=None, sort=names))
        if len(places) > _MOST_DOTS and any(len(roll.values) == 1 for roll in rolls):
            marks = marks.mark_line(point=True)  # A line through one point shows nothing.
    title = "Chance of each range of results" if has_ranges and view == "exactly" else _TITLES[view]
    chart: Chart = marks.properties(title=title, width=WIDTH, height=HEIGHT)
    return chart


def _comparisons_chart(rolls: Sequence[Roll]) -> Chart:
    rows = [{"roll": roll.name, "chance": roll.metric.mean} for roll in rolls]
    base = alt.Chart({"values": rows}).encode(
        x=alt.X("chance:Q", title="Chance", axis=_PERCENT, scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("roll:N", title=None, sort=None),
    )
    labels = base.mark_text(align="left", dx=4).encode(text=alt.Text("chance:Q", format=".4~p"))
    chart: Chart = (base.mark_bar() + labels).properties(
        title="Chance that it is true", width=WIDTH, height=28 * len(rolls)
    )
    return chart
