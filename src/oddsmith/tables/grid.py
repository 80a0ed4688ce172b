"""Reads a CSV file or a sheet as a grid of raw cells, detecting encoding, delimiter or sheet."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith import files
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import UNCALCULATED, RawCell, fold
from oddsmith.tables.limits import (
    HEADER_WITHIN,
    MOST_MEGABYTES,
    MOST_ROWS,
    check_extent,
    scan_archive,
    too_large,
)

if TYPE_CHECKING:
    from _csv import Reader

    from python_calamine import CalamineSheet, CalamineWorkbook

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = "\t;,|"

CellRow = tuple[RawCell, ...]


@dataclass(frozen=True)
class CellGrid:
    """Row i of `rows` is the one that a spreadsheet program numbers i + 1."""

    path: Path
    rows: list[CellRow]
    sheet: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    may_hide_errors: bool = False  # A workbook's `#DIV/0!` reaches us as an empty cell.

    def __str__(self) -> str:
        return f"{self.path.name}, sheet {self.sheet!r}" if self.sheet else self.path.name


def read_grid(
    path: Path, wanted: Collection[str] = (), sheet: str | None = None, encoding: str | None = None
) -> CellGrid:
    """Read a text table or one sheet. The `wanted` headers help to tell the delimiter or sheet."""
    check_is_table(path)
    return grid_in(path, read_bytes(path), wanted, sheet, encoding)


def check_is_table(path: Path) -> None:
    if path.suffix.lower() not in _TEXT_SUFFIXES + _WORKBOOK_SUFFIXES:
        raise InputError(f"{path} is not a table. Give a .csv, .tsv, .xlsx, .xls or .ods file.")


def grid_in(
    path: Path, content: bytes, wanted: Collection[str], sheet: str | None, encoding: str | None
) -> CellGrid:
    if not content:
        return CellGrid(path, [])
    if content.startswith(_WORKBOOK_STARTS):
        return _read_workbook(path, content, wanted, sheet)
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise InputError(
            f"{path} is not a workbook, despite its name. Open it in a spreadsheet program "
            "and save it as .xlsx or .csv."
        )
    text, encoding = decode(path, content, encoding)
    delimiter = _delimiter(text, wanted)
    rows: list[CellRow] = []
    try:
        for record in islice(records(text, delimiter), MOST_ROWS + HEADER_WITHIN + 1):
            rows.append(tuple(map(str.strip, record)))
    except csv.Error as error:
        raise InputError(
            f"{path.name}, row {len(rows) + 1}: a cell's quotation marks do not pair up ({error}). "
            'Put the whole cell in quotation marks, and write any inside it twice: "12"" blade".'
        ) from error
    check_extent(path, len(rows), max(map(len, rows), default=0))
    return CellGrid(path, rows, delimiter=delimiter, encoding=encoding)


def read_bytes(path: Path) -> bytes:
    try:
        if files.draft_of(path) is None and path.stat().st_size > MOST_MEGABYTES * 10**6:
            raise too_large(path, f"{MOST_MEGABYTES} MB")
        return files.read_bytes(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file's name.") from error


def decode(path: Path, content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file, and its encoding."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(
        content, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"]
    )
    text = decoded.unicode_markup
    if text is None or "\0" in text or (text and decoded.contains_replacement_characters):
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text, decoded.original_encoding or "utf-8"


def encode_like(path: Path, content: bytes, new_text: str, encoding: str | None = None) -> bytes:
    """New text for a file, in the encoding and with the byte-order mark that it has."""
    text, encoding = decode(path, content, encoding)
    try:
        return content[: len(content) - len(text.encode(encoding))] + new_text.encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path.name} is in {encoding}, which has no {error.object[error.start]!r}. "
            "Save it as UTF-8 first."
        ) from error


def records(text: str, delimiter: str, *, strict: bool = True) -> "Reader":
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def headers_found(row: Collection[RawCell], wanted: Collection[str]) -> int:
    return len({fold(cell) for cell in row if isinstance(cell, str)} & set(map(fold, wanted)))


def _delimiter(text: str, wanted: Collection[str]) -> str:
    """The delimiter that shows the wanted headers, or else that splits the rows most evenly."""
    if declared := re.match(r'"?sep=([\t;,|])', text):
        return declared[1]
    # Under a wrong delimiter the whole sample may be one field, which must fit `csv`'s limit.
    sample = text[: csv.field_size_limit() - 1]

    def score(delimiter: str) -> tuple[int, int]:
        rows = list(islice(records(sample, delimiter, strict=False), HEADER_WITHIN))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        found = max((headers_found(row, wanted) for row in rows), default=0)
        return found, widths.total() + max(widths.values(), default=0)

    return max(_DELIMITERS, key=score)


def _read_workbook(
    path: Path, content: bytes, wanted: Collection[str], name: str | None
) -> CellGrid:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    from oddsmith.tables.xlsx import Xlsx, is_xlsx

    with open_workbook(path, content) as (book, may_hide_errors):
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if name is None:
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        elif not (names := [each.name for each in sheets if fold(each.name) == fold(name)]):
            known = suggestion(name, book.sheet_names)
            raise InputError(f"{path.name} has no sheet {name!r}. {known}")
        grids = [sheet_grid(path, book, each, may_hide_errors) for each in names]
    grid = _likeliest_sheet(path, grids, wanted)
    if grid.sheet and is_xlsx(content):
        for row, at in Xlsx(content).uncalculated_cells(grid.sheet):
            grid.rows[row] = (*grid.rows[row][:at], UNCALCULATED, *grid.rows[row][at + 1 :])
    return grid


@contextmanager
def open_workbook(path: Path, content: bytes) -> Iterator[tuple["CalamineWorkbook", bool]]:
    """The workbook, and whether an empty cell in it may be an error."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        may_hide_errors = scan_archive(path, content) if content.startswith(b"PK") else True
        yield CalamineWorkbook.from_filelike(io.BytesIO(content)), may_hide_errors
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read {path} as a workbook ({error}). Open it in a spreadsheet program "
            "and save it again, without a password."
        ) from error


