"""`search` against games whose best play is known, and a saved game against a replayed one."""

import math
from pathlib import Path

import pytest

from oddsmith import simulate
from oddsmith.compiler.runtime.play import game
from oddsmith.examples import boomtown

pytestmark = pytest.mark.usefixtures("quick_builds")
PUZZLES = Path(__file__).with_name("puzzles.py")


def played(name, bots="search", trials=100, threads=1, **params):
    model = f"{PUZZLES}:{name}" if isinstance(name, str) else name
    return simulate(model, params, bots=bots, trials=trials, threads=threads, engine="native")


def figures(result):
    return result.to_json()["metrics"]


@pytest.mark.slow
def test_it_never_loses_at_noughts_and_crosses():
    best = "search(simulations=3000)"
    assert dict(played("noughts", best, 20)["winner"].distribution) == {None: 1}
    assert 0 not in dict(played("noughts", ["random", best], 50)["winner"].distribution)


def test_the_options_of_a_round_meet_the_same_luck():
    assert played("bonus", "search(simulations=16)")["right"].mean == 1


@pytest.mark.slow
@pytest.mark.parametrize("cards", [False, True])
def test_chance_proves_nothing(cards):
    """To look better than a draw, the gamble must win half of 100 trials: 5.8 standard errors."""
    assert played("gamble", cards=cards)["gambled"].mean == 0


@pytest.mark.slow
def test_a_rivals_free_choice_proves_nothing():
    assert played("kingmaker")["asked"].mean < 0.1


@pytest.mark.slow
def test_simulations_learn_which_options_do_well():
    assert played("chores", "search(simulations=2000)", 20)["signed"].mean == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["noughts", "nested", boomtown.boomtown])
def test_a_saved_game_plays_as_a_replayed_one(name, monkeypatch):
    bots = ["search(simulations=30)", "random"]
    saved = played(name, bots, 40)
    assert figures(played(name, bots, 40, threads=3)) == figures(saved)
    monkeypatch.setattr(game, "save", _no_save)
    assert figures(played(name, bots, 40)) == figures(saved)


def _no_save():
    pass


@pytest.mark.slow
def test_it_plays_a_game_that_cannot_be_saved():
    lead = played("nested", ["search", "random"], 2000)["payoffs"].series[0]
    assert lead.mean > 4 * lead.sd / math.sqrt(2000)


@pytest.mark.slow
def test_a_guide_lets_it_read_a_rivals_pick():
    """With no guide, the pick is taken to be random, and a third of the guesses are right."""
    guided = ["search(training=300000)", "search(training=300000)"]
    found = played("tell", guided, 300)
    assert found["right"].mean > 0.95
    assert figures(played("tell", guided, 300, threads=3)) == figures(found)
    blind = played("tell", "search(training=0)", 300)["right"].mean
    assert blind == pytest.approx(1 / 3, abs=4 * math.sqrt(2 / 9 / 300))


@pytest.mark.slow
def test_a_guide_helps_where_simulations_are_too_few():
    def losses(bot):
        return dict(played("noughts", ["random", bot], 400)["winner"].distribution).get(0, 0)

    guided, plain = (losses(f"search(simulations=4, training={each})") for each in (1000000, 0))
    assert plain - guided > 4 * math.sqrt((plain + guided) / 400)


@pytest.mark.slow
def test_it_warns_when_it_finds_no_deal():
    notes = played("needle", "search(training=0)", 3).notes
    assert [each for each in notes if "could not think of a deal" in each]
    assert not [each for each in played("tell", "search(training=0)").notes if each.is_warning]
