"""Users' code runs in a process of its own: an endless loop or a crash costs one result."""

import asyncio
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from oddsmith.errors import ModelError
from oddsmith.progress import Progress
from oddsmith.studio import serving

Returned = TypeVar("Returned")

_POLL_SECONDS = 0.02
_SECONDS_TO_STOP = 0.75  # Then it is killed.
# A fork server has the imports done, so that a new worker starts at once.
# Windows has no fork, and on macOS one can crash once NumPy has loaded.
_START = "spawn" if sys.platform in ("darwin", "win32") else "forkserver"
_context: Any = multiprocessing.get_context(_START)


class Cancelled(Exception):
    """The run was cancelled, or a newer one took its place."""


def prepare_workers() -> None:
    # Or a designer's own random.py, in the current folder, would be imported in place of Python's.
    os.environ["PYTHONSAFEPATH"] = "1"
    if _START == "forkserver":
        from multiprocessing import forkserver

        _context.set_forkserver_preload(["oddsmith.studio.preload"])
        forkserver.ensure_running()


class StudioWorker:
    """Runs one function at a time, in `folder`. The process starts when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._turn = folder, asyncio.Lock()
        self._process: _Process | None = None
        self._latest = 0

    async def run(
        self,
        function: Callable[..., Returned],
        *args: Any,
        on_progress: Callable[[Progress], None] = lambda progress: None,
        patience: float = 0.0,
    ) -> Returned:
        """Raises `Cancelled`, or the function's OddsmithError. Any other error is a ModelError.

        A newer run cancels this one, but not within `patience` seconds of its start. So results
        keep coming while a slider is dragged.
        """
        self._latest = mine = self._latest + 1
        async with self._turn:
            if mine != self._latest:
                raise Cancelled
            process = self._process = self._process or _Process(self._folder)
            try:
                kind, outcome = await self._follow(
                    process, (function, args), on_progress, lambda: mine != self._latest, patience
                )
            except BaseException:
                self._end(process)
                raise
            if kind == serving.FAILED:
                raise outcome
            if kind == serving.STOPPED:
                raise Cancelled
            result: Returned = outcome
            return result

    def supersede(self) -> None:
        """Cancel as a newer run would, which keeps the process if it stops in good time."""
        self._latest += 1

    def cancel(self) -> None:
        """Stop at once, whatever the model is doing. The next run has a new process."""
        self.supersede()
        if self._process:
            self._end(self._process)

    def _end(self, process: "_Process") -> None:
        process.kill()
        if self._process is process:
            self._process = None

    async def _follow(
        self,
        process: "_Process",
        task: object,
        on_progress: Callable[[Progress], None],
        is_superseded: Callable[[], bool],
        patience: float,
    ) -> tuple[str, Any]:
        try:
            await asyncio.to_thread(process.begin, task)
            started, asked_to_stop = time.monotonic(), None
            while True:
                if message := await asyncio.to_thread(process.receive):
                    kind, content, is_reusable = message
                    if kind == serving.PROGRESS:
                        on_progress(content)
                    else:
                        if not is_reusable:
                            self._end(process)
                        return kind, content
                if is_superseded() and (now := time.monotonic()) >= started + patience:
                    process.must_stop.value, asked_to_stop = True, asked_to_stop or now
                    if now > asked_to_stop + _SECONDS_TO_STOP:
                        raise Cancelled
        except (EOFError, OSError):
            if process.is_killed:
                raise Cancelled from None
            raise ModelError(
                f"The model ended its Python process, with status {process.status()}. Look for "
                "a call such as os._exit(), or for data that fills the memory."
            ) from None


class _Process:
    def __init__(self, folder: Path) -> None:
        self.must_stop, self.is_killed = _context.RawValue("b", False), False
        self._pipe, self._far_end = _context.Pipe()
        arguments = self._far_end, self.must_stop, folder
        self._process = _context.Process(target=serving.serve, args=arguments, daemon=True)

    def begin(self, task: object) -> None:
        if self._process.pid is None:
            self._process.start()
            self._far_end.close()
        if self.is_killed:  # While it was starting.
            self.kill()
        self.must_stop.value = False
        self._pipe.send(task)

    def receive(self) -> tuple[str, Any, bool] | None:
        if self._pipe.poll(_POLL_SECONDS):
            message: tuple[str, Any, bool] = self._pipe.recv()
            return message
        if not self._process.is_alive():  # Its own children may be keeping the pipe open.
            raise EOFError
        return None

    def status(self) -> int | None:
        self._process.join(0.2)
        status: int | None = self._process.exitcode
        return status

    def kill(self) -> None:
        self.is_killed = True
        if self._process.pid is None or not self._process.is_alive():
            return
        with suppress(psutil.Error):
            parent = psutil.Process(self._process.pid)
            for each in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.Error):
                    each.kill()
