"""The results of pricing: each column with its intermediate values, which reports and workbooks
show.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from oddsmith.economy.spec import (
    Converted,
    EconomySpec,
    Factor,
    Fit,
    Formula,
    PricedSpec,
    Simulated,
    TableSpec,
    Weighted,
)
from oddsmith.engines.arrays import Flags, Floats
from oddsmith.tables.cells import Entry
from oddsmith.tables.columns import entries, plain
from oddsmith.tables.table import Table, listed

MOST_NAMED = 12  # Items, in one warning.


@dataclass(frozen=True, eq=False)
class DerivedColumn:
    name: str
    values: Floats


@dataclass(frozen=True, eq=False)
class Input(DerivedColumn):
    """A column of the source that the economy reads as numbers."""

    header: str


@dataclass(frozen=True)
class FactorSteps:
    spec: Factor
    column: DerivedColumn
    scaled: Floats
    low: float  # What normalises to 0: in the column's own units, or a rank.
    high: float
    shares: Floats
    values: Floats  # After the curve and inversion.


@dataclass(frozen=True, eq=False)
class WeightedColumn(DerivedColumn):
    rule: Weighted
    factors: list[FactorSteps]

    def parts(self) -> list[Floats]:
        """What each factor adds to the low end of the range."""
        low, high = self.rule.range
        weights = [factor.weight for factor in self.rule.factors]
        return [
            (high - low) * weight / sum(weights) * factor.values
            for weight, factor in zip(weights, self.factors)
        ]


@dataclass(frozen=True, eq=False)
class ConvertedColumn(DerivedColumn):
    rule: Converted
    source: DerivedColumn
    start: DerivedColumn | None  # Where each item grows from a start of its own.


@dataclass(frozen=True, eq=False)
class FormulaColumn(DerivedColumn):
    rule: Formula
    sources: dict[str, DerivedColumn]  # By their names in the formula.


@dataclass(frozen=True, eq=False)
class SimulatedColumn(DerivedColumn):
    rule: Simulated
    metric: str
    margins: Floats  # Half of each value's 95% interval.
    parameters: list[str]  # The columns that the model was given.
    files: list[Path]


@dataclass(frozen=True, eq=False)
class FittedColumn(DerivedColumn):
    """The prices that a cost curve gives, fitted to the prices that a table has."""

    rule: Fit
    price: DerivedColumn
    form: Literal["sum", "product"]
    factors: list[FactorSteps]
    constant: list[FactorSteps]  # Left out of the fit.
    weights: Floats  # The base, then one a factor. For a product they add up to a logarithm.
    margins: Floats
    r_squared: float
    typical_miss: float  # The median, for an item that the curve was not fitted to.
    over: list[int]  # Row indexes, the furthest from the curve first.
    under: list[int]


@dataclass(frozen=True, eq=False)
class HoursColumn(DerivedColumn):
    """A price as play time."""

    price: DerivedColumn
    rule: PricedSpec


def rounding_of(column: DerivedColumn) -> float | None:
    """The multiple to which its rule rounds it."""
    if isinstance(column, WeightedColumn | ConvertedColumn | FormulaColumn):
        return column.rule.round
    return None


@dataclass(frozen=True)
class PricedTable:
    name: str
    spec: TableSpec
    source: Table
    key: str  # A header of the source.
    labels: list[str]  # The items' names, numbered where one repeats.
    names: dict[str, str]  # What each header of the source is called in the output.
    inputs: dict[str, Input] = field(default_factory=dict)  # By header.
    results: list[DerivedColumn] = field(default_factory=list)  # Each after those that it uses.

    def items(self, chosen: Flags, values: Floats | None = None) -> str:
        """The chosen items as a phrase, each with its value."""
        phrases = (
            self.labels[index] + ("" if values is None else f" ({figure(values[index])})")
            for index in np.flatnonzero(chosen)
        )
        return listed(phrases, MOST_NAMED)

    @cached_property
    def columns(self) -> dict[str, list[Entry]]:
        """Every column of the output: the key, the rest of the source, then the results."""
        headers = dict.fromkeys([self.key, *self.source.headers])
        columns = {self.names[header]: self._entries(header) for header in headers}
        return columns | {column.name: plain(column.values.tolist()) for column in self.results}

    @property
    def rows(self) -> list[dict[str, Entry]]:
        return [dict(zip(self.columns, row)) for row in zip(*self.columns.values())]

    def _entries(self, header: str) -> list[Entry]:
        if header in self.inputs:
            return plain(self.inputs[header].values.tolist())
        if header == self.key:
            return list(self.source.texts(header))
        return entries(self.source, header, self.spec.decimal)


@dataclass(frozen=True)
class PricedEconomy:
    path: Path
    spec: EconomySpec
    tables: list[PricedTable]
    warnings: list[str]
    notes: list[str]
    saved: "PricedEconomy | None" = None  # What the files give, where this is of unsaved edits.

    @property
    def sources(self) -> list[Path]:
        """Every file that was read."""
        models = [
            file
            for table in self.tables
            for column in table.results
            if isinstance(column, SimulatedColumn)
            for file in column.files
        ]
        tables = [table.source.grid.path for table in self.tables]
        return [self.path, *tables, *models]


def figure(value: float) -> str:
    """A number for a sentence: 5,000,000 or 12.35 or 0.004."""
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.4g}"


def percent(share: float) -> str:
    """34%, 99.5% or 0.004%: never 0% or 100% for what is neither."""
    if 0 < abs(share) < 0.01:
        return f"{np.format_float_positional(100 * share, 1, fractional=False, trim='-')}%"
    return f"{100 * share:.1f}%" if 0.99 < share < 0.9995 else f"{share:.0%}"