def _likeliest_sheet(path: Path, grids: list[CellGrid], wanted: Collection[str]) -> CellGrid:
    """The sheet with the most `wanted` headers. A tie between sheets that look like tables is an
    error.
    """

    def score(grid: CellGrid) -> tuple[int, bool]:
        head = grid.rows[:HEADER_WITHIN]
        found = max((headers_found(row, wanted) for row in head), default=0)
        return found, sum(len(row) - row.count("") > 1 for row in head) > 1

    top = max(map(score, grids), default=None)
    best = [grid for grid in grids if score(grid) == top]
    if len(best) > 1 and top and top[1]:
        names = ", ".join(repr(grid.sheet) for grid in best)
        raise InputError(
            f"{path.name} has several sheets that could be the table: {names}. "
            f'Name one, as in sheet = "{best[0].sheet}".'
        )
    return best[0] if best else CellGrid(path, [])


def sheet_grid(
    path: Path, book: "CalamineWorkbook", name: str, may_hide_errors: bool = False
) -> CellGrid:
    rows = list(_sheet_rows(path, book.get_sheet_by_name(name)))
    return CellGrid(path, rows, name, may_hide_errors=may_hide_errors)


def _sheet_rows(path: Path, sheet: "CalamineSheet") -> Iterator[CellRow]:
    if sheet.end is None:
        return
    check_extent(path, sheet.end[0] + 1, sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # A cell merged downwards belongs to each row.
            if left < len(row):
                row[left] = rows[top][left]
    for row in rows:
        yield tuple(map(workbook_cell, row))


def workbook_cell(stored: object) -> RawCell:
    if isinstance(stored, bool):
        return str(stored).upper()
    return float(stored) if isinstance(stored, int | float) else str(stored).strip()
