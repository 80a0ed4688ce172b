"""Best play and the bots see just those shuffled cards that the rules draw, deal or look at."""

import math
import runpy
import sys
from pathlib import Path

import pytest
from pacing import slow_after

from oddsmith import simulate, solve
from oddsmith.engines.bots.sight import Sight
from oddsmith.engines.bots.variables import VisibleVariables
from oddsmith.errors import ModelError

WAYS = runpy.run_path(str(Path(__file__).parents[1] / "models" / "face_down.py"))
HIDDEN, SHOWN, UNCLEAR = (
    [name for name in WAYS if name.startswith(kind)] for kind in ("hidden_", "shown_", "unclear_")
)
CHANCES = {**dict.fromkeys(HIDDEN, 1 / 4), **dict.fromkeys(SHOWN, 1.0)}
# A bot plays the true game, so it needs no pool for each pile.
ONLY_FOR_BEST_PLAY = "unclear_when_both_the_pile_and_its_wrapping_are_used"
GAMES = 400

pytestmark = pytest.mark.usefixtures("quick_builds")


def searched(name):
    def game():
        return {"winners": [0] if way() else []}

    way, won = WAYS[name], {"won": "len(result['winners'])"}
    return simulate(game, {"search.simulations": 40}, bots="search", trials=GAMES, define=won)


@pytest.mark.parametrize("name", slow_after(8, CHANCES))
def test_best_play(name):
    assert solve(WAYS[name], maximize="value")["value"].mean == pytest.approx(CHANCES[name])


@pytest.mark.parametrize(
    "name", slow_after(1, sorted(CHANCES, key=lambda name: "rest" not in name))
)
def test_search(name):
    chance = CHANCES[name]
    error = math.sqrt(chance * (1 - chance) / GAMES)
    assert searched(name)["won"].mean == pytest.approx(chance, abs=4 * error)


@pytest.mark.parametrize("name", slow_after(2, UNCLEAR))
def test_best_play_refuses_what_is_unclear(name):
    with pytest.raises(ModelError, match=r"unclear|deep copy") as refusal:
        solve(WAYS[name], maximize="value")
    assert refusal.value.place.line > WAYS[name].__code__.co_firstlineno


@pytest.mark.parametrize("name", slow_after(0, sorted({*UNCLEAR} - {ONLY_FOR_BEST_PLAY})))
def test_search_refuses_what_is_unclear(name):
    with pytest.raises(ModelError, match=r"unclear|deep copy") as refusal:
        searched(name)
    assert refusal.value.place.line > WAYS[name].__code__.co_firstlineno


def test_the_output_says_what_was_known():
    way = WAYS["shown_when_dealt_by_a_slice"]
    [note] = solve(way, maximize="value").notes
    assert "not the order of a face-down pile" in note
    assert f"face_down.py:{way.__code__.co_firstlineno + 2}" in note


def test_a_person_is_not_shown_the_order_of_the_rest_of_a_deal():
    deck = [4, 1, 5, 3, 2]
    rest, scores = deck[1:], [2, 1, 3]
    shown = VisibleVariables(
        sys._getframe(), sys._getframe(1), Sight(0, [(deck, deck[:])], None)
    ).shown()
    assert shown["deck"] == "<5 shuffled>"
    assert shown["rest"] == f"<in some order: {sorted(rest)}>"
    assert shown["scores"] == str(scores)
