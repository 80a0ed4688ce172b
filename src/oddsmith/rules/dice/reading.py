"""Reads a roll's text: gives its distribution and notes, or an error that points at the mistake."""

from dataclasses import dataclass
from fractions import Fraction

from oddsmith.errors import InputError
from oddsmith.rules.dice.evaluation import Evaluation, MeansTheTotal
from oddsmith.rules.dice.odds import Odds, limited_work
from oddsmith.rules.dice.parser import parse
from oddsmith.rules.dice.phrases import check_one_meaning, in_standard_notation
from oddsmith.rules.dice.tree import (
    RELATIONS,
    Ambiguity,
    DiceNode,
    ExactNumber,
    OperatorChain,
    Refusal,
)

_RAREST = 10**19  # A roll that is cut loses a chance of one in this many from each end.
_SHOWN_AROUND = 35


@dataclass(frozen=True)
class DiceReading:
    odds: Odds
    is_comparison: bool
    notes: list[str]

    def listed(self) -> list[tuple[ExactNumber, int]]:
        """Values and weights, ascending. Near a cut the weights are too low, so those go."""
        pairs = sorted(self.odds.weights.items())
        for _ in range(2 if self.odds.is_cut and not self.is_comparison else 0):
            allowance = self.odds.total // _RAREST
            while (allowance := allowance - pairs[-1][1]) >= 0:
                pairs.pop()
            pairs.reverse()
        return pairs

    @property
    def is_whole(self) -> bool:
        return not any(isinstance(value, Fraction) for value in self.odds.weights)


def read(text: str, may_guess: bool = False) -> DiceReading:
    """`may_guess` takes `2d6>=7` for `2d6 >= 7`. It is for callers that will show the notes."""
    notes: list[str] = []
    try:
        text = in_standard_notation(text, notes)
        return _guessed(text, notes) if may_guess else _read(text, notes)
    except Refusal as refusal:
        raise InputError(_pointed(text, refusal)) from None


def _guessed(text: str, notes: list[str]) -> DiceReading:
    try:
        return _read(text, [*notes])
    except Ambiguity as ambiguity:
        try:
            return _read(ambiguity.likely, [*notes, ambiguity.note])
        except Refusal:
            raise ambiguity from None


def _read(text: str, notes: list[str]) -> DiceReading:
    check_one_meaning(text)
    root = parse(text, notes)
    try:
        with limited_work():
            odds = Evaluation(root, notes).odds(root)
    except MeansTheTotal as doubt:
        at = doubt.at or 0
        total, count = (text[:at] + each + text[at:] for each in (" ", "cs"))
        raise Ambiguity(
            f"{doubt.reason} To compare the total, put a space before the sign: {total}. To count "
            f"dice all the same, write {count}.",
            at,
            total,
            "No one die can show that number, so the total is compared with it.",
        ) from None
    return DiceReading(odds, _is_comparison(root), list(dict.fromkeys(notes)))


def _is_comparison(node: DiceNode) -> bool:
    if not isinstance(node, OperatorChain):
        return False
    return node.steps[-1].sign in RELATIONS if node.steps else _is_comparison(node.first)


def _pointed(text: str, refusal: Refusal) -> str:
    at = refusal.at or 0
    start, end = max(0, at - _SHOWN_AROUND), at + _SHOWN_AROUND
    before = "…" * (start > 0) + text[start:at]
    shown = before + text[at:end] + "…" * (end < len(text))
    shown = "".join(c if c.isprintable() else " " for c in shown)
    pointer = " " * len(before) + "^"
    return f"Cannot roll this, at character {at + 1}. {refusal.reason}\n  {shown}\n  {pointer}"
