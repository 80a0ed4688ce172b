"""The ways in which a game can end, as values that `|` and `&` combine.

Every ending is kept in disjunctive normal form: a list of alternatives, each a list of conditions.
So all have one type, and one compiled game takes any of them. CPython runs this file and the
compiler compiles it.
"""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, NoReturn

MOST_ALTERNATIVES = 64


class Pattern(Enum):
    ELIMINATION = 0
    DOMINANCE = 1
    RACE = 2
    TURNS = 3
    DECK = 4
    TOTAL = 5
    SECONDARY = 6
    VARIABLE = 7
    ALL_STUCK = 8
    NEXT_STUCK = 9


class Condition(NamedTuple):
    pattern: Pattern
    amount: float = 0.0
    rise: float = 0.0
    event: str = ""


class Alternative(NamedTuple):
    """It ends the game when all of its conditions hold."""

    label: str
    conditions: list[Condition]
    finishes_round: bool


@dataclass(frozen=True)
class Ending:
    """When a game ends. `a | b` ends it when either holds, and `a & b` when both do."""

    _text: str
    _is_either: bool = field(compare=False)
    _alternatives: list[Alternative] = field(compare=False)

    def __repr__(self) -> str:
        return self._text

    def __or__(self, other: "Ending") -> "Ending":
        check_ending(other, "|")
        either = self._alternatives + other._alternatives
        return _hybrid(self._text + " | " + other._text, True, either)

    def __and__(self, other: "Ending") -> "Ending":
        check_ending(other, "&")
        both = [
            Alternative(
                one.label + " & " + two.label,
                one.conditions + two.conditions,
                one.finishes_round or two.finishes_round,
            )
            for one in self._alternatives
            for two in other._alternatives
        ]
        return _hybrid(_bracketed(self) + " & " + _bracketed(other), False, both)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an ending is neither true nor false. Combine endings with | and &, not with `or` "
            "and `and`. To ask whether the game is over, use a Referee"
        )


def elimination() -> Ending:
    """One player is left, as in Perudo. The referee needs `out`."""
    return _single("elimination", "", Condition(Pattern.ELIMINATION))


def dominance(share: float) -> Ending:
    """A player holds this share of the resources and wins. The referee needs `shares`.

    In Diplomacy it is `dominance(18 / 34)`.
    """
    _check_share(share, "dominance(share)")
    return _single("dominance", _figure(share), Condition(Pattern.DOMINANCE, float(share)))


def race(goal: float) -> Ending:
    """A player's score reaches the goal. In Catan it is `race(10)`."""
    _check_positive(goal, "race(goal)")
    return _single("race", _figure(goal), Condition(Pattern.RACE, float(goal)))


def fixed_turns(turns: int) -> Ending:
    """Every player has had this many turns. In El Grande it is `fixed_turns(9)`."""
    _check_count(turns, 1, "fixed_turns(turns)")
    return _single("fixed_turns", _figure(turns), Condition(Pattern.TURNS, float(turns)))


def through_the_deck(times: int = 1) -> Ending:
    """The deck has run out this many times: 3 in Bohnanza. The referee needs `deck`."""
    _check_count(times, 1, "through_the_deck(times)")
    return _single("through_the_deck", _figure(times), Condition(Pattern.DECK, float(times)))


def total_points(pool: float) -> Ending:
    """The players' scores have used up a common pool of points."""
    _check_positive(pool, "total_points(pool)")
    return _single("total_points", _figure(pool), Condition(Pattern.TOTAL, float(pool)))


def secondary(event: str) -> Ending:
    """Something other than the score has happened. The referee needs it among `events`.

    In Dominion it is `secondary("provinces") | secondary("piles")`.
    """
    if not isinstance(event, str) or not event:
        raise ValueError(f'secondary(event) needs a name, as in secondary("piles"), not {event!r}')
    only = Alternative(event, [Condition(Pattern.SECONDARY, event=event)], False)
    return Ending(f"secondary({event!r})", False, [only])


