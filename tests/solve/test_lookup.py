"""Looking up a situation of best play, from Python and from the command line."""

import json

import pytest
from scripts import write_model

from oddsmith import solve
from oddsmith.errors import InputError

GAME = """\
import random
from oddsmith import choose
def model(rerolls=2, bonus=0):
    dice = sorted(random.randint(1, 3) for _ in range(2))
    while rerolls and choose(["keep", "again"]) == "again":
        dice = sorted(random.randint(1, 3) for _ in range(2))
        rerolls -= 1
    return sum(dice) + bonus
"""
BLUFF = """\
import random
from oddsmith import choose
def model():
    card = random.choice(["high", "low"])
    won = 1 if card == "high" else -1
    if choose(["check", "bet"], sees=card) == "bet":
        won = 2 * won if choose(["fold", "call"], player=1, sees=()) == "call" else 1
    return {"payoffs": [won, -won]}
"""


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return f"{write_model(tmp_path_factory.mktemp('game'), GAME)}:model"


@pytest.fixture(scope="module")
def solution(game):
    return solve(game, maximize="value")


def test_one_situation(solution):
    [found] = solution.lookup(dice=[1, 2], rerolls=1)
    assert found["best"] == "again"
    assert [each["worth"] for each in found["options"]] == pytest.approx([3, 4])
    assert solution.lookup({"dice[0]": 1, "dice[1]": 2}, rerolls=1, bonus=0) == [found]
    assert solution.lookup(dice=(2, 1), rerolls=1) == [found]


def test_fewer_variables_find_more(solution):
    assert len(solution.lookup(rerolls=2)) == 6
    assert solution.lookup() == solution.policy()


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ({"die": 1}, "Did you mean 'dice'"),
        ({"rerolls": 7}, "rerolls = 7. Its values are"),
        ({"bonus": 1}, "bonus = 1"),
        ({"dice[0]": 3, "dice[1]": 1}, "together"),
    ],
)
def test_a_situation_that_never_comes_up(solution, at, message):
    with pytest.raises(InputError, match=message):
        solution.lookup(at)


def test_the_command(command, game):
    words = "solve", game, "--maximize", "value", "--at", "dice=[3, 3]", "--at", "rerolls=1"
    status, out, _ = command(*words)
    assert status == 0
    assert [line.split() for line in out.splitlines() if line.startswith(("keep", "again"))] == [
        ["keep", "6", "best"],
        ["again", "4", "2"],
    ]
    assert [each["best"] for each in json.loads(command(*words, "--json")[1])["policy"]] == ["keep"]


def test_typed_text_is_never_run(command, game, tmp_path):
    code = f"[open({str(tmp_path / 'made')!r}, 'w')]"
    status, _, err = command("solve", game, "--maximize", "value", "--at", f"dice={code}")
    assert (status, "Cannot read dice" in err, (tmp_path / "made").exists()) == (2, True, False)


@pytest.mark.slow
def test_a_mix_is_looked_up_by_what_is_seen(tmp_path):
    [found] = solve(f"{write_model(tmp_path, BLUFF)}:model").lookup(sees="low")
    assert {each["option"]: each["probability"] for each in found["options"]} == pytest.approx(
        {"check": 2 / 3, "bet": 1 / 3}
    )
