"""Compiles a model for sampling, and runs its trials as native code.

A `Sampler` holds the code, which all threads share, and a `NativeRunner` holds one thread's memory.
Trials allocate from an arena and free nothing. The rare one that fills the arena is run again from
its start, by a second build that collects garbage: see `_LongTrials`.
"""

import copy
import threading
import time
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from oddsmith.compiler.backend.context import Status
from oddsmith.compiler.backend.fingerprint import fingerprint
from oddsmith.compiler.backend.machine import MachineCode
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.backend.tiers import QuickCode, tiered_code
from oddsmith.compiler.backend.word_code import RECORDS_FULL
from oddsmith.compiler.backend.workspace import MEGABYTE, Workspace, reserved
from oddsmith.compiler.contract import Cause, DecisionLog, Limits, Roster, Stop, TrialRecords
from oddsmith.compiler.frontend.core.inference import without_collecting
from oddsmith.compiler.frontend.entry import ModelFunction, lower_trial
from oddsmith.compiler.ir.effects import changed_heaps
from oddsmith.compiler.ir.model import ProgramIR
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import make_resumable
from oddsmith.compiler.ir.words import signed
from oddsmith.compiler.kernels import run_kernel
from oddsmith.compiler.runtime import snapshots
from oddsmith.rules.stream import Stream, seed_key

# Most trials are short, and never free anything. One that fills this much is run again, by a
# second build of the model that pauses to collect its garbage.
_PLAIN_ARENA = 32 * MEGABYTE
_GARBAGE = MEGABYTE
_SECONDS_BETWEEN_LOOKS = 0.01  # for the optimised build, while the quick one runs


@without_collecting()
def compile_sampler(
    function: ModelFunction,
    arguments: Mapping[str, object],
    defines: Mapping[str, ModelFunction],
    limits: Limits,
    others: Sequence[Mapping[str, object]] = (),
    roster: Roster | None = None,
    chained: bool = False,
    marked: bool = False,
) -> "Sampler":
    """Raises `Unsupported` for a model that only CPython can run.

    The code also takes arguments of the types that the `others` have.
    """
    program = lower_trial(function, arguments, defines, others, False, roster, chained, marked)
    sampler = Sampler(program, limits)
    sampler.runner(arguments)  # Loaded values that cannot be laid out are refused here.
    return sampler


class Sampler:
    """A model's machine code, with the tables that are needed to run it."""

    def __init__(self, program: ProgramIR, limits: Limits) -> None:
        self.program, self.limits = program, limits
        self.labels, self.notes = program.labels.texts, program.notes
        self.module = Module(program)
        self.code = tiered_code(self.module.text)
        self._collecting: tuple[Module, MachineCode] | None = None
        self._building = threading.Lock()

    def runner(self, arguments: Mapping[str, object]) -> "NativeRunner":
        return NativeRunner(self, arguments)

    def fingerprint(self, arguments: Mapping[str, object]) -> str:
        return fingerprint(self.module, arguments)

    def metered(self) -> "Sampler":
        """The same program, built to count its instructions. Ask before any trial is run."""
        twin = copy.copy(self)
        twin.module = Module(self.program, is_metered=True)
        twin.code = QuickCode(twin.module.text)
        return twin

    def collecting(self) -> tuple[Module, MachineCode]:
        """The build that can pause at a safepoint to collect garbage. It is made on first use."""
        with self._building:
            if self._collecting is None:
                changed = changed_heaps(self.program)
                make_resumable(self.program, lambda instruction: instruction.op is Op.POLL)
                module = Module(self.program, changed)
                self._collecting = module, MachineCode(module.text)
            return self._collecting


