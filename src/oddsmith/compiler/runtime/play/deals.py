"""Finds deals that agree with all that a seat has seen, for information-set search.

The real game logs the facts that each seat is given (`runtime/histories.py`). A supposed world
(`worlds.py`) fits if replaying the game in it, with the same picks, gives the seat the same facts.
So whatever follows from the rules is respected, as that a guess missed, with no model of them.

Few random worlds fit. One is found by local search, which changes a card or a roll at a time, most
often to a card that was missed, and keeps what fits no worse. From there a Metropolis chain wanders
among those that fit, and favours those in which the guide would have made the rivals' picks. With
no guide they are taken to be random. Neither ever reads the real deal.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control, guide, worlds
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.primitives import (
    Primitive,
    copy_words,
    length,
    outlined,
    word_of,
)
from oddsmith.compiler.runtime.raw import as_float, plus, set_word, word
from oddsmith.rules import stream

hides_rolls = Primitive("hides_rolls")  # If not, every roll is public, and stays as it was.

_MOST_FACTS, _MOST_ROLLS, _MOST_AT_ONCE = 1 << 22, 1 << 20, 1 << 16
_MOST_REPAIRS, _REPAIRS_AFTER_A_FAILURE = 30_000, 2_000
_FIRST_STEPS = 40
_STEPS_A_DEAL = 10
_WEIGHED_PICKS, _GUIDED_PICKS, _MOST_CLUES = 60, 16, 32
_DOUBT = 0.2  # The share of a rival's picks that are taken to be unlike the guide's.
_MATCHED = 0x3A7C4ED0F1
_WORST = 1 << 20  # A misfit, at one decision.

IDLE, _LOGGING, _SUPPOSING = range(3)
(
    IS_NEEDED,  # Set by the driver.
    SEARCHES,
    FAILURES,  # Searches that found no deal.
    # Of a game.
    _HAS_FAILED,  # One more than the last decision for which none was found, or 0.
    # Of a search.
    _SEAT,
    _ROOT,
    _FIT,  # `_WORST` for each decision that the world fits or has reached, less its misfit there.
    _WEIGHT,  # How likely the rivals' picks are in it.
    _TRIES,
    _TRIES_IN_VAIN,
    _STEPS_LEFT,
    _STRIDE,  # The most changes at a step.
    _IS_DEALT,  # Whether the chain has moved since the last simulation.
    # Of a pass.
    _MODE,
    _PLAYS_ON,
    _FIRST_COMPARED,
    _NEW_WEIGHT,
    _FACTS,
    _ROLLS,
    _FITTED,  # For each seat, how many decisions its world is known to fit.
) = range(20)
_FACTS_END, _ROLLS_END, _PICK, _IS_SECRET, _WORDS = range(5)  # For each real decision.
_DECISIONS = _FITTED + control.MOST_SEATS
_REAL_FACTS = _DECISIONS + _WORDS * worlds.MOST_DECISIONS  # Pairs: the seats, and the fact.
_REAL_ROLLS = _REAL_FACTS + 2 * _MOST_FACTS
_NEW_FACTS = _REAL_ROLLS + _MOST_ROLLS
_MISSED = _NEW_FACTS + _MOST_AT_ONCE
# Each is a count, and so many facts: what the last pass lacked and what it had instead, and then
# the same for the world as it stands.
_LACKED, _HAD, _WANTED, _UNWANTED, SIZE = (
    _MISSED + _MOST_AT_ONCE + (1 + _MOST_CLUES) * place for place in range(5)
)


def _at(place: int) -> int:
    return word(get(control.DEALS), place)


def _set(place: int, value: int) -> None:
    set_word(get(control.DEALS), place, value)


def _real(number: int, place: int) -> int:
    return _at(_DECISIONS + _WORDS * number + place) if number >= 0 else 0


# The real game.


@outlined
def begin_game() -> None:
    if _at(IS_NEEDED):
        worlds.forget()
        _set(_HAS_FAILED, 0)
        for seat in range(control.MOST_SEATS):
            _set(_FITTED + seat, 0)


def begin_real_pass(is_logged: bool) -> None:
    _set(_MODE, _LOGGING if is_logged and _at(IS_NEEDED) else IDLE)
    _set(_FACTS, 0)
    _set(_ROLLS, 0)


def is_listening() -> bool:
    is_compared = is_supposing() and get(control.DECISIONS) >= _at(_FIRST_COMPARED)
    return is_compared or _at(_MODE) == _LOGGING


def is_supposing() -> bool:
    return _at(_MODE) == _SUPPOSING


def note(seats: int, fact: int) -> None:
    count = _at(_FACTS)
    if _at(_MODE) == _LOGGING:
        if count == _MOST_FACTS:
            _set(_MODE, IDLE)
            return
        _set(_REAL_FACTS + 2 * count, seats)
        _set(_REAL_FACTS + 2 * count + 1, fact)
        _set(_FACTS, count + 1)
    elif is_listening() and seats >> _at(_SEAT) & 1 and count < _MOST_AT_ONCE:
        _set(_NEW_FACTS + count, fact)
        _set(_FACTS, count + 1)


def log_decision(number: int) -> None:
    if number >= worlds.MOST_DECISIONS - 1:
        _set(_MODE, IDLE)
    if _at(_MODE) == _LOGGING:
        _set(_DECISIONS + _WORDS * number + _FACTS_END, _at(_FACTS))
        _set(_DECISIONS + _WORDS * number + _ROLLS_END, _at(_ROLLS))


def log_pick(options: Any, number: int, taken: int) -> None:
    if _at(_MODE) == _LOGGING:
        _set(_DECISIONS + _WORDS * number + _PICK, worlds.key_of(options, taken))


def note_secrecy(is_secret: bool) -> None:
    if _at(_MODE) == _LOGGING:
        _set(_DECISIONS + _WORDS * (get(control.DECISIONS) - 1) + _IS_SECRET, int(is_secret))


# The rules' own chance.


def below(bound: int) -> int:
    if not is_supposing():
        return _logged(stream.below(bound))
    return int(worlds.fraction() * bound) if hides_rolls() else min(_replayed(), bound - 1)


def unit() -> float:
    if not is_supposing():
        return as_float(_logged(word_of(stream.unit())))
    return worlds.fraction() if hides_rolls() else min(max(0.0, as_float(_replayed())), 1 - 1e-16)


def _logged(value: int) -> int:
    if not hides_rolls() and _at(_MODE) == _LOGGING and not get(control.DECOY_SEED):
        if _at(_ROLLS) == _MOST_ROLLS:
            _set(_MODE, IDLE)
        else:
            _set(_REAL_ROLLS + _at(_ROLLS), value)
            _set(_ROLLS, _at(_ROLLS) + 1)
    return value


def _replayed() -> int:
    """A world that asks for more rolls than there were is no fit, whatever it is given."""
    if _at(_ROLLS) >= _real(get(control.DECISIONS), _ROLLS_END):
        return int(worlds.chance() * 6)
    _set(_ROLLS, _at(_ROLLS) + 1)
    return _at(_REAL_ROLLS + _at(_ROLLS) - 1)


def count_rolls() -> int:
    return _at(_ROLLS)


def unlog_rolls(count: int) -> None:
    """Those since there were `count` were a shuffle's."""
    _set(_ROLLS, count)


