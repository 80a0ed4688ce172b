import json
import math
from functools import partial
from pathlib import Path

import pytest

from oddsmith import choose, replay, simulate, sweep, tune
from oddsmith.engines.sample import worker
from oddsmith.errors import InputError, ModelError

pytestmark = pytest.mark.usefixtures("quick_builds")

GAMES = Path(__file__).with_name("races.py")
TWELVE, NIM = f"{GAMES}:twelve", f"{GAMES}:nim"


def figures(result):
    return json.dumps(result.to_json()["metrics"])


def test_both_engines_play_a_designers_bots_alike():
    options = {"bots": "careful,moody,careful(margin=6)", "trials": 300, "careful.margin": 3}
    native = simulate(TWELVE, engine="native", **options)
    assert figures(native) == figures(simulate(TWELVE, engine="python", **options))
    assert native.to_json()["bots"] == ["careful", "moody", "careful(margin=6)"]
    assert "bots careful v moody v careful(margin=6)" in repr(native)
    assert not any("at random" in note for note in native.notes)


def dice_off(sides=6):
    return {"pick": choose(range(sides), sees=("sides", sides))}


def nth(decision, place=0):
    return decision.options[place] if decision.sees[0] == "sides" else None


def test_a_bots_parameter_is_set_swept_and_tuned():
    assert simulate(dice_off, bots=partial(nth, place=4), trials=10)["pick"].mean == 4
    rows = sweep(dice_off, {"nth.place": range(3)}, bots=[nth], trials=10).to_json()["rows"]
    assert [(row["params"], row["metrics"]["pick"]["mean"]) for row in rows] == [
        ({"nth.place": place}, place) for place in range(3)
    ]
    found = tune(dice_off, {"nth.place": "0..5"}, bots=nth, target={"pick": 2}, trials=100)
    assert found.to_json()["params"] == {"nth.place": 2}


def test_a_saved_sweep_is_not_reused_for_an_edited_bot(tmp_path):
    means = []
    for take in (1, 2):
        (tmp_path / "mine.py").write_text(f"def bot(decision):\n    return {take}\n")
        (tmp_path / "one.py").write_text(
            "from oddsmith import choose\ndef game(n=1):\n    return n * choose([1, 2])\n"
        )
        found = sweep(tmp_path / "one.py", n=[1, 2], bots="mine.py:bot", trials=10)
        means.append([row["metrics"]["value"]["mean"] for row in found.to_json()["rows"]])
    assert means == [[1, 2], [2, 4]]


def test_a_file_of_bots_shares_the_models_classes_even_in_a_fresh_process(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "START_METHOD", "spawn")
    (tmp_path / "doors.py").write_text(
        "from enum import Enum\nfrom oddsmith import choose\nDoor = Enum('Door', 'RED BLUE')\n"
        "def game():\n    return choose(Door).value\n"
    )
    (tmp_path / "habits.py").write_text(
        "from doors import Door\ndef blue(decision):\n    return Door.BLUE\n"
    )
    bots = f"{tmp_path}/habits.py:blue"
    found = simulate(tmp_path / "doors.py", bots=bots, trials=5, engine="python", threads=1)
    assert found["value"].mean == 2


def test_search_finds_best_play_in_nim_on_any_number_of_threads():
    options = {"bots": "search,perfect", "trials": 40, "search.simulations": 3000}
    found = simulate(NIM, threads=1, **options)
    assert found["winner"].mean == 0
    options["search.simulations"] = 10
    weak = simulate(NIM, threads=1, **options)
    assert weak["winner"].mean > 0.5
    assert figures(weak) == figures(simulate(NIM, threads=3, **options))


@pytest.mark.slow
def test_search_plays_for_its_own_payoff_and_can_be_replayed():
    bots = ["random", "search(simulations=100)", "random"]
    left, middle, right = simulate(TWELVE, bots=bots, trials=60, engine="native")["payoffs"].series
    for other in (left, right):
        assert middle.mean - other.mean > 4 * math.hypot(middle.sd, other.sd) / math.sqrt(60)
    first = simulate(TWELVE, bots=bots, trials=1, seed=5)["payoffs"].series
    story = replay(TWELVE, 0, bots=bots, seed=5)
    assert f"payoffs={[int(each.mean) for each in first]}" in story.result


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        ("twelve", {"bots": "carefull"}, InputError, "no bot 'carefull'. Did you mean 'careful'"),
        ("twelve", {"bots": "races.py"}, InputError, "as in races.py:function"),
        ("twelve", {"bots": "careful(margin=4"}, InputError, "closing bracket"),
        ("twelve", {"bots": "careful(margin=big)"}, InputError, "margin must be a whole number"),
        ("twelve", {"bots": "careful", "careful.marg": 1}, InputError, "Did you mean 'margin'"),
        ("twelve", {"careful.margin": 1}, InputError, "no bot 'careful'. Seat it with --bots"),
        ("twelve", {"bots": "search(simulations=0)"}, InputError, "from 1 to 1,000,000"),
        ("twelve", {"bots": "play_hand"}, InputError, "needs a value for deck"),
        ("twelve", {"bots": "no_winner"}, InputError, "must take the decision"),
        ("twelve", {"bots": "human"}, InputError, "oddsmith playtest"),
        ("twelve", {"bots": ""}, InputError, "one bot for all seats"),
        ("nim", {"bots": "search", "engine": "python"}, ModelError, "only in compiled games"),
        ("nim", {"bots": "confused"}, ModelError, r"return 'draw', but the options are \[1, 2, 3"),
        ("twelve", {"bots": "careful,random"}, InputError, "seat 2, which has no bot"),
        ("no_winner", {"bots": "search"}, InputError, "A game returns a dict"),
        ("bool_winner", {"bots": "search"}, InputError, "a seat counted from 0"),
        ("breaks_if_greedy", {"bots": "search"}, ModelError, "IndexError in a line of play"),
    ],
)
def test_a_mistake_is_named(model, options, error, message):
    with pytest.raises(error, match=message):
        simulate(f"{GAMES}:{model}", trials=20, **options)


def test_a_bot_that_never_plays_is_called_out():
    found = simulate(NIM, bots="perfect,random,random", trials=10)
    assert any("no seat after seat 1 made a decision" in note for note in found.notes)
