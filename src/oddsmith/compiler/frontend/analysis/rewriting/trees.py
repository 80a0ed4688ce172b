"""Builds syntax trees. None is changed in place, as the analyses of scopes cache by node."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from oddsmith.compiler.runtime.exact import folded


def rebuilt(node: Any, replace: Callable[[ast.AST], Any] = lambda _: None) -> Any:
    """A copy, with what `replace` gives in place of a node. A statement may become several."""
    if isinstance(node, list):
        parts = [rebuilt(each, replace) for each in node]
        return [one for each in parts for one in (each if isinstance(each, list) else [each])]
    if not isinstance(node, ast.AST):
        return node
    if (found := replace(node)) is not None:
        return found
    fields = {name: rebuilt(value, replace) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)


def replaced(node: Any, replacements: Mapping[Any, Any]) -> Any:
    return rebuilt(node, replacements.get)


def changed(node: Any, **fields: Any) -> Any:
    return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)


def renamed(node: Any, names: Mapping[str, Any]) -> Any:
    """With each of these names replaced, by another name or by a copy of a tree."""

    def replace(each: ast.AST) -> Any:
        if not isinstance(each, ast.Name) or each.id not in names:
            return None
        new = names[each.id]
        return changed(each, id=new) if isinstance(new, str) else rebuilt(new)

    return rebuilt(node, replace)


def statements(template: str, at: ast.AST, **names: Any) -> list[ast.stmt]:
    """Python source on the line of `at`, in which `runtime` is `runtime/exact/folded.py`."""
    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    found: list[ast.stmt] = renamed(tree.body, names | {"runtime": constant(folded, at)})
    return found


def expression(template: str, at: ast.AST, **names: Any) -> Any:
    [found] = statements(template, at, **names)
    assert isinstance(found, ast.Expr)
    return found.value


def constant(value: Any, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Constant(value), at)


def assumed(kind: str, value: ast.expr, site: str) -> Any:
    """`value`, which the rewrite at `site` takes to be of a kind: see `exact_mode.assume`."""
    texts = {"kind": constant(kind, value), "site": constant(site, value)}
    return expression("runtime.assume_that(value, kind, site)", value, value=value, **texts)


def bare(node: ast.expr) -> ast.expr:
    """Without the assumptions around it."""
    match node:
        case ast.Call(ast.Attribute(ast.Constant(), "assume_that"), [value, *_]):
            return bare(value)
    return node


def walk(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for root in roots for node in ast.walk(root))


def names_in(*roots: ast.AST, how: type = ast.expr_context) -> set[str]:
    return {n.id for n in walk(roots) if isinstance(n, ast.Name) and isinstance(n.ctx, how)}


def blocks_of(node: ast.AST) -> Iterator[tuple[list[ast.stmt], list[ast.For | ast.While]]]:
    """The function's blocks, inner ones first, each with the loops around it.

    What is in a `try` or a `with` is left out, as an error there can show half-done work.
    """
    for name in ("body", "orelse"):
        block = getattr(node, name, [])
        around = [node] if isinstance(node, ast.For | ast.While) and name == "body" else []
        for each in block:
            if isinstance(each, ast.If | ast.For | ast.While):
                yield from ((inner, [*loops, *around]) for inner, loops in blocks_of(each))
        yield block, list(around)
