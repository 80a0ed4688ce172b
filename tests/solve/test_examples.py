"""The examples, against published values and against a few lines of dynamic programming."""

import re
from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

import pytest

import oddsmith
from oddsmith import solve
from oddsmith.engines.load import load_model

EXAMPLES = Path(oddsmith.__file__).parent / "examples"


def close(value, within=1e-9):
    return pytest.approx(value, abs=within, rel=0)


def test_three_sixes_and_two_fives():
    result = solve(EXAMPLES / "sixes_and_fives.py", maximize="success", fractions=True)
    assert result["success"].fraction == "14990465709485/114254951251968"
    assert "0.131201891430" in repr(result)
    assert "success = 14990465709485/114254951251968" in repr(result)

    def still_needed(dice):
        return [5] * min(dice.count(5), 2) + [6] * min(dice.count(6), 3)

    assert any(row["best"] != still_needed(row["state"]["dice"]) for row in result.policy())


@cache
def hits(red, white):
    return Counter(
        sum(a > d for a, d in zip(sorted(dice[:red])[::-1], sorted(dice[red:])[::-1]))
        for dice in product(range(6), repeat=red + white)
    )


@cache
def leads(attackers, defenders, prize):
    """After stopping, and after attacking with one, two and three dice."""
    found = [prize * (defenders == 0) + attackers - defenders]
    for red in range(1, min(attackers, 3) + 1 if defenders else 0):
        white = min(defenders, 2)
        after = (
            ways * max(leads(attackers - min(red, white) + killed, defenders - killed, prize))
            for killed, ways in hits(red, white).items()
        )
        found.append(sum(after) / 6 ** (red + white))
    return found


@pytest.mark.parametrize("prize", [1, 12])
def test_risk_with_choices(prize):
    result = solve(EXAMPLES / "risk_choices.py", maximize="lead", prize=prize)
    assert result["lead"].mean == close(max(leads(20, 20, prize)))
    assert len(result.policy()) == 400
    for row in result.policy():
        expected = leads(row["state"]["attackers"], row["state"]["defenders"], prize)
        assert [each["worth"] for each in row["options"]] == close(expected)
        assert [each["cost"] for each in row["options"]] == close(
            [max(expected) - each for each in expected]
        )


def test_to_win_at_all_costs_attack_with_everything():
    result = solve(EXAMPLES / "risk_choices.py", maximize="win", attackers=10, defenders=10)
    assert result["win"].mean == close(0.567592872135)
    assert result.decisions[0]["never_best"] == ["stop"]
    assert "Never best: stop." in repr(result)


def test_pig_alone():
    result = solve(f"{EXAMPLES}/pig.py:alone", minimize="turns")
    assert result["turns"].mean == close(12.545232352)
    assert "depends only on score and points" in repr(result)


def test_pig_for_two():
    goal = 10
    states = [(i, j, k) for i in range(goal) for j in range(goal) for k in range(goal - i)]
    wins = dict.fromkeys(states, 0.0)
    for _ in range(100):
        for i, j, k in reversed(states):
            rolls = [1 - wins[j, i, 0], *(wins.get((i, j, k + die), 1) for die in range(2, 7))]
            wins[i, j, k] = max(sum(rolls) / 6, 1 - wins[j, i + k, 0] if k else 0)
    result = solve(f"{EXAMPLES}/pig.py:duel", maximize="first_wins", goal=goal)
    assert result["first_wins"].mean == close(wins[0, 0, 0])


@pytest.mark.slow
def test_deck_size():
    result = solve(EXAMPLES / "deck_size.py", copies=2)
    lost = [each.mean for each in result["lost_percent"].series]
    assert (sum(lost) / 6, max(lost)) == close((8.073, 15.0), 5e-4)
    assert result["distinct"].mean == close(38 / 11)


def test_no_answers_fool_the_nested_questions():
    riddle = EXAMPLES / "three_creatures.py"
    assert solve(riddle, minimize="right", fractions=True)["right"].fraction in ("1", "1/1")
    assert solve(riddle, minimize="right", nested=False)["right"].mean < 0.5


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("[a-z]*.py")), ids=lambda path: path.name)
def test_an_example_opens_with_a_question_and_a_command(path):
    opening = path.read_text(encoding="utf-8").split('"""')[1]
    commands = re.findall(r"^ *(?:oddsmith \w+|python) (\S+)", opening, re.MULTILINE)
    assert opening.splitlines()[0].endswith("?")
    assert commands
    for command in commands:
        is_script = f"python {command}" in opening
        file = EXAMPLES / command if is_script else load_model(EXAMPLES / command).file
        assert file == path.resolve()
