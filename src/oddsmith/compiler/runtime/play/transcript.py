"""The real game's record of facts, rolls and picks, with which `deals.py` compares a replay.

A pass either writes the transcript, or replays the game in a supposed world. Then it gathers the
facts that the searching seat is given, one decision at a time, and its public rolls are read back.
"""

from typing import Any

from oddsmith.compiler.runtime.play import control, worlds
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.primitives import Primitive, word_of
from oddsmith.compiler.runtime.raw import WordPtr, as_float, plus
from oddsmith.rules import stream

hides_rolls = Primitive("hides_rolls")  # If not, every roll is public, and stays as it was.

MOST_AT_ONCE = 1 << 16  # facts, between two decisions
_MOST_FACTS, _MOST_ROLLS = 1 << 22, 1 << 20
_IDLE, _LOGGING, _SUPPOSING = range(3)


class Pass(Record):
    is_needed: int  # Set by the driver.
    mode: int
    seat: int  # Whose world is supposed.
    first_compared: int  # The decisions before it are known to fit.
    facts: int  # How many are logged, or have been gathered since the last decision.
    rolls: int


class Decision(Record):
    facts_end: int
    rolls_end: int
    pick: int  # The option's digest.
    is_secret: int


class Fact(Record):
    seats: int  # A bit for each that is given it.
    value: int


IS_NEEDED = Pass.place_of("is_needed")
_DECISIONS = Pass.WORDS + Decision.WORDS  # One of zeros comes before the first.
_FACTS = _DECISIONS + Decision.WORDS * worlds.MOST_DECISIONS
_ROLLS = _FACTS + Fact.WORDS * _MOST_FACTS
_GATHERED = _ROLLS + _MOST_ROLLS
WORDS = _GATHERED + MOST_AT_ONCE


def this_pass() -> Pass:
    return at(Pass, get(control.DEALS))


def decision(number: int) -> Decision:
    return at(Decision, plus(get(control.DEALS), _DECISIONS + Decision.WORDS * number))


def fact(number: int) -> Fact:
    return at(Fact, plus(get(control.DEALS), _FACTS + Fact.WORDS * number))


def gathered() -> WordPtr:
    return at(WordPtr, plus(get(control.DEALS), _GATHERED))


def _rolls() -> WordPtr:
    return at(WordPtr, plus(get(control.DEALS), _ROLLS))


def begin_real_pass(is_logged: bool) -> None:
    now = this_pass()
    now.mode = _LOGGING if is_logged and now.is_needed else _IDLE
    now.facts = now.rolls = 0


def begin_supposed_pass(seat: int, first_compared: int) -> None:
    now = this_pass()
    now.mode, now.seat, now.first_compared = _SUPPOSING, seat, first_compared
    now.facts = now.rolls = 0


def pass_decision(number: int) -> None:
    this_pass().facts, this_pass().rolls = 0, decision(number).rolls_end


def stop() -> None:
    """The rest of this pass is neither logged nor compared."""
    this_pass().mode = _IDLE


def is_logging() -> bool:
    return this_pass().mode == _LOGGING


def is_supposing() -> bool:
    return this_pass().mode == _SUPPOSING


def is_listening() -> bool:
    is_compared = is_supposing() and get(control.DECISIONS) >= this_pass().first_compared
    return is_compared or is_logging()


def note(seats: int, value: int) -> None:
    now = this_pass()
    if is_logging():
        if now.facts == _MOST_FACTS:
            stop()
            return
        fact(now.facts).seats, fact(now.facts).value = seats, value
        now.facts += 1
    elif is_listening() and seats >> now.seat & 1 and now.facts < MOST_AT_ONCE:
        gathered()[now.facts] = value
        now.facts += 1


def log_decision(number: int) -> None:
    if number >= worlds.MOST_DECISIONS - 1:
        stop()
    if is_logging():
        decision(number).facts_end = this_pass().facts
        decision(number).rolls_end = this_pass().rolls


def log_pick(options: Any, number: int, taken: int) -> None:
    if is_logging():
        decision(number).pick = worlds.key_of(options, taken)


def note_secrecy(is_secret: bool) -> None:
    if is_logging():
        decision(get(control.DECISIONS) - 1).is_secret = int(is_secret)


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
    if not hides_rolls() and is_logging() and not get(control.DECOY_SEED):
        if (count := this_pass().rolls) == _MOST_ROLLS:
            stop()
        else:
            _rolls()[count] = value
            this_pass().rolls = count + 1
    return value


def _replayed() -> int:
    """A world that asks for more rolls than there were is no fit, whatever it is given."""
    if (count := this_pass().rolls) >= decision(get(control.DECISIONS)).rolls_end:
        return int(worlds.chance() * 6)
    this_pass().rolls = count + 1
    return _rolls()[count]


def count_rolls() -> int:
    return this_pass().rolls


def unlog_rolls(count: int) -> None:
    """Those since there were `count` were a shuffle's."""
    this_pass().rolls = count
