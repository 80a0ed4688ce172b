"""What the code from `frontend/analysis/rewriting` calls."""

from typing import Any

from oddsmith.compiler.runtime import folds
from oddsmith.compiler.runtime.exact.lazy_shuffle import turn_up_dealt
from oddsmith.compiler.runtime.exact.unordered import deal_unseen, in_any_order
from oddsmith.compiler.runtime.primitives import (
    assume_that,
    fetch,
    length,
    new_list,
    set_item,
    set_length,
)
from oddsmith.compiler.runtime.sequences import push

__all__ = ["assume_that", "deal_unseen", "turn_up_dealt"]

_ALL = 1 << 40


def second(_: Any, value: Any) -> Any:
    return value


def added(running: Any, term: Any) -> Any:
    """One step of `sum`. `running` is the total so far, and what rounding has taken from it."""
    total, error = running
    return total + term, folds.lost(total, term, error) if folds.COMPENSATES else error


def sum_of(running: Any) -> Any:
    return folds.corrected(*running) if folds.COMPENSATES else running[0]


def most_needed(count: int, wanted: int) -> int:
    """A slice's bound of 0 or less counts from the other end, so it may need every item."""
    return max(count, wanted if wanted > 0 else _ALL)


def extremes_of(source: Any, lowest: int, highest: int) -> Any:
    items = new_list(4)
    for value in in_any_order(source)[0]:
        keep_extremes(items, value, lowest, highest)
    return items


def keep_extremes(items: Any, value: int, lowest: int, highest: int) -> None:
    """Add to an ascending list, and drop the item that is then at neither end."""
    position = length(items)
    push(items, value)
    while position and fetch(items, position - 1) > value:
        set_item(items, position, fetch(items, position - 1))
        position -= 1
    set_item(items, position, value)
    if length(items) > lowest + highest:
        position = lowest
        while position + 1 < length(items):
            set_item(items, position, fetch(items, position + 1))
            position += 1
        set_length(items, position)
