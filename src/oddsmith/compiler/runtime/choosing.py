"""Removes repeats from a decision's options, faster than `rules.decisions.each_once` does.

Few lists of options have any. In a short one, each option sets one bit of a word by its hash, and
is only compared with the others if that bit was set already. The rest go through a hash table.
"""

from typing import Any

from oddsmith.compiler.runtime.hashing import hash_of
from oddsmith.compiler.runtime.primitives import (
    by_type,
    is_opaque,
    item,
    length,
    outlined,
    raw,
    same,
)
from oddsmith.compiler.runtime.sequences import find, sublist

_FEW = 24
_GOLDEN = 0x9E3779B1


@by_type
def each_once(options: Any) -> Any:
    """With no bots nothing can change the options, so a list with no repeats is not copied."""
    if isinstance(options, range):
        return options
    return _distinct(options) if type(options) is list else listed_once(options)


@by_type
def listed_once(options: Any) -> Any:
    listed = [option for option in options]  # noqa: C416  (This turns up any unseen card.)
    return listed if isinstance(options, range) else _distinct(listed)


@outlined
def _distinct(options: Any) -> Any:
    if length(options) > _FEW:
        return _without_repeats(options)
    seen = position = 0
    while position < length(options):
        option = item(options, position)
        bit = raw("shl", 1, _spread(option))
        if raw("and", seen, bit) and find(options, option, 0, position) >= 0:
            return _without_repeats(options)
        seen = raw("or", seen, bit)
        position += 1
    return options


@outlined
def _spread(option: Any) -> int:
    """A hash in whose low bits small numbers do not collide."""
    number = 0 if is_opaque(option) else hash_of(option)
    return number + ((number >> 6) * _GOLDEN >> 15)


@outlined
def _without_repeats(options: Any) -> Any:
    """Unlike a set, this takes options that Python cannot hash. They only collide."""
    distinct = sublist(options, 0, 0)
    mask = (2 << length(options).bit_length()) - 1
    places, position = [0] * (mask + 1), 0
    while position < length(options):
        option = item(options, position)
        slot = _spread(option) & mask
        while places[slot] and not same(item(distinct, places[slot] - 1), option):
            slot = slot + 1 & mask
        if not places[slot]:
            distinct.append(option)
            places[slot] = length(distinct)
        position += 1
    return distinct
