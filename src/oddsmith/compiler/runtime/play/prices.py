"""Features for what a seat can afford, in a game with resources.

A stock is a table of amounts that a seat has, such as a Counter of gems. Its keys are resources.
A price is any amounts of those on a card or an option, as a table or as fields of the same names.
The features are how far short of each price a seat's stocks fall, and in which resources.
"""

from oddsmith.compiler.runtime.play import policy, scratch, survey
from oddsmith.compiler.runtime.play.outline import END, INTEGER, KIND, NAME, REAL, VALUE
from oddsmith.compiler.runtime.play.scratch import (
    LACKS,
    MOST_RESOURCES,
    POLICY,
    PRICE_COUNT,
    PURSES,
    STOCK_COUNT,
    STOCKS,
    TOKEN_WORDS,
    at,
    keep,
)
from oddsmith.compiler.runtime.play.terms import mention, mixed, note, part_for, tell, tell_count
from oddsmith.compiler.runtime.primitives import outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, word

NOBODY = -1  # Otherwise an owner is a seat, counted from the one that decides.
_MOST_SHORT, _MOST_LABELS, _MOST_AMOUNT = 9, 4, 1 << 40


def begin() -> None:
    keep(PRICE_COUNT, 0)
    keep(scratch.IS_OWNED, 0)
    _empty_purses()


@outlined
def _empty_purses() -> None:
    keep(STOCK_COUNT, 0)
    place = PURSES
    while place < LACKS:
        keep(place, 0)
        place += 1


def _resource(token: int) -> int:
    """The number of the resource that a token is an amount of, or -1."""
    known, place = at(POLICY), word(at(POLICY), policy.RESOURCE_COUNT) - 1
    while place >= 0 and word(known, policy.RESOURCES + place) != word(token, NAME):
        place -= 1
    return place if word(token, KIND) == INTEGER else -1


def _amount(token: int) -> int:
    return max(min(word(token, VALUE), _MOST_AMOUNT), 0)


@outlined
def add_stock(table: int, path: int, owner: int) -> None:
    """A table that belongs to no seat counts only where none belongs to this one."""
    if owner > 1 or (owner == NOBODY and at(scratch.IS_OWNED)):
        return
    if owner != NOBODY and not at(scratch.IS_OWNED):
        keep(scratch.IS_OWNED, 1)
        _empty_purses()
    if owner <= 0 and (count := at(STOCK_COUNT)) < scratch.MOST_STOCKS:
        keep(STOCKS + 2 * count, table)
        keep(STOCKS + 2 * count + 1, path)
        keep(STOCK_COUNT, count + 1)
    entry = plus(table, TOKEN_WORDS)
    while entry < word(table, END):
        if (resource := _resource(entry)) >= 0:
            scratch.add(PURSES + MOST_RESOURCES * max(owner, 0) + resource, _amount(entry))
        elif survey.is_surveying() and word(entry, KIND) == INTEGER:
            _add_resource(word(entry, NAME))
        entry = word(entry, END)


def _add_resource(key: int) -> None:
    """Small numbers as keys are more often seats or places."""
    count = word(at(POLICY), policy.RESOURCE_COUNT)
    if count < MOST_RESOURCES and not raw("ult", key, 1 << 16):
        set_word(at(POLICY), policy.RESOURCES + count, key)
        set_word(at(POLICY), policy.RESOURCE_COUNT, count + 1)


@outlined
def add_price(token: int, path: int, card: int, option: int) -> None:
    """Keep a token for later, if it has amounts of resources. It is in a card or in an option."""
    count, entry = at(PRICE_COUNT), plus(token, TOKEN_WORDS)
    if count == scratch.MOST_PRICES or not word(at(POLICY), policy.RESOURCE_COUNT):
        return
    while entry < word(token, END) and _resource(entry) < 0:
        entry = word(entry, END)
    if entry < word(token, END):
        price = scratch.address(scratch.PRICES + 4 * count)
        set_word(price, 0, token)
        set_word(price, 1, path)
        set_word(price, 2, card)
        set_word(price, 3, option)
        keep(PRICE_COUNT, count + 1)


def compare() -> None:
    """Once the whole view has been read."""
    place = 0
    while place < at(PRICE_COUNT):
        price = scratch.address(scratch.PRICES + 4 * place)
        if word(price, 3):
            _of_option(word(price, 0), word(price, 1), word(price, 3))
        else:
            _of_card(word(price, 0), word(price, 1), word(price, 2))
        place += 1


@outlined
def _shortfall(price: int, owner: int) -> int:
    """It also leaves what is lacking of each resource."""
    entry, total = plus(price, TOKEN_WORDS), 0
    while entry < word(price, END):
        if (resource := _resource(entry)) >= 0:
            lack = max(_amount(entry) - at(PURSES + MOST_RESOURCES * owner + resource), 0)
            keep(LACKS + resource, lack)
            total += lack
        entry = word(entry, END)
    return total


def _coarse(amount: int) -> int:
    """Past a few, only its number of binary digits counts."""
    return amount if amount < _MOST_SHORT else _MOST_SHORT + 60 - raw("leading_zeros", amount)


def _of_card(price: int, path: int, card: int) -> None:
    if at(scratch.IS_OWNED):
        _note_labels(card, mixed(mixed(path, 1), _coarse(_shortfall(price, 1))), 0)
    path = mixed(mixed(path, 0), _coarse(_shortfall(price, 0)))
    _note_labels(card, path, 0)
    entry = plus(price, TOKEN_WORDS)
    while entry < word(price, END):
        if (resource := _resource(entry)) >= 0 and at(LACKS + resource):
            mention(word(entry, NAME), path, _coarse(at(LACKS + resource)))
            _note_labels(card, path, word(entry, NAME))
        entry = word(entry, END)


@outlined
def _note_labels(card: int, path: int, resource: int) -> None:
    """A shortfall counts together with each of the card's first few plain fields."""
    field, count = plus(card, TOKEN_WORDS), 0
    while field < word(card, END) and count < _MOST_LABELS:
        if word(field, KIND) < REAL and _resource(field) < 0:
            count += 1
            if resource:
                mention(resource, mixed(path, word(field, NAME)), word(field, VALUE))
            else:
                note(mixed(path, word(field, NAME)), word(field, VALUE))
        field = word(field, END)
    if not resource:
        note(path, 0)


def _of_option(price: int, path: int, option: int) -> None:
    """What is left to pay after each stock alone, as after a discount."""
    if not (part := part_for(option, path, price, 0, 0)):
        return
    tell_count(part, 1, _shortfall(price, 0))
    tell_count(part, 2, _left_after(price, 0))
    if at(scratch.IS_OWNED):
        tell(part, 3, _coarse(_shortfall(price, 1)))
    place = 0
    while place < at(STOCK_COUNT):
        tell_count(part, at(STOCKS + 2 * place + 1), _left_after(price, at(STOCKS + 2 * place)))
        place += 1


@outlined
def _left_after(price: int, stock: int) -> int:
    entry, total = plus(price, TOKEN_WORDS), 0
    while entry < word(price, END):
        if _resource(entry) >= 0:
            total += max(_amount(entry) - (_held(stock, word(entry, NAME)) if stock else 0), 0)
        entry = word(entry, END)
    return total


def _held(stock: int, key: int) -> int:
    entry = plus(stock, TOKEN_WORDS)
    while entry < word(stock, END) and word(entry, NAME) != key:
        entry = word(entry, END)
    return _amount(entry) if entry < word(stock, END) and word(entry, KIND) == INTEGER else 0
