"""Assignment, unpacking and `del`."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from oddsmith.compiler.frontend import (
    attributes,
    calls,
    displays,
    expressions,
    generators,
    operators,
    subscripts,
    values,
    variables,
)
from oddsmith.compiler.frontend.frames import UNSET
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.runtime import sequences

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.builder import Builder


def assign_all(b: Builder, targets: list[ast.expr], value: Value) -> None:
    if len(targets) > 1:
        value = generators.lasting(b, value)
    for target in targets:
        assign(b, target, value)


def assign(b: Builder, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name():
            variables.store(b, target.id, value)
        case ast.Attribute():
            owner = expressions.evaluate(b, target.value)
            attributes.put(b, owner, attributes.mangled(b, target.attr), value)
        case ast.Subscript():
            owner, key = (expressions.evaluate(b, each) for each in (target.value, target.slice))
            calls.special(b, owner, "__setitem__", key, value)
        case ast.Starred():
            assign(b, target.value, value)
        case ast.Tuple() | ast.List():
            stars = [isinstance(each, ast.Starred) for each in target.elts]
            star = stars.index(True) if any(stars) else None
            for each, part in zip(target.elts, unpacked(b, value, len(stars), star)):
                assign(b, each, part)


def unpacked(b: Builder, value: Value, count: int, star: int | None) -> list[Value]:
    """`count` parts of `value`. The one at `star` is a list of all that the others leave."""
    return values.parts(values.dispatch(b, value, lambda one: _unpack(b, one, count, star)))


def _unpack(b: Builder, value: Value, count: int, star: int | None) -> Value:
    if values.is_tuple(value.type):
        parts = values.parts(value)
        if len(parts) != count if star is None else len(parts) < count - 1:
            raise b.fail(ValueError)
        if star is not None:
            middle = slice(star, len(parts) - (count - 1 - star))
            parts[middle] = [displays.sequence(b, list, parts[middle])]
        return values.record(b, tuple, parts)
    if values.class_of(value.type) not in (list, tuple):
        value = calls.run(b, sequences.list_of, value)
    [size] = calls.run(b, len, value).words
    b.require(
        b.op(Op.EQ, size, count) if star is None else b.op(Op.LE, count - 1, size), ValueError
    )
    parts = []
    for position in range(count):
        if position == star:
            bounds = values.integer(star), values.integer(b.op(Op.SUB, size, count - 1))
            parts.append(calls.run(b, sequences.stretch, value, *bounds))
        else:
            at = (
                position
                if star is None or position < star
                else b.op(Op.SUB, size, count - position)
            )
            parts.append(calls.special(b, value, "_at", values.integer(at)))
    return values.record(b, tuple, parts)


def augment(b: Builder, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return operators.binary(b, type(node.op), old, expressions.evaluate(b, node.value), True)

    match node.target:
        case ast.Name(id=name):
            variables.store(b, name, updated(variables.load(b, name, node.target)))
        case ast.Attribute(value=where, attr=name):
            owner, name = expressions.evaluate(b, where), attributes.mangled(b, name)
            attributes.put(b, owner, name, updated(attributes.get(b, owner, name)))
        case ast.Subscript(value=where, slice=which):
            owner, key = expressions.evaluate(b, where), expressions.evaluate(b, which)
            calls.special(b, owner, "__setitem__", key, updated(subscripts.get(b, owner, key)))


def delete(b: Builder, target: ast.expr) -> None:
    match target:
        case ast.Name():
            variables.load(b, target.id, target)
            variables.store(b, target.id, UNSET)
        case ast.Subscript():
            owner, key = (expressions.evaluate(b, each) for each in (target.value, target.slice))
            calls.special(b, owner, "__delitem__", key)
        case ast.Tuple() | ast.List():
            for each in target.elts:
                delete(b, each)
        case ast.Attribute():
            owner = expressions.evaluate(b, target.value)
            attributes.delete(b, owner, attributes.mangled(b, target.attr))
