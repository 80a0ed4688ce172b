"""`sorted` and `list.sort`: stable, and asking only `<` of the items.

It is a bottom-up merge sort over insertion-sorted runs. Short lists of integers, such as dice, are
sorted without branches.
"""

from typing import Any

import numpy as np

from oddsmith.compiler.runtime.primitives import (
    by_type,
    clone,
    holds_only,
    item,
    length,
    outlined,
    peek,
    pick,
    set_item,
)
from oddsmith.compiler.runtime.sequences import list_of

_SHORT = 16


def reverse(items: Any) -> None:
    low, high = 0, length(items) - 1
    while low < high:
        held = peek(items, low)
        set_item(items, low, peek(items, high))
        set_item(items, high, held)
        low += 1
        high -= 1


def sorted_list(source: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    return sorted_in_place(list_of(source), key=key, reverse=reverse)


def sorted_in_place(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    sort(items, key, reverse)
    return items


@by_type
def sort(items: Any, key: Any, descending: bool) -> None:
    if key is not None:
        pairs = [(key(value), value) for value in items]
        merge_sort(pairs, lambda a, b: b[0] < a[0] if descending else a[0] < b[0])
        for position, pair in enumerate(pairs):
            set_item(items, position, pair[1])
    elif _holds_integers(items) and 2 <= length(items) <= 3:
        _order_pair(items, 0, descending)
        if length(items) == 3:
            _order_pair(items, 1, descending)
            _order_pair(items, 0, descending)
    elif _holds_integers(items) and length(items) <= _SHORT:
        _sort_without_branches(items, descending)
    else:
        merge_sort(items, lambda a, b: b < a if descending else a < b)


def _holds_integers(items: Any) -> bool:
    return holds_only(items, int) or holds_only(items, np.int64)


def _order_pair(items: Any, position: int, descending: bool) -> None:
    first, second = item(items, position), item(items, position + 1)
    swapped = first < second if descending else second < first
    set_item(items, position, pick(swapped, second, first))
    set_item(items, position + 1, pick(swapped, first, second))


def _sort_without_branches(items: Any, descending: bool) -> None:
    """An insertion sort by selects. Extra comparisons cost less than a mispredicted branch."""
    size, placed = length(items), 1
    while placed < size:
        moving, position = item(items, placed), 0
        while position < placed:
            resident = item(items, position)
            ahead = moving > resident if descending else moving < resident
            set_item(items, position, pick(ahead, moving, resident))
            moving = pick(ahead, resident, moving)
            position += 1
        set_item(items, placed, moving)
        placed += 1


@outlined
def merge_sort(items: Any, precedes: Any) -> None:
    size, start = length(items), 0
    while start < size:
        _insertion_sort(items, start, min(size, start + _SHORT), precedes)
        start += _SHORT
    if size <= _SHORT:
        return
    spare, width = clone(items), _SHORT
    while width < size:
        start = 0
        while start + width < size:
            _merge(items, spare, start, start + width, min(size, start + 2 * width), precedes)
            start += 2 * width
        width *= 2


def _insertion_sort(items: Any, start: int, stop: int, precedes: Any) -> None:
    placed = start + 1
    while placed < stop:
        moving, position = item(items, placed), placed
        while position > start and precedes(moving, item(items, position - 1)):
            set_item(items, position, item(items, position - 1))
            position -= 1
        set_item(items, position, moving)
        placed += 1


def _merge(items: Any, spare: Any, start: int, middle: int, stop: int, precedes: Any) -> None:
    left = start
    while left < middle:
        set_item(spare, left, item(items, left))
        left += 1
    left, right = start, middle
    while left < middle:
        if right < stop and precedes(item(items, right), item(spare, left)):
            set_item(items, start, item(items, right))
            right += 1
        else:
            set_item(items, start, item(spare, left))
            left += 1
        start += 1
