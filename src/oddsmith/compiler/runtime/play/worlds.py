"""A supposed world: a value for each roll, card and secret pick of the game so far.

The game is replayed from the top with these in place of chance. They are filed by the decision
before which they come, so a change to one leaves the others in their places. A shuffle is a
permutation, whose change is a swap of two cards. Each seat has its own world, kept all game.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.play.control import get, put
from oddsmith.compiler.runtime.primitives import digest, fetch, give_up, length, outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, stirred, word

MOST_DECISIONS = 1 << 14
_MOST_USED, _MOST_CHANGES, _ROOM = 1 << 16, 32, 1 << 24
_FRACTION_BITS, _NEVER = 52, 1 << 40

(
    _SEAT,
    _RANDOM,
    _FREE,
    _FILED,  # How many decisions have a list of entries.
    _ORDINAL,  # Of the next draw since the last decision.
    _CURSOR,  # The last entry that was found.
    _USED,  # The address of the variables that this pass has read, in order, after their count.
    _KEPT,  # The same for the last pass that was accepted.
    _CHANGED,
    _CHANGES,  # Pairs: a variable and its old value.
) = range(10)
_LISTS = _CHANGES + 4 * _MOST_CHANGES
_FIRST_USED = _LISTS + MOST_DECISIONS
_ENTRIES = _FIRST_USED + 2 * (_MOST_USED + 1)
SIZE = _ENTRIES + _ROOM

_NEXT, _TAG, _COUNT, _VARIABLES = range(4)  # An entry's words. A roll has one variable.
# A variable's words. `_REFUSALS` counts how often a change to it has not fitted. A shuffle's nth
# `_LABEL` is the digest of the card that was nth before it. A secret pick's is that of the option
# to take if it is on offer. The last two are what this pass has made of the pick.
_VALUE, _FIRST_USE, _REFUSALS, _ENTRY, _LABEL, _NEW_VALUE, _NEW_LABEL, _WORDS = range(8)


def _at(place: int) -> int:
    return word(get(control.WORLDS), place)


def _set(place: int, value: int) -> None:
    set_word(get(control.WORLDS), place, value)


def forget() -> None:
    _set(_FREE, _ENTRIES)
    _set(_FILED, 0)


def take_up(seat: int, seed: int) -> None:
    _set(_SEAT, seat)
    _set(_RANDOM, seed)
    _set(_USED, plus(get(control.WORLDS), _FIRST_USED))
    _set(_KEPT, plus(_at(_USED), _MOST_USED + 1))
    _set(_CHANGED, 0)


def begin_pass() -> None:
    set_word(_at(_USED), 0, 0)
    pass_decision()


def pass_decision() -> None:
    _set(_ORDINAL, 0)
    _set(_CURSOR, 0)


def _bits() -> int:
    _set(_RANDOM, raw("add", _at(_RANDOM), 0x1E3779B97F4A7C15))
    return raw("lshr", stirred(stirred(_at(_RANDOM), 1), 2), 64 - _FRACTION_BITS)


def chance() -> float:
    """From a stream of the world's own."""
    return _bits() / (1 << _FRACTION_BITS)


def _below(bound: int) -> int:
    return int(chance() * bound)


def fraction() -> float:
    """The next roll, from 0 up to 1."""
    variable = plus(_entry(0), _VARIABLES)
    note_use(variable)
    return word(variable, _VALUE) / (1 << _FRACTION_BITS)


def secret_pick(options: Any) -> int:
    """It keeps to its card where it can, and else to its place, as other cards change."""
    variable, count = plus(_entry(0), _VARIABLES), length(options)
    note_use(variable)
    taken = int(word(variable, _VALUE) / (1 << _FRACTION_BITS) * count)
    if word(variable, _LABEL) and key_of(options, taken) != word(variable, _LABEL):
        for position in range(count):
            taken = position if key_of(options, position) == word(variable, _LABEL) else taken
    set_word(variable, _NEW_VALUE, int((taken + 0.5) / count * (1 << _FRACTION_BITS)))
    set_word(variable, _NEW_LABEL, key_of(options, taken))
    return taken


@outlined
def key_of(items: Any, position: int) -> int:
    put(control.DIGEST_BUDGET, control.OBJECTS_A_DIGEST)
    return digest(fetch(items, position), 0)


def label(variable: int, card: int) -> None:
    set_word(variable, _LABEL, card)


def permutation(count: int) -> int:
    """The address of the next shuffle's first variable."""
    return plus(_entry(count), _VARIABLES)


def place_in(first: int, position: int) -> int:
    return plus(first, position * _WORDS)


def value_of(variable: int) -> int:
    return word(variable, _VALUE)


@outlined
def _entry(cards: int) -> int:
    number = get(control.DECISIONS)
    tag = (_at(_ORDINAL) << 28 | cards) << 6 | _at(_SEAT)
    _set(_ORDINAL, _at(_ORDINAL) + 1)
    while _at(_FILED) <= number:
        _set(_LISTS + _at(_FILED), 0)
        _set(_FILED, _at(_FILED) + 1)
    link = _at(_CURSOR)
    if not (link and word(link, _NEXT) and word(word(link, _NEXT), _TAG) == tag):
        link = plus(get(control.WORLDS), _LISTS + number)
        while word(link, _NEXT) and word(word(link, _NEXT), _TAG) != tag:
            link = word(link, _NEXT)
    if not word(link, _NEXT):
        set_word(link, _NEXT, _new_entry(tag, cards))
    _set(_CURSOR, word(link, _NEXT))
    return _at(_CURSOR)


