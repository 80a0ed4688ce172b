"""Reads from a block's syntax which cards are on their way out of a hand, or have been shown.

Cards often leave a hand as a copy: `discards += hand`, and then `hand.clear()`. The copy is public,
though the same read with nothing after it would be a secret.
"""

import ast
from collections.abc import Iterator
from functools import lru_cache

from oddsmith.compiler.frontend.analysis.scopes import own_nodes

_COPIES = ("list", "tuple", "sorted")


@lru_cache(maxsize=8192)
def text(node: ast.AST) -> str:
    return ast.unparse(node)


def is_place(node: ast.AST) -> bool:
    """Whether it names somewhere to keep a value, and can be read twice to no effect."""
    parts = ast.walk(node)
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not any(
        isinstance(it, ast.NamedExpr | ast.Slice) or (isinstance(it, ast.Call) and not _is_len(it))
        for it in parts
    )


def _is_len(call: ast.Call) -> bool:
    return text(call.func) == "len"


def is_whole(node: ast.expr) -> bool:
    return isinstance(node, ast.Slice) and not (node.lower or node.upper or node.step)


def departures(statement: ast.stmt) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each list that the statement takes cards from, with the expression for those cards."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder, "remove"), [card])):
            yield holder, card
        case ast.Expr(ast.Call(ast.Attribute(holder, "clear"))):
            yield holder, holder
        case ast.For(ast.Name(name), cards, body):
            for holder, card in (pair for each in body for pair in departures(each)):
                if text(card) == name:
                    yield holder, cards
        case ast.Delete(targets) | ast.Assign(targets):
            for target in (part for each in targets for part in getattr(each, "elts", [each])):
                if isinstance(target, ast.Subscript):
                    yield target.value, target.value if is_whole(target.slice) else target
                if is_place(target) and not is_place(getattr(statement, "value", target)):
                    yield target, target


def copied_out(statement: ast.stmt) -> Iterator[ast.expr]:
    """The reads whose cards the statement puts somewhere, as they are."""
    match statement:
        case ast.Assign(value=value) | ast.AugAssign(op=ast.Add(), value=value):
            yield from moved_parts(value)
        case ast.Expr(ast.Call(args=arguments)):
            for each in arguments:
                yield from moved_parts(each)
        case ast.For(iter=cards):
            yield from moved_parts(cards)


def moved_parts(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            yield from (*moved_parts(left), *moved_parts(right))
        case ast.Tuple(parts) | ast.List(parts):
            yield from (each for part in parts for each in moved_parts(part))
        case ast.Starred(inner) | ast.Call(ast.Attribute(inner, "copy"), []):
            yield from moved_parts(inner)
        case ast.Call(ast.Name("Hand"), [_, inner]) | ast.Call(ast.Name("Deck"), [inner]):
            yield from moved_parts(inner)
        case ast.Call(ast.Name(name), [inner]) if name in _COPIES:
            yield from moved_parts(inner)
        case ast.Subscript(inner, bounds) if is_whole(bounds):
            yield from moved_parts(inner)
        case _:
            yield node


def shown_to_all(statement: ast.stmt, shows: set[ast.AST]) -> list[str]:
    """The expressions that the statement is sure to show."""
    match statement:
        case ast.Expr(ast.Call(args=[shown]) as call) if call in shows:
            if isinstance(shown, ast.ListComp | ast.GeneratorExp):
                return [text(shown.elt), text(shown.generators[0].iter)]
            return [text(each) for each in moved_parts(shown)]
        case ast.For(target, source, body):
            inner = [each for part in body for each in shown_to_all(part, shows)]
            names = {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}
            roots = [each.replace("[", ".").split(".")[0] for each in inner]
            sources = source.args if isinstance(source, ast.Call) else [source]
            whole = [text(each) for each in sources if names.intersection(roots)]
            return whole + [root for root in roots if root not in names]
    return []


def is_replaced_in(statements: list[ast.stmt], place: ast.expr) -> bool:
    return any(text(cards) == text(place) for each in statements for _, cards in departures(each))


def holds_any(statement: ast.stmt, nodes: set[ast.AST]) -> bool:
    return not nodes.isdisjoint(own_nodes([statement]))
