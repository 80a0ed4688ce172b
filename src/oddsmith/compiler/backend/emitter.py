"""Writes one function of the IR as LLVM text.

A register that is set in several places becomes a stack slot, which LLVM promotes to SSA form.
Every function returns a `Status` before its results, and a caller passes a stop straight on, so
errors need no unwinding.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddsmith.compiler.backend import heap_code, word_code
from oddsmith.compiler.backend.context import Status
from oddsmith.compiler.backend.support import ATTRIBUTES, LIKELY, UNLIKELY
from oddsmith.compiler.backend.writer import Writer
from oddsmith.compiler.contract import Cause, Stop
from oddsmith.compiler.ir.flow import definitions, reverse_postorder
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, Register, Word
from oddsmith.compiler.ir.ops import Op

if TYPE_CHECKING:
    from oddsmith.compiler.backend.module import Module


def symbol(function: FuncIR) -> str:
    return f'@"{function.name.encode("ascii", "replace").decode()}"'


def _returned(function: FuncIR) -> str:
    return "{" + ", ".join(["i8", *["i64"] * len(function.returns)]) + "}"


class Emitter:
    def __init__(self, module: Module, function: FuncIR) -> None:
        self.function, self.w = function, Writer(module)
        self.blocks = reverse_postorder(function.blocks[0], lambda block: block.successors)
        self.labels = {block: f"b{number}" for number, block in enumerate(self.blocks)}
        defined = definitions(function)
        several = [r for r, at in defined.items() if len(at) > 1 or r in function.parameters]
        self.slots = {register: f"%s{number}" for number, register in enumerate(several)}
        self.names: dict[Register, str] = {}

    def text(self) -> str:
        w, function = self.w, self.function
        w.lines += [f"{slot} = alloca i64" for slot in self.slots.values()]
        parameters = [f"%p{number}" for number in range(len(function.parameters))]
        self._assign(function.parameters, parameters)
        if function.recursive:
            self._descend()
        self._top = w.get("top") if function in w.module.rewinding else None
        w.line("br label %b0")
        for block in self.blocks:
            w.line(f"{self.labels[block]}:")
            heap_code.plan_allocations(w, block)
            if w.module.is_metered:
                self._meter(block)
            for instruction in block.instructions:
                self._instruction(instruction)
        for number in w.stops:
            w.line(f"stop{number}:")
            w.set("stop", number)
            w.line("br label %stopped")
        w.line("stopped:")
        self._leave(Status.STOPPED, [])
        signature = ", ".join(["ptr noundef %context", *(f"i64 {each}" for each in parameters)])
        head = f"define internal fastcc {_returned(function)} {symbol(function)}({signature})"
        cold = " noinline optnone" * function.is_cold
        return f"{head} {ATTRIBUTES}{cold} {{\nentry:\n" + "\n".join(w.lines) + "\n}\n"

    def _meter(self, block: BasicBlock) -> None:
        """Counts down, and stops in the next loop once the count has run out."""
        w, ops = self.w, [each.op for each in block.instructions]
        if count := sum(op not in (Op.MOVE, Op.JUMP) for op in ops):
            left = w.value(f"sub i64 {w.get('instructions_left')}, {count}")
            w.set("instructions_left", left)
            if Op.POLL in ops:
                w.check(f"sgt i64 {left}, 0", Stop(Cause.INTERRUPTED, "the meter", None))

    def _read(self, word: Word) -> str:
        if isinstance(word, int):
            return str(word)
        if word in self.slots:
            return self.w.value(f"load i64, ptr {self.slots[word]}")
        return self.names[word]

    def _assign(self, registers: tuple[Register, ...], words: list[str]) -> None:
        for register, word in zip(registers, words, strict=True):
            if register in self.slots:
                self.w.line(f"store i64 {word}, ptr {self.slots[register]}")
            else:
                self.names[register] = word

    def _instruction(self, instruction: Instruction) -> None:
        w, op = self.w, instruction.op
        operands = [self._read(word) for word in instruction.operands]
        targets = [self.labels[block] for block in instruction.targets]
        match op:
            case Op.MOVE:
                self._assign(instruction.results, operands)
            case Op.JUMP:
                w.line(f"br label %{targets[0]}")
            case Op.BRANCH:
                hint = _hint(*instruction.targets)
                w.line(
                    f"br i1 {w.truth(operands[0])}, label %{targets[0]}, label %{targets[1]}{hint}"
                )
            case Op.STOP:
                w.line(f"br label %{w.stop_label(instruction.detail_as(Stop))}")
            case Op.RETURN:
                if self.function.recursive:
                    w.set("depth", self._depth)
                if self._top:
                    w.set("top", self._top)
                self._leave(Status.DONE, operands)
            case Op.SUSPEND:
                self._leave(Status.PAUSED, [])
            case Op.CALL | Op.INVOKE:
                self._call(instruction, operands, targets)
            case _:
                emit = heap_code.emit if op in heap_code.OPS else word_code.emit
                result = emit(w, instruction, operands)
                self._assign(instruction.results, [result] if result else [])

    def _call(self, instruction: Instruction, operands: list[str], targets: list[str]) -> None:
        w, callee = self.w, instruction.callee
        shape = _returned(callee)
        passed = ", ".join(["ptr %context", *(f"i64 {each}" for each in operands)])
        returned = w.value(f"call fastcc {shape} {symbol(callee)}({passed})")
        status = w.value(f"extractvalue {shape} {returned}, 0")
        w.unless(w.value(f"icmp ne i8 {status}, {Status.STOPPED}"), "stopped")
        if targets:
            w.unless(w.value(f"icmp eq i8 {status}, {Status.DONE}"), targets[1])
        words = range(1, 1 + len(callee.returns))
        self._assign(
            instruction.results, [w.value(f"extractvalue {shape} {returned}, {n}") for n in words]
        )
        if targets:
            w.line(f"br label %{targets[0]}")

    def _leave(self, status: Status, words: list[str]) -> None:
        shape = _returned(self.function)
        packed = self.w.value(f"insertvalue {shape} undef, i8 {status}, 0")
        for position, word in enumerate(words, 1):
            packed = self.w.value(f"insertvalue {shape} {packed}, i64 {word}, {position}")
        self.w.line(f"ret {shape} {packed}")

    def _descend(self) -> None:
        """Stop the trial past the limit on recursion, or before the machine's stack runs out."""
        w, too_deep = self.w, Stop(Cause.DEPTH, "recursion", self.function.place)
        self._depth = w.get("depth")
        w.check(f"slt i64 {self._depth}, {w.get('most_depth')}", too_deep)
        here = w.value(f"ptrtoint ptr {w.value('call ptr @llvm.frameaddress.p0(i32 0)')} to i64")
        w.check(f"sgt i64 {here}, {w.get('stack_floor')}", too_deep)
        w.set("depth", w.value(f"add i64 {self._depth}, 1"))


def _hint(taken: BasicBlock, passed: BasicBlock) -> str:
    """Branch weights, which keep stops and the growing of lists off the hot path."""

    def is_rare(block: BasicBlock) -> bool:
        last = block.instructions[-1].op
        return last is Op.STOP or any(each.op is Op.GROW for each in block.instructions)

    if is_rare(taken) == is_rare(passed):
        return ""
    return f", {UNLIKELY if is_rare(taken) else LIKELY}"
