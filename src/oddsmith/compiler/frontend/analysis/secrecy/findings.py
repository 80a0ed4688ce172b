"""What the taint analysis finds: what to leave out of a player's view, and what to tell them."""

import ast
from dataclasses import dataclass, field
from enum import IntEnum
from types import FunctionType

from oddsmith.places import Place


class Cover(IntEnum):
    NONE = 0
    CARDS = 1  # A face-down pile, whose size is known.
    ALL = 2


@dataclass(frozen=True)
class Change:
    """A call or a statement that may change the hand at `place`."""

    place: ast.expr
    removes: bool = False
    adds: bool = False
    is_seen: bool = False  # Whether all see the cards that go or come.
    giver: ast.expr | None = None  # The hand that they come from.


@dataclass(eq=False)
class Secrets:
    # By the file and the line of a decision, or of a call that leads to one.
    variables: dict[tuple[str, int], dict[str, Cover]] = field(default_factory=dict)
    # By the class and the attribute, or by `dict` and the key.
    fields: dict[tuple[type, str], Cover] = field(default_factory=dict)
    shared: dict[str, tuple[FunctionType, Cover]] = field(
        default_factory=dict
    )  # With its function.
    announced: set[ast.AST] = field(default_factory=set)  # Draws that all see.
    changes: dict[ast.AST, list[Change]] = field(default_factory=dict)
    # Targets of assignments: a hand's place that is given another seat's hand, or new cards.
    passes: dict[ast.AST, bool] = field(default_factory=dict)  # Whether it is one of a swap.
    refills: set[ast.AST] = field(default_factory=set)
    # Statements that may move hands about in a list, with that list.
    rounds: dict[ast.AST, ast.expr] = field(default_factory=dict)
    # With the hand that the cards are read from: a `Hand(…)` or a refill's target, and a `show`.
    copies: dict[ast.AST, ast.expr] = field(default_factory=dict)
    shows: dict[ast.AST, ast.expr] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)  # Of all that has `Cover.ALL`, and matters.
    card_classes: set[type] = field(default_factory=set)  # Who sees such an object sees it all.
    telltales: list[str] = field(default_factory=list)  # What an `if` sets by reading a hand.
    marks: set[str] = field(default_factory=set)  # What one sets on a card, which goes with it.
    noticed: dict[ast.AST, ast.expr] = field(default_factory=dict)  # Those that nothing reads.
    hides_rolls: bool = False
    unclear: tuple[str, Place] | None = None  # It finishes "This line …".

    def cover_of(self, file: str, line: int, name: str) -> Cover:
        """At a line that was not foreseen, a variable is covered if it is so at any."""
        if (covers := self.variables.get((file, line))) is not None:
            return covers.get(name, Cover.NONE)
        others = (each.get(name, Cover.NONE) for each in self.variables.values())
        return max(others, default=Cover.NONE)


def read_by_bot(name: str) -> str:
    """Finishes the sentence "This line …", or "Trial 7 …"."""
    return (
        f"has a bot read `{name}`, which is worked out from a hand or a secret pick, and so is "
        "hidden from every player. Have the bot work it out from its own hand. Or keep the secret "
        f"apart, and let it into `{name}` only after show()."
    )
