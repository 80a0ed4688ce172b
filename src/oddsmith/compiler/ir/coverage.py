"""Numbers the marks of branch coverage, and drops those of conditions that only test a setting.

A register is fixed if it is the same whenever it is set. That is found as in sparse constant
propagation: all start as fixed, and what depends on one that varies is taken to vary too.
"""

from oddsmith.compiler.ir.effects import MAKING, changed_heaps, heap_in
from oddsmith.compiler.ir.flow import definitions, functions_reaching
from oddsmith.compiler.ir.model import Instruction, ProgramIR, Register

MOST_MARKS = 256
_UNSTEADY = {"draw", "unit", "choose", "fork", "get_context", "load", "argument", "step"}


def number_marks(program: ProgramIR) -> None:
    marks = [each for each in program.instructions() if each.op == "mark"]
    varying = _varying(program) if marks else set()
    wanted = {
        side
        for each in marks
        for side in each.detail
        if side and (side.column is None or each.operands[0] in varying)
    }
    kept = dict.fromkeys(each.detail for each in marks if wanted.intersection(each.detail))
    numbers = {sides: number for number, sides in enumerate(list(kept)[:MOST_MARKS])}
    # A branch with a mark that found no room could be taken unseen.
    wanted -= {side for sides in kept if sides not in numbers for side in sides}
    program.marks = [tuple(side if side in wanted else None for side in each) for each in numbers]
    for each in program.instructions():
        if each.op in ("mark", "unmarked"):
            each.detail = numbers.get(each.detail)
    for block in (block for function in program.functions for block in function.blocks):
        block.instructions[:] = [
            each for each in block.instructions if each.op != "mark" or each.detail is not None
        ]


def _varying(program: ProgramIR) -> set[Register]:
    changed = changed_heaps(program)

    def is_unsteady(each: Instruction) -> bool:
        is_read = each.op in ("get", "get_item")
        return each.op in _UNSTEADY or (is_read and heap_in(each) in changed)

    unsteady = functions_reaching(program, is_unsteady)
    found: list[Register] = []
    dependents: dict[object, list[Register]] = {}
    for function in program.functions:
        found += [each for each, sources in definitions(function).items() if len(sources) > 1]
        for each in function.instructions():
            is_call = each.op == "call"
            if (
                is_unsteady(each)
                or each.op in MAKING
                or (is_call and each.detail.function in unsteady)
            ):
                found += each.results
            for at, operand in enumerate(each.operands):
                passed = each.detail.function.parameters[at : at + 1] if is_call else ()
                results = each.results[at : at + 1] if each.op == "move" else each.results
                dependents.setdefault(operand, []).extend((*results, *passed))
    varying: set[Register] = set()
    while found:
        if (register := found.pop()) not in varying:
            varying.add(register)
            found += dependents.get(register, ())
    return varying
