"""Measures how far a replay's facts are from the transcript's, and keeps clues for a repair."""

from oddsmith.compiler.runtime.play import control, transcript, worlds
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.play.transcript import MOST_AT_ONCE
from oddsmith.compiler.runtime.primitives import copy_words
from oddsmith.compiler.runtime.raw import WordPtr, plus

_MOST_CLUES = 32
_MOST_PAIRS = 100_000  # Of facts that are compared out of order.
_MATCHED = 0x3A7C4ED0F1


class Clues(Record):
    """So many facts follow."""

    count: int

    @property
    def facts(self) -> WordPtr:
        return at(WordPtr, plus(self.address, Clues.WORDS))

    def add(self, fact: int) -> None:
        if self.count < _MOST_CLUES:
            self.facts[self.count] = fact
            self.count += 1

    def any(self) -> int:
        return self.facts[int(worlds.chance() * self.count)]


_CLUES, _CLUE_WORDS = transcript.WORDS + MOST_AT_ONCE, Clues.WORDS + _MOST_CLUES
END = _CLUES + 4 * _CLUE_WORDS


def _missed() -> WordPtr:
    return at(WordPtr, plus(get(control.DEALS), transcript.WORDS))


def _clues(which: int) -> Clues:
    return at(Clues, plus(get(control.DEALS), _CLUES + which * _CLUE_WORDS))


def lacked() -> Clues:
    """By this pass."""
    return _clues(0)


def had() -> Clues:
    """What this pass had instead."""
    return _clues(1)


def wanted() -> Clues:
    """What the world lacks, as it stands."""
    return _clues(2)


def unwanted() -> Clues:
    return _clues(3)


def begin_pass() -> None:
    lacked().count = had().count = 0


def keep_clues() -> None:
    """This pass's world is the one that now stands."""
    copy_words(wanted().address, lacked().address, 2 * _CLUE_WORDS)


def at_decision(number: int) -> int:
    """How many facts are out of place, and twice how many are missing altogether."""
    count, seat = transcript.this_pass().facts, transcript.this_pass().seat
    gathered, position, missed = transcript.gathered(), 0, 0
    first = transcript.decision(number - 1).facts_end
    for real in range(first, transcript.decision(number).facts_end):
        fact = transcript.fact(real)
        if fact.seats >> seat & 1 and position < MOST_AT_ONCE:
            if position < count and gathered[position] == fact.value:
                gathered[position] = _MATCHED
            else:
                _missed()[missed] = fact.value
                missed += 1
            position += 1
    return missed + abs(count - position) + 2 * _unmatched(missed, count)


def _unmatched(missed: int, count: int) -> int:
    gathered, left = transcript.gathered(), missed
    for each in range(missed if missed * count < _MOST_PAIRS else 0):
        for position in range(count):
            if gathered[position] == _missed()[each]:
                gathered[position] = _MATCHED
                left -= 1
                break
        else:
            lacked().add(_missed()[each])
    for position in range(count if missed else 0):
        if gathered[position] != _MATCHED:
            had().add(gathered[position])
    for each in range(0 if left else missed):  # They are all there, but in another order.
        lacked().add(_missed()[each])
        had().add(_missed()[each])
    return left
