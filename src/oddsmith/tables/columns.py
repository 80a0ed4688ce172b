"""Parses a column into numbers, inferring its decimal mark and units from all its cells together.

A cell that stays ambiguous is reported as a problem. Where only convention picks the mark, a note
says so.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.tables.cells import (
    COMMON_UNIT,
    Entry,
    RawCell,
    Term,
    Unreadable,
    as_text,
    fold,
    is_missing,
    is_spreadsheet_error,
    terms_of,
)
from oddsmith.tables.table import Table, listed

_MOST_PROBLEMS_SHOWN = 8
_MARKED = re.compile(r"\d[.,]\d")
_NOT_PLAIN = re.compile(r"[^-0-9.\n]|\d{100}")
# Leading zeros and long runs of digits mark a code, which a number would spoil.
_NOT_BARE = re.compile(r"[^-0-9.,\n]|^0\d|^\d{16}", re.MULTILINE)
# A point that cannot be a thousands separator, as in 1.5, 0.125 or 1000.125.
_SURE_POINT = re.compile(r"\.(?!\d{3}$)|^-?0\.|\d{4}\.", re.MULTILINE)


class Fault(Enum):
    MISSING = auto()
    UNREADABLE = auto()
    AMBIGUOUS = auto()
    UNITS = auto()


@dataclass(frozen=True)
class CellProblem:
    fault: Fault
    reason: str


class BadCells(InputError):
    """Also says where the cells are, so that a page can mark them."""

    source: tuple[Path, str | None]  # The file, and its sheet.
    reasons: dict[tuple[int, int], str]  # By the grid's row and column, counted from 0.


@dataclass(frozen=True)
class Notation:
    """How the designer says that a column is written: its decimal mark, units and named values."""

    decimal: str | None = None
    units: Mapping[str, float] = field(default_factory=dict)
    values: Mapping[str, float] = field(default_factory=dict)

    def rate(self, unit: str) -> Fraction | None:
        """What the designer says that the unit is worth."""
        rates = {unit_key(name): rate for name, rate in self.units.items()}
        rate = rates.get(unit_key(unit), rates.get(unit_key(unit).swapcase()))
        return None if rate is None else Fraction(repr(float(rate)))


@dataclass(frozen=True)
class NumberColumn:
    """`values` holds NaN at each index in `problems`."""

    values: list[float]
    problems: dict[int, CellProblem] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)
    has_dice: bool = False
    notes: list[str] = field(default_factory=list)


def read_numbers(table: Table, name: str, notation: Notation | None = None) -> NumberColumn:
    notation = notation or Notation()
    cells = table.cells(name)
    if not notation.values and (plain := _plain_numbers(cells, notation.decimal)) is not None:
        return NumberColumn(plain)
    return _ColumnReader(table, name, notation).read(cells)


def _bare_numbers(table: Table, name: str, decimal: str | None = None) -> list[float] | None:
    """A column that is plainly numbers, with NaN in its empty cells. None for any other."""
    texts = [cell for cell in table.cells(name) if isinstance(cell, str)]
    if _NOT_BARE.search("\n".join(texts)):
        return None
    numbers = read_numbers(table, name, Notation(decimal))
    is_bare = len(numbers.problems) == texts.count("") < len(table.rows)
    return numbers.values if is_bare and not numbers.notes else None


def plain(values: Iterable[float]) -> list[Entry]:
    """Whole numbers as int, and None for NaN."""
    return [
        int(each) if each.is_integer() and abs(each) < 2**53 else each if each == each else None
        for each in values
    ]


def entries(table: Table, name: str, decimal: str | None = None) -> list[Entry]:
    """A column that no rule uses: as numbers if it plainly holds them, or else as text."""
    numbers = _bare_numbers(table, name, decimal)
    return list(table.texts(name)) if numbers is None else plain(numbers)


def is_mostly_words(texts: list[str], numbers: NumberColumn) -> bool:
    """Whether a column is text, as against numbers with some gaps or slips."""
    given = [
        at for at, text in enumerate(texts) if not (is_missing(text) or is_spreadsheet_error(text))
    ]
    faults = {at: numbers.problems[at].fault for at in given if at in numbers.problems}
    words = sum(
        fault == Fault.UNREADABLE or (fault == Fault.UNITS and _is_code(texts[at]))
        for at, fault in faults.items()
    )
    if 2 * words == len(given) > 0:  # As with `Draw a card` beside `2 damage`.
        return all(any(map(str.isalpha, texts[at])) for at in given)
    return 2 * words > len(given) or all(map(is_missing, texts))


def _is_code(text: str) -> bool:
    """True for `2ax`, but not for `2kg`."""
    found = re.fullmatch(r"\d+([A-Za-z]+)", text)
    return found is not None and not COMMON_UNIT.fullmatch(found[1])


def unreadable_cells(
    table: Table, name: str, problems: Mapping[int, CellProblem], remedies: Mapping[Fault, str]
) -> InputError:
    """One error for all of a column's bad cells, so that they can be mended in one go."""
    cells, lines = table.cells(name), []
    for index, problem in list(problems.items())[:_MOST_PROBLEMS_SHOWN]:
        shown = repr(as_text(cells[index])[:60]) if cells[index] != "" else "the cell"
        lines.append(f"{table.place(index, name)}: {shown} {problem.reason}.")
    if len(problems) > len(lines):
        lines.append(f"There are {len(problems) - len(lines):,} more in this column.")
    lines += dict.fromkeys(remedies[problem.fault] for problem in problems.values())
    error, position = BadCells("\n".join(lines)), table.positions[table.header(name)]
    error.source = table.grid.path, table.grid.sheet
    error.reasons = {
        (table.row_numbers[index] - 1, position): problem.reason
        for index, problem in problems.items()
    }
    return error


