"""Writes a first economy file for a table, for `economy init`.

The key, the factors, their units and the price column are guessed from the headers and the cells.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from oddsmith.economy.curves import normalised
from oddsmith.economy.sources import toml_key, toml_text
from oddsmith.engines.arrays import Floats
from oddsmith.errors import InputError
from oddsmith.tables.cells import TRUTHS, as_text
from oddsmith.tables.columns import (
    Fault,
    Notation,
    is_mostly_words,
    read_numbers,
    unit_key,
    unreadable_cells,
)
from oddsmith.tables.headers import name_column, only_numbers_the_rows, words_of
from oddsmith.tables.table import Table, listed

_KNOWN_UNITS: list[dict[str, float]] = [
    {"PP": 10, "GP": 1, "EP": 0.5, "SP": 0.1, "CP": 0.01},
    {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hr": 3600, "d": 86400},
    {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800},
    {"kg": 1, "g": 0.001},
    {"lb": 1, "oz": 0.0625},
    {"k": 1000, "M": 1_000_000, "B": 1_000_000_000},
]
_PRICE = re.compile(r"(((build|buy|base|gold|mana|shop) ?)?(cost|price)|base ?value)( ?\(.*\))?")
_MULTIPLIER = re.compile(r"[x×] ?(\d+(\.\d+)?)", re.IGNORECASE)
_LESS_IS_BETTER = re.compile(r"\b(weight|space|slots?|cooldown|reload|delay|upkeep|recoil|cost)\b")
_NO_FACTOR, _NOT_YET, _AS_ZERO = "# Not priced by ", "# Not used yet: ", "# Counted as 0: "
_WIDE = 1000  # Past this ratio of most to least, a column starts on a log scale.


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """A column that is mostly numbers."""

    header: str
    values: Floats  # NaN in the bad rows.
    units: dict[str, float]
    trouble: str = ""
    bad_rows: list[int] = field(default_factory=list)
    named: dict[str, float] = field(default_factory=dict)  # Cells such as `x2`.
    has_only_gaps: bool = False  # Whether its bad cells are all empty ones.
    is_filled: bool = False  # Whether its empty cells count as 0.

    @property
    def is_wide(self) -> bool:
        return bool(0 < _WIDE * np.nanmin(self.values) < np.nanmax(self.values))


def starter_text(table: Table, source: str) -> str:
    """`source` is the table's path as the economy file should give it."""
    key = name_column(table)
    has_nameless = "" in table.texts(key)
    table = table.only([index for index, name in enumerate(table.texts(key)) if name])
    found = {header: _candidate(table, header) for header in table.headers if header != key}
    if stubs := _stubs(table.texts(key), found.values()):
        table = table.only([at for at, name in enumerate(table.texts(key)) if name not in stubs])
        found = {header: _candidate(table, header) for header in found}
    candidates = [each for each in found.values() if isinstance(each, NumericColumn)]
    price = next((each for each in candidates if _PRICE.fullmatch(words_of(each.header))), None)
    candidates = [each for each in candidates if each is not price]
    unwanted = _unwanted(table, candidates, has_price=price is not None)
    candidates = _with_gaps_filled([each for each in candidates if each.header not in unwanted])
    if not candidates:
        raise InputError(
            f"{table.grid} has no column of numbers that differ, to work a price out from. "
            f"Its columns are {listed(table.headers, 12)}. Add one, such as damage."
        )
    # Items are left out only if no column can be read for them all.
    factors = [each for each in candidates if not each.bad_rows]
    factors = factors or [min(candidates, key=lambda each: len(each.bad_rows))]
    name = f"tables.{toml_key(table.grid.path.stem)}"
    low, high, step = _price_range(price)
    lines = [
        "# Prices for a table's items. Change what you like, then run `oddsmith economy` on it.",
        "",
        "[variables]",
        f"price_min = {low}",
        f"price_max = {high}",
        "",
        f"[{name}]",
        f"source = {toml_text(source)}",
        *([f"sheet = {toml_text(table.grid.sheet)}"] if table.grid.sheet else []),
        f"key = {toml_text(key)}",
    ]
    names = table.texts(key)
    skipped = [names[row] for row in factors[0].bad_rows] + stubs + [""] * has_nameless
    lines += [f"# Left out: {listed(map(repr, stubs))}, with most numbers missing."] * bool(stubs)
    lines += [f"# Left out: {factors[0].trouble}"] * bool(factors[0].bad_rows)
    lines += ["# Left out: the rows that have no name."] * has_nameless
    if skipped:
        lines.append(f"skip = [{', '.join(map(toml_text, dict.fromkeys(skipped)))}]")
    fitted = _fit_factors(price, factors) if price else []
    for each in [*candidates, *([price] if price else [])]:
        is_used = each in factors or (each is price and bool(fitted))
        lines += _column_settings(each, is_used)
    if filled := [repr(each.header) for each in factors if each.is_filled]:
        lines.append(f"{_AS_ZERO}the empty cells of {listed(filled, 20)}.")
    derived = "suggested_price" if price or table.find("price") else "price"
    lines += [
        "",
        f"[{name}.derive.{derived}]",
        'range = ["price_min", "price_max"]',
        f"round = {step}",
        "# income_per_hour = 500   # shows each price as play time",
        '# A factor can also take scale = "log" or "rank", invert = true where less is better,',
        "# and a curve, such as curve = { spline = [[0, 0], [0.5, 0.7], [1, 1]] }.",
        "factors = [",
        *(f"  {'# ' * (each not in factors)}{_factor(each, 'weight = 1')}," for each in candidates),
        "]",
    ]
    reasons = {header: each for header, each in found.items() if isinstance(each, str)} | unwanted
    for reason in dict.fromkeys(reasons.values()):
        unused = [repr(header) for header, each in reasons.items() if each == reason]
        lines.append(f"{_NO_FACTOR}{listed(unused, 20)}: {reason}.")
    if price and fitted:
        lines += [
            "",
            "# Fits a cost curve to the prices that the table has, and lists those far from it.",
            f"[{name}.fit.{toml_key(price.header)}]",
            "factors = [",
            *(f"  {_factor(each)}," for each in fitted),
            "]",
        ]
    return "\n".join(lines) + "\n"


