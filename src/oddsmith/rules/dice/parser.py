"""Parses dice notation to a tree, by the grammar in `notation.lark`, and words its errors."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import accumulate
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args
from lark.exceptions import VisitError

from oddsmith.rules.dice.modifiers import read_modifiers
from oddsmith.rules.dice.odds import MOST_SIDES
from oddsmith.rules.dice.tree import (
    Constant,
    Dice,
    DiceNode,
    FunctionCall,
    Group,
    Handful,
    Modifiers,
    OperatorChain,
    Refusal,
    Step,
    simplest,
)

LONGEST_TEXT, DEEPEST = 1_000, 20
# Letter for letter, so that positions hold. The last few come with text pasted from a rulebook.
_PLAIN = str.maketrans(ascii_uppercase + "×÷−–", ascii_lowercase + "*/--")
_CLOSERS = {"RPAR": ")", "RBRACE": "}", "RSQB": "]"}


def in_plain_letters(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"A roll has at most {LONGEST_TEXT:,} characters.", LONGEST_TEXT)
    return text.translate(_PLAIN)


def parse(text: str, notes: list[str]) -> DiceNode:
    plain = in_plain_letters(text)
    for at, depth in enumerate(accumulate((c in "({[") - (c in ")}]") for c in text)):
        if depth > DEEPEST:
            raise Refusal(f"Brackets go at most {DEEPEST} deep.", at)
    try:
        node: DiceNode = _TreeBuilder(notes).transform(_grammar().parse(plain))
    except UnexpectedInput as error:
        raise _unexpected(text, error) from None
    except VisitError as error:
        raise error.orig_exc from None
    return node


@cache
def _grammar() -> Lark:
    return Lark.open("notation.lark", rel_to=__file__, parser="lalr")


def _unexpected(text: str, error: UnexpectedInput) -> Refusal:
    has_ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    at = len(text.rstrip()) if has_ended else error.pos_in_stream or 0
    stopped: Any = error.interactive_parser
    expected = stopped.accepts()
    closers = [sign for name, sign in _CLOSERS.items() if name in expected]
    if "NAMED_DIE" in expected:
        remedy = "Give the die's sides, as in d6, d%, dF or d{1,1,2}."
    elif "FACE" in expected:
        remedy = "Give a face as a whole number, as in d{-1,0,2..5}."
    elif "NUMBER" in expected:
        remedy = "Give a number or dice, as in 3 or 2d6."
    elif "LPAR" in expected:
        remedy = "Open a bracket, as in floor(d6/2)."
    elif closers and (has_ended or "ADD" not in expected or text[at] in ")}]"):
        remedy = f"Close the bracket with {closers[0]}."
    elif "KEEP" in expected:
        remedy = "Go on with a sign such as +, or a modifier such as kh3, !, ro1 or cs>=5."
    else:
        remedy = "Go on with a sign such as +. Modifiers come straight after dice, or after {…}."
    problem = "The roll ends too soon." if has_ended else f"{text[at]!r} does not belong here."
    return Refusal(f"{problem} {remedy}", at)


def _at(token: Token) -> int:
    return token.start_pos or 0


@v_args(inline=True)
class _TreeBuilder(Transformer[Token, DiceNode]):
    def __init__(self, notes: list[str]) -> None:
        super().__init__()
        self._notes = notes

    def number(self, digits: Token) -> DiceNode:
        return Constant(simplest(Fraction(digits)), _at(digits))

    def brackets(self, inner: DiceNode) -> DiceNode:
        return OperatorChain(inner, [], inner.at)

    def sum(self, first: DiceNode, *rest: Any) -> DiceNode:
        steps = [Step(str(sign), node, _at(sign)) for sign, node in zip(rest[::2], rest[1::2])]
        return OperatorChain(first, steps, first.at)

    product = power = sum

    def comparison(self, left: DiceNode, sign: Token, right: DiceNode) -> DiceNode:
        if sign in ("<", ">"):
            self._notes.append(
                f"A tie fails with {sign} between totals. To pass it, write {sign}=."
            )
        is_total = isinstance(left, Dice) and not (_is_one(left.count) or left.modifiers.success)
        if is_total and isinstance(right, Constant):
            self._notes.append("This compares the total. To count dice, write as in 5d10cs>=8.")
        return OperatorChain(left, [Step(str(sign), right, _at(sign))], left.at)

    def signed(self, sign: Token, operand: DiceNode) -> DiceNode:
        return OperatorChain(
            Constant(0, _at(sign)), [Step(str(sign), operand, _at(sign))], _at(sign)
        )

    def call(self, function: Token, *arguments: DiceNode) -> DiceNode:
        if (function in ("min", "max")) != (len(arguments) > 1):
            wanted = "one value" if len(arguments) > 1 else "two or more values, with commas"
            raise Refusal(f"{function}() takes {wanted}.", _at(function))
        return FunctionCall(str(function), list(arguments), _at(function))

    def named_die(self, name: Token) -> DiceNode | tuple[int, ...]:
        return Constant(100, _at(name)) if name == "%" else (-1, 0, 1)

    def run(self, first: Token, last: Token | None) -> tuple[range, int]:
        low, high = int(first), int(last or first)
        if high < low:
            raise Refusal(f"Write a run of faces upwards: {high}..{low}.", _at(first))
        return range(low, high + 1), _at(first)

    def faces(self, *runs: tuple[range, int]) -> tuple[int, ...]:
        found: list[int] = []
        for run, at in runs:
            if len(found) + run.stop - run.start > MOST_SIDES:
                raise Refusal(f"A die has at most {MOST_SIDES:,} sides.", at)
            found += run
        return tuple(found)

    def modifiers(self, *tokens: Token) -> Modifiers:
        return read_modifiers(tokens, self._notes)

    def dice(self, count: DiceNode | None, d: Token, sides: Any, modifiers: Modifiers) -> DiceNode:
        count = count or Constant(1, _at(d))
        return Dice(count, sides, modifiers, count.at)

    def group(self, *parts: Any) -> DiceNode:
        *members, modifiers = parts
        at = members[0].at
        if modifiers.rerolls or modifiers.explodes or modifiers.clamps:
            place = next((each.at for each in modifiers.rerolls + modifiers.explodes), at)
            raise Refusal("A group can only keep, drop and count. Put this on its dice.", place)
        is_roll20s = modifiers.bare_target or (modifiers.keeps and not modifiers.success)
        if len(members) > 1 or not is_roll20s:
            return Group(members, modifiers, at)
        self._notes.append(
            "With no comma, {…} keeps or counts single dice, as in Roll20. Foundry takes the total."
        )
        return _die_by_die(members[0], replace(modifiers, bare_target=False))


def _is_one(node: DiceNode) -> bool:
    return isinstance(node, Constant) and node.value == 1


def _die_by_die(inner: DiceNode, outer: Modifiers) -> DiceNode:
    """Roll20's group with no comma: `{4d6+3d8}kh4`, or `{3d20+5}>21`, which adds 5 to each."""
    terms = [Step("+", inner, inner.at)]
    if isinstance(inner, OperatorChain) and all(step.sign in ("+", "-") for step in inner.steps):
        terms = [Step("+", inner.first, inner.at), *inner.steps]
    dice = [term.operand for term in terms if isinstance(term.operand, Dice) and term.sign == "+"]
    bonuses = [
        term.operand.value * (1 if term.sign == "+" else -1)
        for term in terms
        if isinstance(term.operand, Constant)
    ]
    is_plain = len(dice) + len(bonuses) == len(terms) and not any(
        each.modifiers.success or (each.modifiers.keeps and len(dice) > 1) for each in dice
    )
    if not dice or not is_plain or (bonuses and (len(dice) > 1 or not outer.success)):
        raise Refusal(
            "It is not clear which dice this group keeps or counts. Separate its rolls with "
            "commas, or compare a total as in (1d20+1d4+5) >= 15.",
            inner.at,
        )
    success, failure = (
        point and replace(point, target=(point.target or 0) - sum(bonuses))
        for point in (outer.success, outer.failure)
    )
    keeps = dice[0].modifiers.keeps + outer.keeps
    return Handful(dice, Modifiers(keeps=keeps, success=success, failure=failure), inner.at)
