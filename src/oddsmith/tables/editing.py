"""Edits cells of a table's file, and keeps its quoting, encoding, line endings and notation."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from oddsmith.tables.cells import Entry, RawCell, Unreadable, first_amount, guarded, terms_of
from oddsmith.tables.columns import Notation, decimal_marks
from oddsmith.tables.grid import CellGrid, decode, encode_like, records
from oddsmith.tables.ods import Ods
from oddsmith.tables.table import Table
from oddsmith.tables.xlsx import CellAddress, Xlsx, is_xlsx

_AROUND_AMOUNT = re.compile(r"[-+−]?(?P<before>[^\d.,¼-¾⅐-⅞dD-]*).*[\d¼-¾⅐-⅞](?P<after>.*)")
_BARE_NUMBER = re.compile(r"-?[\d.,]*\d")


def editable(content: bytes) -> Xlsx | Ods | None:
    """None for the old binary .xls."""
    if not content.startswith(b"PK"):
        return None
    return Xlsx(content) if is_xlsx(content) else Ods(content)


@dataclass
class GridEdits:
    """Rows and columns are those of the grid, counted from 0."""

    grid: CellGrid
    cells: dict[CellAddress, RawCell] = field(default_factory=dict)
    added: dict[int, list[dict[int, RawCell]]] = field(default_factory=dict)  # After each row.
    removed: set[int] = field(default_factory=set)

    def in_text(self, content: bytes) -> bytes:
        text = decode(self.grid.path, content, self.grid.encoding)[0]
        return encode_like(self.grid.path, content, "".join(self._lines(text)), self.grid.encoding)

    def in_workbook(self, content: bytes) -> tuple[bytes, bool]:
        """The edited file, and whether its formulas need recalculating.

        No row moves, as formulas may point at it: an item is emptied, or added at the foot.
        """
        cells = dict(self.cells)
        for row in self.removed:
            cells |= {
                (row, column): "" for column, cell in enumerate(self.grid.rows[row]) if cell != ""
            }
        new_rows = [row for rows in self.added.values() for row in rows]
        for row, new_row in enumerate(new_rows, len(self.grid.rows)):
            cells |= {(row, column): cell for column, cell in new_row.items()}
        book = editable(content)
        assert book and self.grid.sheet
        return book.edited(self.grid.sheet, cells)

    def _lines(self, text: str) -> Iterator[str]:
        """The edited text, record by record. Untouched records are copied exactly."""
        lines = io.StringIO(text, newline="").readlines()
        ending = next(iter(re.findall(r"\r\n|\r|\n", lines[0][-2:])), "\n")
        changed: dict[int, dict[int, RawCell]] = {}
        for (row, column), cell in self.cells.items():
            changed.setdefault(row, {})[column] = cell
        reader, start = records(text, self._delimiter), 0
        for row, record in enumerate(reader):
            original = "".join(lines[start : reader.line_num])
            start = reader.line_num
            if row not in changed and row not in self.removed and row not in self.added:
                yield original
                continue
            body = original.rstrip("\r\n")
            kept = self._line(self._fields(body), changed[row]) if row in changed else body
            new = [self._line([""] * len(record), cells) for cells in self.added.get(row, [])]
            if written := ([] if row in self.removed else [kept]) + new:
                yield ending.join(written) + original[len(body) :]

    def _fields(self, body: str) -> list[str]:
        """A record's cells as they are written, with their quotation marks and spaces."""
        mark = re.escape(self._delimiter)
        return re.findall(rf'( *"(?:[^"]|"")*"|[^{mark}]*){mark}', body + self._delimiter)

    def _line(self, fields: list[str], cells: dict[int, RawCell]) -> str:
        fields = fields + [""] * (max(cells) + 1 - len(fields))
        for column, cell in cells.items():
            old, line = fields[column].lstrip(" "), io.StringIO()
            if cell != "":
                csv.writer(line, delimiter=self._delimiter).writerow([cell])
            fields[column] = fields[column].removesuffix(old) + line.getvalue().removesuffix("\r\n")
        return self._delimiter.join(fields)

    @property
    def _delimiter(self) -> str:
        assert self.grid.delimiter
        return self.grid.delimiter


