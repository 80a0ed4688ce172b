"""Finds the functions that leave only garbage behind, so that the arena can be wound back.

A helper that builds a few lists to answer with a number then uses the same memory each time, which
stays in the processor's cache. This is an escape analysis by family: an object outlives the call
only if it is returned, or is stored in a family that the arguments or the loaded values can reach.
"""

from functools import cache

from oddsmith.compiler.ir.effects import MAKING, changes, reachable_heaps
from oddsmith.compiler.ir.flow import functions_reaching, reverse_postorder
from oddsmith.compiler.ir.model import FuncIR, Instruction, ProgramIR, Register, Root
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Heap, Type


def leaving_garbage(program: ProgramIR) -> set[FuncIR]:
    allocating = functions_reaching(program, lambda each: each.op in MAKING)
    # Raw memory may keep an address, and a coroutine's frame has no type to follow.
    untyped = functions_reaching(program, lambda each: each.op in (Op.STORE, Op.SET_CONTEXT))
    roots = {each.detail_as(Root) for each in program.instructions() if each.op is Op.ROOT}
    loaded = set(reachable_heaps(root.type for root in roots))
    callees = {each: each.callees() for each in program.functions}
    linked = {each: {i.heap for i in changes(each) if _links(i)} for each in program.functions}

    @cache
    def reached_from(of: Type) -> set[Heap]:
        return set(reachable_heaps([of]))

    def keeps_nothing(function: FuncIR) -> bool:
        run = reverse_postorder(function, callees.__getitem__)
        changed = {heap for each in run for heap in linked[each]}
        return all(map(changed.isdisjoint, [loaded, *map(reached_from, function.signature)]))

    candidates = (each for each in allocating - untyped if each.is_users and not any(each.returns))
    return set(filter(keeps_nothing, candidates))


def _links(change: Instruction) -> bool:
    """Whether it makes one object point to other memory."""
    word = change.operands[-1]
    is_pointer = isinstance(word, Register) and word.pointer
    return change.op is Op.GROW or (change.op is not Op.DROP_FRONT and is_pointer)
