"""Judges each item against its peers: those of like cost, or all the others if they have none.

No two items are worth just the same, so a gap must pass both the noise and the spread among the
peers. Both are estimated robustly, so that the outliers do not hide each other.
"""

from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.studies.balance.worths import Evidence

_FALSE_ALARMS = 0.01  # In a whole game. It is under 5%, as the items are judged after each round.
# In standard deviations of a game's payoff, which for two seats is 50 points of winning chance:
# the least gap that matters, and one that matters however much the peers differ.
_LEAST_GAP, _GREAT_GAP = 0.04, 0.2
_DOMINANT_GAP = 0.5
_FOR_A_LINE, _FOR_A_CURVE, _FEWEST_PEERS = 6, 16, 3
_BIWEIGHT, _MAD = 4.685, 1.4826
_FEWEST_TOGETHER, _MOST_PAIRS = 50, 5


class Verdict(StrEnum):
    STRONG = "strong"
    WEAK = "weak"
    FAIR = "fair"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Trend:
    """What an ordinary item is worth, by its cost. It is level beyond the fitted costs."""

    coefficients: Floats
    low: float = 0.0
    high: float = 0.0

    def at(self, costs: Floats | float) -> Floats:
        return np.polyval(self.coefficients, np.clip(costs, self.low, self.high))

    def extended(self, cost: float) -> float:
        """Beyond the fitted costs it goes on at its mean slope."""
        rise, run = self.at(self.high) - self.at(self.low), self.high - self.low
        beyond = cost - np.clip(cost, self.low, self.high)
        return float(self.at(cost) + (beyond * rise / run if run else 0))


@dataclass(frozen=True)
class Judgement:
    verdicts: list[Verdict]
    gaps: Floats  # Each worth, less the trend.
    trend: Trend
    tolerance: float  # The gap that ordinary items stay within.
    is_situational: Flags  # It is poor where it is first offered, but a seat cannot do without it.
    dominant: int | None = None  # It so beats the others that they cannot be told apart.

    def having(self, *verdicts: Verdict) -> Flags:
        return np.array([each in verdicts for each in self.verdicts])

    @property
    def is_outlier(self) -> Flags:
        return self.having(Verdict.STRONG, Verdict.WEAK)


def critical_z(tests: int) -> float:
    return NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(tests, 1))


def judged(evidence: Evidence, costs: Floats | None) -> Judgement:
    worth, errors, spread = evidence.worth.values, evidence.errors, evidence.spread
    return judged_by(worth, errors, costs, spread, _least_loss_if_banned(evidence))


def judged_by(
    worth: Floats, errors: Floats, costs: Floats | None, spread: float, needs: Floats | float = 0.0
) -> Judgement:
    costs, z = np.zeros(len(worth)) if costs is None else costs, critical_z(len(worth))
    known = np.isfinite(errors)
    if known.sum() < 2 or not spread:
        verdicts = [Verdict.FAIR if each and not spread else Verdict.UNKNOWN for each in known]
        return Judgement(verdicts, worth * 0, Trend(np.zeros(1)), 0.0, known & False)
    trend, scatter = _fitted(costs[known], worth[known], errors[known])
    gaps = worth - trend.at(costs)
    tolerance = float(np.clip(z * scatter, _LEAST_GAP * spread, _GREAT_GAP * spread))
    # The trend has an error of its own.
    noise = np.hypot(
        errors, np.median(errors[known]) * np.sqrt(2 * len(trend.coefficients) / known.sum())
    )
    is_far = np.abs(gaps) > np.hypot(tolerance, z * noise)
    is_near = np.abs(gaps) + 2 * errors < max(1.5 * tolerance, 3 * _LEAST_GAP * spread)
    is_situational = is_far & (gaps < 0) & (needs > tolerance)
    # Better than its peers, but no gain to take, and no loss to go without.
    is_harmless = (gaps > 0) & (worth < z * errors) & (needs < tolerance)
    is_fair = np.where(is_far, is_situational | is_harmless, is_near | (2 * z * errors < tolerance))
    verdicts = [
        Verdict.FAIR
        if fair
        else (Verdict.STRONG if gap > 0 else Verdict.WEAK)
        if far
        else Verdict.UNKNOWN
        for fair, far, gap in zip(is_fair, is_far, gaps)
    ]
    if (dominant := _dominant(worth[known], np.where(known, needs, 0), spread)) is None:
        return Judgement(verdicts, gaps, trend, tolerance, is_situational)
    verdicts = [Verdict.STRONG if it == dominant else Verdict.UNKNOWN for it in range(len(worth))]
    return Judgement(verdicts, gaps, trend, tolerance, known & False, dominant)


def _dominant(worths: Floats, needs: Floats, spread: float) -> int | None:
    """The only item that a seat cannot do without, where taking most others loses the game.

    In a shop that is always open it shows no worth, since it can be bought next turn as well.
    """
    second, first = np.argsort(needs)[-2:]
    is_alone = needs[first] > max(_DOMINANT_GAP * spread, 3 * needs[second])
    return int(first) if is_alone and np.median(worths) < -_DOMINANT_GAP * spread else None


