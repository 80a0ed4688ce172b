"""Reads an edited workbook, and pairs each value with the one in its snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from oddsmith.economy.pull.merging import ABSENT, ValuePath, same, shown
from oddsmith.economy.sources import numbered
from oddsmith.economy.workbook import snapshot
from oddsmith.economy.workbook.snapshot import Saved, SettingCell, Snapshot, TableSheet, TypedColumn
from oddsmith.errors import InputError
from oddsmith.tables.cells import Entry, RawCell
from oddsmith.tables.grid import CellGrid, open_workbook, read_bytes, sheet_grid
from oddsmith.tables.table import listed, table_in
from oddsmith.tables.xlsx import CellAddress, Xlsx, is_xlsx

FROM_ITEMS = "taken from the items"

Item = tuple[Entry, ...]  # One entry a typed column, the key first.


class ForeignWorkbook(InputError):
    """The file is not a workbook that oddsmith wrote, so there is no snapshot to compare with."""


def by_label(columns: list[list[Entry]]) -> dict[str, Item]:
    """Turns columns into rows, keyed by the item's name, numbered where that repeats."""
    names = [" ".join(shown(name).split()) for name in columns[0]]
    return dict(zip(numbered(names), zip(*columns)))


@dataclass(frozen=True)
class EditedSetting:
    """Each side is a number, a shared variable's name, or `FROM_ITEMS`."""

    written: Entry
    edited: Entry
    number: float  # What the cell shows.


class EditedTable:
    """One table's sheet, with its items as `written` and as `edited`."""

    def __init__(self, sheet: TableSheet, grid: CellGrid, formulas: set[CellAddress]) -> None:
        self.columns = sheet.typed
        self.absent: Item = (ABSENT,) * len(self.columns)
        table = table_in(grid, [each.title for each in self.columns])
        typed = [table.positions[table.header(each.title)] for each in self.columns]
        # An item whose typed cells were emptied is gone, though its formulas stay.
        kept = [i for i, row in enumerate(table.rows) if any(row[at] != "" for at in typed)]
        self._table = table.only(kept)
        self.notes = table.notes
        self.written = by_label([column.entries for column in self.columns])
        self.edited = by_label([self._entries(column) for column in self.columns])
        self.typed_over = list(self._typed_over(sheet.formulas, formulas))
        titles = [*sheet.formulas, *sheet.constants, *(column.title for column in self.columns)]
        known = set(map(table.find, titles))
        self.new_columns = [header for header in table.headers if header not in known]

    def touched(self) -> Iterator[str]:
        """The labels of the items that were edited, added or removed."""
        for label in self.edited | self.written:
            written, edited = (each.get(label, self.absent) for each in (self.written, self.edited))
            if written != edited and not all(map(same, written, edited)):
                yield label

    def _entries(self, column: TypedColumn) -> list[Entry]:
        cells, is_key = self._table.cells(column.title), column is self.columns[0]
        for index, cell in enumerate(cells):
            if is_key and cell == "":
                fault = "the item has no name. Name it, or delete the row"
            elif column.is_input and cell == "":
                fault = "the cell is empty, or has no result. Type a number"
            elif column.is_input and not isinstance(cell, float):
                fault = f"{cell!r} is text. Type a number"
            else:
                continue
            raise InputError(f"{self._table.place(index, column.title)}: {fault}.")
        return list(cells)

    def _typed_over(self, titles: list[str], formulas: set[CellAddress]) -> Iterator[str]:
        table = self._table
        for title in filter(table.find, titles):
            at = table.positions[table.header(title)]
            rows = zip(self.edited, table.row_numbers, table.rows)
            names = [name for name, n, row in rows if row[at] != "" and (n - 1, at) not in formulas]
            if names:
                yield f"{title!r} for {listed(names)}"