class CellWriter:
    """Formats a new value in its column's notation: `1600 GP`, `20%` or `2,5`."""

    def __init__(self, table: Table, header: str, notation: Notation, is_input: bool) -> None:
        self._table, self._header, self._notation = table, header, notation
        self._is_input = is_input

    def cell(self, entry: Entry, old: RawCell = "") -> RawCell:
        is_text_file = self._table.grid.delimiter is not None
        if not isinstance(entry, int | float):
            return guarded(entry or "") if is_text_file else entry or ""
        for word, value in self._notation.values.items():
            if value == entry:
                return word
        if self._is_input and (found := self._unit_like(old)):
            unit, before, after = found
            rate = self._notation.rate(unit) or Fraction(1, 100 if unit == "%" else 1)
            amount = float(Fraction(f"{entry:.15g}") / rate)
            if amount == round(amount, 6) or not self._notation.units:
                return before + self._digits(amount) + after
        return self._digits(entry) if is_text_file else float(entry)

    def typed(self, text: str, old: RawCell) -> RawCell:
        """What a person typed over `old`. A bare number takes its unit and the decimal mark."""
        is_text_file, amount = self._table.grid.delimiter is not None, _sure_amount(text)
        if not is_text_file and amount is not None and not _unit(old):
            holds_numbers = any(isinstance(cell, float) for cell in self._table.cells(self._header))
            if holds_numbers and _unit(text) in ("", "%"):
                return float(amount / (100 if _unit(text) else 1))
        if _BARE_NUMBER.fullmatch(text) and self._is_input:
            digits, marks = re.subn("[.,]", self._mark, text)
            if marks == 1 and amount is not None and _sure_amount(digits) == amount:
                text = digits
            if found := self._unit_like(old):
                _, before, after = found
                text = before + text + after
        return guarded(text) if is_text_file and amount is None else text

    def _unit_like(self, old: RawCell) -> tuple[str, str, str] | None:
        """The unit for a value that replaces `old`, and the text before and after its amount."""
        model = old if _unit(old) or self._notation.units else self._cell_with_unit
        parts = _AROUND_AMOUNT.match(str(model) if _is_roll(model) else first_amount(str(model)))
        return (unit, parts["before"], parts["after"]) if parts and (unit := _unit(model)) else None

    def _digits(self, amount: float) -> str:
        digits = np.format_float_positional(amount, 15, fractional=False, trim="-")
        if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", digits):
            digits += "0"  # Or it could be taken for thousands.
        return digits.replace(".", self._mark)

    @cached_property
    def _cell_with_unit(self) -> RawCell:
        cells = dict.fromkeys(self._table.cells(self._header)) if self._is_input else ()
        return next((cell for cell in cells if _unit(cell, of_dice=False)), "")

    @cached_property
    def _mark(self) -> str:
        if self._notation.decimal:
            return self._notation.decimal
        grid = self._table.grid
        marks = decimal_marks(self._table.cells(self._header)) or decimal_marks(
            cell for row in grid.rows for cell in row
        )
        return marks.pop() if len(marks) == 1 else "," if grid.delimiter == ";" else "."


def _sure_amount(text: str) -> Fraction | None:
    """The amount of a cell of one number that can be read only one way."""
    try:
        [term] = terms_of(text)
    except (Unreadable, ValueError):
        return None
    is_sure = not term.is_dice and not term.is_ambiguous and any(map(str.isdigit, text))
    return next(iter(term.by_mark.values())) if is_sure else None


def _unit(cell: RawCell, *, of_dice: bool = True) -> str:
    """The unit of a cell's first amount, or the word that follows a roll."""
    try:
        terms = terms_of(cell) if isinstance(cell, str) else []
    except Unreadable:
        return ""
    if terms and terms[0].is_dice:
        return terms[-1].unit if of_dice else ""
    return terms[0].unit if terms else ""


def _is_roll(cell: RawCell) -> bool:
    return _unit(cell) != _unit(cell, of_dice=False)
