"""Finds the table in a grid: the header row and the items, less titles, section headings and
totals.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import RawCell, as_text, fold, unguarded
from oddsmith.tables.grid import CellGrid, CellRow, headers_found, read_grid
from oddsmith.tables.limits import HEADER_WITHIN, MOST_ROWS, too_large
from oddsmith.tables.rows import describes_columns, header_texts, is_an_item, is_comment

_SUMMARY = re.compile(r"((grand |sub ?-?)?totals?|(sum|average|mean)):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    grid: CellGrid
    positions: dict[str, int]  # Each header's column in the grid.
    rows: list[CellRow]
    row_numbers: list[int]
    sections: dict[int, str]  # The headings between the rows, by row number.
    notes: list[str] = field(default_factory=list)

    @property
    def headers(self) -> list[str]:
        return list(self.positions)

    @property
    def repeated(self) -> set[str]:
        """The headers that the file gives to several columns."""
        names = {fold(header) for header in self.positions}
        stems = {name[:-4] for name in names if name.endswith(" (2)")} & names
        return {each for each in self.positions if re.sub(r" \(\d+\)$", "", fold(each)) in stems}

    def find(self, name: str) -> str | None:
        """The header that `name` means, whatever its case and spacing."""
        if name in self.positions:
            return name
        return next((header for header in self.positions if fold(header) == fold(name)), None)

    def header(self, name: str) -> str:
        if (header := self.find(name)) is None:
            raise InputError(
                f"{self.grid} has no column {name!r}. {suggestion(name, self.positions)}"
            )
        return header

    def cells(self, name: str) -> list[RawCell]:
        return list(map(itemgetter(self.positions[self.header(name)]), self.rows))

    def texts(self, name: str) -> list[str]:
        return [unguarded(as_text(cell)) for cell in self.cells(name)]

    def place(self, index: int, name: str) -> str:
        return f"{self.grid}, row {self.row_numbers[index]}, column {self.header(name)!r}"

    def only(self, indexes: Sequence[int]) -> "Table":
        return replace(
            self,
            rows=[self.rows[index] for index in indexes],
            row_numbers=[self.row_numbers[index] for index in indexes],
        )


def read_table(
    path: Path,
    wanted: Collection[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read the table in a file. `wanted` are headers that it is expected to have."""
    table = table_in(grid := read_grid(path, wanted, sheet, encoding), wanted)
    if not (grid.encoding or "utf").startswith("utf") and grid.encoding != (encoding or "").lower():
        table.notes.append(
            f"{grid} is not UTF-8, and was read as {grid.encoding}. If names look wrong, "
            'save it as "CSV UTF-8".'
        )
    if grid.may_hide_errors and (
        gaps := [each for each in table.headers if "" in table.cells(each)]
    ):
        table.notes.append(
            f"{grid}: a formula that has no result reads as an empty cell. "
            f"Check the empty cells of {listed(gaps)}."
        )
    return table


def table_in(grid: CellGrid, wanted: Collection[str]) -> Table:
    if not any(_filled(row) for row in grid.rows):
        raise InputError(f"{grid} is empty. It needs a row of headers, and a row for each item.")
    header_index = _header_index(grid.rows[:HEADER_WITHIN], wanted)
    table = Table(grid, _positions(grid, header_index, wanted), [], [], {})
    _check_has_header(table, header_index, wanted)
    _collect_rows(table, header_index)
    if not table.rows:
        raise InputError(
            f"{grid} has no items below its header in row {header_index + 1}. Add a row for each."
        )
    if len(table.rows) > MOST_ROWS:
        raise too_large(grid.path, f"{MOST_ROWS:,} rows")
    return table


def listed(names: Iterable[str], most: int = 5) -> str:
    """`Axe, Bow and Club`, or the first few and a count of the rest."""
    shown = list(names)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


def _filled(row: Sequence[RawCell]) -> int:
    return len(row) - row.count("")


def _header_index(rows: list[CellRow], wanted: Collection[str]) -> int:
    """The first row with the most `wanted` headers, and then with a word in each usual column."""
    counts = Counter(filled for row in rows if (filled := _filled(row)) > 1)
    usual = max(counts, key=lambda filled: (counts[filled], filled), default=1)

    def score(index: int) -> tuple[int, bool, int, int]:
        row = rows[index]
        words = sum(isinstance(cell, str) and bool(re.match(r"\W*[^\W\d]", cell)) for cell in row)
        is_prose = is_comment(row) and _filled(row) != usual
        return (
            headers_found(row, wanted),
            not is_prose and _filled(row) > 0,
            min(words, usual),
            min(_filled(row), usual),
        )

    return max(range(len(rows)), key=score)


