"""Converts a value to a wider type, where paths join and where a value is stored.

A member gains a tag, a union is padded, and a tuple in registers moves to the heap.
"""

from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Unreachable
from oddsmith.compiler.ir.model import Padding, Value, Word
from oddsmith.compiler.ir.types import Ref, Struct, Type, Union


def coerce(b: Builder, value: Value, target: Type) -> Value:
    """`value` in a type that is at least as wide."""
    source = value.type
    if source == target:
        return value
    if isinstance(source, Union):
        if not source.members:
            raise Unreachable
        if isinstance(target, Union) and all(target.member_like(m) == m for m in source.members):
            return Value(target, _padded(value, target))
        return values.dispatch(b, value, lambda member: coerce(b, member, target))
    if isinstance(target, Union):
        member = target.member_like(source)
        assert member
        words: list[Word] = [b.program.tag(member), *_padding(target.size - 1)]
        for slot, word in zip(target.slots(member), coerce(b, value, member).words):
            words[slot] = word
        return Value(target, tuple(words))
    if isinstance(target, Ref):
        return memory.new_sequence(b, target.heap, values.parts(value))
    assert isinstance(target, Struct)
    items = [
        coerce(b, part, item) for part, item in zip(values.parts(value), target.items, strict=True)
    ]
    return Value(target, tuple(word for item in items for word in item.words))


def _padded(value: Value, target: Union) -> tuple[Word, ...]:
    """A union's words in a larger union's layout. Tags are global, so none has to change."""
    plain = value.type.pointers.count(False)
    gap = target.pointers.count(False) - plain
    words = (*value.words[:plain], *_padding(gap), *value.words[plain:])
    return (*words, *_padding(target.size - len(words)))


def _padding(count: int) -> list[Word]:
    return [Padding() for _ in range(count)]
