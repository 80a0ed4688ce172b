"""Raises Python's recursion limit, for code that walks deep syntax trees.

Each `elif`, and each term of a sum, is a level of the tree, so ordinary models pass the usual
limit.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PYTHON_FRAMES = 50_000
_lock = threading.RLock()


@contextmanager
def deep_recursion() -> Iterator[None]:
    """One thread at a time, as the limit is shared."""
    with _lock:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _PYTHON_FRAMES))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # The thread that holds the lock is not in the child.
    os.register_at_fork(after_in_child=_renew_lock)
