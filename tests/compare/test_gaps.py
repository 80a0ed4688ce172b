"""Gaps and their intervals, against sums by hand and against the trials' own differences."""

import math
from itertools import product

import numpy as np
import pytest
from compare import editions

from oddsmith import InputError, compare
from oddsmith.engines.metrics.intervals import Z
from oddsmith.rules import stream

pytestmark = pytest.mark.usefixtures("quick_builds")


def by_hand(need, bonus):
    throws = list(product(range(1, 7), repeat=2))
    die, other = np.array(throws).T
    hit, drawn = die >= need, die == other
    return {
        "hit": hit.mean(),
        "gold": (die + other + bonus * hit).mean(),
        "gold.sd": (die + other + bonus * hit).std(),
        "loot[coin]": (hit & (die < 6)).mean(),
        "loot[dust]": (~hit).mean(),
        "prize": (die + bonus)[hit].mean(),
        "prize.applies": hit.mean(),
        "winner[0]": (~drawn & (die + bonus >= other)).mean(),
        "winner[1]": (die + bonus < other).mean(),
        "winner[draw]": drawn.mean(),
        "rolls[0]": die.mean(),
        "rolls[1]": (other + bonus).mean(),
        "rolls.length": 2 + hit.mean(),
        "rolls.mean": (die + other + bonus + hit).sum() / (2 + hit).sum(),
    }


TRUTH = {name: by_hand(3, 1)[name] - old for name, old in by_hand(4, 0).items()}


def figures(result):
    return {each["figure"]: each for each in result.figures}


def margin(figure):
    return (figure["ci95"][1] - figure["ci95"][0]) / 2


@pytest.mark.parametrize("how", [{"trials": 20_000}, {"exact": True}], ids=["sampled", "solved"])
def test_every_kind_of_figure_has_its_true_gap(how):
    result = compare(editions.raid_before, editions.raid_after, **how)
    found = figures(result)
    for name, gap in TRUTH.items():
        assert abs(found[name]["gap"] - gap) <= 2 * margin(found[name]) + 1e-12, name
        assert found[name]["clear"] == (abs(gap) > 1e-12), name
    assert sorted(each["metric"] for each in result.changes) == sorted(editions.raid())


def test_the_interval_and_the_saving_are_those_of_the_trials_own_differences(monkeypatch):
    def gold(model):
        for trial in range(4000):
            monkeypatch.setattr(stream, "active", stream.Stream.of_trial(0, trial))
            monkeypatch.setattr(editions.random, "randint", lambda a, b: a + stream.below(b))
            yield model()["gold"]

    found = compare(editions.raid_before, editions.raid_after, trials=4000)["gold"]
    old, new = (np.array(list(gold(it))) for it in (editions.raid_before, editions.raid_after))
    assert found["gap"] == pytest.approx((new - old).mean())
    # A spread from 128 batches is itself off by 1 / sqrt(2 * 127), or 6%.
    assert margin(found) == pytest.approx(Z * (new - old).std() / math.sqrt(4000), rel=0.2)
    assert found["saving"] == pytest.approx((old.var() + new.var()) / (new - old).var(), rel=0.45)


def test_a_model_does_not_differ_from_itself_but_a_rare_change_could_hide():
    result = compare(
        editions.career, editions.career, pace=0.5, trials=1000, milestone="reached(level>=10)"
    )
    assert not any(each["gap"] or each["clear"] for each in result.figures)
    assert result["reached(level>=10)"]["ci95"] == pytest.approx([-0.003, 0.003], rel=0.02)
    assert "Nothing changed" in repr(result)


def test_a_spread_that_changes_is_found_though_the_mean_stays():
    result = compare(editions.three_dice, editions.one_die, trials=5000)
    assert not result["value"]["clear"]
    assert abs(result["value.sd"]["gap"] - (33.25**0.5 - 8.75**0.5)) < 2 * margin(
        result["value.sd"]
    )
    assert "value.sd rose" in repr(result)


@pytest.mark.slow
def test_logs_and_their_figures():
    result = compare(
        editions.slow_career,
        editions.quick_career,
        milestone=["level>=3", "level(day=8)"],
        trials=4000,
    )
    for name, gap in {"when(level>=3)": 4.8 - 6, "level(day=8)": 1, "level[19]": 2.5}.items():
        assert abs(result[name]["gap"] - gap) < 2 * margin(result[name])
        assert result[name]["saving"] > 2
    assert repr(result).count("level at day") == 3  # Two sentences and one row, not twenty.


@pytest.mark.slow
def test_teams_go_by_seat_and_any_engine_or_threads_give_the_same():
    ways = [{"threads": 1}, {"threads": 3}, {"engine": "python"}]
    first, *others = (
        compare(editions.even_teams, editions.uneven_teams, trials=5003, **each) for each in ways
    )
    assert all(each.figures == first.figures for each in others)
    assert {name: each["clear"] for name, each in figures(first).items()} == {
        **dict.fromkeys(["winners[0]", "winners[1]", "winners[2]"], True),
        "winners[nobody]": False,
    }
    assert abs(first["winners[2]"]["gap"] - 0.05) < 2 * margin(first["winners[2]"])


def test_best_play_is_found_for_each_version():
    versions = editions.poor_gamble, editions.rich_gamble
    found = compare(*versions, exact=True, maximize="gold")["gold"]
    assert (found["old"], found["new"]) == pytest.approx((1, 1.5))
    assert "they chose at random" in compare(*versions, trials=200).notes[0]
    with pytest.raises(InputError, match="needs --exact"):
        compare(*versions, maximize="gold")


def test_a_few_trials_claim_nothing():
    result = compare(editions.three_dice, editions.one_die, trials=3)
    assert result["value"]["ci95"] is None and not result["value"]["clear"]
    assert "too few trials" in repr(result)
