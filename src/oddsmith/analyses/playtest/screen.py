"""A playtest's findings and sections in a terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from oddsmith.analyses.playtest.findings import WordedFinding
from oddsmith.analyses.playtest.sections import Section
from oddsmith.report.policy.text import Grid
from oddsmith.report.terminal import line


def heading(text: str) -> Text:
    return line(f"\n{text}", "bold underline")


def finding_lines(findings: Sequence[WordedFinding]) -> Iterator[RenderableType]:
    for each in findings:
        mark, style = ("! ", "bold yellow") if each.finding.flaw else ("- ", "bold")
        yield Text.assemble(line(mark + each.headline, style), " ", line(each.evidence))


def section_lines(section: Section) -> Iterator[RenderableType]:
    yield heading(section.title)
    for part in section.parts:
        yield line(part) if isinstance(part, str) else grid_table(part)


def grid_table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, title in enumerate(grid.header):
        is_text = at < grid.text_columns
        table.add_column(line(title), justify="left" if is_text else "right", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(line, row))
    return table
