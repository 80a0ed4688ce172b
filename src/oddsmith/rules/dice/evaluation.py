"""Works out the exact distribution of a parsed roll, from the leaves of its tree up.

Terms are independent, so each operator combines the distributions of its operands.
"""

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from itertools import accumulate, chain, product

from oddsmith.rules.dice.die import Die
from oddsmith.rules.dice.keeping import DicePool, kept_ranks, kept_sum
from oddsmith.rules.dice.odds import (
    LARGEST,
    MOST_DICE,
    MOST_SIDES,
    Odds,
    add,
    certain,
    combine,
    mixture,
    repeat,
    spend,
)
from oddsmith.rules.dice.tree import (
    RELATIONS,
    Combiner,
    Constant,
    Dice,
    DiceNode,
    ExactNumber,
    FunctionCall,
    Group,
    Handful,
    Keep,
    Mapper,
    Modifiers,
    OperatorChain,
    Refusal,
)

_HIGHEST_POWER, _HIGHEST_POWER_OF_CUT = 64, 4


class MeansTheTotal(Refusal):
    """A target such as that of `2d6>=7`, which is out of any one die's range."""


def _nearest(value: ExactNumber) -> int:
    return math.floor(value + Fraction(1, 2))


_FUNCTIONS: dict[str, Mapper] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": _nearest,
    "abs": lambda value: max(value, -value),
}
_ARITHMETIC: dict[str, Combiner] = {
    "*": operator.mul,
    "/": Fraction,
    "%": lambda x, y: x % abs(y) if x >= 0 else x % -abs(y),  # JavaScript's, as both tables use.
    "**": lambda x, y: Fraction(x) ** int(y),
}


