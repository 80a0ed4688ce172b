"""Operations on objects of many classes, which are lowered once and shared."""

from dataclasses import dataclass
from random import choice, randint

from oddsmith import choose


class Card:
    cost = 1

    def play(self, hand, bonus=0):
        return self.cost + bonus


class Strike(Card):
    cost = 2


class Echo(Card):
    def play(self, hand, bonus=0):
        return hand.pop().play(hand, bonus=bonus + 1) if hand else 0


class Gamble(Card):
    @property
    def cost(self):
        return randint(0, 3)


class Pick(Card):
    def play(self, hand, bonus=0):
        return choose([1, 2.5])


@dataclass
class Wound(Card):
    depth: int = 1


@dataclass
class Burn(Wound):
    pass


class Joker(Card):
    def __eq__(self, other):
        return other.cost == 2


class Curse(Card):
    def play(self, hand, bonus=0):
        raise KeyError


KINDS = [Card, Strike, Echo, Gamble, Pick, Wound, Burn]


def case_methods_and_attributes_of_many_classes():
    hand = [choice(KINDS)() for _ in range(6)]
    for card in hand[:4]:
        card.age = randint(0, 9)
    return sum(getattr(card, "age", 0) + card.cost for card in hand), hand.pop().play(hand)


def case_equality_among_many_classes():
    hand = [choice(KINDS)() for _ in range(6)]
    one, other = choice(hand), choice(hand)
    kept = hand.index(choose(hand))
    return one == other, one != other, one is other, hand.count(one), Wound() in hand, kept


def case_one_of_many_classes_equals_the_others():
    one, other = (choice([Card, Strike, Echo, Pick, Wound, Burn, Joker])() for _ in range(2))
    return one == other, one != other, one is other, [one] == [other]


def case_one_of_many_classes_raises():
    try:
        return choice([*KINDS[:2], *KINDS[3:], Curse])().play([])
    except KeyError:
        return -1


def case_options_that_repeat():
    pairs = [(randint(0, 3), randint(0, 70)) for _ in range(randint(1, 40))]
    return choose(pairs)[1], choose([randint(0, 2) * 64 for _ in range(5)])
