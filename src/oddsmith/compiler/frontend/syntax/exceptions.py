"""Lowers `raise`, `assert`, `try` and `with`.

Whatever a `try` calls is inlined, so each `raise` knows its handler while compiling, and is a jump
to it. The exception object is made only if the handler reads it. With no handler the trial stops,
and CPython runs it again for the traceback.
"""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeGuard

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import classes, print_only
from oddsmith.compiler.frontend.analysis.scopes import own_nodes, yields_in
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, Handler, Label, LoopLabels, Unreachable
from oddsmith.compiler.frontend.operations import attributes, operators, variables
from oddsmith.compiler.frontend.syntax import assignments, expressions
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.runtime.errors import Error


def raise_statement(b: Builder, node: ast.Raise) -> None:
    if node.exc is None:
        if not b.frame.handling:
            raise b.stop(Cause.RAISED, "an exception")
        raise _raise_value(b, b.frame.handling[-1])
    made = node.exc if isinstance(node.exc, ast.Call) else None
    named = made.func if made else node.exc
    error = values.known(b, b.evaluate(named)) if _is_dotted(named) else None
    if not _is_error(error):
        raise _raise_value(b, b.evaluate(node.exc))
    handler = b.handler_of(error)
    is_wanted = handler and handler.is_read and (made or b.frame.is_users)
    if is_wanted or (handler and classes.method(error, "__init__") is not Error.__init__):
        raise _raise_value(b, b.evaluate(node.exc))
    for argument in made.args if made and handler else ():
        expressions.discard(b, argument)
    raise b.fail(error)


def assert_statement(b: Builder, node: ast.Assert) -> None:
    holds, handler = expressions.test(b, node.test), b.handler_of(AssertionError)
    if not handler:
        b.require(holds, AssertionError)
        return

    def fail() -> Value:
        if node.msg and not handler.is_read:
            expressions.discard(b, node.msg)
        message = [b.evaluate(node.msg)] if node.msg and handler.is_read else []
        raise b.fail(AssertionError, b.run(AssertionError, *message))

    b.either(holds, lambda: NOTHING, fail)


def _is_dotted(node: ast.expr) -> bool:
    return _is_dotted(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def _is_error(thing: object) -> TypeGuard[type[BaseException]]:
    return isinstance(thing, type) and issubclass(thing, BaseException)


def _raise_value(b: Builder, raised: Value) -> Unreachable:
    def lower(one: Value) -> Value:
        if _is_error(known := values.known(b, one)):
            one = b.run(known)
        cls = values.class_of(one.type)
        raise b.fail(cls, one) if _is_error(cls) else b.fail(TypeError)

    values.dispatch(b, raised, lower)
    return Unreachable()


def try_statement(b: Builder, node: ast.Try) -> None:
    if not node.finalbody:
        _try(b, node)
    elif yields_in(node):
        raise b.refuse("`finally` around a `yield`", "put its lines after the `try`")
    else:
        done = b.label()
        _finally(b, done, partial(_try, b, node), partial(b.execute, node.finalbody))
        b.arrive(done, variables.live_after(b, node))


def _try(b: Builder, node: ast.Try) -> None:
    done = b.label()
    handlers = [Handler(_caught(b, each), b.label(), _is_read(each)) for each in node.handlers]

    def guarded() -> None:
        with b.handled_by(handlers):
            b.execute(node.body)
        b.execute(node.orelse)

    b.attempt(done, guarded)
    for clause, handler in zip(node.handlers, handlers):
        b.attempt(done, partial(_handle, b, clause, handler.label))
    b.arrive(done, None if node.finalbody else variables.live_after(b, node))


def _finally(b: Builder, done: Label, body: Callable[[], None], last: Callable[[], None]) -> None:
    """Lower `body`, with a copy of `last` on each way out: return, break, continue or handler.

    An uncaught error ends the trial, and needs none.
    """
    frame = b.frame
    outer = frame.exit, frame.loops, frame.handlers
    detours: dict[Label, Label] = {}

    def by_detour(way: Label) -> Label:
        return detours.setdefault(way, b.label())

    around = [handler for each in frame.chain()[::-1] for handler in each.handlers]
    frame.handlers = [each._replace(label=by_detour(each.label)) for each in around]
    frame.loops = [
        LoopLabels(by_detour(each.again), by_detour(each.done)) for each in frame.loops[-1:]
    ]
    frame.exit = by_detour(frame.exit)
    try:
        b.attempt(by_detour(done), body)
    finally:
        frame.exit, frame.loops, frame.handlers = outer

    def onward(detour: Label) -> Value:
        carried = b.arrive(detour)
        with b.at(b.new_site("finally"), frame):
            last()
        return carried

    for way, detour in detours.items():
        b.attempt(way, partial(onward, detour))


def with_statement(b: Builder, node: ast.With) -> None:
    if yields_in(node):
        raise b.refuse("`with` around a `yield`", "put the `yield` after the block")
    _within(b, node, node.items)


def _within(b: Builder, node: ast.With, items: Sequence[ast.withitem]) -> None:
    """Lower a `with` by its items, the first outermost."""
    if not items:
        b.execute(node.body)
        return
    manager, target = b.evaluate(items[0].context_expr), items[0].optional_vars
    entered = attributes.call_special(b, manager, "__enter__")
    failed, done = Handler((BaseException,), b.label(), True), b.label()

    def body() -> None:
        with b.handled_by([failed]):
            if target:
                assignments.assign(b, target, entered)
            _within(b, node, items[1:])

    def leave(*details: Value) -> Value:
        b.frame.node, b.frame.line = node, node.lineno
        return attributes.call_special(b, manager, "__exit__", *details)

    def unless_suppressed() -> None:
        error = b.arrive(failed.label)
        answer = leave(b.run(type, error), error, values.static(_Traceback))
        if b.leave_if(operators.truth(b, answer), done):
            raise _raise_value(b, error)
        raise Unreachable

    def tidy() -> None:
        leave(NOTHING, NOTHING, NOTHING)

    _finally(b, done, body, tidy)
    b.attempt(done, unless_suppressed)
    b.arrive(done, variables.live_after(b, node) if items is node.items else None)


class _Traceback:
    """Stands for the last argument of `__exit__`."""


def _is_read(clause: ast.ExceptHandler) -> bool:
    """Whether the clause needs the exception object: to raise it again, or not just to print."""
    raises = [n for n in own_nodes(clause.body) if isinstance(n, ast.Raise) and n.exc is None]
    return bool(raises or (clause.name and not print_only.is_only_printed(clause, clause.name)))


def _handle(b: Builder, clause: ast.ExceptHandler, label: Label) -> None:
    error, handling = b.arrive(label), b.frame.handling
    if clause.name:
        variables.store(b, clause.name, error)
    handling.append(error)
    try:
        b.execute(clause.body)
    finally:
        handling.pop()


def _caught(b: Builder, clause: ast.ExceptHandler) -> tuple[type, ...]:
    if clause.type is None:
        return (BaseException,)
    caught = values.known(b, b.evaluate(clause.type))
    caught = caught if isinstance(caught, tuple) else (caught,)
    if not all(isinstance(each, type) for each in caught):
        raise b.refuse("an `except` whose class varies", "name the class")
    return tuple(caught)
