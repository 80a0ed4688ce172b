"""Divides the body of a local class between CPython and the trial.

CPython builds the class while compiling, so decorators and metaclasses do what they always do. The
expressions in its body are lowered, and CPython is handed each one's value if that is a constant,
or else a `Deferred` that the trial fills.
"""

import abc
import ast
import builtins
import copy
import dataclasses
import enum
import functools
import typing
from collections.abc import Callable, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from oddsmith.compiler.frontend.analysis.scopes import assigned_in, defaults_of, own_nodes
from oddsmith.compiler.frontend.analysis.source import compile_rewritten, is_library, is_runtime
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Deferred, Routine
from oddsmith.compiler.frontend.operations import variables
from oddsmith.compiler.ir.model import Value

REMEDY = "define the class at the top of the file"
# These only describe the class, so they can run while compiling. So can all of `attrs`.
_DECLARING: tuple[object, ...] = (
    *(property, staticmethod, classmethod, abc.abstractmethod, typing.final),
    *(functools.cached_property, functools.total_ordering),
    *(dataclasses.dataclass, dataclasses.field, enum.auto, enum.unique),
)
_MARKERS = {
    "ClassVar": typing.ClassVar,
    "InitVar": dataclasses.InitVar,
    "KW_ONLY": dataclasses.KW_ONLY,
}
_RUN_FOR_EACH_MEMBER = ("__init__", "__new__", "_generate_next_value_")


