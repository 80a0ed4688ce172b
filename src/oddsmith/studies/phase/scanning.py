"""The first pass along a line: adaptive refinement of the curve, and the windows worth a closer
look.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.studies.phase.sampling import Transect

_ROUNDS = 9
_SPLITS_A_ROUND = 5
_EDGE_ROUNDS = 2  # How far the edge of an invalid region is followed.
_BEND, _STEP = 0.015, 0.25  # As shares of the curve's range.
_CLEAR_Z = 3.0  # Standard errors.
_LEAST_CHANGE, _LARGE_CHANGE = 0.02, 0.35  # In the effect of size, which runs from -1 to 1.


@dataclass(frozen=True)
class Curves:
    """The metric along a line: a row for each place, a column for each size. NaN is invalid."""

    places: Floats
    means: Floats
    errors: Floats

    @property
    def valid(self) -> "Curves":
        kept = np.isfinite(self.means).all(axis=1)
        return Curves(self.places[kept], self.means[kept], self.errors[kept])

    @property
    def floors(self) -> list[float]:
        """The values that the metric may die away to as the size grows."""
        means = self.valid.means
        return [0.0, 1.0] if ((means >= 0) & (means <= 1)).all() else [0.0]

    def size_effect(self, floor: float) -> tuple[Floats, Floats]:
        """From -1 (it dies away) through 0 (settled) to 1 (it diverges), and the error of that."""
        small, large = np.abs(self.means[:, 0] - floor), np.abs(self.means[:, -1] - floor)
        effect = np.sign(self.means[:, 0] - floor) * (self.means[:, -1] - self.means[:, 0])
        spread = np.hypot(small * self.errors[:, -1], large * self.errors[:, 0])
        return effect / (small + large), 2 * spread / (small + large) ** 2


def scan(line: Transect, start: list[float]) -> Curves:
    """Starts from a grid, and repeatedly bisects the gaps with the highest priority."""
    places = sorted(start)
    curves = Curves(np.array(places), *line.scan(places))
    for turn in range(_ROUNDS):
        priority = _split_priorities(curves, follow_edges=turn < _EDGE_ROUNDS)
        middles = [line.axis.snap((low + high) / 2) for low, high in pairwise(places)]
        wanted = [middles[i] for i in np.argsort(-priority, kind="stable") if priority[i] > 0]
        if not (new := [each for each in wanted if each not in places][:_SPLITS_A_ROUND]):
            break
        places = sorted(places + new)
        curves = Curves(np.array(places), *line.scan(places))
    return curves


def _split_priorities(curves: Curves, follow_edges: bool) -> Floats:
    """For each gap between neighbours, how much it needs a point, or 0.

    A gap needs one at a large step, a bend, a change in the effect of size, or the edge of an
    invalid region.
    """
    x, mean, error = curves.places, curves.means[:, -1], curves.errors[:, -1]
    is_valid = np.isfinite(curves.means.sum(axis=1))
    priority: Floats = _STEP * follow_edges * (is_valid[1:] != is_valid[:-1])
    if is_valid.sum() < 2:
        return priority
    scale = np.ptp(mean[is_valid])

    def clear(change: Floats, noise: Floats, least: float, unit: float) -> Floats:
        change = np.abs(change)
        return np.where((change > _CLEAR_Z * noise) & (change > least * unit), change / unit, 0.0)

    step = clear(np.diff(mean), np.hypot(error[1:], error[:-1]), _STEP, scale)
    priority = np.maximum(priority, step)
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    chord = (1 - share) * mean[:-2] + share * mean[2:]
    noise = np.sqrt(error[1:-1] ** 2 + ((1 - share) * error[:-2]) ** 2 + (share * error[2:]) ** 2)
    bend = clear(mean[1:-1] - chord, noise, _BEND, scale)
    priority[:-1] = np.maximum(priority[:-1], bend * share)
    priority[1:] = np.maximum(priority[1:], bend * (1 - share))
    for floor in curves.floors:
        effect, noise = curves.size_effect(floor)
        change = clear(np.diff(effect), np.hypot(noise[1:], noise[:-1]), _LARGE_CHANGE, 1.0)
        priority = np.maximum(priority, change)
    return priority


def windows(curves: Curves) -> list[Curves]:
    """The stretches over which the effect of size changes. A transition can be nowhere else."""
    curves = curves.valid
    x, last = curves.places, len(curves.places) - 1
    stretches = sorted(
        (max(low - 1, 0), min(high + 1, last))
        for floor in curves.floors
        for low, high in _shortest_changes(*curves.size_effect(floor))
    )
    merged: list[tuple[int, int]] = []
    for low, high in stretches:
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    parts = [slice(low, high + 1) for low, high in merged]
    return [Curves(x[part], curves.means[part], curves.errors[part]) for part in parts]


def _shortest_changes(effect: Floats, noise: Floats) -> list[tuple[int, int]]:
    """The minimal index ranges over which `effect` changes significantly."""
    change = np.abs(effect[:, None] - effect)
    # A false alarm only costs trials, so the bar is low.
    is_clear = (change > 2.5 * np.hypot(noise[:, None], noise)) & (change > _LEAST_CHANGE)
    pairs = [(int(low), int(high)) for low, high in np.argwhere(np.triu(is_clear))]
    return [
        (low, high)
        for low, high in pairs
        if np.triu(is_clear[low : high + 1, low : high + 1]).sum() == 1
    ]


def jumps(curves: Curves, finest: float) -> list[tuple[float, float]]:
    """Discontinuities: gaps of at most `finest` in which every size makes half of its rise."""
    curves = curves.valid
    if len(curves.places) < 2:
        return []
    step = np.abs(np.diff(curves.means, axis=0))
    noise = np.hypot(curves.errors[1:], curves.errors[:-1])
    is_large = (step > np.ptp(curves.means, axis=0) / 2) & (step > 2 * _CLEAR_Z * noise)
    found = np.flatnonzero(is_large.all(axis=1) & (np.diff(curves.places) <= finest))
    return [(float(curves.places[i]), float(curves.places[i + 1])) for i in found]