class NativeRunner:
    """Runs trials in one thread. Other threads may watch and interrupt it."""

    def __init__(self, sampler: Sampler, arguments: Mapping[str, object], control: int = 0) -> None:
        """`control` is the address of the control block of `runtime/play` or `runtime/chains`."""
        self._sampler, self._arguments = sampler, arguments
        room = min(_PLAIN_ARENA, sampler.limits.megabytes * MEGABYTE)
        self._space = Workspace(sampler.module, arguments, sampler.limits, room)
        self._space.context["control"] = control
        self._take_best_code()
        self._stride = 1  # How many trials the quick build runs at a time.
        self._quick_since: float | None = None  # When it began them, if it is running.
        self._long: _LongTrials | None = None

    def use(self, arguments: Mapping[str, object]) -> None:
        """Go on with other arguments. Raises `Unsupported` if their types do not fit."""
        self._space.use(arguments)
        self._arguments, self._long = arguments, None

    @property
    def current_trial(self) -> int:
        return self._space.context["trial"]

    @property
    def progress(self) -> Hashable:
        """Changes whenever a trial's time starts afresh."""
        return self.current_trial

    def script(self, seed: int, trial: int) -> DecisionLog | None:
        """The decisions that CPython must be told of, to run this trial alike."""
        return None

    def interrupt(self) -> None:
        self._space.context["interrupt"] = 1
        if self._long:
            self._long.space.context["interrupt"] = 1

    def is_in_quick_build(self) -> bool:
        """Asking also lets one long trial start the optimiser."""
        if (since := self._quick_since) is not None:
            self._sampler.code.charge(time.perf_counter() - since, is_over=False)
        return since is not None

    def interrupt_if_optimised(self) -> None:
        """So that a long trial can start again, in the faster build."""
        if self._sampler.code.is_ready:
            self.interrupt()

    def run(self, seed: int, start: int, stop: int) -> TrialRecords:
        """The trials from `start` up to `stop`, or up to the first that is given up."""
        space, context = self._space, self._space.context
        ends, trial, reason = np.empty(stop - start, np.int64), start, None
        context["recorded"] = 0
        while trial < stop and reason is None:
            context["ends"] = ends[trial - start :].ctypes.data
            trial, end = self._sample_some(signed(seed_key(seed)), trial, stop)
            context["recorded"] = int(ends[trial - start - 1]) if trial > start else 0
            if trial == stop:
                self._note_changes()
            elif trial == end:
                continue
            elif self._has_outgrown_stack():
                self._sampler.code.wait()
            elif space.stop == RECORDS_FULL:
                space.make_room_for_records()
            elif space.stop.cause is not Cause.MEMORY:
                reason = space.stop
            elif (reason := self._run_long(seed, trial)) is None:
                ends[trial - start] = context["recorded"]
                trial += 1
        if reason and reason.cause is Cause.INTERRUPTED:
            context["interrupt"] = 0
        count = context["recorded"]
        keys, figures = space.keys[:count].copy(), space.figures[:count].copy()
        spaces = [space, self._long.space] if self._long else [space]
        marks = [each.context.take_marks(len(self._sampler.program.marks)) for each in spaces]
        return TrialRecords(keys, figures, ends[: trial - start], reason, marks[0] | marks[-1])

    def count_instructions(self, seed: int, trials: range, most: int) -> tuple[int, int, int]:
        """For a metered build: the instructions run, the trials begun and their figures.

        It ends at about `most`, or at a trial that is given up or would need the collector.
        """
        space, context = self._space, self._space.context
        ends, key = np.zeros(len(trials), np.int64), signed(seed_key(seed))
        while True:
            context["instructions_left"], context["recorded"] = most, 0
            context["ends"] = ends.ctypes.data
            done = self._sample(context.address, key, trials.start, trials.stop) - trials.start
            if done == len(trials) or space.stop != RECORDS_FULL:
                spent = most - context["instructions_left"]
                return spent, min(done + 1, len(trials)), int(ends.max())
            space.make_room_for_records()

    def _take_best_code(self) -> None:
        code, self._is_optimised = self._sampler.code.best()
        self._sample = code.function("sample", 4)

    def _sample_some(self, key: int, start: int, stop: int) -> tuple[int, int]:
        """Gives the first trial that did not finish, and the first that was not to be run."""
        if not self._is_optimised and self._sampler.code.is_ready:
            self._take_best_code()
        if self._is_optimised:
            return self._sample(self._space.context.address, key, start, stop), stop
        stop = min(stop, start + self._stride)
        self._quick_since = started = time.perf_counter()
        reached = self._sample(self._space.context.address, key, start, stop)
        self._quick_since, seconds = None, time.perf_counter() - started
        self._sampler.code.charge(seconds)
        if seconds < _SECONDS_BETWEEN_LOOKS and reached - start == self._stride:
            self._stride *= 2
        return reached, stop

    def _has_outgrown_stack(self) -> bool:
        """The quick build's frames are larger, and must not lower the limit on recursion."""
        context, is_deep = self._space.context, self._space.stop.cause is Cause.DEPTH
        return is_deep and not self._is_optimised and context["depth"] < context["most_depth"]

    def _note_changes(self) -> None:
        """Note which of the module's variables a trial has changed, so as to warn the user."""
        noted = self._sampler.notes.changes_state
        if self._sampler.module.layouts.volatile_roots:
            changed = self._space.image.changed_in(self._space.arena)
            noted += [name for name in dict.fromkeys(changed) if name and name not in noted]

    def _run_long(self, seed: int, trial: int) -> Stop | None:
        """Run one trial in the collecting build, and append its records to this runner's."""
        space, context = self._space, self._space.context
        self._long = self._long or _LongTrials(self._sampler, self._arguments)
        long = self._long.space
        long.context["interrupt"], long.context["control"] = 0, context["control"]
        if reason := self._long.run(seed, trial, lambda: context["interrupt"]):
            return reason
        first, count = context["recorded"], long.context["recorded"]
        while first + count > len(space.keys):
            space.make_room_for_records()
        space.keys[first : first + count] = long.keys[:count]
        space.figures[first : first + count] = long.figures[:count]
        context["recorded"] = first + count
        return None


