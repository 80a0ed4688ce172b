"""Induction-variable analysis: recognises a counted loop, whether it is a `for` or a `while`."""

import ast
from dataclasses import dataclass

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.reports import without_progress_bar

_CLOCKS = {"time", "perf_counter", "monotonic", "process_time", "now"}


@dataclass(frozen=True)
class LoopCount:
    limit: ast.expr | None  # None for a loop that runs until it is interrupted.
    counters: frozenset[str]  # The variables that number the passes.
    start: ast.expr | None = None  # A `for` loop's first number.
    stop: ast.stmt | None = None  # The `if …: break` that ends the loop, if that is how.


def count_of(loop: syntax.LoopNode) -> LoopCount | None:
    """None if what happens in a pass can end the loop, as it does in a game."""
    exits, steps = _exits(loop.body), frozenset(_steps(loop.body))
    if isinstance(loop, ast.For):
        bounds = _bounds(without_progress_bar(loop.iter))
        if exits or not bounds or not isinstance(loop.target, ast.Name):
            return None
        return LoopCount(bounds[1], steps | {loop.target.id}, bounds[0])
    test, stop = loop.test, None
    is_timed = not _CLOCKS.isdisjoint(map(syntax.called_name, syntax.walk([test])))
    if is_timed or constants.value_of(test) in (True, 1):
        if not exits:
            return LoopCount(None, steps)
        if stops := [s for s in loop.body if isinstance(s, ast.If) and s.body[-1:] == exits]:
            test, stop, exits = stops[0].test, stops[0], []
    limit = None if exits else _limit(test, loop)
    return LoopCount(limit, steps, None, stop) if limit else None


def _bounds(iterable: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """For a `range` or its like: the first value, and an expression for roughly the trip count."""
    zero, name = syntax.expression("0", iterable), syntax.called_name(iterable)
    match iterable:
        case ast.Call(args=[limit]) if name in ("range", "arange"):
            return zero, limit
        case ast.Call(args=[start, limit, *step]) if name in ("range", "arange"):
            by = constants.value_of(step[0]) if step else 1
            return (start, limit) if by == 1 else (start, start) if by == -1 else None
        case ast.Call(args=[ast.Constant(), limit]) if name == "repeat":
            return zero, limit
    return None


def step_of(statement: ast.stmt) -> tuple[str, int] | None:
    """For `done += 1` and `left = left - 1`: the variable, and the step."""
    match statement:
        case ast.AugAssign(target=target, op=op, value=ast.Constant(value=1)):
            pass
        case ast.Assign(
            targets=[target], value=ast.BinOp(left=left, op=op, right=ast.Constant(value=1))
        ) if syntax.same(left, target):
            pass
        case _:
            return None
    is_step = isinstance(op, ast.Add | ast.Sub)
    return (ast.unparse(target), 1 if isinstance(op, ast.Add) else -1) if is_step else None


def _steps(body: list[ast.stmt]) -> set[str]:
    """The basic induction variables: those that move by one in every pass, and in no other way."""
    found = set()
    for statement in body:
        if (step := step_of(statement)) and step[0].isidentifier():
            others = [each for each in body if each is not statement]
            found |= {step[0]} - syntax.bound_in(others)
        if any(isinstance(each, ast.Continue) for each in jumps([statement])):
            break
    return found


def _limit(test: ast.expr, loop: syntax.LoopNode) -> ast.expr | None:
    """The trip count of a `while`: the invariant side of its test, or the counter if it counts
    down.
    """
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
    changed = {ast.unparse(n) for n in syntax.walk(loop.body) if _is_stored(n)}
    methods = syntax.find(loop.body, ast.Attribute)
    changed |= {ast.unparse(each.value) for each in methods if each.attr == "append"}
    moving = [{ast.unparse(n) for n in syntax.walk([side])} & changed for side in sides]
    if len(sides) > 2 or sum(map(bool, moving)) != 1:
        return None
    counters = set().union(*moving)
    directions = set()
    for statement in syntax.flattened(loop.body):
        stored = {ast.unparse(n) for n in syntax.walk(syntax.header_of(statement)) if _is_stored(n)}
        if stored & counters:
            directions.add((step_of(statement) or ("", 0))[1])
    if not directions <= {1} and directions != {-1}:
        return None
    if directions == {-1}:
        return next(side for side, names in zip(sides, moving) if names)
    return next((side for side, names in zip(sides, moving) if not names), None)


def _is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _exits(body: list[ast.stmt]) -> list[ast.stmt]:
    returns = [each for each in syntax.flattened(body) if isinstance(each, ast.Return)]
    return [*returns, *(each for each in jumps(body) if isinstance(each, ast.Break))]


def jumps(body: list[ast.stmt]) -> list[ast.stmt]:
    """The `break`s and `continue`s of the loop that has this body."""
    found: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Break | ast.Continue):
            found.append(statement)
        elif isinstance(statement, syntax.LoopNode):
            found += jumps(statement.orelse)
        elif syntax.is_compound(statement):
            found += [each for block in syntax.blocks_of(statement) for each in jumps(block)]
    return found
