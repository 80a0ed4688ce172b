"""The memory in which the exact engine runs a model's code, for one thread and for all."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import Context
from oddsmith.compiler.backend.workspace import MEGABYTE, Workspace, reserved
from oddsmith.compiler.branching import Branching
from oddsmith.compiler.contract import Limits
from oddsmith.compiler.runtime.channel_events import EVENT_WORDS
from oddsmith.compiler.value_classes import ValueClasses
from oddsmith.engines.exact.failures import ShortcutFailed
from oddsmith.engines.exact.kernels import stepping

ARENA = 32 * MEGABYTE
_SECONDS_TO_OPTIMISE_A_BYTE = 4e-6
# What all the threads' contexts have in common. The model's code may change the first few.
LEARNT = ("rising", "falling", "asymmetric", "kinds")
_SHARED = (
    "stepper",
    "switches",
    "roots",
    "frozen",
    "layouts",
    "flags",
    "classes",
    "task",
    "request",
)


class ThreadMemory:
    def __init__(self, model: Branching, arguments: Mapping[str, object], limits: Limits) -> None:
        self.space = Workspace(model.module, arguments, limits, ARENA)
        self.context = context = self.space.context
        self._size = self.space.arena.nbytes
        self._backup, self._queue, self._places = (reserved(3 * self._size) for _ in range(3))
        context["bytes"] = self._places.ctypes.data
        self._keys, self._figures = (reserved(ARENA) for _ in range(2))
        self._per_channel = np.zeros((2, 64), np.int64)
        context["queue"], context["record_room"] = self._queue.ctypes.data, len(self._keys)
        context["keys"], context["figures"] = self._keys.ctypes.data, self._figures.ctypes.data
        context["steps"], context["logged"] = (row.ctypes.data for row in self._per_channel)

    def scratch(self) -> Any:
        """With a batch and events of its own. One entry may be as large as the arena allows."""
        batch = reserved(6 * self._size + 4 * ARENA)
        return stepping.Scratch._make([batch, reserved(2 * ARENA), self._backup])

    def use(self, scratch: Any) -> None:
        events = scratch.events
        self.context["events"] = events.ctypes.data
        self.context["events_end"] = events.ctypes.data + events.nbytes - 8 * EVENT_WORDS

    def follow(self, leader: Context) -> None:
        for name in (*LEARNT, *_SHARED):
            self.context[name] = leader[name]
        for name in ("objection", "faults", "interrupt"):
            self.context[name] = 0


class ModelRuntime(ThreadMemory):
    """The model's code, and the shortcuts that are still on. Explorers take turns with it."""

    def __init__(self, model: Branching, arguments: Mapping[str, object], limits: Limits) -> None:
        super().__init__(model, arguments, limits)
        self.model, self.arguments, self.limits = model, arguments, limits
        self.switches = np.ones(model.program.switches + 1, np.uint8)
        self.classes = ValueClasses(model.program, model.origins, model.observations, self.switches)
        self._seconds = 0.0
        self.kind_marks, self.renames = model.kind_marks(), False
        self.closed: set[int] = set()
        self.summaries = np.zeros(stepping.SUMMARY_SLOTS, np.int64)
        self.helpers = np.zeros((len(self.switches), 2), np.int64)
        for switch, helper in model.helpers.items():
            self.helpers[switch, 0] = 1 + len(helper.parameters)
        self.context["stepper"] = model.stepper(optimised=False)
        self.context["switches"] = self.switches.ctypes.data

    def count_time(self, seconds: float) -> None:
        """A model is only optimised once it has run for about as long as that takes."""
        self._seconds += seconds
        if self._seconds > _SECONDS_TO_OPTIMISE_A_BYTE * len(self.model.module.text):
            self.context["stepper"], self._seconds = self.model.stepper(optimised=True), -math.inf

    def begin_renaming(self) -> bool:
        """Whether the search should start again, as the kinds have been symmetric so far."""
        if self.renames or self.kind_marks is None or self.context["asymmetric"]:
            return False
        self.renames = self.classes.stop_learning()
        return self.renames

    def close(self, channels: set[int]) -> ShortcutFailed:
        self.closed |= channels
        return ShortcutFailed()
