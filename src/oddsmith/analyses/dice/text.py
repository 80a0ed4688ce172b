"""Rolls in words and tables, for a terminal and for a page alike."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from rich.cells import cell_len
from rich.console import RenderableType

from oddsmith.engines.metrics.dice import ResultRange, Roll, fraction_text, spans
from oddsmith.report import terminal, wording
from oddsmith.report.blocks import ReportTable
from oddsmith.rules.dice.tree import ExactNumber

Cells: TypeAlias = list[list[str]]  # The first row is the header.

VIEWS = ("exactly", "at least", "at most")
_MOST_VALUES, _MOST_RANGES = 100, 30
_LONGEST_FRACTION = 60
_LARGEST_DENOMINATOR = 10**12
_BAR = 24
_SPOKEN_DIGITS = 4


def numeric(rolls: Sequence[Roll]) -> list[Roll]:
    return [roll for roll in rolls if roll.metric.kind == "number"]


def _value(value: ExactNumber | float) -> str:
    return f"{value:,}" if isinstance(value, int) else wording.number(float(value), 6)


def _mean(roll: Roll, digits: int = 6) -> str:
    mean, tail = roll.metric.mean or 0.0, roll.metric.tail
    if roll.metric.kind == "number":
        return wording.number(0 if abs(mean) < tail else mean, digits)
    if roll.is_cut and mean < 1e6 * tail:
        return f"under {2e8 * tail:.0e}%"
    can_fail = roll.is_cut or roll.values[0] == 0
    if can_fail and mean > (nearly_all := 1 - 10.0**-digits):
        return f"over {100 * nearly_all:.{digits}g}%"
    return f"{100 * mean:.{digits}g}%"


def summary(rolls: Sequence[Roll]) -> Cells:
    cells = [
        ["Roll", "Mean" if numeric(rolls) else "Chance", "Fraction", "SD", "5/50/95%", "Range"]
    ]
    for roll in rolls:
        metric, spread = roll.metric, ["", "", ""]
        if metric.kind == "number":
            spread = [
                wording.number(metric.sd or 0),
                "/".join(_value(metric.percentile(each)) for each in (5, 50, 95)),
                "" if roll.is_cut else f"{_value(roll.values[0])} to {_value(roll.values[-1])}",
            ]
        fraction = metric.fraction or ""
        fraction = fraction if len(fraction) <= _LONGEST_FRACTION else "long: see the JSON"
        cells.append([roll.name, _mean(roll), fraction, *spread])
    columns = [column for column in zip(*cells) if any(column[1:])]
    return [list(row) for row in zip(*columns)]


def sentence(rolls: Sequence[Roll]) -> str:
    numbers = numeric(rolls)
    parts = [_about_numbers(numbers)] if numbers else []
    parts += [
        f"{roll.name} is true {_mean(roll, _SPOKEN_DIGITS)} of the time."
        for roll in rolls
        if roll.metric.kind != "number"
    ]
    return " ".join(parts)


def _about_numbers(numbers: Sequence[Roll]) -> str:
    if len(numbers) > 1:
        by_mean = sorted(numbers, key=lambda roll: -(roll.metric.mean or 0))
        by_spread = sorted(numbers, key=lambda roll: roll.metric.sd or 0)
        best, steadiest = by_mean[0], by_spread[0]
        leaders = [roll.name for roll in by_mean if _mean(roll) == _mean(best)]
        verb = "has" if len(leaders) == 1 else "share"
        text = f"{' and '.join(leaders)} {verb} the highest mean, {_mean(best, _SPOKEN_DIGITS)}."
        if not math.isclose(steadiest.metric.sd or 0, by_spread[1].metric.sd or 0):
            text += f" {steadiest.name} varies least."
        return text
    roll = numbers[0]
    low, high = (_value(roll.metric.percentile(each)) for each in (5, 95))
    if len(roll.values) == 1 and not roll.is_cut:
        return f"{roll.name} is always {low}."
    usual = low if low == high else f"from {low} to {high}"
    mean = _mean(roll, _SPOKEN_DIGITS)
    return f"{roll.name} averages {mean}. At least nine times in ten it is {usual}."


def span_text(span: ResultRange) -> str:
    if span.low == -math.inf:
        return f"{_value(span.high)} or less"
    if span.high == math.inf:
        return f"{_value(span.low)} or more"
    return _value(span.low) + f" to {_value(span.high)}" * (span.low != span.high)


def _chance(roll: Roll, weight: int, fractions: bool) -> str:
    """Never 0% for what can happen, nor 100% for what can fail to."""
    if weight == 0:
        return "-"
    if weight == roll.listed_weight:
        return "100%"
    if fractions and not roll.is_cut and roll.total <= _LARGEST_DENOMINATOR:
        return fraction_text(Fraction(weight, roll.total))
    text = f"{weight / roll.total:.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(text, text)


def chances(rolls: Sequence[Roll], views: Sequence[str], fractions: bool) -> Cells:
    columns = [(view, roll) for view in views for roll in rolls]
    names = [view.capitalize() + f"\n{roll.name}" * (len(rolls) > 1) for view, roll in columns]
    return [["Result", *names]] + [
        [
            span_text(span),
            *(_chance(roll, roll.weight(*span.bounds(view)), fractions) for view, roll in columns),
        ]
        for span in spans(rolls, _MOST_VALUES, _MOST_RANGES)
    ]


def terminal_parts(
    rolls: Sequence[Roll], views: Sequence[str], fractions: bool, width: int
) -> Iterator[RenderableType]:
    yield _table(summary(rolls))
    if numbers := numeric(rolls):
        tables = [chances(numbers, views, fractions)]
        if len(numbers) == 1 and _width(tables[0]) + _BAR + 2 <= width:
            bars = _bars(numbers[0], views[0])
            tables = [[[*row, bar] for row, bar in zip(tables[0], ["", *bars])]]
        elif _width(tables[0]) > width:
            tables = [chances(numbers, [view], fractions) for view in views]
        for cells in tables:
            yield ""
            yield _table(cells)
    yield terminal.line("\n" + sentence(rolls))


def _bars(roll: Roll, view: str) -> list[str]:
    rows = spans([roll], _MOST_VALUES, _MOST_RANGES)
    weights = [roll.weight(*span.bounds(view)) for span in rows]
    halves = [round(2 * _BAR * weight / max(weights)) for weight in weights]
    return ["█" * (each // 2) + "▌" * (each % 2) for each in halves]


def _width(cells: Cells) -> int:
    return sum(
        2 + max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*cells)
    )


def _table(cells: Cells) -> RenderableType:
    return terminal.table(ReportTable(cells[0], cells[1:], int(cells[0][0] == "Roll")))
