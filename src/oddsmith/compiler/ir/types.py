"""The IR's types, and the lattice over which the front end infers them.

A value of any type is a fixed run of 64-bit words. The join of two types is a `Union`, with at most
one member of each kind. Objects that meet in one place must share a layout, so joining two pointers
merges their families (`Heap`) by union-find, as in Steensgaard's points-to analysis.

The invariant is that a `TypeCell` only ever widens, and that whoever read it is marked stale when
it does. Inference lowers stale functions again until none is left.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, Flag
from functools import cached_property
from itertools import count
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

T = TypeVar("T")


class Type:
    @property
    def pointers(self) -> tuple[bool, ...]:
        """For each word, whether it points into the heap."""
        return (False,)

    @property
    def kind(self) -> Hashable:
        """A union has at most one member of each kind."""
        return self

    @property
    def members(self) -> tuple[Type, ...]:
        return (self,)

    @property
    def size(self) -> int:
        return len(self.pointers)

    def member_like(self, other: Type) -> Type | None:
        """The member of the same kind as `other`."""
        return self if self.kind == other.kind else None


@dataclass(frozen=True, eq=False)
class Scalar(Type):
    """A bool, int, float or str, or NumPy's form of one, in a single word."""

    cls: type[Any]

    def __str__(self) -> str:
        return self.cls.__name__


@dataclass(frozen=True)
class Member(Type):
    """A member of an enum, as its position. Flags combine, so each is held as its value."""

    cls: type[Enum]

    def word_of(self, member: Enum) -> int:
        return int(member.value) if isinstance(member, Flag) else list(self.cls).index(member)

    def member_at(self, word: int) -> Enum:
        return self.cls(word) if issubclass(self.cls, Flag) else list(self.cls)[word]

    def __str__(self) -> str:
        return self.cls.__name__


class Static(Type):
    """One object that is known while compiling: None, a function, a class or a module."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @property
    def pointers(self) -> tuple[bool, ...]:
        return ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

    def __str__(self) -> str:
        return str(getattr(self.value, "__name__", self.value))


@dataclass(frozen=True)
class Struct(Type):
    """Values side by side, held in registers: a tuple, a range, a closure, a generator."""

    tag: Any
    items: tuple[Type, ...]

    @cached_property
    def pointers(self) -> tuple[bool, ...]:
        return tuple(word for item in self.items for word in item.pointers)

    @property
    def kind(self) -> Hashable:
        return tuple if self.tag is tuple else (self.tag, len(self.items))

    def __str__(self) -> str:
        return f"{getattr(self.tag, '__name__', self.tag)}({', '.join(map(str, self.items))})"


class Ref(Type):
    """A pointer to a list, a tuple of unknown length or an object."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap

    @property
    def heap(self) -> Heap:
        return self._heap.root

    @property
    def pointers(self) -> tuple[bool, ...]:
        return (True,)

    @property
    def kind(self) -> Hashable:
        return self._heap.cls

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ref) and other.heap is self.heap

    def __hash__(self) -> int:
        return hash(self._heap.cls)

    def __str__(self) -> str:
        return self._heap.cls.__name__


@dataclass(frozen=True)
class Union(Type):
    """A tagged union: the tag, then the plain words, then the pointers.

    Words not in use are zero, so that equal values have equal words.
    """

    options: tuple[Type, ...]

    @property
    def members(self) -> tuple[Type, ...]:
        return self.options

    @cached_property
    def pointers(self) -> tuple[bool, ...]:
        plain = max((member.pointers.count(False) for member in self.options), default=-1)
        pointing = max((member.pointers.count(True) for member in self.options), default=0)
        return (False,) * (1 + plain) + (True,) * pointing

    @cached_property
    def structs(self) -> list[Struct]:
        return [member for member in self.options if isinstance(member, Struct)]

    @cached_property
    def _by_kind(self) -> dict[Hashable, Type]:
        return {member.kind: member for member in self.options}

    def member_like(self, other: Type) -> Type | None:
        return self._by_kind.get(other.kind)

    @cached_property
    def _hash(self) -> int:
        return hash(self.options)

    def __hash__(self) -> int:
        return self._hash

    def slots(self, member: Type) -> list[int]:
        """Where each word of `member` lies."""
        plain, pointing = count(1), count(self.pointers.count(False))
        return [next(pointing if pointer else plain) for pointer in member.pointers]

    def __str__(self) -> str:
        return " | ".join(map(str, self.options)) or "never"


class Missing(Enum):
    UNBOUND = 0


INT, BOOL, FLOAT, STR = Scalar(int), Scalar(bool), Scalar(float), Scalar(str)
SCALARS: dict[type, Type] = {int: INT, bool: BOOL, float: FLOAT, str: STR}
SCALARS |= {cls: Scalar(cls) for cls in (np.int64, np.bool_, np.float64, np.str_)}
NONE = Static(None)
UNBOUND = Static(Missing.UNBOUND)
NEVER = Union(())
ITEM = "[]"
INNER_LIST = "[list]"  # An object of a subclass of list keeps its items in a plain one.


