"""Reads features from an outline, so that what is learned in one view carries over to similar ones.

The options are read first, which finds their parts. Each fact of the view is then noted for the
view, and mentioned to the parts that it is about: by its value, or by the key or index that it has.
"""

from typing import NamedTuple

from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.play import control, policy, prices, scratch, survey, terms
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.outline import (
    CARD,
    END,
    INTEGER,
    KIND,
    NAME,
    PLACE,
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
    TOP,
    at,
    keep,
    words_between,
)
from oddsmith.compiler.runtime.play.terms import mention, mixed, note, note_number, rounded
from oddsmith.compiler.runtime.primitives import outlined, raw, to_float
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word

_LENGTH, _LAST, _HOLDS, _IS, _WHOLE, _SEAT, _KEYS, _LESS, _BESIDE = range(-10, -1)
_MOST_RECENT = 3  # The last items of a list that grows are read by their place from its end.
_SHORTEST_BOARD = 5
_MOST_TOLD_APART = 16
_LARGEST = 1e100


class Where(NamedTuple):
    """A place in the view. It is under up to two keys, each also as the deciding seat sees it."""

    shape: int
    outer: int
    outer_seen: int  # 0 if there is no such key, as is the next but one.
    inner: int
    inner_seen: int
    owner: int  # The seat whose item of a list this is in, or `prices.NOBODY`.


def read(step: int, occasion: int, options: int) -> None:
    """Write a step's terms. The view's tokens end at `options`."""
    count, position, tree = word(step, scratch.COUNT), 0, options
    keep(NUMBER_COUNT, 0)
    keep(AMOUNT_COUNT, 0)
    set_word(step, scratch.PARTS, at(scratch.PARTS_TOP))
    prices.begin()
    while position < count:
        option = scratch.option_at(step, position)
        set_word(option, scratch.OWN_TERMS, first := at(TOP))
        set_word(option, scratch.PART_COUNT, 0)
        note(occasion, word(option, scratch.KEY))
        if count <= scratch.MOST_OUTLINED:
            if plus(tree, TOKEN_WORDS) < word(tree, END):
                _of_option(option, plus(tree, TOKEN_WORDS), mixed(occasion, _WHOLE), 0)
            tree = word(tree, END)
        set_word(option, scratch.OWN_COUNT, words_between(first, at(TOP)))
        position += 1
    if count <= scratch.MOST_OUTLINED:
        _count_peers(step, options)
    set_word(step, scratch.TERMS, at(TOP))
    _of_view(occasion, options)
    prices.compare()
    set_word(step, scratch.PARTS_END, at(scratch.PARTS_TOP))
    part = word(step, scratch.PARTS)
    while part < at(scratch.PARTS_TOP):
        _finish(part)
        part = plus(part, scratch.PART_WORDS)
    set_word(step, scratch.STANDING, at(TOP))


def _count_peers(step: int, tree: int) -> None:
    first = position = 0
    while position < word(step, scratch.COUNT):
        kind, tree, position = _kind_of(tree), word(tree, END), position + 1
        if position == word(step, scratch.COUNT) or _kind_of(tree) != kind:
            peers = position - first
            while first < position:
                set_word(scratch.option_at(step, first), scratch.PEERS, peers)
                first += 1


def _kind_of(tree: int) -> int:
    """A record goes by the name of its first field."""
    token, field = plus(tree, TOKEN_WORDS), plus(tree, 2 * TOKEN_WORDS)
    if token >= word(tree, END):
        return 0
    return mixed(word(token, KIND), word(field, NAME) if field < word(tree, END) else 0)


def key_options(step: int) -> None:
    """Options that look alike, such as two lambdas, are told apart by their order."""
    keys, count, position = get(control.OPTION_KEYS), word(step, scratch.COUNT), 0
    while position < count:
        earlier, twins = 0, 0
        while earlier < position and count <= _MOST_TOLD_APART:
            twins += word(keys, earlier) == word(keys, position)
            earlier += 1
        key = joined(word(keys, position), twins + 1)
        set_word(scratch.option_at(step, position), scratch.KEY, key)
        set_word(scratch.option_at(step, position), scratch.PEERS, 1)
        position += 1
    keep(TOP, scratch.option_at(step, count))


def _number(token: int) -> float:
    if word(token, KIND) != REAL:
        return to_float(word(token, VALUE))
    number = as_float(word(token, VALUE))
    return number if -_LARGEST < number < _LARGEST else _LARGEST if number > 0 else -_LARGEST


def _from_here(seat: int) -> int:
    """A seat as counted from the one that decides."""
    gap = seat - word(at(STEP), SEAT)
    return gap + word(at(POLICY), policy.SEATS) if gap < 0 else gap


def _is_seat(figures: int, value: int) -> bool:
    return raw("ult", value, control.MOST_SEATS) != 0 and survey.names_seats(figures)


# Options


