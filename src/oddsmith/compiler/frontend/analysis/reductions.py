"""Recognises the `for` loops that are reductions, whose result does not depend on the items' order.

Examples are sums, maxima and counts by key. The exact engine can run one over a list whose order it
has forgotten. This reads the syntax alone: lowering checks the types, and that nothing else is
changed.
"""

import ast
from dataclasses import dataclass, field

from oddsmith.compiler.frontend.analysis.scopes import Scope, assigned_in, own_nodes

_MAKERS = {"Counter", "defaultdict", "dict", "fromkeys", "list", "set"}
_READERS = {"all", "any", "len", "max", "min", "sorted", "sum"}


@dataclass
class Reduction:
    ways: dict[str, set[str]] = field(default_factory=dict)  # How each variable is added to.
    writes: set[ast.AST] = field(default_factory=set)
    operands: list[ast.expr] = field(default_factory=list)

    def add(self, name: str, way: str, write: ast.AST, *operands: ast.expr) -> bool:
        self.ways.setdefault(name, set()).add(way)
        self.writes.add(write)
        self.operands += operands
        return True


def reduction_in(scope: Scope, loop: ast.For) -> Reduction | None:
    """Each variable that outlives a pass must be updated in one way, and not otherwise read."""
    tally, carried = Reduction(), scope.liveness.at_head[loop]
    if loop.orelse or assigned_in(loop.target) & carried or not _only_names(loop.target):
        return None
    if not all(_tallies(each, tally, carried) for each in loop.body):
        return None
    read = [node for operand in (loop.iter, *tally.operands) for node in ast.walk(operand)]
    if any(isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom) for node in read):
        return None
    if any(isinstance(node, ast.Name) and node.id in tally.ways for node in read):
        return None
    if "return" in tally.ways:
        return Reduction() if len(tally.ways) == len(tally.ways["return"]) == 1 else None
    for name, ways in tally.ways.items():
        if len(ways) != 1 or name not in scope.locals or name in scope.boxed:
            return None
        if ways & {"entry", "append", "add"} and not _has_no_alias(scope, name, loop):
            return None
    return tally


def _only_names(target: ast.expr) -> bool:
    return not any(isinstance(node, ast.Subscript | ast.Attribute) for node in ast.walk(target))


def _alike(first: ast.expr, second: ast.expr) -> bool:
    return ast.unparse(first) == ast.unparse(second)


def _tallies(node: ast.stmt, tally: Reduction, carried: frozenset[str]) -> bool:
    """Whether a statement fits a reduction. Its updates are added to `tally`."""
    match node:
        case ast.Pass() | ast.Continue():
            return True
        case ast.Expr(
            ast.Call(ast.Name()) as call
        ):  # Such as `print`. Lowering checks its effects.
            tally.operands.append(call)
            return True
        case ast.Return(ast.Constant(value)):
            return tally.add("return", repr(value), node)
        case ast.If() if _starts_an_entry(node, tally):
            return True
        case ast.If():
            tally.operands.append(node.test)
            return all(_tallies(each, tally, carried) for each in (*node.body, *node.orelse))
        case ast.Assign([target]) if _only_names(target) and not assigned_in(node) & carried:
            tally.operands.append(node.value)
            return True
        case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub(), value):
            return tally.add(name, "sum", node, value)
        case ast.AugAssign(ast.Subscript(ast.Name(name), key), ast.Add() | ast.Sub(), value):
            return tally.add(name, "entry", node, key, value)
        case ast.Assign([ast.Name(name)], ast.Constant(value)):
            return tally.add(name, repr(value), node)
        case ast.Assign(
            [ast.Name(name)], ast.Call(ast.Name("max" | "min" as way), [ast.Name(old), value], [])
        ) if old == name:
            return tally.add(name, way, node, value)
        case ast.Assign(
            [ast.Subscript(ast.Name(name), key)],
            ast.BinOp(
                ast.Call(ast.Attribute(ast.Name(old), "get"), [same, ast.Constant(0)], []),
                ast.Add(),
                value,
            ),
        ) if old == name and _alike(key, same):
            return tally.add(name, "entry", node, key, value)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "add" as way), [value])):
            return tally.add(name, way, node.value, value)
    return False


def _starts_an_entry(node: ast.If, tally: Reduction) -> bool:
    """`if key not in counts: counts[key] = 0`, or its form with an `else`."""
    match node.test:
        case ast.Compare(key, [ast.In() | ast.NotIn() as op], [ast.Name(name)]):
            there, absent = (node.body, node.orelse)[:: 1 if isinstance(op, ast.In) else -1]
        case _:
            return False
    entry = ast.unparse(ast.Subscript(ast.Name(name), key))
    wanted: tuple[tuple[list[str], list[str]], ...]
    wanted = ([], [f"{entry} = 0"]), ([f"{entry} += 1"], [f"{entry} = 1"])
    if ([*map(ast.unparse, there)], [*map(ast.unparse, absent)]) not in wanted:
        return False
    return all(tally.add(name, "entry", each, key) for each in (*there, *absent))


def _has_no_alias(scope: Scope, name: str, loop: ast.For) -> bool:
    """Whether the container is made here, and has been handed to nothing by the loop's end."""
    nodes = [node for statement in scope.body for node in ast.walk(statement)]
    around = [n for n in nodes if isinstance(n, ast.For | ast.While) and loop in own_nodes([n])]
    last = max(each.end_lineno or 0 for each in around)
    harmless: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Subscript(value) | ast.Attribute(value):
                harmless.add(value)
            case ast.Compare():
                harmless.update(node.comparators)
            case ast.Call(ast.Name(reader), [value]) if reader in _READERS:
                harmless.add(value)
            case ast.Assign([ast.Name() as target], value) if _is_new(value):
                harmless.add(target)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(parts):
                harmless.update(each for each, value in zip(targets, parts) if _is_new(value))
    uses = [n for n in nodes if isinstance(n, ast.Name) and n.id == name and n.lineno <= last]
    return name not in scope.parameters and harmless.issuperset(uses)


def _is_new(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Name(maker) | ast.Attribute(_, maker)):
            return maker in _MAKERS
        case ast.BinOp(ast.List()):
            return True
    return isinstance(value, ast.List | ast.Dict | ast.DictComp | ast.ListComp)
