"""How often playtest gives the wrong reason for a lasting lead. Add -s to see the counts."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from oddsmith import playtest
from oddsmith.analyses.playtest.variants import variants_of
from oddsmith.compiler.contract import Limits
from oddsmith.studies.playtest.budget import RANDOM, BudgetedRunner, GameBatch, RunnerOptions
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, significant
from oddsmith.studies.playtest.lead_cause import with_cause
from oddsmith.studies.playtest.momentum import momentum_claims, momentum_of
from oddsmith.studies.playtest.outcomes import contest_of
from oddsmith.studies.playtest.rounds import rounds_of

pytestmark = pytest.mark.slow

RACES = Path(__file__).parent / "race_families.py"
GAMES, REPEATS = 1000, 25

UNEQUAL_DEALS = [
    *({"kind": kind} for kind in ("dice", "slight", "growing", "late", "jackpots", "drafted")),
    {"seats": 4},
    {"rounds": 20},
    {"goal": 50},
    {"kind": "growing", "seats": 3, "goal": 50},
]
EVEN_DEALS = [{"kind": "even", **more} for more in ({}, {"seats": 4}, {"goal": 50})]
SNOWBALLS = [
    *(("dealt", {"kind": "even", "bonus": bonus}) for bonus in (1, 2, 4)),
    ("dealt", {"kind": "even", "bonus": 2, "seats": 4}),
    ("dealt", {"kind": "even", "bonus": 2, "goal": 50}),
    ("dealt", {"kind": "dice", "bonus": 2}),
    ("interest", {}),
    ("interest", {"seats": 3, "part": 1}),
    ("workshops", {}),
]


def reasons_in(family):
    """How many playtests gave each reason for a lasting lead, and how many there were.

    One compiled game serves all the repeats. The claim faces no correction for a report's other
    claims, so a whole report is wrong no more often than this.
    """
    total, rng = Counter(), np.random.default_rng(1)
    for game, params in family:
        settings = params, "random", None, GAMES, None, None, 1, Limits()
        (variant,) = variants_of(f"{RACES}:{game}", *settings)
        runner, counts = BudgetedRunner(variant.job, RunnerOptions("native", 1, None)), Counter()
        contest, lineup = contest_of([runner.pilot], "winner"), runner.seating([RANDOM])
        for _ in range(REPEATS):
            play = GameBatch(lineup, runner.play(lineup, runner.new_trials(GAMES), detail=True))
            rounds = rounds_of(play.games, contest)
            momentum = momentum_of(rounds, rng)
            for claim in significant(momentum_claims(momentum, rounds.winners.mean())):
                counts[with_cause(claim, momentum, runner, play, contest).finding.kind] += 1
        print(game, params, dict(counts))
        total += counts
    print(f"Of {REPEATS * len(family)} playtests: {dict(total)}")
    return total, REPEATS * len(family)


def at_most(rate, count):
    return rate * count + 3 * math.sqrt(count * rate * (1 - rate))


def test_an_unequal_deal_is_no_runaway():
    found, count = reasons_in([("dealt", each) for each in UNEQUAL_DEALS])
    assert found["runaway_leader"] <= at_most(FAMILY_ALPHA, count)
    # A slight deal is rightly no finding, and one that is found should get its reason.
    assert found.total() > count / 2
    assert found["lasting_lead"] <= at_most(0.1, found.total())


def test_a_snowball_is_not_put_down_to_the_deal():
    found, count = reasons_in(SNOWBALLS)
    assert found["unequal_deal"] <= at_most(FAMILY_ALPHA, count)
    assert count - found["runaway_leader"] <= at_most(0.1, count)


def test_a_whole_report_on_an_even_race_has_no_findings():
    options = {"bots": "random", "games": GAMES, "threads": 1}
    alarms = [
        bool(playtest(f"{RACES}:dealt", params, seed=seed, **options).findings)
        for params in EVEN_DEALS
        for seed in range(10)
    ]
    print(f"Of {len(alarms)} reports: {sum(alarms)} with a finding")
    assert sum(alarms) <= at_most(FAMILY_ALPHA, len(alarms))
