"""Measures how much a decision matters, by Monte Carlo rollouts of each option at sampled
positions.

The best and worst options are picked on one half of the rollouts and their gap is measured on the
other. Otherwise the luck that made an option look best would count as an effect (the winner's
curse).
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.studies.playtest.budget import BudgetedRunner, GameBatch, Lineup
from oddsmith.studies.playtest.choices import DecisionLoads, Position
from oddsmith.studies.playtest.evidence import (
    Claim,
    Estimate,
    Finding,
    mean_of,
    share_of,
    weighted,
)
from oddsmith.studies.playtest.outcomes import Contest

# The least gap that matters, in the units of `scale_of`.
_MIN_IMPACT = 0.05
_FEWEST_POSITIONS, _MOST_POSITIONS, _MOST_NAMES = 12, 60, 6
_FEWEST_ROLLOUTS, _USUAL_ROLLOUTS, _MOST_ROLLOUTS = 64, 512, 1024
# The chance that a decision whose options are all equal is taken to matter.
_ALPHA = 0.02
# A decision is called empty once its options surely differ at under this share of positions.
_MAX_ACTIVE_SHARE = 0.25


@dataclass(frozen=True)
class DecisionImpact:
    gap: Estimate  # From the best option to the worst.
    matter: Estimate  # The share of decisions whose gap is clear and large.
    positions: int


@dataclass(frozen=True)
class DecisionImpacts:
    overall: DecisionImpact
    by_name: dict[str, DecisionImpact]
    large: float  # The least gap that counts.
    rollouts: int
    idle: dict[str, Estimate]  # Of positions whose payoffs vary, the share where all options tie.


def rollout_budget(
    runner: BudgetedRunner, lineup: Lineup, options: float, steps: float, most: int
) -> tuple[int, int] | None:
    """How many positions, and rollouts of each, `steps` pays for. None if too few to be useful."""
    if not runner.is_native or not steps:
        return None
    fixed, a_rollout = runner.what_if_cost(lineup, options)
    positions = max(
        _FEWEST_POSITIONS, min(most, int(steps / (fixed + _USUAL_ROLLOUTS * a_rollout)))
    )
    # The fewest positions may take twice the budget, rather than go untried.
    spare = steps * (2 if positions == _FEWEST_POSITIONS else 1) / positions - fixed
    rollouts = min(_MOST_ROLLOUTS, int(spare / a_rollout))
    return (positions, rollouts // 2 * 2) if rollouts >= _FEWEST_ROLLOUTS else None


def rollout_payoffs(runner: BudgetedRunner, position: Position, rollouts: int) -> Floats:
    """The chooser's payoffs, by option and rollout."""
    moves, row = position.moves, position.row
    game = moves.game[row]
    trial, move = int(position.play.games.trials[game]), int(row - moves.game.searchsorted(game))
    return runner.what_if(position.play.lineup, trial, move, rollouts)[:, :, moves.seat[row]]


def scale_of(play: GameBatch, contest: Contest) -> float:
    """The payoff gap that counts as much as a win against a loss: 1, or twice the payoffs' sd."""
    return (2 * float(play.games.payoffs.std()) or 1.0) if contest.has_payoffs else 1.0


def impacts_of(
    runner: BudgetedRunner,
    play: GameBatch,
    contest: Contest,
    loads: DecisionLoads,
    steps: float,
    rng: np.random.Generator,
) -> DecisionImpacts | None:
    """Samples positions of the commonest decisions, and weights each decision by frequency."""
    moves = play.games.moves
    size = rollout_budget(runner, play.lineup, loads.load.options.value, steps, _MOST_POSITIONS)
    if moves is None or size is None:
        return None
    positions, rollouts = size
    names = list(loads.by_name)[: min(_MOST_NAMES, max(1, positions // _FEWEST_POSITIONS))]
    large = _MIN_IMPACT * scale_of(play, contest)
    # The first game is left out, as the engine checks that one against CPython each time.
    usable_games = play.games.finished & (play.games.trials > 0)
    usable = (np.diff(moves.starts) > 1) & usable_games[moves.game]
    by_name, idle = {}, {}
    for name in names:
        rows = np.flatnonzero(usable & (moves.name == moves.names.index(name)))
        if len(rows) < _FEWEST_POSITIONS:
            continue
        picked = rng.choice(rows, min(len(rows), positions // len(names)), replace=False)
        tried = [rollout_payoffs(runner, Position(play, row), rollouts) for row in picked.tolist()]
        gaps, clear = (np.array(each) for each in zip(*map(_gap, tried)))
        by_name[name] = DecisionImpact(mean_of(gaps), share_of(clear & (gaps >= large)), len(tried))
        if is_idle := [bool((each == each[0]).all()) for each in tried if np.ptp(each)]:
            idle[name] = share_of(np.array(is_idle))
    if not by_name:
        return None
    counts = np.array([loads.by_name[name].a_game.value for name in by_name])
    weights, parts = (counts / counts.sum()).tolist(), list(by_name.values())
    overall = DecisionImpact(
        weighted(zip(weights, (each.gap for each in parts))),
        weighted(zip(weights, (each.matter for each in parts))),
        sum(each.positions for each in parts),
    )
    return DecisionImpacts(overall, by_name, large, rollouts, idle)


def impact_claims(found: DecisionImpacts | None) -> list[Claim]:
    """That a decision is empty: at every position tried, all options gave the same payoffs."""
    return [
        Claim(
            Finding("empty_decision", each, {"decision": name, "positions": int(each.trials or 0)}),
            each.p_above(1 - _MAX_ACTIVE_SHARE),
            each.value == 1,
        )
        for name, each in (found.idle if found else {}).items()
    ]


def _gap(payoffs: Floats) -> tuple[float, bool]:
    """The cross-fitted gap from the best option to the worst, and whether it is significant."""
    halves = np.split(payoffs, 2, axis=1)
    gains = [
        held_out[picking.mean(axis=1).argmax()] - held_out[picking.mean(axis=1).argmin()]
        for held_out, picking in zip(halves, halves[::-1])
    ]
    means, count = payoffs.mean(axis=1), len(payoffs)
    widest = mean_of(payoffs[means.argmax()] - payoffs[means.argmin()])
    needed = NormalDist().inv_cdf(1 - _ALPHA / (count * (count - 1)))
    return float(np.mean(gains)), widest.value > needed * widest.error
