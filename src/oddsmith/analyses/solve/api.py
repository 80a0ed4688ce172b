"""Exact answers, and best play."""

import copy
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.console import RenderableType

from oddsmith.analyses.shared import checks, options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.budget import budgeted
from oddsmith.analyses.shared.options import Field, Option, Output
from oddsmith.analyses.shared.result import Measured
from oddsmith.analyses.solve import text
from oddsmith.commands import command_text
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact import engine
from oddsmith.engines.exact.answers import Answer, Question
from oddsmith.engines.exact.failures import NeedsGoal, NoEquilibrium, NotSolvable
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import split_assignments
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.report import wording
from oddsmith.report.blocks import Heading, ReportBlock
from oddsmith.report.policy import export, lookup
from oddsmith.report.policy import mixed as policy_mixed
from oddsmith.report.policy.columns import RowIndices, value_text
from oddsmith.report.policy.table import Policy
from oddsmith.report.progress import progress_bar

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

POLICY_LIMIT = 10_000


class Unsolved(NotSolvable):
    """Its remedy is to sample the model instead. One that `hides` information is left to bots."""

    hides = False

    def advise(self, sampling: str) -> None:
        self.remedy = (
            f"To {'let bots learn it' if self.hides else 'sample it'} instead:\n  {sampling}"
        )


class Solution(Measured):
    """A model's exact metrics, and its best play. It draws itself in a notebook, and prints.

    `result["win"].mean` is the chance of a win, to within `result.error_bound`.
    """

    def __init__(self, job: Job, question: Question, found: Answer) -> None:
        super().__init__(job, found.metrics, found.seconds, found.notes)
        self.states, self.error_bound = found.states, found.error_bound
        self.never_ends = found.never_ends
        self._asked, self._answer = question, found
        self._policies = [Policy(each) for each in found.decisions if len(each.taken)]
        # What a look-up asked for, and the situations that it found.
        self._at: Mapping[str, Any] = {}
        self._rows: dict[Policy, RowIndices] = {}
        self._found = found

    @property
    def decisions(self) -> list[dict[str, Any]]:
        """For each `choose`, how often each option is best and what taking it costs."""
        if self._answer.equilibrium:
            return policy_mixed.decisions_json(self._answer.equilibrium)
        return [export.decision_json(policy) for policy in self._policies]

    def policy(self, limit: int | None = None) -> list[dict[str, Any]]:
        """A dict for each situation, with its `state` and its `best` option, commonest first.

        In a model with `sees`, it has `sees` and each option's `probability` instead.
        """
        most = (
            checks.MOST_STATES if limit is None else checks.whole_number("limit", limit, 0, 2**63)
        )
        if self._found.equilibrium:
            return policy_mixed.policy_json(self._found.equilibrium, most)
        if self._rows:
            found = (export.json_rows(policy, rows[:most]) for policy, rows in self._rows.items())
            return sorted(chain(*found), key=lambda each: -(each["visits"] or 0))[:most]
        return export.policy_json(self._policies, most)

    def lookup(self, at: Mapping[str, Any] | None = None, /, **more: Any) -> list[dict[str, Any]]:
        """The situations of `policy()` in which these variables have these values.

            result.lookup(dice=[1, 2, 5, 5, 6], rerolls=3)[0]["best"]

        A name such as "scores[0]" goes in the dict `at`. A model with `sees` is looked up by that.
        """
        return self._narrowed({**(at or {}), **more}).policy()

    def _narrowed(self, at: Mapping[str, Any]) -> "Solution":
        """A copy that lists only the situations with these values."""
        if not (self._policies or self._answer.equilibrium):
            raise InputError("The model makes no decision, so there is no situation to look up.")
        narrow = copy.copy(self)
        narrow._at = at = {name: lookup.value_of(name, each) for name, each in at.items()}
        if at and (mixes := self._answer.equilibrium):
            narrow._found = replace(self._answer, equilibrium=lookup.matching_mixes(mixes, at))
        elif at:
            narrow._rows = lookup.matching_rows(self._policies, at, self._answer.alike)
        return narrow

    def _examples(self) -> dict[str, str]:
        """For each variable that a situation is looked up by, its commonest value."""
        if (mixes := self._answer.equilibrium) and mixes.situations:
            return {lookup.SEES: value_text(mixes.situations[0].sees, True)}
        return {
            name: value_text(column.values[column.codes[policy.commonest(1)[0]]], True)
            for policy in self._policies
            for name, column in policy.columns.items()
        }

    def save_policy(self, path: str | os.PathLike[str]) -> None:
        """Write every situation, its best option and the cost of each option as a .csv file."""
        path = checks.checked_destination(path, ".csv")
        if self._answer.equilibrium:
            write_atomically(path, policy_mixed.policy_csv(self._answer.equilibrium))
            return
        if not self._policies:
            raise InputError(f"The model makes no decision, so there is no policy for {path}.")
        write_atomically(path, export.policy_csv(self._policies))

    def to_json(self) -> dict[str, Any]:
        notes, mixed = list(self.notes), self._found.equilibrium
        listed = self._rows.values() or [each.rows for each in self._policies]
        situations = len(mixed.situations) if mixed else sum(map(len, listed))
        if situations > POLICY_LIMIT:
            notes.append(
                Note(
                    "policy_cut",
                    f"The policy lists the {POLICY_LIMIT:,} commonest of {situations:,} "
                    "situations.",
                    "For all, add --policy OUT.csv, or in Python call policy() or save_policy().",
                    flag="--policy",
                )
            )
        return {
            "states": self.states,
            "error_bound": self.error_bound,
            "never_ends": self.never_ends,
            "seconds": self.seconds,
            "metrics": metrics_json(self.metrics),
            **({"equilibrium": policy_mixed.equilibrium_json(mixed)} if mixed else {}),
            "decisions": self.decisions,
            "policy": self.policy(POLICY_LIMIT),
            "notes": notes,
        }

    def _method(self) -> str:
        return self._long_run + text.method(self._answer)

    def _findings(self) -> Iterator[RenderableType]:
        if self._at:
            return text.on_screen(text.looked_up(self._asked, self._found, self._at, self._rows))
        return text.screen(self._asked, self._answer, self._policies)

    def _sections(self) -> list[ReportBlock]:
        first = text.looked_up(self._asked, self._found, self._at, self._rows) if self._at else []
        rest = text.sections(self._asked, self._answer, self._policies)
        return [*first, Heading("The whole game"), *rest] if first else rest

    def _whole_chart(self, *_: "Chart") -> "Chart":
        return super()._whole_chart(*text.charts(self._answer, self._policies))


