"""Turns the expected visits of terminal states into metrics, each with a bound on its error."""

import dataclasses
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.compiler.ir.channels import Channels
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.chain import ROUNDING
from oddsmith.engines.exact.counting import RewardCounter
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.growth import FAINT, power_tail
from oddsmith.engines.exact.terminals import PLAIN, TerminalColumn, check_finite, is_number
from oddsmith.engines.metrics.results import Metric
from oddsmith.engines.sample.tally import ColumnName

_NEGLIGIBLE = 1e-15
_SD_UNSETTLED = 0.03  # Of the sd. So much more, in quadrature, would show in its third digit.


@dataclass
class WeightedValues:
    """Values with their chances and the errors of those."""

    kinds: list[Words] = field(default_factory=list)
    values: list[Floats] = field(default_factory=list)
    chances: list[Floats] = field(default_factory=list)
    errors: list[Floats] = field(default_factory=list)

    def add(self, kinds: Words | int, values: Floats, chances: Floats, errors: Floats) -> None:
        self.kinds.append(np.broadcast_to(kinds, values.shape))
        self.values.append(values)
        self.chances.append(chances)
        self.errors.append(errors)

    def joined(self) -> tuple[Words, Floats, Floats, Floats]:
        parts = self.kinds, self.values, self.chances, self.errors
        kinds, values, chances, errors = (np.concatenate([*each, []]) for each in parts)
        return kinds.astype(np.int64), values, chances, errors


class Counted(NamedTuple):
    """The terminals at which a column is a counter's total plus an offset."""

    counter: RewardCounter
    offsets: Floats
    chances: Floats
    errors: Floats
    totals: Floats  # Each of these is weighted by the terminal's chance.
    squares: Floats
    total_errors: Floats


@dataclass(frozen=True)
class BoundedMetric:
    metric: Metric
    error: float  # from rounding
    shortfall: float  # from what was left unexplored, and infinite if the mean is
    has_infinite_variance: bool = False


