"""An economy in sentences and small tables, for the terminal and the page alike."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any

import numpy as np
from rich.cells import cell_len

from oddsmith.economy.fitting import Effect, effects, raw_intercept
from oddsmith.economy.pull.plan import Pull
from oddsmith.economy.results import (
    DerivedColumn,
    FittedColumn,
    FormulaColumn,
    HoursColumn,
    PricedEconomy,
    PricedTable,
    SimulatedColumn,
    figure,
    percent,
    rounding_of,
)
from oddsmith.report.blocks import ReportTable
from oddsmith.tables.cells import printable
from oddsmith.tables.table import listed

_MOST_LINES = 60


def as_text(economy: PricedEconomy) -> str:
    parts: list[str | ReportTable] = []
    for table in economy.tables:
        count = len(table.labels)
        parts.append(f"{table.name}: {count:,} item{'s' * (count != 1)} from {table.source.grid}")
        parts += items_listing(table, _MOST_LINES)
        for column in table.results:
            parts += about(table, column, _MOST_LINES)
    parts += [f"Note: {note}" for note in economy.notes]
    parts += [f"Warning: {each}" for each in economy.warnings] or ["The checks gave no warnings."]
    return "\n\n".join(
        _aligned(each) if isinstance(each, ReportTable) else printable(each) for each in parts
    )


def pull_text(pull: Pull) -> str:
    sections = {"Changes:": pull.changes, "Not brought back:": pull.left, "Notes:": pull.notes}
    lines = [] if pull.changes else ["The workbook has no changes to bring back."]
    for title, entries in sections.items():
        lines += [title, *(f"  {printable(entry)}" for entry in entries)] if entries else []
    return "\n".join(lines)


def _aligned(listing: ReportTable) -> str:
    rows = [[printable(cell) for cell in row] for row in [listing.header, *listing.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*rows)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - cell_len(cell))
        return cell + gap if at < listing.text_columns else gap + cell

    return "\n".join(f"  {'  '.join(starmap(padded, enumerate(row)))}".rstrip() for row in rows)


def as_json(economy: PricedEconomy) -> dict[str, Any]:
    return {
        "tables": {table.name: table.rows for table in economy.tables},
        "warnings": economy.warnings,
        "notes": economy.notes,
        "fits": {
            table.name: {fit.price.name: _fit_as_json(table, fit) for fit in fits}
            for table in economy.tables
            if (fits := [each for each in table.results if isinstance(each, FittedColumn)])
        },
    }


def _fit_as_json(table: PricedTable, fit: FittedColumn) -> dict[str, Any]:
    return {
        "form": fit.form,
        "r_squared": fit.r_squared,
        "typical_miss": fit.typical_miss,
        "intercept": raw_intercept(fit),
        "weights": [
            {
                "column": each.name,
                "per": each.step,
                "weight": each.size,
                "ci95": list(each.interval),
            }
            for each in effects(fit)
        ],
        "overpriced": [table.labels[index] for index in fit.over],
        "underpriced": [table.labels[index] for index in fit.under],
    }


def items_listing(table: PricedTable, most: int) -> Iterator[str | ReportTable]:
    """The columns that the economy reads, and those that it works out."""
    inputs = [table.inputs[each] for each in table.source.headers if each in table.inputs]
    columns = [*(each for each in inputs if each.header != table.key), *table.results]
    count = len(table.labels)
    rows = [
        [table.labels[index], *(_cell(column, index) for column in columns)]
        for index in range(min(count, most))
    ]
    yield ReportTable([table.names[table.key], *(column.name for column in columns)], rows)
    if count > most:
        yield f"These are the first {most:,} of {count:,} items. --xlsx and --export give them all."


def _cell(column: DerivedColumn, index: int) -> str:
    value = float(column.values[index])
    if isinstance(column, HoursColumn):
        return play_time(value)
    if isinstance(column, SimulatedColumn):
        return f"{figure(value)} ± {column.margins[index]:.2g}"
    is_rounded = rounding_of(column)
    # A typed or rounded number is shown in full: 1,234.5 is not 1,234.
    return f"{value:,.12g}" if is_rounded or value == round(value, 3) else figure(value)


def play_time(hours: float) -> str:
    seconds = round(abs(hours) * 3600)
    minutes, sign = round(seconds / 60), "-" * (hours < 0)
    if seconds < 60:
        return f"{sign}{seconds} s" if seconds or not hours else "under 1 s"
    if minutes < 60:
        return f"{sign}{minutes} min"
    return f"{sign}{minutes // 60} h {minutes % 60:02} min" if minutes < 6000 else f"{hours:,.0f} h"


def about(table: PricedTable, column: DerivedColumn, most: int) -> Iterator[str | ReportTable]:
    """What a designer should know of one result."""
    if isinstance(column, FittedColumn):
        yield from _about_fit(table, column, most)
        return
    least, greatest = (
        f"{_cell(column, index)} ({table.labels[index]})"
        for index in (int(column.values.argmin()), int(column.values.argmax()))
    )
    match column:
        case HoursColumn():
            yield (
                f"At {figure(column.rule.income_per_hour or 0)} an hour, {column.price.name} takes "
                f"from {least} to {greatest} of play. One of everything takes "
                f"{play_time(float(column.values.sum()))}."
            )
        case FormulaColumn():
            formula = " ".join(column.rule.formula.text.split())
            yield f"{column.name} runs from {least} to {greatest}. It is {formula}."
        case SimulatedColumn() if column.rule.balance:
            yield (
                f"{column.name} runs from {least} to {greatest}. It is what each item adds to a "
                f"player's result in {column.rule.model}, with its 95% interval."
            )
        case SimulatedColumn():
            yield (
                f"{column.name} runs from {least} to {greatest}. It is the mean of "
                f"{column.metric!r}, with its 95% interval, over {column.rule.trials:,} trials of "
                f"{column.rule.model}, given each item's {listed(column.parameters, 12)}."
            )
        case _:
            middle = figure(float(np.median(column.values)))
            yield f"{column.name} runs from {least} to {greatest}. The middle is {middle}."


def _about_fit(table: PricedTable, fit: FittedColumn, most: int) -> Iterator[str | ReportTable]:
    name, found = fit.price.name, effects(fit)
    of = "the logarithm of " if fit.form == "product" else ""
    yield (
        f"A cost curve explains {percent(max(round(fit.r_squared, 4), 0))} of the differences in "
        f"{of}{name} (R²). For an item that it was not fitted to, it is typically off by "
        f"{figure(round(fit.typical_miss, 9))}."
    )
    if (intercept := raw_intercept(fit)) is not None:
        yield f"{fit.name} = {figure(intercept)}{''.join(_term(fit, each) for each in found)}"
    sign = "×" if fit.form == "product" else "+"
    yield ReportTable(
        ["factor", "for", f"{name} changes by", "95% interval", ""],
        [
            [
                each.name,
                each.step,
                f"{sign}{figure(each.size)}".replace("+-", "-"),
                " to ".join(map(figure, each.interval)),
                "" if each.is_clear else "could be nothing",
            ]
            for each in found
        ],
        text_columns=2,
    )
    margin = percent(fit.rule.tolerance)
    for verdict, side, indexes in (("Over", "above", fit.over), ("Under", "below", fit.under)):
        if not indexes:
            yield f"No item is more than {margin} {side} the curve."
            continue
        shown = f" (the first {most} of {len(indexes):,})" * (len(indexes) > most)
        yield f"{verdict}-priced, more than {margin} {side} the curve{shown}:"
        yield ReportTable(
            [table.names[table.key], name, fit.name, "off by"],
            [
                [table.labels[i], _cell(fit.price, i), figure(fit.values[i]), _off_by(fit, i)]
                for i in indexes[:most]
            ],
        )


def _term(fit: FittedColumn, effect: Effect) -> str:
    if fit.form == "product":
        return f" × {figure(effect.size)}^{effect.name}"
    return f" {'-' if effect.size < 0 else '+'} {figure(abs(effect.size))} × {effect.name}"


def _off_by(fit: FittedColumn, index: int) -> str:
    price, fair = fit.price.values[index], fit.values[index]
    if fair > 0:
        return f"{price / fair - 1:+,.0%}"
    return f"{'+' if price > fair else ''}{figure(price - fair)}"
