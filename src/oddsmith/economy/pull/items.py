"""Merges one table's sheet into its source: changed cells, and added, removed or renamed items."""

from functools import cached_property

from oddsmith.economy.pull.edited import EditedTable, Item, by_label
from oddsmith.economy.pull.merging import MergeBase, MergeOutcome, PullChanges, same, shown
from oddsmith.economy.sources import Source
from oddsmith.economy.workbook.snapshot import TypedColumn
from oddsmith.tables.cells import Entry, RawCell
from oddsmith.tables.columns import entries, plain
from oddsmith.tables.editing import CellWriter, GridEdits


def source_items(source: Source, columns: list[TypedColumn]) -> dict[str, Item]:
    def read(column: TypedColumn) -> list[Entry]:
        header = source.table.header(column.header)
        if column.is_input:
            return plain(source.numbers(header).tolist())
        if header == source.key:
            return list(source.item_names)
        return entries(source.table, header, source.spec.decimal)

    return by_label([read(column) for column in columns])


class TablePull:
    """Compares one table three ways: as written, as edited, and as its source now is."""

    def __init__(
        self, source: Source, sheet: EditedTable, merge_base: MergeBase, findings: PullChanges
    ) -> None:
        self.source, self.columns = source, sheet.columns
        self.expected: dict[tuple[str, int], Entry] = {}  # By label and column, once written.
        self._sheet, self._edited = sheet, sheet.edited
        self._merge_base, self._findings = merge_base, findings

    def plan(self, edits: GridEdits) -> None:
        """Adds this table's changes to `edits`, and reports the conflicts."""
        added, removed = [], []
        # An item pulled earlier may since have been edited back to its written values.
        pulled = [key[1] for key in self._merge_base.pulled if key[:-2] == (self.source.name,)]
        for label in dict.fromkeys([*self._sheet.touched(), *pulled]):
            verdicts = self._verdicts(label)
            if label in self._edited and label in self._current:
                self._change_cells(edits, label, label, verdicts)
            elif MergeOutcome.CONFLICT in verdicts:
                states = ("deleted", "edited") if label in self._edited else ("edited", "deleted")
                self._findings.conflict(f"{self.source.table.grid}: {label}", *states)
            elif MergeOutcome.TAKE in verdicts and label not in self._edited:
                removed.append(label)
            elif MergeOutcome.TAKE in verdicts and not self._is_filtered_out(label):
                added.append(label)
        for label in added:
            if (old := self._renamed_from(label, removed)) is None:
                self._add(edits, label)
            else:
                removed.remove(old)
                self._rename(edits, old, label)
        for label in removed:
            edits.removed.add(self._rows[label])
            self._findings.changes.append(f"{self._place(label)}: remove {label}")
            self._mark_pulled(label)

    @cached_property
    def _current(self) -> dict[str, Item]:
        return source_items(self.source, self.columns)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {label: row - 1 for label, row in zip(self._current, self.source.table.row_numbers)}

    @cached_property
    def _writers(self) -> list[tuple[int, CellWriter]]:
        """For each typed column, its position in the source and the writer of its notation."""
        table, writers = self.source.table, []
        for column in self.columns:
            header = table.header(column.header)
            writer = CellWriter(table, header, self.source.notation(header), column.is_input)
            writers.append((table.positions[header], writer))
        return writers

    def _verdicts(self, label: str) -> list[MergeOutcome]:
        sides = self._sheet.written, self._edited, self._current
        items = (side.get(label, self._sheet.absent) for side in sides)
        return [
            self._merge_base.verdict(self._key(label, at), *cells)
            for at, cells in enumerate(zip(*items))
        ]

    def _key(self, label: str, at: int) -> tuple[str, str, str]:
        return self.source.name, label, self.columns[at].header

    def _place(self, label: str) -> str:
        return f"{self.source.table.grid}, row {self._rows[label] + 1}"

    def _mark_pulled(self, label: str) -> None:
        """Moves the item's merge base to its edited values, so a second pull changes nothing."""
        for at, entry in enumerate(self._edited.get(label, self._sheet.absent)):
            self._merge_base.pulled[self._key(label, at)] = entry

    def _change_cells(
        self, edits: GridEdits, old: str, label: str, verdicts: list[MergeOutcome]
    ) -> None:
        row = self._rows[old]
        cells = self.source.table.grid.rows[row]
        for at, verdict in enumerate(verdicts):
            if verdict == MergeOutcome.KEEP:
                continue
            (position, writer), entry = self._writers[at], self._edited[label][at]
            before = cells[position] if position < len(cells) else ""
            after = writer.cell(entry, before)
            place = f"{self._place(old)}, {self.columns[at].header} of {old}"
            if verdict == MergeOutcome.CONFLICT:
                self._findings.conflict(place, _visible(before), _visible(after))
            elif (first := edits.cells.setdefault((row, position), after)) != after:
                self._findings.left.append(
                    f"{place} is {_visible(first)} on one sheet, which is taken, and "
                    f"{_visible(after)} on the sheet of {self.source.name}."
                )
            else:
                self.expected[label, at] = self._merge_base.pulled[self._key(label, at)] = entry
                self._findings.changes.append(f"{place}: {_visible(before)} → {_visible(after)}")

    def _rename(self, edits: GridEdits, old: str, label: str) -> None:
        alike = map(same, self._current[old], self._edited[label])
        verdicts = [MergeOutcome.KEEP if is_alike else MergeOutcome.TAKE for is_alike in alike]
        self._change_cells(edits, old, label, verdicts)
        self._mark_pulled(old)
        self._mark_pulled(label)

    def _add(self, edits: GridEdits, label: str) -> None:
        item = self._edited[label]
        cells = {at: writer.cell(entry) for (at, writer), entry in zip(self._writers, item)}
        edits.added.setdefault(self.source.table.row_numbers[-1] - 1, []).append(cells)
        self.expected |= {(label, at): entry for at, entry in enumerate(item)}
        _, *others = zip(self.columns, cells.values())
        described = ", ".join(f"{column.header} {_visible(cell)}" for column, cell in others)
        self._findings.changes.append(f"{self.source.table.grid}: add {label} ({described})")
        self._mark_pulled(label)

    def _is_filtered_out(self, label: str) -> bool:
        """The source has the item, but `where`, `skip` or `missing` hides it."""
        name = shown(self._edited[label][0])
        if name not in self._hidden_names:
            return False
        if self._key(label, 0) not in self._merge_base.pulled:
            self._findings.left.append(
                f"{self.source.table.grid} has a {name} already, which the economy file leaves "
                "out. Edit that row by hand, or give the workbook's item another name."
            )
        return True

    @cached_property
    def _hidden_names(self) -> set[str]:
        return set(self.source.unfiltered.texts(self.source.key)) - set(self.source.item_names)

    def _renamed_from(self, label: str, removed: list[str]) -> str | None:
        """A removed item with the same values as this new one, which is then taken for a rename."""
        values = self._edited[label][1:]
        return next(
            (old for old in removed if all(map(same, self._current[old][1:], values))), None
        )


def _visible(cell: RawCell) -> str:
    return shown(cell) or "(empty)"
