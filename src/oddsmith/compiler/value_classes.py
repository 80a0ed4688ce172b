"""The classes of values that a model has not told apart so far, in one solve.

`ir/observations.py` finds what is asked of each origin's values, and has native code report the
other operands as it meets them. A value's signature is its answers to all that, and the first value
with a signature stands for the rest. A new operand that splits a class makes the states found so
far `stale`, and the search starts again. So in the search that finishes, no observation has been
made that could tell a value from the one that stood for it.
"""

import operator
import threading
from collections import defaultdict
from collections.abc import Hashable
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.host_calls import decoded, result_of
from oddsmith.compiler.ir.model import HostCall, ProgramIR
from oddsmith.compiler.ir.observations import COMPARISONS, Observation, Origin
from oddsmith.compiler.ir.ops import Op

_DEEPEST = 4  # An observation of an observation of…, past which the result counts in full.
# Past these, an origin's classes cost more than they save.
_MOST_VALUES, _MOST_ANSWERS, _MOST_RESTARTS = 20_000, 500_000, 12
_TESTS = {op: getattr(operator, op.mnemonic) for op in COMPARISONS}

# Native code passes a token, which also keeps its cache from answering for an earlier search.
_by_token: "WeakValueDictionary[int, ValueClasses]" = WeakValueDictionary()
_tokens = count(1)
_turns = threading.Lock()


def represent(token: int, origin: int, word: int) -> int:
    with _turns:
        return _by_token[token].represent(origin, word)


def report(token: int, observation: int, *words: int) -> int:
    with _turns:
        _by_token[token].report(observation, words)
    return 0


class _Partition:
    def __init__(self) -> None:
        self.firsts: dict[Hashable, int] = {}  # by signature
        self.stand_ins: dict[int, int] = {}
        self.numbers: dict[int, int] = {}  # of the stand-ins
        self.is_split, self.restarts, self.answers = False, 0, 0


class ValueClasses:
    def __init__(
        self,
        program: ProgramIR,
        origins: list[Origin],
        observations: list[Observation],
        switches: NDArray[np.uint8],
    ) -> None:
        self._program, self._switches = program, switches
        self._origins, self._observations = origins, observations
        self._partitions = [_Partition() for _ in origins]
        self._operands: dict[Observation, dict[tuple[int, ...], None]] = defaultdict(dict)
        self._operands |= {each: {(): None} for each in observations if not each.varying}
        self.is_stale = False

    def begin(self) -> int:
        """Start a search, with all that has been learnt. Returns its token."""
        for origin, each in zip(self._origins, self._partitions):
            each.restarts += each.is_split
            each.firsts, each.stand_ins, each.is_split, each.answers = {}, {}, False, 0
            if each.restarts > _MOST_RESTARTS:
                self._switches[origin.switch] = 0
        wanted = {each for o in self._origins if self._switches[o.switch] for each in o.reach}
        for observation in self._observations:
            if observation.switch and observation not in wanted:
                self._switches[observation.switch] = 0
        self.is_stale = False
        _by_token[token := next(_tokens)] = self
        return token

    def represent(self, number: int, word: int) -> int:
        origin, partition = self._origins[number], self._partitions[number]
        if word not in partition.stand_ins:
            self._place(origin, partition, word)
        first = partition.stand_ins[word]
        return first if origin.type else partition.numbers.setdefault(first, len(partition.numbers))

    def report(self, number: int, words: tuple[int, ...]) -> None:
        observation = self._observations[number]
        if words in self._operands[observation]:
            return
        self._operands[observation][words] = None
        for origin, partition in zip(self._origins, self._partitions):
            if observation in origin.reach and self._switches[origin.switch]:
                before, partition.stand_ins, partition.firsts = partition.stand_ins, {}, {}
                partition.answers += 1
                for word in before:
                    self._place(origin, partition, word)
                if partition.stand_ins != before:
                    partition.is_split = self.is_stale = True

    def stop_learning(self) -> bool:
        """Switch off the origins whose classes depend on reports, unless one has merged values.

        Once kinds are renamed, a report no longer names the value that an origin was given.
        """
        learning = [
            (origin, partition)
            for origin, partition in zip(self._origins, self._partitions)
            if any(each.varying for each in origin.reach)
        ]
        if any(len(each.firsts) < len(each.stand_ins) for _, each in learning):
            return False
        self._switches[[origin.switch for origin, _ in learning]] = 0
        return True

    def merged(self) -> list[list[Any]]:
        """Each class of several values, with the one that stands for it first."""
        found: dict[str, list[Any]] = {}
        for origin, partition in zip(self._origins, self._partitions):
            classes = defaultdict(list)
            for word, first in partition.stand_ins.items() if origin.type else ():
                assert origin.type
                classes[first].append(decoded(self._program, origin.type, [word]))
            found |= {repr(each): each for each in classes.values() if len(each) > 1}
        return list(found.values())

    def _place(self, origin: Origin, partition: _Partition, word: int) -> None:
        partition.answers += sum(len(self._operands[each]) for each in origin.reach)
        if partition.answers > _MOST_ANSWERS or len(partition.stand_ins) > _MOST_VALUES:
            self._switches[origin.switch], self.is_stale = 0, True
            partition.stand_ins[word] = word
        else:
            signature = self._signature(origin.observations, word, _DEEPEST)
            partition.stand_ins[word] = partition.firsts.setdefault(signature, word)

    def _signature(self, observations: list[Observation], word: int, depth: int) -> Hashable:
        return tuple(
            self._answer(each, word, others, depth)
            for each in observations
            for others in self._operands[each]
        )

    def _answer(self, asked: Observation, word: int, others: tuple[int, ...], depth: int) -> Any:
        words: list[Any] = list(asked.operands)
        for position, held in zip((asked.subject, *asked.varying), (word, *others)):
            words[position] = held
        if (op := asked.instruction.op) in _TESTS:
            return _TESTS[op](*words)
        call = asked.instruction.detail_as(HostCall)
        try:
            if op is Op.LOOK_UP:
                key = decoded(self._program, call.arguments[0], words)
                found = call.function(asked.table, key)
                return repr(found) if type(found) in (bool, int, float, str) else id(found)
            result = result_of(self._program, call, words)
        except Exception as error:  # Then the model would raise it too, or never gets here.
            return type(error)
        if result is None or asked.onward is None or not depth:
            return result
        return self._signature(asked.onward, result, depth - 1)
