"""The Answer tab, which follows the sliders.

It shows a quick sample first, then runs more trials in steps, and then solves the model if that
proves cheap. A newer change cancels the work for an older one.
"""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from nicegui import background_tasks, ui

from oddsmith.errors import OddsmithError
from oddsmith.report.blocks import Callout
from oddsmith.report.metrics.tiles import MetricsSummary, details_html, tiles_html
from oddsmith.report.page import body_html
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import button, page_worker
from oddsmith.studio.kept import keep, kept
from oddsmith.studio.model import tasks
from oddsmith.studio.model.query import Query
from oddsmith.studio.model.trial_view import show_trial
from oddsmith.studio.report_view import ErrorLabel, ExportBar, ReportView, Working, download_page
from oddsmith.studio.worker import Cancelled

_FEWEST_TRIALS, _USUAL_TRIALS, _MOST_TRIALS = 100, 100_000, 1_000_000
_SECONDS_AT_FIRST, _SECONDS_SOON, _SECONDS_AT_MOST = 0.2, 1.5, 15
_SECONDS_OF_PATIENCE = 1.0
_SECONDS_AT_REST = 0.3  # A slider that is still moving needs nothing sharper.


class Shown(NamedTuple):
    question: Query
    figures: MetricsSummary
    turn: int  # The same as it sharpens.


