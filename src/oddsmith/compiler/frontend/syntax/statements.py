"""Lowers statements. It handles the simple ones, and hands the others to their own modules."""

import ast
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.contract import Cause, Unsupported
from oddsmith.compiler.frontend.analysis.source import import_helper
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments, Unreachable
from oddsmith.compiler.frontend.modes import coverage
from oddsmith.compiler.frontend.operations import variables
from oddsmith.compiler.frontend.syntax import (
    assignments,
    exceptions,
    expressions,
    local_classes,
    loops,
    patterns,
)
from oddsmith.compiler.ir.model import Value

_REFUSALS: dict[type, tuple[str, str]] = {
    ast.AsyncFunctionDef: ("an `async` function", "write a plain one"),
    ast.TryStar: ("`except*`", "use a plain `except`"),
}


def block(b: Builder, body: list[ast.stmt]) -> None:
    """Lower statements in order, and drop each variable after its last use."""
    frame = b.frame
    live_after = frame.routine.scope.liveness.after
    for node in body:
        frame.node, frame.line = node, node.lineno
        try:
            _lower(b, node)
        except Unsupported as refusal:
            refusal.place = refusal.place or b.place
            if not frame.is_users:
                raise
            # Other paths are still lowered: what they show may make this one compile.
            b.note_refusal(refusal)
            raise b.stop(Cause.BEYOND, refusal.construct) from None
        variables.keep_only(b, live_after[node])


def _lower(b: Builder, node: ast.stmt) -> None:
    match node:
        case _ if lower := _LOWERINGS.get(type(node)):
            lower(b, node)
        case ast.Expr():
            expressions.discard(b, node.value)
        case ast.Assign():
            assignments.assign_all(b, node.targets, b.evaluate(node.value))
        case ast.AnnAssign():
            if node.value:
                assignments.assign(b, node.target, b.evaluate(node.value))
        case ast.Delete():
            for target in node.targets:
                assignments.delete(b, target)
        case ast.Return():
            b.goto(b.frame.exit, b.evaluate(node.value) if node.value else NOTHING)
            raise Unreachable
        case ast.Pass() | ast.Global() | ast.Nonlocal():
            pass
        case _:
            other = f"`{ast.unparse(node).split()[0]}`", "use a simpler statement"
            raise b.refuse(*_REFUSALS.get(type(node), other))


def _if(b: Builder, node: ast.If) -> None:
    if not b.frame.is_users and not isinstance(node.test, ast.BoolOp | ast.UnaryOp):
        _runtime_if(b, node)
        return
    coverage.watch(b, node)
    otherwise, done = b.label(), b.label()

    def then() -> None:
        expressions.proceed_if(b, node.test, True, otherwise)
        block(b, node.body)

    is_switch = b.frame.is_users and _is_switch(node.test)
    b.switches += is_switch
    try:
        b.attempt(done, then)
        b.follow(otherwise, done, lambda: block(b, node.orelse))
    finally:
        b.switches -= is_switch
    b.arrive(done, variables.live_after(b, node))


def _runtime_if(b: Builder, node: ast.If) -> None:
    """Most of the runtime's tests are of types, and then need no labels."""
    truth = expressions.test(b, node.test)
    if isinstance(truth, int):
        block(b, node.body if truth else node.orelse)
        return
    otherwise, done = b.label(), b.label()
    b.leave_if(b.negate(truth), otherwise)
    b.attempt(done, lambda: block(b, node.body))
    b.follow(otherwise, done, lambda: block(b, node.orelse))
    b.arrive(done, variables.live_after(b, node))


def _is_switch(test: ast.expr) -> bool:
    """Whether a test reads like a setting, as in `if self.verbose` or `if mode == "human"`.

    Code behind one need not compile: see `Builder.note_refusal`.
    """
    match test:
        case ast.UnaryOp(ast.Not(), inner) | ast.Compare(
            inner, [_], [ast.Constant(bool() | str())]
        ):
            return _is_switch(inner)
        case ast.BoolOp(ast.And(), parts):
            return any(map(_is_switch, parts))
    return isinstance(test, ast.Name | ast.Attribute)


def _define(b: Builder, node: ast.FunctionDef) -> None:
    decorators = [b.evaluate(each) for each in node.decorator_list]
    function: Value = variables.closure(b, node)
    for decorator in reversed(decorators):
        function = b.call(decorator, CallArguments([function]))
    variables.store(b, node.name, function)


def _import(b: Builder, node: ast.Import | ast.ImportFrom) -> None:
    package = b.frame.routine.home.__globals__.get("__package__")
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        try:
            if isinstance(node, ast.ImportFrom):
                module = import_helper("." * node.level + (node.module or ""), package)
                found = getattr(module, alias.name)
            else:
                found = import_helper(alias.name)
                found = found if alias.asname else import_helper(name)
        except Exception:
            raise b.refuse(
                f"importing {alias.name} here", "move it to the top of the file"
            ) from None
        variables.store(b, name, b.constant(found, name))


_LOWERINGS: dict[type, Callable[[Builder, Any], None]] = {
    ast.AugAssign: assignments.augment,
    ast.If: _if,
    ast.While: loops.while_statement,
    ast.For: loops.for_statement,
    ast.Break: loops.leave,
    ast.Continue: loops.leave,
    ast.Raise: exceptions.raise_statement,
    ast.Assert: exceptions.assert_statement,
    ast.Try: exceptions.try_statement,
    ast.With: exceptions.with_statement,
    ast.Match: patterns.match_statement,
    ast.FunctionDef: _define,
    ast.ClassDef: local_classes.class_statement,
    ast.Import: _import,
    ast.ImportFrom: _import,
}
