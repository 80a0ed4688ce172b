"""Limits on a table's size.

A small workbook can unpack to a huge sheet, so its XML is scanned for its extent before a reader
allocates the cells.
"""

import io
import re
import zipfile
from pathlib import Path

from oddsmith.errors import InputError

MOST_ROWS = 200_000
MOST_COLUMNS = 702  # Column ZZ.
MOST_CELLS = 20_000_000
MOST_MEGABYTES = 50
MOST_UNPACKED_MEGABYTES = 500
HEADER_WITHIN = 100  # Rows.

_XLSX_CELL = re.compile(rb'<c r="[A-Z]+(\d+)"')
_XLSX_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ />][^>]*)")
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')
_ERROR_OR_UNCALCULATED = re.compile(
    rb""" t="e"|value-type="error"|</f>(?:<v ?/>|<v></v>)?</c>|:formula="[^"]*"[^>]*/>"""
)


def too_large(path: Path, limit: str) -> InputError:
    return InputError(
        f"{path} is past the limit of {limit}. Split the table, or delete what is not needed, "
        "such as a stray cell far from the rest."
    )


def check_extent(path: Path, rows: int, columns: int) -> None:
    if rows > MOST_ROWS + HEADER_WITHIN:
        raise too_large(path, f"{MOST_ROWS:,} rows")
    if columns > MOST_COLUMNS:
        raise too_large(path, f"{MOST_COLUMNS} columns")
    if rows * columns > MOST_CELLS:
        raise too_large(path, f"{MOST_CELLS:,} cells")


def scan_archive(path: Path, content: bytes) -> bool:
    """Refuse an xlsx or ods file past the limits. Returns whether any cell is in error."""
    has_errors = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_MEGABYTES * 10**6:
            raise too_large(path, f"{MOST_UNPACKED_MEGABYTES} MB unpacked")
        for part in archive.namelist():
            if part.startswith("xl/worksheets/") or part == "content.xml":
                markup = archive.read(part)
                (_check_ods if part == "content.xml" else _check_xlsx)(path, markup)
                has_errors = has_errors or _ERROR_OR_UNCALCULATED.search(markup) is not None
    return has_errors


def _check_xlsx(path: Path, markup: bytes) -> None:
    """Cells are stored in order, so the last one gives the rows. Only columns past Z can be too
    many.
    """
    last = _XLSX_CELL.match(markup, markup.rfind(b'<c r="', 0, max(markup.rfind(b"</c>"), 0)))
    rows = int(last[1]) if last else 0
    check_extent(path, rows, 1)
    for letters in set(_XLSX_FAR_COLUMN.findall(markup)):
        column = sum((letter - ord("@")) * 26**at for at, letter in enumerate(reversed(letters)))
        check_extent(path, rows, column)


def _check_ods(path: Path, markup: bytes) -> None:
    """Only cells with a value count, as programs pad a sheet with long runs of empty ones."""
    row = column = widest = 0
    for tag in _ODS_TAG.finditer(markup):
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            row = widest = 0
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in tag[2]:
                widest = max(widest, column)
                check_extent(path, row, widest)
