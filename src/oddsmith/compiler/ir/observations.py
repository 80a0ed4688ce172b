"""Finds all that a model can learn about a card, so that cards which it cannot tell apart are one.

Lowering marks each *origin*: a word that enters a shuffled pool or a list, or a field of a card. A
word is copied from there, and is finally used. A use is an *observation* if it is a pure function
of that word and of others that are exact, such as `== "Land"`, `// 13`, `startswith` or a look-up
in a constant table. Any other use needs the exact value, and its origins are left alone.

Two values that give the same result in every observation that their origin reaches can be swapped
without changing any branch or record. So the engine keeps one of each such class. The other
operands are only known as the model runs: see `compiler/value_classes.py`.

An object stands for another if its fields are in the same classes, neither can change once it is in
a pool, and nothing that comes from the pool is compared by identity.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from oddsmith.compiler.ir.channels import copies_and_uses, slot_key
from oddsmith.compiler.ir.effects import CHANGING, changed_heaps, changes, reachable_heaps
from oddsmith.compiler.ir.flow import (
    branch,
    definitions,
    functions_reaching,
    jump,
    reverse_postorder,
)
from oddsmith.compiler.ir.model import (
    BasicBlock,
    FuncIR,
    HostCall,
    Instruction,
    ProgramIR,
    Register,
    Root,
    Word,
)
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import INT, STR, Heap, Member, Scalar, Type

COMPARISONS = (Op.EQ, Op.NE, Op.LT, Op.LE)
_MARKERS = (Op.SIMPLEST, Op.FIELD_CLASS, Op.MERGEABLE, Op.UNSEEN, Op.DERIVED, Op.LOOK_UP)
_TABLES = (dict, list, tuple, set, frozenset)
_MOST_VARYING = 2  # Native code caches a call of CPython only if it has few words.


@dataclass(eq=False)
class Observation:
    instruction: Instruction
    operands: tuple[Word, ...]
    table: Any = None  # for a look-up
    subject: int = 0  # Which operand is observed.
    onward: "list[Observation] | None" = None  # Those of its result, unless that must be exact.
    switch: int = 0  # While it is on, the other operands are reported, if any of them varies.

    @property
    def varying(self) -> list[int]:
        others = (each for each in enumerate(self.operands) if each[0] != self.subject)
        return [position for position, word in others if isinstance(word, Register)]


@dataclass(eq=False)
class Origin:
    observations: list[Observation]
    switch: int  # Once it is off, every value stands for itself.
    type: Type | None  # None for a field, whose class is given as a number.
    reach: list[Observation] = field(default_factory=list)  # with those of results, at any depth


class _FlowGraph:
    """Where each word is copied to, whatever the order of the instructions."""

    def __init__(self, program: ProgramIR) -> None:
        self.onward: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._back: dict[Hashable, list[Hashable]] = defaultdict(list)
        self.observers: dict[Hashable, list[Observation]] = defaultdict(list)
        self.exact: set[Hashable] = set()
        self.identified: set[Hashable] = set()  # Pointers that are compared, or taken as numbers.
        self._changed = changed_heaps(program)
        used: list[Hashable] = []
        for function in program.functions:
            defined = definitions(function)
            for instruction in function.instructions():
                used += self._add(function, instruction, defined)
        self.make_exact(used)

    def _add(
        self, function: FuncIR, each: Instruction, defined: dict[Register, list[Instruction]]
    ) -> list[Hashable]:
        """Returns the words that the instruction needs exactly."""
        op, operands = each.op, each.operands
        if op in (Op.UNSEEN, Op.FIELD_CLASS, Op.MERGEABLE):
            return []
        if observation := self._observation(each, defined):
            for word in {word for word in observation.operands if isinstance(word, Register)}:
                self.observers[word].append(observation)
            return [*each.results] if op in (*COMPARISONS, Op.LOOK_UP) else []
        copies, used = copies_and_uses(function, each)
        if op is Op.SIMPLEST:
            copies, used = [(operands[0], each.results[0])], []
        for source, target in copies:
            self.onward[source].append(target)
            self._back[target].append(source)
        if op not in (Op.GET, Op.GET_ITEM, Op.CLONE, Op.IS_A, *CHANGING):
            self.identified.update(used)
        return used

    def _observation(
        self, each: Instruction, defined: dict[Register, list[Instruction]]
    ) -> Observation | None:
        operands = each.operands[1:] if each.op is Op.DERIVED else each.operands
        if each.op is Op.LOOK_UP:
            sources = defined.get(operands[1], []) if isinstance(operands[1], Register) else []
            root = sources[0].detail if len(sources) == 1 else None
            if isinstance(root, Root) and type(root.value) in _TABLES:
                is_constant = self._changed.isdisjoint(reachable_heaps([root.type]))
                return Observation(each, operands[:1], root.value) if is_constant else None
            return None
        registers = [word for word in operands if isinstance(word, Register)]
        if len(registers) > 1 + _MOST_VARYING or any(word.pointer for word in registers):
            return None
        if each.op in (
            Op.HOST,
            Op.TEXT,
        ):  # On numbers, one could take long for a value it never got.
            kinds = each.detail_as(HostCall).arguments
            return Observation(each, operands) if STR in kinds or each.op is Op.TEXT else None
        return Observation(each, operands) if each.op in (*COMPARISONS, Op.DERIVED) else None

    def make_exact(self, words: Iterable[Hashable]) -> None:
        waiting = list(words)
        while waiting:
            if (word := waiting.pop()) not in self.exact:
                self.exact.add(word)
                waiting += self._back.get(word, ())

    def copies_of(self, word: Hashable) -> list[Hashable]:
        return reverse_postorder(word, lambda each: self.onward.get(each, ()))

    def observations_of(self, word: Hashable) -> list[Observation]:
        found = (one for each in self.copies_of(word) for one in self.observers.get(each, ()))
        return list(dict.fromkeys(found))

    def inexact_from(self, origins: list[Hashable]) -> set[Hashable]:
        """The words that may hold another value of a class, or what was worked out from one."""

        def following(word: Hashable) -> list[Hashable]:
            results = (each.instruction.results[0] for each in self.observers.get(word, ()))
            words = origins if word is None else [*self.onward.get(word, ()), *results]
            return [each for each in words if each not in self.exact]

        start: Hashable = None
        return set(reverse_postorder(start, following))


def find_origins(
    program: ProgramIR, represent: Callable[..., int], report: Callable[..., int]
) -> tuple[list[Origin], list[Observation]]:
    """Replaces lowering's markers by calls of `represent` and `report`, or else by copies."""
    markers = [each for each in program.instructions() if each.op in _MARKERS]
    origins: list[Origin] = []
    observed: list[Observation] = []
    calls: dict[Instruction, tuple[int, Instruction]] = {}
    if any(each.op in (Op.SIMPLEST, Op.MERGEABLE) for each in markers):
        graph = _FlowGraph(program)
        starts = _starts(program, graph, markers)
        _settle_subjects(graph, starts)
        by_start: dict[Hashable, int] = {}
        for marker, start in starts.items():
            if start in graph.exact:
                continue
            observations = graph.observations_of(start)
            kind = marker.detail if isinstance(marker.detail, Scalar | Member) else None
            # A policy shows the cards, so there they must be real ones.
            if not observations and (kind is None or not program.notes.chooses):
                marker.op, marker.operands = Op.MOVE, (0,)
            elif not (program.wide or (kind and issubclass(kind.cls, float))):
                if start not in by_start:
                    by_start[start] = len(origins)
                    origins.append(Origin(observations, program.new_switch(), kind))
                call = _host(represent, marker, by_start[start], marker.operands, marker.results)
                calls[marker] = origins[by_start[start]].switch, call
        for origin in origins:
            origin.reach = _reach(origin.observations)
        observed = list(dict.fromkeys(each for origin in origins for each in origin.reach))
    for number, each in enumerate(observed):
        if each.varying:
            each.switch = program.new_switch()
            words = tuple(each.operands[position] for position in each.varying)
            call = _host(report, each.instruction, number, words, (Register(),))
            calls[each.instruction] = each.switch, call
    for each in observed:  # It keeps its operation, as the marker in the code becomes a copy.
        each.instruction = Instruction(each.instruction.op, detail=each.instruction.detail)
    for marker in markers:
        marker.op, marker.operands, marker.detail = Op.MOVE, marker.operands[:1], None
    for function in program.functions:
        for block in list(function.blocks):
            for position, instruction in reversed(list(enumerate(block.instructions))):
                if instruction in calls:
                    function.blocks += _call_beside(block, position, *calls[instruction])
    return origins, observed


