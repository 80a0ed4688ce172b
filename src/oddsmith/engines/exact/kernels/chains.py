"""Markov chains: their strongly connected components, and how often each node is visited."""

import math
from typing import NamedTuple

from oddsmith.compiler.runtime.raw import BytePtr, FloatPtr, IndexPtr

MOST_SWEEPS = 5000
CHECK_EVERY, MOST_LEAPS = 50, 8
_NEGLIGIBLE = 1e-19


class Edges(NamedTuple):
    """An edge of weight 0 is not there."""

    first: IndexPtr
    targets: IndexPtr
    weights: FloatPtr


class Components(NamedTuple):
    """Component c is `order[starts[c]:starts[c + 1]]`, and leads only to lower ones."""

    order: IndexPtr
    starts: IndexPtr
    of: IndexPtr


def find_components(
    e: Edges, count: int, roots: int, c: Components, low: IndexPtr, work: IndexPtr
) -> int:
    """Tarjan's algorithm. `of` holds a node's number of discovery until it has a component.

    A component's nodes are left in postorder, so that one sweep follows all but the back edges.
    """
    done = count + 1  # In `low`, for a node that has its component.
    found = placed = discovered = 0
    waiting = count  # Finished nodes that are not yet placed stack up from the end of `order`.
    for root in range(roots):
        depth, node, entering = 0, root, low[root] == 0
        edge = 0
        while entering or depth:
            if entering:
                discovered += 1
                c.of[node] = low[node] = discovered
                edge, entering = e.first[node], False
                depth += 1
            while edge < e.first[node + 1] and not (e.weights[edge] and not low[e.targets[edge]]):
                if e.weights[edge]:
                    low[node] = min(low[node], low[e.targets[edge]])
                edge += 1
            if edge < e.first[node + 1]:
                work[2 * depth], work[2 * depth + 1] = node, edge
                node, entering = e.targets[edge], True
                continue
            waiting -= 1
            c.order[waiting] = node
            if low[node] == c.of[node]:
                last = waiting + 1
                while last < count and c.of[c.order[last]] > c.of[node]:
                    last += 1
                for offset in range(last - waiting >> 1):
                    near, far = waiting + offset, last - 1 - offset
                    c.order[near], c.order[far] = c.order[far], c.order[near]
                while waiting < last:
                    member = c.order[waiting]
                    c.order[placed], c.of[member], low[member] = member, found, done
                    waiting += 1
                    placed += 1
                found += 1
                c.starts[found] = placed
            depth -= 1
            if depth:
                node, edge = work[2 * depth], work[2 * depth + 1]
    return found


def is_hopeless(sweeps: int, earlier: float, now: float, wanted: float) -> bool:
    """Whether sweeping, at the rate since the last check, would take too long."""
    if not now < earlier or wanted <= 0:
        return now >= earlier or sweeps >= MOST_SWEEPS
    return sweeps + CHECK_EVERY * math.log(wanted / now) / math.log(now / earlier) > MOST_SWEEPS


def is_steady(previous: float, ratio: float) -> bool:
    """Whether two rates of shrinking agree. Near 1, a leap to the limit would lose digits."""
    return 0 < ratio < 0.95 and abs(ratio - previous) < 0.01 * (1 - ratio)


def flow(
    e: Edges,
    c: Components,
    component: int,
    solved: int,
    mass: FloatPtr,
    spare: FloatPtr,
    stuck: BytePtr,
    owed: FloatPtr,
) -> int:
    """Turn each node's inflow into its expected visits, from `component` down.

    Returns a component that mixes too slowly, with its visits so far in `spare`, or else -1. The
    mass that enters a component with no way out stays where it entered, marked as `stuck`.
    """
    while component >= 0:
        begin, end = c.starts[component], c.starts[component + 1]
        if end - begin == 1:
            _flow_through(e, c.order[begin], mass, stuck)
        elif component == solved or _sweep(e, c, component, mass, spare, stuck, owed):
            for position in range(begin, end):
                node = c.order[position]
                for edge in range(e.first[node], e.first[node + 1]):
                    if c.of[e.targets[edge]] != component:
                        mass[e.targets[edge]] += mass[node] * e.weights[edge]
        else:
            return component
        component -= 1
    return -1


