"""The memory in which one thread runs compiled code: its context, arena, image and records."""

import mmap
import sys
import threading
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.context import Context
from oddsmith.compiler.backend.host_calls import LABELLING, Host
from oddsmith.compiler.backend.image import Image
from oddsmith.compiler.backend.machine import MachineCode
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.backend.windows import LazyMemory
from oddsmith.compiler.contract import Limits, Stop
from oddsmith.compiler.runtime.primitives import SCANNED

MEGABYTE = 1 << 20
_FIRST_RECORDS = 1 << 12
_STACK_A_CALL, _LEAST_STACK, _MOST_STACK = 4096, 4 * MEGABYTE, 200 * MEGABYTE
_STARTING = threading.Lock()

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each chunk's
# arrays would be mapped afresh, and their page faults cost a fifth of a small model's time.
np.empty(16 * MEGABYTE, np.uint8)


def reserved(size: int) -> NDArray[np.int64]:
    """Zeroed memory that costs nothing until it is touched."""
    size += 8 - size % 8
    if sys.platform == "win32":
        with _STARTING:
            memory = _lazy_memory()
        if (words := memory.reserve(size)) is not None:
            return words
        return np.frombuffer(mmap.mmap(-1, size), np.int64)
    # Python names this flag only from 3.13 on. Without it, a fork can be refused.
    unreserved = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)
    return np.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | unreserved), np.int64)


@cache
def _lazy_memory() -> LazyMemory:
    return LazyMemory(MachineCode)


class Workspace:
    def __init__(
        self, module: Module, arguments: Mapping[str, object], limits: Limits, arena_bytes: int
    ) -> None:
        self.module, self.context = module, Context()
        self._arena_bytes, self.arena = arena_bytes, np.empty(0, np.int64)
        self.use(arguments)
        self._host = Host(module, self.context)
        self._layouts, self._flags = module.layouts.tables()
        self.keys, self.figures = np.empty(0, np.int64), np.empty(0)
        self.make_room_for_records()
        context = self.context
        context["layouts"], context["flags"] = self._layouts.ctypes.data, self._flags.ctypes.data
        context["most_depth"] = limits.depth
        context["stack"] = min(max(limits.depth * _STACK_A_CALL, _LEAST_STACK), _MOST_STACK)

    def use(self, arguments: Mapping[str, object]) -> None:
        """Raises `Unsupported` for arguments of other types than the code takes."""
        with LABELLING:
            image = Image(self.module, arguments, self.module.program.labels)
        room = self._arena_bytes + image.volatile_bytes
        if self.arena.nbytes < room + 8 * SCANNED:
            self.arena = reserved(room + image.volatile_bytes + 8 * SCANNED)
        image.settle(self.arena.ctypes.data)
        self.image, context = image, self.context
        context["arena"], context["limit"] = self.arena.ctypes.data, self.arena.ctypes.data + room
        context["roots"] = context["frozen"] = image.frozen.ctypes.data
        context["image"], context["image_bytes"] = image.volatile.ctypes.data, image.volatile_bytes

    @property
    def stop(self) -> Stop:
        return self.module.stop(self.context["stop"])

    def restore(self) -> None:
        """Put the arena back as it was loaded."""
        self.arena[: len(self.image.volatile)] = self.image.volatile
        self.context["top"] = self.context["arena"] + self.context["image_bytes"]
        self.context["frame"] = 0

    def make_room_for_records(self) -> None:
        room = max(2 * len(self.keys), _FIRST_RECORDS)
        self.keys, self.figures = np.resize(self.keys, room), np.resize(self.figures, room)
        self.context["keys"] = self.keys.ctypes.data
        self.context["figures"] = self.figures.ctypes.data
        self.context["record_room"] = room
