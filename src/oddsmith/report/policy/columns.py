"""A model's variables as the columns of a table, and its values as text or JSON."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.engines.exact.answers import CodedColumn, HiddenPile
from oddsmith.report.text import printable

RowIndices: TypeAlias = NDArray[np.int64]

_LONGEST_SPLIT_LIST, _MOST_SPLIT_FIELDS = 4, 12
_MOST_GROUPS_TO_COUNT = 4_000_000


def value_text(value: Any, inside: bool = False) -> str:
    """As the designer would write it, but a string on its own needs no quotes."""
    match value:
        case Enum():
            return value.name
        case str():
            is_plain = not inside and value and value == value.strip() and value.isprintable()
            return value if is_plain else repr(value)
        case HiddenPile(count, face_up, pool):
            known = f"{value_text(face_up)} and " if face_up else ""
            return f"{known}{count - len(face_up)} unseen of {value_text(pool)}"
        case dict():
            pairs = (f"{value_text(key)}: {value_text(each, True)}" for key, each in value.items())
            return f"{{{', '.join(pairs)}}}"
        case list() | tuple() | set() | frozenset():
            marks = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
            items = ", ".join(value_text(each, True) for each in _items(value))
            return marks[0] + items + "," * (marks == "()" and len(value) == 1) + marks[1]
    return printable(str(value))


def value_json(value: Any) -> Any:
    match value:
        case Enum():
            return value.name
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case HiddenPile():
            return value_json(vars(value))
        case dict():
            return {value_text(key): value_json(each) for key, each in value.items()}
        case list() | tuple() | set() | frozenset():
            return [value_json(each) for each in _items(value)]
    return str(value)


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def column_of(values: Sequence[Any]) -> CodedColumn:
    """With a row for each of `values`. The distinct ones come in ascending order."""
    keys = [_order(value) for value in values]
    distinct = dict(zip(keys, values))
    ranks = {key: rank for rank, key in enumerate(sorted(distinct))}
    return CodedColumn(
        np.array([ranks[key] for key in keys], np.int64), [distinct[k] for k in ranks]
    )


def split(name: str, column: CodedColumn) -> Iterator[tuple[str, CodedColumn]]:
    """Short lists and objects as a column for each part. Parts that never vary are left out."""
    if parts := _parts(name, column.values):
        for part, key in parts.items():
            yield from split(
                part, CodedColumn(column.codes, [value[key] for value in column.values])
            )
    elif len((ordered := column_of(column.values)).values) > 1:
        yield name, CodedColumn(ordered.codes[column.codes], ordered.values)


def determines(codes: RowIndices, others: RowIndices) -> bool:
    """Whether rows that agree in `codes` also agree in `others`."""
    one_of_each = np.zeros(codes.max() + 1, np.int64)
    one_of_each[codes] = others
    return bool((one_of_each[codes] == others).all())


def groups(columns: Sequence[CodedColumn], rows: RowIndices) -> RowIndices:
    """A small number for each of `rows`, the same where they agree in all the columns."""
    keys, span = np.zeros(len(rows), np.int64), 1
    for column in columns:
        keys, span = keys * len(column.values) + column.codes[rows], span * len(column.values)
        if span > min(_MOST_GROUPS_TO_COUNT, 4 * len(rows)):
            distinct, keys = np.unique(keys, return_inverse=True)
            span = len(distinct)
    return keys


def shown(column: CodedColumn, rows: RowIndices, show: Callable[[Any], Any]) -> list[Any]:
    """`show` of each row's value, worked out once for each value that occurs."""
    used, places = np.unique(column.codes[rows], return_inverse=True)
    texts = [show(column.values[code]) for code in used.tolist()]
    return [texts[place] for place in places.tolist()]


def _parts(name: str, values: list[Any]) -> dict[str, Hashable]:
    first = values[0]
    if isinstance(first, list | tuple) and len(first) <= _LONGEST_SPLIT_LIST:
        if all(isinstance(each, list | tuple) and len(each) == len(first) for each in values):
            return {f"{name}[{index}]": index for index in range(len(first))}
    elif (
        isinstance(first, dict)
        and len(first) <= _MOST_SPLIT_FIELDS
        and all(isinstance(each, dict) and each.keys() == first.keys() for each in values)
    ):
        return {_field_name(name, key): key for key in first}
    return {}


def _field_name(owner: str, key: Any) -> str:
    if type(key) is str and key.isidentifier():
        return f"{owner}.{key}"
    return f"{owner}[{value_text(key, inside=True)}]"


def _items(values: Any) -> Any:
    return sorted(values, key=_order) if isinstance(values, set | frozenset) else values


def _order(value: Any) -> tuple[Any, ...]:
    """Sorts values of any types, and tells 1 from True."""
    if is_number(value) and not math.isnan(value):
        return 1, value, type(value) is float
    if isinstance(value, list | tuple):
        return 3, tuple(map(_order, value)), isinstance(value, list)
    return 0 if value is None else 2, value_text(value, inside=True), type(value).__name__
