"""One look for every chart, and charts as pictures."""

import textwrap
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeAlias

import altair as alt

from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.report.renderer import render
from oddsmith.report.text import printable

Chart: TypeAlias = (
    alt.Chart
    | alt.LayerChart
    | alt.FacetChart
    | alt.ConcatChart
    | alt.HConcatChart
    | alt.VConcatChart
)

# Okabe and Ito's colours, which stay distinct under each kind of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, "#CC79A7", "#56B4E9", "#F0E442", "#000000"]
INK, GREY, FAINT = "#1F2933", "#616E7C", "#E4E7EB"
WIDTH, HEIGHT = 400, 220

VEGA_LITE_VERSION = ".".join(alt.SCHEMA_VERSION.removeprefix("v").split(".")[:2])

_CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 12,
    "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "subtitleColor": GREY, "offset": 10},
    "axis": {
        "domainColor": GREY,
        "gridColor": FAINT,
        "labelColor": GREY,
        "labelFontSize": 11,
        "tickColor": GREY,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "legend": {"labelColor": INK, "labelFontSize": 11, "titleColor": INK},
    "mark": {"color": BLUE},
    "range": {"category": PALETTE, "heatmap": {"scheme": "viridis"}, "ramp": {"scheme": "viridis"}},
}


def colours_for(count: int) -> list[str]:
    """For lines. Yellow is too faint for one, so more colours come from Paul Tol's muted set."""
    more = ["#332288", "#999933", "#882255", "#44AA99", "#8C5A2B", INK]
    return list(islice(cycle([*PALETTE[:6], *more]), count))


def side_by_side(charts: Sequence[Chart], title: str, remark: str, *apart: str) -> Chart:
    """Each chart has its own colours, and its own scales for the channels in `apart`."""
    lines = textwrap.wrap(remark, 120) or ""
    heading = alt.Title(title, subtitle=lines, fontSize=16, subtitleFontSize=12, offset=16)
    grid = alt.concat(*charts, columns=2, spacing=30, title=heading)
    scales: dict[str, Any] = dict.fromkeys(("color", *apart), "independent")
    found: Chart = grid.resolve_scale(**scales)
    return found


def themed_spec(chart: Chart) -> dict[str, Any]:
    """The chart as Vega-Lite, with its data inside. Altair's global theme is left alone."""
    with alt.theme.enable("none"), alt.data_transformers.enable("default", max_rows=None):
        spec = _printable(chart.to_dict(validate=False))  # That would take most of the time.
    return {**spec, "config": {**_CONFIG, **spec.get("config", {})}}


def _printable(part: Any) -> Any:
    """A control character in any text would abort the renderer."""
    if isinstance(part, dict):
        return {printable(key): _printable(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_printable(each) for each in part]
    return printable(part) if isinstance(part, str) and not part.isprintable() else part


def to_svg(chart: Chart) -> str:
    return render("vegalite_to_svg", themed_spec(chart), vl_version=VEGA_LITE_VERSION).decode()


def to_png(chart: Chart) -> bytes:
    return render("vegalite_to_png", themed_spec(chart), vl_version=VEGA_LITE_VERSION, scale=2)


def save_chart(chart: Chart, path: str | Path) -> None:
    """Write a PNG or an SVG, as the name's ending says."""
    path = Path(path)
    match path.suffix.lower():
        case ".png":
            write_atomically(path, to_png(chart))
        case ".svg":
            write_atomically(path, to_svg(chart).encode())
        case _:
            raise InputError(f"Cannot save a chart as {path}. End the name with .png or .svg.")
