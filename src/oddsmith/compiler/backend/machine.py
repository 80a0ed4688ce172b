"""From LLVM text to code that can be called, by way of a cache on disk.

The key is the text itself, which holds every constant that the code depends on. Whatever else a
model captured is data, laid out afresh for each run.
"""

import ctypes
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from oddsmith.compiler.backend import codegen, windows
from oddsmith.files import cache_folder, evict, read_cached, write_cached

_MOST_FILES = 2000


class MachineCode:
    def __init__(
        self, source: str | bytes | Callable[[], str], key: str = "", quickly: bool = False
    ) -> None:
        """`source` is object code, or text, or a function that writes the text.

        A function is only called if `key` is not in the cache.
        """
        _bind_library()
        if not isinstance(source, bytes):
            source = _object_code(source, key, quickly)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), codegen.target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(source))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def function(self, name: str, arguments: int) -> Any:
        """Calling it releases the GIL."""
        function: Any = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + arguments))(self.address(name))
        function.owner = self  # The code is unmapped when its engine goes.
        return function


def cache_file(key: str, quickly: bool = False) -> Path:
    built_by = llvmlite.__version__, codegen.processor(), codegen.SPEED, codegen.OPTIONS, quickly
    return cache_folder() / "code" / hashlib.sha256(f"{built_by}{key}".encode()).hexdigest()


def store(path: Path, code: bytes) -> None:
    write_cached(path, code)
    evict(path.parent, count=_MOST_FILES)


@cache
def _bind_library() -> None:
    if sys.platform == "win32":
        windows.bind_maths()


def _object_code(text: str | Callable[[], str], key: str, quickly: bool) -> bytes:
    path = cache_file(key or str(text), quickly)
    if not (code := read_cached(path)):
        code = codegen.object_code(text() if callable(text) else text, quickly)
        store(path, code)
    return code
