"""Emits the markers that show `ir/observations.py` and `ir/symmetry.py` how cards are used."""

from collections.abc import Callable
from typing import Any

from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.ir.model import HostCall, Register, Slot, Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.symmetry import RANGE_BITS
from oddsmith.compiler.ir.types import BOOL, INT, Member, Ref, Scalar, Struct, Union
from oddsmith.compiler.shortcuts import Shortcut, is_on


def _is_marking(b: Builder) -> bool:
    return b.inference.exact and is_on(Shortcut.VALUE_CLASSES)


def unseen(b: Builder, word: Word) -> Word:
    if isinstance(word, Register) and _is_marking(b):
        return b.op(Op.UNSEEN, word, pointer=word.pointer)
    return word


def simplest(b: Builder, value: Value) -> Value:
    of = value.type
    if not _is_marking(b) or not of.size:
        return value
    if isinstance(of, Union):
        return b.coerce(values.dispatch(b, value, lambda one: simplest(b, one)), of)
    if isinstance(of, Struct) and values.is_tuple(of):
        return values.struct(b, of.tag, [simplest(b, part) for part in values.parts(value)])
    if isinstance(of, Scalar | Member):
        return Value(of, (b.op(Op.SIMPLEST, *value.words, detail=of),))
    return value


def can_stand_for(b: Builder, kept: Value, card: Value) -> Value:
    alike: Word = 1
    for x, y in zip(kept.words, card.words):  # Their types differ only in a pass that is stale.
        alike = b.op(Op.AND, alike, b.op(Op.EQ, unseen(b, x), unseen(b, y)))
    if not _is_marking(b) or not any(isinstance(each, Ref) for each in card.type.members):
        return values.boolean(alike)
    by_fields = values.dispatch_all(b, [kept, card], lambda two: _have_like_fields(b, *two))
    return values.boolean(b.op(Op.OR, alike, *by_fields.words))


def _have_like_fields(b: Builder, kept: Value, card: Value) -> Value:
    if kept.type != card.type or not isinstance(card.type, Ref) or card.type.heap.is_sequence:
        return values.boolean(0)
    heap = memory.heap_of(card)
    heap.field_count.read(b.instance)
    alike = b.op(Op.MERGEABLE, *card.words, detail=heap)
    for name, cell in list(heap.fields.items()):
        for number, pointer in enumerate(cell.read(b.instance).pointers):
            slot = Slot(heap, name, number)
            held = [
                b.op(Op.GET, *each.words, detail=slot, pointer=pointer) for each in (kept, card)
            ]
            classes = [b.op(Op.FIELD_CLASS, word, detail=slot, pointer=pointer) for word in held]
            alike = b.op(Op.AND, alike, b.op(Op.EQ, *classes))
    return values.boolean(alike)


def derived(
    b: Builder,
    function: Callable[[int, int], int],
    lower: Callable[[Value, Value], Value],
    left: Value,
    right: Value,
) -> Value:
    """Lower `function` of two numbers, which may take many instructions, as one observation."""
    varies = isinstance(left.words[0], Register) if left.type is right.type is INT else False
    if not (varies and _is_marking(b) and b.frame.is_users):
        return lower(left, right)
    result = lower(values.integer(unseen(b, *left.words)), right)
    operands = *result.words, *left.words, *right.words
    return values.integer(b.op(Op.DERIVED, *operands, detail=HostCall(function, (INT, INT), INT)))


def key_for(b: Builder, table: Value, key: Value, function: Callable[[Any, Any], Any]) -> Value:
    """`key`, which is only used for `function(table, key)`."""
    is_table = _is_marking(b) and b.frame.is_users and isinstance(table.type, Ref)
    if is_table and isinstance(key.type, Scalar | Member) and isinstance(key.words[0], Register):
        detail = HostCall(function, (key.type,), BOOL)
        return Value(key.type, (b.op(Op.LOOK_UP, *key.words, *table.words, detail=detail),))
    return key


def begin_kinds(b: Builder, kinds: Value) -> Value:
    start, stop, step = kinds.words
    fits = b.op(Op.AND, b.op(Op.ULT, start, stop), b.op(Op.ULT, stop, 1 << RANGE_BITS))
    packed = b.op(Op.OR, start, b.op(Op.SHL, stop, RANGE_BITS))
    # Any other range counts as one of no kinds, so that none is renamed.
    bounds = b.op(Op.SELECT, b.op(Op.AND, fits, b.op(Op.EQ, step, 1)), packed, 1)
    b.emit(Op.BEGIN_KINDS, [bounds], detail=(number := id(b.new_site("kinds"))))
    return values.integer(number)


def as_kind(b: Builder, item: Value, number: Value) -> Value:
    return values.integer(b.op(Op.KIND, *item.words, detail=values.known(b, number)))


def end_kinds(b: Builder, is_whole: Value, number: Value) -> None:
    b.emit(Op.END_KINDS, is_whole.words, detail=values.known(b, number))
