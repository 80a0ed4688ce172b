"""The hash index behind dicts and sets.

Keys stand in a list, in insertion order. A short list is searched from end to end. A longer one has
an index: open addressing with linear probing, where an entry is a key's position plus one and 0 is
empty. The index is never more than half full, and deletion leaves no tombstones.

Where the keys are members of one small enum, the index is packed into one word, `_packed`, with
four bits for each member's entry. A lookup then takes no branch.

CPython also runs `index_for` and `packed_index`, for the tables that are made while loading.
"""

from enum import Enum
from typing import Any

from oddsmith.compiler.runtime.lists import close_gap, delete_at
from oddsmith.compiler.runtime.primitives import (
    by_type,
    can_match,
    compared,
    fetch,
    has_method,
    holds_nothing,
    holds_only,
    is_packed,
    length,
    new_list,
    outlined,
    raw,
    same,
    set_item,
    word_of,
)
from oddsmith.compiler.runtime.sequences import find, push

LONGEST_UNINDEXED = 8
MOST_PACKED = 15
_MASK = (1 << 30) - 1
_GOLDEN = 0x9E3779B1


@by_type
def hash_of(key: Any) -> int:
    """A cheap 30-bit hash, which is equal for equal keys.

    It only picks a slot, so unlike a digest it may collide freely. An object's address will not do,
    as objects move.
    """
    if isinstance(key, Enum):
        return hash_of(key.value if isinstance(key, int | float | str) else word_of(key))
    if isinstance(key, int):
        return (key ^ key >> 30) & _MASK
    if isinstance(key, float):
        return hash_of(int(key)) + int(key % 1 * 65536) & _MASK if abs(key) < 4e18 else 0
    if isinstance(key, str):
        return word_of(key) & _MASK
    if isinstance(key, tuple):
        mixed = 0
        for part in key:
            mixed = mixed * 1021 + hash_of(part) & _MASK
        return mixed
    if has_method(key, "_as_number"):
        return hash_of(key._as_number())
    fields = compared(key, "__eq__")
    return 0 if fields is None else _hash_of_fields(fields)


@outlined
def _hash_of_fields(fields: Any) -> int:
    return hash_of(fields)


@by_type
def check_hashable(key: Any) -> None:
    if isinstance(key, tuple):
        for part in key:
            check_hashable(part)
    elif type(key).__hash__ is None:
        raise TypeError


def _home(key: Any, index: list[int]) -> int:
    """The first slot to probe.

    Small numbers, such as labels, keep their order and do not collide.
    """
    number = hash_of(key)
    return number + ((number >> 7) * _GOLDEN >> 15) & len(index) - 1


def _enter(index: list[int], key: Any, position: int) -> None:
    slot = _home(key, index)
    while index[slot]:
        slot = slot + 1 & len(index) - 1
    index[slot] = position + 1


@outlined
def index_for(keys: list[Any]) -> list[int]:
    size = 0
    if len(keys) > LONGEST_UNINDEXED:
        size = 2 << len(keys).bit_length() + 1
    index, position = [0] * size, 0
    while size and position < len(keys):
        _enter(index, keys[position], position)
        position += 1
    return index


def packed_index(words: list[int]) -> int:
    """For the keys that are held as these words."""
    return sum(position + 1 << 4 * word for position, word in enumerate(words))


def packed_entry(key: Any, entry: int) -> int:
    return raw("shl", entry, raw("mul", word_of(key), 4))


@outlined
@by_type
def position_of(table: Any, key: Any) -> int:
    """Where `key` stands among the table's keys, or -1."""
    if is_packed(table) and holds_only(table._keys, type(key)):
        return (raw("lshr", table._packed, raw("mul", word_of(key), 4)) & 15) - 1
    check_hashable(key)
    keys, index = table._keys, table._index
    if holds_nothing(keys):
        return -1
    if is_packed(table) or not length(index):
        return find(keys, key, 0, length(keys)) if can_match(keys, key) else _search(keys, key)
    slot = _home(key, index)
    while entry := fetch(index, slot):
        if same(fetch(keys, entry - 1), key):
            return entry - 1  # type: ignore[no-any-return]
        slot = raw("and", slot + 1, length(index) - 1)
    return -1


def _search(keys: Any, key: Any) -> int:
    position = length(keys) - 1
    while position >= 0 and not same(fetch(keys, position), key):
        position -= 1
    return position


@outlined
def add_key(table: Any, key: Any) -> None:
    push(table._keys, key)
    size = length(table._keys)
    if is_packed(table):
        table._packed = raw("or", table._packed, packed_entry(fetch(table._keys, size - 1), size))
    elif 2 * size <= length(table._index):
        _enter(table._index, key, size - 1)
    elif size > LONGEST_UNINDEXED:
        table._index = index_for(table._keys)


def copy_index(made: Any, table: Any) -> None:
    """For a table that has been given the same keys."""
    made._index = new_list(0) if is_packed(table) else table._index.copy()
    if is_packed(made) and is_packed(table):
        made._packed = table._packed


def clear_keys(table: Any) -> None:
    table._keys.clear()
    table._index.clear()
    if is_packed(table):
        table._packed = 0


def _repack(table: Any) -> None:
    packed = position = 0
    while position < length(table._keys):
        packed = raw("or", packed, packed_entry(fetch(table._keys, position), position + 1))
        position += 1
    table._packed = packed


@outlined
def unindex(table: Any, position: int) -> None:
    """Take a key out of the index, and move up the entries that had probed past it."""
    keys, index = table._keys, table._index
    if not length(index):
        return
    slot = _home(fetch(keys, position), index)
    while fetch(index, slot) != position + 1:
        slot = slot + 1 & length(index) - 1
    set_item(index, slot, 0)
    while entry := fetch(index, slot := slot + 1 & length(index) - 1):
        set_item(index, slot, 0)
        _enter(index, fetch(keys, entry - 1), entry - 1)


@outlined
def remove_unordered(table: Any, position: int) -> None:
    """Remove a key by moving the last one into its place."""
    if is_packed(table):
        remove_in_order(table, position)
        return
    keys, last = table._keys, length(table._keys) - 1
    unindex(table, position)
    if position != last:
        unindex(table, last)
        set_item(keys, position, fetch(keys, last))
        if length(table._index):
            _enter(table._index, fetch(keys, position), position)
    keys.pop()


@outlined
def remove_in_order(table: Any, position: int) -> None:
    if is_packed(table):
        close_gap(table._keys, position, 1)
        _repack(table)
        return
    unindex(table, position)
    delete_at(table._keys, position)
    index, slot = table._index, 0
    while position < length(table._keys) and slot < length(index):
        set_item(index, slot, fetch(index, slot) - (fetch(index, slot) > position))
        slot += 1
