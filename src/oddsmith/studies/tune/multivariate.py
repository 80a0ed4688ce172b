"""Searches over several parameters at once: a Latin hypercube, TPE and bounded least squares."""

import math
import random
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from oddsmith.studies.tune.evaluations import Evaluations, StopSolver
from oddsmith.studies.tune.space import Coordinates, SearchAxis, Space, moved

_BATCH_SIZE = 4  # Not the number of cores, or the answer would depend on the machine.
_MOST_NEWTON_STEPS, _FIT_TOLERANCE = 15, 2e-3
# Finite-difference steps, as shares of a range. A sampled mean is a step function of the parameter,
# so it needs the longer one.
_SAMPLED_STEP, _EXACT_STEP = 0.02, 1e-6


def latin_hypercube(space: Space, count: int, seed: int) -> list[Coordinates]:
    """`count` settings that cover every parameter evenly from end to end."""
    chance, columns = random.Random(seed), []
    for axis in space.axes:
        positions = axis.spaced(count)
        chance.shuffle(positions)
        columns.append((positions * count)[:count])
    return list(zip(*columns))


def explore(evaluations: Evaluations, count: int, seed: int) -> None:
    """Lets Optuna's tree-structured Parzen estimator try up to `count` more settings."""
    import optuna

    axes = evaluations.space.axes
    kinds = {axis.name: _distribution(axis) for axis in axes}

    def score(setting: Coordinates) -> float:
        return min(evaluations.loss(setting), 1e300)

    with ExitStack() as stack:
        stack.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32))
        for setting in evaluations.points:
            params = {axis.name: position for axis, position in zip(axes, setting)}
            study.add_trial(
                optuna.trial.create_trial(params=params, distributions=kinds, value=score(setting))
            )
        for _ in range(count // _BATCH_SIZE):
            if evaluations.is_close(evaluations.best()):
                return
            asked = [study.ask(kinds) for _ in range(_BATCH_SIZE)]
            settings = [tuple(trial.params[axis.name] for axis in axes) for trial in asked]
            evaluations.measure(settings)
            for trial, setting in zip(asked, settings):
                study.tell(trial, score(setting))


def _distribution(axis: SearchAxis) -> Any:
    from optuna import distributions

    if axis.is_real:
        return distributions.FloatDistribution(axis.low, axis.high)
    if axis.is_ordered:
        return distributions.IntDistribution(int(axis.low), int(axis.high))
    return distributions.CategoricalDistribution(range(int(axis.size)))


def solve_together(evaluations: Evaluations, start: Coordinates) -> Coordinates:
    """Least squares over all real parameters at once, where coordinate descent would zigzag."""
    from scipy.optimize import least_squares

    space, tried = evaluations.space, [start]
    axes = [space.axes[index] for index in space.real]
    step = _SAMPLED_STEP if evaluations[start].trials else _EXACT_STEP

    def misses(shares: Any) -> Any:
        setting = start
        for index, axis, share in zip(space.real, axes, shares):
            setting = moved(setting, index, axis.nearest(axis.low + (axis.high - axis.low) * share))
        tried.append(setting)
        if evaluations.is_close(setting):
            raise StopSolver
        return np.array(evaluations.misses(setting))

    def slopes(shares: Any) -> Any:
        steps = np.where(shares > 0.5, -step, step)
        here = misses(shares)
        found = [(misses(shares + move) - here) / move.sum() for move in np.diag(steps)]
        if not np.isfinite(found).all() or not np.any(found):
            raise StopSolver
        return np.transpose(found)

    shares = [(start[at] - axis.low) / (axis.high - axis.low) for at, axis in zip(space.real, axes)]
    if math.isfinite(evaluations.loss(start)):
        with suppress(StopSolver), np.errstate(all="ignore"):
            limits = {"max_nfev": _MOST_NEWTON_STEPS, "gtol": None, "xtol": 1e-12}
            if any(each.slack for each in evaluations.targets):  # A fit never gets to 0.
                limits |= {"xtol": _FIT_TOLERANCE, "ftol": 10 * _FIT_TOLERANCE}
            least_squares(misses, shares, slopes, bounds=(0, 1), method="dogbox", **limits)
    return evaluations.best(tried)
