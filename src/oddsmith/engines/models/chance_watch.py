"""Finds draws made while a file loads, and makes them the same at every load."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Place
from oddsmith.engines.models.patches import watch_calls
from oddsmith.engines.models.user_code import is_users, place_of_frame


class ChanceWatch:
    def __init__(self) -> None:
        self.draws: Place | None = None
        self.seeds: Place | None = None
        self.copies: Place | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            random.seed(0)
            np.random.seed(0)
            fresh = _numpy_position()
            place = Place(Path(sys.argv[0]).name, 0)  # NumPy leaves no trace of the line.
            watch_calls(stack, self._on_call)
            yield
            if _numpy_position() != fresh:
                self.draws = self.draws or place

    def _on_call(self, frame: FrameType, event: str, called: Any) -> None:
        if event != "c_call" or not isinstance(getattr(called, "__self__", None), random.Random):
            return
        if called.__name__ == "seed" and frame.f_locals.get("a") is not None:
            self.seeds = self.seeds or _direct_caller(frame)
        elif called.__name__ == "setstate" and called.__self__ is not random.random.__self__:  # type: ignore[attr-defined]
            self.copies = self.copies or place_of_frame(frame)
        elif called.__name__ in ("random", "getrandbits") and (place := _direct_caller(frame)):
            self.draws = place
            sys.setprofile(None)


def _numpy_position() -> int:
    """How far NumPy's own generator has gone. Seeding it always gives the same position."""
    return int(np.random.get_state(legacy=False)["state"]["pos"])


def _direct_caller(frame: FrameType) -> Place | None:
    """The designer's line, unless it is a library that draws for purposes of its own."""
    caller: FrameType | None = frame
    while caller and str(caller.f_globals.get("__name__")).startswith(("random", "oddsmith.rules")):
        caller = caller.f_back
    return place_of_frame(caller) if caller and is_users(caller.f_code.co_filename) else None
