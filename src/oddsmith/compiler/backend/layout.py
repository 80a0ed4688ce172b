"""The memory layout of each family of objects.

An object is a header, then its fields in order of name. A list is a header, its length, its
capacity, a pointer to its items and a word about its order (see `runtime/exact/unordered.py`). The
header is the number of the layout, by which a snapshot tells pointers from plain words.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.ir.effects import reachable_heaps
from oddsmith.compiler.ir.model import CAPACITY, LENGTH, ORDER, ProgramIR, Root, Slot
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import ITEM, Heap, Ref, Type, leaves

DATA = "data"
LIST_HEAD = {LENGTH: 1, CAPACITY: 2, DATA: 3, ORDER: 4}
LIST_WORDS = 5
STATE = 0  # The layout of the first object in the arena: the roots that a trial can change.


class Layouts:
    def __init__(self, program: ProgramIR, changed: set[Heap]) -> None:
        self._numbers: dict[Heap, int] = {}
        self._changed = changed
        self.is_volatile = cache(self._is_volatile)
        self.pointers = cache(self._pointers)
        roots = dict.fromkeys(i.detail_as(Root) for i in program.instructions() if i.op is Op.ROOT)
        self.volatile_roots: list[Root] = [r for r in roots if self._can_change(r.type)]
        self.frozen_roots: list[Root] = [r for r in roots if not self._can_change(r.type)]
        # Whatever an image can need is numbered now, so that no number depends on an earlier one.
        for heap in reachable_heaps(root.type for root in roots):
            self.number(heap)
            for leaf in (leaf for cell in heap.fields.values() for leaf in leaves(cell.value)):
                program.tag(leaf)

    def _can_change(self, of: Type) -> bool:
        return not self._changed.isdisjoint(reachable_heaps([of]))

    def _is_volatile(self, heap: Heap) -> bool:
        """Whether loaded objects of this family must be restored for each trial."""
        return self._can_change(Ref(heap))

    def _pointers(self, heap: Heap) -> tuple[bool, ...]:
        """For each word of an object's fields, or of a list's item, whether it is a pointer."""
        if heap.is_sequence:
            return heap.field(ITEM).value.pointers or (False,)
        return tuple(p for name in sorted(heap.fields) for p in heap.fields[name].value.pointers)

    def size(self, heap: Heap) -> int:
        return len(self.pointers(heap.root))

    def number(self, heap: Heap) -> int:
        return self._numbers.setdefault(heap.root, len(self._numbers) + 1)

    def heap(self, number: int) -> Heap:
        return list(self._numbers)[number - 1]

    def offset(self, slot: Slot) -> int:
        heap = slot.heap.root
        if heap.is_sequence:
            return LIST_HEAD[slot.field]
        earlier = (cell.value.size for name, cell in heap.fields.items() if name < slot.field)
        return 1 + sum(earlier) + slot.word

    def tables(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """A row for each layout and a flag for each word, as `runtime/snapshots.py` reads them."""
        rows, flags = [(0, len(self.volatile_roots), 0, 0, 0)], [True] * len(self.volatile_roots)
        for heap in self._numbers:
            rows.append((int(heap.is_sequence), self.size(heap), len(flags), 0, 0))
            flags += self.pointers(heap)
        return np.array(rows, np.int64), np.array([*flags, 0], np.uint8)
