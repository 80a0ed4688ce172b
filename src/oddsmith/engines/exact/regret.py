"""A bound on how far a game's computed value is from its true one, which holds on loops too.

Each value is put back into its own equation. What it misses by, with the rounding of that check, is
its node's residual. No way of playing can gain more on the computed values than the residuals that
it meets, less what it gives up by options that look worse. The most of that over all ways of
playing, by both sides at once, is the bound. So a tie that could be played many times counts
that many times, wherever it lies.

Sweeping finds the bound in most games. Where a loop is seldom left, or can be kept up for ever, it
is solved as a game of its own. A loop of ties that need never be left is one position in truth, so
its residuals count once, as the spread of its values.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.kernels import run_kernel
from oddsmith.engines.arrays import Floats, Words
from oddsmith.engines.exact.best_play import NO_HOPE, Unbounded, best_play
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.kernels import regrets
from oddsmith.engines.exact.kernels.games import CHANCE, EPSILON, MAXIMISER, MINIMISER

_NEAR_TIE = 1e-9


def value_error(
    chain: MarkovChain,
    movers: NDArray[np.uint8],
    values: Floats,
    rewards: Floats | None,
    slack: float,
) -> float:
    """Of the start's value. `slack` is the relative error of the chances."""
    errors = np.zeros(chain.size)
    game: Any = regrets.SolvedGame._make(
        [
            *(chain.edges, chain.components, movers),
            *(np.zeros(1) if rewards is None else rewards, rewards is not None),
            *(values, -math.inf if rewards is None else NO_HOPE, slack, errors),
        ]
    )
    if run_kernel(regrets.bound_errors, game, chain.count, items=chain.work):
        return float(errors[0])
    return _by_best_play(chain, movers, values, rewards, slack)


def _by_best_play(
    chain: MarkovChain,
    movers: NDArray[np.uint8],
    values: Floats,
    rewards: Floats | None,
    slack: float,
) -> float:
    size, degrees = chain.size, np.diff(chain.first)
    sources = np.repeat(np.arange(size), degrees)
    rises = values[chain.targets] - values[sources]
    steps = np.zeros(len(rises)) if rewards is None else rewards
    is_lost = (values[sources] < NO_HOPE) & (rewards is not None)
    gains, sizes = (np.where(is_lost, 0.0, x) for x in (rises + steps, abs(rises) + abs(steps)))
    gains[movers[sources] == MINIMISER] *= -1
    best = np.where(degrees > 0, -np.inf, 0.0)
    np.maximum.at(best, sources, gains)
    missed = np.abs(np.bincount(sources, chain.weights * gains, size))
    missed += np.bincount(sources, chain.weights * sizes, size) * (slack + (degrees + 2) * EPSILON)
    is_chance, gaps = movers[sources] == CHANCE, best[sources] - gains
    gained = np.where(is_chance, missed[sources], abs(best[sources]) + 2 * EPSILON * sizes - gaps)
    is_free = (is_chance | (gaps <= _NEAR_TIE * (1 + abs(values[sources])))) & (steps == 0)
    inside, loops = _endless_loops(chain, sources, is_chance, is_free)
    high, low = np.full(size, -np.inf), np.full(size, np.inf)
    np.maximum.at(high, loops, values)
    np.minimum.at(low, loops, values)
    spreads = np.where(is_lost, 0.0, (high - low)[loops[sources]])
    gained = np.where(inside, 0.0, gained + 2 * spreads)
    # The solver's tolerances are for figures near 1. No loss need count for more than a vast one.
    unit = float(gained.max(initial=0.0))
    if not unit:
        return float(2 * (high - low)[loops[0]])
    # Each side may also stop where it is, at one more node, so no loop has to be left.
    choices = np.flatnonzero(movers != CHANCE)
    ends = chain.first[choices + 1]
    first = chain.first + np.concatenate(([0], np.cumsum(movers != CHANCE)))
    stopping = MarkovChain(
        np.append(first, first[-1]).astype(np.int32),
        np.insert(chain.targets, ends, size),
        np.insert(chain.weights, ends, 1.0),
    )
    players = np.append(np.where(movers == CHANCE, CHANCE, MAXIMISER), CHANCE).astype(np.uint8)
    scaled = np.insert(np.maximum(gained / unit, -1e30), ends, 0.0)
    try:
        found = best_play(stopping, players, np.zeros(size + 1), scaled, endless=0.0)
    except Unbounded:
        return math.inf
    return float(1.01 * unit * max(0.0, found.values[0]) + 2 * (high - low)[loops[0]])


def _endless_loops(
    chain: MarkovChain, sources: Words, is_chance: NDArray[np.bool_], kept: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], Any]:
    """The maximal end components within the `kept` edges: their edges, and each node's number."""
    while True:
        broken = np.bincount(sources[is_chance & ~kept], minlength=chain.size) > 0
        kept = kept & ~broken[sources]
        loops = MarkovChain(chain.first, chain.targets, kept.astype(float)).of[: chain.size]
        inside = kept & (loops[sources] == loops[chain.targets])
        if (inside == kept).all():
            return inside, loops
        kept = inside
