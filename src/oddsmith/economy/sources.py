"""Reads a table's source file, with the filters, units and defaults of the economy file."""

import json
import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsmith.economy.spec import ColumnSpec, Converted, Formula, TableSpec, Weighted
from oddsmith.engines.arrays import Floats
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import as_text, fold, is_spreadsheet_error
from oddsmith.tables.columns import (
    Fault,
    Notation,
    NumberColumn,
    is_mostly_words,
    read_numbers,
    unreadable_cells,
)
from oddsmith.tables.table import Table, listed, read_table


def mentioned_columns(spec: TableSpec) -> list[str]:
    """Every column that the file names, derived or not."""
    names = [spec.key] if spec.key else []
    for rule in spec.derive.values():
        if isinstance(rule, Weighted):
            names += [factor.column for factor in rule.factors]
        elif isinstance(rule, Formula):
            names += rule.formula.columns
        elif isinstance(rule, Converted):
            names.append(rule.column)
            if rule.growth and isinstance(rule.growth.start, str):
                names.append(rule.growth.start)
    for price, fit in spec.fit.items():
        names += [price, *(factor.column for factor in fit.factors)]
    return [*names, *spec.columns, *spec.where]


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_text(name)


def toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def numbered(names: list[str]) -> list[str]:
    """The names, with `Axe (2)` for a second `Axe`."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    labels, uses = [], Counter[str]()
    for name in names:
        label = name
        uses[name] += 1
        while uses[name] > 1 and (label := f"{name} ({uses[name]})") in taken:
            uses[name] += 1
        taken.add(label)
        labels.append(label)
    return labels


class Source:
    """The rows that the file asks for, and their cells as numbers."""

    def __init__(self, name: str, spec: TableSpec, folder: Path) -> None:
        self.name, self.spec = name, spec
        self.table = read_table(
            folder / spec.source, mentioned_columns(spec), sheet=spec.sheet, encoding=spec.encoding
        )
        self.notes = list(self.table.notes)
        self.key = self.table.header(spec.key) if spec.key else self.table.headers[0]
        self._columns = {self.table.header(name): each for name, each in spec.columns.items()}
        self.unfiltered = self.table
        self._choose_rows()
        self.item_names = self.table.texts(self.key)
        if "" in self.item_names:
            raise InputError(
                f"{self.table.place(self.item_names.index(''), self.key)}: the item has no name. "
                "Name it, or delete the row."
            )

    def notation(self, header: str) -> Notation:
        column = self._columns.get(header) or ColumnSpec()
        return Notation(self.spec.decimal, column.units, column.values)

    def numbers(self, header: str) -> Floats:
        numbers = read_numbers(self.table, header, self.notation(header))
        values, problems = np.array(numbers.values), numbers.problems
        fill = self._columns[header].missing if header in self._columns else None
        if isinstance(fill, float):
            values[_gaps(numbers)] = fill
            problems = {i: each for i, each in problems.items() if each.fault != Fault.MISSING}
        if problems:
            remedies = self._remedies(header, replace(numbers, problems=problems))
            raise unreadable_cells(self.table, header, problems, remedies)
        self.notes += [
            f'{note} If that is wrong, set decimal = "," under [tables.{toml_key(self.name)}].'
            for note in numbers.notes
        ]
        return values

    def set_cells(self, rows: Iterable[int], header: str, value: object) -> None:
        """In memory alone."""
        at = self.table.positions[header]
        for row in rows:
            cells = self.table.rows[row]
            self.table.rows[row] = (*cells[:at], _as_cell(value), *cells[at + 1 :])

    def is_words(self, header: str) -> bool:
        numbers = read_numbers(self.table, header, self.notation(header))
        return is_mostly_words(self.table.texts(header), numbers)

    def _remedies(self, header: str, numbers: NumberColumn) -> dict[Fault, str]:
        """For each kind of bad cell, the setting of the economy file that would deal with it."""
        table = f"[tables.{toml_key(self.name)}]"
        column = f"{table[:-1]}.columns.{toml_key(header)}]"
        first = {each.fault: index for index, each in reversed(numbers.problems.items())}
        unreadable = first.get(Fault.UNREADABLE, 0)
        cell = as_text(self.table.cells(header)[unreadable])
        meaning = f", say what it means with values = {{ {toml_text(cell)} = … }} under {column}"
        is_word = cell and not is_spreadsheet_error(cell)
        item = toml_text(self.item_names[unreadable])
        units = ", ".join(f"{toml_key(unit)} = …" for unit in numbers.units if unit)
        return {
            Fault.MISSING: f'Fill in the value, or under {column} set missing = "skip" to leave '
            "such rows out, or missing = a number to stand in.",
            Fault.UNREADABLE: f"Type a number{meaning if is_word else ''}, or leave the item out "
            f"with skip = [{item}] under {table}.",
            Fault.AMBIGUOUS: f'Give the decimal mark: set decimal = "." or "," under {table}.',
            Fault.UNITS: f"Say what each unit is worth: units = {{ {units} }} under {column}.",
        }

    def _choose_rows(self) -> None:
        """Applies `where`, `skip` and `missing = "skip"`, in that order."""
        for name, allowed in self.spec.where.items():
            # With no column of that name, `section` means the heading that a row stands under.
            is_virtual = fold(name) == "section" and not self.table.find(name)
            texts = _sections(self.table) if is_virtual else self.table.texts(name)
            self._keep(self._matches(texts, allowed, f"where.{name}"))
        if self.spec.skip:
            names = self.table.texts(self.key)
            self._keep(not skip for skip in self._matches(names, self.spec.skip, None))
        for header, column in self._columns.items():
            if column.missing == "skip":
                gaps = set(_gaps(read_numbers(self.table, header, self.notation(header))))
                names = self.table.texts(self.key)
                if gaps:
                    items = listed(names[index] for index in sorted(gaps))
                    self.notes.append(f"{self.name}: left out, having no {header}: {items}.")
                self._keep(index not in gaps for index in range(len(names)))

    def _matches(self, texts: list[str], allowed: list[str], setting: str | None) -> list[bool]:
        """Which texts are in `allowed`. A value that no row has is an error if `setting` is given,
        and otherwise a note.
        """
        folded = {text: fold(text) for text in dict.fromkeys(texts)}
        present = set(folded.values())
        for each in allowed:
            if fold(each) not in present:
                hint = suggestion(each, [text for text in folded if text][:200])
                if setting:
                    raise InputError(f"tables.{self.name}.{setting}: no row has {each!r}. {hint}")
                self.notes.append(f"{self.name}: there is no {each!r} to skip.")
        wanted = set(map(fold, allowed))
        return [folded[text] in wanted for text in texts]

    def _keep(self, kept: Iterable[bool]) -> None:
        self.table = self.table.only([index for index, keep in enumerate(kept) if keep])
        if not self.table.rows:
            raise InputError(
                f"No row of {self.table.grid} is left. Loosen where, skip or missing "
                f"under [tables.{toml_key(self.name)}]."
            )


def _as_cell(value: object) -> float | str:
    """A plain number has a decimal point, whatever the table's own mark is."""
    try:
        return float(str(value)) if math.isfinite(float(str(value))) else str(value)
    except ValueError:
        return str(value).strip()


def _gaps(numbers: NumberColumn) -> list[int]:
    return [index for index, each in numbers.problems.items() if each.fault == Fault.MISSING]


def _sections(table: Table) -> list[str]:
    """The heading that each row stands under."""
    starts, headings = list(table.sections), ["", *table.sections.values()]
    return [headings[bisect(starts, number)] for number in table.row_numbers]