class ClassBody:
    """Lowers the expressions in order. `hold` gives what stands for a value in the class."""

    def __init__(self, b: Builder, node: ast.ClassDef, hold: Callable[[Value], object]) -> None:
        self._b, self._node, self._hold = b, node, hold
        self.operands: dict[ast.AST, object] = {}
        self._declared: set[str] = set()  # The names whose values only CPython has.
        self._assigned = {name for each in node.body for name in assigned_in(each)}
        for each in node.decorator_list:
            self._decorator(each)
        for each in (*node.bases, *(keyword.value for keyword in node.keywords)):
            self._base(each)
        try:
            for statement in node.body:
                b.frame.line = statement.lineno
                self._statement(statement)
        finally:
            b.frame.class_names = {}
        b.frame.line = node.lineno
        if self._is_enum() and any(isinstance(e, Deferred) for e in self.operands.values()):
            raise b.refuse(f"{node.name}, an enum whose values vary,", "give it constants")

    def _is_enum(self) -> bool:
        return any(isinstance(self.operands[each], enum.EnumType) for each in self._node.bases)

    def _refuse(self, what: str) -> Exception:
        return self._b.refuse(f"{what} in a class defined inside a function", REMEDY)

    def _base(self, node: ast.expr) -> None:
        base = self.operands[node] = values.known(self._b, self._b.evaluate(node))
        if base is values.UNKNOWN:
            raise self._refuse("a base that varies")
        hooks = ["__init_subclass__", "__attrs_init_subclass__"]
        if isinstance(base, type) and issubclass(base, enum.Enum | type):
            hooks += _RUN_FOR_EACH_MEMBER
        for owner in (base, type(base)):
            for name in hooks if owner is base else ("__new__", "__init__"):
                code = getattr(getattr(owner, name, None), "__code__", None)
                if code and not is_library(code.co_filename):
                    raise self._refuse(f"the base's {name}")

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.FunctionDef():
                self._method(node)
            case ast.AnnAssign(ast.Name(name), annotation, value):
                self.operands[annotation] = _marker(annotation)
                if value:
                    self._assign([name], value)
            case ast.Assign(targets, value) if all(isinstance(e, ast.Name) for e in targets):
                self._assign([*map(ast.unparse, targets)], value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if len(targets) == len(parts):
                for part in parts:
                    self._expression(part)
                self._declare([*map(ast.unparse, targets)])
            case _:
                raise self._refuse("this statement")

    def _method(self, node: ast.FunctionDef) -> None:
        for each in node.decorator_list:
            self._decorator(each)
        for each in defaults_of(node.args).values():
            self._expression(each)
        for part in (node.returns, *(getattr(e, "annotation", None) for e in ast.walk(node.args))):
            if part:
                self.operands[part] = object
        scope = self._b.frame.routine.scope.children[self._node].children[node]
        if node.name in _RUN_FOR_EACH_MEMBER and self._is_enum() and scope.free - {*vars(builtins)}:
            raise self._refuse(f"an enum's {node.name} that reads other variables")
        self._declare([node.name])

    def _declare(self, names: list[str]) -> None:
        self._declared.update(names)
        for name in names:
            self._b.frame.class_names.pop(name, None)

    def _assign(self, names: list[str], node: ast.expr) -> None:
        if names[0] == "__slots__" and isinstance(node, ast.List):
            for each in node.elts:
                self._expression(each)
        elif (value := self._expression(node)) is not None:
            held = self.operands[node]
            kinds = map(values.class_of, value.type.members)
            if isinstance(held, Deferred) and any(hasattr(each, "__get__") for each in kinds):
                raise self._refuse(f"{names[0]}, a method or descriptor that is made at run time,")
            if isinstance(held, FunctionType) and is_runtime(held.__code__.co_filename):
                self.operands[node] = staticmethod(held)  # It stands for a method of `random`.
            self._declared.difference_update(names)
            self._b.frame.class_names |= dict.fromkeys(names, value)
            return
        self._declare(names)

    def _decorator(self, node: ast.expr) -> None:
        if not self._declares(node.func if isinstance(node, ast.Call) else node):
            raise self._refuse(f"the decorator {ast.unparse(node)}")
        if isinstance(node, ast.Call):
            self._expression(node)

    def _declares(self, function: ast.expr) -> bool:
        if isinstance(function, ast.Attribute) and ast.unparse(function.value) in self._declared:
            return True  # as in `@hp.setter`
        thing = self._named(function)
        module = getattr(getattr(thing, "func", thing), "__module__", None) or ""
        if found := module.startswith("attr.") or any(thing is each for each in _DECLARING):
            self.operands[function] = thing
        return found

    def _named(self, node: ast.expr) -> object:
        """What a dotted name stands for, even if a trial could not hold it."""
        b = self._b
        if isinstance(node, ast.Attribute):
            owner = self._named(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
        if not isinstance(node, ast.Name) or node.id in (*self._declared, *b.frame.class_names):
            return None
        if variables.is_local(b, node.id):
            return values.known(b, variables.load(b, node.id, node))
        return variables.outside(b.frame.routine, node.id)[1]

    def _expression(self, node: ast.expr) -> Value | None:
        """Its value, unless it is left to CPython."""
        names = {each.id for each in own_nodes([node]) if isinstance(each, ast.Name)}
        match node:
            case ast.Lambda():
                parts = list(defaults_of(node.args).values())
            case ast.Call() if self._declares(node.func):
                parts = list(node.args)
                for keyword in node.keywords:
                    are_checks = keyword.arg == "validator" and isinstance(keyword.value, ast.List)
                    parts += getattr(keyword.value, "elts", []) if are_checks else [keyword.value]
            case _ if names.isdisjoint(self._declared):
                return self._lowered(node, names)
            case ast.Name() | ast.BinOp() | ast.UnaryOp() | ast.Tuple():
                parts = [e for e in ast.iter_child_nodes(node) if isinstance(e, ast.expr)]
            case _:
                raise self._refuse(f"`{ast.unparse(node)}`")
        for part in parts:
            self._expression(part)
        return None

    def _lowered(self, node: ast.expr, names: set[str]) -> Value:
        b = self._b
        for name in sorted(names & self._assigned - b.frame.class_names.keys()):
            if variables.is_local(b, name):  # Python would pass over the function's variable.
                raise self._refuse(f"reading {name} before it is set")
        value = b.evaluate(node)
        self.operands[node] = self._hold(value)
        return value


def _marker(annotation: ast.expr) -> object:
    """All that matters of an annotation is whether it tells `dataclass` to treat it apart."""
    if isinstance(annotation, ast.Constant):
        return annotation.value
    head = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    return _MARKERS.get(ast.unparse(head).rpartition(".")[2], object)


def build(
    routine: Routine,
    node: ast.ClassDef,
    operands: Mapping[ast.AST, object],
    cells: Mapping[str, CellType],
) -> Any:
    """Run the class statement, with `cells` for the variables that its methods capture."""
    replaced: dict[int, Any] = {}
    for position, operand in enumerate(operands):
        replaced[id(operand)] = ast.parse(f"_operands_[{position}]", mode="eval").body
    template: Any = ast.parse(f"def outer({', '.join(cells)}):\n global f\n def f(_operands_): 0")
    declaration, function = template.body[0].body
    # A global function's name is its whole qualified name, from which the class takes its own.
    function.name = declaration.names[0] = _qualified_name(routine)
    function.body = [copy.deepcopy(node, replaced), ast.Return(ast.Name(node.name, ast.Load()))]
    code = compile_rewritten(ast.fix_missing_locations(template), routine.scope.file)
    for _ in ("outer", "the function"):
        [code] = [each for each in code.co_consts if isinstance(each, CodeType)]
    closure = tuple(cells[name] for name in code.co_freevars)
    return FunctionType(code, routine.home.__globals__, closure=closure)([*operands.values()])


def _qualified_name(routine: Routine) -> str:
    scope, inner = routine.scope, ""
    while scope.parent:
        scope, inner = scope.parent, f".<locals>.{scope.name}{inner}"
    return routine.home.__code__.co_qualname + inner
