"""Function summaries: the exact engine solves a helper once for each set of arguments.

A helper qualifies if it makes no decision, touches no mutable state and draws more than once. A
call of it becomes a `request`, whose answer is the address of one outcome's words, or 0 if the
helper should run after all. The program's first function gains an entry that runs a helper alone.
"""

from oddsmith.compiler.ir.channels import SUMS, Channels
from oddsmith.compiler.ir.effects import MAKING, changed_heaps, reachable_heaps
from oddsmith.compiler.ir.flow import (
    branch,
    definitions,
    functions_reaching,
    jump,
    reverse_postorder,
)
from oddsmith.compiler.ir.model import (
    BasicBlock,
    CallInfo,
    FuncIR,
    Instruction,
    ProgramIR,
    Register,
    Root,
)
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Heap, Type

CHANCE = (Op.DRAW, Op.FORK)
# The names of the helpers from `rewriting/outlining.py` start with one of these, and a space.
ROUND, REPEAT = "round", "repeat"


def outlined_as(function: FuncIR) -> str | None:
    kind, space, _ = function.name.partition(" ")
    return kind if space and kind in (ROUND, REPEAT) else None


def add_requests(program: ProgramIR, channels: Channels) -> dict[int, FuncIR]:
    """Returns the helpers by the numbers of their switches."""
    helpers = {each: program.new_switch() for each in _worth_summarising(program, channels)}
    for function in program.functions:
        for block in list(function.blocks):
            for position, call in reversed(list(enumerate(block.instructions))):
                callee = call.callee if call.op is Op.CALL else None
                if callee in helpers and function not in _reached_from(callee):
                    function.blocks += _request(block, position, helpers[callee])
    for helper, number in helpers.items():
        _add_task(program.functions[0], helper, number)
    return {number: helper for helper, number in helpers.items()}


def _reached_from(function: FuncIR) -> list[FuncIR]:
    return reverse_postorder(function, FuncIR.callees)


def _worth_summarising(program: ProgramIR, channels: Channels) -> list[FuncIR]:
    changed = changed_heaps(program)
    made: set[Heap] = {each.heap for each in program.instructions() if each.op in MAKING}

    def is_constant(of: Type) -> bool:
        heaps = reachable_heaps([of])
        return changed.isdisjoint(heaps) and made.isdisjoint(heaps)

    def is_impure(each: Instruction) -> bool:
        read = reachable_heaps([each.detail.type]) if isinstance(each.detail, Root) else ()
        return each.op is Op.CHOOSE or not changed.isdisjoint(read)

    impure = functions_reaching(program, is_impure)
    return [
        function
        for function in program.functions[1:]
        if function.is_users
        and function not in impure
        and all(map(is_constant, function.signature))
        and _draws_repeatedly(function)
        and not _keeps_a_counter(function, channels)
    ]


def _draws_repeatedly(function: FuncIR) -> bool:
    drawing = [each for each in _reached_from(function) if each is not function or each.recursive]
    if any(i.op in CHANCE for each in drawing for i in each.instructions()):
        return True
    draws = sum(each.op in CHANCE for each in function.instructions())
    return draws > 1 or (draws == 1 and any(each.op is Op.POLL for each in function.instructions()))


def _keeps_a_counter(function: FuncIR, channels: Channels) -> bool:
    """A channel can follow an unbounded count exactly, which a summary would have to cut short."""
    counting = [
        each for each in definitions(function).values() if each[0].op in (*SUMS, Op.MUL_CHECKED)
    ]
    steps = [each[0] for each in counting if each[0].results[0] in channels.counters]
    looping = any(each.op is Op.POLL for each in function.instructions()) and not function.recursive
    if outlined_as(function):  # Only a `while` loop can go on without limit.
        reached = (i for each in _reached_from(function) for i in each.instructions())
        looping = any(each.op is Op.REST for each in reached)
    return (looping and bool(steps)) or any(r in channels.counters for r in function.parameters)


def _request(block: BasicBlock, position: int, switch: int) -> list[BasicBlock]:
    """Split the block at a call, so that it asks for a summary while the helper's switch is on."""
    call, rest = block.instructions[position], BasicBlock(block.instructions[position + 1 :])
    switches, wanted, answer = Register(), Register(), Register()
    running = BasicBlock([call, jump(rest)])
    reading = BasicBlock([*_loads(call.results, answer), jump(rest)])
    request = Instruction(
        Op.REQUEST, (answer,), (switch, *call.operands), call.detail, (), call.place
    )
    asking = BasicBlock([request, branch(answer, reading, running)])
    block.instructions[position:] = [
        Instruction(Op.GET_CONTEXT, (switches,), (), "switches"),
        Instruction(Op.LOAD, (wanted,), (switches, switch), 8),
        branch(wanted, asking, running),
    ]
    return [asking, reading, running, rest]


def _loads(registers: tuple[Register, ...], address: Register) -> list[Instruction]:
    return [Instruction(Op.LOAD, (r,), (address, n), 64) for n, r in enumerate(registers)]


def _add_task(entry: FuncIR, helper: FuncIR, number: int) -> None:
    """The context's `task` picks the helper, and its `request` points to the arguments."""
    task, chosen, request = Register(), Register(), Register()
    arguments = tuple(Register(each.pointer) for each in helper.parameters)
    results = tuple(Register(pointer) for pointer in helper.returns)
    running = [
        Instruction(Op.GET_CONTEXT, (request,), (), "request"),
        *_loads(arguments, request),
        Instruction(Op.CALL, results, arguments, CallInfo(helper, {})),
        *(Instruction(Op.RECORD, (), (0, each)) for each in results),
        Instruction(Op.RETURN),
    ]
    testing = [
        Instruction(Op.GET_CONTEXT, (task,), (), "task"),
        Instruction(Op.EQ, (chosen,), (task, number)),
        branch(chosen, alone := BasicBlock(running), entry.blocks[0]),
    ]
    entry.blocks[:0] = [BasicBlock(testing), alone]
