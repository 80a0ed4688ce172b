"""The learned bot's network, forwards and backwards. Every layer is one vector wide.

    hidden = normalised(relu(the view's terms))
    part   = relu(hidden @ query + the part's terms) @ output
    option = relu(hidden @ context + the option's terms + its parts)
    logit  = option . (hidden @ gains)
    worth  = relu(hidden @ judgement) . judge
    value  = worth + relu(hidden @ judgement + the standings' terms) . critic

The worth rests on the view alone. The value only judges moves after a training game, so it may use
the standings, which a player may not know.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import policy, scratch
from oddsmith.compiler.runtime.play.scratch import (
    BACK,
    CONTEXT,
    CRITIC,
    ERROR,
    FACTS,
    GAIN,
    GAINS,
    HIDDEN,
    IS_BLAMED,
    JUDGE,
    JUDGEMENT,
    OUTPUT,
    OWN_COUNT,
    OWN_PARTS,
    OWN_TERMS,
    PART_COUNT,
    PART_TERMS,
    PART_UNITS,
    PART_WORDS,
    PARTS,
    PARTS_END,
    POLICY,
    QUERY,
    STANDING,
    TERMS,
    TERMS_END,
    UNITS,
    ZERO,
    address,
    at,
    set_real,
    words_between,
)
from oddsmith.compiler.runtime.primitives import c_math, outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, word
from oddsmith.compiler.runtime.vectors import WIDTH, row_at

_MOST_ERROR, _LEAST_SQUARE = 60.0, 1.0


def _row(number: int) -> int:
    return row_at(plus(at(POLICY), policy.ROWS), number)


@outlined
def _through(target: int, layer: int, inputs: int) -> None:
    vectors.multiply(target, _row(layer + WIDTH), _row(layer), inputs)


@outlined
def _activate(target: int, start: int, terms: int, count: int) -> None:
    vectors.gather(target, start, _row(0), terms, count)
    vectors.rectify(target)


def forward(step: int) -> None:
    """Give each option its logit, and the step its worth."""
    hidden, terms = plus(step, HIDDEN), word(step, TERMS)
    _activate(hidden, address(ZERO), terms, words_between(terms, word(step, STANDING)))
    shrinkage = 1 / c_math("sqrt", vectors.dot(hidden, hidden) / WIDTH + _LEAST_SQUARE)
    set_real(step, scratch.SHRINKAGE, shrinkage)
    vectors.add(hidden, hidden, shrinkage - 1)
    _through(address(CONTEXT), policy.TO_CONTEXT, hidden)
    _through(plus(step, GAINS), policy.TO_GAINS, hidden)
    _through(address(QUERY), policy.TO_QUERY, hidden)
    _through(address(JUDGEMENT), policy.TO_JUDGEMENT, hidden)
    _activate(plus(step, JUDGE), address(JUDGEMENT), 0, 0)
    set_real(step, scratch.WORTH, vectors.dot(plus(step, JUDGE), _row(policy.JUDGE_ROW)))
    part, position = word(step, PARTS), 0
    while part < word(step, PARTS_END):
        _activate(plus(part, PART_UNITS), address(QUERY), plus(part, PART_TERMS), word(part, FACTS))
        _through(plus(part, OUTPUT), policy.TO_OUTPUT, plus(part, PART_UNITS))
        part = plus(part, PART_WORDS)
    while position < word(step, scratch.COUNT):
        option = scratch.option_at(step, position)
        units, count = plus(option, UNITS), word(option, PART_COUNT)
        own = word(option, OWN_TERMS)
        vectors.gather(units, address(CONTEXT), _row(0), own, word(option, OWN_COUNT))
        while count:
            count = raw("sub", count, 1)
            vectors.add(units, plus(word(plus(option, OWN_PARTS), count), OUTPUT))
        vectors.rectify(units)
        set_real(option, scratch.LOGIT, vectors.dot(units, plus(step, GAINS)))
        position += 1


def critics_share(step: int) -> float:
    """What the standings add to the worth. It follows `forward`."""
    terms, units = word(step, STANDING), plus(step, CRITIC)
    if terms == word(step, TERMS_END):
        return 0.0
    _activate(units, address(JUDGEMENT), terms, words_between(terms, word(step, TERMS_END)))
    return vectors.dot(units, _row(policy.CRITIC_ROW))


def begin_backward() -> None:
    """The vectors that held a layer's output now add up its error."""
    for place in CONTEXT, QUERY, JUDGEMENT, GAIN, BACK:
        vectors.clear(address(place))


