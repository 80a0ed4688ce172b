"""Writes priced tables as CSV and JSON, in forms that Unreal and Unity import unchanged."""

import csv
import io
import json
import re
from collections.abc import Iterable
from itertools import count

from oddsmith.economy.results import PricedEconomy, PricedTable
from oddsmith.tables.cells import Entry, guarded


def engine_files(economy: PricedEconomy) -> dict[str, bytes]:
    """The contents of two files a table, by their names."""
    files = {}
    for stem, table in zip(_identifiers(each.name for each in economy.tables), economy.tables):
        files[f"{stem}.csv"] = _csv(table).encode()
        files[f"{stem}.json"] = _json(table).encode()
    return files


def _csv(table: PricedTable) -> str:
    """Unreal takes the first column for the rows' names, and drops a row with a bad one."""
    columns, row_names = dict(table.columns), _row_names(table.labels)
    headers = list(columns)
    if (key := table.names[table.key]).casefold() == "name":
        if row_names == columns[key]:
            del columns[key]
        headers = ["DisplayName" if each == key else each for each in columns]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(_identifiers(["Name", *headers]))
    for row in zip(row_names, *columns.values()):
        writer.writerow(map(_csv_cell, row))
    return text.getvalue()


def _row_names(labels: Iterable[str]) -> list[str]:
    """Without spaces or punctuation, distinct in more than case, and never `None`."""
    words = ("_".join(re.findall(r"\w+", label)) or "Row" for label in labels)
    return _distinct(["None", *words])[1:]


def _csv_cell(entry: Entry) -> Entry:
    if isinstance(entry, float) and "e" in repr(entry):  # Unreal reads no exponent.
        return f"{entry:.20f}".rstrip("0").rstrip(".")
    return guarded(entry) if isinstance(entry, str) else entry


def _json(table: PricedTable) -> str:
    """Unity's JsonUtility needs an object at the top level, and keys that can be C# fields."""
    keys = _identifiers(table.columns)
    rows = (
        json.dumps(dict(zip(keys, row)), ensure_ascii=False) for row in zip(*table.columns.values())
    )
    return '{"items": [\n  ' + ",\n  ".join(rows) + "\n]}\n"


def _identifiers(names: Iterable[str]) -> list[str]:
    words = ("_".join(re.findall(r"\w+", name)) or "column" for name in names)
    return _distinct(f"_{word}" if word[0].isdigit() else word for word in words)


def _distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number added to any that repeats an earlier one in all but case."""
    taken: dict[str, str] = {}
    for name_hint in names:
        name, numbers = name_hint, count(2)
        while name.casefold() in taken:
            name = f"{name_hint}_{next(numbers)}"
        taken[name.casefold()] = name
    return list(taken.values())