def union_of(members: list[Type]) -> Type:
    return members[0] if len(members) == 1 else Union(tuple(members))


def leaves(whole: Type) -> Iterator[Type]:
    """Every type within a value, without following pointers."""
    for member in whole.members:
        yield member
        if isinstance(member, Struct):
            for item in member.items:
                yield from leaves(item)


class Reader(Protocol):
    stale: bool
    passes: int


class Fact(Generic[T]):
    """An inferred fact, which tracks its readers. They are lowered again when it changes."""

    def __init__(self, value: T) -> None:
        self.value = value
        self.readers: dict[Reader, int] = {}  # With the pass in which each last read it.

    def read(self, reader: Reader) -> T:
        self.readers[reader] = reader.passes
        return self.value

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            for reader, passes in self.readers.items():
                reader.stale |= passes == reader.passes
            self.readers = {}

    def absorb(self, other: Fact[T]) -> None:
        """Take over the readers of a fact that is being merged into this one."""
        other.set(self.value)
        self.readers |= {each: at for each, at in other.readers.items() if at == each.passes}


# Merges wait until the join that calls for them is stored, as types can contain themselves.
Worklist = list[Callable[[], None]]


class TypeCell(Fact[Type]):
    """The inferred type of a variable, a field or a result. It only ever widens."""

    def widen(self, *incoming: Type) -> None:
        held = self.value
        if all(each == held or held.member_like(each) == each for each in incoming):
            return
        pending: Worklist = []
        self.set(_join(held, incoming, pending))
        for merge in pending:
            merge()


class Heap:
    """A family of objects with one layout. Families merge when their objects meet in one place."""

    _serials = count()

    def __init__(self, cls: type, keys: tuple[str, ...] | None = None) -> None:
        self.cls = cls
        self.serial = next(Heap._serials)
        self.fields: dict[str, TypeCell] = {}
        # A dict that is only used with these constant keys is laid out as an object.
        self.keys = Fact(keys)
        self.field_count = Fact(0)
        self._parent: Heap | None = None

    @property
    def root(self) -> Heap:
        """The representative of the merged families, which holds their fields."""
        heap = self
        while heap._parent is not None:
            heap = heap._parent
        return heap

    @property
    def is_sequence(self) -> bool:
        return self.cls is list or self.cls is tuple

    def field(self, name: str, initially: Type = NEVER) -> TypeCell:
        fields = self.root.fields
        if name not in fields:
            fields[name] = TypeCell(initially)
            self.root.field_count.set(self.root.field_count.value + 1)
        return fields[name]

    def become_table(self) -> None:
        """Give up laying these dicts out as objects, and make them hash tables."""
        heap = self.root
        keys = heap.keys.value
        if keys is None:
            return
        heap.keys.set(None)
        values = [heap.fields.pop(key_field(key), TypeCell(NEVER)).value for key in keys]
        for name, items in (("_keys", [STR]), ("_values", values), ("_index", [INT])):
            column = Heap(list)
            for item in items:
                column.field(ITEM).widen(item)
            heap.field(name).widen(Ref(column))

    def merge(self, other: Heap) -> None:
        """Unite two families. The older is kept, so that the result is the same in every run."""
        if self.root.keys.value != other.root.keys.value:
            self.become_table()
            other.become_table()
        kept, gone = sorted((self.root, other.root), key=lambda heap: heap.serial)
        if kept is gone:
            return
        gone._parent = kept
        kept.keys.absorb(gone.keys)
        gone.field_count.set(-1)
        kept.field_count.set(kept.field_count.value + 1)
        for name, cell in gone.fields.items():
            kept.field(name).widen(cell.value)
        for name, cell in gone.fields.items():
            kept.field(name).absorb(cell)


def key_field(key: str) -> str:
    """The name of the field that holds a key's value, in a dict that is laid out as an object."""
    return f"[{key!r}]"


def _join(old: Type, new: Iterable[Type], pending: Worklist) -> Type:
    """The least upper bound. Merges of families that it calls for are added to `pending`."""
    members = {member.kind: member for member in old.members}
    for member in (member for each in new for member in each.members):
        known = members.get(member.kind)
        members[member.kind] = member if known is None else _join_alike(known, member, pending)
    return union_of(list(members.values()))


def _join_alike(old: Type, new: Type, pending: Worklist) -> Type:
    if old == new:
        return old
    if isinstance(old, Struct) and isinstance(new, Struct) and len(old.items) == len(new.items):
        return Struct(old.tag, tuple(_join(a, [b], pending) for a, b in zip(old.items, new.items)))
    # What is left is two pointers, or tuples of different lengths, which move to the heap.
    joined = old if isinstance(old, Ref) else new if isinstance(new, Ref) else Ref(Heap(tuple))

    def merge() -> None:
        for side in (old, new):
            if isinstance(side, Ref):
                joined.heap.merge(side.heap)
            elif isinstance(side, Struct):
                for item in side.items:
                    joined.heap.field(ITEM).widen(item)

    pending.append(merge)
    return joined
