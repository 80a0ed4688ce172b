"""Scalar replacement: turns `results[i]` into a plain variable, where a pass uses no other item.

Such a variable is a *slot*. It holds one value a pass, which is measured as it stands.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from oddsmith.engines.scripts import syntax, updates
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.tallies import Accumulator, mentions_in
from oddsmith.engines.scripts.updates import place_of

Parents = dict[ast.AST, ast.AST]


class _Item(NamedTuple):
    """A mention of this pass's item, as in `table[setting][i][turn]`."""

    node: ast.Subscript  # As far as the pass's number.
    number: str
    first: str  # The code of the first pass's item.
    further: Sequence[ast.expr]  # The keys that share its brackets, as in `table[i, turn]`.


def take_slots(
    body: list[ast.stmt], counters: Collection[str], program: ScriptProgram
) -> Iterator[tuple[Accumulator, str]]:
    """Rewrites `body`, and gives each such tally with its name."""
    effects, taken = program.effects(body), set(program.names)
    called = [n for each in program.reached(body) for n in mentions_in(syntax.body_of(each), each)]
    excluded = set(map(place_of, called)) | syntax.bound_in(body)
    mentions: dict[str, list[ast.expr]] = defaultdict(list)
    for node in mentions_in(body):
        if place_of(node) not in excluded:
            mentions[ast.unparse(node)].append(node)
    parents = syntax.parents_in(body)
    found = filter(None, map(updates.update_of, body))
    appends = {each.base: each for each in found if each.kind == "append" and not each.keys}
    for nodes in mentions.values():
        made = [appends[each] for each in nodes if each in appends]
        others = [each for each in nodes if each not in appends]
        numbers = {*counters, *["-1"] * bool(made)}
        items = [item for each in others if (item := _item(each, parents, numbers, effects.writes))]
        is_stored = any(
            isinstance(n.ctx, ast.Store) for each in nodes for n in _around(each, parents)
        )
        is_one = len(made) == 1 or (not made and is_stored and len({i[1:3] for i in items}) == 1)
        if not (items and len(items) == len(others) and is_one):
            continue
        label = place_of(nodes[0]).lstrip(".")
        name = label if isinstance(nodes[0], ast.Name) else syntax.unused_name(label, taken)
        taken.add(name)
        for item in items:
            code = name + "".join(f"[{ast.unparse(key)}]" for key in item.further)
            variable = syntax.in_context(syntax.expression(code, item.node), item.node.ctx)
            syntax.swap(parents[item.node], item.node, variable)
        for each in made:
            body[body.index(each.statement)] = syntax.assignment(name, each.amount, each.statement)
        first = syntax.expression("None" if made else items[0].first, nodes[0])
        yield Accumulator(name, slot=first), label


def stored_only(body: list[ast.stmt], counters: Collection[str]) -> dict[str, Accumulator]:
    """The lists that get this pass's item, and that are read only as a whole or by the slice."""
    items = [n for n in syntax.find(body, ast.Subscript) if not isinstance(n.slice, ast.Slice)]
    read = {place_of(each.value) for each in items if isinstance(each.ctx, ast.Load)}
    own = {place_of(each.value) for each in items if syntax.names_read([each.slice]) & {*counters}}
    return {name: Accumulator(name) for name in own - read - {""}}


def _around(node: ast.AST, parents: Parents) -> Iterator[ast.Subscript]:
    """The subscripts that are applied to `node`, from the inside out."""
    while isinstance(parent := parents.get(node), ast.Subscript) and parent.value is node:
        yield (node := parent)


def _item(
    node: ast.expr, parents: Parents, numbers: Collection[str], varying: set[str]
) -> _Item | None:
    for outer in _around(node, parents):
        keys = updates.split(outer)[1]
        for at, key in enumerate(keys):
            is_offset = isinstance(key, ast.BinOp) and isinstance(key.op, ast.Add | ast.Sub)
            parts = [key.left, key.right] if isinstance(key, ast.BinOp) and is_offset else [key]
            if ast.unparse(parts[0]) in numbers and not syntax.names_read(parts[1:]):
                head = keys[:at]
                if syntax.names_read(head) & varying or any(isinstance(k, ast.Slice) for k in head):
                    return None
                first = ast.unparse(node) + "".join(f"[{ast.unparse(each)}]" for each in head)
                return _Item(outer, ast.unparse(key), f"{first}[0]", keys[at + 1 :])
    return None