@outlined
def _of_option(option: int, token: int, path: int, depth: int) -> None:
    kind, value = word(token, KIND), word(token, VALUE)
    if kind == SYMBOL or (kind == INTEGER and depth <= 1):
        traits = terms.BARE * (depth == 0)
        if kind == INTEGER and raw("ult", value, word(at(POLICY), policy.SEATS) + 1):
            traits |= terms.SEAT * survey.names_seats(survey.found_at(path, to_float(value)))
        if not terms.part_for(option, path, value, token, traits) or depth > 1:
            note(path, value)
    elif kind <= REAL:
        number = _number(token)
        note_number(path, number, survey.standardised(survey.found_at(path, number), number))
    else:
        _of_fields(option, token, path, depth)


def _of_fields(option: int, token: int, path: int, depth: int) -> None:
    kind, child = word(token, KIND), plus(token, TOKEN_WORDS)
    if kind > RECORD:
        note(path, word(token, VALUE))
    elif word(token, VALUE) and depth == 1:
        terms.part_for(option, path, word(token, VALUE), 0, 0)
    if kind == TABLE or kind <= RECORD:
        prices.add_price(token, path, 0, option)
    while child < word(token, END):
        if kind == TABLE and word(child, KIND) == INTEGER:
            if word(child, VALUE):
                note(mixed(path, word(child, NAME)), word(child, VALUE))
        elif kind == TABLE or kind <= RECORD:
            deeper = 1 if word(child, NAME) == PLACE else depth + 1
            _of_option(option, child, mixed(path, word(child, NAME)), deeper)
        else:
            _of_option(option, child, mixed(path, _HOLDS), max(depth, 1))
        child = word(child, END)


def _finish(part: int) -> None:
    """A part's own value, and for a number how far it is from the view's numbers of its name."""
    terms.forget_part(part)
    token, place = word(part, scratch.SOURCE), 0
    if not token or word(token, KIND) != INTEGER:
        terms.tell(part, _IS, word(part, scratch.SUBJECT) if token else 0)
        return
    number = _number(token)
    figures = survey.found_at(word(part, scratch.ROLE), number)
    terms.tell(part, _IS, rounded(number))
    terms.tell(part, _IS, terms.AMOUNT, survey.standardised(figures, number))
    if word(part, scratch.TRAITS) & terms.SEAT:
        terms.tell(part, _SEAT, _from_here(word(token, VALUE)))
    while place < at(NUMBER_COUNT):
        other, path = at(NUMBERS + 2 * place), at(NUMBERS + 2 * place + 1)
        if word(other, KIND) == SEQUENCE:
            share = number / max(as_float(word(other, VALUE)), 1.0)
            terms.tell(part, path, rounded(share))
            terms.tell(part, path, terms.AMOUNT, max(min(8 * share - 3, 5.0), -5.0))
        elif word(other, KIND) == INTEGER and (
            word(part, scratch.TRAITS) & terms.BARE or word(other, NAME) == word(token, NAME)
        ):
            terms.tell(part, mixed(path, _LESS), rounded(number - _number(other)))
        place += 1


# The view


def _of_view(occasion: int, end: int) -> None:
    """Decisions of every name share the view's features."""
    note(occasion, 0)
    note(mixed(occasion, _SEAT), word(at(STEP), SEAT))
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
    return Where(shape, where.inner, where.inner_seen, key, mixed(_KEYS, seen), owner)


def _mention_keys(where: Where, fact: int, scaled: float) -> None:
    if where.inner_seen:
        traits = _traits(where, where.inner_seen)
        mention(where.inner, _without_inner(where), fact, scaled, traits)
    if where.outer_seen:
        traits = _traits(where, where.outer_seen)
        mention(where.outer, raw("sub", where.shape, where.inner_seen), fact, scaled, traits)


def _traits(where: Where, seen: int) -> int:
    """A key that is a seat says nothing of a face or a count that happens to equal it."""
    return terms.SEAT * (where.owner != prices.NOBODY and seen == mixed(_KEYS, where.owner))


@outlined
def _of_token(token: int, where: Where) -> None:
    kind, value = word(token, KIND), word(token, VALUE)
    if kind == SYMBOL:
        note(_path(where), value)
        mention(value, _path(where), _IS)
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
    number, path, is_whole = _number(token), _path(where), word(token, KIND) == INTEGER
    figures = survey.found_at(where.shape, number)
    scaled = survey.standardised(figures, number)
    note_number(path, number, scaled)
    is_seat = is_whole and _is_seat(figures, word(token, VALUE))
    if is_seat:
        note(mixed(path, _SEAT), _from_here(word(token, VALUE)))
    _mention_keys(where, rounded(number), scaled)
    if is_whole and not where.inner_seen and not survey.is_steady(figures):
        is_seat = is_seat and word(at(POLICY), policy.SEATS) > 2  # Or it may be any 0 or 1.
        mention(word(token, VALUE), path, _IS, 0.0, terms.SEAT * is_seat)
        if not is_seat:
            _remember(token, path)


