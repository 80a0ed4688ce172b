"""An economy's report, as the blocks of a page."""

from oddsmith.analyses.economy.charts import charts
from oddsmith.analyses.economy.text import about, items_listing
from oddsmith.economy.results import FittedColumn, HoursColumn, PricedEconomy
from oddsmith.report.blocks import Callout, Heading, ReportBlock

_MOST_ROWS = 500


def economy_blocks(economy: PricedEconomy) -> list[ReportBlock]:
    count = len(economy.warnings)
    blocks: list[ReportBlock] = [
        f"The checks gave {count or 'no'} warning{'s' * (count != 1)}.",
        *map(Callout, economy.warnings),
    ]
    if economy.saved:
        blocks.insert(
            0, Callout(f"This report includes edits not yet saved in {economy.path.name}.")
        )
    for table in economy.tables:
        for column in table.results:
            if isinstance(column, FittedColumn):
                blocks.append(Heading(f"{table.name}: the cost curve of {column.price.name}"))
            elif not isinstance(column, HoursColumn):
                blocks.append(Heading(f"{table.name}: {column.name}"))
            first, *rest = about(table, column, _MOST_ROWS)
            blocks += [first, *charts(table, column), *rest]
        blocks += [Heading(f"{table.name}: the items"), *items_listing(table, _MOST_ROWS)]
    if economy.notes:
        blocks += [Heading("How the tables were read"), *economy.notes]
    return blocks
