"""Finite-size scaling: locates the critical points within one window of a line.

Near a critical point c, a metric at size N is about N^a · F((x - c) · N^b), with b above 0. That
gives three signs, which are tried in turn. The curves for different sizes cross at c, if a is 0.
The curves of their growth exponents cross there, whatever a is. And the hump where size matters
narrows towards c.

A smooth curve may also steepen over a few sizes, on its way to a limit. Its slope gains less with
each size, where a critical one gains more.

Arrays of means are indexed by jackknife replicate, place and size: see `Transect.resampled`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.studies.phase.sampling import Transect
from oddsmith.studies.phase.scanning import Curves

_T95 = 2.04  # Student's t for 32 batches.
# In standard errors. A crossing must pass this on both sides, and again on fresh trials.
_CLEAR_Z = 2.5
_LEAST_POWER = 0.15  # The least b that counts as sharpening.
_LEAST_NARROWING = 0.25  # The same for a hump, as a smooth one may narrow for a while.
_LEAST_GAIN = 0.85  # Of slope from one size to the next, as a share of the gain before it.
_LEAST_STEEPNESS = -0.3  # The power of N in a hump's height over its width. At a kink it is 0.
_GAIN_Z = 2.0  # Standard errors.
_SURVEY_POINTS, _ZOOM_POINTS, _HUMP_POINTS = 10, 6, 15
_ZOOMS = 4

# Places, and at each the resampled heights of two humps: for smaller sizes, and for the largest.
_Humps: TypeAlias = tuple[Floats, Floats]


@dataclass(frozen=True)
class CriticalEstimate:
    place: float
    statistical: float  # Half of a 95% interval.
    finite_size: float
    evidence: str  # "crossing", "power law", "narrowing" or "jump".

    @property
    def error(self) -> float:
        return self.statistical + self.finite_size


@dataclass(frozen=True)
class _CurveFamily:
    """Curves that cross at a critical point: the metric's own, or its exponents above a floor."""

    floor: float | None

    def curves(self, means: Floats, sizes: list[float]) -> Floats:
        if self.floor is None:
            return means
        heights = np.abs(means - self.floor)
        logs = np.log(np.where(heights > 0, heights, np.nan))
        # The log of a figure that rests on a handful of trials is too skewed to judge.
        logs[:, ~(_std_error(logs) < 0.3)] = np.nan
        exponents: Floats = np.diff(logs) / np.diff(np.log(sizes))
        return exponents


def _std_error(resampled: Floats) -> Floats:
    """The jackknife standard error, over the first axis."""
    error: Floats = math.sqrt(len(resampled) - 2) * resampled[1:].std(axis=0)
    # A floor, so that rounding error never counts as significant.
    rounding: Floats = 1e-9 * (1 + np.abs(resampled[0]))
    return np.maximum(error, rounding)


