"""The workbook's values as written, kept in a hidden sheet as the base of a later merge.

They are stored as compressed JSON in base 64, split over cells to fit a cell's limit on length.
"""

import base64
import zlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from oddsmith.errors import InputError
from oddsmith.tables.cells import Entry
from oddsmith.tables.grid import CellRow

SHEET = "oddsmith"
FORMAT, VERSION = "oddsmith economy workbook", 1
_CELL_LENGTH = 30_000


class SettingCell(BaseModel):
    name: str
    value: float
    variable: str | None = None  # The shared variable that the cell's formula repeats.
    is_bound: bool = False  # A formula for the least or the most of a column.


class TypedColumn(BaseModel):
    title: str
    header: str  # In the source.
    is_input: bool
    entries: list[Entry]


class TableSheet(BaseModel):
    sheet: str
    typed: list[TypedColumn]  # The key first.
    formulas: list[str]  # The titles of the columns of formulas.
    constants: list[str]  # And of simulated results.


class Saved(BaseModel):
    """What the source files held, wherever the workbook was written from an unsaved edit."""

    settings: dict[str, Entry] = {}
    tables: dict[str, list[list[Entry]]] = {}  # The typed columns' entries.
    shapes: dict[str, tuple[str, str]] = {}  # In the file, and in the workbook.


class Snapshot(BaseModel):
    id: str
    sheets: list[str]
    settings: dict[str, SettingCell]
    results: list[str]
    tables: dict[str, TableSheet]
    saved: Saved = Saved()

    def to_rows(self) -> list[tuple[str | int, ...]]:
        text = base64.b64encode(zlib.compress(self.model_dump_json().encode())).decode()
        starts = range(0, len(text), _CELL_LENGTH)
        return [(FORMAT, VERSION), *((text[start : start + _CELL_LENGTH],) for start in starts)]

    @staticmethod
    def from_rows(path: Path, rows: Sequence[CellRow]) -> "Snapshot":
        if rows and rows[0][0] == FORMAT and rows[0][1:2] != (VERSION,):
            raise InputError(f"{path.name} was written by a newer oddsmith. Upgrade to read it.")
        try:
            packed = base64.b64decode("".join(str(row[0]) for row in rows[1:]))
            return Snapshot.model_validate_json(zlib.decompress(packed))
        except (ValueError, zlib.error) as error:
            raise InputError(
                f"The hidden sheet {SHEET!r} of {path.name} has been changed. Write a new "
                "workbook with --xlsx, and copy your edits into it."
            ) from error
