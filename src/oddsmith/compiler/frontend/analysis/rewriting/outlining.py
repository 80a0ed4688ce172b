"""Moves dice out into helpers of their own, which the exact engine then solves once each.

A *round* is a run of statements in a loop's body. The variables that it only adds to stay outside,
and it returns what it adds, so that one solution serves every value that they have. A test of one,
such as `min(attackers, 3)`, is made first and passed in. Both steps are exact for whole numbers.

A *repeat* is a loop or a sum whose passes are alike, and share nothing but the totals that they add
to. Its helper takes the number of passes first, and returns the totals. If the helper changes
nothing, the passes are independent, and the engine convolves the outcomes of one.

A helper that the engine cannot summarise counts as a failed assumption.
"""

import ast
from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.frontend.analysis.reductions import reduction_in
from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.rewriting.function import MANY, Function
from oddsmith.compiler.frontend.analysis.scopes import ComprehensionNode, Scope, assigned_in
from oddsmith.compiler.ir.summaries import REPEAT, ROUND

_COUNT = ".count"
_MOVABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While, ast.Pass)
_IMMOVABLE = (ast.NamedExpr, ast.Lambda, ast.Yield, ast.YieldFrom, ast.Await)


def outline_sums(function: Function) -> None:
    scope = function.analyse()
    shadowing = {n.id for n in ast.walk(function.node) if isinstance(n, ast.Name)} & function.bound

    def replace(node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef | ast.Try | ast.With):
            return None if node is function.node else node
        match node:
            case ast.Call(_, [items], []) if function.builtin(node) == "sum":
                made = trees.bare(items)
            case _:
                return None
        if not isinstance(made, ast.GeneratorExp) or not (site := function.site(REPEAT, node)):
            return None
        first = made.generators[0]
        parts = [made.elt, *first.ifs, *made.generators[1:]]
        if not (_counts_passes(function, first, parts) and _can_move(function, parts)):
            return None
        passes = trees.expression("f(n)", node, f=trees.constant(range, node), n=_COUNT)
        body = trees.replaced(node, {first.iter: passes})
        result = trees.statements("return x", node, x=trees.assumed("int", body, site))
        inputs = _inputs(function, result, shadowing - scope.globals) - {_COUNT}
        if not _are_at_hand(scope, inputs):
            return None
        return _call(function, site, result, {_COUNT: _length(first.iter)}, inputs)

    function.node = trees.rebuilt(function.node, replace)


def outline_repeats(function: Function) -> None:
    """Outer loops go first, so that what is within one is solved with it."""
    while found := next(_repeats(function, function.analyse()), None):
        function.replace(found)


def _repeats(function: Function, scope: Scope) -> Iterator[dict[Any, Any]]:
    for block in reversed(list(_blocks(function, scope, False))):
        for loop in block:
            if not (isinstance(loop, ast.For) and (site := function.site(REPEAT, loop))):
                continue
            if loop.orelse or _leaves(loop.body, ast.Break) or not _can_move(function, [loop]):
                continue
            kept = assigned_in(loop) & (scope.liveness.at_head[loop] | scope.liveness.after[loop])
            if kept and kept <= _totals(loop.body) and _counts_passes(function, loop, loop.body):
                passes = trees.expression("f(n)", loop, f=trees.constant(range, loop), n=_COUNT)
                inner, first = [trees.changed(loop, iter=passes)], {_COUNT: _length(loop.iter)}
                if call := _outlined(function, scope, site, inner, first, kept, set()):
                    yield {loop: call}


def outline_rounds(function: Function) -> None:
    while found := next(_rounds(function, function.analyse()), None):
        function.replace(found)


def _rounds(function: Function, scope: Scope) -> Iterator[dict[Any, Any]]:
    for block in reversed(list(_blocks(function, scope, True))):
        for start, statement in enumerate(block):
            if not (function.draws(statement) and (site := function.site(ROUND, statement))):
                continue
            span = _round_from(function, scope, block[start:])
            if function.draws(*span) < MANY or (len(span) == 1 and _is_one_call(function, span[0])):
                continue
            kept = set().union(*map(assigned_in, span)) & scope.liveness.after[span[-1]]
            inner, tests = _with_tests_first(function, scope, span, site)
            totals = kept & _totals(inner)
            if call := _outlined(function, scope, site, inner, tests, totals, kept - totals):
                yield {span[0]: call} | {each: [] for each in span[1:]}


