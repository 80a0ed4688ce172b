"""How a game unfolds over time, from the logs that its model returns."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import Sizing, budgeted
from oddsmith.analyses.shared.options import Field, Option, count
from oddsmith.analyses.shared.result import Result
from oddsmith.analyses.shared.studying import Study, prepared_study, study_options
from oddsmith.analyses.sweep.text import axis_text, value_text
from oddsmith.analyses.timeline import export, tables
from oddsmith.analyses.timeline.findings import condensed, told
from oddsmith.analyses.timeline.words import joined, moment, percent
from oddsmith.compiler.contract import Limits
from oddsmith.engines.models.model import LogUse, ModelSource
from oddsmith.engines.models.parameters import Typed
from oddsmith.engines.sample.log_figures import read_condition
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.notes import Note, listed
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.studies.grid import ParameterGrid, grid_of
from oddsmith.studies.playtest.evidence import MIN_GAMES
from oddsmith.studies.ranges import examples_of
from oddsmith.studies.swept import notes_of
from oddsmith.studies.timeline.findings import findings_of
from oddsmith.studies.timeline.study import TimelineData, follow

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

DEFAULT_TRIALS, MOST_SETTINGS = 2000, 12


class Timeline(Result):
    """Players' courses over time. It draws itself in a notebook, and prints as tables.

    Each of `rows` is a setting, with `params`, `times`, `metrics`, `milestones` and `flows`:
    `rows[0].milestones["level>=10"].time.mean`. `findings` is a list of dicts, as in the JSON.
    """

    def __init__(self, study: Study, grid: ParameterGrid, data: TimelineData, trials: int) -> None:
        self.rows, self.x, self.trials, self.seed = (
            data.courses,
            data.layout.time,
            trials,
            study.job.seed,
        )
        self.engine = "native" if any(it.engine == "native" for it in data.points) else "python"
        self.seconds, self._data = data.seconds, data
        for course in self.rows:
            course.label = _label(course.params)
        self._given = {name: value for name, value in study.fixed.items() if name in study.given}
        self._told = [told(each, data) for each in findings_of(data.layout, self.rows)]
        self.findings = [export.finding_json(each, data, self._given) for each in self._told]
        self._shown = condensed(self._told, data)
        self.notes = [
            *data.layout.notes,
            *_notes(data),
            *data.notes,
            *notes_of(data.points, "settings"),
        ]
        self.bots = [bot.name for bot in study.job.model.bots]
        shown = study.job.params | {name: Typed(axis_text(it)) for name, it in grid.axes.items()}
        self._title = wording.call_text(study.job.model.name, shown)
        self._question = wording.question_text(study.job.model.question, shown)

    def to_json(self) -> dict[str, Any]:
        return {
            "engine": self.engine,
            "trials": self.trials,
            "seed": self.seed,
            "bots": self.bots,
            "seconds": self.seconds,
            **self._extent_json(),
            "x": self.x,
            "rows": [export.row_json(each, self._given) for each in self.rows],
            "findings": self.findings,
            "notes": self.notes,
        }

    def save_table(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each setting and time. A workbook also has milestones and flows."""
        path = checks.checked_destination(path, ".csv", ".xlsx")
        write_atomically(path, export.table_file(self._data, self._told, path.suffix.lower()))

    def _summary(self) -> str:
        players = wording.counted(self.trials, "player") + " a setting" * (len(self.rows) > 1)
        bots = "" if "bots" in self.rows[0].params else wording.bots_text(self.bots)
        engine = wording.ENGINE_NAMES[self.engine]
        return f"{players}, seed {self.seed}, {engine}{bots}, {sum(self.seconds.values()):.2f} s"

    def _verdict(self) -> str:
        return tables.headline(self._data)

    def _brief(self, width: int) -> Iterator[RenderableType]:
        yield terminal.line(self._verdict(), "bold")
        yield from tables.screen(self._data, self._shown, width)

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.analyses.timeline.page import timeline_blocks

        return timeline_blocks(self._data, self._shown)

    def _whole_chart(self) -> "Chart":
        from oddsmith.analyses.timeline.page import whole_chart

        return whole_chart(self._data, self._shown, self._title)

    def _metric_chart(self, metric: str) -> "Chart":
        from oddsmith.analyses.timeline.page import chart_named

        return chart_named(self._data, self._told, metric)


def _label(params: Mapping[str, Any]) -> str:
    """A word such as CASUAL speaks for itself, and a number needs its name."""
    return " ".join(
        f"{name}={value_text(value)}"
        if isinstance(value, int | float | None)
        else value_text(value)
        for name, value in params.items()
    )


