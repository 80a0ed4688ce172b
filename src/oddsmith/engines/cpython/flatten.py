"""Flattens what a model returns into records, a key and a figure each, as native code does."""

from collections import deque
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np

from oddsmith.compiler.contract import (
    ENTRY_MARK,
    KIND_BITS,
    NAME_SHIFT,
    FigureKind,
    Stop,
    TrialRecords,
)
from oddsmith.compiler.frontend.analysis.generated import field_names

_PLAIN_KINDS = {
    bool: FigureKind.BOOL.value,
    int: FigureKind.INT.value,
    float: FigureKind.FLOAT.value,
}
_DEEPEST = 20


class NotAMetric(Exception):
    """The message says what was returned, and what to return instead."""


class Recorder:
    def __init__(self) -> None:
        self.labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._keys: list[int] = []
        self._figures: list[float] = []
        self._ends: list[int] = []

    def add_result(self, result: Any) -> None:
        fields = _fields_of(result)
        if fields is None and isinstance(result, tuple):
            fields = enumerate(result)
        if fields is None and isinstance(result, deque):
            raise NotAMetric("it returns a deque. Return list(…) of it, for a series")
        if fields is None and isinstance(result, list):
            return self._add_list("value", "", result)
        for key, value in [("value", result)] if fields is None else fields:
            self.add_field(_name_of(key), value)

    def add_field(self, name: str, value: Any, position: int = 0) -> None:
        """`position` is that of a log's entry, in which a list's items count as fields."""
        if self._add_figure(name, position, value):
            return
        fields, is_list = _fields_of(value), isinstance(value, list | tuple | deque | np.ndarray)
        if fields is None and is_list and position:
            fields = enumerate(value)
        if fields is not None:
            if name.count(".") > _DEEPEST:
                raise NotAMetric(f"{name.split('.')[0]!r} holds itself. Return plain figures")
            for key, inner in fields:
                self.add_field(f"{name}.{_name_of(key)}", inner, position)
        elif is_list:
            self._add_list(name, f"{name}.", value)
        else:
            raise NotAMetric(
                f"{name!r} is a {type(value).__name__}. Return a number, a bool, a string, "
                "a list of those, or a dict of them all"
            )

    def _add_list(self, name: str, prefix: str, items: Iterable[Any]) -> None:
        for position, item in enumerate(items, start=1):
            if self._add_figure(name, position, item):
                continue
            if (fields := _fields_of(item)) is None:
                raise NotAMetric(
                    f"the list {name!r} holds a {type(item).__name__}. A series holds numbers, "
                    "bools or strings, and a log holds dicts, dataclasses or named tuples"
                )
            self._add_figure(prefix + ENTRY_MARK, position, True)
            for key, value in fields:
                self.add_field(prefix + _name_of(key), value, position)

    def add_event(self, key: int, figure: float) -> None:
        self._keys.append(key)
        self._figures.append(figure)

    def forget_trial(self) -> None:
        size = self._ends[-1] if self._ends else 0
        del self._keys[size:], self._figures[size:]

    def end_trial(self) -> None:
        self._ends.append(len(self._keys))

    def take(self, stop: Stop | None = None) -> TrialRecords:
        """The trials that ended since the last call."""
        size = self._ends[-1] if self._ends else 0
        keys = np.array(self._keys[:size], np.int64)
        figures = np.array(self._figures[:size], np.float64)
        ends = np.array(self._ends, np.int64)
        self._keys, self._figures, self._ends = [], [], []
        return TrialRecords(keys, figures, ends, stop)

    def _add_figure(self, name: str, position: int, value: Any) -> bool:
        kind = _PLAIN_KINDS.get(type(value))
        if kind is None:
            if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
                value = value.item()
            if value is None:
                kind, value = FigureKind.NONE, 0
            elif isinstance(value, Enum | str):
                kind, value = FigureKind.LABEL, self.number(_name_of(value))
            elif isinstance(value, Real | Decimal):
                whole = FigureKind.INT if isinstance(value, Integral) else FigureKind.FLOAT
                kind = FigureKind.BOOL if isinstance(value, bool) else whole
            else:
                return False
        try:
            self._figures.append(float(value))
        except OverflowError:
            raise NotAMetric(f"{name!r} is too large to average. Return its logarithm") from None
        self._keys.append(self.number(name) << NAME_SHIFT | position << KIND_BITS | kind)
        return True

    def number(self, label: str) -> int:
        number = self._numbers.get(label)
        if number is None:
            number = self._numbers[label] = len(self.labels)
            self.labels.append(label)
        return number


def _name_of(key: Any) -> str:
    return key if type(key) is str else str(key.name if isinstance(key, Enum) else key)


def _fields_of(value: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return zip(value._fields, value)
    if not isinstance(value, Enum) and (names := field_names(type(value))) is not None:
        return [(name, getattr(value, name)) for name in names]
    return None
