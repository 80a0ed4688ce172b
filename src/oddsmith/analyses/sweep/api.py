"""A model at every combination of several values of its parameters."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rich.console import RenderableType

from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import budgeted, has_parameter
from oddsmith.analyses.shared.options import Field, Option, count
from oddsmith.analyses.shared.result import Result
from oddsmith.analyses.shared.sizing import TrialCounts, studied
from oddsmith.analyses.shared.studying import Study, method_text, prepared_study, study_options
from oddsmith.analyses.sweep import export
from oddsmith.analyses.sweep import text as sweep_text
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.models.model import LogUse, ModelSource
from oddsmith.engines.models.parameters import Typed
from oddsmith.engines.sample.log_figures import WHEN, figures_among, is_log_figure
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.errors import InputError, ModelError
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.report import live, wording
from oddsmith.report.blocks import ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.report.sheets import as_csv, as_xlsx
from oddsmith.studies.goals import GoalSpecs, read_wishes
from oddsmith.studies.grid import grid_of
from oddsmith.studies.saving import ResumableSweep
from oddsmith.studies.settings import NOT_REACHED, Point
from oddsmith.studies.swept import SweepData

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

DEFAULT_TRIALS, _FEWEST_TRIALS = 10_000, 10
_TRIALS = Field("Trials a point", example=str(DEFAULT_TRIALS))
_FRAME_LIBRARIES = ("pandas", "polars")


class Sweep(Result):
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
            **self._extent_json(),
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
        columns, keys = export.columns(self._swept), len(self._swept.grid.axes)
        is_csv = path.suffix.lower() == ".csv"
        write_atomically(path, as_csv(columns) if is_csv else as_xlsx({"Sweep": columns}, keys))

    def _brief(self, width: int) -> Iterator[RenderableType]:
        return sweep_text.screen(self._swept, width)

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.analyses.sweep.page import sweep_blocks

        return sweep_blocks(self._swept)

    def _whole_chart(self) -> "Chart":
        return self._metric_chart(None)

    def _metric_chart(self, metric: str | None) -> "Chart":
        from oddsmith.analyses.sweep.page import whole_chart

        return whole_chart(self._swept, self._title, metric)

    def _what_is_missing(self) -> str:
        left = sum(row.error == NOT_REACHED for row in self.rows)
        return (
            f"It lacks {left:,} of the {len(self.rows):,} points, and compares only the rest. "
            "The same command goes on from those that were saved."
        )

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


def _goal(label: str, more: str = "") -> Option:
    field = Field(label, "metrics")
    return Option(f"{label}.{more}", "METRIC[=WEIGHT]", gather=list, panel="Goals", field=field)


def sweep(
    model: ModelSource,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option("As in copies=2..7 hand_size=4,5 labs=0..1:0.05.", "[name=values]..."),
    ] = None,
    *,
    lower: Annotated[
        GoalSpecs, _goal("Less is better", " For a list: NAME.mean, NAME.peak, NAME.last.")
    ] = None,
    higher: Annotated[GoalSpecs, _goal("More is better")] = None,
    milestone: Annotated[
        str | Sequence[str] | None,
        Option(
            'Also measure when a log meets "level>=10", or a figure such as "gold(day=7)".',
            "CONDITION",
            gather=lambda texts: [*map(Typed, texts)],
            field=Field("Milestones", "words", "level>=10 gold(day=7)"),
        ),
    ] = None,
    trials: Annotated[
        int | None, count("Trials at each point, if not 10,000.", field=_TRIALS)
    ] = None,
    time: options.Time = None,
    exact: options.Exact = False,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    together: options.Together = False,
    opposed: options.Opposed = False,
    bots: options.SeatedBots = None,
    keep_state: options.KeepState = False,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    fresh: Annotated[bool, Option("Use no saved points.")] = False,
    define: options.Defines = None,
    max_states: options.MaxStates = Question.max_states,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: Annotated[int | None, options.MEMORY] = None,
    **more_params: Any,
) -> Sweep:
    """Measure a model at every combination of the values that are given.

        sweep(cycle, copies=range(2, 8), hand_size=[4, 5], lower="lost.peak", higher="distinct")

    A parameter varies if it is given a list, a range, or text such as "0..1:0.05". `lower` and
    `higher` name the goals, with a dict for weights. `trials` are for each point, and `exact`
    solves each, as `solve` does. Finished points are saved and used again, unless `fresh`.
    `time`, such as "30s", runs as many trials as fit in it.
    For a model that returns a log, `milestone` adds figures, as "level>=10" or "gold(day=7)" do.
    """
    wishes = read_wishes(lower, higher)
    if exact and trials is not None:
        raise InputError("Give either trials or exact, not both.")
    if trials is not None:
        trials = checks.whole_number("trials", trials, 1, MOST_TRIALS)
    is_flag = isinstance(milestone, list) and any(isinstance(each, Typed) for each in milestone)
    if milestone is not None and not is_flag and has_parameter(model, "milestone"):
        more_params["milestone"], milestone = milestone, None  # As it was before the option came.
    asked = [
        it if is_log_figure(it) else f"{WHEN}({it})" for it in checks.texts("milestone", milestone)
    ]
    log = LogUse(figures_among([*(each.name for each in wishes), *asked]))
    given, budget = budgeted(model, {**(params or {}), **more_params}, time, trials=trials)
    study = prepared_study(model, given, log, **study_options(locals()))
    grid = grid_of(study.varied, None if exact else trials or DEFAULT_TRIALS)
    settings, started = grid.points(), perf_counter()
    is_in_rounds = bool(budget.seconds) and not exact  # Saved points would upset their timing.

    def result_of(resuming: ResumableSweep, trials: int, points: list[Point]) -> Sweep:
        if all(point.error for point in points):
            where = sweep_text.setting(SweepData(grid, points, ()), 0)
            raise ModelError(f"Every point failed. At {where}: {points[0].error}")
        compiling = evaluator.seconds["compile"]
        seconds = {"compile": compiling, "run": perf_counter() - started - compiling}
        swept = SweepData(grid, points, wishes)
        return Sweep(study, swept, trials or None, seconds, [*resuming.notes], resuming.reused)

    def work(trials: int) -> Sweep:
        resuming = ResumableSweep(evaluator, trials, reuse=not (fresh or is_in_rounds))
        tell = None if is_in_rounds else partial(_tell, len(settings))
        measure = partial(resuming.evaluate, settings, tell)
        return budget.result(measure, partial(result_of, resuming, trials))

    most = MOST_TRIALS // len(settings)
    counts = TrialCounts(trials, DEFAULT_TRIALS, _FEWEST_TRIALS, most, runs=len(settings))
    with study.evaluator() as evaluator, progress_bar():
        return studied(work, None, evaluator, settings, counts, budget)


def _tell(total: int, point: Point, done: int) -> None:
    def words() -> str:
        where = " ".join(f"{k}={sweep_text.value_text(v)}" for k, v in point.params.items())
        outcome = wording.first_sentence(point.metrics) if point.metrics else "the model failed."
        return f"{done:,} of {total:,} points. At {where}, {outcome}"

    live.so_far(words)


def _command(
    model: str,
    keywords: dict[str, Any],
    *,
    csv: Annotated[Path | None, options.table_output(".csv")] = None,
    xlsx: Annotated[Path | None, options.table_output(".xlsx")] = None,
) -> Sweep:
    return sweep(model, **keywords)


_PURPOSE = "Try every combination. Give a range such as 2..7 or 0..1:0.05, or a list such as 4,5."
ANALYSIS = Analysis(sweep, Tab("Sweep", "Run the sweep", _PURPOSE, needs_range=True), _command)
