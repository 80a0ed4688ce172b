"""Moving, dealing and checking face-down cards, for the bots and the exact engine alike.

A face-down card is a cell in a list: a `HiddenCard` for the bots, a `LazyCard` for the exact
engine. `frontend/modes/face_down.py` decides which of these functions a line of the model means.
"""

from typing import Any

from oddsmith.compiler.runtime.lists import delete_at
from oddsmith.compiler.runtime.primitives import (
    by_type,
    fetch,
    has_method,
    is_unclear,
    item,
    length,
    peek,
)
from oddsmith.compiler.runtime.sequences import Sequence, new_like, position_in, push

# How a cell came to be known: by being drawn or indexed, or in passing, by a loop over its pile.
SEEN, GLIMPSED = 1, 2


@by_type
def is_face_down(held: Any) -> bool:
    return has_method(held, "_is_face_down") and held._is_face_down()


@by_type
def _is_glimpsed(held: Any) -> bool:
    return has_method(held, "_is_glimpsed") and held._is_glimpsed()


def count_face_down(items: Any) -> int:
    count = position = 0
    while position < length(items):
        count += is_face_down(fetch(items, position))
        position += 1
    return count


def is_pile(items: Any) -> bool:
    return 1 < length(items) == count_face_down(items)


def cut(items: Any, key: slice) -> Any:
    return Sequence.__getitem__(items, key)


def turned_up(cells: Any) -> Any:
    cards, position = new_like(cells, length(cells)), 0
    while position < length(cells):
        push(cards, item(cells, position))
        position += 1
    return cards


def turned_up_unless(cells: Any, stay_hidden: bool) -> Any:
    position = length(cells) if stay_hidden else 0
    while position < length(cells):
        item(cells, position)
        position += 1
    return cells


def moved(items: Any, where: int) -> Any:
    return peek(items, position_in(length(items), where))


def taken(items: Any, where: int = -1) -> Any:
    cell = moved(items, where)
    delete_at(items, position_in(length(items), where))
    return cell


def check_draw(items: Any, where: int) -> None:
    if length(items):
        is_unclear(
            _is_glimpsed(fetch(items, position_in(length(items), where))),
            "draws from a pile that the rules have looked through, so it is unclear whether the "
            "players know its order. To hide it, shuffle the pile after looking, or look at "
            "sorted(pile). To show it, deal it out with [pile.pop() for _ in range(len(pile))].",
        )
