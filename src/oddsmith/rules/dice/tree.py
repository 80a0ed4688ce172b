"""The syntax tree of a roll. `at` is always a position in the text, for errors to point at."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, TypeAlias

ExactNumber: TypeAlias = int | Fraction

Mapper: TypeAlias = Callable[[ExactNumber], ExactNumber]
Combiner: TypeAlias = Callable[[ExactNumber, ExactNumber], ExactNumber]

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Refusal(Exception):
    """What is wrong with a roll. Left without a position, it gets that of the term at work."""

    def __init__(self, reason: str, at: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.at = reason, at


class Ambiguity(Refusal):
    """A roll with two readings. `likely` spells out the usual one, and `note` owns up to it."""

    def __init__(self, reason: str, at: int, likely: str, note: str) -> None:
        super().__init__(reason, at)
        self.likely, self.note = likely, note


def simplest(number: ExactNumber) -> ExactNumber:
    return number.numerator if number.denominator == 1 else number


@dataclass(frozen=True)
class ComparePoint:
    """A compare point, such as the `>=5` of `d6!>=5`. A `target` of None is the usual face."""

    relation: str
    target: ExactNumber | None
    at: int

    def holds(self, value: ExactNumber, usual: ExactNumber = 0) -> bool:
        return RELATIONS[self.relation](value, usual if self.target is None else self.target)


@dataclass(frozen=True)
class Keep:
    drops: bool
    highest: bool
    count: int


Explosion: TypeAlias = Literal["extra dice", "once", "compounding", "penetrating"]


@dataclass
class Modifiers:
    """In the order in which they act."""

    rerolls: list[ComparePoint] = field(default_factory=list)
    rerolls_once: bool = False
    explodes: list[ComparePoint] = field(default_factory=list)
    explosion: Explosion | None = None
    most_explosions: int | None = None  # Among all of the term's dice.
    clamps: list[tuple[Combiner, int]] = field(default_factory=list)
    keeps: list[Keep] = field(default_factory=list)
    success: ComparePoint | None = None
    failure: ComparePoint | None = None
    # Whether `success` is a sign alone, which its writer may have meant for the total.
    bare_target: bool = False

    def clamped(self, value: ExactNumber) -> ExactNumber:
        for clamp, limit in self.clamps:
            value = clamp(value, limit)
        return value

    def score(self, value: ExactNumber) -> ExactNumber:
        """What a kept die adds to the result."""
        if self.success is None:
            return value
        return self.success.holds(value) - bool(self.failure and self.failure.holds(value))


@dataclass(frozen=True)
class Constant:
    value: ExactNumber
    at: int


@dataclass(frozen=True)
class Dice:
    count: "DiceNode"
    sides: "DiceNode | tuple[int, ...]"
    modifiers: Modifiers
    at: int


@dataclass(frozen=True)
class Group:
    """Each member's total stands as one die."""

    members: list["DiceNode"]
    modifiers: Modifiers
    at: int


@dataclass(frozen=True)
class Handful:
    """Dice of several kinds, thrown together: `{4d6+3d8}kh4`."""

    members: list[Dice]
    modifiers: Modifiers
    at: int


@dataclass(frozen=True)
class Step:
    sign: str
    operand: "DiceNode"
    at: int


@dataclass(frozen=True)
class OperatorChain:
    """Arithmetic or a comparison, from left to right."""

    first: "DiceNode"
    steps: list[Step]
    at: int


@dataclass(frozen=True)
class FunctionCall:
    function: str
    arguments: list["DiceNode"]
    at: int


DiceNode: TypeAlias = Constant | Dice | Group | Handful | OperatorChain | FunctionCall
