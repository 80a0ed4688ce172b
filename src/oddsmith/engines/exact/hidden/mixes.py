"""Turns realisation plans into behaviour strategies: a chance for each option of each view.

A plan gives the chance of playing each whole sequence of options. `sides.py` defines sequences and
spots. The result is laid out as in `Occupancy.cells`.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy
from oddsmith.engines.exact.hidden.sequences import SequenceForm


def mixes_of(form: SequenceForm, plans: Sequence[AnyArray], by_reach: bool) -> AnyArray:
    """A view's spots are pooled, weighted by how often play meets them if `by_reach`."""
    occupancy, one = form.occupancy, plans[0][0]
    shares = _summed(form, plans)
    if by_reach:
        met = _summed(form, [plan * form.reach(n, plans) for n, plan in enumerate(plans)])
        shares = np.where(_totals(occupancy, met).astype(bool), met, shares)
    firsts = occupancy.cells[:-1]
    never_met = ~_totals(occupancy, shares)[firsts].astype(bool)
    shares[firsts[never_met]] = one  # Such a view takes its first option.
    played = np.flatnonzero(shares)
    shares[played] /= _totals(occupancy, shares)[played]
    return shares


def _summed(form: SequenceForm, plans: Sequence[AnyArray]) -> AnyArray:
    shares = np.full(form.occupancy.cells[-1], 0 * plans[0][0])
    for side, plan in zip(form.sides, plans):
        played = np.flatnonzero(plan)
        np.add.at(shares, side.cells[played], plan[played])
    return shares


def _totals(occupancy: Occupancy, shares: AnyArray) -> AnyArray:
    return np.repeat(np.add.reduceat(shares, occupancy.cells[:-1]), np.diff(occupancy.cells))
