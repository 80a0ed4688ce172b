"""`choose` and `standings`, by which a model declares its players' decisions and scores.

As written here a choice is random, which is what plain Python does. The engines replace `decide`
and `mark_round` to seat bots, or to find the best play.
"""

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from oddsmith.rules.stream import below

T = TypeVar("T")


class Sees(Enum):
    """The default of `sees`, which cannot be None: that is a value like any other."""

    EVERYTHING = 0


class Decision(NamedTuple):
    """What a designer's bot is given. It returns one of the options."""

    options: list[Any]
    sees: Any
    player: int
    name: str


def choose(
    options: Iterable[T],
    *,
    player: int = 0,
    sees: object = Sees.EVERYTHING,
    name: str = "",
    secret: bool = False,
) -> T:
    """A decision by `player` among `options`. Equal options count once.

    `sees` is all that the player knows here, besides the name and the options. Left out, the
    player knows every earlier roll, draw and choice. `name` labels the decision in reports.
    Everybody sees the pick, unless it is `secret`: then only `show` reveals it.

        move = choose(["roll", "hold"], player=1)
    """
    distinct = each_once(options)
    if not distinct:
        raise ValueError("choose() was given no options. Add one such as 'pass'.")
    pick = distinct[decide(distinct, player, sees, name)]
    note_pick(pick, player, secret)
    return pick


def each_once(options: Iterable[T]) -> list[T]:
    distinct: list[T] = []
    for option in options:
        if option not in distinct:
            distinct.append(option)
    return distinct


def decide(options: list[T], player: int, sees: object, name: str) -> int:
    """The index of the option taken. Compiled, this is the IR's `choose` instruction."""
    return below(len(options))


def note_pick(pick: object, player: int, is_secret: bool) -> None:
    """Does nothing. An engine that follows what players know replaces it."""


def standings(scores: Iterable[float], out: Iterable[int] = ()) -> None:
    """Mark the end of a round, with each seat's score and the seats that are eliminated.

    `playtest` counts rounds and follows the lead by these, so mark the last round too, even if the
    game ends in the middle of it. A higher score is better.

        standings([len(cup) for cup in cups], out=[s for s in seats if not cups[s]])
    """
    mark_round(scores, out)


def mark_round(scores: Iterable[float], out: Iterable[int]) -> None:
    """Does nothing. An engine that seats bots replaces it."""
