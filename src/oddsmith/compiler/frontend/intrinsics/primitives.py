"""Emits the IR of the primitives that `runtime/primitives.py` declares and describes.

Each public function here has a primitive's name, by which `registry.py` finds it.
"""

import ast
import dataclasses
import random
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.contract import Cause, Difference
from oddsmith.compiler.frontend.analysis import attrs_classes, classes, generated
from oddsmith.compiler.frontend.analysis.scopes import Scope, own_nodes, yields_in
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, UNSET, CallArguments, Closure, Generator
from oddsmith.compiler.frontend.core.values import known
from oddsmith.compiler.frontend.operations import (
    arithmetic,
    attributes,
    comparisons,
    containers,
    enums,
    iteration,
    operators,
    subscripts,
    texts,
)
from oddsmith.compiler.ir.model import CAPACITY, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import (
    INNER_LIST,
    INT,
    NEVER,
    SCALARS,
    STR,
    UNBOUND,
    Member,
    Ref,
    Static,
    Struct,
    Type,
    key_field,
    leaves,
)
from oddsmith.compiler.runtime.exact.lazy_shuffle import LazyCard
from oddsmith.compiler.runtime.numpy.generators import STAND_INS
from oddsmith.compiler.runtime.play.hidden_cards import HiddenCard
from oddsmith.compiler.runtime.primitives import Unset

_HARMLESS_CALLS = {"abs", "enumerate", "float", "int", "len", "max", "min", "range", "str", "sum"}
_MOST_TALLIED = 8
_ENDLESS = {"drain", "repeat", "_until"}


def _asks(test: Callable[[Type], bool]) -> Callable[[Builder, Value], Value]:
    """A primitive that tests its operand's type. It folds to a constant, except on a union."""
    return lambda b, value: values.boolean(values.has_member(b, value, test))


def _names(b: Builder, names: Any) -> Value:
    """A constant tuple of strings, or None. The runtime's loops over one are unrolled."""
    if names is None:
        return NOTHING
    return values.struct(b, tuple, [values.literal(b, name) for name in names])


@values.per_member
def length(b: Builder, sequence: Value) -> Value:
    fixed = isinstance(sequence.type, Struct)
    return values.integer(len(values.parts(sequence)) if fixed else memory.length(b, sequence))


def capacity(b: Builder, sequence: Value) -> Value:
    return values.integer(memory.length(b, sequence, CAPACITY))


def set_length(b: Builder, sequence: Value, count: Value) -> None:
    memory.set_length(b, sequence, count.words[0])


def grow(b: Builder, sequence: Value, room: Value) -> None:
    sequence = memory.as_sequence(b, sequence)
    b.emit(Op.GROW, [*sequence.words, *room.words], detail=memory.heap_of(sequence))


def drop_front(b: Builder, sequence: Value) -> None:
    sequence = memory.as_sequence(b, sequence)
    b.emit(Op.DROP_FRONT, sequence.words, detail=memory.heap_of(sequence))


@values.per_member
def peek(b: Builder, sequence: Value, position: Value) -> Value:
    read = subscripts.fixed_item if isinstance(sequence.type, Struct) else memory.get_item
    return read(b, sequence, position.words[0])


item = fetch = peek


def observe(b: Builder, sequence: Value) -> None:
    """Only the exact engine has lists that are not in order."""


def set_item(b: Builder, sequence: Value, position: Value, value: Value) -> None:
    memory.set_item(b, sequence, position.words[0], value)


def matches(b: Builder, sequence: Value, position: Value, value: Value) -> Value:
    sequence = memory.as_sequence(b, sequence)
    operands = *sequence.words, *position.words, *value.words
    return values.integer(b.op(Op.MATCHES, *operands, detail=memory.heap_of(sequence)))


def can_match(b: Builder, sequence: Value, value: Value) -> Value:
    """Not for the exact engine, which must be told of each item that is looked at."""
    of = value.type
    is_member = isinstance(of, Member) and not classes.is_users_method(of.cls, "__eq__")
    is_word = of in (INT, STR) or is_member or comparisons.equals_only_itself(of)
    fits = is_word and memory.item_type(b, sequence.type) == of
    return values.boolean(int(fits and not b.inference.exact))


def new_list(b: Builder, room: Value) -> Value:
    return memory.new_empty(b, memory.heap_here(b, list), room.words[0])


