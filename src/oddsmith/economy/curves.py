"""The numeric steps of pricing, on whole columns: ranks, normalisation, curves and rounding.

The workbook's formulas repeat each of these, and must give the same numbers.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.economy.arithmetic import SURE_DECIMALS as SURE_DECIMALS
from oddsmith.economy.spec import Curve, Growth
from oddsmith.engines.arrays import Floats

_SURE_DIGITS = 14
CONSTANT_SHARE = 0.5  # Where a factor stands when all items are alike.


def ranks(values: Floats) -> Floats:
    """1 for the least. Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    shared: Floats = np.cumsum(sizes) - (sizes - 1) / 2
    return shared[group]


def normalised(values: Floats, low: float, high: float) -> Floats:
    """Min-max scaling to 0..1, clamped."""
    if math.isclose(low, high, rel_tol=10**-_SURE_DIGITS):
        return np.full(len(values), CONSTANT_SHARE)
    return np.clip((values - low) / (high - low), 0, 1)


def spline(points: Sequence[tuple[float, float]]) -> Any:
    """A monotone cubic (PCHIP), which unlike a natural spline never overshoots its points."""
    from scipy.interpolate import PchipInterpolator

    return PchipInterpolator(*np.array(points).T)


def apply_curve(curve: Curve | None, shares: Floats) -> Floats:
    """Evaluates a factor's curve. Beyond its first and last point it stays level."""
    if curve is None:
        return shares
    if curve.points:
        xs, ys = np.array(curve.points).T
        return np.asarray(np.interp(shares, xs, ys))
    if curve.spline:
        within = np.clip(shares, curve.spline[0][0], curve.spline[-1][0])
        return np.asarray(spline(curve.spline)(within))
    if curve.polynomial:
        return np.asarray(np.polyval(curve.polynomial[::-1], shares))
    return shares ** float(curve.power or 1)


def extended(points: Sequence[tuple[float, float]], values: Floats) -> Floats:
    """Piecewise linear: level before the first point, and extrapolated past the last."""
    xs, ys = np.array(points).T
    slope = (ys[-1] - ys[-2]) / (xs[-1] - xs[-2])
    return np.asarray(np.interp(values, xs, ys) + slope * np.maximum(values - xs[-1], 0))


def apply_growth(growth: Growth, start: float | Floats, levels: Floats) -> Floats:
    """Each kind of growth gives `start` at level 1."""
    if growth.linear is not None:
        return start + growth.linear * (levels - 1)
    if growth.power is not None:
        return start * levels ** float(growth.power)
    return start * float(growth.exponential or 1) ** (levels - 1)


def growth_line(growth: Growth, levels: Floats, count: int) -> tuple[Floats, Floats]:
    """Points to draw, across the levels. Where each item has its own start, it is taken as 1."""
    xs = np.linspace(levels.min(), levels.max(), count)
    with np.errstate(all="ignore"):
        ys = apply_growth(growth, 1.0 if isinstance(growth.start, str) else growth.start, xs)
    return xs[np.isfinite(ys)], ys[np.isfinite(ys)]


def rounded(values: Floats, multiple: float | None) -> Floats:
    """To the nearest multiple, with halves going up."""
    if multiple is None:
        return values
    return snapped(np.floor(snapped(values / multiple) + 0.5) * multiple)


def snapped(values: Floats) -> Floats:
    """Rounds off floating-point error. The larger a number, the fewer decimals are kept."""
    whole_digits = np.ceil(np.log10(np.maximum(np.abs(values), 1)))
    scale = 10 ** np.clip(_SURE_DIGITS - whole_digits, 0, SURE_DECIMALS)
    return np.where(scale > 1, np.round(values * scale) / scale, values) + 0.0