def _starts(
    program: ProgramIR, graph: _FlowGraph, markers: list[Instruction]
) -> dict[Instruction, Hashable]:
    """The word from which each origin's uses are followed. Settles which objects can merge."""
    merging: set[Heap] = set()
    questions = [each for each in markers if each.op is Op.MERGEABLE]
    mutable = _mutable_in_pools(program) if questions else set()
    for each in questions:
        is_anonymous = graph.identified.isdisjoint(graph.copies_of(each.operands[0]))
        each.operands = (int(is_anonymous and each.heap not in mutable),)
        merging.update([each.heap] * (each.operands == (1,)))
    return {
        each: each.results[0] if each.op is Op.SIMPLEST else slot_key(each.slot)
        for each in markers
        if each.op is Op.SIMPLEST or (each.op is Op.FIELD_CLASS and each.heap in merging)
    }


def _mutable_in_pools(program: ProgramIR) -> set[Heap]:
    """The families with a write that could come after an object has gone into a pool."""
    pooling = functions_reaching(program, lambda each: each.op is Op.MERGEABLE)
    found = {each.heap for function in program.functions for each in changes(function)}
    for function in pooling:
        # The other writes are to objects made in the same function, mostly by their constructors.
        made_before: dict[BasicBlock, set[Word]] = defaultdict(set)
        made = {i.results[0] for i in function.instructions() if i.op in (Op.NEW, Op.CLONE)}
        waiting = list(function.blocks)
        while waiting:
            pooled = set(made_before[block := waiting.pop()])
            for each in block.instructions:
                if each.op is Op.MERGEABLE or (each.op is Op.CALL and each.callee in pooling):
                    pooled |= made
                elif each.op in CHANGING and each.operands[0] in pooled:
                    found.add(each.heap)
                pooled.difference_update(each.results)
            for successor in block.successors:
                if not pooled <= made_before[successor]:
                    made_before[successor] |= pooled
                    waiting.append(successor)
    return found


