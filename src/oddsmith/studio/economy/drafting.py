"""Applies unsaved edits to the files' contents in memory, and saves all the files or none.

Each edited table is read back before it is used, to check that no cell would be misread.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import tomlkit

from oddsmith.economy.editing import TomlValue, set_value
from oddsmith.economy.spec import EconomySpec, TomlPath, parse_spec
from oddsmith.errors import InputError
from oddsmith.studio.economy.edits import SheetEdits, UnsavedEdits, shown
from oddsmith.studio.economy.saved import SavedEconomy, Sheet, SheetId
from oddsmith.studio.folder import Document
from oddsmith.tables import editing
from oddsmith.tables.cells import as_text
from oddsmith.tables.columns import read_numbers
from oddsmith.tables.grid import decode, encode_like
from oddsmith.tables.table import Table

_READ_TWO_WAYS = re.compile(r"\d[.,]\d{3}(?!\d)")


@dataclass(frozen=True)
class Draft:
    contents: dict[Path, bytes]  # Of every file, edited or not.
    origins: dict[SheetId, list[int]]  # For each row of an edited sheet, what the page calls it.

    def row(self, sheet: SheetId, row_in_draft: int) -> int:
        return self.origins[sheet][row_in_draft] if sheet in self.origins else row_in_draft


def draft_of(saved: SavedEconomy, edits: UnsavedEdits) -> Draft:
    saved.check_paths()
    contents, origins = dict(saved.contents), {}
    if edits.settings:
        parse_spec(text := edited_text(saved, edits), saved.path)
        contents[saved.path] = encode_like(saved.path, contents[saved.path], text)
    for key, sheet_edits in edits.sheets.items():
        readers = tuple(each for each in saved.sheets.values() if each.id == key)
        contents[key[0]], origins[key] = _edited_sheet(readers, contents[key[0]], sheet_edits)
    return Draft(contents, origins)


def edited_spec(saved: SavedEconomy, edits: UnsavedEdits) -> EconomySpec:
    return parse_spec(edited_text(saved, edits), saved.path) if edits.settings else saved.spec


def save(saved: SavedEconomy, draft: Draft) -> list[Path]:
    """Returns the files that were written. After it, load the economy again."""
    for document in saved.documents:
        document.refuse_if_changed()
    written: list[Document] = []
    originals = {document.path: document.saved for document in saved.documents}
    try:
        for document in _edited_documents(saved, draft):
            document.save(draft.contents[document.path])
            written.append(document)
    except InputError:
        for document in written:
            with suppress(InputError):
                document.save(originals[document.path])
        raise
    return [document.path for document in written]


def save_copies(saved: SavedEconomy, draft: Draft) -> list[Path]:
    """The copy of the economy file reads this side's version of every table."""
    economy, *sources = saved.documents
    copies = {
        each.path: each.save_copy(draft.contents[each.path])
        for each in sources
        if each.changed_on_disk() or draft.contents[each.path] != each.saved
    }
    moved: dict[TomlPath, TomlValue] = {
        ("tables", name, "source"): Path(os.path.relpath(copy, saved.path.parent)).as_posix()
        for name, sheet in saved.sheets.items()
        if (copy := copies.get(sheet.id[0]))
    }
    text = _with_values(decode(saved.path, content := draft.contents[saved.path])[0], moved)
    return [economy.save_copy(encode_like(saved.path, content, text)), *copies.values()]


def rewritten(saved: SavedEconomy, edits: UnsavedEdits, values: dict[TomlPath, TomlValue]) -> bytes:
    """The economy file with its unsaved settings, and then with `values`."""
    text = _with_values(edited_text(saved, edits), values)
    return encode_like(saved.path, saved.contents[saved.path], text)


def _edited_documents(saved: SavedEconomy, draft: Draft) -> list[Document]:
    return [each for each in saved.documents if draft.contents[each.path] != each.saved]


@lru_cache(maxsize=4)
def edited_text(saved: SavedEconomy, edits: UnsavedEdits) -> str:
    return _with_values(saved.text, edits.settings)


def _with_values(old: str, values: dict[TomlPath, TomlValue]) -> str:
    document = tomlkit.parse(old)
    for path, value in values.items():
        set_value(document, path, value)
    text = tomlkit.dumps(document)
    is_crlf = old.count("\r\n") == old.count("\n") > 0
    return re.sub(r"\r?\n", "\r\n", text) if is_crlf else text


@lru_cache(maxsize=8)  # A slider's moves leave the sheets as they are.
def _edited_sheet(
    readers: tuple[Sheet, ...], content: bytes, edits: SheetEdits
) -> tuple[bytes, list[int]]:
    grid = readers[0].table.grid
    cells = {address: cell for address, cell in edits.cells.items() if address[0] >= 0}
    planned, saved_rows = (
        editing.GridEdits(grid, cells, removed=set(edits.removed)),
        list(range(len(grid.rows))),
    )
    new_rows = sorted(edits.added, key=edits.added.__getitem__)
    for new in new_rows:
        new_cells = {at: cell for (row, at), cell in edits.cells.items() if row == new}
        planned.added.setdefault(edits.added[new], []).append(new_cells)
    if grid.sheet is None:
        content, origins = planned.in_text(content), edits.in_order(saved_rows)
    else:
        content, origins = planned.in_workbook(content)[0], saved_rows + new_rows
    for sheet in readers:
        table = sheet.table_in(content)
        _check_edited_cells(sheet, table, origins, edits)
        _check_other_cells(sheet, table, origins, edits)
    return content, origins


def _check_edited_cells(sheet: Sheet, new: Table, origins: list[int], edits: SheetEdits) -> None:
    if new.positions != sheet.table.positions:
        raise InputError(
            f"{new.grid}: with these edits, another row would be taken for the header. "
            "Take the last edit back."
        )
    rows = dict(zip(origins, new.grid.rows))
    for (row, position), cell in edits.cells.items():
        [read] = rows.get(row, ())[position : position + 1] or [""]
        if read != cell:
            raise InputError(
                f"{new.grid}, row {origins.index(row) + 1}: {shown(cell)!r} would be read back as "
                f"{shown(read)!r}, as happens in a merged cell. Take that edit back, and make it "
                "in a spreadsheet program."
            )


def _check_other_cells(sheet: Sheet, new: Table, origins: list[int], edits: SheetEdits) -> None:
    """One `2,5` typed anywhere can turn another cell's `1,500` into one and a half."""
    old = sheet.table
    for header in filter(sheet.numeric.__contains__, old.headers):
        if not _READ_TWO_WAYS.search("\n".join(c for c in old.cells(header) if isinstance(c, str))):
            continue
        notation, position = sheet.notation(header), old.positions[header]
        before = dict(zip(sheet.rows, read_numbers(old, header, notation).values))
        for index, value in enumerate(read_numbers(new, header, notation).values):
            row = origins[new.row_numbers[index] - 1]
            if (row, position) not in edits.cells and abs(before.get(row, value) - value) > 0:
                raise InputError(
                    f"{new.place(index, header)}: with these edits, {sheet.cell(row, position)!r} "
                    f"would be read as {as_text(value)}, not {as_text(before[row])}. Use the "
                    "decimal mark that the other cells use, or set decimal in the economy file."
                )
