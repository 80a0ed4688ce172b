"""What came with Python 3.12 and later. The models are text, as 3.11 cannot parse them all."""

import sys

import pytest
from agreement import assert_engines_agree, python_outcomes
from scripts import write_model

from oddsmith.engines.load import load_model

pytestmark = pytest.mark.usefixtures("either_optimiser")

SETUP = """
import copy, dataclasses, enum, itertools, math, typing
from random import randint

class Roll(enum.Enum):
    FUMBLE, CRIT = 1, 20
class Suit(enum.Enum):
    HEARTS, ACE = "h", (1, 11)
class Wall(enum.IntFlag):
    NORTH, EAST = 1, 2
@dataclasses.dataclass(frozen=True)
class Unit:
    hp: int
    armour: int = 3
class Place(typing.NamedTuple):
    x: int
    y: int
class Pile:
    def __init__(self, size): self.size = size
    def __replace__(self, *, size): return Pile(2 * size)
def fails(step, error):
    try:
        step()
    except error:
        return True
    return False
"""
GENERIC = """
def lowest[T](cards: list[T]) -> T:
    return list({*cards})[0]
class Bag[T]:
    def lowest[U](self, cards: list[U], spare: T | None = None) -> U:
        return list(set(cards))[0]
"""


def since(minor, expression, expected):
    is_older = sys.version_info < (3, minor)
    marks = pytest.mark.skipif(is_older, reason=f"needs Python 3.{minor}")
    return pytest.param(expression, expected, marks=marks, id=expression)


def both_give(tmp_path, expression, setup=SETUP):
    """`one` is 1, though the compiler cannot tell."""
    body = f"def model():\n one = (randint(2, 3) + 6) // 8\n return repr({expression})"
    function = load_model(f"{write_model(tmp_path, setup + body)}:model").function
    assert_engines_agree(function, trials=3)
    return python_outcomes(function, trials=1)[0][0][-1]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        since(11, "Roll(one) in Roll, Roll(one) in Suit", (True, False)),
        since(12, "[n for n in range(one, 25) if n in Roll]", [1, 20]),
        since(12, "'h' * one in Suit, (one, 11) in Suit, (one, 2) in Suit", (True, True, False)),
        since(12, "one / 1 in Roll, None in Roll, one in Wall", (True, False, True)),
        since(12, "one.is_integer(), (one / 2).is_integer()", (True, False)),
        since(12, "list(itertools.batched(range(4 + one), 2))", [(0, 1), (2, 3), (4,)]),
        since(12, "[a * b for a, b in itertools.batched([one, 2, 3, 4], 2)]", [2, 12]),
        since(12, "fails(lambda: itertools.batched([1], one - 1), ValueError)", True),
        since(13, "fails(lambda: [*itertools.batched([one], 2, strict=True)], ValueError)", True),
        since(13, "math.fma(one + 2**-30, 1 - 2**-30, -1)", -(2.0**-60)),
        since(13, "fails(lambda: math.fma(1e308, one + 1, 0), OverflowError)", True),
        since(13, "dataclasses.astuple(copy.replace(Unit(5), hp=one))", (1, 3)),
        since(13, "tuple(copy.replace(Place(4, 5), y=one))", (4, 1)),
        since(13, "copy.replace(Pile(5), size=one).size", 2),
        since(13, "fails(lambda: copy.replace(Place(4, 5), z=one), TypeError)", True),
        since(12, "sum([1e16, one / 1, -1e16])", 1.0),
        since(14, "sum([1e16, one, -1e16]), sum([1e16, one == 1, -1e16])", (1.0, 1.0)),
    ],
)
def test_both_engines_give(tmp_path, expression, expected):
    assert both_give(tmp_path, f"({expression})") == repr(expected)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs Python 3.12")
def test_a_generic_function_can_use_a_set(tmp_path):
    expression = "(lowest([64, 9, -one]), Bag().lowest([64, 9 * one]))"
    assert both_give(tmp_path, expression, SETUP + GENERIC) == "(-1, 9)"
