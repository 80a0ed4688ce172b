"""What `phase` found, as a picture: a curve for each size, or a map of two parameters."""

import math
import statistics
from itertools import pairwise
from typing import Any

import altair as alt

from oddsmith.analyses.phase.text import place_text
from oddsmith.report.theme import INK, PALETTE, Chart
from oddsmith.studies.phase.boundary import segments
from oddsmith.studies.phase.plane import MapCell, cells
from oddsmith.studies.phase.sampling import Axis, figure, mean_of
from oddsmith.studies.phase.search import GRID, Critical, Transitions

_SIDE = 440
_MOST_CLOSE_UPS = 3
_WIDE_RATIO = 3  # Past this, from the usual payoff to the most, its scale is logarithmic.


def phase_chart(found: Transitions, title: str | None = None) -> Chart:
    charts = [_map(found)] if len(found.axes) == 2 else _curve_charts(found)
    grid = alt.concat(*charts, columns=2, spacing=30)
    titled: Chart = (
        grid.properties(title=alt.Title(title, fontSize=16, offset=16)) if title else grid
    )
    return titled


def _curve_charts(found: Transitions) -> list[Chart]:
    (axis,), metric = found.axes, found.roles.metric
    places = "; ".join(map(place_text, found.critical))
    finding = f"Transition at {axis.name} = {places}" if places else "No transition found"
    subtitle = finding if found.size else "At one size, so no transition was sought"
    charts = [
        _curves(
            found, axis.low, axis.high, alt.Title(f"{metric} by {axis.name}", subtitle=subtitle)
        )
    ]
    for each in found.critical[:_MOST_CLOSE_UPS]:
        title = alt.Title(
            "Close to the transition", subtitle="Bands are 95% intervals; grey is the error"
        )
        charts.append(_curves(found, *_close_range(found, each), title))
    return charts


def _close_range(found: Transitions, critical: Critical) -> tuple[float, float]:
    place = critical.params[critical.along]
    nearest = sorted((site for (site,) in found.scanned), key=lambda site: abs(site - place))[:9]
    return min(*nearest, place - critical.error), max(*nearest, place + critical.error)


def _curves(found: Transitions, low: float, high: float, title: alt.Title) -> Chart:
    (axis,), metric = found.axes, found.roles.metric
    labels = [f"{size:g}" for size in found.sizes] or [""]
    rows: list[dict[str, Any]] = []
    for (place,), points in sorted(found.scanned.items()):
        for label, point in zip(labels, points if low <= place <= high else ()):
            # An invalid point has no figures, which breaks the line.
            measured = figure(point, metric)
            least, most = (measured and measured.ci95) or (None, None)
            mean = measured and measured.mean
            rows.append({"x": place, "size": label, "mean": mean, "low": least, "high": most})
    is_chance = found.roles.reliability == metric
    means = [row["mean"] for row in rows if row["mean"] is not None]
    lows = [row["low"] for row in rows if row["low"] is not None]
    is_wide = not is_chance and min(lows, default=0) > 0 and max(means) > 50 * min(means)
    y_scale = alt.Scale(type="log") if is_wide else alt.Scale(zero=False)
    y_axis = alt.Axis(format="~%") if is_chance else alt.Axis()
    y_title = f"chance of {metric}" if is_chance else f"mean {metric}{' (log scale)' * is_wide}"
    x_scale = alt.Scale(domain=[low, high], nice=False, zero=False)
    x = alt.X("x:Q", title=axis.name, scale=x_scale, axis=_ticks(axis))
    colour = alt.Color(
        "size:N",
        scale=alt.Scale(domain=labels, range=PALETTE[: len(labels)]),
        legend=alt.Legend(title=found.size, symbolOpacity=1) if found.size else None,
    )
    base = alt.Chart({"values": rows}).encode(x=x, color=colour)
    y = alt.Y("mean:Q", title=y_title, scale=y_scale, axis=y_axis)
    tips = [alt.Tooltip("x:Q", title=axis.name), alt.Tooltip("mean:Q", title=metric, format=".4~g")]
    marks = [
        {"x": place, "from": max(low, place - each.error), "to": min(high, place + each.error)}
        for each in found.critical
        if low <= (place := each.params[axis.name]) <= high
    ]
    critical = alt.Chart({"values": marks})
    layers = alt.layer(
        base.mark_area(opacity=0.2).encode(y=alt.Y("low:Q", title=y_title), y2="high:Q"),
        base.mark_line(strokeWidth=1.5).encode(y=y),
        base.mark_circle(size=16, opacity=1).encode(y=y, tooltip=tips),
        critical.mark_rect(color=INK, opacity=0.12).encode(
            x=alt.X("from:Q", title=axis.name), x2="to:Q"
        ),
        critical.mark_rule(color=INK, strokeDash=[4, 3]).encode(x=x),
    )
    chart: Chart = layers.properties(title=title, height=260)
    return chart


