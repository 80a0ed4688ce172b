"""Effect analysis: which families of objects a program allocates, mutates and can reach.

A loaded object that nothing mutates can be shared by all trials, and left out of snapshots.
"""

from collections.abc import Iterable

from oddsmith.compiler.ir.flow import definitions
from oddsmith.compiler.ir.model import FuncIR, Instruction, ProgramIR, Register
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Heap, Ref, Type, leaves

MAKING = (Op.NEW, Op.NEW_LIST, Op.CLONE)
CHANGING = (Op.SET, Op.SET_ITEM, Op.GROW, Op.DROP_FRONT)


def changes(function: FuncIR) -> list[Instruction]:
    """The writes to objects other than those that the function has just made."""
    defined = definitions(function)

    def is_fresh(word: object) -> bool:
        sources = defined.get(word, []) if isinstance(word, Register) else []
        return bool(sources) and all(each.op in MAKING for each in sources)

    return [i for i in function.instructions() if i.op in CHANGING and not is_fresh(i.operands[0])]


def changed_heaps(program: ProgramIR) -> set[Heap]:
    return {each.heap for function in program.functions for each in changes(function)}


def reachable_heaps(types: Iterable[Type]) -> list[Heap]:
    found: dict[Heap, None] = {}
    waiting = list(types)
    while waiting:
        for leaf in leaves(waiting.pop()):
            if isinstance(leaf, Ref) and leaf.heap not in found:
                found[leaf.heap] = None
                waiting += [cell.value for cell in leaf.heap.fields.values()]
    return list(found)
