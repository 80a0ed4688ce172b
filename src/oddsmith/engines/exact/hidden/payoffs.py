"""What seat 0 plays for in a game with `sees`, and who plays against it."""

from typing import NamedTuple

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Floats
from oddsmith.engines.exact import goals
from oddsmith.engines.exact.answers import Question, Seats
from oddsmith.engines.exact.failures import NeedsGoal, NoEquilibrium
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.runtime import ModelRuntime
from oddsmith.engines.exact.terminals import PLAIN, TerminalColumn
from oddsmith.engines.sample.tally import ColumnName
from oddsmith.errors import InputError, ModelError

Columns = dict[ColumnName, TerminalColumn]


class Payoffs(NamedTuple):
    goal: str | None  # None for seat 0's chance of winning, where a draw counts as half.
    sign: int  # 1 if seat 0 wants the goal high, and -1 if low.
    values: Floats  # The goal, by node.
    seats: Seats | None


def payoffs_of(
    question: Question, machine: ModelRuntime, graph: Graph, columns: Columns
) -> Payoffs:
    goal, sign = question.goal, 1 if question.maximize else -1
    if goal is None:
        goal = _obvious_goal(question, machine, columns)
    elif goal == "winner" and _is_a_seat(columns) and _has_draws(columns):
        goal, sign = None, -sign
    figures = columns["winner", 0] if goal is None else goals.goal_column(goal, graph, columns)
    results = [each for (name, _), each in columns.items() if name in ("payoffs", "winner")]
    channels = np.concatenate([each.channels for each in (figures, *results)])
    if lifted := set(np.unique(channels).tolist()) - {PLAIN}:
        raise machine.close(lifted)
    if not np.isfinite(figures.values).all():
        raise ModelError(f"{goal!r} is not always finite, so it cannot be played for.")
    values = np.zeros(len(graph))
    values[figures.nodes] = _points(figures, graph) if goal is None else figures.values
    if question.goal is None and not question.seats and ("payoffs", 3) in columns:
        raise too_many_seats()
    if question.goal is None and goal and not question.seats and not goals.is_zero_sum(columns):
        _refuse_rivalry_in_part(graph)
    return Payoffs(goal, sign, values, goals.seats_of(question, graph, columns))


def too_many_seats() -> NoEquilibrium:
    return NoEquilibrium(
        "This game hides information and has more than two seats. An equilibrium is only found "
        "for two seats, where what one gains the other loses."
    )


def _refuse_rivalry_in_part(graph: Graph) -> None:
    if graph.players(graph.choices).any():
        raise InputError(
            "The payoffs do not always add up to the same, and an equilibrium is only found where "
            "what one seat gains the other loses. Add --opposed for what seat 0 can be sure of, "
            "or let bots learn the game, with oddsmith playtest --bots learned."
        )


def _obvious_goal(question: Question, machine: ModelRuntime, columns: Columns) -> str | None:
    if question.seats != "together":
        if ("payoffs", 1) in columns:
            return "payoffs[0]"
        if _is_a_seat(columns):
            return None
    raise NeedsGoal.at(machine.model.program.notes.first_choice[False])


def _is_a_seat(columns: Columns) -> bool:
    winner = columns.get(("winner", 0))
    return winner is not None and bool(
        np.isin(winner.kinds, (FigureKind.INT, FigureKind.NONE)).all()
    )


def _has_draws(columns: Columns) -> bool:
    return bool((columns["winner", 0].kinds == FigureKind.NONE).any())


def _points(winner: TerminalColumn, graph: Graph) -> Floats:
    is_draw = winner.kinds == FigureKind.NONE
    if len(winner.nodes) < len(graph.terminals):
        raise ModelError("Some games return no `winner`. Return it always, as None for a draw.")
    if (winner.values[~is_draw] < 0).any():
        raise ModelError("`winner` can be negative. It is a seat counted from 0, or None.")
    if (winner.values[~is_draw] > 1).any():
        raise too_many_seats()
    return np.where(is_draw, 0.5, 1 - winner.values)
