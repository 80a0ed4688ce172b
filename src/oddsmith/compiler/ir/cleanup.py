"""Simplifies freshly lowered IR: threads jumps, merges blocks and removes dead code.

LLVM would do the same. Doing it here makes the text shorter, and keeps dead values out of the exact
engine's states. This pass also finds the recursive functions.
"""

from oddsmith.compiler.ir.flow import (
    definitions,
    needed_operands,
    predecessors,
    prune,
    reverse_postorder,
)
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register, Word
from oddsmith.compiler.ir.ops import Op


def clean(program: ProgramIR) -> None:
    for function in program.functions:
        _skip_empty_blocks(function)
        _join_straight_lines(function)
        _drop_dead_code(function)
    _mark_recursion(program)


def _skip_empty_blocks(function: FuncIR) -> None:
    def destination(block: BasicBlock) -> BasicBlock:
        seen = set()
        while block.instructions[0].op is Op.JUMP and block not in seen:
            seen.add(block)
            block = block.successors[0]
        return block

    def successors(block: BasicBlock) -> tuple[BasicBlock, ...]:
        block.instructions[-1].targets = tuple(map(destination, block.successors))
        return block.successors

    function.blocks = reverse_postorder(function.blocks[0], successors)


def _join_straight_lines(function: FuncIR) -> None:
    before = predecessors(function)
    joined = set()
    for block in function.blocks:
        if block in joined:
            continue
        while block.instructions[-1].op is Op.JUMP and len(before[block.successors[0]]) == 1:
            following = block.instructions.pop().targets[0]
            block.instructions += following.instructions
            joined.add(following)
    function.blocks = [block for block in function.blocks if block not in joined]


def _drop_dead_code(function: FuncIR) -> None:
    """Mark and sweep: a register is used if an instruction with an effect depends on it."""
    defined = definitions(function)
    used: set[Register] = set()
    waiting: list[Word] = [
        word for i in function.instructions() if not i.op.is_pure for word in i.operands
    ]
    while waiting:
        word = waiting.pop()
        if isinstance(word, Register) and word not in used:
            used.add(word)
            for source in defined.get(word, ()):
                waiting += needed_operands(source, {word})
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if prune(each, used)]


def _mark_recursion(program: ProgramIR) -> None:
    """A recursive function checks its depth. The model's own also gets a safepoint."""
    calls = {function: function.callees() for function in program.functions}
    for function, callees in calls.items():
        reached = reverse_postorder(function, calls.__getitem__) if callees else []
        function.recursive = any(function in calls[each] for each in reached)
        if function.recursive and function.is_users:
            function.blocks[0].instructions.insert(0, Instruction(Op.POLL, place=function.place))
