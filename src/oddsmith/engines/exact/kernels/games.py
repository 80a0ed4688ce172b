"""Value iteration for a stochastic game: each node's value, and the option to take there."""

from typing import NamedTuple

from oddsmith.compiler.runtime.primitives import outlined
from oddsmith.compiler.runtime.raw import BytePtr, FloatPtr, IndexPtr
from oddsmith.engines.exact.kernels.chains import (
    CHECK_EVERY,
    MOST_LEAPS,
    Components,
    Edges,
    is_hopeless,
    is_steady,
)

CHANCE, MAXIMISER, MINIMISER = 0, 1, 2
EPSILON = 2.0**-52
_MOST_PASSES = 20
_TIE, _NEAR_TIE = 16 * EPSILON, 1e-9


class StochasticGame(NamedTuple):
    e: Edges
    c: Components
    movers: BytePtr
    rewards: FloatPtr
    has_rewards: int
    values: FloatPtr
    picks: IndexPtr  # The edge that is taken.
    can_end: BytePtr
    ends: BytePtr  # Whether the picks lead to an end, at least sometimes.
    leaves: BytePtr  # Whether every play may leave the component.
    floor: float  # No value is lower, unless there are rewards.
    endless: float  # The value where the game cannot end.
    # The size of the losses that each value nets off, which its rounding is in proportion to.
    depths: FloatPtr
    is_deep: int  # If not, the floor stands for them all.
    changes: FloatPtr  # in the last sweep, by position in the component


def _depth(g: StochasticGame, node: int) -> float:
    return g.depths[node] if g.is_deep else -g.floor


def _worth(g: StochasticGame, edge: int) -> float:
    value = g.values[g.e.targets[edge]]
    return value + g.rewards[edge] if g.has_rewards else value


def _backed_up(g: StochasticGame, node: int, as_picked: bool) -> float:
    begin, end = g.e.first[node], g.e.first[node + 1]
    if g.movers[node] == CHANCE:
        total = leaving = 0.0
        for edge in range(begin, end):
            if g.e.targets[edge] != node:
                total += g.e.weights[edge] * _worth(g, edge)
                leaving += g.e.weights[edge]
            elif g.has_rewards:
                total += g.e.weights[edge] * g.rewards[edge]
        return total / leaving
    if as_picked:
        return _worth(g, g.picks[node])
    best = _worth(g, begin)
    for edge in range(begin + 1, end):
        best = (
            max(best, _worth(g, edge))
            if g.movers[node] == MAXIMISER
            else min(best, _worth(g, edge))
        )
    return best


def solve(g: StochasticGame, component: int, count: int, solved: int) -> int:
    """From `component` up. Returns one that mixes too slowly, with picks that end, or else -1."""
    while component < count:
        begin, end = g.c.starts[component], g.c.starts[component + 1]
        first = g.c.order[begin]
        if g.e.first[first] == g.e.first[first + 1]:
            g.can_end[first] = g.ends[first] = 1
        elif component == solved or _value(g, begin, end):
            _pick(g, begin, end)
        else:
            return component
        component += 1
    return -1


def _value(g: StochasticGame, begin: int, end: int) -> bool:
    can_end, is_loop = False, end - begin > 1
    for position in range(begin, end):
        node = g.c.order[position]
        for edge in range(g.e.first[node], g.e.first[node + 1]):
            can_end |= g.can_end[g.e.targets[edge]] != 0
            is_loop |= g.e.targets[edge] == node and g.movers[node] != CHANCE
    for position in range(begin, end):
        node = g.c.order[position]
        g.can_end[node] = can_end
        g.values[node] = g.endless if not can_end else 0.0 if g.has_rewards else g.floor
    if not can_end:
        return True
    if not is_loop:
        g.values[g.c.order[begin]] = _backed_up(g, g.c.order[begin], False)
        if g.is_deep:
            g.depths[g.c.order[begin]] = _depth_beyond(g, g.c.order[begin], 1.0)
        return True
    # Values only rise from those of a way to end, so a loop that never ends cannot attract them.
    _attract(g, begin, end, -1.0, g.can_end)
    if g.has_rewards and not _sweep(g, begin, end, True, -g.floor):
        return False
    depth = -g.floor
    while _sweep(g, begin, end, False, depth):
        if not g.is_deep:
            return True
        # A vast loss that best play avoids must not blur the rest, so sweep again more finely.
        earlier, depth = depth, 1.0
        for position in range(begin, end):
            depth = max(depth, _depth_beyond(g, g.c.order[position], earlier))
        if 16 * depth > earlier:
            for position in range(begin, end):
                g.depths[g.c.order[position]] = max(depth, earlier)
            return True
    return False


