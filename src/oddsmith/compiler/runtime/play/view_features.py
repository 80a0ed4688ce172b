"""Reads the features of a view, and mentions each fact to the options' parts that it is about."""

from typing import NamedTuple

from oddsmith.compiler.runtime.play import policy, prices, scratch, survey, tags, terms
from oddsmith.compiler.runtime.play.outline import (
    CARD,
    END,
    INTEGER,
    KIND,
    NAME,
    REAL,
    RECORD,
    SEQUENCE,
    SYMBOL,
    TABLE,
    VALUE,
)
from oddsmith.compiler.runtime.play.scratch import (
    AMOUNT_COUNT,
    AMOUNTS,
    KINDS,
    NUMBER_COUNT,
    NUMBERS,
    POLICY,
    SEAT,
    STEP,
    TOKEN_WORDS,
    at,
    keep,
    words_between,
)
from oddsmith.compiler.runtime.play.tags import from_here, is_a_seat, number_of
from oddsmith.compiler.runtime.play.terms import mention, mixed, note, note_number, rounded
from oddsmith.compiler.runtime.primitives import outlined, raw, to_float
from oddsmith.compiler.runtime.raw import plus, word

_MOST_RECENT = 3  # The last items of a list that grows are read by their place from its end.
_SHORTEST_BOARD = 5


class Where(NamedTuple):
    """A place in the view. It is under up to two keys, each also as the deciding seat sees it."""

    shape: int
    outer: int
    outer_seen: int  # 0 if there is no such key, as is the next but one.
    inner: int
    inner_seen: int
    owner: int  # The seat whose item of a list this is in, or `prices.NOBODY`.


def of_view(occasion: int, end: int) -> None:
    """Decisions of every name share the view's features."""
    note(occasion, 0)
    note(mixed(occasion, tags.SEAT), word(at(STEP), SEAT))
    token = scratch.address(scratch.TOKENS)
    while token < end:
        _of_token(token, Where(mixed(0, word(token, NAME)), 0, 0, 0, 0, prices.NOBODY))
        token = word(token, END)
    _relate()


def _relate() -> None:
    """How many of each value that stands by itself, such as a bid's face, each list holds."""
    place = NUMBERS
    while place < NUMBERS + 2 * at(NUMBER_COUNT):
        amount = AMOUNTS
        while amount < AMOUNTS + 3 * at(AMOUNT_COUNT):
            if at(amount) == word(at(place), VALUE):
                path = mixed(at(place + 1), at(amount + 1))
                note(path, at(amount + 2))
                note(path, terms.AMOUNT, max(min(at(amount + 2) / 2, 5.0), -5.0))
            amount += 3
        place += 2


@outlined
def _remember(token: int, path: int) -> None:
    if (count := at(NUMBER_COUNT)) < scratch.MOST_NUMBERS:
        keep(NUMBERS + 2 * count, token)
        keep(NUMBERS + 2 * count + 1, path)
        keep(NUMBER_COUNT, count + 1)


@outlined
def _remember_amount(item: int, path: int, amount: int) -> None:
    if (count := at(AMOUNT_COUNT)) < scratch.MOST_AMOUNTS:
        keep(AMOUNTS + 3 * count, item)
        keep(AMOUNTS + 3 * count + 1, path)
        keep(AMOUNTS + 3 * count + 2, amount)
        keep(AMOUNT_COUNT, count + 1)


def _path(where: Where) -> int:
    return raw("add", _without_inner(where), raw("mul", where.inner_seen, 3))


def _without_inner(where: Where) -> int:
    return raw("add", where.shape, where.outer_seen)


def _within(where: Where, name: int) -> Where:
    shape = mixed(where.shape, name)
    return Where(shape, where.outer, where.outer_seen, where.inner, where.inner_seen, where.owner)


def _under(where: Where, key: int, seen: int, owner: int) -> Where:
    shape = mixed(where.shape, where.outer_seen)
    return Where(shape, where.inner, where.inner_seen, key, mixed(tags.KEYS, seen), owner)


def _mention_keys(where: Where, fact: int, scaled: float) -> None:
    if where.inner_seen:
        traits = _traits(where, where.inner_seen)
        mention(where.inner, _without_inner(where), fact, scaled, traits)
    if where.outer_seen:
        traits = _traits(where, where.outer_seen)
        mention(where.outer, raw("sub", where.shape, where.inner_seen), fact, scaled, traits)


