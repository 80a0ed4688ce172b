"""Classifies each cell of a two-parameter grid by the side of the phase boundary that it is on.

A cell's side is whether its metric is above that of the nearest critical point. The finite side is
the one where the payoff grows more slowly with size.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from oddsmith.studies.phase.boundary import distance
from oddsmith.studies.phase.sampling import Site, mean_of
from oddsmith.studies.phase.search import GRID, Transitions
from oddsmith.studies.settings import Point

_FINITE_EXPONENT = 0.15  # A payoff that grows as a lower power of size than this counts as finite.


@dataclass(frozen=True)
class MapCell:
    site: Site
    point: Point  # At the largest size.
    is_finite: bool  # On the side where the payoff does not grow with size.


def cells(found: Transitions) -> list[MapCell]:
    """The valid points of the first grid. Without a boundary, all count as finite."""
    metric = found.roles.metric
    rows = {
        site: found.scanned[site]
        for site in product(*(axis.grid(GRID) for axis in found.axes))
        if math.isfinite(mean_of(found.scanned[site][-1], metric))
    }
    if not found.critical:
        return [MapCell(site, row[-1], True) for site, row in rows.items()]
    levels = {
        (site := tuple(each.params.values())): _level(found, site, each.along)
        for each in found.critical
    }
    is_high = {
        site: mean_of(row[-1], metric)
        > levels[min(levels, key=lambda c: distance(found.axes, c, site))]
        for site, row in rows.items()
    }
    growth = {site: _growth(found, row) for site, row in rows.items()}
    low, high = (
        np.median([growth[site] for site in rows if is_high[site] == side] or [0.0])
        for side in (False, True)
    )
    finite_side = bool(low > high + _FINITE_EXPONENT)
    # On the boundary itself the payoff diverges, whichever side the noise puts a cell on.
    most = min(low, high) + 2 * _FINITE_EXPONENT
    return [
        MapCell(site, row[-1], bool(is_high[site] == finite_side and growth[site] < most))
        for site, row in rows.items()
    ]


def _level(found: Transitions, site: Site, along: str) -> float:
    """The metric at a critical point, interpolated along the line that found it."""
    moving = [axis.name for axis in found.axes].index(along)
    line = sorted(
        (other[moving], mean)
        for other, row in found.scanned.items()
        if other[1 - moving] == site[1 - moving]
        and math.isfinite(mean := mean_of(row[-1], found.roles.metric))
    )
    places, means = np.array(line).T
    return float(np.interp(site[moving], places, means))


def _growth(found: Transitions, row: list[Point]) -> float:
    """The power of size that the payoff grows as."""
    small, large = (mean_of(point, found.roles.payoff or "") for point in (row[0], row[-1]))
    return math.log(large / small, found.sizes[-1] / found.sizes[0]) if small * large > 0 else 0.0
