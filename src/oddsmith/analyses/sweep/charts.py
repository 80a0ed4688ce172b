"""A figure against the parameters: lines with bands, mean ± sd, and heat maps."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt

from oddsmith.analyses.sweep.text import reading_text, setting, value_text
from oddsmith.report.theme import GREY, INK, PALETTE, Chart
from oddsmith.studies.figures import Figure
from oddsmith.studies.swept import SweepData

WIDTH, HEIGHT = 340, 220
_MOST_LINES, _MOST_MARKERS, _MOST_LABELS, _MOST_ALONG, _MOST_CELLS = 6, 30, 12, 500, 100
_MOST_NAMED = 40
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
TOOLTIP = [alt.Tooltip("setting:N", title="At"), alt.Tooltip("text:N", title="Value")]


@dataclass(frozen=True)
class Projection:
    """The two parameters that a picture has room for. The others are held at one value."""

    along: str
    across: str | None
    origin: int  # The point at the first value of both.
    held: str


def view_of(swept: SweepData) -> Projection:
    grid = swept.grid
    names = sorted(grid.axes, key=lambda name: -len(grid.axes[name]))[:2]
    names = [name for name in names if len(grid.axes[name]) > 1] or names[:1]
    names.sort(key=lambda name: not grid.is_numeric(name))
    others = [name for name in grid.axes if name not in names]
    if swept.ranking:
        steps = {name: grid.step_of(swept.ranking.best, name) for name in others}
    else:
        steps = {name: len(grid.axes[name]) // 2 for name in others}
    held = " ".join(f"{name}={value_text(grid.axes[name][step])}" for name, step in steps.items())
    origin = sum(step * grid.stride(name) for name, step in steps.items())
    return Projection(
        names[0], names[1] if names[1:] else None, origin, f"At {held}. " if held else ""
    )


def line_chart(swept: SweepData, figure: Figure, view: Projection, with_sd: bool = False) -> Chart:
    is_numeric = swept.grid.is_numeric(view.along)
    rows, thinned = _rows(
        swept, figure, view, _MOST_ALONG if is_numeric else _MOST_NAMED, _MOST_LINES
    )
    for row in rows:
        if reading := figure.readings[row.pop("at")]:
            sd = reading.sd or 0.0
            spread = reading.value - sd, reading.value + sd
            row["low"], row["high"] = spread if with_sd else reading.ci95 or (None, None)
    steps = list(dict.fromkeys(row["x"] for row in rows))
    base = alt.Chart({"values": rows}).encode(x=_along(swept, view, steps))
    marker: dict[str, Any] = {}
    if view.across:
        lines = list(dict.fromkeys(row["line"] for row in rows))
        is_short = max(map(len, lines)) < 7
        colours = alt.Scale(domain=lines, range=PALETTE[: len(lines)])
        legend = alt.Legend(
            title=view.across, symbolOpacity=1, orient="bottom", columns=3 + 3 * is_short
        )
        base = base.encode(color=alt.Color("line:N", scale=colours, legend=legend))
        shapes = alt.Scale(domain=lines, range=_SHAPES[: len(lines)])
        marker = {"shape": alt.Shape("line:N", scale=shapes, legend=legend)}
        if not is_numeric:
            base = base.encode(xOffset=alt.XOffset("line:N", sort=lines))
    y = measure_axis(alt.Y, "y", figure)
    low = measure_axis(alt.Y, "low", figure)
    has_few = len(steps) <= _MOST_MARKERS or not is_numeric
    dots = base.mark_point(filled=True, size=45 if has_few else 6, opacity=1)
    layers = [dots.encode(y=y, tooltip=TOOLTIP, **marker)]
    if is_numeric:
        layers.insert(0, base.mark_line(strokeWidth=2).encode(y=y))
    if any(row.get("low") is not None for row in rows):
        band = base.mark_area(opacity=0.2) if is_numeric else base.mark_rule(strokeWidth=2)
        layers.insert(0, band.encode(y=low, y2="high:Q"))
    shape = "Bands" if is_numeric else "Bars"
    if with_sd:
        title, words = f"{figure.label}: mean ± sd", f"{shape} show how much single games differ."
    else:
        title = f"{figure.label} by {view.along}"
        words = f"{shape} are 95% intervals." if swept.is_sampled else "Solved exactly."
    return titled(alt.layer(*layers), title, f"{view.held}{words}{thinned}")


def heat_map(swept: SweepData, figure: Figure, view: Projection) -> Chart:
    assert view.across
    rows, thinned = _rows(swept, figure, view, _MOST_CELLS, _MOST_CELLS)
    values = [row["y"] for row in rows if row["y"] is not None]
    middle = (min(values, default=0) + max(values, default=0)) / 2
    for row in rows:
        row["x"], row["failed"] = row["x_text"], bool(swept.points[row.pop("at")].error)
        row["ink"] = "white" if row["y"] is not None and row["y"] < middle else "black"
    columns, lines = (list(dict.fromkeys(row[key] for row in rows)) for key in ("x", "line"))
    x_axis = alt.Axis(values=some(columns), labelAngle=0 if _fit(some(columns)) else -40)
    base = alt.Chart({"values": rows}).encode(
        x=alt.X("x:O", title=view.along, scale=alt.Scale(domain=columns), axis=x_axis),
        y=alt.Y(
            "line:O",
            title=view.across,
            scale=alt.Scale(domain=lines[::-1]),
            axis=alt.Axis(values=some(lines)),
        ),
    )
    known = base.transform_filter("isValid(datum.y)")
    legend = alt.Legend(
        title=figure.label, orient="bottom", format="~%" if figure.is_chance else alt.Undefined
    )
    colour = alt.Color("y:Q", scale=alt.Scale(scheme="viridis"), legend=legend)
    layers = [known.mark_rect().encode(color=colour, tooltip=TOOLTIP)]
    if len(columns) <= 8 and len(lines) <= 12:
        text = alt.Text("y:Q", format=".0%" if figure.is_chance else ".3~r")
        layers.append(
            known.mark_text(fontSize=11).encode(text=text, fill=alt.Fill("ink:N", scale=None))
        )
    words = "Brighter is higher."
    if any(row["failed"] for row in rows):
        crosses = base.transform_filter("datum.failed").mark_text(text="×", color=GREY)
        layers.append(crosses)
        words += " A × is a point that failed."
    title = f"{figure.label} by {view.along} and {view.across}"
    return titled(alt.layer(*layers), title, f"{view.held}{words}{thinned}")


def measure_axis(channel: Any, field: str, figure: Figure, hint: str = "") -> Any:
    axis = alt.Axis(format="~%", tickCount=5) if figure.is_chance else alt.Axis(tickCount=6)
    title = f"Chance of {figure.label}" if figure.is_chance else figure.label
    return channel(f"{field}:Q", title=title + hint, axis=axis, scale=alt.Scale(zero=False))


def titled(chart: Any, title: str, subtitle: str, height: int = HEIGHT) -> Chart:
    heading = alt.Title(textwrap.wrap(title, 54), subtitle=textwrap.wrap(subtitle, 66), color=INK)
    found: Chart = chart.properties(title=heading, width=WIDTH, height=height)
    return found


def _along(swept: SweepData, view: Projection, steps: list[Any]) -> alt.X:
    if not swept.grid.is_numeric(view.along):
        axis = alt.Axis(labelAngle=0 if _fit(steps) else -40)
        return alt.X("x:N", title=view.along, scale=alt.Scale(domain=steps), axis=axis)
    ticks = (
        alt.Axis(values=steps, format=",~r")
        if len(steps) <= _MOST_LABELS
        else alt.Axis(tickCount=8)
    )
    return alt.X(
        "x:Q", title=view.along, scale=alt.Scale(zero=False, nice=False, padding=8), axis=ticks
    )


def _rows(
    swept: SweepData, figure: Figure, view: Projection, most_along: int, most_across: int
) -> tuple[list[dict[str, Any]], str]:
    """Also a sentence, if there were too many values to show them all."""
    grid, rows, thinned = swept.grid, [], ""
    offsets = []
    for name, most in ((view.along, most_along), (view.across, most_across)):
        count = len(grid.axes[name]) if name else 1
        offsets.append(
            [step * grid.stride(name) if name else 0 for step in some(range(count), most)]
        )
        thinned += f" It shows {most} of the {count:,} values of {name}." * (count > most)
    is_numeric = grid.is_numeric(view.along)
    for across in offsets[1]:
        for along in offsets[0]:
            at = view.origin + along + across
            params, reading = swept.points[at].params, figure.readings[at]
            x_text = value_text(params[view.along])
            rows.append(
                {
                    "at": at,
                    "x": params[view.along] if is_numeric else x_text,
                    "x_text": x_text,
                    "line": value_text(params[view.across]) if view.across else "",
                    "y": reading and reading.value,
                    "setting": setting(swept, at),
                    "text": reading_text(figure, reading),
                }
            )
    return rows, thinned


def some(items: Sequence[Any], most: int = _MOST_LABELS - 1) -> list[Any]:
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]


def _fit(labels: list[str]) -> bool:
    """Whether they can stand side by side under a chart."""
    return len(labels) * (max(map(len, labels)) + 1) <= 56
