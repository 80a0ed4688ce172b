"""Random small programs about decks and pools, in the styles that the exact engine rewrites.

Each has few enough paths to run them all. Some parts are there to break a rewrite's assumptions.
"""

import random

_HEAD = """\
import heapq
import random
from collections import namedtuple
from dataclasses import dataclass
VALUES = {"A": 1, "K": 10, "Q": 10, "2": 2}
FACES = {"K", "Q"}
POINTS = [1, 0, 0, 2, 0, 1, 1]
CALLS = []
Pair = namedtuple("Pair", "rank suit")
@dataclass
class Card:
    rank: str
    suit: int
class Plain:
    def __init__(self, rank, suit):
        self.rank, self.suit = rank, suit
def d3():
    return random.randint(1, 3)
def noted():
    CALLS.append(d3())
    return len(CALLS) + CALLS[0]
def throw(count, sides=3):
    return [random.randint(1, sides) for _ in range(count)]
def model(n=3, k=2, cut=2):
    a, b = 0, 1
"""
_CARDS = '[("A", 0), ("K", 1), ("Q", 0), ("K", 0), ("2", 1)]'
# How a card is made, and how its rank and its suit are read.
_STYLES = [
    ("(r, s)", "{}[0]", "{}[1]"),
    ("Pair(r, s)", "{}.rank", "{}.suit"),
    ("Card(r, s)", "{}.rank", "{}.suit"),
    ("Plain(r, s)", "{}.rank", "{}.suit"),
    ('{"rank": r, "suit": s}', '{}["rank"]', '{}["suit"]'),
    ("r + str(s)", "{}[0]", "int({}[1:])"),
    ('"AKQ2".index(r) * 2 + s', '"AKQ2"[{} // 2]', "({} % 2)"),
]
_DEALS = [
    "random.shuffle(deck)\nhand = deck[:k]",
    "random.shuffle(deck)\nhand = [deck.pop() for _ in range(3)]",
    "hand = random.sample(deck, k)",
    "random.shuffle(deck)\nhand = []\nfor _ in range(k):\n    hand.append(deck.pop(0))",
    "hand = [random.choice(deck) for _ in range(k)]",
]
_LOOKS = [
    'RANK == "K"',
    "RANK in FACES",
    'RANK in "AK"',
    'RANK in ("A", "2")',
    "VALUES[RANK]",
    "VALUES.get(RANK, 0) > cut",
    "min(VALUES[RANK], cut)",
    "max(cut, VALUES[RANK])",
    "RANK.isdigit()",
    'RANK < "L"',
    "SUIT",
    "SUIT == a % 2",
    "POINTS[SUIT + k]",
    "c == first",
    "c is first and SUIT > 5",
    "c in hand[:1]",
]
_DECK_USES = [
    "a += sum(LOOK for c in hand)",
    "b += any(LOOK for c in hand)",
    "for c in hand:\n    if LOOK:\n        b += 2",
    "for c in hand:\n    a = 2 * a + LOOK",
    "c = deck[-1]\nb += LOOK",
    "a += len({RANK for c in hand})",
    "a += len([c for c in deck[:2] if LOOK])",
]
_DICE = ["d3()", "d3()", "random.randint(0, 1)", "random.choice([2, 2, 5])", "d3() - 2"]
_ODD_DICE = ["d3() / 2", "noted()", "d3() > 1"]
_POOLS = [
    "dice = [DIE for _ in range(n)]",
    "dice = throw(n)",
    "dice = random.choices([1, 2, 4], weights=[1, 2, 1], k=n)",
    "dice = [d for d in [DIE for _ in range(n)] if d != cut]\ndice.append(1)",
    "dice = []\nfor i in range(n):\n    dice.append(DIE)",
    "dice = sorted(DIE for _ in range(n))",
    "dice = sorted(throw(n), reverse=True)",
    "dice = throw(n)\ndice.sort()",
    "rolls = throw(n)\ndice = [r for r in rolls if r >= cut] + [2]",
]
_POOL_USES = [
    "a += sum(dice)",
    "a += len(dice) * dice.count(cut)",
    "b += max(dice) - min(dice)",
    "a += sum(sorted(dice)[-k:])",
    "b += sum(heapq.nsmallest(k, dice)) + sum(heapq.nlargest(1, throw(2)))",
    "b += sum(sorted(dice, reverse=True)[:a])",
    "b += sum(dice[:k]) + dice[-1]",
    "a += sum(d for d in dice if d > cut)",
    "a += len([d for d in dice if d % 2])",
    "b += any(d == 3 for d in dice) + all(d > b for d in dice) + (1 in dice)",
    "for d in dice:\n    if d >= cut:\n        a += d\n    else:\n        b -= 1",
    "for d in dice:\n    if d > a:\n        a += 1",
    "cut += 1",
]
_LOOPS = [
    "a += sum([DIE for _ in range(n)])",
    "a += sum(d > cut for d in [DIE for _ in range(n)])",
    "b += max(DIE for _ in range(n)) + sum(sorted(throw(k))[:a])",
    "a += len([d for d in throw(n) if d > 1])",
    "for _ in range(n):\n    if DIE > 1:\n        a += 1\n    else:\n        b += k",
    "for _ in range(random.randint(0, 2)):\n    x = DIE\n    a -= x\n    b += x == 1",
    "for _ in range(n):\n    a += DIE\n    if a > 3:\n        break",
    "for _ in range(k):\n    a += a + DIE",
    "b = k\nwhile b > 0:\n    mine = [DIE for _ in range(min(b, 2))]\n    top = max(mine)\n"
    "    if top > cut:\n        a += 1\n    b -= 1",
    "for turn in range(k):\n    x, y = DIE, DIE\n    if x > y and a < 1:\n        b += x\n"
    "    a += y",
    "a = 0.1\nfor turn in range(k):\n    x = DIE + DIE\n    a += x / 10\n    a += 0.7",
    "for turn in range(k):\n    x = DIE + DIE\n    if x > 3:\n        b = x\n    a += turn",
]


