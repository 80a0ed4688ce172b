"""The exact odds of rolls in dice notation."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.analyses.dice import text as dice_text
from oddsmith.analyses.shared.checks import checked_destination
from oddsmith.engines.metrics.dice import Roll
from oddsmith.engines.metrics.results import Metric
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.report import terminal

if TYPE_CHECKING:
    from oddsmith.report.page import ReportBlock
    from oddsmith.report.theme import Chart

MOST_ROLLS = 24


class DiceOdds:
    """A metric for each roll, by its text. It draws itself in a notebook, and prints as tables."""

    def __init__(self, rolls: dict[str, Roll], views: list[str], fractions: bool) -> None:
        self.metrics = {text: roll.metric for text, roll in rolls.items()}
        self._rolls, self._views, self._fractions = list(rolls.values()), views, fractions
        self._title = ", ".join(roll.name for roll in self._rolls)
        self.notes = _notes(self._rolls)

    def __getitem__(self, text: str) -> Metric:
        if text not in self.metrics:
            raise InputError(f"There is no roll {text!r}. {suggestion(str(text), self.metrics)}")
        return self.metrics[text]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def to_json(self) -> dict[str, Any]:
        metrics = {text: metric.to_json() for text, metric in self.metrics.items()}
        return {"metrics": metrics, "notes": self.notes}

    def chart(self) -> "Chart":
        """An Altair chart, with a panel for each view."""
        from oddsmith.analyses.dice.charts import dice_chart

        return dice_chart(self._rolls, self._views)

    def save_chart(self, path: str | os.PathLike[str]) -> None:
        """Write `chart()` as a .png or an .svg file."""
        from oddsmith.report.theme import save_chart

        save_chart(self.chart(), checked_destination(path, ".png", ".svg"))

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the tables and the charts as one HTML file, which needs no network."""
        from oddsmith.report.page import save_page

        save_page(self._title, self._blocks(), checked_destination(path, ".html", ".htm"))

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        width = screen.max_width
        yield from dice_text.terminal_parts(self._rolls, self._views, self._fractions, width)
        yield from map(terminal.note, self.notes)

    def __repr__(self) -> str:
        return terminal.as_text(self)

    def _repr_html_(self) -> str:
        from oddsmith.report.page import fragment_html

        return fragment_html(self._title, self._blocks())

    def _blocks(self) -> "list[ReportBlock]":
        from oddsmith.analyses.dice.charts import dice_blocks
        from oddsmith.report.page import Callout

        body = dice_blocks(self._rolls, self._views, self._fractions)
        return [dice_text.sentence(self._rolls), *map(Callout, self.notes), *body]


def _notes(rolls: list[Roll]) -> list[Note]:
    concerned: dict[str, list[str]] = {}
    for roll in rolls:
        for note in roll.notes:
            concerned.setdefault(note, []).append(roll.name)
        if roll.is_cut:
            note = "The rarest results are left out. Their chance in all is below 1e-18."
            concerned.setdefault(note, []).append(roll.name)
    return [Note("dice", f"{', '.join(names)}: {note}") for note, names in concerned.items()]


def dice(*rolls: str, view: str | None = None, fractions: bool = False) -> DiceOdds:
    """The exact distribution of each roll, side by side.

        dice("4d6kh3", "3d6+2")["4d6kh3"].mean

    `view` is "exactly", "at least" or "at most", to show only those chances. With `fractions`,
    each metric has its mean as a `fraction`, and the tables show fractions too.
    """
    if not 1 <= len(rolls) <= MOST_ROLLS or not all(isinstance(text, str) for text in rolls):
        raise InputError(f'Give 1 to {MOST_ROLLS} rolls, each as text, such as "4d6kh3" "3d6+2".')
    views = list(dice_text.VIEWS)
    if view is not None:
        views = [str(view).lower().replace("-", " ").replace("_", " ")]
        if views[0] not in dice_text.VIEWS:
            raise InputError(f"There is no view {view!r}. Choose exactly, at-least or at-most.")
    return DiceOdds({text: Roll(text, fractions) for text in rolls}, views, fractions)
