"""One thread's scratch memory for the learned bot: the current decision, and a batch's lessons.

A training game leaves a trajectory, with a step for each decision, which `learning` walks backwards
when the game ends. In play there is only the one step. The constants are words' indices.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import MOST_SEATS, get
from oddsmith.compiler.runtime.primitives import raw, word_of
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word

SURVEYING, LEARNING, EVALUATING = 1, 2, 3  # What `control.TRAINING` can be.

# An outline's tokens: of the view, of one option, and the most options that get any.
VIEW_TOKENS, OPTION_TOKENS, MOST_OUTLINED, TOKEN_WORDS = 2048, 64, 1024, 4
MOST_OBJECTS, MOST_KINDS, MOST_NUMBERS, MOST_PRICES, MOST_STOCKS = 32, 32, 16, 64, 4
MOST_RESOURCES, MOST_AMOUNTS, MOST_PARTS, PART_BUCKETS = 16, 64, 128, 256
JOURNAL_WORDS = 1 << 24

(
    # Sums over a batch, which the driver reads and clears.
    WORK,
    CHORES,  # What the rules did, whether or not there was anything to learn from.
    FINISHED,
    SAMPLES,  # How many decisions it has learned from.
    LOOKED_UP,  # How many of those needed only their node.
    ADVANTAGES,  # The sum of their squares, in fixed point.
    WRITTEN,  # The words of the journal in use.
    LONGEST,  # Not a sum: the most decisions in a game that ended.
    # Set by the driver.
    LESSON,  # The address of what the threads of a training share: see `lessons`.
    # Of one game.
    FIRST_STREAM,
    LAST,  # The address of the step before, or 0.
    OPENING,  # How many decisions it begins with at random.
    ACTED,  # A bit for each seat that has decided.
    JOURNAL_END,  # Where its share of the journal ends.
    # Of one decision.
    POLICY,
    STEP,  # Its address.
    TOP,  # The trajectory's first free word.
    PARTS_TOP,
    TOKEN,  # The address of the outline's next token.
    TOKENS_END,
    IN_OPTION,  # Whether an option is being outlined.
    OBJECT_COUNT,
    NUMBER_COUNT,
    AMOUNT_COUNT,
    PRICE_COUNT,
    STOCK_COUNT,
    IS_OWNED,  # Whether the stocks are the seat's own.
) = range(27)

# Vectors. The first stays zero.
ZERO, CONTEXT, QUERY, JUDGEMENT, GAIN, ERROR, BACK = range(
    32, 32 + 7 * vectors.WORDS, vectors.WORDS
)
PAYOFF = BACK + vectors.WORDS  # For each seat, as is the next.
RETURN = PAYOFF + MOST_SEATS
OBJECTS = RETURN + MOST_SEATS  # Pairs: an object's address, and its token.
KINDS = OBJECTS + 2 * MOST_OBJECTS  # Pairs: an item of a list, and how many there are.
NUMBERS = KINDS + 2 * MOST_KINDS  # Pairs: a token, and its path.
AMOUNTS = NUMBERS + 2 * MOST_NUMBERS  # Threes: an item, the path of its list or table, how many.
PRICES = AMOUNTS + 3 * MOST_AMOUNTS  # Fours: see `prices`.
STOCKS = PRICES + 4 * MOST_PRICES  # Pairs: a token, and its path.
PURSES = STOCKS + 2 * MOST_STOCKS  # By resource, for this seat and for the next.
LACKS = PURSES + 2 * MOST_RESOURCES
BUCKETS = LACKS + MOST_RESOURCES  # The first part with each hash.
TOKENS = BUCKETS + PART_BUCKETS
TOUCHED = TOKENS + TOKEN_WORDS * (VIEW_TOKENS + OPTION_TOKENS * MOST_OUTLINED + 64)  # Bytes.
GRADIENTS = -(-(TOUCHED + vectors.MOST_ROWS // 8) // 8) * 8
JOURNAL = GRADIENTS + vectors.MOST_ROWS * vectors.WORDS

# A step's words. Its vectors follow, then its options, and then the terms.
PREVIOUS, SEAT, VIEW, NODE, COUNT, TAKEN, WEIGHT, VALUE, WORTH, PARTS, PARTS_END = range(11)
TERMS, STANDING, TERMS_END = range(11, 14)  # Where the view's terms begin, and the critic's.
IS_LOOKED_UP = 14  # Then it has no vectors and no terms.
SHRINKAGE = 15  # What its hidden layer was multiplied by.
HIDDEN, GAINS, JUDGE, CRITIC, HEAD = range(16, 16 + 5 * vectors.WORDS, vectors.WORDS)
# An option's words. Its logit and odds are relative to those of the best.
# PEERS counts the options of its kind that it is listed among, such as bids beside a challenge.
KEY, LOGIT, ODDS, PEERS, OWN_TERMS, OWN_COUNT, PART_COUNT, OWN_PARTS = range(8)
MOST_OWN_PARTS = 8
UNITS = OWN_PARTS + MOST_OWN_PARTS
OPTION_WORDS = UNITS + vectors.WORDS
# A part's words. What it gives its options, OUTPUT, later holds the error that they give back.
SUBJECT, ROLE, NEXT, SOURCE, TRAITS, FACTS, IS_BLAMED = range(7)
PART_UNITS, OUTPUT, PART_TERMS = range(8, 8 + 3 * vectors.WORDS, vectors.WORDS)
MOST_FACTS = 96
PART_WORDS = PART_TERMS + MOST_FACTS

# Each has room past its end for one more step.
PART_TAPE = JOURNAL + JOURNAL_WORDS
PART_TAPE_END = PART_TAPE + (1 << 24)
TRAJECTORY = PART_TAPE_END + MOST_PARTS * PART_WORDS
TRAJECTORY_END = TRAJECTORY + (1 << 24)
SIZE = TRAJECTORY_END + (OPTION_WORDS + 2) * control.MOST_OPTIONS


def address(place: int) -> int:
    return plus(get(control.SCRATCH), place)


def at(place: int) -> int:
    return word(get(control.SCRATCH), place)


def keep(place: int, value: int) -> None:
    set_word(get(control.SCRATCH), place, value)


def add(place: int, amount: int) -> None:
    keep(place, raw("add", at(place), amount))


def real(address: int, index: int) -> float:
    """The float at an index from an address."""
    return as_float(word(address, index))


def set_real(address: int, index: int, value: float) -> None:
    set_word(address, index, word_of(value))


def words_between(start: int, end: int) -> int:
    return raw("lshr", raw("sub", end, start), 3)


def option_at(step: int, position: int) -> int:
    return plus(plus(step, HEAD), raw("mul", position, OPTION_WORDS))
