"""The effective sample size of correlated figures, and tests of whether a long run has settled.

Figures are correlated within a block, which is a chain of a long run or some trials with all their
pooled items, but blocks are independent. So the variance between blocks (the method of batch means)
tells how many independent figures would be as informative.
"""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.engines.chains import SHORTEST_WARM_UP
from oddsmith.engines.metrics.intervals import Z, t_quantile

GROUPS = 256
_MOST_OUTCOMES = 32
_FEWEST_FOR_A_TREND, _FEWEST_IN_A_CHAIN = 8, 64


def group_of(block: int) -> int:
    """Late blocks share groups, to keep memory constant. Chains are all as long by then."""
    return block if block < GROUPS else GROUPS // 2 + block % (GROUPS // 2)


class Spread:
    def __init__(self, zeros: Floats | None = None) -> None:
        """Each group starts with so many `zeros`."""
        self.counts, self.sums = np.zeros((2, GROUPS))
        self.outcomes: dict[Hashable, Floats] = {}  # How often each came up, for the first few.
        self._is_open = True
        if zeros is not None and zeros.any():
            self.counts[:], self.outcomes[0.0] = zeros, zeros.copy()

    def add(
        self, group: int, count: int, total: float, outcomes: Iterable[tuple[Hashable, int]]
    ) -> None:
        self.counts[group] += count
        self.sums[group] += total
        for outcome, times in outcomes:
            if self._is_open and outcome not in self.outcomes:
                self.outcomes[outcome] = np.zeros(GROUPS)
                self._is_open = len(self.outcomes) < _MOST_OUTCOMES
            if outcome in self.outcomes:
                self.outcomes[outcome][group] += times

    def forget_numbers(self) -> None:
        self._is_open = False
        self.outcomes = {o: times for o, times in self.outcomes.items() if not isinstance(o, float)}

    @property
    def groups(self) -> int:
        return int(np.count_nonzero(self.counts))

    def size_for_mean(self, sd: float, width: float) -> float:
        """`width` is the range of the figures."""
        residuals = self._residuals(self.sums) / width
        squares = residuals * residuals
        # Where a few groups make most of the spread, as with a rare event, it is less well known.
        fourths = float(squares @ squares)
        freedom = 3 * float(squares.sum()) ** 2 / fourths if fourths else math.inf
        return self._size(residuals, sd / width, freedom)

    def size_for_shares(self) -> float:
        """The least of the sizes for each outcome's share."""
        sizes = [self._size(self._residuals(times), sd, math.inf) for times, sd in self._shares()]
        return min(sizes, default=math.inf)

    def mean_drifts(self, ages: Floats, sd: float, width: float, comparisons: int) -> bool:
        return self._drifts(self._residuals(self.sums) / width, ages, sd / width, comparisons)

    def shares_drift(self, ages: Floats, comparisons: int) -> bool:
        comparisons *= len(self.outcomes) or 1
        return any(
            self._drifts(self._residuals(n), ages, sd, comparisons) for n, sd in self._shares()
        )

    def _shares(self) -> Iterable[tuple[Floats, float]]:
        for times in self.outcomes.values():
            share = float(times.sum() / self.counts.sum())
            if share < 1:
                yield times, math.sqrt(share * (1 - share))

    def _residuals(self, sums: Floats) -> Floats:
        residuals: Floats = sums - self.counts * (sums.sum() / self.counts.sum())
        return residuals

    def _size(self, residuals: Floats, sd: float, most_freedom: float) -> float:
        """By the variance of a ratio estimator, and shrunk to allow for Student's t."""
        if self.groups < 2:
            return 1.0
        count = float(self.counts.sum())
        overlap = float(self.counts @ self.counts) / count**2
        freedom = max(1, round(min(1 / overlap - 1, most_freedom)))
        # However alike the groups are, the sum is taken to be unsure by at least one figure.
        variance = max(float(residuals @ residuals) / (1 - overlap), 1.0)
        return (sd * count * Z / t_quantile(freedom)) ** 2 / variance

    def _drifts(self, residuals: Floats, ages: Floats, sd: float, comparisons: int) -> bool:
        """`ages` are the mean numbers of passes that came before a figure, in each group."""
        if self.groups < _FEWEST_FOR_A_TREND:
            return False
        used = self.counts > 0
        counts, residuals, logs = self.counts[used], residuals[used], np.log(ages[used])
        return _has_trend(counts, residuals, logs, comparisons) or _mixes_slowly(
            counts, residuals, sd
        )


def _has_trend(counts: Floats, residuals: Floats, ages: Floats, comparisons: int) -> bool:
    """A weighted regression on age. Chance alone passes it about once in 10,000 runs."""
    ages = ages - counts @ ages / counts.sum()
    covariance, age_spread, freedom = (
        float(residuals @ ages),
        float(counts @ ages**2),
        len(counts) - 2,
    )
    squares = (residuals - covariance / age_spread * counts * ages) ** 2
    # The largest of the least-squares variance, the robust (White) one, and a single figure's.
    usual = float((squares / counts).sum()) / freedom * age_spread
    variance = max(usual, float(squares @ ages**2) * len(counts) / freedom, float(max(ages**2)))
    return abs(covariance) > (4 + 40 / freedom + math.log10(comparisons) / 2) * math.sqrt(variance)


def _mixes_slowly(counts: Floats, residuals: Floats, sd: float) -> bool:
    """Whether chains move too little, beside their differences, for a warm-up to be enough."""
    length = float(counts @ counts / counts.sum())
    within = 1 - float((residuals * residuals / counts).sum() / counts.sum()) / sd**2
    return length >= _FEWEST_IN_A_CHAIN and within < 0.4 * min(1.0, length / SHORTEST_WARM_UP)
