"""A report as one offline HTML file, or as a fragment for a notebook.

A page is a title and a list of blocks. A string is a paragraph. All text is escaped.
"""

import base64
import json
import math
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from importlib.metadata import PackageNotFoundError, version
from itertools import groupby
from pathlib import Path

from oddsmith.files import cache_folder, read_cached, write_atomically, write_cached
from oddsmith.report.blocks import Callout, Heading, ReportBlock, ReportTable
from oddsmith.report.renderer import render
from oddsmith.report.theme import VEGA_LITE_VERSION, Chart, themed_spec, to_svg

STYLE = """
.oddsmith { font: 15px/1.5 system-ui, sans-serif; color: #1F2933; background: white;
  max-width: 1040px; margin: 0 auto; padding: 8px 20px 24px; overflow-wrap: anywhere }
.oddsmith h1 { font-size: 24px; margin: 16px 0 8px }
.oddsmith h2 { font-size: 18px; margin: 28px 0 8px; border-bottom: 1px solid #E4E7EB }
.oddsmith .note { border-left: 4px solid #E69F00; background: #FFF8E8; padding: 6px 12px }
/* A shadow at the edge says that a table goes on. The first layer covers it at the table's end. */
.oddsmith .table { overflow-x: auto; margin: 12px 0; background:
  linear-gradient(var(--card, white) 0 0) right / 16px 100% no-repeat local,
  linear-gradient(to left, #616E7C66, transparent) right / 14px 100% no-repeat scroll }
.oddsmith table { border-collapse: collapse; font-variant-numeric: tabular-nums; color: inherit }
.oddsmith th, .oddsmith td { padding: 4px 12px; border-bottom: 1px solid #E4E7EB;
  text-align: right; white-space: nowrap }
.oddsmith th { border-bottom-color: #616E7C }
.oddsmith .text { text-align: left; white-space: normal; overflow-wrap: break-word }
.oddsmith .charts { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: flex-start }
.oddsmith .chart { max-width: 100%; overflow-x: auto }
.oddsmith .chart :is(svg.marks, .chart-wrapper) { max-width: 100%; height: auto }
@media (max-width: 600px) {
  .oddsmith { padding: 8px }
  .oddsmith .chart.vega-embed { padding-right: 0 }
  .oddsmith h1 { font-size: 19px }
  .oddsmith th, .oddsmith td { padding: 4px 6px; font-size: 13px }
  .oddsmith th { white-space: normal; overflow-wrap: normal }
}
@media print {
  .oddsmith { max-width: none; padding: 0 }
  .oddsmith .table, .oddsmith .chart { overflow: visible; background: none }
  .oddsmith .chart, .oddsmith tr { break-inside: avoid }
  .oddsmith .chart details { display: none }
  .oddsmith th, .oddsmith td { padding: 2px 6px; font-size: 12px }
  .oddsmith th { white-space: normal }
  .oddsmith .table:has(+ .parts) { display: none }
}
@media not print { .oddsmith .parts { display: none } }
"""

_PRINTED_COLUMNS = 7
_CHART_OPENING = '<div class="chart" data-spec='
# A chart shrinks to its room. Where that is narrow, its panels and its legend go one under another.
FIT_CHARTS = """
function fittedChart(spec, room) {
  if (room >= 600) return spec;
  const {hconcat, ...rest} = spec;
  const config = {...spec.config, legend: {...spec.config.legend, orient: "bottom", columns: 2}};
  return {...rest, config, ...(hconcat ? {vconcat: hconcat} : spec.concat ? {columns: 1} : {})};
}
"""
_DRAW_CHARTS = """
for (const holder of document.querySelectorAll(".chart")) {
  const actions = {export: true, source: false, compiled: false, editor: false};
  const spec = fittedChart(JSON.parse(holder.dataset.spec), innerWidth);
  vegaEmbed(holder, spec, {renderer: "svg", actions});
}
"""


def page_html(title: str, blocks: Sequence[ReportBlock]) -> str:
    """A whole document, whose charts have tooltips and need no network."""
    return document_html(title, body_html(title, blocks))


def body_html(title: str, blocks: Sequence[ReportBlock]) -> str:
    """Each chart is an empty element that holds its spec, for a script to draw."""
    return _body(title, blocks, _live_chart)


