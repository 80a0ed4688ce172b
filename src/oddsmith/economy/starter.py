"""Writes a first economy file for a table, for `economy init`.

The key, the factors, their units and the price column are guessed from the headers and the cells.
"""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from oddsmith.economy.curves import normalised
from oddsmith.economy.sources import toml_key, toml_text
from oddsmith.engines.arrays import Floats
from oddsmith.errors import InputError
from oddsmith.tables.cells import as_text, fold
from oddsmith.tables.columns import Fault, Notation, read_numbers, unit_key, unreadable_cells
from oddsmith.tables.table import Table, listed

_KNOWN_UNITS: list[dict[str, float]] = [
    {"PP": 10, "GP": 1, "EP": 0.5, "SP": 0.1, "CP": 0.01},
    {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hr": 3600, "d": 86400},
    {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800},
    {"kg": 1, "g": 0.001},
    {"lb": 1, "oz": 0.0625},
    {"k": 1000, "M": 1_000_000, "B": 1_000_000_000},
]
_PRICE = re.compile(r"((build|buy|base|gold|mana|shop) )?(cost|price)( ?\(.*\))?")
_IDENTITY = re.compile(r"(.* )?(id|index|no\.?|#)")
_LESS_IS_BETTER = re.compile(r"\b(weight|space|slots?|cooldown|reload|delay|upkeep|recoil|cost)\b")
_WIDE = 1000  # Past this ratio of most to least, a column starts on a log scale.


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """A column that is mostly numbers."""

    header: str
    values: Floats  # NaN in the bad rows.
    units: dict[str, float]
    trouble: str = ""
    bad_rows: list[int] = field(default_factory=list)

    @property
    def is_wide(self) -> bool:
        return bool(0 < _WIDE * np.nanmin(self.values) < np.nanmax(self.values))


def starter_text(table: Table, source: str) -> str:
    """`source` is the table's path as the economy file should give it."""
    key = _key(table)
    found = {header: _candidate(table, header) for header in table.headers if header != key}
    candidates = [each for each in found.values() if each]
    price = next((each for each in candidates if _PRICE.fullmatch(fold(each.header))), None)
    candidates = [each for each in candidates if each is not price]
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
    if factors[0].bad_rows:
        names = table.texts(key)
        skipped = dict.fromkeys(toml_text(names[row]) for row in factors[0].bad_rows)
        lines += [f"# Left out: {factors[0].trouble}", f"skip = [{', '.join(skipped)}]"]
    fitted = _fit_factors(price, factors) if price else []
    for each in [*candidates, *([price] if price else [])]:
        is_used = each in factors or (each is price and bool(fitted))
        lines += _column_settings(each, is_used)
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
    if unused := [header for header, each in found.items() if each is None]:
        lines.append(
            f"# Not factors, being words, codes or all alike: {listed(map(repr, unused), 20)}."
        )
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


def _column_settings(column: NumericColumn, is_used: bool) -> list[str]:
    stem, lines = f"columns.{toml_key(column.header)}", []
    if column.units:
        units = ", ".join(f"{toml_key(unit)} = {rate}" for unit, rate in column.units.items())
        lines.append(f"{'# ' * (not is_used)}{stem}.units = {{ {units} }}")
    if column.bad_rows and not is_used:
        lines.append(f"# Not used yet: {column.trouble}")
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


def _key(table: Table) -> str:
    """The column called name, or else the first of words that tells the items apart."""

    def score(header: str) -> tuple[bool, ...]:
        texts = table.texts(header)
        wordy = sum(text[:1].isalpha() for text in texts) > len(texts) / 2
        return "" not in texts, fold(header) == "name", len(set(texts)) > 0.9 * len(texts), wordy

    return max(table.headers, key=score)


def _candidate(table: Table, header: str) -> NumericColumn | None:
    if _IDENTITY.fullmatch(fold(header)):
        return None
    numbers, units = read_numbers(table, header), {}
    if any(problem.fault == Fault.UNITS for problem in numbers.problems.values()):
        units = _known_rates([unit for unit in numbers.units if unit])
        numbers = read_numbers(table, header, Notation(units=units))
    values, problems = np.array(numbers.values), numbers.problems
    known = values[np.isfinite(values)]
    unsure = {i: each for i, each in problems.items() if each.fault == Fault.AMBIGUOUS}
    if unsure:
        remedy = "Write those numbers without a thousands mark, or with one more decimal."
        raise unreadable_cells(table, header, unsure, {Fault.AMBIGUOUS: remedy})
    if len(known) < len(table.rows) / 2 or not np.ptp(known):
        return None
    if not problems:
        return NumericColumn(header, values, units)
    index, problem = next(iter(problems.items()))
    cell = as_text(table.cells(header)[index])[:40]
    more = f" And {len(problems) - 1:,} more." if len(problems) > 1 else ""
    trouble = (
        f"{header!r} needs mending in row {table.row_numbers[index]}: {cell!r} {problem.reason}."
    )
    return NumericColumn(header, values, units, trouble + more, list(problems))


def _known_rates(units: list[str]) -> dict[str, float]:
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
    if _LESS_IS_BETTER.search(fold(column.header)):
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
