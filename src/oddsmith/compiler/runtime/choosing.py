"""Removes repeats from a decision's options, faster than `rules.decisions.each_once` does.

A few options are compared pair by pair, and many go through a hash table.
"""

from typing import Any

from oddsmith.compiler.runtime.hashing import hash_of
from oddsmith.compiler.runtime.primitives import by_type, item, length, outlined, same
from oddsmith.compiler.runtime.sequences import find

_FEW = 12
_GOLDEN = 0x9E3779B1


@by_type
def each_once(options: Any) -> Any:
    """With no bots nothing can change the options, so a list with no repeats is not copied."""
    if isinstance(options, range):
        return options
    if type(options) is list and length(options) <= _FEW and not _repeats(options):
        return options
    return listed_once(options)


@by_type
def listed_once(options: Any) -> Any:
    listed = [option for option in options]  # noqa: C416  (This turns up any unseen card.)
    if isinstance(options, range) or (length(listed) <= _FEW and not _repeats(listed)):
        return listed
    return _without_repeats(listed)


def _repeats(options: Any) -> bool:
    position = 1
    while position < length(options):
        if find(options, item(options, position), 0, position) >= 0:
            return True
        position += 1
    return False


@outlined
def _without_repeats(options: Any) -> Any:
    """Unlike a set, this takes options that Python cannot hash. They only collide."""
    distinct = options[:0]
    mask = (2 << length(options).bit_length()) - 1
    places, position = [0] * (mask + 1), 0
    while position < length(options):
        option = item(options, position)
        slot = hash_of(option) * _GOLDEN >> 15 & mask
        while places[slot] and not same(item(distinct, places[slot] - 1), option):
            slot = slot + 1 & mask
        if not places[slot]:
            distinct.append(option)
            places[slot] = length(distinct)
        position += 1
    return distinct
