"""The tab of `solve`, which can also look up any situation of best play, and download them all."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nicegui import ui

from oddsmith.analyses.solve.api import Solution
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import OddsmithError
from oddsmith.studio.frame import button
from oddsmith.studio.model.analysis_tab import AnalysisTab
from oddsmith.studio.model.controls import text_box
from oddsmith.studio.model.query import Query
from oddsmith.studio.pages import Page, page_of
from oddsmith.studio.worker import Cancelled

_kept: list[tuple[Query, Solution]] = []  # In the worker, so that a look-up need not solve again.


def _solution(question: Query) -> Solution:
    if not _kept or _kept[0][0] != question:
        _kept[:] = [(question, question.ask())]
    return _kept[0][1]


def _solve(question: Query) -> tuple[Page, dict[str, str] | None]:
    solution = _solution(question)
    return page_of(solution), solution._examples() if solution.decisions else None


def _look_up(question: Query, at: dict[str, str]) -> Page:
    return page_of(_solution(question)._narrowed({name: Typed(it) for name, it in at.items()}))


def _policy_file(question: Query) -> bytes:
    with TemporaryDirectory() as folder:
        _solution(question).save_policy(path := Path(folder, "policy.csv"))
        return path.read_bytes()


class PolicyTab(AnalysisTab):
    def _add_tools(self) -> None:
        self._boxes: dict[str, ui.input] = {}
        with ui.element().classes("line form") as self._tools:
            self._box_row = ui.element().style("display: contents")
            button("Look up", "search").on_click(self._show_situations)
            button("Download policy", "download").on_click(self._download)
        self._tools.set_visibility(False)

    async def _answer(self, question: Query) -> Page:
        self._worker.cancel()  # It holds the last answer, and the file may have changed since.
        page, examples = await self._worker.run(_solve, question, on_progress=self._working.advance)
        self._box_row.clear()
        with self._box_row:
            self._boxes = {name: text_box(name, "", it) for name, it in (examples or {}).items()}
        for box in self._boxes.values():
            box.classes("medium").on("keydown.enter", self._show_situations)
        self._tools.set_visibility(examples is not None)
        if examples is None:
            self._worker.cancel()
        return page

    async def _show_situations(self) -> None:
        at = {name: text for name, box in self._boxes.items() if (text := box.value.strip())}
        if (page := await self._ask(_look_up, at)) and self._shown:
            self._shown = (question := self._shown[0]), page
            self._report.show(page.body)
            flags = [word for name, text in at.items() for word in ("--at", f"{name}={text}")]
            self.exports.show([*question.words(), *flags])

    async def _download(self) -> None:
        if (content := await self._ask(_policy_file)) and self._shown:
            name = Path(self._shown[0].file_name()).with_suffix(".csv").name
            ui.download.content(content, name, "text/csv")

    async def _ask(self, task: Callable[..., Any], *more: Any) -> Any:
        if not (self._shown and self._start.enabled):
            return None
        self._problem.tell(None)
        self._working.begin("Working…")
        try:
            return await self._worker.run(task, self._shown[0], *more)
        except Cancelled:
            return None
        except OddsmithError as error:
            self._problem.tell(error)
            return None
        finally:
            self._working.end()
