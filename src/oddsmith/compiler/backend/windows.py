"""What native code needs on Windows alone: Python's own C library, and memory on demand."""

import ctypes
import threading
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import C_MATH

_COMMIT, _RESERVE, _RELEASE, _READ_WRITE = 0x1000, 0x2000, 0x8000, 0x04
_STEP = 1 << 20  # Bytes committed at once.
_MOST_REGIONS = 4096

# A vectored exception handler. It answers -1 to go on, and 0 for a fault that is not its own.
_HANDLER = f"""
@oddsmith_regions = external global [{_MOST_REGIONS} x [2 x i64]]
declare i64 @oddsmith_allocate(i64, i64, i32, i32)

define i32 @commit(ptr %pointers) nounwind {{
entry:
  %record = load ptr, ptr %pointers
  %code = load i32, ptr %record
  %is_access_violation = icmp eq i32 %code, u0xC0000005
  br i1 %is_access_violation, label %search, label %foreign
search:
  %slot = phi i64 [0, %entry], [%later, %next]
  %address_at = getelementptr i8, ptr %record, i64 40
  %address = load i64, ptr %address_at
  %start_at = getelementptr [2 x i64], ptr @oddsmith_regions, i64 %slot, i64 0
  %size_at = getelementptr [2 x i64], ptr @oddsmith_regions, i64 %slot, i64 1
  %start = load volatile i64, ptr %start_at
  %size = load volatile i64, ptr %size_at
  %offset = sub i64 %address, %start
  %is_inside = icmp ult i64 %offset, %size
  br i1 %is_inside, label %found, label %next
next:
  %later = add i64 %slot, 1
  %is_last = icmp eq i64 %later, {_MOST_REGIONS}
  br i1 %is_last, label %foreign, label %search
found:
  %steps = and i64 %offset, {-_STEP}
  %from = add i64 %start, %steps
  %got = call i64 @oddsmith_allocate(i64 %from, i64 {_STEP}, i32 {_COMMIT}, i32 {_READ_WRITE})
  %worked = icmp ne i64 %got, 0
  %answer = sext i1 %worked to i32
  ret i32 %answer
foreign:
  ret i32 0
}}
"""


def bind_maths() -> None:
    """LLVM would find these in msvcrt first, which rounds otherwise than CPython's ucrtbase."""
    library = ctypes.CDLL("ucrtbase")
    for name in (*C_MATH, "ceil", "floor", "fma", "log", "rint"):
        llvm.add_symbol(name, _address(library[name]))


class LazyMemory:
    """Windows charges for the whole of a mapping at once. This commits it as it is touched."""

    def __init__(self, build: Callable[[str], Any]) -> None:
        """`build` turns LLVM text into machine code."""
        self._regions = np.zeros((_MOST_REGIONS, 2), np.int64)  # Each a start and a size.
        self._free = list(reversed(range(_MOST_REGIONS)))
        self._lock = threading.Lock()
        llvm.add_symbol("oddsmith_regions", self._regions.ctypes.data)
        llvm.add_symbol("oddsmith_allocate", _address(_kernel().VirtualAlloc))
        self._code = build(_HANDLER)
        # Windows may call the handler until the process ends, which is after Python has tidied up.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        _kernel().AddVectoredExceptionHandler(1, self._code.address("commit"))

    def reserve(self, size: int) -> NDArray[np.int64] | None:
        """None if it is too small to be worth it, or cannot be had this way."""
        whole = size + -size % _STEP
        with self._lock:
            if size < _STEP or not self._free:
                return None
            if not (start := _kernel().VirtualAlloc(None, whole, _RESERVE, _READ_WRITE)):
                return None
            slot = self._free.pop()
        self._regions[slot, 0] = start
        self._regions[slot, 1] = whole
        owner = (ctypes.c_char * size).from_address(start)
        weakref.finalize(owner, self._release, slot, start).atexit = False
        return np.frombuffer(memoryview(owner), np.int64)

    def _release(self, slot: int, start: int) -> None:
        self._regions[slot, 1] = 0
        _kernel().VirtualFree(start, 0, _RELEASE)
        self._free.append(slot)


@cache
def _kernel() -> Any:
    kernel = ctypes.CDLL("kernel32")
    pointer, size, flags = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32
    kernel.VirtualAlloc.argtypes = pointer, size, flags, flags
    kernel.VirtualAlloc.restype = pointer
    kernel.VirtualFree.argtypes = pointer, size, flags
    kernel.AddVectoredExceptionHandler.argtypes = flags, pointer
    return kernel


def _address(function: Any) -> int | None:
    return ctypes.cast(function, ctypes.c_void_p).value