def omissions(text: str) -> list[str]:
    """What a starter's comments say was left out, and why."""
    marks = _NO_FACTOR, _NOT_YET, _AS_ZERO, "# Left out: "
    return [line.removeprefix("# ") for line in text.splitlines() if line.startswith(marks)]


def _unwanted(table: Table, columns: list[NumericColumn], has_price: bool) -> dict[str, str]:
    """The columns of numbers that make poor factors, each with why. Some are always left."""

    def with_word(word: str) -> list[str]:
        return [each.header for each in columns if word in words_of(each.header).split()]

    # A mana cost is a drawback of an item that has a price. A cost in each resource is its price.
    costs = with_word("cost") if len(with_word("cost")) > 1 and not has_price else []
    reasons = dict.fromkeys([*with_word("price"), *costs], "a price, or part of one")
    flags = [each.header for each in columns if _is_yes_or_no(table.texts(each.header))]
    if 2 * len(flags) > len(columns) - len(reasons) > len(flags):
        reasons |= dict.fromkeys(flags, "yes or no, and so many would outweigh the numbers")
    return reasons if len(reasons) < len(columns) else {}


def _is_yes_or_no(texts: list[str]) -> bool:
    return all(text.lower() in TRUTHS for text in texts if text)


def _with_gaps_filled(columns: list[NumericColumn]) -> list[NumericColumn]:
    """Where nearly every column has gaps, an empty cell is how the table says "none"."""
    whole = sum(not each.bad_rows for each in columns)
    if sum(each.has_only_gaps for each in columns) <= 3 * max(whole, 1):
        return columns
    return [
        replace(each, values=np.nan_to_num(each.values), bad_rows=[], is_filled=True)
        if each.has_only_gaps and len(each.bad_rows) <= len(each.values) / 4
        else each
        for each in columns
    ]


def _stubs(names: list[str], found: Iterable[NumericColumn | str]) -> list[str]:
    """The few items that lack most of the numbers which nearly all the others have."""
    few = len(names) / 10
    columns = [c for c in found if isinstance(c, NumericColumn) and len(c.bad_rows) <= few]
    gaps = Counter(row for column in columns for row in column.bad_rows)
    return [names[row] for row, count in gaps.items() if count > max(len(columns) / 2, 2)]


def _column_settings(column: NumericColumn, is_used: bool) -> list[str]:
    stem, lines = f"columns.{toml_key(column.header)}", []
    if column.units:
        units = ", ".join(f"{toml_key(unit)} = {rate}" for unit, rate in column.units.items())
        lines.append(f"{'# ' * (not is_used)}{stem}.units = {{ {units} }}")
    if column.named:
        named = ", ".join(f"{toml_key(text)} = {it:g}" for text, it in column.named.items())
        lines.append(f"{'# ' * (not is_used)}{stem}.values = {{ {named} }}")
    if column.is_filled:
        lines.append(f"{stem}.missing = 0")
    if column.bad_rows and not is_used:
        lines.append(f"{_NOT_YET}{column.trouble}")
        lines.append(f'# {stem}.missing = "skip"   # or a number, to stand in for an empty cell')
    return lines


