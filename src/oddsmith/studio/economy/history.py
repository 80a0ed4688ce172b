"""The economy page's undo history."""

import time
from typing import NamedTuple

from oddsmith.studio.economy.edits import UnsavedEdits
from oddsmith.studio.economy.saved import SavedEconomy

_MOST_STEPS = 200
_SECONDS_OF_A_DRAG = 1.0


class State(NamedTuple):
    saved: SavedEconomy
    edits: UnsavedEdits


class History:
    def __init__(self) -> None:
        self.past: list[State] = []
        self.future: list[State] = []
        self._last_moved: object = None
        self._last_time = 0.0

    def record(self, before: State, after: UnsavedEdits) -> None:
        """The many small moves of one slider make one step."""
        old, new, now = before.edits.settings, after.settings, time.monotonic()
        moved = [path for path in old | new if old.get(path) != new.get(path)]
        is_drag = after and moved == self._last_moved and now - self._last_time < _SECONDS_OF_A_DRAG
        if not (moved and is_drag):
            self.past = [*self.past[-_MOST_STEPS:], before]
        self.future, self._last_moved, self._last_time = [], moved, now

    def step(self, present: State, *, back: bool) -> State | None:
        source, other = (self.past, self.future) if back else (self.future, self.past)
        if not source:
            return None
        other.append(present)
        self._last_moved = None
        return source.pop()
