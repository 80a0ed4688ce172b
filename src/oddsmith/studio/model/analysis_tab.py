"""A tab that runs one analysis when asked to, or live, with progress and a way to cancel."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from nicegui import background_tasks, ui

from oddsmith.analyses import analysis_named
from oddsmith.errors import InputError, OddsmithError
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import button, page_worker
from oddsmith.studio.kept import keep, kept
from oddsmith.studio.model import tasks
from oddsmith.studio.model.analysis_form import AnalysisForm
from oddsmith.studio.model.controls import Control
from oddsmith.studio.model.query import Query
from oddsmith.studio.pages import Page
from oddsmith.studio.report_view import ErrorLabel, ExportBar, ReportView, Working, download_page
from oddsmith.studio.worker import Cancelled

_SECONDS_OF_PATIENCE = 1.0  # Results keep coming while a slider is dragged.


class AnalysisTab:
    def __init__(
        self,
        command: str,
        folder: Folder,
        path: Path,
        question_now: Callable[[], Query],
        take_cores: Callable[[], AbstractContextManager[None]],
        on_error: Callable[[OddsmithError], None],
    ) -> None:
        self.command, self._folder, self._worker = command, folder, page_worker(folder)
        self._path = path
        self.on_apply: Callable[[Page], None] = lambda page: None
        self.stamps: list[object] = []  # Of the other files that the model reads.
        self._typed = self._saved = b""  # The rules, in the editor and on disk.
        analysis = analysis_named(command)
        self._options, tab = analysis.options, analysis.tab
        assert tab
        self._question_now, self._take_cores, self._on_error = question_now, take_cores, on_error
        self._shown: tuple[Query, Page] | None = None
        self._is_live, self._has_run, self._turn = tab.is_live, False, 0
        with ui.element().classes("scrolls padded"):
            ui.label(tab.purpose).classes("quiet")
            self.form = AnalysisForm(command, tab.needs_range)
            with self.form.option_row:
                self._start = button(tab.action, "play_arrow", main=True).on_click(self.run)
                self._apply = button("Apply", "done").on_click(self._apply_advice)
                self._working = Working(self._worker.cancel)
            self._outdated = ui.label(
                "The rules or the settings have changed since this was run."
            ).classes("notice")
            self._add_tools()
            self._problem, self._report = ErrorLabel(), ReportView()
        self.exports = ExportBar(self._export)
        self._outdated.set_visibility(False)
        self._apply.set_visibility(False)
        self._is_outdated = False

    def restore(self, controls: Mapping[str, Control]) -> None:
        """Shows the last study that was finished for this model, with its form."""
        if self._has_run or not (last := kept(self._path, self.command)):
            return
        words, stamps, question, page = last
        if question.model != self._question_now().model:
            return
        self.form.start_from(words, controls)
        self._has_run = True
        with suppress(InputError):
            self._is_outdated = (stamps, question) != (self.stamps, self._question())
        self._show(question, page)

    def follow_rules(self, typed: bytes, saved: bytes) -> None:
        self._typed, self._saved = typed, saved
        self._show_caveat()

    def _show_caveat(self) -> None:
        rules = self._shown[0].drafts.get(self._path) if self._shown else self._saved
        if rules in (self._saved, self._typed):
            tables = self._shown[0].drafts.items() if self._shown else ()
            is_patched = any(
                path != self._path and path.is_file() and path.read_bytes() != content
                for path, content in tables
            )
            self.exports.mark_unsaved(rules != self._saved or is_patched)
        else:
            self.exports.mark_other_rules()

    def _show(self, question: Query, page: Page) -> None:
        self._shown = question, page
        self._report.show(page.body)
        self._outdated.set_visibility(self._is_outdated and not self._is_live)
        self.exports.show(question.words())
        self._show_caveat()
        self._apply.set_visibility(bool(page.settings or page.patch))
        self._apply.set_text("Apply the patch" if page.patch else "Apply")

    def _apply_advice(self) -> None:
        if self._shown:
            self.on_apply(self._shown[1])

    def mark_outdated(self) -> None:
        self._is_outdated = True
        if self._is_live:
            self._report.mark_stale()
        self._outdated.set_visibility(self._shown is not None and not self._is_live)

    def follow(self) -> None:
        """For a tab that is in view: if it is live, it catches up with the settings."""
        if self._is_live and self._has_run and self._is_outdated:
            background_tasks.create(self._run(), context=self._report)

    def forget_the_model(self) -> None:
        """A live tab keeps its process between runs, but new rules get a new one."""
        if self._is_live:
            self._turn += 1
            self._worker.cancel()
            self._finish()

    async def run(self) -> None:
        if self._start.enabled and self._is_live:
            await self._run()
        elif self._start.enabled:
            with self._take_cores():
                await self._run()

    async def _run(self) -> None:
        self._start.disable()
        self._working.begin()
        self._problem.tell(None)
        self._report.mark_stale()
        was_outdated, self._is_outdated, self._has_run = self._is_outdated, False, True
        turn = self._turn = self._turn + 1
        try:
            question, stamps = self._question(), self.stamps
            words = Query(self.command, "", *self.form.filled_in()).words()[2:]
            page = await self._answer(question)
        except Cancelled:
            if turn == self._turn:
                self._problem.tell("Cancelled.")
                self._is_outdated |= was_outdated
                if self._shown and not self._is_live:
                    self._show(*self._shown)
        except OddsmithError as error:
            if turn == self._turn:
                self._problem.tell(error)
                self._on_error(error)
        else:
            self._show(question, page)
            keep(self._path, self.command, (words, stamps, question, page))
        finally:
            if turn == self._turn:
                self._finish()

    def _finish(self) -> None:
        self._start.enable()
        self._working.end()

    def _add_tools(self) -> None:
        """A subclass's own controls, which go above the report."""

    async def _answer(self, question: Query) -> Page:
        try:
            return await self._worker.run(
                tasks.report,
                question,
                on_progress=self._working.advance,
                patience=_SECONDS_OF_PATIENCE,
            )
        finally:
            if not self._is_live:
                self._worker.cancel()  # A study can leave gigabytes behind.

    def _question(self) -> Query:
        shared = self._question_now()
        bots = self._options.get("bots")
        if bots and bots.field:  # It has players of its own.
            shared.options.pop("bots", None)
        question = shared.but(self.command, *self.form.filled_in())
        if sizes := question.options.get("size"):
            question.params.pop(sizes[-1].partition("=")[0].strip(), None)
        needs_players = bots and not bots.field and self.form.chooses
        if needs_players and not {"bots", "exact"} & set(question.options):
            exactly = ", or tick Exact and give a goal" * ("exact" in self._options)
            raise InputError(
                f"This game has decisions. Say who makes them, under Bots at the left{exactly}."
            )
        return question.within(self._folder)

    def _export(self) -> None:
        if self._shown:
            question, page = self._shown
            download_page(page, question.file_name())