def _fit_factors(price: NumericColumn, factors: list[NumericColumn]) -> list[NumericColumn]:
    """A linearly independent subset of the factors, or none if too few items have a price."""
    kept = np.isfinite(factors[0].values)
    if not np.isfinite(price.values[kept]).all() or not np.ptp(price.values[kept]):
        return []
    chosen, design = [], [np.ones(kept.sum())]
    for each in factors:
        values = np.log(each.values[kept]) if each.is_wide else each.values[kept]
        shares = normalised(values, values.min(), values.max())
        if np.linalg.matrix_rank([*design, shares], tol=1e-9) > len(design):
            chosen.append(each)
            design.append(shares)
    return chosen if kept.sum() > len(design) + 1 else []


def _candidate(table: Table, header: str) -> NumericColumn | str:
    """The column as numbers, or why it is no factor."""
    if header in table.repeated:
        return "two columns have that header"
    if only_numbers_the_rows(table, header):
        return "an id, a row number or a sort key"
    times = {text: _MULTIPLIER.fullmatch(text) for text in table.texts(header) if text}
    named = {text: float(it[1]) for text, it in times.items() if it} if all(times.values()) else {}
    numbers, units = read_numbers(table, header, Notation(values=named)), {}
    if any(problem.fault == Fault.UNITS for problem in numbers.problems.values()):
        units = known_rates([unit for unit in numbers.units if unit])
        numbers = read_numbers(table, header, Notation(units=units))
    values, problems = np.array(numbers.values), numbers.problems
    known = values[np.isfinite(values)]
    unsure = {i: each for i, each in problems.items() if each.fault == Fault.AMBIGUOUS}
    if not any(table.texts(header)):
        return "empty"
    if is_mostly_words(table.texts(header), numbers):
        return "words or codes"
    if unsure:
        remedy = "Write those numbers without a thousands mark, or with one more decimal."
        raise unreadable_cells(table, header, unsure, {Fault.AMBIGUOUS: remedy})
    if len(known) < len(table.rows) / 2:
        is_ticked = _is_yes_or_no(table.texts(header))
        return (
            "a tick that few items have" if is_ticked else "most cells are empty, or cannot be read"
        )
    if not np.ptp(known):
        return "the same for every item"
    if not problems:
        return NumericColumn(header, values, units, named=named)
    index, problem = next(iter(problems.items()))
    cell = as_text(table.cells(header)[index])[:40]
    more = f" And {len(problems) - 1:,} more." if len(problems) > 1 else ""
    trouble = (
        f"{header!r} needs mending in row {table.row_numbers[index]}: {cell!r} {problem.reason}."
    )
    has_only_gaps = all(each.fault == Fault.MISSING for each in problems.values())
    return NumericColumn(
        header, values, units, trouble + more, list(problems), named, has_only_gaps
    )


def known_rates(units: list[str]) -> dict[str, float]:
    """The worth of each unit, if one known system of units has them all."""
    for system in _KNOWN_UNITS:
        rates = {unit: Notation(units=system).rate(unit) for unit in units}
        if all(rates.values()):
            by_key = {unit_key(name): rate for name, rate in system.items()}
            return {
                unit: by_key.get(unit_key(unit), float(rate or 1)) for unit, rate in rates.items()
            }
    return {}


def _factor(column: NumericColumn, *settings: str) -> str:
    parts = [f"column = {toml_text(column.header)}", *settings]
    if column.is_wide:
        parts.append('scale = "log"')
    if _LESS_IS_BETTER.search(words_of(column.header)):
        parts.append("invert = true")
    return f"{{ {', '.join(parts)} }}"


def _price_range(price: NumericColumn | None) -> tuple[str, str, str]:
    """The range and the rounding of the table's own prices, if it has any."""
    prices = price.values[np.isfinite(price.values)] if price else np.zeros(1)
    if prices.max() <= 0:
        return "10", "1000", "1"
    least = prices[prices > 0].min()
    step = 1.0 if (prices % 1 == 0).all() else 10.0 ** min(math.floor(math.log10(least)), -2)
    return f"{prices.min():.15g}", f"{prices.max():.15g}", f"{step:g}"
