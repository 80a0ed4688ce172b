"""Drives the search for critical points, along one line or along many lines across a plane.

A coarse grid is scanned first, and each line is then refined and searched by itself.
"""

import math
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from oddsmith.errors import ModelError
from oddsmith.studies.phase import boundary, scanning
from oddsmith.studies.phase.choosing import MetricRoles, check_names, chosen_roles
from oddsmith.studies.phase.sampling import Axis, GridSampler, Site, Transect
from oddsmith.studies.phase.scaling import CriticalEstimate, locate
from oddsmith.studies.settings import Point

GRID = 21
# A point inside a window gets this many times the trials of a scanned point.
_WINDOW_EFFORT = 8
_USUAL_POINTS_A_LINE = 250  # For the estimate of time, until a line has been done.
_CORNER_PASSES, _CORNERS_A_PASS = 2, 3
_FINEST_SHARE = 1 / 4000


@dataclass(frozen=True)
class Critical:
    """A critical point. Its `error` is in the parameter `along` which it was sought."""

    params: dict[str, float]
    error: float
    along: str
    statistical_error: float
    finite_size_error: float
    evidence: str


@dataclass
class Transitions:
    axes: list[Axis]
    size: str | None
    sizes: list[float]
    roles: MetricRoles
    scanned: dict[Site, list[Point]]  # A point for each size.
    points: list[Point]
    critical: list[Critical] = field(default_factory=list)
    # Stretches of a line where size matters, though no critical point was found in them.
    unresolved: list[tuple[Axis, float, float]] = field(default_factory=list)

    @property
    def critical_sites(self) -> list[Site]:
        return [tuple(each.params.values()) for each in self.critical]


def search(sampler: GridSampler, metric: str | None, payoff: str | None) -> Transitions:
    grids = [axis.grid(GRID) for axis in sampler.axes]
    sites = list(product(*grids))
    lines = _search_lines(grids) if sampler.size else []
    scan_trials = sampler.trials * len(sampler.sizes) * len(sites)
    a_line = sampler.trials * _USUAL_POINTS_A_LINE
    sampler.expected, sampler.least_left = scan_trials + a_line * len(lines), a_line // 4

    # A few points first, so that a mistyped metric is refused before the long work.
    sampler.scan(sites[:: len(sites) // 12 + 1])
    if sum(bool(row[-1].metrics) for row in sampler.scanned.values()) > len(sampler.scanned) / 3:
        check_names(sampler.points, metric, payoff)
    sampler.scan(sites)
    if not any(point.metrics for point in sampler.points):
        raise ModelError(f"The model gave no result at any point. {sampler.points[0].error or ''}")
    check_names(sampler.points, metric, payoff)
    roles = chosen_roles(sampler.points, metric, payoff)

    sizes = sampler.sizes if sampler.size else []
    found = Transitions(
        list(sampler.axes), sampler.size, sizes, roles, sampler.scanned, sampler.points
    )
    with np.errstate(all="ignore"):  # An invalid point is NaN, and so fails every test.
        if not sampler.size and len(grids) == 1:
            scanning.scan(Transect(sampler, roles.metric, 0, (0,)), grids[0])
        for done, (along, through) in enumerate(lines, start=1):
            _search_line(Transect(sampler, roles.metric, along, through), grids[along], found)
            searching = sampler.spent - scan_trials
            sampler.expected = scan_trials + searching * len(lines) // done
        if len(grids) == 2 and len(found.unresolved) > len(found.critical):
            # Most windows gave nothing, so retry with more trials. The scan is cached.
            found.critical, found.unresolved = [], []
            for along, through in lines:
                line = Transect(sampler, roles.metric, along, through)
                _search_line(line, grids[along], found, effort=4)
        if len(grids) == 2:
            _follow_corners(sampler, found, {(at, site[1 - at]) for at, site in lines})
    found.critical.sort(key=lambda each: tuple(each.params.values()))
    return found


def usual_points(axes: list[Axis], sizes: int) -> int:
    """About how many scanned points' worth of trials a search takes."""
    grids = [axis.grid(GRID) for axis in axes]
    scan = math.prod(map(len, grids)) * max(1, sizes)
    return scan + _USUAL_POINTS_A_LINE * len(_search_lines(grids)) * bool(sizes)


def _search_lines(grids: list[list[float]]) -> list[tuple[int, Site]]:
    """Every other row and column, so that a boundary is cut squarely whichever way it runs."""
    if len(grids) == 1:
        return [(0, (0,))]
    return [
        (along, (other, other))
        for along, others in enumerate(reversed(grids))
        if _is_searchable(grids, along)
        for other in (others[1::2] if len(others) > GRID // 2 else others)
    ]


def _is_searchable(grids: list[list[float]], along: int) -> bool:
    """False for an axis of a few whole numbers, if the other axis has a finer grid."""
    return len(grids[along]) >= min(GRID // 2, len(grids[1 - along]))


def _follow_corners(
    sampler: GridSampler, found: Transitions, searched: set[tuple[int, float]]
) -> None:
    """Short lines across the boundary, where it turns too sharply for the first ones."""
    grids = [axis.grid(GRID) for axis in found.axes]
    for _ in range(_CORNER_PASSES):
        for middle in boundary.corners(found.axes, found.critical_sites)[:_CORNERS_A_PASS]:
            for along, axis in enumerate(found.axes):
                if len(grids[along]) > GRID // 2 and (along, middle[1 - along]) not in searched:
                    searched.add((along, middle[1 - along]))
                    near = [
                        at for at in axis.grid(GRID) if abs(at - middle[along]) < axis.width / 5
                    ]
                    _search_line(Transect(sampler, found.roles.metric, along, middle), near, found)


def _search_line(line: Transect, grid: list[float], found: Transitions, effort: int = 1) -> None:
    axis = line.axis
    curves = scanning.scan(line, grid)
    steps = [] if axis.whole else scanning.jumps(curves, axis.width * _FINEST_SHARE)
    estimates = [
        CriticalEstimate((low + high) / 2, (high - low) / 2, 0.0, "jump") for low, high in steps
    ]
    for window in scanning.windows(curves):
        low, high = float(window.places[0]), float(window.places[-1])
        if any(low < each.place < high for each in estimates):
            continue
        trials = effort * _WINDOW_EFFORT * line.sampler.trials
        located = locate(line, window, trials, escalate=len(found.axes) == 1)
        # At an end of the range there is no other side, so nothing changes in kind.
        first, last = curves.valid.places[[0, -1]]
        inside = [each for each in located if first + each.error < each.place < last - each.error]
        estimates += inside
        if not inside:
            found.unresolved.append((axis, low, high))
    found.critical += [
        Critical(
            {each.name: place for each, place in zip(found.axes, line.site(estimate.place))},
            estimate.error,
            axis.name,
            estimate.statistical,
            estimate.finite_size,
            estimate.evidence,
        )
        for estimate in estimates
    ]
