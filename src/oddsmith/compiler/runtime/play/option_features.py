"""Reads the features of a decision's options, and finds their parts."""

from oddsmith.compiler.runtime.play import policy, prices, scratch, survey, tags, terms
from oddsmith.compiler.runtime.play.outline import (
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
from oddsmith.compiler.runtime.play.scratch import NUMBER_COUNT, NUMBERS, POLICY, TOKEN_WORDS, at
from oddsmith.compiler.runtime.play.tags import from_here, number_of
from oddsmith.compiler.runtime.play.terms import mixed, note, note_number, rounded
from oddsmith.compiler.runtime.primitives import outlined, raw, to_float
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word


@outlined
def of_option(option: int, token: int, path: int, depth: int) -> None:
    kind, value = word(token, KIND), word(token, VALUE)
    if kind == SYMBOL or (kind == INTEGER and depth <= 1):
        traits = terms.BARE * (depth == 0)
        if kind == INTEGER and raw("ult", value, word(at(POLICY), policy.SEATS) + 1):
            traits |= terms.SEAT * survey.names_seats(survey.found_at(path, to_float(value)))
        if not terms.part_for(option, path, value, token, traits) or depth > 1:
            note(path, value)
    elif kind <= REAL:
        number = number_of(token)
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
            of_option(option, child, mixed(path, word(child, NAME)), deeper)
        else:
            of_option(option, child, mixed(path, tags.HOLDS), max(depth, 1))
        child = word(child, END)


def finish(part: int) -> None:
    """A part's own value, and for a number how far it is from the view's numbers of its name."""
    terms.forget_part(part)
    token, place = word(part, scratch.SOURCE), 0
    if not token or word(token, KIND) != INTEGER:
        terms.tell(part, tags.IS, word(part, scratch.SUBJECT) if token else 0)
        return
    number = number_of(token)
    figures = survey.found_at(word(part, scratch.ROLE), number)
    terms.tell(part, tags.IS, rounded(number))
    terms.tell(part, tags.IS, terms.AMOUNT, survey.standardised(figures, number))
    if word(part, scratch.TRAITS) & terms.SEAT:
        terms.tell(part, tags.SEAT, from_here(word(token, VALUE)))
    while place < at(NUMBER_COUNT):
        other, path = at(NUMBERS + 2 * place), at(NUMBERS + 2 * place + 1)
        if word(other, KIND) == SEQUENCE:
            share = number / max(as_float(word(other, VALUE)), 1.0)
            terms.tell(part, path, rounded(share))
            terms.tell(part, path, terms.AMOUNT, max(min(8 * share - 3, 5.0), -5.0))
        elif word(other, KIND) == INTEGER and (
            word(part, scratch.TRAITS) & terms.BARE or word(other, NAME) == word(token, NAME)
        ):
            terms.tell(part, mixed(path, tags.LESS), rounded(number - number_of(other)))
        place += 1


def count_peers(step: int, tree: int) -> None:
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
