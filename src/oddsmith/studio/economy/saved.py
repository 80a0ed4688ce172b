"""An economy's files as they were loaded: its settings, and the cells of each table."""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from oddsmith.economy.sources import mentioned_columns, numbered
from oddsmith.economy.spec import (
    ColumnSpec,
    EconomySpec,
    Simulated,
    TableSpec,
    parse_spec,
)
from oddsmith.errors import InputError
from oddsmith.studio.folder import Document, Folder
from oddsmith.tables.cells import RawCell, as_text, fold, printable, unguarded
from oddsmith.tables.columns import Notation, is_mostly_words, read_numbers
from oddsmith.tables.editing import CellWriter, editable
from oddsmith.tables.grid import check_is_table, decode, grid_in, read_bytes
from oddsmith.tables.table import Table, table_in

SheetId = tuple[Path, str | None]  # Several tables may be read from one.
_SAMPLE_ROWS = 200
_sheet_numbers = count()


class Sheet:
    """One table's source, with the rows that the economy leaves out too."""

    def __init__(self, name: str, spec: TableSpec, path: Path, content: bytes) -> None:
        self.name, self.spec, self._path, self._content = name, spec, path, content
        self.number = next(_sheet_numbers)  # A new one each time that the file is loaded.
        self.table = self.table_in(content)
        self.id: SheetId = path.resolve(), self.table.grid.sheet
        self.key = self.table.header(spec.key) if spec.key else self.table.headers[0]
        self.rows = [number - 1 for number in self.table.row_numbers]
        self.why_locked = self._why_locked()

    def table_in(self, content: bytes) -> Table:
        wanted, spec = mentioned_columns(self.spec), self.spec
        return table_in(grid_in(self._path, content, wanted, spec.sheet, spec.encoding), wanted)

    def cell(self, row: int, position: int) -> RawCell:
        cells = self.table.grid.rows[row] if row >= 0 else ()
        return cells[position] if position < len(cells) else ""

    def is_percent(self, row: int, position: int) -> bool:
        """Whether a spreadsheet program shows the cell's 0.05 as 5%. A new row is like the last."""
        return (row if row >= 0 else self.rows[-1], position) in self._percent_cells

    def shown(self, row: int, position: int, cell: RawCell) -> str:
        if isinstance(cell, float) and self.is_percent(row, position):
            return f"{as_text(100 * cell)}%"
        return unguarded(as_text(cell))

    @cached_property
    def _percent_cells(self) -> set[tuple[int, int]]:
        sheet = self.table.grid.sheet
        return book.percent_cells(sheet) if sheet and (book := editable(self._content)) else set()

    def header_at(self, position: int) -> str:
        return next(header for header, at in self.table.positions.items() if at == position)

    def notation(self, header: str) -> Notation:
        columns = {fold(name): each for name, each in self.spec.columns.items()}
        column = columns.get(fold(header)) or ColumnSpec()
        return Notation(self.spec.decimal, column.units, column.values)

    def typed(self, position: int, text: str, old: RawCell) -> RawCell:
        header = self.header_at(position)
        writer = CellWriter(self.table, header, self.notation(header), header in self.numeric)
        return writer.typed(printable(text).strip(), old)

    @cached_property
    def rows_by_label(self) -> dict[str, int]:
        return dict(zip(numbered(list(map(printable, self.table.texts(self.key)))), self.rows))

    @cached_property
    def numeric(self) -> set[str]:
        """The headers of the columns that hold amounts."""
        sample = self.table.only(range(min(len(self.rows), _SAMPLE_ROWS)))
        return {
            header
            for header in sample.headers
            if header != self.key
            and not is_mostly_words(
                sample.texts(header), read_numbers(sample, header, self.notation(header))
            )
        }

    def _why_locked(self) -> str:
        name, sheet = self._path.name, self.table.grid.sheet
        if sheet is None:
            return ""
        if not (book := editable(self._content)):
            reason = f"{name} is an old .xls file, which cannot be written back"
        elif book.has_formulas():
            reason = f"{name} has formulas, which only a spreadsheet program can work out again"
        else:
            return ""
        return f"{reason}. Edit its cells there: this page follows each save."


@dataclass(frozen=True, eq=False)
class SavedEconomy:
    folder: Folder
    path: Path
    spec: EconomySpec
    contents: dict[Path, bytes]
    documents: list[Document]
    sheets: dict[str, Sheet]

    @cached_property
    def text(self) -> str:
        return decode(self.path, self.contents[self.path])[0]

    @property
    def is_rewritten(self) -> bool:
        return self.contents[self.path] != self.documents[0].saved

    @property
    def simulates(self) -> bool:
        rules = (rule for table in self.spec.tables.values() for rule in table.derive.values())
        return any(isinstance(rule, Simulated) for rule in rules)

    def check_paths(self) -> None:
        """A link may have been turned elsewhere since the files were loaded."""
        _paths_of(self.folder, self.path, self.spec)


def load(
    folder: Folder,
    path: Path,
    watched: set[Path],
    earlier: Iterable[Document] = (),
    rewritten: bytes | None = None,
) -> SavedEconomy:
    """Adds to `watched` each file that matters, even if the loading then fails.

    `earlier` stands in for the files on disk, and `rewritten` for the economy file's content.
    """
    watched.add(folder.inside(path))
    documents = {each.path: copy(each) for each in earlier} or {path: _document(path)}
    content = rewritten or documents[path].saved
    spec = parse_spec(decode(path, content)[0], path)
    watched.update(_paths_of(folder, path, spec))
    sheets = {}
    for name, table in spec.tables.items():
        check_is_table(source := path.parent / table.source)
        if (real := folder.inside(source)) not in documents:
            documents[real] = _document(real)
        sheets[name] = Sheet(name, table, source, documents[real].saved)
    contents = {each: document.saved for each, document in documents.items()} | {path: content}
    return SavedEconomy(folder, path, spec, contents, list(documents.values()), sheets)


def _document(path: Path) -> Document:
    read_bytes(path)  # Which has the limit on a file's size.
    return Document(path)


def _paths_of(folder: Folder, path: Path, spec: EconomySpec) -> list[Path]:
    def inside(setting: str, name: str) -> Path:
        try:
            return folder.inside(path.parent.relative_to(folder.root) / name)
        except InputError as error:
            raise InputError(f"{path.name}, tables.{setting}: {error}") from None

    paths = []
    for name, table in spec.tables.items():
        paths.append(inside(f"{name}.source", table.source))
        for column, rule in table.derive.items():
            if isinstance(rule, Simulated):
                files = {rule.model, re.sub(r":[^/\\.:]*$", "", rule.model)}
                paths += [inside(f"{name}.derive.{column}.model", file) for file in files]
    return paths
