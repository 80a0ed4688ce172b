"""Reads the values of the model's own variables out of saved states, for policy tables."""

import ctypes
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.backend.host_calls import decoded
from oddsmith.compiler.backend.layout import DATA, LIST_HEAD
from oddsmith.compiler.ir.model import LENGTH, Box, DecisionInfo, Register, Slot, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.resumable import Pause
from oddsmith.compiler.ir.types import (
    INNER_LIST,
    ITEM,
    NEVER,
    UNBOUND,
    Heap,
    Ref,
    Static,
    Struct,
    Type,
    key_field,
)
from oddsmith.compiler.kernels import run_kernel
from oddsmith.compiler.runtime.channel_events import FIRST_MARK, MARK_SPACING
from oddsmith.compiler.runtime.exact import lazy_shuffle
from oddsmith.engines.arrays import Words
from oddsmith.engines.exact.answers import CodedColumn, HiddenPile
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.kernels import fingerprints
from oddsmith.rules.referee import Referee

# No variable has a space first.
OPTIONS, NAME, SEES, ORDER = " options", " name", " sees", " order"
UNNAMED = "the unfinished result of"
_MOST_DECODED = 200_000
_WORK_A_NODE = 20  # in restoring one, beside that of following an edge


@dataclass(frozen=True)
class _Held:
    """A variable in a frame. Each word is at a position there, or is a constant."""

    type: Type
    words: tuple[tuple[bool, int], ...]


class StateVariables:
    def __init__(self, explorer: Explorer, with_unnamed: bool = False) -> None:
        self._explorer, self._model = explorer, explorer.machine.model
        self._met_a_mark = False
        explorer.take_over()
        roots = self._model.module.layouts.volatile_roots
        state = {r.name: _Held(r.type, ((True, n),)) for n, r in enumerate(roots) if r.name}
        self._frames: dict[int, dict[str, _Held]] = {0: state}
        owners: dict[str, object] = dict.fromkeys(state)
        for number, pause in self._model.pauses.items():
            self._frames[number] = {
                name if owners.setdefault(name, pause.function) is pause.function
                else f"{pause.function.name.rpartition('.')[0]}.{name}": held
                for name, held in _variables_of(pause).items()
            }  # fmt: skip
            self._frames[number] |= _about_decision(pause)
            if with_unnamed:
                self._frames[number] |= _unnamed(pause, self._frames[number])
        self.names = list(dict.fromkeys(name for each in self._frames.values() for name in each))

    def fingerprints(self, nodes: Words) -> dict[str, Words]:
        """Equal numbers for equal values, and 0 where a variable is not live."""
        plan = [0] * (max(self._frames) + 1)
        for number, variables in self._frames.items():
            plan[number] = len(plan)
            for name, held in variables.items():
                seed = hash((held.type, *(word for there, word in held.words if not there)))
                positions = [word for there, word in held.words if there]
                plan += [self.names.index(name), seed, len(positions), *positions]
            plan.append(-1)
        found = np.zeros((len(self.names), len(nodes)), np.int64)
        given = nodes.astype(np.int32), len(nodes), np.array(plan, np.int64), found.reshape(-1)
        context = self._explorer.take_over()
        run_kernel(
            fingerprints.fingerprint,
            self._explorer.store,
            *given,
            context=context,
            items=_WORK_A_NODE * len(nodes),
        )
        return dict(zip(self.names, found))

    def column(self, name: str, nodes: Words, prints: Words, is_needed: bool) -> CodedColumn | None:
        """None if the variable has too many values to list, unless it is needed."""
        most = len(prints) if is_needed else min(_MOST_DECODED, len(prints))
        mask = (1 << (2 * most).bit_length()) - 1
        codes, firsts = np.empty(len(prints), np.int64), np.empty(mask + 1, np.int64)
        given = prints, len(prints), np.zeros(mask + 1, np.int32), mask, codes, firsts
        count = run_kernel(fingerprints.number_distinct, *given, items=len(prints))
        if not 0 <= count <= most:
            return None
        self._met_a_mark = False
        values = [self.read(node, name)[0] for node in nodes[firsts[:count]].tolist()]
        if self._met_a_mark and not any(isinstance(value, dict) for value in values):
            values = [None] * len(values)  # A counter or a log, which no choice depends on.
        places: dict[str, int] = {}
        merged = [places.setdefault(repr(value), len(places)) for value in values]
        codes = codes if len(places) == count else np.array(merged)[codes]
        return CodedColumn(codes, list(dict(zip(merged, values)).values()))

    def read(self, node: int, *names: str) -> list[Any]:
        self._explorer.restore(node)
        return [self._restored(name) for name in names]

    def _restored(self, name: str) -> Any:
        context, found = self._explorer.machine.context, None
        frame, following = context["arena"], context["frame"]
        while frame:
            if held := self._frames[_word(frame, 0)].get(name):
                words = [_word(frame, 1 + word) if there else word for there, word in held.words]
                found = self._decoded(held.type, words, fingerprints.DEEPEST)
            frame, following = following, 0
            if frame and (pause := self._model.pauses[_word(frame, 0)]).instruction.op is Op.CALL:
                following = _word(frame, len(pause.held))
        return found

    def _decoded(self, of: Type, words: list[int], depth: int) -> Any:
        value = decoded(self._model.program, of, words, partial(self._object, depth=depth - 1))
        if type(value) in (int, float) and abs(words[-1] - FIRST_MARK) < 64 * MARK_SPACING:
            self._met_a_mark = True
            return None
        if value is UNBOUND.value:
            return None
        return getattr(value, "__name__", value) if callable(value) else value

    def _field(self, heap: Heap, address: int, name: str, depth: int) -> Any:
        of, start = heap.field(name).value, self._model.module.layouts.offset(Slot(heap, name))
        return self._decoded(of, [_word(address, start + n) for n in range(of.size)], depth)

    def _object(self, of: Ref, address: int, depth: int) -> Any:
        heap = of.heap
        if depth < 0 or not address:
            return None
        if heap.is_sequence:
            return self._sequence(heap, address, depth)
        if heap.cls is lazy_shuffle.LazyCard:
            pool = self._field(heap, address, "pool", depth + 1)
            if pool is None:
                return self._field(heap, address, "card", depth + 1)
            return HiddenPile(1, [], [card for card, copies in pool for _ in range(copies)])
        if heap.keys.value is not None:
            return {
                key: self._field(heap, address, key_field(key), depth) for key in heap.keys.value
            }
        names = [name for name, cell in heap.fields.items() if cell.value not in (NEVER, UNBOUND)]
        is_wrapper = heap.cls in (Box, deque) or bool({"_keys", "_view", INNER_LIST} & set(names))
        fields = {name: self._field(heap, address, name, depth + is_wrapper) for name in names}
        if "_view" in fields and isinstance(items := fields["_items"], list):  # a NumPy array
            return items if fields["_view"] is None else [items[at] for at in fields["_view"]]
        if "_values" in fields:
            return {_hashable(key): held for key, held in zip(fields["_keys"], fields["_values"])}
        if "_keys" in fields:
            return set(map(_hashable, fields["_keys"]))
        if INNER_LIST in fields:
            items = fields.pop(INNER_LIST)
            return {"items": items, **fields} if fields else items
        if is_wrapper:
            return fields.get("value", fields.get("_items"))
        if heap.cls is Referee and isinstance(fields.get("_played"), list):
            # The list is made on the first turn, which must not look like another situation.
            fields["_played"] = [seat for seat, has in enumerate(fields["_played"]) if has]
        return {name.lstrip("_"): held for name, held in fields.items()}

    def _sequence(self, heap: Heap, address: int, depth: int) -> Any:
        item, size = heap.field(ITEM).value, self._model.module.layouts.size(heap)
        data = _word(address, LIST_HEAD[DATA])
        count = size * _word(address, LIST_HEAD[LENGTH])
        words = (ctypes.c_int64 * count).from_address(data)[:] if count else []
        rows = [tuple(words[start : start + size]) for start in range(0, count, size)]
        distinct = {row: self._decoded(item, list(row), depth) for row in set(rows)}
        items = [distinct[row] for row in rows]
        hidden = [each for each in items if isinstance(each, HiddenPile)]
        if not hidden:
            return tuple(items) if heap.cls is tuple else items
        face_up = [each for each in items if not isinstance(each, HiddenPile)]
        return HiddenPile(len(items), face_up, hidden[0].pool)


