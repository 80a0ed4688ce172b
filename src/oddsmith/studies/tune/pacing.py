"""Reads a pacing table: the curve that a designer wants, as a target for each cell.

The first column says where, and the others what is wanted there. So `level, day` gives
`day(level>=5)=3`, and `day, gold` gives `gold(day=7)=1200`.
"""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from oddsmith.engines.metrics.logs import TIME_FIELDS
from oddsmith.errors import InputError
from oddsmith.notes import Note
from oddsmith.studies.tune.targets import Target
from oddsmith.tables.cells import as_text, fold, is_missing
from oddsmith.tables.columns import (
    Fault,
    is_mostly_words,
    read_numbers,
    unit_key,
    unreadable_cells,
)
from oddsmith.tables.grid import CellRow
from oddsmith.tables.table import Table, read_table

ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
SLACK = 0.1  # No curve of a few parameters passes through every point that was sketched.
MOST_TARGETS = 200
_RANGE = re.compile(r"\s*(\S.*?)\s*(?:\.\.|–|(?<=\d)\s*-\s*(?=\d)|\sto\s)\s*(\S.*)")
_REMEDIES = {
    Fault.MISSING: "Fill it in, or delete the row.",
    Fault.UNREADABLE: "Type a number, or a range such as 6..8.",
    Fault.AMBIGUOUS: "Write it without a thousands mark, or with one more decimal.",
    Fault.UNITS: "Write plain numbers, in the units of the log.",
}


@dataclass(frozen=True)
class PacingCell:
    target: Target
    key: str  # The first column, and this row's entry in it.
    at: float | str
    column: str


def is_pacing_table(given: object) -> bool:
    return isinstance(given, str | Path) and str(given).lower().endswith(ENDINGS)


def read_pacing(path: Path) -> tuple[list[PacingCell], list[Note]]:
    table = read_table(path)
    key, *columns = table.headers
    notes, cells = list(table.notes), list[PacingCell]()
    places = _places(table, key, notes)
    sign = "=" if _field(key) in TIME_FIELDS or isinstance(places[0], str) else ">="
    for column in columns:
        if (wanted := _wanted(table, column, notes)) is None:
            notes.append(f"{table.grid}: {column} holds no numbers, and is left out.")
            continue
        # Round numbers were sketched, so they cannot be meant to better than a half.
        ends = [end for pair in wanted.values() for end in pair if end]
        is_rough = all(end % 0.5 == 0 for end in ends) and max(map(abs, ends), default=2) > 1
        least = 0.5 if is_rough else SLACK * min(map(abs, ends))
        for row, (low, high) in wanted.items():
            at = places[row]
            name = f"{_field(column)}({_field(key)}{sign}{as_text(at)})"
            target = Target(name, low, high, max(SLACK * abs(low + high) / 2, least))
            cells.append(PacingCell(target, _field(key), at, _field(column)))
    if not 0 < len(cells) <= MOST_TARGETS:
        raise InputError(
            f"{table.grid} gives {len(cells):,} targets, and a pacing table needs 1 to "
            f"{MOST_TARGETS}. Give it columns such as level and day, and a row for each level."
        )
    return cells, [Note("table", each) for each in notes]


def _field(header: str) -> str:
    """`Days` is the time field `day`. A log's fields are matched whatever their case."""
    name = fold(header).replace(" ", "_")
    if re.search(r"[()<>=!\[\]]", name):
        raise InputError(f"The column {header!r} must be named just as a field of the log is.")
    return name.removesuffix("s") if name.removesuffix("s") in TIME_FIELDS else name


def _places(table: Table, key: str, notes: list[str]) -> list[float] | list[str]:
    texts = table.texts(key)
    is_words = is_mostly_words(texts, read_numbers(table, key)) and all(texts)
    places = texts if is_words else _numbers(table, key, notes)
    for row, each in enumerate(places):
        if each in places[:row]:
            raise InputError(f"{table.place(row, key)}: {texts[row]} is given twice. Give it once.")
        if row > MOST_TARGETS:
            raise InputError(f"{table.grid} has more than {MOST_TARGETS} rows. Give fewer.")
    return places


def _wanted(table: Table, column: str, notes: list[str]) -> dict[int, tuple[float, float]] | None:
    """The low and high end for each row that has a value. None for a column of remarks."""
    texts, cells = table.texts(column), table.cells(column)
    rows = [at for at, text in enumerate(texts) if not is_missing(text)]
    ranges = [_RANGE.fullmatch(texts[at]) for at in rows]
    ends: list[CellRow] = [
        (found[end] if found else cells[at],) for end in (1, 2) for at, found in zip(rows, ranges)
    ]
    numbers = [table.row_numbers[at] for at in rows] * 2
    alone = replace(table, positions={column: 0}, rows=ends, row_numbers=numbers)
    if not any(re.match(r"\W*\d", texts[at]) for at in rows):
        return None
    values = _numbers(alone, column, notes)
    wanted = dict(zip(rows, zip(values, values[len(rows) :])))
    for row, (low, high) in wanted.items():
        if low > high:
            raise InputError(
                f"{table.place(row, column)}: the range runs backwards. Turn it round."
            )
    return wanted


def _numbers(table: Table, column: str, notes: list[str]) -> list[float]:
    numbers = read_numbers(table, column)
    if numbers.problems:
        once = {table.row_numbers[at]: at for at in reversed(numbers.problems)}
        problems = {at: numbers.problems[at] for at in sorted(once.values())}
        raise unreadable_cells(table, column, problems, _REMEDIES)
    units = [each for each in numbers.units if each not in ("", "%")]
    if (
        numbers.has_dice
        or not all(map(math.isfinite, numbers.values))
        or not all(_field(column).startswith(unit_key(each).lower()) for each in units)
    ):
        raise InputError(f"{table.grid}, column {column!r}: {_REMEDIES[Fault.UNITS]}")
    notes += numbers.notes
    return numbers.values
