"""What the rewrites know about the function that they are rewriting."""

import ast
import builtins
from collections.abc import Collection
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.scopes import Scope, bound_by
from oddsmith.compiler.frontend.analysis.source import definition_of, is_library, is_runtime
from oddsmith.rules import chance, decisions

MANY = 2
_DRAWS_ONCE = {*chance.FUNCTIONS, "roll", "integers"} - {"shuffle", "sample"}
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEEPEST_CALLS = 4


class Function:
    def __init__(self, node: ast.FunctionDef, home: FunctionType, refused: Collection[str]) -> None:
        self.home, self._refused = home, refused
        self.helpers: list[ast.stmt] = []
        self.bound = {name for each in ast.walk(node) for name in bound_by(each)}
        self.bound |= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        self.bound |= set(home.__code__.co_freevars)
        self._draws: dict[Any, int] = {}
        self.node = node

    def analyse(self) -> Scope:
        """Of the tree as it now is. A `pass` comes first, to show what is live on entry."""
        if not isinstance(self.node.body[0], ast.Pass):
            body = [*trees.statements("pass", self.node), *self.node.body]
            self.node = trees.changed(self.node, body=body)
        return Scope(self.node, self.home.__code__.co_filename)

    def replace(self, replacements: dict[Any, Any]) -> None:
        self.node = trees.replaced(self.node, replacements)

    def site(self, kind: str, node: Any) -> str | None:
        """The name of a rewrite, or None if its assumptions have failed before."""
        code = self.home.__code__
        site = f"{kind} {code.co_name} {code.co_firstlineno} {node.lineno} {node.col_offset}"
        return None if site in self._refused else site

    def settled(self, node: ast.expr, site: str) -> Any:
        """A name or a constant, with the assumption that no call changes it."""
        shared = (
            each for each in ast.walk(self.node) if isinstance(each, ast.Global | ast.Nonlocal)
        )
        own = self.bound.difference(
            self.home.__code__.co_freevars, *(each.names for each in shared)
        )
        is_shared = isinstance(node, ast.Name) and node.id not in own
        return trees.assumed("constant", node, site) if is_shared else node

    def resolved(self, node: ast.expr) -> Any:
        """What a global, or a module's attribute, was after loading. Else None."""
        match node:
            case ast.Name(name) if name not in self.bound:
                return self.home.__globals__.get(name, vars(builtins).get(name))
            case ast.Attribute(owner, name) if isinstance(
                found := self.resolved(owner), ModuleType
            ):
                return vars(found).get(name)
        return None

    def builtin(self, node: ast.AST) -> str | None:
        """The name of the builtin that `node` calls."""
        match node:
            case ast.Call(ast.Constant(found)):
                return getattr(found, "__name__", None)
            case ast.Call(ast.Name(name) as callee) if hasattr(builtins, name):
                return name if self.resolved(callee) is getattr(builtins, name) else None
        return None

    def helper_called(self, node: ast.Call) -> "Function | None":
        """The model's own plain function that `node` calls."""
        found = self.resolved(node.func)
        if type(found) is FunctionType:
            file = found.__code__.co_filename
            with suppress(Unsupported):
                if not (is_library(file) or is_runtime(file)):
                    definition = definition_of(found.__code__)
                    if isinstance(definition, ast.FunctionDef):
                        return Function(definition, found, self._refused)
        return None

    def draws(self, *nodes: ast.AST, depth: int = _DEEPEST_CALLS) -> int:
        """A guess at how many dice the code rolls, up to `MANY`. Only speed depends on it."""
        count = 0
        for node in nodes:
            inner = self.draws(*ast.iter_child_nodes(node), depth=depth)
            count += inner * MANY if isinstance(node, _LOOPS) else inner
            if isinstance(node, ast.Call):
                count += self._draws_in_call(node, depth)
        return min(count, MANY)

    def _draws_in_call(self, node: ast.Call, depth: int) -> int:
        callee = self.resolved(node.func)
        if type(callee) is FunctionType:
            if callee not in self._draws and (helper := self.helper_called(node)):
                self._draws[callee] = depth and helper.draws(*helper.node.body, depth=depth - 1)
            if callee in self._draws:
                return self._draws[callee]
        name = getattr(callee, "__name__", None) or getattr(node.func, "attr", None)
        if name in _DRAWS_ONCE:
            return MANY if any(each.arg == "k" for each in node.keywords) else 1
        local = [n for n in self.node.body if isinstance(n, ast.FunctionDef)] if depth else []
        called = [n for n in local if n.name == getattr(node.func, "id", None)]
        return self.draws(*called, depth=depth - 1)

    def may_choose(self, *nodes: ast.AST) -> bool:
        """A guess at whether the code reaches a decision. Only a policy's columns depend on it."""
        known = self.home.__globals__
        if "oddsmith" not in known and not any(v is decisions.choose for v in known.values()):
            return False
        calls = (each for each in trees.walk(nodes) if isinstance(each, ast.Call))
        return any(
            not self.builtin(each)
            and getattr(each.func, "attr", "") not in {"append", *_DRAWS_ONCE}
            for each in calls
        )
