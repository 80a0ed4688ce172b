"""Gives types to the values that exist before a trial: a module's globals, and the arguments.

Numbers, strings and functions become constants of the code. An object on the heap becomes a `Root`,
which `backend/image.py` lays out for each run. A global is taken for a constant until some code
assigns to it, and from then on lives in a box.
"""

from __future__ import annotations

import functools
import operator
import random
import typing
from collections import defaultdict, deque
from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import KW_ONLY, MISSING, dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
)
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis import attrs_classes, classes
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Bound, Deferred, Partial
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.ir.model import Box, Labels, Root, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import (
    INNER_LIST,
    INT,
    ITEM,
    SCALARS,
    Fact,
    Heap,
    Member,
    Ref,
    Static,
    Struct,
    Type,
    key_field,
)
from oddsmith.compiler.ir.words import NARROW, WIDE
from oddsmith.compiler.runtime import hashing
from oddsmith.compiler.runtime.primitives import Primitive

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.core.inference import Inference

LONGEST_FIXED_TUPLE = 16
MOST_RECORD_KEYS = 32
_MOST_OBJECTS = 2_000_000
_STATIC = (
    *(type, FunctionType, BuiltinFunctionType, ModuleType, UnionType, random.Random, Primitive),
    *(type(each) for each in (None, ..., NotImplemented, MISSING, str.upper, int.__add__)),
    *(type(list[int]), type(functools.cache(len)), operator.itemgetter, operator.attrgetter),
    *(np.ufunc, type(np.sum), type(np.random.default_rng)),
    *(type(each) for each in (typing.ClassVar, typing.Sequence, typing.Callable, KW_ONLY)),
)


@dataclass(eq=False)
class Shared:
    """A variable of a module, a class or a closure that was made while loading."""

    box: Root
    rebound: Fact[bool]


