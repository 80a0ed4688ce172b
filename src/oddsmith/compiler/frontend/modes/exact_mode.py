"""What lowering does differently for a model that is to be solved: see `runtime/exact`.

Chance and the operations on lists are swapped for versions that branch, shuffle lazily and ignore
order where they can. The rest of the module is the primitives that those are written with.
"""

import ast
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.compiler.frontend.analysis import classes, generated
from oddsmith.compiler.frontend.analysis.reductions import reduction_in
from oddsmith.compiler.frontend.analysis.scopes import ComprehensionNode
from oddsmith.compiler.frontend.core import debug_names, memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments
from oddsmith.compiler.frontend.library.replacements import same_names
from oddsmith.compiler.frontend.operations import containers, marking
from oddsmith.compiler.ir.model import ORDER, DecisionInfo, Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    STR,
    UNBOUND,
    Member,
    Ref,
    Scalar,
    Static,
    Struct,
    Type,
    Union,
)
from oddsmith.compiler.runtime import (
    counters,
    digests,
    folds,
    hashing,
    iterators,
    primitives,
    sequences,
    sets,
    sorting,
)
from oddsmith.compiler.runtime.exact import chance, lazy_shuffle, unordered, views
from oddsmith.compiler.runtime.lists import List
from oddsmith.compiler.runtime.numpy import arrays
from oddsmith.rules import chance as rules_of_chance
from oddsmith.rules import stream

_BYTES_A_PASS = 1024  # What a pass of a loop counts for, beside the memory that it takes.
_NUMBERS = (int, float, np.generic)
WRONGLY_ASSUMED = "a wrong assumption, in "
_ASSUMED_TYPES = {
    "int": {INT},
    "whole": {INT, BOOL},
    "plain": {INT, BOOL, STR},
    "number": {INT, BOOL, FLOAT},
}
_OWN_FOLDER = str(Path(lazy_shuffle.__file__).parent)
_RULES_FOLDERS = tuple(str(Path(str(module.__file__)).parent) for module in (stream, arrays))

_EVERYWHERE: dict[Any, Any] = {
    primitives.item: unordered.look,
    primitives.peek: unordered.move,
    primitives.observe: unordered.observe,
    primitives.clone: unordered.duplicate,
    sequences.copy_into: unordered.copy_into,
    digests.item_at: unordered.look,
    digests.of_attributes: views.of_attributes,
    hashing.add_key: unordered.add_key,
    stream.unit: chance.unit,
    **same_names(rules_of_chance, chance, "choice deal shuffle tries weighted"),
}
# The runtime's own lists keep their order, so these are for the model's calls alone.
_IN_THE_RULES: dict[Any, Any] = {
    **same_names(sequences, unordered, "extend list_of push tuple_of"),
    **same_names(List, unordered, "clear remove sort"),
    **same_names(folds, unordered, "all_of any_of largest smallest total"),
    **same_names(sets, unordered, "frozenset_of set_of"),
    sequences.Sequence.__add__: unordered.joined,
    sequences.Sequence.__contains__: unordered.contains,
    sequences.Sequence.__getitem__: unordered.subscript,
    sequences.Sequence.count: unordered.count,
    List.__iadd__: unordered.add_in_place,
    List.extend: unordered.extend_in_place,
    counters.CounterDict.most_common: unordered.most_common,
    iterators.zipped: unordered.zipped,
    counters.counter_of: unordered.counter_of,
    sorting.sorted_in_place: unordered.sorted_list,
    sorting.sorted_list: unordered.sorted_list,
}
_EXTREMES: dict[Any, Any] = {folds.lesser: min, folds.greater: max}


def replacement_for(b: Builder, thing: Any) -> Any:
    file = b.frame.routine.scope.file
    if file.startswith(_OWN_FOLDER):
        return thing
    in_the_rules = b.frame.is_users or file.startswith(_RULES_FOLDERS)
    return (_IN_THE_RULES.get(thing) if in_the_rules else None) or _EVERYWHERE.get(thing, thing)


