"""Charts of a metric: its distribution, a series by index, and an estimate as trials grow.

These are drawn at each move of a slider. Altair takes 5 ms for a channel that is given as a plain
string or dict, so each is given as its class.
"""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import altair as alt

from oddsmith.engines.metrics.intervals import wilson
from oddsmith.engines.metrics.results import Metric, Series, percentile_range, seat_wins
from oddsmith.engines.sample.totals import RunningEstimate
from oddsmith.report import wording
from oddsmith.report.metrics.histogram import Histogram, histogram
from oddsmith.report.text import printable
from oddsmith.report.theme import BLUE, GREY, HEIGHT, INK, PALETTE, VERMILION, Chart

_MOST_BARS, _MOST_OUTCOMES, _MOST_COLOURS = 64, 20, 7
_WIDTH = 370  # Two fit side by side on a page.
PERCENT = alt.Axis(format="~%", tickCount=5)


def metric_chart(name: str, metric: Metric | Series) -> Chart:
    name, metric = printable(name), seat_wins(name, metric) or metric
    if isinstance(metric, Series):
        has_categories = any(each.kind == "category" for each in metric.series)
        return (_outcomes_by_index if has_categories else _means_by_index)(name, metric)
    if metric.kind == "number" and len(metric.distribution) > 2:
        return _histogram_chart(name, metric)
    return _outcomes_chart(name, metric)


def convergence_chart(name: str, metric: Metric, history: Sequence[RunningEstimate]) -> Chart:
    name = printable(name)
    rows = [
        {"trials": each.trials, "mean": each.mean, "low": each.ci95[0], "high": each.ci95[1]}
        for each in history
    ]
    decades = [10**power for power in range(12) if rows[0]["trials"] <= 10**power]
    base = chart_of(rows).encode(
        x=alt.X("trials:Q", title="Trials")
        .scale(type="log", nice=False)
        .axis(values=decades, format="~s")
    )
    y = _mean_axis("low", name, metric.kind == "probability").scale(zero=False)
    band = base.mark_area(opacity=0.25).encode(y=y, y2=alt.Y2("high:Q"))
    line = base.mark_line().encode(
        y=alt.Y("mean:Q"), tooltip=tooltips("trials:Q", "mean:Q", "low:Q", "high:Q")
    )
    return titled(
        [band, line],
        f"{name}: the estimate as trials grow",
        "The band is the 95% interval. Four times the trials halve it.",
    )


def tooltips(*fields: str) -> list[alt.Tooltip]:
    shares = ("chance:Q", "applies:Q")
    return [alt.Tooltip(it, format=".3~%" if it in shares else alt.Undefined) for it in fields]


