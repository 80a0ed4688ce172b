"""Estimates with confidence intervals, and the multiple-testing rule that admits a finding.

Each measure makes a `Claim`: a would-be finding with a p-value. A claim is reported if it passes
Holm's step-down correction over the whole report, and its effect is large enough to matter.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.engines.metrics.intervals import Interval, Z, student, wilson

# The family-wise error rate: the chance that noise alone gives a report any finding.
FAMILY_ALPHA = 0.02
# With fewer games than this, the tests' normal approximations do not hold.
MIN_GAMES = 30


@dataclass(frozen=True)
class Estimate:
    value: float
    ci95: Interval
    # For a proportion: its effective sample size.
    trials: float | None = None

    @property
    def error(self) -> float:
        """The standard error that the interval implies."""
        return (self.ci95[1] - self.ci95[0]) / (2 * Z)

    def p_above(self, limit: float) -> float:
        """The one-sided p-value for the hypothesis that the true value is above `limit`."""
        return normal_tail(self._distance(limit))

    def p_below(self, limit: float) -> float:
        return normal_tail(-self._distance(limit))

    def clipped(self, low: float, high: float) -> "Estimate":
        """With its interval cut to the values that are possible."""
        return Estimate(self.value, (max(low, self.ci95[0]), min(high, self.ci95[1])), self.trials)

    def _distance(self, limit: float) -> float:
        """The z-score of the estimate against `limit`."""
        gap = self.value - limit
        if self.trials is None or not 0 < limit < 1:
            return gap / self.error if self.error else math.copysign(math.inf, gap) if gap else 0.0
        # The signed root of the binomial deviance. Unlike a Wald score, it holds for rare events.
        pairs = ((self.value, limit), (1 - self.value, 1 - limit))
        deviance = 2 * self.trials * sum(a * math.log(a / b) for a, b in pairs if a > 0)
        return math.copysign(math.sqrt(max(deviance, 0.0)), gap)


@dataclass(frozen=True)
class Finding:
    kind: str
    figure: Estimate
    about: dict[str, Any] = field(default_factory=dict)  # What else its sentence needs.
    flaw: bool = True


@dataclass(frozen=True)
class Claim:
    """A hypothesis test whose `finding` is reported if it passes.

    Where the figure is the most extreme of several, `p_value` is already multiplied by their number
    (Bonferroni). `matters` says whether the effect is large enough to tell a designer.
    """

    finding: Finding
    p_value: float
    matters: bool = True


def significant(claims: Sequence[Claim]) -> list[Claim]:
    """The claims that pass Holm's method and that matter, in their original order."""
    passed = set()
    for rank, index in enumerate(sorted(range(len(claims)), key=lambda at: claims[at].p_value)):
        if claims[index].p_value > FAMILY_ALPHA / (len(claims) - rank):
            break
        passed.add(index)
    return [claim for index, claim in enumerate(claims) if index in passed and claim.matters]


def exceeds(kind: str, figure: Estimate, limit: float, **about: Any) -> Claim:
    """The claim that `figure` is above `limit`."""
    return Claim(Finding(kind, figure, about), figure.p_above(limit))


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def share(rate: float, trials: float) -> Estimate:
    return Estimate(rate, wilson(rate, trials), trials)


def share_of(flags: NDArray[Any]) -> Estimate:
    return share(float(flags.mean()), len(flags))


def mean_of(values: NDArray[Any]) -> Estimate:
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, (mean, mean))
    return Estimate(mean, student(mean, float(values.std(ddof=1)), len(values)))


def gaussian(value: float, error: float) -> Estimate:
    return Estimate(value, (value - Z * error, value + Z * error))


def ratio_of(above: NDArray[Any], below: NDArray[Any]) -> Estimate:
    """A ratio of two totals, from a pair for each game. Its error is by the delta method."""
    ratio = float(above.sum() / below.sum())
    return gaussian(ratio, mean_of(above - ratio * below).error / float(below.mean()))


def score_of(scores: NDArray[Any], counts: NDArray[Any] | None = None) -> Estimate:
    """A proportion, where one game may score a fraction or count several times.

    The Wilson interval uses the effective sample size: the number of independent trials that would
    be as noisy, capped at the real count.
    """
    counts = np.ones(len(scores)) if counts is None else counts
    found = ratio_of(scores, counts)
    rate = min(max(found.value, 0.0), 1.0)
    if found.error < 1e-12:
        return share(rate, len(scores))
    return share(rate, max(1.0, min(rate * (1 - rate) / found.error**2, float(counts.sum()))))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Treats the two as independent, which overstates the noise if they share random numbers."""
    return gaussian(first.value - second.value, math.hypot(first.error, second.error))


def weighted(parts: Iterable[tuple[float, Estimate]]) -> Estimate:
    """The mean of independent figures, whose weights add up to 1."""
    pairs = list(parts)
    value = sum(weight * each.value for weight, each in pairs)
    if all(each.trials for _, each in pairs):
        trials = 1 / sum(weight**2 / (each.trials or 1) for weight, each in pairs)
        return share(min(value, 1.0), trials)
    return gaussian(value, math.hypot(*(weight * each.error for weight, each in pairs)))
