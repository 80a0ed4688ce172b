"""Lowers equality, ordering, identity and membership."""

import ast
import operator
from types import FunctionType, SimpleNamespace

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Bound
from oddsmith.compiler.frontend.operations import arithmetic, attributes, enums, marking, operators
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import BOOL, INT, STR, Member, Ref, Static, Type, Union
from oddsmith.compiler.runtime import folds, lists, objects

RICH: dict[type, str] = {
    **{ast.Eq: "eq", ast.NotEq: "ne"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_SHARED_INTEGERS = range(-5, 257)
_LARGE = "`is` on equal integers above 256"


def compare(b: Builder, op: type, left: Value, right: Value) -> Value:
    if op in RICH:
        return rich(b, RICH[op], left, right)
    holds = identical(b, left, right) if op in (ast.Is, ast.IsNot) else contains(b, right, left)
    return values.boolean(b.negate(holds) if op in (ast.IsNot, ast.NotIn) else holds)


def rich(b: Builder, name: str, left: Value, right: Value) -> Value:
    """A rich comparison, where `name` is that of its special method, such as "lt"."""
    if arithmetic.is_number(left) and arithmetic.is_number(right) and name != "ne":
        return values.boolean(arithmetic.compare(b, name, left, right))
    return values.dispatch_all(b, [left, right], lambda two: _rich(b, name, *two))


def _rich(b: Builder, name: str, left: Value, right: Value) -> Value:
    first, second = values.class_of(left.type), values.class_of(right.type)
    own = classes.method(first, f"__{name}__")
    mirrored = classes.method(second, f"__{_MIRRORED[name]}__")
    if name == "ne" and not (own or mirrored):
        return values.boolean(b.negate(operators.truth(b, _rich(b, "eq", left, right))))
    if not (own or mirrored):
        if name == "eq" and isinstance(left.type, Member) and left.type == right.type:
            return values.boolean(b.op(Op.EQ, left.words[0], right.words[0]))
        left, right = enums.decayed(b, left), enums.decayed(b, right)
        if arithmetic.is_number(left) and arithmetic.is_number(right):
            return values.boolean(arithmetic.compare(b, name, left, right))
        if name == "eq" and left.type is STR and right.type is STR:
            return values.boolean(b.op(Op.EQ, left.words[0], right.words[0]))
    in_registers = values.is_tuple(left.type) and values.is_tuple(right.type)
    if in_registers and own is getattr(lists.Tuple, f"__{name}__"):
        return _tuples(b, name, values.parts(left), values.parts(right))
    if first is second and (fields := classes.compared_fields(first, f"__{name}__")) is not None:
        rows = [fields_of(b, each, fields) for each in (left, right)]
        return b.run(objects.applied, values.static(getattr(operator, name)), *rows)

    def by_default() -> Value:
        if name not in ("eq", "ne"):
            raise b.fail(TypeError)
        if issubclass(first, SimpleNamespace) and issubclass(second, SimpleNamespace):
            raise b.refuse("comparing SimpleNamespace objects", "use a dataclass")
        tags = [getattr(each.type, "tag", None) for each in (left, right)]
        if isinstance(tags[0], Bound) and tags[0] == tags[1]:
            alike = identical(b, values.parts(left)[0], values.parts(right)[0])
        else:
            alike = identical(b, left, right) if first is second else 0
        return values.boolean(alike if name == "eq" else b.negate(alike))

    attempts = [(own, left, right), (mirrored, right, left)]
    if first is not second and issubclass(second, first):
        attempts.reverse()
    return operators.first_accepted(b, attempts, by_default)


def fields_of(b: Builder, owner: Value, names: list[str]) -> Value:
    return values.struct(b, tuple, [attributes.get(b, owner, name) for name in names])


def _tuples(b: Builder, name: str, left: list[Value], right: list[Value]) -> Value:
    """Compare two tuples in registers, lexicographically and unrolled."""
    if not (left and right) or (name == "eq" and len(left) != len(right)):
        return values.boolean(int(getattr(operator, name)(len(left), len(right))))
    alike = same(b, left[0], right[0])
    if name == "eq" and not any(any(each.type.pointers) for each in left):
        rest = operators.truth(b, _tuples(b, name, left[1:], right[1:]))
        return values.boolean(b.op(Op.AND, alike, rest))
    return b.either(
        alike,
        lambda: _tuples(b, name, left[1:], right[1:]),
        lambda: values.boolean(0) if name == "eq" else rich(b, name, left[0], right[0]),
    )


def same(b: Builder, left: Value, right: Value) -> Word:
    """How containers compare their items: an object is always equal to itself."""

    def lower(two: list[Value]) -> Value:
        objects_of_a_kind = isinstance(two[0].type, Ref) and two[0].type.kind == two[1].type.kind
        return b.either(
            b.op(Op.EQ, two[0].words[0], two[1].words[0]) if objects_of_a_kind else 0,
            lambda: values.boolean(1),
            lambda: values.boolean(operators.truth(b, _rich(b, "eq", *two))),
        )

    return values.dispatch_all(b, [left, right], lower).words[0]


def identical(b: Builder, left: Value, right: Value) -> Word:
    """`is`. An answer that would depend on CPython's caching of objects is left to CPython."""
    for one, other in ((left, right), (right, left)):
        if isinstance(other.type, Static):
            return values.has_member(b, one, other.type.__eq__)
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        both = [left, right]
        return values.dispatch_all(b, both, lambda two: values.boolean(identical(b, *two))).words[0]
    if values.class_of(left.type) is not values.class_of(right.type):
        return 0
    if _has_identity(left.type):
        return b.op(Op.EQ, left.words[0], right.words[0])
    if left.type is INT:
        [x], [y] = left.words, right.words
        known = y if isinstance(y, int) else x
        is_shared = b.op(Op.ULT, b.op(Op.SUB, known, _SHARED_INTEGERS.start), len(_SHARED_INTEGERS))
        b.insist(is_shared if is_shared == 1 else b.op(Op.OR, is_shared, b.op(Op.NE, x, y)), _LARGE)
        return b.op(Op.EQ, x, y)
    if values.class_of(left.type) is FunctionType:
        if left.type.kind != right.type.kind:
            return 0
        raise b.refuse("comparing functions that were made in the trial", "compare their names")
    raise b.refuse(f"`is` on a {values.class_of(left.type).__name__}", "use ==")


def _has_identity(of: Type) -> bool:
    on_heap = isinstance(of, Ref) and of.heap.cls is not tuple
    return on_heap or of is BOOL or isinstance(of, Member)


def contains(b: Builder, container: Value, wanted: Value) -> Word:
    def lower(one: Value) -> Value:
        method = classes.method(values.class_of(one.type), "__contains__")
        if values.is_tuple(one.type) and method is lists.Tuple.__contains__:
            found: Word = 0
            for part in values.parts(one):
                found = b.op(Op.OR, found, same(b, part, wanted))
            return values.boolean(found)
        answer = b.run(
            method or folds.found_in, one, marking.key_for(b, one, wanted, operator.contains)
        )
        return values.boolean(operators.truth(b, answer))

    return values.dispatch(b, container, lower).words[0]
