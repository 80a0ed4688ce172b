"""Turns a table into named tuples with one type a column, for a model's `table()`."""

import json
import keyword
import re
from collections import namedtuple
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, suggestion
from oddsmith.files import read_bytes
from oddsmith.tables.cells import TRUTHS, fold, is_missing
from oddsmith.tables.columns import (
    CellProblem,
    Fault,
    Notation,
    entries,
    is_mostly_words,
    read_numbers,
    unreadable_cells,
)
from oddsmith.tables.editing import CellWriter, GridEdits, editable
from oddsmith.tables.headers import name_column
from oddsmith.tables.table import read_table

_ROLL = re.compile(r"[-+]?\s*(\d*[dD]\d+\S*|\d+)(\s*[-+]\s*(\d*[dD]\d+\S*|\d+))*")


class RowRecords:
    """`units` gives the worth of each unit by column, and the `text` columns stay as written."""

    def __init__(
        self,
        path: Path,
        *,
        sheet: str | None,
        units: Mapping[str, Mapping[str, float]],
        text: Collection[str],
    ) -> None:
        self._table = table = read_table(path, sheet=sheet)
        self.notes = list(table.notes)
        self._key = table.find("name") or table.headers[0]
        self._notations = {table.header(name): Notation(units=each) for name, each in units.items()}
        as_written = set(map(table.header, text))
        # By header and index. Such a cell holds None, and is an error only once it is read.
        self._problems: dict[str, dict[int, CellProblem]] = {}
        self._units: dict[str, list[str]] = {}
        self._columns: dict[str, list[Any]] = {
            header: table.texts(header) if header in as_written else self._typed(header)
            for header in table.headers
        }
        self._row_type = _row_type(tuple(table.headers))
        for header in table.repeated:
            problem = CellProblem(Fault.UNREADABLE, "is under a header that two columns have")
            self._problems[header] = dict.fromkeys(range(len(table.rows)), problem)
            self._columns[header] = [None] * len(table.rows)

    def rows(self, changes: Mapping[str, Any]) -> list[Any]:
        """`changes` maps `cards.Strike.damage` to a value, or to the text of one."""
        columns = {header: list(cells) for header, cells in self._columns.items()}
        for name, value in changes.items():
            indexes, header = self._cells_called(name)
            value = self._as_type_of(header, name, value)
            for index in indexes:
                columns[header][index] = value
            if isinstance(value, float):
                columns[header] = _one_type(columns[header])
        rows = list(zip(*columns.values()))
        return list(map(self._checked_row_type(rows)._make, rows))

    def file_with(self, changes: Mapping[str, Any]) -> bytes:
        """The table's file with these cells changed, and all else as it was."""
        table, edits = self._table, GridEdits(self._table.grid)
        for name, value in changes.items():
            indexes, header = self._cells_called(name)
            writer = CellWriter(table, header, self._notations.get(header) or Notation(), True)
            entry = self._as_type_of(header, name, value)
            for index in indexes:
                address = table.row_numbers[index] - 1, table.positions[header]
                edits.cells[address] = writer.cell(entry, table.cells(header)[index])
        content = read_bytes(table.grid.path)
        return edits.in_workbook(content)[0] if editable(content) else edits.in_text(content)

    def _checked_row_type(self, rows: list[tuple[Any, ...]]) -> Any:
        if not self._problems:
            return self._row_type

        def explained(row: tuple[Any, ...], at: int) -> str:
            header = self._table.headers[at]
            if header in self._table.repeated:
                return f"{self._table.grid} has two columns called {header!r}. Rename one of them."
            problems = self._problems[header]
            own = {index: each for index, each in problems.items() if rows[index] == row}
            remedies = _remedies(header, self._units.get(header, []))
            return str(unreadable_cells(self._table, header, own | problems, remedies))

        class BadCell(ValueError):
            """It is worded only when shown, so that raising it compiles."""

            def __str__(self) -> str:
                return explained(*self.args)

        headers = tuple(self._table.headers)
        row_type = _row_type.__wrapped__(headers)
        for at, (field, header) in enumerate(zip(row_type._fields, headers)):
            if header in self._problems:
                is_alias = isinstance(vars(row_type).get(header), property)
                for name in [field, *[header] * is_alias]:
                    setattr(row_type, name, _checked_field_at(at, BadCell))
        return row_type

    def _typed(self, header: str) -> list[Any]:
        """Infers the column's type: bool, dice notation, text, int or float."""
        table, texts = self._table, self._table.texts(header)
        said = {TRUTHS.get(text.lower()) for text in texts if text}
        if said == {1} or (said and None not in said and all(texts)):  # A tick, or nothing.
            return [bool(TRUTHS.get(text.lower())) for text in texts]
        if header == self._key:
            names = entries(table, header)
            return texts if None in names or isinstance(names[0], str) else _one_type(names)
        given = [text for text in texts if not is_missing(text)]
        if all(map(_ROLL.fullmatch, given)) and any("d" in text.lower() for text in given):
            return texts  # For `roll`.
        numbers = read_numbers(table, header, self._notations.get(header))
        if is_mostly_words(texts, numbers):
            return texts
        if numbers.problems:
            self._problems[header], self._units[header] = numbers.problems, numbers.units
            return _one_type([each if each == each else None for each in numbers.values])
        self.notes += numbers.notes
        if numbers.has_dice:
            self.notes.append(
                f"{table.grid}, column {header!r}: each roll was read as its mean. To roll it, "
                "leave the dice alone in their cells, as in 1d8+2."
            )
        elif header not in self._notations and (units := set(numbers.units) - {"", "%"}):
            self.notes.append(
                f"{table.grid}, column {header!r}: read as numbers of {units.pop()}. "
                "To keep it as written, name it in table(…, text=[…])."
            )
        return _one_type(numbers.values)

    def _cells_called(self, name: str) -> tuple[list[int], str]:
        table, _, rest = name.partition(".")
        item, _, column = rest.rpartition(".")
        if not item:
            raise InputError(f"{name} names no cell. Write it as {table}.ITEM.COLUMN.")
        names = self._table.texts(self._key)
        if fold(item) not in map(fold, names):
            names = self._table.texts(name_column(self._table))
        if not (indexes := [at for at, each in enumerate(names) if fold(each) == fold(item)]):
            known = suggestion(item, list(dict.fromkeys(names))[:200])
            raise InputError(f"{name}: {self._table.grid} has no item {item!r}. {known}")
        headers = dict(zip(self._row_type._fields, self._table.headers))
        return indexes, headers.get(column) or self._table.header(column)

    def _as_type_of(self, header: str, name: str, value: Any) -> Any:
        model = next((each for each in self._columns[header] if each is not None), 0)
        if isinstance(model, str):
            return str(value)
        if isinstance(model, bool):
            if (truth := {"1": 1, "0": 0, **TRUTHS}.get(str(value).lower())) is None:
                raise InputError(f"{name} must be true or false, but got {value!r}.")
            return bool(truth)
        # Read as a cell of the column, so that 15% and 2 SP mean what they do in the file.
        alone = replace(self._table, positions={header: 0}, rows=[(str(value).strip(),)])
        notation = replace(self._notations.get(header) or Notation(), decimal=".")
        numbers = read_numbers(alone, header, notation)
        has_unknown_unit = set(numbers.units) - {"", "%"} and not notation.units
        if numbers.problems or numbers.has_dice or has_unknown_unit:
            raise InputError(f"{name} must be a number, but got {value!r}.")
        return numbers.values[0]


