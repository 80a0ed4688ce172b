"""The learned bot's policy: its table of weights, and how it chooses by them.

It is a softmax over a linear function of hashed features. An option's logit is a sum of weights:
one for each feature of the view, and one from the view's own node if training met that view often.
The same sum with no option is the critic's estimate of the payoff.

In play, a view that was visited often uses its average policy, which is nearer to an equilibrium
than the last one is. Threads share the table, and only training writes to it.
"""

from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.play import control, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.scratch import (
    COUNT,
    FEATURES,
    HEAD,
    KEY,
    LEARNING,
    LOGIT,
    NODE,
    ODDS,
    SEAT,
    TOP,
    VIEW,
    at,
    option_at,
    real,
    set_real,
)
from oddsmith.compiler.runtime.primitives import c_math, load, outlined, raw, store
from oddsmith.compiler.runtime.raw import plus, set_word, word
from oddsmith.rules.stream import below, unit

_WEIGHT_BITS, _INDEX_BITS = 19, 20
_MOST_VIEWS = 1 << _INDEX_BITS - 1

USED, VIEWS, STALL_LIMIT = range(3)  # Words of nodes; nodes; decisions before a game seems stuck.
# Pairs: a weight, and the sum that sets its learning rate. They are hashed, and some collide.
_WEIGHTS = 8
_INDEX = _WEIGHTS + (2 << _WEIGHT_BITS)  # Half a word for each node.
NODES = _INDEX + (1 << _INDEX_BITS) // 2
SIZE = NODES + (3 << 21)

# A node is for one view. Its value is a pair like a weight's. Each option then has its key, such a
# pair, and the sum of its probabilities over the visits that `AVERAGED_VISITS` counts.
_KEY, _COUNT, EXPECTED, VISITS, AVERAGED_VISITS, _OPTIONS = range(6)
POLICY_SUM = 2  # From the pair.
_SETTLED = 200  # With fewer such visits, the latest weights are the better guide.

_MOST_TOLD_APART = 16
# In play it drops an option with odds this low, unless many visits show that they are not noise.
_UNLIKELY, _NOISE = 0.2, 3.0


def weight_of(policy: int, part: int, option: int) -> int:
    """The address of the weight for a feature and an option, by the hashing trick."""
    slot = raw("lshr", raw("add", part, option), 64 - _WEIGHT_BITS)
    return plus(plus(policy, _WEIGHTS), raw("shl", slot, 1))


def own_weight(node: int, position: int, option: int) -> int:
    """The address of a node's weight for an option.

    It is searched for, as options come in any order.
    """
    place, count = position, word(node, _COUNT)
    while word(node, _OPTIONS + 4 * place) != option:
        place = place + 1 if place + 1 < count else 0
        if place == position:
            break
    return plus(node, _OPTIONS + 4 * place + 1)


def _slot_of(policy: int, view: int, count: int) -> int:
    """The index's slot for a view, by linear probing."""
    index, slot = plus(policy, _INDEX), raw("lshr", view, 64 - _INDEX_BITS)
    while place := load(32, index, slot):
        if word(policy, place + _KEY) == view and word(policy, place + _COUNT) == count:
            break
        slot = slot + 1 & (1 << _INDEX_BITS) - 1
    return slot


def node_of(policy: int, step: int) -> int:
    """The address of the node for the step's view, or 0 if it has none."""
    place = load(32, plus(policy, _INDEX), _slot_of(policy, word(step, VIEW), word(step, COUNT)))
    return plus(policy, place) if place else 0


def add_node(policy: int, step: int) -> int:
    """The address of a new node for the step's view, or 0 if there is no room."""
    count, place = word(step, COUNT), NODES + word(policy, USED)
    end = place + _OPTIONS + 4 * count
    if end > SIZE or word(policy, VIEWS) == _MOST_VIEWS:
        return 0
    store(32, plus(policy, _INDEX), _slot_of(policy, word(step, VIEW), count), place)
    set_word(policy, USED, end - NODES)
    set_word(policy, VIEWS, word(policy, VIEWS) + 1)
    set_word(policy, place + _KEY, word(step, VIEW))
    set_word(policy, place + _COUNT, count)
    while count:
        count -= 1
        set_word(policy, place + _OPTIONS + 4 * count, word(option_at(step, count), KEY))
    return plus(policy, place)


