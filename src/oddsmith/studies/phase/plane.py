"""A two-parameter result as a map: the side of the boundary that each cell is on."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from oddsmith.studies.phase.boundary import distance
from oddsmith.studies.phase.probe import Spot, mean_of
from oddsmith.studies.phase.search import GRID, Transitions
from oddsmith.studies.settings import Point

_SETTLED = 0.15  # A payoff that grows as a lower power of size than this counts as finite.


@dataclass(frozen=True)
class MapCell:
    spot: Spot
    point: Point  # At the largest size.
    is_finite: bool  # On the side where the payoff does not grow with size.


def cells(found: Transitions) -> list[MapCell]:
    """The valid points of the first grid. Without a boundary, all count as finite."""
    metric = found.roles.metric
    rows = {
        spot: found.scouted[spot]
        for spot in product(*(axis.grid(GRID) for axis in found.axes))
        if math.isfinite(mean_of(found.scouted[spot][-1], metric))
    }
    if not found.critical:
        return [MapCell(spot, row[-1], True) for spot, row in rows.items()]
    levels = {
        (spot := tuple(each.params.values())): _level(found, spot, each.along)
        for each in found.critical
    }
    is_high = {
        spot: mean_of(row[-1], metric)
        > levels[min(levels, key=lambda c: distance(found.axes, c, spot))]
        for spot, row in rows.items()
    }
    growth = {spot: _growth(found, row) for spot, row in rows.items()}
    low, high = (
        np.median([growth[spot] for spot in rows if is_high[spot] == side] or [0.0])
        for side in (False, True)
    )
    finite_side = bool(low > high + _SETTLED)
    # On the boundary itself the payoff diverges, whichever side the noise puts a cell on.
    most = min(low, high) + 2 * _SETTLED
    return [
        MapCell(spot, row[-1], bool(is_high[spot] == finite_side and growth[spot] < most))
        for spot, row in rows.items()
    ]


def _level(found: Transitions, spot: Spot, along: str) -> float:
    """The metric at a critical point, from its neighbours on the line that found it."""
    moving = [axis.name for axis in found.axes].index(along)
    line = sorted(
        (other[moving], mean)
        for other, row in found.scouted.items()
        if other[1 - moving] == spot[1 - moving]
        and math.isfinite(mean := mean_of(row[-1], found.roles.metric))
    )
    places, means = np.array(line).T
    return float(np.interp(spot[moving], places, means))


def _growth(found: Transitions, row: list[Point]) -> float:
    """The power of size that the payoff grows as."""
    small, large = (mean_of(point, found.roles.payoff or "") for point in (row[0], row[-1]))
    return math.log(large / small, found.sizes[-1] / found.sizes[0]) if small * large > 0 else 0.0
