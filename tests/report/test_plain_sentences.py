"""Sentences and notes that would mislead if they were put in the usual way."""

import random

import pytest

import oddsmith
from oddsmith import solve
from oddsmith.analyses.sweep.text import reading_text
from oddsmith.engines.metrics.results import Metric
from oddsmith.report import wording
from oddsmith.report.wording import sentence
from oddsmith.studies.figures import Figure, Reading


@pytest.mark.parametrize(
    ("kind", "chances", "expected"),
    [
        ("number", {0: 0.75, 1: 0.25}, "Seat 0 wins 75% of the time, and seat 1 wins 25%."),
        (
            "category",
            {1: 0.5, None: 0.3, 0: 0.2},
            "Seat 0 wins 20% of the time, seat 1 wins 50%, and 30% are draws.",
        ),
        ("category", {"orc": 0.75, "elf": 0.25}, "winner is most often orc: 75% of the time."),
        ("probability", {False: 0.75, True: 0.25}, "winner is true 25% of the time."),
    ],
)
def test_a_winner_is_told_by_seat_and_not_averaged(kind, chances, expected):
    metric = Metric(
        kind=kind, mean=0.25, sd=0.4, distribution=[*chances.items()], error_bound=1e-15
    )
    assert sentence("winner", metric) == expected


def test_counted_dice_are_not_also_called_a_total():
    assert not any("compares the total" in each for each in oddsmith.dice("3d6>=5 >= 2").notes)
    assert any("compares the total" in each for each in oddsmith.dice("3d6 >= 5").notes)


def test_a_solved_sweep_gives_each_figure_five_digits():
    chance = Figure("safe", "safe", [], is_chance=True)
    texts = [reading_text(chance, Reading(each, bound=1e-15)) for each in (5 / 9, 1 / 9, 1 / 27)]
    assert texts == ["55.556%", "11.111%", "3.7037%"]


def test_a_sentence_rounds_an_exact_figure_and_the_table_does_not():
    def game():
        return {"win": random.randrange(11) < 6, "safe": random.randrange(3001) > 0}

    solved = solve(game)
    assert wording.sentence("win", solved["win"]) == "win is true 54.55% of the time."
    assert wording.sentence("safe", solved["safe"]) == "safe is true 99.967% of the time."
    assert "545454545" in str(solved)
