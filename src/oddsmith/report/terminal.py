"""A report's blocks, and the table of metrics, as a terminal shows them."""

import io
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from oddsmith.engines.metrics.results import Metrics, listed_part
from oddsmith.notes import Note
from oddsmith.report.blocks import Callout, Heading, ReportBlock, ReportTable
from oddsmith.report.metrics.histogram import histogram
from oddsmith.report.metrics.rows import HEADINGS, MetricRow, columns_in_use, metric_rows
from oddsmith.report.text import printable
from oddsmith.report.wording import number

_MOST_LINES = 16
_WIDTH_IN_FILES = 110
_LONGEST_NAME = 28
_FEWEST_BARS, _MOST_BARS = 8, 24
_HEIGHTS, _WIDTHS = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉"


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def note(note: Note) -> Text:
    return line(note, "bold yellow") if note.is_warning else line(f"Note: {note}")


def heading(text: str) -> Text:
    return line(f"\n{text}", "bold underline")


def table(cells: ReportTable) -> Table:
    """A column with no heading holds marks or bars."""
    shown = _bare_table()
    for at, title in enumerate(cells.header):
        side: Any = "right" if title and at >= cells.text_columns else "left"
        shown.add_column(line(title), justify=side, style="" if title else "cyan", overflow="fold")
    for row in cells.rows:
        shown.add_row(*map(line, row))
    return shown


def split(cells: ReportTable, keys: int, width: int) -> Iterator[ReportTable]:
    """Into parts that fit, each with the first `keys` columns, so that no figure is ever cut."""
    lines = (cells.header, *cells.rows)
    widths = [max(map(cell_len, column)) + 2 for column in zip(*lines)]
    parts = [list(range(keys))]
    for column in range(keys, len(cells.header)):
        is_full = sum(widths[each] for each in [*parts[-1], column]) > width
        if is_full and len(parts[-1]) > keys:
            parts.append(list(range(keys)))
        parts[-1].append(column)
    for columns in parts:
        header, *rows = ([each[column] for column in columns] for each in lines)
        yield ReportTable(header, rows, cells.text_columns)


def laid_out(blocks: Iterable[ReportBlock]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case str():
                yield line(block)
            case Heading(text):
                yield heading(text)
            case Callout(text, lead):
                yield line(f"{lead} {text}".strip(), "yellow")
            case ReportTable():
                yield table(block)


def _bare_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))


def metrics_table(metrics: Metrics, width: int) -> Table:
    """In a narrow terminal the pictures shrink and then columns go. No figure is ever cut."""
    rows = metric_rows(metrics, _MOST_LINES)
    columns = columns_in_use(rows)

    def room() -> int:
        widest = (
            max(cell_len(HEADINGS[column]), *(cell_len(getattr(row, column)) for row in rows))
            for column in columns
        )
        return width - sum(min(each, _LONGEST_NAME) + 2 for each in widest)

    for spare in ("sd", "percentiles"):
        if spare in columns and room() < len("Distribution"):
            columns.remove(spare)
    figures_fit = room() + min(_LONGEST_NAME, max(cell_len(row.name) for row in rows)) >= 6
    table = _bare_table()
    for column in columns:
        if column == "name":
            table.add_column(HEADINGS[column], max_width=_LONGEST_NAME, overflow="fold")
        else:
            table.add_column(
                HEADINGS[column], justify="right", no_wrap=figures_fit, overflow="fold"
            )
    has_pictures = room() >= len("Distribution")
    if has_pictures:
        table.add_column("Distribution", no_wrap=True)
    for row in rows:
        cells = [line(getattr(row, column)) for column in columns]
        table.add_row(*cells, *([_picture(row, room())] if has_pictures else []))
    return table


def sparkline(values: Sequence[float], most: int) -> str:
    count, low, high = min(most, len(values)), min(0, *values), max(0, *values)
    shown = (values[round(at * (len(values) - 1) / max(count - 1, 1))] for at in range(count))
    return "".join(_HEIGHTS[1 + round(7 * (each - low) / (high - low or 1))] for each in shown)


def _picture(row: MetricRow, room: int) -> Text:
    if row.trend:
        return Text.assemble(
            ("trend ", "dim"), (sparkline(row.trend, min(room - 6, _MOST_BARS)), "cyan")
        )
    if row.chance is not None:
        length = min(room, _MOST_BARS)
        whole, eighths = divmod(round(8 * length * row.chance), 8)
        bar = "█" * whole + _WIDTHS[eighths].strip()
        return Text.assemble((bar, "cyan"), ("·" * (length - len(bar)), "dim"))
    if row.numbers is None or not row.numbers.distribution:
        return Text()
    shown = histogram(row.numbers, _MOST_BARS)
    left, right = (
        f"{number(shown.low, 3)} ",
        f" {number(shown.high, 3)}{'+' * _is_cut(row, shown.high)}",
    )
    if room - len(left + right) < _FEWEST_BARS:
        left = right = ""
    chances = histogram(row.numbers, min(_MOST_BARS, room - len(left + right))).chances
    bars = "".join(_HEIGHTS[math.ceil(8 * (chance / max(chances)))] for chance in chances)
    return Text.assemble((left, "dim"), (bars, "cyan"), (right, "dim"))


def _is_cut(row: MetricRow, high: float) -> bool:
    return row.numbers is not None and high < listed_part(row.numbers).percentile(100)


def as_text(result: RenderableType) -> str:
    text = io.StringIO()
    console = Console(file=text, width=_WIDTH_IN_FILES, color_system=None, force_jupyter=False)
    console.print(result, soft_wrap=True)  # A note stays on one line.
    return "\n".join(each.rstrip() for each in text.getvalue().splitlines())


def show(result: RenderableType) -> None:
    if sys.stdout.isatty():
        Console().print(result)
    else:
        print(as_text(result))