@contextmanager
def _pointing_at(at: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.at = at if refusal.at is None else refusal.at
        raise


class Evaluation:
    def __init__(self, root: DiceNode, notes: list[str]) -> None:
        self._root, self._notes = root, notes

    def odds(self, node: DiceNode) -> Odds:
        with _pointing_at(node.at):
            match node:
                case Constant():
                    return _bounded(certain(node.value))
                case OperatorChain():
                    found = self.odds(node.first)
                    for step in node.steps:
                        with _pointing_at(step.at):
                            found = _bounded(_apply(step.sign, found, self.odds(step.operand)))
                    return found
                case FunctionCall() if node.function in _FUNCTIONS:
                    return self.odds(node.arguments[0]).map(_FUNCTIONS[node.function])
                case FunctionCall():
                    best = Modifiers(keeps=[Keep(False, node.function == "max", 1)])
                    return self._group(node.arguments, best)
                case Group():
                    return _bounded(self._group(node.members, node.modifiers))
                case Handful():
                    return _bounded(self._thrown(node.members, node.modifiers))
                case Dice():
                    return _bounded(self._thrown([node], node.modifiers))

    def _group(self, members: list[DiceNode], modifiers: Modifiers) -> Odds:
        totals = [self.odds(member) for member in members]
        ranks = kept_ranks(len(totals), modifiers.keeps)
        self._note_idle_keeps(len(totals), modifiers)
        if len(ranks) == len(totals):
            scored = [each.map(modifiers.score) if modifiers.success else each for each in totals]
            return reduce(_sum, scored)
        if len(ranks) == 1 and ranks[0] in (0, len(totals) - 1):
            best = reduce(lambda x, y: _better(x, y, highest=ranks[0] == 0), totals)
            return best.map(modifiers.score)
        kinds = [each for place, each in enumerate(totals) if each not in totals[:place]]
        pool = [(totals.count(kind), kind) for kind in kinds]
        return kept_sum(pool, modifiers.keeps, modifiers.score)

    def _thrown(self, terms: list[Dice], modifiers: Modifiers) -> Odds:
        """How many dice there are, and their sides, may themselves be rolled."""
        rolled = [odds for term in terms for odds in (self._count(term), self._sides(term))]
        spend(200 * math.prod(len(odds.weights) for odds in rolled))
        largest, cases = [max(odds.weights) for odds in rolled], []
        for picks in product(*(odds.weights.items() for odds in rolled)):
            numbers = [int(value) for value, _ in picks]
            dice = [
                (count, Die(_faces(term, sides), term.modifiers))
                for term, count, sides in zip(terms, numbers[::2], numbers[1::2])
            ]
            if numbers == largest:
                self._check_intent(terms[0], dice, modifiers)
            if all(len(odds.weights) == 1 and not odds.is_cut for odds in rolled):
                return _result(dice, modifiers)
            weight = math.prod(weight for _, weight in picks)
            chance = Fraction(weight, math.prod(odds.total for odds in rolled))
            cases.append((chance, _result(dice, modifiers)))
        found = mixture(cases, is_cut=any(odds.is_cut for odds in rolled))
        means = [(chance, odds.exact_mean) for chance, odds in cases]
        known = [chance * mean for chance, mean in means if mean is not None]
        is_known = len(known) == len(means) and not any(odds.is_cut for odds in rolled)
        return found.with_mean(sum(known, Fraction()) if is_known else None)

    def _count(self, dice: Dice) -> Odds:
        return self._whole(dice.count, 0, MOST_DICE, "The number of dice")

    def _sides(self, dice: Dice) -> Odds:
        if isinstance(dice.sides, tuple):
            return certain(len(dice.sides))
        return self._whole(dice.sides, 1, MOST_SIDES, "The number of sides")

    def _whole(self, node: DiceNode, low: int, high: int, what: str) -> Odds:
        odds = certain(node.value) if isinstance(node, Constant) else self.odds(node)
        if not all(low <= value <= high and value.denominator == 1 for value in odds.weights):
            raise Refusal(f"{what} must be a whole number from {low} to {high:,}.", node.at)
        return odds

    def _check_intent(self, term: Dice, dice: list[tuple[int, Die]], modifiers: Modifiers) -> None:
        """Catch a target, as in `2d6>=7`, that counts dice but may be meant for the total."""
        (count, die), size = dice[0], sum(count for count, _ in dice)
        if not any(die.explosion for _, die in dice):
            self._note_idle_keeps(size, modifiers)
        point = modifiers.success
        if not (modifiers.bare_target and point and point.target is not None) or modifiers.failure:
            return
        if term is self._root and len(kept_ranks(count, modifiers.keeps)) <= 1:
            return  # With one die, its count and its total say the same.
        faces = [*die.stops.weights, *die.goes.weights]
        if not min(faces) <= point.target <= max(faces):
            raise MeansTheTotal(f"No one die shows {point.target}.", point.at)
        self._notes.append(
            "This counts the dice that meet the target. "
            "To compare a total, put a space before the sign."
        )

    def _note_idle_keeps(self, size: int, modifiers: Modifiers) -> None:
        if size and not kept_ranks(size, modifiers.keeps):
            self._notes.append("No die is kept, which counts as 0.")
        elif any(keep.count > size for keep in modifiers.keeps):
            self._notes.append("There are fewer dice than that to keep, so all are kept.")


def _faces(dice: Dice, sides: int) -> Sequence[int]:
    return dice.sides if isinstance(dice.sides, tuple) else range(1, sides + 1)


def _result(dice: list[tuple[int, Die]], modifiers: Modifiers) -> Odds:
    if not modifiers.keeps and all(die.most_explosions is None for _, die in dice):
        return reduce(_sum, (repeat(die.total(modifiers.score), count) for count, die in dice))
    ways = [list(die.pools(count)) for count, die in dice]
    spend(500 * math.prod(map(len, ways)))
    cases = []
    for picks in product(*ways):
        pool: DicePool = [kind for _, kinds in picks for kind in kinds]
        if modifiers.keeps:
            found = kept_sum(pool, modifiers.keeps, modifiers.score)
        else:
            found = reduce(add, (repeat(die.map(modifiers.score), count) for count, die in pool))
        cases.append((math.prod(number for number, _ in picks), found))
    return mixture(cases, is_cut=any(count and die.is_endless for count, die in dice))


def _bounded(odds: Odds) -> Odds:
    if any(abs(value.numerator) > LARGEST or value.denominator > LARGEST for value in odds.weights):
        raise Refusal("This needs a number of more than 18 digits. Use smaller ones.")
    denominators = [value.denominator for value in odds.weights if value.denominator > 1]
    spend(len(denominators) * (50 + len(set(denominators)) / 10))  # Fractions are slow to add.
    return odds


def _with_mean(
    found: Odds, left: Odds, right: Odds, function: Callable[[Fraction, Fraction], Fraction]
) -> Odds:
    if not found.is_cut:
        return found
    x, y = left.exact_mean, right.exact_mean
    return found.with_mean(None if x is None or y is None else function(x, y))


def _sum(left: Odds, right: Odds) -> Odds:
    return _with_mean(add(left, right), left, right, operator.add)


def _apply(sign: str, left: Odds, right: Odds) -> Odds:
    if sign in RELATIONS:
        return _compare(sign, left, right)
    if sign == "+":
        return _sum(left, right)
    if sign == "-":
        return _with_mean(add(left, right.map(lambda value: -value)), left, right, operator.sub)
    if sign == "**":
        _check_power(left, right)
    elif sign != "*" and 0 in right.weights:
        raise Refusal("This can divide by zero. Guard the divisor, as in max(1, d6-1).")
    if sign == "/":
        right, sign = right.map(lambda value: Fraction(1, value)), "*"
    found = combine(left, right, _ARITHMETIC[sign])
    return _with_mean(found, left, right, operator.mul) if sign == "*" else found


def _check_power(base: Odds, power: Odds) -> None:
    # A high power would let the rare values that were cut off decide the mean.
    highest = _HIGHEST_POWER_OF_CUT if base.is_cut else _HIGHEST_POWER
    if power.is_cut or any(abs(n.numerator) > highest or n.denominator > 1 for n in power.weights):
        raise Refusal(f"This power must be a whole number from -{highest} to {highest}.")
    if 0 in base.weights and min(power.weights) < 0:
        raise Refusal("This can divide by zero: 0 has no negative power.")


def _ranked(odds: Odds) -> Callable[[ExactNumber], tuple[int, int, int]]:
    """Gives the weights below, at and above any value."""
    spend(len(odds.weights) * (4 + odds.total.bit_length() / 200))
    values = sorted(odds.weights)
    running = [0, *accumulate(odds.weights[value] for value in values)]

    def split(value: ExactNumber) -> tuple[int, int, int]:
        below, through = running[bisect_left(values, value)], running[bisect_right(values, value)]
        return below, through - below, running[-1] - through

    return split


def _paired(left: Odds, right: Odds, pairs: Iterator[tuple[ExactNumber, int]]) -> Odds:
    total = left.total * right.total
    spend((len(left.weights) + len(right.weights)) * (6 + total.bit_length() / 100))
    possible = ((value, weight) for value, weight in pairs if weight)
    return Odds.of(possible, total, left.is_cut or right.is_cut).settled()


def _compare(sign: str, left: Odds, right: Odds) -> Odds:
    split = _ranked(right)
    verdicts = [int(RELATIONS[sign](0, other)) for other in (-1, 0, 1)]
    pairs = (
        (verdict, weight * share)
        for value, weight in left.weights.items()
        for verdict, share in zip(verdicts, split(value))
    )
    return _paired(left, right, pairs)


def _better(left: Odds, right: Odds, highest: bool) -> Odds:
    """The distribution of the higher of two rolls, or of the lower."""

    def wins(mine: Odds, theirs: Odds, takes_ties: bool) -> Iterator[tuple[ExactNumber, int]]:
        split = _ranked(theirs)
        for value, weight in mine.weights.items():
            below, tied, above = split(value)
            yield value, weight * ((below if highest else above) + tied * takes_ties)

    return _paired(left, right, chain(wins(left, right, True), wins(right, left, False)))