def trend_of(evidence: Evidence, costs: Floats, peers: Flags) -> Trend | None:
    known = peers & np.isfinite(errors := evidence.errors)
    if known.sum() < max(_FEWEST_PEERS, peers.sum() / 2):
        return None
    return _fitted(costs[known], evidence.worth.values[known], errors[known])[0]


def loss_if_banned(evidence: Evidence) -> tuple[Floats, Floats]:
    """To a seat that may never take the item, over all its games, with the standard error."""
    share = evidence.takers / max(evidence.games * evidence.seats, 1)
    errors = evidence.banned.errors(evidence.spread)
    return share * evidence.banned.values, np.where(
        np.isfinite(errors), share * np.nan_to_num(errors), np.inf
    )


def _least_loss_if_banned(evidence: Evidence) -> Floats:
    loss, errors = loss_if_banned(evidence)
    return np.nan_to_num(loss) - 2 * errors


def _fitted(costs: Floats, worth: Floats, errors: Floats) -> tuple[Trend, float]:
    """By Tukey's biweight, from Siegel's line. Also gives the items' own scatter about it."""
    kinds = len(np.unique(costs))
    degree = min(
        (len(costs) >= _FOR_A_LINE) + (len(costs) >= _FOR_A_CURVE),
        (kinds - 1) // 2 + (kinds > 1),
        2,
    )
    line = np.array([0.0, np.median(worth)])
    if degree:
        rise, run = worth - worth[:, None], costs - costs[:, None]
        slopes = np.where(run != 0, rise / np.where(run != 0, run, 1), np.nan)
        line[0] = np.median(np.nanmedian(slopes, axis=1))
        line[1] = np.median(worth - line[0] * costs)
    trend = Trend(line, costs.min(), costs.max())
    for _ in range(10):
        left = worth - trend.at(costs)
        scatter = _scatter(left, errors)
        sizes = np.hypot(errors, scatter)
        weights = np.maximum(1 - (left / sizes / _BIWEIGHT) ** 2, 0) / sizes
        kept = costs[weights > 0]
        if len(kept) < _FEWEST_PEERS * (degree + 1) - degree or len(np.unique(kept)) <= degree:
            break
        trend = Trend(np.polyfit(costs, worth, degree, w=weights), kept.min(), kept.max())
    return trend, _scatter(worth - trend.at(costs), errors)


def _scatter(left: Floats, errors: Floats) -> float:
    """The least that, with the noise, accounts for the median gap."""
    low, high = 0.0, float(_MAD * np.median(np.abs(left)))
    for _ in range(30):
        middle = (low + high) / 2
        is_enough = _MAD * np.median(np.abs(left) / np.hypot(errors, middle)) <= 1
        low, high = (low, middle) if is_enough else (middle, high)
    return high


class Synergy(NamedTuple):
    items: tuple[int, int]
    value: float  # How much more either is worth to a seat that has the other.
    error: float


def synergies(evidence: Evidence, tolerance: float) -> list[Synergy]:
    """A seat with more items is later in the game, so gains are first levelled by that count."""
    count = len(evidence.takers)
    together, total, alone, squares = (
        np.zeros(count**2),
        np.zeros(count**2),
        np.zeros(count),
        np.zeros(count),
    )
    for item, gain, sample, held in evidence.samples:
        left = _levelled(
            item,
            np.nan_to_num(gain),
            np.bincount(sample, minlength=len(item)).astype(np.float64),
            count,
        )
        pair = item[sample] * count + held
        together += np.bincount(pair, minlength=count**2)
        total += np.bincount(pair, left[sample], count**2)
        alone += np.bincount(item, minlength=count)
        squares += np.bincount(item, left**2, count)
    with_it, without = (
        together.reshape(count, count),
        alone[:, None] - together.reshape(count, count),
    )
    is_known = (with_it >= _FEWEST_TOGETHER) & (without >= _FEWEST_TOGETHER)
    shares = np.where(is_known, with_it * without / np.maximum(alone[:, None], 1), 0)
    variance = np.maximum(squares / np.maximum(alone, 1), evidence.spread**2 / 4)[:, None] + 1e-300
    weights, sums = shares / variance, np.where(is_known, total.reshape(count, count), 0) / variance
    weights, sums = np.triu(weights + weights.T, 1), sums + sums.T
    z, found = critical_z(int((weights > 0).sum())), []
    for one, other in zip(*np.nonzero(weights)):
        value, error = sums[one, other] / weights[one, other], weights[one, other] ** -0.5
        if value > np.hypot(1.5 * tolerance, 1.2 * z * error):
            found.append(Synergy((int(one), int(other)), float(value), float(error)))
    return sorted(found, key=lambda each: -each.value)[:_MOST_PAIRS]


def _levelled(item: Words, gain: Floats, held: Floats, count: int) -> Floats:
    """Each gain, less its item's line through the number of items held."""

    def centred(values: Floats) -> Floats:
        means = np.bincount(item, values, count) / np.maximum(np.bincount(item, minlength=count), 1)
        return values - means[item]

    gain, held = centred(gain), centred(held)
    slopes = np.bincount(item, gain * held, count) / (np.bincount(item, held**2, count) + 1)
    return gain - slopes[item] * held
