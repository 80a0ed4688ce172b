"""The exact odds of rolls in dice notation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.dice import text as dice_text
from oddsmith.analyses.shared.analysis import Analysis
from oddsmith.analyses.shared.options import Option
from oddsmith.analyses.shared.result import Result
from oddsmith.engines.metrics.dice import Roll
from oddsmith.engines.metrics.results import Metric
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.report.blocks import ReportBlock

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

MOST_ROLLS = 24


class DiceOdds(Result):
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

    def _verdict(self) -> str:
        return dice_text.sentence(self._rolls)

    def _brief(self, width: int) -> Iterator[RenderableType]:
        return dice_text.terminal_parts(self._rolls, self._views, self._fractions, width)

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.analyses.dice.charts import dice_blocks

        return dice_blocks(self._rolls, self._views, self._fractions)

    def _whole_chart(self) -> "Chart":
        from oddsmith.analyses.dice.charts import dice_chart

        return dice_chart(self._rolls, self._views)


def _notes(rolls: list[Roll]) -> list[Note]:
    concerned: dict[str, list[str]] = {}
    for roll in rolls:
        for note in roll.notes:
            concerned.setdefault(note, []).append(roll.name)
        if roll.is_cut:
            note = "The rarest results are left out. Their chance in all is below 1e-18."
            concerned.setdefault(note, []).append(roll.name)
    return [Note("dice", f"{', '.join(names)}: {note}") for note, names in concerned.items()]


def dice(
    *rolls: Annotated[str, Option('Each in quotes, as in "4d6kh3" "3d6+2".', "ROLL...")],
    view: Annotated[
        str | None, Option("exactly, at-least or at-most, if not all three.", "VIEW")
    ] = None,
    fractions: Annotated[bool, Option("Give exact fractions.")] = False,
) -> DiceOdds:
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


ANALYSIS = Analysis(dice)
