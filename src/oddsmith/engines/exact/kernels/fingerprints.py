"""Hashes each of the model's variables in each state, so that equal values can be grouped."""

from oddsmith.compiler.runtime import snapshots
from oddsmith.compiler.runtime.primitives import get_context, load, outlined, raw
from oddsmith.compiler.runtime.raw import IndexPtr, WordPtr, plus, stirred, word
from oddsmith.engines.exact.kernels.exploring import Store

DEEPEST = 5  # How many pointers deep an object is hashed.


@outlined
def _of_object(address: int, depth: int) -> int:
    if address == 0 or snapshots.is_frozen(address):
        return address
    number = word(address, 0)
    count, source = snapshots.contents(address, number)
    words, flags = snapshots.layout(number, snapshots.SIZE), snapshots.flags_of(number)
    mixed = stirred(number, count)
    for _ in range(count if depth else 0):
        for position in range(words):
            held = word(source, position)
            is_pointer = load(8, flags, position) == snapshots.POINTER
            mixed = stirred(mixed, _of_object(held, depth - 1) if is_pointer else held)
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
