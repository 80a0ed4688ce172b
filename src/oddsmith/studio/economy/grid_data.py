"""What the grid shows of one table: the typed cells, and the columns that are worked out."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oddsmith.analyses.economy.text import play_time
from oddsmith.economy import curves
from oddsmith.economy.results import (
    DerivedColumn,
    FittedColumn,
    HoursColumn,
    PricedTable,
    SimulatedColumn,
    WeightedColumn,
    rounding_of,
)
from oddsmith.economy.workbook.styles import result_format
from oddsmith.engines.arrays import Floats
from oddsmith.studio.economy.curve_data import Json
from oddsmith.studio.economy.edits import SheetEdits
from oddsmith.studio.economy.live import PricedView
from oddsmith.studio.economy.saved import Sheet
from oddsmith.tables.columns import plain

_STEP_DECIMALS = 3


def typed_cells(sheet: Sheet, edits: SheetEdits) -> Json:
    rows, positions = edits.in_order(sheet.rows), sheet.table.positions
    return {
        "sheet": sheet.number,
        "rows": rows,
        "isLocked": bool(sheet.why_locked),
        "columns": [
            {
                "position": at,
                "title": header,
                "isNumeric": header in sheet.numeric,
                "texts": [sheet.shown(row, at, edits.cell(sheet, row, at)) for row in rows],
            }
            for header in dict.fromkeys([sheet.key, *positions])
            for at in [positions[header]]
        ],
        "before": {
            f"{row}:{at}": sheet.shown(row, at, sheet.cell(row, at)) for row, at in edits.cells
        },
    }


def worked_out(name: str, priced: PricedView | None, baseline: PricedView | None) -> Json:
    if not (priced and (table := priced.table(name))):
        return {"rows": None, "readings": {}, "columns": []}
    columns: list[Json] = []
    for column in table.results:
        columns += _steps(column)
        before = saved_values(name, column, priced, baseline)
        columns.append(_output(column) | {"before": None if before is None else _listed(before)})
    return {
        "rows": priced.rows[name],
        "readings": _readings(table),
        "columns": columns,
    }


def saved_values(
    name: str, column: DerivedColumn, priced: PricedView, baseline: PricedView | None
) -> Floats | None:
    """What the saved files give for the same items. NaN for an item that they lack."""
    if not (baseline and (table := baseline.table(name))):
        return None
    if not (old := next((each for each in table.results if each.name == column.name), None)):
        return None
    by_row = dict(zip(baseline.rows[name], old.values.tolist()))
    return np.array([by_row.get(row, np.nan) for row in priced.rows[name]])


def _listed(values: Floats) -> list[Any]:
    return plain(curves.snapped(values).tolist())


def _readings(table: PricedTable) -> dict[int, list[Any]]:
    positions = table.source.positions
    return {positions[header]: _listed(each.values) for header, each in table.inputs.items()}


def _output(column: DerivedColumn) -> Json:
    multiple = rounding_of(column)
    digits = result_format(column.values, multiple).partition(".")[2]
    shown: Json = {
        "title": column.name,
        "role": "result",
        "kind": "output",
        "values": _listed(column.values),
        "decimals": 0 if "E" in digits else len(digits),
    }
    if isinstance(column, HoursColumn):
        shown |= {"kind": "hours", "texts": list(map(play_time, column.values.tolist()))}
    elif isinstance(column, SimulatedColumn):
        shown["margins"] = [f"{margin:.2g}" for margin in column.margins]
    return shown


def _steps(column: DerivedColumn) -> Iterator[Json]:
    """As the workbook has them."""

    def step(title: str, values: Floats, role: str = "result") -> Json:
        rounded = np.round(values, _STEP_DECIMALS).tolist()
        return {
            "title": title,
            "role": role,
            "kind": "step",
            "values": rounded,
            "decimals": _STEP_DECIMALS,
        }

    for factor in column.factors if isinstance(column, WeightedColumn | FittedColumn) else ():
        spec, title = factor.spec, f"{column.name}: {factor.column.name}"
        scale = "" if spec.scale == "linear" else f" ({spec.scale})"
        yield step(f"{title}, 0..1{scale}", factor.shares)
        if spec.curve:
            yield step(f"{title}, curved", curves.apply_curve(spec.curve, factor.shares), "curve")
        if spec.invert:
            yield step(f"{title}, inverted", factor.values)
