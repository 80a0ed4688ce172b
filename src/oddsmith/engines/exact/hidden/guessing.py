"""Which options an equilibrium is likely to play, from a little self-play.

This is predictive CFR+ (Farina, Kroer and Sandholm, 2021). A poor guess costs only time.
"""

import numpy as np

from oddsmith.engines.arrays import Flags
from oddsmith.engines.exact.hidden.occupancy import AnyArray
from oddsmith.engines.exact.hidden.sequences import SequenceForm

_ROUNDS = 50
_OFTEN_TAKEN, _OFTEN_MET = 3e-3, 3e-6
_LEAST_SHARE = 1e-300  # So that a spot with no regrets is played evenly.


def likely_options(form: SequenceForm, payoffs: AnyArray) -> list[Flags]:
    """For each side. Every spot gets at least one."""
    plans, likely = _self_play(form, payoffs), []
    for number, (side, plan) in enumerate(zip(form.sides, plans)):
        is_taken = plan > _OFTEN_TAKEN * plan[side.parent_of]
        is_met = plan * form.reach(number, plans) > _OFTEN_MET
        best = side.best_options(form.best_values(number, plans, payoffs))
        likely.append(best | (is_taken & is_met))
    return likely


def _self_play(form: SequenceForm, payoffs: AnyArray) -> list[AnyArray]:
    from scipy.sparse import coo_array

    sides, entries = form.sides, (form.chances * payoffs).astype(np.float64)
    paid = coo_array((entries, tuple(form.sequences)), [side.size for side in sides])
    gains = paid.tocsr(), -paid.T.tocsr()
    regrets, sums = ([np.zeros(side.size) for side in sides] for _ in range(2))
    chances = [1 / side.sizes[side.spot_of] for side in sides]
    plans = [side.along_paths(np.multiply, each) for side, each in zip(sides, chances)]
    for age in range(1, _ROUNDS + 1):
        for n, side in enumerate(sides):
            missed = side.advantages(gains[n] @ plans[1 - n], chances[n])
            regrets[n] = np.maximum(regrets[n] + missed, 0)
            shares = np.maximum(regrets[n] + missed, _LEAST_SHARE)
            chances[n] = shares / np.bincount(side.spot_of, shares)[side.spot_of]
            chances[n][chances[n] < 1e-30] = 0  # Denormal numbers are slow.
            plans[n] = side.along_paths(np.multiply, chances[n])
            sums[n] += age**3 * plans[n]
    return [each / each[0] for each in sums]
