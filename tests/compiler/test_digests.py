"""Equal values have one digest, and unequal ones have two, for every user of digests."""

from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from solving import best

from oddsmith import choose
from oddsmith.compiler.contract import Bot, BotKind, Limits, Roster
from oddsmith.compiler.native import NativeRunner, compile_sampler
from oddsmith.compiler.runtime.play import control, events
from oddsmith.engines.bots.keys import option_key
from oddsmith.rules.stream import below

pytestmark = pytest.mark.usefixtures("quick_builds")


class Rank(IntEnum):
    FIVE = 5


class Suit(Enum):
    HEARTS = "h"


class Pair(NamedTuple):
    low: int
    high: int


@dataclass(frozen=True)
class Card:
    rank: int
    art: str = field(compare=False)


def table(**entries):
    made = defaultdict(int)
    made.update(entries)
    return made


EQUAL = {
    "a count of zero": lambda: (Counter(a=1, b=0), Counter(a=1)),
    "numbers": lambda: ((1, 0.5, np.int64(2)), (True, Fraction(1, 2), 2.0)),
    "an IntEnum": lambda: (Rank.FIVE, 5),
    "layouts of a dict": lambda: ({"a": 1, "b": 2}, table(b=2, a=1)),
    "sets": lambda: ({1, 2}, frozenset([2, 1])),
    "layouts of a tuple": lambda: (Pair(1, 2), tuple(range(1, 3))),
    "ranges": lambda: ([range(0), range(3, 4)], [range(5, 5), range(3, 5, 7)]),
    "deques": lambda: (deque([1]), deque([1], maxlen=4)),
    "a field that is not compared": lambda: (Card(1, "old"), Card(1, "new")),
}
UNEQUAL = {
    "a list and a tuple": lambda: ([1, 2], (1, 2)),
    "a member and its position": lambda: (Suit.HEARTS, 0),
    "a set and a dict": lambda: ({1}, {1: 1}),
    "a zero in a plain dict": lambda: (table(a=1, b=0), table(a=1)),
    "ordered dicts": lambda: (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)),
}
CASES = pytest.mark.parametrize(
    ("make", "are_equal"),
    [pytest.param(make, name in EQUAL, id=name) for name, make in (EQUAL | UNEQUAL).items()],
)


def native_option_keys(model):
    """The keys in the events of one game, which has one seat and a random bot."""
    roster = Roster((Bot("random", BotKind.RANDOM, "random"),), is_watched=True)
    sampler = compile_sampler(model, {}, {}, Limits(), roster=roster)
    words, keys = np.zeros(control.SIZE, np.int64), np.zeros(8, np.int64)
    words[[control.SEAT_LIMIT, control.MOST_MOVES, control.FORK]] = 1, 10, -1
    words[control.DETAIL], words[control.OPTION_KEYS] = events.MOVES, keys.ctypes.data
    runner = NativeRunner(sampler, {}, words.ctypes.data)
    found = [divmod(~key, 1 << events.EVENT_BITS) for key in runner.run(0, 0, 1).keys.tolist()]
    return [payload for payload, event in found if payload >= 0 and event == events.OPTION]


@CASES
def test_bots_key_options_alike_in_both_engines(make, are_equal):
    def model():
        first, second = make()
        choose([first], sees=())
        choose([second], sees=())
        return {"winner": 0}

    first, second = make()
    assert (first == second) is are_equal
    assert (option_key(first) == option_key(second)) is are_equal
    assert native_option_keys(model) == [option_key(first), option_key(second)]


@CASES
def test_the_exact_engine_tells_only_unequal_views_apart(make, are_equal):
    def model():
        first, second = make()
        coin = below(2)
        return int(choose([0, 1], sees=first if coin else second) == coin)

    assert best(model) == pytest.approx(0.5 if are_equal else 1.0)


@pytest.mark.parametrize("name", ["numbers", "an IntEnum", "a field that is not compared"])
def test_a_hash_table_finds_an_equal_key(name):
    make = EQUAL[name]

    def model():
        first, second = make()
        keys = set(range(100, 120))  # Enough for the table to have an index.
        keys.add(first)
        return second in keys

    assert compile_sampler(model, {}, {}, Limits()).runner({}).run(0, 0, 1).figures[0] == 1