def solve(
    model: ModelSource,
    /,
    params: options.Params = None,
    *,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    together: options.Together = False,
    opposed: options.Opposed = False,
    fractions: Annotated[
        bool, Option("Also give each mean as a fraction.", field=Field("Fractions", "switch"))
    ] = False,
    time: options.TimeLimit = None,
    keep_state: options.KeepState = False,
    define: options.Defines = None,
    max_states: options.MaxStates = Question.max_states,
    max_memory: options.MaxMemory = Question.megabytes,
    max_seconds: options.MaxSeconds = Limits.seconds,
    max_depth: options.MaxDepth = Limits.depth,
    **more_params: Any,
) -> Solution:
    """Work out a model's metrics exactly, and the best option at each `choose`.

        solve(battle, attackers=30, defenders=20)["win"].mean
        solve(pig, minimize="turns").save_policy("pig.csv")

    `model`, its parameters and `define` are as in `simulate`. Seat 0 wants the mean of the metric
    that `maximize` or `minimize` names. Other seats play `together` with it, or are `opposed`.
    A game of two rivals needs no goal if it returns `winner` or `payoffs`. A model with `sees` is
    solved for an equilibrium. With `keep_state`, the figures are those of a pass in a long run.
    `max_memory` is in MB, and `max_seconds` is the time from one roll, draw or choice to the next.
    With `time`, such as "30s", it gives up after that long.
    """
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    question = checks.question(maximize, minimize, together, opposed, max_states, limits)
    question = replace(question, fractions=bool(fractions))
    given, budget = budgeted(model, {**(params or {}), **more_params}, time)
    job = checks.prepared_job(model, given, define, 0, limits, keep_state=keep_state)
    try:
        with progress_bar():
            return budget.limited(lambda: Solution(job, question, engine.answer(job, question)))
    except NotSolvable as error:
        hides, words = isinstance(error, NoEquilibrium), _arguments(model, job, given, define)
        words += ", keep_state=True" * keep_state
        call = f'playtest({words}, bots="learned")' if hides else f"simulate({words})"
        unsolved = Unsolved(str(error), place=error.place)
        unsolved.hides = hides
        unsolved.advise(call)
        raise unsolved from None


def _arguments(
    model: ModelSource, job: Job, params: Mapping[str, Any], define: Mapping[str, Any] | None
) -> str:
    def source(values: Mapping[str, Any]) -> str:
        pairs = (f"{name!r}: {wording.source_text(value)}" for name, value in values.items())
        return f"{{{', '.join(pairs)}}}"

    arguments = [job.model.name if callable(model) else repr(os.fspath(model))]
    arguments += [source(params)] if params else []
    arguments += [f"define={source(define)}"] if define else []
    return ", ".join(arguments)


_POLICY = Output(
    "Write every situation as .csv.", panel=options.PLAY, save="save_policy", endings=(".csv",)
)


_AT = Option(
    "Show best play where a variable has this value. Repeat it for more.",
    "NAME=VALUE",
    gather=partial(split_assignments, example='--at "dice=[1,2,5,5,6]"'),
    panel=options.PLAY,
)


def _command(
    model: str,
    keywords: dict[str, Any],
    *,
    policy: Annotated[Path | None, _POLICY] = None,
    at: Annotated[Mapping[str, Any] | None, _AT] = None,
) -> Solution:
    try:
        found = solve(model, **keywords)
        return found._narrowed(at) if at else found
    except NeedsGoal:
        if not policy:
            raise
        raise InputError(
            "--policy needs a goal. Add --maximize METRIC or --minimize METRIC."
        ) from None
    except Unsolved as error:
        words = ["oddsmith", "playtest" if error.hides else "run", model]
        words += [f"{name}={typed}" for name, typed in keywords["params"].items()]
        words += ["--bots", "learned"] * error.hides + ["--keep-state"] * ("keep_state" in keywords)
        for name, typed in keywords.get("define", {}).items():
            words += ["--define", f"{name}={typed}"]
        for name in filter(keywords.__contains__, ("max_seconds", "max_depth")):
            words += [options.flag_of(name), str(keywords[name])]
        error.advise(command_text(words))
        raise


_TAB = Tab("Best play", "Solve", "The exact odds, and the best option at each decision.")
ANALYSIS = Analysis(solve, _TAB, _command)
