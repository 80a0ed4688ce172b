"""Scope analysis: which variables of a function are its own, which it captures, and how.

Python shares a captured variable through a cell. Here it is copied, unless it can change while the
closure lives, and only then boxed. A comprehension is treated as a generator function.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache

from oddsmith.compiler.frontend.analysis.liveness import Liveness

ComprehensionNode = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Nested = ast.FunctionDef | ast.Lambda | ast.ClassDef | ComprehensionNode

# A comprehension is a generator function, and this is its parameter: the first iterable.
SOURCE = ".source"

# Calls that have finished with a lambda or a generator by the time that they return.
_CONSUMERS = set(
    "all any choose Counter Deck deque dict extend fmean frozenset fsum join list max mean "  # noqa: SIM905
    "extremes_of min next nlargest nsmallest prod reduce set sort sorted sum tuple update".split()
)
_WRAPPERS = {"accumulate", "chain", "enumerate", "filter", "from_iterable", "map", "zip"}
_WRAPPERS.add("assume_that")


class Scope:
    """One function, lambda or comprehension, or a class within one."""

    def __init__(self, node: Nested, file: str, parent: Scope | None = None) -> None:
        self.node, self.file, self.parent = node, file, parent
        self.name, self.signature, self.body = _as_function(node)
        named = [*self.signature.posonlyargs, *self.signature.args, *self.signature.kwonlyargs]
        extras = filter(None, [self.signature.vararg, self.signature.kwarg])
        self.parameters = [each.arg for each in (*named, *extras)]
        is_plain = len(self.parameters) == len(named) and not self.signature.kwonlyargs
        self.arity = len(named) if is_plain else None  # if all its parameters go by position
        self._nodes = own_nodes(self.body)
        self.raises = any(isinstance(node, ast.Raise) for node in self._nodes)
        self.size = len(self._nodes)
        self.is_generator = any(isinstance(n, ast.Yield | ast.YieldFrom) for n in self._nodes)
        self.children = {n: Scope(n, file, self) for n in self._nodes if isinstance(n, Nested)}
        self.defines_class = any(isinstance(node, ast.ClassDef) for node in self.children)
        self.globals = {name for n in self._nodes if isinstance(n, ast.Global) for name in n.names}
        outer = {name for n in self._nodes if isinstance(n, ast.Nonlocal) for name in n.names}
        self._bindings = Counter(name for n in self._nodes for name in bound_by(n))
        if isinstance(node, ComprehensionNode):
            outer = {n.target.id for n in self._nodes if isinstance(n, ast.NamedExpr)}
        for child in self.children.values():
            if isinstance(child.node, ComprehensionNode):
                if isinstance(node, ComprehensionNode):
                    outer |= child.rebinds
                self._bindings.update(child.rebinds)
        self.locals: set[str] = {*self.parameters, *self._bindings} - self.globals - outer
        inner = self.children.values()
        used = {n.id for n in self._nodes if isinstance(n, ast.Name)}
        if isinstance(node, ast.ClassDef):
            # Its methods pass over its names, and its own expressions run in the scope around it.
            self.locals, used = {node.name}, set()
        self.free: set[str] = used.union(outer, *(c.free for c in inner)) - self.locals
        self.free -= self.globals
        self.rebinds: set[str] = outer.union(*(c.rebinds for c in inner)) - self.locals

    @cached_property
    def captures(self) -> list[str]:
        """The variables that it takes from the functions around it."""
        if self.parent is None:
            return []
        return sorted(self.free & {*self.parent.locals, *self.parent.captures})

    @cached_property
    def boxed(self) -> set[str]:
        """The variables that can change after they are captured, and so live in a box."""
        shared = set(self.captures) & self.parent.boxed if self.parent else set()
        for node, child in self.children.items():
            shared |= child.rebinds & self.locals
            if node not in self._short_lived:
                shared |= {n for n in child.free & self.locals if not self._settled(n, node)}
        return shared

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.body, cache(lambda node: list(self._names_read(node))), self.boxed)

    @cached_property
    def keeps_length(self) -> bool:
        """Whether this comprehension gives one item for each item of its source."""
        node = self.node
        return (
            isinstance(node, ComprehensionNode)
            and len(node.generators) == 1
            and not node.generators[0].ifs
        )

    @cached_property
    def called(self) -> set[ast.AST]:
        """The expressions whose value is called, at once or through a variable."""
        callees = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        names = {each.id for each in callees if isinstance(each, ast.Name)}
        stores = [node for node in self._nodes if isinstance(node, ast.Assign)]
        return {*callees, *(each.value for each in stores if assigned_in(each) & names)}

    def binds_once(self, name: str) -> bool:
        return name in self.locals and self._bindings[name] + (name in self.parameters) == 1

    def _names_read(self, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
        for each in own_nodes([node]):
            if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Store):
                yield each.id, each
            elif isinstance(each, ast.AugAssign) and isinstance(each.target, ast.Name):
                yield each.target.id, each.target
            elif isinstance(each, Nested):
                yield from ((name, each) for name in self.children[each].free)
            if isinstance(each, ast.Name) and each.id == "super" and self.parameters:
                yield self.parameters[0], each

    @cached_property
    def _short_lived(self) -> set[ast.AST]:
        """The nested scopes that are finished with before the statement that makes them ends."""
        found: set[ast.AST] = set()

        def consumed(node: ast.AST) -> None:
            if isinstance(node, ast.GeneratorExp):
                consumed(node.generators[0].iter)
            if isinstance(node, ast.GeneratorExp | ast.Lambda) and not self._leaks(node):
                found.add(node)
            elif isinstance(node, ast.Call) and _called_name(node) in _WRAPPERS:
                for argument in node.args:
                    consumed(argument)

        for node in self._nodes:
            match node:
                case ast.ListComp() | ast.SetComp() | ast.DictComp() if not self._leaks(node):
                    found.add(node)
                    consumed(node.generators[0].iter)
                case ast.Call() if _called_name(node) in _CONSUMERS:
                    keys = [each.value for each in node.keywords if each.arg == "key"]
                    for argument in (*node.args, *keys):
                        consumed(argument)
                case ast.Assign(targets=[ast.Tuple() | ast.List()]) | ast.Starred():
                    consumed(node.value)
        return found

    def _leaks(self, node: Nested) -> bool:
        """Whether the nested scope makes a closure that may outlive it."""
        child = self.children[node]
        return any(each not in child._short_lived for each in child.children)

    def _settled(self, name: str, user: Nested) -> bool:
        """Whether the variable is set once, before the nested scope is made."""
        if name in self.parameters:
            return self._bindings[name] == 0
        for statement in self.body:
            if user in own_nodes([statement]):
                return False
            if name in assigned_in(statement):
                looping = isinstance(statement, ast.For | ast.While)
                return self._bindings[name] == 1 and not looping and not _branches(statement)
        return False


def own_nodes(roots: Iterable[ast.AST]) -> list[ast.AST]:
    """Every node that runs in this scope. A nested scope adds its defaults or first iterable."""
    return [node for root in roots for node in _within(root)]


@lru_cache(maxsize=1 << 15)
def _within(node: ast.AST) -> list[ast.AST]:
    inner: Iterable[ast.AST]
    if isinstance(node, ast.Name | ast.Constant):
        return [node]
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        inner = [*defaults_of(node.args).values(), *getattr(node, "decorator_list", [])]
    elif isinstance(node, ast.ClassDef):
        inner = [*node.decorator_list, *node.bases, *node.keywords]
        inner += [part for statement in node.body for part in _run_in_class(statement)]
    elif isinstance(node, ComprehensionNode):
        inner = [node.generators[0].iter]
    elif isinstance(node, ast.AnnAssign):
        inner = [node.target, node.value] if node.value else []
    else:
        inner = ast.iter_child_nodes(node)
    return [node, *own_nodes(inner)]


def _run_in_class(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.FunctionDef):
        return [*statement.decorator_list, *defaults_of(statement.args).values()]
    return [value] if (value := getattr(statement, "value", None)) else []


def defaults_of(signature: ast.arguments) -> dict[str, ast.expr]:
    positional = [*signature.posonlyargs, *signature.args]
    last = positional[len(positional) - len(signature.defaults) :]
    pairs = [*zip(last, signature.defaults), *zip(signature.kwonlyargs, signature.kw_defaults)]
    return {parameter.arg: default for parameter, default in pairs if default}


def bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return [name]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
        case ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
    return []


@lru_cache(maxsize=4096)
def assigned_in(statement: ast.AST) -> set[str]:
    return {name for node in own_nodes([statement]) for name in bound_by(node)}


@lru_cache(maxsize=4096)
def yields_in(statement: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes([statement]))


def _branches(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If | ast.Try | ast.Match | ast.With)


def _called_name(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def _as_function(node: Nested) -> tuple[str, ast.arguments, list[ast.stmt]]:
    if isinstance(node, ast.FunctionDef):
        return node.name, node.args, node.body
    if isinstance(node, ast.ClassDef):
        return node.name, ast.arguments([], [], None, [], [], None, []), node.body
    if isinstance(node, ast.Lambda):
        return "lambda", node.args, [ast.copy_location(ast.Return(node.body), node.body)]
    item: ast.expr
    if isinstance(node, ast.DictComp):
        item = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node.key)
    else:
        item = node.elt
    body: ast.stmt = ast.copy_location(ast.Expr(ast.Yield(item)), item)
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = ast.copy_location(ast.If(test, [body], []), test)
        first = clause is node.generators[0]
        source = ast.Name(SOURCE, ast.Load()) if first else clause.iter
        body = ast.copy_location(ast.For(clause.target, source, [body], []), clause.iter)
    signature = ast.arguments([], [ast.arg(SOURCE)], None, [], [], None, [])
    return "comprehension", signature, [ast.fix_missing_locations(body)]


@lru_cache(maxsize=1024)
def scope_of(node: Nested, file: str) -> Scope:
    return Scope(node, file)