# A search.


@outlined
def start(seat: int, number: int, seed: int) -> bool:
    """Returns whether to look for deals. It is no use after a failure, or if the log is full."""
    if _at(_HAS_FAILED) == number + 1:
        return False
    _set(SEARCHES, _at(SEARCHES) + 1)
    if _at(_MODE) != _LOGGING:
        _set(FAILURES, _at(FAILURES) + 1)
        return False
    worlds.take_up(seat, seed)
    _set(_SEAT, seat)
    _set(_ROOT, number)
    _set(_FIT, -_WORST)
    _set(_TRIES, 0)
    _set(_TRIES_IN_VAIN, 0)
    _set(_STEPS_LEFT, _FIRST_STEPS)
    _set(_STRIDE, 1)
    _set(_IS_DEALT, 1)
    return True


def _fits() -> bool:
    return _at(_FIT) == _WORST * (_at(_ROOT) + 1)


@outlined
def begin_supposed_pass(wants_new_deal: bool) -> bool:
    """Returns False if no deal can be found."""
    fitted, first = _at(_FITTED + _at(_SEAT)), _at(_ROOT) + 1
    if _fits() and wants_new_deal and not _at(_IS_DEALT):
        _set(_IS_DEALT, 1)
        _set(_STEPS_LEFT, _STEPS_A_DEAL)
    _set(_PLAYS_ON, int(_fits() and not _at(_STEPS_LEFT)))
    if _at(_PLAYS_ON):
        _set(_IS_DEALT, 0)
    elif _fits():
        first = worlds.change(1 + int(worlds.chance() * _at(_STRIDE)), True)
    elif _at(_TRIES) > (_REPAIRS_AFTER_A_FAILURE if _at(_HAS_FAILED) else _MOST_REPAIRS):
        _set(_HAS_FAILED, _at(_ROOT) + 1)
        _set(FAILURES, _at(FAILURES) + 1)
        return False
    elif _at(_TRIES):
        first = _repair()
    _set(_LACKED, 0)
    _set(_HAD, 0)
    _set(_FIRST_COMPARED, min(first, fitted))
    _set(_MODE, _SUPPOSING)
    _set(_NEW_WEIGHT, word_of(1.0))
    _set(_FACTS, 0)
    _set(_ROLLS, 0)
    worlds.begin_pass()
    return True


