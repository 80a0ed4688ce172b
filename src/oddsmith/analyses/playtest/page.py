"""A playtest's sections as the blocks of a page."""

from collections.abc import Sequence

from oddsmith.analyses.playtest.charts import comparison_charts, section_charts, uncharted
from oddsmith.analyses.playtest.sections import comparison, sections_of
from oddsmith.report.blocks import Callout, Heading, ReportBlock
from oddsmith.report.metrics.sections import metric_table
from oddsmith.report.wording import counted, share
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import significant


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
        if section.title == "Who wins" and (even := _even_seats(found)):
            blocks.append(even)
    if found.metrics:
        blocks += [Heading(f"{prefix}What the model returns"), metric_table(found.metrics)]
    return blocks


def comparison_blocks(names: Sequence[str], tests: Sequence[PlaytestData]) -> list[ReportBlock]:
    table = comparison(names, tests)
    return [Heading("Side by side"), table, *comparison_charts(names, tests)]


def _even_seats(found: PlaytestData) -> str:
    """Empty unless the seats were tested, and none was found to have an edge that matters."""
    claims = [each for each in found.claims if "worst_seats" in each.finding.about]
    if not claims or any(each.matters and significant([each]) for each in claims):
        return ""
    outcomes = found.like_for_like or found.outcomes
    rates = [each.value for each in outcomes.wins]
    return (
        f"The seats are about even, as far as {counted(outcomes.games, 'game')} can tell: they "
        f"win from {share(min(rates))} to {share(max(rates))} of the time."
    )