def document_html(title: str, body: str) -> str:
    scripts = ""
    if _CHART_OPENING in body:
        scripts = f"<script>{vega_bundle()}</script>\n<script>{FIT_CHARTS}{_DRAW_CHARTS}</script>\n"
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{STYLE}</style>\n</head>\n"
        f"<body>\n{body}\n{scripts}</body>\n</html>\n"
    )


def save_page(title: str, blocks: Sequence[ReportBlock], path: str | Path) -> None:
    write_atomically(Path(path), page_html(title, blocks).encode(errors="replace"))


def fragment_html(title: str, blocks: Sequence[ReportBlock]) -> str:
    """For `_repr_html_`. Charts are pictures, because notebooks often refuse scripts."""
    return f"<style>{STYLE}</style>\n{_body(title, blocks, _still_chart)}"


def _body(title: str, blocks: Sequence[ReportBlock], draw: Callable[[Chart], str]) -> str:
    parts = [f"<h1>{escape(title)}</h1>"] if title else []
    for are_charts, run in groupby(blocks, lambda block: isinstance(block, Chart)):
        html = "\n".join(_block(block, draw) for block in run)
        parts.append(f'<div class="charts">\n{html}\n</div>' if are_charts else html)
    return '<div class="oddsmith">\n' + "\n".join(parts) + "\n</div>"


def _block(block: ReportBlock, draw: Callable[[Chart], str]) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Heading):
        return f"<h2>{escape(block.text)}</h2>"
    if isinstance(block, Callout):
        lead = f"<strong>{escape(block.lead)}</strong> " * bool(block.lead)
        return f'<p class="note">{lead}{escape(block.text)}</p>'
    if isinstance(block, ReportTable):
        return _table(block)
    return draw(block)


def _table(table: ReportTable) -> str:
    """Paper cannot scroll, so a wide table is printed in parts, each with its first column."""
    others = range(1, len(table.header))
    if len(others) <= _PRINTED_COLUMNS:
        return _one_table(table)
    parts = []
    width = math.ceil(len(others) / math.ceil(len(others) / _PRINTED_COLUMNS))  # Even parts.
    for start in others[::width]:
        shown = [0, *others[start - 1 :][:width]]
        header, *rows = (
            [row[at] for at in shown if at < len(row)] for row in (table.header, *table.rows)
        )
        parts.append(
            _one_table(ReportTable(header, rows, sum(at < table.text_columns for at in shown)))
        )
    return f'{_one_table(table)}<div class="parts">{"".join(parts)}</div>'


def _one_table(table: ReportTable) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        openings = [f'<{tag} class="text">'] * table.text_columns + [f"<{tag}>"] * len(cells)
        html = "".join(
            f"{start}{escape(str(cell))}</{tag}>" for start, cell in zip(openings, cells)
        )
        return f"<tr>{html}</tr>"

    body = "\n".join(row("td", cells) for cells in table.rows)
    head = row("th", table.header)
    return f'<div class="table"><table><thead>{head}</thead><tbody>\n{body}\n</tbody></table></div>'


def _live_chart(chart: Chart) -> str:
    spec = json.dumps(themed_spec(chart), allow_nan=False, separators=(",", ":"))
    quoted = escape(spec, quote=False).replace("'", "&#x27;")
    return f"{_CHART_OPENING}'{quoted}'></div>"


def _still_chart(chart: Chart) -> str:
    picture = base64.b64encode(to_svg(chart).encode()).decode()
    return f'<img class="chart" alt="Chart" src="data:image/svg+xml;base64,{picture}">'


@cache
def vega_bundle() -> str:
    """Vega's code. Bundling takes seconds, so it is kept on disk behind a checksum."""
    try:
        edition = version("vl-convert-python")
    except PackageNotFoundError:  # The renderer will say so.
        edition = ""
    path = cache_folder() / f"vega-{edition}-{VEGA_LITE_VERSION}.js"
    if saved := read_cached(path):
        return saved.decode()
    bundle = render("javascript_bundle", vl_version=VEGA_LITE_VERSION)
    content = bundle.replace(b"</script", b"<\\/script")
    write_cached(path, content)
    return content.decode()
