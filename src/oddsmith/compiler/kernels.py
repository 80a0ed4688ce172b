"""Compiles the engines' own inner loops, which are written in the subset of Python that compiles.

A kernel takes numbers and raw arrays (`runtime/raw.py`), and allocates nothing. Its arguments and
its result pass through the context.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import FIELDS, Context, Status
from oddsmith.compiler.backend.machine import MachineCode
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.frontend.entry import lower_kernel
from oddsmith.compiler.ir.words import float_bits
from oddsmith.compiler.runtime.raw import BytePtr, FloatPtr, IndexPtr, WordPtr

_HOLDS: dict[Any, Any] = {
    WordPtr: np.int64,
    IndexPtr: np.int32,
    BytePtr: np.uint8,
    FloatPtr: np.float64,
}
_FIRST = FIELDS["host_arguments"]


def run_kernel(function: Callable[..., Any], *given: Any, context: Context | None = None) -> int:
    """Call `function` natively, with arrays for its array parameters. It returns an int or None."""
    step, kinds = _compiled(function)
    context = context or Context()
    words = list(_words(kinds, given))
    context.words[_FIRST : _FIRST + len(words)] = words
    context["most_depth"] = context["most_depth"] or 100
    context["stack"] = context["stack"] or 2**20
    if step(context.address) != Status.DONE:
        raise RuntimeError(f"the kernel {function.__name__} stopped")
    return context["result"]


def prepare_kernel(function: Callable[..., Any]) -> None:
    """Compile it now, so that its first call does not have to."""
    _compiled(function)


def _words(kinds: Iterable[Any], given: Iterable[Any]) -> Iterator[int]:
    """The arguments as machine words: a tuple is flattened, and an array is its address."""
    for kind, value in zip(kinds, given, strict=True):
        if issubclass(kind, tuple):
            yield from _words(kind.__annotations__.values(), value)
        elif kind in _HOLDS:
            assert value.dtype == _HOLDS[kind] and value.flags.c_contiguous
            yield value.ctypes.data
        else:
            yield float_bits(value) if kind is float else int(value)


@cache
def _compiled(function: Callable[..., Any]) -> tuple[Any, list[Any]]:
    kinds = [each.annotation for each in inspect.signature(function).parameters.values()]
    name = f"{function.__module__}.{function.__name__}"
    key = repr(
        (name, _edition(Path(__file__).parent), _edition(Path(inspect.getfile(function)).parent))
    )
    code = MachineCode(lambda: Module(lower_kernel(function, kinds)).text, key)
    return code.function("step", 1), kinds


@cache
def _edition(folder: Path) -> list[tuple[str, int, int]]:
    """Stands for a kernel's text in the cache's key, so that a cached one need not be lowered."""
    files = sorted(folder.rglob("*.py"))
    return [(str(file), (about := file.stat()).st_size, about.st_mtime_ns) for file in files]
