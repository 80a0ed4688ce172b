"""Lowers assignment, augmented assignment and `del`, for each kind of target."""

import ast
import operator

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import memory, values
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
from oddsmith.compiler.ir.types import FLOAT, INT
from oddsmith.compiler.runtime import dicts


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
            if isinstance(node.value, ast.Name | ast.Constant) and _is_table_of_numbers(b, owner):
                operate = getattr(operator, f"__{operators.BINARY[type(node.op)]}__")
                b.run(
                    dicts.change_number, owner, key, values.static(operate), b.evaluate(node.value)
                )
            elif values.class_of(owner.type) is dict and not b.inference.exact:
                b.run(dicts.store_again, owner, key, updated(subscripts.get(b, owner, key)))
            else:
                new = updated(subscripts.get(b, owner, key))
                attributes.call_special(b, owner, "__setitem__", key, new)


def _is_table_of_numbers(b: Builder, owner: Value) -> bool:
    if b.inference.exact or values.class_of(owner.type) not in classes.TABLES:
        return False
    if containers.record_keys(b, owner) is not None:
        return False
    held = memory.item_type(b, memory.heap_of(owner).field("_values").read(b.instance))
    return held in (INT, FLOAT)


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
