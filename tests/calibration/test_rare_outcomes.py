"""How often `run` gives an interval that misses the mean, with no note. Add -s to see the rates."""

import math
from itertools import product

import pytest
from calibration import rare_outcomes

from oddsmith import simulate

pytestmark = pytest.mark.slow

PROMISED = 0.93
RUNS = 160  # For each family and way to stop.
JACKPOTS = [{"chance": c, "sides": s} for c, s in product((1e-2, 1e-3, 1e-4, 1e-5), (0, 6))]
FAMILIES = {
    "jackpots": [("jackpot", each) for each in JACKPOTS],
    "loot tables": [("loot_table", each) for each in JACKPOTS],
    "heavy tails": [
        *(("pareto", {"shape": shape}) for shape in (1.2, 1.5, 2.0, 3.5)),
        *(("lognormal", {"sigma": sigma}) for sigma in (1.0, 2.0)),
        *(("streak", {"growth": growth}) for growth in (1.2, 1.5)),
    ],
}


@pytest.mark.parametrize("to_precision", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_an_interval_holds_the_mean_or_a_note_doubts_it(family, to_precision):
    cases, held, noted, either = FAMILIES[family], 0, 0, 0
    for seed in range(RUNS):
        name, params = cases[seed % len(cases)]
        mean = rare_outcomes.MEANS[name](**params)
        stop = {"precision": mean / 4} if to_precision else {"trials": 10 ** (3 + seed % 3)}
        result = simulate(getattr(rare_outcomes, name), params, seed=seed, threads=1, **stop)
        low, high = result["value"].ci95
        is_held = low <= mean <= high
        is_noted = any("never" in note or "extreme" in note for note in result.notes)
        held, noted, either = held + is_held, noted + is_noted, either + (is_held or is_noted)
    print(f"\n{family}, {to_precision=}: {held=}, {noted=}, {either=} of {RUNS}")
    assert either / RUNS >= PROMISED - 2 * math.sqrt(PROMISED * (1 - PROMISED) / RUNS)
    assert noted < 0.8 * RUNS  # A note on every run would pass too.
