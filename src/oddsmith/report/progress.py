"""How far long work has come: a bar in a terminal, or calls to a listener."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from rich.console import Console

_SECONDS_BEFORE_PROGRESS = 1.5


class Progress(NamedTuple):
    done: int
    total: int | None
    unit: str


_listeners: ContextVar[tuple[Callable[[Progress], None], ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Callable[[Progress], None]) -> Iterator[None]:
    """The listener takes the bar's place. It may raise an exception to stop the work."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int | None], None]]:
    """Appears only once the work proves long, and only for someone who is watching."""
    listeners = _listeners.get()

    def tell(done: int, total: int | None) -> None:
        for listener in listeners:
            listener(Progress(done, total, unit))

    console, started = Console(stderr=True), time.monotonic()
    bars: list[tuple[Any, Any]] = []

    def update(done: int, total: int | None) -> None:
        if not bars and time.monotonic() - started > _SECONDS_BEFORE_PROGRESS:
            from rich import progress

            bar = progress.Progress(
                progress.BarColumn(),
                progress.TextColumn(f"{{task.completed:,}} {unit}"),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                console=console,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            bars.append((stack.enter_context(bar), bar.add_task("", total=total)))
        for bar, task in bars:
            bar.update(task, completed=done, total=total and max(total, done + 1))

    with ExitStack() as stack:
        yield update if console.is_terminal and not listeners else tell
