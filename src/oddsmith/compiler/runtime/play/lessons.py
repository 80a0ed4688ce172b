"""What the threads of a training share, and the journal in which each notes a batch's lessons.

While a batch of games is played, nothing that is shared changes. Each thread has consecutive games,
so the journals, one after another, read the same for any number of threads. For that, too, each
game may write only so much. The constants are words' indices.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import policy, scratch
from oddsmith.compiler.runtime.play.scratch import WRITTEN, at, keep, real
from oddsmith.compiler.runtime.primitives import raw
from oddsmith.compiler.runtime.raw import word

VIEW_COUNT_BITS, NOISE_WORDS = 23, 4096
VISITS_FOR_A_NODE = 3

(
    # Set by the driver for each batch. All but the first two are floats.
    SHARE,  # The words of the journal that one game may use.
    IS_AVERAGING,
    OPENINGS,  # The share of games that open with random moves, and how many of those at most.
    LONGEST_OPENING,
    EPSILON,
    BONUS,  # For entropy, in a view with a node.
    WIDE_BONUS,  # In any other.
    SCALE,  # One over the spread of advantages.
    RATE,
    LAYER_RATE,
    NODE_RATE,
    NODE_LIMIT,  # On a node's rate, times its visits.
    FLOOR,
    TAKEOVER,  # The visits after which a node stands alone.
    # Of the payoffs so far.
    PAYOFFS,
    VARIANCE,
    WORST,
) = range(17)
NOISE = 24  # Small float32s, with which a new row starts.
WANTS = NOISE + NOISE_WORDS + vectors.WORDS  # A byte for each slot: how often it lacked a row.
VIEW_COUNTS = WANTS + (1 << policy.SLOT_BITS) // 8  # A byte for each view's visits, by hash.
STEPS = VIEW_COUNTS + (1 << VIEW_COUNT_BITS) // 8  # How often each row has moved.
SQUARES = STEPS + vectors.MOST_ROWS
SIZE = SQUARES + vectors.MOST_ROWS * vectors.WORDS

# A journal's entries. One that starts with a slot's number, and is no more, asks for a row.
PAYOFF = -1  # Then the payoff.
GLIMPSE = -2  # Then a view that has no node.
VISIT = -3  # Then these words, and those of each option.
VIEW, COUNT, NODE, OUTCOME, ERROR, VISIT_WORDS = range(1, 7)
KEY, GRADIENT, CHANCE, LOGIT, OPTION_WORDS = range(5)


def setting(place: int) -> float:
    return real(at(scratch.LESSON), place)


def share() -> int:
    return word(at(scratch.LESSON), SHARE)


def entry(words: int, spared: int = 0) -> int:
    """The address for a new entry, or 0 if the game would have fewer than `spared` words left."""
    written = at(WRITTEN)
    if written + words + spared > at(scratch.JOURNAL_END):
        return 0
    keep(WRITTEN, written + words)
    return scratch.address(scratch.JOURNAL + written)


def count_place(view: int) -> int:
    return raw("and", view, (1 << VIEW_COUNT_BITS) - 1)
