"""Desugars comprehensions, `map` and process pools into plain `for` loops."""

import ast
import copy
from collections.abc import Callable

from oddsmith.engines.scripts import libraries, syntax

_MAPS = ("map", "imap", "imap_unordered", "starmap")


def consumer_of(node: ast.AST, statement: ast.stmt) -> tuple[ast.AST, str]:
    """A comprehension, or the `sum` or `len` around it, and what that does with each item."""
    for call in syntax.walk([statement]):
        how = {"sum": "add", "len": "count"}.get(syntax.called_name(call) or "")
        if how and getattr(call, "args", None) == [node]:
            return call, how
    return node, "append"


def name_given_to(node: ast.AST, statement: ast.stmt) -> str | None:
    """The variable that `statement` gives `node`, or its total or mean, perhaps as a percentage."""
    target = next(iter(getattr(statement, "targets", ())), getattr(statement, "target", None))
    value = getattr(statement, "value", None)
    while value is not node:
        match value:
            case ast.BinOp(left=ast.Constant(value=100 | 1), op=ast.Mult(), right=inner):
                value = inner
            case ast.BinOp(left=inner, op=ast.Mult(), right=ast.Constant(value=100 | 1)):
                value = inner
            case ast.BinOp(left=inner, op=ast.Div()):
                value = inner
            case ast.Call(args=[inner, *_]) if syntax.called_name(value) in libraries.SUMMARIES:
                value = inner
            case ast.Call(func=ast.Attribute(value=inner, attr="mean" | "sum")):
                value = inner
            case _:
                return None
    is_binding = isinstance(statement, ast.Assign | ast.AnnAssign)
    return getattr(target, "id", None) or getattr(target, "attr", None) if is_binding else None


def as_loops(node: ast.AST, result: str, how: str) -> list[ast.stmt]:
    """A comprehension or a `map` as statements that append to, add to or count in `result`."""
    match node:
        case ast.Call(args=[function, items]) if syntax.called_name(node) in _MAPS:
            spread = "*" * (syntax.called_name(node) == "starmap")
            template = f"[FUNCTION({spread}each) for each in ITEMS]"
            node = syntax.expression(template, node, FUNCTION=function, ITEMS=items)
    if not isinstance(node, syntax.ComprehensionNode):
        return []
    item = _run_here(node.value if isinstance(node, ast.DictComp) else node.elt)
    templates = {"append": f"{result}.append(ITEM)", "add": f"{result} += ITEM"}
    block = syntax.statements(templates.get(how, f"ITEM\n{result} += 1"), item, ITEM=item)
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            block = [ast.copy_location(ast.If(test, block, []), test)]
        block = [ast.copy_location(ast.For(clause.target, clause.iter, block, []), node)]
    return [*syntax.statements(f"{result} = {'[]' if how == 'append' else 0}", node), *block]


def _run_here(item: ast.expr) -> ast.expr:
    """Unwraps joblib's `delayed` and a pool's `submit` into the direct call."""
    match item:
        case ast.Call(func=ast.Call(args=[function]) as wrap) if (
            syntax.called_name(wrap) == "delayed"
        ):
            return ast.copy_location(ast.Call(function, item.args, item.keywords), item)
        case ast.Call(func=ast.Attribute(attr="submit"), args=[function, *rest]):
            return ast.copy_location(ast.Call(function, rest, item.keywords), item)
    return item


def over_a_range(loop: ast.For, made_by: Callable[[str], ast.expr | None]) -> ast.For:
    """Rewrites a loop over `[x] * n` or `[f() for _ in range(n)]` as a counted loop.

    `made_by` gives the value of a variable that is assigned just once, and with no draw.
    """
    name = getattr(loop.iter, "id", "")
    source = made_by(name) or loop.iter
    if syntax.called_name(source) == "list" and getattr(source, "args", None):
        source = source.args[0]  # type: ignore[attr-defined]
    match source:
        case ast.Call(func=ast.Name(id="range")) if name:
            return ast.copy_location(ast.For(loop.target, source, loop.body, loop.orelse), loop)
        case ast.BinOp(left=ast.List(elts=[item]), op=ast.Mult(), right=count):
            target = syntax.expression("_", loop)
            numbers = syntax.expression("range(N)", loop, N=count)
        case ast.ListComp(
            elt=item, generators=[ast.comprehension(target=target, iter=numbers, ifs=[])]
        ):
            if syntax.called_name(numbers) != "range" and not isinstance(numbers, ast.Name):
                return loop
        case _:
            return loop
    first = [syntax.assignment(loop.target, item, loop)]
    if name and isinstance(item, ast.Call):  # Objects, which the script may measure afterwards.
        first += syntax.statements(f"{name}.append(IT)", loop, IT=loop.target)
    target = syntax.in_context(copy.deepcopy(target), ast.Store())
    plain = ast.copy_location(ast.For(target, numbers, [*first, *loop.body], loop.orelse), loop)
    return over_a_range(plain, made_by)
