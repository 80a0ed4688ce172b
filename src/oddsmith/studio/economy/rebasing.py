"""Rebases unsaved edits onto files that someone else has saved in the meantime.

It is a three-way merge. Rows are matched by their key and factors by their column, since either may
have moved. Where both sides changed a value, the edit is kept and the clash is reported.
"""

from oddsmith.economy.sources import numbered
from oddsmith.economy.spec import EconomySpec, TomlPath, dotted
from oddsmith.errors import InputError
from oddsmith.studio.economy.edits import SheetEdits, UnsavedEdits, part_at, shown, value_at
from oddsmith.studio.economy.saved import SavedEconomy, Sheet
from oddsmith.tables.table import listed


def rebased(
    edits: UnsavedEdits, old: SavedEconomy, new: SavedEconomy
) -> tuple[UnsavedEdits, list[str]]:
    """The edits for `new`, and the places changed on both sides, where the edit is kept."""
    rebase = _Rebase(old, new)
    if edits.rewritten:
        rebase.lost.append("the factors and columns")
    rebase.move_settings(edits)
    for key, sheet_edits in edits.sheets.items():
        rebase.move_sheet(next(s for s in old.sheets.values() if s.id == key), sheet_edits)
    if rebase.lost:
        raise InputError(
            f"The files on disk no longer have a place for your edits of {listed(rebase.lost)}. "
            "Take those edits back, or save yours as copies."
        )
    return rebase.edits, rebase.clashes


class _Rebase:
    def __init__(self, old: SavedEconomy, new: SavedEconomy) -> None:
        self._old, self._new = old, new
        self.edits = UnsavedEdits()
        self.lost: list[str] = []
        self.clashes: list[str] = []

    def move_settings(self, edits: UnsavedEdits) -> None:
        old, new = self._old.spec, self._new.spec
        for path, value in edits.settings.items():
            try:
                theirs = value_at(new, moved := _moved(path, old, new))
            except (LookupError, AttributeError, TypeError, ValueError):
                self.lost.append(dotted(path))
                continue
            if theirs not in (value, value_at(old, path)):
                self.clashes.append(dotted(moved))
            self.edits = self.edits.with_setting(new, moved, value)

    def move_sheet(self, old: Sheet, edits: SheetEdits) -> None:
        new = self._new.sheets.get(old.name)
        if new is None or new.why_locked:
            self.lost.append(str(old.table.grid))
            return
        labels = {row: label for label, row in old.rows_by_label.items()}
        rows = {row: new.rows_by_label.get(label) for row, label in labels.items()}
        for row, leader in edits.added.items():
            self.edits = self.edits.with_copy(new, rows.get(leader) or new.rows[-1])
            rows[row] = min(self.edits.of(new).added)
            labels[row] = shown(edits.cell(old, row, old.table.positions[old.key]))
            for position in new.table.positions.values():
                self.edits = self.edits.with_cell(new, min(self.edits.of(new).added), position, "")
        for (row, position), cell in edits.cells.items():
            header = next((h for h, at in old.table.positions.items() if at == position), "?")
            place, target = f"{header} of {labels.get(row, f'row {row + 1}')}", rows.get(row)
            if target is None or (found := new.table.find(header)) is None:
                self.lost.append(place)
                continue
            at = new.table.positions[found]
            if new.cell(target, at) not in (cell, old.cell(row, position)):
                self.clashes.append(place)
            self.edits = self.edits.with_cell(new, target, at, cell)
        for row in edits.removed:
            if (target := rows.get(row)) is not None:
                if new.table.grid.rows[target] != old.table.grid.rows[row]:
                    self.clashes.append(f"the removed {labels[row]}")
                self.edits = self.edits.without_row(new, target)


def _moved(path: TomlPath, old: EconomySpec, new: EconomySpec) -> TomlPath:
    """A factor is known by its column, since the list may be in another order now."""
    if path[4:5] != ("factors",):
        return path
    before, after = (
        numbered([factor.column for factor in part_at(spec, path[:5])]) for spec in (old, new)
    )
    return (*path[:5], after.index(before[int(path[5])]), *path[6:])
