"""Reads the rows that are no items: headers, the types or units under them, and comments."""

import re
from collections import Counter
from collections.abc import Sequence

from oddsmith.tables.cells import (
    COMMON_UNIT,
    as_text,
    fold,
    is_missing,
    is_spreadsheet_error,
    printable,
)
from oddsmith.tables.grid import CellRow

_TYPE = re.compile(
    r"(u?int(eger)?\d*|float\d*|double|long|short|byte|number|numeric|decimal|real|bool(ean)?"
    r"|str(ing)?|text|char|enum|date(time)?|(list|array|map|dict)\W.*)(\[\]|\?|array)?",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\(\D+\)|\[\D+\]")
# A rank such as `#1` and a colour also start with the mark.
_COMMENT = re.compile(r"//|#(?!\d+\b|[0-9a-fA-F]{6}$)")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_ROWS_COMPARED, _MOST_TIERS = 20, 3


def header_texts(rows: Sequence[CellRow], index: int) -> list[str]:
    """Each column's header, or "". Groups above tell `Damage Max` from `Range Max`."""
    headers = [_tidied(cell) for cell in rows[index]]
    counts = Counter(map(fold, headers))
    if any(header and counts[fold(header)] > 1 for header in headers):
        full = [
            " ".join([*groups, header]) if header else ""
            for groups, header in zip(_groups(rows, index), headers)
        ]
        distinct = Counter(map(fold, full))
        headers = [
            long if counts[fold(short)] > 1 and distinct[fold(long)] == 1 else short
            for short, long in zip(headers, full)
        ]
    if headers and not headers[0] and "name" not in counts and _has_names(rows[index + 1 :]):
        headers[0] = "name"  # The corner above the items' names is often left empty.
    return headers


def is_an_item(row: CellRow, below: Sequence[CellRow]) -> bool:
    """Whether what looks most like a header has numbers over all the numbers.

    Numbers that only rise or fall may well be headers, as levels are.
    """
    texts = [as_text(cell) for at, cell in enumerate(row) if _holds_numbers(below, at)]
    if not all(_NUMBER.fullmatch(text) or is_missing(text) for text in texts):
        return False
    numbers = [float(text) for text in texts if not is_missing(text)]
    return sorted(numbers) not in (numbers, numbers[::-1])


def _tidied(cell: str | float) -> str:
    return " ".join(printable(as_text(cell)).replace("\ufeff", "").split())


def _groups(rows: Sequence[CellRow], index: int) -> list[list[str]]:
    """The labels over each column, from the top. One reaches right, to the next of its tier."""
    first = index
    while first > max(index - _MOST_TIERS, 0) and any(rows[first - 1][1:]):
        first -= 1
    groups, labels = [], [""] * (index - first)
    for at in range(len(rows[index])):
        for tier, row in enumerate(rows[first:index]):
            if at < len(row) and (label := _tidied(row[at])):
                labels[tier:] = [label] + [""] * (len(labels) - tier - 1)
        groups.append([label for label in labels if label])
    return groups


def _has_names(rows: Sequence[CellRow]) -> bool:
    """Whether the first column has a different word for nearly each of these rows."""
    items = [row for row in rows[: 5 * _ROWS_COMPARED] if len(row) - row.count("") > 2]
    names = {row[0] for row in items if any(map(str.isalpha, as_text(row[0])))}
    return len(names) > 0.8 * len(items)


def is_comment(row: CellRow) -> bool:
    first = row[0] if row else ""
    return (
        isinstance(first, str) and bool(_COMMENT.match(first)) and not is_spreadsheet_error(first)
    )


def describes_columns(row: CellRow, below: Sequence[CellRow]) -> bool:
    """Whether a row under the header gives types or units, as `string,int` and `,kg,%` do."""
    given = {at: as_text(cell) for at, cell in enumerate(row) if not is_missing(cell)}
    if len(given) > 1 and all(map(_TYPE.fullmatch, given.values())):
        return True
    over_numbers = [text for at, text in given.items() if _holds_numbers(below, at)]
    if not over_numbers or any(
        re.search(r"\d", t) and not _TYPE.fullmatch(t) for t in over_numbers
    ):
        return False
    others = [text for at, text in given.items() if not _holds_numbers(below, at)]
    return all(text.lower().strip("():") in ("unit", "units") for text in others) or all(
        _TYPE.fullmatch(text)
        or _BRACKETED.fullmatch(text)
        or COMMON_UNIT.fullmatch(text.rstrip("."))
        for text in over_numbers
    )


def _holds_numbers(rows: Sequence[CellRow], at: int) -> bool:
    texts = [as_text(row[at]) for row in rows[:_ROWS_COMPARED] if at < len(row) and row[at] != ""]
    return 2 * sum(bool(re.fullmatch(r"[-+]?[\d.,]+", text)) for text in texts) > len(texts)