def _leaving(e: Edges, node: int) -> tuple[bool, float]:
    """Whether a node leads to itself, and its chance of not doing so, with no subtraction."""
    returns, leaving = False, 0.0
    for edge in range(e.first[node], e.first[node + 1]):
        if e.targets[edge] != node:
            leaving += e.weights[edge]
        elif e.weights[edge]:
            returns = True
    return returns, leaving


def _flow_through(e: Edges, node: int, mass: FloatPtr, stuck: BytePtr) -> None:
    if not mass[node]:
        return
    returns, leaving = _leaving(e, node)
    if returns and not leaving:
        stuck[node] = 1
    elif returns:
        mass[node] /= leaving
    for edge in range(e.first[node], e.first[node + 1]):
        if e.targets[edge] != node:
            mass[e.targets[edge]] += mass[node] * e.weights[edge]


def _sweep(
    e: Edges,
    c: Components,
    component: int,
    mass: FloatPtr,
    spare: FloatPtr,
    stuck: BytePtr,
    owed: FloatPtr,
) -> bool:
    """Once the mass shrinks at a steady rate, all that is to come is sent round in one sweep.

    That much is `owed`, and the mass that comes back pays it off.
    """
    begin, end = c.starts[component], c.starts[component + 1]
    entered, is_open = 0.0, False
    for position in range(begin, end):
        node = c.order[position]
        entered += abs(mass[node])
        spare[node] = 0.0
        for edge in range(e.first[node], e.first[node + 1]):
            is_open |= e.weights[edge] > 0 and c.of[e.targets[edge]] != component
    if not is_open:
        for position in range(begin, end):
            stuck[c.order[position]] = 1
        return True
    moving = earlier = entered
    sweeps, leaps, ratio, is_leaping = 0, MOST_LEAPS, 0.0, False
    while moving > _NEGLIGIBLE * entered:
        sweeps += 1
        if sweeps % CHECK_EVERY == 0:
            if is_hopeless(sweeps, earlier, moving, _NEGLIGIBLE * entered):
                return False
            earlier = moving
        for position in range(begin, end if is_leaping else begin):
            owed[position - begin] = mass[c.order[position]] * ratio / (1 - ratio)
            mass[c.order[position]] += owed[position - begin]
        for position in range(end - 1, begin - 1, -1):
            node = c.order[position]
            amount, mass[node] = mass[node], 0.0
            spare[node] += amount
            for edge in range(e.first[node], e.first[node + 1] if amount else 0):
                if c.of[e.targets[edge]] == component:
                    mass[e.targets[edge]] += amount * e.weights[edge]
        before, moving = moving, 0.0
        for position in range(begin, end):
            mass[c.order[position]] -= owed[position - begin] if is_leaping else 0.0
            moving += abs(mass[c.order[position]])
        previous, ratio = ratio, 0.0 if is_leaping else moving / before
        is_leaping = leaps > 0 and is_steady(previous, ratio)
        leaps -= is_leaping
    for position in range(begin, end):
        mass[c.order[position]] += spare[c.order[position]]
    return True


def residual(
    e: Edges, count: int, visits: FloatPtr, stuck: BytePtr, high: FloatPtr, low: FloatPtr
) -> None:
    """Turn the inflow in `high` into what `visits` fails to account for, summed without loss."""
    for node in range(count):
        if visits[node]:
            _add(high, low, node, -visits[node])
            for edge in range(e.first[node], 0 if stuck[node] else e.first[node + 1]):
                _add(high, low, e.targets[edge], visits[node] * e.weights[edge])
    for node in range(count):
        high[node] += low[node]


def _add(high: FloatPtr, low: FloatPtr, node: int, term: float) -> None:
    total = high[node] + term
    part = total - high[node]
    low[node] += (high[node] - (total - part)) + (term - part)
    high[node] = total
