"""Follows which cards each seat knows to be in each hand. CPython runs this, and it is compiled.

A game with hands is rewritten to call these functions: see `compiler/frontend/analysis/secrecy`.
A hand's `_known` has a pair for each card that other seats are sure of: the card, and their bits.
Those are what a bot or a person is shown of a rival's hand. Best play and `search` go by all that
`tell` has told a seat instead, from which more can follow.
"""

from collections.abc import Iterator
from typing import Any

from oddsmith.rules.hands import EVERYBODY, Hand


def tell(seats: int, value: object) -> None:
    """These seats see the value. Does nothing, until an engine replaces it."""


def keeps_known() -> bool:
    """Whether anything reads `_known`. An engine that does not replaces this."""
    return True


def note_hand(hand: Any) -> None:
    tell(hand._seats, hand)


def note_shown(value: Any, seats: int) -> None:
    shown = list(value) if isinstance(value, Iterator) else value
    tell(seats, shown)
    if keeps_known():
        _open(shown, seats)


def _open(value: Any, seats: int) -> None:
    if isinstance(value, Hand):
        _learn_all(value, seats)
    elif isinstance(value, list | tuple):
        for each in value:
            _open_holder(each, seats)
    else:
        _open_holder(value, seats)


def _open_holder(value: Any, seats: int) -> None:
    if isinstance(value, Hand):
        _learn_all(value, seats)
    elif isinstance(getattr(value, "hand", None), Hand):
        _learn_all(value.hand, seats)


def _learn_all(hand: Any, seats: int) -> None:
    hand._known = [(card, sure & ~seats) for card, sure in hand._known if sure & ~seats]
    for card in hand:
        hand._known.append((card, seats))


def announced(cards: Any) -> Any:
    tell(EVERYBODY, cards)
    return cards


def notice(value: Any) -> None:
    """Everybody sees it, but not into any hand that it holds. An engine replaces this too."""


def before_change(hand: Any) -> Any:
    if isinstance(hand, Hand):
        _remember(hand)
    return hand


def _remember(hand: Any) -> None:
    hand._before = [card for card in hand]  # noqa: C416  (This turns up any face-down card.)


def after_change(
    hand: Any, result: Any, removes: bool, adds: bool, is_seen: bool, giver: Any
) -> Any:
    if isinstance(hand, Hand):
        _follow(hand, removes, adds, is_seen, giver._seats if isinstance(giver, Hand) else 0)
    return result


def _follow(hand: Any, removes: bool, adds: bool, is_seen: bool, givers: int) -> None:
    """`givers` are the seats that know the cards which come, as they have just held them."""
    tell(hand._seats, hand)
    if removes and is_seen:
        for card in _without(hand._before, hand):
            tell(EVERYBODY, card)
            _forget(hand, card)
    elif removes:
        hand._known = []
    if adds and (is_seen or givers) and keeps_known():
        for card in _without(hand, hand._before):
            hand._known.append((card, EVERYBODY if is_seen else givers))
    hand._before = []


def _without(cards: Any, others: Any) -> list[Any]:
    rest = [card for card in cards]  # noqa: C416
    for card in others:
        if card in rest:
            rest.remove(card)
    return rest


def _forget(hand: Any, gone: Any) -> None:
    """Each seat is then sure of one such card fewer."""
    pending = EVERYBODY
    for position, (card, sure) in enumerate(hand._known):
        if card == gone:
            hand._known[position] = card, sure & ~pending
            pending &= ~sure


def refilled(old: Any, cards: Any) -> Any:
    """A list that takes a hand's place is that seat's hand."""
    if not isinstance(old, Hand) or isinstance(cards, Hand) or not isinstance(cards, list):
        return cards
    hand: Any = Hand(None, cards)
    hand._seats = old._seats
    tell(hand._seats, hand)
    return hand


def swapped(one: Any, other: Any) -> tuple[Any, Any]:
    """Two hands change holders, and each holder knows the one that they gave."""
    if isinstance(one, Hand) and isinstance(other, Hand):
        if keeps_known():
            _learn_all(one, one._seats)
            _learn_all(other, other._seats)
        one._seats, other._seats = other._seats, one._seats
        tell(one._seats, one)
        tell(other._seats, other)
    return one, other


def cards_known(hand: Any, seat: int) -> list[Any]:
    """All of a seat's own hand, and of another the cards that it is sure of."""
    if hand._seats >> seat & 1:
        return [card for card in hand]  # noqa: C416
    return [card for card, sure in hand._known if sure >> seat & 1]


def veil(hand: Any, seat: int) -> bool:
    """Leave in it only what a designer's bot may find there. Returns whether to `unveil` it."""
    if hand._seats >> seat & 1 or hand._before or not hand:
        return False
    _remember(hand)
    hand[:] = cards_known(hand, seat)
    hand._veiled = len(hand._before) - len(hand)
    return True


def unveil(hand: Any) -> None:
    hand._veiled = 0
    hand[:] = hand._before
    hand._before = []
