"""Assembles the workbook: a sheet a table, Variables, Notes, Curves and the hidden snapshot."""

import io
import math
import uuid
from dataclasses import replace
from typing import Any

import xlsxwriter

from oddsmith.economy.results import PricedEconomy, PricedTable
from oddsmith.economy.sources import numbered
from oddsmith.economy.workbook import curve_blocks, snapshot, variables
from oddsmith.economy.workbook.columns import SheetColumn, TableColumns
from oddsmith.economy.workbook.names import DefinedNames
from oddsmith.economy.workbook.snapshot import Snapshot, TableSheet, TypedColumn
from oddsmith.economy.workbook.styles import TEXT, Role, Styles
from oddsmith.economy.workbook.unsaved import saved_state
from oddsmith.errors import InputError

_NOTES = "Notes"
_UNSAVED = (
    "This workbook holds edits from the studio that were not saved when it was written. "
    "Unless they have been saved since, pull offers them along with yours."
)
_NOTES_WIDTH = 120
_LONGEST_TEXT = 32_767
_LAST_ROW = 1_048_575
_NUMBERS_ONLY = {
    "validate": "decimal",
    "criteria": "between",
    "minimum": -1e99,
    "maximum": 1e99,
    "error_message": "The formulas need a plain number here.",
}


def workbook_bytes(economy: PricedEconomy) -> bytes:
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_formulas": False})
    styles = Styles(book)
    names = DefinedNames(variables.SHEET, curve_blocks.SHEET, _NOTES, snapshot.SHEET)
    sheets = [book.add_worksheet(names.sheet(table.name)) for table in economy.tables]
    settings = variables.VariablesSheet(book, styles, names, economy.spec)
    notes, samples = book.add_worksheet(_NOTES), book.add_worksheet(curve_blocks.SHEET)
    blocks = curve_blocks.CurveBlocks(settings, samples)
    tables = {}
    for table, sheet in zip(economy.tables, sheets):
        columns = TableColumns(table, sheet.name, settings, blocks).columns
        titles = numbered([column.title for column in columns])
        columns = [replace(column, title=title) for column, title in zip(columns, titles)]
        _write_table(sheet, styles, table, columns)
        tables[table.name] = _as_written(sheet.name, table, columns)
    _write_notes(notes, styles, economy)
    if not book.charts:
        samples.hide()
    for sheet in book.worksheets():
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
    # The snapshot comes last, as it records the names of all the other sheets and cells.
    hidden = book.add_worksheet(snapshot.SHEET)
    written = Snapshot(
        id=uuid.uuid4().hex,
        sheets=list(book.sheetnames),
        settings=settings.cells,
        results=settings.results,
        tables=tables,
        saved=saved_state(economy),
    )
    for row, cells in enumerate(written.to_rows()):
        hidden.write_row(row, 0, cells)
    hidden.hide()
    book.close()
    return content.getvalue()


def _write_table(
    sheet: Any, styles: Styles, table: PricedTable, columns: list[SheetColumn]
) -> None:
    header_lines = 1
    for at, column in enumerate(columns):
        is_text = isinstance(column.entries[0], str)
        style = styles.cell(
            column.number_format,
            bold=column.is_output,
            font_color="#616E7C" if column.formulas and not column.is_output else "#000000",
            indent=int(is_text and at > 0),
        )
        width = _width(column)
        header_lines = max(header_lines, math.ceil(len(column.title) / (width - 4)))
        sheet.set_column(at, at, width, style)
        sheet.write_string(0, at, column.title, styles.header(column.role, "center"))
        if column.formulas:
            for row, (formula, entry) in enumerate(zip(column.formulas, column.entries), 1):
                sheet.write_formula(row, at, formula, style, entry)
        else:
            _write_entries(sheet, at, style, table, column)
        if column.header in table.inputs:
            sheet.data_validation(1, at, _LAST_ROW, at, dict(_NUMBERS_ONLY))
    sheet.set_row(0, 15 * min(header_lines, 5) + 18)
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, len(table.labels), len(columns) - 1)


def _write_entries(
    sheet: Any, at: int, style: Any, table: PricedTable, column: SheetColumn
) -> None:
    for row, entry in enumerate(column.entries, 1):
        if isinstance(entry, int | float):
            sheet.write_number(row, at, entry, style)
        elif entry and len(entry) > _LONGEST_TEXT:
            raise InputError(
                f"{table.source.place(row - 1, column.header or table.key)}: a workbook's cell "
                f"holds at most {_LONGEST_TEXT:,} characters. Shorten the text."
            )
        elif entry:
            sheet.write_string(row, at, entry, style)


def _width(column: SheetColumn) -> int:
    decimals = len(column.number_format.partition(".")[2])
    numbers = [entry for entry in column.entries if isinstance(entry, int | float)]
    if column.number_format == TEXT or not numbers:
        content = min(max(len(str(entry)) for entry in column.entries), 45)
    else:  # With room for a number ten times as large.
        content = min(len(f"{10 * max(map(abs, numbers)):,.{decimals}f}"), 24)
    return max(content + 3, *(min(len(word), 24) + 4 for word in column.title.split()), 12)


def _as_written(sheet: str, table: PricedTable, columns: list[SheetColumn]) -> TableSheet:
    return TableSheet(
        sheet=sheet,
        typed=[
            TypedColumn(
                title=each.title,
                header=each.header,
                is_input=each.header in table.inputs,
                entries=list(each.entries),
            )
            for each in columns
            if each.header
        ],
        formulas=[each.title for each in columns if each.formulas],
        constants=[each.title for each in columns if not (each.formulas or each.header)],
    )


def _write_notes(sheet: Any, styles: Styles, economy: PricedEconomy) -> None:
    sections = {
        "How to use this workbook": [
            "Edit the cells under green headers, and the green and yellow rows of Variables. "
            "Every result follows at once.",
            "To add an item, copy a whole row and change it. Keep totals off the tables' sheets: "
            "minimums, maximums and ranks are taken over whole columns.",
            "#N/A means that a cell is empty or holds text, or that a curve's x does not rise.",
            "Simulated columns and fitted weights are not worked out again here. "
            "Pull your edits, then write a new workbook.",
            f"To bring edits back, run: oddsmith economy pull {economy.path.name} WORKBOOK.xlsx",
            *([_UNSAVED] if economy.saved else []),
        ],
        "Warnings, when this workbook was written": economy.warnings or ["None."],
        "Notes": economy.notes or ["None."],
    }
    sheet.set_column(0, 0, _NOTES_WIDTH)
    sheet.write_string(0, 0, "The headers' colours", styles.heading)
    for row, role in enumerate(Role, 1):
        sheet.write_string(row, 0, role.legend, styles.label(role))
    for title, paragraphs in sections.items():
        row += 2
        sheet.write_string(row, 0, title, styles.heading)
        for paragraph in paragraphs:
            row += 1
            sheet.set_row(row, 15 * math.ceil(len(paragraph) / _NOTES_WIDTH) + 4)
            sheet.write_string(row, 0, paragraph, styles.paragraph)
