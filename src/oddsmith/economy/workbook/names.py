"""Makes unique names for cells and sheets that every spreadsheet program accepts."""

import re
from itertools import count

# Names that would be read as a cell reference (A1 or R1C1), a truth value or a number.
_RESERVED = re.compile(r"[a-z]{1,3}\d+|(r\d*)?(c\d*)?|[rc]\d.*|(true|false).*|\d.*", re.IGNORECASE)
_LONGEST_SHEET_NAME = 31


class DefinedNames:
    def __init__(self, *fixed_sheets: str) -> None:
        self._cells: set[str] = set()
        self._sheets = {"history", *map(str.casefold, fixed_sheets)}  # Excel keeps "History".

    def cell(self, name_hint: str) -> str:
        letters = (each if each.isalpha() or each in "0123456789" else " " for each in name_hint)
        name = "_".join("".join(letters).split())
        return _unused(f"v_{name}" if _RESERVED.fullmatch(name) else name, self._cells, 200)

    def sheet(self, name_hint: str) -> str:
        name = re.sub(r"[\[\]:*?/\\'\"!\x00-\x1f]", "_", name_hint).strip()
        return _unused(name, self._sheets, _LONGEST_SHEET_NAME)


def _unused(name_hint: str, taken: set[str], longest: int) -> str:
    name, numbers = name_hint[:longest], count(2)
    while name.casefold() in taken:
        ending = f"_{next(numbers)}"
        name = name_hint[: longest - len(ending)] + ending
    taken.add(name.casefold())
    return name
