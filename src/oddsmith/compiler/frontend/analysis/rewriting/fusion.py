"""Folds a list of dice as it is rolled, where the list is written inside the fold.

`sum([…])` adds whole numbers as they come, which no step between can notice. `max(…)` and
`sorted(…)[-3:]` keep only the items that can still be among the highest. A comprehension over
another takes each item as it is made. That interleaves the two, so neither may change anything; the
order of their draws is of no account, as draws are independent.
"""

import ast
import heapq
import random
from typing import Any, NamedTuple

from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.rewriting.function import Function
from oddsmith.rules import chance

Comprehension = ast.ListComp | ast.GeneratorExp
_PLAIN = (ast.Name, ast.Constant, ast.List, ast.Tuple, ast.expr_context)


class End(NamedTuple):
    """The items at one end of a sorted list."""

    is_high: bool
    size: ast.expr


def fuse(function: Function) -> None:
    def replace(node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef):
            return None if node is function.node else node
        if not isinstance(node, ast.Call | ast.Subscript | ast.ListComp):
            return None
        if not ((site := function.site("fuse", node)) and function.draws(node)):
            return None
        return _fused(function, node, site)

    function.node = trees.rebuilt(function.node, replace)


def _fused(function: Function, node: ast.expr, site: str) -> Any:
    match node:
        case ast.Call(_, [source], []) if (name := function.builtin(node)) in ("sum", "len"):
            if not (made := comprehension_for(function, source, site)):
                return None
            if name == "len" and isinstance(source, ast.GeneratorExp):
                return None
            if made is source and isinstance(source, ast.GeneratorExp):
                steady = as_stream(function, made, site)
                return None if isinstance(steady, ast.GeneratorExp) else total(steady)
            item = trees.assumed("whole", made.elt, site)
            item = item if name == "sum" else trees.expression("(x, 1)[1]", node, x=made.elt)
            return total(as_stream(function, trees.changed(made, elt=item), site))
        case ast.Call(_, [source], []) if (name := function.builtin(node)) in ("max", "min"):
            ends = [End(name == "max", trees.constant(1, node))]
            kept = extremes(function, source, ends, site)
            return kept and trees.changed(node, args=[kept])
        case ast.Call(_, [size, source], []) if end := heap_end(function, node):
            size = trees.assumed("whole", function.settled(size, site), site)
            kept = extremes(function, source, [end._replace(size=size)], site)
            return kept and trees.changed(node, args=[end.size, kept])
        case ast.Subscript(ast.Call(_, [source]) as call, part, ast.Load()):
            descending = direction(call) if function.builtin(call) == "sorted" else None
            end = None if descending is None else end_read(part, descending)
            if end is None:
                return None
            count = trees.assumed("whole", function.settled(end.size, site), site)
            kept = extremes(function, source, [end._replace(size=count)], site)
            return kept and trees.changed(node, value=trees.changed(call, args=[kept]))
        case ast.ListComp() if isinstance(steady := as_stream(function, node, site), ast.Call):
            return trees.expression("f(x)", node, f=trees.constant(list, node), x=steady)
    return None


def total(items: ast.expr) -> Any:
    return trees.expression("f(x)", items, f=trees.constant(sum, items), x=items)


def extremes(function: Function, source: ast.expr, ends: list[End], site: str) -> Any:
    """A list of just those items of `source` that are at these ends."""
    if not (made := comprehension_for(function, source, site)):
        return None
    items = as_stream(function, trees.changed(made, elt=trees.assumed("int", made.elt, site)), site)
    low, high = counts_at(ends, source)
    return trees.expression("runtime.extremes_of(x, a, b)", source, x=items, a=low, b=high)


def counts_at(ends: list[End], at: ast.AST) -> list[ast.expr]:
    """How many of the lowest items, and of the highest, have to be kept."""
    counts = [trees.constant(0, at), trees.constant(0, at)]
    for end in ends:
        given = {"a": counts[end.is_high], "b": end.size}
        counts[end.is_high] = trees.expression("runtime.most_needed(a, b)", at, **given)
    return counts


def direction(call: ast.Call) -> bool | None:
    """Whether a plain sort is descending. None for any other."""
    match call.keywords:
        case []:
            return False
        case [ast.keyword("reverse", ast.Constant(bool(descending)))]:
            return descending
    return None


def heap_end(function: Function, call: ast.Call) -> End | None:
    """The items that `heapq.nlargest` or `nsmallest` gives, if that is what is called."""
    callee, size = function.resolved(call.func), call.args[0]
    if callee is not heapq.nlargest and callee is not heapq.nsmallest:
        return None
    return (
        End(callee is heapq.nlargest, size) if isinstance(size, ast.Name | ast.Constant) else None
    )