def _round_from(function: Function, scope: Scope, block: list[ast.stmt]) -> list[ast.stmt]:
    """The shortest run from here that leaves the fewest of its own variables live."""
    best: list[ast.stmt] = []
    fewest = None
    for end, last in enumerate(block, 1):
        if not _can_move(function, [last]) or _leaves([last], ast.Break | ast.Continue):
            break
        inner, _ = _with_tests_first(function, scope, block[:end], "")
        own = set().union(*map(assigned_in, inner)) - _totals(inner)
        if own & _inputs(function, inner, scope.locals):  # It would be solved for each value.
            break
        left = len(own & scope.liveness.after[last])
        if fewest is None or left < fewest:
            best, fewest = block[:end], left
        if not left:
            break
    return best


def _with_tests_first(
    function: Function, scope: Scope, span: list[ast.stmt], site: str
) -> tuple[list[ast.stmt], dict[str, ast.expr]]:
    """The statements, with a name for each clipped or compared variable that is still as it was."""
    tests: dict[str, ast.expr] = {}
    touched = trees.names_in(*span, how=ast.Store) - _augmented(span)
    steady = scope.locals - scope.boxed - touched

    def replace(node: ast.AST) -> Any:
        match node:
            case ast.Compare(
                left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq()], [right]
            ):
                two = [left, right]
            case ast.Call(_, [_, _] as two, []) if function.builtin(node) in ("min", "max"):
                pass
            case _:
                return None
        names = [each for each in two if isinstance(each, ast.Name)]
        numbers = [e for e in two if isinstance(e, ast.Constant) and type(e.value) is int]
        if not names or len(names + numbers) < 2:
            return None
        own = {each.id for each in names} & function.bound
        if not own or not own <= steady or not _are_at_hand(scope, own):
            return None
        whole = {
            each: trees.assumed(
                "int", each if each.id in own else trees.assumed("constant", each, site), site
            )
            for each in names
        }
        tests[name := ast.unparse(node)] = trees.replaced(node, whole)
        return trees.expression("x", node, x=name)

    inner = []
    for statement in span:
        steady -= assigned_in(statement)
        inner.append(trees.rebuilt(statement, replace))
    return inner, tests


def _outlined(
    function: Function,
    scope: Scope,
    site: str,
    body: list[ast.stmt],
    first: dict[str, ast.expr],
    totals: set[str],
    results: set[str],
) -> list[ast.stmt] | None:
    """Statements that do as `body` does, by calling a new helper."""
    at, names = body[0], [*sorted(totals), *sorted(results)]
    assigned = set().union(*map(assigned_in, body))
    if not names or not assigned <= scope.locals - scope.boxed:
        return None
    zeros = [each for name in sorted(totals) for each in trees.statements("x = 0", at, x=name)]
    loads, targets = (trees.expression("()", at) for _ in range(2))
    loads.elts = [trees.expression("x", at, x=name) for name in names]
    body = [*zeros, *body, *trees.statements("return x", at, x=loads)]
    inputs = _inputs(function, body, scope.locals) - set(first)
    if not _are_at_hand(scope, inputs | totals) or inputs & assigned:
        return None
    held = [f".{name}" if name in totals else name for name in names]
    targets.elts = [ast.copy_location(ast.Name(name, ast.Store()), at) for name in held]
    targets.ctx = ast.Store()
    call = _call(function, site, body, first, inputs)
    found: list[ast.stmt] = [ast.copy_location(ast.Assign([targets], call), at)]
    for name in sorted(totals):
        old, step = (trees.expression("x", at, x=each) for each in (name, f".{name}"))
        found[:0] = trees.statements("x", at, x=trees.assumed("int", old, site))
        found += trees.statements("x += n", at, x=name, n=trees.assumed("int", step, site))
    return found


def _call(
    function: Function,
    site: str,
    body: list[ast.stmt],
    first: dict[str, ast.expr],
    inputs: set[str],
) -> Any:
    at, name = body[0], f"{site}:{len(function.helpers)}"
    function.helpers.append(_definition(name, [*first, *sorted(inputs)], body))
    call = trees.expression("f()", at, f=name)
    call.args = [*first.values(), *(trees.expression("x", at, x=each) for each in sorted(inputs))]
    return call


