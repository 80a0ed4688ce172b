"""An economy's report, as the blocks of a page."""

from collections.abc import Iterable

from oddsmith.analyses.economy.charts import charts
from oddsmith.analyses.economy.text import Listing, about, items_listing
from oddsmith.economy.results import FittedColumn, HoursColumn, PricedEconomy
from oddsmith.report.page import Callout, Heading, ReportBlock, ReportTable

_MOST_ROWS = 500


def economy_page(economy: PricedEconomy) -> tuple[str, list[ReportBlock]]:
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
            first, *rest = _blocks(about(table, column, _MOST_ROWS))
            blocks += [first, *charts(table, column), *rest]
        blocks += [Heading(f"{table.name}: the items"), *_blocks(items_listing(table, _MOST_ROWS))]
    if economy.notes:
        blocks += [Heading("How the tables were read"), *economy.notes]
    return f"The economy of {economy.path.name}", blocks


def _blocks(parts: Iterable[str | Listing]) -> list[ReportBlock]:
    return [
        ReportTable(each.header, each.rows, each.text_columns)
        if isinstance(each, Listing)
        else each
        for each in parts
    ]