def records_of(columns: Mapping[str, Sequence[Any]]) -> list[Any]:
    """For columns that have been read already. One of yes and no becomes bools."""

    def typed(cells: Sequence[Any]) -> Sequence[Any]:
        if all(isinstance(each, int | float) for each in cells):
            return _one_type(cells)
        if all(str(each).lower() in TRUTHS for each in cells):
            return [bool(TRUTHS[each.lower()]) for each in cells]
        return cells

    return list(map(_row_type(tuple(columns))._make, zip(*map(typed, columns.values()))))


def _one_type(numbers: Sequence[Any]) -> list[Any]:
    given = [each for each in numbers if each is not None]
    kind = int if all(float(each).is_integer() and abs(each) < 2**53 for each in given) else float
    return [None if each is None else kind(each) for each in numbers]


def _remedies(header: str, units: list[str]) -> dict[Fault, str]:
    name = json.dumps(header, ensure_ascii=False)
    as_written = f"or keep the column as written, with table(…, text=[{name}])."
    worths = ", ".join(f'"{unit}": …' for unit in units if unit)
    return {
        Fault.MISSING: f"Fill in the value (0, if that is meant), {as_written}",
        Fault.UNREADABLE: f"Type a number, {as_written}",
        Fault.AMBIGUOUS: "Write it without a thousands mark, or with one more decimal.",
        Fault.UNITS: f"Give each unit's worth, with units={{{name}: {{{worths}}}}}, {as_written}",
    }


@cache
def _row_type(headers: tuple[str, ...]) -> Any:
    """`Attack Power` is the field `attack_power`, and `HP` is `hp` as well as `HP`."""
    fields: list[str] = []
    for header in headers:
        name = "_".join(re.findall(r"[^\W_]+", fold(header)))
        name = name if name.isidentifier() else f"column_{name}"
        while keyword.iskeyword(name) or name in fields:
            name += "_"
        fields.append(name)
    row_type = namedtuple("Row", fields, rename=True)  # type: ignore[misc]
    for at, header in enumerate(headers):
        if header.isidentifier() and not hasattr(row_type, header):
            setattr(row_type, header, _field_at(at))
    return row_type


def _field_at(index: int) -> property:
    def field(row: Any) -> Any:
        return row[index]

    return property(field)


def _checked_field_at(index: int, error: type[ValueError]) -> property:
    def field(row: Any) -> Any:
        cell = row[index]
        if cell is None:
            raise error(row, index)
        return cell

    return property(field)