def _repair() -> int:
    """Most often, swap a card that was missed for one that was not expected."""
    first = _WORST
    if _at(_WANTED) and _at(_UNWANTED) and worlds.chance() < 0.7:
        first = worlds.exchange(_any_of(_UNWANTED), _any_of(_WANTED))
    more = (first == _WORST) + (worlds.chance() < 0.2) + (worlds.chance() < 0.03)
    return min(first, worlds.change(more, False))


def _any_of(clues: int) -> int:
    return _at(clues + 1 + int(worlds.chance() * _at(clues)))


def _add_to(clues: int, fact: int) -> None:
    if _at(clues) < _MOST_CLUES:
        _set(clues, _at(clues) + 1)
        _set(clues + _at(clues), fact)


def is_repairing() -> bool:
    return not _fits()


@outlined
def reach(number: int) -> bool:
    """Come to a decision of the replay. Returns whether the pass is to go on."""
    if number >= _at(_FIRST_COMPARED) and (misfit := _misfit(number)):
        _judge(_WORST * (number + 1) - min(misfit, _WORST - 2))
        return False
    if number == _at(_ROOT) and not _at(_PLAYS_ON):
        _judge(_WORST * (number + 1))
        return False
    if number == _at(_ROOT):
        _set(_MODE, IDLE)
    _set(_FACTS, 0)
    _set(_ROLLS, _real(number, _ROLLS_END))
    worlds.pass_decision()
    return True


def end_too_soon() -> None:
    _judge(_WORST * get(control.DECISIONS) + 1)


def pick(options: Any, seat: int, number: int, hint: int) -> int:
    """The position of the option that was taken, or -1 if this world does not offer it."""
    count = length(options)
    if _real(number, _IS_SECRET) and seat != _at(_SEAT):
        return worlds.secret_pick(options)
    if not (hint < count and worlds.key_of(options, hint) == _real(number, _PICK)):
        hint = 0
        while hint < count and worlds.key_of(options, hint) != _real(number, _PICK):
            hint += 1
    if hint < count:
        if count > 1 and _is_weighed(seat, number, _WEIGHED_PICKS):
            is_guided = guide.is_there() and asks_guide(seat, number)
            chance = guide.chance_of(hint, count, _DOUBT) if is_guided else 1 / count
            _set(_NEW_WEIGHT, word_of(as_float(_at(_NEW_WEIGHT)) * chance))
        return hint
    _add_to(_LACKED, _real(number, _PICK))
    for position in range(count):
        _add_to(_HAD, worlds.key_of(options, position))
    _judge(_WORST * (number + 1))
    return -1


