"""A roll's exact odds as a metric, and several rolls side by side."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, groupby

from flint import fmpq

from oddsmith.engines.metrics.results import Metric
from oddsmith.rules.dice.reading import read
from oddsmith.rules.dice.tree import ExactNumber

_ALWAYS_SHOWN = 60
_RARE = 1_000  # Of a long list, a chance of one in this many is gathered at each end.


class Roll:
    def __init__(self, text: str, fractions: bool) -> None:
        reading = read(text, may_guess=True)
        odds, listed = reading.odds, reading.listed()
        self.name, self.notes = " ".join(text.split()), list(reading.notes)
        self.total, self.is_cut = odds.total, odds.is_cut
        self.values = [value for value, _ in listed]
        self._running = [0, *accumulate(weight for _, weight in listed)]
        self.listed_weight = self._running[-1]
        exact_mean, listed_mean = odds.exact_mean, odds.moment(1)
        centre = listed_mean / odds.mass
        shown = bool if reading.is_comparison else int if reading.is_whole else float
        self.metric = Metric(
            kind="probability" if reading.is_comparison else "number",
            mean=float(listed_mean if exact_mean is None else exact_mean),
            sd=math.sqrt(odds.moment(2) / odds.mass - centre**2),
            distribution=[(shown(value), weight / odds.total) for value, weight in listed],
            fraction=fraction_text(exact_mean) if fractions and exact_mean is not None else None,
            tail=(odds.total - self.listed_weight) / odds.total,
        )
        if fractions and exact_mean is None:
            self.notes.append("Its rarest results are cut off, so its mean has no fraction here.")

    def weight(self, low: ExactNumber | float, high: ExactNumber | float) -> int:
        """Of the results from `low` to `high`, out of `total`."""
        first, end = bisect_left(self.values, low), bisect_right(self.values, high)
        return self._running[end] - self._running[first]

    def usual_range(self) -> tuple[ExactNumber, ExactNumber]:
        rare = self.total // _RARE
        first = bisect_right(self._running, rare) - 1
        last = bisect_left(self._running, self.listed_weight - rare) - 1
        return self.values[first], self.values[last]


def fraction_text(fraction: Fraction) -> str:
    """Through FLINT, since Python refuses to print an int of thousands of digits."""
    return str(fmpq(fraction.numerator, fraction.denominator))


@dataclass(frozen=True)
class ResultRange:
    """The results of one row of a table. The rare ones at an end reach to infinity."""

    low: ExactNumber | float
    high: ExactNumber | float

    def bounds(self, view: str) -> tuple[ExactNumber | float, ExactNumber | float]:
        return (
            -math.inf if view == "at most" else self.low,
            math.inf if view == "at least" else self.high,
        )


def spans(rolls: Sequence[Roll], most_values: int, most_ranges: int) -> list[ResultRange]:
    """A span for each result. Past `most_values` of them, for each range of a round width."""
    every = values = sorted({value for roll in rolls for value in roll.values})
    if len(every) > _ALWAYS_SHOWN:
        ends = [end for roll in rolls for end in roll.usual_range()]
        first, end = bisect_left(every, min(ends)), bisect_right(every, max(ends))
        if end - first < 0.9 * len(every):  # A flat list has no rare ends.
            values = every[first:end]
    runs = [[value] for value in values]
    if len(values) > most_values:
        width = _round_width(Fraction(values[-1] - values[0]) / most_ranges)
        runs = [list(run) for _, run in groupby(values, lambda value: math.ceil(value / width))]
    below, above = bisect_left(every, values[0]), bisect_right(every, values[-1])
    return [
        *([ResultRange(-math.inf, every[below - 1])] if below else []),
        *(ResultRange(run[0], run[-1]) for run in runs),
        *([ResultRange(every[above], math.inf)] if above < len(every) else []),
    ]


def _round_width(least: Fraction) -> Fraction:
    decade = Fraction(10) ** math.floor(math.log10(least))
    return next(decade * times for times in (1, 2, 5, 10, 20) if decade * times >= least)
