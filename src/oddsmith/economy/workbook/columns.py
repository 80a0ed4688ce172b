"""Compiles a priced table's rules to spreadsheet formulas, with a column for each step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from oddsmith.economy import curves
from oddsmith.economy.results import (
    ConvertedColumn,
    DerivedColumn,
    FactorSteps,
    FittedColumn,
    FormulaColumn,
    HoursColumn,
    Input,
    PricedTable,
    SimulatedColumn,
    WeightedColumn,
    rounding_of,
)
from oddsmith.economy.spec import Fit, TomlPath
from oddsmith.economy.workbook.curve_blocks import CurveBlocks
from oddsmith.economy.workbook.styles import SHARE, TEXT, Role, result_format, typed_format
from oddsmith.economy.workbook.variables import VariablesSheet
from oddsmith.engines.arrays import Floats
from oddsmith.tables.cells import Entry

ROW = "#"  # Stands for the row's number in a formula.
_LONGEST_TEXT_IN_FORMULA = 100


@dataclass(frozen=True)
class SheetColumn:
    title: str
    role: Role
    entries: Sequence[Entry]
    number_format: str
    formulas: Iterable[str] | None = None
    is_output: bool = False
    header: str | None = None  # In the source.


class TableColumns:
    """Lays out a table's columns, and puts the numbers that they use on Variables."""

    def __init__(
        self, table: PricedTable, sheet: str, variables: VariablesSheet, blocks: CurveBlocks
    ) -> None:
        self.columns: list[SheetColumn] = []
        self._table, self._sheet, self._variables, self._blocks = table, sheet, variables, blocks
        self._cells: dict[str, str] = {}  # For each column of the output, as in `C#`.
        for header in dict.fromkeys([table.key, *table.source.headers]):
            self._typed(header)
        for column in table.results:
            match column:
                case WeightedColumn():
                    self._weighted(column)
                case ConvertedColumn():
                    self._converted(column)
                case FormulaColumn():
                    self._formula(column)
                case FittedColumn():
                    self._fitted(column)
                case SimulatedColumn():
                    self._simulated(column)
                case HoursColumn():
                    self._hours(column)

    def _typed(self, header: str) -> None:
        name = self._table.names[header]
        entries = self._table.columns[name]
        is_text = isinstance(entries[0], str)
        shown = TEXT if is_text else typed_format(np.array(entries, dtype=float))
        self._cells[name] = self._add(SheetColumn(name, Role.TYPED, entries, shown, header=header))

    def _add(self, column: SheetColumn) -> str:
        """Appends the column, and returns the reference to its cell, as in `C#`."""
        self.columns.append(column)
        return f"{xl_col_to_name(len(self.columns) - 1)}{ROW}"

    def _step(
        self, title: str, values: Floats, formula: str, shown: str, role: Role = Role.RESULT
    ) -> str:
        return self._add(SheetColumn(title, role, values.tolist(), shown, _filled(formula, values)))

    def _output(self, column: DerivedColumn, formula: str, name: str, path: TomlPath = ()) -> None:
        """The column's own cells. `path` leads to a rule that may round them."""
        if multiple := rounding_of(column):
            step = self._variables.setting("round to", f"{name} round", (*path, "round"))
            sure = curves.SURE_DECIMALS
            formula = f"ROUND(INT(ROUND(({formula})/{step},{sure})+0.5)*{step},{sure})"
        self._result(column, _filled(formula, column.values), multiple or None)

    def _result(
        self, column: DerivedColumn, formulas: Iterable[str] | None, multiple: float | None = None
    ) -> None:
        shown, entries = result_format(column.values, multiple), column.values.tolist()
        added = SheetColumn(column.name, Role.RESULT, entries, shown, formulas, is_output=True)
        self._cells[column.name] = self._add(added)

    def _begin(self, name: str, section: str = "derive", title: str = "") -> tuple[str, TomlPath]:
        self._variables.heading(f"{self._table.name}: {title or name}")
        return f"{self._table.name} {title or name}", ("tables", self._table.name, section, name)

    def _weighted(self, column: WeightedColumn) -> None:
        stem, path = self._begin(column.name)
        setting = self._variables.setting
        low = setting("range: low", f"{stem} low", (*path, "range", 0))
        high = setting("range: high", f"{stem} high", (*path, "range", 1))
        weights = [
            setting(
                f"{each.column.name}: weight",
                f"{stem} {each.column.name} weight",
                (*path, "factors", index, "weight"),
            )
            for index, each in enumerate(column.factors)
        ]
        cells = [
            self._factor(column, each, stem, (*path, "factors", index))
            for index, each in enumerate(column.factors)
        ]
        total = "+".join(f"{weight}*{cell}" for weight, cell in zip(weights, cells))
        self._output(column, f"{low}+({high}-{low})*({total})/({'+'.join(weights)})", stem, path)

    def _factor(self, owner: DerivedColumn, factor: FactorSteps, stem: str, path: TomlPath) -> str:
        """Adds a column for each step of a factor, and returns the cell of the last."""
        spec, name = factor.spec, factor.column.name
        stem, title = f"{stem} {name}", f"{owner.name}: {name}"
        cell = self._cells[name] if spec.scale != "rank" else self._ranks(factor, title)
        # A fitted curve keeps the scale that it was fitted on, and runs on past it.
        is_fitted = isinstance(owner, FittedColumn)
        low, high = (self._bound(factor, end, cell, stem, path, is_fitted) for end in (0, 1))
        if spec.scale == "log":
            least = f"MAX({cell},{low})" if not is_fitted or spec.range else cell
            share = f"LN({least}/{low})/LN({high}/{low})"
        else:
            share = f"({cell}-{low})/({high}-{low})"
        if not is_fitted or spec.range or spec.curve:
            # The median of 0, x and 1 clamps x.
            share = f"MEDIAN(0,{share},1)"
        share = f"IF({low}<{high},{share},IF({low}={high},{curves.CONSTANT_SHARE},NA()))"
        scale = " (log)" if spec.scale == "log" else ""
        cell = self._step(f"{title}, 0..1{scale}", factor.shares, _numeric(cell, share), SHARE)
        if spec.curve:
            chart_title = f"{self._table.name} {title} curve"
            curve = self._blocks.of_factor(spec.curve, name, chart_title, stem, (*path, "curve"))
            heights = curves.apply_curve(spec.curve, factor.shares)
            cell = self._step(f"{title}, curved", heights, curve(cell), SHARE, Role.CURVE)
        if spec.invert:
            cell = self._step(f"{title}, inverted", factor.values, f"1-{cell}", SHARE)
        return cell

    def _ranks(self, factor: FactorSteps, title: str) -> str:
        cell = self._cells[factor.column.name]
        if not isinstance(factor.column, Input):
            sure = curves.snapped(factor.column.values)
            formula = f"ROUND({cell},{curves.SURE_DECIMALS})"
            cell = self._step(f"{title}, to rank", sure, formula, result_format(sure))
        every = _whole_column(cell)
        # Equal values share the mean of their ranks, without the newer RANK.AVG.
        mean_rank = f"(RANK({cell},{every},1)+COUNT({every})+1-RANK({cell},{every},0))/2"
        return self._step(f"{title}, rank", factor.scaled, _numeric(cell, mean_rank), "General")

    def _bound(
        self, factor: FactorSteps, end: int, cell: str, stem: str, path: TomlPath, is_fitted: bool
    ) -> str:
        """The named cell for the low (0) or high (1) end of a factor's range."""
        word, value = (("min", factor.low), ("max", factor.high))[end]
        rank = " rank" if factor.spec.scale == "rank" else ""
        label, name_hint = f"{factor.column.name}: {word}{rank}", f"{stem} {word}"
        path = (*path, "range", end)
        if factor.spec.range:
            return self._variables.setting(label, name_hint, path)
        if is_fitted and not rank:
            return self._as_fitted(label, name_hint, value)
        formula = f"{word.upper()}('{self._sheet}'!{_whole_column(cell)})"
        return self._variables.result(label, name_hint, value, formula, path)

    def _converted(self, column: ConvertedColumn) -> None:
        stem, path = self._begin(column.name)
        cell = self._cells[column.source.name]
        start = self._cells[column.start.name] if column.start else None
        title = f"{self._table.name}: {column.name}"
        curve = self._blocks.of_raw_values(
            column.rule, column.source.values, start, title, stem, path
        )
        formula = _numeric(cell, _numeric(start, curve(cell)) if start else curve(cell))
        self._output(column, formula, stem, path)

    def _formula(self, column: FormulaColumn) -> None:
        stem, path = self._begin(column.name) if column.rule.round else ("", ())
        cells = {name: self._cells[each.name] for name, each in column.sources.items()}
        formula = column.rule.formula.in_sheet(self._variables.shared | cells)
        if used := list(dict.fromkeys(cells.values())):
            formula = f"IF(COUNT({','.join(used)})={len(used)},{formula},NA())"
        self._output(column, formula, stem, path)

    def _fitted(self, fit: FittedColumn) -> None:
        stem, path = self._begin(self._rule_name(fit.rule), "fit", fit.name)

        terms = [self._as_fitted("base", f"{stem} base", fit.weights[0])]
        for factor, value in zip(fit.factors, fit.weights[1:]):
            label = f"{factor.column.name}: weight"
            name = self._as_fitted(label, f"{stem} {label}", value)
            index = next(i for i, spec in enumerate(fit.rule.factors) if spec is factor.spec)
            terms.append(f"{name}*{self._factor(fit, factor, stem, (*path, 'factors', index))}")
        total = "+".join(terms)
        self._output(fit, f"EXP({total})" if fit.form == "product" else total, stem)

    def _as_fitted(self, label: str, name_hint: str, value: float) -> str:
        return self._variables.result(f"{label}, as fitted", name_hint, value, f"{value:.17G}")

    def _hours(self, column: HoursColumn) -> None:
        section = "fit" if isinstance(column.rule, Fit) else "derive"
        stem, path = self._begin(self._rule_name(column.rule), section, column.name)
        income = self._variables.setting(
            "income per hour", f"{stem} income", (*path, "income_per_hour")
        )
        cell = self._cells[column.price.name]
        self._output(column, _numeric(cell, f"{cell}/{income}"), stem)

    def _simulated(self, column: SimulatedColumn) -> None:
        """A spreadsheet cannot run the model, but it can say when the figures are stale."""
        self._result(column, None)

        def check(index: int) -> str:
            tests = [
                _holds(self._cells[name].replace(ROW, str(index + 2)), entry)
                for name in column.parameters
                for entry in [self._table.columns[name][index]]
            ]
            return f'IF(AND({",".join(tests)}),"simulated","STALE: pull")'

        states = ["simulated"] * len(column.values)
        checks = map(check, range(len(states)))
        self._add(SheetColumn(f"{column.name}: state", Role.RESULT, states, "General", checks))

    def _rule_name(self, rule: object) -> str:
        rules = [*self._table.spec.derive.items(), *self._table.spec.fit.items()]
        return next(name for name, each in rules if each is rule)


def _filled(formula: str, values: Floats) -> Iterable[str]:
    return (formula.replace(ROW, str(row)) for row in range(2, len(values) + 2))


def _numeric(cell: str, formula: str) -> str:
    """Guards `formula` with #N/A, since a spreadsheet would take an emptied cell for 0."""
    return f"IF(ISNUMBER({cell}),{formula},NA())"


def _whole_column(cell: str) -> str:
    """A reference such as `$C:$C`, so that rows added at the foot count too."""
    return f"${cell.removesuffix(ROW)}:${cell.removesuffix(ROW)}"


def _holds(cell: str, entry: Entry) -> str:
    """A formula that tests whether the cell still holds `entry`."""
    if isinstance(entry, int | float):
        return f"ABS({cell}-({entry:.17G}))<={abs(entry) * 1e-12:.1G}"
    text = (entry or "")[:_LONGEST_TEXT_IN_FORMULA].replace('"', '""')
    return f'EXACT(LEFT({cell},{_LONGEST_TEXT_IN_FORMULA}),"{text}")'
