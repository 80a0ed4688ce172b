"""Writes a view and its options as an outline: a tree of tokens, in which types no longer matter.

This is all of the learned bot that is compiled into each game. `features` reads the outline, in a
kernel that all games share. A hidden card gives no token.

A token has a kind, a name within its parent (a field, a key or a position), a value, and the
address at which its descendants end.
"""

from collections import deque
from typing import Any

from oddsmith.compiler.runtime.digests import of_text
from oddsmith.compiler.runtime.histories import known_fields, pile_fields, size_of_pile
from oddsmith.compiler.runtime.play import scratch
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.play.scratch import TOKEN, TOKEN_WORDS, TOKENS_END, at, keep
from oddsmith.compiler.runtime.play.views import renew_budget
from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    digest,
    fetch,
    get_field,
    has_method,
    is_covered_key,
    is_fixed,
    is_on_heap,
    length,
    outlined,
    raw,
    record_keys,
    stored_fields,
    word_of,
)
from oddsmith.compiler.runtime.raw import plus, set_word, word
from oddsmith.rules.hands import Hand
from oddsmith.rules.knowledge import cards_known

# The compiler's: see `frontend/modes/taking_apart.py`.
take_apart = Primitive("take_apart")  # a value, its name and its depth
take_view_apart = Primitive("take_view_apart")
is_frozen = Primitive("is_frozen")
is_entry = Primitive("is_entry")  # a pair of a label and a whole number

KIND, NAME, VALUE, END = range(TOKEN_WORDS)
# The value of a CARD, which cannot change, and of a RECORD is what it is known by, or 0. That of a
# SEQUENCE, a SET or a TABLE is its length.
SYMBOL, INTEGER, REAL, CARD, RECORD, SEQUENCE, SET, TABLE = range(8)
PLACE = -1  # The name of a token that tells where in a list its parent was met before.

# A depth counts the objects around a value, plus IN_LIST for each list or table among them.
IN_LIST, _DEEPEST = 16, 7
_MOST_ITEMS = 400  # Of a longer list, only the last count.
_MOST_OPENED = 48  # In a longer list, an object counts as a whole.
_SMALL = 8 * TOKEN_WORDS * 12  # An object of more bytes of tokens is outlined only once.


def begin() -> None:
    keep(TOKEN, scratch.address(scratch.TOKENS))
    keep(scratch.OBJECT_COUNT, 0)
    keep(scratch.IN_OPTION, 0)
    _allow(scratch.VIEW_TOKENS)


@outlined
def of_options(options: Any) -> None:
    """Each gets one tree."""
    keep(scratch.IN_OPTION, 1)
    position = 0
    while position < length(options) <= scratch.MOST_OUTLINED:
        _allow(scratch.OPTION_TOKENS - 1)
        root = opened(RECORD, 0, 0)
        take_apart(fetch(options, position), 0, 0)
        close(root)
        position += 1


def _allow(tokens: int) -> None:
    keep(TOKENS_END, plus(at(TOKEN), TOKEN_WORDS * tokens))


@outlined
def opened(kind: int, name: int, value: int) -> int:
    """Add a token. With no room left, the next one takes its place."""
    token = at(TOKEN)
    set_word(token, KIND, kind)
    set_word(token, NAME, name)
    set_word(token, VALUE, value)
    set_word(token, END, plus(token, TOKEN_WORDS))
    if token < at(TOKENS_END):
        keep(TOKEN, plus(token, TOKEN_WORDS))
    return token


def close(token: int) -> None:
    set_word(token, END, at(TOKEN))


@outlined
def of_object(value: Any, name: int, depth: int) -> None:
    if depth % IN_LIST == _DEEPEST or at(TOKEN) == at(TOKENS_END):
        return
    if isinstance(value, HiddenCard):
        if value.is_seen:
            take_apart(value.card, name, depth)
    elif isinstance(value, Hand):
        seat = word(at(scratch.STEP), scratch.SEAT)
        # The fields of the seat's own cards are read, wherever it keeps them.
        inside = depth % IN_LIST if value._seats >> seat & 1 else depth
        _of_hand(cards_known(value, seat), len(value), name, inside)
    elif isinstance(value, list | tuple):
        of_items(value, SEQUENCE, name, depth)
    elif has_method(value, "_held"):
        take_apart(value._held(), name, depth)
    elif isinstance(value, deque):
        of_items(value._items, SEQUENCE, name, depth)  # type: ignore[attr-defined]
    elif isinstance(value, set | frozenset):
        of_items(value._keys, SET, name, depth)  # type: ignore[union-attr]
    elif isinstance(value, dict) and record_keys(value) is None:
        _of_table(value._keys, value._values, name, depth)  # type: ignore[attr-defined]
    elif isinstance(value, dict):
        token = opened(TABLE, name, len(record_keys(value)))
        for key in record_keys(value):
            if not is_covered_key(key):
                take_apart(value[key], of_text(key), depth + 1)
        close(token)
    else:
        _of_record(value, name, depth)


