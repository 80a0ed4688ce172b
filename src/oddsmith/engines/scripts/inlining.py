"""The parts of inlining a call: resolving its callee, and turning returns into assignments."""

import ast
import copy
from collections.abc import Sequence

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.effects import ScriptProgram

# A function, and what its first parameter is if it is a method.
BoundFunction = tuple[syntax.AnyFunction | None, ast.expr | None]


def callee_of(call: ast.Call, setup: Sequence[ast.stmt], program: ScriptProgram) -> BoundFunction:
    """The one function that `call` runs, and its receiver. `(None, None)` if that is unclear."""
    match call.func:
        case ast.Name(id=name) if name in program.classes:
            made = _method_of(name, "__init__", program)
            if made and "super" not in syntax.names_read([made]):
                return made, syntax.expression(f"object.__new__({name})", call)
        case ast.Name(id=name):
            for each in reversed(setup):
                if isinstance(each, ast.FunctionDef) and each.name == name:
                    return each, None
                name = getattr(constants.assigned_value(each, name), "id", name)
            return program.functions.get(name), None
        case ast.Attribute(value=owner, attr=name) if methods := program.callees(call):
            known = _method_of(_class_of(owner, setup), name, program)
            if method := known or (methods[0] if len(methods) == 1 else None):
                return method, _receiver(method, owner, program)
    return None, None


def _receiver(
    method: syntax.AnyFunction, owner: ast.expr, program: ScriptProgram
) -> ast.expr | None:
    marks = set(map(ast.unparse, getattr(method, "decorator_list", ())))
    is_class = getattr(owner, "id", None) in program.classes
    if "classmethod" in marks:
        return owner if is_class else syntax.expression("type(IT)", owner, IT=owner)
    return None if is_class or "staticmethod" in marks else owner


def _class_of(node: ast.expr, setup: Sequence[ast.stmt]) -> str:
    """The name of the class that an object was made from, where the text shows it."""
    for each in reversed(setup):
        node = constants.assigned_value(each, getattr(node, "id", "")) or node
    return syntax.called_name(node) or getattr(node, "id", "")


def _method_of(cls: str, name: str, program: ScriptProgram) -> ast.FunctionDef | None:
    if not (node := program.classes.get(cls)):
        return None
    own = [each for each in program.methods.get(name, ()) if each in node.body]
    bases = [each for each in map(ast.unparse, node.bases) if each != cls]
    inherited = (_method_of(each, name, program) for each in bases)
    return next(filter(None, [*own, *inherited]), None)


def body_copy(function: syntax.AnyFunction) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return syntax.statements("return RESULT", function, RESULT=function.body)
    return copy.deepcopy(function.body[ast.get_docstring(function) is not None :])


def returning_into(result: str, body: list[ast.stmt]) -> list[ast.stmt] | None:
    """The body, with `return` assigning to `result` and `yield` appending to it.

    None for a generator with a `while` loop, which is taken for an endless source of cards or
    rolls.
    """
    looped = syntax.inside_loops(body)
    yields = any(isinstance(n, ast.Yield) for each in body for n in syntax.own_nodes(each))
    if yields and any(isinstance(each, ast.While) for each in body):
        return None

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        match statement:
            case ast.Return(value=ast.expr() as value) if statement not in looped:
                return [syntax.assignment(result, value, statement)]
            case ast.Expr(value=ast.Yield(value=ast.expr() as value)):
                return syntax.statements(f"{result}.append(ITEM)", statement, ITEM=value)
            case ast.Global() | ast.Nonlocal():
                return []
        return None

    def now_global(node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.Nonlocal) and set(node.names) <= own:
            return ast.copy_location(ast.Global(node.names), node)
        return None

    syntax.rewrite_block(body, change)
    own = syntax.bound_in(body)
    body = [syntax.replaced(each, now_global) for each in body]
    return [*syntax.statements(f"{result} = []", body[0]), *body] if yields else body
