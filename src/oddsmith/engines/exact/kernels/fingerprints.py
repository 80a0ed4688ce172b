"""Hashes each of the model's variables in each state, so that equal values can be grouped."""

from oddsmith.compiler.runtime import snapshots
from oddsmith.compiler.runtime.primitives import get_context, load, outlined, raw
from oddsmith.compiler.runtime.raw import IndexPtr, WordPtr, plus, stirred, word
from oddsmith.engines.exact.kernels.stepping import Store

DEEPEST = 5  # How many pointers deep an object is hashed.


@outlined
def _of_object(address: int, depth: int) -> int:
    if address == 0 or snapshots.is_frozen(address):
        return address
    number = word(address, 0)
    count, source = snapshots.contents(address, number)
    words, flags = snapshots.layout(number, snapshots.SIZE), snapshots.flags_of(number)
    mixed, latest, its_hash = stirred(number, count), 0, 0  # A deck is mostly one cell, repeated.
    for _ in range(count if depth else 0):
        for position in range(words):
            held = word(source, position)
            is_pointer = load(8, flags, position) == snapshots.POINTER
            if is_pointer and held != latest:
                latest, its_hash = held, _of_object(held, depth - 1)
            mixed = stirred(mixed, its_hash if is_pointer else held)
        source = plus(source, words)
    return mixed


def fingerprint(s: Store, nodes: IndexPtr, count: int, plan: WordPtr, found: WordPtr) -> None:
    """Fills a row of `found` for each variable.

    `plan[layout]` is where that frame's variables are listed in the plan: each as its row, a
    seed, the number of its words and their positions; then -1.
    """
    for column in range(count):
        snapshots.restore(s.pool.address + s.offsets[nodes[column]])
        frame = get_context("arena")  # The module's state comes first.
        following = get_context("frame")
        while frame:
            number = word(frame, 0)
            at, flags = plan[number], snapshots.flags_of(number)
            while plan[at] >= 0:
                mixed = plan[at + 1]
                for entry in range(at + 3, at + 3 + plan[at + 2]):
                    held = word(frame, plan[entry] + 1)
                    is_pointer = load(8, flags, plan[entry]) == snapshots.POINTER
                    mixed = stirred(mixed, _of_object(held, DEEPEST) if is_pointer else held)
                found[plan[at] * count + column] = raw("or", mixed, 1)
                at += 3 + plan[at + 2]
            frame = following
            if frame and snapshots.layout(word(frame, 0), snapshots.ROLE) == snapshots.CALLING:
                following = word(frame, snapshots.layout(word(frame, 0), snapshots.SIZE))
            else:
                following = 0


def number_distinct(
    prints: WordPtr, count: int, table: IndexPtr, mask: int, codes: WordPtr, firsts: WordPtr
) -> int:
    """Number the values as they first appear. Returns how many there are, or -1 if too many."""
    found = 0
    for row in range(count):
        slot = raw("lshr", stirred(0, prints[row]), 20) & mask
        while table[slot] and prints[firsts[table[slot] - 1]] != prints[row]:
            slot = slot + 1 & mask
        if not table[slot]:
            if 2 * found > mask:
                return -1
            firsts[found], table[slot] = row, found + 1
            found += 1
        codes[row] = table[slot] - 1
    return found
