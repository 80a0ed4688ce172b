"""Follows which cards each seat knows to be in each hand. CPython runs this, and it is compiled.

A game with hands is rewritten to call these functions: see `compiler/frontend/analysis/secrecy`.
A hand's `_known` has a pair for each card that other seats are sure of: the card, and their bits.
Those are what a bot or a person is shown of a rival's hand. Best play and `search` go by all that
`tell` has told a seat instead, from which more can follow.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any

from oddsmith.rules.hands import DISPLACED, EVERYBODY, SETTLED, Hand, seat_bits, show


def tell(seats: int, value: object) -> None:
    """These seats see the value. Does nothing, until an engine replaces it."""


def keeps_known() -> bool:
    """Whether anything reads `_known`. An engine that does not replaces this."""
    return True


def note_hand(hand: Any) -> None:
    notice(len(hand))  # The rules may have done with it before the next decision.
    tell(hand._seats, hand)


def note_shown(value: Any, seats: int) -> None:
    shown = list(value) if isinstance(value, Iterator) else value
    tell(seats, shown)
    if keeps_known():
        open_hands(shown, seats)


def open_hands(value: Any, seats: int, within: int = 0) -> None:
    """Those that are `within` a second object stay closed. The compiler replaces this."""
    if isinstance(value, Hand):
        learn_all(value, seats)
    elif isinstance(value, list | tuple | deque | dict):
        for each in value.values() if isinstance(value, dict) else value:
            open_hands(each, seats, within)
    elif not within:
        for name in [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]:
            open_hands(getattr(value, name, None), seats, 1)


def show_from(hand: Any, value: Any, to: Any = None) -> None:
    """`show`, for a card that has just been read from this hand."""
    show(value, to)
    if keeps_known() and isinstance(hand, Hand) and value in hand:
        seats = EVERYBODY if to is None else seat_bits(to)
        for card, sure in hand._known:
            seats &= ~sure if card == value else EVERYBODY
        hand._known.append((value, seats))


def copied_from(hand: Any, source: Any) -> Any:
    """A new hand with another's cards. Whoever knew them there knows them here."""
    if keeps_known() and isinstance(hand, Hand) and isinstance(source, Hand):
        hand._known = list(source._known)
        learn_all(hand, source._seats)
    return hand


def learn_all(hand: Any, seats: int) -> None:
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
    if len(hand) != len(hand._before):
        notice(len(hand))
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


def field_at(holder: Any, name: str) -> Any:
    return getattr(holder, name, None)


def item_at(holder: Any, key: Any) -> Any:
    return None if isinstance(holder, dict) and key not in holder else holder[key]


def refilled(old: Any, cards: Any) -> Any:
    """A list that takes a hand's place is that seat's hand."""
    if not isinstance(old, Hand) or not isinstance(cards, list) or cards is old:
        return cards
    seats = _vacate(old)
    if isinstance(cards, Hand):
        return cards
    hand: Any = Hand(None, cards)
    hand._seats = seats
    tell(seats, hand)
    return hand


def passed(old: Any, hand: Any, is_swap: bool) -> Any:
    """A hand that takes another's place goes to that seat, unless the other only held the place."""
    if not isinstance(hand, Hand):
        return refilled(old, hand)
    if isinstance(old, Hand) and hand is not old:
        seats = _vacate(old)
        if seats != hand._seats and (seats or is_swap):
            hand._left = SETTLED if hand._left == DISPLACED else hand._seats
            _hand_over(hand, seats)
    return hand


def _vacate(hand: Any) -> int:
    """The seats whose place it leaves. It may have gone to its next holder already."""
    seats: int = hand._seats if hand._left < 0 else hand._left
    hand._left = DISPLACED if hand._left < 0 else SETTLED
    return seats


def places_in(hands: Any) -> list[tuple[Any, Any, int]]:
    """Each key of a list or a dict of hands, with its hand and that hand's seats."""
    keys = list(hands) if isinstance(hands, dict) else list(range(len(hands)))
    return [(key, hands[key], _seats_of(hands[key])) for key in keys]


def _seats_of(hand: Any) -> int:
    return hand._seats if isinstance(hand, Hand) else 0


def passed_round(before: list[tuple[Any, Any, int]], hands: Any) -> Any:
    """Each hand that was there `before` goes to the seats of the place that it now has."""
    for key, hand, _ in places_in(hands):
        if isinstance(hand, Hand) and any(hand is old for _, old, _ in before):
            for place, _, seats in before:
                if place == key and seats != hand._seats:
                    _hand_over(hand, seats)
    return hands


def _hand_over(hand: Any, seats: int) -> None:
    """Its last holder still knows what was in it."""
    if keeps_known():
        learn_all(hand, hand._seats)
    hand._seats = seats
    tell(seats, hand)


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
