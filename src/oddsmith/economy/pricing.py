"""Evaluates an economy's derived columns.

A column is computed on demand and cached, so rules may come in any order. A cycle is an error.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from oddsmith.economy import curves
from oddsmith.economy.checks import warnings_for
from oddsmith.economy.fitting import fit_prices
from oddsmith.economy.overrides import number_of
from oddsmith.economy.results import (
    ConvertedColumn,
    DerivedColumn,
    FactorSteps,
    FormulaColumn,
    HoursColumn,
    Input,
    PricedEconomy,
    PricedTable,
    SimulatedColumn,
    WeightedColumn,
)
from oddsmith.economy.sources import Source, mentioned_columns, numbered
from oddsmith.economy.spec import (
    Converted,
    Factor,
    Formula,
    PricedSpec,
    Simulated,
    TableSpec,
    Weighted,
    read_spec,
)
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import fold, printable

Simulator = Callable[["TablePricer", str, Simulated], SimulatedColumn]


def price_economy(path: Path, simulator: Simulator) -> PricedEconomy:
    spec = read_spec(path)
    tables, warnings, notes = [], [], []
    for name, table_spec in spec.tables.items():
        pricer = TablePricer(path, name, table_spec, simulator)
        tables.append(pricer.price())
        warnings += warnings_for(tables[-1])
        notes += pricer.notes
    return PricedEconomy(path, spec, tables, warnings, list(dict.fromkeys(notes)))


class TablePricer:
    def __init__(self, path: Path, name: str, spec: TableSpec, simulator: Simulator) -> None:
        self.path, self.spec, self._simulator = path, spec, simulator
        self.source = Source(name, spec, path.parent)
        self.notes = self.source.notes
        self._rule_names = {fold(each): each for each in spec.derive}
        self._derived: dict[str, DerivedColumn] = {}
        self._in_progress: list[str] = []
        self._fixed: dict[str, dict[int, float]] = {}  # Cells of derived columns, by row.
        labels = numbered(list(map(printable, self.source.item_names)))
        self.table = PricedTable(
            name, spec, self.source.table, self.source.key, labels, self._output_names()
        )

    def override(self, parameter: str, item: str, column: str, value: object) -> bool:
        """Sets one item's cell before pricing, if the table has that item."""
        rows = [at for at, it in enumerate(self.source.item_names) if fold(it) == fold(item)]
        if rows and self.is_derived(column):
            fixed = self._fixed.setdefault(fold(column), {})
            fixed |= dict.fromkeys(rows, number_of(parameter, value))
        elif rows:
            self.source.set_cells(rows, self.source.table.header(column), value)
        return bool(rows)

    def price(self) -> PricedTable:
        for name, rule in self.spec.derive.items():
            column = self.column(name, self.place(name))
            if isinstance(rule, PricedSpec):
                self._add_hours(column, rule)
        for name, fit in self.spec.fit.items():
            place = self.place(name, "fit")
            header = self.source.table.find(name)
            price = self._input(header) if header else self.column(name, place)
            factors = [self._factor(factor, place) for factor in fit.factors]
            if any(factor.column is price for factor in factors):
                raise InputError(f"{place}: {name} cannot explain itself. Remove it from factors.")
            self.table.results.append(fit_prices(f"{name}_fair", place, fit, price, factors))
            self._add_hours(price, fit)
        for name in self.spec.columns:
            self._input(self.source.table.header(name))
        return self.table

    def place(self, name: str, section: str = "derive") -> str:
        return f"{self.path.name}, tables.{self.source.name}.{section}.{name}"

    def is_derived(self, name: str) -> bool:
        return fold(name) in self._rule_names

    def column(self, name: str, place: str) -> DerivedColumn:
        """The column that `name` means. A derived column shadows a source column of that name."""
        if self.is_derived(name):
            return self._derive(self._rule_names[fold(name)])
        renamed = {fold(shown): header for header, shown in self.table.names.items()}
        if header := self.source.table.find(name) or renamed.get(fold(name)):
            return self._input(header)
        known = suggestion(name, [*self.source.table.headers, *self.spec.derive])
        raise InputError(f"{place}: {self.source.table.grid} has no column {name!r}. {known}")

    def _output_names(self) -> dict[str, str]:
        """Each source header's name in the output, spelled as the economy file spells it.

        The output's keys then stay the same if a header changes case. A header that clashes with a
        result gets the suffix `_before`.
        """
        spec = self.spec
        results = [*spec.derive, *(f"{name}_fair" for name in spec.fit)]
        for name, rule in [*spec.derive.items(), *spec.fit.items()]:
            if isinstance(rule, PricedSpec) and rule.income_per_hour:
                hidden = rule is spec.fit.get(name) and self.is_derived(name)
                results.append(f"{name}_before_hours" if hidden else f"{name}_hours")
        taken = set(map(fold, results))
        if len(taken) < len(results):
            twice = next(name for name in results if list(map(fold, results)).count(fold(name)) > 1)
            raise InputError(f"{self.place(twice)}: another result has this name. Rename it.")
        spelled = {fold(name): name for name in reversed(mentioned_columns(spec))}
        present = set(map(fold, self.source.table.headers))
        names = {}
        for header in self.source.table.headers:
            names[header] = spelled.get(fold(header), header)
            if fold(header) in taken:
                names[header] = next(name for name in results if fold(name) == fold(header))
                while fold(names[header]) in taken | present:
                    names[header] += "_before"
                present.add(fold(names[header]))
                self.notes.append(
                    f"{self.source.name}: the source's {header} is kept as {names[header]}."
                )
        return names

    def _input(self, header: str) -> Input:
        if header not in self.table.inputs:
            values = self.source.numbers(header)
            self.table.inputs[header] = Input(self.table.names[header], values, header)
        return self.table.inputs[header]

    def _derive(self, name: str) -> DerivedColumn:
        if name in self._derived:
            return self._derived[name]
        if name in self._in_progress:
            cycle = " → ".join([*self._in_progress[self._in_progress.index(name) :], name])
            raise InputError(
                f"{self.place(name)}: these columns need each other in a cycle: {cycle}. "
                "Remove one of the links, or give the derived column a new name."
            )
        self._in_progress.append(name)
        column: DerivedColumn
        with np.errstate(all="ignore"):
            match rule := self.spec.derive[name]:
                case Weighted():
                    column = self._weighted(name, rule)
                case Converted():
                    column = self._converted(name, rule)
                case Formula():
                    column = self._formula(name, rule)
                case Simulated():
                    column = self._simulator(self, name, rule)
        for row, value in self._fixed.get(fold(name), {}).items():
            column.values[row] = value
        if (broken := ~np.isfinite(column.values)).any():
            remedy = "look for a division by 0" if isinstance(rule, Formula) else "soften the curve"
            raise InputError(
                f"{self.place(name)}: the result is too large, or is no number, for "
                f"{self.table.items(broken)}. Check their values, or {remedy}."
            )
        self._in_progress.pop()
        self._derived[name] = column
        self.table.results.append(column)
        return column

    def _weighted(self, name: str, rule: Weighted) -> WeightedColumn:
        factors = [self._factor(factor, self.place(name)) for factor in rule.factors]
        weights = [float(factor.weight) for factor in rule.factors]
        total = np.sum([weight * each.values for weight, each in zip(weights, factors)], axis=0)
        low, high = rule.range
        values = low + (high - low) * total / sum(weights)
        return WeightedColumn(name, curves.rounded(values, rule.round), rule, factors)

    def _factor(self, factor: Factor, place: str) -> FactorSteps:
        """A factor's steps in order: scale, normalise, apply the curve, invert."""
        column = self.column(factor.column, place)
        measured = column.values
        if factor.scale == "rank":
            # Rounding error in a derived column must not break a tie.
            measured = curves.ranks(
                measured if isinstance(column, Input) else curves.snapped(measured)
            )
        low, high = factor.range or (float(measured.min()), float(measured.max()))
        if factor.scale == "log":
            if not factor.range and low <= 0:
                raise InputError(
                    f"{place}: a log scale has no place for 0 or less, which {column.name} is for "
                    f'{self.table.items(measured <= 0, measured)}. Use scale = "rank", or give '
                    f"the factor a range such as [1, {max(high, 10):.15g}]: less then counts as 1."
                )
            scaled = np.log(np.maximum(measured, low))
            shares = curves.normalised(scaled, *np.log([low, high]))
        else:
            scaled, shares = measured, curves.normalised(measured, low, high)
        values = curves.apply_curve(factor.curve, shares)
        values = 1 - values if factor.invert else values
        return FactorSteps(factor, column, scaled, low, high, shares, values)

    def _converted(self, name: str, rule: Converted) -> ConvertedColumn:
        source, start = self.column(rule.column, self.place(name)), None
        if rule.growth is None:
            assert rule.curve
            values = curves.extended(rule.curve.points, source.values)
        elif isinstance(rule.growth.start, str):
            start = self.column(rule.growth.start, self.place(name))
            values = curves.apply_growth(rule.growth, start.values, source.values)
        else:
            values = curves.apply_growth(rule.growth, rule.growth.start, source.values)
        return ConvertedColumn(name, curves.rounded(values, rule.round), rule, source, start)

    def _formula(self, name: str, rule: Formula) -> FormulaColumn:
        formula, place = rule.formula, self.place(name)
        for each in formula.variables:
            if self.is_derived(each) or self.source.table.find(each):
                raise InputError(f"{place}: {each} is both a variable and a column. Rename one.")
        sources = {each: self.column(each, place) for each in formula.columns}
        values = formula.values({k: it.values for k, it in sources.items()}, len(self.table.labels))
        return FormulaColumn(name, curves.rounded(values, rule.round), rule, sources)

    def _add_hours(self, price: DerivedColumn, rule: PricedSpec) -> None:
        if rule.income_per_hour:
            hours = price.values / rule.income_per_hour
            self.table.results.append(HoursColumn(f"{price.name}_hours", hours, price, rule))
