"""What a player knows at a decision, as one word that is equal where Python's `==` would be."""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from enum import Enum
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    Primitive,
    by_type,
    compared,
    fetch,
    get_context,
    get_field,
    give_up,
    has_attributes,
    has_method,
    is_fixed,
    is_on_heap,
    length,
    new_list,
    outlined,
    raw,
    record_keys,
    refuse,
    set_item,
    stored_fields,
    truncated,
    unnoticed,
    word_of,
)
from oddsmith.compiler.runtime.raw import stirred
from oddsmith.compiler.runtime.sequences import push
from oddsmith.compiler.runtime.snapshots import is_frozen

has_own_equality: Callable[[Any], bool] = Primitive("has_own_equality")
constant_number: Callable[[Any], int] = Primitive("constant_number")  # None, a function, a class

_WHOLE, _FRACTION, _TEXT, _CONSTANT, _MEMBER, _OBJECT, _LOADED = range(1, 8)
_TUPLE, _LIST, _DEQUE, _RANGE, _SET, _DICT, _ORDERED, _ARRAY = range(8, 16)
_SALT = 0x1E3779B97F4A7C15
_DEEPEST = 200


@unnoticed
def outlook(options: Any, sees: Any, name: str) -> tuple[list[int], int]:
    """The options' positions in an order that only their contents decide, and the view."""
    keys, order, offer = new_list(len(options)), new_list(len(options)), 0
    for option in options:
        key, place = _digest(option, 0), length(order)
        offer = raw("add", offer, key)
        push(keys, key)
        push(order, place)
        while place and raw("ult", key, fetch(keys, fetch(order, place - 1))):
            set_item(order, place, fetch(order, place - 1))
            place -= 1
        set_item(order, place, length(order) - 1)
    return order, _mixed(_mixed(_digest(sees, 0), word_of(name)), offer)


def _mixed(left: int, right: int) -> int:
    return stirred(stirred(stirred(left, _SALT), right), _SALT)


@by_type
def _digest(value: Any, depth: int) -> int:
    if has_method(value, "_continuous"):
        value._continuous()
    if has_method(value, "_as_number"):
        return _digest(value._as_number(), depth)
    if has_own_equality(value):
        refuse(
            "an object with its own __eq__ in `sees` or among the options",
            "make it a dataclass without one, or give the fields that tell it apart",
        )
    if isinstance(value, Enum):
        if isinstance(value, int | float | str):
            return _digest(value.value, depth)
        return _mixed(_mixed(_MEMBER, constant_number(type(value))), word_of(value))
    if isinstance(value, int):
        return _mixed(_WHOLE, int(value))
    if isinstance(value, float):
        is_whole = abs(value) < 9e18 and value % 1 == 0
        return _mixed(_WHOLE, truncated(value)) if is_whole else _mixed(_FRACTION, word_of(value))
    if isinstance(value, str):
        return _mixed(_TEXT, word_of(value))
    if is_fixed(value):
        return _in_order(_TUPLE, value, depth)
    if isinstance(value, range):
        return _in_order(_RANGE, value, depth)
    if is_on_heap(value):
        return _of_object(value, depth + 1)
    return _mixed(_CONSTANT, constant_number(value))


@outlined
@unnoticed
def _of_object(value: Any, depth: int) -> int:
    if depth > _DEEPEST:
        give_up("a `sees` or an option that holds itself")
    if has_attributes(value):
        refuse(
            "a list or a dict with attributes in `sees` or among the options",
            "give its contents and its attributes one by one",
        )
    if isinstance(value, list | tuple):
        return _in_order(_LIST if isinstance(value, list) else _TUPLE, value, depth)
    if has_method(value, "_held"):  # A slice of an array shows only its own items.
        return _in_order(_ARRAY, value._held(), depth)
    if isinstance(value, deque):
        return _in_order(_DEQUE, value, depth)
    if isinstance(value, set | frozenset):
        return _of_members(value._keys, depth)  # type: ignore[union-attr]
    if isinstance(value, OrderedDict):
        return _in_order(_ORDERED, value.items(), depth)
    if isinstance(value, dict):
        return _of_entries(value, depth)
    mixed, fields = _mixed(_OBJECT, constant_number(type(value))), compared(value, "__eq__")
    if fields is not None:
        return _in_order(mixed, fields, depth)
    if is_frozen(word_of(value)):  # It was made while loading, so it is the same one in every game.
        return _mixed(_LOADED, raw("sub", word_of(value), get_context("frozen")))
    for name in stored_fields(value):
        mixed = _mixed(mixed, _digest(get_field(value, name), depth))
    return mixed


def _in_order(mixed: int, items: Any, depth: int) -> int:
    for item in items:
        mixed = _mixed(mixed, _digest(item, depth))
    return _mixed(mixed, 0)


def _of_members(keys: Any, depth: int) -> int:
    total, position = 0, 0
    while position < length(keys):
        total = raw("add", total, _digest(fetch(keys, position), depth))
        position += 1
    return _mixed(_SET, total)


def _of_entries(table: Any, depth: int) -> int:
    total, position = 0, 0
    if record_keys(table) is not None:
        for key in record_keys(table):
            total = raw("add", total, _mixed(_digest(key, depth), _digest(table[key], depth)))
        return _mixed(_DICT, total)
    while position < length(table._keys):
        key, held = fetch(table._keys, position), fetch(table._values, position)
        if not (isinstance(table, Counter) and held == 0):
            total = raw("add", total, _mixed(_digest(key, depth), _digest(held, depth)))
        position += 1
    return _mixed(_DICT, total)
