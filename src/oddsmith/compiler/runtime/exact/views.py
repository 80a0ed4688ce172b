"""Digests of what a player knows at a decision, by which the exact engine finds information sets.

Two views with one digest are taken to be one. So whatever `runtime/digests.py` could not tell
apart as `==` does is refused here, where a bot would make do.
"""

from typing import Any

from oddsmith.compiler.runtime import digests
from oddsmith.compiler.runtime.digests import joined
from oddsmith.compiler.runtime.primitives import (
    digest,
    fetch,
    get_context,
    give_up,
    has_attributes,
    has_method,
    length,
    new_list,
    outlined,
    overrides,
    raw,
    refuse,
    set_item,
    unnoticed,
    word_of,
)
from oddsmith.compiler.runtime.sequences import push
from oddsmith.compiler.runtime.snapshots import is_frozen

_DEEPEST = 200


@unnoticed
def order_and_view(options: Any, sees: Any, name: str) -> tuple[list[int], int]:
    """The options' positions, sorted by their digests, and a digest of the whole decision."""
    keys, order, offer = new_list(len(options)), new_list(len(options)), 0
    for option in options:
        key, place = joined(digests.TUPLE, digest(option, 0)), length(order)
        offer = raw("add", offer, key)
        push(keys, key)
        push(order, place)
        while place and raw("ult", key, fetch(keys, fetch(order, place - 1))):
            set_item(order, place, fetch(order, place - 1))
            place -= 1
        set_item(order, place, length(order) - 1)
    return order, joined(joined(joined(digests.TUPLE, digest(sees, 0)), word_of(name)), offer)


def check_comparable(value: Any) -> None:
    if has_method(value, "_continuous"):
        value._continuous()
    if overrides(value, "__eq__"):
        refuse(
            "an object with its own __eq__ in `sees` or among the options",
            "make it a dataclass without one, or give the fields that tell it apart",
        )


def of_text(text: str) -> int:
    """A solution stays within one process, so the label's number will do."""
    return joined(digests.LABEL, word_of(text))


@outlined
@unnoticed
def of_object(value: Any, depth: int) -> int:
    if depth >= _DEEPEST:
        give_up("a `sees` or an option that holds itself")
    if has_attributes(value):
        refuse(
            "a list or a dict with attributes in `sees` or among the options",
            "give its contents and its attributes one by one",
        )
    return digests.of_contents(value, depth + 1)


def of_attributes(value: Any, depth: int) -> int:
    if is_frozen(word_of(value)):  # It was made while loading, so it is the same one in every game.
        return joined(digests.LOADED, raw("sub", word_of(value), get_context("frozen")))
    return digests.of_attributes(value, depth)
