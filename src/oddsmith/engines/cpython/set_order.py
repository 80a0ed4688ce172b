"""Sets that iterate in one fixed order, as they do in native code.

Python's own order differs between processes. While trials run, the model's functions are given
code in which every set is one of the classes here.
"""

import ast
from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import Enum, Flag
from numbers import Real
from typing import Any

import numpy as np

from oddsmith.compiler.frontend.analysis.generated import fields_compared

# The name by which rewritten code calls `ordered`. It goes into the builtins.
HOOK = "__oddsmith_ordered__"

_SET_OPERATORS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Sub)
_MAKE_SETS = (
    *(f"__{side}{name}__" for name in ("and", "or", "xor", "sub") for side in ("", "r")),
    *("copy", "difference", "intersection", "symmetric_difference", "union"),
)


def note_read() -> None:
    """Called when a set's order is read. A run puts its own function here."""


def rank(item: Any) -> tuple[Any, ...]:
    """None, then numbers, strings, tuples, enum members, frozen dataclasses, and the rest."""
    if item is None:
        return (0,)
    if isinstance(item, Enum):
        place = item.value if isinstance(item, Flag) else list(type(item)).index(item)
        return 4, type(item).__name__, place
    if isinstance(item, int | float | Real | Decimal | np.bool_):
        return 1, item
    if isinstance(item, str):
        return 2, item
    if isinstance(item, tuple):
        return 3, [rank(part) for part in item]
    cls: Any = type(item)
    if cls.__eq__ is not object.__eq__ and (compared := fields_compared(cls, "__eq__")) is not None:
        return 5, type(item).__name__, [rank(getattr(item, name)) for name in compared]
    if isinstance(item, frozenset):
        return 6, sorted(map(rank, item))
    plain = [x for x in getattr(item, "__dict__", {}).values() if isinstance(x, int | float | str)]
    text = getattr(item, "__qualname__", "") if hasattr(item, "__dict__") else repr(item)
    return 7, type(item).__name__, text, [rank(part) for part in plain]


def _in_order(items: list[Any]) -> list[Any]:
    simple = set(map(type, items)) in ({int}, {str})
    return sorted(items, key=None if simple else rank)


class _StandsForBase(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        is_stand_in = cls in (OrderedSet, OrderedFrozenset)
        return type.__instancecheck__(cls.__mro__[1] if is_stand_in else cls, instance)


class OrderedSet(set[Any], metaclass=_StandsForBase):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        note_read()
        size = len(self)
        for item in _in_order(list(set.__iter__(self))):
            yield item
            if len(self) != size:
                raise RuntimeError("Set changed size during iteration")

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"

    def pop(self) -> Any:
        if not self:
            raise KeyError("pop from an empty set")
        note_read()
        first = min(set.__iter__(self), key=rank)
        self.remove(first)
        return first


class OrderedFrozenset(frozenset[Any], metaclass=_StandsForBase):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        note_read()
        return iter(_in_order(list(frozenset.__iter__(self))))


def ordered(value: Any) -> Any:
    """The stand-in for a set, or for the class `set` itself. Anything else is left as it is."""
    if type(value) is set:
        return OrderedSet(value)
    if type(value) is frozenset:
        return OrderedFrozenset(value)
    return OrderedSet if value is set else OrderedFrozenset if value is frozenset else value


def _keeping_order(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: ordered(method(*arguments))


for _stand_in, _base in ((OrderedSet, set), (OrderedFrozenset, frozenset)):
    _stand_in.__name__ = _base.__name__
    for _name in _MAKE_SETS:
        setattr(_stand_in, _name, _keeping_order(getattr(_base, _name)))


class _OrderSets(ast.NodeTransformer):
    def __init__(self, has_dict_views: bool) -> None:
        self._has_dict_views = has_dict_views
        self.changed = False

    def _wrap(self, node: ast.expr) -> ast.expr:
        self.changed = True
        self.generic_visit(node)
        return ast.copy_location(ast.Call(ast.Name(HOOK, ast.Load()), [node], []), node)

    visit_Set = visit_SetComp = _wrap

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_class = node.id in ("set", "frozenset") and isinstance(node.ctx, ast.Load)
        return self._wrap(node) if is_class else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        # `prices.keys() & owned` makes a set without naming one.
        if self._has_dict_views and isinstance(node.op, _SET_OPERATORS):
            return self._wrap(node)
        return self.generic_visit(node)

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.AST:
        return node


def order_sets(definition: ast.AST) -> bool:
    """Have a function make ordered sets. Returns whether that changed it."""
    attributes = {node.attr for node in ast.walk(definition) if isinstance(node, ast.Attribute)}
    rewriter = _OrderSets(has_dict_views=bool(attributes & {"keys", "items"}))
    rewriter.visit(definition)
    return rewriter.changed
