"""Lints a priced table for outliers, non-monotone curves, dominated items and noisy figures.

Each warning names the items concerned, and a remedy.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from oddsmith.economy import curves
from oddsmith.economy.outliers import outlier_warning
from oddsmith.economy.results import (
    MOST_NAMED,
    ConvertedColumn,
    DerivedColumn,
    FactorSteps,
    FittedColumn,
    FormulaColumn,
    PricedTable,
    SimulatedColumn,
    WeightedColumn,
    figure,
    percent,
)
from oddsmith.economy.spec import Curve, PricedSpec
from oddsmith.engines.arrays import Flags, Floats
from oddsmith.tables.table import listed

# Comparing all pairs is quadratic, so a table of more items is compared with its best bargains
# only.
ALL_PAIRS_UP_TO = 5000
_VICTIMS_OF_A_BARGAIN = 3
_BARGAINS = 100
_SLACK = 1e-9
_POOR_FIT = 0.5
_NOISY = 0.1  # A sampling margin, as a share of the differences between items.


def warnings_for(table: PricedTable) -> list[str]:
    warnings = [f"{table.name}: {warning}" for warning in _repeated_names(table)]
    for column in table.results:
        name = column.price.name if isinstance(column, FittedColumn) else column.name
        warnings += [f"{table.name}.{name}: {each}" for each in _column_warnings(table, column)]
    return list(dict.fromkeys(warnings))


def _column_warnings(table: PricedTable, column: DerivedColumn) -> Iterator[str]:
    match column:
        case WeightedColumn():
            yield from _weighted(table, column)
            yield from _affordable(table, column, column.rule)
        case ConvertedColumn():
            yield from _converted(table, column)
            yield from _affordable(table, column, column.rule)
        case FormulaColumn():
            yield from _affordable(table, column, column.rule)
        case FittedColumn():
            yield from _fitted(table, column)
            yield from _affordable(table, column.price, column.rule)
        case SimulatedColumn():
            yield from _noisy(table, column)


def _repeated_names(table: PricedTable) -> Iterator[str]:
    names = table.source.texts(table.key)
    if repeated := listed(name for name, uses in Counter(names).items() if uses > 1):
        yield (
            f"more than one row is called {repeated}. Delete or rename the copies, "
            "or choose a key that tells the rows apart."
        )


def _weighted(table: PricedTable, column: WeightedColumn) -> Iterator[str]:
    low, high = column.rule.range
    if low >= high:
        effect = "every item gets the same" if low == high else "better items get less"
        yield f"the range goes from {figure(low)} to {figure(high)}, so {effect}. Check its ends."
    used = [each for each, spec in zip(column.factors, column.rule.factors) if spec.weight]
    for factor in used:
        yield from _factor(table, factor)
    if min(low, high) > 0 and (free := column.values == 0).any():
        yield f"{table.items(free)} round(s) to 0. Lower round, or raise the low end of the range."
    # Where every curve is monotone, a worse item cannot cost more.
    if low < high and any(_reversals(factor.spec.curve) for factor in used):
        yield from _dominated(table, column, used, "Make the curves monotone.")


def _factor(table: PricedTable, factor: FactorSteps) -> Iterator[str]:
    name, raw = factor.column.name, factor.column.values
    if not np.ptp(factor.shares) and not factor.spec.range:
        yield (
            f"{name} is constant: it is {figure(raw[0])} for every item, so it counts as halfway "
            "for all and only narrows the prices. Remove the factor, or vary the column."
        )
    elif warning := outlier_warning(table, factor):
        yield warning
    if factor.spec.range and (beyond := (raw < factor.low) | (raw > factor.high)).any():
        yield (
            f"{name} is outside its range of {figure(factor.low)} to {figure(factor.high)} for "
            f"{table.items(beyond, raw)}, and counts as the nearest end. Widen the factor's range "
            "if they should differ."
        )
    if factor.spec.curve:
        yield from _curve(table, factor, factor.spec.curve)


def _samples(curve: Curve) -> tuple[Floats, Floats]:
    """The curve on a fine grid that includes its own points, so that no corner is missed."""
    knots = [x for x, _ in curve.points or curve.spline or () if 0 < x < 1]
    shares = np.union1d(np.linspace(0, 1, 20_001), knots)
    return shares, curves.apply_curve(curve, shares)


def _direction(curve: Curve | None) -> float:
    """1 if the curve ends higher than it starts, -1 if lower, and 0 if level."""
    first, last = curves.apply_curve(curve, np.array([0.0, 1.0]))
    return 0.0 if abs(last - first) < _SLACK else float(np.sign(last - first))


def _backward_stretches(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
    """Where a curve runs against its overall direction."""
    direction = -1 if ys[-1] < ys[0] - _SLACK else 1
    backward = np.concatenate([[False], direction * np.diff(ys) < -1e-13, [False]])
    edges = np.flatnonzero(backward[1:] != backward[:-1]).reshape(-1, 2)
    return [(xs[start], xs[end]) for start, end in edges if abs(ys[start] - ys[end]) > _SLACK]


def _reversals(curve: Curve | None) -> list[tuple[float, float]]:
    return _backward_stretches(*_samples(curve)) if curve else []


def _within(values: Floats, stretches: list[tuple[float, float]]) -> Flags:
    return np.asarray(np.any([(a < values) & (values <= b) for a, b in stretches], axis=0))


def _affected(table: PricedTable, chosen: Flags) -> str:
    return f"That affects {table.items(chosen)}." if chosen.any() else "No item is there yet."


def _curve(table: PricedTable, factor: FactorSteps, curve: Curve) -> Iterator[str]:
    name, (shares, heights) = factor.column.name, _samples(curve)
    if heights.min() < -_SLACK or heights.max() > 1 + _SLACK:
        worst = np.argmax(np.abs(heights - 0.5))
        outside = np.abs(factor.values - 0.5) > 0.5 + _SLACK
        yield (
            f"the curve on {name} leaves 0..1: it reaches {heights[worst]:.6g} at t = "
            f"{shares[worst]:.3g}, so a price can leave its range. {_affected(table, outside)} "
            "Use a spline through points between 0 and 1."
        )
    if stretches := _backward_stretches(shares, heights):
        spans = listed(f"t = {start:.3f} and {end:.3f}" for start, end in stretches)
        steady = np.minimum if _direction(curve) < 0 else np.maximum
        knots = np.linspace(0, 1, 5)
        mended = steady.accumulate(np.clip(curves.apply_curve(curve, knots), 0, 1))
        points = ", ".join(f"[{x:g}, {round(y, 2):g}]" for x, y in zip(knots, mended))
        turns = "rises" if _direction(curve) < 0 else "falls"
        yield (
            f"the curve on {name} is not monotone: it {turns} "
            f"between {spans}, so a better item can cost less. "
            f"{_affected(table, _within(factor.shares, stretches))} "
            f"A similar curve that never turns back is {{ spline = [{points}] }}."
        )
    points_given = curve.points or curve.spline
    if points_given and (points_given[0][0] < 0 or points_given[-1][0] > 1):
        yield (
            f"the curve on {name} has points outside t = 0..1, which no item reaches: a factor's "
            "curve comes after normalising. Give each x as a share of the way from least to most."
        )


def _converted(table: PricedTable, column: ConvertedColumn) -> Iterator[str]:
    if column.rule.curve and (
        stretches := _backward_stretches(*np.array(column.rule.curve.points).T)
    ):
        spans = listed(f"{figure(start)} and {figure(end)}" for start, end in stretches)
        yield (
            f"the curve on {column.source.name} is not monotone: it turns back between {spans}. "
            f"{_affected(table, _within(column.source.values, stretches))} Check those points."
        )
    if (negative := column.values < 0).any():
        yield (
            f"the result is below 0 for {table.items(negative, column.values)}. "
            "If it is a price, raise the curve there."
        )


def _fitted(table: PricedTable, fit: FittedColumn) -> Iterator[str]:
    for factor in fit.constant:
        yield (
            f"{factor.column.name} is constant, so it says nothing about prices and was left out "
            "of the fit. Remove the factor."
        )
    for factor in fit.factors:
        yield from _factor(table, factor)
    if fit.r_squared < _POOR_FIT:
        yield (
            f"the cost curve explains only {percent(max(round(fit.r_squared, 3), 0))} of the "
            "differences in price, so its verdicts are weak. Add the factors that it lacks, or "
            "fit like items alone, with where or skip."
        )
    remedy = "Lower the price, or check that it has a merit that the factors leave out."
    yield from _dominated(table, fit.price, fit.factors, remedy)


def _dominated(
    table: PricedTable, price: DerivedColumn, factors: list[FactorSteps], remedy: str
) -> Iterator[str]:
    """Warns of Pareto-dominated items: a cheaper one matches or beats them in every factor."""
    signs = [_direction(each.spec.curve) * (-1 if each.spec.invert else 1) for each in factors]
    if 0 in signs:
        return  # Under a hump, neither more nor less is better.
    scores, prices = [sign * each.column.values for sign, each in zip(signs, factors)], price.values
    rivals = np.arange(len(prices))
    if sampled := len(prices) > ALL_PAIRS_UP_TO:
        # A bargain ranks higher in its factors than in its price.
        worth = np.mean([curves.ranks(score) for score in scores], axis=0) - curves.ranks(prices)
        rivals = np.argpartition(-worth, _BARGAINS)[:_BARGAINS]
    beaten_by, beaters = np.full(len(prices), -1), np.zeros(len(prices), dtype=int)
    # The dearest first, so that each item ends up paired with its cheapest rival.
    for rival in rivals[np.argsort(-prices[rivals], kind="stable")]:
        beaten = prices > prices[rival] + _SLACK * abs(prices[rival])
        worse = np.zeros(len(prices), dtype=bool)
        for score in scores:
            beaten &= score <= score[rival]
            worse |= score < score[rival]
        beaten_by[beaten & worse] = rival
        beaters += beaten & worse
    # Where one item alone outclasses several that are otherwise in order, that one is at fault.
    bargains, victims = np.unique(beaten_by[beaters == 1], return_counts=True)
    for bargain in map(int, bargains[victims >= _VICTIMS_OF_A_BARGAIN][:MOST_NAMED]):
        outclassed = (beaten_by == bargain) & (beaters == 1)
        beaten_by[outclassed] = -1
        yield (
            f"{table.labels[bargain]} ({figure(prices[bargain])}) looks too cheap: it matches or "
            f"beats {outclassed.sum():,} dearer items in every factor, namely "
            f"{table.items(outclassed, prices)}. Raise its price, or check that it has a drawback "
            "that the factors leave out."
        )
    losers = np.flatnonzero(beaten_by >= 0)
    if len(losers):
        losers = losers[np.argsort(prices[beaten_by[losers]] - prices[losers], kind="stable")]
        pairs = "; ".join(
            f"{table.labels[loser]} ({figure(prices[loser])}) against "
            f"{table.labels[beaten_by[loser]]} ({figure(prices[beaten_by[loser]])})"
            for loser in losers[:MOST_NAMED]
        )
        count = "1 item is" if len(losers) == 1 else f"{len(losers):,} items are"
        if len(losers) > MOST_NAMED:
            pairs += f"; and {len(losers) - MOST_NAMED:,} more"
        yield (
            f"{'at least ' * sampled}{count} worse than another, or no better, in every factor, "
            f"and yet cost{'s' * (len(losers) == 1)} more: {pairs}. {remedy}"
        )


def _affordable(table: PricedTable, price: DerivedColumn, rule: PricedSpec) -> Iterator[str]:
    if rule.lifetime_income and (beyond := price.values > rule.lifetime_income).any():
        yield (
            f"no player can ever afford {table.items(beyond, price.values)}: the most that one "
            f"collects is {figure(rule.lifetime_income)}. Lower those prices, or raise the income."
        )


def _noisy(table: PricedTable, column: SimulatedColumn) -> Iterator[str]:
    spread = float(np.ptp(column.values))
    if spread and (unsure := column.margins > _NOISY * spread).any():
        # A margin shrinks with the square root of the trials.
        options = column.rule.balance
        key, now = ("effort", options.effort or 1) if options else ("trials", column.rule.trials)
        needed = now * (column.margins.max() / (_NOISY * spread)) ** 2
        yield (
            f"sampling error of up to ±{figure(column.margins.max())} is large beside the spread "
            f"of {figure(spread)} between items, so chance may set the price of "
            f"{table.items(unsure)}. Set {key} = {float(f'{2 * needed:.1g}'):.12g} or more."
        )
