"""Skips the code that works out a `sees` which no bot reads, if that code has no effect.

The front end puts each such expression behind a branch on `may_skip`. It has no effect if it draws
nothing, and changes only objects that it made itself. It can still raise, so it is run in the first
trials all the same, where a mistake in it is reported as ever.
"""

from collections.abc import Iterable

from oddsmith.compiler.ir.effects import CHANGING, MAKING, reachable_heaps
from oddsmith.compiler.ir.flow import reverse_postorder
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register, Root
from oddsmith.compiler.ir.ops import Op

CHECKED_TRIALS = 1000
_EFFECTS = {Op.DRAW, Op.UNIT, Op.CHOOSE, Op.RECORD, Op.STORE, Op.SET_CONTEXT, Op.YIELD}
_EFFECTS |= {Op.KERNEL, Op.VECTOR}


def skip_unread(program: ProgramIR) -> None:
    """Must come before `clean`, while each expression still has blocks of its own."""
    blocks = [block for function in program.functions for block in function.blocks]
    guards = [each for each in blocks if _is_guard(each)]
    regions = {guard: _region(guard) for guard in guards}
    while impure := _impure(program, regions):
        regions = {guard: region for guard, region in regions.items() if guard not in impure}
    for guard in guards:
        results, trial = guard.instructions[-2].results, Register()
        guard.instructions[-2:-1] = [
            Instruction(Op.GET_CONTEXT, (trial,), (), "trial"),
            Instruction(Op.LE, results, (CHECKED_TRIALS, trial) if guard in regions else (1, 0)),
        ]
    if regions:
        usual = set(_usual_blocks(program, regions))
        for block in (each for each in blocks if each not in usual):
            block.instructions = [i for i in block.instructions if i.op is not Op.MARK]
        for function in program.functions:
            function.is_cold = function.blocks[0] not in usual


def _is_guard(block: BasicBlock) -> bool:
    return len(block.instructions) > 1 and block.instructions[-2].op is Op.MAY_SKIP


def _region(guard: BasicBlock) -> list[BasicBlock]:
    skipping, first = guard.successors
    end = skipping.successors
    return reverse_postorder(first, lambda block: [b for b in block.successors if b not in end])


def _instructions(blocks: Iterable[BasicBlock]) -> list[Instruction]:
    return [instruction for block in blocks for instruction in block.instructions]


def _usual_blocks(
    program: ProgramIR, regions: dict[BasicBlock, list[BasicBlock]]
) -> list[BasicBlock]:
    """Those that can run when all the regions are skipped."""

    def onward(block: BasicBlock) -> list[BasicBlock]:
        called = [i.callee.blocks[0] for i in block.instructions if i.op is Op.CALL]
        return [*called, *(block.successors[:1] if block in regions else block.successors)]

    return reverse_postorder(program.functions[0].blocks[0], onward)


def _impure(program: ProgramIR, regions: dict[BasicBlock, list[BasicBlock]]) -> set[BasicBlock]:
    """The guards whose regions have an effect, if the others have none."""
    if not regions:
        return set()
    loaded = [i.detail_as(Root).type for i in program.instructions() if i.op is Op.ROOT]
    usual = _instructions(_usual_blocks(program, regions))
    shared = {*reachable_heaps(loaded), *(i.heap for i in usual if i.op in MAKING)}

    def has_effect(function: FuncIR) -> bool:
        code = list(function.instructions())
        fresh = {i.results[0] for i in code if i.op in MAKING}
        return any(
            i.op in _EFFECTS
            or (i.op in CHANGING and i.heap in shared and i.operands[0] not in fresh)
            for i in code
        )

    def is_pure(guard: BasicBlock) -> bool:
        sets_variables = len(guard.successors[0].instructions) > 1
        code = reverse_postorder(FuncIR("", blocks=regions[guard]), FuncIR.callees)
        return not (sets_variables or any(map(has_effect, code)))

    return {guard for guard in regions if not is_pure(guard)}
