"""Fits a cost curve to a table's existing prices, by ordinary least squares on the factors.

A "sum" regresses the price, and a "product" its logarithm. Items far from the curve are reported as
mispriced.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddsmith.economy.curves import apply_curve
from oddsmith.economy.results import DerivedColumn, FactorSteps, FittedColumn
from oddsmith.economy.spec import Fit
from oddsmith.engines.arrays import Floats
from oddsmith.errors import InputError
from oddsmith.tables.table import listed

_EACH_UNIT = "each +1"


def fit_prices(
    name: str, place: str, rule: Fit, price: DerivedColumn, every_factor: list[FactorSteps]
) -> FittedColumn:
    from scipy.special import stdtrit

    factors = [factor for factor in every_factor if np.ptp(factor.values)]
    design = np.column_stack([np.ones(len(price.values)), *(each.values for each in factors)])
    _check_determined(place, design, price, factors)
    basis, upper = np.linalg.qr(design)
    form = rule.form or _likelier_form(basis, price.values)
    if form == "product" and price.values.min() <= 0:
        raise InputError(f'{place}: a product needs prices above 0. Set form = "sum".')
    target = np.log(price.values) if form == "product" else price.values

    def as_price(values: Floats) -> Floats:
        return np.exp(values) if form == "product" else values

    weights = np.linalg.solve(upper, basis.T @ target)
    residuals = target - design @ weights
    freedom = design.shape[0] - design.shape[1]
    # The diagonal of s² (XᵀX)⁻¹, where XᵀX is RᵀR.
    variances = (np.linalg.inv(upper) ** 2).sum(axis=1) * (residuals @ residuals) / freedom
    # Leave-one-out predictions, from the hat matrix's diagonal. An item of leverage 1 alone fixes a
    # weight, so the others cannot predict it.
    leverage = (basis**2).sum(axis=1)
    predictable = 1 - leverage > 1e-9
    held_out = as_price(target[predictable] - residuals[predictable] / (1 - leverage[predictable]))

    fair = as_price(design @ weights)
    gaps = price.values - fair
    noise = 1e-9 * np.abs(price.values).max()
    mispriced = np.flatnonzero(np.abs(gaps) > rule.tolerance * np.abs(fair) + noise)
    # Sorted by ratio, so that a cheap item at twice its worth comes before a dear one a little off.
    ratios = np.log(np.maximum(price.values, noise) / np.maximum(fair, noise))
    mispriced = mispriced[np.argsort(-np.abs(ratios[mispriced]), kind="stable")]
    return FittedColumn(
        name,
        fair,
        rule,
        price,
        form,
        factors,
        constant=[factor for factor in every_factor if not np.ptp(factor.values)],
        weights=weights,
        margins=stdtrit(freedom, 0.975) * np.sqrt(variances),
        r_squared=float(1 - residuals @ residuals / (len(target) * target.var())),
        typical_miss=float(np.median(np.abs(held_out - price.values[predictable]))),
        over=mispriced[gaps[mispriced] > 0].tolist(),
        under=mispriced[gaps[mispriced] < 0].tolist(),
    )


def _check_determined(
    place: str, design: Floats, price: DerivedColumn, factors: list[FactorSteps]
) -> None:
    """Raises unless the regression has a unique solution, naming any collinear factors."""
    items, unknowns = design.shape
    if not np.ptp(price.values):
        raise InputError(f"{place}: every item has the same {price.name}. Fit another column.")
    if not factors:
        raise InputError(f"{place}: no factor differs between the items. Add one that does.")
    if items <= unknowns:
        raise InputError(
            f"{place}: {items} items fit any {len(factors)} factor(s) perfectly, which shows "
            f"nothing. Use at least {unknowns + 1} items, or fewer factors."
        )
    for count in range(2, unknowns):
        if np.linalg.matrix_rank(design[:, : count + 1], tol=1e-9) <= count:
            mix = np.linalg.lstsq(design[:, :count], design[:, count])[0][1:]
            others = [each.column.name for each, part in zip(factors, mix) if abs(part) > 1e-9]
            raise InputError(
                f"{place}: {factors[count - 1].column.name} follows exactly from "
                f"{listed(others)}, so their weights cannot be told apart. Remove one of them."
            )


def _likelier_form(basis: Floats, prices: Floats) -> Literal["sum", "product"]:
    """The Box-Cox comparison: logarithms times the geometric mean are in the prices' units."""
    if prices.min() <= 0:
        return "sum"

    def misfit(target: Floats) -> float:
        return float(np.linalg.norm(target - basis @ (basis.T @ target)))

    logs = np.log(prices)
    noise = 1e-9 * prices.max()
    return "product" if misfit(logs) * np.exp(logs.mean()) < misfit(prices) - noise else "sum"


@dataclass(frozen=True)
class Effect:
    """What a step in one factor adds to the price, or in a product multiplies it by."""

    name: str
    step: str
    size: float
    interval: tuple[float, float]
    is_clear: bool  # The interval leaves out "no effect".


def effects(fit: FittedColumn) -> list[Effect]:
    """The weights in the columns' own units."""
    found = []
    for factor, weight, margin in zip(fit.factors, fit.weights[1:], fit.margins[1:]):
        step, rise = _step(factor)
        sizes = rise * np.array([weight, weight - margin, weight + margin])
        with np.errstate(over="ignore"):
            size, *ends = np.nan_to_num(np.exp(sizes) if fit.form == "product" else sizes).tolist()
        is_clear = bool(abs(weight) > margin)
        found.append(Effect(factor.column.name, step, size, (min(ends), max(ends)), is_clear))
    return found


def raw_intercept(fit: FittedColumn) -> float | None:
    """The price where every column is 0, if the curve is that simple a formula of them."""
    if any(_step(factor)[0] != _EACH_UNIT for factor in fit.factors):
        return None
    total = fit.weights[0]
    for factor, weight in zip(fit.factors, fit.weights[1:]):
        total += weight * (factor.spec.invert - factor.low * _step(factor)[1])
    if fit.form == "sum":
        return float(total)
    # Past 700, `exp` overflows or underflows.
    return float(np.exp(total)) if abs(total) < 700 else None


def _step(factor: FactorSteps) -> tuple[str, float]:
    """A step in the column, and how far it raises the factor."""
    spec, raw = factor.spec, factor.column.values
    sign = -1 if spec.invert else 1
    if spec.curve or spec.scale == "rank" or raw.min() < factor.low or raw.max() > factor.high:
        first, last = apply_curve(spec.curve, np.array([0.0, 1.0]))
        return ("least to most", sign * (last - first)) if last != first else ("0 to 1", 1)
    if spec.scale == "log":
        return "each doubling", sign / np.log2(factor.high / factor.low)
    return _EACH_UNIT, sign / (factor.high - factor.low)
