"""Lowers assignment, augmented assignment and `del`, for each kind of target."""

import ast

from oddsmith.compiler.frontend.core import memory
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import UNSET
from oddsmith.compiler.frontend.operations import (
    attributes,
    containers,
    operators,
    subscripts,
    variables,
)
from oddsmith.compiler.ir.model import Value


def assign_all(b: Builder, targets: list[ast.expr], value: Value) -> None:
    if len(targets) > 1:
        value = memory.materialised(b, value)
    for target in targets:
        assign(b, target, value)


def assign(b: Builder, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name():
            variables.store(b, target.id, value)
        case ast.Attribute():
            owner = b.evaluate(target.value)
            attributes.put(b, owner, attributes.mangled(b, target.attr), value)
        case ast.Subscript():
            owner, key = (b.evaluate(each) for each in (target.value, target.slice))
            attributes.call_special(b, owner, "__setitem__", key, value)
        case ast.Starred():
            assign(b, target.value, value)
        case ast.Tuple() | ast.List():
            stars = [isinstance(each, ast.Starred) for each in target.elts]
            star = stars.index(True) if any(stars) else None
            for each, part in zip(target.elts, containers.unpacked(b, value, len(stars), star)):
                assign(b, each, part)


def augment(b: Builder, node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        return operators.binary(b, type(node.op), old, b.evaluate(node.value), True)

    match node.target:
        case ast.Name(id=name):
            variables.store(b, name, updated(variables.load(b, name, node.target)))
        case ast.Attribute(value=where, attr=name):
            owner, name = b.evaluate(where), attributes.mangled(b, name)
            attributes.put(b, owner, name, updated(attributes.get(b, owner, name)))
        case ast.Subscript(value=where, slice=which):
            owner, key = b.evaluate(where), b.evaluate(which)
            attributes.call_special(
                b, owner, "__setitem__", key, updated(subscripts.get(b, owner, key))
            )


def delete(b: Builder, target: ast.expr) -> None:
    match target:
        case ast.Name():
            variables.load(b, target.id, target)
            variables.store(b, target.id, UNSET)
        case ast.Subscript():
            owner, key = (b.evaluate(each) for each in (target.value, target.slice))
            attributes.call_special(b, owner, "__delitem__", key)
        case ast.Tuple() | ast.List():
            for each in target.elts:
                delete(b, each)
        case ast.Attribute():
            owner = b.evaluate(target.value)
            attributes.delete(b, owner, attributes.mangled(b, target.attr))
