"""The progress bar of a terminal."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.console import Console

from oddsmith.progress import Progress, is_heard, listening

_SECONDS_BEFORE_PROGRESS = 1.5
_bars: list[tuple[Any, Any]] = []  # The one on the screen, if any, with its task.


@contextmanager
def progress_bar() -> Iterator[None]:
    """Appears only once the work proves long, and only if no other listener takes its place."""
    console, started = Console(stderr=True), time.monotonic()

    def update(now: Progress) -> None:
        done, total, unit = now
        if not _bars and time.monotonic() - started > _SECONDS_BEFORE_PROGRESS:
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
            _bars.append((stack.enter_context(bar), bar.add_task("", total=total)))
            stack.callback(_bars.clear)
        for bar, task in _bars:
            bar.update(task, completed=done, total=total and max(total, done + 1))

    with ExitStack() as stack:
        if console.is_terminal and not is_heard():
            stack.enter_context(listening(update))
        yield


@contextmanager
def bar_hidden() -> Iterator[None]:
    """For printing, which the bar would draw over."""
    for bar, _ in _bars:
        bar.stop()
    yield
    for bar, _ in _bars:
        bar.start()
