"""Helpers for querying, building and rewriting syntax trees, with Python's scoping rules."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Any, TypeVar

from oddsmith.compiler.frontend.analysis.scopes import ComprehensionNode as ComprehensionNode
from oddsmith.compiler.frontend.analysis.scopes import defaults_of

N = TypeVar("N", bound=ast.AST)

AnyFunction = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
ScriptDefinition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
Declaration = ScriptDefinition | Import
LoopNode = ast.For | ast.While
Jump = ast.Break | ast.Continue | ast.Return | ast.Raise
Yield = ast.Yield | ast.YieldFrom
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_NO_CODE = {"ctx", "op", "ops", "attr", "name", "arg", "type_comment", "conversion"}


def statements(template: str, at: ast.AST, **holes: ast.expr) -> list[ast.stmt]:
    """The code in `template`, placed on the line of `at`, with each of the `holes` filled."""
    module = ast.parse(template)
    for node in walk([module]):
        ast.copy_location(node, at)
    filled: ast.Module = substituted(module, holes)
    return filled.body


def expression(template: str, at: ast.AST, **holes: ast.expr) -> ast.expr:
    [statement] = statements(template, at, **holes)
    assert isinstance(statement, ast.Expr)
    return statement.value


def assignment(target: ast.expr | str, value: ast.expr, at: ast.AST) -> ast.stmt:
    if isinstance(target, str):
        return statements(f"{target} = VALUE_", at, VALUE_=value)[0]
    return statements("TARGET_ = VALUE_", at, TARGET_=target, VALUE_=value)[0]


def with_body(statement: ast.stmt, body: list[ast.stmt]) -> ast.stmt:
    blocks_of(statement)[0][:] = body
    return statement


def substituted(tree: N, holes: Mapping[str, ast.expr]) -> N:
    def fill(node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.Name) and node.id in holes:
            return in_context(copy.deepcopy(holes[node.id]), node.ctx)
        return None

    return replaced(tree, fill) if holes else tree


def in_context(node: ast.expr, context: ast.expr_context) -> ast.expr:
    if hasattr(node, "ctx"):
        node.ctx = context
        for part in getattr(node, "elts", [node.value] if isinstance(node, ast.Starred) else []):
            in_context(part, context)
    return node


def replaced(tree: N, change: Callable[[ast.AST], Any]) -> N:
    """Rewrites `tree` in place. `change` gives a node's replacement, or None to look inside it."""

    class Rewriter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            new = change(node)
            return self.generic_visit(node) if new is None else new

    rewritten: N = Rewriter().visit(tree)
    return rewritten


def swap(tree: ast.AST, old: ast.AST, new: ast.AST) -> None:
    replaced(tree, lambda node: new if node is old else None)


def parents_in(nodes: Iterable[ast.AST]) -> dict[ast.AST, ast.AST]:
    return {child: node for node in walk(nodes) for child in children(node)}


