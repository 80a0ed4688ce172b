"""Builds the graph of a model's states, breadth first, by driving `kernels/exploring.py`.

The kernel works in arrays that this module owns. It returns here to have them grown, to have a
helper summarised, or to report that a shortcut was unsound. Nodes below `explored` have all their
edges, and the rest are the frontier.
"""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import Context
from oddsmith.compiler.backend.workspace import MEGABYTE, Workspace, reserved
from oddsmith.compiler.branching import Branching
from oddsmith.compiler.contract import Limits, Stop, TrialRecords
from oddsmith.compiler.ir.channels import MOST_CHANNELS
from oddsmith.compiler.kernels import run_kernel
from oddsmith.compiler.runtime.channel_events import EVENT_WORDS
from oddsmith.compiler.value_classes import ValueClasses
from oddsmith.engines.exact.failures import NotSolvable, ShortcutFailed, TooLarge
from oddsmith.engines.exact.graph import EdgeRewards, Graph
from oddsmith.engines.exact.kernels import exploring as kernel
from oddsmith.engines.models.user_code import quoted

ARENA = 32 * MEGABYTE
_FIRST_ROOM = 8 * MEGABYTE
_MOST_ROOM = kernel.BYTES_AN_EDGE * (2**31 - 2**14)  # Edges are numbered in 32 bits.
_FIRST_TABLE = 1 << 12
_SLICE = 20_000
_SECONDS_TO_OPTIMISE_A_BYTE = 4e-6
_PROBES, _NODES_BEFORE_PROBING = 10_000, 1000  # A small model is explored sooner than probed.


class ModelRuntime:
    """The model's code and arena, and the shortcuts that are still on. Explorers take turns."""

    def __init__(self, model: Branching, arguments: Mapping[str, object], limits: Limits) -> None:
        self.model, self.limits = model, limits
        self.space = Workspace(model.module, arguments, limits, ARENA)
        self.switches = np.ones(model.program.switches + 1, np.uint8)
        self.classes = ValueClasses(model.program, model.origins, model.observations, self.switches)
        self._seconds = 0.0
        self.closed: set[int] = set()
        self.summaries = np.zeros(kernel.SUMMARY_SLOTS, np.int64)
        self.helpers = np.zeros((len(self.switches), 2), np.int64)
        for switch, helper in model.helpers.items():
            self.helpers[switch, 0] = 1 + len(helper.parameters)
        self.backup, self._queue = (reserved(2 * self.space.arena.nbytes) for _ in range(2))
        self._per_channel = np.zeros((2, 64), np.int64)
        context = self.context
        context["stepper"] = model.stepper(optimised=False)
        context["switches"], context["queue"] = self.switches.ctypes.data, self._queue.ctypes.data
        context["steps"], context["logged"] = (row.ctypes.data for row in self._per_channel)

    @property
    def context(self) -> Context:
        return self.space.context

    def count_time(self, seconds: float) -> None:
        """A model is only optimised once it has run for about as long as that takes."""
        self._seconds += seconds
        if self._seconds > _SECONDS_TO_OPTIMISE_A_BYTE * len(self.model.module.text):
            self.context["stepper"], self._seconds = self.model.stepper(optimised=True), -math.inf

    def close(self, channels: set[int]) -> ShortcutFailed:
        self.closed |= channels
        return ShortcutFailed()


