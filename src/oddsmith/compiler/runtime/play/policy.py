"""The learned bot's policy: how it is laid out, its nodes, and how it chooses.

An option's logit is the network's, plus a weight from the view's own node if training met that
view often. After many visits the node stands alone, as a table comes nearer to an equilibrium than
a network can. In play, such a view uses its average policy, which is nearer still than the last
one. Threads share a policy, and only training writes to it.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play.scratch import (
    COUNT,
    KEY,
    LOGIT,
    MOST_RESOURCES,
    NODE,
    ODDS,
    option_at,
    real,
    set_real,
)
from oddsmith.compiler.runtime.primitives import c_math, load, outlined, raw, store
from oddsmith.compiler.runtime.raw import plus, set_word, word
from oddsmith.compiler.runtime.vectors import WIDTH
from oddsmith.rules.stream import below, unit

SLOT_BITS, SHAPE_BITS, SHAPE_WORDS, _INDEX_BITS = 19, 12, 8, 20
_MOST_VIEWS = 1 << _INDEX_BITS - 1

(
    KERNEL,  # The address of the code that thinks, in this process.
    USED,  # Words of nodes.
    VIEWS,
    ROW_COUNT,
    STALL_LIMIT,  # The decisions after which a game seems stuck.
    SEATS,
    MEAN,  # Of the payoffs. The network works in standard deviations from it.
    SPREAD,
    SHAPE_COUNT,
    RESOURCE_COUNT,
    RESOURCES,  # The keys of the tables that seats have.
) = range(11)

# The first rows: one of zeros, the two estimates' weights, and square layers, each with its bias.
JUDGE_ROW, CRITIC_ROW = 1, 2
LAYERS = tuple(range(3, 3 + 5 * (WIDTH + 1), WIDTH + 1))
TO_CONTEXT, TO_GAINS, TO_QUERY, TO_JUDGEMENT, TO_OUTPUT = LAYERS
FIXED_ROWS = TO_OUTPUT + WIDTH + 1

SHAPES = 16 + MOST_RESOURCES  # See `survey`.
SLOTS = SHAPES + (SHAPE_WORDS << SHAPE_BITS)  # For each feature by its hash, a row in 16 bits.
TRANSPOSED = SLOTS + (1 << SLOT_BITS) // 4  # The layers, for the way back.
ROWS = TRANSPOSED + FIXED_ROWS * vectors.WORDS
INDEX = ROWS + vectors.MOST_ROWS * vectors.WORDS  # Half a word for each node.
NODES = INDEX + (1 << _INDEX_BITS) // 2
SIZE = NODES + (3 << 21)

# A node is for one view. ESTIMATE is its mean outcome, and CORRECTION is added to the critic's.
# Each option then has its key, a weight, the sum of its squared gradients, and the sum of its
# probabilities over the AVERAGED_VISITS.
_KEY, _COUNT, ESTIMATE, CORRECTION, VISITS, AVERAGED_VISITS, STANDS_ALONE, _OPTIONS = range(8)
SQUARES, POLICY_SUM = 1, 2  # From the weight.
_SETTLED = 200  # With fewer such visits, the latest weights are the better guide.

# In play it drops an option with odds this low, unless many visits show that they are not noise.
_UNLIKELY, _NOISE = 0.3, 3.0


def stands_alone(node: int) -> bool:
    return node != 0 and word(node, STANDS_ALONE) != 0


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
    index, slot = plus(policy, INDEX), raw("lshr", view, 64 - _INDEX_BITS)
    while place := load(32, index, slot):
        if word(policy, place + _KEY) == view and word(policy, place + _COUNT) == count:
            break
        slot = slot + 1 & (1 << _INDEX_BITS) - 1
    return slot


def node_of(policy: int, view: int, count: int) -> int:
    """The address of the view's node, or 0 if it has none."""
    place = load(32, plus(policy, INDEX), _slot_of(policy, view, count))
    return plus(policy, place) if place else 0


def add_node(policy: int, view: int, count: int, keys: int, stride: int) -> int:
    """The address of a new node, or 0 if there is no room."""
    place = NODES + word(policy, USED)
    end = place + _OPTIONS + 4 * count
    if end > SIZE or word(policy, VIEWS) == _MOST_VIEWS:
        return 0
    store(32, plus(policy, INDEX), _slot_of(policy, view, count), place)
    set_word(policy, USED, end - NODES)
    set_word(policy, VIEWS, word(policy, VIEWS) + 1)
    set_word(policy, place + _KEY, view)
    set_word(policy, place + _COUNT, count)
    while count:
        count -= 1
        set_word(policy, place + _OPTIONS + 4 * count, word(keys, stride * count))
    return plus(policy, place)


def forget_visits(policy: int) -> None:
    """For a training that goes on under other rules."""
    node = plus(policy, NODES)
    while node < plus(policy, NODES + word(policy, USED)):
        set_real(node, VISITS, 0.0)
        set_real(node, AVERAGED_VISITS, 0.0)
        count, node = word(node, _COUNT), plus(node, _OPTIONS)
        while count:
            set_real(node, 1 + SQUARES, 0.0)
            set_real(node, 1 + POLICY_SUM, 0.0)
            count, node = count - 1, plus(node, 4)


def decayed(rate: float) -> float:
    """Nearly `exp(-rate)`, and the same on every processor."""
    return _to_the_16th(_to_the_16th(max(1 - rate / 256, 0.0)))


def _to_the_16th(base: float) -> float:
    fourth = (base * base) * (base * base)
    return (fourth * fourth) * (fourth * fourth)


def weigh(step: int, is_learning: bool) -> None:
    """Turn the network's logits into odds, relative to the best option's."""
    node = word(step, NODE)
    if node and not is_learning and real(node, AVERAGED_VISITS) >= _SETTLED:
        _weigh_by_average(step, node)
    else:
        _weigh_by_softmax(step, node)


def _weigh_by_softmax(step: int, node: int) -> None:
    position, best = 0, -1e300
    while position < word(step, COUNT):
        option = option_at(step, position)
        if node:
            own = real(own_weight(node, position, word(option, KEY)), 0)
            set_real(option, LOGIT, own if word(node, STANDS_ALONE) else real(option, LOGIT) + own)
        best = max(best, real(option, LOGIT))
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


def odds_of(step: int, position: int) -> float:
    return real(option_at(step, position), ODDS)


@outlined
def total_odds(step: int, least: float) -> float:
    total, position = 0.0, word(step, COUNT)
    while position:
        position -= 1
        total += odds_of(step, position) if odds_of(step, position) >= least else 0.0
    return total


@outlined
def drawn(step: int, least: float) -> int:
    """By their odds, among the options whose odds are at least `least`."""
    left, position, taken = total_odds(step, least) * unit(), word(step, COUNT), 0
    while position and left >= 0:
        position -= 1
        if odds_of(step, position) >= least:
            left, taken = left - odds_of(step, position), position
    return taken


def choice(policy: int, step: int, number: int) -> int:
    """Choose in play.

    A game that outlasts all those of training may be in a cycle, so one move in four is then
    random.
    """
    if number > word(policy, STALL_LIMIT) and below(4) == 0:
        return below(word(step, COUNT))
    visits = real(word(step, NODE), AVERAGED_VISITS) if word(step, NODE) else 0.0
    return drawn(step, min(_NOISE / c_math("sqrt", visits + 1), _UNLIKELY))
