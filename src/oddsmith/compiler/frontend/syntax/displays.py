"""Lowers displays, which are tuples, lists, sets and dicts written out, with their `*` and `**`."""

import ast

from oddsmith.compiler.frontend.core import captured, memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.operations import attributes, containers
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.runtime import dicts, sequences, sets


def display(b: Builder, node: ast.Tuple | ast.List | ast.Set | ast.Dict) -> Value:
    if isinstance(node, ast.Dict):
        return _dict(b, node)
    if isinstance(node, ast.Tuple):
        return tuple_display(b, node.elts)
    front, rest = spread(b, node.elts)
    made = memory.sequence(b, list, front)
    if rest:
        b.run(sequences.extend, made, rest)
    return made if isinstance(node, ast.List) else b.run(sets.set_of, made)


def tuple_display(b: Builder, nodes: list[ast.expr]) -> Value:
    front, rest = spread(b, nodes)
    if rest is None:
        return values.struct(b, tuple, front)
    return b.run(sequences.extend, memory.sequence(b, tuple, front), rest) if front else rest


def spread(b: Builder, nodes: list[ast.expr]) -> tuple[list[Value], Value | None]:
    """The values up to the first `*` of unknown length, and a tuple of those from there on."""
    front, rest = [], None
    for node in nodes:
        if not isinstance(node, ast.Starred):
            value = b.evaluate(node)
            if rest:
                b.run(sequences.push, rest, value)
            else:
                front.append(value)
            continue
        value = b.evaluate(node.value)
        if rest is None and values.is_tuple(value.type):
            front += values.parts(value)
        else:
            rest = b.run(sequences.extend, rest or memory.sequence(b, tuple, []), value)
    return front, rest


def _dict(b: Builder, node: ast.Dict) -> Value:
    """Laid out as an object if all its keys are constant strings, or else as a hash table."""
    named: dict[str, Value] = {}
    table = None
    for key_node, value_node in zip(node.keys, node.values):
        key = b.evaluate(key_node) if key_node else None
        value = b.evaluate(value_node)
        if table is None and len(named) < captured.MOST_RECORD_KEYS:
            if key and type(name := values.known(b, key)) is str:
                named[name] = value
                continue
            if not key and containers.record_keys(b, value) is not None:
                named |= containers.entries(b, value)
                continue
        table = table or containers.hash_table(b, named)
        if key:
            attributes.call_special(b, table, "__setitem__", key, value)
        else:
            b.run(dicts.filled, table, value)
    return table or (containers.record_dict(b, named) if named else containers.hash_table(b, named))
