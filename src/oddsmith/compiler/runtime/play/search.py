"""Monte Carlo tree search (UCT), for any number of seats, each maximising its own payoff.

No state is copied. A simulation is a pass through the whole model: the script replays it to the
decision, and from there it has its own random stream and its own deal of the hidden cards. A node
is keyed by the choices since then and by what can be seen now, so the tree branches on chance too.
"""

import math

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.play.outcomes import payoff_of
from oddsmith.compiler.runtime.primitives import get_context, outlined, raw, set_context, word_of
from oddsmith.compiler.runtime.raw import as_float, set_word, stirred, word
from oddsmith.rules.stream import below

MOST_SIMULATIONS = 1_000_000
LONGEST_SIMULATION = 2000  # decisions
TREE_WORDS = 1 << 26

_EXPLORATION = 1.0  # For payoffs that are scaled to 0..1.
_DEEPEST = 256

_LEFT, _ROOT_STREAM, _ROOT, _SLOTS, _FREE, _IN_TREE, _PATH_KEY, _DEPTH, _LOW, _HIGH = range(10)
_PATH = 16  # Triples: the node, the option taken and the seat.
_INDEX = _PATH + 3 * _DEEPEST
# A node's words. Each option then has its visits, and the sum of its payoffs.
_KEY, _COUNT, _VISITS, _OPTIONS = range(4)


def _at(place: int) -> int:
    return word(get(control.TREE), place)


def _set(place: int, value: int) -> None:
    set_word(get(control.TREE), place, value)


@outlined
def start(simulations: int) -> None:
    """Begin a search, with an empty tree."""
    slots = 2 << simulations.bit_length()
    _set(_LEFT, simulations)
    _set(_ROOT_STREAM, get_context("stream"))
    _set(_SLOTS, slots)
    _set(_FREE, _INDEX + slots)
    _set(_ROOT, _INDEX + slots)
    _set(_LOW, word_of(math.inf))
    _set(_HIGH, word_of(-math.inf))
    while slots:
        slots -= 1
        _set(_INDEX + slots, 0)


def branch_off() -> None:
    """Give a simulation its own stream and deal, so that it cannot foresee the real game's."""
    seed = stirred(stirred(stirred(_at(_ROOT_STREAM), get(control.SCRIPTED)), _at(_LEFT)), 1)
    set_context("stream", seed)
    put(control.DEAL_SEED, raw("or", stirred(seed, 2), 1))
    _set(_IN_TREE, 1)
    _set(_PATH_KEY, 0)
    _set(_DEPTH, 0)


def is_in_tree() -> bool:
    return _at(_IN_TREE) != 0


@outlined
def descend(view: int, seat: int, count: int) -> int:
    """Select an option within the tree. After an untried one, the rest of the game is random."""
    depth = _at(_DEPTH)
    key = stirred(_at(_PATH_KEY), view) if depth else 0
    node = _node_for(key, count)
    if not node or depth == _DEEPEST:
        _set(_IN_TREE, 0)
        return below(count)
    taken = _most_promising(node, count)
    _set(_IN_TREE, _at(node + _OPTIONS + 2 * taken))
    _set(_PATH_KEY, stirred(key, taken + 1))
    _set(_PATH + 3 * depth, node)
    _set(_PATH + 3 * depth + 1, taken)
    _set(_PATH + 3 * depth + 2, seat)
    _set(_DEPTH, depth + 1)
    return taken


def _node_for(key: int, count: int) -> int:
    """The node with this key, added if it is new, or 0 if there is no room."""
    slot = raw("and", key, _at(_SLOTS) - 1)
    while node := _at(_INDEX + slot):
        if _at(node + _KEY) == key and _at(node + _COUNT) == count:
            return node
        slot = slot + 1 & _at(_SLOTS) - 1
    node = _at(_FREE)
    end = node + _OPTIONS + 2 * count
    if end > TREE_WORDS:
        return 0
    _set(_INDEX + slot, node)
    _set(_FREE, end)
    while end > node:
        end -= 1
        _set(end, 0)
    _set(node + _KEY, key)
    _set(node + _COUNT, count)
    return node


def _most_promising(node: int, count: int) -> int:
    """An untried option if there is one, and else the best by UCB1. Ties are broken at random."""
    spread = as_float(_at(_HIGH)) - as_float(_at(_LOW))
    exploration = (
        _EXPLORATION * (spread if spread > 0 else 1.0) * math.log(_at(node + _VISITS) + 1) ** 0.5
    )
    best, record, untried, tied, option = 0, -math.inf, 0, 0, 0
    while option < count:
        visits = _at(node + _OPTIONS + 2 * option)
        if not visits:
            untried += 1
            best = option if below(untried) == 0 else best
        elif not untried:
            bound = _mean(node, option) + exploration / math.sqrt(visits)
            tied = 1 if bound > record else tied + (bound == record)
            if bound > record or (bound == record and below(tied) == 0):
                best, record = option, bound
        option += 1
    return best


def _mean(node: int, option: int) -> float:
    place = node + _OPTIONS + 2 * option
    return as_float(_at(place + 1)) / _at(place)


@outlined
def back_up(finished: bool) -> bool:
    """Add the payoffs to the nodes on the path.

    Returns whether that was the last simulation. One that never ended counts as the worst so far.
    """
    depth = _at(_DEPTH)
    while depth:
        depth -= 1
        node, taken = _at(_PATH + 3 * depth), _at(_PATH + 3 * depth + 1)
        payoff = (
            payoff_of(_at(_PATH + 3 * depth + 2)) if finished else min(as_float(_at(_LOW)), 0.0)
        )
        _set(_LOW, word_of(min(payoff, as_float(_at(_LOW)))))
        _set(_HIGH, word_of(max(payoff, as_float(_at(_HIGH)))))
        place = node + _OPTIONS + 2 * taken
        _set(node + _VISITS, _at(node + _VISITS) + 1)
        _set(place, _at(place) + 1)
        _set(place + 1, word_of(as_float(_at(place + 1)) + payoff))
    _set(_LEFT, _at(_LEFT) - 1)
    return _at(_LEFT) == 0


@outlined
def best_option() -> int:
    """The option that was tried most. The stream goes back to where the search began."""
    root, best, record, tied, option = _at(_ROOT), 0, (0, 0.0), 0, 0
    while option < _at(root + _COUNT):
        if visits := _at(root + _OPTIONS + 2 * option):
            merit = visits, _mean(root, option)
            tied = 1 if merit > record else tied + (merit == record)
            if merit >= record and below(tied) == 0:
                best, record = option, merit
        option += 1
    set_context("stream", _at(_ROOT_STREAM))
    return best
