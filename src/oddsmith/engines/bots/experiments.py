"""Games that are played again with one thing changed: their plan, and CPython's way to play them.

`compiler/runtime/play/experiments.py` says how it works, and does it natively.
"""

from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.digests import text_number
from oddsmith.compiler.runtime.play.experiments import DEEPEST, NO_ITEM, Change, Plan, Row
from oddsmith.engines.arrays import Words
from oddsmith.engines.bots.keys import stirred
from oddsmith.rules import chance, stream
from oddsmith.rules.stream import MASK

ROW = np.dtype([(name, np.int64) for name in Row.__annotations__])


@dataclass(frozen=True, eq=False)
class Experiment:
    items: Mapping[str, int]  # By each name that the game has for one.
    rows: Any = None  # Of `ROW`, one a trial. None is for games as they come.
    moves: Words = field(default_factory=lambda: np.zeros(1, np.int64))

    def laid_out(self) -> list[Words]:
        """The words of a `Plan`, and then the arrays that it points to."""
        mask = (4 << len(self.items).bit_length()) - 1
        names = np.zeros((mask + 1, 2), np.int64)
        for name, item in self.items.items():
            slot = (key := text_number(name)) & mask
            while names[slot, 0]:
                slot = slot + 1 & mask
            names[slot] = key, item
        rows = 0 if self.rows is None else self.rows.ctypes.data
        plan = np.zeros(Plan.WORDS, np.int64)
        plan[:4] = names.ctypes.data, mask, rows, self.moves.ctypes.data
        return [plan, names]

    def item_in(self, value: Any) -> int:
        return next((self.items[it] for it, _ in names_in(value) if it in self.items), NO_ITEM)


def names_in(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each name by which a card or an option could be an item, with what bears it."""
    if isinstance(value, Enum | str):
        yield (value.name if isinstance(value, Enum) else value), value
    elif isinstance(value, list | dict | set | frozenset | type) or depth == DEEPEST:
        return
    elif isinstance(value, tuple):
        for part in value:
            is_own = part is getattr(value, "name", None)
            yield from ((name, value if is_own else it) for name, it in names_in(part, depth + 1))
    elif (fields := _fields_of(value)) is not None:
        own = names_in(getattr(value, "name", type(value).__name__), DEEPEST)
        yield from ((name, value) for name, _ in own)
        for name in sorted(fields):
            yield from names_in(getattr(value, name, None), depth + 1)


def _fields_of(value: Any) -> Sequence[str] | None:
    if callable(value) or not (hasattr(value, "__dict__") or hasattr(value, "__slots__")):
        return None
    return [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]


class PythonExperiment:
    """One trial's part in an experiment."""

    def __init__(self, experiment: Experiment, trial: int) -> None:
        assert stream.active
        self._experiment, self._stream, self._deals = experiment, stream.active, 0
        self._row = None if experiment.rows is None else experiment.rows[trial]
        if self._row is not None:
            self._stream.state = int(self._row["stream"]) & MASK

    def decide(self, options: list[Any], seat: int, number: int, ask: Callable[..., int]) -> int:
        kept, state = self._allowed(options, seat, number), self._stream.state
        self._stream.state = stirred(stirred(state, number), 1)
        taken = ask([options[each] for each in kept] or options, len(kept) == 1)
        self._stream.state = state
        return kept[taken] if kept else taken

    def _allowed(self, options: list[Any], seat: int, number: int) -> list[int]:
        if (row := self._row) is None or number < row["move_count"] or row["change"] == Change.DEAL:
            return []
        if not (
            seat == row["seat"] if row["change"] == Change.BAN else number == row["move_count"]
        ):
            return []
        has_it = [self._experiment.item_in(each) == row["item"] for each in options]
        return [at for at, each in enumerate(has_it) if each == (row["change"] == Change.TAKE)]

    def rig(self, cards: MutableSequence[Any], drawn: Callable[[list[int]], list[int]]) -> None:
        """`drawn` makes the deal's draws, and gives the positions that they pick."""
        if (row := self._row) is None or row["change"] != Change.DEAL or self._deals > row["deal"]:
            return
        items = [self._experiment.item_in(each) for each in cards]
        self._deals += max(items, default=NO_ITEM) >= 0
        copies = [at for at, each in enumerate(items) if each == row["item"]]
        if self._deals > row["deal"] and copies:
            state, order = self._stream.state, drawn(list(range(len(cards))))
            self._stream.state = state
            if row["position"] < len(order):
                one, other = (
                    order[row["position"]],
                    copies[(stirred(state, 5) & 0xFFFFFF) % len(copies)],
                )
                cards[one], cards[other] = cards[other], cards[one]


def shuffled(positions: list[int]) -> list[int]:
    chance.shuffle(positions)
    return positions
