"""Finds the best strategy for a goal, by posing it as a stochastic game on the state graph.

Where states are unexplored, the game is solved twice, with those worth more and then less than any
value seen. The gap between the two bounds what exploring further could change.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import FigureKind
from oddsmith.compiler.runtime.snapshots import CHOOSING
from oddsmith.engines.arrays import Floats, Indices, Words
from oddsmith.engines.exact.answers import Question, Seats
from oddsmith.engines.exact.best_play import NO_HOPE, OptimalPlay, Unbounded, best_play
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.failures import NeedsGoal
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.growth import past_the_largest
from oddsmith.engines.exact.kernels.games import EPSILON, MAXIMISER, MINIMISER
from oddsmith.engines.exact.runtime import ModelRuntime
from oddsmith.engines.exact.terminals import PLAIN, TerminalColumn, check_finite, is_number
from oddsmith.engines.sample.tally import ColumnName
from oddsmith.errors import InputError, ModelError, suggestion

_SAME = 1e-9
WINNING = "chance to win"


def goal_column(
    goal: str, graph: Graph, columns: dict[ColumnName, TerminalColumn]
) -> TerminalColumn:
    """`payoffs` stands for seat 0's, and `name[2]` for an index of a series."""
    indexed = re.fullmatch(r"(.+)\[(\d+)\]", goal)
    wanted = [(goal, 0), ("payoffs", 1) if goal == "payoffs" else None]
    wanted.append((indexed[1], int(indexed[2]) + 1) if indexed else None)
    name = next((each for each in wanted if each in columns), None)
    if name is None:
        if (goal, 1) in columns:
            raise InputError(f"{goal!r} is a series. Name one index as the goal, as in {goal}[0].")
        names = dict.fromkeys(name for name, _ in columns)
        raise InputError(f"The model has no metric {goal!r}. {suggestion(goal, names)}")
    figures = columns[name]
    if len(figures.nodes) < len(graph.terminals) or not is_number(figures.kinds).all():
        what = "text" if (figures.kinds == FigureKind.LABEL).any() else "None or missing"
        example = "win=result['winner'] == 0" if goal == "winner" else "goal=…"
        instead = " With two seats, leave the goal out: each plays to win, and a draw counts half."
        raise InputError(
            f"{goal!r} is sometimes {what}, and a goal must be a number or a bool in every game. "
            f'Add one with --define "{example}", and pursue that.'
            + instead
            * (goal == "winner" and what != "text")
        )
    check_finite(goal, figures.values, "Return a large number in its place.")
    return figures


def obvious_goal(
    question: Question,
    machine: ModelRuntime,
    graph: Graph,
    columns: dict[ColumnName, TerminalColumn],
) -> tuple[str | None, TerminalColumn]:
    """For a game of two rivals. The name is None for seat 0's wins, with a draw as half of one."""
    players = set(np.unique(graph.players(graph.choices)).tolist())
    if question.seats != "together" and players <= {0, 1}:
        winner = columns.get(("winner", 0))
        if winner is not None and len(winner.nodes) == len(graph.terminals):
            is_draw = winner.kinds == FigureKind.NONE
            is_seat = (winner.kinds == FigureKind.INT) & np.isin(winner.values, (0, 1))
            if (is_draw | is_seat & (winner.channels == PLAIN)).all():
                return None, replace(winner, values=np.where(is_draw, 0.5, 1 - winner.values))
        elif winner is None and ("payoffs", 2) in columns and ("payoffs", 3) not in columns:
            return "payoffs[0]", goal_column("payoffs", graph, columns)
    raise NeedsGoal.at(machine.model.program.notes.first_choice[True])


