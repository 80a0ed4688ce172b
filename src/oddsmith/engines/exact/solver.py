"""The exact engine's main loop: explore, solve the graph so far, and stop when it is enough.

A graph is enough when it is complete, or when its unexplored states could not move any figure by
more than a tolerance. The graph grows fourfold between checks. If a shortcut proves unsound, it is
switched off and the search starts again.
"""

import dataclasses
import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oddsmith.compiler.backend.workspace import MEGABYTE
from oddsmith.engines.exact import bounds, goals, policy, pooling, size
from oddsmith.engines.exact.answers import Answer, Question, Seats
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.failures import (
    NotSolvable,
    ShortcutFailed,
    TooLarge,
    error_of,
    is_fatal,
)
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.growth import without_overflow
from oddsmith.engines.exact.hidden.equilibrium import HiddenGame, Mixed
from oddsmith.engines.exact.kernels import stepping
from oddsmith.engines.exact.long_run import LongRun, passes_deep
from oddsmith.engines.exact.measuring import BoundedMetric, Measurer
from oddsmith.engines.exact.parallel import meanwhile
from oddsmith.engines.exact.runtime import ModelRuntime
from oddsmith.engines.exact.summarising import Summaries
from oddsmith.engines.exact.terminals import TerminalColumn, columns_of, misplaced_logs
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.results import grouped
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.tally import ColumnName
from oddsmith.errors import InputError, ModelError
from oddsmith.notes import Note, listed, warning

# A model with an end to its states is seldom cut short, as a whole graph gives more.
_FIRST_CHECK, _FIRST_CHECK_IF_WHOLE_IS_BETTER = 20_000, 2_000_000
_FIRST_CHECK_IF_HIDDEN, _MOST_IF_HIDDEN = 250_000, 2_000_000
_NEGLIGIBLE, _TOLERABLE = 1e-14, 1e-7
_NODES_BEFORE_RENAMING = 10_000  # It slows each step, and needs a new start.
_NODES_WORTH_A_THREAD = 50_000
_WIDE, _NARROWER = 200, 0.9
_LIKELY_ENOUGH = 1e12
# A long run that still meets new states after so many passes most likely keeps a total.
_DEEPEST_LONG_RUN, _STATES_A_PASS = 10_000, 1000


class _Play(NamedTuple):
    """Best play, with the parts that other threads may still be working out."""

    strategy: goals.Strategy
    error_of_value: Callable[[], float]
    situations: Callable[[], list[policy.Situations]] | None  # Only for a whole graph.


