"""Joins the critical points in a plane into curves, and finds where those need more points.

Distances are in shares of each axis, so that the parameters' units do not matter.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias

from oddsmith.studies.phase.sampling import Axis, Site

Segment: TypeAlias = tuple[Site, Site]

# As shares of the map's side.
_LONGEST_LINK = 0.23  # About two lines of the search.
_LEAST_BULGE = 0.01
_SHORTEST_LINK = 0.03  # The direction of a shorter one is mostly noise.


def distance(axes: Sequence[Axis], one: Site, other: Site) -> float:
    return abs(_step(axes, one, other))


def _step(axes: Sequence[Axis], start: Site, end: Site) -> complex:
    return complex(*((b - a) / axis.width for a, b, axis in zip(start, end, axes)))


def segments(axes: Sequence[Axis], sites: Sequence[Site]) -> list[Segment]:
    """Greedy edge matching: the nearest pairs are joined first, and no point to more than two.

    A curve may close into a loop only once it has six points.
    """
    pairs = sorted(
        (distance(axes, sites[a], sites[b]), a, b) for a, b in combinations(range(len(sites)), 2)
    )
    longest = max([_LONGEST_LINK, *(1.5 / axis.width for axis in axes if axis.whole)])
    links, curves, joins = [0] * len(sites), [{at} for at in range(len(sites))], []
    for length, a, b in pairs:
        doubles_back = curves[a] is curves[b] and len(curves[a]) < 6
        if length <= longest and max(links[a], links[b]) < 2 and not doubles_back:
            joins.append((sites[a], sites[b]))
            links[a], links[b] = links[a] + 1, links[b] + 1
            joined = curves[a] | curves[b]
            for each in joined:
                curves[each] = joined
    return joins


def corners(axes: Sequence[Axis], sites: Sequence[Site]) -> list[Site]:
    """The middles of the segments that the true curve may bulge away from, the worst first."""
    spaced: list[Site] = []
    for site in sites:
        if all(distance(axes, site, other) > _SHORTEST_LINK for other in spaced):
            spaced.append(site)
    joins = segments(axes, spaced)

    def turn(start: Site, end: Site) -> float:
        onward = [b for pair in joins for a, b in (pair, pair[::-1]) if a == end and b != start]
        step = _step(axes, start, end)
        return abs(cmath.phase(_step(axes, end, onward[0]) / step)) if onward else 0.0

    # An arc stands off its chord by an eighth of its length times the angle that it turns.
    bulges = sorted(
        (distance(axes, a, b) * min(turn(a, b) + turn(b, a), math.pi / 2) / 8, a, b)
        for a, b in joins
    )
    return [
        tuple(axis.snap((p + q) / 2) for p, q, axis in zip(a, b, axes))
        for bulge, a, b in reversed(bulges)
        if bulge > _LEAST_BULGE
    ]
