"""What has been changed on the page and not yet saved. Each change gives a new value."""

import re
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from oddsmith.economy.editing import TomlValue
from oddsmith.economy.spec import Amount, EconomySpec, SpecSection, TomlPath
from oddsmith.errors import InputError
from oddsmith.studio.economy.saved import Sheet, SheetId
from oddsmith.tables.cells import RawCell, as_text, unguarded
from oddsmith.tables.xlsx import CellAddress


@dataclass(frozen=True, eq=False)
class SheetEdits:
    """A row is known by its place in the saved file. New rows are numbered -1, -2, …"""

    cells: dict[CellAddress, RawCell] = field(default_factory=dict)
    added: dict[int, int] = field(default_factory=dict)  # The saved row that each one follows.
    removed: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return sum(row >= 0 for row, _ in self.cells) + len(self.added) + len(self.removed)

    def cell(self, sheet: Sheet, row: int, position: int) -> RawCell:
        edited = self.cells.get((row, position))
        return sheet.cell(row, position) if edited is None else edited

    def in_order(self, saved_rows: list[int]) -> list[int]:
        followers: dict[int, list[int]] = {}
        for row, leader in self.added.items():
            followers.setdefault(leader, []).append(row)
        rows = (each for row in saved_rows for each in (row, *followers.get(row, ())))
        return [row for row in rows if row not in self.removed]


UNEDITED = SheetEdits()


@dataclass(frozen=True, eq=False)
class UnsavedEdits:
    settings: dict[TomlPath, TomlValue] = field(default_factory=dict)
    sheets: dict[SheetId, SheetEdits] = field(default_factory=dict)
    rewritten: int = 0  # How many edits are in the economy's text already, as a new factor is.

    def __len__(self) -> int:
        return self.rewritten + len(self.settings) + sum(map(len, self.sheets.values()))

    def of(self, sheet: Sheet) -> SheetEdits:
        return self.sheets.get(sheet.id, UNEDITED)

    def value(self, saved: EconomySpec, path: TomlPath) -> TomlValue:
        return self.settings[path] if path in self.settings else value_at(saved, path)

    def with_setting(self, saved: EconomySpec, path: TomlPath, value: TomlValue) -> "UnsavedEdits":
        settings = self.settings | {path: value}
        if value == value_at(saved, path):
            del settings[path]
        return replace(self, settings=settings)

    def with_typed(self, sheet: Sheet, row: int, position: int, text: str) -> "UnsavedEdits":
        saved, now = sheet.cell(row, position), self.of(sheet).cell(sheet, row, position)
        if text.strip() == sheet.shown(row, position, saved):
            return self.with_cell(sheet, row, position, saved)
        if sheet.is_percent(row, position) and re.fullmatch(r"\s*[-+]?[\d.,]+\s*", text):
            text = f"{text.strip()}%"
        model = now if any(map(str.isdigit, as_text(now))) else saved  # Whose unit it takes.
        return self.with_cell(sheet, row, position, sheet.typed(position, text, model))

    def with_cell(self, sheet: Sheet, row: int, position: int, cell: RawCell) -> "UnsavedEdits":
        cells = self.of(sheet).cells | {(row, position): cell}
        if row >= 0 and cell == sheet.cell(row, position):
            del cells[row, position]
        return self._with(sheet, replace(self.of(sheet), cells=cells))

    def with_copy(self, sheet: Sheet, row: int) -> "UnsavedEdits":
        """A new item below `row`, with its values and a name of its own."""
        edits, key = self.of(sheet), sheet.table.positions[sheet.key]
        new = min(edits.added, default=0) - 1
        cells = {(new, at): edits.cell(sheet, row, at) for at in sheet.table.positions.values()}
        taken = {edits.cell(sheet, each, key) for each in edits.in_order(sheet.rows)}
        names = (f"{as_text(cells[new, key])} {number}" for number in count(2))
        cells[new, key] = next(name for name in names if name not in taken)
        added = edits.added | {new: edits.added.get(row, row)}
        return self._with(sheet, replace(edits, cells=edits.cells | cells, added=added))

    def without_row(self, sheet: Sheet, row: int) -> "UnsavedEdits":
        edits = self.of(sheet)
        if edits.in_order(sheet.rows) == [row]:
            raise InputError("A table needs at least one item. Edit this one instead.")
        cells = {address: cell for address, cell in edits.cells.items() if address[0] != row}
        added = {new: leader for new, leader in edits.added.items() if new != row}
        removed = edits.removed | {row} if row >= 0 else edits.removed
        return self._with(sheet, SheetEdits(cells, added, removed))

    def _with(self, sheet: Sheet, edits: SheetEdits) -> "UnsavedEdits":
        if sheet.why_locked:
            raise InputError(sheet.why_locked)
        sheets = self.sheets | {sheet.id: edits}
        return replace(self, sheets={key: each for key, each in sheets.items() if each})


def shown(cell: RawCell) -> str:
    return unguarded(as_text(cell))


def part_at(spec: EconomySpec, path: TomlPath) -> Any:
    part: Any = spec
    for step in path:
        part = getattr(part, str(step)) if isinstance(part, SpecSection) else part[step]
    return part


def value_at(spec: EconomySpec, path: TomlPath) -> TomlValue:
    """As the file has it, with a variable's name where it gives one."""
    return _as_written(part_at(spec, path))


def _as_written(part: Any) -> TomlValue:
    if isinstance(part, Amount):
        return part.variable or float(part)
    if isinstance(part, SpecSection):
        return {name: _as_written(inner) for name, inner in part if inner is not None}
    value: TomlValue = list(map(_as_written, part)) if isinstance(part, list | tuple) else part
    return value
