"""Lets a trial come back to a point that it has passed, much as C's `setjmp` and `longjmp` do.

`save_registers` becomes stores of its own number and of the live registers. `resume` becomes a
chain of tests on that number, then the loads, and a jump to just after the save. The heap is the
caller's to copy. This only works within the trial's own function, which holds every decision that
could be inlined. Anywhere else a save does nothing, and says so.
"""

from oddsmith.compiler.ir.flow import branch, drop_dead_stores, jump, live_out, step_back
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import in_order

REGISTER_WORDS = 1 << 12  # The room that a save may use.


def make_checkpoints(program: ProgramIR) -> None:
    trial = program.functions[0]
    if any(each.op is Op.RESUME for each in trial.instructions()):
        address = Register()
        _link(trial, address, _split_at_saves(trial, address))
    for instruction in program.instructions():
        if instruction.op is Op.SAVE_REGISTERS:
            instruction.op, instruction.operands = Op.MOVE, (0,)


def _split_at_saves(function: FuncIR, source: Register) -> list[BasicBlock]:
    """Gives, for each save, the block that loads its registers from `source` and goes on."""
    drop_dead_stores(function)
    ordered, entries = in_order(function), list[BasicBlock]()
    for block, live in live_out(function).items():
        for at in reversed(range(len(block.instructions))):
            instruction = block.instructions[at]
            if instruction.op is Op.SAVE_REGISTERS and len(live) < REGISTER_WORDS:
                saved, [target] = ordered(live - set(instruction.results)), instruction.operands
                words: list[Word] = [len(entries), *saved]
                succeeded = Instruction(Op.MOVE, instruction.results, (1,))
                rest = BasicBlock([succeeded, *block.instructions[at + 1 :]])
                block.instructions[at:] = [
                    Instruction(Op.STORE, (), (target, place, word), 64)
                    for place, word in enumerate(words)
                ] + [jump(rest)]
                loads = [
                    Instruction(Op.LOAD, (register,), (source, place), 64)
                    for place, register in enumerate(saved, 1)
                ]
                entries.append(BasicBlock([*loads, jump(rest)]))
                function.blocks += [entries[-1], rest]
            step_back(instruction, live)
    return entries


def _link(function: FuncIR, source: Register, entries: list[BasicBlock]) -> None:
    [(block, at)] = [
        (block, at)
        for block in function.blocks
        for at, instruction in enumerate(block.instructions)
        if instruction.op is Op.RESUME
    ]
    number, otherwise = Register(), BasicBlock(block.instructions[at + 1 :])
    function.blocks.append(otherwise)
    for position, entry in enumerate(entries):
        here = Register()
        test = Instruction(Op.EQ, (here,), (number, position))
        function.blocks.append(otherwise := BasicBlock([test, branch(here, entry, otherwise)]))
    block.instructions[at:] = [
        Instruction(Op.MOVE, (source,), block.instructions[at].operands),
        Instruction(Op.LOAD, (number,), (source, 0), 64),
        jump(otherwise),
    ]
