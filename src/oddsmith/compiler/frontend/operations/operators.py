"""Lowers unary and binary operators, and truth, for operands of any type.

Numbers go to `arithmetic`. Other types follow Python's protocol of in-place, forward and reflected
special methods, which is resolved while compiling.
"""

import ast
import operator
from collections.abc import Callable
from functools import partial
from types import UnionType
from typing import Any

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, Unreachable
from oddsmith.compiler.frontend.operations import arithmetic, attributes, enums, marking
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import BOOL, FLOAT, INT, STR, Static, Union
from oddsmith.compiler.runtime import lists

BINARY: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Pow: "pow"},
    **{ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
}
UNARY: dict[type, str] = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
_DECLINED = Static(NotImplemented)

Attempt = tuple[Any, Value, Value]


def binary(b: Builder, op: type, left: Value, right: Value, in_place: bool = False) -> Value:
    name = BINARY[op]
    if left.type is STR and name == "mod":
        return attributes.call_special(b, left, "__mod__", right)
    if arithmetic.is_number(left) and arithmetic.is_number(right):
        if name in ("floordiv", "mod"):
            lower = partial(arithmetic.binary, b, name)
            return marking.derived(b, getattr(operator, name), lower, left, right)
        return arithmetic.binary(b, name, left, right)
    return values.dispatch_all(b, [left, right], lambda two: _binary(b, name, in_place, *two))


def _binary(b: Builder, name: str, in_place: bool, left: Value, right: Value) -> Value:
    first, second = values.class_of(left.type), values.class_of(right.type)
    attempts: list[Attempt] = [
        (classes.method(first, f"__i{name}__") if in_place else None, left, right),
        (classes.method(first, f"__{name}__"), left, right),
        (classes.method(second, f"__r{name}__") if second is not first else None, right, left),
    ]
    if not any(method for method, _, _ in attempts):
        left, right = enums.decayed(b, left), enums.decayed(b, right)
        if arithmetic.is_number(left) and arithmetic.is_number(right):
            return arithmetic.binary(b, name, left, right)
    if attempts[1][0] is lists.Tuple.__add__ and all(
        values.is_tuple(e.type) for e in (left, right)
    ):
        return values.struct(b, tuple, values.parts(left) + values.parts(right))
    kinds = [values.known(b, each) for each in (left, right) if isinstance(each.type, Static)]
    if name == "or" and len(kinds) == 2 and any(isinstance(k, type | UnionType) for k in kinds):
        return values.static(operator.or_(*kinds))

    def unsupported() -> Value:
        if first in (int, bool, float, str) or classes.method(first, f"__{name}__"):
            raise b.fail(TypeError)
        raise attributes.missing(b, first, f"__{name}__", TypeError)

    return first_accepted(b, attempts, unsupported)


def first_accepted(b: Builder, attempts: list[Attempt], otherwise: Callable[[], Value]) -> Value:
    """Try special methods in turn, until one does not answer NotImplemented."""
    done = b.label()

    def settle(answer: Value) -> Value:
        if answer.type == _DECLINED:
            return NOTHING
        b.goto(done, answer)
        raise Unreachable

    def in_turn() -> Value:
        for method, owner, other in attempts:
            if method:
                answer = b.run(method, owner, other)
                if _DECLINED not in answer.type.members:
                    return answer
                values.dispatch(b, answer, settle)
        return otherwise()

    b.attempt(done, in_turn)
    return b.arrive(done)


def unary(b: Builder, op: type, operand: Value) -> Value:
    def lower(one: Value) -> Value:
        name = f"__{UNARY[op]}__"
        if not classes.method(values.class_of(one.type), name):
            one = enums.decayed(b, one)
        if arithmetic.is_number(one):
            return arithmetic.unary(b, UNARY[op], one)
        return attributes.call_special(b, one, name)

    return values.dispatch(b, operand, lower)


def truth(b: Builder, value: Value) -> Word:
    kind = value.type
    if kind is BOOL:
        return value.words[0]
    if isinstance(kind, Union):
        return values.dispatch(b, value, lambda one: values.boolean(truth(b, one))).words[0]
    if kind is INT or kind is STR:
        return b.op(Op.NE, value.words[0], 0 if kind is INT else b.program.labels.number(""))
    if kind is FLOAT:
        return b.negate(b.op(Op.FEQ, value.words[0], 0))
    if isinstance(kind, Static):
        return int(kind.value is NotImplemented or bool(kind.value))
    for name in ("__bool__", "__len__"):
        if method := classes.method(values.class_of(kind), name):
            return truth(b, b.run(method, value))
    plain = enums.decayed(b, value)
    return 1 if plain is value else truth(b, plain)
