"""The page's frame: saving and downloads, the messages, and a tab for each table."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from nicegui import ui

from oddsmith.analyses.economy.text import pull_text
from oddsmith.economy.results import PricedEconomy
from oddsmith.errors import InputError, OddsmithError
from oddsmith.report.wording import counted
from oddsmith.studio.dialogs import dialog, file_button
from oddsmith.studio.economy import jobs
from oddsmith.studio.economy.edits import UnsavedEdits
from oddsmith.studio.economy.findings import warnings_of
from oddsmith.studio.economy.live import LiveEconomy
from oddsmith.studio.economy.table_view import TableView
from oddsmith.studio.folder import SECONDS_BETWEEN_LOOKS, Folder
from oddsmith.studio.frame import button, header, page_worker, warn_on_leaving
from oddsmith.studio.report_view import ErrorLabel, ExportBar, Working
from oddsmith.studio.worker import Cancelled
from oddsmith.tables.cells import printable
from oddsmith.tables.table import listed

_STYLE = Path(__file__).with_name("economy.css")


def economy_page(folder: Folder, path: Path) -> None:
    ui.add_css(_STYLE.read_text(encoding="utf-8"))
    _Page(folder, path)


class _Page:
    def __init__(self, folder: Folder, path: Path) -> None:
        self._live = live = LiveEconomy(folder, path, page_worker(folder))
        self._chart_worker, self._file_worker = page_worker(folder), page_worker(folder)
        self._view: TableView | None = None
        self._badges: dict[str, ui.label] = {}  # Each table's count of warnings.
        self._had_edits = self._was_busy = self._is_due = False
        with header(folder.name_of(path)):
            self._header_buttons()
        with ui.element("main").classes("economy") as self._main:
            self._tab_bar()
            self._messages()
            self._body = ui.element().classes("economy-body")
        self._export = ExportBar(lambda: self._download(jobs.report, ".html"))
        self._export.show(["economy", folder.name_of(path)])
        live.on_change, live.on_progress = self._show_soon, self._working.advance
        live.open()
        self._show()
        ui.timer(SECONDS_BETWEEN_LOOKS, live.look_at_disk)
        ui.context.client.on_delete(live.close)

    def _header_buttons(self) -> None:
        self._status = ui.label().classes("economy-status").props("role=status")
        self._undo = button("Undo", "undo").on_click(lambda: self._live.undo())
        self._undo.props["title"] = "Ctrl-Z. With Shift, it redoes"
        ui.on("history", lambda event: self._live.undo(back=bool(event.args)))
        self._revert = button("Revert").on_click(lambda: self._live.change(UnsavedEdits()))
        self._workbook = button("Download workbook", "download")
        self._workbook.on_click(lambda: self._download(jobs.workbook, ".xlsx"))
        file_button("Pull", self._pull)
        button("Export prices").on_click(lambda: self._download(jobs.engine_archive, ".zip"))
        # It is never disabled, since the only edit may be in a cell that is still being typed.
        self._save = button("Save", "save", main=True).on_click(self._save_files)

    def _tab_bar(self) -> None:
        with ui.element().classes("economy-tabs"):
            self._tabs = ui.tabs().props("dense no-caps inline-label align=left shrink")
            ui.space()
            self._working = Working(self._live.cancel)
            with ui.element().classes("economy-stale-note") as self._stale_note:
                self._stale_text = ui.label()
                self._again = button("Price again").props("dense").on_click(self._live.price)
            self._mode = ui.toggle(["Items", "Charts"], value="Items")
        self._mode.props("dense no-caps unelevated")
        for control in (self._tabs, self._mode):
            control.on_value_change(self._show_soon)

    def _messages(self) -> None:
        self._problem = ErrorLabel()
        with ui.element().classes("notice line economy-conflict") as self._conflict:
            self._conflict_text = ui.label().props("role=alert")
            button("Add my edits to theirs").props("dense").on_click(self._keep_both)
            button("Save mine as copies").props("dense").on_click(self._save_copies)
            button("Discard mine").props("dense").on_click(
                lambda: self._live.change(UnsavedEdits())
            )

    def _show_soon(self) -> None:
        """Once for all the changes of this turn of the event loop."""
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._show)

    def _show(self) -> None:
        self._is_due = False
        if not self._main.is_deleted:
            with self._main:
                self._show_state()
                self._show_table()

    def _show_state(self) -> None:
        live, count = self._live, len(self._live.edits)
        self._status.set_text(counted(count, "unsaved edit") if count else "Saved")
        self._status.classes(**{"add" if count else "remove": "unsaved"})
        self._revert.enabled, self._undo.enabled = bool(count), bool(live.history.past)
        self._export.mark_unsaved(bool(count))
        if self._had_edits != bool(count):
            self._had_edits = bool(count)
            warn_on_leaving(self._had_edits)
        if self._was_busy != live.is_busy:
            self._was_busy = live.is_busy
            self._working.begin("Pricing…") if live.is_busy else self._working.end()
        self._show_messages()

    def _show_messages(self) -> None:
        live = self._live
        follows = "\nMend the file in your editor. This page follows each save."
        self._problem.tell(live.problem + follows * live.is_unloadable)
        is_stale = not live.is_current and (bool(live.problem) or not live.is_busy)
        state = "current" if live.is_current else "stale" if is_stale else "pending"
        self._main.props["data-prices"] = state
        self._body.props["inert"] = live.is_unloadable
        self._stale_note.visible = is_stale and not live.is_busy
        self._stale_text.set_text(
            "The prices shown are out of date" if live.priced else "No prices"
        )
        self._again.visible = live.is_cancelled and not live.is_unloadable
        self._conflict.visible = bool(live.conflicts)
        names = listed(path.name for path in live.conflicts)
        self._conflict_text.set_text(
            printable(
                f"{names} changed on disk. Your edits are still here, but cannot be saved yet."
            )
        )

    def _show_tabs(self, names: list[str]) -> None:
        if list(self._badges) != names:
            self._badges = {}
            with self._tabs.clear():
                for name in names:
                    with ui.tab(name):
                        self._badges[name] = ui.label().classes("count").props("title=Warnings")
        if self._tabs.value not in names:
            self._tabs.value = names[0]
        for name, badge in self._badges.items():
            warnings = warnings_of(name, self._live.priced.economy) if self._live.priced else []
            badge.set_text(str(len(warnings) or ""))

    def _show_table(self) -> None:
        if not (saved := self._live.saved):
            return
        self._show_tabs(list(saved.sheets))
        if not self._view or self._view.name != self._tabs.value:
            with self._body.clear():
                name = str(self._tabs.value)
                self._view = TableView(self._live, name, self._edit, self._chart_worker)
            self._view.on_curve_chosen = lambda: self._mode.set_value("Items")
        self._view.show(with_charts=self._mode.value == "Charts")

    def _edit(self, change: Callable[[UnsavedEdits], UnsavedEdits]) -> None:
        try:
            if not self._live.is_unloadable:
                self._live.change(change(self._live.edits))
        except InputError as error:
            _tell(error)

    async def _pull(self, contents: dict[str, bytes]) -> None:
        try:
            if self._live.edits:
                raise InputError("Save or revert your edits first, then drop the workbook again.")
            if len(contents) > 1 or not next(iter(contents)).lower().endswith(".xlsx"):
                raise InputError("Drop one .xlsx workbook that was downloaded from this economy.")
            self._live.check_paths()
            pull = await self._file_worker.run(
                jobs.planned_pull, self._live.path, *contents.values(), patience=600
            )
        except Cancelled:
            return
        except OddsmithError as error:
            return _tell(error)
        with dialog("The workbook's edits", "Write them", pull.apply if pull.changes else None):
            ui.label(pull_text(pull)).classes("story")

    async def _save_files(self) -> None:
        try:
            written = await self._live.save()
        except InputError as error:
            _tell(error)
        else:
            _tell(f"Saved {listed(path.name for path in written) or 'nothing new'}.")

    def _save_copies(self) -> None:
        try:
            _tell(f"Your version is in {listed(path.name for path in self._live.save_copies())}.")
        except InputError as error:
            _tell(error)

    def _keep_both(self) -> None:
        try:
            clashes = self._live.reload()
        except InputError as error:
            _tell(error)
            return
        if clashes:
            both = f"Changed on both sides: {listed(clashes)}. Saving will keep yours."
            ui.notify(printable(both), close_button="OK", timeout=0, multi_line=True)

    async def _download(self, make: Callable[[PricedEconomy], bytes], suffix: str) -> None:
        self._workbook.props("loading" if suffix == ".xlsx" else "")
        try:
            content = await self._file_worker.run(make, await self._live.present(), patience=600)
            ui.download.content(content, self._live.path.with_suffix(suffix).name)
        except Cancelled:
            _tell(InputError("That download gave way to a later one. Ask for it again."))
        except OddsmithError as error:
            _tell(error)
        finally:
            self._workbook.props(remove="loading")


def _tell(news: str | OddsmithError) -> None:
    if isinstance(news, str):
        ui.notify(printable(news), timeout=2500)
    else:
        ui.notify(printable(str(news)), type="negative", multi_line=True, close_button="OK")
