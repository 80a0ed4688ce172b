"""The grid of items, and the buttons above it."""

import json
from collections.abc import Callable
from functools import lru_cache

from nicegui import ui
from nicegui.events import GenericEventArguments

from oddsmith.errors import InputError
from oddsmith.studio.economy import grid_data
from oddsmith.studio.economy.edits import SheetEdits, UnsavedEdits
from oddsmith.studio.economy.live import LiveEconomy, PricedView
from oddsmith.studio.economy.saved import Sheet

Edit = Callable[[Callable[[UnsavedEdits], UnsavedEdits]], None]

ui.aggrid  # noqa: B018 Loading it registers the AG Grid module that grid.js imports.


class ItemGrid(ui.element, component="grid.js", default_classes="economy-items"):
    """Its data goes as JSON text, which Vue does not have to watch cell by cell."""

    def __init__(self, live: LiveEconomy, sheet: Sheet, edit: Edit) -> None:
        super().__init__()
        self._live, self._sheet, self._edit = live, sheet, edit
        self._cells_of = lru_cache(maxsize=1)(self._cells_text)
        self._priced: tuple[PricedView | None, PricedView | None] | None = None
        self.on("typed", self._typed)
        self.on("copy-item", lambda event: edit(lambda e: e.with_copy(self._sheet, event.args)))
        self.on("remove-item", lambda event: edit(lambda e: e.without_row(self._sheet, event.args)))

    def show(self, sheet: Sheet) -> None:
        live, is_same_sheet, self._sheet = self._live, sheet is self._sheet, sheet
        bad = live.bad_cells.get(sheet.id, {})
        props = {
            "cells": self._cells_of(sheet, live.edits.of(sheet)),
            "bad": json.dumps({f"{row}:{at}": reason for (row, at), reason in bad.items()}),
            "notice": sheet.why_locked,
        }
        if not is_same_sheet or self._priced != (live.priced, live.baseline):
            self._priced = live.priced, live.baseline
            results = grid_data.worked_out(sheet.name, *self._priced)
            props["results"] = json.dumps(results, separators=(",", ":"))
        if any(self._props.get(name) != value for name, value in props.items()):
            self._props.update(props)

    @staticmethod
    def _cells_text(sheet: Sheet, edits: SheetEdits) -> str:
        return json.dumps(grid_data.typed_cells(sheet, edits), separators=(",", ":"))

    def _typed(self, event: GenericEventArguments) -> None:
        def typed_in(edits: UnsavedEdits) -> UnsavedEdits:
            cell = event.args
            if cell["sheet"] != self._sheet.number:
                raise InputError(
                    f"The files changed on disk while you typed {cell['text']!r}, so its row may "
                    "have moved. Type it again."
                )
            return edits.with_typed(self._sheet, cell["row"], cell["position"], cell["text"])

        self._edit(typed_in)