def end_read(part: ast.expr, descending: bool) -> End | None:
    """Which items an index or a slice of a sorted list depends on, if they are at one end."""
    match part:
        case ast.Constant(int(index)):
            return End(descending, trees.constant(index + 1, part))
        case ast.UnaryOp(ast.USub(), ast.Constant(int()) as count):
            return End(not descending, count)
        case ast.Slice(None | ast.Constant(0), ast.Constant(int()) | ast.Name() as count, None):
            return End(descending, count)
        case ast.Slice(
            ast.UnaryOp(ast.USub(), ast.Constant(int()) | ast.Name() as count), None, None
        ):
            return End(not descending, count)
    return None


def comprehension_for(function: Function, node: ast.expr, site: str) -> Comprehension | None:
    """The comprehension that makes the items of `node`, which is often `node` itself."""
    made: Comprehension | None = None
    match node:
        case ast.ListComp() | ast.GeneratorExp():
            made = node
        case ast.Call(_, [ast.GeneratorExp() as inner], []) if function.builtin(node) == "list":
            made = ast.copy_location(ast.ListComp(inner.elt, inner.generators), inner)
        case ast.Call() if _is_choices(function.resolved(node.func)):
            made = _one_at_a_time(function, node)
        case ast.Call(_, _, []) if helper := function.helper_called(node):
            made = _inlined(function, helper, node, site)
    odd = (ast.NamedExpr, ast.Lambda, ast.Yield, ast.YieldFrom, ast.Await)
    return None if made is None or any(isinstance(n, odd) for n in ast.walk(made)) else made


def _is_choices(thing: object) -> bool:
    return getattr(thing, "__name__", "") == "choices" and thing in (random.choices, chance.choices)


def _one_at_a_time(function: Function, call: ast.Call) -> Comprehension | None:
    counts = [each.value for each in call.keywords if each.arg == "k"]
    once = trees.changed(call, keywords=[each for each in call.keywords if each.arg != "k"])
    parts = trees.walk([*once.args, *(each.value for each in once.keywords)])
    if len(counts) != 1 or not all(
        isinstance(each, _PLAIN) or function.builtin(each) == "range" for each in parts
    ):
        return None
    names = {"once": once, "n": counts[0], "f": trees.constant(range, call), "i": ".choice"}
    made: Comprehension = trees.expression("[once[0] for i in f(n)]", call, **names)
    return made


def _inlined(function: Function, helper: Function, call: ast.Call, site: str) -> Any:
    """The comprehension that a one-line helper returns, with the call's plain arguments in it."""
    node, signature = helper.node, helper.node.args
    body = node.body[1:] if ast.get_docstring(node) else node.body
    match body:
        case [ast.Return(ast.ListComp() | ast.Call() as value)] if not node.decorator_list:
            pass
        case _:
            return None
    parameters = [each.arg for each in signature.args]
    extras = signature.posonlyargs or signature.kwonlyargs or signature.vararg or signature.kwarg
    defaults = [trees.constant(each, call) for each in helper.home.__defaults__ or ()]
    missing = len(parameters) - len(call.args)
    if extras or not 0 <= missing <= len(defaults) or helper.home.__closure__:
        return None
    given = [*call.args, *defaults[len(defaults) - missing :]]
    targets = trees.names_in(value, how=ast.Store)
    if (
        helper.home.__globals__ is not function.home.__globals__
        or not all(isinstance(each, ast.Name | ast.Constant) for each in given)
        or (trees.names_in(value) - targets - set(parameters)) & function.bound
        or targets & {*parameters, *trees.names_in(*given)}
        or (isinstance(value, ast.Call) and helper.helper_called(value))
        or not (made := comprehension_for(helper, value, site))
    ):
        return None
    settled = [function.settled(each, site) for each in given]
    made = trees.renamed(made, dict(zip(parameters, settled)))
    # The name must still stand for that function when the call is made.
    first = made.generators[0]
    texts = {"f": trees.assumed("constant", call.func, site), "x": first.iter}
    first = trees.changed(first, iter=trees.expression("runtime.second(f, x)", call, **texts))
    return trees.changed(made, generators=[first, *made.generators[1:]])


def as_stream(function: Function, made: Comprehension, site: str) -> Any:
    """A generator of its items, with a comprehension that it runs over merged into it."""
    clauses, is_merged = list(made.generators), False
    while (inner := comprehension_for(function, clauses[0].iter, site)) and function.draws(inner):
        first = clauses[0]
        own = trees.names_in(*(each.target for each in inner.generators))
        source = inner.generators[0].iter
        inner = trees.renamed(inner, {name: f"{name}.{len(clauses)}" for name in own})
        parts = [inner.elt, *inner.generators[0].ifs, *inner.generators[1:]]
        if trees.names_in(*parts) & trees.names_in(*(each.target for each in clauses)):
            break
        each = trees.changed(first, iter=trees.expression("(x,)", inner, x=inner.elt))
        outermost = trees.changed(inner.generators[0], iter=source)
        clauses, is_merged = [outermost, *inner.generators[1:], each, *clauses[1:]], True
    stream = trees.rebuilt(ast.copy_location(ast.GeneratorExp(made.elt, clauses), made))
    return trees.assumed("steady", stream, site) if is_merged else stream
