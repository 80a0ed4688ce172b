"""Metrics at a glance: a tile and a chart for each, against earlier figures if there are some."""

from html import escape
from typing import NamedTuple

from oddsmith.engines.results import Metric, Metrics
from oddsmith.report import wording
from oddsmith.report.comparison import change_text, comparison_chart
from oddsmith.report.metric_charts import metric_chart
from oddsmith.report.metric_page import chartable, metric_table
from oddsmith.report.metric_rows import short_chance, short_mean
from oddsmith.report.page import Block, Note, body_html
from oddsmith.report.text import printable

_MOST_SHOWN = 8


class Figures(NamedTuple):
    title: str
    method: str
    metrics: Metrics
    notes: list[str]


def tiles_html(now: Figures, before: Figures | None) -> str:
    """A series has no single figure, and so no tile."""
    plain = [(name, each) for name, each in now.metrics.items() if isinstance(each, Metric)]
    tiles = []
    for name, metric in plain[:_MOST_SHOWN]:
        figure, margin, outcome = _headline(metric)
        lines = {"name": name + outcome, "figure": figure, "margin": margin}
        if metric.applies < 1:
            lines["margin"] += f" · applies {wording.share(metric.applies)} of the time"
        if before:
            lines["change"] = change_text(metric, before.metrics.get(name))
        parts = (f'<div class="{kind}">{escape(printable(it))}</div>' for kind, it in lines.items())
        tiles.append(f'<div class="tile">{"".join(parts)}</div>')
    return f'<div class="tiles">{"".join(tiles)}</div>'


def details_html(now: Figures, before: Figures | None) -> str:
    blocks: list[Block] = [*map(Note, now.notes)]
    names = chartable(now.metrics)
    for name in names[:_MOST_SHOWN]:
        metric, earlier = now.metrics[name], before.metrics.get(name) if before else None
        compared = earlier is not None and comparison_chart(name, metric, earlier)
        blocks.append(compared or metric_chart(name, metric))
    if len(names) > _MOST_SHOWN:
        blocks.append(f"These are the first {_MOST_SHOWN} metrics. The exported report has more.")
    return body_html("", [*blocks, metric_table(now.metrics)] if now.metrics else blocks)


def _headline(metric: Metric) -> tuple[str, str, str]:
    """The figure, how well it is known, and for a category the outcome that it is the chance of."""
    if not metric.distribution and metric.mean is None:
        return "–", "never has a value", ""
    outcome = ""
    if metric.mean is None:
        likeliest, value = max(metric.distribution, key=lambda pair: pair[1])
        outcome, interval = (
            f" is {wording.outcome(likeliest)}",
            wording.chance_estimate(metric, value)[1],
        )
        figure = short_chance(metric, value)
    else:
        figure, interval = short_mean(metric), wording.mean_estimate(metric)[1]
    margin = "exact" if metric.count is None else interval or "the same in every trial"
    return figure, f"on average, {margin}" if metric.kind == "number" else margin, outcome