@outlined
def _new_entry(tag: int, cards: int) -> int:
    entry, count = plus(get(control.WORLDS), _at(_FREE)), max(cards, 1)
    _set(_FREE, _at(_FREE) + _VARIABLES + count * _WORDS)
    if _at(_FREE) > SIZE:
        give_up("a game with so many hidden cards")
    set_word(entry, _NEXT, 0)
    set_word(entry, _TAG, tag)
    set_word(entry, _COUNT, cards)
    first = plus(entry, _VARIABLES)
    for position in range(count):
        variable, other = place_in(first, position), place_in(first, _below(position + 1))
        set_word(variable, _VALUE, word(other, _VALUE))
        set_word(other, _VALUE, position if cards else _bits())
        set_word(variable, _FIRST_USE, _NEVER)
        set_word(variable, _REFUSALS, 0)
        set_word(variable, _ENTRY, entry)
        set_word(variable, _LABEL, 0)
        set_word(variable, _NEW_VALUE, -1)
    return entry


@outlined
def note_use(variable: int) -> None:
    used = _at(_USED)
    set_word(variable, _FIRST_USE, min(word(variable, _FIRST_USE), get(control.DECISIONS)))
    if (count := word(used, 0)) < _MOST_USED:
        set_word(used, 1 + count, variable)
        set_word(used, 0, count + 1)


def count_used() -> int:
    return word(_at(_KEPT), 0)


@outlined
def change(how_many: int, prefers_free: bool) -> int:
    """Change some variables at random. Gives the first decision that this can affect."""
    first = _NEVER
    for _ in range(min(how_many, _MOST_CHANGES) if count_used() else 0):
        variable, tries = _recent(), 0
        while prefers_free and tries < 50 and _below(1 + word(variable, _REFUSALS) ** 2):
            variable, tries = _recent(), tries + 1
        if cards := word(word(variable, _ENTRY), _COUNT):
            first = min(first, _swap(variable, place_in(_first_of(variable), _below(cards))))
        else:
            _replace(variable, _bits())
            _replace(plus(variable, _LABEL), 0)
            first = min(first, word(variable, _FIRST_USE))
    return first


@outlined
def exchange(unwanted: int, wanted: int) -> int:
    """Put a card where another one was read, by their digests. Otherwise it is as `change`."""
    variable, found = _recent() if count_used() else 0, 0
    for position in range(count_used()):
        if _card_at(each := word(_at(_KEPT), 1 + position)) == unwanted:
            found += 1
            variable = each if _below(found) == 0 else variable
    other = found = 0
    for position in range(word(word(variable, _ENTRY), _COUNT) if variable else 0):
        if _card_at(each := place_in(_first_of(variable), position)) == wanted:
            found += 1
            other = each if _below(found) == 0 else other
    return _swap(variable, other) if other else change(1, False)


def _first_of(variable: int) -> int:
    return plus(word(variable, _ENTRY), _VARIABLES)


def _card_at(variable: int) -> int:
    if not word(word(variable, _ENTRY), _COUNT):
        return _NEVER
    return word(place_in(_first_of(variable), word(variable, _VALUE)), _LABEL)


def _swap(variable: int, other: int) -> int:
    old = word(variable, _VALUE)
    _replace(variable, word(other, _VALUE))
    _replace(other, old)
    return min(word(variable, _FIRST_USE), word(other, _FIRST_USE))


def _recent() -> int:
    """One of the last 2, 4, 8, … that were read, as a misfit most often has a recent cause."""
    count = count_used()
    window = min(2 << _below(count.bit_length() + 1), count)
    return word(_at(_KEPT), count - _below(window))


def _replace(variable: int, value: int) -> None:
    """Or any other word, by its address."""
    _set(_CHANGES + 2 * _at(_CHANGED), variable)
    _set(_CHANGES + 2 * _at(_CHANGED) + 1, word(variable, _VALUE))
    _set(_CHANGED, _at(_CHANGED) + 1)
    set_word(variable, _VALUE, value)


@outlined
def settle(is_accepted: bool, is_counted: bool) -> None:
    """Keep or undo the changes. If `is_counted`, that bears on which are tried again."""
    while _at(_CHANGED):
        _set(_CHANGED, _at(_CHANGED) - 1)
        variable = _at(_CHANGES + 2 * _at(_CHANGED))
        if not is_accepted:
            set_word(variable, _VALUE, _at(_CHANGES + 2 * _at(_CHANGED) + 1))
        if is_counted and _at(_CHANGED) % 2 == 0:  # The second of a pair is only its partner.
            refusals = word(variable, _REFUSALS)
            set_word(variable, _REFUSALS, refusals // 2 if is_accepted else min(refusals + 1, 30))
    if is_accepted:
        used = _at(_USED)
        for position in range(word(used, 0)):
            if word(variable := word(used, 1 + position), _NEW_VALUE) >= 0:
                set_word(variable, _VALUE, word(variable, _NEW_VALUE))
                set_word(variable, _LABEL, word(variable, _NEW_LABEL))
        _set(_USED, _at(_KEPT))
        _set(_KEPT, used)
