"""Builds the graph of a model's states, breadth first, by driving `kernels/exploring.py`.

The kernel works in arrays that this module owns. It returns here to have them grown, to have a
helper summarised, or to report that a shortcut was unsound. Nodes below `explored` have all their
edges, and the rest are the frontier.
"""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import Context
from oddsmith.compiler.backend.workspace import MEGABYTE, reserved
from oddsmith.compiler.contract import Stop, TrialRecords
from oddsmith.compiler.ir.channels import MOST_CHANNELS
from oddsmith.compiler.kernels import BoundKernel, run_kernel
from oddsmith.compiler.runtime.channel_events import EVENT_WORDS
from oddsmith.engines.arrays import Words
from oddsmith.engines.exact import parallel
from oddsmith.engines.exact.failures import NotSolvable, ShortcutFailed, TooLarge
from oddsmith.engines.exact.graph import EdgeRewards, Graph
from oddsmith.engines.exact.kernels import exploring
from oddsmith.engines.exact.kernels import stepping as kernel
from oddsmith.engines.exact.runtime import ARENA, ModelRuntime
from oddsmith.engines.models.user_code import quoted

_FIRST_ROOM, _GROWTH = 8 * MEGABYTE, 16
_MOST_ROOM = exploring.BYTES_AN_EDGE * (2**31 - 2**14)  # Edges are numbered in 32 bits.
_FIRST_TABLE, _LARGE_TABLE = 1 << 12, 1 << 22
_SLICE, _SHARED_SLICE = 10_000, 200_000
_PROBES, _NODES_BEFORE_PROBING = 10_000, 1000  # A small model is explored sooner than probed.
_NODES_BEFORE_SHARING = 30_000
_STEPPING_TO_MERGING = 4  # in time
_WORK_A_STEP = 50  # beside that of following an edge
_PLACE = [kernel.NODE, kernel.BRANCH]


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
        self._scratch, self._is_usual = machine.scratch(), False
        self._samples = 0
        self._steppers: parallel.Steppers | None = None
        self._reserve(_FIRST_ROOM)

    def _reserve(self, room: int) -> None:
        """Each array could hold a graph of `room` bytes alone. Only what is used takes memory."""
        machine, self._room = self.machine, min(room, self._most_bytes, _MOST_ROOM)
        self._room_for_nodes = min(self.most_nodes, self._room // exploring.BYTES_A_NODE)
        nodes, edges = self._room_for_nodes + 9, self._room // exploring.BYTES_AN_EDGE + 8192
        store = kernel.Store._make(
            [
                self.header,
                np.zeros(_FIRST_TABLE, np.int64),
                reserved(self._room + 3 * machine.space.arena.nbytes + 4 * ARENA).view(np.uint8),
                reserved(8 * nodes),
                reserved(nodes).view(np.uint8),
                reserved(8 * nodes),
                reserved(8 * nodes),
                reserved(8 * nodes),
                reserved(4 * nodes).view(np.int32),
                reserved(4 * edges).view(np.int32),
                reserved(8 * edges).view(np.float64),
                *(reserved(self._room // 2 + 2 * ARENA) for _ in range(3)),
                reserved(8 * nodes),
                reserved(4 * nodes).view(np.int32),
                machine.summaries,
                machine.helpers.reshape(-1),
                np.zeros(1, np.uint8) if machine.kind_marks is None else machine.kind_marks,
            ]
        )
        self._use(store)

    def _use(self, store: Any) -> None:
        self.store, self._main = store, BoundKernel(exploring.main, store, self._scratch)
        self.header[[kernel.MOST_NODES, kernel.MOST_BYTES]] = self._room_for_nodes, self._room
        self.header[kernel.TABLE_MASK] = len(store.table) - 1

    def _grow(self) -> None:
        if self._room == min(self._most_bytes, _MOST_ROOM) or self.nodes > self.most_nodes:
            raise TooLarge
        old, header, nodes = self.store, self.header, self.nodes
        self._reserve(_GROWTH * self._room)
        self._use(self.store._replace(table=old.table))
        used = {"pool": old.offsets[nodes], "events": header[kernel.EVENTS]}
        used |= dict.fromkeys(["targets", "weights"], header[kernel.EDGES])
        used |= dict.fromkeys(["offsets", "roles", "details", "first"], nodes + 1)
        used["carried"] = nodes * bool(self.machine.model.channels.count)
        used["views"] = nodes * self.machine.model.hides
        used |= dict.fromkeys(["keys", "figures"], header[kernel.RECORDS])
        used |= dict.fromkeys(["ends", "onward"], header[kernel.TERMINALS])
        for name, count in used.items():
            getattr(self.store, name)[:count] = getattr(old, name)[:count]
        header[kernel.ASKED] = 0

    def _rehash(self) -> None:
        growth = 4 if len(self.store.table) < _LARGE_TABLE else 2
        old, new = self.store.table, np.zeros(growth * len(self.store.table), np.int64)
        run_kernel(exploring.rehash, old, len(old), new, len(new) - 1, items=len(old))
        self._use(self.store._replace(table=new))

    @property
    def nodes(self) -> int:
        return int(self.header[kernel.NODES])

    @property
    def explored(self) -> int:
        return int(self.header[kernel.EXPLORED])

    @property
    def capacity(self) -> int:
        """How many nodes there is room for at most."""
        return min(self.most_nodes, self._most_bytes // exploring.BYTES_A_NODE)

    def sample(self, plays: int, depth: int) -> Words:
        """A hash of a state from each random play that lasts for up to `depth` pauses."""
        found: Words = np.zeros(plays, np.int64)
        self._samples += 1
        sample = BoundKernel(kernel.sample, self.store, self._scratch, found)
        self._call(sample, plays, depth, self._samples, items=_WORK_A_STEP * plays * depth)
        return np.compress(found != 0, found)

    def begin(self, task: int = 0, request: int = 0) -> None:
        """Start afresh, on the model or on the helper with the switch `task`."""
        for sparse in (self.store.carried, self.store.views):  # Only what is not 0 gets written.
            sparse[np.flatnonzero(sparse[: self.nodes])] = 0
        closed = range(MOST_CHANNELS) if task else self.machine.closed
        self._tables = self.machine.model.tables(closed)
        self.header[:] = self._scratch.batch[: kernel.BATCH_HEAD] = 0
        self._use(self.store._replace(table=np.zeros(_FIRST_TABLE, np.int64)))
        self.header[[kernel.MERGING, kernel.HIDES]] = self._merging, self.machine.model.hides
        self.header[kernel.KEEPS_STATE] = self.keeps_state
        self.header[kernel.RENAMES] = self.machine.renames and not task
        self._state = {
            **dict.fromkeys(["objection", "faults", "rising", "falling", "carrying"], 0),
            "task": task,
            "request": request,
            "layouts": self._tables[0].ctypes.data,
            "flags": self._tables[1].ctypes.data,
        }
        self.machine.space.restore()
        self._has_probed = bool(task)
        if not task:
            self.machine.context["classes"] = self.machine.classes.begin()
        self._run(exploring.START, 0)

    def explore(self, until: int, summarise: Callable[[int, int], None]) -> list[Stop]:
        """Explore for a while, up to `until` nodes. Returns the stops if a new one was met."""
        if not self._has_probed and self.explored >= _NODES_BEFORE_PROBING:
            self._has_probed = True
            self._run(exploring.PROBE, _PROBES)
        if self._can_share(until):
            self._share(min(until, self.explored + _SHARED_SLICE))
            return [] if self._is_usual else list(self.stops().values())
        most = self.explored + _SLICE if self._has_probed else _NODES_BEFORE_PROBING
        self._scratch.batch[kernel.ABOUT] = 0
        trouble = self._run(exploring.EXPLORE, min(until, most))
        self.header[kernel.ASKED] = self._scratch.batch[kernel.ABOUT]
        self._is_usual = trouble == kernel.PAUSED
        match trouble:
            case kernel.TABLE_FULL:
                self._rehash()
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

    def _can_share(self, until: int) -> bool:
        is_wide = min(until, self.nodes) - self.explored >= 4 * parallel.LEAST_RUN
        is_large = self.explored >= _NODES_BEFORE_SHARING
        return self._is_usual and is_wide and is_large and parallel.thread_count() > 1

    def _share(self, until: int) -> None:
        """Have other threads step the nodes, while this one merges."""
        self._steppers = self._steppers or parallel.Steppers(self.machine)
        self.take_over()
        with closing(self._steppers.batches(self.store, self.explored, until)) as batches:
            for scratch in batches:
                self._scratch.batch[_PLACE] = scratch.batch[_PLACE]
                while trouble := self._merge(scratch):
                    if trouble == kernel.TABLE_FULL:
                        self._rehash()
                    elif trouble == kernel.TOO_LARGE:
                        batches.close()  # They read the arrays that are about to move.
                        self._grow()
                    else:
                        self._is_usual = False
        self._is_usual &= self.explored == min(until, self.nodes)

    def _merge(self, scratch: Any) -> int:
        merge = BoundKernel(exploring.main, self.store, scratch)
        return self._call(merge, exploring.MERGE, 0, 0, weight=_STEPPING_TO_MERGING)

    def stops(self) -> dict[int, Stop]:
        """By node."""
        details = self.store.details
        nodes = np.flatnonzero(self.store.roles[: self.nodes] == kernel.STOPPED).tolist()
        module = self.machine.model.module
        return {n: module.stop(details[n]) for n in nodes if details[n] != kernel.LOST}

    def finish(self) -> None:
        """Free the hash table, once every node has been explored."""
        self._use(self.store._replace(table=np.zeros(1, np.int64)))
        self._steppers = None

    def restore(self, node: int) -> None:
        """Into the arena, once `take_over` has been called."""
        self._main.run(exploring.RESTORE, node, 0, context=self.machine.context)

    def take_over(self) -> Context:
        for name, word in self._state.items():
            self.machine.context[name] = word
        self.machine.use(self._scratch)
        return self.machine.context

    def _run(self, job: int, size: int) -> int:
        return self._call(self._main, job, size, 0)

    def _call(self, bound: BoundKernel, *numbers: int, items: int = 0, weight: int = 1) -> int:
        """`weight` is how long the model's code runs, for each second of this call."""
        machine, context = self.machine, self.take_over()
        kinds = context["kinds"]
        started = time.perf_counter()
        ending = bound.run(*numbers, context=context, items=items)
        machine.count_time(weight * (time.perf_counter() - started))
        # What else went wrong may have come of these.
        if machine.renames and (context["asymmetric"] or context["kinds"] != kinds):
            machine.renames, context["asymmetric"] = False, 1
            raise ShortcutFailed
        if machine.classes.is_stale:
            raise ShortcutFailed
        if context["objection"] or context["faults"]:
            machine.switches[context["objection"]] = 0
            raise machine.close({c for c in range(MOST_CHANNELS) if context["faults"] >> c & 1})
        self._state |= {name: context[name] for name in ("rising", "falling")}
        return ending

    def graph(self) -> Graph:
        """It shares the explorer's memory, and holds until that explores further."""
        nodes, first = self.nodes, self.store.first
        edges = int(first[self.explored])
        first[self.explored : nodes + 1] = edges
        terminals, records = self.header[kernel.TERMINALS], self.header[kernel.RECORDS]
        events = self.store.events[: self.header[kernel.EVENTS]].reshape(-1, EVENT_WORDS)
        events = events[: np.searchsorted(events[:, 0], edges)]  # A node may be half explored.
        return Graph(
            self.store.roles[:nodes],
            self.store.details[:nodes],
            self.store.carried[:nodes],
            self.store.views[:nodes],
            first[: nodes + 1],
            self.store.targets[:edges],
            self.store.weights[:edges],
            TrialRecords(
                self.store.keys[:records],
                self.store.figures[:records].view(np.float64),
                self.store.ends[:terminals],
            ),
            {
                channel: EdgeRewards(*(events[events[:, 1] == channel, each] for each in (0, 2, 3)))
                for channel in np.flatnonzero(np.bincount(events[:, 1])).tolist()
            },
            self._state["falling"],
            self.store.onward[:terminals],
        )
