"""A patch from the Balance tab, as an unsaved edit of its table. Every tab then plays with it."""

from collections.abc import Callable
from pathlib import Path

from nicegui import ui

from oddsmith.errors import InputError
from oddsmith.studio.folder import Document, Folder
from oddsmith.studio.frame import button
from oddsmith.studio.kept import keep, kept
from oddsmith.studio.pages import TablePatch

_KIND = "patch"


class PatchBar:
    def __init__(
        self,
        folder: Folder,
        model: Path,
        on_change: Callable[[], None],
        on_compare: Callable[[], None],
    ) -> None:
        self._folder, self._model, self._on_change = folder, model, on_change
        with ui.element().classes("notice line patch") as self._bar:
            self._label = ui.label().classes("grows")
            button("Compare").props("dense").on_click(on_compare)
            button("Save the table").props("dense").on_click(self._save)
            button("Drop the patch").props("dense").on_click(lambda: self._change(None))
        self._show(kept(model, _KIND))

    @property
    def drafts(self) -> dict[Path, bytes]:
        return {self._patch.table: self._patch.after} if self._patch else {}

    def apply(self, patch: TablePatch) -> None:
        """Refuses one that was worked out from another table than the page's."""
        on_disk = Document(self._folder.inside(patch.table)).saved
        if (now := self.drafts.get(patch.table, on_disk)) == patch.after:
            return
        if self._patch and self._patch.table != patch.table:
            raise InputError(f"Save or drop the patch of {self._patch.table.name} first.")
        if now != patch.before:
            raise InputError(f"{patch.table.name} has changed since. Weigh the items again.")
        if earlier := self._patch:
            patch = patch._replace(before=earlier.before, changes=earlier.changes + patch.changes)
        self._change(patch)

    def follow_the_disk(self) -> None:
        """A patch would hide an edit of the table, and can be worked out again, so it gives way."""
        if (latest := kept(self._model, _KIND)) != self._patch:  # From another tab.
            self._change(latest)
        if (patch := self._patch) and patch.table.is_file():
            if (on_disk := patch.table.read_bytes()) not in (patch.before, patch.after):
                ui.notify(f"{patch.table.name} has changed on disk, so its patch was dropped.")
            if on_disk != patch.before:
                self._change(None)

    def _save(self) -> None:
        if not self._patch:
            return
        try:
            document = Document(self._folder.inside(self._patch.table))
            document.saved = self._patch.before
            document.save(self._patch.after)
        except InputError as error:
            ui.notify(str(error), type="negative")
        else:
            self._change(None)

    def _change(self, patch: TablePatch | None) -> None:
        keep(self._model, _KIND, patch)
        self._show(patch)
        self._on_change()

    def _show(self, patch: TablePatch | None) -> None:
        self._patch = patch
        self._bar.set_visibility(patch is not None)
        if patch:
            self._label.set_text(f"Not saved in {patch.table.name}: {'; '.join(patch.changes)}.")
