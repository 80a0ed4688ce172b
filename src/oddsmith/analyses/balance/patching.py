"""Writes a copy of the items' table with a patch's changes, in the table's own format."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from oddsmith.analyses.shared.checks import checked_destination
from oddsmith.errors import InputError
from oddsmith.rules.table import READERS, TableSource
from oddsmith.studies.balance.items import Items
from oddsmith.studies.balance.pricing import CellChange
from oddsmith.tables.cells import fold
from oddsmith.tables.records import RowRecords


def check_destination(items: Items, path: Path, in_use: Sequence[Path]) -> None:
    source = _source_of(items)
    checked_destination(path, source.path.suffix.lower())
    if path.exists() and any(each.exists() and path.samefile(each) for each in in_use):
        raise InputError(f"The game reads {path}, and a patch never writes over it. Name a copy.")


def _source_of(items: Items) -> TableSource:
    if items.table is None:
        raise InputError(
            f"A patch is a copy of a table, and the items of `{items.source}` come from none.",
            'Keep them in a file that the model reads, as with table("cards.csv").',
        )
    if not items.cost_columns:
        raise InputError("A patch changes costs. Say which columns those are, with --cost.")
    if items.table.path.suffix.lower() in (*READERS, ".xls"):
        raise InputError(
            f"{items.table.path.name} cannot be patched. Keep the items in .csv or .xlsx."
        )
    return items.table


def patched(
    items: Items, patch: Sequence[CellChange], given: Mapping[str, Any]
) -> tuple[Path, bytes]:
    """The table, and its new content.

    That also has the cells that the command gave, since the games were played with them.
    """
    source = _source_of(items)
    own = {
        it: held for it, held in given.items() if fold(it.partition(".")[0]) == fold(source.prefix)
    }
    changes = own | {items.cell(each.item, each.column): each.new for each in patch}
    records = RowRecords(source.path, sheet=source.sheet, units=source.units, text=source.text)
    return source.path, records.file_with(changes)
