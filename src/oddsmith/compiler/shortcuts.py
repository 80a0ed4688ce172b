"""The exact engine's optional shortcuts. A test switches one off to see that it changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto


class Shortcut(Enum):
    VALUE_CLASSES = auto()  # ir/observations.py
    FOLDS = auto()  # frontend/analysis/rewriting/carrying.py and fusion.py
    ROUNDS = auto()  # frontend/analysis/rewriting/outlining.py
    CONVOLUTION = auto()  # likewise
    PEELING = auto()  # frontend/analysis/rewriting/peeling.py
    DEFERRAL = auto()  # frontend/analysis/rewriting/deferring.py
    SYMMETRY = auto()  # ir/symmetry.py
    TAIL_CALLS = auto()  # ir/tail_calls.py


_off: ContextVar[frozenset[Shortcut]] = ContextVar("shortcuts_off", default=frozenset())


def is_on(shortcut: Shortcut) -> bool:
    return shortcut not in _off.get()


@contextmanager
def switched_off(*shortcuts: Shortcut) -> Iterator[None]:
    """For the models that are compiled meanwhile."""
    token = _off.set(_off.get().union(shortcuts))
    try:
        yield
    finally:
        _off.reset(token)
