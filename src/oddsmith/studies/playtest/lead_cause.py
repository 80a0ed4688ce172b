"""Tells why early leads last: because being ahead helps, or because the deal was unequal.

The standings alone confound the two, since a side with a better deal also leads and then gains
more. So this runs a paired experiment. Each game is replayed with the same deal and first round,
and new random numbers after that. The deal cancels within a pair. Where its two games have
different leaders, any extra gain for each one's leader is caused by leading.
"""

from dataclasses import replace

import numpy as np

from oddsmith.engines.arrays import Floats, Words
from oddsmith.studies.playtest.budget import BudgetedRunner, GameBatch
from oddsmith.studies.playtest.evidence import (
    FAMILY_ALPHA,
    MIN_GAMES,
    Claim,
    Estimate,
    Finding,
    ratio_of,
)
from oddsmith.studies.playtest.momentum import (
    Momentum,
    extra_gains,
    rounds_with_everyone,
    rows_a_round,
)
from oddsmith.studies.playtest.outcomes import Contest
from oddsmith.studies.playtest.rounds import NOBODY, Rounds, rounds_of

_ALPHA = FAMILY_ALPHA / 4
# As shares of a leader's extra gain. A causal effect above the first is a runaway leader, and one
# clearly below the second is an unequal deal.
_MIN_CAUSAL_SHARE, _MINOR_CAUSAL_SHARE = 0.1, 1 / 3


def with_cause(
    claim: Claim, momentum: Momentum, runner: BudgetedRunner, play: GameBatch, contest: Contest
) -> Claim:
    """The claim that leads last, made more specific if the replays show a cause."""
    rounds, trials = rounds_of(play.games, contest), play.games.trials
    assert rounds
    again = range(int(trials[0]), int(trials[-1]) + 1)
    stride = rows_a_round(rounds)
    rerolled = rounds_of(runner.play(play.lineup, again, detail=True, reroll=stride), contest)
    if not rerolled or not (compared := _lead_effect(rounds, rerolled, stride, momentum.late)):
        return claim
    effect, usual = compared
    if effect.p_above(0) < _ALPHA and effect.value >= _MIN_CAUSAL_SHARE * usual:
        kind = "runaway_leader"
    elif effect.p_below(_MINOR_CAUSAL_SHARE * usual) < _ALPHA:
        kind = "unequal_deal"
    else:
        return claim
    about = claim.finding.about | {"worth_of_leading": effect, "extra_gain": usual}
    return replace(claim, finding=Finding(kind, claim.finding.figure, about))


def _lead_effect(
    one: Rounds, other: Rounds, stride: int, late: int
) -> tuple[Estimate, float] | None:
    """The causal effect of leading on a round's gain, and leaders' extra gain from any cause.

    The first is a within-pair regression of gains on who leads. None if too few pairs ever have
    different leaders.
    """
    _, firsts, seconds = np.intersect1d(one.trials, other.trials, return_indices=True)
    if not len(firsts) or one.scores.shape[1] != other.scores.shape[1]:
        return None
    added, contrast = np.zeros((2, len(firsts)))
    usual, led = 0.0, 0
    last = np.minimum(rounds_with_everyone(one)[firsts], rounds_with_everyone(other)[seconds])
    last -= bool(np.ptp(last))  # A last round that is cut short favours whoever ended the game.
    for number in range(stride, min(late, int(last.max())), stride):
        (going,) = (last >= number + stride).nonzero()
        if len(going) < MIN_GAMES:
            break
        gains, leader = _round(one, firsts[going], number, stride)
        rerolled_gains, rerolled_leader = _round(other, seconds[going], number, stride)
        gaps = gains - rerolled_gains
        added[going] += extra_gains(gaps, leader) - extra_gains(gaps, rerolled_leader)
        # The regression's denominator: what `added` would be if leading were worth exactly 1.
        edge = _indicator(leader, gaps.shape[1]) - _indicator(rerolled_leader, gaps.shape[1])
        contrast[going] += (edge * edge).sum(axis=1) * gaps.shape[1] / (gaps.shape[1] - 1)
        usual += float(extra_gains(gains, leader).sum())
        led += int((leader != NOBODY).sum())
    if np.count_nonzero(contrast) < MIN_GAMES:
        return None
    return ratio_of(added, contrast), usual / max(led, 1)


def _round(rounds: Rounds, games: Words, number: int, stride: int) -> tuple[Floats, Words]:
    """The gains in the round after `number`, and who led going into it."""
    rows = rounds.starts[games] + number - 1
    return rounds.scores[rows + stride] - rounds.scores[rows], rounds.leader[rows]


def _indicator(leader: Words, sides: int) -> Floats:
    """1 for the leader and 0 for the rest, less their mean."""
    marks = (leader[:, None] == np.arange(sides)).astype(np.float64)
    found: Floats = marks - marks.mean(axis=1, keepdims=True)
    return found
