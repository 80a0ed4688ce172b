"""A situation is what the designer's variables tell apart, and no more."""

import random

import pytest

import oddsmith
from oddsmith import choose, endings


def test_a_running_count_does_not_split_a_situation():
    def three_tries():
        misses = 0
        for turn in range(3):
            if choose([0, 1]) + turn % 2 == 1 and random.random() < 0.5:
                misses += 1
        return {"misses": misses}

    policy = oddsmith.solve(three_tries, maximize="misses").policy()
    assert sorted(each["state"]["turn"] for each in policy) == [0, 1, 2]
    assert [each["visits"] for each in policy] == pytest.approx([1, 1, 1])


def test_a_referees_first_turn_is_like_any_other():
    ending = endings.race(1)

    def first_head():
        referee, scores = endings.Referee(ending), [0, 0]
        while True:
            for seat in range(2):
                scores[seat] += choose([0, 1], player=seat) * random.randint(0, 1)
                if end := referee.after_turn(seat, scores):
                    return {"winner": end.winner}

    result = oddsmith.solve(first_head)
    assert [each["visits"] for each in result.policy()] == pytest.approx([4 / 3, 2 / 3])
    assert "referee" not in str(result)


def test_the_map_names_no_best_option_in_a_game_already_lost():
    def reach_five():
        start = random.randint(0, 4)
        step = choose(["walk", "leap"])
        gain = 1 if step == "walk" else 2 * random.randint(0, 1)
        return start + gain >= 5

    chart = oddsmith.solve(reach_five, maximize="value").chart().concat[0].to_dict()
    cells = chart["data"].get("values") or next(iter(chart["datasets"].values()))
    assert [each["best"] for each in cells] == [*["(all equal)"] * 3, "leap", "walk"]


def test_a_situation_that_only_a_tied_option_leads_to_is_listed():
    def insured():
        pot = 10
        while oddsmith.choose(["cash", "push"]) == "push":
            if random.random() < 0.5:
                return pot // 2
            pot += 10
        return pot

    # At 20 both are worth 20. At 30, pushing is worth (15 + 40) / 2.
    policy = oddsmith.solve(insured, maximize="value").policy()
    assert {row["state"]["pot"]: row["best"] for row in policy}[30] == "cash"
