"""A game of two rivals says by itself what each plays for."""

import random

import pytest

import oddsmith
from oddsmith import choose
from oddsmith.errors import InputError, ModelError


def one_gamble(rivals=1):
    """Seat 0 can draw, or gamble at odds that seat 1 then picks."""
    if choose(["draw", "gamble"], name="offer") == "draw":
        return {"winner": None}
    faces = choose([2, 4], player=rivals, name="odds")
    return {"winner": 0 if random.randint(1, 6) <= faces else rivals}


def test_a_draw_is_worth_half_a_win():
    result = oddsmith.solve(one_gamble)
    first = result.policy()[0]
    assert first["best"] == "draw"
    assert [each["worth"] for each in first["options"]] == pytest.approx([1 / 2, 1 / 3])
    assert "each seat plays to win" in str(result)
    assert "Cost in chance to win" in str(result)
    with pytest.raises(InputError, match="say what the player wants"):
        oddsmith.solve(one_gamble, rivals=2)


def first_six(may_wait=False):
    """The first to roll a six wins. Seat 1 may be able to wait for ever."""
    while True:
        if random.randint(1, 6) <= choose([0, 1], name="faces"):
            return {"winner": 0}
        while may_wait and choose(["roll", "wait"], player=1) == "wait":
            pass
        if random.randint(1, 6) <= choose([0, 1], player=1, name="faces"):
            return {"winner": 1}


def test_a_game_with_loops_is_solved_unless_stalling_decides_it():
    result = oddsmith.solve(first_six)
    assert result["winner"].mean == pytest.approx(5 / 11)
    assert "Seat 0 wins 54.55% of the time, and seat 1 wins 45.45%." in str(result)
    with pytest.raises(ModelError, match="going for ever"):
        oddsmith.solve(first_six, may_wait=True)


def test_zero_sum_payoffs_are_the_goal():
    def split():
        gain = choose([1, 3]) - choose([1, 2], player=1)
        return {"payoffs": [gain, -gain]}

    assert oddsmith.solve(split)["payoffs"].series[0].mean == 1
