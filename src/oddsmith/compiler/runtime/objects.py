"""Functions on objects of any class: `copy`, `deepcopy` and the library's small helpers.

The helpers are those of `dataclasses`, `operator`, `functools` and `enum`.
"""

import operator
import sys
from collections.abc import Iterator
from enum import Enum, Flag
from typing import Any

from oddsmith.compiler.runtime import dicts, piles
from oddsmith.compiler.runtime.play import control
from oddsmith.compiler.runtime.primitives import (
    as_member,
    by_type,
    can_match,
    clone,
    declared_fields,
    get_field,
    has_attributes,
    has_method,
    hides,
    host,
    is_fixed,
    is_on_heap,
    is_unclear,
    item,
    length,
    may_hide,
    member_count,
    members_of,
    note_copy,
    outlined,
    overrides,
    pack,
    record_keys,
    refuse,
    set_field,
    set_item,
    stored_fields,
    typed_like,
    values_of,
    word_of,
)

_ENUMS_HOLD_VALUES = sys.version_info >= (3, 12)
_DEEP_COPY_OF_A_PILE = (
    "makes a deep copy of a face-down pile, which would show its order. Copy the pile with list()."
)


@outlined
def applied(compare: Any, left: Any, right: Any) -> Any:
    """Outlined, because a dataclass can contain its own kind."""
    return compare(left, right)


@by_type
def copy(x: Any) -> Any:
    note_copy(x)
    if has_method(x, "__copy__"):
        return x.__copy__()
    if type(x).__module__ in ("builtins", "collections") and has_method(x, "copy"):
        return x.copy()
    if not is_on_heap(x):
        return x
    _check_copy(x)
    made = clone(x)
    if isinstance(x, dict):
        dicts.copy_columns(made, x)
    return made


def _check_copy(x: Any) -> None:
    """Python copies a subclass of list or dict through its methods, and may drop attributes."""
    if isinstance(x, list) and (overrides(x, "append") or overrides(x, "extend")):
        refuse("copying a list that has its own append or extend", "build the copy by hand")
    if isinstance(x, dict) and overrides(x, "__setitem__"):
        refuse("copying a dict that has its own __setitem__", "build the copy by hand")
    if dicts.is_remade(x) and (overrides(x, "__init__") or has_attributes(x)):
        refuse("copying a dict that has its own __init__ or attributes", "build the copy by hand")


def deepcopy(x: Any) -> Any:
    return _deep(x, {})


@by_type
def _deep(value: Any, copies: dict[int, int]) -> Any:
    """`copies` is the memo, from each object's address to that of its copy."""
    if is_fixed(value):
        parts: Any = ()
        for part in value:
            parts = (*parts, _deep(part, copies))
        return pack(type(value), *parts)
    note_copy(value)
    if has_method(value, "__deepcopy__") and is_on_heap(value):
        return value.__deepcopy__({})
    return _deep_object(value, copies) if is_on_heap(value) else value


@outlined
def _deep_object(value: Any, copies: dict[int, int]) -> Any:
    # Addresses hold still here: garbage is only collected in `for` loops and the model's own code.
    if word_of(value) in copies:
        return typed_like(value, copies[word_of(value)])
    if hides(value):
        refuse("a deep copy of a shuffled list", "copy the list with list()")
    if may_hide(value) and not control.get(control.DECOY_SEED):
        is_unclear(piles.count_face_down(value) > 0, _DEEP_COPY_OF_A_PILE)
    _check_copy(value)
    made = clone(value)
    copies[word_of(value)] = word_of(made)
    if has_method(made, "_detach"):  # One of NumPy's arrays, which may share its items.
        made._detach()
    if isinstance(value, list | tuple):
        position = 0
        while position < length(made):
            set_item(made, position, _deep(item(made, position), copies))
            position += 1
    if type(value) is not list and type(value) is not tuple:
        for name in stored_fields(made):
            set_field(made, name, _deep(get_field(made, name), copies))
    return made


def as_tuple(instance: Any) -> Any:
    parts: Any = ()
    for name in declared_fields(instance):
        part = getattr(instance, name)
        parts = (*parts, deepcopy(part) if declared_fields(part) is None else as_tuple(part))
    return parts


def as_dict(instance: Any) -> Any:
    made: Any = dict()  # noqa: C408  (Unlike {}, this is laid out as an object.)
    for name in declared_fields(instance):
        made = {**made, name: getattr(instance, name)}
    return made


