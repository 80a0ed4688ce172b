"""The dice page: rolls in dice notation, compared side by side as they are typed."""

from nicegui import ui

import oddsmith
from oddsmith.analyses.dice.api import MOST_ROLLS
from oddsmith.errors import OddsmithError
from oddsmith.studio.folder import Folder
from oddsmith.studio.frame import button, header, keep_in_address, page_worker
from oddsmith.studio.pages import Page, page_of
from oddsmith.studio.report_view import ErrorLabel, ExportBar, ReportView, Working, download_page
from oddsmith.studio.worker import Cancelled

_FIRST_ROLLS = "4d6kh3\n3d6+2"
_PATTERNS = {
    "2d20kh1": "keep the highest",
    "4d6dl1": "drop the lowest",
    "3d6!": "sixes explode",
    "2d6ro<2": "reroll low dice once",
    "8d10>7": "count successes",
    "4dF": "Fate dice",
}


def _compared(rolls: list[str], fractions: bool) -> Page:
    return page_of(oddsmith.dice(*rolls, fractions=fractions))


class DicePage:
    def __init__(self, folder: Folder, rolls: str = "", fractions: bool = False) -> None:
        self._worker = page_worker(folder)
        self._page: Page | None = None
        with header("Dice"):
            pass
        with ui.element().classes("dice"):
            with ui.element().classes("rolls"):
                self._rolls = ui.textarea(
                    f"One roll a line, up to {MOST_ROLLS}", value=rolls or _FIRST_ROLLS
                )
                self._rolls.props("outlined stack-label debounce=300 rows=7 spellcheck=false")
                self._fractions = ui.checkbox("Fractions", value=fractions).props("dense")
                ui.label("As in Roll20 or Foundry. Click to add:").classes("quiet")
                for roll, meaning in _PATTERNS.items():
                    with ui.element().classes("line pattern"):
                        button(roll).props("dense").on_click(lambda _, roll=roll: self._add(roll))
                        ui.label(meaning).classes("quiet")
            with ui.element().classes("panel"):
                with ui.element().classes("scrolls padded"):
                    self._working = Working(self._cancel).classes("soon floating")
                    self._problem, self._report = ErrorLabel(), ReportView()
                self._exports = ExportBar(self._export)
        self._rolls.on_value_change(self._compare)
        self._fractions.on_value_change(self._compare)
        ui.timer(0, self._compare, once=True)

    def _add(self, roll: str) -> None:
        self._rolls.set_value(f"{self._rolls.value.strip()}\n{roll}".strip())

    def _cancel(self) -> None:
        self._worker.cancel()
        self._fail("Cancelled. Try fewer dice.")

    def _fail(self, reason: object) -> None:
        self._working.end()
        self._problem.tell(reason)
        self._report.mark_stale()
        self._exports.set_visibility(False)

    async def _compare(self) -> None:
        rolls = [line.strip() for line in self._rolls.value.splitlines() if line.strip()]
        fractions = bool(self._fractions.value)
        keep_in_address(rolls="\n".join(rolls), fractions="1" * fractions)
        self._working.begin("Working…")
        try:
            self._page = await self._worker.run(_compared, rolls, fractions)
        except Cancelled:
            return
        except OddsmithError as error:
            return self._fail(error)
        self._working.end()
        self._problem.tell(None)
        self._report.show(self._page.body)
        end_of_flags = ["--"] * any(roll.startswith("-") for roll in rolls)
        self._exports.show(["dice", *["--fractions"] * fractions, *end_of_flags, *rolls])

    def _export(self) -> None:
        if self._page:
            download_page(self._page, "dice.html")
