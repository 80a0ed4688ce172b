"""Where a model's behaviour changes in kind."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.phase import text as phase_text
from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import budgeted
from oddsmith.analyses.shared.options import Field, Option, count
from oddsmith.analyses.shared.result import Result
from oddsmith.analyses.shared.sizing import TrialCounts, studied
from oddsmith.analyses.shared.studying import Study, method_text, prepared_study, study_options
from oddsmith.compiler.contract import Limits
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import LogUse, ModelSource
from oddsmith.engines.models.parameters import parameter_type, split_assignments
from oddsmith.engines.sample.log_figures import figures_among
from oddsmith.errors import InputError
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import ReportBlock, ReportTable
from oddsmith.report.progress import progress_bar
from oddsmith.report.text import printable
from oddsmith.studies.phase.sampling import Axis, GridSampler
from oddsmith.studies.phase.search import Transitions, search, usual_points
from oddsmith.studies.points import Evaluator
from oddsmith.studies.ranges import Span, Varied

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

_TRIALS_BY_AXES = {1: 2000, 2: 300}
_FEWEST_TRIALS, _MOST_TRIALS = 50, 10**8
_MOST_SIZES = 8
_METRIC, _TRIALS = Field("Metric to watch", "metric"), Field("Trials a point", example="automatic")


class Phases(Result):
    """The `critical` points, each with `params` and `error`. It draws itself in a notebook."""

    def __init__(self, study: Study, found: Transitions, evaluator: Evaluator, trials: int) -> None:
        self.critical, self.metric = found.critical, found.roles.metric
        self.seconds = evaluator.seconds
        self.notes = phase_text.notes(found, evaluator.notes)
        self._found, self._seed, self._engine = found, study.job.seed, evaluator.engine
        self._question = study.job.model.question
        self._title = phase_text.title(study.job.model.name, found, study.fixed)
        self._finding = phase_text.verdict(found, study.fixed)
        self._method = (
            f"{len(found.points):,} points, at least {method_text(study, trials, self._engine)}, "
            f"{sum(self.seconds.values()):.2f} s"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "critical": [dataclasses.asdict(each) for each in self.critical],
            "metric": self.metric,
            "verdict": self._finding,
            "engine": self._engine,
            "seed": self._seed,
            "seconds": self.seconds,
            "rows": [
                {"params": each.params, "error": each.error}
                if each.metrics is None
                else {
                    "params": each.params,
                    "trials": each.trials,
                    "metrics": metrics_json(each.metrics),
                }
                for each in self._found.points
            ],
            "notes": self.notes,
            **self._extent_json(),
        }

    def _summary(self) -> str:
        return self._method

    def _verdict(self) -> str:
        return self._finding

    def _brief(self, width: int) -> Iterator[RenderableType]:
        return terminal.laid_out([self._table(), "\n" + self._finding])

    def _sections(self) -> list[ReportBlock]:
        from oddsmith.analyses.phase.charts import phase_chart

        return [phase_chart(self._found), self._table()]

    def _whole_chart(self) -> "Chart":
        from oddsmith.analyses.phase.charts import phase_chart

        return phase_chart(self._found, printable(self._title))

    def _table(self) -> ReportTable:
        header, rows = phase_text.table(self._found)
        return ReportTable(header, rows, text_columns=0)


def phase(
    model: ModelSource,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option("One or two ranges, and any fixed parameters.", "[name=low..high]..."),
    ] = None,
    *,
    metric: Annotated[
        str | None, Option("The metric that shows the change.", "NAME", field=_METRIC)
    ] = None,
    size: Annotated[
        Mapping[str, Any] | str | None,
        Option(
            "The parameter that caps or scales a trial, as in limit=500,2000,8000.",
            "NAME=A,B,C",
            field=Field("Sizes to compare", example="limit=500,2000,8000"),
        ),
    ] = None,
    payoff: Annotated[str | None, Option("The metric for a map's finite side.", "NAME")] = None,
    trials: Annotated[int | None, count("For each point of the first look.", field=_TRIALS)] = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    bots: options.SeatedBots = None,
    keep_state: options.KeepState = False,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    define: options.Defines = None,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: options.MaxMemory = Limits.megabytes,
    **more_params: Any,
) -> Phases:
    """Find where a metric changes in kind, over one or two parameters.

        phase(laboratory, labs=(0, 1), metric="endless", size={"limit": [500, 2000, 8000]})

    A range is "0..1" or a pair. `size` names the parameter that caps or scales a trial, with the
    values to compare. `payoff` names the metric that colours the finite side of a map. `trials` is
    for each point of the first look; the points near a transition get more.
    `time`, such as "30s", runs as many trials as fit in it.
    """
    params, budget = budgeted(model, {**(params or {}), **more_params}, time, trials=trials)
    if isinstance(size, str):
        size = split_assignments([size], "--size limit=500,2000,8000")
    size_name = _size_name(size, params)
    log = LogUse(figures_among(each for each in (metric, payoff) if isinstance(each, str)))
    study = prepared_study(model, {**params, **(size or {})}, log, **study_options(locals()))
    axes = [_axis(study, name) for name in study.varied if name != size_name]
    if len(axes) not in _TRIALS_BY_AXES:
        given = f"not {len(axes)}" if axes else "and none has one"
        raise InputError(f"Give one or two parameters a range, as in share=0..1, {given}.")
    sizes = _sizes(size_name, study.varied.get(size_name)) if size_name else []
    if trials is not None:
        trials = checks.whole_number("trials", trials, _FEWEST_TRIALS, _MOST_TRIALS)

    def work(trials: int) -> Phases:
        found = search(GridSampler(evaluator, axes, size_name, sizes, trials), metric, payoff)
        return Phases(study, found, evaluator, trials)

    def headline(result: Phases) -> str:
        return f"on {len(result._found.points):,} points. {result._finding}"

    runs = usual_points(axes, len(sizes))
    counts = TrialCounts(trials, _TRIALS_BY_AXES[len(axes)], _FEWEST_TRIALS, _MOST_TRIALS, runs)
    with study.evaluator() as evaluator, progress_bar():
        examples = GridSampler(evaluator, axes, size_name, sizes, 0).examples()
        return studied(work, headline, evaluator, examples, counts, budget)


def _size_name(size: Mapping[str, Any] | None, params: Mapping[str, Any]) -> str | None:
    if size is None:
        return None
    if not isinstance(size, Mapping) or len(size) != 1:
        raise InputError(
            'size names one parameter and its values, as in {"limit": [500, 2000, 8000]}.'
        )
    (name,) = size
    if name in params:
        raise InputError(f"{name} is given both as a parameter and as the size. Give it once.")
    return name


def _numbers(name: str, varied: Varied) -> list[Any]:
    items = [varied.low, varied.high] if isinstance(varied, Span) else varied.items
    for item in items:
        if isinstance(item, bool) or not isinstance(item, Real) or not math.isfinite(item):
            raise InputError(
                f"phase needs numbers for {name}, not {wording.source_text(item)}. "
                "To compare other values, use sweep."
            )
    return sorted(set(items))


def _axis(study: Study, name: str) -> Axis:
    """Of a list or a stepped range only the ends count, since the search picks its own points."""
    varied = study.varied[name]
    values = _numbers(name, varied)
    if len(values) < 2:
        raise InputError(f"The range of {name} holds one value. Widen it, or give {name} alone.")
    if isinstance(varied, Span):
        return Axis(name, varied.low, varied.high, varied.whole)
    takes_fractions = parameter_type(study.job.model, name) is float
    is_whole = all(isinstance(each, int) for each in values) and not takes_fractions
    return Axis(name, values[0], values[-1], is_whole)


def _sizes(name: str, varied: Varied | None) -> list[float]:
    """Two sizes, or the ends of a range, get a third between them."""
    sizes = _numbers(name, varied) if varied else []
    is_whole = all(isinstance(each, int) for each in sizes)
    if len(sizes) == 2 and sizes[0] > 0:
        middle = math.sqrt(sizes[0] * sizes[1])
        sizes = sorted({*sizes, round(middle) if is_whole else middle})
    if not 3 <= len(sizes) <= _MOST_SIZES or sizes[0] <= 0:
        raise InputError(
            f"--size takes from 3 to {_MOST_SIZES} values above 0, each two to four times the "
            f"last, as in {name}=50,200,800."
        )
    return sizes if is_whole else [float(each) for each in sizes]


_PURPOSE = (
    "Find where the game changes in kind. Give a range to one parameter, or to two for a map."
)
ANALYSIS = Analysis(phase, Tab("Phase", "Find the tipping point", _PURPOSE, needs_range=True))
