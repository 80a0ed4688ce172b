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
from oddsmith.tables.cells import TRUTHS, fold, is_missing
from oddsmith.tables.columns import (
    Fault,
    Notation,
    entries,
    is_mostly_words,
    read_numbers,
    unreadable_cells,
)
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
        self._columns = {
            header: table.texts(header) if header in as_written else self._typed(header)
            for header in table.headers
        }
        self._row_type = _row_type(tuple(table.headers))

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
        return list(map(self._row_type._make, zip(*columns.values())))

    def _typed(self, header: str) -> list[Any]:
        """Infers the column's type: bool, dice notation, text, int or float."""
        table, texts = self._table, self._table.texts(header)
        if all(text.lower() in TRUTHS for text in texts):
            return [bool(TRUTHS[text.lower()]) for text in texts]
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
            raise unreadable_cells(
                table, header, numbers.problems, _remedies(header, numbers.units)
            )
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
        if not (indexes := [at for at, each in enumerate(names) if fold(each) == fold(item)]):
            known = suggestion(item, list(dict.fromkeys(names))[:200])
            raise InputError(f"{name}: {self._table.grid} has no item {item!r}. {known}")
        headers = dict(zip(self._row_type._fields, self._table.headers))
        return indexes, headers.get(column) or self._table.header(column)

    def _as_type_of(self, header: str, name: str, value: Any) -> Any:
        model = self._columns[header][0]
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
    is_whole = all(float(each).is_integer() and abs(each) < 2**53 for each in numbers)
    return list(map(int if is_whole else float, numbers))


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
