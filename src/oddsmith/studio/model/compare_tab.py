"""The tab of `compare`: the model as it is now, against its saved files, another file or git."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from nicegui import ui

from oddsmith.analyses import analysis_named
from oddsmith.analyses.compare.api import compare
from oddsmith.analyses.compare.versions import has_unsaved_edits, split_target
from oddsmith.analyses.shared.analysis import values_of
from oddsmith.catalogue.sources import models_in
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError
from oddsmith.files import drafts
from oddsmith.studio.model.analysis_form import choice_box, offer
from oddsmith.studio.model.analysis_tab import AnalysisTab
from oddsmith.studio.model.controls import text_box
from oddsmith.studio.model.query import Query

_SAVED, _FILE, _REVISION = "The saved files", "Another file", "A git revision"


@dataclass(frozen=True)
class CompareQuery(Query):
    old: str | None = None  # None where git has it.

    def words(self) -> list[str]:
        command, *rest = super().words()
        return [command, *filter(None, [self.old]), *rest]

    def ask(self) -> Any:
        options = values_of(analysis_named(self.command).options, self.options)
        params = {name: Typed(text) for name, text in self.params.items()}
        old, new = (self.old, self.model) if self.old else (self.model, None)
        with drafts(self.drafts):
            return compare(old, new, params, **options)


class CompareTab(AnalysisTab):
    def _add_tools(self) -> None:
        with self.form.option_row, ui.element().style("display: contents") as boxes:
            self._with = ui.select([_SAVED, _FILE, _REVISION], label="Compare with", value=_SAVED)
            self._with.props("dense outlined stack-label options-dense").classes("medium")
            self._file = choice_box("Old file").classes("wide")
            self._revision = text_box("Revision", "HEAD")
            self._items = ui.checkbox("Items' worths").props("dense")
        boxes.move(target_index=0)
        self._with.on_value_change(self._show_boxes)
        self._show_boxes()

    async def compare_with_saved(self) -> None:
        self._with.set_value(_SAVED)
        await self.run()

    def _show_boxes(self) -> None:
        self._file.set_visibility(self._with.value == _FILE)
        self._revision.set_visibility(self._with.value == _REVISION)
        if self._file.visible:
            beside = sorted(each for each in self._path.parent.glob("*.py") if each != self._path)
            offer(self._file, [it.relative_to(self._folder.root).as_posix() for it in beside])

    def _question(self) -> Query:
        shared = super()._question()
        options = shared.options | ({"items": [""]} if self._items.value else {})
        question = CompareQuery(shared.command, shared.model, shared.params, options, shared.drafts)
        if self._with.value == _REVISION:
            return replace(question, options=options | {"against": [self._revision.value.strip()]})
        if self._with.value == _FILE:
            return replace(question, old=self._old_file(shared.model))
        if not has_unsaved_edits(shared.drafts):
            raise InputError(
                "There are no unsaved edits to compare with the saved files. Edit the rules at "
                "the left, or compare with another file or a git revision."
            )
        return replace(question, old=shared.model)

    def _old_file(self, model: str) -> str:
        """With the function that is chosen here, if the file has one of that name."""
        if not (text := str(self._file.value or "").strip()):
            raise InputError("Choose the file that holds the old version.")
        file, target = split_target(text)
        path, function = self._folder.inside(file), split_target(model)[1]
        with suppress(OSError):  # Loading says what is wrong.
            if not target and function[1:] in models_in(path.read_bytes(), path):
                target = function
        return self._folder.name_of(path) + target

    def _show_caveat(self) -> None:
        super()._show_caveat()
        if self._shown and getattr(question := self._shown[0], "old", None) == question.model:
            self.exports.mark_unrepeatable()
