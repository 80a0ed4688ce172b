"""Renames the kinds of card in a paused trial, so that symmetric states become the same state.

Each kind is given a hash of the places where it is, and the kinds are renamed in the order of their
hashes. Any renaming is sound (see `ir/symmetry.py`), so a tie or a collision only costs states.
"""

from oddsmith.compiler.ir.symmetry import NO_KIND, RANGE_BITS
from oddsmith.compiler.runtime import snapshots
from oddsmith.compiler.runtime.primitives import get_context, load, outlined, raw
from oddsmith.compiler.runtime.raw import plus, set_word, stirred, word

MOST_KINDS = 64
ANY_KINDS = 0  # In place of a range, where no sum runs over one.
_VISIT = 3  # words: an object, its layout, and a hash of the way to it


@outlined
def rename(marks: int, scratch: int) -> None:
    """`marks` is laid out as the flags of `snapshots.py`, and says which words hold kinds."""
    bounds = get_context("kinds")
    low, high = bounds & (1 << RANGE_BITS) - 1, bounds >> RANGE_BITS
    kinds, hashes, places = scratch, plus(scratch, MOST_KINDS), plus(scratch, 2 * MOST_KINDS)
    count, end = 0, _gather(marks, places)
    at = places
    while at < end:
        held, number = word(word(at, 0), 0), 0
        while number < count and word(kinds, number) != held:
            number += 1
        if bounds != ANY_KINDS and not low <= held < high:
            number = -1
        elif number == MOST_KINDS:
            return
        else:
            earlier = word(hashes, number) if number < count else 0
            set_word(kinds, number, held)
            set_word(hashes, number, raw("add", earlier, word(at, 1)))
            count = max(count, number + 1)
        set_word(at, 1, number)
        at = plus(at, 2)
    for number in range(count):
        rank = low
        for other in range(count):
            mine, theirs = word(hashes, number), word(hashes, other)
            rank += theirs < mine or (theirs == mine and other < number)
        set_word(kinds, number, rank)
    while places < end:
        if word(places, 1) >= 0:
            set_word(word(places, 0), 0, word(kinds, word(places, 1)))
        places = plus(places, 2)


def _visit(queued: int, pointer: int, way: int) -> int:
    """Queue an object, and flip its header to show that."""
    if snapshots.is_frozen(pointer) or word(pointer, 0) < 0:
        return queued
    set_word(queued, 0, pointer)
    set_word(queued, 1, word(pointer, 0))
    set_word(queued, 2, way)
    set_word(pointer, 0, ~word(pointer, 0))
    return plus(queued, _VISIT)


def _gather(marks: int, places: int) -> int:
    """List the address of each word with a kind, and a hash of its place. Returns the end."""
    first = visited = get_context("queue")
    queued = _visit(_visit(first, get_context("arena"), 1), get_context("frame"), 2)
    while visited < queued:
        address, number, way = word(visited, 0), word(visited, 1), word(visited, 2)
        visited = plus(visited, _VISIT)
        count, source = snapshots.contents(address, number)
        words, flags = snapshots.layout(number, snapshots.SIZE), snapshots.flags_of(number)
        is_kind = raw("add", marks, snapshots.layout(number, snapshots.FLAGS))
        is_ordered = not snapshots.is_sortable(address, number)
        for index in range(count):
            here = stirred(way, index + 1 if is_ordered else 0)
            for position in range(words):
                if not (load(8, flags, position) or load(8, is_kind, position)):
                    here = stirred(here, word(source, position))
            for position in range(words):
                held = word(source, position)
                if load(8, flags, position) == snapshots.POINTER:
                    queued = _visit(queued, held, stirred(here, position))
                elif load(8, is_kind, position) and held != NO_KIND:
                    set_word(places, 0, plus(source, position))
                    set_word(places, 1, stirred(stirred(here, position), 1))
                    places = plus(places, 2)
            source = plus(source, words)
    while first < queued:
        set_word(word(first, 0), 0, word(first, 1))
        first = plus(first, _VISIT)
    return places
