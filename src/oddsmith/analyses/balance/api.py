"""`balance`: each item's worth in play, a verdict on it, and its fair cost."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.balance import patching, text
from oddsmith.analyses.balance.figures import Figures
from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import Sizing, budgeted
from oddsmith.analyses.shared.options import Field, Option
from oddsmith.analyses.shared.result import Result
from oddsmith.compiler.contract import GOAL, Limits
from oddsmith.engines.bots.lineup import Bots, with_bots
from oddsmith.engines.bots.python_driver import fields_of
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Define, bind_arguments, bind_defines
from oddsmith.engines.sample.backend import Backend, ThreadBackend
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError, suggestion
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.report import live, terminal, wording
from oddsmith.report.blocks import Heading, ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.studies.balance.items import Items, items_of
from oddsmith.studies.balance.pairs import PlayContext
from oddsmith.studies.balance.study import BalanceData, BalanceStudy
from oddsmith.studies.balance.watching import Sightings, results_of, watched
from oddsmith.studies.ranges import first_setting, split_varied

_LEAST_EFFORT = 0.02
_LEADING = 2


class Balance(Result):
    """`items` has a dict for each item, strongest first, and `patch` one for each changed cell."""

    def __init__(self, job: Job, figures: Figures, context: PlayContext) -> None:
        self._job, self._figures = job, figures
        self.items, self.patch = figures.items_json(), figures.patch_json()
        self.findings = list(text.findings(figures))
        self.games, self.seconds = context.played, dict(context.seconds)
        self.notes = [*text.notes(figures), *figures.data.notes]
        self._title = wording.call_text(job.model.name, job.params)
        self._question = wording.question_text(job.model.question, job.params)

    def __getitem__(self, name: str) -> dict[str, Any]:
        by_name = {each["name"]: each for each in self.items}
        if name not in by_name:
            raise InputError(f"There is no item {name!r}. {suggestion(str(name), by_name)}")
        return by_name[name]

    def save_patch(self, path: str | os.PathLike[str]) -> None:
        """Write a copy of the items' table, with the patch's changes."""
        patching.check_destination(self._figures.data.items, Path(path), self._job.model.files)
        write_atomically(Path(path), self._patched_table()[1])

    def _patched_table(self) -> tuple[Path, bytes]:
        data, given = self._figures.data, self._job.model.tables.changes
        return patching.patched(data.items, data.prices.patch if data.prices else [], given)

    def to_json(self) -> dict[str, Any]:
        return {
            **{"engine": self._figures.data.engine, "games": self.games, "seed": self._job.seed},
            **{"seconds": self.seconds, "bots": self._figures.bots},
            **{"items": self.items, "patch": self.patch, "findings": self.findings},
            **self._figures.more_json(),
            "notes": list(self.notes),
            **self._extent_json(),
        }

    def _summary(self) -> str:
        engine = wording.ENGINE_NAMES[self._figures.data.engine]
        how = f"seed {self._job.seed}, {engine}{wording.bots_text(self._figures.bots)}"
        return f"{self.games:,} games, {how}, {sum(self.seconds.values()):.0f} s"

    def _verdict(self) -> str:
        """With the first findings, since a page shows this ahead of its notes."""
        first = (each["text"] for each in self.findings[:_LEADING])
        return " ".join([self._headline(), *first])

    def _headline(self) -> str:
        return text.headline(self._figures)

    def _what_is_missing(self) -> str:
        return "Its intervals are wider, and fair costs may be missing."

    def _sections(self) -> Sequence[ReportBlock]:
        from oddsmith.analyses.balance.charts import charts_of

        sentences = [each["text"] for each in self.findings[_LEADING:]]
        return [*sentences, *charts_of(self._figures), *self._tables(sys.maxsize)]

    def _brief(self, width: int) -> Iterator[RenderableType]:
        yield terminal.line(self._headline())
        yield from (terminal.line(each["text"]) for each in self.findings)
        yield from terminal.laid_out(self._tables(text.MOST_ROWS))

    def _tables(self, most_rows: int) -> Iterator[ReportBlock]:
        yield Heading("Items")
        yield from text.item_table(self._figures, most_rows)
        yield from text.patch_section(self._figures)
        yield Heading("The bots")
        yield text.bots_sentence(self._figures)


def balance(
    model: ModelSource,
    /,
    params: options.Params = None,
    *,
    items: Annotated[
        str | None,
        Option(
            "Which items: a table, a variable, a class or a decision.", "NAME", field=Field("Items")
        ),
    ] = None,
    cost: Annotated[
        str | None,
        Option(
            "The columns that add up to a cost.",
            "COLUMN[+COLUMN…]",
            field=Field("Cost", example="gold+wood"),
        ),
    ] = None,
    patch: Annotated[
        str | os.PathLike[str] | None,
        Option("Write a copy of the table with fair costs, and check it.", "PATH", Path),
    ] = None,
    bots: Annotated[
        Bots | None,
        Option(
            "For all seats, or one a seat, if not learned.", "BOT,…", field=Field("Bots", "bots")
        ),
    ] = None,
    maximize: Annotated[
        str | None,
        Option(
            "In place of winning, what all seats want more of.",
            "METRIC",
            field=Field("Maximize", "metric"),
        ),
    ] = None,
    minimize: Annotated[
        str | None,
        Option("Or what they want less of.", "METRIC", field=Field("Minimize", "metric")),
    ] = None,
    effort: Annotated[
        float | None,
        Option(
            "Multiply the work by this, such as 0.1 or 4.",
            "X",
            float,
            field=Field("Effort", example="1"),
        ),
    ] = None,
    time: options.Time = None,
    define: options.Defines = None,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: options.MaxMemory = Limits.megabytes,
    **more_params: Any,
) -> Balance:
    """Measure what each of a game's cards or items is worth, by playing with and without it.

    With `cost`, the columns that it names are a price, and each item gets a fair one. `patch` is
    where to write a copy of the items' table with those, which is then checked on fresh games.
    """
    params, budget = budgeted(model, {**(params or {}), **more_params}, time, effort=effort)
    effort = 1.0 if effort is None else checks.checked_effort(effort)
    checks.check_engine(engine)
    checks.check_define(define)
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    context = _context(engine, checks.thread_count(threads), cluster)
    job = _job_of(model, params, bots, checks.checked_seed(seed), limits)
    job, seen, found = _watched(job, bots, engine, items, cost, (maximize, minimize, define or {}))
    if patch is not None:
        patching.check_destination(found, Path(patch), job.model.files)
    study = BalanceStudy(job, found, context, tuple(params), has_usual_bots=bots is None)

    def result_of(data: BalanceData) -> Balance:
        figures = Figures(data, maximize or minimize, minimize is not None, seen.is_won)
        return Balance(job, figures, context)

    def on_verdicts(data: BalanceData) -> None:
        if found.table and found.cost_columns:
            live.so_far(lambda: result_of(data)._headline(), is_milestone=True)

    def work(effort: float) -> Balance:
        return budget.result(lambda: study.run(effort, patch is not None, on_verdicts), result_of)

    with progress_bar():
        sizing = Sizing("effort", work, Balance._headline, _LEAST_EFFORT, checks.MOST_EFFORT)
        result = budget.sized(sizing) if budget.seconds else work(effort)
    if patch is not None:
        result.save_patch(patch)
        if not result.patch:
            unchanged = Note(
                "empty_patch", "The patch changes nothing: no fair cost called for it."
            )
            result.notes = [*result.notes, unchanged]
    return result


def measured_worths(
    model: str,
    params: Mapping[str, Any],
    seed: int,
    threads: int | None,
    *,
    items: str | None = None,
    bots: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    effort: float = 1.0,
) -> tuple[dict[str, tuple[float, float]], list[Note]]:
    """For an economy's column: each worth with its margin, and the warnings. It tries no costs."""
    context = _context("auto", checks.thread_count(threads), None)
    job = _job_of(model, params, bots, seed, Limits())
    job, seen, found = _watched(job, bots, "auto", items, None, (maximize, minimize, {}))
    found.cost_columns = []
    study = BalanceStudy(job, found, context, tuple(params), has_usual_bots=bots is None)
    data = study.run(checks.checked_effort(effort), False, lambda data: None)
    result = Balance(job, Figures(data, maximize or minimize, bool(minimize), seen.is_won), context)
    worths = {
        each["name"]: (worth["value"], worth["ci95"][1] - worth["value"])
        for each in result.items
        if (worth := each["worth"])["ci95"]
    }
    return worths, [each for each in result.notes if each.is_warning]


