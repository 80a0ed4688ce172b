"""Generators that are kept for later, or used more than once, and so cannot be inlined."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddsmith.compiler.frontend import memory, values
from oddsmith.compiler.frontend.frames import NOTHING, Generator
from oddsmith.compiler.ir.coroutines import FRAME, POSITION
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.resumable import ANY_OBJECT
from oddsmith.compiler.ir.types import Struct, Union
from oddsmith.compiler.runtime.iterators import Coroutine

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.builder import Builder


def lasting(b: Builder, value: Value) -> Value:
    """`value`, with each generator in it as an object that keeps its place."""
    if not values.holds_generator(value.type):
        return value
    if isinstance(value.type, Union):
        return values.dispatch(b, value, lambda one: lasting(b, one))
    assert isinstance(value.type, Struct)
    tag = value.type.tag
    if not isinstance(tag, Generator):
        return values.record(b, tag, [lasting(b, part) for part in values.parts(value)])
    # One family for each of the model's generators, or one that calls itself would make no end.
    shared = tag.routine.is_users and tag.routine.scope.name != "comprehension"
    heap = b.inference.heap_of_class(Coroutine, tag) if shared else memory.heap_here(b, Coroutine)
    heap.field(FRAME).widen(ANY_OBJECT)
    made = memory.new_object(b, heap)
    memory.set_field(b, made, "source", value, as_it_is=True)
    memory.set_field(b, made, POSITION, values.integer(0))
    memory.set_field(b, made, "is_over", values.boolean(0))
    for name in ("sent", "returned"):
        memory.set_field(b, made, name, NOTHING)
    return made
