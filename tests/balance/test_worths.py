"""Worths against closed forms, in both engines."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from oddsmith import InputError, balance
from oddsmith.studies.balance.peers import Verdict, judged_by

GAMES = runpy.run_path(str(Path(__file__).with_name("small_games.py")))

pytestmark = pytest.mark.usefixtures("quick_builds")


def weighed(name, bots="random", **options):
    return balance(
        GAMES[name],
        bots=bots if bots == "random" else GAMES[bots],
        effort=0.05,
        threads=1,
        **options,
    )


def assert_worths(result, wanted):
    assert {each["name"] for each in result.items} == set(wanted)
    for name, value in wanted.items():
        found = result[name]["worth"]
        error = (found["ci95"][1] - found["ci95"][0]) / 2 / 1.96
        assert found["value"] == pytest.approx(value, abs=4 * error), name


def test_an_item_is_weighed_against_the_bots_best_other_move():
    result = weighed("armoury", "takes_the_axe")
    assert_worths(result, {name: edge - 0.1 for name, edge in GAMES["EDGES"].items()})
    verdicts = {each["name"]: each["verdict"] for each in result.items}
    assert verdicts == dict.fromkeys(verdicts, "fair") | {"Excalibur": "strong", "Dagger": "weak"}
    assert (result["Axe"]["taken"], result["Bow"]["taken"]) == (1, 0)
    assert "Excalibur is too strong. Taking it gains" in repr(result)


def test_both_games_of_a_pair_meet_the_same_rolls():
    assert weighed("armoury", "takes_the_axe")["Club"]["worth"]["value"] == 0


@pytest.mark.parametrize(
    ("game", "wanted"),
    [
        ("high_card", {"LOW": -0.5, "MIDDLE": 0, "HIGH": 0.5}),
        pytest.param("brawl", {"Imp": -0.5, "Orc": 0, "Ogre": 0.5}, marks=pytest.mark.slow),
        pytest.param(
            "mirror_brawl", {"Imp": -1 / 3, "Orc": 0, "Ogre": 1 / 3}, marks=pytest.mark.slow
        ),
    ],
)
def test_dealt_items(game, wanted):
    result = weighed(game)
    assert_worths(result, wanted)
    assert result.to_json()["measured"] == "dealt"


@pytest.mark.slow
@pytest.mark.parametrize("game", ["armoury", "high_card", "brawl", "mirror_brawl"])
def test_the_engines_play_the_same_pairs(game, monkeypatch):
    monkeypatch.setattr("oddsmith.studies.balance.pairs.PairedGames.seconds_a_game", lambda _: 1e-3)
    native, python = (weighed(game, engine=each) for each in ("native", "python"))
    assert native.items == python.items


@pytest.mark.slow
def test_a_solo_game_uses_its_goal_and_a_strong_pair_is_found():
    result = weighed("dig", maximize="gold")
    [pair] = result.to_json()["pairs"]
    assert set(pair["items"]) == {"Lamp", "Map"}
    fewer = weighed("dig", minimize="hours")
    assert fewer["Lamp"]["worth"]["value"] > 0 > fewer["Pick"]["worth"]["value"]


def test_with_no_mistake_few_games_raise_an_alarm():
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(runs := 200):
        costs = rng.integers(1, 10, count := rng.integers(20, 100)).astype(float)
        errors = rng.uniform(0.003, 0.02, count)
        worth = 0.01 * costs + rng.normal(0, 0.008, count) + rng.normal(0, errors)
        alarms += judged_by(worth, errors, costs, 0.5).is_outlier.any()
    assert alarms <= 0.05 * runs


def test_outliers_do_not_hide_each_other():
    costs = np.arange(20.0)
    worth = np.where(costs >= 15, 0.3, 0.0)
    verdicts = judged_by(worth, np.full(20, 0.004), costs, 0.5).verdicts
    assert verdicts == [Verdict.FAIR] * 15 + [Verdict.STRONG] * 5


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("numbers_only", {}, "nothing with a name"),
        ("armoury", {"items": "EDGS"}, "Did you mean 'EDGES'"),
        ("brawl", {"cost": "powr"}, "Did you mean 'power'"),
        ("armoury", {"patch": "out.csv"}, "come from none"),
        ("dig", {"maximize": "gld"}, "Did you mean 'gold'"),
        ("dig", {}, "no winner"),
    ],
)
def test_bad_input_gets_its_remedy(game, options, message):
    with pytest.raises(InputError, match=message):
        weighed(game, **options)


@pytest.mark.slow
def test_a_market_is_chosen_from_and_not_dealt():
    result = weighed("market")
    assert result.to_json()["measured"] == "taken"
    assert result["Ogre"]["worth"]["ci95"][0] > 0 > result["Imp"]["worth"]["ci95"][1]


@pytest.mark.slow
def test_a_solo_hand_from_a_shuffle():
    result = weighed("escort", minimize="days")
    assert_worths(result, {"Imp": -1, "Orc": 0, "Ogre": 1})
    assert "Being dealt it lowers days by" in repr(result)
    with pytest.raises(InputError, match="--minimize"):
        weighed("escort")


@pytest.mark.slow
def test_an_item_that_dominates_an_open_shop():
    verdicts = {it["name"]: it["verdict"] for it in weighed("open_shop", "takes_the_first").items}
    assert verdicts == dict.fromkeys(verdicts, "unknown") | {"Gold": "strong"}
