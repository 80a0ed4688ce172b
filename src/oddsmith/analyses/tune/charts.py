"""Each target's metric against each parameter, with the target and the answer marked."""

import math
from typing import Any

import altair as alt

from oddsmith.analyses.tune import text
from oddsmith.report.metrics.charts import whole_ticks
from oddsmith.report.theme import BLUE, GREY, HEIGHT, VERMILION, WIDTH, Chart
from oddsmith.studies.settings import Point
from oddsmith.studies.tune.search import TuneData
from oddsmith.studies.tune.space import SearchAxis, Space
from oddsmith.studies.tune.targets import Target

_TRIED, _TARGET = "Setting tried", "Target"
_WIDE_RATIO, _FAR_ABOVE = 200, 10


def tuning_charts(tuned: TuneData, space: Space, targets: list[Target]) -> list[Chart]:
    axes = [space.axes[index] for index in space.free] or space.axes[:1]
    return [_chart(tuned, target, axis, len(axes) == 1) for target in targets for axis in axes]


def tuning_figure(tuned: TuneData, space: Space, charts: list[Chart], title: str) -> Chart:
    heading = alt.Title(title, subtitle=text.headline(tuned), fontSize=16)
    figure: Chart = alt.concat(*charts, columns=min(max(len(space.free), 2), 3), title=heading)
    return (
        figure.resolve_scale(color="independent")
        if any(it.target.slack for it in tuned.verdicts)
        else figure
    )


def _chart(tuned: TuneData, target: Target, axis: SearchAxis, is_alone: bool) -> Chart:
    chosen = "Answer" if tuned.reached else "Nearest"
    is_chance = text.is_chance(tuned, target)
    points = [point for point in tuned.tried if target.metric(point)]
    rows = [_row(point, target, axis, _TRIED) for point in points]
    is_marked = target.metric(tuned.answer) and axis.name not in tuned.no_effect
    answer = [_row(tuned.answer, target, axis, chosen)] if is_marked else []

    ends = [end for end in dict.fromkeys((target.low, target.high)) if math.isfinite(end)]
    means = [row["mean"] for row in rows] + ends
    # A few huge means would squash the target against the axis.
    is_wide = not is_chance and min(row["low"] for row in rows) > 0
    is_wide &= min(ends) > 0 and max(means) > _FAR_ABOVE * max(ends)

    x = _across(axis)
    y = alt.Y(
        "mean:Q",
        title=f"Chance of {target.name}"
        if is_chance
        else f"Mean {target.name}{' (log scale)' * is_wide}",
        axis=alt.Axis(format="~%") if is_chance else alt.Axis(),
        scale=alt.Scale(type="log", nice=False, padding=8) if is_wide else alt.Scale(zero=False),
    )
    scale = alt.Scale(domain=[_TRIED, chosen, _TARGET], range=[BLUE, VERMILION, GREY])
    colour = alt.Color(
        "role:N", scale=scale, title=None, legend=alt.Legend(orient="bottom", symbolOpacity=1)
    )
    tips = [alt.Tooltip("setting:N"), alt.Tooltip("mean:Q", format=".4~%" if is_chance else ".5~g")]
    tried = _of(rows).encode(x=x, y=y, color=colour)

    layers = [_of([{"mean": end, "role": _TARGET} for end in ends])]
    layers[0] = layers[0].mark_rule(strokeDash=[5, 3], strokeWidth=1.5).encode(y=y, color=colour)
    if not target.is_point:
        band = {"mean": max(target.low, min(means)), "high": min(target.high, max(means))}
        layers.insert(0, _of([band]).mark_rect(color=GREY, opacity=0.12).encode(y=y, y2="high:Q"))
    if is_alone and axis.is_ordered:
        layers.append(tried.mark_line(strokeWidth=1, opacity=0.5))
    if is_alone:
        layers.append(tried.mark_rule().encode(y="low:Q", y2="high:Q"))
    layers.append(tried.mark_circle(size=26, opacity=0.9 if is_alone else 0.5).encode(tooltip=tips))
    mark = _of(answer).mark_point(shape="diamond", size=150, filled=True, opacity=1, stroke="white")
    layers.append(mark.encode(x=x, y=y, color=colour, tooltip=tips))

    subtitle = f"Target: {text.target_text(tuned, target)}."
    subtitle += "" if is_alone else " The other parameters vary too."
    title = alt.Title(f"{target.name} by {axis.name}", subtitle=subtitle)
    return alt.layer(*layers).properties(title=title, width=WIDTH, height=HEIGHT)


def _of(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": rows})


def _across(axis: SearchAxis) -> alt.X:
    if not axis.is_ordered:
        order = [text.value_text(each) for each in axis.items or ()]
        slant = alt.Axis(labelAngle=-40 if sum(map(len, order)) > 50 else 0)
        return alt.X("x:N", title=axis.name, sort=order, axis=slant)
    low, high = (float(axis.value(end)) for end in (axis.low, axis.high))
    is_wide = 0 < low * _WIDE_RATIO < high
    scale = alt.Scale(
        type="log" if is_wide else "linear", domain=[low, high], nice=False, padding=8
    )
    is_whole = isinstance(axis.value(axis.low), int) and not is_wide
    ticks = whole_ticks(low, high) if is_whole else alt.Axis()
    return alt.X("x:Q", title=axis.name + " (log scale)" * is_wide, scale=scale, axis=ticks)


def _row(point: Point, target: Target, axis: SearchAxis, role: str) -> dict[str, Any]:
    metric, mean, value = target.metric(point), target.mean(point), point.params[axis.name]
    low, high = (metric and metric.ci95) or (mean, mean)
    return {
        "x": float(value) if axis.is_ordered else text.value_text(value),
        **{"mean": mean, "low": low, "high": high},
        "role": role,
        "setting": text.setting_text(point.params),
    }
