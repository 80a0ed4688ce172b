"""`table`, which reads a model's cards or items from the designer's CSV file or spreadsheet.

A run can override single cells, as a sweep over a card's cost does: see `TableOverrides`.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.errors import InputError


class TableSource(NamedTuple):
    path: Path
    prefix: str  # Of the names of its cells.
    sheet: str | None
    units: Mapping[str, Mapping[str, float]]
    text: Collection[str]


@dataclass
class TableOverrides:
    """The cells to override in the tables that are read, and what came of it."""

    changes: Mapping[str, Any] = field(default_factory=dict)  # As in `cards.Strike.damage`.
    applied: set[str] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: dict[str, list[Any]] = field(default_factory=dict)
    sources: dict[str, TableSource] = field(default_factory=dict)  # Of each of `rows`.
    settings: dict[str, float] = field(default_factory=dict)  # Of economy files, as they are saved.


class TableRead(NamedTuple):
    rows: list[Any]
    files: list[Path]
    notes: list[str]
    settings: Mapping[str, float] = {}


# By a file's ending. Economies are a layer above this one, so the package's root adds theirs.
READERS: dict[str, Callable[[Path, str | None, Collection[str], Mapping[str, Any]], TableRead]] = {}


_reading: ContextVar[TableOverrides | None] = ContextVar("reading", default=None)


def table(
    name: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    units: Mapping[str, Mapping[str, float]] | None = None,
    text: Collection[str] = (),
) -> list[Any]:
    """The rows of a table beside the model, as named tuples.

    With `CARDS = table("cards.csv")`, `CARDS[0].damage` is a number. `units` gives the worth of
    a column's units, as in `{"cost": {"GP": 1, "SP": 0.1}}`, and the `text` columns stay text.
    An economy file gives its items with their derived prices, and `sheet` picks one of its tables.
    """
    caller = sys._getframe(1).f_globals.get("__file__", "")
    return rows_beside(caller, name, sheet=sheet, units=units, text=text)


def rows_beside(
    model_file: str | os.PathLike[str],
    name: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    units: Mapping[str, Mapping[str, float]] | None = None,
    text: Collection[str] = (),
) -> list[Any]:
    """What `table` gives when it is called in `model_file`. A run reads each table only once."""
    reading = _reading.get() or TableOverrides()
    key = repr((model_file, name, sheet, units, text))
    if key not in reading.rows:
        from oddsmith.tables.cells import fold
        from oddsmith.tables.records import RowRecords

        path = Path(model_file).parent / name
        columns = [text] if isinstance(text, str) else text
        reader, stem = READERS.get(path.suffix.lower()), path.stem.partition(".")[0]
        prefix = stem if reader else sheet or stem
        changes = {
            cell: value
            for cell, value in reading.changes.items()
            if fold(cell.partition(".")[0]) == fold(prefix)
        }
        if reader and units:
            raise InputError(f"{path.name} says what its units are worth. Leave out units.")
        if reader:
            read = reader(path, sheet, columns, changes)
        else:
            records = RowRecords(path, sheet=sheet, units=units or {}, text=columns)
            read = TableRead(records.rows(changes), [path], records.notes)
        reading.rows[key] = read.rows
        reading.sources[key] = TableSource(path, prefix, sheet, units or {}, columns)
        reading.applied.update(changes)
        reading.files += read.files
        reading.notes += read.notes
        reading.settings |= read.settings
    return list(reading.rows[key])


@contextmanager
def tables_read_as(reading: TableOverrides) -> Iterator[None]:
    """For this thread alone, so that runs side by side keep their own overrides."""
    token = _reading.set(reading)
    try:
        yield
    finally:
        _reading.reset(token)
