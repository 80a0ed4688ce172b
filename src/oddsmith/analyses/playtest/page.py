"""A playtest's sections as the blocks of a page."""

from collections.abc import Sequence

from oddsmith.analyses.playtest.charts import comparison_charts, section_charts, uncharted
from oddsmith.analyses.playtest.sections import comparison, sections_of
from oddsmith.report.blocks import Callout, Heading, ReportBlock
from oddsmith.report.metrics.sections import metric_table
from oddsmith.studies.playtest.data import PlaytestData


def tested_blocks(found: PlaytestData, setting: str = "") -> list[ReportBlock]:
    """One setting of several has no charts of its own, since the comparison draws them all."""
    blocks: list[ReportBlock] = []
    charts = {} if setting else section_charts(found)
    prefix = f"{setting}: " * bool(setting)
    for section in sections_of(found):
        blocks += [Heading(prefix + section.title), *charts.get(section.title, ())]
        if charts and section.title == "Options" and (remark := uncharted(found)):
            blocks.append(Callout(remark))
        blocks += section.parts
    if found.metrics:
        blocks += [Heading(f"{prefix}What the model returns"), metric_table(found.metrics)]
    return blocks


def comparison_blocks(names: Sequence[str], tests: Sequence[PlaytestData]) -> list[ReportBlock]:
    table = comparison(names, tests)
    return [Heading("Side by side"), table, *comparison_charts(names, tests)]
