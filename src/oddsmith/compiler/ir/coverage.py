"""Numbers the marks of branch coverage, and drops those of conditions that only test a setting.

A branch that a setting rules out is no rare case, so it should not be reported as missed. A
register is fixed if it is the same whenever it is set. That is found as in sparse constant
propagation: all start as fixed, and what depends on one that varies is taken to vary too.
"""

from oddsmith.compiler.ir.effects import MAKING, changed_heaps
from oddsmith.compiler.ir.flow import definitions, functions_reaching
from oddsmith.compiler.ir.model import Instruction, ProgramIR, Register
from oddsmith.compiler.ir.ops import Op

MOST_MARKS = 256
_UNSTEADY = {Op.DRAW, Op.UNIT, Op.CHOOSE, Op.FORK, Op.GET_CONTEXT, Op.LOAD, Op.ARGUMENT, Op.STEP}


def number_marks(program: ProgramIR) -> None:
    marks = [(i.operands[0], i.detail_as(tuple)) for i in program.instructions() if i.op is Op.MARK]
    varying = _varying(program) if marks else set()
    wanted = {
        side
        for truth, sides in marks
        for side in sides
        if side and (side.column is None or truth in varying)
    }
    kept = dict.fromkeys(sides for _, sides in marks if wanted.intersection(sides))
    numbers = {sides: number for number, sides in enumerate(list(kept)[:MOST_MARKS])}
    # A branch with a mark that found no room could be taken unseen.
    wanted -= {side for sides in kept if sides not in numbers for side in sides}
    program.marks = [tuple(side if side in wanted else None for side in each) for each in numbers]
    for each in program.instructions():
        if each.op in (Op.MARK, Op.UNMARKED):
            each.detail = numbers.get(each.detail_as(tuple))
    for block in (block for function in program.functions for block in function.blocks):
        block.instructions[:] = [
            each for each in block.instructions if each.op is not Op.MARK or each.detail is not None
        ]


def _varying(program: ProgramIR) -> set[Register]:
    changed = changed_heaps(program)

    def is_unsteady(each: Instruction) -> bool:
        is_read = each.op in (Op.GET, Op.GET_ITEM, Op.MATCHES)
        return each.op in _UNSTEADY or (is_read and each.heap in changed)

    unsteady = functions_reaching(program, is_unsteady)
    found: list[Register] = []
    dependents: dict[object, list[Register]] = {}
    for function in program.functions:
        found += [each for each, sources in definitions(function).items() if len(sources) > 1]
        for each in function.instructions():
            is_call = each.op is Op.CALL
            if is_unsteady(each) or each.op in MAKING or (is_call and each.callee in unsteady):
                found += each.results
            for at, operand in enumerate(each.operands):
                if isinstance(operand, int):
                    continue
                passed = each.callee.parameters[at : at + 1] if is_call else ()
                results = each.results[at : at + 1] if each.op is Op.MOVE else each.results
                dependents.setdefault(operand, []).extend((*results, *passed))
    varying: set[Register] = set()
    while found:
        if (register := found.pop()) not in varying:
            varying.add(register)
            found += dependents.get(register, ())
    return varying
