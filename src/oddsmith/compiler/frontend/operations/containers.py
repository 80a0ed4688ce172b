"""Builds dicts, and unpacks sequences, for the constructs that share that work.

A dict that is only used with constant strings as keys is a record dict: it is laid out as an
object, with a type for each key. Any other is a hash table.
"""

from collections.abc import Mapping

from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.operations import attributes
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Ref, key_field
from oddsmith.compiler.runtime import dicts, sequences


def record_keys(b: Builder, value: Value) -> tuple[str, ...] | None:
    """The keys of a dict that is laid out as an object."""
    return value.type.heap.keys.read(b.instance) if isinstance(value.type, Ref) else None


def entries(b: Builder, value: Value) -> dict[str, Value]:
    """The entries of a record dict, for `**`."""
    if (keys := record_keys(b, value)) is None:
        raise b.refuse("`**` on a dict whose keys vary", "pass the arguments one by one")
    return {key: memory.get_field(b, value, key_field(key)) for key in keys}


def record_dict(b: Builder, held: Mapping[str, Value]) -> Value:
    """A new dict with these entries. It is a hash table if its uses have turned out to need one."""
    made = memory.new_object(b, memory.heap_here(b, dict, tuple(held)))
    if record_keys(b, made) is None:
        return hash_table(b, held, made)
    for key, value in held.items():
        memory.set_field(b, made, key_field(key), value)
    return made


def hash_table(b: Builder, held: Mapping[str, Value], made: Value | None = None) -> Value:
    made = b.run(dicts.emptied, made or memory.new_object(b, memory.heap_here(b, dict)))
    for key, value in held.items():
        attributes.call_special(b, made, "__setitem__", values.literal(b, key), value)
    return made


def unpacked(b: Builder, value: Value, count: int, star: int | None) -> list[Value]:
    """`count` parts of `value`. The one at `star` is a list of all that the others leave."""
    return values.parts(values.dispatch(b, value, lambda one: _unpack(b, one, count, star)))


def _unpack(b: Builder, value: Value, count: int, star: int | None) -> Value:
    if values.is_tuple(value.type):
        parts = values.parts(value)
        if len(parts) != count if star is None else len(parts) < count - 1:
            raise b.fail(ValueError)
        if star is not None:
            middle = slice(star, len(parts) - (count - 1 - star))
            parts[middle] = [memory.sequence(b, list, parts[middle])]
        return values.struct(b, tuple, parts)
    if values.class_of(value.type) not in (list, tuple):
        value = b.run(sequences.list_of, value)
    [size] = b.run(len, value).words
    b.require(
        b.op(Op.EQ, size, count) if star is None else b.op(Op.LE, count - 1, size), ValueError
    )
    parts = []
    for position in range(count):
        if position == star:
            bounds = values.integer(star), values.integer(b.op(Op.SUB, size, count - 1))
            parts.append(b.run(sequences.sublist, value, *bounds))
        else:
            at = (
                position
                if star is None or position < star
                else b.op(Op.SUB, size, count - position)
            )
            parts.append(attributes.call_special(b, value, "_at", values.integer(at)))
    return values.struct(b, tuple, parts)
