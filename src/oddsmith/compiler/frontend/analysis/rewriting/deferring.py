"""Leaves the cards of a hand face down, where the hand is only passed on to another pile.

`hand.append(deck.pop())` looks at the card, so each hand that could be held multiplies the states.
Here the card is moved unseen, and is drawn when the hand joins its pile, by which time the hand
itself is mostly gone. When a face-down card is drawn changes no chance, and any other read of it
still draws it. A model with choices is left alone, as its players see what is dealt.
"""

import ast
from typing import Any

from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.rewriting.function import Function


def defer(function: Function) -> None:
    new: dict[ast.AST, Any] = {}
    hands: set[str] = set()
    for block, _ in trees.blocks_of(function.node):
        nodes = list(trees.walk(block))
        for hand in {found[0] for each in nodes if (found := _passed_on(each))}:
            deals = {each: deck for each in nodes if (deck := _dealt_from(each, hand))}
            passes = [each for each in nodes if (_passed_on(each) or "_")[0] == hand]
            reads = [n for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Load]
            if deals and sum(each.id == hand for each in reads) == len(deals) + len(passes):
                hands.add(hand)
                for deal, deck in deals.items():
                    template = "if not runtime.deal_unseen(hand, deck): hand.append(deck.pop())"
                    new[deal] = trees.statements(template, deal, hand=hand, deck=deck)
    for each in ast.walk(function.node):
        if (found := _passed_on(each)) and found[0] in hands:
            new[each] = [each, *trees.statements("runtime.turn_up_dealt(x)", each, x=found[1])]
    function.replace(new)


def _dealt_from(node: ast.AST, hand: str) -> str | None:
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(ast.Name(name), "append"),
                [ast.Call(ast.Attribute(ast.Name(deck), "pop"), [], [])],
                [],
            )
        ) if name == hand:
            return deck
    return None


def _passed_on(node: ast.AST) -> tuple[str, str] | None:
    """The hand, and the pile that it joins."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(pile), "extend"), [ast.Name(hand)], [])):
            return hand, pile
        case ast.AugAssign(ast.Name(pile), ast.Add(), ast.Name(hand)):
            return hand, pile
    return None
