"""Finds the counters and logs that can be kept out of the exact engine's states.

A turn counter would make every turn a new state, and a game with a cycle infinite. But a counter is
only copied, added to and finally recorded, so nothing that the model does depends on it. Likewise a
log is a list whose items are only recorded. The engine carries either along its edges, in a
channel, as a reward in a Markov chain.

The method is reachability in a flow-insensitive graph of where each word flows. What cannot be
known here is checked at run time, by `runtime/channel_events.py`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from oddsmith.compiler.ir.flow import reverse_postorder
from oddsmith.compiler.ir.model import FuncIR, Instruction, ProgramIR, Register, Slot
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import ITEM, Heap, Scalar, Struct

MOST_CHANNELS = 60
SUMS = (Op.ADD_CHECKED, Op.SUB_CHECKED, Op.ADD_SMALL, Op.SUB_SMALL)

# Besides registers, slots and a function's results, words can flow to these.
_USED: Hashable = "used"
_RECORDED: Hashable = "recorded"


@dataclass
class Channels:
    counters: dict[Hashable, int] = field(default_factory=dict)  # by register, or by slot
    logs: dict[Heap, int] = field(default_factory=dict)
    count: int = 0


def slot_key(slot: Slot) -> Slot:
    return slot._replace(heap=slot.heap.root)


def find_channels(program: ProgramIR) -> Channels:
    flows = [flow for function in program.functions for flow in _flows(function)]
    onward: dict[Hashable, list[tuple[Hashable, str]]] = defaultdict(list)
    for source, target, how in flows:
        onward[source].append((target, how))
    found = Channels()
    for slot in [each for each in onward if isinstance(each, Slot) and _is_plain_item(each)]:
        start: Hashable = slot
        reached = reverse_postorder(start, lambda node: [t for t, _ in onward.get(node, ())])
        kinds = {how for node in reached for _, how in onward.get(node, ())}
        stored = any(isinstance(node, Slot) for node in reached[1:])
        wanted = _RECORDED in reached and not (_USED in reached or "sum" in kinds or stored)
        if wanted and found.count < MOST_CHANNELS:
            found.logs[slot.heap] = found.count
            found.count += 1
    for group in _counter_groups(flows, {Slot(heap, ITEM) for heap in found.logs}):
        if found.count < MOST_CHANNELS:
            found.counters |= dict.fromkeys(group, found.count)
            found.count += 1
    return found


def settle_reads(program: ProgramIR) -> None:
    """Replace each KEYS_ARE_READ by whether the first parts of the list's pairs affect anything."""
    onward: dict[Hashable, list[Hashable]] = defaultdict(list)
    for function in program.functions:
        for source, target, _ in _flows(function):
            onward[source].append(target)
    for question in [each for each in program.instructions() if each.op is Op.KEYS_ARE_READ]:
        pair = question.heap.field(ITEM).value
        words = pair.items[0].size if isinstance(pair, Struct) else pair.size
        onward[question] = [Slot(question.heap, ITEM, word) for word in range(words)]
        start: Hashable = question
        reached = reverse_postorder(start, onward.__getitem__)
        question.op, question.operands = Op.MOVE, (int(_USED in reached or _RECORDED in reached),)


def _is_plain_item(slot: Slot) -> bool:
    return slot.field == ITEM and isinstance(slot.heap.field(ITEM).value, Scalar)


def _counter_groups(
    flows: list[tuple[Hashable, Hashable, str]], logs: set[Slot]
) -> Iterator[list[Hashable]]:
    """The connected groups of words that reach a record, and no other use."""
    figures = {target for _, target, how in flows if how == "figure"}
    earlier: dict[Hashable, list[Hashable]] = defaultdict(list)
    for source, target, how in flows:
        if how == "figure":
            continue
        # A figure must go straight into a record, and a record takes only figures.
        misplaced = (source in figures) != (target == _RECORDED)
        earlier[_USED if misplaced or target in logs else target].append(source)
    for source, target, how in flows:
        if how == "figure":
            earlier[target].append(source)
    used = set(reverse_postorder(_USED, lambda node: earlier.get(node, ())))
    beside: dict[Hashable, list[Hashable]] = defaultdict(list)
    for source, target, how in flows:
        if how != "figure" and source not in used and source not in figures:
            beside[source].append(target)
            beside[target].append(source)
    seen: set[Hashable] = set()
    for source, _, how in flows:
        if how == "figure" and source not in used and source not in seen:
            group = reverse_postorder(source, lambda node: beside.get(node, ()))
            seen.update(group)
            if logs.isdisjoint(group):
                yield group


def _flows(function: FuncIR) -> Iterator[tuple[Hashable, Hashable, str]]:
    """The graph's edges. Each is a "copy", a "sum", or the conversion to a recorded "figure"."""
    for instruction in function.instructions():
        for source, target, how in _flows_in(function, instruction):
            if not isinstance(source, int):
                yield source, target, how
        for result in instruction.results:
            if result.pointer:
                yield result, _USED, "copy"


def copies_and_uses(
    function: FuncIR, instruction: Instruction, with_constants: bool = False
) -> tuple[list[tuple[Hashable, Hashable]], list[Hashable]]:
    """The words that an instruction only copies, with their targets, and those that it uses."""
    copies, used = [], []
    for source, target, how in _flows_in(function, instruction):
        if isinstance(source, int) and not with_constants:
            continue
        if how == "copy" and target not in (_USED, _RECORDED):
            copies.append((source, target))
        else:
            used.append(source)
    return copies, used


def _flows_in(
    function: FuncIR, instruction: Instruction
) -> Iterator[tuple[Hashable, Hashable, str]]:
    op, results, operands = instruction.op, instruction.results, instruction.operands
    pairs: list[tuple[Hashable, Hashable]] = []
    used: tuple[Register | int, ...] = ()
    match op:
        case Op.MOVE:
            pairs = list(zip(operands, results))
        case Op.SELECT:
            used, pairs = operands[:1], [(each, results[0]) for each in operands[1:]]
        case Op.GET | Op.GET_ITEM:
            used, pairs = operands, [(slot_key(instruction.slot), results[0])]
        case Op.SET | Op.SET_ITEM:
            used, pairs = operands[:-1], [(operands[-1], slot_key(instruction.slot))]
        case Op.CALL:
            callee = instruction.callee
            pairs = [*zip(operands, callee.parameters)]
            pairs += [((callee, position), result) for position, result in enumerate(results)]
        case Op.RETURN:
            pairs = [(each, (function, position)) for position, each in enumerate(operands)]
        case Op.RECORD:
            used, pairs = operands[:1], [(operands[1], _RECORDED)]
        case Op.TO_FLOAT:
            yield operands[0], results[0], "figure"
        case _ if op in SUMS:
            yield from ((each, results[0], "sum") for each in operands)
        case _:
            used = operands
    yield from ((source, target, "copy") for source, target in pairs)
    yield from ((each, _USED, "copy") for each in used)
