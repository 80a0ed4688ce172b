"""What the bots know in a game with hands: each seat's history, and the hands as it sees them.

A history is a digest of all that the seat was told: see `runtime/histories.py`. With the variables
that all can see, it makes the seat's view. The facts also go to the transcript, for a search.
"""

from typing import Any

from oddsmith.compiler.runtime import histories
from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.play import control, transcript
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.primitives import Primitive, is_unclear, outlined, raw
from oddsmith.compiler.runtime.raw import set_word, word
from oddsmith.rules import knowledge
from oddsmith.rules.hands import EVERYBODY

veiled_hands = Primitive("veiled_hands")  # The compiler's: a list that starts each pass empty.

# Words at `control.MEMORIES`. The driver sets the first, if a built-in bot will need the histories.
IS_KEPT, _MODE, _VIEWER, _PUBLIC, _PRIVATE = range(5)
SIZE = _PRIVATE + control.MOST_SEATS
_TELLING, _COMPARING, _VEILING, _OPENING = range(4)


def _at(place: int) -> int:
    return word(get(control.MEMORIES), place)


def _set(place: int, value: int) -> None:
    set_word(get(control.MEMORIES), place, value)


@outlined
def begin() -> None:
    for place in range(_MODE, SIZE):
        _set(place, 0)


def _is_heeded() -> bool:
    """What a designer's bot does with hands of its own making tells nobody anything."""
    return _at(IS_KEPT) != 0 and not get(control.DECOY_SEED)


def tell(seats: int, value: Any) -> None:
    if _is_heeded():
        histories.tell(seats, value)


def notice(value: Any) -> None:
    if _is_heeded():
        histories.take_in_public(value)


def tell_pick(pick: Any, player: Any, is_secret: bool) -> None:
    if _is_heeded():
        histories.tell_pick(pick, player, is_secret)
        transcript.note_secrecy(is_secret)


@outlined
def note(seats: int, fact: int) -> None:
    if _at(_MODE) >= _VEILING:
        return
    transcript.note(seats, fact)
    if _at(_MODE) == _COMPARING:
        return
    if seats == EVERYBODY:
        _set(_PUBLIC, joined(_at(_PUBLIC), fact))
        return
    while seats:
        place = _PRIVATE + raw("trailing_zeros", seats)
        _set(place, joined(joined(_at(place), _at(_PUBLIC)), fact))
        seats &= seats - 1


def history_of(seat: int) -> int:
    return joined(_at(_PUBLIC), _at(_PRIVATE + seat))


def take_in_decision(options: Any, seat: int, name: str) -> None:
    """Give the transcript all that can be seen here."""
    if transcript.is_listening():
        _set(_MODE, _COMPARING)
        histories.take_in_variables()
        histories.tell_options(seat, name, options)
        _set(_MODE, _TELLING)


def veil(values: Any, seat: int) -> None:
    """Hide from a designer's bot the hands that it can reach through these values."""
    _set(_MODE, _VEILING)
    _set(_VIEWER, seat)
    histories.take_in(values, 0, False, 0, 0, 0)
    _set(_MODE, _TELLING)


def open_hands(value: Any, seats: int) -> None:
    if not get(control.DECOY_SEED):
        _set(_MODE, _OPENING)
        _set(_VIEWER, seats)
        histories.take_in(value, 0, True, 0, 0, 0)
        _set(_MODE, _TELLING)


def meet_hand(hand: Any, is_opened: bool) -> None:
    if _at(_MODE) == _OPENING and is_opened:
        knowledge.learn_all(hand, _at(_VIEWER))
    if _at(_MODE) == _VEILING and knowledge.veil(hand, _at(_VIEWER)):
        veiled_hands().append(hand)


def unveil() -> None:
    while veiled_hands():
        knowledge.unveil(veiled_hands().pop())


def check_not_in_bot(what: str) -> None:
    is_unclear(get(control.DECOY_SEED) != 0, what)