class Measurer:
    def __init__(
        self,
        flow: Flow,
        columns: dict[ColumnName, TerminalColumn],
        channels: Channels,
        labels: list[str],
    ) -> None:
        self.flow, self.columns, self._labels = flow, columns, labels
        self.logs = set(channels.logs.values())
        graph = flow.graph
        used = {int(c) for each in columns.values() for c in np.unique(each.channels)}
        self.counters = {
            channel: RewardCounter(
                graph, flow.chain, graph.events[channel], graph.falling >> channel & 1 > 0
            )
            for channel in used - self.logs - {PLAIN}
        }

    def measure(self) -> dict[ColumnName, BoundedMetric]:
        flow = self.flow
        moments = {
            channel: counter.moments(flow.visits, flow.errors, flow.slack)
            for channel, counter in self.counters.items()
        }
        totals, measured = self._totals(), {}
        for name, figures in self.columns.items():
            counted = []
            for channel, sums in moments.items():
                if len(nodes := figures.nodes[figures.channels == channel]):
                    offsets = figures.values[figures.channels == channel]
                    parts = (each[nodes] for each in (flow.visits, flow.errors, *sums))
                    counted.append(Counted(self.counters[channel], offsets, *parts))
            measured[name] = self._column(name, counted, totals[name])
        return measured

    def logged(self, figures: TerminalColumn) -> list[tuple[int, Words, Floats]]:
        """For each log entry in the column: its kind, the edges that write it, and their values."""
        found = []
        rows = np.isin(figures.channels, list(self.logs))
        parts = figures.channels[rows], figures.values[rows].astype(np.int64), figures.kinds[rows]
        for channel, index, kind in np.unique(np.stack(parts, 1), axis=0).tolist():
            events = self.flow.graph.events[channel]
            words = events.values[events.indices == index]
            values = (
                words.view(np.float64) if kind == FigureKind.FLOAT else words.astype(np.float64)
            )
            found.append((kind, events.edges[events.indices == index], values))
        return found

    def _totals(self) -> dict[ColumnName, WeightedValues]:
        totals: dict[ColumnName, WeightedValues] = defaultdict(WeightedValues)
        for channel, counter in self.counters.items():
            users = [
                (name, each.nodes[rows], *np.unique(each.values[rows], return_inverse=True))
                for name, each in self.columns.items()
                if (rows := each.channels == channel).any()
            ]
            for total, visits in counter.levels(self.flow.start.shares):
                for name, nodes, offsets, codes in users:
                    chances = np.bincount(codes, visits[nodes]).astype(float)
                    totals[name].add(
                        FigureKind.INT, offsets + total, chances, np.zeros(len(chances))
                    )
        return totals

    def _listed(self, name: ColumnName) -> tuple[Words, Floats, Floats, Floats]:
        """The values that apply and need no counter."""
        figures = self.columns[name]
        flow, entries, plain = self.flow, WeightedValues(), figures.channels == PLAIN
        nodes = figures.nodes[plain]
        entries.add(
            figures.kinds[plain], figures.values[plain], flow.visits[nodes], flow.errors[nodes]
        )
        for kind, edges, values in self.logged(figures):
            sources, weights = flow.graph.sources(edges), flow.chain.weights[edges]
            if flow.ending is not None:
                weights = weights * flow.ending[flow.chain.targets[edges]]
            entries.add(
                kind, values, flow.visits[sources] * weights, flow.errors[sources] * weights
            )
        kinds, values, chances, errors = entries.joined()
        # A `winner` of None is a draw, which is an outcome like any other.
        has_draws = name == ("winner", 0) and not (kinds == FigureKind.BOOL).any()
        kept = (chances > 0) & ((kinds != FigureKind.NONE) | has_draws)
        check_finite(name[0], values[kept], "Return None where a metric does not apply.")
        return kinds[kept], values[kept], chances[kept], errors[kept]

    def _column(
        self, name: ColumnName, counted: list[Counted], totals: WeightedValues
    ) -> BoundedMetric:
        flow, listed = self.flow, self._listed(name)
        kinds, values, chances, errors = listed
        applies = math.fsum(np.concatenate([chances, *(each.chances for each in counted)]))
        if not applies:
            return BoundedMetric(Metric("number", None, None, [], 0.0), 0.0, 0.0)
        totals.add(*listed)
        all_kinds, all_values, all_chances, _ = totals.joined()
        outcomes = self._outcomes(all_kinds, all_values, all_chances / applies)
        misplaced = math.fsum(np.concatenate([errors, *(each.errors for each in counted)]))
        error, shortfall = 2 * misplaced / applies + 4 * ROUNDING, flow.unexplored / applies
        is_whole = abs(applies - 1) <= misplaced + flow.unexplored + ROUNDING
        metric = Metric("category", None, None, outcomes, 1.0 if is_whole else applies)
        if not is_number(kinds).all():
            return BoundedMetric(metric, error, shortfall)
        mean, sd, drift = _moments(values, chances, errors, counted, applies)
        unlisted = max(0.0, 1 - math.fsum(chance for _, chance in outcomes))
        cut = sum(each.counter.tail for each in counted)
        if cut < _NEGLIGIBLE:  # This keeps its digits even where the mean dwarfs the spread.
            mean = float(outcomes[0][0]) if len(outcomes) == 1 else mean
            spread = np.array(outcomes, float).reshape(-1, 2)
            sd = _spread(spread[:, 0] - mean, spread[:, 1])
        is_known = all_chances >= FAINT
        lost = max(shortfall, 0.0 if is_known.all() else FAINT / applies)
        reach = max(1.0, float(np.abs(all_values[is_known] - mean).max(initial=0.0)))
        tail = None if counted else power_tail(values, chances / applies, lost)
        is_settled = math.isfinite(sd) and not (tail and tail.remainder(2) > _SD_UNSETTLED * sd)
        is_chance = bool((all_kinds == FigureKind.BOOL).all())
        metric = dataclasses.replace(
            metric,
            kind="probability" if is_chance else "number",
            mean=mean,
            sd=sd if is_settled else None,
            tail=0.0 if is_chance else (unlisted if cut > _NEGLIGIBLE else cut) + shortfall,
        )
        if cut and not shortfall and all(each.counter.rises for each in counted):
            metric = dataclasses.replace(metric, extremes=(outcomes[0][0], math.inf))
        shortfall = max(lost * reach, tail.remainder(1) if tail else 0.0)
        return BoundedMetric(
            metric, max(error, drift), shortfall, bool(tail and not tail.has_moment(2))
        )

    def _outcomes(self, kinds: Words, values: Floats, chances: Floats) -> list[tuple[Any, float]]:
        def summed(rows: Any) -> list[tuple[float, float]]:
            order = np.argsort(values[rows], kind="stable")
            distinct, starts = np.unique(values[rows][order] + 0.0, return_index=True)
            if not len(starts):
                return []
            sums = np.add.reduceat(chances[rows][order].astype(np.longdouble), starts)
            return [
                (v, min(p, 1.0))
                for v, p in zip(distinct.tolist(), sums.astype(float).tolist())
                if p
            ]

        present = set(np.unique(kinds).tolist())
        cls: Any = (
            float if FigureKind.FLOAT in present else int if FigureKind.INT in present else bool
        )
        labels = [(self._labels[int(v)], p) for v, p in summed(kinds == FigureKind.LABEL)]
        draws = math.fsum(chances[kinds == FigureKind.NONE])
        return [
            *((cls(value), chance) for value, chance in summed(is_number(kinds))),
            *sorted(labels, key=lambda pair: (-pair[1], pair[0])),
            *([(None, draws)] if draws else []),
        ]


def _moments(
    values: Floats, chances: Floats, errors: Floats, counted: list[Counted], applies: float
) -> tuple[float, float, float]:
    """The mean, the sd, and a bound on the mean's error."""
    terms = np.concatenate([values * chances, *(c.offsets * c.chances + c.totals for c in counted)])
    mean = math.fsum(terms) / applies
    squares = [np.zeros(0)]
    drift = [np.abs(values - mean) * errors, 4 * ROUNDING * np.abs(terms)]
    for each in counted:
        gaps = each.offsets - mean
        squares.append(each.squares + gaps * (2 * each.totals + gaps * each.chances))
        drift.append(each.total_errors + np.abs(gaps) * each.errors)
    variance, error = (math.fsum(np.concatenate(each)) / applies for each in (squares, drift))
    return (
        mean,
        math.hypot(_spread(values - mean, chances / applies), max(0.0, variance) ** 0.5),
        error,
    )


def _spread(gaps: Floats, chances: Floats) -> float:
    """The root of the mean square, scaled so that a gap too large to square does no harm."""
    gaps, chances = gaps[chances >= FAINT], chances[chances >= FAINT]
    largest = float((np.abs(gaps) * np.sqrt(chances)).max(initial=0.0))
    unit = math.ldexp(0.5, math.frexp(largest)[1])
    return unit * math.sqrt(math.fsum((gaps / unit) ** 2 * chances))
