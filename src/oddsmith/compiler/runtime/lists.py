"""The methods of `list` and `tuple`, beyond those that they share in `sequences`."""

import sys
from operator import index
from typing import Any

from oddsmith.compiler.runtime import sorting
from oddsmith.compiler.runtime.primitives import (
    declared_fields,
    drop_front,
    get_entry,
    item,
    length,
    observe,
    pack,
    peek,
    record_keys,
    set_item,
    set_length,
)
from oddsmith.compiler.runtime.sequences import (
    Sequence,
    clamped,
    copy_into,
    extend,
    is_count,
    is_numpys,
    list_of,
    position_in,
    push,
    reserve,
    span,
)


def close_gap(items: Any, position: int, count: int) -> None:
    """Delete `count` items from `position` on."""
    observe(items)
    size = length(items) - count
    while position < size:
        set_item(items, position, peek(items, position + count))
        position += 1
    set_length(items, size)


def delete_at(items: Any, position: int) -> None:
    if position == 0:
        observe(items)
        drop_front(items)
    else:
        close_gap(items, position, 1)


class List(Sequence):
    append = push

    def __init__(self, source: Any = ()) -> None:
        set_length(self, 0)
        extend(self, source)

    def extend(self, source: Any) -> None:
        extend(self, source)

    def __iadd__(self, source: Any) -> Any:
        if is_numpys(source):
            return NotImplemented
        extend(self, source)
        return self

    def __imul__(self, times: Any) -> Any:
        if not is_count(times):
            return NotImplemented
        self[:] = self * times
        return self

    def insert(self, where: int, value: Any) -> None:
        last = length(self)
        position = clamped(where, last, 0, last)
        push(self, value)
        while last > position:
            set_item(self, last, peek(self, last - 1))
            last -= 1
        set_item(self, position, value)

    def pop(self, where: int | None = None) -> Any:
        position = position_in(length(self), -1 if where is None else where)
        value = item(self, position)
        if where is None:
            set_length(self, position)
        else:
            delete_at(self, position)
        return value

    def remove(self, value: Any) -> None:
        delete_at(self, Sequence.index(self, value))

    def clear(self) -> None:
        set_length(self, 0)

    def copy(self) -> Any:
        return list_of(self)

    reverse = sorting.reverse

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        sorting.sort(self, key, reverse)

    def __setitem__(self, key: Any, value: Any) -> None:
        observe(self)
        if not isinstance(key, slice):
            set_item(self, position_in(length(self), key), value)
            return
        incoming = list_of(value)
        start, count, step = span(key, length(self))
        if step == 1:
            extend(incoming, self[start + count :])
            set_length(self, start)
            reserve(self, length(incoming))
            copy_into(self, incoming, 0, length(incoming))
        elif count == length(incoming):
            for offset in range(count):
                set_item(self, start + offset * step, peek(incoming, offset))
        else:
            raise ValueError

    def __delitem__(self, key: Any) -> None:
        if not isinstance(key, slice):
            delete_at(self, position_in(length(self), index(key)))
            return
        start, count, step = span(key, length(self))
        if step == 1:
            close_gap(self, start, count)
            return
        for gone in range(count):
            close_gap(self, start + gone * (step - 1 if step > 0 else step), 1)


class Tuple(Sequence):
    pass


_NO_SUCH_FIELD = TypeError if sys.version_info >= (3, 13) else ValueError


def replaced(original: Any, /, **changes: Any) -> Any:
    """A named tuple's `_replace`."""
    for name in record_keys(changes) or ():
        if name not in declared_fields(original):
            raise _NO_SUCH_FIELD
    parts: Any = ()
    for name in declared_fields(original):
        changed = name in (record_keys(changes) or ())
        parts = (*parts, get_entry(changes, name) if changed else getattr(original, name))
    return pack(type(original), *parts)