def pool_program(seed):
    luck = random.Random(seed)
    lines = luck.choice([_deck, _deck, _pool, _pool, _loops, _cycle])(luck)
    text = "\n".join([*lines, luck.choice(["return a, b", "return a + b > 4, b"])])
    while "DIE" in text:
        text = text.replace("DIE", f"({luck.choice(_DICE * 3 + _ODD_DICE)})", 1)
    return _HEAD + "".join(f"    {line}\n" for line in text.splitlines())


def _deck(luck):
    made, rank, suit = luck.choice(_STYLES)
    looks = _LOOKS if "(r" in made and made[0] in "CP" and "Pair" not in made else _LOOKS[:-2]
    uses = luck.sample(_DECK_USES, luck.randint(1, 3))
    uses = [each.replace("LOOK", f"({luck.choice(looks)})") for each in uses]
    if "Card" in made or "Plain" in made:
        uses.insert(0, luck.choice(["pass", "pass", "first.suit = 3", "hand[0].suit += 1"]))
    lines = [f"deck = [{made} for r, s in {_CARDS}]", "first = deck[1]", luck.choice(_DEALS), *uses]
    return [
        each.replace("RANK", rank.format("c")).replace("SUIT", suit.format("c")) for each in lines
    ]


def _pool(luck):
    return [luck.choice(_POOLS), *luck.sample(_POOL_USES, luck.randint(1, 3))]


def _loops(luck):
    return [luck.choice(_LOOPS), luck.choice(["pass", "b += d3()"])]


def _cycle(luck):
    seen = ["sum(pile.count(x) == 2 for x in range(3))", "len(set(pile))", "sum(pile[:1])"]
    seen += ["sum(deck)", "pile.count(1)", "len(pile)"]
    refill = ["deck, pile = pile + deck, []", "deck += pile\n            pile = []"]
    return [
        "deck, hand, pile, log = [0, 1, 1, 2], [], [], []",
        "random.shuffle(deck)",
        "for turn in range(3):",
        f"    {luck.choice(['pile.extend(hand)', 'pile += hand'])}",
        "    hand = []",
        f"    for _ in range({luck.choice(['2', '2 - turn % 2'])}):",
        f"        if {luck.choice(['not deck', 'len(deck) < 2'])}:",
        f"            {luck.choice(refill)}",
        "            random.shuffle(deck)",
        "        hand.append(deck.pop())",
        *luck.choice([[], [f"    if turn == {luck.randrange(2)}:", "        b += hand[0] == 1"]]),
        f"    log.append({luck.choice(seen)} / 10)",
        luck.choice(["a = sum(log)", "return {'log': log, 'total': sum(log), 'b': b}"]),
    ]