class Captured:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._heaps: dict[int, tuple[object, Heap]] = {}
        self._roots: dict[int, Root] = {}
        self.statics: dict[int, Value] = {}  # by `id`
        self._shared: dict[tuple[int, str], Shared] = {}
        self._root_count = Fact(0)
        self._answers: dict[object, Any] = {}
        self._tables: dict[Hashable, tuple[object, ...]] = {}

    def value_of(self, b: Builder, thing: Any, name: str) -> Value:
        """`thing` as a value of the trial. Only what lives on the heap is read at run time."""
        if type(thing) in SCALARS:
            return values.literal(b, thing)
        if known := self.statics.get(id(thing)):
            return known
        if isinstance(thing, Deferred):
            held = self._supplied(b, thing)
            return memory.get_field(b, held, "value") if thing.is_box else held
        try:
            thing = replacements.loaded_form(thing)
            kind = self.type_of(thing)
        except Unsupported as refusal:
            raise b.refuse(f"{name} ({refusal.construct})", refusal.remedy) from None
        match kind:
            case Member():
                return Value(kind, (kind.word_of(thing),))
            case Struct(tag):
                return values.struct(b, tag, [self.value_of(b, e, name) for e in parts_of(thing)])
            case Ref():
                return self._read(b, Root(name, thing, kind))
        self.statics[id(thing)] = made = Value(kind, ())  # Its type keeps `thing` alive.
        return made

    def table(self, b: Builder, key: Hashable, items: list[Any], name: str) -> Value:
        """A constant tuple on the heap, for indexing at run time."""
        row = self._tables.setdefault(key, tuple(items))
        return self._read(b, Root(name, row, self._reference(row, name)))

    def _read(self, b: Builder, root: Root) -> Value:
        if self._roots.setdefault(id(root.value), root) is root:
            self._root_count.set(self._root_count.value + 1)
        return read_root(b, self._roots[id(root.value)])

    def root_types(self, b: Builder, but: Collection[object]) -> list[Type]:
        """The types of all that was loaded, but for the variables of some owners."""
        self._root_count.read(b.instance)
        left_out = set(map(id, but))
        boxes = [each.box for (owner, _), each in self._shared.items() if owner not in left_out]
        return [root.type for root in (*self._roots.values(), *boxes)]

    def answers_of(self, b: Builder, cached: Any) -> Value:
        """The dict behind a `functools.cache`. Like all state, it starts each trial afresh."""
        return self.value_of(b, self._answers.setdefault(cached, {}), "")  # Unnamed, so not noted.

    def own_list(self, b: Builder, key: object) -> Value:
        """A list of the runtime's own, which each trial starts with empty."""
        return self.value_of(b, self._answers.setdefault(key, []), "")

    def boxed(self, name: str, value: object, others: list[object]) -> Root:
        """A box for an argument, which can also hold any of the `others`."""
        kind = self._reference(box := Box(value), name)
        for other in others:
            kind.heap.merge(self._reference(Box(other), name).heap)
        return Root(name, box, kind)

    def read_shared(self, b: Builder, owner: object, name: str, loaded: object) -> Value:
        """Read a variable of a module, a class or a closure. `loaded` is its first value."""
        shared = self._shared_at(owner, name, loaded)
        if shared.rebound.read(b.instance):
            held = memory.get_field(b, self._box(b, shared), "value")
            return (
                values.bound_or_fail(b, held, NameError) if isinstance(loaded, Deferred) else held
            )
        return self.value_of(b, loaded, name)

    def write_shared(
        self, b: Builder, owner: object, name: str, loaded: object, new: Value
    ) -> None:
        if isinstance(loaded, Deferred) and loaded.is_box:
            memory.set_field(b, self._supplied(b, loaded), "value", new)
            return
        shared = self._shared_at(owner, name, loaded)
        if not shared.rebound.value:
            shared.rebound.set(True)
            self._root_count.set(self._root_count.value + 1)
        memory.set_field(b, self._box(b, shared), "value", new)

    def supply(self, b: Builder, deferred: Deferred, value: Value) -> None:
        """Store the run-time value that a placeholder in a local class stands for."""
        self.write_shared(b, deferred, "", classes.ABSENT, value)

    def _supplied(self, b: Builder, deferred: Deferred) -> Value:
        return values.bound_or_fail(b, self.read_shared(b, deferred, "", classes.ABSENT), NameError)

    def renew(self, b: Builder, cls: type, name: str, loaded: object) -> None:
        """Give an attribute of a class that is being defined its first value."""
        shared = self._shared_at(
            cls, name, classes.ABSENT if isinstance(loaded, Deferred) else loaded
        )
        shared.box.name = ""  # It does not outlive the trial, so a change is not noted.
        if shared.rebound.read(b.instance):
            self.write_shared(b, cls, name, loaded, self.value_of(b, loaded, name))

    def _shared_at(self, owner: object, name: str, loaded: object) -> Shared:
        key = id(owner), name
        if key not in self._shared:
            self._shared[key] = Shared(Root(name, Box(loaded), INT), Fact(False))
        return self._shared[key]

    def _box(self, b: Builder, shared: Shared) -> Value:
        shared.box.type = self._reference(shared.box.value, shared.box.name)
        return read_root(b, shared.box)

    def _reference(self, thing: object, name: str) -> Ref:
        try:
            return Ref(self._heap(thing))
        except Unsupported as refusal:
            raise Unsupported(f"{name} ({refusal.construct})", refusal.remedy) from None

    def type_of(self, thing: Any) -> Type:
        thing = replacements.loaded_form(thing)
        cls = type(thing)
        if cls in (int, np.int64) and not -NARROW <= thing < NARROW:
            self._inference.program.wide = True
            if not -WIDE <= thing < WIDE:
                raise Unsupported(values.HUGE_INTEGER, "use smaller numbers")
        if cls in SCALARS:
            return SCALARS[cls]
        if is_static(thing):
            return Static(thing)
        if isinstance(thing, Enum):
            classes.check_enum(cls)
            return Member(cls)
        if (tag := tag_of(thing)) is not None:
            return Struct(tag, tuple(map(self.type_of, parts_of(thing))))
        return Ref(self._heap(thing))

    def _heap(self, thing: Any) -> Heap:
        """The family of a loaded object, with its fields widened to take all that it holds."""
        if id(thing) in self._heaps:
            return self._heaps[id(thing)][1]
        if len(self._heaps) > _MOST_OBJECTS:
            raise Unsupported("data with millions of parts", "pass only what the model needs")
        cls = type(thing)
        classes.check_plain(cls)
        if classes.extends_dict(cls) and _attributes_of(thing).keys() & classes.TABLE_FIELDS:
            raise Unsupported("a dict with _keys, _values or _index", "rename that attribute")
        named = cls is dict and all(type(key) is str for key in thing)
        keys = tuple(thing) if named and 0 < len(thing) <= MOST_RECORD_KEYS else None
        own = classes.is_own(cls)
        heap = Heap(cls, keys) if own else self._inference.heap_of_class(cls)
        self._heaps[id(thing)] = thing, heap
        try:
            if heap.is_sequence:
                held = [(ITEM, item) for item in thing]
            else:
                held = list(fields_of(thing, keys is not None, None).items())
            for name, kind in [(name, self.type_of(item)) for name, item in held]:
                memory.field_cell(heap, name).widen(kind)
        except Unsupported:
            del self._heaps[id(thing)]
            raise
        return heap