@outlined
def _scatter(terms: int, count: int, error: int) -> None:
    vectors.scatter(address(scratch.GRADIENTS), address(scratch.TOUCHED), terms, count, error)


def _scatter_one(row: int, times: float, error: int) -> None:
    set_word(at(scratch.TOP), 0, vectors.term(row, times))
    _scatter(at(scratch.TOP), 1, error)


@outlined
def _back_through(target: int, start: int, layer: int, inputs: int, error: int) -> None:
    vectors.scatter_all(row_at(address(scratch.GRADIENTS), layer), inputs, error)
    _scatter_one(layer + WIDTH, 1.0, error)
    vectors.multiply(target, start, row_at(plus(at(POLICY), policy.TRANSPOSED), layer), error)


def raise_logit(step: int, option: int, gradient: float) -> None:
    units, error, count = plus(option, UNITS), address(ERROR), word(option, PART_COUNT)
    vectors.add(address(GAIN), units, gradient)
    vectors.where_active(error, plus(step, GAINS), gradient, units)
    _scatter(word(option, OWN_TERMS), word(option, OWN_COUNT), error)
    vectors.add(address(CONTEXT), error)
    while count:
        count = raw("sub", count, 1)
        part = word(plus(option, OWN_PARTS), count)
        if not word(part, IS_BLAMED):
            set_word(part, IS_BLAMED, 1)
            vectors.clear(plus(part, OUTPUT))
        vectors.add(plus(part, OUTPUT), error)


@outlined
def _raise_estimate(units: int, row: int, gradient: float) -> None:
    gradient = max(min(gradient, _MOST_ERROR), -_MOST_ERROR)
    _scatter_one(row, gradient, units)
    vectors.where_active(address(ERROR), _row(row), gradient, units)
    vectors.add(address(JUDGEMENT), address(ERROR))


def end_backward(step: int, worth_error: float, value_error: float) -> None:
    error, back, hidden = address(ERROR), address(BACK), plus(step, HIDDEN)
    _raise_estimate(plus(step, JUDGE), policy.JUDGE_ROW, worth_error)
    if count := words_between(word(step, STANDING), word(step, TERMS_END)):
        _raise_estimate(plus(step, CRITIC), policy.CRITIC_ROW, value_error)
        _scatter(word(step, STANDING), count, error)
    part = word(step, PARTS)
    while part < word(step, PARTS_END):
        if word(part, IS_BLAMED):
            units = plus(part, PART_UNITS)
            _back_through(error, address(ZERO), policy.TO_OUTPUT, units, plus(part, OUTPUT))
            vectors.where_active(error, error, 1.0, units)
            _scatter(plus(part, PART_TERMS), word(part, FACTS), error)
            vectors.add(address(QUERY), error)
        part = plus(part, PART_WORDS)
    _back_through(back, back, policy.TO_CONTEXT, hidden, address(CONTEXT))
    _back_through(back, back, policy.TO_GAINS, hidden, address(GAIN))
    _back_through(back, back, policy.TO_QUERY, hidden, address(QUERY))
    _back_through(back, back, policy.TO_JUDGEMENT, hidden, address(JUDGEMENT))
    vectors.add(back, hidden, -vectors.dot(back, hidden) / WIDTH)
    vectors.where_active(back, back, scratch.real(step, scratch.SHRINKAGE), hidden)
    _scatter(word(step, TERMS), words_between(word(step, TERMS), word(step, STANDING)), back)
