"""Turns a recursion that plays the next round into a loop, for the exact engine.

A function that returns what a call of itself returns has nothing left to do. Its frame would still
make each round a new state, so a game with a cycle would have no end of them. Only a function that
draws is changed. Its rounds then no longer count towards the limit on depth.
"""

from oddsmith.compiler.ir.flow import functions_reaching, jump, reverse_postorder
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Word
from oddsmith.compiler.ir.ops import Op

_LONGEST_WAY_OUT = 8  # in blocks


def loop_tail_calls(program: ProgramIR) -> None:
    drawing = functions_reaching(program, lambda each: each.op in (Op.DRAW, Op.FORK, Op.CHOOSE))
    for function in program.functions:
        if function.recursive and function.is_users and function in drawing:
            _loop(function)


def _loop(function: FuncIR) -> None:
    start, is_changed = function.blocks[0], False
    for block in function.blocks:
        for position, call in enumerate(block.instructions):
            if call.op is Op.CALL and call.callee is function and _is_last(block, position):
                again = Instruction(Op.MOVE, function.parameters, call.operands, place=call.place)
                block.instructions[position:] = [again, jump(start)]
                is_changed = True
                break
    if is_changed:
        entry = BasicBlock([jump(start)])
        function.blocks = reverse_postorder(entry, lambda block: block.successors)


def _is_last(block: BasicBlock, position: int) -> bool:
    """Whether the call's results are returned as they are, with nothing else done."""
    results = block.instructions[position].results
    copied: dict[Word, Word] = {}
    rest = block.instructions[position + 1 :]
    for _ in range(_LONGEST_WAY_OUT):
        *moves, last = rest
        for move in moves:
            if move.op is not Op.MOVE:
                return False
            copied |= {to: copied.get(word, word) for to, word in zip(move.results, move.operands)}
        if last.op is Op.RETURN:
            return tuple(copied.get(word, word) for word in last.operands) == results
        if last.op is not Op.JUMP:
            return False
        rest = last.targets[0].instructions
    return False