def _traits(where: Where, seen: int) -> int:
    """A key that is a seat says nothing of a face or a count that happens to equal it."""
    return terms.SEAT * (where.owner != prices.NOBODY and seen == mixed(tags.KEYS, where.owner))


@outlined
def _of_token(token: int, where: Where) -> None:
    kind, value = word(token, KIND), word(token, VALUE)
    if kind == SYMBOL:
        note(_path(where), value)
        mention(value, _path(where), tags.IS)
        _mention_keys(where, value, 0.0)
        if not where.inner_seen:
            _remember(token, _path(where))
    elif kind <= REAL:
        _of_number(token, where)
    elif kind <= RECORD:
        if value and kind == CARD:
            note(_path(where), value)
        child = plus(token, TOKEN_WORDS)
        while child < word(token, END):
            _of_token(child, _within(where, word(child, NAME)))
            child = word(child, END)
    elif kind == TABLE:
        _of_table(token, where)
    else:
        _of_list(token, where)


def _of_number(token: int, where: Where) -> None:
    number, path, is_whole = number_of(token), _path(where), word(token, KIND) == INTEGER
    figures = survey.found_at(where.shape, number)
    scaled = survey.standardised(figures, number)
    note_number(path, number, scaled)
    is_seat = is_whole and is_a_seat(figures, word(token, VALUE))
    if is_seat:
        note(mixed(path, tags.SEAT), from_here(word(token, VALUE)))
    _mention_keys(where, rounded(number), scaled)
    if is_whole and not where.inner_seen and not survey.is_steady(figures):
        is_seat = is_seat and word(at(POLICY), policy.SEATS) > 2  # Or it may be any 0 or 1.
        mention(word(token, VALUE), path, tags.IS, 0.0, terms.SEAT * is_seat)
        if not is_seat:
            _remember(token, path)


@outlined
def _of_table(token: int, where: Where) -> None:
    """An amount of 0 is as good as no entry."""
    prices.add_stock(token, _path(where), where.owner)
    child, total = plus(token, TOKEN_WORDS), 0.0
    while child < word(token, END):
        key = word(child, NAME)
        keys = survey.found_at(mixed(where.shape, tags.KEYS), to_float(key))
        seen = from_here(key) if is_a_seat(keys, key) else key
        inside = _under(where, key, seen, seen if is_a_seat(keys, key) else where.owner)
        if word(child, KIND) != INTEGER:
            _of_token(child, inside)
        elif amount := number_of(child):
            scaled = survey.sized(survey.found_at(inside.shape, amount), amount)
            note_number(_path(inside), amount, scaled)
            _mention_keys(inside, rounded(amount), scaled)
            _remember_amount(key, _path(where), word(child, VALUE))
            total += amount
        child = word(child, END)
    _of_size(_within(where, tags.LENGTH), total)


@outlined
def _of_size(where: Where, size: float) -> int:
    figures = survey.found_at(where.shape, size)
    if not survey.is_steady(figures) or size != scratch.real(figures, survey.LOWEST):
        scaled = survey.standardised(figures, size)
        note_number(_path(where), size, scaled)
        _mention_keys(where, rounded(size), scaled)
    return figures


@outlined
def _of_list(token: int, where: Where) -> None:
    """By seat, by place or as a multiset, as its lengths in the survey suggest."""
    length, child = word(token, VALUE), plus(token, TOKEN_WORDS)
    figures = _of_size(_within(where, tags.LENGTH), to_float(length))
    if _mirrors_options(where, length, figures) or child == word(token, END):
        return
    is_ordered, kind = word(token, KIND) == SEQUENCE, word(child, KIND)
    is_fixed = is_ordered and survey.is_steady(figures)
    by_seat = is_fixed and where.owner == prices.NOBODY and survey.counts_seats(figures)
    is_column = is_ordered and where.inner_seen != 0 and where.owner == prices.NOBODY
    by_place = by_seat or ((is_fixed or is_column) and kind != CARD)
    if kind <= RECORD and not (by_seat and kind in (INTEGER, RECORD)):
        _as_multiset(token, _within(where, tags.HOLDS))
    if by_seat and kind == INTEGER:
        _of_total(token, _within(where, tags.WHOLE))
    if by_place and not by_seat and (is_column or length >= _SHORTEST_BOARD) and kind <= INTEGER:
        where = _within(where, word(at(STEP), SEAT))  # A mark on a board is mine or theirs.
    while child < word(token, END):
        position = word(child, NAME)
        if by_seat:
            _of_token(child, _under(where, position, from_here(position), from_here(position)))
        elif by_place:
            _of_token(child, _under(where, position, position, where.owner))
        else:
            if word(child, KIND) > INTEGER:
                _of_pooled(child, mixed(_path(where), tags.HOLDS), child)
                if not is_ordered:
                    _count_fields(child, mixed(_path(where), tags.HOLDS))
            else:
                mention(position, _path(where), word(child, VALUE), 0.0, terms.BARE)
            if is_ordered and _is_recent(child, length - position, where):
                _of_token(child, _within(_within(where, tags.LAST), length - position))
        child = word(child, END)


