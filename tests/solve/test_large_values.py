"""Vast and growing values get the right answer, or a refusal that gives the cause."""

import json
import math
import random
from pathlib import Path

import pytest

from oddsmith import ModelError, choose, solve

MISLEADING = Path(__file__).parents[1] / "models" / "misleading.py"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
slow = pytest.mark.slow


def bet(pot, rounds=-1, lose=0.6, growth=2):
    while rounds and choose(["double", "cash out"]) == "double":
        if random.random() < lose:
            return 0
        pot *= growth
        rounds -= rounds > 0
    return pot


def prize(first, growth, again=0.5):
    while random.random() < again:
        first *= growth
    return first


def trapped(out):
    while (pick := choose(["worse", "trap", "better"])) != "trap":
        if random.random() < out:
            return 1.0 if pick == "better" else 0.8
    return -1e60


def wager(stake):
    if choose(["flip", "keep"]) == "keep":
        return 1.0
    return stake if random.random() < 0.5 else -stake


def hoard():
    return {"gold": random.randint(1, 6) * 1e200, "win": random.random() < 0.3}


def rare_jackpot():
    turns = 1.0
    while random.random() < 0.5:
        turns += 1
    return 1e12 if random.random() < 1e-9 else turns


def solved(model, **keywords):
    result = solve(model, **keywords)
    json.dumps(result.to_json(), allow_nan=False)
    return result


def assert_cashes_out(result):
    assert abs(result["value"].mean - 1) <= result.error_bound < 1e-12
    assert "One option is always best: cash out." in repr(result)
    assert "Never best: double." in repr(result)


def test_double_or_nothing_cashes_out_at_once():
    assert_cashes_out(solved(f"{MISLEADING}:double_or_nothing", maximize="value"))


@pytest.mark.parametrize(
    ("pot", "rounds"), [(1.0, 50), *(pytest.param(*c, marks=slow) for c in [(1.0, 300), (1, -1)])]
)
def test_a_vast_pot_that_is_never_played_for_makes_no_tie(pot, rounds):
    assert_cashes_out(solved(bet, pot=pot, rounds=rounds, maximize="value"))


@slow
@pytest.mark.parametrize("pot", [1, 1.0])
@pytest.mark.parametrize(("lose", "growth"), [(0.4, 2), (0.5, 2), (0.6, 3)])
def test_a_bet_that_is_always_worth_taking_has_no_best_play(pot, lose, growth):
    with pytest.raises(ModelError, match="grows without limit"):
        solve(bet, pot=pot, lose=lose, growth=growth, maximize="value")


@slow
def test_a_good_bet_with_a_limit_is_taken_to_the_end():
    result = solved(bet, pot=1.0, rounds=50, lose=0.4, maximize="value")
    assert abs(result["value"].mean - 1.2**50) <= result.error_bound < 1e-8


@slow
@pytest.mark.parametrize("out", [0.3, 1e-5])
def test_a_vast_loss_that_is_avoided_makes_no_tie(out):
    result = solved(trapped, out=out, maximize="value")
    assert abs(result["value"].mean - 1) <= result.error_bound < 1e-8


@slow
@pytest.mark.parametrize(("stake", "cause"), [(1e18, "values that cancel"), (math.inf, "give inf")])
def test_a_choice_that_floats_cannot_settle_is_refused(stake, cause):
    with pytest.raises(ModelError, match=cause):
        solve(wager, stake=stake, maximize="value")


def test_growing_prize_has_a_mean_and_an_infinite_variance():
    result = solved(f"{MISLEADING}:growing_prize")
    assert abs(result["value"].mean - 2) <= result.error_bound < 1e-12
    assert result["value"].sd is None
    assert "variance of 'value' is infinite" in result.notes[0]


@slow
@pytest.mark.parametrize(
    ("first", "growth", "again"),
    [
        (1.0, 1.2, 0.6),
        (1.0, 1.9, 0.5),
        (1.0, -1.5, 0.5),
        (1.0, 2.0, 0.25),
        (1, 2, 0.1),
        (1, 2, 0.3),
    ],
)
def test_a_prize_has_the_moments_of_its_formula(first, growth, again):
    found = solved(prize, first=first, growth=growth, again=again)["value"]
    mean = (1 - again) / (1 - again * growth)
    assert abs(found.mean - mean) <= found.error_bound < 1e-9
    if again * growth**2 < 1:
        assert found.sd**2 == pytest.approx((1 - again) / (1 - again * growth**2) - mean**2)
    else:
        assert found.sd is None


@slow
@pytest.mark.parametrize(("first", "growth"), [(1.0, 2.0), (1.0, 30.0), (1, 2), (-1, 3)])
def test_an_infinite_mean_is_named(first, growth):
    with pytest.raises(ModelError, match="mean of 'value' is infinite"):
        solve(prize, first=first, growth=growth)


@slow
def test_one_rare_jackpot_is_not_taken_for_growth():
    assert solved(rare_jackpot)["value"].sd == pytest.approx(1e12 * 1e-9**0.5)


@slow
def test_a_vast_metric_does_not_blur_another():
    result = solved(hoard)
    assert result["gold"].sd == pytest.approx(1e200 * math.sqrt(35 / 12))
    assert result["win"].error_bound < 1e-14
    assert "exact to the digits shown" in repr(result)
