"""`table`, which reads a model's cards or items from the designer's CSV file or spreadsheet.

A run can override single cells, as a sweep over a card's cost does: see `TableOverrides`.
"""

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class TableOverrides:
    """The cells to override in the tables that are read, and what came of it."""

    changes: Mapping[str, Any] = field(default_factory=dict)  # As in `cards.Strike.damage`.
    applied: set[str] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: dict[str, list[Any]] = field(default_factory=dict)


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
        records = RowRecords(path, sheet=sheet, units=units or {}, text=columns)
        changes = {
            cell: value
            for cell, value in reading.changes.items()
            if fold(cell.partition(".")[0]) == fold(sheet or path.stem.partition(".")[0])
        }
        reading.rows[key] = records.rows(changes)
        reading.applied.update(changes)
        reading.files.append(path)
        reading.notes += records.notes
    return list(reading.rows[key])


@contextmanager
def tables_read_as(reading: TableOverrides) -> Iterator[None]:
    """For this thread alone, so that runs side by side keep their own overrides."""
    token = _reading.set(reading)
    try:
        yield
    finally:
        _reading.reset(token)
