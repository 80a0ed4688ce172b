"""One side's tree of decisions, as it would be if the side forgot nothing.

A sequence is all that the side has seen and chosen so far. A spot is a view after one sequence,
its parent, and has a sequence for each option. Where `sees` forgets nothing, each view is just one
spot. Spot 0 holds only sequence 0, the empty one.
"""

from itertools import pairwise

import numpy as np

from oddsmith.engines.arrays import Flags, Words
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy


class Spots:
    """Numbers a side's sequences as its spots are met."""

    def __init__(self, occupancy: Occupancy) -> None:
        self._occupancy, self.size = occupancy, 1
        self._starts: dict[int, int] = {}
        self._batches: list[Words] = []

    def starts(self, views: Words, parents: Words) -> Words:
        keys, codes = np.unique(views << 32 | parents, return_inverse=True)
        starts = np.array([self._starts.get(key, 0) for key in keys.tolist()], np.int64)
        if len(new := keys[starts == 0]):
            sizes = self._occupancy.sizes[new >> 32]
            starts[starts == 0] = fresh = self.size + np.cumsum(sizes) - sizes
            self._starts.update(zip(new.tolist(), fresh.tolist()))
            self._batches.append(new)
            self.size += int(sizes.sum())
        return starts[codes]

    def side(self) -> "Side":
        return Side(self._occupancy, self._batches)


class Side:
    """Spot i's sequences run from `starts[i]` up to `starts[i + 1]`, after those of its parent."""

    def __init__(self, occupancy: Occupancy, batches: list[Words]) -> None:
        keys = np.concatenate([[-1 << 32], *batches])
        self.views, self.parents = keys >> 32, keys & 0xFFFFFFFF
        self.sizes = np.concatenate(([1], occupancy.sizes[self.views[1:]]))
        self.starts = np.concatenate(([0], np.cumsum(self.sizes)))
        self.size = int(self.starts[-1])
        self.spot_of = np.repeat(np.arange(len(keys)), self.sizes)
        self.parent_of = self.parents[self.spot_of]
        # Where each sequence's option is in an array of mixes.
        shifts = occupancy.cells[self.views + 1] - self.starts[:-1]
        self.cells = np.arange(self.size) + shifts[self.spot_of]
        # No spot's parent is in its own batch, so a batch can be worked on at once.
        bounds = np.cumsum([1, *map(len, batches)]).tolist()
        self._layers = [
            (slice(first, stop), slice(self.starts[first], self.starts[stop]))
            for first, stop in pairwise(bounds)
        ]

    def history(self, sequence: int) -> list[tuple[int, int]]:
        """Each view on the way, with the option that was taken."""
        moves = []
        while sequence:
            spot = self.spot_of[sequence]
            moves.append((int(self.views[spot]), int(sequence - self.starts[spot])))
            sequence = self.parents[spot]
        return moves[::-1]

    def across_spots(self, fold: np.ufunc, values: AnyArray) -> AnyArray:
        """For each sequence, the fold of the values of its spot."""
        folded: AnyArray = fold.reduceat(values, self.starts[:-1])[self.spot_of]
        return folded

    def along_paths(self, fold: np.ufunc, values: AnyArray) -> AnyArray:
        """For each sequence, the fold of its value and those of the sequences on the way to it."""
        folded = values.copy()
        for _, run in self._layers:
            folded[run] = fold(folded[run], folded[self.parent_of[run]])
        return folded

    def plan(self, shares: AnyArray) -> AnyArray:
        """How likely the side is to follow each sequence, if it splits each spot in `shares`."""
        totals, chances = self.across_spots(np.add, shares), shares.copy()
        played = np.flatnonzero(shares)
        chances[played] /= totals[played]
        return self.along_paths(np.multiply, chances)

    def best_values(self, gains: AnyArray) -> AnyArray:
        """What each sequence gains, with the best choices after it."""
        values = gains.copy()
        for spots, run in reversed(self._layers):
            best = np.maximum.reduceat(values[run], self.starts[spots] - run.start)
            np.add.at(values, self.parents[spots], best)
        return values

    def advantages(self, gains: AnyArray, chances: AnyArray) -> AnyArray:
        """How much more each sequence gains than its spot, where options have these `chances`."""
        values, means = gains.copy(), np.zeros(len(self.sizes))
        for spots, run in reversed(self._layers):
            means[spots] = np.bincount(self.spot_of[run] - spots.start, values[run] * chances[run])
            np.add.at(values, self.parents[spots], means[spots])
        above: AnyArray = values - means[self.spot_of]
        return above

    def best_options(self, values: AnyArray) -> Flags:
        """In each spot, the first sequence with the highest value."""
        numbers = np.arange(self.size)
        tied = np.where(values == self.across_spots(np.maximum, values), numbers, self.size)
        best: Flags = numbers == self.across_spots(np.minimum, tied)
        return best

    def repeated_spots(self) -> Words:
        """Those whose view is met after other sequences too. With one option, that does no harm."""
        _, codes, counts = np.unique(self.views, return_inverse=True, return_counts=True)
        return np.flatnonzero((counts[codes] > 1) & (self.sizes > 1))
