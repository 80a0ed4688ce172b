"""Plans a pull: drafts the files' new contents and verifies them, before anything is written."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from oddsmith.economy.pull.edited import EditedWorkbook, ForeignWorkbook
from oddsmith.economy.pull.items import TablePull, source_items
from oddsmith.economy.pull.merging import MergeBase, PullChanges, same, shown
from oddsmith.economy.pull.variables import pulled_text
from oddsmith.economy.sources import Source
from oddsmith.economy.spec import parse_spec, read_spec
from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.tables.editing import GridEdits, editable
from oddsmith.tables.grid import decode, encode_like, read_bytes
from oddsmith.tables.table import listed


@dataclass(frozen=True)
class Pull:
    """What a workbook's edits would change. Nothing is written until `apply`."""

    changes: list[str]
    left: list[str]  # Edits that cannot be brought back, each with the reason.
    notes: list[str]
    _originals: dict[Path, bytes] = field(repr=False)
    _drafts: dict[Path, bytes] = field(repr=False)
    _merge_base: MergeBase = field(repr=False)

    def apply(self) -> list[Path]:
        """Write the changes, and return the files that were written."""
        for path in self._drafts:
            if read_bytes(path) != self._originals[path]:
                raise InputError(
                    f"{path} has changed in the meantime. Nothing was written: pull again."
                )
        for path, content in self._drafts.items():
            write_atomically(path, content)
        self._merge_base.save()
        return list(self._drafts)


def plan_pull(economy: Path, workbook: Path, *, force: bool) -> Pull:
    return _plan(economy, EditedWorkbook(workbook), force=force)


def _plan(economy: Path, book: EditedWorkbook, *, force: bool) -> Pull:
    spec, workbook, findings = read_spec(economy), book.path, PullChanges(left=list(book.left))
    if book.additions:
        findings.notes.append(f"What is new in the workbook stays there: {listed(book.additions)}.")
    if not set(book.tables) & set(spec.tables):
        raise InputError(
            f"{workbook.name} was not written from {economy.name}: they have no table in common. "
            "Give the economy file that it came from."
        )
    merge_base = MergeBase(book.id, workbook, economy, force=force)
    merge_base.assume(book.unsaved)
    originals, drafts = {economy: read_bytes(economy)}, {}
    text = decode(economy, originals[economy])[0]
    if (new_text := pulled_text(economy.name, text, spec, book, merge_base, findings)) != text:
        try:
            parse_spec(new_text, economy)
        except InputError as error:
            raise InputError(f"With the edits of {workbook.name}: {error}") from error
        drafts[economy] = encode_like(economy, originals[economy], new_text)

    pulls, edits = [], dict[tuple[Path, str | None], GridEdits]()
    for name, sheet in book.tables.items():
        if name not in spec.tables:
            if any(sheet.touched()):
                findings.left.append(f"{economy.name} no longer has the edited table {name}.")
            continue
        findings.notes += sheet.notes
        source = Source(name, spec.tables[name], economy.parent)
        grid, path = source.table.grid, source.table.grid.path.resolve()
        pulls.append(TablePull(source, sheet, merge_base, findings))
        planned = edits.setdefault((path, grid.sheet), GridEdits(grid))
        before, remembered = len(findings.changes), dict(merge_base.pulled)
        pulls[-1].plan(planned)
        if obstacle := _obstacle(planned, originals.setdefault(path, read_bytes(path))):
            # Roll this table back, and list its changes as left to do by hand.
            findings.left += [f"{change}. {obstacle}" for change in findings.changes[before:]]
            del findings.changes[before:], edits[path, grid.sheet], pulls[-1]
            merge_base.pulled = remembered
    for (path, _), planned in edits.items():
        if planned.cells or planned.added or planned.removed:
            drafts[path] = _draft(planned, drafts.get(path, originals[path]), findings)
    for pull in pulls:
        if pull.expected:
            _verify(pull, drafts[pull.source.table.grid.path.resolve()], findings)
    changes, left, notes = (
        list(dict.fromkeys(each)) for each in (findings.changes, findings.left, findings.notes)
    )
    return Pull(changes, left, notes, originals, drafts, merge_base)


def refuse_to_lose_edits(economy: Path, workbook: Path) -> None:
    """Raise if the file is one of our workbooks, with edits that the sources do not have."""
    try:
        if not workbook.is_file() or not (book := EditedWorkbook(workbook)).is_edited:
            return
        found = _plan(economy, book, force=False)
    except ForeignWorkbook:
        return
    except InputError as error:
        raise InputError(
            f"{workbook} may have edits that are not in the source files, and they cannot be "
            f"compared: {error}\nWrite to another name, or replace it with --force."
        ) from error
    if found.changes or found.left or book.additions:
        raise InputError(
            f"{workbook} has edits that are not in the source files. To see them, run: oddsmith "
            f"economy pull {economy} {workbook}\nOr discard them with --force."
        )


def _obstacle(edits: GridEdits, content: bytes) -> str | None:
    """Why these edits cannot be written to the source, if they cannot."""
    if edits.grid.sheet is None or not (edits.cells or edits.added or edits.removed):
        return None
    if not (book := editable(content)):
        return "An .xls file is never rewritten: enter it by hand, or save the source as .xlsx."
    formulas = book.formula_cells(edits.grid.sheet)
    if any(cell in edits.cells or cell[0] in edits.removed for cell in formulas):
        return "The edits of this table would replace a formula of the source: enter it by hand."
    return None


def _draft(edits: GridEdits, content: bytes, findings: PullChanges) -> bytes:
    if edits.grid.sheet is None:
        return edits.in_text(content)
    draft, has_formulas = edits.in_workbook(content)
    if has_formulas:
        findings.notes.append(
            f"{edits.grid.path.name} has formulas. Afterwards, open it and save it, "
            "so that they are worked out again."
        )
    return draft


def _verify(pull: TablePull, draft: bytes, findings: PullChanges) -> None:
    """Reads the draft back, and raises unless it gives the numbers that the workbook has."""
    old = pull.source
    changed = sorted({0, *(at for _, at in pull.expected if pull.columns[at].is_input)})
    with tempfile.TemporaryDirectory() as folder:
        name = old.table.grid.path.name
        Path(folder, name).write_bytes(draft)
        try:
            new = Source(old.name, old.spec.model_copy(update={"source": name}), Path(folder))
            items = source_items(new, [pull.columns[at] for at in changed])
        except InputError as error:
            raise InputError(
                f"With the workbook's edits, nothing being written: {error}"
            ) from error
    for (label, at), entry in pull.expected.items():
        if label not in items:
            findings.notes.append(
                f"{old.name}: the economy file's where or skip leaves {label} out."
            )
        elif at in changed and not same(read := items[label][changed.index(at)], entry):
            raise InputError(
                f"{old.table.grid}: {shown(entry)} would be read back as {shown(read)}, in "
                f"{pull.columns[at].header} of {label}. Enter that edit by hand."
            )
