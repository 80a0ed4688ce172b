"""The parameters at which a model reaches its targets."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import budgeted
from oddsmith.analyses.shared.options import Field, Option, count
from oddsmith.analyses.shared.result import Measured
from oddsmith.analyses.shared.sizing import TrialCounts, studied
from oddsmith.analyses.shared.studying import Study, method_text, prepared_study, study_options
from oddsmith.analyses.tune import pacing, text
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import LogUse, ModelSource
from oddsmith.engines.models.parameters import Typed
from oddsmith.engines.sample.log_figures import figures_among, is_log_figure
from oddsmith.errors import InputError
from oddsmith.notes import Note
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import Heading, ReportBlock
from oddsmith.report.policy.columns import value_json
from oddsmith.report.progress import progress_bar
from oddsmith.report.text import printable
from oddsmith.studies.figures import metric_named
from oddsmith.studies.points import Evaluator
from oddsmith.studies.ranges import Span
from oddsmith.studies.tune.pacing import PacingCell, is_pacing_table, read_pacing
from oddsmith.studies.tune.search import FEWEST_TRIALS, MOST_TRIALS, Search, TuneData
from oddsmith.studies.tune.space import Space
from oddsmith.studies.tune.targets import Target, read_targets

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

DEFAULT_TRIALS, TRIALS_OF_LOGS = 100_000, 4000  # A trial that keeps a log is long.
_RUNS_A_PARAMETER = 15  # About how many times the trials of the check a search takes.
_EXAMPLES = 8
_TRIALS = Field("Trials to check", example=str(DEFAULT_TRIALS))
_TARGET = Option(
    'A mean to reach: win=0.75, turns=8..12 or "day(level>=10)<=7". Or a pacing table: FILE.csv.',
    "METRIC=VALUE",
    gather=list,
    field=Field("Targets", "words", "win>=0.75 turns=8..12"),
)


class Tuning(Measured):
    """`params` is the answer if `reached`, and otherwise the nearest setting.

    `result["win"].mean` is measured there, on trials that had no part in choosing it.
    The nearest whole number counts as `reached`, and is not `on_target` if it is known to miss.
    The values of the parameters in `no_effect` are arbitrary.
    """

    def __init__(
        self,
        study: Study,
        space: Space,
        evaluator: Evaluator,
        tuned: TuneData,
        cells: Sequence[PacingCell] = (),
        table_notes: Sequence[Note] = (),
    ) -> None:
        # Notes on the figures at other settings, such as their outliers, do not concern this one.
        notes = [*table_notes, *text.notes(tuned), *tuned.answer.notes]
        super().__init__(study.job, tuned.answer.metrics or {}, evaluator.seconds, notes)
        self.params, self.reached = tuned.answer.params, tuned.reached
        self.on_target = all(verdict.on_target for verdict in tuned.verdicts)
        self.no_effect = tuned.no_effect
        self._study, self._space, self._tuned, self._engine = study, space, tuned, evaluator.engine
        self._cells = cells
        ranges = {name: _range_text(each) for name, each in study.varied.items()}
        self._title = wording.call_text(study.job.model.name, study.job.params | ranges)

    def __getitem__(self, name: str) -> Any:
        found = metric_named(self._tuned.answer, name) if isinstance(name, str) else None
        return super().__getitem__(name) if found is None else found

    def to_json(self) -> dict[str, Any]:
        answer = self._tuned.answer
        return {
            "params": text.params_json(self.params),
            "reached": self.reached,
            "on_target": self.on_target,
            "no_effect": self.no_effect,
            "metrics": metrics_json(self.metrics),
            "targets": {
                each.target.name: {
                    "low": value_json(each.target.low),
                    "high": value_json(each.target.high),
                    "miss": value_json(each.target.miss(answer)),
                    "reached": each.reached,
                    "on_target": each.on_target,
                }
                for each in self._tuned.verdicts
            },
            "summary": " ".join([text.headline(self._tuned), *self._sentences()]),
            "engine": self._engine,
            "trials": answer.trials,
            "seed": self._study.job.seed,
            "seconds": self.seconds,
            "notes": self.notes,
            **self._extent_json(),
        }

    def _whole_chart(self, *_: "Chart") -> "Chart":
        from oddsmith.analyses.tune.charts import tuning_figure

        return tuning_figure(self._tuned, self._space, self._charts(), printable(self._title))

    def _charts(self) -> list["Chart"]:
        from oddsmith.analyses.tune.charts import tuning_charts

        single = [each.target for each in self._tuned.verdicts if not each.target.slack]
        fits = pacing.fit_charts(self._tuned, self._cells)
        return fits + tuning_charts(self._tuned, self._space, single)

    def _sentences(self) -> list[str]:
        fit = [pacing.fit_sentence(self._tuned, self._cells)] if self._cells else []
        return [*fit, *text.findings(self._tuned)]

    def _brief(self, width: int) -> Iterator[RenderableType]:
        if self._cells:
            yield terminal.table(pacing.fit_table(self._tuned, self._cells))
            yield from self._findings()
        else:
            yield from super()._brief(width)

    def _method(self) -> str:
        count, trials = len(self._tuned.tried), self._tuned.answer.trials
        checked = f"checked on {trials:,} fresh trials, " if trials else ""
        how = method_text(self._study, None, self._engine)
        return f"{count:,} setting{'s' * (count != 1)} tried, {checked}{how}"

    def _headline(self) -> str:
        return f"on {self._tuned.answer.trials:,} trials. {text.headline(self._tuned)}"

    def _what_is_missing(self) -> str:
        return "It is the nearest of the settings tried so far, and there may be a better one."

    def _findings(self) -> Iterator[RenderableType]:
        yield terminal.line("\n" + text.headline(self._tuned), "bold")
        yield from map(terminal.line, self._sentences())

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.report.metrics.sections import metric_blocks

        fitted = {each.target.name for each in self._cells}
        rest = {name: each for name, each in self.metrics.items() if name not in fitted}
        heading = Heading(f"Every metric at {text.setting_text(self.params)}")
        return [
            Heading(text.headline(self._tuned)),
            *self._sentences(),
            *self._charts(),
            *([pacing.fit_table(self._tuned, self._cells)] if self._cells else []),
            *([heading, *metric_blocks(rest, {})] if rest else []),
        ]


def tune(
    model: ModelSource,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option(
            "The parameters that may change, and those that are fixed.",
            "[name=low..high | name=a,b,c | name=value]...",
        ),
    ] = None,
    *,
    target: Annotated[
        Mapping[str, float | str | tuple[float | None, float | None]]
        | str
        | os.PathLike[str]
        | Sequence[str]
        | None,
        _TARGET,
    ] = None,
    trials: Annotated[
        int | None,
        count("To check the answer on, if not 100,000 (4,000 for a log).", field=_TRIALS),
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
    define: options.Defines = None,
    max_states: options.MaxStates = Question.max_states,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: Annotated[int | None, options.MEMORY] = None,
    **more_params: Any,
) -> Tuning:
    """Find the parameters at which the means of a model's metrics reach their targets.

        tune(battle, attackers=range(1, 61), defenders=20, target={"win": 0.75}).params

    A parameter that may change is a range, a list, or "0.0..1.0" for any real number between.
    A target is a number, or `(low, high)` with None for an open end. `target` may also be a
    text such as "win>=0.75", or a list of them. The answer is checked on `trials` fresh trials.
    For a model that returns a log, a target may be "day(level>=10)=7", "gold(day=7)=500", or
    the file of a pacing table. With `exact`, each setting is solved, and a goal is given
    as in `solve`. `time`, such as "30s", runs as many trials as fit in it.
    """
    targets, cells, notes = _all_targets(target)
    names = [each.name for each in targets]
    figures = figures_among(names)
    # Counting every day of a log at every setting would take longer than the trials.
    log = LogUse(figures, "dropped" if all(map(is_log_figure, names)) else "counted")
    if exact and trials is not None:
        raise InputError("--exact runs no trials. Leave out either --exact or --trials.")
    if trials is not None:
        trials = checks.whole_number("trials", trials, FEWEST_TRIALS, MOST_TRIALS)
    given, budget = budgeted(model, {**(params or {}), **more_params}, time, trials=trials)
    study = prepared_study(model, given, log, **study_options(locals()))
    space = Space(study.varied)

    def work(trials: int) -> Tuning:
        search = Search(evaluator, space, targets, trials or DEFAULT_TRIALS, bool(figures))
        return budget.result(
            search.run, partial(Tuning, study, space, evaluator, cells=cells, table_notes=notes)
        )

    runs = _RUNS_A_PARAMETER * max(1, len(space.free))
    usual = TRIALS_OF_LOGS if figures else DEFAULT_TRIALS
    counts = TrialCounts(trials, usual, FEWEST_TRIALS, MOST_TRIALS, runs)
    diagonal = zip(*(cycle(axis.spaced(_EXAMPLES)) for axis in space.axes))
    examples = [space.params(each) for each in islice(diagonal, _EXAMPLES)]
    with study.evaluator() as evaluator, progress_bar():
        return studied(work, Tuning._headline, evaluator, examples, counts, budget)


def _all_targets(given: object) -> tuple[list[Target], list[PacingCell], list[Note]]:
    """Those that are typed, and those of pacing tables, with the notes from reading those."""
    items = given if isinstance(given, list | tuple) else [given]
    if not (files := [each for each in items if is_pacing_table(each)]):
        return read_targets(given), [], []
    read = [read_pacing(Path(str(each))) for each in files]
    cells = [cell for own, _ in read for cell in own]
    typed = [each for each in items if each not in files]
    targets = [each.target for each in cells] + (read_targets(typed) if typed else [])
    if twice := [name for name, count in Counter(it.name for it in targets).items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice. Give it once.")
    return targets, cells, [note for _, own in read for note in own]


def _range_text(varied: Any) -> Typed:
    if isinstance(varied, Span):
        return Typed(f"{varied.low}..{varied.high}")
    items = varied.items
    if isinstance(items, range) and items.step == 1:
        return Typed(f"{items[0]}..{items[-1]}")
    shown = items if len(items) <= 6 else [items[0], items[1], Typed("…"), items[-1]]
    return Typed(",".join(map(text.value_text, shown)))


_PURPOSE = "Find the setting that reaches your targets. Give a range to whatever may change."
ANALYSIS = Analysis(tune, Tab("Tune", "Find the setting", _PURPOSE, needs_range=True))
