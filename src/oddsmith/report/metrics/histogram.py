"""A numeric distribution as a few bars of equal width."""

import math
from dataclasses import dataclass

import numpy as np

from oddsmith.engines.metrics.results import Metric, listed_part


@dataclass(frozen=True)
class Histogram:
    """Bar i runs from `start + i * width`. `left_out` is the chance of the tails beyond them."""

    start: float
    width: float
    chances: list[float]
    low: float
    high: float
    left_out: float
    one_value_a_bar: bool


def histogram(metric: Metric, most_bars: int) -> Histogram:
    values, chances = np.array(metric.distribution, float).T
    low, high = _range_to_show(listed_part(metric))
    inside = (low <= values) & (values <= high)
    left_out, values, chances = float(chances[~inside].sum()), values[inside], chances[inside]
    step = float(np.diff(values).min()) if len(values) > 1 else 1.0
    steps = (values - values[0]) / step
    # A bar must hold a whole number of steps or bins, or flat data would look like a comb.
    if not metric.binned and steps[-1] < 1e6 and np.abs(steps - steps.round()).max() < 1e-6:
        width = step * math.ceil((round(steps[-1]) + 1) / most_bars)
        start = values[0] - step / 2
    else:
        width = 2.0 ** math.ceil(math.log2((values[-1] - values[0]) / (most_bars - 1) or 1))
        start = math.floor(values[0] / width) * width
    bars = np.bincount(((values - start) / width).astype(int), chances)
    return Histogram(float(start), width, bars.tolist(), low, high, left_out, width == step)


def _range_to_show(metric: Metric) -> tuple[float, float]:
    """All of it, unless a thin tail would squeeze the rest into a corner."""
    low, high = metric.percentile(0), metric.percentile(100)
    typical = metric.percentile(95) - metric.percentile(5)
    is_very_long = 0 < 20 * typical < metric.percentile(99.9) - metric.percentile(0.1)
    tail = 1 if is_very_long else 0.1
    inner_low, inner_high = metric.percentile(tail), metric.percentile(100 - tail)
    span = inner_high - inner_low
    if not span or len(metric.distribution) <= 12:
        return low, high
    return (
        inner_low if inner_low - low > span / 2 else low,
        inner_high if high - inner_high > span / 2 else high,
    )
