"""A model at every combination of several values of its parameters."""

import os
import time
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.analyses.shared import checks
from oddsmith.analyses.shared.studying import Study, method_text, prepared_study
from oddsmith.analyses.sweep import export
from oddsmith.analyses.sweep import text as sweep_text
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Define, Typed
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.errors import InputError, ModelError
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.report import terminal, wording
from oddsmith.report.progress import progress_bar
from oddsmith.studies.goals import GoalSpecs, read_wishes
from oddsmith.studies.grid import grid_of
from oddsmith.studies.saving import ResumableSweep
from oddsmith.studies.swept import SweepData

if TYPE_CHECKING:
    from oddsmith.report.page import ReportBlock
    from oddsmith.report.theme import Chart

DEFAULT_TRIALS = 10_000
_FRAME_LIBRARIES = ("pandas", "polars")


class Sweep:
    """A model's metrics over a grid. It draws itself in a notebook, and prints as a table.

    Each of `rows` has `params`, and either `metrics` or an `error`.
    """

    def __init__(
        self,
        study: Study,
        swept: SweepData,
        trials: int | None,
        seconds: dict[str, float],
        notes: list[Note],
        reused: int,
    ) -> None:
        self.rows, self.trials, self.seed = swept.points, trials, study.job.seed
        self.notes = [*swept.notes(), *swept.figures.notes(), *notes]
        self.seconds, self.reused = seconds, reused
        engines = {point.engine for point in swept.points}
        self.engine = "native" if "native" in engines else engines.pop()
        self._study, self._swept = study, swept
        self._given = {name: value for name, value in study.fixed.items() if name in study.given}
        axes = {name: Typed(sweep_text.axis_text(each)) for name, each in swept.grid.axes.items()}
        self._title = wording.call_text(study.job.model.name, study.job.params | axes)
        self._question = wording.question_text(study.job.model.question, study.job.params | axes)

    @property
    def best(self) -> dict[str, Any]:
        """The setting with the highest score."""
        if self._swept.ranking is None:
            raise InputError('No setting is best without a goal. Add lower="…" or higher="…".')
        return self.rows[self._swept.ranking.best].params

    def gap(
        self, figure: str, first: Mapping[str, Any], second: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The `gap` from one setting to another, its `ci95`, and whether it may be `noise`."""
        found = self._swept.figures.named(figure).gap(self._index(first), self._index(second))
        if found is None:
            raise InputError(f"{figure} has no value at one of those settings.")
        return found.to_json()

    def to_json(self) -> dict[str, Any]:
        sampled = {"trials": self.trials, "seed": self.seed, "bots": self._study.method.bots}
        return {
            "engine": self.engine,
            **(sampled if self.trials else {}),
            "seconds": self.seconds,
            "reused": self.reused,
            "rows": export.rows_json(self._swept, self._given),
            **export.goals_json(self._swept),
            "notes": self.notes,
        }

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """A data frame with a row for each point, from whichever library is installed."""
        wanted = _FRAME_LIBRARIES if library is None else (library,)
        if not set(wanted) <= set(_FRAME_LIBRARIES):
            raise InputError(f"library must be 'pandas' or 'polars', not {library!r}.")
        for name in wanted:
            if find_spec(name):
                lenient = {"strict": False} if name == "polars" else {}
                return import_module(name).DataFrame(export.columns(self._swept), **lenient)
        raise InputError(f"A data frame needs {' or '.join(wanted)}. Run: pip install {wanted[0]}")

    def save_table(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each point as a .csv or an .xlsx file."""
        path = checks.checked_destination(path, ".csv", ".xlsx")
        content = export.as_csv if path.suffix.lower() == ".csv" else export.as_xlsx
        write_atomically(path, content(self._swept))

    def chart(self, metric: str | None = None) -> "Chart":
        """An Altair chart of one metric, or of everything."""
        from oddsmith.analyses.sweep.page import whole_chart

        return whole_chart(self._swept, self._title, metric)

    def save_chart(self, path: str | os.PathLike[str], metric: str | None = None) -> None:
        """Write `chart(metric)` as a .png or an .svg file."""
        from oddsmith.report.theme import save_chart

        save_chart(self.chart(metric), checks.checked_destination(path, ".png", ".svg"))

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the findings, the table and the charts as one HTML file, which needs no network."""
        from oddsmith.report.page import save_page

        save_page(self._title, self._blocks(), checks.checked_destination(path, ".html", ".htm"))

    def __repr__(self) -> str:
        return terminal.as_text(self)

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        yield terminal.line(self._title, "bold")
        yield terminal.line(self._summary() + "\n", "dim")
        yield from sweep_text.screen(self._swept, screen.max_width)
        yield from map(terminal.note, self.notes)

    def _repr_html_(self) -> str:
        from oddsmith.report.page import fragment_html

        return fragment_html(self._title, self._blocks())

    def _index(self, setting: Mapping[str, Any]) -> int:
        for index, row in enumerate(self.rows):
            if row.params == setting:
                return index
        raise InputError(f"{setting} is not a point of the sweep, as {self.rows[0].params} is.")

    def _summary(self) -> str:
        points = f"{len(self.rows):,} point{'s' * (len(self.rows) != 1)}"
        reused = f" ({self.reused:,} saved from before)" if self.reused else ""
        method = method_text(self._study, self.trials, self.engine)
        return f"{points}{reused}, {method}, {sum(self.seconds.values()):.2f} s"

    def _blocks(self) -> "list[ReportBlock]":
        from oddsmith.analyses.sweep.page import sweep_blocks
        from oddsmith.report.page import Callout

        opening = [text for text in (self._question, f"{self._summary()}.") if text]
        return [*opening, *map(Callout, self.notes), *sweep_blocks(self._swept)]


def sweep(
    model: ModelSource,
    /,
    params: Mapping[str, Any] | None = None,
    *,
    lower: GoalSpecs = None,
    higher: GoalSpecs = None,
    trials: int | None = None,
    exact: bool = False,
    maximize: str | None = None,
    minimize: str | None = None,
    together: bool = False,
    opposed: bool = False,
    bots: Bots | None = None,
    keep_state: bool = False,
    seed: int = 0,
    engine: Literal["auto", "native", "python"] = "auto",
    threads: int | None = None,
    cluster: str | None = None,
    fresh: bool = False,
    define: Mapping[str, str | Define] | None = None,
    max_states: int = Question.max_states,
    max_seconds: float = Limits.seconds,
    max_depth: int = Limits.depth,
    max_memory: int | None = None,
    **more_params: Any,
) -> Sweep:
    """Measure a model at every combination of the values that are given.

        sweep(cycle, copies=range(2, 8), hand_size=[4, 5], lower="lost.peak", higher="distinct")

    A parameter varies if it is given a list, a range, or text such as "0..1:0.05". `lower` and
    `higher` name the goals, with a dict for weights. `trials` are for each point, and `exact`
    solves each, as `solve` does. Finished points are saved and used again, unless `fresh`.
    """
    wishes = read_wishes(lower, higher)
    if exact and trials is not None:
        raise InputError("Give either trials or exact, not both.")
    if not exact:
        trials = DEFAULT_TRIALS if trials is None else trials
        trials = checks.whole_number("trials", trials, 1, MOST_TRIALS)
    study = prepared_study(
        model,
        {**(params or {}), **more_params},
        exact=exact,
        maximize=maximize,
        minimize=minimize,
        together=together,
        opposed=opposed,
        bots=bots,
        keep_state=keep_state,
        engine=engine,
        threads=threads,
        cluster=cluster,
        define=define,
        seed=seed,
        max_states=max_states,
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    grid = grid_of(study.varied, trials)
    started = time.perf_counter()
    with (
        study.evaluator() as evaluator,
        progress_bar("trials" if trials else "points") as show,
    ):
        resuming, unit = ResumableSweep(evaluator, trials or 0, reuse=not fresh), trials or 1
        points = resuming.evaluate(
            grid.points(), lambda done, total: show(int(done * unit), total * unit)
        )
    if all(point.error for point in points):
        where = sweep_text.setting(SweepData(grid, points, ()), 0)
        raise ModelError(f"Every point failed. At {where}: {points[0].error}")
    compiling = evaluator.seconds["compile"]
    seconds = {"compile": compiling, "run": time.perf_counter() - started - compiling}
    swept = SweepData(grid, points, wishes)
    return Sweep(study, swept, trials, seconds, [*resuming.notes], resuming.reused)
