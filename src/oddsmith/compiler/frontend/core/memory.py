"""Lowers the allocation of objects and lists, and the reads and writes of their words.

A write widens the field's type, and a read subscribes to it. So code that read a field is lowered
again when another write widens it.
"""

from collections.abc import Sequence

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, Generator
from oddsmith.compiler.ir.coroutines import FRAME, POSITION
from oddsmith.compiler.ir.model import LENGTH, Slot, Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import ANY_OBJECT
from oddsmith.compiler.ir.types import (
    INNER_LIST,
    ITEM,
    NEVER,
    UNBOUND,
    Heap,
    Ref,
    Struct,
    Type,
    TypeCell,
    Union,
)
from oddsmith.compiler.runtime.iterators import Coroutine

_ROOM_IN_AN_EMPTY_LIST = 6


def heap_here(b: Builder, cls: type, keys: tuple[str, ...] | None = None) -> Heap:
    """The family of the objects that are made at this spot."""
    site = b.new_site((cls, keys))
    if site.heap is None:
        site.heap = Heap(cls, keys)
    return site.heap.root


def heap_of(value: Value) -> Heap:
    assert isinstance(value.type, Ref)
    return value.type.heap


def as_sequence(b: Builder, value: Value) -> Value:
    """The list or tuple that holds the items of `value`."""
    return value if heap_of(value).is_sequence else get_field(b, value, INNER_LIST)


def item_type(b: Builder, of: Type) -> Type | None:
    """What a list, or a tuple on the heap, can hold."""
    if not isinstance(of, Ref):
        return None
    if classes.extends_list(of.heap.cls):
        return item_type(b, of.heap.field(INNER_LIST).read(b.instance)) or NEVER
    return of.heap.field(ITEM).read(b.instance) if of.heap.is_sequence else None


def new_object(b: Builder, heap: Heap) -> Value:
    return Value(Ref(heap), (b.op(Op.NEW, detail=heap, pointer=True),))


def new_empty(b: Builder, heap: Heap, capacity: Word) -> Value:
    return Value(Ref(heap), (b.op(Op.NEW_LIST, capacity, detail=heap, pointer=True),))


def new_sequence(b: Builder, heap: Heap, items: Sequence[Value]) -> Value:
    items = [materialised(b, item) for item in items]
    for item in items:
        heap.field(ITEM).widen(item.type)
    room = len(items) or (_ROOM_IN_AN_EMPTY_LIST if heap.cls is not tuple else 0)
    made = new_empty(b, heap, room)
    for position, item in enumerate(items):
        set_item(b, made, position, item)
    set_length(b, made, len(items))
    return made


def length(b: Builder, sequence: Value, which: str = LENGTH) -> Word:
    sequence = as_sequence(b, sequence)
    return b.op(Op.GET, sequence.words[0], detail=Slot(heap_of(sequence), which))


def set_length(b: Builder, sequence: Value, count: Word, which: str = LENGTH) -> None:
    sequence = as_sequence(b, sequence)
    b.emit(Op.SET, [sequence.words[0], count], detail=Slot(heap_of(sequence), which))


def field_cell(heap: Heap, name: str) -> TypeCell:
    """A field's type. It includes UNBOUND unless the constructor is sure to set the field."""
    return heap.field(name, NEVER if classes.always_set(heap.cls, name) else UNBOUND)


def get_field(b: Builder, owner: Value, name: str) -> Value:
    return _read(b, Op.GET, owner, name, ())


def get_item(b: Builder, sequence: Value, position: Word) -> Value:
    return _read(b, Op.GET_ITEM, as_sequence(b, sequence), ITEM, (position,))


def set_field(b: Builder, owner: Value, name: str, value: Value, as_it_is: bool = False) -> None:
    _write(b, Op.SET, owner, name, (), value if as_it_is else materialised(b, value))


def set_item(b: Builder, sequence: Value, position: Word, value: Value) -> None:
    sequence = as_sequence(b, sequence)
    _write(b, Op.SET_ITEM, sequence, ITEM, (position,), materialised(b, value))


def _read(b: Builder, op: Op, owner: Value, name: str, index: tuple[Word, ...]) -> Value:
    heap = heap_of(owner)
    held = field_cell(heap, name).read(b.instance)
    if held == NEVER:
        raise b.stop(Cause.BEYOND, "a value that is never set")
    words = [
        b.op(op, owner.words[0], *index, detail=Slot(heap, name, number), pointer=pointer)
        for number, pointer in enumerate(held.pointers)
    ]
    return Value(held, tuple(words))


def _write(
    b: Builder, op: Op, owner: Value, name: str, index: tuple[Word, ...], value: Value
) -> None:
    stored = b.stored_as(field_cell(heap_of(owner), name), value)
    for number, word in enumerate(stored.words):
        b.emit(op, [owner.words[0], *index, word], detail=Slot(heap_of(owner), name, number))


def materialised(b: Builder, value: Value) -> Value:
    """`value`, with each generator in it turned into a heap object that can be resumed.

    That is for one that is stored or used twice, and so cannot be inlined.
    """
    if not values.holds_generator(value.type):
        return value
    if isinstance(value.type, Union):
        return values.dispatch(b, value, lambda one: materialised(b, one))
    assert isinstance(value.type, Struct)
    tag = value.type.tag
    if not isinstance(tag, Generator):
        return values.struct(b, tag, [materialised(b, part) for part in values.parts(value)])
    # One family for each of the model's generators, or a recursive one would make endless families.
    shared = tag.routine.is_users and tag.routine.scope.name != "comprehension"
    heap = b.inference.heap_of_class(Coroutine, tag) if shared else heap_here(b, Coroutine)
    heap.field(FRAME).widen(ANY_OBJECT)
    made = new_object(b, heap)
    set_field(b, made, "source", value, as_it_is=True)
    set_field(b, made, POSITION, values.integer(0))
    set_field(b, made, "is_over", values.boolean(0))
    for name in ("sent", "returned"):
        set_field(b, made, name, NOTHING)
    return made


def sequence(b: Builder, cls: type, items: Sequence[Value]) -> Value:
    return new_sequence(b, heap_here(b, cls), items)
