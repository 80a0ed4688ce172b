import pytest
from agreement import python_outcomes
from scripts import write_model

from oddsmith.engines.load import load_model

SETUP = """
import collections, dataclasses, enum, itertools
N = [64, -3, 9, 1000, 2]
LOADED = {"sets": (set(N), frozenset(N))}
GROUPS = collections.defaultdict(set)
class Suit(enum.Enum):
    SPADES, HEARTS = 2, 1
@dataclasses.dataclass(frozen=True)
class Card:
    rank: int
@dataclasses.dataclass
class Hand:
    cards: set = dataclasses.field(default_factory=set)
class Base:
    def items(self): return N
class Bag(Base):
    __extra = 2
    def items(self): return {*super().items(), self.__extra}
def drain(s): return [s.pop() for _ in range(len(s))]
def filled(s): s.update(N); return s
def closure(items): return lambda: {n for n in items}
later = closure(N)
"""


def returned(tmp_path, expression):
    model = load_model(write_model(tmp_path, f"{SETUP}\ndef model(): return list({expression})"))
    (records,) = python_outcomes(model.function, trials=1)
    return [figure for *_, figure in records]


@pytest.mark.parametrize(
    "expression",
    [
        "{64, -3, 9, 1000, 2}",
        "{n for n in N}",
        "frozenset(N)",
        "set(N[:2]) | set(N[2:])",
        "set.union(*map(set, [N, N])).copy() - {0}",
        "dict.fromkeys(N).keys() & N",
        "dict.fromkeys(set(N))",
        "itertools.chain.from_iterable([set(N)])",
        "LOADED['sets'][0]",
        "LOADED['sets'][1]",
        "filled(GROUPS[0])",
        "filled(Hand().cards)",
        "Bag().items()",
        "later()",
        "drain(set(N))",
        "n for n in set(N) if isinstance({1}, set) and type({1}) is set",
    ],
)
def test_a_set_ascends_however_it_was_made(tmp_path, expression):
    assert list(map(float, returned(tmp_path, expression))) == [-3, 2, 9, 64, 1000]


def test_the_order_of_unlike_things(tmp_path):
    things = (
        "{Card(2), Card(-1), Suit.HEARTS, Suit.SPADES, (1, 'a'), (1, 2), 'b', 'a', 3, 0.5, None}"
    )
    assert returned(tmp_path, f"map(str, {things})") == [
        *("None", "0.5", "3", "a", "b", "(1, 2)", "(1, 'a')", "Suit.SPADES", "Suit.HEARTS"),
        *("Card(rank=-1)", "Card(rank=2)"),
    ]


def test_changing_a_set_in_its_own_loop_still_raises(tmp_path):
    source = "def model():\n s = {1, 2}\n for n in s: s.add(n + 5)\n return 1"
    (stop,) = python_outcomes(load_model(write_model(tmp_path, source)).function, trials=1)
    assert "RuntimeError" in stop.what


def test_a_method_with_a_set_can_name_its_own_class(tmp_path):
    source = "class D:\n N = 9\n def low(_): return min({D.N, 4})\ndef model(): return D().low()"
    (records,) = python_outcomes(load_model(write_model(tmp_path, source)).function, trials=1)
    assert records[0][-1] == "4.0"
