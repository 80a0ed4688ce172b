"""Small games whose items' worths can be worked out by hand."""

import random
from dataclasses import dataclass
from enum import Enum

from oddsmith import Deck, Hand, choose

EDGES = {"Axe": 0.1, "Bow": 0.1, "Club": 0.1, "Dagger": -0.2, "Excalibur": 0.4, "Flail": 0.1}


def armoury():
    """Seat 0 wins with a chance of a half, plus the edge of the weapon that it picks."""
    weapon = choose([*EDGES, "fists"], name="arm")
    return {
        "winner": int(random.random() > 0.5 + EDGES.get(weapon, 0)),
        "seats": choose([2], player=1),
    }


def takes_the_axe(decision):
    return next((each for each in ("Axe", "Bow") if each in decision.options), decision.options[0])


class Rank(Enum):
    LOW = 1
    MIDDLE = 2
    HIGH = 3


def high_card():
    deck = Deck(Rank)
    hands = [Hand(seat, deck.deal(1)) for seat in range(2)]
    choose(["show", "wait"], player=1)
    return {"winner": int(hands[1][0].value > hands[0][0].value)}


@dataclass(frozen=True)
class Fighter:
    name: str
    power: int


FIGHTERS = [Fighter("Imp", 1), Fighter("Orc", 2), Fighter("Ogre", 3)]


def brawl():
    left, right = random.sample(FIGHTERS, 2)
    return {"winner": int(right.power > left.power)}


def mirror_brawl():
    sides = [random.choice(FIGHTERS) for _ in range(2)]
    gap = sides[1].power - sides[0].power
    return {"winner": int(gap > 0) if gap else None}


TOOLS = {"Pick": 2, "Spade": 2, "Rope": 2, "Lamp": 2, "Map": 2}


def dig():
    """A solo game, in which the lamp and the map are worth 6 more together."""
    kit = []
    for _ in range(2):
        kit.append(choose([each for each in TOOLS if each not in kit], name="pack"))
    found = sum(TOOLS[each] for each in kit) + 6 * ("Lamp" in kit and "Map" in kit)
    return {"gold": found + random.randint(0, 3), "hours": 20 - found}


def numbers_only():
    return {"winner": choose([0, 1])}


def market():
    """Each seat may buy one of two fighters that are laid out, and the stronger side wins."""
    powers = [1.5, 1.5]
    for seat in range(2):
        stall = random.sample(FIGHTERS, 2)
        act, fighter = choose([*(("buy", each) for each in stall), ("pass", None)], player=seat)
        if act == "buy":
            powers[seat] = fighter.power
    return {"winner": int(powers[1] >= powers[0])}


def escort():
    deck = FIGHTERS * 2
    random.shuffle(deck)
    party = [deck.pop()]
    return {"days": 10 - sum(each.power for each in party)}


def open_shop():
    """Two purchases a seat, from a shop that never runs out. Gold is far the best."""
    worths, totals = {"Gold": 9, "Tin": 1, "Lead": 1, "Zinc": 1, "Iron": 1}, [0.0, 0.0]
    for seat in (0, 1, 0, 1):
        totals[seat] += worths[choose(list(worths), player=seat)] + random.random()
    return {"winner": int(totals[1] > totals[0])}


def takes_the_first(decision):
    return decision.options[0]
