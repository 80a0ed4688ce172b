"""Flattens what a model returns into records of metrics: see `contract.TrialRecords`.

A dict or a dataclass gives a metric for each field, with dots for nesting, and a list gives a
series. A list of records, which is a log, gives a series for each field.
"""

from collections import deque
from enum import Enum
from typing import Any

import numpy as np

from oddsmith.compiler.contract import ENTRY_MARK, KIND_BITS, NAME_SHIFT, FigureKind
from oddsmith.compiler.runtime.primitives import (
    by_type,
    declared_fields,
    has_method,
    raw,
    record,
    record_keys,
    to_float,
    word_of,
)

_NONE, _BOOL, _INT, _FLOAT, _LABEL = (int(kind) for kind in FigureKind)


def trial() -> None:
    """Lends its name to the function that runs one trial."""


@by_type
def report(result: Any) -> None:
    if type(result) is tuple:
        position = 0
        for value in result:
            report_field(str(position), value)
            position += 1  # noqa: SIM113
    elif _has_fields(result):
        _report_fields("", result, 0, _outside_log)
    elif isinstance(result, list):
        for position, entry in enumerate(result, 1):
            _report_item("value", "", position, entry)
    else:
        report_field("value", result)


def _has_fields(value: Any) -> bool:
    return isinstance(value, dict) or declared_fields(value) is not None


def _report_fields(prefix: str, value: Any, position: int, report: Any) -> None:
    if not isinstance(value, dict):
        for name in declared_fields(value):
            report(prefix + name, position, getattr(value, name))
    elif record_keys(value) is not None:
        for name in record_keys(value):
            report(prefix + name, position, value[name])
    else:
        for key, held in value.items():
            report(prefix + _name_of(key) if prefix else _name_of(key), position, held)


@by_type
def _name_of(key: Any) -> str:
    return str(key.name if isinstance(key, Enum) else key)


@by_type
def _outside_log(name: str, _: int, value: Any) -> None:
    if _has_fields(value):
        _report_fields(name + ".", value, 0, _outside_log)
    elif isinstance(value, list | tuple | deque | np.ndarray):
        for position, item in enumerate(value, 1):
            _report_item(name, name + ".", position, item)
    else:
        _report_figure(name, 0, value)


def report_field(name: str, value: Any) -> None:
    _outside_log(name, 0, value)


@by_type
def _report_item(name: str, prefix: str, position: int, item: Any) -> None:
    if _has_fields(item):
        _report_figure(prefix + ENTRY_MARK, position, True)
        _report_fields(prefix, item, position, _inside_log)
    else:
        _report_figure(name, position, item)


@by_type
def _inside_log(name: str, position: int, value: Any) -> None:
    if _has_fields(value):
        _report_fields(name + ".", value, position, _inside_log)
    elif isinstance(value, list | tuple | deque | np.ndarray):
        for index, item in enumerate(value):
            _inside_log(name + "." + str(index), position, item)
    else:
        _report_figure(name, position, value)


@by_type
def _report_figure(name: str, position: int, value: Any) -> None:
    key = raw("or", raw("shl", word_of(name), NAME_SHIFT), raw("shl", position, KIND_BITS))
    if has_method(value, "_as_number"):
        _report_figure(name, position, value._as_number())
    elif value is None:
        record(key + _NONE, 0.0)
    elif isinstance(value, Enum | str):
        text = _name_of(value)
        record(key + _LABEL, to_float(word_of(text)))
    elif isinstance(value, int | float):
        kind = _BOOL if isinstance(value, bool) else _INT if isinstance(value, int) else _FLOAT
        record(key + kind, to_float(value))
    elif has_method(value, "_continuous"):
        value._continuous()
    else:
        raise TypeError
