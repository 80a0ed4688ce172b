"""A playtest's sections as the blocks of a page."""

from collections.abc import Sequence

from oddsmith.report.metric_page import metric_table
from oddsmith.report.page import Block, Heading, Note, Table
from oddsmith.report.playtest_charts import comparison_charts, section_charts, uncharted
from oddsmith.report.playtest_sections import comparison, sections_of
from oddsmith.report.policy_text import Grid
from oddsmith.studies.playtest.study import Tested


def tested_blocks(found: Tested, setting: str = "") -> list[Block]:
    """One setting of several has no charts of its own, since the comparison draws them all."""
    blocks: list[Block] = []
    charts = {} if setting else section_charts(found)
    prefix = f"{setting}: " * bool(setting)
    for section in sections_of(found):
        blocks += [Heading(prefix + section.title), *charts.get(section.title, ())]
        if charts and section.title == "Options" and (remark := uncharted(found)):
            blocks.append(Note(remark))
        blocks += [part if isinstance(part, str) else _table(part) for part in section.parts]
    if found.metrics:
        blocks += [Heading(f"{prefix}What the model returns"), metric_table(found.metrics)]
    return blocks


def comparison_blocks(names: Sequence[str], tests: Sequence[Tested]) -> list[Block]:
    table = _table(comparison(names, tests))
    return [Heading("Side by side"), table, *comparison_charts(names, tests)]


def _table(grid: Grid) -> Table:
    return Table(grid.header, grid.rows, grid.text_columns)