def _word(address: int, index: int) -> int:
    return ctypes.c_int64.from_address(address + 8 * index).value


def _hashable(key: Any) -> Any:
    if isinstance(key, dict | set | tuple):
        return tuple(map(_hashable, key.values() if isinstance(key, dict) else key))
    return key


def _placed(pause: Pause, value: Value) -> _Held | None:
    if any(isinstance(word, Register) and word not in pause.held for word in value.words):
        return None
    words = [
        (True, pause.held.index(w)) if isinstance(w, Register) else (False, w) for w in value.words
    ]
    return _Held(value.type, tuple(words))


def _variables_of(pause: Pause) -> dict[str, _Held]:
    named = pause.instruction.variables
    return {
        name: held
        for name, value in named.items()
        if name != ORDER
        and not isinstance(value.type, Static)
        and _is_data(value.type)
        and (held := _placed(pause, value))
    }


def _unnamed(pause: Pause, named: dict[str, _Held]) -> dict[str, _Held]:
    """What an expression holds while it is being worked out. It can be told apart, but not read."""
    known = {word for held in named.values() for there, word in held.words if there}
    words = pause.held[:-1] if pause.instruction.op is Op.CALL else pause.held
    rest = tuple((True, position) for position in range(len(words)) if position not in known)
    is_users = pause.function.is_users or not pause.function.place
    return {f"{UNNAMED} {pause.instruction.place}": _Held(NEVER, rest)} if is_users else {}


def _is_data(of: Type) -> bool:
    return not isinstance(of, Struct) or isinstance(of.tag, type)


def _about_decision(pause: Pause) -> dict[str, _Held]:
    if pause.instruction.op is not Op.CHOOSE:
        return {}
    decision = pause.instruction.detail_as(DecisionInfo)
    parts = {OPTIONS: decision.options, NAME: decision.name}
    if decision.sees:
        parts |= {SEES: decision.sees, ORDER: decision.variables[ORDER]}
    return {name: held for name, value in parts.items() if (held := _placed(pause, value))}
