"""Functions, blocks and instructions. Each register holds one word."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oddsmith.compiler.contract import Branch, Difference, Place
from oddsmith.compiler.ir.types import UNBOUND, Heap, Type


class Register:
    __slots__ = ("pointer",)

    def __init__(self, pointer: bool = False) -> None:
        self.pointer = pointer


Word = Register | int


class Value(NamedTuple):
    type: Type
    words: tuple[Word, ...]


def registers_for(of: Type) -> tuple[Register, ...]:
    return tuple(Register(pointer) for pointer in of.pointers)


class Op(NamedTuple):
    """An operation's operand and result counts, None where they vary."""

    operands: int | None
    results: int | None
    removable: bool = False  # when nothing uses its results
    targets: int | None = None  # set for an operation that ends a block


_ARITHMETIC = "add sub mul div rem and or xor shl ashr lshr eq ne lt le ult"
_FLOATING = "fadd fsub fmul fdiv feq flt fle"

OPS: dict[str, Op] = {
    **dict.fromkeys(f"{_ARITHMETIC} {_FLOATING}".split(), Op(2, 1, True)),
    **dict.fromkeys(
        ["to_float", "to_int", "count_ones", "leading_zeros", "address"], Op(1, 1, True)
    ),
    "select": Op(3, 1, True),
    "move": Op(None, None, True),  # all at once, so that it can swap
    "math": Op(None, 1, True),  # detail: the name of a C function
    # These give up the trial on overflow. detail: a Stop
    **dict.fromkeys(["add!", "sub!", "mul!"], Op(2, 1)),
    **dict.fromkeys(["up!", "down!"], Op(2, 1)),  # by a step so small that only `wide` checks it
    "fit!": Op(1, 0),
    "check": Op(1, 0),
    "poll": Op(0, 0),  # where a long trial can be interrupted, or have its garbage collected
    # The heap. detail: a Heap, or a Slot
    "new": Op(0, 1, True),
    "new_list": Op(1, 1, True),
    "clone": Op(1, 1, True),
    "grow": Op(2, 0),
    "drop_front": Op(1, 0),
    "get": Op(1, 1, True),
    "set": Op(2, 0),
    "get_item": Op(2, 1, True),
    "set_item": Op(3, 0),
    "root": Op(0, 1, True),  # detail: a Root
    # Raw memory, for the engines' own kernels. detail: the width in bits
    "load": Op(2, 1, True),
    "store": Op(3, 0),
    "get_context": Op(0, 1, True),  # detail: the field's name
    "set_context": Op(1, 0),
    "argument": Op(1, 1),
    "step": Op(0, 1),
    # Chance and choice
    "draw": Op(1, 1),
    "fork": Op(1, 1),  # like a draw, but the code that follows gives each branch its weight
    "rest": Op(1, 0),  # a pause with one branch
    "keys_are_read": Op(0, 1, True),  # until `channels.settle_reads` has its answer
    "request": Op(None, 1),  # a helper's switch, then its arguments. detail: a Call
    "unit": Op(0, 1),
    "choose": Op(None, 1),  # count, player, name. detail: a Decision
    "host": Op(None, 1),  # detail: a HostCall
    "text": Op(None, 1, True),  # a HostCall that cannot fail
    "mark": Op(1, 0),  # a truth, for branch coverage. detail: two Branches, and then a number
    "unmarked": Op(0, 1),  # whether that mark has yet to be true. detail: as for a mark
    "record": Op(2, 0),  # key, figure
    "yield": Op(0, 0),  # until `coroutines` has rewritten it. detail: a Heap
    "call": Op(None, None),  # detail: a Call
    "jump": Op(0, 0, targets=1),
    "branch": Op(1, 0, targets=2),
    "return": Op(None, 0, targets=0),
    "stop": Op(0, 0, targets=0),
    # Only in resumable code: a call that goes on at its second target if the callee suspends.
    "invoke": Op(None, None, targets=2),
    "suspend": Op(0, 0, targets=0),
    "is_a": Op(1, 1, True),
}


@dataclass(slots=True, eq=False)
class Instruction:
    op: str
    results: tuple[Register, ...] = ()
    operands: tuple[Word, ...] = ()
    detail: Any = None
    targets: tuple[BasicBlock, ...] = ()
    place: Place | None = None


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

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def callees(self) -> list[FuncIR]:
        return [i.detail.function for i in self.instructions() if i.op in ("call", "invoke")]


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


class Box:
    """A variable that several functions share."""

    def __init__(self, value: object) -> None:
        self.value = value


class Labels:
    """Strings as small integers."""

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
    first_choice: dict[bool, Place | None] = field(default_factory=dict)  # by being in the open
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
        for function in self.functions:
            yield from function.instructions()
