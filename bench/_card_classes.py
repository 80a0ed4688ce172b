"""Writes a duel with a subclass for each card, to time the compiler on a large model."""

_RULES = '''"""A duel in which every card is a class of its own."""

import random
from dataclasses import dataclass, field

from oddsmith import choose


@dataclass
class Hero:
    deck: list
    hp: int = 30
    block: int = 0
    poison: int = 0
    strength: int = 0
    energy: int = 0
    hand: list = field(default_factory=list)
    discard: list = field(default_factory=list)

    def draw(self, count):
        for _ in range(count):
            if not self.deck:
                self.deck, self.discard = self.discard, []
                random.shuffle(self.deck)
            if self.deck:
                self.hand.append(self.deck.pop())

    def hurt(self, damage):
        blocked = min(self.block, damage)
        self.block -= blocked
        self.hp -= damage - blocked


class Card:
    cost = 1

    def __init__(self):
        self.plays = 0

    def playable(self, me):
        return self.cost <= me.energy

    def play(self, me, foe):
        raise NotImplementedError
'''
_EFFECTS = (
    "foe.hurt({n} + me.strength)",
    "me.block += {n} + self.plays",
    "foe.poison += 1 + {n} // 3",
    "me.draw(1 + {n} % 2)",
    "foe.hurt(sum(random.randint(1, {n}) for _ in range(2)))",
    "me.hp = min(30, me.hp + {n})",
    "me.strength += random.random() < 0.{n}",
    "foe.hurt(len([card for card in me.hand if card.cost > {n} % 3]))",
    "foe.block = max(0, foe.block - {n})",
    "foe.hurt({n} if foe.poison else 2)",
    "foe.hurt(len(me.discard) % {n})",
)
_CARD = """

class Card{number}(Card):
    cost = {cost}

    def play(self, me, foe):
        {first}
        {second}
"""
_GAME = """

CARDS = [{cards}]


def duel(deck_size=20, hand_size=5):
    heroes = [Hero([random.choice(CARDS)() for _ in range(deck_size)]) for _ in range(2)]
    for turn in range(60):
        seat = turn % 2
        me, foe = heroes[seat], heroes[1 - seat]
        me.hp -= me.poison
        me.poison, me.block, me.energy = max(0, me.poison - 1), 0, 3
        me.draw(hand_size)
        while options := [card for card in me.hand if card.playable(me)]:
            card = choose(options, player=seat)
            me.hand.remove(card)
            me.energy -= card.cost
            card.play(me, foe)
            card.plays += 1
            me.discard.append(card)
        me.discard += me.hand
        me.hand = []
        if min(me.hp, foe.hp) <= 0:
            break
    return {{"winner": int(heroes[1].hp > heroes[0].hp), "turns": turn + 1}}
"""


def source(cards: int) -> str:
    """About eight lines a card. No two cards have the same code."""
    kinds = len(_EFFECTS)
    classes = [
        _CARD.format(
            number=number,
            cost=1 + number % 3,
            first=_EFFECTS[number % kinds].format(n=2 + number % 7),
            second=_EFFECTS[number // kinds % kinds].format(n=2 + number % 8),
        )
        for number in range(cards)
    ]
    names = ", ".join(f"Card{number}" for number in range(cards))
    return _RULES + "".join(classes) + _GAME.format(cards=names)
