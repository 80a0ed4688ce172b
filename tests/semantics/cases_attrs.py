"""Classes that `attrs` writes, and cached properties."""

import copy
import random
from dataclasses import dataclass
from functools import cached_property
from random import randint

import attr
import attrs
from attrs import validators


@attr.s
class Goblin:
    hp = attr.ib(default=7)
    loot = attr.ib(default=attr.Factory(list))
    _secret = attr.ib(default=1, eq=False, repr=False)


@attrs.define
class Hero:
    hp: int = attrs.field(converter=int, validator=[validators.instance_of(int), validators.ge(0)])
    most: int = attrs.field(default=attrs.Factory(lambda self: self.hp + 1, takes_self=True))
    stance: str | None = attrs.field(
        default=None, kw_only=True, validator=validators.optional(validators.in_(["low", "high"]))
    )
    turns: int = attrs.field(init=False, default=0)
    luck: int = attrs.field(init=False)

    @luck.default
    def _roll_luck(self):
        return randint(1, 3)

    @most.validator
    def _is_small(self, attribute, value):
        if value > 6 and attribute.name == "most":
            raise ValueError(f"{attribute.name} is too large")

    def __attrs_post_init__(self):
        self.turns += 1


@attrs.frozen(order=True)
class Card:
    rank: int
    suit: str = attrs.field(default="♠", order=False)


@attrs.frozen
class Trump(Card):
    bonus: int = 2


@attrs.define(init=False)
class Purse:
    coins: int

    def __init__(self, dice):
        self.__attrs_init__(randint(1, dice))

    @cached_property
    def tax(self):
        return randint(0, self.coins)


PACK = [Card(rank, suit) for rank in (3, 1, 2) for suit in "♠♥"]
WORTH = {card: number for number, card in enumerate([*PACK, *map(Card, range(4, 9))])}
PURSE = Purse(1)


def case_attr_s():
    first, second = Goblin(), Goblin(randint(6, 7), secret=5)
    alike = first == second
    second.loot.append(second._secret)
    second.mood = 3
    return alike, first != second, len(first.loot), repr(second), second.mood


def case_attrs_converters_validators_and_factories():
    try:
        hero = Hero(randint(0, 6) + 0.5, stance=random.choice([None, "low", "flat"]))
        hero.hp -= 1.5
        hero.most += hero.luck
    except ValueError:
        return -1, 0, 0, 0
    return hero.hp, hero.most, hero.turns, hero.luck


def case_attrs_frozen_cards_compare_and_hash():
    hand = random.sample(PACK, 3)
    best = attrs.evolve(max(hand), suit="♠")
    match best:
        case Card(3, suit):
            name = suit
        case _:
            name = "low"
    held = [card.rank for card in {*hand, best}]
    return WORTH[best], name, held, hand[0] <= hand[1], Trump(1) == Card(1), Trump(1).bonus


def raises_attrs_frozen_and_slots():
    if randint(0, 1):
        PACK[0].rank = 4
    Hero(1).mana = 2


def case_attrs_own_init_and_cached_slot():
    purse = Purse(9)
    return purse.tax, copy.deepcopy(Purse(3)).coins, purse.tax, PURSE.tax, PURSE.tax


class Map:
    def __init__(self, size):
        self.size, self.surveys = size, 0

    @cached_property
    def rooms(self):
        self.surveys += 1
        return [randint(1, 6) for _ in range(self.size)]


@dataclass(frozen=True)
class Die:
    sides: int

    @cached_property
    def face(self):
        return randint(1, self.sides)


WORLD = Map(2)


def case_cached_property_is_worked_out_once():
    level, die = Map(randint(1, 3)), Die(6)
    level.rooms.append(9)
    return sum(level.rooms), level.surveys, WORLD.rooms, WORLD.rooms, die.face - die.face


def case_cached_property_is_set_and_deleted():
    level = Map(2)
    if randint(0, 1):
        level.rooms = [0]
    first = sum(level.rooms)
    del level.rooms
    del level.size
    level.size = 1 + hasattr(level, "size")
    return first, level.rooms, level.surveys


def raises_deleting_what_is_not_cached():
    del Map(1).rooms


class Loaded(Die):
    pass


def case_a_plain_subclass_of_a_frozen_class_takes_attributes():
    dice = [Loaded(6), Loaded(6)]
    dice[0].bias, dice[1].bias = 1, 2
    return random.choice(dice).bias
