"""Metrics at a glance: a tile and a chart for each, against earlier figures if there are some."""

from html import escape
from typing import NamedTuple

from oddsmith.engines.metrics.results import Metric, Metrics, Series, by_seat, seat_wins
from oddsmith.notes import Note
from oddsmith.report import wording
from oddsmith.report.blocks import Callout, ReportBlock
from oddsmith.report.metrics.charts import metric_chart
from oddsmith.report.metrics.comparison import change_text, comparison_chart, rounded
from oddsmith.report.metrics.sections import chartable, metric_table
from oddsmith.report.page import body_html
from oddsmith.report.text import printable

_MOST_SHOWN = 8


class MetricsSummary(NamedTuple):
    title: str
    method: str
    metrics: Metrics
    notes: list[Note]


def tiles_html(now: MetricsSummary, before: MetricsSummary | None) -> str:
    """A series has no single figure, and so no tile."""
    metrics, earlier = by_seat(now.metrics), by_seat(before.metrics if before else {})
    plain = [(name, each) for name, each in metrics.items() if isinstance(each, Metric)]
    tiles = []
    for name, metric in plain[:_MOST_SHOWN]:
        lines = dict(zip(("name", "figure", "margin"), _headline(name, rounded(metric))))
        if metric.applies < 1:
            lines["margin"] += f" · applies {wording.share(metric.applies)} of the time"
        if before:
            lines["change"] = change_text(metric, earlier.get(name))
        parts = (f'<div class="{kind}">{escape(printable(it))}</div>' for kind, it in lines.items())
        tiles.append(f'<div class="tile">{"".join(parts)}</div>')
    if rest := plain[_MOST_SHOWN:]:
        more = f"{wording.counted(len(rest), 'more metric')} in the table"
        tiles.append(f'<div class="tile"><div class="margin">{more}</div></div>')
    return f'<div class="tiles">{"".join(tiles)}</div>'


def details_html(now: MetricsSummary, before: MetricsSummary | None) -> str:
    blocks: list[ReportBlock] = [*map(Callout, now.notes)]
    names = chartable(now.metrics)
    for name in names[:_MOST_SHOWN]:
        metric = _rounded(seat_wins(name, now.metrics[name]) or now.metrics[name])
        earlier = before.metrics.get(name) if before else None
        earlier = None if earlier is None else seat_wins(name, earlier) or earlier
        compared = earlier is not None and comparison_chart(name, metric, earlier)
        blocks.append(compared or metric_chart(name, metric))
    if len(names) > _MOST_SHOWN:
        blocks.append(f"These are the first {_MOST_SHOWN} metrics. The exported report has more.")
    return body_html("", [*blocks, metric_table(now.metrics)] if now.metrics else blocks)


def _headline(name: str, metric: Metric) -> tuple[str, str, str]:
    """What is measured, its figure, and how well that is known."""
    if not metric.distribution and metric.mean is None:
        return name, "–", "never has a value"
    if metric.mean is None:
        likeliest, chance = max(metric.distribution, key=lambda pair: pair[1])
        figure, interval = wording.chance_estimate(metric, chance)
        is_seat = name in ("winner", "winners") and isinstance(likeliest, int)
        name = f"seat {likeliest} wins" if is_seat else f"{name} is {wording.outcome(likeliest)}"
    else:
        figure, interval = wording.mean_estimate(metric)
    margin = "exact" if metric.count is None else interval or "the same in every trial"
    return name, figure, f"on average, {margin}" if metric.kind == "number" else margin


def _rounded(metric: Metric | Series) -> Metric | Series:
    return (
        Series([*map(rounded, metric.series)], metric.axis)
        if isinstance(metric, Series)
        else rounded(metric)
    )