def new_tuple(b: Builder, room: Value) -> Value:
    return memory.new_empty(b, memory.heap_here(b, tuple), room.words[0])


def new(b: Builder, cls: Value) -> Value:
    return memory.new_object(b, memory.heap_here(b, known(b, cls)))


def pack(b: Builder, cls: Value, *parts: Value) -> Value:
    return values.struct(b, known(b, cls), parts)


def clone(b: Builder, value: Value) -> Value:
    heap = memory.heap_of(value)
    made = Value(value.type, (b.op(Op.CLONE, value.words[0], detail=heap, pointer=True),))
    if classes.extends_list(heap.cls):
        memory.set_field(b, made, INNER_LIST, clone(b, memory.as_sequence(b, value)))
    return made


def get_field(b: Builder, owner: Value, name: Value) -> Value:
    held = memory.get_field(b, owner, known(b, name))
    return values.without_unbound(b, held, lambda: values.static(Unset))


def set_field(b: Builder, owner: Value, name: Value, value: Value) -> None:
    if not isinstance(field := known(b, name), str):
        raise b.refuse("setting a field by a name that varies", "name it")
    if Static(Unset) in value.type.members:
        value = values.dispatch(b, value, lambda one: UNSET if one.type == Static(Unset) else one)
    memory.set_field(b, owner, field, value)


def record_keys(b: Builder, table: Value) -> Value:
    return _names(b, containers.record_keys(b, table))


def is_tally(b: Builder, table: Value) -> Value:
    """Not for the exact engine, which finds a dict's order in its list of keys."""
    keys = None if b.inference.exact else containers.record_keys(b, table)
    if not keys or len(keys) > _MOST_TALLIED:
        return values.boolean(0)
    held = {memory.heap_of(table).field(key_field(key)).read(b.instance) for key in keys}
    return values.boolean(int(held == {INT}))


def get_entry(b: Builder, table: Value, key: Value) -> Value:
    return memory.get_field(b, table, key_field(known(b, key)))


def set_entry(b: Builder, table: Value, key: Value, value: Value) -> None:
    memory.set_field(b, table, key_field(known(b, key)), value)


def copy_record(b: Builder, table: Value) -> Value:
    return containers.record_dict(b, containers.entries(b, table))


def members_of(b: Builder, cls: Value) -> Value:
    return enums.members(b, known(b, cls))


def values_of(b: Builder, cls: Value) -> Value:
    column = [each.value for each in known(b, cls)]
    if set(map(type, column)) not in ({int}, {str}):
        return NOTHING
    return b.inference.captured.table(b, (known(b, cls), "value"), column, "an enum's values")


def member_count(b: Builder, cls: Value) -> Value:
    return values.integer(len(list(known(b, cls))))


def as_member(b: Builder, cls: Value, word: Value) -> Value:
    return Value(Member(known(b, cls)), word.words)


def named_bits(b: Builder, cls: Value) -> Value:
    return values.literal(b, classes.named_bits(known(b, cls)))


def is_constant(b: Builder, value: Value) -> Value:
    return values.boolean(int(type(known(b, value)) in SCALARS))


def _is_pure(of: Type) -> bool:
    """Whether running an iterable ahead of its consumer could not be noticed."""
    for leaf in leaves(of):
        if isinstance(leaf, Struct) and isinstance(leaf.tag, Generator | Closure):
            routine = leaf.tag.routine
            if _acts(routine.scope) if routine.is_users else routine.scope.name in _ENDLESS:
                return False
        elif isinstance(leaf, Static) and callable(leaf.value):
            if getattr(leaf.value, "__name__", "") not in _HARMLESS_CALLS:
                return False
        elif classes.method(values.class_of(leaf), "__next__"):
            return False
    return True


def _acts(scope: Scope) -> bool:
    """Whether running this code could draw, or change something."""
    if isinstance(scope.node, ast.FunctionDef):
        return True
    return any(
        isinstance(node, ast.NamedExpr)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) not in _HARMLESS_CALLS)
        for statement in scope.body
        for node in ast.walk(statement)
    )


is_fixed = _asks(values.is_tuple)
is_generator = _asks(lambda of: values.generator_of(of) is not None)
is_pure = _asks(_is_pure)
is_plain = _asks(texts.is_plain)
is_opaque = _asks(comparisons.equals_only_itself)
is_on_heap = _asks(lambda of: isinstance(of, Ref))