class Solver:
    def __init__(
        self, machine: ModelRuntime, question: Question, report: Callable[[int], None], model: Model
    ) -> None:
        self._model = model
        self._machine, self._question, self._report = machine, question, report
        self._labels = machine.model.program.labels.texts
        self._summaries = Summaries(machine, question.fractions)
        most_states, most_bytes = question.max_states, question.megabytes * MEGABYTE
        # Each state is then far more work, so a refusal has to come sooner.
        if machine.model.hides or model.keeps_state:
            most_states = min(most_states, max(_MOST_IF_HIDDEN, most_states // 5))
        self._explorer = Explorer(machine, most_states, most_bytes, not question.fractions)
        self._explorer.keeps_state = model.keeps_state
        self._runaway: str | None = None  # Why the last answer failed, if values kept growing.

    def solve(self) -> Answer:
        while True:
            try:
                with np.errstate(all="ignore"):  # An overflow ends up in a bound, and is refused.
                    return self._attempt()
            except ShortcutFailed:
                continue

    def _attempt(self) -> Answer:
        explorer, question = self._explorer, self._question
        if self._machine.model.origins:  # Other values may now stand for their classes.
            self._summaries.forget()
        explorer.begin()
        chooses = self._machine.model.program.notes.chooses
        until = _FIRST_CHECK_IF_WHOLE_IS_BETTER if chooses or question.fractions else _FIRST_CHECK
        until = _FIRST_CHECK_IF_HIDDEN if self._machine.model.hides else until
        goal_checked, next_count = not chooses, size.NODES_BEFORE_COUNTING
        frontier = widest = 0
        while explorer.explored < explorer.nodes:
            try:
                stops = explorer.explore(until, self._summaries.provide)
            except TooLarge:
                if found := self._answer(_TOLERABLE):
                    return found
                raise ModelError(self._runaway) if self._runaway else self._too_large() from None
            for stop in filter(is_fatal, stops):
                raise error_of(stop, self._machine.limits)
            self._report(explorer.nodes)
            is_large = explorer.nodes > _NODES_BEFORE_RENAMING and not self._model.keeps_state
            if is_large and self._machine.begin_renaming():
                raise ShortcutFailed
            if explorer.nodes > next_count:
                next_count *= 6
                if least := size.least_states(explorer):
                    raise self._too_large(
                        f"random plays show that it has over {_roughly(least)} states, and there "
                        f"is room for {_roughly(explorer.capacity)} (--max-states, --max-memory)"
                    )
            if not goal_checked and explorer.header[stepping.TERMINALS]:
                goal_checked, graph = True, without_overflow(explorer.graph())
                if question.goal is not None:
                    goals.goal_column(question.goal, graph, self._columns(graph))
                elif not self._machine.model.hides:
                    goals.obvious_goal(question, self._machine, graph, self._columns(graph))
            before, frontier = frontier, explorer.nodes - explorer.explored
            widest = max(widest, frontier)
            if explorer.explored == until < explorer.nodes:
                # While a wide frontier narrows, the graph will most likely soon be whole.
                is_closing = _WIDE < frontier < min(before, _NARROWER * widest)
                if is_closing and not self._model.keeps_state:
                    widest = 0
                elif found := self._answer(_NEGLIGIBLE):
                    return found
                if self._model.keeps_state:
                    self._refuse_endless_state()
                until *= 4
        explorer.finish()
        if found := self._answer(_TOLERABLE):
            return found
        if self._runaway:
            raise ModelError(self._runaway)
        for stop in explorer.stops().values():
            raise error_of(stop, self._machine.limits)
        raise NotSolvable("The model has no end of states, and its means do not settle.")

    def _columns(self, graph: Graph) -> dict[ColumnName, TerminalColumn]:
        columns, goal = columns_of(graph, self._labels, self._model), (self._question.goal or "", 0)
        if goal in columns and columns[goal].is_pooled and len(graph.choices):
            raise InputError(f"{goal[0]!r} has many values a game, so it cannot be the goal.")
        if goal in columns and columns[goal].is_count:
            columns[goal] = pooling.with_zeros(columns[goal], graph)
        return columns

    def _answer(self, tolerance: float) -> Answer | None:
        """None if the unexplored states could change a figure by more than `tolerance` of it."""
        with ExitStack() as joins:
            return self._answer_from(without_overflow(self._explorer.graph()), tolerance, joins)

    def _answer_from(self, graph: Graph, tolerance: float, joins: ExitStack) -> Answer | None:
        machine, is_whole = self._machine, not len(graph.unknown)
        threads = joins if is_whole and len(graph) > _NODES_WORTH_A_THREAD else None
        hidden = self._runaway = None
        if machine.model.hides and len(graph.choices):
            hidden = HiddenGame(self._explorer, graph, self._question)
            if hidden.lost > tolerance:
                return None
        if len(graph.unknown) and not len(graph.terminals):
            return None
        columns = self._columns(graph)
        if misplaced := misplaced_logs(columns, machine.model.channels):
            raise machine.close(misplaced)
        strategy, seats, play = None, None, None
        mixed = hidden.solve(columns, self._summaries) if hidden else None
        if len(graph.choices) and not mixed:
            if not len(graph.terminals):
                raise ModelError("However it is played, the game never ends.")
            tabulate = partial(policy.situations_at, self._explorer, graph, graph.choices)
            situations = meanwhile(tabulate, threads)
            strategy, seats = goals.strategy_for(self._question, machine, graph, columns)
            of_value = partial(bounds.error_of_value, strategy, self._summaries.error)
            play = _Play(strategy, meanwhile(of_value, threads), situations if is_whole else None)
            if not strategy.uncertainty <= tolerance * max(1.0, abs(strategy.play.values[0])):
                if strategy.is_growing:
                    self._runaway = (
                        f"There is no best play to be found: {strategy.goal!r} grows without "
                        "limit, and what play is worth depends on how long it may go on. Give "
                        "the game a turn limit, or cap the value."
                    )
                return None
        long_run = start = None
        if self._model.keeps_state:
            long_run = LongRun(graph, self._summaries.error, tolerance)
            if (start := long_run.start) is None:
                return None
        weights = (strategy or mixed or graph).weights
        # Best play leaves most states unvisited.
        chain = MarkovChain(graph.first, graph.targets, weights, only_from_start=bool(strategy))
        flow = Flow(graph, chain, self._summaries.error, bool(mixed), start)
        if flow.unexplored > tolerance:
            return None
        columns = pooling.counted(columns, flow)
        measurer = Measurer(flow, columns, machine.model.channels, self._labels)
        measured = {
            name: pooling.pooled(each, columns[name], flow) if columns[name].is_pooled else each
            for name, each in measurer.measure().items()
            if not name[1] or each.metric.applies > _LIKELY_ENOUGH * flow.unexplored
        }
        for name, each in measured.items():
            if math.isinf(each.shortfall):
                self._runaway = (
                    f"The mean of {bounds.label(name)!r} is infinite: as far as play was followed, "
                    "its values grow at least as fast as their chances shrink. Sampling would "
                    "not settle either. Cap it, or return whether it passes some amount."
                )
                return None
        singles = [each for (_, position), each in measured.items() if not position]
        if any(m.shortfall > tolerance * max(1.0, abs(m.metric.mean or 0)) for m in singles):
            return None
        notes = self._notes(flow, measured)
        if long_run and long_run.classes > 1:
            notes.append(
                warning(
                    "several_long_runs",
                    f"a long run settles for good in one of {long_run.classes:,} ways. The "
                    "figures are the mean over all of them, and any one run may be far from "
                    "that.",
                )
            )
        if self._question.fractions and (not mixed or mixed.fractions):
            notes += self._add_fractions(measurer, measured, mixed, long_run)
        found = self._assembled(flow, measured, play, mixed, seats, notes)
        if not mixed:
            return found
        return dataclasses.replace(
            found,
            seats=mixed.seats,
            notes=[*notes, *mixed.notes],
            equilibrium=mixed.equilibrium,
        )

    def _assembled(
        self,
        flow: Flow,
        measured: dict[ColumnName, BoundedMetric],
        play: _Play | None,
        mixed: Mixed | None,
        seats: Seats | None,
        notes: list[Note],
    ) -> Answer:
        of_play, value, decisions = 0.0, 0.0, []
        if play:
            strategy = play.strategy
            if play.situations:
                situations = play.situations()
            else:
                known = policy.known_choices(flow, strategy)
                situations = policy.situations_at(self._explorer, flow.graph, known)
            decisions = [policy.decisions_of(each, flow, strategy) for each in situations]
            of_play = bounds.error_of_choices(flow, strategy, play.error_of_value())
            value = float(strategy.play.values[0])
        elif mixed:
            of_play, value = mixed.error, mixed.equilibrium.value
        metrics = {n: bounds.bounded(n, each, of_play, value) for n, each in measured.items()}
        of_ending = float(flow.errors[flow.chain.stuck > 0].sum()) + flow.unexplored
        error = max([of_ending, of_play, *(each.error_bound or 0.0 for each in metrics.values())])
        states = len(flow.graph) + self._summaries.states
        goal = play.strategy.goal if play else None
        alike = self._machine.classes.merged() if decisions else []
        notes = [*notes, _alike_note(alike)] if alike else notes
        return Answer(
            in_natural_order(grouped(metrics), self._model.counts),
            states,
            error,
            flow.never_ends,
            seats,
            decisions,
            {},
            notes,
            None,
            goal,
            of_ending + of_play / max(1.0, abs(value)),
            alike,
        )

    def _notes(self, flow: Flow, measured: dict[ColumnName, BoundedMetric]) -> list[Note]:
        notes = []
        if flow.unexplored > 1e-25:
            notes.append(
                Note(
                    "unexplored",
                    f"Plays with a total chance of {flow.unexplored:.1g} were not followed to "
                    "their end. The error bound takes their values to be within those that "
                    "were seen.",
                )
            )
        notes += _spread_notes(measured)
        if flow.never_ends and len(flow.graph.choices):
            notes.append(
                Note(
                    "never_ends",
                    "In choosing best play, a game that never ends counted as 0 for the goal.",
                )
            )
        if not measured and not flow.never_ends:
            notes.append(
                warning(
                    "no_result", "the model returns no value.", "Return what you want measured."
                )
            )
        return notes

    def _add_fractions(
        self,
        measurer: Measurer,
        measured: dict[ColumnName, BoundedMetric],
        mixed: Mixed | None,
        long_run: LongRun | None,
    ) -> list[Note]:
        from oddsmith.engines.exact.rationals import Fractions, NoFraction

        try:
            known = self._summaries.exact
            start = long_run.exact_start(known) if long_run else None
            fractions = Fractions(measurer, known, mixed.fractions if mixed else None, start)
        except NoFraction as reason:
            return [Note("no_fractions", f"There are no fractions, because {reason}.")]
        for name, each in measured.items():
            if each.metric.mean is not None:
                fraction = fractions.mean(measurer.columns[name])
                metric = dataclasses.replace(each.metric, fraction=fraction)
                measured[name] = dataclasses.replace(each, metric=metric)
        return []

    def _refuse_endless_state(self) -> None:
        most = max(_DEEPEST_LONG_RUN, self._question.max_states // _STATES_A_PASS)
        if passes_deep(self._explorer.graph()) > most:
            raise self._too_large(
                f"it still meets new states after {most:,} passes (which rises with --max-states)"
            )

    def _too_large(self, limit: str = "") -> NotSolvable:
        explorer, question = self._explorer, self._question
        if explorer.nodes > explorer.most_nodes or explorer.header[stepping.ASKED] < 0:
            case = "for a long run" if self._model.keeps_state else "with `sees`"
            is_lower = explorer.most_nodes < question.max_states
            share = f"the limit {case}, which rises with " * is_lower
            limit = f"it has more than {explorer.most_nodes:,} states ({share}--max-states)"
        elif not limit:
            limit = f"its states take more than {question.megabytes:,} MB (--max-memory)"
        text = f"The model is too large to solve: {limit}."
        if explorer.header[stepping.ASKED] < 0:
            text += f" One draw alone has {-explorer.header[stepping.ASKED]:,} outcomes."
        text = " ".join([text, *size.causes(explorer)])
        if self._model.keeps_state:
            text += " The state that carries over must be finite, as a running total is not."
        return NotSolvable(text)


def _alike_note(alike: list[list[Any]]) -> Note:
    classes = [f"{first!r} for {listed([*map(repr, rest)], most=4)}" for first, *rest in alike[:3]]
    return Note(
        "cards_alike",
        "Where the rules treat cards alike, the policy shows one for all: "
        f"{'; '.join(classes)}{'; and so on' * (len(alike) > 3)}.",
    )


def _roughly(count: int) -> str:
    unit = 10 ** max(0, len(str(count)) - 2)
    return f"{count // unit * unit:,}"


def _spread_notes(measured: dict[ColumnName, BoundedMetric]) -> list[Note]:
    """One for each metric that has a mean and no sd, at its first such index."""
    notes: dict[str, Note] = {}
    for name, each in measured.items():
        if each.metric.mean is not None and each.metric.sd is None:
            how = "infinite" if each.has_infinite_variance else "too slow to settle"
            notes.setdefault(
                name[0],
                warning(
                    "infinite_variance",
                    f"the variance of {bounds.label(name)!r} is {how}, so it has no sd here. "
                    "Its mean holds, but rests on rare, vast values.",
                    "Read its percentiles too.",
                ),
            )
    return list(notes.values())