def _ticks(axis: Axis) -> alt.Axis:
    if not axis.whole:
        return alt.Axis(tickCount=8)
    # A close look may span one or two values, and Vega then puts ticks at the halves.
    return alt.Axis(tickMinStep=1, format="d", labelExpr="datum.value % 1 ? '' : datum.label")


def _map(found: Transitions) -> Chart:
    roles, everything = found.roles, cells(found)
    at_size = f" at {found.size} = {found.sizes[-1]:g}" if found.size else ""
    if found.critical and roles.payoff and roles.reliability:
        finite = [cell for cell in everything if cell.is_finite]
        endless = [cell for cell in everything if not cell.is_finite]
        layers = [
            _shading(found, finite, roles.payoff, "blues"),
            _shading(found, endless, roles.reliability, "oranges"),
        ]
        heading = f"{roles.payoff} and {roles.reliability}"
    else:
        layers, heading = [_shading(found, everything, roles.metric, "blues")], roles.metric
    x, y = _map_axes(found)
    joins = segments(found.axes, found.critical_sites)
    links = [{"x": a[0], "y": a[1], "x2": b[0], "y2": b[1]} for a, b in joins]
    dots = [dict(zip("xy", site)) for site in found.critical_sites]
    layers += [
        alt.Chart({"values": links})
        .mark_rule(color=INK, strokeWidth=2)
        .encode(x=x, y=y, x2="x2:Q", y2="y2:Q"),
        alt.Chart({"values": dots})
        .mark_point(color=INK, fill="white", size=30, opacity=1, strokeWidth=1.5)
        .encode(x=x, y=y),
    ]
    subtitle = [
        "The line is the boundary, through the critical points" if dots else "No transition found"
    ]
    if not found.size:
        subtitle = ["At one size, so no transition was sought"]
    if len(everything) < math.prod(len(axis.grid(GRID)) for axis in found.axes):
        subtitle.append("Blank: the model gives no value there")
    chart: Chart = (
        alt.layer(*layers)
        .resolve_scale(color="independent")
        .properties(
            title=alt.Title(heading + at_size, subtitle=subtitle), width=_SIDE, height=_SIDE
        )
    )
    return chart


def _edges(axis: Axis) -> dict[float, tuple[float, float]]:
    """Each cell reaches half-way to its neighbours."""
    grid, margin = axis.grid(GRID), 0.5 * axis.whole
    cuts = [axis.low - margin, *((a + b) / 2 for a, b in pairwise(grid)), axis.high + margin]
    return dict(zip(grid, pairwise(cuts)))


def _map_axes(found: Transitions) -> tuple[alt.X, alt.Y]:
    def look(axis: Axis) -> dict[str, Any]:
        domain = [axis.low - 0.5 * axis.whole, axis.high + 0.5 * axis.whole]
        ticks = _ticks(axis)
        ticks.grid = False
        return {
            "title": axis.name,
            "axis": ticks,
            "scale": alt.Scale(domain=domain, nice=False, zero=False),
        }

    return alt.X("x:Q", **look(found.axes[0])), alt.Y("y:Q", **look(found.axes[1]))


def _shading(found: Transitions, shaded: list[MapCell], metric: str, scheme: Any) -> Chart:
    across, up = map(_edges, found.axes)
    rows = [
        dict(zip(("x", "x2", "y", "y2"), (*across[cell.site[0]], *up[cell.site[1]])))
        | {"across": cell.site[0], "up": cell.site[1], "mean": mean}
        for cell in shaded
        if math.isfinite(mean := mean_of(cell.point, metric))
    ]
    means = [row["mean"] for row in rows] or [0.0]
    if metric == found.roles.reliability:
        legend = alt.Legend(title=f"chance of {metric}", format="%", gradientLength=150)
        scale = alt.Scale(scheme=scheme, domain=[0, 1])
    else:
        legend = alt.Legend(title=f"mean {metric}", gradientLength=150)
        scale = alt.Scale(scheme=scheme, nice=False, zero=False)
        usual = statistics.median(means)
        if min(means) >= 0 and 0 < usual < max(means) / _WIDE_RATIO:
            scale.type, scale.constant = "symlog", usual / 2
            powers = range(math.floor(math.log10(usual / 2)), math.ceil(math.log10(max(means))))
            marks = [0.0, *(digit * 10.0**power for power in powers for digit in (1, 2, 5))]
            marks = [each for each in marks if min(means) <= each <= max(means)]
            legend.values, legend.format = marks[:: len(marks) // 8 + 1], ",.6~r"
    x, y = _map_axes(found)
    colour = alt.Color("mean:Q", scale=scale, legend=legend)
    tips = [
        alt.Tooltip("across:Q", title=found.axes[0].name),
        alt.Tooltip("up:Q", title=found.axes[1].name),
        alt.Tooltip("mean:Q", title=metric, format=".3~g"),
    ]
    shading = alt.Chart({"values": rows}).mark_rect()
    chart: Chart = shading.encode(x=x, x2="x2:Q", y=y, y2="y2:Q", color=colour, tooltip=tips)
    return chart