class AnswerPane:
    def __init__(
        self,
        folder: Folder,
        path: Path,
        on_answer: Callable[[tasks.Sampled], None],
        on_error: Callable[[OddsmithError], None],
    ) -> None:
        self.sampler, self._solver = page_worker(folder), page_worker(folder)
        self._painter, self._exporter = page_worker(folder), page_worker(folder)
        self._on_answer, self._on_error = on_answer, on_error
        self._turn, self._trials_a_second = 0, 0.0
        self._wanted_from = 0  # The results of earlier turns are not shown, even for a moment.
        self._shown: Shown | None = None
        self._path = path
        pinned = kept(path, "pin")
        self._pinned: Shown | None = pinned and pinned._replace(turn=-1)
        self._trial: tuple[Query, int] | None = None  # The one worth seeing, and its question.
        with ui.element().classes("scrolls padded answer") as self._body:
            with ui.element().classes("heading"):
                self._title = ui.label().classes("call grows")
                self._one = button("One trial", "replay").props("dense")
                self._one.on_click(lambda: self.show_trial())
                self._pin = button("Pin", "push_pin").props("dense").on_click(self._set_pin)
                self._pin.tooltip("Keep these figures, to compare with after a change")
            with ui.element().classes("status"):
                self._method = ui.label().classes("quiet method grows")
                self.working = Working(self.cancel).classes("soon")
            with ui.element().classes("pinned") as self._pin_row:
                ui.icon("push_pin")
                self._pin_label = ui.label().classes("grows")
                button("Unpin").props("dense").on_click(self._unpin)
            self._problem, self._tiles, self._details = ErrorLabel(), ReportView(), ReportView()
        self.exports = ExportBar(self._export)
        self._pin_row.set_visibility(self._pinned is not None)
        self._pin.disable()
        self._one.disable()

    def begin(self) -> int:
        """What is under way is no longer wanted. Gives the turn of what comes next."""
        self._turn += 1
        self._solver.supersede()
        self.working.begin("Working…")
        self._body.classes("behind")
        return self._turn

    def is_current(self, turn: int) -> bool:
        return turn == self._turn

    def cancel(self) -> None:
        is_behind = not self._shown or self._shown.turn != self._turn
        self._turn += 1
        self.forget_the_model()
        self.working.end()
        if is_behind:
            self._go_stale("Cancelled. Change a rule or a number to run it again.")

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Sharpening waits, as a study needs the cores."""
        if not (self.working.visible and self._shown and self.is_current(self._shown.turn)):
            yield
            return
        question, turn = self._shown.question, self._turn + 1
        self._turn = turn
        self.sampler.supersede()
        self._solver.supersede()
        self.working.end()
        yield
        if self.is_current(turn) and self._body.client.has_socket_connection:
            background_tasks.create(self.ask(question), context=self._body)

    def forget_the_model(self) -> None:
        """New rules get new processes, where nothing of the old ones is left over."""
        self._trials_a_second, self._wanted_from = 0.0, self._turn
        self.sampler.cancel()
        self._solver.cancel()

    def fail(self, error: OddsmithError, question: Query | None = None) -> None:
        self._wanted_from = self._turn = self._turn + 1
        self.sampler.supersede()
        self.working.end()
        self._go_stale(str(error))
        self._on_error(error)
        if question:
            self.exports.show(question.words())
        self._offer_trial(question, error.trial)

    def _offer_trial(self, question: Query | None, failing: int | None = None) -> None:
        self._trial = (question, failing or 0) if question else None
        self._one.set_text("One trial" if failing is None else f"Show trial {failing:,}")
        self._one.set_enabled(question is not None)

    async def show_trial(self, trial: int | None = None) -> None:
        if self._trial:
            question, usual = self._trial
            self._exporter.cancel()  # The rules may be new.
            await show_trial(self._exporter, question, usual if trial is None else trial)

    async def ask(self, question: Query) -> None:
        self._offer_trial(question)
        turn = self.begin()
        try:
            await self._sharpen(question, turn)
        except Cancelled:
            return
        if self.is_current(turn):
            self.working.end()

    async def _sharpen(self, question: Query, turn: int) -> None:
        trials = self._trials_within(_SECONDS_AT_FIRST, _USUAL_TRIALS)
        patience, may_solve = _SECONDS_OF_PATIENCE, True
        while True:
            asked = question.but("run", options={"trials": [str(trials)]})
            try:
                sampled = await self.sampler.run(
                    tasks.sample, asked, on_progress=self.working.advance, patience=patience
                )
            except OddsmithError as error:
                if self.is_current(turn):
                    self.fail(error, asked)
                return
            if turn < self._wanted_from:
                return
            self._trials_a_second = trials / max(sampled.seconds, 1e-3)
            most = _USUAL_TRIALS if trials < _USUAL_TRIALS else _MOST_TRIALS
            following = max(10 * trials, self._trials_within(_SECONDS_SOON, most))
            seconds = following / self._trials_a_second
            self._on_answer(sampled)
            await self._show(Shown(asked, sampled.figures, turn))
            if trials >= _USUAL_TRIALS or seconds > _SECONDS_AT_MOST / 3:
                await asyncio.sleep(_SECONDS_AT_REST)
                if may_solve and not sampled.chooses and await self._solved(question, turn):
                    return
                may_solve = False
            if following > _MOST_TRIALS or seconds > _SECONDS_AT_MOST or not self.is_current(turn):
                return
            trials, patience = following, 0.0
            self.working.begin("Sharpening…")

    def _trials_within(self, seconds: float, most: int) -> int:
        possible = max(self._trials_a_second * seconds, _FEWEST_TRIALS)
        return min(int(10 ** math.floor(math.log10(possible))), most)

    async def _solved(self, question: Query, turn: int) -> bool:
        """A model that cannot be solved is no error here, as the trials go on."""
        if not self.is_current(turn):
            return False
        asked = question.but("solve")
        self.working.begin("Trying for the exact answer…")
        try:
            figures = await self._solver.run(tasks.solve_on_the_side, asked)
        except OddsmithError:
            self._solver.cancel()  # Its memory is given back.
            return False
        if self.is_current(turn):
            await self._show(Shown(asked, figures, turn))
        return True

    async def _show(self, shown: Shown) -> None:
        self._shown = shown
        if self._pinned and self._pinned.turn == shown.turn:
            self._keep_pin(shown)
        if self.is_current(shown.turn):
            self._body.classes(remove="behind")
        self._problem.tell(None)
        self._title.set_text(shown.figures.title)
        self._method.set_text(shown.figures.method)
        self._pin.enable()
        self.exports.show(shown.question.words())
        await self._draw()

    async def _draw(self) -> None:
        if not (shown := self._shown):
            return
        pinned = self._pinned
        before = pinned.figures if pinned and pinned is not shown else None
        if pinned:
            is_edited = pinned.question.drafts != shown.question.drafts
            rules = ", with the earlier rules" * is_edited
            self._pin_label.set_text(f"{pinned.figures.title}{rules}: {pinned.figures.method}")
        self._tiles.show(tiles_html(shown.figures, before))
        try:
            body = await self._painter.run(
                details_html, shown.figures, before, patience=_SECONDS_OF_PATIENCE
            )
        except Cancelled:
            return
        except OddsmithError as error:
            body = body_html("", [Callout(f"The charts could not be drawn. {error}")])
        if not self._problem.visible:
            self._details.show(body)

    def _go_stale(self, reason: str) -> None:
        self._body.classes(remove="behind")
        self._problem.tell(reason)
        self._tiles.mark_stale()
        self._details.mark_stale()
        self._pin.disable()
        self.exports.set_visibility(False)
        if self._shown:
            self._method.set_text("The faded figures are from before.")
        self._shown = None

    def _keep_pin(self, shown: Shown | None) -> None:
        self._pinned = shown
        self._pin_row.set_visibility(shown is not None)
        keep(self._path, "pin", shown)

    async def _set_pin(self) -> None:
        self._keep_pin(self._shown)
        await self._draw()

    async def _unpin(self) -> None:
        self._keep_pin(None)
        await self._draw()

    async def _export(self) -> None:
        if not self._shown:
            ui.notify("There is no result to export. Mend the model first.", type="warning")
            return
        question = self._shown.question
        try:
            page = await self._exporter.run(tasks.report, question)
        except Cancelled:
            return
        except OddsmithError as error:
            ui.notify(str(error), type="negative")
            return
        self._exporter.cancel()
        download_page(page, question.file_name())
