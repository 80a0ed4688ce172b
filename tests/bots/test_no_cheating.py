import math
from pathlib import Path

import pytest

from oddsmith import simulate, sweep
from oddsmith.errors import InputError

pytestmark = pytest.mark.usefixtures("quick_builds")

GAMES = Path(__file__).with_name("guessing.py")
TRIALS = 1500
HIDDEN = ["pop", "deck", "sample", "counted", "copied", "burnt", "queue"]
LEARNED = "learned(budget=20000)"
BOTS = ["search(simulations=60)", LEARNED, "peeker"]


def assert_chance(rate, chance=1 / 3):
    assert rate == pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / TRIALS))


@pytest.mark.parametrize("bot", BOTS)
def test_a_bot_knows_which_cards_are_left_but_not_their_order(bot):
    ways = [*HIDDEN, "looked"]
    found = sweep(f"{GAMES}:cards", way=ways, bots=bot, trials=TRIALS, engine="native")
    *hidden, looked = (row["metrics"]["right"]["mean"] for row in found.to_json()["rows"])
    for rate in hidden:
        assert_chance(rate)
    assert looked == 1


def test_search_does_not_know_a_future_roll():
    found = simulate(f"{GAMES}:future_roll", bots="search(simulations=30)", trials=TRIALS)
    assert_chance(found["right"].mean)


def test_learned_does_not_know_a_secret_roll():
    assert_chance(simulate(f"{GAMES}:secret_roll", bots=LEARNED, trials=TRIALS)["right"].mean)


def test_search_is_kept_from_a_game_with_secrets():
    with pytest.raises(InputError, match=r"Use `learned`.*\n.*guessing.py:\d+: .*sees=None"):
        simulate(f"{GAMES}:secret_roll", bots="search")


def test_cpython_warns_that_it_cannot_hide_a_shuffled_list():
    found = simulate(f"{GAMES}:cards", bots="peeker", trials=50, engine="python")
    assert any("true order" in note for note in found.notes)