@outlined
def _count_fields(card: int, path: int) -> None:
    """How many of a hand's cards have each rank or suit, to match against a card on show."""
    field = plus(card, TOKEN_WORDS)
    while field < word(card, END) and word(card, KIND) <= SEQUENCE:
        if word(field, KIND) <= INTEGER:
            item, own = word(field, VALUE), mixed(path, word(field, NAME))
            amount, end = AMOUNTS, AMOUNTS + 3 * at(AMOUNT_COUNT)
            while amount < end and (at(amount) != item or at(amount + 1) != own):
                amount += 3
            if amount < end:
                scratch.add(amount + 2, 1)
            else:
                _remember_amount(item, own, 1)
        field = word(field, END)


def _mirrors_options(where: Where, length: int, lengths: int) -> bool:
    """A list of the legal moves tells nothing new, and would drown what does."""
    surplus = to_float(length - word(at(STEP), scratch.COUNT))
    surpluses = survey.found_at(mixed(where.shape, tags.LESS), surplus)
    return survey.range_of(lengths) > 4 * survey.range_of(surpluses) + 4


def _of_total(token: int, where: Where) -> None:
    """The sum of a number that each seat has. It is left in the list's token, for `finish`."""
    child, total = plus(token, TOKEN_WORDS), 0.0
    while child < word(token, END):
        total += number_of(child) if word(child, KIND) == INTEGER else 0.0
        child = word(child, END)
    _of_size(where, total)
    scratch.set_real(token, VALUE, total)
    _remember(token, _path(where))


def _is_recent(item: int, from_end: int, where: Where) -> bool:
    """A large card is read only as one of a multiset."""
    is_small = words_between(item, word(item, END)) <= 5 * TOKEN_WORDS
    return is_small and from_end <= (1 if where.inner_seen else _MOST_RECENT)


def _as_multiset(token: int, where: Where) -> None:
    """How many a list holds of each item."""
    child, end = plus(token, TOKEN_WORDS), KINDS
    while child < word(token, END):
        if word(child, KIND) <= INTEGER or (
            word(child, KIND) in (CARD, RECORD) and word(child, VALUE)
        ):
            place = KINDS
            while place < end and at(place) != word(child, VALUE):
                place += 2
            if place < end:
                scratch.add(place + 1, 1)
            elif end < KINDS + 2 * scratch.MOST_KINDS:
                keep(end, word(child, VALUE))
                keep(end + 1, 1)
                end += 2
            else:
                return  # So many kinds would drown the other features.
        child = word(child, END)
    while end > KINDS:
        end -= 2
        item, count = at(end), at(end + 1)
        note(mixed(_path(where), item), count)
        if count > 1:
            note(mixed(_path(where), item), terms.AMOUNT, min(count / 4, 5.0))
        mention(item, _path(where), count, min(count / 2, 5.0))
        _remember_amount(item, _path(where), count)
        if where.inner_seen:
            traits = _traits(where, where.inner_seen)
            mention(where.inner, mixed(_without_inner(where), item), count, 0.0, traits)


@outlined
def _of_pooled(token: int, path: int, card: int) -> None:
    """The fields of a multiset's items add up, whichever item they are of."""
    kind, value = word(token, KIND), word(token, VALUE)
    if kind <= REAL:
        fact = value if kind == SYMBOL else rounded(number_of(token))
        note(path, fact)
        mention(word(card, NAME), path, fact, 0.0, terms.BARE)
        if kind != REAL:
            mention(value, path, tags.IS)
        return
    if kind == TABLE or kind <= RECORD:
        prices.add_price(token, path, card, 0)
    child = plus(token, TOKEN_WORDS)
    while child < word(token, END):
        name = word(child, NAME) if kind == TABLE or kind <= RECORD else tags.HOLDS
        if kind != TABLE or word(child, KIND) != INTEGER:
            _of_pooled(child, mixed(path, name), card)
        elif word(child, VALUE):
            note(mixed(path, name), word(child, VALUE))
            mention(name, path, word(child, VALUE))
        child = word(child, END)
