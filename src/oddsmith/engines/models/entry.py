"""Guesses which function of a file is the model, when the command does not say."""

import ast
from collections.abc import Iterable, Iterator

from oddsmith.compiler.nesting import deep_recursion

_FUNCTIONS = ast.FunctionDef | ast.Lambda


@deep_recursion()
def likely_models(tree: ast.Module, file_stem: str) -> list[str]:
    """The file's functions that return something and that are no other one's helper."""
    functions = {name: node for name, node in _definitions(tree) if _returns_value(node)}
    if "model" in functions:
        return ["model"]
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    tables = [node for node in tree.body if _is_table(node)]
    helpers = _names_in([*classes, *tables]).union(
        *(_names_in([node]) - {name} for name, node in functions.items())
    )
    public = [name for name in functions if not name.startswith("_")]
    outermost = [name for name in public if name not in helpers] or public
    if file_stem in outermost:
        return [file_stem]
    # A helper may serve only a function that returns nothing. The script's own run settles it.
    scripts = [node for node in tree.body if _is_script(node)]
    return [name for name in outermost if name in _names_in(scripts)] or outermost


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    for node in tree.body:
        match node:
            case ast.FunctionDef(name=name):
                yield name, node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                yield name, function


def _returns_value(node: ast.AST) -> bool:
    if isinstance(node, ast.Lambda) or (isinstance(node, ast.Return) and node.value):
        return True
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, _FUNCTIONS))
    return any(map(_returns_value, children))


def _is_table(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(
        node.value, ast.List | ast.Tuple | ast.Dict
    )


def _is_script(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == "main"
    return isinstance(node, ast.If | ast.For | ast.While | ast.Expr)


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the nodes read and do not bind themselves."""
    found: set[str] = set()
    for node in nodes:
        parts = list(ast.walk(node))
        names = [part for part in parts if isinstance(part, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound |= {part.arg for part in parts if isinstance(part, ast.arg)}
        found |= {name.id for name in names} - bound
    return found
