"""Finds the words that hold kinds of card which the rules never name, and so can be swapped.

This is symmetry reduction by scalar sets (Ip and Dill, 1996). The words are a connected part of the
graph of copies. If they are only copied and compared with each other, renaming the kinds throughout
a state changes nothing that follows, and the engine keeps one state of each such family. A sum over
a whole `range` of kinds is allowed too, if it changes nothing and does not pause.

Whatever else reads or makes such a word *breaks* the symmetry. That is only harmless before the
first pause, where a deck is built. So a break is noted as it runs, and the engine renames nothing
once it has seen one. Where it has renamed already, the break stops the trial, and the search starts
again.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from oddsmith.compiler.contract import Cause, Stop
from oddsmith.compiler.ir.channels import copies_and_uses, slot_key
from oddsmith.compiler.ir.effects import reachable_heaps
from oddsmith.compiler.ir.flow import reverse_postorder
from oddsmith.compiler.ir.model import (
    FuncIR,
    Instruction,
    Padding,
    ProgramIR,
    Register,
    Root,
    Slot,
    Word,
)
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import ITEM, Heap

NO_KIND = -1  # It is never renamed, so it takes the place of 0 as a union's padding.
RANGE_BITS = 20
_BROKEN = Stop(Cause.BEYOND, "a kind of card that the rules name", None)
_MARKERS = (Op.BEGIN_KINDS, Op.KIND, Op.END_KINDS)
_BLIND = (Op.UNSEEN, Op.FIELD_CLASS)


def find_kinds(program: ProgramIR, is_wanted: bool) -> set[Hashable]:
    """The registers and slots that hold kinds. Marks each break, and removes lowering's markers."""
    kinds = _likeliest_kinds(program) if is_wanted and not program.notes.chooses else set()
    sums = {i.detail for i in program.instructions() if i.op is Op.KIND and i.results[0] in kinds}
    roots = (each.detail_as(Root) for each in program.instructions() if each.op is Op.ROOT)
    loaded = set(reachable_heaps(root.type for root in roots)) if kinds else set()
    for function in program.functions:
        for block in function.blocks:
            marked: list[Instruction] = []
            for each in block.instructions:
                if each.op is Op.KIND:
                    each.op, each.detail = Op.MOVE, None
                elif each.op in _MARKERS:
                    marked += _around_sum(each) if each.detail in sums else ()
                    continue
                elif kinds and _breaks(function, each, kinds, loaded):
                    marked += _note_break(1)
                marked.append(each)
            block.instructions = marked
    return kinds


def _copies(
    function: FuncIR, each: Instruction
) -> tuple[list[tuple[Hashable, Hashable]], list[Hashable]]:
    if (
        each.op is Op.SIMPLEST
    ):  # Kinds that meet, or that a sum runs over, each stand for themselves.
        return [(each.operands[0], each.results[0])], []
    return copies_and_uses(function, each, with_constants=True)


def _is_equality(each: Instruction) -> bool:
    are_plain = (isinstance(word, Register) and not word.pointer for word in each.operands)
    return each.op in (Op.EQ, Op.NE) and all(are_plain)


def _likeliest_kinds(program: ProgramIR) -> set[Hashable]:
    """Of the groups of words that are kept in a list and compared, the one most like a deck's."""
    beside: dict[Hashable, list[Hashable]] = defaultdict(list)
    compared: list[Hashable] = []
    dealt: set[Hashable] = set()
    for function in program.functions:
        for each in function.instructions():
            pairs = _copies(function, each)[0]
            if _is_equality(each):
                pairs = [(each.operands[0], each.operands[1])]
                compared.append(each.operands[0])
            elif each.op is Op.SIMPLEST:
                dealt.add(each.results[0])
            for source, target in pairs:
                if not isinstance(source, int):
                    beside[source].append(target)
                    beside[target].append(source)
    groups: list[set[Hashable]] = []
    for word in compared:
        if not any(word in group for group in groups):
            groups.append(set(reverse_postorder(word, beside.__getitem__)))

    def is_kept(group: set[Hashable]) -> bool:
        slots = [each for each in group if isinstance(each, Slot)]
        is_size = any(each.heap.is_sequence and each.field != ITEM for each in slots)
        return not is_size and any(each.field == ITEM for each in slots)

    kept = filter(is_kept, groups)
    return max(kept, key=lambda each: (not dealt.isdisjoint(each), len(each)), default=set())


def _breaks(function: FuncIR, each: Instruction, kinds: set[Hashable], loaded: set[Heap]) -> bool:
    """It also replaces the padding that the instruction puts among the kinds."""
    if _is_equality(each) or each.op in _BLIND:
        return each.results[0] in kinds
    copies, used = _copies(function, each)
    constants = [source for source, target in copies if isinstance(source, int) and target in kinds]
    padding = {id(word) for word in constants if isinstance(word, Padding)}
    each.operands = tuple(NO_KIND if id(word) in padding else word for word in each.operands)
    copied = {target for _, target in copies}
    # A loaded object may be outside the state, where it is not renamed.
    is_read = each.op in (Op.GET, Op.GET_ITEM, Op.CLONE) and each.heap in loaded
    return (
        not kinds.isdisjoint(used)
        or any(result in kinds and result not in copied for result in each.results)
        or any(id(word) not in padding and word != NO_KIND for word in constants)
        or (is_read and not kinds.isdisjoint(_slots_read(each)))
    )


def _slots_read(each: Instruction) -> Iterator[Slot]:
    if each.op is not Op.CLONE:
        yield slot_key(each.slot)
        return
    for name, cell in each.heap.fields.items():
        yield from (Slot(each.heap, name, word) for word in range(cell.value.size))


def _note_break(happens: Word) -> list[Instruction]:
    broken, noted, renaming, wrong, fine = (Register() for _ in range(5))
    return [
        Instruction(Op.GET_CONTEXT, (broken,), (), "asymmetric"),
        Instruction(Op.OR, (noted,), (broken, happens)),
        Instruction(Op.SET_CONTEXT, (), (noted,), "asymmetric"),
        Instruction(Op.GET_CONTEXT, (renaming,), (), "renaming"),
        Instruction(Op.AND, (wrong,), (renaming, happens)),
        Instruction(Op.EQ, (fine,), (wrong, 0)),
        Instruction(Op.CHECK, (), (fine,), _BROKEN),
    ]


def _around_sum(marker: Instruction) -> list[Instruction]:
    """Counts the sums that are under way, and notes their range, which must always be the same."""
    begins = marker.op is Op.BEGIN_KINDS
    before, after = Register(), Register()
    counting = [
        Instruction(Op.GET_CONTEXT, (before,), (), "summing"),
        Instruction(Op.ADD, (after,), (before, 1 if begins else -1)),
        Instruction(Op.SET_CONTEXT, (), (after,), "summing"),
    ]
    if not begins:  # Floats are rounded in their order.
        return counting + (_note_break(1) if marker.operands != (1,) else [])
    known, differs, is_set, conflicts = (Register() for _ in range(4))
    return [
        *counting,
        Instruction(Op.GET_CONTEXT, (known,), (), "kinds"),
        Instruction(Op.NE, (differs,), (known, marker.operands[0])),
        Instruction(Op.NE, (is_set,), (known, 0)),
        Instruction(Op.AND, (conflicts,), (differs, is_set)),
        Instruction(Op.SET_CONTEXT, (), marker.operands, "kinds"),
        *_note_break(conflicts),
    ]