def _of_hand(known: Any, size: int, name: int, depth: int) -> None:
    token, position = opened(SET, name, size), 0
    while position < min(length(known), _MOST_ITEMS):
        _of_item(fetch(known, position), position, depth, size)
        position += 1
    close(token)


def _of_record(value: Any, name: int, depth: int) -> None:
    is_known = is_frozen(value) or "name" in stored_fields(value)
    token = opened(CARD if is_frozen(value) else RECORD, name, known_by(value) if is_known else 0)
    if is_frozen(value) or _is_worth_opening(word_of(value), token, depth):
        for field in known_fields(value):
            take_apart(get_field(value, field), of_text(field), depth + 1)
        for field in pile_fields(value):
            take_apart(size_of_pile(get_field(value, field)), of_text(field), depth + 1)
    close(token)


@outlined
def _is_worth_opening(address: int, token: int, depth: int) -> bool:
    """A variable such as `me` is often one of a list of players, and then only says which."""
    place, count = scratch.OBJECTS, at(scratch.OBJECT_COUNT)
    while place < scratch.OBJECTS + 2 * count and at(place) != address:
        place += 2
    if place == scratch.OBJECTS + 2 * count:
        if count < scratch.MOST_OBJECTS and not at(scratch.IN_OPTION):
            keep(place, address)
            keep(place + 1, token)
            keep(scratch.OBJECT_COUNT, count + 1)
        return True
    earlier = at(place + 1)
    is_listed = raw("ult", word(earlier, NAME), _MOST_ITEMS)
    opened(INTEGER if is_listed else SYMBOL, PLACE, word(earlier, NAME))
    return bool(at(scratch.IN_OPTION)) or 8 * TOKEN_WORDS < word(earlier, END) - earlier <= _SMALL


def of_items(items: Any, kind: int, name: int, depth: int) -> None:
    """A card's tuple of pairs, such as a cost, counts as a table."""
    count = length(items)
    token, position = opened(kind, name, count), max(count - _MOST_ITEMS, 0)
    is_priced = isinstance(items, tuple) and (depth >= IN_LIST or at(scratch.IN_OPTION) != 0)
    while position < count:
        held = fetch(items, position)
        if is_priced and is_entry(held):
            set_word(token, KIND, TABLE)
            _of_entry(held)
        else:
            _of_item(held, position, depth, count)
        position += 1
    close(token)


@by_type
def _of_entry(pair: Any) -> None:
    if is_entry(pair):
        opened(INTEGER, digest(pair[0], 0), pair[1])


def _of_table(keys: Any, held: Any, name: int, depth: int) -> None:
    count = length(keys)
    token, position = opened(TABLE, name, count), 0
    while position < min(count, _MOST_ITEMS):
        if not is_covered_key(fetch(keys, position)):
            _of_item(fetch(held, position), known_by(fetch(keys, position)), depth, count)
        position += 1
    close(token)


@by_type
def _of_item(held: Any, name: int, depth: int, count: int) -> None:
    """The cards that a player has, in a list of players, are many. They count as wholes."""
    if isinstance(held, HiddenCard):
        if held.is_seen:
            _of_seen(held.card, name, depth, count)
    else:
        _of_seen(held, name, depth, count)


@by_type
def _of_seen(held: Any, name: int, depth: int, count: int) -> None:
    is_object = is_fixed(held) or (is_on_heap(held) and not isinstance(held, list | tuple | dict))
    if is_object and (depth >= IN_LIST or count > _MOST_OPENED):
        opened(SYMBOL, name, known_by(held))
    else:
        take_apart(held, name, depth + IN_LIST + 1)


@by_type
def known_by(value: Any) -> int:
    """A card with a name is the same card at another cost."""
    renew_budget()
    is_object = is_on_heap(value) and not isinstance(value, list | tuple | dict)
    if is_object and "name" in stored_fields(value):
        return digest(get_field(value, "name"), 0)
    if is_fixed(value) and hasattr(value, "name"):
        return digest(value.name, 0)
    return digest(value, 0)