def seats_of(
    question: Question, graph: Graph, columns: dict[ColumnName, TerminalColumn]
) -> Seats | None:
    players = np.unique(graph.players(graph.choices)).tolist()
    if players in ([], [0]):
        return None
    if question.seats:
        return question.seats
    if set(players) <= {0, 1} and (("winner", 0) in columns or is_zero_sum(columns)):
        return "opposed"
    raise InputError(
        f"Seats {', '.join(map(str, sorted({0, *players})))} are in this model, and it does not "
        "say who is against whom. Add --together if all pursue the goal, or --opposed if the "
        "others oppose seat 0."
    )


def is_zero_sum(columns: dict[ColumnName, TerminalColumn]) -> bool:
    seats = [
        figures for (name, position), figures in columns.items() if name == "payoffs" and position
    ]
    if len(seats) != 2 or len(seats[0].nodes) != len(seats[1].nodes):
        return False
    sums = seats[0].values + seats[1].values
    return bool(np.ptp(sums) <= _SAME * max(1.0, float(np.abs(seats[0].values).max())))


@dataclass(frozen=True)
class Strategy:
    weights: Floats  # The graph's, with only the options that are taken.
    play: OptimalPlay
    rewards: Floats | None
    sign: float  # Times a value of the game, it gives the goal's.
    uncertainty: float  # How much the unexplored states could change the goal.
    offset: float  # The largest payoff that rewards could cancel.
    chain: MarkovChain  # with every option
    movers: NDArray[np.uint8]
    is_growing: bool  # The goal still multiplies where exploring stopped.
    goal: str | None = None  # As in an answer.

    def worth(self, graph: Graph, edges: np.ndarray) -> Floats:
        worth: Floats = self.play.values[graph.targets[edges]]
        if self.rewards is not None:
            worth = np.where(worth < NO_HOPE, -np.inf, worth + self.rewards[edges])
        return self.sign * worth

    def noise(self, nodes: Words | Indices) -> Floats:
        """What rounding could do to the value of each node, in one step."""
        values = self.play.values[nodes]
        if self.rewards is not None:
            values = np.where(values < NO_HOPE, 0.0, values)
        return 4 * EPSILON * (np.abs(values) + self.play.depths[nodes] + self.offset)


def strategy_for(
    question: Question,
    machine: ModelRuntime,
    graph: Graph,
    columns: dict[ColumnName, TerminalColumn],
) -> tuple[Strategy, Seats | None]:
    if not question.seats:
        # Whether payoffs sum to zero can only be seen in their values.
        lifted = [each.channels for (name, _), each in columns.items() if name == "payoffs"]
        used = set(np.concatenate([[PLAIN], *lifted]).tolist()) - {PLAIN}
        if used and graph.players(graph.choices).any():
            raise machine.close(used)
    if (name := question.goal) is None:
        name, goal = obvious_goal(question, machine, graph, columns)
    else:
        goal = goal_column(name, graph, columns)
    seats = seats_of(question, graph, columns)
    channel = _goal_channel(machine, graph, goal, seats)
    sign, opposing = 1.0 if question.maximize else -1.0, graph.players(graph.choices) != 0
    opposing &= seats == "opposed"
    if seats == "opposed" and (sign * goal.values).max() <= 0:
        sign, opposing = -sign, ~opposing  # The side that gains by an end is the one to pursue it.
    try:
        found = _GoalGame(name or WINNING, graph, goal, channel).play(sign, opposing)
    except Unbounded:
        raise ModelError(
            f"There is no best play: by never ending the game, a player can make {name!r} "
            f"as {'high' if question.maximize else 'low'} as they like. Give the game a turn limit."
        ) from None
    if name is None and seats and found.chain.has_loops:
        # An endless game counted against seat 0. The answer must not depend on that.
        theirs = _GoalGame(WINNING, graph, replace(goal, values=1 - goal.values), None)
        other = theirs.play(1.0, graph.players(graph.choices) == 0)
        if (
            abs(found.play.values[0] + other.play.values[0] - 1)
            > _SAME + found.uncertainty + other.uncertainty
        ):
            raise _stalling("who wins")
    return replace(found, goal=name), seats


