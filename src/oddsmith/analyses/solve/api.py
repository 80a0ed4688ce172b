"""Exact answers, and best play."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from oddsmith.analyses.shared import checks
from oddsmith.analyses.shared.result import Measured
from oddsmith.analyses.solve import text
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact import engine
from oddsmith.engines.exact.answers import Answer, Question, Seats
from oddsmith.engines.exact.failures import NoEquilibrium, NotSolvable
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Define
from oddsmith.engines.sample.job import Job
from oddsmith.errors import InputError
from oddsmith.files import write_atomically
from oddsmith.notes import Note
from oddsmith.report import wording
from oddsmith.report.policy import export
from oddsmith.report.policy import mixed as policy_mixed
from oddsmith.report.policy.table import Policy
from oddsmith.report.progress import progress_bar

if TYPE_CHECKING:
    from oddsmith.report.page import ReportBlock
    from oddsmith.report.theme import Chart

POLICY_LIMIT = 10_000
MOST_STATES = 2**31 - 1


class Unsolved(NotSolvable):
    """A reason, and the way to sample the model instead. One that `hides` is left to bots."""

    def __init__(self, reason: str, sampling: str, hides: bool = False) -> None:
        super().__init__(reason)
        self.args = reason, sampling, hides
        self.reason, self.sampling, self.hides = reason, sampling, hides

    def __str__(self) -> str:
        way = "let bots learn it" if self.hides else "sample it"
        return f"{self.reason}\nTo {way} instead:\n  {self.sampling}"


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
        most = MOST_STATES if limit is None else checks.whole_number("limit", limit, 0, 2**63)
        if self._answer.equilibrium:
            return policy_mixed.policy_json(self._answer.equilibrium, most)
        return export.policy_json(self._policies, most)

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
        notes, mixed = list(self.notes), self._answer.equilibrium
        situations = len(mixed.situations) if mixed else sum(len(p.rows) for p in self._policies)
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
        return text.screen(self._asked, self._answer, self._policies)

    def _sections(self) -> "list[ReportBlock]":
        return text.sections(self._asked, self._answer, self._policies)

    def _leading_charts(self) -> "list[Chart]":
        return text.charts(self._answer, self._policies)


def solve(
    model: ModelSource,
    /,
    params: Mapping[str, Any] | None = None,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    together: bool = False,
    opposed: bool = False,
    fractions: bool = False,
    keep_state: bool = False,
    define: Mapping[str, str | Define] | None = None,
    max_states: int = Question.max_states,
    max_memory: int = Question.megabytes,
    max_seconds: float = Limits.seconds,
    max_depth: int = Limits.depth,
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
    """
    limits = checks.checked_limits(max_seconds, max_depth, max_memory)
    question = Question(
        goal=_goal(maximize, minimize),
        maximize=minimize is None,
        seats=_seats(together, opposed),
        fractions=bool(fractions),
        max_states=checks.whole_number("max-states", max_states, 1, MOST_STATES),
        megabytes=limits.megabytes,
    )
    given = {**(params or {}), **more_params}
    job = checks.prepared_job(model, given, define, 0, limits, keep_state=keep_state)
    try:
        with progress_bar("states") as on_progress:
            return Solution(job, question, engine.answer(job, question, on_progress))
    except NotSolvable as error:
        hides, words = isinstance(error, NoEquilibrium), _arguments(model, job, given, define)
        words += ", keep_state=True" * keep_state
        call = f'playtest({words}, bots="learned")' if hides else f"simulate({words})"
        raise Unsolved(str(error), call, hides) from None


def _goal(maximize: str | None, minimize: str | None) -> str | None:
    if maximize is not None and minimize is not None:
        raise InputError("Give either maximize or minimize, not both.")
    goal = maximize if minimize is None else minimize
    if not isinstance(goal, str | None):
        raise InputError(f'A goal is the name of a metric, as in maximize="win", not {goal!r}.')
    return goal


def _seats(together: bool, opposed: bool) -> Seats | None:
    if together and opposed:
        raise InputError("Give either together or opposed, not both.")
    return "together" if together else "opposed" if opposed else None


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
