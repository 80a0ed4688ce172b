"""An equilibrium in fractions, for `--fractions`.

The options that are played and the replies that tie, found in floats, give equations that are
solved exactly. The result stands only if both exact best replies confirm it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from flint import fmpq

from oddsmith.engines.arrays import Words
from oddsmith.engines.exact.hidden.mixes import mixes_of
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy, Steps
from oddsmith.engines.exact.hidden.sequences import SequenceForm
from oddsmith.engines.exact.hidden.sides import Side
from oddsmith.engines.exact.rationals import (
    MOST_EDGES,
    Chances,
    NoFraction,
    as_fraction,
    nearest,
    through_loop,
)

_TIED = 1e-10
_MOST_WORK = 10_000_000
_CONSTANT = -1
_UNPROVED = "the equilibrium could not be proved in exact arithmetic"

Linear = dict[int, Any]  # The factor of each unknown, and of `_CONSTANT`.


def exact_equilibrium(
    rough: SequenceForm, plans: Sequence[AnyArray], payoffs: AnyArray, summarised: dict[float, Any]
) -> tuple[AnyArray, Any]:
    """The mixes and side 0's value. Raises `NoFraction`."""
    if rough.lost:
        raise NoFraction("the model has no end of states")
    if len(rough.occupancy.graph.targets) > MOST_EDGES:
        raise NoFraction("the model is too large for them")
    # A best response is only tried against a plan, so plays that both plans leave do not matter.
    played = [plan > 0 for plan in rough.plans(mixes_of(rough, plans, by_reach=False))]
    form = rough.retraced(_exact_steps(rough.occupancy, summarised), fmpq(1), played)
    by_node = np.zeros(len(rough.occupancy.graph))
    by_node[rough.ends] = payoffs
    distinct, codes = np.unique(by_node[form.ends], return_inverse=True)
    exact = np.array([as_fraction(each) for each in distinct.tolist()], object)[codes]
    found, tolerance = [], _TIED * np.ptp(payoffs) + 1e-15 * np.abs(payoffs).max()
    for side in (0, 1):
        values = rough.best_values(1 - side, plans, payoffs)
        terms = _terms(form.sides[side], plans[side])
        ties = _ties(form, side, terms, exact, values, rough.reach(1 - side, plans), tolerance)
        guesses = {n: plans[side][n] for each in terms.values() for n in each if n != _CONSTANT}
        unknowns, plan = _solved(ties, guesses), np.full(len(plans[side]), fmpq())
        for sequence, each in terms.items():
            plan[sequence] = sum((unknowns[n] * factor for n, factor in each.items()), fmpq())
            if plan[sequence] < 0:
                raise NoFraction(_UNPROVED)
        found.append(plan)
    for by_reach in (False, True) if form.forgets else (False,):
        mixes = mixes_of(form, found, by_reach)
        proposed = form.plans(mixes)
        low, high = form.bounds(proposed, exact)
        if low == high and not any(plan[~kept].any() for plan, kept in zip(proposed, played)):
            return mixes, low
    raise NoFraction(_UNPROVED)


def _exact_steps(occupancy: Occupancy, summarised: dict[float, Any]) -> Steps:
    def visits(nodes: Words, entries: Words) -> Iterator[AnyArray]:
        edges = {node: slice(*graph.first[node : node + 2]) for node in nodes.tolist()}
        steps = {n: list(zip(graph.targets[at].tolist(), weights[at])) for n, at in edges.items()}
        for entry in entries.tolist():
            times = through_loop(steps, defaultdict(fmpq, {entry: fmpq(1)}))
            yield np.array([times[node] for node in steps], object)

    graph = occupancy.graph
    chances = Chances(graph, occupancy.chain, summarised)
    weights = np.full(len(graph.targets), fmpq(1))
    for node in np.flatnonzero((occupancy.view_of < 0) & (np.diff(graph.first) > 1)).tolist():
        weights[graph.first[node] : graph.first[node + 1]] = chances.at(node)
    return occupancy.steps_with(weights, visits)


def _terms(side: Side, plan: AnyArray) -> dict[int, Linear]:
    """Each played sequence's chance. In a mix, every option but the last is an unknown."""
    terms = {0: {_CONSTANT: fmpq(1)}}
    for spot, sequences in groupby(np.flatnonzero(plan)[1:].tolist(), side.spot_of.__getitem__):
        *others, last = sequences
        terms[last] = terms[side.parents[spot]] | dict.fromkeys(others, fmpq(-1))
        terms |= {each: {each: fmpq(1)} for each in others}
    return terms


def _ties(
    form: SequenceForm,
    side: int,
    terms: dict[int, Linear],
    payoffs: AnyArray,
    values: AnyArray,
    reach: AnyArray,
    tolerance: float,
) -> list[Linear]:
    """What is 0 if the options that tie for the other side in floats tie exactly."""
    other = form.sides[1 - side]
    worth: dict[int, Linear] = defaultdict(dict)
    rows = np.flatnonzero(np.isin(form.sequences[side], list(terms)))
    own, theirs = form.sequences[side][rows].tolist(), form.sequences[1 - side][rows].tolist()
    for played, answered, amount in zip(own, theirs, form.chances[rows] * payoffs[rows]):
        _add(worth[answered], terms[played], amount)
    is_best = other.best_options(values)
    bests = np.flatnonzero(is_best)[other.spot_of]
    is_tied = (reach > 0) & (values[bests] - values <= tolerance * reach)
    # Backwards, so that a sequence's worth is complete before it is used.
    tied, ties = np.flatnonzero(is_tied)[:0:-1], {}
    for each, best, parent in zip(
        *(n.tolist() for n in (tied, bests[tied], other.parent_of[tied]))
    ):
        if each == best:
            _add(worth[parent], worth[best], 1)
            continue
        _add(worth[each], worth[best], -1)
        tie = sorted(pair for pair in worth[each].items() if pair[1])
        if tie and tie[-1][0] != _CONSTANT:
            ties[tuple((n, factor / tie[0][1]) for n, factor in tie)] = dict(tie)
    return list(ties.values())


def _add(total: Linear, more: Linear, times: Any) -> None:
    for unknown, factor in more.items():
        total[unknown] = total.get(unknown, 0) + factor * times


def _solved(ties: list[Linear], guesses: dict[int, Any]) -> Linear:
    """By sparse elimination. An unknown that is left free takes a fraction near its guess."""
    uses = Counter(name for tie in ties for name in tie)
    ranks: dict[int, int] = {}
    pivots: list[tuple[int, Linear]] = []  # An unknown, and what it equals.
    work = 0
    for tie in sorted(ties, key=len):
        while known := ranks.keys() & tie.keys():
            name, equal = pivots[min(map(ranks.__getitem__, known))]
            if factor := tie.pop(name):
                _add(tie, equal, factor)
            if (work := work + len(equal) + len(known)) > _MOST_WORK:
                raise NoFraction("the model is too large for them")
        rest = {name: factor for name, factor in tie.items() if factor}
        if rest.keys() == {_CONSTANT}:
            raise NoFraction(_UNPROVED)
        if rest:
            name = min(rest.keys() - {_CONSTANT}, key=lambda each: (uses[each], each))
            ranks[name], factor = len(pivots), -rest.pop(name)
            pivots.append((name, {other: each / factor for other, each in rest.items()}))
    found = {name: nearest(float(guess), 10**7) for name, guess in guesses.items()}
    found[_CONSTANT] = fmpq(1)
    for name, equal in reversed(pivots):
        found[name] = sum((found[other] * factor for other, factor in equal.items()), fmpq())
    return found
