"""Progress, cancellation and timing, for all long work.

The thread that waits for the work calls `report` several times a second, and whoever asked for the
work is `listening`. A listener cancels by raising an exception, which unwinds that thread just as
Ctrl-C does. Listeners are kept in a context variable, so no function takes a callback for them.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias


class Progress(NamedTuple):
    done: int
    total: int | None
    unit: str


class Cancelled(Exception):
    """Raised in work whose result is no longer wanted."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, in work that had already found something.

    It is still raised, so that a loop over many runs stops, and takes no part for a whole.
    """

    def __init__(self, gather: Callable[[], Any]) -> None:
        super().__init__("What was found so far is this exception's `partial`.")
        self._gather = gather

    @cached_property
    def partial(self) -> Any:
        """Is only worked out if it is asked for."""
        return self._gather()


Listener: TypeAlias = Callable[[Progress], None]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


def report(done: int, total: int | None, unit: str) -> None:
    for listener in _listeners.get():
        listener(Progress(done, total, unit))


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    """Adds the time taken to a result's `seconds`, less what other steps add meanwhile."""
    started = time.perf_counter() - sum(seconds.values())
    try:
        yield
    finally:
        seconds[step] += max(0.0, time.perf_counter() - sum(seconds.values()) - started)


def is_heard() -> bool:
    return bool(_listeners.get())


def listening(listener: Listener) -> AbstractContextManager[None]:
    return _heard_by(*_listeners.get(), listener)


def translated(translate: Callable[[Progress], Progress]) -> AbstractContextManager[None]:
    """For one step of a larger task: turns the step's progress into that of the whole."""
    return _heard_by(*(_after(translate, listener) for listener in _listeners.get()))


def _after(translate: Callable[[Progress], Progress], listener: Listener) -> Listener:
    return lambda progress: listener(translate(progress))


@contextmanager
def _heard_by(*listeners: Listener) -> Iterator[None]:
    token = _listeners.set(listeners)
    try:
        yield
    finally:
        _listeners.reset(token)
