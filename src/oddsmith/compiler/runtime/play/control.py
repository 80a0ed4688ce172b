"""The control block: one thread's words that outlast a pass through the model.

The Python driver sets up a game here, and the bots keep their state here between passes. Each
constant is a word's index, for `get` and `put`. The script is the log of the decisions so far.
"""

from oddsmith.compiler.runtime.primitives import get_context, raw
from oddsmith.compiler.runtime.raw import set_word, word

MOST_SEATS = 32
MOST_BOTS = 64
DEEPEST_DIGEST, OBJECTS_A_DIGEST = 16, 5000
MOST_DECISIONS = 1 << 24  # decisions
MOST_OPTIONS = 1 << 20
REROLL_MASK = 0x2545F4914F6CDD1D  # The bits of the stream that a reroll flips.

(
    # Set by the driver.
    SEAT_LIMIT,
    MOST_MOVES,
    DETAIL,  # One of `events.Detail`.
    KEEPS_SCRIPT,
    SCRIPT,  # The address of a pair for each decision: the option taken, and the stream after it.
    PRESET,  # How many of those every trial starts with.
    FORK,  # The decision after which a trial has fresh chance, or -1.
    BASE_STREAM,  # Its stream until then.
    REROLL,  # The round after which a game has other luck than usual, or 0.
    OPTION_KEYS,  # The address of the digests of this decision's options.
    TREE,  # The address of the search's memory.
    CHECKPOINT,  # The address of a saved game: see `game.py`.
    MEMORIES,  # In a game with hands, the addresses of these three modules' words.
    DEALS,
    WORLDS,
    EXPERIMENT,  # The address of a plan of `experiments.py`.
    SCRATCH,  # The address of the scratch memory of `learned`.
    TRAINING,  # What `learned` is doing with these games, or 0 if they are real.
    # Of one trial.
    PHASE,
    FIRST_RECORD,
    SCRIPTED,
    FORK_STREAM,
    GUIDE,  # The address of the training that guides the search under way, or 0.
    IS_SAVED,  # Whether the next pass can start from the checkpoint.
    # Of one pass.
    DECISIONS,
    ROUNDS,
    SEATS,  # How many have shown so far.
    DEAL_SEED,  # The seed by which hidden cards are dealt again, or 0 in the real game.
    DECOY_SEED,  # While a designer's bot thinks, the seed of the decoys that it is shown.
    POOLS,
    DEALS_MADE,  # Of items, in an experiment.
    IS_FORCED,  # Whether it has left this decision only one option.
    TURNED,  # How often a face-down card has been read since the last decision.
    LAST_STREAM,  # The stream after the last decision.
    HAD_CHANCE,  # Whether either has moved on between two decisions, since the last real choice.
    SCORED,  # How many of SCORES the last standings gave.
    WINNERS,  # A bit for each seat.
    IS_DRAW,
    PAID,  # How many of PAYOFFS the game returned.
    DIGEST_BUDGET,
    # Of all trials.
    PASSES,
    SEATS_EVER,
    # Where the arrays start.
    LINEUP,  # For each seat, an index into the roster.
) = range(43)
PAYOFFS = LINEUP + MOST_SEATS
SCORES = PAYOFFS + MOST_SEATS
KINDS = SCORES + MOST_SEATS  # For each bot of the roster.
BOT_DATA = (
    KINDS + MOST_BOTS
)  # A search's number of simulations, or the address of what was learned.
GUIDES = BOT_DATA + MOST_BOTS
DIGESTING = GUIDES + MOST_BOTS
SIZE = DIGESTING + DEEPEST_DIGEST

# What PHASE can be. WAITING is for a human's move.
PLAYING, SIMULATING, CUT_OFF, WAITING = range(4)


def get(place: int) -> int:
    return word(get_context("control"), place)


def put(place: int, value: int) -> None:
    set_word(get_context("control"), place, value)


def count_up(place: int) -> int:
    """Add one to a word, and give its value from before."""
    before = get(place)
    put(place, raw("add", before, 1))
    return before


def note_seats(count: int) -> None:
    put(SEATS, max(get(SEATS), count))
