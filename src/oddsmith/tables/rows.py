"""Recognises rows that are no items: comments, and the types or units under a header."""

import re
from collections.abc import Sequence

from oddsmith.tables.cells import COMMON_UNIT, as_text, is_missing, is_spreadsheet_error
from oddsmith.tables.grid import CellRow

_TYPE = re.compile(
    r"(u?int(eger)?\d*|float\d*|double|long|short|byte|number|numeric|decimal|real|bool(ean)?"
    r"|str(ing)?|text|char|enum|date(time)?|(list|array|map|dict)\W.*)(\[\]|\?|array)?",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\(\D+\)|\[\D+\]")
# A rank such as `#1` and a colour also start with the mark.
_COMMENT = re.compile(r"//|#(?!\d+\b|[0-9a-fA-F]{6}$)")
_ROWS_COMPARED = 20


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
