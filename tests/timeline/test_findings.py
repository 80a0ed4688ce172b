"""Each kind of finding is planted in a model, and absent from its healthy twin."""

import random

import pytest

from oddsmith import timeline
from oddsmith.studies.timeline.findings import KINDS
from timeline.logged_games import planted

ABOUT = {
    "wall": {"field": "level", "value": 6},
    "inflation": {"resource": "gold", "time": pytest.approx(20, abs=1), "ended": ["gear"]},
    "content_runs_out": {"field": "level", "value": 7},
    "dominant_source": {"reason": "fights", "estimate": pytest.approx(50 / 53, abs=0.005)},
    "unused_sink": {"reason": "pets"},
    "luck_gap": {"field": "level"},
    "drifting_apart": {"params": {"kind": "keen"}, "other": {"kind": "steady"}},
    "unaccounted": {"time": 13, "estimate": 1, "mean_gap": 7},
}


def findings(flaw, kinds, **options):
    def model(kind):
        return planted(flaw, kind)

    return timeline(model, kind=kinds, **{"trials": 150, "engine": "python"} | options).findings


@pytest.mark.parametrize("flaw", KINDS)
def test_a_planted_flaw_is_found_and_nothing_else(flaw):
    found = findings(flaw, ["steady", "keen"][: 1 + (flaw == "drifting_apart")])
    # The shop's closing is both the cause of inflation and an end of content.
    assert [each["kind"] for each in found] == [flaw, *["content_runs_out"] * (flaw == "inflation")]
    assert {name: found[0][name] for name in ABOUT[flaw]} == ABOUT[flaw]


def test_the_healthy_twin_has_none():
    assert findings("", ["steady", "keen"]) == []


@pytest.mark.slow
@pytest.mark.parametrize(("trials", "seeds"), [(30, 8), (20_000, 1)])
def test_neither_noise_nor_a_large_sample_makes_a_finding(trials, seeds):
    engine = "python" if trials < 100 else "native"
    for seed in range(seeds):
        assert findings("", ["steady", "keen"], trials=trials, seed=seed, engine=engine) == []


def test_saving_up_and_steps_that_grow_are_no_flaws():
    def doubling():
        gold, level, log = 0, 1, []
        for day in range(1, 200):
            price = 20 * 2**level * (gold + 10 >= 20 * 2**level)
            gold, level = gold + 10 - price, level + bool(price)
            log.append({"day": day, "gold": gold, "level": level, "sources": 10, "sinks": price})
        return log

    assert timeline(doubling, trials=30, engine="python").findings == []


def test_rounding_for_the_log_is_not_a_leak():
    def interest():
        gold, log = 100.0, []
        for day in range(30):
            earned, spent = random.uniform(0, 9), random.uniform(0, 9)
            gold += earned - spent
            flows = {"sources": round(earned, 1), "sinks": round(spent, 1)}
            log.append({"day": day, "gold": round(gold), **flows})
        return log

    assert timeline(interest, trials=40, engine="python").findings == []
