"""Compiles the engines' own inner loops, which are written in the subset of Python that compiles.

A kernel takes numbers and raw arrays (`runtime/raw.py`), and allocates nothing. Its arguments and
its result pass through the context.

A kernel starts on a quick build, and is optimised once it has run for a while or is given much to
do. The optimised build is then in the cache for every later process.
"""

import inspect
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import FIELDS, Context, Status
from oddsmith.compiler.backend.machine import MachineCode, cache_file
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.backend.tiers import Optimiser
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
_PATIENCE, _MANY_ITEMS = 0.03, 5_000_000


class BoundKernel:
    """A kernel with its first arguments, which are turned into words once."""

    def __init__(self, function: Callable[..., Any], *given: Any) -> None:
        self._kernel, self._given = _kernel_of(function), given  # The arrays must stay alive.
        self._kernel.built()
        self._words = np.array([*_words(self._kernel.kinds[: len(given)], given)], np.int64)

    def run(self, *numbers: int, context: Context | None = None, items: int = 0) -> int:
        """`numbers` are the last arguments. `items` says how much it is about to work through."""
        context, end = context or Context(), _FIRST + len(self._words)
        context.words[_FIRST:end] = self._words
        context.words[end : end + len(numbers)] = numbers
        context["most_depth"] = context["most_depth"] or 100
        context["stack"] = context["stack"] or 2**20
        self._kernel.run(context, items)
        return context["result"]


def run_kernel(
    function: Callable[..., Any], *given: Any, context: Context | None = None, items: int = 0
) -> int:
    """Call `function` natively, with arrays for its array parameters. It returns an int or None."""
    return BoundKernel(function, *given).run(context=context, items=items)


def prepare_kernel(function: Callable[..., Any]) -> None:
    """Build it now, so that its first call does not have to."""
    _kernel_of(function).built()


def kernel_address(function: Callable[..., Any]) -> int:
    """The address of its optimised build, by which compiled code can `call_kernel`."""
    return _kernel_of(function).address()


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


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._lock, self._seconds = function, threading.Lock(), 0.0
        self.kinds = [each.annotation for each in inspect.signature(function).parameters.values()]
        folders = Path(__file__).parent, Path(inspect.getfile(function)).parent
        self._key = repr((function.__module__, function.__name__, *map(_edition, folders)))
        self._optimiser: Optimiser | None = None
        self._is_optimised = cache_file(self._key).exists()
        self._step: Any = None

    @cached_property
    def _text(self) -> str:
        return Module(lower_kernel(self._function, self.kinds)).text

    def _built(self) -> Any:
        code = MachineCode(lambda: self._text, self._key, quickly=not self._is_optimised)
        return code.function("step", 1)

    def _optimise(self, must_wait: bool) -> None:
        """In a child process, while the quick build runs on, unless one call would take long."""
        optimiser = self._optimiser
        if not (optimiser or must_wait):
            self._optimiser = optimiser = Optimiser(self._text, cache_file(self._key))
            weakref.finalize(self, optimiser.child.kill)
            optimiser.start()
        # Its code is in the cache by then. If it failed, or was lost in a fork, it is built here.
        if not self._is_optimised and (must_wait or not (optimiser and optimiser.is_alive())):
            self._is_optimised = True
            self._step = self._built()

    def built(self) -> Any:
        if self._step is None:
            with self._lock:
                self._step = self._step or self._built()
        return self._step

    def address(self) -> int:
        with self._lock:
            self._optimise(must_wait=True)
            self._step = self._step or self._built()
        return int(self._step.owner.address("step"))

    def run(self, context: Context, items: int) -> None:
        if not self._is_optimised and (self._seconds > _PATIENCE or items > _MANY_ITEMS):
            with self._lock:
                self._optimise(must_wait=items > _MANY_ITEMS)
        step = self.built()
        started = time.perf_counter()
        if step(context.address) != Status.DONE:
            raise RuntimeError(f"the kernel {self._function.__name__} stopped")
        self._seconds += time.perf_counter() - started


_kernel_of = cache(_Kernel)


@cache
def _edition(folder: Path) -> list[tuple[str, int, int]]:
    """Stands for a kernel's text in the cache's key, so that a cached one need not be lowered."""
    files = sorted(folder.rglob("*.py"))
    return [(str(file), (about := file.stat()).st_size, about.st_mtime_ns) for file in files]