class Explorer:
    """The states of the whole model, or of one helper."""

    def __init__(
        self, machine: ModelRuntime, most_nodes: int, most_bytes: int, merging: bool
    ) -> None:
        self.machine = machine
        self.most_nodes, self._most_bytes, self._merging = most_nodes, most_bytes, merging
        self.keeps_state = self._has_probed = False
        self.header = np.zeros(kernel.HEADER_WORDS, np.int64)
        self._state: dict[str, int] = {}
        self._reserve(_FIRST_ROOM)

    def _reserve(self, room: int) -> None:
        """Each array could hold a graph of `room` bytes alone. Only what is used takes memory."""
        machine, self._room = self.machine, min(room, self._most_bytes, _MOST_ROOM)
        self._room_for_nodes = min(self.most_nodes, self._room // kernel.BYTES_A_NODE)
        nodes, edges = self._room_for_nodes + 9, self._room // kernel.BYTES_AN_EDGE + 8192
        self._keys, self._figures, self._events = (
            reserved(self._room // 2 + ARENA) for _ in range(3)
        )
        self.store: Any = kernel.Store._make(
            [
                self.header,
                np.zeros(_FIRST_TABLE, np.int64),
                reserved(self._room + 3 * machine.space.arena.nbytes).view(np.uint8),
                reserved(8 * nodes),
                reserved(nodes).view(np.uint8),
                reserved(8 * nodes),
                reserved(8 * nodes),
                reserved(8 * nodes),
                reserved(4 * nodes).view(np.int32),
                reserved(4 * edges).view(np.int32),
                reserved(8 * edges).view(np.float64),
                reserved(8 * nodes),
                reserved(4 * nodes).view(np.int32),
                machine.backup,
                machine.summaries,
                machine.helpers.reshape(-1),
            ]
        )

    def _point_at_arrays(self, event_bytes: int) -> None:
        events = self._events.ctypes.data
        self.header[kernel.MOST_NODES] = self._room_for_nodes
        self.header[[kernel.MOST_BYTES, kernel.FIRST_EVENT]] = self._room, events
        self._state |= {
            "keys": self._keys.ctypes.data,
            "figures": self._figures.ctypes.data,
            "record_room": len(self._keys),
            "events": events + event_bytes,
            "events_end": events + self._events.nbytes - 8 * EVENT_WORDS,
        }

    def _grow(self) -> None:
        if self._room == min(self._most_bytes, _MOST_ROOM) or self.nodes > self.most_nodes:
            raise TooLarge
        old, records = self.store, int(self.header[kernel.RECORDS])
        event_bytes = self._state["events"] - self._events.ctypes.data
        kept = self._keys[:records], self._figures[:records], self._events[: event_bytes // 8]
        self._reserve(4 * self._room)
        self.store = self.store._replace(table=old.table)
        edges = old.first[self.explored]
        used = {"pool": old.offsets[self.nodes], "targets": edges, "weights": edges}
        used |= dict.fromkeys(["offsets", "roles", "details", "carried", "first"], self.nodes + 1)
        used["views"] = self.nodes * self.machine.model.hides
        used |= dict.fromkeys(["ends", "onward"], self.header[kernel.TERMINALS])
        for name, count in used.items():
            getattr(self.store, name)[:count] = getattr(old, name)[:count]
        for array, part in zip((self._keys, self._figures, self._events), kept):
            array[: len(part)] = part
        self.header[kernel.ASKED] = 0
        self._point_at_arrays(event_bytes)

    @property
    def nodes(self) -> int:
        return int(self.header[kernel.NODES])

    @property
    def explored(self) -> int:
        return int(self.header[kernel.EXPLORED])

    def begin(self, task: int = 0, request: int = 0) -> None:
        """Start afresh, on the model or on the helper with the switch `task`."""
        closed = range(MOST_CHANNELS) if task else self.machine.closed
        self._tables = self.machine.model.tables(closed)
        self.store = self.store._replace(table=np.zeros(_FIRST_TABLE, np.int64))
        self.header[:] = 0
        self.header[kernel.TABLE_MASK] = _FIRST_TABLE - 1
        self.header[[kernel.MERGING, kernel.HIDES]] = self._merging, self.machine.model.hides
        self.header[kernel.KEEPS_STATE] = self.keeps_state
        self._state = {
            **dict.fromkeys(["objection", "faults", "rising", "falling", "carrying"], 0),
            "task": task,
            "request": request,
            "layouts": self._tables[0].ctypes.data,
            "flags": self._tables[1].ctypes.data,
        }
        self._point_at_arrays(0)
        self.machine.space.restore()
        self._has_probed = bool(task)
        if not task:
            self.machine.context["classes"] = self.machine.classes.begin()
        self._run(kernel.START, 0)

    def explore(self, until: int, summarise: Callable[[int, int], None]) -> list[Stop]:
        """Explore for a while, up to `until` nodes. Returns the stops if a new one was met."""
        if not self._has_probed and self.explored >= _NODES_BEFORE_PROBING:
            self._has_probed = True
            self._run(kernel.PROBE, _PROBES)
        until = min(until, self.explored + _SLICE if self._has_probed else _NODES_BEFORE_PROBING)
        match self._run(kernel.EXPLORE, until):
            case kernel.TABLE_FULL:
                old, new = self.store.table, np.zeros(4 * len(self.store.table), np.int64)
                run_kernel(kernel.rehash, old, len(new) // 4, new, len(new) - 1)
                self.store = self.store._replace(table=new)
                self.header[kernel.TABLE_MASK] = len(new) - 1
            case kernel.TOO_LARGE:
                self._grow()
            case kernel.NEEDS_SUMMARY:
                summarise(int(self.header[kernel.ASKED]), self.machine.context["answer"])
            case kernel.SEES_A_SECRET:
                pause = self.machine.model.pauses[int(self.header[kernel.ASKED])]
                raise NotSolvable(
                    "At this choice the player knows the exact value of a random() that is used "
                    "again later, so there is no end of states. Compare it before the choice, or "
                    f"call random() after it.{quoted(pause.instruction.place)}",
                    place=pause.instruction.place,
                )
            case kernel.NEW_STOP:
                return list(self.stops().values())
        return []

    def stops(self) -> dict[int, Stop]:
        """By node."""
        details = self.store.details
        nodes = np.flatnonzero(self.store.roles[: self.nodes] == kernel.STOPPED).tolist()
        module = self.machine.model.module
        return {n: module.stop(details[n]) for n in nodes if details[n] != kernel.LOST}

    def restore(self, node: int) -> None:
        self._run(kernel.RESTORE, node)

    def take_over(self) -> Context:
        for name, word in self._state.items():
            self.machine.context[name] = word
        return self.machine.context

    def _run(self, job: int, size: int) -> int:
        machine, context = self.machine, self.take_over()
        started = time.perf_counter()
        ending = run_kernel(kernel.main, self.store, job, size, context=context)
        machine.count_time(time.perf_counter() - started)
        if machine.classes.is_stale:  # What else went wrong may have come of that.
            raise ShortcutFailed
        if context["objection"] or context["faults"]:
            machine.switches[context["objection"]] = 0
            raise machine.close({c for c in range(MOST_CHANNELS) if context["faults"] >> c & 1})
        self._state |= {name: context[name] for name in ("events", "rising", "falling")}
        return ending

    def graph(self) -> Graph:
        """It shares the explorer's memory, and holds until that explores further."""
        nodes, first = self.nodes, self.store.first
        edges = int(first[self.explored])
        first[self.explored : nodes + 1] = edges
        terminals, records = self.header[kernel.TERMINALS], self.header[kernel.RECORDS]
        count = (self._state["events"] - self._events.ctypes.data) // 8
        events = self._events[:count].reshape(-1, EVENT_WORDS)
        return Graph(
            self.store.roles[:nodes],
            self.store.details[:nodes],
            self.store.carried[:nodes],
            self.store.views[:nodes],
            first[: nodes + 1],
            self.store.targets[:edges],
            self.store.weights[:edges],
            TrialRecords(
                self._keys[:records],
                self._figures[:records].view(np.float64),
                self.store.ends[:terminals],
            ),
            {
                channel: EdgeRewards(*(events[events[:, 1] == channel, each] for each in (0, 2, 3)))
                for channel in np.flatnonzero(np.bincount(events[:, 1])).tolist()
            },
            self._state["falling"],
            self.store.onward[:terminals],
        )
