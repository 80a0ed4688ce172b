"""Rewrites functions so that a trial can pause, with all of its state on the heap.

The method is stack reification. At a pause, each function on the stack packs its live registers and
its callee's frame into a frame, and returns. Entered while the context holds a frame, a function
unpacks it and goes on. A frame holds only live registers, so trials that differ in dead ones pause
in the same state.
"""

from collections.abc import Callable
from dataclasses import dataclass

from oddsmith.compiler.ir.flow import (
    branch,
    drop_dead_stores,
    functions_reaching,
    jump,
    live_out,
    step_back,
)
from oddsmith.compiler.ir.model import (
    BasicBlock,
    FuncIR,
    Instruction,
    ProgramIR,
    Register,
    Slot,
    Word,
)
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import INT, Heap, Ref

ANY_OBJECT = Ref(Heap(object))


class SavedFrame:
    """The class of the heap objects that hold paused calls."""


@dataclass(eq=False)
class Pause:
    """A spot at which a function can be paused, and what its frame holds there."""

    function: FuncIR
    instruction: Instruction
    heap: Heap
    held: list[Word]  # A pause's operands come first. A call's frame ends with the callee's.


def make_resumable(program: ProgramIR, pauses_at: Callable[[Instruction], bool]) -> list[Pause]:
    """Make each instruction that passes `pauses_at` a pause.

    Its operands are saved too, and on resuming its result is read from the context's `answer`.
    """
    pausing = functions_reaching(program, pauses_at)

    def can_pause(instruction: Instruction) -> bool:
        calls = instruction.op is Op.CALL and instruction.callee in pausing
        return calls or pauses_at(instruction)

    return [
        pause
        for function in program.functions
        if function in pausing
        for pause in _rewrite(function, can_pause)
    ]


def _rewrite(function: FuncIR, can_pause: Callable[[Instruction], bool]) -> list[Pause]:
    drop_dead_stores(function)
    ordered = in_order(function)
    frame, pauses, entries = Register(True), [], []
    for block, live in live_out(function).items():
        for position in reversed(range(len(block.instructions))):
            instruction = block.instructions[position]
            if can_pause(instruction):
                saved = ordered(live - set(instruction.results))
                split = _split_call if instruction.op is Op.CALL else _split_pause
                rest = BasicBlock(block.instructions[position + 1 :])
                del block.instructions[position:]
                heap, held, made = split(instruction, saved, frame, block, rest)
                function.blocks += [*made, rest]
                pauses.append(Pause(function, instruction, heap, held))
                entries.append(made[-1])
            step_back(instruction, live)
    function.blocks[:0] = _dispatcher(frame, function.blocks[0], pauses, entries)
    return pauses


def in_order(function: FuncIR) -> Callable[[set[Register]], list[Register]]:
    """Sorts registers as they appear in the function, which is the same in every process."""
    registers = [*function.parameters, *(r for i in function.instructions() for r in i.results)]
    order = {register: number for number, register in enumerate(dict.fromkeys(registers))}
    return lambda some: sorted(some, key=order.__getitem__)


def _split_pause(
    instruction: Instruction,
    saved: list[Register],
    frame: Register,
    block: BasicBlock,
    rest: BasicBlock,
) -> tuple[Heap, list[Word], list[BasicBlock]]:
    """Gives the frame's family, the words that it holds, and new blocks. The last resumes."""
    optional = instruction.op is Op.POLL
    held: list[Word] = [*instruction.operands, *saved]
    heap, packing = _suspending(held)
    resuming = [
        *unpacked(frame, heap, saved, len(instruction.operands)),
        Instruction(Op.SET_CONTEXT, (), (0,), "frame"),
        *(Instruction(Op.GET_CONTEXT, (r,), (), "answer") for r in instruction.results),
        jump(rest),
    ]
    made = [BasicBlock(packing), BasicBlock(resuming)]
    if optional:
        top, crowded, full = Register(), Register(), Register()
        block.instructions += [
            instruction,
            Instruction(Op.GET_CONTEXT, (top,), (), "top"),
            Instruction(Op.GET_CONTEXT, (crowded,), (), "crowded"),
            Instruction(Op.LT, (full,), (crowded, top)),
            branch(full, made[0], rest),
        ]
    else:
        block.instructions.append(jump(made[0]))
    return heap, held, made


def _split_call(
    call: Instruction, saved: list[Register], frame: Register, block: BasicBlock, rest: BasicBlock
) -> tuple[Heap, list[Word], list[BasicBlock]]:
    """As `_split_pause`, for a call that may pause.

    To resume, it calls again with dummy operands.
    """
    inner = Register(True)
    heap, packing = _suspending([*saved, inner])
    paused = BasicBlock([Instruction(Op.GET_CONTEXT, (inner,), (), "frame"), *packing])
    callee = Register(True)

    def invoke(operands: tuple[Word, ...]) -> Instruction:
        return Instruction(
            Op.INVOKE, call.results, operands, call.detail, (rest, paused), call.place
        )

    block.instructions.append(invoke(call.operands))
    resuming = [
        *unpacked(frame, heap, [*saved, callee], 0),
        Instruction(Op.SET_CONTEXT, (), (callee,), "frame"),
        invoke((0,) * len(call.operands)),
    ]
    return heap, [*saved, inner], [paused, BasicBlock(resuming)]


def _field_name(position: int) -> str:
    return f"{position:05}"


def packed(words: list[Word]) -> tuple[Heap, Register, list[Instruction]]:
    """A new family with a field for each word, and the code that makes a frame of it."""
    heap, frame = Heap(SavedFrame), Register(True)
    packing = [Instruction(Op.NEW, (frame,), (), heap)]
    for position, word in enumerate(words):
        pointer = isinstance(word, Register) and word.pointer
        heap.field(_field_name(position), ANY_OBJECT if pointer else INT)
        packing.append(Instruction(Op.SET, (), (frame, word), Slot(heap, _field_name(position))))
    return heap, frame, packing


def _suspending(words: list[Word]) -> tuple[Heap, list[Instruction]]:
    heap, frame, packing = packed(words)
    leaving = [Instruction(Op.SET_CONTEXT, (), (frame,), "frame"), Instruction(Op.SUSPEND)]
    return heap, packing + leaving


def unpacked(frame: Register, heap: Heap, saved: list[Register], first: int) -> list[Instruction]:
    return [
        Instruction(Op.GET, (register,), (frame,), Slot(heap, _field_name(position)))
        for position, register in enumerate(saved, first)
    ]


def _dispatcher(
    frame: Register, start: BasicBlock, pauses: list[Pause], entries: list[BasicBlock]
) -> list[BasicBlock]:
    """The function's new entry, which picks where to resume by the layout of the frame."""
    tests = [BasicBlock() for _ in pauses[:-1]]
    following = [*tests, entries[-1]] if entries else [start]
    resumed = Register()
    first = [
        Instruction(Op.GET_CONTEXT, (frame,), (), "frame"),
        Instruction(Op.NE, (resumed,), (frame, 0)),
        branch(resumed, following[0], start),
    ]
    for test, pause, entry, otherwise in zip(tests, pauses, entries, following[1:]):
        here = Register()
        test.instructions += [
            Instruction(Op.IS_A, (here,), (frame,), pause.heap),
            branch(here, entry, otherwise),
        ]
    return [BasicBlock(first), *tests]
