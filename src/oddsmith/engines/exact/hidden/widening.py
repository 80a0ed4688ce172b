"""Solves a narrow game, and widens it by each side's best replies until neither has a new one.

This is the double oracle method (McMahan, Gordon and Blum, 2003). Most options of a large game are
plainly bad, and never enter the linear programme.
"""

import time

import numpy as np

from oddsmith.engines.exact.hidden.guessing import likely_options
from oddsmith.engines.exact.hidden.linear import MOST_SECONDS, Narrowed, programmed
from oddsmith.engines.exact.hidden.occupancy import AnyArray
from oddsmith.engines.exact.hidden.sequences import ONE, SequenceForm

_SMALL = 1000  # A game with no more sequences is solved whole.
_WIDEST = 0.2  # So is one where more than this share of them matter.
_TIED = 1e-15  # Of the payoffs' range.


def optimal_plans(form: SequenceForm, payoffs: AnyArray) -> list[AnyArray]:
    """`payoffs` are side 0's, one an end."""
    deadline, sides = time.monotonic() + MOST_SECONDS, form.sides
    payoffs = payoffs - (payoffs.max() + payoffs.min()) / 2
    if any(side.sizes.max() == 1 for side in sides):
        idle = [np.full(side.size, ONE) for side in sides]
        best = (sides[n].best_options(form.best_values(n, idle, payoffs)) for n in (0, 1))
        return [side.plan(each * ONE) for side, each in zip(sides, best)]
    whole = [Narrowed(side, np.ones(side.size, bool)) for side in sides]
    if _size(whole) > _SMALL:
        narrowed = list(map(Narrowed, sides, likely_options(form, payoffs)))
        budget, tied = 2 * _size(whole), _TIED * np.ptp(payoffs)
        while _size(narrowed) < min(budget, _WIDEST * _size(whole)):
            plans = programmed(form, narrowed, payoffs, deadline - time.monotonic())
            values = [form.best_values(n, plans, payoffs) for n in (0, 1)]
            wider = [_widened(each, worth, tied) for each, worth in zip(narrowed, values)]
            if _size(wider) == _size(narrowed) or values[0][0] + values[1][0] <= tied:
                return plans
            narrowed, budget = wider, budget - _size(narrowed)
    return programmed(form, whole, payoffs, deadline - time.monotonic())


def _size(sides: list[Narrowed]) -> int:
    return sum(side.size for side in sides)


def _widened(narrowed: Narrowed, values: AnyArray, tied: float) -> Narrowed:
    """A better option joins those that are in use, and replaces one that is not."""
    side, allowed = narrowed.side, narrowed.allowed
    so_far = side.across_spots(np.maximum, np.where(allowed, values, -np.inf))
    gains = side.across_spots(np.maximum, values) > so_far + tied
    return Narrowed(side, np.where(gains, side.best_options(values) | narrowed.is_live, allowed))
