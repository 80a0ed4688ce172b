"""Seats are not averaged, and a report says what it leaves out."""

import math
import random

import pytest

from oddsmith import simulate, solve, sweep
from oddsmith.report.wording import question_text
from oddsmith.studio.pages import page_of

pytestmark = pytest.mark.usefixtures("quick_builds")
QUICK = {"engine": "python", "threads": 1}


def heads(players=3, banned=9):
    return {"winners": [s for s in range(players) if random.random() < 0.25 and s != banned]}


def many(size=1):
    return {f"m{number}": size for number in range(26)}


def test_run_gives_each_seat_its_chance_and_keeps_the_series():
    result = simulate(heads, trials=1000, **QUICK)
    found = result.to_json()["metrics"]["winners"]
    error = math.sqrt(0.25 * 0.75 / 1000)
    assert [it["win_rate"] for it in found["seats"]] == pytest.approx([0.25] * 3, abs=4 * error)
    low, high = found["seats"][2]["ci95"]
    assert (high - low) / 2 == pytest.approx(1.96 * error, rel=0.15)
    assert len(found["series"]) == 3
    assert "seat 2 wins" in repr(result)
    assert "winners[0]" not in repr(result)


@pytest.mark.slow
def test_solve_gives_each_seat_its_chance():
    result = solve(heads, players=2)
    assert "Seat 0 wins 25% of the time, seat 1 wins 25%, and nobody wins 56.25%." in repr(result)


@pytest.mark.parametrize("winners", [[0, 1, 1], [True, False], [-1], [0.5]])
def test_a_list_that_is_not_of_seats_stays_a_series(winners):
    result = simulate(lambda: {"winners": winners}, trials=2, **QUICK)
    assert "seats" not in result.to_json()["metrics"]["winners"]


def test_a_sweep_leaves_out_a_seat_that_is_not_there_but_not_one_that_loses():
    for _ in ("measured", "saved"):
        two, three = sweep(heads, players=[2, 3], trials=200, **QUICK).to_json()["rows"]
        assert set(three["figures"]) - set(two["figures"]) == {"winners[2]"}
        assert {"winners[1]", "winners.mean", "winners.peak"} <= set(two["figures"])
    banned, _ = sweep(heads, banned=[2, 9], trials=200, **QUICK).to_json()["rows"]
    assert banned["figures"]["winners[2]"]["value"] == 0


def test_charts_and_reports_name_the_metrics_that_they_leave_out(monkeypatch):
    monkeypatch.setattr("oddsmith.report.metrics.sections._MOST_CHARTED", 1)
    monkeypatch.setattr("oddsmith.analyses.sweep.page._MOST_CHARTED", 1)
    monkeypatch.setattr("oddsmith.analyses.sweep.page._MOST_IN_A_PICTURE", 1)
    for result in (simulate(many, trials=2, **QUICK), sweep(many, size=[1, 2], trials=2, **QUICK)):
        assert "25 more metrics: m1, m2" in result.chart().title.subtitle[0]
        assert "25 more metrics: m1, m2" in page_of(result).body


def test_a_docstring_does_not_pass_for_a_description_of_other_parameters():
    question = "How often do 30 armies beat 20, with d6?"
    assert question_text(question, {"attackers": 10, "defenders": 8}) == ""
    assert "docstring says" in question_text(question, {"attackers": 30, "defenders": 20})
    assert question_text(question, {}) == question
