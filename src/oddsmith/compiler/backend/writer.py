"""Collects the lines of one LLVM function, with helpers for values, memory and checks."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from oddsmith.compiler.backend.context import FIELDS
from oddsmith.compiler.backend.support import CONTEXT, LIKELY
from oddsmith.compiler.contract import Stop

if TYPE_CHECKING:
    from oddsmith.compiler.backend.module import Module


class Writer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.lines: list[str] = []
        self.stops: dict[int, None] = {}
        self._numbers = count()
        # Objects of known size in one block take their memory together. These are the bytes that
        # the rest of the block needs, and their address once the first has taken them.
        self.planned, self.reserved = 0, ""

    def line(self, text: str) -> None:
        self.lines.append(text)

    def value(self, expression: str) -> str:
        """Write an instruction that has a result, and give the result's name."""
        name = f"%v{next(self._numbers)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def new_label(self) -> str:
        return f"c{next(self._numbers)}"

    def stop_label(self, stop: Stop) -> str:
        number = self.module.stop_number(stop)
        self.stops[number] = None
        return f"stop{number}"

    def unless(self, passed: str, label: str) -> None:
        """Go on if the i1 `passed` holds, as is likely, and else jump to `label`."""
        onward = self.new_label()
        self.line(f"br i1 {passed}, label %{onward}, label %{label}, {LIKELY}")
        self.line(f"{onward}:")

    def check(self, comparison: str, stop: Stop) -> None:
        self.unless(self.value(f"icmp {comparison}"), self.stop_label(stop))

    def place(self, address: str, index: str | int, element: str = "i64") -> str:
        pointer = self.value(f"inttoptr i64 {address} to ptr")
        return self.value(f"getelementptr {element}, ptr {pointer}, i64 {index}")

    def load(self, address: str, index: str | int, region: str) -> str:
        return self.value(f"load i64, ptr {self.place(address, index)}, {region}")

    def store(self, address: str, index: str | int, word: str | int, region: str) -> None:
        self.line(f"store i64 {word}, ptr {self.place(address, index)}, {region}")

    def field(self, name: str, extra: int = 0) -> str:
        """The address of a field of the context, which `get` and `set` read and write."""
        return self.value(f"getelementptr inbounds i64, ptr %context, i64 {FIELDS[name] + extra}")

    def get(self, name: str, extra: int = 0) -> str:
        return self.value(f"load i64, ptr {self.field(name, extra)}, {CONTEXT}")

    def set(self, name: str, word: str | int, extra: int = 0) -> None:
        self.line(f"store i64 {word}, ptr {self.field(name, extra)}, {CONTEXT}")

    def real(self, word: str) -> str:
        """A word as a double. `bits` is the way back."""
        return self.value(f"bitcast i64 {word} to double")

    def bits(self, expression: str) -> str:
        return self.value(f"bitcast double {self.value(expression)} to i64")

    def flag(self, comparison: str) -> str:
        """The result of a comparison as a word. `truth` is the way back."""
        return self.value(f"zext i1 {self.value(comparison)} to i64")

    def truth(self, word: str) -> str:
        return self.value(f"icmp ne i64 {word}, 0")
