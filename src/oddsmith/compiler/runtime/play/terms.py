"""Turns features into the network's terms: for the view, for an option, or for a part.

A feature is the hash of one small fact, such as that this field has that value. It has a row of
weights once training has met it a few times.

A part is a value within the options, in one role: the face of a bid, or a colour to take. It
gathers every fact of the view that mentions that value, under a hash that leaves the value out. So
what is learned of one face or colour holds for the others.
"""

from oddsmith.compiler.runtime import vectors
from oddsmith.compiler.runtime.play import control, lessons, policy, scratch
from oddsmith.compiler.runtime.play.control import get
from oddsmith.compiler.runtime.play.scratch import (
    BUCKETS,
    FACTS,
    NEXT,
    PART_TERMS,
    PART_WORDS,
    PARTS_TOP,
    POLICY,
    ROLE,
    SOURCE,
    SUBJECT,
    TOP,
    TRAITS,
    at,
    keep,
)
from oddsmith.compiler.runtime.primitives import load, outlined, raw, to_float, word_of
from oddsmith.compiler.runtime.raw import STIR, plus, set_word, stirred, word

AMOUNT = -1  # In place of a value, for the feature that a number multiplies.
# A part's traits. Only an option that is a bare number is taken for a place in a hand.
BARE, SEAT = 1, 2


def mixed(path: int, value: int) -> int:
    return stirred(raw("mul", raw("add", path, 1), STIR), value)


def rounded(number: float) -> int:
    """A number's bucket: its four leading binary digits, so whole numbers are exact up to 16."""
    return raw("lshr", word_of(number + 0.0), 49)


def _row_of(path: int, value: int) -> int:
    slot = raw("lshr", raw("mul", stirred(path, value), STIR), 64 - policy.SLOT_BITS)
    row = load(16, plus(at(POLICY), policy.SLOTS), slot)
    if not row and get(control.TRAINING) == scratch.LEARNING:
        _ask_for_row(slot)
    return row


@outlined
def _ask_for_row(slot: int) -> None:
    has_rows = word(at(POLICY), policy.ROW_COUNT) < vectors.MOST_ROWS
    if has_rows and (entry := lessons.entry(1, lessons.share() // 2)):
        set_word(entry, 0, slot)


@outlined
def note(path: int, value: int, times: float = 1.0) -> None:
    """Add a term to the view or the option in hand."""
    top = at(TOP)
    set_word(top, 0, vectors.term(_row_of(path, value), times))
    keep(TOP, plus(top, 1))


def note_number(path: int, number: float, scaled: float) -> None:
    """A large number also gets a coarser bucket, which it shares with its neighbours."""
    note(path, rounded(number))
    if not -8 < number < 8 or raw("shl", word_of(number), 15):
        note(raw("add", path, 1), raw("lshr", rounded(number), 2))
    if scaled:
        note(path, AMOUNT, scaled)


@outlined
def tell(part: int, path: int, value: int, times: float = 1.0) -> None:
    """Add a term to a part, if there is room."""
    count = word(part, FACTS)
    if count < scratch.MOST_FACTS:
        row = _row_of(raw("add", word(part, ROLE), path), value)
        set_word(plus(part, PART_TERMS), count, vectors.term(row, times))
        set_word(part, FACTS, raw("add", count, 1))


def tell_count(part: int, path: int, count: int) -> None:
    tell(part, path, rounded(to_float(count)))
    tell(part, path, AMOUNT, max(min(count / 3, 5.0), -5.0))


def _bucket(subject: int) -> int:
    return raw("add", BUCKETS, raw("lshr", raw("mul", subject, STIR), 56))


def mention(subject: int, path: int, value: int, scaled: float = 0.0, traits: int = 0) -> None:
    """Tell a fact to the parts that it is about, if they have these traits."""
    if part := at(_bucket(subject)):
        _mention(part, subject, path, value, scaled, traits)


@outlined
def _mention(part: int, subject: int, path: int, value: int, scaled: float, traits: int) -> None:
    while part:
        if word(part, SUBJECT) == subject and word(part, TRAITS) & traits == traits:
            tell(part, path, value)
            if scaled:
                tell(part, path, AMOUNT, scaled)
        part = word(part, NEXT)


@outlined
def part_for(option: int, role: int, subject: int, token: int, traits: int) -> int:
    """Give an option a part, which others may share. Returns its address, or 0 if out of room."""
    part, count = at(_bucket(subject)), word(option, scratch.PART_COUNT)
    while part and (word(part, SUBJECT) != subject or word(part, ROLE) != role):
        part = word(part, NEXT)
    end = plus(word(at(scratch.STEP), scratch.PARTS), scratch.MOST_PARTS * PART_WORDS)
    if count == scratch.MOST_OWN_PARTS or (not part and at(PARTS_TOP) == end):
        return 0
    if not part:
        part = at(PARTS_TOP)
        keep(PARTS_TOP, plus(part, PART_WORDS))
        set_word(part, SUBJECT, subject)
        set_word(part, ROLE, role)
        set_word(part, SOURCE, token)
        set_word(part, TRAITS, traits)
        set_word(part, FACTS, 0)
        set_word(part, scratch.IS_BLAMED, 0)
        set_word(part, NEXT, at(_bucket(subject)))
        keep(_bucket(subject), part)
        tell(part, 0, 0)
    set_word(option, scratch.OWN_PARTS + count, part)
    set_word(option, scratch.PART_COUNT, count + 1)
    return part


def forget_part(part: int) -> None:
    keep(_bucket(word(part, SUBJECT)), 0)
