"""The pane that sums up the prices: how they moved, their warnings and their spread."""

from collections.abc import Iterator

import numpy as np
from nicegui import ui

from oddsmith.analyses.economy.text import about
from oddsmith.economy import curves
from oddsmith.economy.results import FittedColumn, HoursColumn, PricedEconomy, PricedTable, figure
from oddsmith.studio.economy.grid_data import saved_values
from oddsmith.studio.economy.live import PricedView
from oddsmith.tables.cells import printable
from oddsmith.tables.table import listed


class WarningsPane(ui.element, default_classes="economy-findings"):
    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[str, str]] = []

    def show(self, name: str, priced: PricedView | None, baseline: PricedView | None) -> None:
        lines = list(_lines(name, priced, baseline)) if priced else []
        if lines != self._lines:
            self._lines = lines
            with self.clear():
                for kind, text in lines:
                    ui.label(printable(text)).classes(kind)


def warnings_of(name: str, economy: PricedEconomy) -> list[str]:
    """All but those that start with another table's name."""
    others = (table.name for table in economy.tables if not name.startswith(f"{table.name}."))
    theirs = tuple(f"{other}{mark}" for other in others if other != name for mark in ".:")
    return [each for each in economy.warnings if not each.startswith(theirs)]


def moves(table: PricedTable, priced: PricedView, baseline: PricedView | None) -> Iterator[str]:
    for column in table.results:
        before = saved_values(table.name, column, priced, baseline)
        if before is None or isinstance(column, HoursColumn):
            continue
        change = np.nan_to_num(curves.snapped(column.values) - curves.snapped(before))
        if change.any():
            counts = {"rose": int((change > 0).sum()), "fell": int((change < 0).sum())}
            ways = " and ".join(f"{way} for {count:,}" for way, count in counts.items() if count)
            most = int(np.abs(change).argmax())
            yield (
                f"Against the saved file, {column.name} {ways} of the {len(change):,} items. "
                f"{table.labels[most]} moved most, from {figure(before[most])} to "
                f"{figure(column.values[most])}."
            )


def _lines(name: str, priced: PricedView, baseline: PricedView | None) -> Iterator[tuple[str, str]]:
    if not (table := priced.table(name)):
        return
    economy = priced.economy
    yield from (("moved", each) for each in moves(table, priced, baseline))
    others = [each for each in economy.tables if each is not table]
    if moved := [each.name for each in others if any(moves(each, priced, baseline))]:
        yield "moved", f"There are changed prices in {listed(moved)}."
    own = warnings_of(name, economy)
    yield from (("notice", each) for each in own)
    if not own:
        yield "fine", "The checks gave no warnings for this table."
    for column in table.results:
        yield "", str(next(about(table, column, 1)))
        if isinstance(column, FittedColumn):
            for verdict, indexes in (("Over", column.over), ("Under", column.under)):
                if indexes:
                    yield "", f"{verdict}-priced: {listed(table.labels[i] for i in indexes)}."
    yield from (("quiet", each) for each in economy.notes)
