"""The state of lowering: the chain of inlined calls, and what is kept from pass to pass.

A function is lowered many times while its types widen. Frames and labels are made afresh in each
pass, and an `InlineSite` lasts. This module also holds the tags of the structs that stand for
closures, generators and methods.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.scopes import Scope
from oddsmith.compiler.frontend.analysis.source import is_library, is_runtime
from oddsmith.compiler.ir.model import BasicBlock, Value
from oddsmith.compiler.ir.types import NEVER, NONE, UNBOUND, Heap, TypeCell

NOTHING = Value(NONE, ())
UNSET = Value(UNBOUND, ())


class Unreachable(Exception):
    """Control cannot get past the construct being lowered."""


class InlineSite:
    """A point in the inlined code. It keeps its identity, and its inferred types, across passes."""

    __slots__ = ("cells", "children", "frame", "guess", "heap", "serial")

    def __init__(self) -> None:
        self.children: dict[Hashable, InlineSite] = {}
        self.cells: dict[Any, TypeCell] = {}
        self.heap: Heap | None = None
        self.guess = 0
        self.frame: Frame | None = None  # The call whose variables it holds.
        self.serial = 0  # Orders the frames of one pass.

    def child(self, key: Hashable) -> InlineSite:
        if key not in self.children:
            self.children[key] = InlineSite()
        return self.children[key]

    def cell(self, key: Hashable) -> TypeCell:
        if key not in self.cells:
            self.cells[key] = TypeCell(NEVER)
        return self.cells[key]


Variable = tuple[InlineSite, str]
Environment = dict[Variable, Value]
# Lowers what is done with a yielded value. It may give a value to send back.
Consumer = Callable[[Value], Value | None]


@dataclass(eq=False, slots=True)
class Label:
    """A point where paths join. Variables of frames entered after it was made end there."""

    within: InlineSite
    key: Hashable  # of its own site, which few labels need
    serial: int
    edges: list[tuple[BasicBlock, Environment, Value]] = field(default_factory=list)


@dataclass(frozen=True)
class Routine:
    """A function's code, with the function object whose globals and closure it reads."""

    scope: Scope
    home: FunctionType

    @cached_property
    def is_users(self) -> bool:
        return not (is_runtime(self.scope.file) or is_library(self.scope.file))

    @cached_property
    def helpers(self) -> dict[ast.Call, Any]:
        """A cache for `expressions._runtime_helper`."""
        return {}

    def has(self, mark: str) -> bool:
        """Whether it has a decorator of `runtime/primitives.py`, such as `outlined`."""
        return self.scope.parent is None and mark in getattr(self.home, "marks", ())

    def __str__(self) -> str:
        return self.scope.name


@dataclass(frozen=True)
class Closure:
    """The tag of a nested function's value, which holds its captures and then its defaults."""

    routine: Routine
    __name__ = "function"  # as `Struct` prints it


@dataclass(frozen=True)
class Generator:
    """The tag of a generator not yet started, which holds its arguments and then its captures."""

    routine: Routine
    __name__ = "generator"  # as `Struct` prints it


@dataclass(frozen=True)
class Bound:
    """The tag of a method, which holds its object."""

    function: object
    kind: object
    __name__ = "method"  # as `Struct` prints it


@dataclass(frozen=True)
class Partial:
    """The tag of a `functools.partial`, which holds its function and then its arguments."""

    names: tuple[str, ...]  # of the last arguments
    __name__ = "partial"  # as `Struct` prints it


@dataclass(frozen=True)
class Super:
    """The tag of `super()`, which holds the object."""

    after: type


@dataclass(eq=False)
class Deferred:
    """A placeholder, in a class that was built while compiling, for a value known at run time."""

    is_box: bool = False  # Whether that is the box of a captured variable.

    def __bool__(self) -> bool:
        raise Unsupported("an option of a class that varies", "give it a constant")


class Handler(NamedTuple):
    """An `except` clause: the classes that it catches, and where its code starts."""

    caught: tuple[type, ...]
    label: Label
    is_read: bool = False  # Whether the exception is brought to the label.


@dataclass
class LoopLabels:
    again: Label
    done: Label


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    routine: Routine
    site: InlineSite
    caller: Frame | None
    exit: Label
    node: ast.AST
    line: int
    consumer: Consumer | None = None
    consumer_sets: Sequence[Variable] = ()
    tallies: list[tuple[ast.For, set[ast.AST]]] = field(default_factory=list)  # with their writes
    pile_loops: list[ast.For] = field(default_factory=list)  # over cards that may be face down
    loops: list[LoopLabels] = field(default_factory=list)
    handlers: list[Handler] = field(default_factory=list)
    class_names: dict[str, Value] = field(default_factory=dict)  # within a class's body
    handling: list[Value] = field(default_factory=list)  # What a bare `raise` raises again.

    def __post_init__(self) -> None:
        self.is_users = self.routine.is_users
        self.depth: int = self.caller.depth + 1 if self.caller else 0

    def chain(self) -> list[Frame]:
        return [self, *self.caller.chain()] if self.caller else [self]


class CallArguments(NamedTuple):
    positional: Sequence[Value] = ()
    named: Mapping[str, Value] = {}
    rest: Value | None = None  # More positional ones: a tuple whose length is not known yet.

    def after(self, *first: Value) -> CallArguments:
        """These arguments, with some more in front."""
        return self._replace(positional=[*first, *self.positional])


class ClassSite:
    """A statement that makes a class.

    It outlasts the passes, which may know different constants.
    """

    def __init__(self) -> None:
        self.classes: dict[Hashable, type] = {}  # by the constants that they were built from
        self.deferred: dict[Hashable, Deferred] = {}
