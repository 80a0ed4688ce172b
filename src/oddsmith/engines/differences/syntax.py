"""A designer's file as a syntax tree that can be walked upwards."""

import ast
import linecache
from collections.abc import Iterator

from oddsmith.compiler.nesting import deep_recursion

SCOPES = (ast.Module, ast.FunctionDef, ast.Lambda)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class SourceTree:
    def __init__(self, file: str) -> None:
        try:
            with deep_recursion():
                self.module = ast.parse("".join(linecache.getlines(file)))
        except SyntaxError:  # A notebook's cell may hold magics.
            self.module = ast.Module([], [])
        self.parents = {
            child: node for node in ast.walk(self.module) for child in ast.iter_child_nodes(node)
        }

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What encloses `node`, from the inside out, up to and with its function."""
        while not isinstance(node := self.parents[node], SCOPES):
            yield node
        yield node

    def unreachable_from(self, entry: str) -> set[ast.AST]:
        """The top-level functions that `entry` never names, even through others."""
        tops = {each.name: each for each in self.module.body if isinstance(each, _DEFINITIONS)}
        reached = [entry] if entry in tops else list(tops)
        for name in reached:
            reached += names_in(tops[name], ast.Load).intersection(tops).difference(reached)
        return {each for name, each in tops.items() if name not in reached}

    def scope_of(self, node: ast.AST) -> ast.AST:
        return list(self.around(node))[-1]


def called_name(call: ast.Call) -> str:
    """The last part of it: `shuffle` for `random.shuffle(deck)`."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, context)}