def asks_guide(seat: int, number: int) -> bool:
    """Whether this pass needs to know how likely the guide would be to make this pick."""
    return _is_weighed(seat, number, _GUIDED_PICKS)


def _is_weighed(seat: int, number: int, most_ago: int) -> bool:
    is_told = seat != _at(_SEAT) and not _real(number, _IS_SECRET)
    return is_told and number > _at(_ROOT) - most_ago and not _at(_PLAYS_ON)


def _misfit(number: int) -> int:
    """How many facts are out of place, and twice how many are missing altogether."""
    count, position, missed, seat = _at(_FACTS), 0, 0, _at(_SEAT)
    for real in range(_real(number - 1, _FACTS_END), _real(number, _FACTS_END)):
        if _at(_REAL_FACTS + 2 * real) >> seat & 1 and position < _MOST_AT_ONCE:
            fact = _at(_REAL_FACTS + 2 * real + 1)
            if position < count and _at(_NEW_FACTS + position) == fact:
                _set(_NEW_FACTS + position, _MATCHED)
            else:
                _set(_MISSED + missed, fact)
                missed += 1
            position += 1
    return missed + abs(count - position) + 2 * _unmatched(missed, count)


def _unmatched(missed: int, count: int) -> int:
    facts, left = plus(get(control.DEALS), _NEW_FACTS), missed
    for each in range(missed if missed * count < 100_000 else 0):
        for position in range(count):
            if word(facts, position) == _at(_MISSED + each):
                set_word(facts, position, _MATCHED)
                left -= 1
                break
        else:
            _add_to(_LACKED, _at(_MISSED + each))
    for position in range(count if missed else 0):
        if word(facts, position) != _MATCHED:
            _add_to(_HAD, word(facts, position))
    for each in range(0 if left else missed):  # They are all there, but in another order.
        _add_to(_LACKED, _at(_MISSED + each))
        _add_to(_HAD, _at(_MISSED + each))
    return left


@outlined
def _judge(fit: int) -> None:
    """Keep or undo the change that this pass tried."""
    _set(_MODE, IDLE)
    if is_step := _fits():
        is_likely = worlds.chance() * as_float(_at(_WEIGHT)) <= as_float(_at(_NEW_WEIGHT))
        is_kept = fit == _at(_FIT) and is_likely
        _set(_STEPS_LEFT, max(_at(_STEPS_LEFT) - 1, 0))
        _set(_STRIDE, max(min(_at(_STRIDE) + (1 if is_kept else -1), 16), 2))
    else:
        _set(_TRIES, _at(_TRIES) + 1)
        _set(_TRIES_IN_VAIN, 0 if fit > _at(_FIT) else _at(_TRIES_IN_VAIN) + 1)
        is_stuck = _at(_TRIES_IN_VAIN) > 1000 + 30 * worlds.count_used()
        is_kept = fit >= _at(_FIT) or is_stuck
        _set(_TRIES_IN_VAIN, 0 if is_stuck else _at(_TRIES_IN_VAIN))
    worlds.settle(is_kept, is_step)
    if is_kept:
        copy_words(
            plus(get(control.DEALS), _WANTED), plus(get(control.DEALS), _LACKED), _WANTED - _LACKED
        )
        _set(_FIT, fit)
        _set(_WEIGHT, _at(_NEW_WEIGHT))
        _set(_FITTED + _at(_SEAT), fit // _WORST)
