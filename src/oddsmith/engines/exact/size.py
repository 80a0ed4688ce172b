"""Tells early that a model is too large, and says what makes it so.

While the frontier is a large share of the graph, the states are still multiplying. Random plays
then count them by the birthday bound: among m states drawn from at most N, however unevenly, about
m²/2N pairs or more are the same. Far fewer such pairs show that there are more than N.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from oddsmith.engines.exact.answers import HiddenPile
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.kernels.stepping import ENDED, STOPPED
from oddsmith.engines.exact.variables import UNNAMED, StateVariables

NODES_BEFORE_COUNTING = 250_000
_WIDE_FRONTIER = 0.2
_DEPTHS = (8, 16, 32, 64, 128)  # A play's state is taken at between half of one, and that.
_TRIAL_PLAYS, _MOST_PLAYS = 600, 100_000
# If so many pairs are due, as few as these come up once in fifty million times.
_PAIRS_DUE, _FEW_PAIRS = 30, 5
# Parts of a decision, and the counters of loops, which the designer cannot shrink.
_NO_CAUSE = re.compile(r"^ |(^|\.)(_$|loop at line)")
_MOST_NAMED, _STATES_SAMPLED = 4, 50_000


def least_states(explorer: Explorer) -> int | None:
    """About how many states there are at least, if that is surely more than can be held."""
    if explorer.nodes - explorer.explored < _WIDE_FRONTIER * explorer.nodes:
        return None
    wanted = math.ceil(math.sqrt(2 * _PAIRS_DUE * explorer.capacity))
    for depth in _DEPTHS:
        trial = explorer.sample(_TRIAL_PLAYS, depth)
        if wanted * _TRIAL_PLAYS > _MOST_PLAYS * len(trial):  # Most plays are over by then.
            break
        if not _pairs(trial):
            found = explorer.sample(math.ceil(1.1 * wanted * _TRIAL_PLAYS / len(trial)), depth)
            if len(found) >= wanted and (pairs := _pairs(found)) <= _FEW_PAIRS:
                return len(found) ** 2 // (2 * (pairs + 1))
    return None


def _pairs(hashes: Any) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())


def causes(explorer: Explorer) -> Iterator[str]:
    """Names the variables that take the most values in a sample of the states, and a remedy."""
    roles = explorer.graph().roles
    states = np.flatnonzero((roles != ENDED) & (roles != STOPPED))
    states = states[:: len(states) // _STATES_SAMPLED + 1]
    variables = StateVariables(explorer, with_unnamed=True)
    found = variables.fingerprints(states)
    prints = {name: each for name, each in found.items() if not _NO_CAUSE.search(name)}
    counts = {name: len(np.unique(each[each != 0])) for name, each in prints.items()}
    largest = sorted((name for name in counts if counts[name] > 1), key=lambda n: -counts[n])
    if not largest:
        return
    named = ", ".join(f"{name} ({counts[name]:,} or more values)" for name in largest[:_MOST_NAMED])
    yield f"What makes its state large: {named}."
    name = next((each for each in largest[:2] if not each.startswith(UNNAMED)), None)
    example = int(states[np.flatnonzero(prints[name or largest[0]])[-1]])
    value = variables.read(example, name)[0] if name else None
    name = re.sub(r"^line ", "the list at line ", name or "")
    yield _remedy(name.removesuffix(" so far"), value)


def _remedy(name: str, value: Any) -> str:
    match value:
        case HiddenPile():
            return f"Give {name} fewer kinds of card, or have the rules ask less about each."
        case list() | tuple():
            return (
                f"Keep only what the rules need of {name}, such as a total or a count. If its "
                "order does not matter, sort it in the line that makes it, and finish each die or "
                "card, rerolls included, before it goes in."
            )
        case dict() | set():
            return f"Keep only the parts of {name} that the rules read, and cap any count in it."
        case float():
            return f"Round {name}, or keep it in whole units, so that equal amounts are one state."
        case int():
            return f"Cap {name}, or only add to it and return it as it is."
    return "Keep fewer different values there: round amounts, cap counts, or deal fewer cards."
