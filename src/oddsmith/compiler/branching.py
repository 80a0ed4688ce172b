"""Compiles a model for the exact engine, as code that pauses at each chance event and decision.

The engine snapshots the paused trial, and resumes it once for each outcome. This module runs the IR
passes that make that possible, and supplies the tables that describe a snapshot's objects.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.fingerprint import fingerprint
from oddsmith.compiler.backend.machine import MachineCode
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.contract import Stop, Unsupported
from oddsmith.compiler.frontend.analysis.rewriting.rewriter import rewritten
from oddsmith.compiler.frontend.entry import ModelFunction, lower_trial
from oddsmith.compiler.frontend.modes.exact_mode import WRONGLY_ASSUMED
from oddsmith.compiler.ir.channels import find_channels, settle_reads, slot_key
from oddsmith.compiler.ir.effects import changed_heaps
from oddsmith.compiler.ir.model import ProgramIR, Slot
from oddsmith.compiler.ir.observations import find_origins
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import Pause, make_resumable
from oddsmith.compiler.ir.summaries import add_requests, outlined_as
from oddsmith.compiler.ir.symmetry import find_kinds
from oddsmith.compiler.ir.tail_calls import loop_tail_calls
from oddsmith.compiler.ir.types import ITEM, Heap
from oddsmith.compiler.runtime import snapshots
from oddsmith.compiler.runtime.exact.chance import UnitInterval
from oddsmith.compiler.shortcuts import Shortcut, is_on
from oddsmith.compiler.value_classes import report, represent

_MOST_ATTEMPTS = 4  # at rewriting, as what one rewrite leaves may let another be tried
_ROLES = {
    Op.CALL: snapshots.CALLING,
    Op.DRAW: snapshots.DRAWING,
    Op.REST: snapshots.DRAWING,
    Op.FORK: snapshots.FORKING,
    Op.CHOOSE: snapshots.CHOOSING,
    Op.REQUEST: snapshots.REQUESTING,
}


class Branching:
    """Raises `Unsupported` for a model that does not compile."""

    def __init__(
        self,
        function: ModelFunction,
        arguments: Mapping[str, object],
        defines: Mapping[str, ModelFunction],
        others: Sequence[Mapping[str, object]] = (),
    ) -> None:
        lower = partial(lower_trial, function, arguments, defines, others, exact=True)
        refused: set[str] = set()
        for _ in range(_MOST_ATTEMPTS):
            try:
                failed = self._prepare(lower(rewrite=partial(rewritten, refused=refused)))
            except Unsupported:
                failed = None  # The model as it was written may compile, or say better why not.
            if not failed:
                break
            refused |= failed
        if failed != set():
            self._prepare(lower())
        program = self.program
        self.hides = False in program.notes.first_choice  # Whether its decisions give `sees`.
        changed = changed_heaps(program)
        pauses = make_resumable(program, lambda each: each.op is not Op.CALL and each.op in _ROLES)
        self.module = Module(program, changed)
        self.pauses: dict[int, Pause] = {self.module.layouts.number(p.heap): p for p in pauses}
        self._builds = {False: MachineCode(self.module.text, quickly=True)}

    def _prepare(self, program: ProgramIR) -> set[str]:
        """Run the passes. Returns the sites of the rewrites whose assumptions have failed."""
        stops = (each.detail for each in program.instructions() if isinstance(each.detail, Stop))
        failed = {each.what for each in stops if each.what.startswith(WRONGLY_ASSUMED)}
        if failed:
            return {each.removeprefix(WRONGLY_ASSUMED) for each in failed}
        self.program = program
        if is_on(Shortcut.TAIL_CALLS):
            loop_tail_calls(program)
        self._kinds = find_kinds(program, is_on(Shortcut.SYMMETRY))
        self.origins, self.observations = find_origins(program, represent, report)
        settle_reads(program)
        self.channels = find_channels(program)
        self.helpers = add_requests(program, self.channels)
        unsolved = set(filter(outlined_as, program.functions)) - set(self.helpers.values())
        return {each.name.rpartition(":")[0] for each in unsolved}

    def stepper(self, optimised: bool) -> int:
        """The address of the function that runs to the next pause. Either build will do."""
        if optimised and True not in self._builds:
            self._builds.setdefault(True, MachineCode(self.module.text))
        return self._builds[True in self._builds].address("step")

    def fingerprint(self, arguments: Mapping[str, object]) -> str:
        return fingerprint(self.module, arguments)

    def tables(self, closed: Collection[int]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """The tables of layouts and flags that `runtime/snapshots.py` reads.

        Every channel is marked in them but the `closed` ones.
        """
        layouts = self.module.layouts
        rows, flags = layouts.tables()
        for number, row in enumerate(rows[1:], 1):
            heap = layouts.heap(number)
            if pause := self.pauses.get(number):
                row[snapshots.ROLE] = _ROLES[pause.instruction.op]
            elif heap.cls is UnitInterval and not self.hides:
                row[snapshots.ROLE] = snapshots.SECRET
            if heap in self.channels.logs and self.channels.logs[heap] not in closed:
                row[snapshots.LOG] = self.channels.logs[heap] + 1
            for position, holder in enumerate(pause.held if pause else _slots(heap)):
                channel = None if isinstance(holder, int) else self.channels.counters.get(holder)
                if channel is not None and channel not in closed:
                    flags[row[snapshots.FLAGS] + position] = snapshots.FIRST_CHANNEL + channel
        return rows, flags

    def kind_marks(self) -> NDArray[np.uint8] | None:
        """Which words hold kinds that can be renamed, laid out as the flags are. None if none."""
        logs = [Slot(heap, ITEM) for heap in self.channels.logs]
        if not self._kinds or not self._kinds.isdisjoint([*self.channels.counters, *logs]):
            return None
        rows, flags = self.module.layouts.tables()
        marks = np.zeros_like(flags)
        for number, row in enumerate(rows[1:], 1):
            pause = self.pauses.get(number)
            held = pause.held if pause else _slots(self.module.layouts.heap(number))
            marks[row[snapshots.FLAGS] :][: len(held)] = [each in self._kinds for each in held]
        return marks


def _slots(heap: Heap) -> list[Slot]:
    names = [ITEM] if heap.is_sequence else sorted(heap.fields)
    return [
        slot_key(Slot(heap, n, word)) for n in names for word in range(heap.field(n).value.size)
    ]