def decimal_marks(cells: Iterable[RawCell]) -> set[str]:
    """The decimal marks of those cells that can be read only one way."""
    marks: set[str] = set()
    for cell in set(cells):
        if isinstance(cell, str) and _MARKED.search(cell):
            with suppress(Unreadable):
                marks.update(*(term.by_mark for term in terms_of(cell) if len(term.by_mark) == 1))
    return marks


def unit_key(unit: str) -> str:
    """One key for `lb.`, `lbs` and `LB`. The case of `m` and `M` matters."""
    unit = unit.strip().rstrip(".")
    if len(unit) == 1:
        return unit
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()


def _plain_numbers(cells: list[RawCell], decimal: str | None) -> list[float] | None:
    """The fast path, for a column of digits and unmistakable decimal points. None for any other."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    joined = "\n".join(texts)
    if _NOT_PLAIN.search(joined):
        return None
    if "." in joined and (decimal == "," or not (decimal or _SURE_POINT.search(joined))):
        return None
    try:
        return list(map(float, cells))
    except ValueError:
        return None


class _ColumnReader:
    """Two passes over the distinct cells: each is parsed alone, and then resolved in the column's
    context.
    """

    def __init__(self, table: Table, name: str, notation: Notation) -> None:
        self.table, self.name, self.notation = table, name, notation
        self.stated_rate = cache(notation.rate)
        self.named = {fold(text): float(value) for text, value in notation.values.items()}
        self.terms: dict[RawCell, list[Term]] = {}
        self.assumed: dict[str, Fraction] = {}

    def read(self, cells: list[RawCell]) -> NumberColumn:
        readings: dict[RawCell, float | CellProblem] = {}
        for cell in dict.fromkeys(cells):
            if (reading := self._read_alone(cell)) is not None:
                readings[cell] = reading
        readings.update((cell, self._in_context(cell)) for cell in self.terms)
        values, problems = [], {}
        for index, cell in enumerate(cells):
            if isinstance(reading := readings[cell], CellProblem):
                problems[index] = reading
                reading = float("nan")
            values.append(reading)
        notes = [
            f"{self.table.grid}, column {self.name!r}: {cell!r} was read as {float(amount):.15g}, "
            "with a point as the decimal mark."
            for cell, amount in list(self.assumed.items())[:1]
        ]
        return NumberColumn(values, problems, list(self.units.values()), self.has_dice, notes)

    def _read_alone(self, cell: RawCell) -> float | CellProblem | None:
        """The cell's value or problem, if it needs no context. Otherwise its terms are stored for
        later.
        """
        if cell == "" and self.table.grid.may_hide_errors:
            return CellProblem(Fault.UNREADABLE, "is empty, or holds a formula that has no result")
        if self.named and fold(as_text(cell)) in self.named:
            return self.named[fold(as_text(cell))]
        if is_missing(cell):
            return CellProblem(Fault.MISSING, "gives no value" if cell else "is empty")
        if isinstance(cell, float):
            self.terms[cell] = [Term(dict.fromkeys(".,", Fraction(cell)), "")]
            return None
        try:
            self.terms[cell] = terms_of(cell)
        except Unreadable as why:
            return CellProblem(Fault.UNREADABLE, str(why))
        return None

    @cached_property
    def has_dice(self) -> bool:
        return any(terms[0].is_dice for terms in self.terms.values())

    @cached_property
    def units(self) -> dict[str, str]:
        """The column's units by their keys, "" for none. Beside dice, a word is a mere label."""
        return {
            unit_key(term.unit): term.unit
            for terms in self.terms.values()
            for term in terms
            if (term.unit or any(term.by_mark.values())) and not self._is_label(term.unit)
        }

    def _is_label(self, unit: str) -> bool:
        return self.has_dice and not self.notation.units and (not unit or len(unit) > 2)

    @cached_property
    def mark(self) -> tuple[str | None, bool]:
        """The decimal mark or None, and whether it is only assumed.

        The evidence is, in order: the designer's setting, this column, and the rest of the file.
        """
        if self.notation.decimal:
            return self.notation.decimal, False
        if own := decimal_marks(self.terms):
            return own.pop() if len(own) == 1 else None, False
        others = decimal_marks(cell for row in self.table.grid.rows for cell in row)
        # Semicolons suggest a locale with decimal commas, so a point cannot be assumed.
        if self.table.grid.delimiter == ";":
            return others.pop() if len(others) == 1 else None, False
        return None if "," in others else ".", not others

    def _in_context(self, cell: RawCell) -> float | CellProblem:
        total = Fraction(0)
        for term in self.terms[cell]:
            amount = self._amount(as_text(cell), term)
            if isinstance(amount, CellProblem):
                return amount
            rate = self._rate(term)
            if isinstance(rate, CellProblem):
                return rate
            total += amount * rate
        return float(total)

    def _amount(self, cell: str, term: Term) -> Fraction | CellProblem:
        stated = self.notation.decimal
        if stated and stated not in term.by_mark:
            return CellProblem(
                Fault.UNREADABLE, f"is no number with {stated!r} as the decimal mark"
            )
        if not term.is_ambiguous:
            return next(iter(term.by_mark.values()))
        mark, by_custom = self.mark
        if mark is None:
            low, high = sorted(f"{float(amount):.15g}" for amount in term.by_mark.values())
            return CellProblem(Fault.AMBIGUOUS, f"could be {low} or {high}")
        if by_custom and re.search(r",|\.\d\d0", cell):
            self.assumed[cell] = term.by_mark[mark]
        return term.by_mark[mark]

    def _rate(self, term: Term) -> Fraction | CellProblem:
        """What the term's unit is worth. Mixed units are a problem unless the designer gives their
        rates.
        """
        key = unit_key(term.unit)
        if (rate := self.stated_rate(term.unit)) is not None:
            return rate
        if not key or self._is_label(term.unit):
            return Fraction(1)
        if self.notation.units:
            return CellProblem(
                Fault.UNITS, f"is in {term.unit}, which is not among the column's units"
            )
        if len(self.units) > 1 or self.has_dice:
            others = [unit or "bare numbers" for each, unit in self.units.items() if each != key]
            return CellProblem(Fault.UNITS, f"is in {term.unit}, beside {listed(others) or 'dice'}")
        return Fraction(1, 100) if key == "%" else Fraction(1)
