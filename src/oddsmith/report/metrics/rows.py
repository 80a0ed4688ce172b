"""The table of metrics, as text that a terminal or a page can lay out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oddsmith.engines.metrics.results import Metric, Metrics, Series, by_seat, is_clock, well_known
from oddsmith.report import wording


@dataclass(frozen=True)
class MetricRow:
    """`chance` is given for a probability or one outcome, and `numbers` for a numeric metric."""

    name: str
    mean: str = ""
    interval: str = ""
    sd: str = ""
    percentiles: str = ""
    applies: str = ""
    chance: float | None = None
    numbers: Metric | None = None
    trend: tuple[float, ...] = ()  # A series's means, from first to last.


HEADINGS = {
    "name": "Metric",
    "mean": "Mean",
    "interval": "95% interval",
    "sd": "SD",
    "percentiles": "5/50/95%",
    "applies": "Applies",
}


def metric_rows(metrics: Metrics, most_lines: int) -> list[MetricRow]:
    """A series that is long, or runs over time, gives only its first and last values."""
    rows: list[MetricRow] = []
    for name, metric in by_seat(metrics).items():
        if isinstance(metric, Series) and (metric.axis or len(metric) > most_lines):
            rows += [] if is_clock(name, metric) and len(metrics) > 1 else _ends(name, metric)
        elif isinstance(metric, Series):
            for index, each in enumerate(metric.series):
                rows += _rows(f"{name}[{index}]", each, most_outcomes=3)
        else:
            # Seats can win together, so the chances of the last ones cannot be added up.
            rows += _rows(
                name, metric, len(metric.distribution) if name == "winners" else most_lines
            )
    return rows


def _ends(name: str, series: Series) -> Iterator[MetricRow]:
    indices = well_known(series)
    means = tuple(mean for at in indices if (mean := series[at].mean) is not None)
    for at in dict.fromkeys([indices[0], indices[-1]]):
        label, metric = f"{name}[{at}]", series[at]
        if series.axis:
            label = f"{name + ',' if at == indices[0] else ' '} {series.axis.label(at)}"
        row, *outcomes = _rows(label, metric, most_outcomes=len(metric.distribution))
        if outcomes:
            top = max(outcomes, key=lambda each: each.chance or 0.0)
            row = replace(top, name=f"{label}: {top.name.strip()}", applies=row.applies)
        yield replace(row, trend=means) if at == indices[0] and len(means) > 2 else row


def columns_in_use(rows: list[MetricRow]) -> list[str]:
    return [column for column in HEADINGS if any(getattr(row, column) for row in rows)]


def _mean_cells(metric: Metric) -> tuple[str, str]:
    if metric.error_bound is None or metric.mean is None:
        return wording.mean_estimate(metric)
    return wording.bounded(metric.mean, metric.error_bound), ""


def _chance_cells(metric: Metric, chance: float) -> tuple[str, str]:
    if metric.error_bound is None:
        return wording.chance_estimate(metric, chance)
    return wording.bounded(chance, metric.error_bound), ""


def _rows(name: str, metric: Metric, most_outcomes: int) -> Iterator[MetricRow]:
    applies = wording.share(metric.applies) if metric.applies < 1 else ""
    if metric.kind == "category" or not (metric.distribution or metric.tail):
        yield MetricRow(name, applies=applies)
        for value, chance in metric.distribution[:most_outcomes]:
            figures = _chance_cells(metric, chance)
            yield MetricRow(f"  {wording.outcome(value)}", *figures, chance=chance)
        if rest := [chance for _, chance in metric.distribution[most_outcomes:]]:
            chance = min(sum(rest), 1.0)
            yield MetricRow(f"  {len(rest):,} more", *_chance_cells(metric, chance), chance=chance)
    elif metric.kind == "probability":
        yield MetricRow(name, *_mean_cells(metric), applies=applies, chance=metric.mean)
    else:
        sd = "" if metric.sd is None else wording.number(metric.sd, 3)
        percentiles = "/".join(wording.percentile(metric, p) for p in (5, 50, 95))
        yield MetricRow(
            name, *wording.mean_estimate(metric), sd, percentiles, applies, numbers=metric
        )
