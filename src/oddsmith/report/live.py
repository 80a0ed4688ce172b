"""What a command prints while it works, on a terminal or into a pipe. A function prints nothing."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from rich.console import Group, RenderableType

from oddsmith.report import terminal
from oddsmith.report.progress import bar_hidden

SECONDS_BEFORE_NEWS = 2.0
_LEAST_GAP, _MOST_GAP = 0.5, 5.0  # Between lines. It grows as the work goes on.


@dataclass
class _Output:
    started: float
    due: float
    last_line: str = ""


_output: ContextVar[_Output | None] = ContextVar("output", default=None)


@contextmanager
def printing() -> Iterator[None]:
    now = time.monotonic()
    token = _output.set(_Output(now, now + SECONDS_BEFORE_NEWS))
    try:
        yield
    finally:
        _output.reset(token)


@contextmanager
def muted() -> Iterator[None]:
    """For one analysis within another, whose lines would seem to be about the whole."""
    token = _output.set(None)
    try:
        yield
    finally:
        _output.reset(token)


def part(renderables: Iterable[RenderableType]) -> bool:
    """Prints a finished part of the result now. Says if it did, so that it is printed only once."""
    if output := _output.get():
        _print(Group(*renderables))
    return output is not None


def so_far(words: Callable[[], str], is_milestone: bool = False) -> None:
    """A line that the result will supersede, printed only once the work has proved long.

    Lines that come too quickly are dropped, unless they are milestones.
    """
    if not (output := _output.get()):
        return
    now = time.monotonic()
    if now < (output.started + SECONDS_BEFORE_NEWS if is_milestone else output.due):
        return
    output.due = now + min(_MOST_GAP, max(_LEAST_GAP, (now - output.started) / 10))
    if (line := words()) != output.last_line:
        output.last_line = line
        _print(terminal.line(f"So far: {line}", "dim"))


def _print(renderable: RenderableType) -> None:
    with bar_hidden():
        terminal.show(renderable)
        sys.stdout.flush()
