"""Users' code runs in a process of its own: an endless loop or a crash costs one result."""

import asyncio
import multiprocessing
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from oddsmith.errors import ModelError
from oddsmith.processes import CAN_FORK, Child
from oddsmith.progress import Cancelled as Cancelled
from oddsmith.progress import Progress
from oddsmith.studio import serving

Returned = TypeVar("Returned")

_POLL_SECONDS = 0.02
_SECONDS_TO_STOP = 0.75  # Then it is killed.
# A fork server has the imports done, so that a new worker starts at once.
_START = "forkserver" if CAN_FORK else "spawn"
_context: Any = multiprocessing.get_context(_START)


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
        process.kill(descendants=True)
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
            process.must_stop.value = False
            await asyncio.to_thread(process.send, task)
            started, asked_to_stop = time.monotonic(), None
            while True:
                if message := await asyncio.to_thread(process.receive, _POLL_SECONDS):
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
                f"The model ended its Python process, with status {process.status(0.2)}. Look for "
                "a call such as os._exit(), or for data that fills the memory."
            ) from None


class _Process(Child):
    def __init__(self, folder: Path) -> None:
        self.must_stop = _context.RawValue("b", False)
        super().__init__(_START, serving.serve, self.must_stop, folder)