def _settle_subjects(graph: _FlowGraph, starts: dict[Instruction, Hashable]) -> None:
    """Leave each observation one operand that is inexact: two cards that meet must be exact."""
    observations = list(dict.fromkeys(one for each in graph.observers.values() for one in each))
    while True:
        inexact = graph.inexact_from(list(starts.values()))
        subjects = {
            each: [position for position, word in enumerate(each.operands) if word in inexact]
            for each in observations
        }
        meeting = [e.operands[p] for e, found in subjects.items() if len(found) > 1 for p in found]
        if not meeting:
            break
        graph.make_exact(meeting)
    for each, found in subjects.items():
        if found:
            each.subject = found[0]
            if (result := each.instruction.results[0]) not in graph.exact:
                each.onward = graph.observations_of(result)


def _reach(observations: list[Observation]) -> list[Observation]:
    start: Observation | None = None
    found = reverse_postorder(start, lambda each: each.onward or () if each else observations)
    return [each for each in found if each]


def _host(
    function: Callable[..., int],
    at: Instruction,
    number: int,
    words: tuple[Word, ...],
    results: tuple[Register, ...],
) -> Instruction:
    detail = HostCall(function, (INT,) * (2 + len(words)), INT)
    return Instruction(Op.HOST, results, (Register(), number, *words), detail, (), at.place)


def _call_beside(
    block: BasicBlock, position: int, switch: int, call: Instruction
) -> list[BasicBlock]:
    """Split the block, to make the call while the switch is on.

    A report comes before its observation, which may stop the trial.
    """
    position += call.results == block.instructions[position].results
    rest, switches, wanted = BasicBlock(block.instructions[position:]), Register(), Register()
    token = call.operands[0]
    assert isinstance(token, Register)
    calling = BasicBlock([Instruction(Op.GET_CONTEXT, (token,), (), "classes"), call, jump(rest)])
    block.instructions[position:] = [
        Instruction(Op.GET_CONTEXT, (switches,), (), "switches"),
        Instruction(Op.LOAD, (wanted,), (switches, switch), 8),
        branch(wanted, calling, rest),
    ]
    return [calling, rest]
