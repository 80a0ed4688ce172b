"""A hand that is passed on is known to its new holder, and its old one sees no more of it."""

import textwrap

import pytest
from pacing import slow_after

from oddsmith import InputError, simulate, solve

pytestmark = pytest.mark.usefixtures("quick_builds")

GAME = """
import random
from collections import deque
from dataclasses import dataclass
from oddsmith import Hand, choose

@dataclass
class Player:
    seat: int
    hand: Hand
    looks_at: Hand | None = None

class Turn:
    hand = None

def turned(items):
    items = items[-1:] + items[:-1]
    return items

def game(passes=1, whose=0):
    deck = list(range(6))
    random.shuffle(deck)
    {deal}
    for _ in range(passes):
{passing}
    for seat in range(3):
        {hand}.append(deck.pop())
        if passes < 0:
            choose("ab", player=seat)
    seat = whose
    held = {hand}
    guess = choose(range(6), player=0, name="guess")
    return {{"winner": 0 if guess == held[1] else 1}}

def reader(decision):
    if decision.name != "guess":
        return "wait"
    cards = list(decision.sees["held"])
    return cards[1] if len(cards) == 2 else 0
"""
PLAYERS = "ps = [Player(s, Hand(s, [deck.pop()])) for s in range(3)]", "ps[seat].hand"
RECORDS = 'ps = [{"hand": Hand(s, [deck.pop()])} for s in range(3)]', 'ps[seat]["hand"]'
LIST = "hands = [Hand(s, [deck.pop()]) for s in range(3)]", "hands[seat]"
DEQUE = "hands = deque(Hand(s, [deck.pop()]) for s in range(3))", "hands[seat]"
DICT = "hands = {s: Hand(s, [deck.pop()]) for s in range(3)}", "hands[seat]"

# Each passes to the next seat.
WAYS = {
    "sliced": (LIST, "hands = hands[-1:] + hands[:-1]"),
    "by_attribute": (
        PLAYERS,
        "old = [p.hand for p in ps]\nfor p in ps:\n    p.hand = old[p.seat - 1]",
    ),
    "zipped": (
        PLAYERS,
        "old = [p.hand for p in ps]\nold = old[-1:] + old[:-1]\n"
        "for p, hand in zip(ps, old):\n    p.hand = hand",
    ),
    "at_once": (PLAYERS, "a, b, c = ps\na.hand, b.hand, c.hand = c.hand, a.hand, b.hand"),
    "by_a_spare": (
        PLAYERS,
        "last = ps[2].hand\nfor s in (2, 1):\n    ps[s].hand = ps[s - 1].hand\nps[0].hand = last",
    ),
    "by_key": (
        RECORDS,
        'old = [p["hand"] for p in ps]\nfor s in range(3):\n    ps[s]["hand"] = old[s - 1]',
    ),
    "in_place": (LIST, "hands[:] = hands[-1:] + hands[:-1]"),
    "comprehended": (LIST, "hands = [hands[s - 1] for s in range(3)]"),
    "inserted": (LIST, "hands.insert(0, hands.pop())"),
    "by_a_helper": (LIST, "hands = turned(hands)"),
    "by_index": (LIST, "old = list(hands)\nfor s in range(3):\n    hands[s] = old[s - 1]"),
    "made_anew": (LIST, "hands = [Hand(s, hands[s - 1]) for s in range(3)]"),
    "rotated": (DEQUE, "hands.rotate(1)"),
    "keyed": (DICT, "hands = {s: hands[(s - 1) % 3] for s in hands}"),
    "rebuilt": (DICT, "new = {}\nfor s in hands:\n    new[(s + 1) % 3] = hands[s]\nhands = new"),
}


def written(tmp_path, layout, passing):
    deal, hand = layout
    source = GAME.format(deal=deal, hand=hand, passing=textwrap.indent(passing, " " * 8))
    (file := tmp_path / "game.py").write_text(source)
    return f"{file}:game"


def best(game, **params):
    return dict(solve(game, params)["winner"].distribution)[0]


@pytest.mark.parametrize("way", slow_after(2, WAYS))
def test_best_play_follows_the_hands(way, tmp_path):
    """Of six cards, seat 0 sees one in each hand that it holds, and the one that it draws."""
    game = written(tmp_path, *WAYS[way])
    assert best(game, passes=2) == pytest.approx(1)
    assert best(game, passes=1, whose=1) == pytest.approx(1 / 3)
    assert best(game, passes=4, whose=1) == pytest.approx(1 / 2)


@pytest.mark.parametrize("engine", ["python", pytest.param("native", marks=pytest.mark.slow)])
@pytest.mark.parametrize("way", ["sliced", "by_attribute", "keyed"])
def test_a_designers_bot_reads_the_hand_that_it_was_passed(way, engine, tmp_path):
    game = written(tmp_path, *WAYS[way])
    result = simulate(game, {"passes": 2}, bots="reader", trials=20, engine=engine)
    assert dict(result["winner"].distribution) == {0: 1}


@pytest.mark.parametrize("name", ["ps[0].looks_at", "turn.hand", "state['hand']"])
def test_a_second_name_for_a_hand_passes_nothing(name, tmp_path):
    looking = f"turn, state = Turn(), {{}}\nfor p in ps:\n    {name} = p.hand"
    assert best(written(tmp_path, PLAYERS, looking), passes=2, whose=2) == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    ("layout", "passing"),
    [
        ((LIST[0], "hands[0]"), "hands = hands[1:] + hands[:1]"),  # It may be the order of turns.
        (LIST, "first = hands.pop(0)\nhands.append(first)"),
    ],
)
def test_an_unclear_move_of_hands_is_refused(layout, passing, tmp_path):
    with pytest.raises(InputError, match="unclear who then holds") as refusal:
        solve(written(tmp_path, layout, passing))
    assert refusal.value.place.source == passing.splitlines()[0]
