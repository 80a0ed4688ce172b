"""Monkey patches that last as long as an `ExitStack`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import FrameType
from typing import Any


def patch(stack: ExitStack, owner: object, name: str, value: object) -> None:
    if isinstance(owner, type) and name in vars(owner):
        stack.callback(setattr, owner, name, vars(owner)[name])
    elif not isinstance(owner, type) and hasattr(owner, name):
        stack.callback(setattr, owner, name, getattr(owner, name))
    else:
        stack.callback(delattr, owner, name)
    setattr(owner, name, value)


def watch_calls(stack: ExitStack, on_event: Callable[[FrameType, str, Any], None]) -> None:
    """Takes the profiler's place in this thread. cProfile must be restarted its own way."""
    profiler: Any = sys.getprofile()
    stack.callback(getattr(profiler, "enable", None) or partial(sys.setprofile, profiler))
    sys.setprofile(on_event)