def read_root(b: Builder, root: Root) -> Value:
    return Value(root.type, (b.op(Op.ROOT, detail=root, pointer=True),))


def is_static(thing: object) -> bool:
    return isinstance(thing, _STATIC) or thing is classes.ABSENT or attrs_classes.is_field(thing)


def tag_of(thing: Any) -> object:
    """The tag of the struct that holds `thing` in registers, or None if it lives on the heap."""
    if isinstance(thing, MethodType):
        return Bound(thing.__func__, type(thing.__self__))
    if type(thing) is functools.partial:
        return Partial(tuple(thing.keywords))
    if type(thing) is tuple:
        return tuple if len(thing) <= LONGEST_FIXED_TUPLE else None
    if type(thing) in (range, slice) or (isinstance(thing, tuple) and hasattr(thing, "_fields")):
        return type(thing)
    return None


def parts_of(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, MethodType):
        return (thing.__self__,)
    if isinstance(thing, functools.partial):
        return thing.func, *thing.args, *thing.keywords.values()
    if isinstance(thing, range | slice):
        return thing.start, thing.stop, thing.step
    return tuple(thing)


def fields_of(thing: Any, as_record: bool, labels: Labels | None) -> dict[str, Any]:
    """The fields of `thing` as the runtime lays it out. Only with `labels` are keys indexed."""
    cls = type(thing)
    if as_record:
        return {key_field(key): item for key, item in thing.items()}
    if isinstance(thing, list):
        return {INNER_LIST: list(thing), **_attributes_of(thing)}
    if cls is deque:
        return {"_items": list(thing), "maxlen": thing.maxlen}
    if isinstance(thing, dict) or cls in (set, frozenset):
        keys = list(thing)
        if not isinstance(thing, dict):
            keys.sort(key=repr)  # Any order that is the same in every process will do.
        index = hashing.index_for([_as_hashed(key, labels) for key in keys]) if labels else [0]
        found: dict[str, Any] = {"_keys": keys, "_index": index}
        if labels and len(kinds := set(map(type, keys))) == 1 and classes.is_small_enum(*kinds):
            found["_packed"] = hashing.packed_index([*map(Member(*kinds).word_of, keys)])
        if isinstance(thing, dict):
            found["_values"] = list(thing.values())
        if isinstance(thing, defaultdict):
            found["default_factory"] = thing.default_factory
        return found | _attributes_of(thing) if classes.extends_dict(cls) else found
    return _attributes_of(thing)


def _attributes_of(thing: object) -> dict[str, Any]:
    held = {}
    for base in type(thing).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):  # Unlike `getattr`, this fills no cached property.
                    held[name] = slot.__get__(thing)
    own = getattr(thing, "__dict__", {})
    return held | {name: item for name, item in own.items() if name != "__orig_class__"}


def _as_hashed(key: Any, labels: Labels) -> Any:
    """A key as numbers and tuples that `hashing.hash_of` treats as it treats the key natively."""
    if isinstance(key, np.generic | Fraction | Decimal):
        return _as_hashed(key.item() if isinstance(key, np.generic) else float(key), labels)
    if isinstance(key, Enum):
        mixed = isinstance(key, int | float | str)
        return _as_hashed(key.value, labels) if mixed else Member(type(key)).word_of(key)
    if isinstance(key, str):
        return labels.number(key)
    if isinstance(key, int | float):
        return key
    if isinstance(key, tuple):
        return tuple(_as_hashed(item, labels) for item in key)
    names = classes.compared_fields(type(key), "__eq__")
    return tuple(_as_hashed(getattr(key, name), labels) for name in names) if names else 0
