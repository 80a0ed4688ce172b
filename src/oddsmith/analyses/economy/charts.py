"""An economy's pictures. Users' words go in values and titles, never in the names of fields."""

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import NDArray

from oddsmith.economy import curves
from oddsmith.economy.results import (
    ConvertedColumn,
    DerivedColumn,
    FactorSteps,
    FittedColumn,
    FormulaColumn,
    PricedTable,
    SimulatedColumn,
    WeightedColumn,
    figure,
)
from oddsmith.economy.sources import numbered
from oddsmith.engines.arrays import Floats
from oddsmith.report.theme import BLUE, GREEN, GREY, ORANGE, PALETTE, VERMILION, Chart

_MOST_BARS = 40
_MOST_DOTS = 1000
_BINS = 20
_NUMBER = ",.4~r"


def charts(table: PricedTable, column: DerivedColumn) -> Iterator[Chart]:
    match column:
        case WeightedColumn():
            yield _split(table, column)
            yield _spread(column)
            for factor in column.factors:
                yield from _factor(table, factor)
        case ConvertedColumn():
            yield _converted(table, column)
        case FormulaColumn():
            yield _spread(column)
        case FittedColumn():
            yield _fit(table, column)
        case SimulatedColumn():
            yield _simulated(table, column)


def _chart(**fields: Sequence[Any] | NDArray[Any]) -> Any:
    columns = [each.tolist() if isinstance(each, np.ndarray) else each for each in fields.values()]
    return alt.Chart({"values": [dict(zip(fields, row)) for row in zip(*columns)]})


def _title(text: str, subtitle: str = "") -> Any:
    return alt.Title(text, subtitle=subtitle or alt.Undefined, limit=460)


def _chosen(values: Floats, most: int) -> tuple[NDArray[np.intp], str]:
    """Indexes from the greatest value to the least, evenly thinned, and a remark if they were."""
    order = np.argsort(-values, kind="stable")
    if len(order) <= most:
        return order, ""
    picks = np.linspace(0, len(order) - 1, most).round().astype(int)
    return order[picks], f"{most:,} of the {len(order):,} items, evenly spaced"


def _labels(table: PricedTable, indexes: NDArray[np.intp]) -> list[str]:
    return [table.labels[index] for index in indexes]


def _split(table: PricedTable, column: WeightedColumn) -> Any:
    shown, remark = _chosen(column.values, _MOST_BARS)
    names = numbered(["low end of the range", *(each.column.name for each in column.factors)])
    parts = [np.full(len(shown), column.rule.range[0]), *(each[shown] for each in column.parts())]
    labels = _labels(table, shown)
    colours = ["#B8C0C9", *(PALETTE[at % len(PALETTE)] for at in range(len(names) - 1))]
    return (
        _chart(
            item=labels * len(names),
            place=np.tile(np.arange(len(shown)), len(names)),
            factor=np.repeat(names, len(shown)),
            order=np.repeat(np.arange(len(names)), len(shown)),
            part=np.concatenate(parts),
            total=np.tile(column.values[shown], len(names)),
        )
        .mark_bar()
        .encode(
            alt.X("part:Q", title=column.name),
            alt.Y("item:N", title=None, sort=alt.EncodingSortField("place", op="min")),
            alt.Color("factor:N", title=None, scale=alt.Scale(domain=names, range=colours)),
            alt.Order("order:Q"),
            tooltip=["item:N", "factor:N", alt.Tooltip("part:Q", format=_NUMBER), "total:Q"],
        )
        .properties(
            title=_title(f"What makes up each {column.name}", remark),
            height=alt.Step(17),
            width=300,
        )
    )


def _edges(values: Floats) -> Floats:
    low, high = values.min(), values.max()
    margin = max(abs(low), 1) / 2 if np.isclose(low, high, rtol=1e-12, atol=0) else 0
    return np.linspace(low - margin, high + margin, _BINS + 1)


def _histogram(values: Floats, edges: Floats, colour: str, title: str, axis: Any) -> Any:
    counts = np.histogram(values, edges)[0]
    return (
        _chart(start=edges[:-1], end=edges[1:], items=counts)
        .mark_bar(color=colour)
        .encode(
            alt.X("start:Q", title=title, bin="binned", axis=axis),
            alt.X2("end:Q"),
            alt.Y("items:Q", title="items", axis=alt.Axis(tickCount=min(int(counts.max()), 4))),
            tooltip=[
                *(alt.Tooltip(f"{end}:Q", format=_NUMBER) for end in ("start", "end")),
                "items:Q",
            ],
        )
    )


def _spread(column: DerivedColumn) -> Any:
    ends = column.rule.range if isinstance(column, WeightedColumn) else ()
    edges = _edges(np.append(column.values, ends))
    chart = _histogram(column.values, edges, BLUE, column.name, alt.Axis(tickCount=5, format=",~r"))
    return chart.properties(title=_title(f"How {column.name} is spread over its range"), width=340)


