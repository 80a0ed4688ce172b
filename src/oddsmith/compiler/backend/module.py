"""Writes a whole program as an LLVM module, and keeps the tables that its driver needs.

Native code names a stop, a call of CPython or a layout by a number, which these tables translate.
"""

from collections.abc import Hashable
from itertools import count

from oddsmith.compiler.backend import support
from oddsmith.compiler.backend.emitter import Emitter, symbol
from oddsmith.compiler.backend.layout import Layouts
from oddsmith.compiler.contract import Stop
from oddsmith.compiler.ir.effects import changed_heaps
from oddsmith.compiler.ir.garbage import leaving_garbage
from oddsmith.compiler.ir.model import HostCall, ProgramIR
from oddsmith.compiler.ir.types import Heap


class Module:
    def __init__(
        self, program: ProgramIR, changed: set[Heap] | None = None, is_metered: bool = False
    ) -> None:
        """A program that can pause needs `changed`.

        That is the families that it mutated before `make_resumable` added writes of its own.
        """
        self.program, self.headers = program, changed is not None
        self.is_metered = is_metered  # Whether the code counts the instructions that it runs.
        self.layouts = Layouts(program, changed_heaps(program) if changed is None else changed)
        # A collector moves objects, so code that can pause must not wind the arena back.
        self.rewinding = set() if self.headers else leaving_garbage(program)
        self.labels = tuple(program.labels.texts)  # those that the code itself names
        self.stops: dict[Stop, int] = {}
        self.host_calls: dict[HostCall, int] = {}
        self.declarations: dict[str, None] = {}
        self.power_sites = count()
        self._metadata = list(support.METADATA)
        self._regions: dict[Hashable, str] = {}
        functions = [Emitter(self, function).text() for function in program.functions]
        self.text = "\n".join(
            [
                *functions,
                support.entry_points(symbol(program.functions[0])),
                support.STREAM,
                support.HOST if self.host_calls else "",
                support.DECLARATIONS,
                *self.declarations,
                *(f"!{number} = {node}" for number, node in enumerate(self._metadata)),
            ]
        )

    def stop_number(self, stop: Stop) -> int:
        return self.stops.setdefault(stop, len(self.stops))

    def stop(self, number: int) -> Stop:
        return list(self.stops)[number]

    def host_number(self, call: HostCall) -> int:
        return self.host_calls.setdefault(call, len(self.host_calls) + 1)

    def region(self, key: Hashable) -> str:
        """Metadata which tells LLVM that accesses with different keys never overlap."""
        if key not in self._regions:
            number = len(self._metadata)
            self._metadata += [f'!{{!"r{number}", !0}}', f"!{{!{number}, !{number}, i64 0}}"]
            self._regions[key] = f"!tbaa !{number + 1}"
        return self._regions[key]
