"""`Hand` and `show`, by which a model says who knows what.

Under plain Python a hand is a list, and `show` does nothing. The engines follow what each seat
sees, by the functions of `knowledge.py`.
"""

from collections.abc import Iterable
from operator import index
from typing import Any, TypeVar

CardT = TypeVar("CardT")
Seats = int | Iterable[int] | None

MOST_SEATS = 32
EVERYBODY = (1 << MOST_SEATS) - 1
SETTLED, DISPLACED = -1, -2  # A hand that is in one seat's place, or in none.


class Hand(list[CardT]):
    """A list whose contents only `seat` knows. That may be several seats, or None for nobody.

    Everybody knows its size, and sees what leaves it for anywhere but a hand or a face-down pile.

        hands = [Hand(seat, deck.deal(5)) for seat in range(players)]
        cup = Hand(0, [random.randint(1, 6) for _ in range(5)])
    """

    def __init__(self, seat: Seats, cards: Iterable[CardT] = ()) -> None:
        self._seats = seat_bits(seat)
        self._left = SETTLED  # While hands are passed on, the seats whose place it still holds too.
        self._veiled = 0  # How many of its cards are kept from the bot that is thinking.
        self._known: list[tuple[CardT, int]] = []
        self._before: list[CardT] = []
        super().__init__(cards)
        note_hand(self)

    def __len__(self) -> int:
        return super().__len__() + self._veiled


def show(value: object, to: Seats = None) -> None:
    """Let a seat, several seats or, with no `to`, everybody see a card, a hand or a secret pick.

    show(rival.hand, to=me.seat)
    """
    note_shown(value, EVERYBODY if to is None else seat_bits(to))


def seat_bits(seats: Any) -> int:
    """A bit for each seat."""
    bits = 0
    if hasattr(seats, "__iter__"):
        for seat in seats:
            bits |= _bit(seat)
    elif seats is not None:
        bits = _bit(seats)
    return bits


def _bit(seat: Any) -> int:
    if not hasattr(seat, "__index__") or not 0 <= index(seat) < MOST_SEATS:
        raise ValueError(
            f"{seat!r} is not a seat. Give a number from 0 to {MOST_SEATS - 1}, a list of those, "
            "or None. The seat comes first, as in Hand(0, cards)."
        )
    return 1 << index(seat)


def note_hand(hand: Hand[Any]) -> None:
    """Does nothing. An engine that follows what players know replaces it."""


def note_shown(value: object, seats: int) -> None:
    """Does nothing, likewise."""