def chart_of(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": tuple(rows)})  # Altair would copy a list at every step.


def titled(chart: Any, title: str, subtitle: str, height: int = HEIGHT) -> Chart:
    """`chart` may be a list of layers. Joining them here saves Altair from copying them twice."""
    lines = textwrap.wrap(printable(subtitle), 62, max_lines=7)  # In a wide font too.
    heading = alt.Title(title, subtitle=lines, limit=_WIDTH + 60)
    finish: Any = partial(alt.layer, *chart) if isinstance(chart, list) else chart.properties
    sized: Chart = finish(title=heading, width=_WIDTH, height=height)
    return sized


def _mean_axis(field: str, name: str, is_chance: bool) -> alt.Y:
    if is_chance:
        return alt.Y(f"{field}:Q", title=f"Chance of {name}", axis=PERCENT)
    return alt.Y(f"{field}:Q", title=name)


def whole_ticks(low: float, high: float) -> alt.Axis:
    if high - low <= 12:
        return alt.Axis(format=",d", values=list(range(int(low), int(high) + 1)), grid=False)
    return alt.Axis(format=",d", tickCount=8, grid=False)


def times_of(series: Series) -> tuple[str, Sequence[float]]:
    """What its indices count, and the value of each."""
    return (series.axis.name, series.axis.times) if series.axis else ("index", range(len(series)))


def time_channel(field: str, unit: str, times: Sequence[float]) -> alt.X:
    low, high = min(times), max(times)
    axis = (
        whole_ticks(low, high)
        if all(each % 1 == 0 for each in times)
        else alt.Axis(grid=False, tickCount=8)
    )
    scale = alt.Scale(domain=[low, high], nice=False)
    return alt.X(field, title=printable(unit.capitalize()), axis=axis, scale=scale)


def histogram_bars(rects: Any, name: str, metric: Metric, shown: Histogram, label: str) -> Any:
    """For rows with `from`, `to` and `chance`. `label` is the field that a tooltip adds."""
    is_whole = all(isinstance(value, int) for value, _ in metric.distribution)
    axis = whole_ticks(shown.low, shown.high) if is_whole else alt.Axis(grid=False)
    return rects.encode(
        x=alt.X("from:Q", title=name, axis=axis).scale(zero=False, nice=False),
        x2=alt.X2("to:Q"),
        y=alt.Y("chance:Q", title="Chance", axis=PERCENT),
        y2=alt.Y2Datum(0),
        tooltip=tooltips(label, "chance:Q"),
    )


def _histogram_chart(name: str, metric: Metric) -> Chart:
    shown = histogram(metric, _MOST_BARS)
    rows = []
    for place, chance in enumerate(shown.chances):
        low, high = (shown.start + shown.width * edge for edge in (place, place + 1))
        values = f"{wording.number(low, 6)} to {wording.number(high, 6)}"
        values = wording.number((low + high) / 2, 6) if shown.one_value_a_bar else values
        gap = shown.width * 0.05
        rows.append({"from": low + gap, "to": high - gap, "chance": chance, "value": values})
    bars = histogram_bars(chart_of(rows).mark_rect(color=BLUE), name, metric, shown, "value:N")
    layers, caption = [bars], wording.sentence(name, metric)
    if metric.mean is not None and shown.low <= metric.mean <= shown.high:
        mean = chart_of([{"mean": metric.mean}]).encode(x=alt.X("mean:Q"))
        layers.append(mean.mark_rule(color=VERMILION, strokeWidth=2))
        layers.append(
            mean.mark_text(text="mean", color=VERMILION, align="left", baseline="bottom", dx=3, y=0)
        )
    if metric.tail:
        caption += f" Another {wording.share(shown.left_out + metric.tail)} is off the chart."
    elif shown.left_out:
        ends = " to ".join(wording.number(metric.percentile(end)) for end in (0, 100))
        caption += f" The rarest {wording.share(shown.left_out)} is off the chart."
        caption += f" The {'full' if metric.error_bound is None else 'listed'} range is {ends}."
    return titled(layers, name, caption)


def _outcomes_chart(name: str, metric: Metric) -> Chart:
    outcomes = [(wording.outcome(value), chance) for value, chance in metric.distribution]
    if metric.kind == "probability" and metric.mean is not None:
        outcomes = [("True", metric.mean), ("False", 1 - metric.mean)]
    if name != "winners" and (rest := outcomes[_MOST_OUTCOMES:]):  # Those cannot be added up.
        total = min(1.0, sum(chance for _, chance in rest))
        outcomes[_MOST_OUTCOMES:] = [(f"{len(rest):,} more", total)]
    if metric.tail:
        outcomes.append(("not listed", metric.tail))
    rows = []
    for label, chance in outcomes:
        low, high = wilson(chance, metric.count) if metric.count else (chance, chance)
        figures = {"chance": chance, "low": low, "high": high, "text": wording.share(chance)}
        rows.append({"outcome": printable(label), **figures})
    base = chart_of(rows).encode(y=alt.Y("outcome:N", title=name, sort=None))
    x = alt.X("chance:Q", title="Chance", axis=PERCENT)
    bars = base.mark_bar().encode(x=x, tooltip=tooltips("outcome:N", "chance:Q"))
    margins = base.mark_rule(color=INK).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q"))
    labels = base.mark_text(align="left", dx=4, color=INK).encode(
        x=alt.X("high:Q"), text=alt.Text("text:N")
    )
    height = max(80, 22 * len(rows))
    return titled([bars, margins, labels], name, wording.sentence(name, metric), height)


def _means_by_index(name: str, series: Series) -> Chart:
    is_chance = all(each.kind == "probability" for each in series.series if each.distribution)
    rows, (unit, times) = [], times_of(series)
    for index, each in zip(times, series.series):
        if each.mean is not None:
            ends = percentile_range(each, 5)[0], percentile_range(each, 95)[1]
            least, most = (float(end) if math.isfinite(end) else None for end in ends)
            low, high = each.ci95 or (each.mean, each.mean)
            # At an index that two trials reach, the interval would dwarf the rest of the chart.
            if not is_chance and each.count and each.count < 30:
                low, high = max(low, each.percentile(0)), min(high, each.percentile(100))
            bands = {"low": float(low), "high": float(high), "5%": least, "95%": most}
            rows.append({"index": index, "mean": each.mean, "applies": each.applies, **bands})
    base = chart_of(rows).encode(x=time_channel("index:Q", unit, times))
    tooltip = [alt.Tooltip("index:Q", title=unit), *tooltips("mean:Q", "applies:Q")]
    line = base.mark_line(point=len(rows) <= 40)
    layers = [
        base.mark_area(opacity=0.35).encode(
            y=_mean_axis("low", name, is_chance), y2=alt.Y2("high:Q")
        ),
        line.encode(y=alt.Y("mean:Q"), tooltip=tooltip),
    ]
    caption = "The line is the chance." if is_chance else "The line is the mean."
    if any(each.ci95 for each in series.series):
        caption += " The inner band is its 95% interval."
    if not is_chance:
        layers.insert(0, base.mark_area(opacity=0.15).encode(y=alt.Y("5%:Q"), y2=alt.Y2("95%:Q")))
        caption += " Nine in ten values lie in the outer band."
    chart = alt.layer(*layers)
    if len({each.applies for each in series.series}) > 1:
        reach = base.mark_line(color=GREY, strokeDash=[4, 3], strokeWidth=1).encode(
            y=alt.Y("applies:Q", title=f"Reaches this {unit} (dashed)")
            .scale(domain=[0, 1])
            .axis(format="~%", grid=False)
        )
        chart = alt.layer(chart, reach).resolve_scale(y="independent")
    return titled(chart, f"{name} by {unit}", caption)


def _outcomes_by_index(name: str, series: Series) -> Chart:
    weights: dict[Any, float] = {}
    for each in series.series:
        for value, chance in each.distribution:
            weights[value] = weights.get(value, 0.0) + chance * each.applies
    commonest = sorted(weights, key=lambda value: -weights[value])[:_MOST_COLOURS]
    labels = {value: printable(wording.outcome(value)) for value in commonest}
    chances: dict[tuple[float, str], float] = {}
    unit, times = times_of(series)
    for index, each in zip(times, series.series):
        for value, chance in each.distribution:
            key = index, labels.get(value, "(others)")
            chances[key] = chances.get(key, 0.0) + chance * each.applies
    domain = [*labels.values(), *["(others)"] * (len(weights) > len(labels))]
    rows = [
        {"index": i, "outcome": label, "chance": chance} for (i, label), chance in chances.items()
    ]
    bars = (
        chart_of(rows)
        .mark_bar()
        .encode(
            x=alt.X("index:O", title=unit.capitalize()).axis(
                labelAngle=0, labelOverlap=True, labelSeparation=6, ticks=False
            ),
            y=alt.Y("chance:Q", title="Chance", axis=PERCENT),
            color=alt.Color("outcome:N", title=name).scale(domain=domain, range=PALETTE),
            tooltip=tooltips("index:O", "outcome:N", "chance:Q"),
        )
    )
    return titled(bars, f"{name} by {unit}", "A bar falls short where some lists have ended.")
