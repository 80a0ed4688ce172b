"""Control-flow and data-flow analyses that several passes share.

Liveness here is strong liveness: an operand of a pure instruction is live only if its result is. So
a counter that only feeds itself is dead, and does not tell the exact engine's states apart.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register, Word
from oddsmith.compiler.ir.ops import Op

Vertex = TypeVar("Vertex")


def reverse_postorder(
    start: Vertex, successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[Vertex]:
    """The vertices that `start` reaches, each before its successors except along a cycle."""
    order, seen = [], {start}
    stack = [(start, list(successors(start)))]
    while stack:
        node, waiting = stack[-1]
        if not waiting:
            order.append(node)
            stack.pop()
        elif (following := waiting.pop()) not in seen:
            seen.add(following)
            stack.append((following, list(successors(following))))
    return order[::-1]


def predecessors(function: FuncIR) -> dict[BasicBlock, list[BasicBlock]]:
    before: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            before[successor].append(block)
    return before


def definitions(function: FuncIR) -> dict[Register, list[Instruction]]:
    """For each register, the instructions that set it."""
    defined: dict[Register, list[Instruction]] = {}
    for instruction in function.instructions():
        for result in instruction.results:
            defined.setdefault(result, []).append(instruction)
    return defined


def functions_reaching(program: ProgramIR, test: Callable[[Instruction], bool]) -> set[FuncIR]:
    """The functions that contain such an instruction, or call one that does."""
    found = {each for each in program.functions if any(map(test, each.instructions()))}
    calls = {each: set(each.callees()) for each in program.functions}
    while more := {each for each in calls if each not in found and calls[each] & found}:
        found |= more
    return found


def needed_operands(instruction: Instruction, live: set[Register]) -> Iterable[Word]:
    """The operands that matter, given the registers that are live afterwards."""
    if instruction.op is Op.MOVE:
        return [w for r, w in zip(instruction.results, instruction.operands) if r in live]
    if instruction.op.is_pure and live.isdisjoint(instruction.results):
        return ()
    return instruction.operands


def step_back(instruction: Instruction, live: set[Register]) -> None:
    """Turn the registers that are live after an instruction into those live before it."""
    needed = needed_operands(instruction, live)
    live.difference_update(instruction.results)
    live.update(word for word in needed if isinstance(word, Register))


def live_out(function: FuncIR) -> dict[BasicBlock, set[Register]]:
    """For each block, the registers that are live at its end, by a backward worklist."""
    before = predecessors(function)
    at_end: dict[BasicBlock, set[Register]] = {block: set() for block in function.blocks}
    waiting = dict.fromkeys(function.blocks)
    while waiting:
        block, _ = waiting.popitem()
        live = set(at_end[block])
        for instruction in reversed(block.instructions):
            step_back(instruction, live)
        for earlier in before[block]:
            if not live <= at_end[earlier]:
                at_end[earlier] |= live
                waiting[earlier] = None
    return at_end


def prune(instruction: Instruction, live: set[Register]) -> bool:
    """Drop a move's copies to dead registers. Returns whether the instruction is still needed."""
    if instruction.op is Op.MOVE:
        instruction.operands = tuple(needed_operands(instruction, live))
        instruction.results = tuple(result for result in instruction.results if result in live)
    return not (instruction.op.is_pure and live.isdisjoint(instruction.results))


def drop_dead_stores(function: FuncIR) -> None:
    """Remove what is computed on a path that never uses it."""
    for block, live in live_out(function).items():
        kept = []
        for instruction in reversed(block.instructions):
            if prune(instruction, live):
                kept.append(instruction)
                step_back(instruction, live)
        block.instructions = kept[::-1]


def jump(target: BasicBlock) -> Instruction:
    return Instruction(Op.JUMP, targets=(target,))


def branch(test: Word, yes: BasicBlock, no: BasicBlock) -> Instruction:
    return Instruction(Op.BRANCH, (), (test,), targets=(yes, no))
