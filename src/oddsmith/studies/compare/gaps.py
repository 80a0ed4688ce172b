"""Each figure's gap with its interval, and which gaps are more than noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.engines.metrics.intervals import Interval, t_quantile
from oddsmith.studies.compare.figures import Figure, figures_of, shared_metrics
from oddsmith.studies.compare.measuring import Measurement

ALPHA = 0.05  # The chance that noise alone makes any gap clear.
_FEWEST_BATCHES = 8
_ROUNDING = 1e-11
# As if so many more trials had differed. Where none has, the margin is then the rule of three.
_UNSEEN = 2.3


@dataclass
class Gap:
    figure: Figure
    margin: float  # Half the 95% interval, or the bound on a solved gap. Infinite if unknown.
    p_value: float
    saving: float | None = None  # How many times the trials two separate runs would need.
    is_identical: bool = False  # Every batch gave the same in both versions.
    is_clear: bool = False

    @property
    def size(self) -> float:
        return self.figure.new.value - self.figure.old.value

    @property
    def ci95(self) -> Interval | None:
        ends = self.size - self.margin, self.size + self.margin
        if self.figure.is_chance:
            ends = max(ends[0], -1.0), min(ends[1], 1.0)
        return ends if math.isfinite(self.margin) else None

    @property
    def effect(self) -> float:
        """In sds of one trial, so that chances and numbers can be ranked together."""
        old, new = self.figure.old, self.figure.new
        scale = math.hypot(old.sd, new.sd) / math.sqrt(2) or max(abs(old.value), abs(new.value))
        return abs(self.size) / scale if scale else 0.0


def gaps_between(
    old: Measurement, new: Measurement, retrained: Measurement | None = None
) -> list[Gap]:
    """`retrained` is the old version again with another training of its bots, as a yardstick."""
    drifts = {it.figure.name: it for it in gaps_between(old, retrained)} if retrained else {}
    # One pair of trainings may agree on a figure by luck, so the usual drift is the least allowed.
    usual = math.sqrt(sum(it.effect**2 for it in drifts.values()) / max(len(drifts), 1))

    def drift(figure: Figure) -> float:
        own = drifts.get(figure.name)
        return max(abs(own.size) if own else 0.0, usual * figure.old.sd)

    is_paired = bool(old.sums and new.sums and np.array_equal(old.sums.sizes, new.sums.sizes))
    gaps = [
        _gap(figure, is_paired, drift(figure))
        for name in shared_metrics(old, new)
        for figure in figures_of(name, old, new)
    ]
    for gap, passes in zip(gaps, holm([each.p_value for each in gaps])):
        gap.is_clear = passes
    return gaps


def holm(p_values: Sequence[float]) -> list[bool]:
    passed = [False] * len(p_values)
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[at] > ALPHA / (len(p_values) - rank):
            break
        passed[at] = True
    return passed


def _gap(figure: Figure, is_paired: bool, drift: float) -> Gap:
    from scipy.special import stdtr

    old, new = figure.old, figure.new
    size, rounding = abs(new.value - old.value), _ROUNDING * max(abs(old.value), abs(new.value))
    if old.pulls is None or new.pulls is None:
        margin = old.bound + new.bound + rounding
        return Gap(figure, margin, float(size <= margin), is_identical=size <= margin)
    if (batches := min(old.batches, new.batches)) < _FEWEST_BATCHES:
        return Gap(figure, math.inf, 1.0)
    apart = math.hypot(*old.pulls, *new.pulls)
    together = math.hypot(*(new.pulls - old.pulls)) if is_paired else apart
    step = 1.0 if figure.is_chance else max(old.sd, new.sd)
    unseen = math.sqrt(_UNSEEN) * step / min(old.count, new.count)
    error = math.hypot(together * math.sqrt(batches / (batches - 1)), unseen, rounding, drift)
    p_value = 2 * float(stdtr(batches - 1, -size / error)) if error else 1.0
    is_steady = together <= 1e-9 * apart + rounding
    saving = (apart / together) ** 2 if is_paired and not is_steady else None
    margin = t_quantile(batches - 1) * error
    return Gap(figure, margin, p_value, saving, is_steady and size <= rounding)
