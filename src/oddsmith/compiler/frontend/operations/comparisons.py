"""Lowers equality, ordering, identity and membership."""

import ast
import operator
from collections.abc import Callable
from functools import partial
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
    if name in ("eq", "ne"):
        return _by_pairs(b, left, right, partial(_rich, b, name), values.boolean(int(name == "ne")))
    return values.dispatch_all(b, [left, right], lambda two: _rich(b, name, *two))


def _by_pairs(
    b: Builder, left: Value, right: Value, lower: Callable[[Value, Value], Value], unlike: Value
) -> Value:
    """Lower an equality for each pair of members that can be equal. Other pairs give `unlike`.

    All pairs would make the code for a game's card classes grow with the square of their number.
    """
    if not isinstance(right.type, Union):
        return values.dispatch(b, left, lambda one: lower(one, right))
    open_to_any = [each for each in right.type.members if not _equals_only_its_class(each)]

    def with_right(one: Value) -> Value:
        some = list(right.type.members)
        if _equals_only_its_class(one.type):
            some = [*open_to_any, *filter(None, [right.type.member_like(one.type)])]
        return values.dispatch_some(b, right, some, partial(lower, one), unlike)

    return values.dispatch(b, left, with_right)


def _equals_only_its_class(of: Type) -> bool:
    """Whether this is an object of the model's, with the default equality or a dataclass's."""
    if not isinstance(of, Ref) or classes.is_own(cls := of.heap.cls):
        return False
    has_own = classes.method(cls, "__eq__") or classes.method(cls, "__ne__")
    return not (has_own or issubclass(cls, SimpleNamespace))


def equals_only_itself(of: Type) -> bool:
    return (
        _equals_only_its_class(of)
        and classes.compared_fields(values.class_of(of), "__eq__") is None
    )


def _same_words(b: Builder, left: Value, right: Value) -> Word:
    """For two values of one type. A union's unused words are zero."""
    alike: Word = 1
    for one, other in zip(left.words, right.words):
        alike = b.op(Op.AND, alike, b.op(Op.EQ, one, other))
    return alike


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

    if left.type == right.type and all(map(equals_only_itself, left.type.members)):
        return _same_words(b, left, right)
    if values.is_large_union(left.type, _equals_only_its_class):
        stand_in = objects.attribute_of_any_class
        return b.inference.dispatch(b, stand_in, "==", _same, [left, right]).words[0]
    return _same(b, [left, right]).words[0]


def _same(b: Builder, both: list[Value]) -> Value:
    def lower(*two: Value) -> Value:
        objects_of_a_kind = isinstance(two[0].type, Ref) and two[0].type.kind == two[1].type.kind
        return b.either(
            b.op(Op.EQ, two[0].words[0], two[1].words[0]) if objects_of_a_kind else 0,
            lambda: values.boolean(1),
            lambda: values.boolean(operators.truth(b, _rich(b, "eq", *two))),
        )

    return _by_pairs(b, both[0], both[1], lower, values.boolean(0))


def identical(b: Builder, left: Value, right: Value) -> Word:
    """`is`. An answer that would depend on CPython's caching of objects is left to CPython."""
    for one, other in ((left, right), (right, left)):
        if isinstance(other.type, Static):
            return values.has_member(b, one, other.type.__eq__)
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        if left.type == right.type and all(map(_has_identity, left.type.members)):
            return _same_words(b, left, right)
        no = values.boolean(0)
        return _by_pairs(b, left, right, lambda x, y: values.boolean(identical(b, x, y)), no).words[
            0
        ]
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
