"""What each seat has seen in a game with hands, as a run of facts, for best play and the bots.

A fact is one word, such as a card's digest or a list's length, with the seats that see it.
Facts come from `tell`, and from a walk over the game's variables at each decision, which leaves out
what `frontend/analysis/secrecy` found to be secret. Two plays that gave a seat the same facts are
one information set. Each engine has its own `note`.
"""

from collections import deque
from typing import Any

from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    digest,
    fetch,
    get_field,
    has_method,
    is_covered_key,
    length,
    observe,
    outlined,
    record_keys,
    word_of,
)
from oddsmith.rules.hands import EVERYBODY, Hand

# The compiler's. The first takes what `of_object` does, but for any value.
take_in = Primitive("take_in")
take_in_variables = Primitive("take_in_variables")
known_fields = Primitive("known_fields")  # The names of an object's fields that have no cover.
pile_fields = Primitive("pile_fields")  # Those that hold a face-down pile.
secret_fields = Primitive("secret_fields")

_DEEPEST = 7
_FACE_DOWN = 0x0FACED


def note(seats: int, fact: int) -> None:
    """An engine replaces this."""


def meet_hand(hand: Any, is_opened: bool) -> None:
    """The bots replace this."""


def tell(seats: int, value: Any) -> None:
    take_in(value, seats, True, 0, 0, 0)


def take_in_public(value: Any) -> None:
    take_in(value, EVERYBODY, False, 0, 0, 0)


def tell_options(seat: int, name: str, options: Any) -> None:
    note(EVERYBODY, joined(seat, digest(name, 0)))
    note(1 << seat, length(options))
    for option in options:
        take_in(option, 1 << seat, False, 0, 0, 0)


def tell_pick(pick: Any, player: Any, is_secret: bool) -> None:
    take_in(pick, 1 << int(player) if is_secret else EVERYBODY, False, 0, 0, 0)


@by_type
def size_of_pile(pile: Any) -> int:
    return len(pile) if isinstance(pile, list | deque) else 0


@outlined
def of_object(value: Any, seats: int, opens: bool, depth: int, parent: int, above: int) -> None:
    """Hands are opened only where `opens`, which ends at the second object on the way in.

    `parent` and `above` are the two nearest such objects, to which a part often points back.
    """
    address = word_of(value)
    if depth == _DEEPEST or address in (parent, above):
        return
    if isinstance(value, Hand):
        meet_hand(value, opens)
        note(seats, length(value))
        if inner := seats if opens else seats & value._seats:
            _of_cards(value, inner, depth + 1, parent, above)
    elif has_method(value, "_is_face_down"):
        if value._is_face_down():
            note(seats, _FACE_DOWN)
        else:
            take_in(value.card, seats, opens, depth, parent, above)
    elif isinstance(value, list | tuple):
        _of_items(value, seats, opens, depth + 1, parent, above)
    elif isinstance(value, deque):
        _of_items(value._items, seats, opens, depth + 1, parent, above)  # type: ignore[attr-defined]
    elif has_method(value, "_held"):
        _of_items(value._held(), seats, opens, depth + 1, parent, above)
    elif isinstance(value, set | frozenset):
        note(seats, digest(value, 0))
    elif isinstance(value, dict) and record_keys(value) is None:
        _of_entries(value, seats, opens, depth + 1, parent, above)
    else:
        note(seats, digest(type(value), 0))
        is_open = opens and (isinstance(value, dict) or not parent)
        for name in known_fields(value):
            take_in(get_field(value, name), seats, is_open, depth + 1, address, parent)
        if is_open:
            for name in secret_fields(value):
                take_in(get_field(value, name), seats, True, depth + 1, address, parent)
        for name in pile_fields(value):
            note(seats, size_of_pile(get_field(value, name)))


def _of_cards(hand: Any, seats: int, depth: int, parent: int, above: int) -> None:
    for card in hand:  # This turns up any that is still face down.
        take_in(card, seats, False, depth, parent, above)


def _of_items(items: Any, seats: int, opens: bool, depth: int, parent: int, above: int) -> None:
    observe(items)
    note(seats, length(items))
    position = 0
    while position < length(items):
        take_in(fetch(items, position), seats, opens, depth, parent, above)
        position += 1


def _of_entries(table: Any, seats: int, opens: bool, depth: int, parent: int, above: int) -> None:
    observe(table._keys)
    position = 0
    while position < length(table._keys):
        key = fetch(table._keys, position)
        take_in(key, seats, False, depth, parent, above)
        if opens or not is_covered_key(key):
            take_in(fetch(table._values, position), seats, opens, depth, parent, above)
        position += 1
