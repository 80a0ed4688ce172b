"""Metrics as the blocks of a page, and as one picture."""

from collections.abc import Mapping, Sequence

from oddsmith.engines.metrics.results import Metric, Metrics, Series, is_clock, seat_wins
from oddsmith.engines.sample.totals import RunningEstimate
from oddsmith.errors import InputError, suggestion
from oddsmith.report.blocks import Callout, Heading, ReportBlock, ReportTable
from oddsmith.report.metrics.charts import convergence_chart, metric_chart
from oddsmith.report.metrics.rows import HEADINGS, columns_in_use, metric_rows
from oddsmith.report.theme import Chart, side_by_side
from oddsmith.report.wording import left_out, sentence

History = Mapping[str, Sequence[RunningEstimate]]

_MOST_CHARTED = 24
_MOST_LINES = 40


def metric_blocks(metrics: Metrics, history: History) -> list[ReportBlock]:
    """A table of all the metrics, then a section for each. Exact metrics have no history."""
    return [metric_table(metrics), *metric_sections(metrics, history)]


def metric_table(metrics: Metrics) -> ReportTable:
    rows = metric_rows(metrics, _MOST_LINES)
    columns = columns_in_use(rows)
    # A page would swallow plain spaces, which set an outcome under its metric.
    cells = [[getattr(row, column).replace("  ", "\u2003") for column in columns] for row in rows]
    return ReportTable([HEADINGS[column] for column in columns], cells)


def metric_sections(metrics: Metrics, history: History) -> list[ReportBlock]:
    blocks: list[ReportBlock] = []
    names = chartable(metrics)
    for name in names[:_MOST_CHARTED]:
        metric = metrics[name]
        blocks.append(Heading(name))
        if isinstance(metric, Series) and not seat_wins(name, metric):
            blocks.append(sentence(name, metric))
        blocks.append(metric_chart(name, metric))
        if isinstance(metric, Metric) and metric.sd and len(history.get(name, ())) > 1:
            blocks.append(convergence_chart(name, metric, history[name]))
    if rest := names[_MOST_CHARTED:]:
        blocks.append(Callout(left_out(rest)))
    return blocks


def metrics_chart(
    metrics: Metrics, title: str, only: str | None = None, leading: Sequence[Chart] = ()
) -> Chart:
    """The chart of the metric named `only`, or else `leading` and those of all, in a grid."""
    names = chartable(metrics)
    if only is not None:
        if only not in names:
            raise InputError(f"There is no metric {only!r} to chart. {suggestion(only, names)}")
        return metric_chart(only, metrics[only])
    if not names and not leading:
        raise InputError("No metric has a value, so there is nothing to chart.")
    charts = [*leading, *(metric_chart(name, metrics[name]) for name in names[:_MOST_CHARTED])]
    rest = names[_MOST_CHARTED:]
    return side_by_side(charts, title, left_out(rest) if rest else "", "stroke", "yOffset")


def chartable(metrics: Metrics) -> list[str]:
    return [
        name
        for name, metric in metrics.items()
        if any(each.distribution for each in getattr(metric, "series", [metric]))
        and not (is_clock(name, metric) and len(metrics) > 1)
    ]
