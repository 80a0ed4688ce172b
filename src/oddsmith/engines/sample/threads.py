"""Threads with stacks deep enough for a model that recurses."""

import decimal
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

# The most that Windows allows is just under 256 MB. Only the pages in use take memory.
_STACK_BYTES = 255 * 2**20
_starting, _own = threading.Lock(), threading.local()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock while it is held.
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_starting.release,
    )


def allowed() -> int:
    """How many threads the work that this thread is part of may use."""
    return getattr(_own, "allowed", 1)


def allow(count: int) -> None:
    _own.allowed = count


def start_on_deep_stack(work: Callable[[], T]) -> Future[T]:
    """The thread is a daemon, so a trial that cannot be interrupted does not hold up the exit."""
    future: Future[T] = Future()
    precision = decimal.getcontext().copy()  # A model may have set it, and each thread has its own.

    def run() -> None:
        decimal.setcontext(precision)
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=run, daemon=True).start()
        finally:
            threading.stack_size(usual)
    return future


def run_on_deep_stack(work: Callable[[], T]) -> T:
    return start_on_deep_stack(work).result()
