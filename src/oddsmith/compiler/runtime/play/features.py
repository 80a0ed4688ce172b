"""Extracts features from a view, so that what is learned in one view carries over to similar ones.

A feature is the hash of one small fact: this field has that value, or this list holds two of those.
Its `path` is a hash of where in the view it is. A hidden card gives no features.
"""

from typing import Any

from oddsmith.compiler.runtime.digests import joined, of_text
from oddsmith.compiler.runtime.play import scratch
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.play.scratch import (
    FEATURES,
    HEAD,
    MOST_FEATURES,
    TALLY,
    TOP,
    at,
    keep,
)
from oddsmith.compiler.runtime.play.views import renew_budget
from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    digest,
    fetch,
    get_field,
    has_method,
    length,
    outlined,
    raw,
    record_keys,
    stored_fields,
    to_float,
    word_of,
)
from oddsmith.compiler.runtime.raw import set_word, word

# The compiler's: a value, its path and its depth; and what the player knows, with a path.
take_apart = Primitive("take_apart")
take_view_apart = Primitive("take_view_apart")

_DEEPEST = 4
_MOST_PLACES = 100  # In a longer list, an item's place is ignored.
_MOST_OPENED = 20  # In a longer list, an object counts as a whole.
_MOST_KINDS = 32
_LENGTH, _LAST, _HOLDS, _ROUGHLY = -1, -2, -3, -4


def note(path: int, value: int) -> None:
    """Add a feature to the current step, if there is room."""
    step = at(TOP)
    count = word(step, FEATURES)
    if count < MOST_FEATURES:
        set_word(step, raw("add", HEAD, count), joined(path, value))
        set_word(step, FEATURES, raw("add", count, 1))


@outlined
def repeat_for(seat: int) -> None:
    """Add a copy of each feature for this seat alone.

    Seats share what they learn through the originals, and differ through the copies.
    """
    step, place = at(TOP), 0
    count = word(step, FEATURES)
    while place < count:
        note(word(step, HEAD + place), seat)
        place += 1


def rounded(number: Any) -> int:
    """A number's bucket: its four leading binary digits, so whole numbers are exact up to 16."""
    return raw("lshr", word_of(to_float(number) + 0.0), 49)


def of_number(number: Any, path: int) -> None:
    """A large number also gets a coarser feature, which it shares with its neighbours."""
    note(path, rounded(number))
    if isinstance(number, float) or not -4 < number < 4:
        note(joined(path, _ROUGHLY), raw("lshr", rounded(number), 2))


@outlined
def of_object(value: Any, path: int, depth: int) -> None:
    if depth == _DEEPEST or word(at(TOP), FEATURES) == MOST_FEATURES:
        return
    if isinstance(value, HiddenCard):
        if value.is_seen:
            take_apart(value.card, path, depth + 1)
    elif isinstance(value, list | tuple):
        _by_place(value, path, depth + 1)
        _by_kind(value, path)
    elif has_method(value, "_held"):
        take_apart(value._held(), path, depth)
    elif isinstance(value, set | frozenset):
        _by_kind(value._keys, path)  # type: ignore[union-attr]
    elif isinstance(value, dict) and record_keys(value) is None:
        _by_key(value._keys, value._values, path, depth + 1)  # type: ignore[attr-defined]
    else:
        for name in stored_fields(value):
            take_apart(get_field(value, name), joined(path, of_text(name)), depth + 1)


def _by_place(items: Any, path: int, depth: int) -> None:
    """Features for what stands at each position of a list, and at its end."""
    count, position = length(items), 0
    while position < count <= _MOST_PLACES:
        _of_item(fetch(items, position), joined(path, position), depth, count <= _MOST_OPENED)
        position += 1
    if count > 2:
        _of_item(fetch(items, count - 1), joined(path, _LAST), depth, False)


@by_type
def _of_item(held: Any, path: int, depth: int, opens: bool) -> None:
    if isinstance(held, HiddenCard):
        return  # Where a card lies in a pile seldom matters.
    if isinstance(held, int | float) or (opens and not isinstance(held, tuple)):
        take_apart(held, path, depth)
    else:
        note(path, _whole(held))


def _by_kind(items: Any, path: int) -> None:
    """Features for a list as a multiset: its length, and how many it holds of each item."""
    step, position = at(TOP), 0
    of_number(length(items), joined(path, _LENGTH))
    first, path = word(step, FEATURES), joined(path, _HOLDS)
    while position < length(items):
        _tally(fetch(items, position), path, first)
        position += 1
    scratch.add(scratch.LOOKED_AT, position)
    while first < word(step, FEATURES):
        set_word(step, HEAD + first, joined(word(step, HEAD + first), rounded(at(TALLY + first))))
        first += 1


@by_type
def _tally(held: Any, path: int, first: int) -> None:
    if isinstance(held, HiddenCard):
        if held.is_seen:
            _count_in(joined(path, _whole(held.card)), first)
    elif not isinstance(held, list | dict):
        _count_in(joined(path, _whole(held)), first)


def _count_in(key: int, first: int) -> None:
    step, place = at(TOP), first
    while place < word(step, FEATURES) and word(step, HEAD + place) != key:
        place += 1
    if place < word(step, FEATURES):
        scratch.add(TALLY + place, 1)
    elif place < min(first + _MOST_KINDS, MOST_FEATURES):
        set_word(step, HEAD + place, key)
        set_word(step, FEATURES, place + 1)
        keep(TALLY + place, 1)


def _by_key(keys: Any, held: Any, path: int, depth: int) -> None:
    position = 0
    while position < min(length(keys), _MOST_PLACES):
        where = joined(path, _whole(fetch(keys, position)))
        _of_item(fetch(held, position), where, depth, length(keys) <= _MOST_OPENED)
        position += 1


def _whole(value: Any) -> int:
    renew_budget()
    return digest(value, 0)
