"""Adds to the model's functions the calls of `rules/knowledge.py` that tell seats what they see.

Both engines run the rewritten code, so they agree on what each seat knows.
"""

import ast
import copy
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.frontend.analysis.secrecy.findings import Change, Secrets
from oddsmith.compiler.frontend.analysis.source import DefOrLambda
from oddsmith.rules import knowledge

Naming = Callable[[Callable[..., Any]], ast.expr]  # How the rewritten code refers to a function.


def with_telling(node: DefOrLambda, secrets: Secrets, name_of: Naming) -> DefOrLambda:
    """The very node, if it has nothing to tell."""
    marked = {
        *secrets.announced,
        *secrets.changes,
        *secrets.passes,
        *secrets.copies,
        *secrets.shows,
        *secrets.rounds,
        *secrets.refills,
        *secrets.noticed,
    }
    if marked.isdisjoint(ast.walk(node)):
        return node
    twin = copy.deepcopy(node)
    originals = dict(zip(ast.walk(twin), ast.walk(node)))
    found: DefOrLambda = _Teller(secrets, originals, name_of).visit(twin)
    return ast.fix_missing_locations(found)


class _Teller(ast.NodeTransformer):
    def __init__(
        self, secrets: Secrets, originals: dict[ast.AST, ast.AST], name_of: Naming
    ) -> None:
        self._secrets, self._originals, self._name_of = secrets, originals, name_of

    def visit(self, node: Any) -> Any:
        secrets, original = self._secrets, self._originals[node]
        self.generic_visit(node)
        changes = secrets.changes.get(original, [])
        if isinstance(node, ast.Call) and (hand := secrets.shows.get(original)):
            node.func, node.args = self._name_of(knowledge.show_from), [_read(hand), *node.args]
        if isinstance(node, ast.Call):
            node = self._copied(original, node)
        if isinstance(node, ast.expr):
            for change in changes:
                node = self._changed(node, change, self._before(node, change), node)
            is_announced = original in secrets.announced
            return self._call(node, knowledge.announced, node) if is_announced else node
        if isinstance(original, ast.Assign):
            for target in original.targets:
                node.value = self._given_to(target, node.value)
        if hands := secrets.rounds.get(original):
            node.value = self._passed_round(node, hands)
        if place := secrets.noticed.get(original):
            told = ast.Expr(self._call(node, knowledge.notice, _read(place)))
            return [node, ast.copy_location(told, node)]
        if not changes:
            return node
        before = [self._before(node, each) for each in changes]
        after = [self._changed(node, it, _read(it.place), ast.Constant(None)) for it in changes]
        opening, closing = (
            [ast.copy_location(ast.Expr(it), node) for it in each] for each in (before, after)
        )
        return [*opening, node, *closing]

    def _given_to(self, target: ast.expr, value: Any) -> ast.expr:
        if isinstance(target, ast.Tuple | ast.List) and hasattr(value, "elts"):
            for position, part in enumerate(target.elts[: len(value.elts)]):
                value.elts[position] = self._given_to(part, value.elts[position])
        elif target in self._secrets.passes:
            is_swap = ast.Constant(self._secrets.passes[target])
            return self._call(value, knowledge.passed, self._held_at(target), value, is_swap)
        elif target in self._secrets.refills:
            hand = self._call(value, knowledge.refilled, self._held_at(target), value)
            return self._copied(target, hand)
        return value  # type: ignore[no-any-return]

    def _copied(self, original: ast.AST, hand: ast.expr) -> ast.expr:
        source = self._secrets.copies.get(original)
        return self._call(hand, knowledge.copied_from, hand, _read(source)) if source else hand

    def _held_at(self, target: ast.expr) -> ast.expr:
        """None if the place is only now being made."""
        match target:
            case ast.Attribute(holder, name):
                return self._call(target, knowledge.field_at, _read(holder), ast.Constant(name))
            case ast.Subscript(holder, key):
                return self._call(target, knowledge.item_at, _read(holder), _read(key))
        return _read(target)

    def _passed_round(self, node: ast.Assign | ast.Expr, hands: ast.expr) -> ast.expr:
        after = node.value
        if isinstance(node, ast.Expr):  # It changes the list in place.
            both = ast.Tuple([node.value, _read(hands)], ast.Load())
            after = ast.Subscript(both, ast.Constant(1), ast.Load())
        before = self._call(node, knowledge.places_in, _read(hands))
        return self._call(node, knowledge.passed_round, before, after)

    def _before(self, at: ast.AST, change: Change) -> ast.expr:
        return self._call(at, knowledge.before_change, _read(change.place))

    def _changed(self, at: ast.AST, change: Change, hand: ast.expr, result: ast.expr) -> ast.expr:
        flags = [ast.Constant(each) for each in (change.removes, change.adds, change.is_seen)]
        giver = _read(change.giver) if change.giver else ast.Constant(None)
        return self._call(at, knowledge.after_change, hand, result, *flags, giver)

    def _call(self, at: ast.AST, function: Callable[..., Any], *given: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._name_of(function), list(given), []), at)


def _read(place: ast.expr) -> ast.expr:
    twin: Any = copy.deepcopy(place)
    twin.ctx = ast.Load()
    return twin  # type: ignore[no-any-return]