def marked_call(b: Builder, thing: Any, given: CallArguments) -> Value | None:
    """Lowers the calls of the model's that only observe an operand: see `ir/observations.py`."""
    if not b.frame.is_users or given.named or given.rest or len(given.positional) < 2:
        return None

    def lower(*operands: Value) -> Value:
        return b.inline(b.inference.routine_of(thing), list(operands), None, ())

    first, second, *others = given.positional
    if thing in _EXTREMES:
        if first.type is second.type is INT and isinstance(first.words[0], int):
            first, second = second, first
        return marking.derived(b, _EXTREMES[thing], lower, first, second)
    if thing is classes.method(dict, "get") and len(others) < 2:
        key = marking.key_for(b, first, second, operator.getitem)
        return lower(first, key, *others or [NOTHING])
    return None


@contextmanager
def as_reduction(b: Builder, loop: ast.For, source: Value) -> Iterator[Value]:
    """What a loop should run over: the items in any order, if the loop is a reduction."""
    frame = b.frame
    is_written = not isinstance(frame.routine.scope.node, ComprehensionNode)
    tally = reduction_in(frame.routine.scope, loop) if is_written and not b.catching else None
    if tally is None or b.inference.acts[loop].read(b.instance):
        yield source
        return
    found = b.run(unordered.in_any_order, source)
    items, reason = containers.unpacked(b, found, 2, None)
    frame.tallies.append((loop, tally.writes))
    try:
        yield items
    finally:
        frame.tallies.pop()
    for name, ways in tally.ways.items():
        if held := b.env.get((frame.site, name)):
            if "sum" in ways and any(held.type.pointers):  # `+=` on a list, which may have an alias
                b.inference.acts[loop].set(True)
            b.run(unordered.tallied, held, values.literal(b, min(ways)), reason)


def pause_if_long(b: Builder) -> None:
    """Pause a loop that has gone on for long with no chance in it, so that a cycle is found."""
    left = b.op(Op.SUB, b.op(Op.GET_CONTEXT, detail="crowded"), _BYTES_A_PASS)
    b.emit(Op.SET_CONTEXT, [left], detail="crowded")
    onward = b.label()
    b.leave_if(b.op(Op.LE, b.op(Op.GET_CONTEXT, detail="top"), left), onward)
    b.emit(Op.REST, [1], detail=debug_names.named_variables(b))
    b.goto(onward)
    b.arrive(onward)


def fork(b: Builder, count: Value) -> Value:
    return values.integer(b.op(Op.FORK, *count.words, detail=debug_names.named_variables(b)))


def decide_with_view(b: Builder, options: Value, seat: Value, sees: Value, name: Value) -> Value:
    """A choice with `sees`. Its branches come in the same order wherever the view is the same."""
    order, view = containers.unpacked(b, b.run(views.order_and_view, options, sees, name), 2, None)
    return decide_in_view(b, options, seat, sees, name, order, view)


def decide_in_view(
    b: Builder, options: Value, seat: Value, sees: Value, name: Value, order: Value, view: Value
) -> Value:
    # The explorer reads the view. The rest is held so that it can be shown.
    held = (word for each in (seat, name, view, order, options, sees) for word in each.words)
    detail = DecisionInfo(options, name, sees, debug_names.named_variables(b) | {" order": order})
    branch = b.op(Op.CHOOSE, memory.length(b, options), *held, detail=detail)
    return memory.get_item(b, order, branch)


def chooses(b: Builder) -> Value:
    return values.boolean(int(b.inference.chooses.read(b.instance)))


def guess(b: Builder) -> Value:
    """This site's switch while the engine has it on, or else 0: see `exact/unordered.py`."""
    site = b.new_site("guess")
    site.guess = site.guess or b.program.new_switch()
    switch = b.op(Op.LOAD, b.op(Op.GET_CONTEXT, detail="switches"), site.guess, detail=8)
    return values.integer(b.op(Op.SELECT, switch, site.guess, 0))


