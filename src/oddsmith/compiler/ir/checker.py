"""The IR's verifier, which keeps a fault of the compiler from reaching machine code.

It checks each instruction's arity and slot, that only a block's last instruction is a terminator,
and that no register is read before it is set.
"""

from oddsmith.compiler.ir.flow import live_out, step_back
from oddsmith.compiler.ir.model import FuncIR, Instruction, ProgramIR, Slot
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import ITEM


class MalformedIR(Exception):
    pass


def check(program: ProgramIR) -> None:
    for function in program.functions:
        for block in function.blocks:
            for instruction in block.instructions:
                if fault := _fault(function, instruction, instruction is block.instructions[-1]):
                    raise MalformedIR(f"{function.name}: {instruction.op.mnemonic} {fault}")
        live = live_out(function)[function.blocks[0]]
        for instruction in reversed(function.blocks[0].instructions):
            step_back(instruction, live)
        if not live <= set(function.parameters):
            raise MalformedIR(f"{function.name}: a register is read before it is set")


def _fault(function: FuncIR, instruction: Instruction, last: bool) -> str | None:
    op = instruction.op
    operands, results, targets = op.operands, op.results, op.targets
    match op:
        case Op.MOVE:
            operands = len(instruction.results)
        case Op.RETURN:
            operands = len(function.returns)
        case Op.CALL | Op.INVOKE:
            callee = instruction.callee
            operands, results = len(callee.parameters), len(callee.returns)
    if last != (targets is not None) or len(instruction.targets) != (targets or 0):
        return "is in the wrong place or has the wrong targets"
    if operands not in (None, len(instruction.operands)):
        return "has the wrong number of operands"
    if results not in (None, len(instruction.results)):
        return "has the wrong number of results"
    slot = instruction.detail
    if isinstance(slot, Slot) and not (slot.heap.is_sequence and slot.field != ITEM):
        pointers = slot.heap.field(slot.field).value.pointers
        if slot.word >= len(pointers):
            return "reaches past its field"
        if any(result.pointer != pointers[slot.word] for result in instruction.results):
            return "mistakes a pointer"
    return None
