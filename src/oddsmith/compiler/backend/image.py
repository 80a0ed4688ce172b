"""The heap image: the objects that exist before a trial, laid out as native code expects them.

Those that a trial can change are volatile. They lie at the start of the arena, and are restored for
each trial. The others are frozen, in memory of their own. Objects are laid out breadth first, each
once, so aliases and cycles are kept.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Hashable, Mapping
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.layout import LIST_WORDS, STATE
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.core import captured
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.ir.model import Box, Labels, Root
from oddsmith.compiler.ir.types import (
    ITEM,
    NEVER,
    SCALARS,
    UNBOUND,
    Heap,
    Member,
    Ref,
    Scalar,
    Static,
    Struct,
    Type,
    Union,
)
from oddsmith.compiler.ir.words import NARROW, WIDE, float_bits
from oddsmith.compiler.runtime.primitives import SCANNED


class TypeMismatch(Unsupported):
    """A loaded value no longer has the type that the code was compiled for."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name}, whose type has changed,", "keep to one type")


class ImageAddress(NamedTuple):
    """A pointer as a region and an offset, until `Image.settle` knows where the regions lie."""

    volatile: bool
    offset: int  # in words


class Image:
    def __init__(self, module: Module, arguments: Mapping[str, object], labels: Labels) -> None:
        self._program, self._layouts, self._labels = module.program, module.layouts, labels
        self._regions: tuple[list[int | ImageAddress], list[int | ImageAddress]] = [], []
        self._placed: dict[Hashable, tuple[object, Heap, ImageAddress]] = {}
        self._waiting: deque[tuple[Any, Heap, ImageAddress]] = deque()
        self._owners: list[tuple[int, str]] = []
        self._given = {root: Box(arguments[name]) for name, root in self._program.arguments.items()}
        frozen, volatile = self._regions
        frozen += [0] * (len(self._layouts.frozen_roots) or 1)
        volatile += [STATE, *[0] * len(self._layouts.volatile_roots)]
        for position, root in enumerate(self._layouts.frozen_roots):
            frozen[position] = self._root(root)
        for position, root in enumerate(self._layouts.volatile_roots, 1):
            self._owners.append((len(volatile), root.name))
            volatile[position] = self._root(root)
        self.volatile_bytes = 8 * len(volatile)

    def __repr__(self) -> str:
        return repr(self._regions)

    def settle(self, arena: int) -> None:
        """Turn offsets into addresses."""
        # A scan may read a little way past the end of a list.
        self.frozen = np.zeros(len(self._regions[0]) + SCANNED, np.int64)[:-SCANNED]
        bases = self.frozen.ctypes.data, arena
        self.frozen[:], self.volatile = (_resolved(region, bases) for region in self._regions)

    def changed_in(self, arena: NDArray[np.int64]) -> list[str]:
        """The names of the values that differ from their loaded state."""
        differing = np.flatnonzero(arena[: len(self.volatile)] != self.volatile)
        starts = [start for start, _ in self._owners]
        owners = {bisect_right(starts, offset) - 1 for offset in differing.tolist()}
        return [self._owners[each][1] for each in sorted(owners) if each >= 0]

    def _root(self, root: Root) -> int | ImageAddress:
        self._name = root.name
        [address] = self._words(self._given.get(root, root.value), root.type)
        while self._waiting:
            self._fill(*self._waiting.popleft())
        return address

    def _words(self, thing: Any, of: Type) -> list[int | ImageAddress]:
        thing = replacements.loaded_form(thing)
        kind = _kind_of(thing)
        member = next((each for each in of.members if each.kind == kind), None)
        if member is None:
            raise TypeMismatch(self._name)
        if not isinstance(of, Union):
            return self._member(thing, member)
        words: list[int | ImageAddress] = [self._program.tag(member), *[0] * (of.size - 1)]
        for slot, word in zip(of.slots(member), self._member(thing, member)):
            words[slot] = word
        return words

    def _member(self, thing: Any, of: Type) -> list[int | ImageAddress]:
        match of:
            case Scalar(cls) if issubclass(cls, str):
                return [self._labels.number(str(thing))]
            case Scalar(cls) if issubclass(cls, float):
                return [float_bits(thing)]
            case Scalar() if abs(thing + 0.5) <= (WIDE if self._program.wide else NARROW):
                return [int(thing)]
            case Member():
                return [of.word_of(thing)]
            case Static():
                return []
            case Struct(_, items) if len(items) == len(parts := captured.parts_of(thing)):
                return [word for pair in zip(parts, items) for word in self._words(*pair)]
            case Ref():
                return [self._place(thing, of.heap)]
        raise TypeMismatch(self._name)

    def _place(self, thing: Any, heap: Heap) -> ImageAddress:
        """Reserve room for an object, unless it has some, and queue it to be filled."""
        key = (id(thing), heap) if heap.cls is tuple else id(thing)
        if key not in self._placed:
            volatile, size = self._layouts.is_volatile(heap), self._layouts.size(heap)
            region = self._regions[volatile]
            address = ImageAddress(volatile, len(region))
            region += [0] * (LIST_WORDS + size * len(thing) if heap.is_sequence else 1 + size)
            self._placed[key] = thing, heap, address
            self._waiting.append(self._placed[key])
        if self._placed[key][1] is not heap:
            raise TypeMismatch(self._name)
        return self._placed[key][2]

    def _fill(self, thing: Any, heap: Heap, at: ImageAddress) -> None:
        words: list[int | ImageAddress] = [self._layouts.number(heap)]
        if heap.is_sequence:
            words += [len(thing), len(thing), ImageAddress(at.volatile, at.offset + LIST_WORDS), 0]
            item = heap.field(ITEM).value
            words += [word for each in thing for word in self._words(each, item)]
        else:
            keys = heap.keys.value
            if keys is not None and keys != tuple(thing):
                raise TypeMismatch(self._name)
            held = captured.fields_of(thing, keys is not None, self._labels)
            if "_packed" in heap.fields and isinstance(thing, dict | set | frozenset):
                held.setdefault("_packed", 0)
            if not held.keys() - {"_packed"} <= heap.fields.keys():
                raise TypeMismatch(self._name)
            for name in sorted(heap.fields):
                if (of := heap.fields[name].value) != NEVER:
                    words += self._words(held.get(name, UNBOUND.value), of)
        self._regions[at.volatile][at.offset : at.offset + len(words)] = words


def _kind_of(thing: Any) -> object:
    """The `Type.kind` of the member of a union that would hold `thing`."""
    cls = type(thing)
    if cls in SCALARS:
        return SCALARS[cls]
    if captured.is_static(thing):
        return Static(thing)
    if isinstance(thing, Enum):
        return Member(cls)
    tag = captured.tag_of(thing)
    return cls if tag in (None, tuple) else (tag, len(captured.parts_of(thing)))


def _resolved(region: list[int | ImageAddress], bases: tuple[int, int]) -> NDArray[np.int64]:
    words = [bases[w.volatile] + 8 * w.offset if isinstance(w, ImageAddress) else w for w in region]
    return np.array(words, np.int64)