def _watched(
    job: Job,
    bots: Bots | None,
    engine: str,
    items: str | None,
    cost: str | None,
    goal: tuple[str | None, str | None, Mapping[str, str | Define]],
) -> tuple[Job, Sightings, Items]:
    """A few games show which items there are, and whether anybody chooses."""
    seen = watched(job := replace(job, defines=_goal_of(job, *goal)))
    found = items_of(job.model, seen, items, cost)
    if bots is None and (engine == "python" or not seen.offered):
        job = replace(job, model=with_bots(job.model, "random"))
    return job, seen, found


def _context(engine: str, threads: int, cluster: str | None) -> PlayContext:
    backend: Backend = (local := ThreadBackend(threads))
    if cluster is not None:
        from oddsmith.engines.remote.backend import DaskBackend

        backend = DaskBackend(cluster)
    return PlayContext(backend, local, engine, {"compile": 0.0, "train": 0.0, "run": 0.0})


def _job_of(
    source: ModelSource, params: Mapping[str, Any], bots: Bots | None, seed: int, limits: Limits
) -> Job:
    model = checks.with_state(load_model(source, first_setting(params)), False, bots or "learned")
    checks.refuse_humans(model := with_bots(model, bots or "learned"))
    fixed, varied = split_varied(model, params)
    if varied:
        raise InputError(f"balance takes one setting. Give {next(iter(varied))} a single value.")
    return Job(model, bind_arguments(model, fixed), {}, seed, limits)


def _goal_of(
    job: Job, maximize: str | None, minimize: str | None, define: Mapping[str, str | Define]
) -> dict[str, Define]:
    if maximize is not None and minimize is not None:
        raise InputError("Give --maximize or --minimize, not both.")
    if (name := maximize or minimize) is None:
        if not {"winner", "winners", "payoffs"} & set(fields_of(results_of(job))):
            raise InputError(
                "The model returns no winner, winners or payoffs.",
                "Return one of those, or say what the players want, with --maximize or --minimize.",
            )
        return {}
    if callable(expression := define.get(name)):
        own: Define = expression
        return {GOAL: own if maximize else lambda result: -own(result)}
    if expression is None:
        result = results_of(job)
        names = list(fields := fields_of(result)) or ["value"]
        if name not in names:
            raise InputError(f"The model returns no metric {name!r}. {suggestion(name, names)}")
        read = f"[{name!r}]" if isinstance(result, dict) else f".{name}" if fields else ""
        expression = f"result{read}"
    return bind_defines(job.model, {GOAL: f"{'' if maximize else '-'}float({expression})"})


_PURPOSE = "Which item is too strong or too weak, and what should it cost?"
ANALYSIS = Analysis(balance, Tab("Balance", "Weigh the items", _PURPOSE))
