"""Means and percentiles of many figures at once, in bounded memory.

`ColumnTotal` does this for one metric at a time, which for a year of days would take longer than
the trials. Here each row of an array is a figure, and each column a player.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.intervals import student, wilson
from oddsmith.engines.metrics.results import NO_VALUE, Metric

_SKETCHED = 16  # Times a sketch's size: the players that it takes. More would hardly move it.


@dataclass(frozen=True)
class Summary:
    """Each array has a row a figure. A player with no value is left out of that row."""

    count: Floats
    mean: Floats
    sd: Floats
    low: Floats
    high: Floats
    values: Floats  # Ascending and equally likely, and then NaN.
    is_exact: bool  # The values are the players' own.

    def rows(self, chosen: Any) -> "Summary":
        arrays = self.count, self.mean, self.sd, self.low, self.high, self.values
        count, mean, sd, low, high, values = (each[chosen] for each in arrays)
        return Summary(count, mean, sd, low, high, values, self.is_exact)

    def percentile(self, percent: float) -> Floats:
        known = np.count_nonzero(~np.isnan(self.values), axis=1)
        at = (np.ceil(known * percent / 100 - 1e-9) - 1).clip(min=0).astype(int)
        found: Floats = self.values[np.arange(len(at)), at]
        return found

    def metric(self, row: int, players: int, kinds: set[FigureKind]) -> Metric:
        count, mean, sd = int(self.count[row]), float(self.mean[row]), float(self.sd[row])
        if not count:
            return NO_VALUE
        applies, spread = count / players, sd if count > 1 else None
        if kinds == {FigureKind.BOOL}:
            sides = [pair for pair in ((False, 1 - mean), (True, mean)) if pair[1]]
            return Metric("probability", mean, spread, sides, applies, wilson(mean, count), count)
        own = self.values[row]
        values, counts = np.unique(own[~np.isnan(own)], return_counts=True)
        cls: Any = float if FigureKind.FLOAT in kinds else int
        low, high = cls(self.low[row]), cls(self.high[row])
        return Metric(
            "number",
            *(mean, spread, [*zip(map(cls, values.tolist()), (counts / counts.sum()).tolist())]),
            *(applies, student(mean, sd, count) if count > 1 else None, count),
            binned=not self.is_exact and low < high,
            extremes=(low, high),
        )


class RunningSummary:
    """Exact moments, and a quantile sketch of `size` values a level (Manku et al., 1998).

    The last row stands for all later ones: when more rows come, it is copied.
    """

    def __init__(self, size: int = 256) -> None:
        self._size, self._players, self._merges = size, 0, 0
        self._moments = np.array([[0], [0], [0], [np.inf], [-np.inf]])
        self._waiting = np.empty((1, 0))
        self._levels: dict[int, Floats] = {}  # A value at level n stands for 2ⁿ players.

    def add(self, figures: Floats) -> None:
        if len(figures) > len(self._waiting):
            self._moments = lengthened(self._moments.T, len(figures)).T
            self._waiting = lengthened(self._waiting, len(figures))
            self._levels = {n: lengthened(it, len(figures)) for n, it in self._levels.items()}
        figures = lengthened(figures, len(self._waiting))
        self._add_moments(figures)
        wanted = figures[:, : max(0, _SKETCHED * self._size - self._players)]
        self._players += figures.shape[1]
        if not wanted.size:
            return
        waiting = np.concatenate([self._waiting, wanted], axis=1)
        # The last values that it takes merge all its levels into one.
        is_full = self._players >= _SKETCHED * self._size
        while waiting.shape[1] > self._size - is_full:
            self._push(np.sort(waiting[:, : self._size], axis=1))
            waiting = waiting[:, self._size :]
        self._waiting = np.ascontiguousarray(waiting)

    def summary(self, rows: int = 1) -> Summary:
        count, mean, squares, low, high = lengthened(self._moments.T, rows).T
        mean = np.where(count > 0, np.minimum(np.maximum(mean, low), high), np.nan)
        sd = np.sqrt(squares / (count - 1).clip(min=1)) * (low < high)
        values = self._resampled() if self._levels else np.sort(self._waiting, axis=1)
        values = lengthened(values, rows).copy() if values.size else mean[:, None].copy()
        # A value that only late players have is not in the sketch.
        values[:, 0] = np.where(np.isnan(values[:, 0]), mean, values[:, 0])
        return Summary(count, mean, sd, low, high, values, not self._levels)

    def _add_moments(self, figures: Floats) -> None:
        """Chan's update, as in `ColumnTotal`."""
        count, mean, squares, low, high = self._moments
        own, most = figures.min(axis=1), figures.max(axis=1)
        least, added, spread = own.copy(), np.full(len(own), figures.shape[1]), np.zeros(len(own))
        if (varies := least < most).any():
            own = np.where(varies, figures.mean(axis=1), own)
            gaps = figures - own[:, None]
            spread = np.einsum("ij,ij->i", gaps, gaps)
        if len(partial := np.flatnonzero(np.isnan(own))):
            some = figures[partial]
            is_absent = np.isnan(some)
            least[partial], most[partial] = np.fmin.reduce(some, 1), np.fmax.reduce(some, 1)
            added[partial] -= np.count_nonzero(is_absent, axis=1)
            own[partial] = np.where(is_absent, 0, some).sum(axis=1) / np.maximum(added[partial], 1)
            gaps = np.where(is_absent, 0, some - own[partial, None])
            spread[partial] = np.einsum("ij,ij->i", gaps, gaps)
        shift, weight = own - mean, added / np.maximum(count + added, 1)
        squares += spread + shift * shift * count * weight
        mean += shift * weight
        count += added
        np.fmin(low, least, out=low)
        np.fmax(high, most, out=high)

    def _push(self, values: Floats) -> None:
        level = 0
        while level in self._levels:
            both = np.concatenate([self._levels.pop(level), values], axis=1)
            both.sort(axis=1)
            # Odd and even places take turns, so that their errors cancel.
            self._merges += not level
            values, level = both[:, (self._merges >> level) % 2 :: 2].copy(), level + 1
        self._levels[level] = values

    def _resampled(self) -> Floats:
        if not self._waiting.size:
            [values] = self._levels.values()
            return values
        parts = [(0, self._waiting), *self._levels.items()]
        weights = np.concatenate([np.full(each.shape[1], 2.0**level) for level, each in parts])
        shares = (np.arange(self._size) + 0.5) / self._size
        found = np.concatenate([each for _, each in parts], axis=1)
        least, is_constant = found.min(axis=1), found.max(axis=1) == found.min(axis=1)
        resampled = np.repeat(least[:, None], self._size, axis=1)
        for row in np.flatnonzero(~is_constant):
            values = found[row]
            order = values.argsort()
            running = np.cumsum(weights[order] * ~np.isnan(values[order]))
            resampled[row] = values[order[running.searchsorted(shares * running[-1])]]
        return resampled


def lengthened(array: Any, rows: int) -> Any:
    """With its last row repeated, to have at least so many."""
    if len(array) >= rows:
        return array
    return array[np.arange(rows).clip(max=len(array) - 1)]
