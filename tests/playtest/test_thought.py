"""How good the bots were, and why one move was better than another."""

import json
import math

import pytest

from oddsmith import InputError

pytestmark = pytest.mark.usefixtures("quick_builds")
NATIVE = {"engine": "native", "games": 100, "effort": 0.05}


def kinds(result):
    return [each["kind"] for each in result.findings]


@pytest.mark.slow
def test_more_thought_wins_at_nim_only_until_play_is_perfect(play):
    shallow = play("nim", stones=13, bots="search(simulations=12)", **NATIVE)
    tried = shallow.to_json()["more_thought"]
    assert (tried["bot"], tried["against"]) == ("search(simulations=48)", "search(simulations=12)")
    assert "more_thought_wins" in kinds(shallow)
    assert "in its head 12 times" in shallow.to_json()["bots"]["search(simulations=12)"]
    assert "in its head 12 times" in repr(shallow)
    # With five stones both prove the win, so the opener takes every game.
    perfect = play("nim", stones=5, bots="search(simulations=100)", **NATIVE)
    assert perfect.to_json()["more_thought"]["score"]["value"] == 0.5
    assert "more_thought_wins" not in kinds(perfect)


@pytest.mark.slow
def test_a_team_is_compared_with_a_team_of_better_bots(play):
    """Two dice make 7 or more in 21 of 36 rolls. Two who rest never do."""
    result = play("rescue", bots="random,random", **NATIVE)
    assert result.to_json()["more_thought"] is None
    result = play("rescue", bots="rester", **NATIVE | {"effort": 0.2})
    tried = result.to_json()["more_thought"]
    error = math.sqrt(21 * 15 / 36**2 / (tried["games"] / 2))
    assert tried["score"]["value"] == pytest.approx(21 / 36, abs=4 * error)
    assert "more_thought_wins" in kinds(result)


@pytest.mark.slow
def test_why_gives_each_option_its_true_odds(play):
    result = play("wager", bots="timid", engine="native", games=2000, effort=0.01)
    why = result.why(3, 1)
    options = {each["option"]: each for each in why.options}
    assert [name for name, each in options.items() if each["taken"]] == ["sure"]
    truths = {"sure": (0, 1, 0), "six": (1 / 6, 1, math.sqrt(5)), "even": (1 / 2, 1.5, 1.5)}
    for name, (chance, payoff, sd) in truths.items():
        each, root = options[name], math.sqrt(2000)
        spread = 4 * math.sqrt(chance * (1 - chance)) / root
        assert each["wins"]["value"] == pytest.approx(chance, abs=spread)
        assert each["payoff"]["value"] == pytest.approx(payoff, abs=4 * sd / root)
        assert each["gain"]["value"] == pytest.approx(each["payoff"]["value"] - 1)
    assert "even would have been better" in repr(why)
    with pytest.raises(InputError, match="had only one option"):
        result.why(3, 0)
    with pytest.raises(InputError, match="from 0 to 1"):
        result.why(3, 2)


@pytest.mark.slow
def test_why_at_the_command_line_finds_the_one_winning_move(command):
    words = "--engine", "native", "--bots", "search", "--games", 40, "--replay", 0, "--why", 0
    status, out, _ = command("nim", *words, "--json")
    found = [(it["option"], it["wins"]["value"], it["taken"]) for it in json.loads(out)["options"]]
    assert (status, found) == (0, [("2", 1, True), ("1", 0, False)])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--why", 0], "as in --replay 0 --why 0"),
        (["--replay", 0, "--why", 0], "needs a game that compiles"),
        (["--replay", 0, "--why", 0, "--bots", "human,random"], "cannot seat a human"),
    ],
)
def test_why_refuses_with_the_remedy(command, words, message):
    status, _, err = command("nim", *words)
    assert status == 2
    assert message in err
