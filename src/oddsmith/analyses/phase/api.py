"""Where a model's behaviour changes in kind."""

import dataclasses
import math
import os
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from rich.console import Console, ConsoleOptions, RenderableType

from oddsmith.analyses.phase import text as phase_text
from oddsmith.analyses.shared import checks
from oddsmith.analyses.shared.studying import Study, method_text, prepared_study
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Define, parameter_type, split_assignments
from oddsmith.errors import InputError
from oddsmith.report import terminal, wording
from oddsmith.report.progress import progress_bar
from oddsmith.report.text import printable
from oddsmith.studies.phase.probe import Axis, Probe
from oddsmith.studies.phase.search import Transitions, search
from oddsmith.studies.points import Evaluator
from oddsmith.studies.ranges import Span, Varied

if TYPE_CHECKING:
    from oddsmith.report.page import ReportBlock
    from oddsmith.report.theme import Chart

_TRIALS_BY_AXES = {1: 2000, 2: 300}
_FEWEST_TRIALS, _MOST_TRIALS = 50, 10**8
_MOST_SIZES = 8


class Phases:
    """The `critical` points, each with `params` and `error`. It draws itself in a notebook."""

    def __init__(self, study: Study, found: Transitions, evaluator: Evaluator, trials: int) -> None:
        self.critical, self.metric = found.critical, found.roles.metric
        self.seconds = evaluator.seconds
        self.notes = phase_text.notes(found, evaluator.notes)
        self._found, self._seed, self._engine = found, study.job.seed, evaluator.engine
        self._question = study.job.model.question
        self._title = phase_text.title(study.job.model.name, found, study.fixed)
        self._verdict = phase_text.verdict(found, study.fixed)
        self._summary = (
            f"{len(found.points):,} points, at least {method_text(study, trials, self._engine)}, "
            f"{sum(self.seconds.values()):.2f} s"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "critical": [dataclasses.asdict(each) for each in self.critical],
            "metric": self.metric,
            "verdict": self._verdict,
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
        }

    def chart(self) -> "Chart":
        """An Altair chart: a curve for each size, or for two parameters a map."""
        from oddsmith.analyses.phase.charts import phase_chart

        return phase_chart(self._found, printable(self._title))

    def save_chart(self, path: str | os.PathLike[str]) -> None:
        """Write `chart()` as a .png or an .svg file."""
        from oddsmith.report.theme import save_chart

        save_chart(self.chart(), checks.checked_destination(path, ".png", ".svg"))

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the findings and the chart as one HTML file, which needs no network."""
        from oddsmith.report.page import save_page

        save_page(self._title, self._blocks(), checks.checked_destination(path, ".html", ".htm"))

    def __repr__(self) -> str:
        return terminal.as_text(self)

    def __rich_console__(self, _: Console, screen: ConsoleOptions) -> Iterator[RenderableType]:
        yield terminal.line(self._title, "bold")
        yield terminal.line(self._summary + "\n", "dim")
        yield phase_text.terminal_table(self._found)
        yield terminal.line("\n" + self._verdict)
        yield from map(terminal.note, self.notes)

    def _repr_html_(self) -> str:
        from oddsmith.report.page import fragment_html

        return fragment_html(self._title, self._blocks())

    def _blocks(self) -> "list[ReportBlock]":
        from oddsmith.analyses.phase.charts import phase_chart
        from oddsmith.report.page import Callout, ReportTable

        opening = [text for text in (self._question, f"{self._summary}.", self._verdict) if text]
        table = ReportTable(*phase_text.table(self._found), text_columns=0)
        return [*opening, *map(Callout, self.notes), phase_chart(self._found), table]


def phase(
    model: ModelSource,
    /,
    params: Mapping[str, Any] | None = None,
    *,
    metric: str | None = None,
    size: Mapping[str, Any] | str | None = None,
    payoff: str | None = None,
    trials: int | None = None,
    seed: int = 0,
    bots: Bots | None = None,
    keep_state: bool = False,
    engine: str = "auto",
    threads: int | None = None,
    cluster: str | None = None,
    define: Mapping[str, str | Define] | None = None,
    max_seconds: float = Limits.seconds,
    max_depth: int = Limits.depth,
    max_memory: int = Limits.megabytes,
    **more_params: Any,
) -> Phases:
    """Find where a metric changes in kind, over one or two parameters.

        phase(laboratory, labs=(0, 1), metric="endless", size={"limit": [500, 2000, 8000]})

    A range is "0..1" or a pair. `size` names the parameter that caps or scales a trial, with the
    values to compare. `payoff` names the metric that colours the finite side of a map. `trials` is
    for each point of the first look; the points near a transition get more.
    """
    params = {**(params or {}), **more_params}
    if isinstance(size, str):
        size = split_assignments([size], "--size limit=500,2000,8000")
    size_name = _size_name(size, params)
    study = prepared_study(
        model,
        {**params, **(size or {})},
        bots=bots,
        keep_state=keep_state,
        engine=engine,
        threads=threads,
        cluster=cluster,
        define=define,
        seed=seed,
        max_seconds=max_seconds,
        max_depth=max_depth,
        max_memory=max_memory,
    )
    axes = [_axis(study, name) for name in study.varied if name != size_name]
    if len(axes) not in _TRIALS_BY_AXES:
        given = f"not {len(axes)}" if axes else "and none has one"
        raise InputError(f"Give one or two parameters a range, as in share=0..1, {given}.")
    sizes = _sizes(size_name, study.varied.get(size_name)) if size_name else []
    trials = _TRIALS_BY_AXES[len(axes)] if trials is None else trials
    trials = checks.whole_number("trials", trials, _FEWEST_TRIALS, _MOST_TRIALS)
    with study.evaluator() as evaluator, progress_bar("trials") as on_progress:
        found = search(
            Probe(evaluator, axes, size_name, sizes, trials), metric, payoff, on_progress
        )
    return Phases(study, found, evaluator, trials)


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
