"""`compare`: two versions of a model on the same random numbers, and what changed between them."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.compare import export, text
from oddsmith.analyses.compare.study import FEWEST_TRIALS, Compared, CompareStudy, Request
from oddsmith.analyses.compare.versions import split_target, versions_of
from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import Sizing, budgeted
from oddsmith.analyses.shared.options import Field, Option, OptionTexts, count
from oddsmith.analyses.shared.requiring import read_requirements
from oddsmith.analyses.shared.result import Result
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.sample.cost import round_count
from oddsmith.engines.sample.log_figures import read_figure
from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.report import live, terminal, wording
from oddsmith.report.blocks import ReportBlock
from oddsmith.report.progress import progress_bar
from oddsmith.studies.settings import StudyMethod

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart


class Comparison(Result):
    """`changes` has a dict for each metric, largest first, as in the JSON.

    `result["win"]` is one of them, or any of `figures`, as in `result["winner[0]"]`.
    """

    def __init__(self, request: Request, seconds: Mapping[str, float], found: Compared) -> None:
        self._found, self._goal = found, request.method.exact
        self.trials, self.seed, self.bots = found.trials, request.seed, found.bots
        self.changes = export.changes_json(found)
        self.figures = list(map(export.gap_json, found.gaps))
        self.findings, self.items = export.findings_json(found), export.items_json(found)
        self.seconds, self.notes, self._verdicts = dict(seconds), text.notes(found), found.verdicts
        old, new = (each.label for each in found.versions)
        given = {k: v for each in found.outlines for k, v in each.given.items()}
        setting = f", with {wording.call_text('', given)[1:-1]}" * bool(given)
        self._title = f"From {old} to {new}{setting}"

    def __getitem__(self, name: str) -> dict[str, Any]:
        known = {it["figure"]: it for it in self.figures} | {
            it["metric"]: it for it in self.changes
        }
        if name not in known:
            raise InputError(f"There is no figure {name!r}. {suggestion(str(name), known)}")
        return known[name]

    def to_json(self) -> dict[str, Any]:
        found, saving = self._found, text.saving(self._found)
        return {
            **{"changes": self.changes, "figures": self.figures},
            **{"findings": self.findings, "measures": export.measures_json(found)},
            **({} if found.items is None else {"items": self.items}),
            "pairing": saving and {"figure": saving[0].figure.name, "saving": saving[1]},
            **export.versions_json(found),
            **{"trials": self.trials, "seed": self.seed, "bots": self.bots},
            **{"seconds": self.seconds, "notes": list(self.notes)},
            **self._requirements_json(),
            **self._extent_json(),
        }

    def _summary(self) -> str:
        spent = f"{sum(self.seconds.values()):.2f} s"
        if goal := self._goal:
            wish = "highest" if goal.maximize else "lowest"
            play = f", with best play for the {wish} {goal.goal}" * bool(goal.goal)
            return f"Both solved exactly{play}, {spent}"
        engines = dict.fromkeys(wording.ENGINE_NAMES[it.engine] for it in self._found.measured)
        how = f"seed {self.seed}, {' and '.join(engines)}{wording.bots_text(self.bots)}"
        return f"{wording.counted(self.trials or 0, 'paired trial')}, {how}, {spent}"

    def _verdict(self) -> str:
        return text.headline(self._found)

    def _what_is_missing(self) -> str:
        return "The metrics are compared in full, but not the findings or the items."

    def _remarks(self) -> list[str]:
        return [*text.differences(self._found), *filter(None, [text.pairing_sentence(self._found)])]

    def _sections(self) -> Sequence[ReportBlock]:
        from oddsmith.analyses.compare.charts import charts_of

        found = self._found
        return [*self._remarks(), *charts_of(found), *text.sections(found, sys.maxsize)]

    def _brief(self, width: int) -> Iterator[RenderableType]:
        yield from map(terminal.line, (self._verdict(), *self._remarks()))
        yield from terminal.laid_out(text.sections(self._found, text.MOST_ROWS))
        yield from [""] * bool(self.notes)

    def _metric_chart(self, metric: str) -> "Chart":
        from oddsmith.analyses.compare.charts import gap_chart

        own = text.by_metric(self._found.gaps)[self[metric]["metric"]]
        rows = [
            text.row_of(it)
            for it in own
            if it.figure.is_chance == text.leading(own).figure.is_chance
        ]
        return gap_chart(rows, metric, "Change" + ", in points" * rows[0].is_chance)


def compare(
    old: ModelSource,
    new: ModelSource | None = None,
    /,
    params: Annotated[
        Mapping[str, Any] | None,
        Option("The new version, and the parameters of both.", "[NEW] [name=value]..."),
    ] = None,
    *,
    against: Annotated[
        str | None, Option("Compare the model with itself at this git revision.", "REVISION")
    ] = None,
    require: options.Require = None,
    milestone: Annotated[
        str | Sequence[str] | None,
        Option(
            'Also compare a figure of a log, as in "level>=10" or "gold(day=7)".',
            "CONDITION",
            gather=list,
            field=Field("Milestones", "words", "gold>=1000"),
        ),
    ] = None,
    items: Annotated[
        str | bool | None,
        Option(
            "Also say which items' worths moved. NAME is as in balance.",
            "[NAME]",
            lambda name: name or True,
            may_be_bare=True,
        ),
    ] = None,
    bots: Annotated[
        Bots | None,
        Option(
            "For all seats, or one a seat, if not learned or search.",
            "BOT,…",
            field=Field("Bots", "bots", example="automatic"),
        ),
    ] = None,
    trials: Annotated[
        int | None,
        count(
            "For each version, if not as suits their speed.",
            field=Field("Trials", example="automatic"),
        ),
    ] = None,
    time: options.Time = None,
    exact: Annotated[
        bool, Option("Solve both versions.", panel=options.PLAY, field=Field("Exact", "switch"))
    ] = False,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    together: options.Together = False,
    opposed: options.Opposed = False,
    keep_state: options.KeepState = False,
    seed: options.Seed = 0,
    engine: options.Engine = "auto",
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    define: options.Defines = None,
    max_states: options.MaxStates = Question.max_states,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    max_memory: Annotated[int | None, options.MEMORY] = None,
    **more_params: Any,
) -> Comparison:
    """Play two versions of a model on the same random numbers, and say what changed.

        compare("risk.py", "risk_ties.py")["win"]["gap"]
        compare("game.py", against="HEAD", require="win=45%..55%").passed

    Each version is a function or "file.py:function". With `against`, the one file is the new
    version, and git has the old. A parameter goes to the versions that have it. `require` is
    checked on the new version. `items` is True, or a name as in `balance`.
    """
    given = {**(params or {}), **more_params}
    given, budget = budgeted(old if new is None else new, given, time, trials=trials)
    if max_memory is None:
        max_memory = Question.megabytes if exact else Limits.megabytes
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    question = checks.question(maximize, minimize, together, opposed, max_states, limits)
    _check_method(exact, question, items, bots=bots, trials=trials)
    if trials is not None:
        trials = checks.whole_number("trials", trials, 1, MOST_TRIALS)
    checks.check_engine(engine)
    checks.check_define(define)
    if cluster is not None:
        from oddsmith.engines.remote.cluster import checked_address

        cluster = checked_address(cluster)
    seed, threads = checks.checked_seed(seed), checks.thread_count(threads)
    method = StudyMethod(question if exact else None, None, engine, threads, cluster)
    targets, weigh = read_requirements(require), None
    figures = [
        *map(_figure_named, checks.texts("milestone", milestone)),
        *(it.name for it in targets),
    ]
    if items:
        from oddsmith.analyses.balance.api import balance

        weigh = live.muted()(
            partial(
                balance,
                items=None if items is True else str(items),
                bots=bots,
                seed=seed,
                maximize=maximize,
                minimize=minimize,
                define=define,
                engine=engine,
                threads=threads,
                cluster=cluster,
                max_seconds=max_seconds,
                max_depth=max_depth,
            )
        )
    request = Request(
        given, method, bots, define, seed, limits, keep_state, figures, targets, weigh
    )

    def result_of(found: Compared) -> Comparison:
        found.is_worth_a_chance = question.goal is None
        return Comparison(request, study.seconds, found)

    def tell(found: Compared) -> None:
        live.so_far(partial(text.headline, found), is_milestone=True)

    def work(trials: int | None) -> Comparison:
        return budget.result(partial(study.run, trials, tell), result_of)

    with versions_of(old, new, against, bots) as versions, progress_bar():
        study = CompareStudy(versions, request)
        if exact:
            return budget.limited(partial(work, None))
        if budget.seconds:
            least = round_count(study.usual_trials / 50, FEWEST_TRIALS // 2, MOST_TRIALS)
            return budget.sized(Sizing("trials", work, Comparison._verdict, least, MOST_TRIALS))
        result = work(trials or study.usual_trials)
    if not trials and study.is_costly:
        fact = "A trial of this model is long, so few were run, and small changes may be lost."
        result.notes = [*result.notes, Note("fewer_trials", fact, "For more, use --trials.")]
    return result


def _check_method(exact: bool, question: Question, items: object, **sampling: object) -> None:
    if not isinstance(items, str | bool | None):
        raise InputError(f"items is True or a name, not {items!r}.")
    if not exact and (question.seats or (question.goal and not items)):
        raise InputError(
            "--maximize, --minimize, --together and --opposed say how the players choose under "
            "best play, which needs --exact. Add it, or leave them out."
        )
    for name, value in sampling.items() if exact else ():
        if value is not None:
            raise InputError(f"--exact solves both versions, so it takes no --{name}.")


def _figure_named(milestone: str) -> str:
    """A bare condition stands for the time at which it is first met."""
    read_figure(name := milestone if milestone.endswith(")") else f"when({milestone})")
    return name


class _OfTwoModels(Analysis):
    """The first word after the model is the new version, unless it sets a parameter."""

    def keywords(self, assignments: Sequence[str], texts: OptionTexts) -> dict[str, Any]:
        words = list(assignments)
        models = [it for it in words if "=" not in it or os.path.isfile(split_target(it)[0])][:1]
        for each in models:
            words.remove(each)
        return super().keywords(words, texts) | {"new": next(iter(models), None)}


def _command(model: str, keywords: dict[str, Any]) -> Comparison:
    return compare(model, keywords.pop("new"), **keywords)


_PURPOSE = "What did a change do? Both versions play on the same random numbers."
ANALYSIS = _OfTwoModels(compare, Tab("Compare", "Compare", _PURPOSE), _command)