def _check_has_header(table: Table, index: int, wanted: Collection[str]) -> None:
    grid = table.grid
    row, below = grid.rows[index], grid.rows[index + 1 : index + HEADER_WITHIN]
    if is_an_item(row, below) and not (wanted and headers_found(row, wanted) == len(set(wanted))):
        raise InputError(
            f"{grid} has no row of headers: row {index + 1}, {as_text(row[0])[:40]!r}, reads as an "
            "item. Put a row at the top that names each column in words, such as name and damage."
        )


def _positions(grid: CellGrid, header_index: int, wanted: Collection[str]) -> dict[str, int]:
    """Each header's column. A repeated header is an error if it is wanted, and else is
    numbered.
    """
    positions: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for position, header in enumerate(header_texts(grid.rows, header_index)):
        if not header:
            continue
        seen[fold(header)] += 1
        if seen[fold(header)] > 1:
            if headers_found([header], wanted):
                raise InputError(
                    f"{grid}, row {header_index + 1}: two columns are called {header!r}. "
                    "Rename one of them."
                )
            header = f"{header} ({seen[fold(header)]})"
        positions[header] = position
    return positions


def _collect_rows(table: Table, header_index: int) -> None:
    """Sorts the rows below the header into items, section headings and summaries, with notes."""
    grid, header = table.grid, table.grid.rows[header_index]
    width, first = len(header), min(table.positions.values())
    named = max(table.positions.values()) + 1
    # With two columns, a lone name is as likely to be an item without its value.
    heading_cells = 1 if len(table.positions) > 2 else 0
    short, summaries, comments = [], [], []
    start = header_index + 1
    while start + 1 < len(grid.rows) and describes_columns(
        grid.rows[start], grid.rows[start + 1 : start + HEADER_WITHIN]
    ):
        start += 1
        table.notes.append(f"{grid}: row {start} was taken as types or units, not as an item.")
    # Where every row starts with the mark, it is part of the names.
    has_comments = not all(is_comment(row) for row in grid.rows[start:] if _filled(row))
    for number, row in enumerate(grid.rows[start:], start + 1):
        filled = len(row) - row.count("")
        if has_comments and filled > heading_cells and is_comment(row) and row != header:
            comments.append(f"{as_text(row[0])[:40]!r} (row {number})")
            continue
        if filled <= heading_cells or row == header:
            if filled == 1 and row != header:
                table.sections[number] = next(as_text(cell) for cell in row if cell != "")
            continue
        if len(row) != named:
            if grid.delimiter and _filled(row[width:]):
                raise InputError(
                    f"{grid}, row {number} has {len(row)} cells, but the header has {width}. "
                    f"Put quotation marks around any cell that holds {grid.delimiter!r}."
                )
            if len(row) < named:
                short.append(str(number))
                row += ("",) * (named - len(row))
            elif not _filled(row[first:named]):
                continue
        summary = isinstance(name := row[first], str) and _SUMMARY.fullmatch(name)
        # "Average" is also a grade of quality, so it counts only at the foot.
        if summary and (not summary[3] or _is_at_foot(grid.rows, number, first)):
            summaries.append(f"{name!r} (row {number})")
            continue
        table.rows.append(row)
        table.row_numbers.append(number)
    if table.sections:
        headings = listed(f"{text!r} (row {number})" for number, text in table.sections.items())
        table.notes.append(f"{grid}: rows of one cell were taken as headings: {headings}.")
    if comments:
        table.notes.append(f"{grid}: left out as commented out: {listed(comments)}.")
    if summaries:
        table.notes.append(f"{grid}: left out as a summary, not an item: {listed(summaries)}.")
    if short:
        table.notes.append(
            f"{grid}: the last cells are absent from row {listed(short)}. "
            "Check that the others are in the right columns."
        )


def _is_at_foot(rows: list[CellRow], number: int, first: int) -> bool:
    below = (rows[index] for index in range(number, len(rows)))
    return all(
        _filled(row[first:]) <= 1 or _SUMMARY.fullmatch(as_text(row[first])) for row in below
    )