@outlined
def _depth_beyond(g: StochasticGame, node: int, blur: float) -> float:
    """Over the edges that leave the component: chance's mean, or the most that may be picked."""
    total, leaving, deepest = 0.0, 0.0, 1.0
    for edge in range(g.e.first[node], g.e.first[node + 1]):
        target = g.e.targets[edge]
        if g.c.of[target] == g.c.of[node]:
            continue
        depth, value = g.depths[target], g.values[node]
        if g.movers[node] == CHANCE:
            total += g.e.weights[edge] * depth
            leaving += g.e.weights[edge]
        elif abs(_worth(g, edge) - value) <= _TIE * (abs(value) + max(depth, blur)):
            deepest = max(deepest, depth)
    return total / leaving if leaving else deepest


@outlined
def _sweep(g: StochasticGame, begin: int, end: int, as_picked: bool, depth: float) -> bool:
    """Once the changes shrink at a steady rate, it leaps to their limit, as in Aitken's method."""
    sweeps, earlier = 0, 0.0
    moved = ratio = 0.0
    leaps = MOST_LEAPS
    while True:
        unsettled, before, moved = 0.0, moved, 0.0
        for position in range(begin, end):
            node = g.c.order[position]
            old, new = g.values[node], _backed_up(g, node, as_picked)
            g.values[node], g.changes[position - begin] = new, new - old
            moved += new - old
            if abs(new - old) > EPSILON * (abs(new) + depth / 4):
                unsettled += abs(new - old) / (abs(new) + abs(old) + depth)
        if not unsettled:
            return True
        previous, ratio = ratio, moved / before if before else 0.0
        if leaps and is_steady(previous, ratio):
            leaps = leaps - 1 if leaps < MOST_LEAPS or _must_be_left(g, begin, end) else 0
            for position in range(begin, end if leaps else begin):
                g.values[g.c.order[position]] += g.changes[position - begin] * ratio / (1 - ratio)
            moved = ratio = 0.0
        if sweeps % CHECK_EVERY == 0:
            if sweeps and is_hopeless(sweeps, earlier, unsettled, EPSILON):
                return False
            earlier = unsettled
        sweeps += 1


def _must_be_left(g: StochasticGame, begin: int, end: int) -> bool:
    """Whether no play can stay in the component. Sweeps then reach its values from any start."""
    component, left, before = g.c.of[g.c.order[begin]], end - begin, 0
    for position in range(begin, end):
        g.leaves[g.c.order[position]] = 0
    passes = 0
    while 0 < left != before:
        before, passes = left, passes + 1
        for position in range(begin, end if passes < _MOST_PASSES else begin):
            node, exits = g.c.order[position], 0
            first, last = g.e.first[node], g.e.first[node + 1]
            for edge in range(first, first if g.leaves[node] else last):
                target = g.e.targets[edge]
                exits += g.e.weights[edge] > 0 and (
                    g.c.of[target] != component or g.leaves[target] > 0
                )
            if exits >= (1 if g.movers[node] == CHANCE else last - first):
                g.leaves[node], left = 1, left - 1
    return left == 0


def _pick(g: StochasticGame, begin: int, end: int) -> None:
    if not _attract(g, begin, end, _TIE, g.ends) and end - begin > 1:
        _attract(g, begin, end, _NEAR_TIE, g.ends)


@outlined
def _attract(g: StochasticGame, begin: int, end: int, tie: float, outside: BytePtr) -> bool:
    """Pick among tied options: towards an end, and then the first. A negative `tie` allows all."""
    component, left = g.c.of[g.c.order[begin]], end - begin
    for position in range(begin, end):
        g.ends[g.c.order[position]] = 0
    only_first, backwards = True, False
    while left:
        before = left
        for offset in range(end - begin):
            node = g.c.order[end - 1 - offset if backwards else begin + offset]
            if not g.ends[node] and _leads_out(g, node, component, tie, only_first, outside):
                g.ends[node] = 1
                left -= 1
        if left == before and not only_first:
            break
        only_first, backwards = left < before and tie >= 0, not backwards
    return left == 0


def _leads_out(
    g: StochasticGame, node: int, component: int, tie: float, only_first: bool, outside: BytePtr
) -> bool:
    chooses, met = g.movers[node] != CHANCE, False
    slack = tie * (abs(g.values[node]) + _depth(g, node))
    best = _backed_up(g, node, False) if chooses else 0.0
    for edge in range(g.e.first[node], g.e.first[node + 1]):
        if chooses and tie >= 0 and abs(_worth(g, edge) - best) > slack:
            continue
        target = g.e.targets[edge]
        leads = g.ends[target] if g.c.of[target] == component else outside[target]
        if leads or not met:
            g.picks[node] = edge
        if leads or (chooses and only_first):
            return leads != 0
        met = True
    return False