@by_type
def as_nested_dict(value: Any) -> Any:
    if isinstance(value, list):
        return [as_nested_dict(each) for each in value]
    if isinstance(value, tuple) or declared_fields(value) is None:
        return deepcopy(value)
    made: Any = dict()  # noqa: C408
    for name in declared_fields(value):
        made = {**made, name: as_nested_dict(getattr(value, name))}
    return made


def made_from(kind: Any, parts: Any) -> Any:
    return kind(*parts)


def itemgetter(*keys: Any) -> Any:
    return lambda source: _gathered(source, keys, operator.getitem)


def attrgetter(*names: Any) -> Any:
    return lambda source: _gathered(source, names, getattr)


def _gathered(source: Any, keys: Any, read: Any) -> Any:
    parts: Any = ()
    for key in keys:
        parts = (*parts, read(source, key))
    return parts[0] if len(keys) == 1 else parts


def cmp_to_key(mycmp: Any) -> Any:
    return lambda value: pack(ComparedKey, value, mycmp)


class ComparedKey:
    _fields = ("value", "compare")
    value: Any
    compare: Any

    def __lt__(self, other: Any) -> Any:
        return self.compare(self.value, other.value) < 0

    def __gt__(self, other: Any) -> Any:
        return self.compare(self.value, other.value) > 0


def remembered(answers: Any, function: Any, *arguments: Any) -> Any:
    """A call through `functools.cache`."""
    if arguments not in answers:
        answers[arguments] = function(*arguments)
    return answers[arguments]


def cache(function: Any) -> Any:
    answers: dict[Any, Any] = {}
    return lambda *arguments: remembered(answers, function, *arguments)


def lru_cache(maxsize: Any = 128) -> Any:
    return cache(maxsize) if callable(maxsize) else cache


def wraps(wrapped: Any) -> Any:
    return lambda wrapper: wrapper


def negation(value: Any) -> bool:
    return not value


def second(first: Any, value: Any) -> Any:
    return value


def initialise(instance: Any) -> None:
    """`object.__init__`."""


def nothing() -> None:
    pass


def attribute_of_any_class() -> None:
    """These two lend their names to the functions that `Inference.dispatch` makes."""


def call_of_any_class() -> None:
    pass


def member_with_value(kind: Any, value: Any) -> Any:
    """Calling an enum."""
    if can_match(values_of(kind), value):
        return as_member(kind, values_of(kind).index(value))
    for member in kind:
        if member.value == value or member == value:
            return member
    raise ValueError


class InstanceDict:
    """An object's `__dict__`."""

    _fields, _stands_for = ("owner",), type("__dict__", (dict,), {})
    owner: Any

    def __setitem__(self, name: str, value: Any) -> None:
        set_field(self.owner, name, value)

    def update(self, source: Any = None, /, **named: Any) -> None:
        for table in (named,) if source is None else (source, named):
            if not isinstance(table, dict) or record_keys(table) is None:
                refuse("updating __dict__ from a dict whose keys vary", "name the attributes")
            for name in record_keys(table):
                set_field(self.owner, name, table[name])


class EnumClass:
    """The methods of an enum's class, such as iterating over its members."""

    def __len__(self) -> int:
        return member_count(self)

    def _at(self: Any, position: int) -> Any:
        is_flag = issubclass(self, Flag)
        return item(members_of(self), position) if is_flag else as_member(self, position)

    def __iter__(self) -> Iterator[Any]:
        for position in range(member_count(self)):
            yield EnumClass._at(self, position)

    def __getitem__(self: Any, name: str) -> Any:
        return self.__members__[name]

    def __contains__(self, wanted: Any) -> Any:
        return _is_in_enum(self, wanted)


@by_type
def _is_in_enum(kind: Any, wanted: Any) -> Any:
    if isinstance(wanted, kind):
        return True
    if not _ENUMS_HOLD_VALUES:
        if isinstance(wanted, Enum):
            return False
        raise TypeError
    if isinstance(wanted, int | str):
        # Versions differ on unions of flags, and on what `_missing_` would accept.
        return host(_holds, bool, kind, wanted)
    return any(member.value == wanted for member in members_of(kind))


def _holds(kind: Any, wanted: Any) -> bool:
    return wanted in kind