def has_method(b: Builder, value: Value, name: Value) -> Value:
    wanted = known(b, name)
    return _asks(lambda of: classes.method(values.class_of(of), wanted) is not None)(b, value)


def overrides(b: Builder, value: Value, name: Value) -> Value:
    wanted = known(b, name)
    return _asks(lambda of: classes.is_users_method(values.class_of(of), wanted))(b, value)


def has_attributes(b: Builder, container: Value) -> Value:
    heap = memory.heap_of(container)
    if not (classes.extends_dict(heap.cls) or classes.extends_list(heap.cls)):
        return values.boolean(0)
    heap.field_count.read(b.instance)
    names = [name for name in heap.fields if not classes.holds_contents(heap.cls, name)]
    return values.boolean(int(any(heap.fields[n].read(b.instance) != UNBOUND for n in names)))


def _may_hold(cls: type) -> Callable[[Builder, Value], Value]:
    def lower(b: Builder, sequence: Value) -> Value:
        def test(of: Type) -> bool:
            return cls in map(values.class_of, (memory.item_type(b, of) or NEVER).members)

        return _asks(test)(b, sequence)

    return lower


hides, may_hide = _may_hold(LazyCard), _may_hold(HiddenCard)


def holds_only(b: Builder, sequence: Value, cls: Value) -> Value:
    held = memory.item_type(b, sequence.type) or NEVER
    wanted = known(b, cls)
    return values.boolean(int(all(values.class_of(each) is wanted for each in held.members)))


def holds_nothing(b: Builder, sequence: Value) -> Value:
    return values.boolean(int(memory.item_type(b, sequence.type) == NEVER))


def is_packed(b: Builder, table: Value) -> Value:
    """Not for the exact engine, which reorders keys."""
    heap = memory.heap_of(table)
    key = memory.item_type(b, heap.field("_keys").read(b.instance))
    if b.inference.exact or not (isinstance(key, Member) and classes.is_small_enum(key.cls)):
        return values.boolean(0)
    heap.field("_packed").widen(INT)
    return values.boolean(1)


@values.per_member
def declared_fields(b: Builder, value: Value) -> Value:
    cls = values.class_of(value.type)
    if isinstance(value.type, Ref):
        return _names(b, generated.field_names(cls))
    return _names(b, getattr(cls, "_fields", None) if values.is_tuple(value.type) else None)


def shown_fields(b: Builder, value: Value) -> Value:
    owner, found = classes.lookup(values.class_of(value.type), "__repr__")
    if attrs_classes.is_declared(owner) and generated.is_generated(found):
        return _names(b, attrs_classes.shown_fields(owner))
    if not (dataclasses.is_dataclass(owner) and hasattr(found, "__wrapped__")):
        return NOTHING
    return _names(b, [each.name for each in dataclasses.fields(owner) if each.repr])


def stored_fields(b: Builder, value: Value) -> Value:
    heap = memory.heap_of(value)
    heap.keys.read(b.instance)
    heap.field_count.read(b.instance)
    return _names(b, sorted(heap.fields.keys() - {INNER_LIST}))


def digested_fields(b: Builder, value: Value) -> Value:
    cls = values.class_of(value.type)
    names = classes.compared_fields(cls, "__eq__")
    by_equality = names is not None and (b.inference.exact or classes.is_frozen(cls))
    return _names(b, sorted(names or ()) if by_equality else None)


def compared(b: Builder, value: Value, operation: Value) -> Value:
    names = classes.compared_fields(values.class_of(value.type), known(b, operation))
    return NOTHING if names is None else comparisons.fields_of(b, value, names)


lasting = memory.materialised


def drive(b: Builder, generator: Value, consumer: Value) -> Value:
    def consume(item: Value) -> Value:
        return b.call(consumer, CallArguments([item]))

    return iteration.consume(b, generator, consume, [])


def may_catch(b: Builder, generator: Value) -> Value:
    def test(of: Type) -> bool:
        assert isinstance(of, Struct)
        scope = of.tag.routine.scope
        nodes = own_nodes(scope.body) if of.tag.routine.is_users else []
        return any(isinstance(n, ast.Try | ast.YieldFrom) and yields_in(n) for n in nodes)

    return _asks(test)(b, generator)


def suspend(b: Builder, coroutine: Value) -> None:
    b.instance.returns.widen(NOTHING.type)
    b.emit(Op.YIELD, detail=memory.heap_of(coroutine))