def blocks_of(statement: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements directly inside a compound statement."""
    inner = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    found = [getattr(statement, "body", None), *(each.body for each in inner)]
    found += [getattr(statement, name, None) for name in ("orelse", "finalbody")]
    return [block for block in found if isinstance(block, list)]


def header_of(statement: ast.stmt) -> list[ast.AST]:
    """What a statement runs by itself, leaving out the statements inside it."""
    match statement:
        case ast.If() | ast.While():
            return [statement.test]
        case ast.For():
            return [statement.iter, statement.target]
        case ast.With():
            return list(statement.items)
        case ast.Try():
            return [each.type for each in statement.handlers if each.type]
        case ast.Match():
            tests = [part for case in statement.cases for part in (case.pattern, case.guard)]
            return [statement.subject, *filter(None, tests)]
    return [statement]


def is_compound(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If | LoopNode | ast.With | ast.Try | ast.Match)


def flattened(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Each statement and those inside it, in order, but not those of a function or a class."""
    for statement in block:
        yield statement
        if is_compound(statement):
            for inner in blocks_of(statement):
                yield from flattened(inner)


def rewrite_block(block: list[ast.stmt], change: Callable[[ast.stmt], Any]) -> None:
    """In place. `change` gives the statements that replace one, or None to keep it."""
    result: list[ast.stmt] = []
    for statement in block:
        if (new := change(statement)) is not None:
            result += new
            continue
        for inner in blocks_of(statement) if is_compound(statement) else ():
            is_required = inner and inner is not getattr(statement, "orelse", None)
            rewrite_block(inner, change)
            if is_required and not inner:
                inner += statements("pass", statement)
        result.append(statement)
    block[:] = result


@cache
def _branches(kind: type[ast.AST]) -> tuple[str, ...]:
    is_leaf = kind in (ast.Name, ast.Constant, ast.alias, ast.Global, ast.Nonlocal)
    return () if is_leaf else tuple(each for each in kind._fields if each not in _NO_CODE)


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes` less operators and contexts, which makes it three times as fast."""
    found: list[ast.AST] = []
    for name in _branches(type(node)):  # type: ignore[arg-type]
        if type(part := getattr(node, name, None)) is list:
            found += [each for each in part if isinstance(each, ast.AST)]
        elif isinstance(part, ast.AST):
            found.append(part)
    return found


def walk(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """The nodes and all below them, breadth first."""
    found = list(nodes)
    for node in found:
        if type(node) is not ast.Name:
            found += children(node)
    return found


def find(nodes: Iterable[ast.AST], kind: type[N]) -> list[N]:
    return [each for each in walk(nodes) if isinstance(each, kind)]


def contains(nodes: Iterable[ast.AST], kind: type | UnionType) -> bool:
    return any(isinstance(each, kind) for each in walk(nodes))


def inside_loops(block: Iterable[ast.stmt]) -> set[ast.AST]:
    """Every node that is part of one of the block's loops."""
    return set(walk(each for each in flattened(block) if isinstance(each, LoopNode)))


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and all below it, but not the inside of a nested function or class."""
    pending = [node]
    while pending:
        yield (each := pending.pop())
        if not isinstance(each, _SCOPES):
            pending += reversed(children(each))


def body_of(function: AnyFunction) -> list[ast.AST]:
    return [function.body] if isinstance(function, ast.Lambda) else list(function.body)


def parameters_of(function: AnyFunction) -> list[str]:
    given = function.args
    every = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
    return [each.arg for each in every if each]


def required_by(function: AnyFunction) -> set[str]:
    """The parameters that have no default."""
    given = function.args
    named = {each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)}
    return named - defaults_of(given).keys()


def bound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the nodes bind in their own scope."""
    found: set[str] = set()
    pending = list(nodes)
    for node in pending:
        if type(node) is ast.Name:
            if type(node.ctx) is not ast.Load:
                found.add(node.id)
        elif type(node) is ast.alias:
            found.add(node.asname or node.name.partition(".")[0])
        elif type(node) is ast.comprehension:
            pending += [node.iter, *node.ifs]
        else:
            if name := getattr(node, "name", None):
                found.add(name)
            if not isinstance(node, _SCOPES):
                pending += children(node)
    return found


def declared_outer(function: AnyFunction) -> set[str]:
    nodes = flattened([] if isinstance(function, ast.Lambda) else function.body)
    return {n for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for n in node.names}


def locals_of(function: AnyFunction) -> set[str]:
    return {*parameters_of(function), *bound_in(body_of(function))} - declared_outer(function)


def outer_names(node: ast.AST) -> list[ast.Name]:
    """The names under `node` that belong to the scope in which it stands, or to one around that."""
    found: list[ast.Name] = []
    pending: list[tuple[ast.AST, frozenset[str]]] = [(node, frozenset())]
    while pending:
        each, hidden = pending.pop()
        outside: list[ast.AST] = children(each)
        if isinstance(each, ast.Name) and each.id not in hidden:
            found.append(each)
        elif isinstance(each, AnyFunction):
            inside = body_of(each)
            outside = outside[:1] + [n for n in outside[1:] if all(n is not i for i in inside)]
            pending += zip(inside, [hidden | locals_of(each)] * len(inside))
        elif isinstance(each, ComprehensionNode):
            first, *others = each.generators
            own = hidden | bound_in(clause.target for clause in each.generators)
            inside = [*(n for n in outside if isinstance(n, ast.expr)), *first.ifs, *others]
            pending += zip(inside, [own] * len(inside))
            outside = [first.iter]
        pending += zip(outside, [hidden] * len(outside))
    return found


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    nodes = list(nodes)
    updated = {id(each.target) for each in walk(nodes) if isinstance(each, ast.AugAssign)}
    names = (name for node in nodes for name in outer_names(node))
    return {name.id for name in names if isinstance(name.ctx, ast.Load) or id(name) in updated}


def rename(nodes: Iterable[ast.AST], new_names: Mapping[str, str]) -> None:
    for node in nodes:
        for name in outer_names(node):
            name.id = new_names.get(name.id, name.id)
        if isinstance(node, ScriptDefinition):
            node.name = new_names.get(node.name, node.name)
        for each in walk([node]):
            if isinstance(each, ast.Nonlocal):
                each.names = [new_names.get(name, name) for name in each.names]


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    numbered = (f"{wanted}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (wanted, *numbered) if name not in taken)


def every_name(nodes: Iterable[ast.AST]) -> set[str]:
    nodes = list(nodes)
    return {each.id for each in walk(nodes) if isinstance(each, ast.Name)} | bound_in(nodes)


def root_of(node: ast.AST) -> ast.AST:
    """`deck` for `deck.piles[0].top()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node


def root_name(node: ast.AST) -> str | None:
    return getattr(root_of(node), "id", None)


def called_name(node: ast.AST) -> str | None:
    """`mean` for both `mean(x)` and `np.mean(x)`."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "id", None) or getattr(function, "attr", None)


def lines_of(node: ast.AST) -> set[int]:
    return {each.lineno for each in walk([node]) if isinstance(each, ast.stmt | ast.expr)}


def same(one: ast.AST, other: ast.AST) -> bool:
    return ast.unparse(one) == ast.unparse(other)


def is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            return {ast.unparse(left), ast.unparse(right)} == {"__name__", "'__main__'"}
    return False


def returns_value(function: AnyFunction) -> bool:
    nodes = (node for part in body_of(function) for node in own_nodes(part))
    return isinstance(function, ast.Lambda) or any(
        isinstance(node, ast.Return) and node.value for node in nodes
    )


def bind_call(function: AnyFunction, call: ast.Call, skip: int = 0) -> dict[str, ast.expr] | None:
    """The argument that `call` gives each parameter after the first `skip`. None if unclear."""
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][skip:]
    starred = any(isinstance(each, ast.Starred) for each in call.args)
    if starred or len(call.args) > len(names):
        return None
    named = {each.arg or "": each.value for each in call.keywords}
    accepted = {*names, *(each.arg for each in function.args.kwonlyargs)}
    return dict(zip(names, call.args)) | named if named.keys() <= accepted else None
