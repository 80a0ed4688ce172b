"""Turns a function with `yield` instructions into a state machine that resumes where it left off.

The function's one parameter is the generator object. At a `yield`, the live registers are packed
into a frame, which that object keeps with the number of the `yield`. A chain of tests at the
function's entry jumps to the code that unpacks them. Most generators are inlined, and never get
here.
"""

from oddsmith.compiler.ir.flow import branch, drop_dead_stores, jump, live_out, step_back
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register, Slot
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import in_order, packed, unpacked
from oddsmith.compiler.ir.types import Heap

FRAME, POSITION = "frame", "position"


def make_coroutines(program: ProgramIR) -> None:
    for function in program.functions:
        if any(each.op is Op.YIELD for each in function.instructions()):
            _rewrite(function)


def _rewrite(function: FuncIR) -> None:
    drop_dead_stores(function)
    [owner], ordered = function.parameters, in_order(function)
    frame, position = Register(True), Register()
    start, entries = function.blocks[0], []
    for block, live in live_out(function).items():
        for at in reversed(range(len(block.instructions))):
            instruction = block.instructions[at]
            if instruction.op is Op.YIELD:
                family, saved = instruction.detail_as(Heap), ordered(live - {owner})
                heap, made, packing = packed([*saved])
                resuming = [Instruction(Op.GET, (frame,), (owner,), Slot(family, FRAME))]
                resuming += [*unpacked(frame, heap, saved, 0), *block.instructions[at + 1 :]]
                entries.append(BasicBlock(resuming))
                block.instructions[at:] = [
                    *packing,
                    Instruction(Op.SET, (), (owner, made), Slot(family, FRAME)),
                    Instruction(Op.SET, (), (owner, len(entries)), Slot(family, POSITION)),
                    Instruction(Op.RETURN),
                ]
            step_back(instruction, live)
    for number, entry in enumerate(entries, 1):
        here = Register()
        testing = [Instruction(Op.EQ, (here,), (position, number)), branch(here, entry, start)]
        function.blocks += [entry, start := BasicBlock(testing)]
    reading = Instruction(Op.GET, (position,), (owner,), Slot(family, POSITION))
    function.blocks.insert(0, BasicBlock([reading, jump(start)]))
