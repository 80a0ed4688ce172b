"""Classes, dataclasses, named tuples and enums."""

import random
from collections import namedtuple
from copy import deepcopy
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, IntEnum, auto
from random import randint
from typing import NamedTuple, TypedDict, cast


class Unit:
    armour = 0

    def __init__(self, hp):
        self.hp = hp

    def hit(self, damage):
        self.hp -= self.reduce(damage)
        return self

    def reduce(self, damage):
        return max(0, damage - self.armour)

    @classmethod
    def fresh(cls):
        return cls(10)

    @staticmethod
    def roll():
        return randint(1, 6)


class Knight(Unit):
    armour = 2


class Lucky(Unit):
    def reduce(self, damage):
        return super().reduce(damage) * randint(0, 1)


class Paladin(Lucky, Knight):
    def __init__(self, hp):
        super().__init__(hp + 5)
        self.faith = 3


class Gauge:
    def __init__(self):
        self._level = 0
        self.reads = 0

    @property
    def level(self):
        self.reads += 1
        return self._level

    @level.setter
    def level(self, value):
        self._level = min(5, value)


class Hand:
    def __init__(self, cards):
        self.cards = cards

    def __len__(self):
        return len(self.cards)

    def __getitem__(self, place):
        return self.cards[place]

    def __iter__(self):
        return iter(self.cards)

    def __contains__(self, card):
        return card % 3 in self.cards

    def __add__(self, other):
        return Hand(self.cards + other.cards)

    def __lt__(self, other):
        return sum(self.cards) < sum(other.cards)

    def __str__(self):
        return f"{len(self)} cards"


class Node:
    def __init__(self, value, following=None):
        self.value = value
        self.following = following


@dataclass
class Player:
    gold: int = 0
    bag: list[int] = field(default_factory=list)
    worth: int = field(init=False, compare=False)

    def __post_init__(self):
        self.worth = self.gold * 2


@dataclass(frozen=True, order=True)
class Card:
    rank: int
    suit: str = "cups"


class Cell(NamedTuple):
    x: int
    y: int = 0

    def distance(self):
        return abs(self.x) + abs(self.y)


Loot = namedtuple("Loot", "name value")


class Suit(Enum):
    WANDS = 0
    CUPS = 3
    COINS = auto()
    CHALICES = 3

    def beats(self, other):
        return self is Suit.WANDS or self.value > other.value


class Rank(IntEnum):
    LOW = 0
    MIDDLE = 1
    HIGH = 2


class Status(Flag):
    BURNT = auto()
    FROZEN = auto()


class Pile(list):
    def total(self):
        return sum(self)


class Opening(Pile):
    def __init__(self, size):
        super().__init__(randint(1, 6) for _ in range(size))


class Stats(TypedDict):
    hp: int


STARTING_PILE = Pile([1, 2])


def case_subclass_of_list():
    piles = [Pile(), Pile([randint(1, 6)]), Opening(3), STARTING_PILE]
    pile = random.choice(piles)
    pile.append(9)
    random.shuffle(pile)
    return [
        pile.total(),
        len(pile[1:]),
        int(pile == [9]),
        int(isinstance(pile + pile, Pile)),
        *pile,
    ]


def case_typing_has_no_effect():
    return cast(int, Stats(hp=randint(1, 6))["hp"]) + len(list[int]("ab"))


def case_printing_an_object_or_an_error():
    try:
        print("Unit " + str(Unit(randint(1, 6))) + "!")
        return [1][randint(0, 1)]
    except IndexError as error:
        print(error, f"missed: {error}")
        return 0


def someone():
    return random.choice([Unit, Knight, Lucky, Paladin]).fresh()


def case_methods_follow_the_resolution_order():
    return [someone().hit(Unit.roll()).hit(4).hp for _ in range(4)]


def case_isinstance_and_type():
    unit = someone()
    return {
        "knight": isinstance(unit, Knight),
        "either": isinstance(unit, (Knight, Lucky)),
        "exactly": type(unit) is Knight,
        "name": type(unit).__name__,
    }


def case_instance_attribute_shadows_the_class():
    a, b = Knight(5), Knight(5)
    a.armour += randint(1, 3)
    return [a.armour, b.armour, Knight.armour]


def case_plain_objects_compare_by_identity():
    units = [Unit(1), Unit(1), Unit(1)]
    target = random.choice(units)
    scores = {target: 7}
    return [units.index(target), units.count(Unit(1)), scores.get(units[0], 0), int(bool(target))]


def case_getattr_and_hasattr():
    unit = someone()
    setattr(unit, random.choice(["hp", "armour"]), 7)
    return [int(hasattr(unit, "faith")), getattr(unit, "faith", -1), unit.hp, unit.armour]


