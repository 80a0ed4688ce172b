"""Columns of figures as a CSV file or a workbook. Users' text never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from oddsmith.errors import InputError
from oddsmith.tables.cells import guarded

Columns: TypeAlias = dict[str, list[Any]]  # A cell with no value is None.

_MOST_SHEET_COLUMNS = 16_384


def columns_of(rows: Iterable[Mapping[str, Any]]) -> Columns:
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def as_csv(columns: Columns) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in [columns, *zip(*columns.values())])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _inert(cell: Any) -> Any:
    return guarded(cell) if isinstance(cell, str) else cell


def as_xlsx(sheets: Mapping[str, Columns], frozen: int) -> bytes:
    """The first `frozen` columns of each sheet stay in view."""
    import xlsxwriter

    if (widest := max(map(len, sheets.values()))) > _MOST_SHEET_COLUMNS:
        raise InputError(f"The table has {widest:,} columns, too many for a sheet. Use .csv.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, columns in sheets.items():
            sheet = book.add_worksheet(title)
            for column, (name, cells) in enumerate(columns.items()):
                sheet.write_string(0, column, name, bold)
                sheet.set_column(column, column, min(max(len(name) + 4, 11), 50))
                for row, cell in enumerate(cells, 1):
                    if cell is not None:
                        write = sheet.write_string if isinstance(cell, str) else sheet.write
                        write(row, column, cell)
            sheet.freeze_panes(1, frozen)
            sheet.autofilter(0, 0, max(map(len, columns.values())), len(columns) - 1)
    return content.getvalue()
