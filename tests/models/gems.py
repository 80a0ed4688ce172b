"""An engine builder with the cards of gems.csv. `greedy` is a bot.

A card costs 3 gems and 2 for each point, but for two mistakes: Red2b is cheap and Blue1b is dear.
"""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from itertools import combinations

from oddsmith import choose, standings, table


class Gem(Enum):
    RED = "red"
    GREEN = "green"
    BLUE = "blue"
    WHITE = "white"


@dataclass(frozen=True)
class Card:
    name: str
    tier: int
    bonus: Gem
    points: int
    cost: tuple[tuple[Gem, int], ...]

    def __str__(self):
        return self.name


CARDS = [
    Card(r.name, r.tier, Gem(r.bonus), r.points, tuple((g, getattr(r, g.value)) for g in Gem))
    for r in table("gems.csv")
]


@dataclass(frozen=True)
class Take:
    gems: tuple[Gem, ...]


@dataclass(frozen=True)
class Buy:
    card: Card


@dataclass
class Player:
    tokens: Counter = field(default_factory=Counter)
    bonus: Counter = field(default_factory=Counter)
    cards: list[Card] = field(default_factory=list)
    points: int = 0

    def price(self, card):
        return Counter({g: n - self.bonus[g] for g, n in card.cost if n > self.bonus[g]})

    def short(self, card):
        return (self.price(card) - self.tokens).total()


def gems(players=2, goal=15, hand_limit=10, supply=5):
    bank = Counter({g: supply for g in Gem})  # noqa: C420
    decks = {t: [c for c in CARDS if c.tier == t] for t in (1, 2, 3)}
    for deck in decks.values():
        random.shuffle(deck)
    market = [deck.pop() for deck in decks.values() for _ in range(3)]
    seats = [Player() for _ in range(players)]
    for rounds in range(1, 61):  # noqa: B007
        for seat, me in enumerate(seats):
            room = hand_limit - me.tokens.total()
            stocked = [g for g in Gem if bank[g]]
            moves = [Buy(c) for c in market if not me.short(c)]
            moves += [Take(gs) for gs in combinations(stocked, min(3, room, len(stocked)))]
            moves += [Take((g, g)) for g in Gem if bank[g] >= 4 and room >= 2]
            match choose(moves, player=seat, name="turn"):
                case Take(gs):
                    me.tokens.update(gs)
                    bank.subtract(gs)
                case Buy(card):
                    paid = me.price(card)
                    me.tokens -= paid
                    bank += paid
                    me.cards.append(card)
                    me.bonus[card.bonus] += 1
                    me.points += card.points
                    market.remove(card)
                    if decks[card.tier]:
                        market.append(decks[card.tier].pop())
        standings([p.points for p in seats])
        if any(p.points >= goal for p in seats):
            break
    ranks = [(p.points, -len(p.cards)) for p in seats]
    best = max(ranks)
    return {"winner": ranks.index(best) if ranks.count(best) == 1 else None, "rounds": rounds}


def greedy(d):
    """Buy the best card I can afford; otherwise take gems toward the best value for what I lack."""
    me, market = d.sees["me"], d.sees["market"]
    buys = [m for m in d.options if isinstance(m, Buy)]
    if buys:
        return max(buys, key=lambda m: (m.card.points, -me.price(m.card).total()))
    want = max(market, key=lambda c: (1 + c.points) / (1 + me.short(c)) ** 2)
    need = me.price(want) - me.tokens
    return max(d.options, key=lambda m: ((Counter(m.gems) & need).total(), len(m.gems)))