def _definition(name: str, parameters: list[str], body: list[ast.stmt]) -> Any:
    [empty] = trees.statements("def f(): pass", body[0])
    assert isinstance(empty, ast.FunctionDef)
    signature = trees.changed(empty.args, args=[ast.arg(each) for each in parameters])
    return trees.changed(empty, name=name, args=signature, body=[*empty.body, *body])


def _inputs(function: Function, body: list[ast.stmt], among: set[str]) -> set[str]:
    """The variables that the code may read before it sets them."""
    node = _definition("", [], body)
    read = Scope(node, function.home.__code__.co_filename).liveness.after[node.body[0]]
    return among & read


def _are_at_hand(scope: Scope, names: set[str]) -> bool:
    """Whether these variables are set wherever they are read, and no call can change them."""
    unset = scope.liveness.after[scope.body[0]] - set(scope.parameters)
    deleted = trees.names_in(*scope.body, how=ast.Del)
    return names.isdisjoint((unset & scope.locals) | scope.boxed | deleted)


def _blocks(function: Function, scope: Scope, in_loops: bool) -> Iterator[list[ast.stmt]]:
    """Not those of a loop that may take its items in any order, which it then no longer could."""
    for block, loops in trees.blocks_of(function.node):
        tallies = (
            isinstance(each, ast.For)
            and not _is_range(function, each.iter)
            and reduction_in(scope, each)
            for each in loops
        )
        if (loops or not in_loops) and not any(tallies):
            yield block


def _is_range(function: Function, node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Constant(), "second"), [_, inner]):
            return _is_range(function, inner)
    return function.builtin(node) == "range"


def _counts_passes(function: Function, loop: ast.For | ast.comprehension, body: list[Any]) -> bool:
    """Whether the loop rolls dice, and all its passes are alike."""
    is_unread = isinstance(loop.target, ast.Name) and not any(
        isinstance(each, ast.Name) and each.id == loop.target.id and type(each.ctx) is ast.Load
        for each in trees.walk(body)
    )
    return is_unread and _is_range(function, loop.iter) and function.draws(*body) > 0


def _length(passes: ast.expr) -> Any:
    return trees.expression("f(x)", passes, f=trees.constant(len, passes), x=passes)


def _can_move(function: Function, nodes: list[Any]) -> bool:
    """Whether the code means the same in a helper, and looks as if it changes nothing outside."""
    made = {each for node in nodes if isinstance(node, ast.stmt) for each in assigned_in(node)}
    for node in trees.walk(nodes):
        is_jump = isinstance(node, ast.Break | ast.Continue)
        if isinstance(node, ast.stmt) and not (is_jump or isinstance(node, _MOVABLE)):
            return False
        if isinstance(node, _IMMOVABLE) or getattr(node, "id", "") in ("super", "choose", "locals"):
            return False
        match node:
            case ast.Attribute(ast.Name(name), "pop" | "draw" | "deal") if name not in made:
                return False
            case ast.Attribute(ctx=ast.Store()):
                return False
    return True


def _leaves(block: list[ast.stmt], jumps: Any) -> bool:
    """Whether such a jump can leave the block."""
    return any(
        isinstance(each, jumps)
        or _leaves(getattr(each, "orelse", []), jumps)
        or (isinstance(each, ast.If) and _leaves(each.body, jumps))
        for each in block
    )


def _is_one_call(function: Function, statement: ast.stmt) -> bool:
    """Whether all its dice are in one helper already."""
    calls = [n for n in ast.walk(statement) if isinstance(n, ast.Call) and function.draws(n)]
    is_repeated = any(
        isinstance(n, ComprehensionNode | ast.stmt)
        for n in ast.walk(statement)
        if n is not statement
    )
    return len(calls) == 1 and not is_repeated


def _augmented(block: list[ast.stmt]) -> set[str]:
    steps = (each.target for each in trees.walk(block) if isinstance(each, ast.AugAssign))
    return {each.id for each in steps if isinstance(each, ast.Name)}


def _totals(block: list[ast.stmt]) -> set[str]:
    """The variables that the block adds to or takes from, and does not otherwise mention."""
    nodes = list(trees.walk(block))
    steps = {
        n.target
        for n in nodes
        if isinstance(n, ast.AugAssign) and isinstance(n.op, ast.Add | ast.Sub)
    }
    others = {n.id for n in nodes if isinstance(n, ast.Name) and n not in steps}
    return {each.id for each in steps if isinstance(each, ast.Name)} - others