def locate(line: Transect, window: Curves, trials: int, escalate: bool) -> list[CriticalEstimate]:
    """Looks for crossings with ever more trials, and failing that for a narrowing hump.

    With `escalate`, there is a further round with four times `trials`.
    """
    places = _survey_places(line, window)
    floor = max(window.floors, key=partial(_max_size_effect, window))
    for effort in (trials // 4, trials, 4 * trials)[: 2 + escalate]:
        means = line.resampled(places, line.sizes, effort)
        found: list[CriticalEstimate] = []
        for family in (_CurveFamily(None), _CurveFamily(floor)):
            gap = np.diff(family.curves(means, line.sizes))[..., -1]
            for bracket in _sign_changes(places, gap, _CLEAR_Z):
                if each := _crossing(line, family, bracket, max(effort, trials), window):
                    found.append(each)
            # A crossing that drifts far with size may be an artefact of a power law, so try that
            # too.
            if found and all(each.finite_size < 8 * each.statistical for each in found):
                break
        if found:
            return _distinct(found)
    for humps in (partial(each, line.sizes) for each in (_gaps_between_sizes, _steps_in_exponent)):
        if narrowed := _narrowing(line, humps, humps(places, means), effort):
            return [narrowed]
    return []


def _max_size_effect(window: Curves, floor: float) -> float:
    effect, noise = window.size_effect(floor)
    return float(np.nan_to_num(np.abs(effect) - 2 * noise).max())


def _survey_places(line: Transect, window: Curves) -> Floats:
    """As dense as the scanned points are, since those gather where the curves bend."""
    count = len(window.places)
    ranks = np.linspace(0, count - 1, max(_SURVEY_POINTS, min(count, 2 * _SURVEY_POINTS)))
    return line.axis.snapped(np.interp(ranks, np.arange(count), window.places))


def _sign_changes(places: Floats, gap: Floats, least: float) -> list[tuple[float, float]]:
    """Brackets between places where `gap` has opposite signs, each by `least` standard errors."""
    clear = np.flatnonzero(np.abs(gap[0]) > least * _std_error(gap))
    return [
        (float(places[low]), float(places[high]))
        for low, high in pairwise(clear)
        if gap[0, low] * gap[0, high] < 0
    ]


def _crossing(
    line: Transect, family: _CurveFamily, bracket: tuple[float, float], trials: int, window: Curves
) -> CriticalEstimate | None:
    """Close in on where the last two curves cross, each time with fresh trials."""
    # The drift of a crossing takes three curves, and three sizes give only two exponents.
    sizes = line.sizes if family.floor is None or len(line.sizes) > 3 else line.with_smaller_size
    best, gain, is_finest = None, -math.inf, False
    for _ in range(_ZOOMS):
        places = line.axis.snapped(np.linspace(*bracket, _ZOOM_POINTS))
        curves = family.curves(line.resampled(places, sizes, trials), sizes)
        gap = np.diff(curves)[..., -1]
        if len(changes := _sign_changes(places, gap, _CLEAR_Z)) != 1:
            break
        best = places, curves
        if family.floor is None:
            gain = max(gain, _gain(places, curves, sizes))
        inner, width = changes[0], bracket[1] - bracket[0]
        is_finest = len(places) < _ZOOM_POINTS or width < line.axis.width / 250
        if is_finest or inner[1] - inner[0] > width / 2:
            break
        bracket = inner
    if not best or not (found := _fitted(line, family, *best, np.ptp(window.places))):
        return None
    places, curves = best
    if family.floor is not None:
        # A mean that merely passes through the floor also shrinks like a power of size there.
        # Unlike at a true transition, single trials then fall on both sides of the floor.
        shrinks = curves[0, np.abs(places - found.place).argmin(), -1] < 0
        return None if shrinks and line.straddles(family.floor, found.place) else found
    # A curve that already rises within one step cannot be seen to steepen further.
    if is_finest and np.abs(np.diff(curves[0, :, -1])).max() > np.ptp(window.means[:, -1]) / 3:
        return found
    if abs(gain) < _GAIN_Z:
        gain = _gain(places, line.resampled(places, sizes, 4 * trials), sizes)
    return found if gain > _GAIN_Z else None


def _gain(places: Floats, means: Floats, sizes: list[float]) -> float:
    """A z-score for the slope growing as fast at the last size as at the one before."""
    places, means = _finite(places, means[..., -3:])
    slopes = ((places - places.mean())[:, None] * means).sum(axis=1)
    gains = np.diff(slopes * np.sign(slopes[0, -1])) / np.diff(np.log(sizes[-3:]))
    excess = (gains[:, 1] - _LEAST_GAIN * gains[:, 0]) / np.abs(slopes[0, -1])
    return float(excess[0] / _std_error(excess))


def _fitted(
    line: Transect, family: _CurveFamily, places: Floats, curves: Floats, window: float
) -> CriticalEstimate | None:
    """The root of a weighted polynomial fit to the gap between the two largest sizes.

    Its statistical error is by jackknife, and its finite-size error from the drift of the crossing
    between sizes. None if the curves steepen too slowly.
    """
    known = np.isfinite(curves[..., -2:]).all(axis=(0, 2))
    places, curves = places[known], curves[:, known]
    gap = np.diff(curves)[..., -1]
    weights = 1 / np.maximum(_std_error(gap), np.median(_std_error(gap)) / 2)
    degree = 2 if len(places) > 3 else 1

    def fit(values: Floats) -> np.polynomial.Polynomial:
        return np.polynomial.Polynomial.fit(places, values, degree, w=weights)

    roots = np.array([_root(fit(each), places) for each in gap])
    place = float(roots[0])
    slope, earlier_slope = (fit(each).deriv()(place) for each in (gap[0], curves[0, :, -2]))
    ratio = line.sizes[-1] / line.sizes[-2]
    if not 1 + slope / earlier_slope > ratio**_LEAST_POWER:
        return None
    if curves.shape[-1] > 2 and np.isfinite(curves[..., -3]).all():
        # How far the smaller sizes disagree. Close sizes, or curves that steepen slowly, show
        # little of the drift still to come.
        drifts = np.array([fit(each[:, -2] - each[:, -3])(place) / slope for each in curves])
        drift = abs(drifts[0]) + float(_std_error(drifts))  # Chance may have made it look small.
        finite_size = drift * max(1.0, 1.5 / (ratio - 1), earlier_slope / slope)
    else:
        finite_size = window / 4
    between_points = np.ptp(places) / 2 if degree == 1 else 0.0
    statistical = _T95 * float(_std_error(roots)) + between_points
    evidence = "crossing" if family.floor is None else "power law"
    return CriticalEstimate(place, float(statistical), float(finite_size), evidence)


def _root(curve: Callable[[Floats], Floats], places: Floats) -> float:
    """The steepest zero between the ends, or else the place that comes nearest to one."""
    fine = np.linspace(places[0], places[-1], 2001)
    values = curve(fine)
    steps = np.abs(np.diff(values)) * (values[:-1] * values[1:] <= 0)
    if not steps.any():
        return float(fine[np.abs(values).argmin()])
    at = steps.argmax()
    return float(fine[at] + (fine[1] - fine[0]) * abs(values[at]) / steps[at])


def _distinct(estimates: list[CriticalEstimate]) -> list[CriticalEstimate]:
    """Drops an estimate that is close to a more precise one.

    A transition can have a second, spurious crossing beside it, which drifts towards it with size.
    """
    kept: list[CriticalEstimate] = []
    for each in sorted(estimates, key=lambda estimate: estimate.error):
        if all(abs(each.place - other.place) > 4 * (each.error + other.error) for other in kept):
            kept.append(each)
    return sorted(kept, key=lambda estimate: estimate.place)


def _gaps_between_sizes(sizes: list[float], places: Floats, means: Floats) -> _Humps:
    return _finite(places, (np.diff(means) / np.diff(np.log(sizes)))[..., -2:])


def _steps_in_exponent(sizes: list[float], places: Floats, means: Floats) -> _Humps:
    exponents = _CurveFamily(0.0).curves(means, sizes)[..., -2:]
    slopes = np.diff(exponents, axis=1) / np.diff(places)[:, None]
    return _finite((places[1:] + places[:-1]) / 2, slopes)


def _finite(places: Floats, heights: Floats) -> _Humps:
    known = np.isfinite(heights).all(axis=(0, 2))
    return places[known], heights[:, known]


def _narrowing(
    line: Transect, humps_of: Callable[[Floats, Floats], _Humps], surveyed: _Humps, trials: int
) -> CriticalEstimate | None:
    """For a transition with no crossing, such as a peak: extrapolates a hump's centre to zero
    width.
    """
    if not (extent := _hump_extent(*surveyed)):
        return None
    places = line.axis.snapped(np.linspace(*extent, _HUMP_POINTS))
    places, heights = humps_of(places, line.resampled(places, line.sizes, trials))
    if not _hump_extent(places, heights):
        return None
    humps = heights**2
    weights = humps * np.gradient(places)[:, None]
    areas = weights.sum(axis=1)
    weights /= areas[:, None]
    centres = (weights * places[:, None]).sum(axis=1)
    widths = np.sqrt((weights * (places[:, None] - centres[:, None]) ** 2).sum(axis=1))
    step = float(np.diff(places).max())
    if line.axis.whole and step == 1 and widths[0, 1] < 0.5:
        # Narrower than a whole step. It must last, as a power law does and a mere lag does not.
        lasts = humps[0, :, 1].max() > 0.04 * humps[0, :, 0].max()
        return CriticalEstimate(float(centres[0, 1]), 0.0, 1.0, "narrowing") if lasts else None
    # A hump cannot be resolved more finely than the grid, so add the variance of one step.
    widths = np.hypot(widths, step / math.sqrt(12))
    growth = math.log(line.sizes[-1] / line.sizes[-3]) / 2
    power = np.log(widths[:, 0] / widths[:, 1]) / growth
    if not power[0] - _CLEAR_Z * _std_error(power) > _LEAST_NARROWING:
        return None
    steepness = np.log(areas[:, 1] / areas[:, 0]) / (2 * growth) + 1.5 * power
    if not steepness[0] - _std_error(steepness) > _LEAST_STEEPNESS:
        return None
    onward = np.diff(centres)[:, 0] * widths[:, 1] / -np.diff(widths)[:, 0]
    ends = centres[:, 1] + onward
    finite_size = max(abs(onward[0]), widths[0, 1] / 2)
    return CriticalEstimate(
        float(ends[0]), _T95 * float(_std_error(ends)), float(finite_size), "narrowing"
    )


def _hump_extent(places: Floats, gaps: Floats) -> tuple[float, float] | None:
    """Where the humps lie, if they are clear and die away on both sides."""
    if len(places) < 3 or not (np.abs(gaps[0]) > 5 * _std_error(gaps)).any(axis=0).all():
        return None
    heights = np.abs(gaps[0]) / np.abs(gaps[0]).max(axis=0)
    if heights[[0, -1]].max() > 0.5:
        return None
    inside = np.flatnonzero(heights.max(axis=1) > 0.2)
    return float(places[max(inside[0] - 1, 0)]), float(places[min(inside[-1] + 1, len(places) - 1)])
