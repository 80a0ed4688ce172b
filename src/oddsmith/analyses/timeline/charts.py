"""Quantities and milestones over time, with a colour for each setting."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from oddsmith.analyses.playtest.findings import WordedFinding
from oddsmith.analyses.timeline.tables import LUCKY, UNLUCKY, last_shown, milestone_title
from oddsmith.analyses.timeline.words import amount, opening, percent, units
from oddsmith.engines.arrays import Floats, Words
from oddsmith.report.metrics.charts import PERCENT, chart_of, time_channel, whole_ticks
from oddsmith.report.text import printable
from oddsmith.report.theme import BLUE, INK, VERMILION, Chart, colours_for
from oddsmith.studies.timeline.course import Course
from oddsmith.studies.timeline.ladders import Ladder
from oddsmith.studies.timeline.study import TimelineData

WIDTH, HEIGHT = 370, 230
MOST_POINTS = 200
_MOST_BANDED, _MOST_WITH_PATHS, _MOST_WORDS, _MOST_COLOURS = 4, 3, 9, 12
_WIDE_RATIO, _SQUASHED = 100, 0.1
_MARKS = {"inflation": "inflation", "content_runs_out": "runs out"}
# 1.5k and 2M, but 0.5 and not 500m.
AMOUNTS = (
    "abs(datum.value) >= 1e15 ? format(datum.value, '.3~e') : abs(datum.value) >= 1e3 ? "
    "replace(format(datum.value, '.4~s'), 'G', 'B') : format(datum.value, ',.6~r')"
)


def titled(layers: Sequence[Any], title: str, subtitle: str, height: int = HEIGHT) -> Any:
    lines = textwrap.wrap(printable(subtitle), 66)
    heading = alt.Title(printable(title), subtitle=lines, limit=WIDTH + 50)
    return alt.layer(*layers, title=heading, width=WIDTH, height=height)


def time_axis(data: TimelineData) -> alt.X:
    times = [float(it) for own in data.courses for it in own.times[: last_shown(own) + 1]]
    return time_channel("time:Q", data.layout.time, times)


def _by_setting(data: TimelineData) -> dict[str, Any]:
    labels = [each.label for each in data.courses]
    if len(labels) == 1:
        return {"color": alt.ColorValue(BLUE)}
    scale = alt.Scale(domain=labels, range=colours_for(len(labels)))
    columns = max(1, min(6, 52 // (max(map(len, labels)) + 4)))
    legend = alt.Legend(
        orient="bottom", title=None, symbolOpacity=1, columns=columns, labelLimit=WIDTH
    )
    return {"color": alt.Color("setting:N", scale=scale, legend=legend)}


def _some_ticks(course: Course) -> Words:
    return np.unique(np.linspace(0, last_shown(course), MOST_POINTS).round().astype(np.int64))


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.6g}")


def quantity_chart(data: TimelineData, name: str, findings: Sequence[WordedFinding]) -> Chart:
    rows: list[dict[str, Any]] = []
    paths, medians = [], []
    for course in (each for each in data.courses if name in each.quantities):
        own, ticks = course.quantities[name], _some_ticks(course)
        bands = [own.summary.percentile(each) for each in (UNLUCKY, 25, 50, 75, LUCKY)]
        medians.append(bands[2][ticks][own.summary.count[ticks] > 0])
        for at in ticks[own.summary.count[ticks] > 0]:
            where = {"time": float(course.times[at]), "setting": course.label}
            figures = zip(("low", "q1", "median", "q3", "high"), bands)
            rows.append(where | {key: _rounded(each[at]) for key, each in figures})
            if len(data.courses) <= _MOST_WITH_PATHS:
                for player, value in enumerate(own.paths[at][: 3 if len(data.courses) == 1 else 2]):
                    paths.append(where | {"player": player, "median": _rounded(value)})
    scale, axis, is_log = _scale_for(
        medians,
        [row[end] for row in rows + paths for end in ("low", "median", "high") if end in row],
    )
    shared = {"x": time_axis(data), **_by_setting(data)}

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title=name + " (log scale)" * is_log, scale=scale, axis=axis)

    base, layers = chart_of(rows).encode(**shared), []
    caption = (
        "The line is the median player." if len(data.courses) == 1 else "Lines are median players."
    )
    if any(row["low"] != row["high"] for row in rows) and len(data.courses) <= _MOST_BANDED:
        layers += [
            base.mark_area(opacity=0.16).encode(y=y(low), y2=alt.Y2(f"{high}:Q"))
            for low, high in (("low", "high"), ("q1", "q3"))
        ]
        caption += " Bands hold half of the players, and 8 in 10, from unlucky to lucky."
        if paths:
            thin = chart_of(paths).mark_line(strokeWidth=0.6, opacity=0.55)
            layers.append(thin.encode(y=y("median"), detail=alt.Detail("player:N"), **shared))
            caption += " Thin lines are single players."
    tips = [alt.Tooltip("setting:N")] * (len(data.courses) > 1)
    tips += [alt.Tooltip("time:Q", title=data.layout.time), alt.Tooltip("median:Q", format=",")]
    tips += [
        alt.Tooltip(f"{it}:Q", title=f"{n}%", format=",")
        for it, n in (("low", UNLUCKY), ("high", LUCKY))
    ]
    layers.append(base.mark_line(strokeWidth=2.5).encode(y=y("median")))
    is_sparse = len(rows) <= 8 * len(data.courses)
    layers.append(
        base.mark_circle(size=40, opacity=int(is_sparse)).encode(y=y("median"), tooltip=tips)
    )
    layers += _onsets(data, name, findings)
    found: Chart = titled(layers, f"{name} by {data.layout.time}", caption)
    return found


def retention_chart(data: TimelineData) -> Chart:
    rows = [
        {"time": float(it.times[at]), "setting": it.label, "share": _rounded(it.playing[at])}
        for it in data.courses
        for at in _some_ticks(it)
    ]
    y = alt.Y("share:Q", title="Players", axis=PERCENT, scale=alt.Scale(domain=[0, 1]))
    base = chart_of(rows).encode(x=time_axis(data), y=y, **_by_setting(data))
    tips = [alt.Tooltip("time:Q", title=data.layout.time), alt.Tooltip("share:Q", format=".0%")]
    found: Chart = titled(
        [base.mark_line(strokeWidth=2.5), base.mark_circle(opacity=0).encode(tooltip=tips)],
        f"Still playing, by {data.layout.time}",
        "The share of players whose logs go on this far.",
    )
    return found


def words_chart(data: TimelineData, course: Course, name: str) -> Chart:
    """Words have no median, so their shares are stacked, with ranks in order."""
    counts, ticks = course.words[name], _some_ticks(course)
    ranks = next((each.order for each in data.layout.ladders if each.field == name), ())
    common = sorted(counts, key=lambda word: -counts[word].sum())
    words = list(dict.fromkeys([*ranks, *common]) if ranks else common[:_MOST_WORDS])
    totals = np.sum(list(counts.values()), axis=0)
    weights = course.playing / totals.clip(min=1)
    shares = {word: counts.get(word, 0 * totals) * weights for word in words}
    if set(counts) - set(words):
        shares["(others)"] = totals * weights - np.sum(list(shares.values()), axis=0)
    rows = [
        {"time": float(course.times[at]), "word": word, "place": place, "share": _rounded(own[at])}
        for place, (word, own) in enumerate(shares.items())
        for at in ticks
    ]
    scale = alt.Scale(domain=list(shares), range=colours_for(len(shares)))
    if len(shares) > _MOST_COLOURS:
        scale = alt.Scale(
            domain=list(shares), scheme=alt.SchemeParams("viridis", extent=[0.95, 0.1])
        )
    legend = alt.Legend(orient="bottom", title=None, columns=4, labelLimit=80)
    areas = (
        chart_of(rows)
        .mark_area()
        .encode(
            x=time_axis(data),
            y=alt.Y("share:Q", title="Players", axis=PERCENT, scale=alt.Scale(domain=[0, 1])),
            color=alt.Color("word:O", scale=scale, legend=legend),
            order=alt.Order("place:Q"),
            tooltip=[alt.Tooltip("word:N", title=name), alt.Tooltip("share:Q", format=".0%")],
        )
    )
    title = f"{course.label}: " * bool(course.label) + f"{name} by {data.layout.time}"
    caption = f"The share of players with each {name}."
    caption += " The space above is those who have stopped playing." * course.loses_players
    found: Chart = titled([areas], title, caption)
    return found


def _scale_for(
    medians: Sequence[Floats], values: Sequence[float | None]
) -> tuple[alt.Scale, alt.Axis, bool]:
    """Also says whether it is a log scale."""
    known = [each for each in values if each is not None] or [0.0]
    every = np.concatenate([*medians, []])
    positive = every[every > 0]
    if min(known) < 0 or not grows_steeply(every):
        is_whole = all(each % 1 == 0 for each in known)
        step = 1 if is_whole else alt.Undefined
        return alt.Scale(), alt.Axis(labelExpr=AMOUNTS, tickCount=6, tickMinStep=step), False
    low, high = math.floor(math.log10(positive.min())), math.ceil(math.log10(max(known)))
    decades = [10.0**power for power in range(low, high + 1, math.ceil((high - low) / 8))]
    if min(known) > 0:
        scale = alt.Scale(type="log", domain=[min(min(known), decades[0]), max(known)], nice=False)
        return scale, alt.Axis(labelExpr=AMOUNTS, values=decades), True
    # It is straight near 0, which a log scale has no place for.
    scale = alt.Scale(type="symlog", constant=decades[0] / 2, domain=[0, max(known)], nice=False)
    return scale, alt.Axis(labelExpr=AMOUNTS, values=[0, *decades]), True


def grows_steeply(values: Floats) -> bool:
    """Whether a straight scale would press most of them against the axis."""
    positive = values[values > 0]
    is_wide = len(positive) > 2 and positive.max() > _WIDE_RATIO * positive.min()
    return bool(is_wide and np.median(values) < _SQUASHED * values.max())


def _onsets(data: TimelineData, name: str, findings: Sequence[WordedFinding]) -> list[Any]:
    """A dashed rule where a finding about this field begins."""
    rows: list[dict[str, Any]] = []
    for finding in (each.finding for each in findings if each.finding.kind in _MARKS):
        about, course = finding.about, data.courses[finding.about["setting"]]
        is_stock = (
            finding.kind == "inflation" and course.flows[about["resource"]].resource.stock == name
        )
        if is_stock or about.get("field") == name:
            is_late = about["time"] > (course.times[0] + course.times[-1]) / 2
            text = {"text": _MARKS[finding.kind], "late": bool(is_late), "drop": 8 + 13 * len(rows)}
            rows.append({"time": about["time"], "setting": course.label, **text})
    if not rows:
        return []
    base = chart_of(rows).encode(x=alt.X("time:Q"), **_by_setting(data))
    words = base.mark_text(
        align=alt.ExprRef("datum.late ? 'right' : 'left'"),
        dx=alt.ExprRef("datum.late ? -4 : 4"),
        y=alt.ExprRef("datum.drop"),
        fontWeight="bold",
    )
    return [base.mark_rule(strokeDash=[4, 3]), words.encode(text=alt.Text("text:N"))]


def _milestone_rows(data: TimelineData, names: Sequence[str]) -> list[dict[str, Any]]:
    rows = []
    for name in names:
        for course in data.courses:
            if (own := course.milestones.get(name)) and own.time.mean is not None:
                step = own.step and own.step.mean
                rows.append(
                    {
                        **{
                            "setting": course.label,
                            "name": milestone_title(data, name),
                            "rung": own.value,
                        },
                        **{"time": own.time.mean, "step": step, "share": own.reached},
                        **{"low": own.time.percentile(UNLUCKY), "high": own.time.percentile(LUCKY)},
                        **{"mean": amount(own.time.mean), "reached": percent(own.reached)},
                    }
                )
    return rows


def _tips(data: TimelineData) -> list[alt.Tooltip]:
    named = {"name": "Milestone", "mean": f"Mean {data.layout.time}", "reached": "Reached by"}
    named = {"setting": "Setting", **named} if len(data.courses) > 1 else named
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in named.items()]


def _dots(base: Any, size: int, tips: list[alt.Tooltip]) -> list[Any]:
    """A mean over a minority is drawn hollow, as it tells of the quick players alone."""
    most, few = (base.transform_filter(f"datum.share {sign} 0.5") for sign in (">=", "<"))
    return [
        most.mark_point(filled=True, size=size, opacity=1).encode(tooltip=tips),
        few.mark_point(size=size, strokeWidth=1.2, opacity=1).encode(tooltip=tips),
    ]


def _rung_channel(channel: Any, ladder: Ladder, rows: list[dict[str, Any]]) -> Any:
    if ladder.order:
        order = ladder.order[1:] if channel is alt.X else ladder.order[:0:-1]
        return channel(
            "rung:N", title=ladder.field, scale=alt.Scale(domain=order), axis=alt.Axis(labelAngle=0)
        )
    low, high = (pick(row["rung"] for row in rows) for pick in (min, max))
    scale = alt.Scale(domain=[low, high], nice=False, padding=8)
    return channel("rung:Q", title=ladder.field, scale=scale, axis=whole_ticks(low, high))


def ladder_charts(
    data: TimelineData, ladder: Ladder, findings: Sequence[WordedFinding]
) -> list[Chart]:
    """When each rung is reached, and how long each step takes."""
    own = (
        name
        for it in data.courses
        for name, each in it.milestones.items()
        if each.field == ladder.field
    )
    if not (rows := _milestone_rows(data, list(dict.fromkeys(own)))):
        return []
    unit, size = data.layout.time, 36 if len(rows) <= 40 * len(data.courses) else 8
    hollow = " Hollow: under half get there." * any(row["share"] < 0.5 for row in rows)
    x = _rung_channel(alt.X, ladder, rows)
    base = chart_of(rows).encode(x=x, **_by_setting(data))
    when = base.encode(
        y=alt.Y("time:Q", title=opening(unit), axis=alt.Axis(labelExpr=AMOUNTS, tickCount=6))
    )
    spread = base.mark_rule(opacity=0.45, strokeWidth=2).encode(
        y=alt.Y("low:Q"), y2=alt.Y2("high:Q")
    )
    line = when.transform_filter("datum.share >= 0.5").mark_line(strokeWidth=1.5)
    caption = f"The mean {unit}, among those who reach it. Bars hold 8 in 10 of them.{hollow}"
    charts = [
        titled(
            [line, spread, *_dots(when, size, _tips(data))],
            f"When each {ladder.field} is reached",
            caption,
        )
    ]
    if len(steps := [row for row in rows if row["step"] is not None]) > 1:
        y = alt.Y(
            "step:Q", title=opening(units(unit)), axis=alt.Axis(labelExpr=AMOUNTS, tickCount=6)
        )
        base = chart_of(steps).encode(x=x, y=y, **_by_setting(data))
        tips = [*_tips(data), alt.Tooltip("step:Q", title="Step", format=".3~r")]
        layers = [
            base.transform_filter("datum.share >= 0.5").mark_line(strokeWidth=1.5),
            *_dots(base, size, tips),
        ]
        walls = [it.finding.about for it in findings if it.finding.kind == "wall"]
        if marked := {each["value"] for each in walls if each["field"] == ladder.field}:
            at = chart_of([{"rung": each} for each in sorted(marked)]).encode(x=x)
            layers += [at.mark_rule(color=VERMILION, strokeDash=[4, 3])]
            layers += [
                at.mark_text(
                    text="wall", color=VERMILION, fontWeight="bold", align="right", dx=-7, y=8
                )
            ]
        caption = f"The mean time from the {ladder.field} before, for those who finish.{hollow}"
        charts.append(titled(layers, f"How long each {ladder.field} takes", caption))
    return charts


def milestones_chart(data: TimelineData, names: Sequence[str]) -> Chart:
    """For those that are on no ladder, the earliest first."""
    rows = _milestone_rows(data, names)

    def earliest(name: str) -> float:
        return float(min((row["time"] for row in rows if row["name"] == name), default=math.inf))

    order = sorted(names, key=earliest)
    y = alt.Y(
        "name:N",
        title=None,
        scale=alt.Scale(domain=order),
        axis=alt.Axis(labelLimit=120, labelColor=INK, grid=True, tickBand="extent"),
    )
    offset = alt.YOffset("setting:N", scale=alt.Scale(domain=[each.label for each in data.courses]))
    base = chart_of(rows).encode(y=y, yOffset=offset, **_by_setting(data))
    when = base.encode(x=time_axis(data))
    bars = base.mark_rule(opacity=0.45, strokeWidth=3).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q"))
    shares = base.transform_filter("datum.share < 0.995").mark_text(align="left", dx=7, fontSize=10)
    layers = [
        *_dots(when, 50, _tips(data)),
        bars,
        shares.encode(x=alt.X("high:Q"), text=alt.Text("reached:N")),
    ]
    caption = (
        f"The mean {data.layout.time}, among those who get there. Bars hold 8 in 10 of them, and "
        "a figure gives their share. An empty row is never reached."
    )
    height = max(60, len(order) * max(22, 10 * len(data.courses) + 4))
    found: Chart = titled(layers, "When each milestone is reached", caption, height)
    return found