def get_order(b: Builder, sequence: Value) -> Value:
    return values.integer(memory.length(b, sequence, ORDER))


def set_order(b: Builder, sequence: Value, order: Value) -> None:
    memory.set_length(b, sequence, order.words[0], ORDER)


def interchangeable(b: Builder, sequence: Value) -> Value:
    """Whether a list's equal items are identical too, so that swapping two cannot be noticed."""

    def test(of: Type, seen: frozenset[type] = frozenset()) -> bool:
        cls = values.class_of(of)
        if isinstance(of, Union):
            numbers = [m for m in of.members if issubclass(values.class_of(m), _NUMBERS)]
            return len(numbers) < 2 and all(test(member, seen) for member in of.members)
        if any(classes.is_users_method(cls, name) for name in ("__eq__", "__lt__", "__gt__")):
            return False
        if isinstance(of, Struct):
            return values.is_tuple(of) and all(test(item, seen) for item in of.items)
        if isinstance(of, Ref) and cls not in seen and classes.is_frozen(cls):
            names = classes.compared_fields(cls, "__eq__") or []
            held: list[Callable[[Any], Type]] = [of.heap.field(name).read for name in names]
            of.heap.field_count.read(b.instance)
            others = [cell for name, cell in of.heap.fields.items() if name not in names]
            has_others = any(cell.read(b.instance) != UNBOUND for cell in others)
            every_field = names == generated.field_names(cls) and not has_others
            return every_field and all(test(read(b.instance), seen | {cls}) for read in held)
        return isinstance(of, Scalar | Member | Static)

    items = memory.item_type(b, sequence.type)
    return values.boolean(int(items is not None and test(items)))


def identical_words(b: Builder, left: Value, right: Value) -> Value:
    alike: Word = 1
    for x, y in zip(left.words, right.words):  # Their types differ only in a pass that is stale.
        alike = b.op(Op.AND, alike, b.op(Op.EQ, marking.unseen(b, x), marking.unseen(b, y)))
    return values.boolean(alike)


def words_before(b: Builder, left: Value, right: Value) -> Value:
    """An arbitrary total order, by the values' words."""
    before: Word = 0
    for x, y in reversed(list(zip(left.words, right.words))):
        x, y = marking.unseen(b, x), marking.unseen(b, y)
        before = b.op(Op.SELECT, b.op(Op.EQ, x, y), before, b.op(Op.LT, x, y))
    return values.boolean(before)


def keys_are_read(b: Builder, pairs: Value) -> Value:
    """Whether the first parts of a list's pairs ever matter. It is settled once all is lowered."""
    return values.boolean(
        b.op(Op.KEYS_ARE_READ, detail=memory.heap_of(memory.as_sequence(b, pairs)))
    )


def is_steady(b: Builder, value: Value) -> Value:
    """Whether this is a comprehension with no side effects, which may take items in any order."""
    if not (routine := values.generator_of(value.type)):
        return values.boolean(0)
    steady = isinstance(routine.scope.node, ComprehensionNode) and not b.catching
    return values.boolean(int(steady and not b.inference.acts[routine.scope].read(b.instance)))


def assume_that(b: Builder, value: Value, kind: Value, site: Value) -> Value:
    """Check what a rewrite has assumed of `value`. A failure is left in the code, to be found."""
    match name := values.known(b, kind):
        case "steady":
            holds = is_steady(b, value).words == (1,)
        case "constant":
            holds = values.known(b, value) is not values.UNKNOWN
        case _:
            holds = _ASSUMED_TYPES[name].issuperset(value.type.members)
    if not holds:
        b.emit(Op.CHECK, [0], detail=b.beyond(WRONGLY_ASSUMED + values.known(b, site)))
    return value


def steady_source(b: Builder, generator: Value) -> Value:
    return values.parts(generator)[0]


def with_source(b: Builder, generator: Value, source: Value) -> Value:
    assert isinstance(generator.type, Struct)
    return values.struct(b, generator.type.tag, [source, *values.parts(generator)[1:]])
