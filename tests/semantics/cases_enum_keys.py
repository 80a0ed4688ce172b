"""Dicts, sets and counters whose keys are an enum's members, which have a packed index."""

import copy
from collections import Counter, OrderedDict, defaultdict
from enum import Enum, IntEnum
from random import choice, randint

Gem = Enum("Gem", "RED GREEN BLUE WHITE")
Rank = IntEnum("Rank", {f"R{number}": number for number in range(2, 17)})  # the most that fit
Tile = Enum("Tile", [f"T{number}" for number in range(16)])
PRICES = {rank: 20 - rank for rank in list(Rank)[::-1][:11]}
TRUMPS = {Rank.R16, Rank.R3}
NOTHING_YET = {}


def purse():
    return Counter({choice(list(Gem)): randint(-2, 3) for _ in range(randint(0, 5))})


def shown(table):
    return " ".join(f"{getattr(key, 'name', key)}:{table[key]}" for key in table)


def churned(table, members):
    for step in range(40):
        key = choice(members)
        if step == 25 and randint(0, 1):
            table.clear()
        elif key in table and randint(0, 2) == 0:
            del table[key]
        else:
            table[key] = table.get(key, 0) + step
    return shown(table), sum(member in table for member in members)


def case_enum_keys_come_and_go():
    return churned({}, list(Rank))


def case_enum_keys_too_many_to_pack():
    return churned(OrderedDict(), list(Tile))


def case_enum_keys_in_loaded_tables():
    rank = choice(list(Rank))
    NOTHING_YET[rank] = 1
    return PRICES.get(rank), rank in TRUMPS, Rank.R5 in NOTHING_YET, *churned(PRICES, list(Rank))


def case_enum_keys_are_found_by_their_values():
    held = defaultdict(int)
    for _ in range(12):
        held[choice(list(Rank))] += 1
    return held.get(randint(0, 17)), 3.0 in held, "R3" in held, None in held


def case_a_copy_with_enum_keys_gains_others():
    del PRICES[Rank.R9]
    PRICES[Rank.R2] = 0
    mixed, twin = PRICES.copy(), copy.deepcopy(PRICES)
    mixed["joker"] = 1
    rank = choice(list(Rank))
    return mixed.get(rank), mixed["joker"], twin.get(rank), shown(mixed)


def case_sets_of_members():
    left, right = ({choice(list(Rank)) for _ in range(10)} for _ in range(2))
    left.discard(choice(list(Rank)))
    both = left & right
    left -= TRUMPS
    right ^= left
    return tuple(sum(1 << rank for rank in Rank if rank in each) for each in (left, right, both))


def case_counter_operators_keep_pythons_order():
    a, b = purse(), purse()
    made = a - b
    found = made[choice(list(Gem))]
    return shown(a + b), shown(made), shown(a | b), shown(a & b), shown(-a), shown(+b), found


def case_counter_operators_in_place():
    a, b, c, d = purse(), purse(), purse(), purse()
    a += b
    b -= c
    c |= d
    d &= purse()
    a -= a if randint(0, 3) == 0 else d
    return shown(a), shown(b), shown(c), shown(d), b[Gem.RED]


def case_counters_of_fractions_and_a_copied_dict():
    halves = {gem: randint(-1, 2) / 2 for gem in Gem}
    made = Counter(halves)
    made[Gem.RED] += 1
    return shown(made - purse()), halves[Gem.RED]
