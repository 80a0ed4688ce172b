"""Steps runs of the frontier on all cores, for the explorer to merge in order.

So the graph is the same however many cores there are. A thread only does the usual case. If it
meets anything else, such as a wrong guess, its batch is dropped and the explorer goes on alone.
"""

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import numpy as np

from oddsmith.compiler.backend.workspace import MEGABYTE
from oddsmith.compiler.kernels import run_kernel
from oddsmith.engines.exact.kernels import exploring, stepping
from oddsmith.engines.exact.runtime import LEARNT, ModelRuntime, ThreadMemory
from oddsmith.engines.sample.threads import start_on_deep_stack

T = TypeVar("T")

LEAST_RUN, _LONGEST_RUN = 512, 4096
_MOST_THREADS = 8  # Merging, which is on one, can keep up with no more.
_BATCH_BYTES = 8 * MEGABYTE
_PATIENCE = 1.0  # seconds, after which the explorer steps the run itself, where it is watched


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def meanwhile(work: Callable[[], T], joins: ExitStack | None) -> Callable[[], T]:
    """Gives the result when called. With `joins` it starts now, and that waits for it."""
    if joins is None or thread_count() == 1:
        return work

    def quietly() -> T:
        with np.errstate(all="ignore"):
            return work()

    future = start_on_deep_stack(quietly)
    joins.callback(wait, [future])
    return future.result


class Steppers:
    def __init__(self, machine: ModelRuntime) -> None:
        self._machine, self._idle = machine, []
        for _ in range(thread_count() + 1):
            memory = ThreadMemory(machine.model, machine.arguments, machine.limits)
            memory.use(scratch := memory.scratch())
            self._idle.append((memory, scratch))
        self._longest = _LONGEST_RUN

    def batches(self, store: Any, node: int, until: int) -> Generator[Any, None, None]:
        """Yields each run's scratch, from `node` on. The graph may gain nodes meanwhile."""
        busy: deque[tuple[ThreadMemory, Any, int, Future[int]]] = deque()
        leader = self._machine.context
        try:
            while True:
                while self._idle and (last := min(until, store.header[stepping.NODES])) > node:
                    size = (last - node) // len(self._idle)
                    end = min(last, node + min(self._longest, max(LEAST_RUN, size)))
                    memory, scratch = self._idle.pop()
                    memory.follow(leader)
                    scratch.batch[[stepping.NODE, stepping.BRANCH]] = node, 0
                    given = store, scratch, exploring.STEP, end, _BATCH_BYTES
                    work = partial(run_kernel, exploring.main, *given, context=memory.context)
                    busy.append((memory, scratch, end, start_on_deep_stack(work)))
                    node = end
                if not busy:
                    return
                memory, scratch, end, future = busy[0]
                is_usual = wait([future], _PATIENCE).done and future.result() == stepping.PAUSED
                if not is_usual or any(memory.context[n] != leader[n] for n in LEARNT):
                    return
                yield scratch
                if scratch.batch[stepping.NODE] < end:
                    self._longest = max(self._longest // 2, 16)
                    return
                self._idle.append(busy.popleft()[:2])
        finally:
            for memory, *_ in busy:
                memory.context["interrupt"] = 1
            wait([future for *_, future in busy])
            self._idle += [each[:2] for each in busy]
