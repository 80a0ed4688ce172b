"""Reads from the syntax whether code deals cards from a pile, or only moves them.

`deck[:5]` takes a number of cards, which are dealt. `deck[5:]` is what remains. A cut takes a
number too, but puts them back at once. A mulligan puts them back later, so they were dealt.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from oddsmith.compiler.frontend.analysis.scopes import Scope, own_nodes

_PILE_MAKERS = ("Deck", "deque")
_PUTTING = ("append", "appendleft", "insert")
_WITHIN_A_CUT = ("len", "print", "randint", "randrange", "reverse", "shuffle")


def is_deal(scope: Scope, node: ast.AST) -> bool:
    """Whether this slice takes cards out of its pile for good."""
    if not (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)):
        return True
    pile, target = _text(node.value), _target(scope, _joined(scope, node))
    is_split_off = _keeps_its_start(scope, pile, node.slice) and _is_kept(scope, target, pile, [])
    if (_is_remainder(node.slice) and not is_split_off) or makes_a_pile(scope, node):
        return False
    pieces = [node, *(each for each in _soon_after(scope, node) if _text(each) == target)]
    if target and target != pile and _is_kept(scope, target, pile, pieces):
        return True
    return not any(_rejoins(scope, piece, pile) for piece in pieces)


def makes_a_pile(scope: Scope, node: ast.AST) -> bool:
    return _is_passed_to(scope, node, _PILE_MAKERS)


def is_collected(scope: Scope, node: ast.AST) -> bool:
    return _is_passed_to(scope, node, (*_PILE_MAKERS, "list", "tuple", "extend"))


def _is_passed_to(scope: Scope, node: ast.AST, names: tuple[str, ...]) -> bool:
    parent = _parents(scope).get(node)
    return isinstance(parent, ast.Call) and _text(parent.func).split(".")[-1] in names


def goes_straight_back(scope: Scope, node: ast.AST) -> bool:
    """Whether this read only moves a card: `pile.append(pile.pop(0))`, or a swap of two."""
    parent = _parents(scope).get(node)
    match node, parent:
        case ast.Call(ast.Attribute(source)), ast.Call(ast.Attribute(target, name), [*_, last]):
            return name in _PUTTING and last is node and _text(source) == _text(target)
        case ast.Subscript(source), ast.Tuple(reads):
            match _parents(scope).get(parent):
                case ast.Assign([ast.Tuple(writes)]):
                    piles = {_text(getattr(each, "value", each)) for each in reads}
                    is_swap = sorted(map(_text, reads)) == sorted(map(_text, writes))
                    return is_swap and piles == {_text(source)}
    return False


def is_random_key(call: ast.AST) -> bool:
    """Whether this sorts by `key=lambda _: random.random()`, which is a shuffle."""
    keys = [each.value for each in getattr(call, "keywords", ()) if each.arg == "key"]
    return any(
        isinstance(key, ast.Lambda) and _text(key.body).split(".")[-1] == "random()" for key in keys
    )


def _is_remainder(bounds: ast.Slice) -> bool:
    """All of the pile, or all but some cards at its ends."""
    if bounds.step and _text(bounds.step) not in ("1", "-1"):
        return False
    from_start = bounds.lower is None or not _counts_from_end(bounds.lower)
    return from_start and (bounds.upper is None or _counts_from_end(bounds.upper))


def _keeps_its_start(scope: Scope, pile: str, end: ast.Slice) -> bool:
    """Whether the pile goes on without this end, as in `pile, hand = pile[:k], pile[k:]`."""
    if end.upper or not end.lower:
        return False
    start = f"{pile}[:{_text(end.lower)}]"
    return any(_text(each) == start and _target(scope, each) == pile for each in _nodes(scope))


def _counts_from_end(bound: ast.expr) -> bool:
    match bound:
        case ast.UnaryOp(ast.USub()) | ast.BinOp(ast.Call(ast.Name("len")), ast.Sub()):
            return True
    return False


def _is_kept(scope: Scope, target: str, pile: str, pieces: Sequence[ast.AST]) -> bool:
    """Whether the rules have a use for these cards, as for a hand."""
    return not target.isidentifier() or any(
        not (_is_passed_to(scope, each, _WITHIN_A_CUT) or _rejoins(scope, each, pile))
        for each in _nodes(scope)
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
        if each.id == target and each not in pieces
    )


def _soon_after(scope: Scope, node: ast.AST) -> Iterator[ast.expr]:
    """What is sure to follow a node, before anyone could decide or the rules could branch."""
    parents = _parents(scope)
    while not isinstance(node, ast.stmt):
        if node not in parents:
            return
        node = parents[node]
    blocks = [each for _, each in ast.iter_fields(parents[node])] if node in parents else []
    block = next(
        (it for it in (*blocks, scope.body) if isinstance(it, list) and node in it), [node]
    )
    for statement in block[block.index(node) + 1 :]:
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Delete):
            return
        inner = [each for each in ast.walk(statement) if isinstance(each, ast.expr)]
        called = {_text(each.func).split(".")[-1] for each in inner if isinstance(each, ast.Call)}
        if called - {*_WITHIN_A_CUT, *_PILE_MAKERS, "extend", "list"}:
            return
        yield from inner


def _joined(scope: Scope, piece: ast.AST) -> ast.AST:
    """The whole list that a piece is part of, as in `a + piece` or `[*a, *piece]`."""
    whole, parents = piece, _parents(scope)
    while isinstance(parents.get(whole), ast.BinOp | ast.Starred | ast.List):
        if isinstance(parents[whole], ast.List) and not isinstance(whole, ast.Starred):
            break
        whole = parents[whole]
    return whole


def _rejoins(scope: Scope, piece: ast.AST, pile: str) -> bool:
    """Whether the piece is put back as its pile, or joined to the remainder, as in a cut."""
    rests = {
        text
        for each in _nodes(scope)
        if isinstance(each, ast.Subscript) and isinstance(each.slice, ast.Slice)
        if _text(each.value) == pile and _is_remainder(each.slice)
        for text in (_text(each), _target(scope, each))
    }
    whole = _joined(scope, piece)
    if _target(scope, whole) == pile:
        return True
    match _parents(scope).get(whole):
        case ast.AugAssign(target) | ast.Call(ast.Attribute(target, "extend")):
            if _text(target) in {pile, *rests} and target is not whole:
                return True
    return any(_text(each) in rests for each in _terms(whole) if each is not piece)


def _terms(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return [*_terms(left), *_terms(right)]
        case ast.List(items):
            return [each.value for each in items if isinstance(each, ast.Starred)]
    return [node]


def _target(scope: Scope, node: ast.AST) -> str:
    """The text of what the value is assigned to, if anything."""
    parents = _parents(scope)
    match parent := parents.get(node), parents.get(parent or node):
        case ast.Assign([target], value), _ if value is node:
            return _text(target)
        case ast.Tuple(items), ast.Assign([ast.Tuple(targets)], value) if value is parent:
            return _text(targets[items.index(node)]) if len(items) == len(targets) else ""  # type: ignore[arg-type]
    return ""


@lru_cache(maxsize=4096)
def _text(node: ast.AST) -> str:
    return ast.unparse(node)


def _nodes(scope: Scope) -> list[ast.AST]:
    return [each for each in _parents(scope) if isinstance(each, ast.expr)]


@lru_cache(maxsize=256)
def _parents(scope: Scope) -> dict[ast.AST, ast.AST]:
    return {child: node for node in own_nodes(scope.body) for child in ast.iter_child_nodes(node)}