def _factor(table: PricedTable, factor: FactorSteps) -> Iterator[Any]:
    name, raw, spec = factor.column.name, factor.column.values, factor.spec
    axis = alt.Axis(tickCount=4, format=",~r")
    edges = _edges(np.append(factor.values, [0, 1]))
    before = _histogram(raw, _edges(raw), GREY, name, axis)
    after = _histogram(factor.values, edges, BLUE, "counts as", axis)
    steps = [f"{spec.scale} scale", *["curve"] * bool(spec.curve), *["inverted"] * spec.invert]
    shares = np.linspace(0, 1, 101)
    heights = curves.apply_curve(spec.curve, shares)
    shown, remark = _chosen(factor.shares, _MOST_DOTS)
    ends = f"{figure(raw.min())} to {figure(raw.max())}"
    if spec.range:
        ends = f"{figure(factor.low)} to {figure(factor.high)}"
    curve = _line_and_dots(
        (shares, 1 - heights if spec.invert else heights),
        (factor.shares[shown], factor.values[shown]),
        _labels(table, shown),
        (f"t, for {ends}", "counts as"),
    )
    yield alt.hconcat(
        *(
            chart.properties(title=_title(*titles), width=250, height=150)
            for chart, *titles in (
                (before, f"{name}: before", "as in the table"),
                (curve, f"{name}: the curve", remark or "a dot is an item"),
                (after, f"{name}: after", ", ".join(steps)),
            )
        )
    )


def _line_and_dots(
    line: tuple[Floats, Floats] | None,
    dots: tuple[Floats, Floats],
    labels: list[str],
    titles: tuple[str, str],
) -> Any:
    axes = alt.X("x:Q", title=titles[0]), alt.Y("y:Q", title=titles[1])
    tooltip = [alt.Tooltip(f"{axis}:Q", format=_NUMBER) for axis in "xy"]
    layers = [_chart(x=line[0], y=line[1]).mark_line().encode(*axes)] if line else []
    items = _chart(item=labels, x=dots[0], y=dots[1]).mark_circle(
        color=ORANGE, size=45, opacity=0.9
    )
    return alt.layer(*layers, items.encode(*axes, tooltip=["item:N", *tooltip]))


def _converted(table: PricedTable, column: ConvertedColumn) -> Any:
    raw, rule, line = column.source.values, column.rule, None
    if rule.curve:
        xs = np.union1d([raw.min(), raw.max()], [x for x, _ in rule.curve.points])
        line = xs, curves.extended(rule.curve.points, xs)
    elif rule.growth and not isinstance(rule.growth.start, str):
        line = curves.growth_line(rule.growth, raw, 101)
    shown, remark = _chosen(raw, _MOST_DOTS)
    titles = column.source.name, column.name
    chart = _line_and_dots(line, (raw[shown], column.values[shown]), _labels(table, shown), titles)
    return chart.properties(title=_title(f"{column.name} by {column.source.name}", remark))


def _fit(table: PricedTable, fit: FittedColumn) -> Any:
    shown, remark = _chosen(fit.price.values - fit.values, _MOST_DOTS)
    kinds = ["over-priced", "near the curve", "under-priced"]
    verdicts = np.full(len(fit.values), kinds[1])
    verdicts[fit.over], verdicts[fit.under] = kinds[0], kinds[2]
    scale = alt.Scale(type="log") if fit.form == "product" else alt.Scale(zero=False)
    axes = (
        alt.X("fair:Q", title=f"{fit.name}, from the curve", scale=scale),
        alt.Y("price:Q", title=f"{fit.price.name}, in the table", scale=scale),
    )
    ends = [fit.values.min(), fit.values.max()]
    diagonal = _chart(fair=ends, price=ends).mark_line(color=GREY, strokeDash=[4, 3]).encode(*axes)

    def items(indexes: NDArray[np.intp]) -> Any:
        prices, labels = fit.price.values[indexes], _labels(table, indexes)
        return _chart(item=labels, fair=fit.values[indexes], price=prices, kind=verdicts[indexes])

    dots = items(shown).mark_circle(size=55, opacity=0.9)
    colours = alt.Scale(domain=kinds, range=[VERMILION, BLUE, GREEN])
    named = items(np.array(fit.over[:1] + fit.under[:1], dtype=np.intp))
    return alt.layer(
        diagonal,
        dots.encode(
            *axes,
            alt.Color("kind:N", title=None, scale=colours),
            tooltip=["item:N", "price:Q", alt.Tooltip("fair:Q", format=_NUMBER)],
        ),
        named.mark_text(align="left", dx=7, color=GREY).encode(*axes, text="item:N"),
    ).properties(title=_title(f"Each {fit.price.name} against the cost curve", remark), height=320)


def _simulated(table: PricedTable, column: SimulatedColumn) -> Any:
    shown, remark = _chosen(column.values, _MOST_BARS)
    values, margins = column.values[shown], column.margins[shown]
    base = _chart(
        item=_labels(table, shown), mean=values, low=values - margins, high=values + margins
    )
    base = base.encode(alt.Y("item:N", title=None, sort=None))
    return alt.layer(
        base.mark_rule(color=GREY).encode(alt.X("low:Q", title=column.name), alt.X2("high:Q")),
        base.mark_circle(size=40, opacity=1).encode(
            alt.X("mean:Q"), tooltip=["item:N", alt.Tooltip("mean:Q", format=_NUMBER)]
        ),
    ).properties(title=_title(f"{column.name}, with 95% intervals", remark), height=alt.Step(17))
