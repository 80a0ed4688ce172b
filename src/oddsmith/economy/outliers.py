"""Detects outliers that squeeze the other items into a sliver of a min-max scale, and suggests
fixes.
"""

import numpy as np

from oddsmith.economy import curves
from oddsmith.economy.results import FactorSteps, PricedTable, percent
from oddsmith.economy.spec import Curve
from oddsmith.engines.arrays import Flags, Floats

_SQUEEZED = 0.25  # The share of the range under which the rest count as a cluster.
_MOST_OUTLIERS = 50


def outlier_warning(table: PricedTable, factor: FactorSteps) -> str | None:
    """A warning, if outliers leave the other items too little of the factor's range."""
    if factor.spec.scale == "rank" or (cluster := _cluster(factor.shares)) is None:
        return None
    share, curved = np.ptp(factor.shares[cluster]), np.ptp(factor.values[cluster])
    if curved >= _SQUEEZED:
        return None
    raw, one = factor.column.values, cluster.sum() == len(cluster) - 1
    after = f" ({percent(curved)} after the curve)" if factor.spec.curve else ""
    return (
        f"in {factor.column.name}, {table.items(~cluster, raw)} "
        f"{'is an outlier that squeezes' if one else 'are outliers that squeeze'} the other "
        f"{cluster.sum():,} items into {percent(share)} of the range{after}, so it hardly tells "
        f"them apart. To spread them: {'; or '.join(_remedies(factor, cluster))}."
    )


def _cluster(shares: Floats) -> Flags | None:
    """A mask of the items that are not outliers, or None if there are none.

    For each number of items dropped, it takes the shortest interval that holds the rest.
    """
    count, ordered = len(shares), np.sort(shares)
    if count < 4:
        return None
    bounds, span, whole = None, np.inf, ordered[-1] - ordered[0]
    for dropped in range(1, min(max(1, count // 8), _MOST_OUTLIERS) + 1):
        lows, highs = ordered[: dropped + 1], ordered[count - dropped - 1 :]
        spans = highs - lows
        # Items that merely trail off are no outliers: a wide gap must set an end apart.
        for gaps in (_widest_gaps(lows), _widest_gaps(highs[::-1])[::-1]):
            spans = np.where((gaps > 0) & (gaps < spans / 2), np.inf, spans)
        start = int(np.argmin(spans))
        if spans[start] == 0:  # The rest are alike, as in a column of flags.
            break
        if spans[start] < (_SQUEEZED * whole if bounds is None else span / 2):
            bounds = ordered[start], ordered[start + count - dropped - 1]
        span = min(span, spans[start])
    return None if bounds is None else (bounds[0] <= shares) & (shares <= bounds[1])


def _widest_gaps(ordered: Floats) -> Floats:
    """For each value, the widest step on the way to it."""
    return np.maximum.accumulate(np.abs(np.diff(ordered, prepend=ordered[0])))


def _remedies(factor: FactorSteps, cluster: Flags) -> list[str]:
    """Settings that would spread the cluster, each with the share of the range that it gives."""

    def taken(values: Floats) -> float:
        return float(np.ptp(values[cluster]) / np.ptp(values))

    raw, remedies = factor.column.values, []
    if factor.spec.scale != "log" and raw.min() > 0 and taken(np.log(raw)) >= _SQUEEZED:
        remedies.append(f'scale = "log" gives them {percent(taken(np.log(raw)))}')
    remedies.append(f'scale = "rank" gives them {percent(taken(curves.ranks(raw)))}')
    first, last = factor.shares[cluster].min(), factor.shares[cluster].max()
    for digits in range(2, 16):  # As few as will do, for a curve that can be typed.
        start, end = float(f"{first:.{digits}g}"), float(f"{last:.{digits}g}")
        if abs(start - first) + abs(end - last) < (last - first) / 20:
            inner = [(start, 0.1)] * (start > 0) + [(end, 0.9)] * (end < 1)
            points = [(0.0, 0.0), *inner, (1.0, 1.0)]
            spread = percent(
                taken(curves.apply_curve(Curve.model_validate({"spline": points}), factor.shares))
            )
            written = ", ".join(f"[{x:.15g}, {y:g}]" for x, y in points)
            remedies.append(f"curve = {{ spline = [{written}] }} gives them {spread}")
            break
    return remedies
