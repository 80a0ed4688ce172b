"""Lowers `while` and `for` statements.

A `for` inlines a generator (`operations/iteration.py`), or is unrolled over a tuple in registers.
"""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from oddsmith.compiler.frontend.analysis.scopes import assigned_in, own_nodes, yields_in
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import LoopLabels, Unreachable, Variable
from oddsmith.compiler.frontend.modes import exact_mode, face_down
from oddsmith.compiler.frontend.operations import containers, iteration, subscripts, variables
from oddsmith.compiler.frontend.syntax import assignments, expressions
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Struct
from oddsmith.compiler.runtime import dicts

_LONGEST_UNROLLED = 4


def while_statement(b: Builder, node: ast.While) -> None:
    frame, exhausted, done = b.frame, b.label(), b.label()
    at_head = frame.routine.scope.liveness.at_head[node]
    variables.keep_only(b, at_head)

    def body() -> None:
        expressions.proceed_if(b, node.test, True, exhausted)
        if frame.is_users or (frame.consumer and not frame.routine.has("polls_itself")):
            b.emit(Op.POLL)
        if frame.is_users and b.inference.exact:
            exact_mode.pause_if_long(b)
        again = b.label()
        with _inside(b, LoopLabels(again, done)):
            b.attempt(again, lambda: b.execute(node.body))
        b.arrive(again, variables.is_needed(b, at_head))

    b.loop(_set_in(b, node), body)
    b.follow(exhausted, done, lambda: b.execute(node.orelse))
    b.arrive(done, variables.live_after(b, node))


def for_statement(b: Builder, node: ast.For) -> None:
    source = b.evaluate(node.iter)
    frame, done = b.frame, b.label()
    at_head = frame.routine.scope.liveness.at_head[node]
    variables.keep_only(b, at_head)

    def body(item: Value) -> None:
        again = b.label()

        def once() -> None:
            frame.node, frame.line = node, node.lineno
            assignments.assign(b, node.target, item)
            b.execute(node.body)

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
            with (
                face_down.looping(b, node, source),
                exact_mode.as_reduction(b, node, source) as items,
            ):
                iteration.consume(b, items, body, _set_in(b, node))
        elif b.inference.game and frame.is_users:
            with face_down.looping(b, node, source) as items:
                iteration.consume(b, items, body, _set_in(b, node))
        else:
            iteration.consume(b, source, body, _set_in(b, node))
        b.execute(node.orelse)

    b.attempt(done, whole)
    b.arrive(done, variables.live_after(b, node))


def _unrolls(b: Builder, source: Value) -> bool:
    """Whether to unroll.

    The runtime relies on it to walk a tuple with each part in its own type.
    """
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
    return containers.record_keys(b, table)


def _entry(b: Builder, source: Value, name: str) -> Value:
    key = values.literal(b, name)
    if not isinstance(source.type, Struct):
        return key
    return values.struct(b, tuple, [key, subscripts.get(b, values.parts(source)[0], key)])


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