def _stalling(what: str) -> ModelError:
    return ModelError(
        f"A player can keep this game going for ever, and what that is worth decides {what}. Give "
        "the game a turn limit, with a result for reaching it."
    )


def _goal_channel(
    machine: ModelRuntime, graph: Graph, goal: TerminalColumn, seats: Seats | None
) -> int | None:
    """A counter can stand outside the state only if all of it always counts towards the goal."""
    used = set(np.unique(goal.channels).tolist()) - {PLAIN}
    if not used:
        return None
    channel: int = min(used)
    if seats == "opposed" or len(used) > 1 or channel in machine.model.channels.logs.values():
        raise machine.close(used)
    without = np.zeros(len(graph), bool)
    without[goal.nodes[goal.channels != channel]] = True
    if (graph.carried[graph.sources(np.flatnonzero(without[graph.targets]))] >> channel & 1).any():
        raise machine.close(used)
    return channel


class _GoalGame:
    def __init__(self, name: str, graph: Graph, goal: TerminalColumn, channel: int | None) -> None:
        self._name, self._graph, self._goal, self._channel = name, graph, goal, channel
        self._chain = MarkovChain(graph.first, graph.targets, graph.weights)

    def play(self, sign: float, opposing: np.ndarray) -> Strategy:
        graph, rewards = self._graph, None
        if self._channel is not None:
            events, rewards = graph.events[self._channel], np.zeros(len(graph.targets))
            rewards[events.edges] = sign * events.values
        payoffs = sign * self._goal.values
        best, worst = float(payoffs.max(initial=0.0)), float(payoffs.min(initial=0.0))
        # Unexplored states get more than any value seen, so that play which could gain there shows.
        margin = 1 + best - worst + (0.0 if rewards is None else len(graph) * np.abs(rewards).max())
        above, below = (
            past_the_largest(s * payoffs) if len(graph.unknown) else 0.0 for s in (1, -1)
        )
        high, low = max(best + margin, above), min(worst - margin, -below)
        play = self._solve(opposing, sign, high, rewards)
        if rewards is not None and play.values[0] < NO_HOPE:
            raise ModelError(
                f"However it is played, the game may never end, so {self._name!r} has no mean."
            )
        uncertainty = 0.0
        if len(graph.unknown):
            at_worst = self._solve(opposing, sign, low, rewards)
            uncertainty = float(abs(play.values[0] - at_worst.values[0]))
        if opposing.any() and worst < 0 and self._chain.has_loops:
            mirrored = self._solve(~opposing, -sign, -high, None)
            self._refuse_stalling(play, mirrored)
        weights = np.where(
            np.repeat(graph.roles == CHOOSING, np.diff(graph.first)), 0, graph.weights
        )
        weights[play.picks[graph.choices]] = 1.0
        offset = 0.0 if rewards is None else best - worst
        return Strategy(
            weights,
            play,
            rewards,
            sign,
            uncertainty,
            offset,
            self._chain,
            self._movers(opposing),
            bool(above or below),
        )

    def _solve(
        self, opposing: np.ndarray, sign: float, unknown: float, rewards: Floats | None
    ) -> OptimalPlay:
        graph = self._graph
        payoffs = np.zeros(len(graph))
        payoffs[self._goal.nodes], payoffs[graph.unknown] = sign * self._goal.values, unknown
        return best_play(self._chain, self._movers(opposing), payoffs, rewards)

    def _movers(self, opposing: np.ndarray) -> NDArray[np.uint8]:
        movers = np.zeros(len(self._graph), np.uint8)
        movers[self._graph.choices] = np.where(opposing, MINIMISER, MAXIMISER)
        return movers

    def _refuse_stalling(self, play: OptimalPlay, mirrored: OptimalPlay) -> None:
        reach = max(abs(play.values[0]), play.depths[0], mirrored.depths[0])
        if abs(play.values[0] + mirrored.values[0]) > _SAME * reach:
            raise _stalling(repr(self._name))