def sum_of(policy: int, keys: int, count: int, option: int) -> float:
    total = 0.0
    while count:
        count = raw("sub", count, 1)
        total += real(weight_of(policy, word(keys, count), option), 0)
    return total


def decayed(rate: float) -> float:
    """Nearly `exp(-rate)`, and the same on every processor."""
    return _to_the_16th(_to_the_16th(max(1 - rate / 256, 0.0)))


def _to_the_16th(base: float) -> float:
    fourth = (base * base) * (base * base)
    return (fourth * fourth) * (fourth * fourth)


def open_step(seat: int) -> None:
    """Start the record of a decision. The view's features are added next."""
    if not get(control.TRAINING):
        scratch.keep(TOP, plus(get(control.SCRATCH), scratch.TRAJECTORY))
    set_word(at(TOP), SEAT, seat)
    set_word(at(TOP), FEATURES, 0)


@outlined
def weigh(policy: int, view: int, count: int) -> None:
    """Give each option of the current step its odds, relative to the best one's."""
    step, position = at(TOP), 0
    set_word(step, VIEW, view)
    set_word(step, COUNT, count)
    set_word(step, NODE, node := node_of(policy, step))
    while position < count:
        set_word(option_at(step, position), KEY, _key_of_option(position, count))
        position += 1
    if get(control.TRAINING) != LEARNING and node and real(node, AVERAGED_VISITS) >= _SETTLED:
        _weigh_by_average(step, node)
    else:
        _weigh_by_softmax(policy, step, node)


def _weigh_by_softmax(policy: int, step: int, node: int) -> None:
    position, best = 0, -1e300
    while position < word(step, COUNT):
        option = option_at(step, position)
        logit = sum_of(policy, plus(step, HEAD), word(step, FEATURES), word(option, KEY))
        if node:
            logit += real(own_weight(node, position, word(option, KEY)), 0)
        set_real(option, LOGIT, logit)
        best = max(best, logit)
        position += 1
    while position:
        position -= 1
        option = option_at(step, position)
        set_real(option, LOGIT, real(option, LOGIT) - best)
        set_real(option, ODDS, decayed(-real(option, LOGIT)))


def _weigh_by_average(step: int, node: int) -> None:
    position, best = 0, 1e-300
    while position < word(step, COUNT):
        option = option_at(step, position)
        set_real(option, ODDS, real(own_weight(node, position, word(option, KEY)), POLICY_SUM))
        best = max(best, real(option, ODDS))
        position += 1
    while position:
        position -= 1
        set_real(option_at(step, position), ODDS, odds_of(step, position) / best)


def _key_of_option(position: int, count: int) -> int:
    """Options that look alike, such as two lambdas, are told apart by their order."""
    keys, earlier, twins = get(control.OPTION_KEYS), 0, 0
    while earlier < position and count <= _MOST_TOLD_APART:
        twins += word(keys, earlier) == word(keys, position)
        earlier += 1
    return joined(word(keys, position), twins + 1)


def odds_of(step: int, position: int) -> float:
    return real(option_at(step, position), ODDS)


def total_odds(step: int, least: float) -> float:
    total, position = 0.0, word(step, COUNT)
    while position:
        position -= 1
        total += odds_of(step, position) if odds_of(step, position) >= least else 0.0
    return total


def drawn(step: int, least: float) -> int:
    """By their odds, among the options whose odds are at least `least`."""
    left, position, taken = total_odds(step, least) * unit(), word(step, COUNT), 0
    while position and left >= 0:
        position -= 1
        if odds_of(step, position) >= least:
            left, taken = left - odds_of(step, position), position
    return taken


@outlined
def choice(policy: int, number: int) -> int:
    """Choose in play.

    A game that outlasts all those of training may be in a cycle, so one move in four is then
    random.
    """
    step = at(TOP)
    if number > word(policy, STALL_LIMIT) and below(4) == 0:
        return below(word(step, COUNT))
    visits = real(word(step, NODE), AVERAGED_VISITS) if word(step, NODE) else 0.0
    return drawn(step, min(_NOISE / c_math("sqrt", visits + 1), _UNLIKELY))
