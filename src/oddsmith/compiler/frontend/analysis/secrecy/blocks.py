"""Reads from a block's syntax which cards are on their way out of a hand.

Cards often leave a hand as a copy: `discards += hand`, and then `hand.clear()`. The copy is public,
though the same read with nothing after it would be a secret.
"""

import ast
from collections.abc import Iterator
from functools import lru_cache

from oddsmith.compiler.frontend.analysis.scopes import own_nodes

_OPPOSITES = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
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


def unsliced(target: ast.expr) -> ast.expr:
    """`hand`, for `hand[:]`."""
    return target.value if isinstance(target, ast.Subscript) and is_whole(target.slice) else target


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
            if isinstance(statement, ast.Assign):
                yield from _filtered_out(targets[0], statement.value)


def _filtered_out(target: ast.expr, kept: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """As by `hand = [card for card in hand if card != played]`."""
    match kept:
        case ast.ListComp(card, [ast.comprehension(item, source, [test])]):
            if text(source) != text(unsliced(target)) or text(card) != text(item):
                return
            match test:
                case ast.Compare(left, [operator], [right]) if type(operator) in _OPPOSITES:
                    if text(left) == text(card):
                        yield source, right
                    test = ast.Compare(left, [_OPPOSITES[type(operator)]()], [right])
                    yield source, ast.ListComp(card, [ast.comprehension(item, source, [test], 0)])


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


def holders_of(card: ast.expr, before: ast.stmt | None) -> list[ast.expr]:
    """What the card may have just been read from, by itself or by the statement before it."""
    match card, before:
        case ast.Subscript(holder), _:
            return [holder]
        case ast.Call(args=[holder, *_]), _:
            return [holder]
        case _, ast.If(ast.Compare(found, [ast.In() | ast.NotIn()], [holder])):
            return [holder] if text(found) == text(card) else []
        case _, ast.Assign([target], value) if text(target) == text(card):
            return holders_of(value, None)
    return []


def may_jump(statement: ast.stmt) -> bool:
    """Whether the statements after it may be skipped."""
    is_loop = isinstance(statement, ast.For | ast.While)
    jumps = ast.Return if is_loop else (ast.Return, ast.Break, ast.Continue)
    return any(isinstance(each, jumps) for each in own_nodes([statement]))


def may_stop(statement: ast.stmt) -> bool:
    """Whether it may end the loop around it."""
    return any(isinstance(each, ast.Return | ast.Break) for each in own_nodes([statement]))


def is_replaced_in(statements: list[ast.stmt], place: ast.expr) -> bool:
    return any(text(cards) == text(place) for each in statements for _, cards in departures(each))


def holds_any(statement: ast.stmt, nodes: set[ast.AST]) -> bool:
    return not nodes.isdisjoint(own_nodes([statement]))
