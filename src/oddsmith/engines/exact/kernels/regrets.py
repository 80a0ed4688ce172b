"""Bounds how far each value of a solved game can be from the true one: see `regret.py`."""

from typing import NamedTuple

from oddsmith.compiler.runtime.raw import BytePtr, FloatPtr
from oddsmith.engines.exact.kernels.chains import Components, Edges
from oddsmith.engines.exact.kernels.games import CHANCE, EPSILON, MAXIMISER

_MOST_SWEEPS = 200


class SolvedGame(NamedTuple):
    e: Edges
    c: Components
    movers: BytePtr
    rewards: FloatPtr
    has_rewards: int
    values: FloatPtr
    hopeless: float  # Below this, a value only says that the game cannot end.
    slack: float  # of each chance, relatively
    errors: FloatPtr


def _gain(g: SolvedGame, node: int, edge: int) -> tuple[float, float]:
    """What the edge adds to the node's value, and the size that its rounding goes by."""
    rise = g.values[g.e.targets[edge]] - g.values[node]
    reward = g.rewards[edge] if g.has_rewards else 0.0
    return rise + reward, abs(rise) + abs(reward)


def _bound(g: SolvedGame, node: int) -> tuple[float, float]:
    """The error that the node takes on from its successors, and what it adds."""
    begin, end = g.e.first[node], g.e.first[node + 1]
    if begin == end or g.values[node] < g.hopeless:
        return 0.0, 0.0
    if g.movers[node] == CHANCE:
        onward = residual = sizes = leaving = 0.0
        for edge in range(begin, end):
            gain, size = _gain(g, node, edge)
            weight = g.e.weights[edge]
            residual, sizes = residual + weight * gain, sizes + weight * size
            if g.e.targets[edge] != node:
                onward, leaving = onward + weight * g.errors[g.e.targets[edge]], leaving + weight
        own = abs(residual) + sizes * (g.slack + (end - begin + 2) * EPSILON)
        return (onward / leaving, own / leaving) if leaving else (0.0, 0.0)
    sign = 1.0 if g.movers[node] == MAXIMISER else -1.0
    best, onward = sign * _gain(g, node, begin)[0], 0.0
    for edge in range(begin + 1, end):
        best = max(best, sign * _gain(g, node, edge)[0])
    for edge in range(begin, end):
        gain, size = _gain(g, node, edge)
        onward = max(
            onward, g.errors[g.e.targets[edge]] + 2 * EPSILON * size - (best - sign * gain)
        )
    return onward, abs(best)


def bound_errors(g: SolvedGame, count: int) -> int:
    """Returns whether every loop settled. A node adds twice its due, so few sweeps are needed."""
    for component in range(count):
        begin, end = g.c.starts[component], g.c.starts[component + 1]
        sweeps, is_settled = 0, False
        while not is_settled:
            if sweeps == _MOST_SWEEPS:
                return 0
            sweeps, is_settled = sweeps + 1, True
            for position in range(begin, end):
                node = g.c.order[position]
                onward, own = _bound(g, node)
                if onward + own > g.errors[node] * (1 + 4 * EPSILON):
                    g.errors[node] = onward + 2 * own
                    is_settled = end - begin == 1 and g.movers[node] == CHANCE
    return 1
