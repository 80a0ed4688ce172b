"""Lowers indexing, and keeps a tuple in registers where it can."""

import operator

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.operations import attributes, marking
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.runtime import lists

_MOST_SELECTS = 8


@values.per_member
def get(b: Builder, owner: Value, key: Value) -> Value:
    cls = values.class_of(owner.type)
    method = classes.method(cls, "__getitem__") if values.is_tuple(owner.type) else None
    if method is lists.Tuple.__getitem__:
        parts, where = values.parts(owner), values.known(b, key)
        if isinstance(where, slice) and where.step != 0:
            return values.struct(b, tuple, parts[where])
        if type(where) is int and -len(parts) <= where < len(parts):
            return parts[where]
    generic = values.known(b, owner)
    if isinstance(generic, type) and hasattr(generic, "__class_getitem__"):
        return owner  # as in Deck[str]
    key = marking.key_for(b, owner, key, operator.getitem)
    if issubclass(cls, dict):
        return attributes.call_special(b, owner, "__getitem__", key)
    return values.dispatch(
        b, key, lambda one: attributes.call_special(b, owner, "__getitem__", one)
    )


def fixed_item(b: Builder, whole: Value, position: Word) -> Value:
    """An item of a tuple in registers, by a constant table or a chain of selects.

    The position is in range.
    """
    parts = values.parts(whole)
    if not parts or (isinstance(position, int) and not 0 <= position < len(parts)):
        raise b.stop(Cause.BEYOND, "an item that is not there")
    if isinstance(position, int):
        return parts[position]
    constants = [values.known(b, part) for part in parts]
    if len(parts) > 2 and not any(each is values.UNKNOWN for each in constants):
        table = b.inference.captured.table(b, whole, constants, "a tuple")
        return memory.get_item(b, table, position)
    if len(parts) > _MOST_SELECTS:
        return memory.get_item(b, memory.sequence(b, tuple, parts), position)
    found = parts[-1]
    for number in reversed(range(len(parts) - 1)):
        found = values.pick(b, b.op(Op.EQ, position, number), parts[number], found)
    return found
