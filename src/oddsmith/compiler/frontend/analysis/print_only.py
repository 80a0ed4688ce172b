"""Finds the variables that are only printed, so that the text they would hold need not be made."""

import ast
from collections.abc import Iterator
from functools import lru_cache


@lru_cache(maxsize=4096)
def is_only_printed(code: ast.AST, name: str) -> bool:
    nodes = list(ast.walk(code))
    prints = [node for node in nodes if isinstance(node, ast.Call) and _is_print(node)]
    shown = {part for call in prints for argument in call.args for part in _shown(argument)}
    return all(node in shown for node in nodes if isinstance(node, ast.Name) and node.id == name)


def _is_print(call: ast.Call) -> bool:
    return getattr(call.func, "id", None) == "print" and goes_to_terminal(call)


def goes_to_terminal(call: ast.Call) -> bool:
    files = [ast.unparse(each.value) for each in call.keywords if each.arg == "file"]
    return all(file.endswith(("stdout", "stderr")) for file in files)


def _shown(node: ast.expr) -> Iterator[ast.expr]:
    """`node`, and those of its parts that are only turned into text."""
    yield node
    parts: list[ast.expr]
    match node:
        case ast.JoinedStr(values):
            parts = values
        case (
            ast.Starred(value)
            | ast.FormattedValue(value)
            | ast.Call(ast.Name("str" | "repr"), [value], [])
        ):
            parts = [value]
        case ast.BinOp(ast.Constant(str()), ast.Mod(), right):
            parts = right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Call(ast.Attribute(ast.Constant(str()), "format"), arguments):
            parts = arguments
        case ast.BinOp(left, ast.Add(), right) if _has_literal_text(node):
            parts = [left, right]
        case _:
            return
    for part in parts:
        yield from _shown(part)


def _has_literal_text(node: ast.expr) -> bool:
    """Whether some term of a sum is a string literal or an f-string."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _has_literal_text(node.right) or _has_literal_text(node.left)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
