"""Exceptions that are read or raised again, `with` blocks and `exit()`."""

import random
import sys
from contextlib import suppress
from random import randint


class Bust(Exception):
    pass


class Fumble(Bust):
    def __init__(self, roll):
        super().__init__(f"rolled {roll}", roll)


class Blessing:
    def __init__(self, log, forgives):
        self.log, self.forgives = log, forgives

    def __enter__(self):
        self.log.append("in")
        return 2

    def __exit__(self, kind, error, traceback):
        self.log.append("out" if kind is None else kind.__name__)
        return isinstance(error, self.forgives)


def attack():
    roll = randint(1, 6)
    if roll == 1:
        raise Fumble(roll)
    if roll == 2:
        raise Bust
    if roll == 3:
        raise ValueError(f"{roll} misses")
    return {4: 1, 5: 2}[roll]


def case_a_caught_exception_is_read():
    try:
        return str(attack()), "", 0
    except Exception as error:
        return str(error), repr(error), len(error.args)


def case_an_exception_is_raised_again():
    kept = []
    try:
        try:
            attack()
        except Bust:
            raise
        except KeyError as error:
            raise random.choice([Bust("key"), IndexError]) from error
        except ValueError as error:
            kept.append(error)
        if kept:
            raise kept[0]
    except (Bust, ValueError, IndexError) as error:
        return type(error).__name__
    return "hit"


def case_with_blocks():
    log = []
    for _ in range(3):
        try:
            with Blessing(log, Fumble) as bonus, Blessing(log, KeyError):
                if attack() + bonus == 3:
                    continue
                break
            log.append("forgiven")
        except (Bust, ValueError):
            log.append("caught")
    return log


def case_suppress():
    total = 1
    with suppress(Bust, LookupError, ValueError):
        total += attack()
        total += attack()
    return total


def case_a_missing_global_is_no_unbound_local():
    try:
        return never_set
    except UnboundLocalError:
        return 1
    except NameError:
        return 2


def raises_exit():
    roll = randint(1, 6)
    if roll == 1:
        sys.exit("bad roll")
    if roll == 2:
        exit()
    return roll