@outlined
def _of_table(token: int, where: Where) -> None:
    """An amount of 0 is as good as no entry."""
    prices.add_stock(token, _path(where), where.owner)
    child, total = plus(token, TOKEN_WORDS), 0.0
    while child < word(token, END):
        key = word(child, NAME)
        keys = survey.found_at(mixed(where.shape, _KEYS), to_float(key))
        seen = _from_here(key) if _is_seat(keys, key) else key
        inside = _under(where, key, seen, seen if _is_seat(keys, key) else where.owner)
        if word(child, KIND) != INTEGER:
            _of_token(child, inside)
        elif amount := _number(child):
            scaled = survey.sized(survey.found_at(inside.shape, amount), amount)
            note_number(_path(inside), amount, scaled)
            _mention_keys(inside, rounded(amount), scaled)
            _remember_amount(key, _path(where), word(child, VALUE))
            total += amount
        child = word(child, END)
    _of_size(_within(where, _LENGTH), total)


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
    figures = _of_size(_within(where, _LENGTH), to_float(length))
    if _mirrors_options(where, length, figures) or child == word(token, END):
        return
    is_ordered, kind = word(token, KIND) == SEQUENCE, word(child, KIND)
    is_fixed = is_ordered and survey.is_steady(figures)
    by_seat = is_fixed and where.owner == prices.NOBODY and survey.counts_seats(figures)
    is_column = is_ordered and where.inner_seen != 0 and where.owner == prices.NOBODY
    by_place = by_seat or ((is_fixed or is_column) and kind != CARD)
    if kind <= RECORD and not (by_seat and kind in (INTEGER, RECORD)):
        _as_multiset(token, _within(where, _HOLDS))
    if by_seat and kind == INTEGER:
        _of_total(token, _within(where, _WHOLE))
    if by_place and not by_seat and (is_column or length >= _SHORTEST_BOARD) and kind <= INTEGER:
        where = _within(where, word(at(STEP), SEAT))  # A mark on a board is mine or theirs.
    while child < word(token, END):
        position = word(child, NAME)
        if by_seat:
            _of_token(child, _under(where, position, _from_here(position), _from_here(position)))
        elif by_place:
            _of_token(child, _under(where, position, position, where.owner))
        else:
            if word(child, KIND) > INTEGER:
                _of_pooled(child, mixed(_path(where), _HOLDS), child)
            else:
                mention(position, _path(where), word(child, VALUE), 0.0, terms.BARE)
            if is_ordered and _is_recent(child, length - position, where):
                _of_token(child, _within(_within(where, _LAST), length - position))
        child = word(child, END)


def _mirrors_options(where: Where, length: int, lengths: int) -> bool:
    """A list of the legal moves tells nothing new, and would drown what does."""
    surplus = to_float(length - word(at(STEP), scratch.COUNT))
    surpluses = survey.found_at(mixed(where.shape, _LESS), surplus)
    return survey.range_of(lengths) > 4 * survey.range_of(surpluses) + 4


def _of_total(token: int, where: Where) -> None:
    """The sum of a number that each seat has. It is left in the list's token, for `_finish`."""
    child, total = plus(token, TOKEN_WORDS), 0.0
    while child < word(token, END):
        total += _number(child) if word(child, KIND) == INTEGER else 0.0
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
        fact = value if kind == SYMBOL else rounded(_number(token))
        note(path, fact)
        mention(word(card, NAME), path, fact, 0.0, terms.BARE)
        if kind != REAL:
            mention(value, path, _IS)
        return
    if kind == TABLE or kind <= RECORD:
        prices.add_price(token, path, card, 0)
    child = plus(token, TOKEN_WORDS)
    while child < word(token, END):
        name = word(child, NAME) if kind == TABLE or kind <= RECORD else _HOLDS
        if kind != TABLE or word(child, KIND) != INTEGER:
            _of_pooled(child, mixed(path, name), card)
        elif word(child, VALUE):
            note(mixed(path, name), word(child, VALUE))
            mention(name, path, word(child, VALUE))
        child = word(child, END)


# The critic


def of_standing(step: int) -> None:
    """The seat's lead and its score, and the round."""
    seat, other, own, best, total = word(step, SEAT), 0, 0.0, -_LARGEST, 0.0
    while other < get(control.SCORED):
        score = max(min(as_float(get(control.SCORES + other)), _LARGEST), -_LARGEST)
        own, best = (score, best) if other == seat else (own, max(best, score))
        total += score
        other += 1
    if other:
        _of_figure(1, own - best if other > 1 else 0.0)
        _of_figure(2, own)
        _of_figure(3, total)
        _of_figure(4, to_float(get(control.ROUNDS)))
    set_word(step, scratch.TERMS_END, at(TOP))


@outlined
def _of_figure(which: int, number: float) -> None:
    path = mixed(mixed(_BESIDE, which), 0)
    note_number(path, number, survey.standardised(survey.found_at(path, number), number))