def source_of(b: Builder, generator: Value) -> Value:
    assert isinstance(generator.type, Struct)
    return values.parts(generator)[0] if generator.type.tag.routine.scope.keeps_length else NOTHING


def raw(b: Builder, op: Value, *operands: Value) -> Value:
    return values.integer(b.op(Op[known(b, op).upper()], *(each.words[0] for each in operands)))


def pick(b: Builder, test: Value, yes: Value, no: Value) -> Value:
    return values.pick(b, operators.truth(b, test), yes, no)


def word_of(b: Builder, value: Value) -> Value:
    [word] = value.words
    return values.integer(b.op(Op.ADDRESS, word) if isinstance(value.type, Ref) else word)


def typed_like(b: Builder, model: Value, word: Value) -> Value:
    return Value(model.type, (b.op(Op.ADDRESS, word.words[0], pointer=model.type.pointers[0]),))


@values.per_member
def to_float(b: Builder, value: Value) -> Value:
    if not arithmetic.is_number(value := enums.decayed(b, value)):
        return attributes.call_special(b, value, "__float__")
    return values.real(arithmetic.as_float(b, value))


def truncated(b: Builder, number: Value) -> Value:
    return values.integer(b.op(Op.TO_INT, number.words[0]))


def c_math(b: Builder, name: Value, *operands: Value) -> Value:
    words = [each.words[0] for each in operands]
    return values.real(b.op(Op.MATH, *words, detail=known(b, name)))


def same(b: Builder, left: Value, right: Value) -> Value:
    return values.boolean(comparisons.same(b, left, right))


def host(b: Builder, function: Value, result: Value, *given: Value) -> Value:
    return texts.host(b, known(b, function), known(b, result), given)


def record(b: Builder, key: Value, figure: Value) -> None:
    if b.is_recording:
        b.emit(Op.RECORD, [*key.words, *figure.words])


def poll(b: Builder, is_due: Value) -> None:
    b.emit(Op.POLL, () if b.inference.exact else is_due.words)


def give_up(b: Builder, what: Value) -> None:
    raise b.stop(Cause.BEYOND, known(b, what))


def refuse(b: Builder, construct: Value, remedy: Value) -> None:
    raise b.refuse(known(b, construct), known(b, remedy))


def note_set_order(b: Builder) -> Value:
    if b.place:
        b.program.notes.differences.add((Difference.SET_ORDER, b.place))
    return NOTHING


def note_copy(b: Builder, value: Value) -> Value:
    kinds = (values.class_of(member) for member in leaves(value.type))
    if b.place and any(issubclass(kind, (random.Random, *STAND_INS)) for kind in kinds):
        b.program.notes.differences.add((Difference.GENERATOR_COPY, b.place))
    return NOTHING


def load(b: Builder, bits: Value, address: Value, position: Value) -> Value:
    return values.integer(b.op(Op.LOAD, *address.words, *position.words, detail=known(b, bits)))


def store(b: Builder, bits: Value, address: Value, position: Value, word: Value) -> None:
    b.emit(Op.STORE, [*address.words, *position.words, *word.words], detail=known(b, bits))


def copy_words(b: Builder, target: Value, source: Value, count: Value) -> None:
    b.emit(Op.COPY, [*target.words, *source.words, *count.words])


def same_blocks(b: Builder, left: Value, right: Value) -> Value:
    return values.boolean(b.op(Op.SAME_BLOCKS, *left.words, *right.words))


def get_context(b: Builder, name: Value) -> Value:
    return values.integer(b.op(Op.GET_CONTEXT, detail=known(b, name)))


def set_context(b: Builder, name: Value, word: Value) -> None:
    b.emit(Op.SET_CONTEXT, word.words, detail=known(b, name))


def save_registers(b: Builder, address: Value) -> Value:
    return values.boolean(b.op(Op.SAVE_REGISTERS, *address.words))


def resume(b: Builder, address: Value) -> None:
    b.emit(Op.RESUME, address.words)


def step(b: Builder) -> Value:
    return values.integer(b.op(Op.STEP))


def call_kernel(b: Builder, *given: Value) -> Value:
    return values.integer(b.op(Op.KERNEL, *(each.words[0] for each in given)))


def vector(b: Builder, name: Value, *given: Value) -> Value:
    words = [each.words[0] for each in given]
    return values.integer(b.op(Op.VECTOR, *words, detail=known(b, name)))