def variable_turns(safe: int, rise: float) -> Ending:
    """After `safe` turns each, the next round is the last by a chance of `rise`, as in Evo.

    The chance goes up by `rise` with every further round.
    """
    _check_count(safe, 0, "safe in variable_turns(safe, rise)")
    _check_share(rise, "rise in variable_turns(safe, rise)")
    condition = Condition(Pattern.VARIABLE, float(safe), float(rise))
    return _single("variable_turns", _figure(safe) + ", " + _figure(rise), condition)


def exhausted_moves(who: str = "all") -> Ending:
    """No player has a legal move or, with "next", the one to move. The referee needs `stuck`."""
    if who not in ("all", "next"):
        raise ValueError(f'exhausted_moves(who) needs "all" or "next", not {who!r}')
    if who == "all":
        return _single("exhausted_moves", "", Condition(Pattern.ALL_STUCK))
    return _single("exhausted_moves", "'next'", Condition(Pattern.NEXT_STUCK))


def unlimited(horizon: int) -> Ending:
    """The rules set no end, so the analysis stops after `horizon` turns each."""
    _check_count(horizon, 1, "unlimited(horizon)")
    return _single("unlimited", _figure(horizon), Condition(Pattern.TURNS, float(horizon)))


def finish_round(ending: Ending) -> Ending:
    """Once `ending` holds, the round is played out, so that everyone has had as many turns."""
    check_ending(ending, "finish_round()")
    later = [Alternative(each.label, each.conditions, True) for each in ending._alternatives]
    return Ending("finish_round(" + ending._text + ")", False, later)


def check_ending(value: object, user: str) -> None:
    if isinstance(value, str):
        raise TypeError(
            f"{user} needs an ending, not the text {value!r}. For a parameter to be read from "
            "text, annotate it as endings.Ending, or give it an ending as its default"
        )
    if not isinstance(value, Ending):
        raise TypeError(f"{user} needs an ending, such as race(30) or elimination()")


def _single(name: str, arguments: str, condition: Condition) -> Ending:
    return Ending(name + "(" + arguments + ")", False, [Alternative(name, [condition], False)])


def _hybrid(text: str, is_either: bool, alternatives: list[Alternative]) -> Ending:
    if len(alternatives) > MOST_ALTERNATIVES:
        raise ValueError(
            f"an ending can come about in at most {MOST_ALTERNATIVES} ways. Work some of them "
            "out in the game, and name them with one secondary(event)"
        )
    every = [each for alternative in alternatives for each in alternative.conditions]
    by_chance = [each for each in every if each.pattern is Pattern.VARIABLE]
    if any(each != by_chance[0] for each in by_chance):
        raise ValueError("an ending can have only one variable_turns(). Leave the others out")
    return Ending(text, is_either, alternatives)


def _figure(number: float) -> str:
    """Text that reads back as the same number, with 2/3 for 0.6666666666666666."""
    if number % 1 == 0:
        return str(int(number))
    if round(number * 1000) / 1000 != number:
        for below in range(3, 100):
            if round(number * below) / below == number:
                return f"{round(number * below)}/{below}"
    return str(float(number))


def _bracketed(ending: Ending) -> str:
    return "(" + ending._text + ")" if ending._is_either else ending._text


def _is_number(value: object) -> bool:
    return not isinstance(value, bool | str | list | tuple | dict | set | Ending | None)


def _check_positive(value: float, what: str) -> None:
    if not _is_number(value) or not 0 < value < math.inf:
        raise ValueError(f"{what} must be a number above 0, not {value!r}")


def _check_share(value: float, what: str) -> None:
    if not _is_number(value) or not 0 < value <= 1:
        raise ValueError(f"{what} must be above 0 and at most 1, as in 0.25, not {value!r}")


def _check_count(value: int, least: int, what: str) -> None:
    if not _is_number(value) or not least <= value < math.inf or value % 1:
        raise ValueError(f"{what} must be a whole number from {least} up, not {value!r}")
