"""A branch that no trial took is named, and keeps a run to a precision going."""

import math

import pytest
from scripts import MODELS, write_model

from oddsmith import simulate, sweep, tune

JACKPOT = f"{MODELS / 'misleading.py'}:jackpot"


def never(result):
    return [note for note in result.notes if "never" in note]


def test_a_run_to_a_precision_waits_for_the_jackpot():
    result = simulate(JACKPOT, precision=0.1)
    assert abs(result["value"].mean - 1) < 4 * 0.1 / 1.96
    assert not never(result)


def test_a_short_run_names_the_line_and_gives_no_interval_of_a_chance():
    result = simulate(JACKPOT, trials=100)
    assert (result["value"].mean, result["value"].ci95) == (0, (0, 0))
    [note] = never(result)
    assert "misleading.py:32 was never true" in note


def test_a_number_that_was_always_zero_is_named_where_no_branch_is_known():
    [note] = never(simulate(JACKPOT, trials=100, engine="python"))
    assert "value was never other than 0" in note


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("if die == 6 and random.random() < 1e-9: die += 1000", "test at game.py:5 was never true"),
        ("die = die if random.random() > 1e-9 else 1000", "test at game.py:5 was never false"),
        ("die += random.choices([0, 1, 999], [9, 1, 1e-9])[0]", "row at game.py:5 was never drawn"),
        ("die += int(np.random.choice(2, p=[1 - 1e-9, 1e-9]))", "row at game.py:5 was never drawn"),
        ("die += random.choices([0, 1, 999], [9, 1, 0])[0]", None),
        ("if die == 6: die += 1000", None),
        ("if hard: die -= 1", None),
        ("if die > 6: raise ValueError", None),
        ("return die > 3 if random.random() > 1e-9 else True", None),
    ],
)
def test_which_cases_are_named(tmp_path, line, said):
    source = f"""
        import random
        import numpy as np
        def model(hard=False):
            die = random.randint(1, 6)
            {line}
            return die
    """
    model = write_model(tmp_path, source)
    notes = never(simulate(model, trials=500, engine="native", threads=1))
    assert [said in note for note in notes] == [True] * bool(said)
    assert never(simulate(model, trials=500, threads=2)) == notes


CHEST = """
    import random
    def model(chance=1e-4, prize=100_000):
        gold = random.randint(1, 19)
        if random.random() < chance:
            gold += prize
        return gold
"""


def test_a_run_to_a_precision_finds_a_jackpot_that_no_branch_shows(tmp_path):
    source = CHEST.replace("if random.random() < chance:", "if True:").replace(
        "+= prize", "+= 1000 * (random.random() < 0.001)"
    )
    for seed in range(4):
        found = simulate(write_model(tmp_path, source), precision=0.5, seed=seed)["value"]
        assert abs(found.mean - 11) < 4 * 32 / math.sqrt(100_000)


def test_a_sweep_names_the_line_at_the_points_that_missed_it(tmp_path):
    [note] = never(sweep(write_model(tmp_path, CHEST), chance=[1e-9, 0.5], trials=500))
    assert "game.py:4 was never true" in note and "(1 of 2 points)" in note


def test_tune_does_not_take_a_rare_prize_for_one_that_makes_no_difference(tmp_path):
    model = write_model(tmp_path, CHEST)
    assert not tune(model, prize="1000..2000000", target="value>=50", seed=1).no_effect
