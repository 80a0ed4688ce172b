"""The Dominion engines and percolation, against formulas and independently computed values."""

import runpy
from pathlib import Path

import pytest
from pacing import slow_after

import oddsmith
from oddsmith import simulate, solve

EXAMPLES = Path(oddsmith.__file__).parent / "examples"
ENGINES = EXAMPLES / "dominion_engines.py"


def near(metric, value, rounding=0.0):
    return abs(metric.mean - value) <= 4 * metric.sd / metric.count**0.5 + rounding


@pytest.mark.parametrize(
    ("labs", "payoff"), [(5, 6.9982), (10, 10.8902), (15, 13.8033), (20, 14.5932)]
)
@pytest.mark.slow
def test_a_finite_deck_pays_the_known_amount(labs, payoff):
    model = f"{ENGINES}:finite_laboratory"
    assert solve(model, labs=labs)["coins"].mean == pytest.approx(payoff, abs=5e-5)
    assert near(simulate(model, labs=labs, trials=10_000, engine="native")["coins"], payoff)


def test_the_laboratory_chain_gives_the_formulas():
    below = solve(f"{ENGINES}:laboratory", labs=0.2, limit=100)
    assert below["coins"].mean == pytest.approx(5 * 0.8 / 0.6, abs=1e-6)
    above = solve(f"{ENGINES}:laboratory", labs=0.8, limit=100)
    assert above["endless"].mean == pytest.approx(1 - (0.2 / 0.8) ** 5, abs=1e-6)


def test_a_cap_shows_reliability_where_there_is_none():
    result = simulate(f"{ENGINES}:laboratory", labs=0.5, trials=20_000, engine="native")
    assert near(result["endless"], 0.089, 5e-4)


@pytest.mark.parametrize(
    ("villages", "smithies", "metric", "value"),
    slow_after(
        2,
        [
            (0.2, 0.2, "coins", 8.069),
            (0.3, 0.3, "endless", 0.355),
            (0.1, 0.1, "coins", 5.832),
            (0.4, 0.3, "endless", 0.766),
            (0.5, 0.3, "endless", 0.933),
        ],
    ),
)
def test_village_and_smithy(villages, smithies, metric, value):
    shares = {"villages": villages, "smithies": smithies}
    result = simulate(f"{ENGINES}:village_smithy", shares, limit=800, trials=8000, engine="native")
    assert near(result[metric], value, 5e-4)


def test_the_village_and_smithy_chain():
    result = solve(f"{ENGINES}:village_smithy", villages=0.1, smithies=0.1, limit=50)
    assert result["coins"].mean == pytest.approx(5.832, abs=1e-3)


def test_a_designer_can_add_a_card():
    rules = runpy.run_path(str(ENGINES))
    market = rules["Card"](cards=1, actions=1, coins=1)
    endless_deck = rules["endless_deck"]
    result = simulate(lambda: endless_deck([market], [0.4], 500), trials=2000)
    # Each of five cards starts a run of Markets that ends in a Copper, and all pay 1.
    assert near(result["coins"], 5 / 0.6)


def test_the_dungeon_is_crossed_half_the_time_with_half_its_doors_open():
    model = EXAMPLES / "percolation.py"
    assert solve(model, size=2)["way_through"].mean == pytest.approx(0.5, abs=1e-12)
    assert near(simulate(model, size=8, trials=10_000, engine="native")["way_through"], 0.5)