def _notes(data: TimelineData) -> Iterator[Note]:
    unit = data.layout.time
    if uneven := [each for each in data.courses if not each.attendance.is_even]:
        until = "until a silence that lasts to the end shows that the player has quit"
        until = until if any(it.loses_players for it in uneven) else "even after the log ends"
        yield Note(
            "uneven_times",
            f"Entries fall at uneven times. Each player keeps the values last logged, {until}.",
        )
    if left := [
        f"{percent(it.playing[-1])} at {moment(unit, it.times[-1])}"
        + f" ({it.label})" * bool(it.label)
        for it in data.courses
        if it.loses_players
    ]:
        yield Note(
            "unequal_lengths",
            f"Some logs end early, and each {unit}'s figures cover those still playing: "
            f"{joined(left)}. Totals of sources and sinks cover everyone.",
        )
    if data.courses[0].players < MIN_GAMES:
        yield Note(
            "few_trials",
            f"Most findings need at least {MIN_GAMES} players, and were not looked for.",
            "Raise --trials.",
        )
    if rest := tables.uncharted(data):
        yield Note(
            "fields_omitted",
            f"No room to show {listed(rest)}.",
            "--csv has every field.",
            flag="--csv",
        )


def timeline(
    model: ModelSource,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option("Several values are overlaid, as in kind=casual,whale.", "[name=values]..."),
    ] = None,
    *,
    milestone: options.Milestones = None,
    x: Annotated[
        str | None,
        Option("The log's time, if not day, turn or the like.", "FIELD", field=Field("Time field")),
    ] = None,
    trials: Annotated[
        int | None,
        count("Players at each setting, if not 2,000.", field=Field("Players", example="2000")),
    ] = None,
    time: options.Time = None,
    bots: options.SeatedBots = None,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    define: options.Defines = None,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: options.MaxMemory = Limits.megabytes,
    **more_params: Any,
) -> Timeline:
    """Follow many players through a model that returns a log: a list of records.

        timeline(diary, kind=list(Kind), milestone="gold>=1000").findings

    A parameter that is given several values is overlaid, and so are several `bots` in a game for
    one player. Levels and ranks are milestones already, and `milestone` adds more. `x` names the
    field that holds the time. `trials` are the players at each setting, or else as many as fit
    in a `time` such as "30s".
    """
    asked = {text: read_condition(text) for text in checks.texts("milestone", milestone)}
    if not isinstance(x, str | None):
        raise InputError(f"x names the log's time field, not {x!r}. A parameter x goes in params.")
    if trials is not None:
        trials = checks.whole_number("trials", trials, 1, MOST_TRIALS)
    given, budget = budgeted(model, {**(params or {}), **more_params}, time, trials=trials)
    study = prepared_study(model, given, LogUse(series="kept"), **study_options(locals()))
    if study.job.model.keeps_state:
        raise InputError(
            "This script is one long run, and a timeline follows many players, each from the "
            "start. Write a function that plays one, and returns a list of records."
        )
    grid = grid_of(study.varied, trials) if study.varied else ParameterGrid({})
    if len(points := grid.points()) > MOST_SETTINGS:
        raise InputError(
            f"That is {len(points):,} settings, and a chart has room for {MOST_SETTINGS}. Give "
            'fewer values, or sweep them, as in: oddsmith sweep … --milestone "level>=10"'
        )
    examples = {name: examples_of(each) for name, each in study.varied.items()}

    def work(trials: int) -> Timeline:
        started = perf_counter()
        data = follow(study.job, study.method, examples, study.given, points, trials, x, asked)
        data.seconds["run"] = perf_counter() - started - data.seconds["compile"]
        return Timeline(study, grid, data, trials)

    with progress_bar():
        if budget.seconds:
            most = MOST_TRIALS // len(points)
            return budget.sized(Sizing("trials", work, Timeline._verdict, MIN_GAMES, most))
        return work(trials or DEFAULT_TRIALS)


def _command(
    model: str,
    keywords: dict[str, Any],
    *,
    csv: Annotated[Path | None, options.table_output(".csv")] = None,
    xlsx: Annotated[Path | None, options.table_output(".xlsx")] = None,
) -> Timeline:
    return timeline(model, **keywords)


_PURPOSE = (
    "Follow players over time, in a model that returns a list of records. Give a parameter "
    "several values to overlay them. Once it has run, it follows the sliders."
)
ANALYSIS = Analysis(
    timeline, Tab("Timeline", "Show the timeline", _PURPOSE, is_live=True), _command
)