def case_bound_method_keeps_its_object():
    unit = first = Unit(20)
    hit = unit.hit
    unit = Unit(30)
    hit(randint(1, 6))
    return [first.hp, unit.hp]


def case_property_runs_at_every_use():
    gauge = Gauge()
    for _ in range(randint(0, 3)):
        gauge.level += randint(1, 4)
    return [gauge.level + gauge.level, gauge.reads]


def case_special_methods():
    hands = [Hand([randint(0, 4) for _ in range(randint(0, 2))]) for _ in range(3)]
    both = hands[0] + hands[1]
    return {
        "truth": bool(hands[0]),
        "contains": 4 in both,
        "cards": [card for hand in sorted(hands) for card in hand],
        "reflected": hands[0] > hands[1],
        "last": both[-1] if both else None,
        "text": str(both),
    }


def case_linked_objects():
    head = None
    for _ in range(randint(0, 4)):
        head = Node(randint(1, 9), head)
    values = []
    while head:
        values.append(head.value)
        head = head.following
    return values


def case_attribute_becomes_a_float():
    unit = Unit(9)
    if randint(0, 1):
        unit.hp /= 2
    return unit.hp


def case_dataclass_defaults_and_equality():
    a, b = Player(randint(0, 1)), Player()
    b.worth = 99
    equal = a == b
    a.bag.append(1)
    return {"equal": equal, "same": a is b, "other_bag": len(b.bag), "worth": a.worth}


def case_remove_takes_the_first_equal_dataclass():
    players = [Player(randint(0, 1)) for _ in range(4)]
    for seat, player in enumerate(players):
        player.worth = seat
    players.remove(players[-1])
    return [player.worth for player in players]


def case_frozen_dataclasses_order_and_hash():
    cards = [Card(randint(1, 3), random.choice(["cups", "coins"])) for _ in range(5)]
    best = replace(max(cards), rank=9)
    return {"distinct": len(set(cards)), "suit": best.suit, "low": min(cards).rank}


def case_text_of_a_dataclass():
    return f"{Card(randint(1, 3))} {[Player(randint(0, 1))]}"


def case_named_tuples_are_tuples():
    cell = Cell(randint(-2, 2))
    moved = cell._replace(y=randint(0, 1))
    x, y = moved
    return [x, y, moved[-1], moved.distance(), int(cell == (0, 0)), int(cell < moved), *cell + cell]


def case_named_tuple_as_a_dict():
    return Loot(value=randint(1, 9), name=random.choice(["gem", "rope"]))._asdict()


def case_enum_aliases_and_lookup():
    suit = random.choice(list(Suit))
    return {
        "members": len(Suit),
        "name": Suit["CHALICES"].name + suit.name,
        "by_value": Suit(suit.value) is suit,
        "truth": bool(suit),
        "no_int": suit == 3,
        "beats": suit.beats(Suit.CUPS),
        "text": str(suit),
    }


def case_int_enum_is_an_int():
    rank = Rank(randint(0, 2))
    return [
        rank + 1,
        [7, 8, 9][rank],
        int(bool(rank)),
        int(rank == 1),
        max(rank, Rank.MIDDLE).value,
    ]


def case_flags():
    status = Status(0)
    for _ in range(randint(0, 3)):
        status ^= random.choice([Status.BURNT, Status.FROZEN])
    return {"any": bool(status), "burnt": Status.BURNT in status, "value": status.value}


def case_match_classes_and_enums():
    match Card(randint(1, 3)), random.choice(list(Suit)):
        case Card(rank=1), _:
            return 0
        case Card(rank, "cups"), Suit.CUPS | Suit.COINS:
            return rank
        case _:
            return -1


def raises_attribute_of_another_subclass():
    return someone().faith


def raises_attribute_not_yet_set():
    unit = Unit(3)
    if randint(0, 1):
        unit.poison = 2
    return unit.poison


def raises_attribute_of_none():
    return Node(1, Node(2) if randint(0, 1) else None).following.value


def raises_frozen_dataclass():
    card = Card(randint(1, 3))
    if card.rank == 1:
        card.rank = 14
    return card.rank


def raises_no_such_member():
    return Rank(randint(0, 3)).name


def raises_tie_falls_to_objects_without_order():
    return min((randint(1, 3), Unit(hp)) for hp in range(2))[1].hp


def case_deepcopy_of_siblings_with_different_attributes():
    party = [Knight(9), Paladin(4), Lucky(randint(1, 6))]
    if randint(0, 1):
        party[0].title = "Sir"
    twins = deepcopy(party)
    twins[1].faith += twins[2].hit(1).hp
    found = [getattr(each, "faith", 0) + each.hp + each.armour for each in (*party, *twins)]
    return found, [hasattr(each, "title") for each in twins]
