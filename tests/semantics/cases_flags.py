"""`Flag` and `IntFlag`."""

import random
from enum import Flag, IntFlag, auto
from random import randint


class Status(Flag):
    WELL = 0
    STUNNED = auto()
    BURNING = auto()
    POISONED = auto()
    HURTING = BURNING | POISONED

    @property
    def damage(self):
        return 2 * len(self & Status.HURTING)


class Wall(IntFlag):
    WEST = 8
    NORTH = 1
    EAST = 2


COST = {Status(bits): bits * 10 for bits in range(8)} | {Wall(bits): bits for bits in (1, 2, 3)}


def case_flags_combine():
    status = Status.WELL
    for _ in range(2):
        status |= random.choice(list(Status))
    cured = status & ~Status.POISONED
    status ^= Status.STUNNED
    tests = Status.BURNING in status, Status.HURTING in status, cured is Status.WELL, not cured
    return *tests, status.value, status.damage, COST[cured], status == 1, len(Status)


def case_flags_by_name_and_in_order():
    status, walls = Status(randint(0, 7)), Wall(randint(0, 11))
    names = [each.name for each in (*status, *walls)]
    held = [each.value for each in {status, Status["HURTING"], Status.POISONED}]
    return names, held, status.name, walls.name, str(status), f"{walls} {walls!r}", status, walls


def case_int_flags_are_numbers():
    walls = Wall.NORTH | randint(-2, 20)
    mixed = [2 & walls, True | walls, walls ^ 3, ~walls, walls + 1, walls >> 1]
    kinds = [isinstance(each, Wall) for each in mixed]
    return [int(each) for each in mixed], kinds, walls > 4, walls == 3, [0, 1, 2, 3][walls & 3]


def raises_flags_out_of_range():
    return Status(randint(6, 9)).value + (1 in Status.WELL if randint(0, 1) else 0)


def raises_flags_of_two_classes():
    return Status.BURNING | random.choice([Status.STUNNED, Wall.EAST, 1])
