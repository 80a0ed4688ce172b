"""Loops. Every `for` runs a generator, which is inlined with the loop's body at its `yield`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from oddsmith.compiler.frontend import (
    assignments,
    attributes,
    calls,
    displays,
    exact_mode,
    expressions,
    generators,
    statements,
    subscripts,
    values,
    variables,
)
from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.analysis.scopes import assigned_in, own_nodes, yields_in
from oddsmith.compiler.frontend.frames import (
    NOTHING,
    Consumer,
    Generator,
    LoopLabels,
    Unreachable,
    Variable,
)
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import Struct, Union
from oddsmith.compiler.runtime import dicts, iterators

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.builder import Builder

_LONGEST_UNROLLED = 4


def while_statement(b: Builder, node: ast.While) -> None:
    frame, exhausted, done = b.frame, b.label(), b.label()
    at_head = frame.routine.scope.liveness.at_head[node]
    variables.keep_only(b, at_head)

    def body() -> None:
        expressions.proceed_if(b, node.test, True, exhausted)
        if frame.is_users or frame.consumer:
            b.poll()
        if frame.is_users and b.inference.exact:
            exact_mode.rest_at_times(b)
        again = b.label()
        with _inside(b, LoopLabels(again, done)):
            b.attempt(again, lambda: statements.block(b, node.body))
        b.arrive(again, variables.is_needed(b, at_head))

    b.loop(_set_in(b, node), body)
    b.follow(exhausted, done, lambda: statements.block(b, node.orelse))
    b.arrive(done, statements.live_after(b, node))


def for_statement(b: Builder, node: ast.For) -> None:
    source = expressions.evaluate(b, node.iter)
    frame, done = b.frame, b.label()
    at_head = frame.routine.scope.liveness.at_head[node]
    variables.keep_only(b, at_head)

    def body(item: Value) -> None:
        again = b.label()

        def once() -> None:
            frame.node, frame.line = node, node.lineno
            assignments.assign(b, node.target, item)
            statements.block(b, node.body)

        with _inside(b, LoopLabels(again, done)):
            b.attempt(again, once)
        b.arrive(again, variables.is_needed(b, at_head))

    def whole() -> None:
        if _unrolls(b, source):
            for part in values.parts(source):
                body(part)
        elif frame.is_users and (names := _attribute_names(b, node, source)) is not None:
            for name in names:
                body(_entry(b, source, name))
        elif b.inference.exact and frame.is_users:
            with exact_mode.as_a_tally(b, node, source) as unordered:
                consume(b, unordered, body, _set_in(b, node))
        else:
            consume(b, source, body, _set_in(b, node))
        statements.block(b, node.orelse)

    b.attempt(done, whole)
    b.arrive(done, statements.live_after(b, node))


def _unrolls(b: Builder, source: Value) -> bool:
    """The runtime relies on this to walk a tuple with each part in its own type."""
    if not values.is_tuple(source.type):
        return False
    if not (b.frame.is_users or b.frame.consumer):
        return True
    kinds = [part.type for part in values.parts(source)]
    return len(kinds) <= 1 or (len(kinds) <= _LONGEST_UNROLLED and len(set(kinds)) > 1)


def _attribute_names(b: Builder, node: ast.For, source: Value) -> tuple[str, ...] | None:
    """The keys of a dict that a loop turns into attributes, which must be known while compiling."""
    if values.class_of(source.type) not in (dict, dicts.DictItems):
        return None
    if not any(isinstance(n, ast.Name) and n.id == "setattr" for n in own_nodes(node.body)):
        return None
    table = values.parts(source)[0] if isinstance(source.type, Struct) else source
    return displays.record_keys(b, table)


def _entry(b: Builder, source: Value, name: str) -> Value:
    key = values.literal(b, name)
    if not isinstance(source.type, Struct):
        return key
    return values.record(b, tuple, [key, subscripts.get(b, values.parts(source)[0], key)])


def leave(b: Builder, node: ast.Break | ast.Continue) -> None:
    loop = b.frame.loops[-1]
    b.goto(loop.again if isinstance(node, ast.Continue) else loop.done)
    raise Unreachable


@contextmanager
def _inside(b: Builder, loop: LoopLabels) -> Iterator[None]:
    loops = b.frame.loops
    loops.append(loop)
    try:
        yield
    finally:
        loops.pop()


def _set_in(b: Builder, node: ast.stmt) -> list[Variable]:
    """The variables that a loop is expected to change. Any others cost one more pass."""
    frame = b.frame
    own = [(frame.site, name) for name in sorted(assigned_in(node) - frame.routine.scope.boxed)]
    return [*own, *frame.consumer_sets] if yields_in(node) else own


def consume(b: Builder, source: Value, body: Consumer, sets: Sequence[Variable]) -> Value:
    """Lower `body`, in the current frame, for each item of `source`. Gives what that returns."""
    if isinstance(source.type, Union):
        return values.dispatch(b, source, lambda one: consume(b, one, body, sets))
    if isinstance(source.type, Struct) and isinstance(source.type.tag, Generator):
        frame = b.frame
        if calls.is_running(b, source.type.tag.routine):
            return consume(b, generators.lasting(b, source), body, sets)

        def consumer(item: Value) -> Value | None:
            with b.at(b.new_site("yield"), frame):
                return body(item)

        return calls.inline(b, source.type.tag.routine, values.parts(source), consumer, sets)
    return consume(b, _iterator(b, source), body, sets)


def _iterator(b: Builder, source: Value) -> Value:
    cls = values.class_of(source.type)
    if classes.method(cls, "__iter__"):
        return values.dispatch(b, calls.special(b, source, "__iter__"), lambda it: _driven(b, it))
    if classes.method(cls, "__getitem__"):
        return calls.run(b, iterators.by_index, source)
    raise attributes.missing(b, cls, "__iter__", TypeError)


def _driven(b: Builder, iterator: Value) -> Value:
    if isinstance(iterator.type, Struct) and isinstance(iterator.type.tag, Generator):
        return iterator
    return calls.run(b, iterators.drain, iterator)


def yield_value(b: Builder, value: Value) -> Value:
    assert b.frame.consumer
    return b.frame.consumer(value) or NOTHING


def yield_from(b: Builder, source: Value) -> Value:
    if isinstance(source.type, Union):
        return values.dispatch(b, source, lambda one: yield_from(b, one))
    tag = source.type.tag if isinstance(source.type, Struct) else None
    if isinstance(tag, Generator) and calls.is_running(b, tag.routine):
        source = generators.lasting(b, source)
    if values.class_of(source.type) is iterators.Coroutine:
        source = calls.run(b, iterators.delegated, source)
    return consume(b, source, lambda item: yield_value(b, item), b.frame.consumer_sets)
