"""The search for critical points, along one line or along many across a plane."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from oddsmith.errors import ModelError
from oddsmith.studies.phase import boundary, scouting
from oddsmith.studies.phase.choosing import Roles, check_names, chosen_roles
from oddsmith.studies.phase.probe import Axis, Probe, Spot, Transect
from oddsmith.studies.phase.scaling import CriticalEstimate, locate
from oddsmith.studies.settings import Point

GRID = 21
_STUDY_EFFORT = 8  # A close study has this many times the trials of a scouted point.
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
    roles: Roles
    scouted: dict[Spot, list[Point]]  # A point for each size.
    points: list[Point]
    critical: list[Critical] = field(default_factory=list)
    # Stretches of a line where size matters, though no critical point was found in them.
    doubts: list[tuple[Axis, float, float]] = field(default_factory=list)

    @property
    def critical_spots(self) -> list[Spot]:
        return [tuple(each.params.values()) for each in self.critical]


def search(probe: Probe, metric: str | None, payoff: str | None) -> Transitions:
    grids = [axis.grid(GRID) for axis in probe.axes]
    spots = list(product(*grids))
    courses = _courses(grids) if probe.size else []
    scouting_trials = probe.trials * len(probe.sizes) * len(spots)
    a_line = probe.trials * _USUAL_POINTS_A_LINE
    probe.expected, probe.least_left = scouting_trials + a_line * len(courses), a_line // 4

    # A few points first, so that a mistyped metric is refused before the long work.
    probe.scout(spots[:: len(spots) // 12 + 1])
    if sum(bool(row[-1].metrics) for row in probe.scouted.values()) > len(probe.scouted) / 3:
        check_names(probe.points, metric, payoff)
    probe.scout(spots)
    if not any(point.metrics for point in probe.points):
        raise ModelError(f"The model gave no result at any point. {probe.points[0].error or ''}")
    check_names(probe.points, metric, payoff)
    roles = chosen_roles(probe.points, metric, payoff)

    sizes = probe.sizes if probe.size else []
    found = Transitions(list(probe.axes), probe.size, sizes, roles, probe.scouted, probe.points)
    with np.errstate(all="ignore"):  # An invalid point is NaN, and so fails every test.
        if not probe.size and len(grids) == 1:
            scouting.scout(Transect(probe, roles.metric, 0, (0,)), grids[0])
        for done, (along, through) in enumerate(courses, start=1):
            _search_line(Transect(probe, roles.metric, along, through), grids[along], found)
            searching = probe.spent - scouting_trials
            probe.expected = scouting_trials + searching * len(courses) // done
        if len(grids) == 2 and len(found.doubts) > len(found.critical):
            # Too few trials, perhaps. The scouted points are kept, so only the studies run again.
            found.critical, found.doubts = [], []
            for along, through in courses:
                _search_line(Transect(probe, roles.metric, along, through), grids[along], found, 4)
        if len(grids) == 2:
            _follow_corners(probe, found, {(at, spot[1 - at]) for at, spot in courses})
    found.critical.sort(key=lambda each: tuple(each.params.values()))
    return found


def _courses(grids: list[list[float]]) -> list[tuple[int, Spot]]:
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
    """A line of a few whole numbers places a boundary badly, if there is a better way across."""
    return len(grids[along]) >= min(GRID // 2, len(grids[1 - along]))


def _follow_corners(probe: Probe, found: Transitions, searched: set[tuple[int, float]]) -> None:
    """Short lines across the boundary, where it turns too sharply for the first ones."""
    grids = [axis.grid(GRID) for axis in found.axes]
    for _ in range(_CORNER_PASSES):
        for middle in boundary.corners(found.axes, found.critical_spots)[:_CORNERS_A_PASS]:
            for along, axis in enumerate(found.axes):
                if len(grids[along]) > GRID // 2 and (along, middle[1 - along]) not in searched:
                    searched.add((along, middle[1 - along]))
                    near = [
                        at for at in axis.grid(GRID) if abs(at - middle[along]) < axis.width / 5
                    ]
                    _search_line(Transect(probe, found.roles.metric, along, middle), near, found)


def _search_line(line: Transect, grid: list[float], found: Transitions, effort: int = 1) -> None:
    axis = line.axis
    curves = scouting.scout(line, grid)
    steps = [] if axis.whole else scouting.jumps(curves, axis.width * _FINEST_SHARE)
    estimates = [
        CriticalEstimate((low + high) / 2, (high - low) / 2, 0.0, "jump") for low, high in steps
    ]
    for window in scouting.windows(curves):
        low, high = float(window.places[0]), float(window.places[-1])
        if any(low < each.place < high for each in estimates):
            continue
        trials = effort * _STUDY_EFFORT * line.probe.trials
        located = locate(line, window, trials, patient=len(found.axes) == 1)
        # At an end of the range there is no other side, so nothing changes in kind.
        first, last = curves.valid.places[[0, -1]]
        inside = [each for each in located if first + each.error < each.place < last - each.error]
        estimates += inside
        if not inside:
            found.doubts.append((axis, low, high))
    found.critical += [
        Critical(
            {each.name: place for each, place in zip(found.axes, line.spot(estimate.place))},
            estimate.error,
            axis.name,
            estimate.statistical,
            estimate.finite_size,
            estimate.evidence,
        )
        for estimate in estimates
    ]
