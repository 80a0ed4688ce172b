"""What the features of views and of options share: tags for their paths, and a token's number."""

from oddsmith.compiler.runtime.play import control, policy, scratch, survey
from oddsmith.compiler.runtime.play.outline import KIND, REAL, VALUE
from oddsmith.compiler.runtime.play.scratch import POLICY, STEP, at
from oddsmith.compiler.runtime.primitives import raw, to_float
from oddsmith.compiler.runtime.raw import as_float, word

LENGTH, LAST, HOLDS, IS, WHOLE, SEAT, KEYS, LESS, BESIDE = range(-10, -1)
LARGEST = 1e100


def number_of(token: int) -> float:
    if word(token, KIND) != REAL:
        return to_float(word(token, VALUE))
    number = as_float(word(token, VALUE))
    return number if -LARGEST < number < LARGEST else LARGEST if number > 0 else -LARGEST


def from_here(seat: int) -> int:
    """A seat as counted from the one that decides."""
    gap = seat - word(at(STEP), scratch.SEAT)
    return gap + word(at(POLICY), policy.SEATS) if gap < 0 else gap


def is_a_seat(figures: int, value: int) -> bool:
    return raw("ult", value, control.MOST_SEATS) != 0 and survey.names_seats(figures)
