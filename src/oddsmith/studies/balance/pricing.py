"""Finds fair costs and exchange rates, by playing the game with other cells in its table.

The first version nudges every item's cost and columns at random, which shows what each column is
worth. Each outlier is then tried at one cost after another, all of them in the same versions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oddsmith.engines.arrays import Flags, Floats
from oddsmith.errors import OddsmithError
from oddsmith.studies.balance.items import Items
from oddsmith.studies.balance.peers import Judgement, Verdict, trend_of
from oddsmith.studies.balance.worths import Evidence

Columns = dict[str, Floats]
# Plays the game with these columns, giving each set of items its share of the usual work.
Trying = Callable[[Columns, Sequence[tuple[Flags, float]]], Evidence]

_MOST_VERSIONS, _FEWEST_NUDGED, _CLEAR = 4, 4, 3.0
_NUDGE, _WELL_FITTED = 0.15, 0.1  # As shares of the costs.
_NUDGING_WORK, _WORK_AN_OUTLIER, _MOST_WORK, _PEERS_WORK = 0.3, 0.06, 0.3, 0.08


class Tried(NamedTuple):
    cost: float
    gap: float
    error: float


class Rate(NamedTuple):
    """How much of the cost one more of a column is worth."""

    value: float
    error: float


class CellChange(NamedTuple):
    item: int
    column: str
    old: float
    new: float


@dataclass
class Prices:
    fair: Floats  # NaN where there is none.
    tried: dict[int, list[Tried]] = field(default_factory=dict)  # For each outlier.
    rates: dict[str, Rate] = field(default_factory=dict)
    slope: float | None = None  # The worth that one more unit of cost takes away.
    patch: list[CellChange] = field(default_factory=list)
    failure: str = ""  # Why other costs could not be played.


class Pricing:
    def __init__(self, items: Items, evidence: Evidence, judgement: Judgement, seed: int) -> None:
        assert items.costs is not None
        self._items, self._costs, self._judgement = items, items.costs, judgement
        self._errors, self._rng = evidence.errors, np.random.default_rng(seed)
        self._unit = _unit_of(np.concatenate([items.columns[each] for each in items.cost_columns]))
        self._is_peer = np.isfinite(self._errors) & ~judgement.is_outlier
        self.prices = Prices(np.full(len(items), np.nan))
        for item in np.flatnonzero(judgement.is_outlier).tolist():
            first = Tried(self._costs[item], judgement.gaps[item], self._errors[item])
            self.prices.tried[item] = [first]

    def run(self, trying: Trying) -> None:
        try:
            self._nudge(trying)
            guesses = self._by_columns()
            for _ in range(_MOST_VERSIONS):
                if not (wanted := self._next_costs() | guesses):
                    break
                flags = np.isin(np.arange(len(self._items)), list(wanted))
                best = {item: self._best_cost(item) for item in self.prices.tried}
                work = min(_WORK_AN_OUTLIER * len(wanted), _MOST_WORK)
                shares = (self._is_peer, _PEERS_WORK), (flags, work)
                self._record(wanted, trying(self.at_costs(best | wanted), shares))
                guesses = {}
        except OddsmithError as error:
            self.prices.failure = str(error).partition("\n")[0]
        finally:
            self._conclude()

    def at_costs(self, costs: dict[int, float]) -> Columns:
        """Each cost is shared among its columns as before, to the nearest unit."""
        columns = {name: each.copy() for name, each in self._items.columns.items()}
        for item, cost in costs.items():
            old = np.array([columns[name][item] for name in self._items.cost_columns])
            shares = np.maximum(old, 0) if old.max() > 0 else np.arange(len(old)) == 0
            units = np.round(np.cumsum(shares) / shares.sum() * cost / self._unit + 1e-9)
            for name, each in zip(self._items.cost_columns, np.diff(units, prepend=0)):
                columns[name][item] = round(each * self._unit, 9)
        return columns

    def _nudge(self, trying: Trying) -> None:
        peers, costs = np.flatnonzero(self._is_peer), self._costs
        if len(peers) < _FEWEST_NUDGED:
            return
        steps = np.maximum(self._rounded(_NUDGE * costs), self._unit)
        signs = np.where(costs - steps < costs.min() / 2, 1, self._rng.choice([-1, 1], len(costs)))
        nudged = {int(item): costs[item] + signs[item] * steps[item] for item in peers}
        columns = plain = self.at_costs(nudged | self._by_columns())
        others = [
            it for it in self._other_columns() if len(peers) >= 5 * len(self._other_columns())
        ]
        columns = plain | {name: self._neighbours(name) for name in others}
        shares = [(self._is_peer, _NUDGING_WORK)]
        try:
            evidence = trying(columns, shares)
        except OddsmithError:  # The rules may rely on such a column, as on a row's number.
            if not others:
                raise
            others, evidence = [], trying(columns := plain, shares)
        self._fit_rates(columns, others, evidence)

    def _other_columns(self) -> list[str]:
        """One with a value of its own for each row, counting up, is a row's number."""
        return [
            name
            for name, values in self._items.columns.items()
            if name not in self._items.cost_columns and np.ptp(values) > 0
            if not (np.diff(values) == 1).all()
        ]

    def _neighbours(self, name: str) -> Floats:
        """Each peer's value moves to the next one up or down that the column has."""
        values = self._items.columns[name]
        levels, rank = np.unique(values, return_inverse=True)
        moved = rank + self._rng.choice([-1, 1], len(rank)) * max(1, len(levels) // 10)
        return np.where(self._is_peer, levels[np.clip(moved, 0, len(levels) - 1)], values)

    def _fit_rates(self, columns: Columns, others: list[str], evidence: Evidence) -> None:
        costs = np.sum([columns[each] for each in self._items.cost_columns], axis=0)
        moved = evidence.worth.values - self._judgement.trend.at(costs) - self._judgement.gaps
        errors = np.hypot(evidence.errors, self._errors)
        steps = [costs - self._costs, *(columns[it] - self._items.columns[it] for it in others)]
        used = self._is_peer & np.isfinite(errors)
        inputs = np.column_stack([*steps, np.ones(len(costs))])[used] / errors[used, None]
        if (spare := used.sum() - inputs.shape[1]) < 2:
            return
        inverse, outputs = np.linalg.pinv(inputs.T @ inputs), moved[used] / errors[used]
        slopes = inverse @ inputs.T @ outputs
        variances = np.diag(inverse) * max(((outputs - inputs @ slopes) ** 2).sum() / spare, 1)
        is_clear = np.abs(slopes) > _CLEAR * np.sqrt(variances)
        if not is_clear[0] or slopes[0] > 0:
            return
        self.prices.slope = float(-slopes[0])
        for at, name in enumerate(others, 1):
            if is_clear[at]:
                rate, noise = -slopes[at] / slopes[0], variances[[0, at]] / slopes[[0, at]] ** 2
                self.prices.rates[name] = Rate(float(rate), float(abs(rate) * noise.sum() ** 0.5))

    def _by_columns(self) -> dict[int, float]:
        """A first cost to try: what its columns would charge, if they explain the peers' costs."""
        known = [self._items.columns[each] for each in self._other_columns()]
        inputs, peers = np.column_stack([*known, np.ones(len(self._costs))]), self._is_peer
        if peers.sum() <= inputs.shape[1]:
            return {}
        fitted = inputs @ np.linalg.lstsq(inputs[peers], self._costs[peers])[0]
        if np.median(np.abs(fitted - self._costs)[peers]) > _WELL_FITTED * np.median(self._costs):
            return {}
        guesses = {item: max(float(self._rounded(fitted[item])), 0.0) for item in self.prices.tried}
        gaps = self._judgement.gaps
        return {it: cost for it, cost in guesses.items() if (cost - self._costs[it]) * gaps[it] > 0}

    def _record(self, costs: dict[int, float], evidence: Evidence) -> None:
        """Against the peers in the same version, as an outlier is often their best other move."""
        trend = trend_of(evidence, self._costs, self._is_peer) or self._judgement.trend
        for item, cost in costs.items():
            gap = evidence.worth.values[item] - trend.extended(cost)
            self.prices.tried[item].append(Tried(cost, float(gap), evidence.errors[item]))

    def _next_costs(self) -> dict[int, float]:
        """For each outlier, the cost nearest to its root that has not been tried."""
        found, most = {}, 2 * max(self._costs.max(), self._unit)
        for item, tried in self.prices.tried.items():
            known, costs = [it for it in tried if np.isfinite(it.error)], {it.cost for it in tried}
            nearest = min(known, key=lambda each: abs(each.gap))
            if (root := _root(known)) is None:
                usual = self.prices.slope or abs(known[0].gap) / max(known[0].cost / 2, self._unit)
                edge = max(known, key=lambda each: each.cost * np.sign(known[0].gap))
                step = max(abs(edge.gap) / usual * (1 + len(known) / 4), self._unit)
                root = float(np.clip(edge.cost + np.sign(edge.gap) * step, 0, most))
                # Where it was too dear ever to be offered, the root lies short of there.
                if beyond := [it.cost for it in tried if it not in known and it.cost <= root]:
                    root = (edge.cost + min(beyond)) / 2
            elif abs(nearest.gap) < max(2 * nearest.error, self._judgement.tolerance / 4):
                continue
            if (cost := float(self._rounded(root))) not in costs:
                found[item] = cost
        return found

    def _best_cost(self, item: int) -> float:
        known = (each for each in self.prices.tried[item] if np.isfinite(each.error))
        return min(known, key=lambda each: abs(each.gap)).cost

    def _conclude(self) -> None:
        prices, judgement, patched = self.prices, self._judgement, {}
        if prices.slope:
            is_fair = judgement.having(Verdict.FAIR) & ~judgement.is_situational
            prices.fair[is_fair] = np.maximum(self._costs + judgement.gaps / prices.slope, 0)[
                is_fair
            ]
        for item, tried in prices.tried.items():
            known = [each for each in tried if np.isfinite(each.error)]
            nearest = min(known, key=lambda each: abs(each.gap))
            if (root := _root(known)) is None and abs(nearest.gap) < judgement.tolerance:
                root = max(nearest.cost + (nearest.gap / prices.slope if prices.slope else 0), 0)
            if root is not None:
                prices.fair[item], patched[item] = root, float(self._rounded(root))
        columns = self.at_costs(patched)
        prices.patch = [
            CellChange(item, name, self._items.columns[name][item], columns[name][item])
            for item in patched
            for name in self._items.cost_columns
            if columns[name][item] != self._items.columns[name][item]
        ]

    def _rounded(self, cost: Floats | float) -> Floats:
        return np.round(np.round(np.divide(cost, self._unit)) * self._unit, 9)


def _root(tried: list[Tried]) -> float | None:
    """Between the dearest cost that leaves it strong and the next, which leaves it weak."""
    ordered = sorted(tried)
    pairs = [(low, high) for low, high in pairwise(ordered) if low.gap > 0 >= high.gap]
    if not pairs:
        return None
    low, high = min(pairs, key=lambda pair: pair[0].gap - pair[1].gap)
    return low.cost + (high.cost - low.cost) * low.gap / (low.gap - high.gap)


def _unit_of(costs: Floats) -> float:
    """The step in which the designer has written them, such as 1, 5 or 0.1."""
    for digits in range(7):
        scaled = costs * 10**digits
        if np.allclose(scaled, np.round(scaled), rtol=0, atol=1e-6):
            common = int(np.gcd.reduce(np.round(scaled).astype(np.int64)))
            usual = [each for each in (1, 5, 10, 50, 100, 1000) if common % each == 0]
            fine = [each for each in usual if each == 1 or 20 * each <= np.abs(scaled).max()]
            return max(fine) / 10**digits  # type: ignore[no-any-return]
    return float(10 ** np.floor(np.log10(np.abs(costs).max()) - 2))
