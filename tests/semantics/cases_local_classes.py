"""Classes that are defined inside a function."""

import functools
import random
from abc import ABC, abstractmethod
from collections import namedtuple
from dataclasses import InitVar, dataclass, field, replace
from enum import Enum, Flag, IntEnum, auto
from random import randint
from typing import ClassVar, NamedTuple

import attrs


def case_methods_read_and_change_the_functions_variables():
    bonus, swings = randint(1, 3), 0

    class Unit(ABC):
        made = 0
        armour = randint(0, 2)
        toughness = armour * 2 + bonus
        graveyard = []

        def __init__(self, hp: int = bonus + 10) -> None:
            self.__hp = hp
            Unit.made += 1

        @property
        def hp(self):
            return self.__hp

        @hp.setter
        def hp(self, value):
            self.__hp = max(0, value)

        @abstractmethod
        def power(self): ...

        def hit(self, other):
            nonlocal swings
            swings += 1
            other.hp -= self.power() + weather + isinstance(other, Knight)
            self.graveyard += [other] * (other.hp == 0)

    class Knight(Unit):
        def __init__(self):
            super().__init__()
            self.power = lambda: randint(1, 6) + bonus

        def power(self):
            return 0

    weather = 1
    red, blue = Knight(), Knight()
    red.hit(blue)
    weather = 2.5
    Unit.armour += 1
    red.hit(blue)
    return blue.hp, swings, Unit.made, red.armour, red.toughness, len(Unit.graveyard)


def case_local_dataclasses():
    start = randint(3, 5)

    @dataclass(order=True)
    class Hero:
        limit: ClassVar[int] = 3
        hp: int = start
        items: list[int] = field(default_factory=lambda: [start])
        luck: int = field(default=randint(1, 2), compare=False)
        gift: InitVar[int] = 0

        def __post_init__(self, gift):
            self.hp += gift

    @attrs.frozen
    class Card:
        cost: int = attrs.field(default=start, validator=[attrs.validators.le(5)])

    @dataclass
    class Result:
        text: str
        is_weaker: bool
        cost: int

    first = Hero(gift=1)
    return Result(repr(replace(first, luck=Hero.limit)), first < Hero(5), Card().cost)


def case_local_enums_and_named_tuples():
    from enum import unique

    trumps = randint(1, 2)

    @unique
    class Suit(IntEnum):
        CUPS = auto()
        COINS = auto()

        def is_trump(self):
            return self == trumps

    class Weapon(Enum):
        AXE = 6, 2
        BOW = 4, 1

        def __init__(self, sides, hands):
            self.sides = sides

    class Mark(Flag):
        X = auto()
        Y = auto()
        BOTH = X | Y

    class Card(NamedTuple):
        suit: Suit
        rank: int = trumps

    Point = namedtuple("Point", ["x", "y"], defaults=[0])
    Way = Enum("Way", "LEFT RIGHT")
    card = Card(random.choice(list(Suit)))
    rest = random.choice(list(Weapon)).sides, Mark(trumps) in Mark.BOTH, Way(trumps)
    return card.suit.is_trump(), card, Point(card.rank), str(Point(1)), *rest


def fight(edge):
    @functools.total_ordering
    class Fighter:
        count = 0

        def __init__(self):
            Fighter.count += 1
            self.score = randint(1, 6) + edge * Fighter.count

        def __eq__(self, other):
            return self.score == other.score

        def __lt__(self, other):
            return self.score < other.score

    return Fighter() >= Fighter()


def case_a_class_is_defined_afresh_at_each_call():
    return [fight(edge) for edge in range(-1, 3)]


def die_with(sides):
    @dataclass
    class Die:
        def roll(self):
            return randint(1, sides)

    return Die


def case_a_function_makes_two_classes():
    small, large = die_with(randint(2, 4)), die_with(randint(10, 20))
    return small().roll(), large().roll(), small() == large(), isinstance(small(), large)


def case_classes_from_one_line_live_on():
    dice = [die_with(sides)() for sides in range(2, randint(3, 4))]
    return sum(die.roll() for die in dice)


KEPT = []


def _keep_a_method(value):
    class Holder:
        @staticmethod
        def read():
            return value

    KEPT.append(Holder.read)


def case_a_method_lives_on_in_the_module():
    for value in range(randint(1, 2)):
        _keep_a_method(value)
    return KEPT[0]()


def case_a_recursion_leaves_the_callers_class_alone():
    def visit(depth, defines):
        if not defines:
            return 0

        class Room:
            gold = randint(1, 6)

        below = visit(depth - 1, depth > 1) if depth else 0
        return Room.gold + below

    return visit(2, True)
