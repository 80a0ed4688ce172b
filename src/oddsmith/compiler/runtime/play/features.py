"""Reads features from an outline, so that what is learned in one view carries over to similar ones.

The options are read first, which finds their parts. Each fact of the view is then noted for the
view, and mentioned to the parts that it is about: by its value, or by the key or index that it has.
"""

from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.play import (
    control,
    option_features,
    prices,
    scratch,
    survey,
    tags,
    view_features,
)
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.outline import END
from oddsmith.compiler.runtime.play.scratch import (
    AMOUNT_COUNT,
    NUMBER_COUNT,
    SEAT,
    TOKEN_WORDS,
    TOP,
    at,
    keep,
    words_between,
)
from oddsmith.compiler.runtime.play.tags import LARGEST
from oddsmith.compiler.runtime.play.terms import mixed, note, note_number
from oddsmith.compiler.runtime.primitives import outlined, to_float
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word

_MOST_TOLD_APART = 16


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
                option_features.of_option(
                    option, plus(tree, TOKEN_WORDS), mixed(occasion, tags.WHOLE), 0
                )
            tree = word(tree, END)
        set_word(option, scratch.OWN_COUNT, words_between(first, at(TOP)))
        position += 1
    if count <= scratch.MOST_OUTLINED:
        option_features.count_peers(step, options)
    set_word(step, scratch.TERMS, at(TOP))
    view_features.of_view(occasion, options)
    prices.compare()
    set_word(step, scratch.PARTS_END, at(scratch.PARTS_TOP))
    part = word(step, scratch.PARTS)
    while part < at(scratch.PARTS_TOP):
        option_features.finish(part)
        part = plus(part, scratch.PART_WORDS)
    set_word(step, scratch.STANDING, at(TOP))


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


def of_standing(step: int) -> None:
    """The seat's lead and its score, and the round."""
    seat, other, own, best, total = word(step, SEAT), 0, 0.0, -LARGEST, 0.0
    while other < get(control.SCORED):
        score = max(min(as_float(get(control.SCORES + other)), LARGEST), -LARGEST)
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
    path = mixed(mixed(tags.BESIDE, which), 0)
    note_number(path, number, survey.standardised(survey.found_at(path, number), number))
