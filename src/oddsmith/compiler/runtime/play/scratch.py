"""One thread's scratch memory for the learned bot: the current decision, and training's progress.

A training game leaves a trajectory, with a step for each decision, which `learning` walks backwards
when the game ends. In play there is only the one step. The constants are words' indices.
"""

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.primitives import raw, word_of
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word

LEARNING, EVALUATING = 1, 2  # What `control.TRAINING` can be.
MOST_FEATURES = 256
VIEW_COUNT_BITS = 23

(
    # Set by the driver.
    BUDGET,
    # Of a training.
    WORK,
    GAMES,
    FINISHED,
    SAMPLES,  # How many decisions it has learned from, or has been evaluated on.
    UNFAMILIAR,  # How many of the latter had a view that it had hardly met.
    LONGEST,  # The most decisions in a game that ended.
    WORST,  # The lowest payoff so far.
    ADVANTAGE_VARIANCE,  # The mean square of recent advantages.
    # Of one game.
    FIRST_STREAM,
    TOP,  # The address of the step in hand.
    LAST,  # The address of the one before, or 0.
    OPENING,  # How many decisions it begins with at random.
    LOOKED_AT,  # How many items of lists its views have held.
    # Where the arrays start.
    TALLY,  # For each feature of the step in hand, how many items it stands for.
) = range(15)
# For each seat: the mean of its payoffs, and how many games that is of.
MEAN_PAYOFF, GAMES_PLAYED = TALLY + MOST_FEATURES, TALLY + MOST_FEATURES + control.MOST_SEATS
# For each seat, on the way back through a game.
IS_MET, PAYOFF, RETURN = (GAMES_PLAYED + control.MOST_SEATS * place for place in (1, 2, 3))
VIEW_COUNTS = RETURN + control.MOST_SEATS  # A byte for each view's visits, by hash.
TRAJECTORY = VIEW_COUNTS + (1 << VIEW_COUNT_BITS) // 8
TRAJECTORY_END = TRAJECTORY + (1 << 23)

# A step's words. The keys of its features follow, and then the options.
PREVIOUS, SEAT, VIEW, NODE, FEATURES, COUNT, TAKEN, WEIGHT, VALUE, STANDING = range(10)
STANDING_KEYS = 3
HEAD = STANDING + STANDING_KEYS
# An option's words. Its logit and odds are relative to those of the best.
KEY, LOGIT, ODDS, OPTION_WORDS = range(4)
SIZE = TRAJECTORY_END + HEAD + MOST_FEATURES + OPTION_WORDS * control.MOST_OPTIONS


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


def option_at(step: int, position: int) -> int:
    """The address of an option's words, which follow the step's features."""
    return plus(plus(plus(step, HEAD), word(step, FEATURES)), raw("mul", position, OPTION_WORDS))
