"""Tiered compilation: a large model starts on a quick build, and is optimised if it runs for long.

Optimising takes some twenty times as long as the quick build, and the code then runs about four
times as fast. Both builds come from one text, so they give the same bits, and a runner may change
between any two trials.

The optimiser is a child process. In a thread it would hold llvmlite's one lock for seconds, and
could not be stopped.
"""

import os
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oddsmith.compiler.backend import codegen
from oddsmith.compiler.backend.machine import MachineCode, cache_file, store
from oddsmith.files import read_cached
from oddsmith.processes import Child

SMALL_TEXT = 80_000  # A shorter one is optimised in about the time that starting a child takes.
# The quick build runs for this long, for each byte of text, before the optimiser is started. That
# is about a tenth of what the optimiser takes.
_PATIENCE = 3e-7


class TieredCode:
    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path = text, path
        self._seconds_left = _PATIENCE * len(text)
        self._lock = threading.Lock()
        self._optimiser: Optimiser | None = None
        stored = read_cached(path)
        self._is_final = bool(stored) or len(text) < SMALL_TEXT
        self._code = MachineCode(stored or text, quickly=not self._is_final)

    def best(self) -> tuple[MachineCode, bool]:
        """The best build so far, and whether it is the last."""
        with self._lock:
            if self._optimiser and self.is_ready and not self._is_final:
                # If the child failed, as when no process can be started, the work is done here.
                self._code = MachineCode(self._optimiser.code or self._text)
                self._is_final = True
            return self._code, self._is_final

    @property
    def is_ready(self) -> bool:
        """Whether `best` would give the last build."""
        return self._is_final or bool(self._optimiser and self._optimiser.ended.is_set())

    def charge(self, seconds: float, is_over: bool = True) -> None:
        """Count a call of the quick build. One that is not over will be counted again."""
        if seconds > self._seconds_left and not self._optimiser:
            self._start()
        self._seconds_left -= seconds * is_over

    def wait(self) -> None:
        if not self._is_final:
            self._start().ended.wait()

    def _start(self) -> "Optimiser":
        with self._lock:
            if not self._optimiser:
                self._optimiser = Optimiser(self._text, self._path)
                weakref.finalize(self, self._optimiser.child.kill)
                self._optimiser.start()
            return self._optimiser


class Optimiser(threading.Thread):
    """Waits for the child process, and keeps its code."""

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(daemon=True)
        self.child, self.ended = Child("exec", codegen.serve), threading.Event()
        self.code: bytes | None = None
        self._text, self._path = text, path

    def run(self) -> None:
        try:
            with suppress(EOFError, OSError):
                self.child.send(self._text)
                self.code = code = self.child.receive()
                store(self._path, code)
        finally:
            self.ended.set()
            self.child.close()


class QuickCode(TieredCode):
    """For code that runs too briefly to be worth optimising."""

    def __init__(self, text: str) -> None:
        self._lock, self._optimiser = threading.Lock(), None
        self._code, self._is_final = MachineCode(text, quickly=True), True


def tiered_code(text: str) -> TieredCode:
    """Shared by the runs of one model, so that many short ones also lead to an optimised build."""
    return _recent(text, cache_file(text), os.getpid())


@lru_cache(maxsize=2)
def _recent(text: str, path: Path, process: int) -> TieredCode:
    """A fork shares none, as it lacks the threads that attend the optimisers."""
    return TieredCode(text, path)