class EditedWorkbook:
    """All of a workbook's edits. Settings are found by name, so their cells may have moved."""

    def __init__(self, path: Path) -> None:
        self.path, content = path, read_bytes(path)
        if not is_xlsx(content):
            raise ForeignWorkbook(
                f"{path} is not an .xlsx workbook. Save it as one, and pull that."
            )
        with open_workbook(path, content) as (book, _):
            if snapshot.SHEET not in book.sheet_names:
                raise ForeignWorkbook(
                    f"{path.name} was not written by oddsmith, or has lost its hidden sheet "
                    f"{snapshot.SHEET!r}. Write a workbook with --xlsx, and edit that one."
                )
            self._grids = {name: sheet_grid(path, book, name) for name in book.sheet_names}
        written = Snapshot.from_rows(path, self._grids[snapshot.SHEET].rows)
        xlsx = Xlsx(content)
        self._names = xlsx.named_cells()
        self._formulas = {name: xlsx.formula_cells(name) for name in self._grids}
        self.id = written.id
        self.left: list[str] = []  # Edits that have no place in the sources.
        self.additions: list[str] = []
        self.settings = {
            key: self._setting(cell, written.settings.get(f"variables.{cell.variable}"))
            for key, cell in written.settings.items()
        }
        self.tables = {name: self._table(sheet) for name, sheet in written.tables.items()}
        # Values that the sources lacked when the workbook was written.
        self.unsaved: dict[ValuePath, Entry] = {}
        self.unsaved_shapes = written.saved.shapes
        self._count_as_edits(written.saved)
        for name in written.results:
            if (now := self._named(name)) and not now[1]:
                self._typed_over(name)
        self.additions += [
            f"the sheet {name!r}" for name in self._grids if name not in written.sheets
        ]

    @property
    def is_edited(self) -> bool:
        return (
            bool(self.left or self.additions or self.unsaved or self.unsaved_shapes)
            or not all(same(each.written, each.edited) for each in self.settings.values())
            or any(any(table.touched()) for table in self.tables.values())
        )

    def _count_as_edits(self, saved: Saved) -> None:
        """Treats the studio's edits that were unsaved at the time as edits made in the workbook."""
        for key in saved.settings.keys() & self.settings.keys():
            self.unsaved[key,] = self.settings[key].written
            self.settings[key] = replace(self.settings[key], written=saved.settings[key])
        for name, columns in saved.tables.items():
            table = self.tables[name]
            unsaved, table.written = table.written, by_label(columns)
            for label in unsaved | table.written:
                item = unsaved.get(label, table.absent)
                if item != table.written.get(label):
                    keys = ((name, label, column.header) for column in table.columns)
                    self.unsaved.update(zip(keys, item))

    def _table(self, sheet: TableSheet) -> EditedTable:
        if sheet.sheet not in self._grids:
            raise InputError(
                f"{self.path.name} has no sheet {sheet.sheet!r}. Give it its name back."
            )
        table = EditedTable(sheet, self._grids[sheet.sheet], self._formulas[sheet.sheet])
        for cells in table.typed_over:
            self._typed_over(f"{cells}, on the sheet {sheet.sheet!r}")
        self.additions += [f"the column {each!r} of {sheet.sheet!r}" for each in table.new_columns]
        return table

    def _typed_over(self, cells: str) -> None:
        self.left.append(
            f"{self.path.name}: a value was typed over the formula of {cells}. Results are not "
            "brought back: change the values that they come from."
        )

    def _named(self, name: str) -> tuple[RawCell, bool] | None:
        """A named cell's value, and whether a formula gives it."""
        if name not in self._names or self._names[name][0] not in self._grids:
            return None
        sheet, (row, column) = self._names[name]
        rows = self._grids[sheet].rows
        value = rows[row][column] if row < len(rows) and column < len(rows[row]) else ""
        return value, (row, column) in self._formulas[sheet]

    def _setting(self, cell: SettingCell, variable: SettingCell | None) -> EditedSetting:
        written = FROM_ITEMS if cell.is_bound else cell.variable or cell.value
        if (now := self._named(cell.name)) is None:
            self.left.append(
                f"{self.path.name} has lost the cell named {cell.name}. To add or remove a factor "
                "or a curve's point, edit the economy file and write a new workbook."
            )
            return EditedSetting(written, written, cell.value)
        value, is_formula = now
        # A result is absent or stale if the editing program does not calculate.
        shared = variable and self._named(variable.name)
        is_shared = shared and any(same(value, each) for each in ("", cell.value, shared[0]))
        if is_formula and (cell.is_bound or is_shared):
            return EditedSetting(
                written, written, value if isinstance(value, float) else cell.value
            )
        if not isinstance(value, float):
            fault = f"holds {value!r}" if value else "is empty, or has no result"
            raise InputError(
                f"{self.path.name}: the cell {cell.name} {fault}. Type a number in it."
            )
        return EditedSetting(written, value, value)
