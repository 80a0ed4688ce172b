"""What a few random games show of a view's layout, before training begins.

A shape is a place in the view, with keys and positions left out. For each, the survey notes the
range of the numbers or lengths found there. That tells a list with an item a seat from a hand or a
board, and gives each number a scale.
"""

from oddsmith.compiler.runtime.play import control, policy
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.policy import SHAPE_BITS, SHAPE_WORDS
from oddsmith.compiler.runtime.play.scratch import POLICY, SURVEYING, at, real, set_real
from oddsmith.compiler.runtime.primitives import c_math, outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, word

SHAPE, SAMPLES, LOWEST, HIGHEST, MEAN, VARIANCE, SCALE, SIZE_SCALE = range(SHAPE_WORDS)
_MOST_SHAPES = 3 << SHAPE_BITS - 2
_FURTHEST = 5.0


def is_surveying() -> bool:
    return get(control.TRAINING) == SURVEYING


@outlined
def found_at(shape: int, number: float) -> int:
    """The address of a shape's figures, which are all 0 if it is new. A survey adds `number`."""
    shapes, slot = plus(at(POLICY), policy.SHAPES), raw("lshr", shape, 64 - SHAPE_BITS)
    while word(entry := plus(shapes, SHAPE_WORDS * slot), SAMPLES) and word(entry, SHAPE) != shape:
        slot = slot + 1 & (1 << SHAPE_BITS) - 1
    if is_surveying():
        _add(entry, shape, number)
    return entry


@outlined
def _add(entry: int, shape: int, number: float) -> None:
    if not word(entry, SAMPLES):
        if word(at(POLICY), policy.SHAPE_COUNT) == _MOST_SHAPES:
            return
        set_word(at(POLICY), policy.SHAPE_COUNT, word(at(POLICY), policy.SHAPE_COUNT) + 1)
        set_word(entry, SHAPE, shape)
        set_real(entry, LOWEST, number)
        set_real(entry, HIGHEST, number)
    set_word(entry, SAMPLES, samples := word(entry, SAMPLES) + 1)
    set_real(entry, LOWEST, min(real(entry, LOWEST), number))
    set_real(entry, HIGHEST, max(real(entry, HIGHEST), number))
    gap, variance = number - real(entry, MEAN), real(entry, VARIANCE)
    mean = real(entry, MEAN) + gap / samples
    variance += (gap * (number - mean) - variance) / samples
    set_real(entry, MEAN, mean)
    set_real(entry, VARIANCE, variance)
    # Good play may go where random play seldom did, so the range counts too.
    spread = max(c_math("sqrt", variance), range_of(entry) / 6)
    size = c_math("sqrt", spread * spread + mean * mean)
    set_real(entry, SCALE, 1 / spread if spread > 1e-9 * size else 0.0)
    set_real(entry, SIZE_SCALE, 1 / size if size > 1e-100 else 0.0)


def standardised(entry: int, number: float) -> float:
    return _clipped((number - real(entry, MEAN)) * real(entry, SCALE))


def sized(entry: int, number: float) -> float:
    """For an amount, where none at all must stay 0."""
    return _clipped(number * real(entry, SIZE_SCALE))


def _clipped(number: float) -> float:
    return max(min(number, _FURTHEST), -_FURTHEST)


def range_of(entry: int) -> float:
    return real(entry, HIGHEST) - real(entry, LOWEST)


def is_steady(entry: int) -> bool:
    return word(entry, SAMPLES) > 0 and real(entry, LOWEST) == real(entry, HIGHEST)


def counts_seats(entry: int) -> bool:
    seats = word(at(POLICY), policy.SEATS)
    return seats > 1 and is_steady(entry) and real(entry, HIGHEST) == seats


def names_seats(entry: int) -> bool:
    seats = word(at(POLICY), policy.SEATS)
    return seats > 1 and real(entry, LOWEST) >= -1 and real(entry, HIGHEST) == seats - 1
