"""What a playtest must say, so that its figures are not misread."""

import random
from dataclasses import replace

import pytest

import oddsmith
from oddsmith import choose, standings
from oddsmith.analyses.playtest.sections import sections_of
from oddsmith.studies.playtest.budget import LEARNED
from oddsmith.studies.playtest.evidence import Estimate
from oddsmith.studies.playtest.impact import DecisionImpact, DecisionImpacts

QUICK = {"engine": "python", "games": 200, "threads": 1}


def race(chooses=False, marks_the_end=False):
    scores = [0, 0]
    while True:
        for seat in range(2):
            scores[seat] += random.randint(1, 6)
            if chooses:
                scores[seat] += choose([10, 2, 0, 1], player=seat, name="push") % 3
                choose(["left", "right"], player=seat, name="turn")
            if scores[seat] >= 12:
                if marks_the_end:
                    standings(scores)
                    random.random()  # As a hand is refilled.
                return {"winner": seat}
        standings(scores)


def eager(decision):
    return random.choice([2, 2, 2, 1, 1, 10, 0]) if decision.name == "push" else "left"


@pytest.mark.parametrize("marks_the_end", [False, True])
@pytest.mark.parametrize("chooses", [False, True])
def test_a_last_round_without_standings_gets_a_warning(chooses, marks_the_end):
    notes = oddsmith.playtest(race, chooses=chooses, marks_the_end=marks_the_end, **QUICK).notes
    assert any("after the last standings()" in each for each in notes) != marks_the_end


@pytest.fixture(scope="module")
def played():
    return oddsmith.playtest(race, chooses=True, marks_the_end=True, bots=eager, **QUICK)


def said(tested):
    parts = (part for section in sections_of(tested) for part in section.parts)
    return " ".join(part for part in parts if isinstance(part, str))


def test_numbers_are_listed_in_order_and_words_by_use(played):
    charts = played.chart().to_dict()["concat"][-2:]
    orders = [each["layer"][0]["encoding"]["y"]["scale"]["domain"] for each in charts]
    assert sorted(orders) == [["0", "1", "2", "10"], ["left", "right"]]


def test_every_bar_chart_names_its_axis(played):
    firsts = [each["layer"][0] for each in played.chart().to_dict()["concat"] if "layer" in each]
    titles = [each["encoding"]["x"]["title"] for each in firsts if each["mark"]["type"] == "bar"]
    assert len(titles) >= 3 and all(titles)


def test_the_share_that_matters_names_the_decisions_that_were_tried(played):
    impact = DecisionImpact(Estimate(0.2, (0.1, 0.3)), Estimate(0.9, (0.8, 1.0)), 12)

    def with_tried(*names):
        impacts = DecisionImpacts(impact, dict.fromkeys(names, impact), 0.05, 64, {})
        return said(replace(played._tested, impacts=impacts))

    assert 'of the "push" decisions matter' in with_tried("push")
    assert "The other kinds, 50% of all decisions, were not tried" in with_tried("push")
    assert "%) of decisions matter" in with_tried("push", "turn")
    assert "not tried" not in with_tried("push", "turn")


def test_a_gap_between_learned_seats_may_be_the_bots(played):
    def with_wins(lineup, *wins):
        wins = [Estimate(each, (each - 0.01, each + 0.01)) for each in wins]
        outcomes = replace(played._tested.outcomes, wins=wins)
        return said(replace(played._tested, lineup=lineup, outcomes=outcomes))

    assert "learned.seed=2" in with_wins((LEARNED, LEARNED), 0.485, 0.515)
    assert "learned.seed=2" not in with_wins((LEARNED, LEARNED), 0.495, 0.505)
    assert "learned.seed=2" not in with_wins(played._tested.lineup, 0.485, 0.515)


def test_settings_differ_by_a_seat_edge_that_would_be_a_flaw():
    def toss(edge=0.0):
        return {"winner": int(random.random() > 0.5 + edge)}

    result = oddsmith.playtest(toss, edge=[0.0, 0.04], **QUICK | {"games": 10_000})
    assert [each["kind"] for each in result.findings] == ["settings_differ", "seat_advantage"]