class _LongTrials:
    """Runs trials under a copying garbage collector.

    The code pauses when the arena's top passes `crowded`, and a snapshot of what is reachable is
    then written and read back.
    """

    def __init__(self, sampler: Sampler, arguments: Mapping[str, object]) -> None:
        module, code = sampler.collecting()
        self._most = sampler.limits.megabytes * MEGABYTE
        # Twice the limit leaves room for garbage between collections.
        self.space = Workspace(module, arguments, sampler.limits, 2 * self._most + _GARBAGE)
        self._room = self.space.context["limit"] - self.space.context["arena"]
        self._step = code.function("step", 1)
        self._bytes, self._queue = (reserved(2 * self.space.arena.nbytes) for _ in range(2))
        context = self.space.context
        context["bytes"], context["queue"] = self._bytes.ctypes.data, self._queue.ctypes.data

    def run(self, seed: int, trial: int, interrupted: Callable[[], int]) -> Stop | None:
        reason = self._one_pass(seed, trial, interrupted)
        while self.space.context["again"]:
            reason = self._one_pass(seed, trial, interrupted)
        return reason

    def _one_pass(self, seed: int, trial: int, interrupted: Callable[[], int]) -> Stop | None:
        space, context = self.space, self.space.context
        space.restore()
        context["stream"], context["recorded"] = signed(Stream.of_trial(seed, trial).state), 0
        context["limit"] = context["arena"] + self._room
        while context["top"] <= context["limit"]:
            live = context["top"] - context["arena"]
            context["crowded"] = context["top"] + min(live + _GARBAGE, self._most // 2)
            if live > self._most:
                context["limit"] = context["top"]  # The line that next needs memory stops.
            if interrupted():
                context["interrupt"] = 1
            status = self._step(context.address)
            if status == Status.DONE:
                return None
            if status == Status.PAUSED:
                run_kernel(snapshots.collect, context=context)
            elif space.stop == RECORDS_FULL:
                space.make_room_for_records()
                return self.run(seed, trial, interrupted)
            else:
                return space.stop
        return Stop(Cause.MEMORY, "memory", None)
