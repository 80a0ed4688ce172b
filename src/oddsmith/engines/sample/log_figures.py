"""Figures that are read off each trial's log, such as `day(level>=10)` and `gold(day=7)`.

Each becomes a metric of that name, so whatever takes a metric takes these.
"""

import math
import operator
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.metrics.logs import ENTRY, TIME_FIELDS, is_flow, time_fields
from oddsmith.engines.sample.log_misses import Misses
from oddsmith.engines.sample.log_tables import PLAIN_LISTS, LogColumn, LogTable, at_rows
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import fold

WHEN, REACHED = "when", "reached"
_LONGEST = 500
_FIGURE = re.compile(r"\s*([^()<>=\[\]]*[^()<>=\[\]\s.])\s*\((.+)\)\s*", re.DOTALL)
_TEST = re.compile(r"([^<>=!≤≥]+)(?:(>=|<=|==|!=|[<>=≤≥])([^<>=!≤≥]+))?")
_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d[\d_]*|(?=\.\d))(\.\d*)?([eE][-+]?\d{1,3})?")
_SIGNS = {
    **{">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le},
    **{">": operator.gt, "<": operator.lt, "=": operator.eq, "==": operator.eq, "!=": operator.ne},
}


@dataclass(frozen=True)
class Comparison:
    field: str
    sign: str
    text: str

    @property
    def number(self) -> float | None:
        if _NUMBER.fullmatch(self.text):
            return float(self.text.replace(",", "").replace("_", ""))
        return {"true": 1.0, "false": 0.0}.get(self.text.casefold())

    def holds(self, table: LogTable, name: str, order: Sequence[str] = ()) -> Flags:
        """For each row. `name` is the field as the table has it, and `order` ranks its words."""
        column, values = table.columns.get(name), _values(table, name)
        wanted = self.number
        if column and column.labels and self.sign not in ("=", "==", "!="):
            if not order:
                raise InputError(
                    f"{self.field} holds words, whose order is not known here. Write "
                    f"{self.field}={self.text}."
                )
            rungs = {word.casefold(): float(at) for at, word in enumerate(order)}
            # A word that the order lacks is rare, and so taken to lie above the rest.
            wanted = rungs.setdefault(self.text.casefold(), float(len(order)))
            heights = np.array([rungs.get(each.casefold(), np.nan) for each in column.labels])
            values = at_rows(heights, np.nan_to_num(values, nan=-1).astype(np.int64))
        elif column and column.labels:
            folded = [each.casefold() for each in column.labels]
            values = np.where(np.isnan(values), np.nan, _among(values, folded, self.text))
            wanted = 1.0
        elif not column or not column.kinds:
            wanted = math.nan if wanted is None else wanted
        elif wanted is None:
            raise InputError(f"{self.field} holds numbers, and {self.text!r} is not one.")
        elif self.sign == "=" and column.kinds != {FigureKind.BOOL} and not _is_time(name):
            raise InputError(
                f"{self.field} may jump past {self.text} from one entry to the next. Write "
                f"{self.field}>={self.text} or {self.field}<={self.text}, or == for just that."
            )
        found: Flags = _SIGNS[self.sign](values, wanted) & ~np.isnan(values)
        return found


Condition = tuple[Comparison, ...]  # All must hold, at one entry.


@dataclass(frozen=True)
class LogFigure:
    """The `field` at the first entry that meets the condition, or as last logged by a time."""

    field: str
    condition: Condition

    @property
    def names(self) -> list[str]:
        """The fields that it reads."""
        own = [self.field] * (self.field not in (WHEN, REACHED))
        return [*own, *(each.field for each in self.condition)]

    @property
    def time(self) -> float | None:
        """If its condition is a time, as in `day=7`."""
        first, *rest = self.condition
        is_time = first.sign == "=" and _is_time(first.field.rpartition(".")[2])
        return first.number if is_time and not rest else None

    def measure(self, tables: Mapping[str, LogTable], trials: int) -> tuple[LogColumn, int]:
        """A value for each trial, and how many logs ended before the time."""
        prefix = self._log_among(tables)
        table = tables.get(prefix) or LogTable(np.zeros(trials, np.int64))
        name, ended = _own_name(self.field, table, prefix), 0
        if self.time is None or name == REACHED:
            rows = first_rows(self.condition, table, prefix)
        else:
            times = _values(table, _own_name(self.condition[0].field, table, prefix))
            is_known = ~np.isnan(_values(table, name)) | (name == WHEN)
            rows = table.last((times <= self.time) & is_known)
            ended = int(np.count_nonzero((table.last(times >= self.time) < 0) & (rows >= 0)))
        if name == REACHED:
            return LogColumn((rows >= 0).astype(float), {FigureKind.BOOL}), 0
        if name == WHEN:
            name = next(iter(time_fields(table.columns)), ENTRY)
        values, column = at_rows(_values(table, name), rows), table.columns.get(name)
        if self.time is not None and is_flow(name):  # What flowed at just that time.
            values = table.sums(_values(table, name) * (times == self.time))
        if column is None:
            return LogColumn(values, {FigureKind.INT}), ended
        return LogColumn(values, column.kinds, column.labels), ended

    def misses(self, tables: Mapping[str, LogTable], missed: Flags) -> Misses:
        prefix = self._log_among(tables)
        table = tables.get(prefix) or LogTable(np.zeros(len(missed), np.int64))
        clocks = [it for it in time_fields(table.columns) if not table.columns[it].labels]
        rising = (it for it in clocks if not (table.changes(table.values(it)) < 0).any())
        found = Misses.of(table, _values(table, next(rising, ENTRY)), missed)
        for test in self.condition:
            if column := table.columns.get(_own_name(test.field, table, prefix)):
                found.words |= {(test.field, word) for word in column.labels}
        return found

    def _log_among(self, tables: Mapping[str, LogTable]) -> str:
        def known(prefix: str) -> int:
            return sum(
                _own_name(it, tables[prefix], prefix) in tables[prefix].columns for it in self.names
            )

        logs = [each for each in tables if each != PLAIN_LISTS and known(each)] or list(tables)
        best = [each for each in logs if known(each) == max(map(known, logs))]
        if len(best) > 1 and known(best[0]) == len(self.names):
            field = self.condition[0].field
            raise InputError(f"Several logs have {field}. Name one, as in {best[0]}{field}.")
        return best[0] if best and known(best[0]) == len(self.names) else self._partly(best, tables)

    def _partly(self, logs: list[str], tables: Mapping[str, LogTable]) -> str:
        """A field may be absent from a few trials. A log of that name is then still the one."""
        named = {each.rpartition(".")[0] + "." for each in self.names}
        return next((each for each in logs if each in named), logs[0] if len(tables) == 1 else "?")


def is_log_figure(name: str) -> bool:
    """`damage (hp)` is only a metric's name."""
    if len(name) > _LONGEST or not (parts := _FIGURE.fullmatch(name)):
        return False
    return parts[1] in (WHEN, REACHED, *TIME_FIELDS) or bool(set(parts[2]) & set("<>=≤≥"))


def figures_among(names: Iterable[str]) -> tuple[str, ...]:
    """Those to read off logs, for names of metrics or of outcomes, as in `rank(day=7)[Gold]`."""
    wholes = (name.rpartition("[")[0] if name.endswith("]") else name for name in names)
    return tuple(dict.fromkeys(filter(is_log_figure, wholes)))


def needs_milestone(name: str) -> bool:
    """Whether it has a value only for the trials that reach a milestone."""
    figure = read_figure(name) if is_log_figure(name) else None
    return figure is not None and figure.time is None and figure.field != REACHED


@cache
def read_figure(name: str) -> LogFigure:
    if not is_log_figure(name) or not (parts := _FIGURE.fullmatch(name)):
        raise InputError(
            f'Cannot read the figure {name[:80]!r}. Write it as in "day(level>=10)", '
            '"reached(level>=10)" or "gold(day=7)".'
        )
    return LogFigure(parts[1], read_condition(parts[2]))


def read_condition(text: str) -> Condition:
    """Such as `gold>=1000`, `rank=Gold and day<=7`, or the name of a field that becomes true."""
    found = []
    for part in re.split(r"\sand\s", text[: _LONGEST + 1]):
        test = _TEST.fullmatch(part.strip())
        if not test or len(text) > _LONGEST or (test[2] and not test[3].strip()):
            raise InputError(
                f'Cannot read the milestone {text[:80]!r}. Write it as in "gold>=1000", '
                '"rank=Gold" or "level>=10 and gold>=500", with quotes around it in a shell.'
            )
        value = (test[3] or "0").strip().strip("'\"")
        found.append(Comparison(test[1].strip(), test[2] or "!=", value))
    return tuple(found)


def first_rows(
    condition: Condition,
    table: LogTable,
    prefix: str,
    orders: Mapping[str, Sequence[str]] | None = None,
) -> Words:
    """`orders` ranks the words of some fields."""
    names = [_own_name(each.field, table, prefix) for each in condition]
    tests = [
        it.holds(table, name, (orders or {}).get(name, ())) for it, name in zip(condition, names)
    ]
    return table.first(np.logical_and.reduce(tests))


def field_names(tables: Mapping[str, LogTable]) -> set[str]:
    """By which a figure may call them: with their log's name, or without."""
    return {
        start + name
        for prefix, table in tables.items()
        for name in table.columns
        for start in ("", prefix.removesuffix(PLAIN_LISTS))
    }


def check_fields(text: str, names: Iterable[str], known: Collection[str]) -> None:
    """A typo must not pass for a milestone that nobody reaches."""
    if not known:
        raise InputError(
            f"{text} is read from a log, and the model returns none. Return a list of records, "
            'such as {"day": day, "gold": gold} for each day.'
        )
    for name in names:
        if name != ENTRY and fold(name) not in map(fold, known):
            hint = suggestion(name, sorted(known))
            raise InputError(f"{text}: no entry of the log has a field {name!r}. {hint}")


def _own_name(name: str, table: LogTable, prefix: str) -> str:
    """As the table spells it, which a spreadsheet's header may not."""
    name = name.removeprefix(prefix)
    if name in table.columns or name in (WHEN, REACHED):
        return name
    return next((each for each in table.columns if fold(each) == fold(name)), name)


def _values(table: LogTable, name: str) -> Floats:
    if name == ENTRY and name not in table.columns:
        return table.entry_numbers()
    return np.nan_to_num(table.values(name)) if is_flow(name) else table.values(name)


def _is_time(name: str) -> bool:
    return name.casefold() in (ENTRY, *TIME_FIELDS)


def _among(codes: Floats, folded: list[str], text: str) -> Flags:
    return np.isin(codes, [at for at, each in enumerate(folded) if each == text.casefold()])
