"""The IR's data structures: a program of functions, made of basic blocks of instructions.

Each register holds one 64-bit word, and knows only whether that is a pointer. Python's types live
in the front end's `Value`, which is a type and a run of words. The IR is not in SSA form: where
paths join, a `move` sets one register from each, and LLVM makes the phi nodes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from oddsmith.compiler.contract import Branch, Difference, Place, Stop
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import UNBOUND, Heap, Type

T = TypeVar("T")


class Register:
    """A virtual register. Snapshots and the collector follow those that are pointers."""

    __slots__ = ("pointer",)

    def __init__(self, pointer: bool = False) -> None:
        self.pointer = pointer


Word = Register | int


class Padding(int):
    """The 0 in a union's word that its member does not use."""


class Value(NamedTuple):
    """A Python value while compiling: its type, and the registers or constants that hold it."""

    type: Type
    words: tuple[Word, ...]


def registers_for(of: Type) -> tuple[Register, ...]:
    return tuple(Register(pointer) for pointer in of.pointers)


@dataclass(slots=True, eq=False)
class Instruction:
    op: Op
    results: tuple[Register, ...] = ()
    operands: tuple[Word, ...] = ()
    detail: OpDetail = None
    targets: tuple[BasicBlock, ...] = ()
    place: Place | None = None

    def detail_as(self, kind: type[T]) -> T:
        assert isinstance(self.detail, kind)
        return self.detail

    @property
    def slot(self) -> Slot:
        return self.detail_as(Slot)

    @property
    def heap(self) -> Heap:
        """The family of objects that the instruction makes, reads or writes."""
        return (self.slot.heap if isinstance(self.detail, Slot) else self.detail_as(Heap)).root

    @property
    def variables(self) -> NamedValues:
        """The model's variables at a call or a pause, by their names in its source."""
        detail = self.detail
        return (
            detail.variables
            if isinstance(detail, CallInfo | DecisionInfo)
            else self.detail_as(dict)
        )

    @property
    def callee(self) -> FuncIR:
        return self.detail_as(CallInfo).function


@dataclass(slots=True, eq=False)
class BasicBlock:
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> tuple[BasicBlock, ...]:
        return self.instructions[-1].targets


@dataclass(eq=False)
class FuncIR:
    name: str
    parameters: tuple[Register, ...] = ()
    returns: tuple[bool, ...] = ()  # for each word, whether it is a pointer
    blocks: list[BasicBlock] = field(default_factory=list)
    place: Place | None = None
    signature: tuple[Type, ...] = ()  # the types of its parameters and of its result
    is_users: bool = False
    recursive: bool = False
    is_cold: bool = False  # It runs too seldom to repay optimising.

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([block.instructions for block in self.blocks])

    def callees(self) -> list[FuncIR]:
        return [i.callee for i in self.instructions() if i.op in (Op.CALL, Op.INVOKE)]


class Slot(NamedTuple):
    """One word of a field, or of a list's item."""

    heap: Heap
    field: str
    word: int = 0


LENGTH, CAPACITY, ORDER = "length", "capacity", "order"

NamedValues = dict[str, Value]


class CallInfo(NamedTuple):
    function: FuncIR
    variables: NamedValues  # the caller's, by the model's own names


class DecisionInfo(NamedTuple):
    """Where a decision's operands are held, so that the exact engine can display them."""

    options: Value
    name: Value
    sees: Value | None
    variables: NamedValues


class HostCall(NamedTuple):
    """A pure function that CPython computes, once for each set of arguments."""

    function: Callable[..., Any]
    arguments: tuple[Type, ...]
    result: Type


@dataclass(eq=False)
class Root:
    """An object that exists before the trial starts: a module's value, or an argument."""

    name: str
    value: object
    type: Type


# The branches that a condition leads to when it is false, and when it is true.
Sides = tuple[Branch | None, Branch | None]
# What an instruction needs beside its operands. `Op` says which of these each opcode takes.
OpDetail = (
    Stop
    | Heap
    | Slot
    | Root
    | CallInfo
    | DecisionInfo
    | HostCall
    | NamedValues
    | Sides
    | Type
    | str
    | int
    | None
)


class Box:
    """A heap cell for a variable that several functions share, like CPython's closure cell."""

    def __init__(self, value: object) -> None:
        self.value = value


class Labels:
    """The table of interned strings. Native code holds a string as its number here, its label."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = list(texts)
        self._numbers = {text: number for number, text in enumerate(self.texts)}

    def number(self, text: str) -> int:
        if text not in self._numbers:
            self.texts.append(text)
            self._numbers[text] = len(self.texts) - 1
        return self._numbers[text]


@dataclass
class Notes:
    """What the user should hear about a model, as far as its code shows."""

    chooses: bool = False
    seeds: Place | None = None
    prints: bool = False
    seats: int = 0  # how many its bots have met
    hides_cards: bool = False  # from its bots
    has_piles: bool = False  # face down, in a model that chooses and gives no `sees`
    secrets: list[str] | None = None  # In a game with hands: the variables that nobody sees.
    telltales: list[str] = field(default_factory=list)  # And those that give a hand away.
    marks: list[str] = field(default_factory=list)  # What an `if` writes on a hidden card.
    deals: set[Place] = field(default_factory=set)  # the slices that show their cards
    first_choice: dict[bool, Place | None] = field(default_factory=dict)  # by having no `sees`
    changes_state: list[str] = field(default_factory=list)
    differences: set[tuple[Difference, Place]] = field(default_factory=set)


@dataclass
class ProgramIR:
    """A whole model. The first function runs one trial."""

    functions: list[FuncIR] = field(default_factory=list)
    arguments: dict[str, Root] = field(default_factory=dict)
    labels: Labels = field(default_factory=Labels)
    tags: dict[Hashable, int] = field(default_factory=lambda: {UNBOUND: 0})
    notes: Notes = field(default_factory=Notes)
    # Integers normally stay within 63 bits, so that adding a small constant needs no check.
    wide: bool = False
    switches: int = 0
    # For each mark, the branches that are taken when it is false and when it is true.
    marks: list[tuple[Branch | None, ...]] = field(default_factory=list)

    def new_switch(self) -> int:
        """The number of a byte with which the exact engine can turn a shortcut off."""
        self.switches += 1
        return self.switches

    def tag(self, member: Type) -> int:
        """The number that marks `member` in any union."""
        return self.tags.setdefault(member.kind, len(self.tags))

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([function.instructions() for function in self.functions])
