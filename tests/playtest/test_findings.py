"""A planted flaw is found, and its fair twin is left alone."""

import math
from pathlib import Path

import numpy as np
import pytest

from oddsmith import ModelError, playtest
from oddsmith.studies.playtest.budget import BudgetedRunner
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, exceeds, share, significant
from oddsmith.studies.playtest.strategies import matchup_claims, matchups_of

pytestmark = pytest.mark.usefixtures("quick_builds")


def by_kind(result):
    return {each["kind"]: each for each in result.findings}


def is_near(value, truth, games):
    return abs(value - truth) < 4 * math.sqrt(truth * (1 - truth) / games)


def test_a_fair_game_has_no_findings(play):
    assert play("points").findings == []


def test_a_head_start_is_a_seat_advantage_and_no_runaway(play):
    found = by_kind(play("points", head_start=4))
    assert set(found) == {"seat_advantage"}
    assert found["seat_advantage"]["text"].startswith("Seat 0 has an advantage.")
    low, high = found["seat_advantage"]["ci95"]
    assert 0.5 < low < found["seat_advantage"]["value"] < high


def test_a_bonus_for_leading_is_a_runaway_and_a_penalty_is_not(play):
    assert set(by_kind(play("points", snowball=2))) == {"runaway_leader", "foregone_conclusion"}
    assert "runaway_leader" not in by_kind(play("points", snowball=-1))


def test_unequal_dice_are_a_deal_and_no_runaway():
    model = f"{Path(__file__).parents[1] / 'models' / 'misleading.py'}:unequal_dice"
    native, python = (
        playtest(model, bots="random", games=1000, engine=engine, threads=1)
        for engine in ("native", "python")
    )
    assert by_kind(native)["unequal_deal"]["text"].startswith("The deal decides")
    assert "runaway_leader" not in by_kind(native)
    assert native.findings == python.findings


@pytest.mark.slow
def test_a_lead_that_is_settled_in_the_first_round_gets_no_cause(play):
    found = by_kind(play("points", snowball=9))
    assert "unequal_deal" not in found
    assert {"lasting_lead", "runaway_leader"} & set(found)


def test_an_option_that_loses_on_the_spot_is_no_flaw(play):
    found = play("poison", bots="sober", games=100, effort=0.01).findings
    kinds = {it["evidence"].get("option"): (it["kind"], it["flaw"]) for it in found}
    assert kinds["poison"] == ("losing_option", False)
    assert kinds["wine"] == ("never_taken", True)


@pytest.mark.slow
def test_the_princess_of_love_letter_is_no_useless_option():
    model = Path(__file__).parents[1] / "models" / "love_letter.py"
    found = playtest(model, bots="counter", games=500, effort=0.02, threads=1).findings
    about = [it for it in found if it["evidence"].get("option") == "PRINCESS"]
    assert [(it["kind"], it["flaw"]) for it in about] == [("losing_option", False)]


@pytest.mark.slow
def test_options_are_not_judged_if_a_bot_could_not_play(play, monkeypatch):
    usual = BudgetedRunner.play

    def failing(runner, lineup, trials, detail=False, reroll=0):
        if detail and {bot.name for bot in lineup} == {"paper"}:
            raise ModelError("Trial 3 was still running after 10 s.")
        return usual(runner, lineup, trials, detail, reroll)

    monkeypatch.setattr(BudgetedRunner, "play", failing)
    result = play("hands", bots="rock", strategies="rock,paper", games=100, effort=0.05)
    assert not [each for each in result.findings if "option" in each["evidence"]]
    assert any("the options were not judged" in note for note in result.notes)


def test_games_that_never_end_are_counted(play):
    # Steps of 1 or 2 miss square 3 with a chance of 3/8.
    found = by_kind(play("exact_landing", may_pass=False, max_moves=10))["unfinished"]
    assert is_near(found["value"], (3 / 8) ** 2, 500)
    assert play("exact_landing", max_moves=10).findings == []


def test_standings_after_every_turn_are_judged_by_whole_rounds(play):
    fair, unfair = play("turn_by_turn", snowball=[0, 3]).rows
    assert "runaway_leader" not in by_kind(fair)
    assert "runaway_leader" in by_kind(unfair)


@pytest.mark.slow
def test_a_stalemate_is_found_although_search_could_beat_the_cut_off(play):
    native = {"engine": "native", "bots": "search(simulations=60)", "effort": 0.01}
    found = by_kind(play("stand_off", games=40, max_moves=8, **native))
    assert found["unfinished"]["value"] > 0.5


@pytest.mark.slow
def test_search_finds_a_useless_option(play):
    native = {"engine": "native", "bots": "search(simulations=30)", "games": 300, "effort": 0.1}
    result = play("work", third_pays=[0, 3], **native)
    named = [
        [each["evidence"]["option"] for each in row.findings if "option" in each["evidence"]]
        for row in result.rows
    ]
    assert named == [["third"], []]


def test_a_game_with_sees_is_learned_and_its_unused_option_found(play):
    result = play("hands", engine="native", effort=0.05, params={"learned.budget": 200_000})
    assert [seat["bot"] for seat in result.seats] == ["learned", "learned"]
    assert any("learned has every seat" in note for note in result.notes)
    unused = [each for each in result.findings if each["kind"] == "never_taken"]
    assert [each["evidence"]["option"] for each in unused] == ["twig"]
    # The equilibrium beats random play only when that throws the twig.
    (rung,) = result.to_json()["skill"]
    assert is_near(rung["score"]["value"], 1 / 4 + 3 / 4 / 2, rung["games"])


@pytest.mark.slow
def test_an_edge_that_only_learned_shows_is_doubted(play):
    options = {"effort": 0.001, "params": {"learned.budget": 100_000}}
    found = by_kind(play("pick_a_door", engine="native", **options))["seat_advantage"]
    assert found["evidence"]["in_doubt"]
    assert "Random play shows no such edge" in found["text"]


def test_a_stronger_bot_is_not_mistaken_for_a_better_seat(play):
    result = play("hands", bots="paper,rock", games=100, effort=0.01)
    assert [seat["win_rate"] for seat in result.seats] == [1, 0]
    assert "seat_advantage" not in by_kind(result)
    assert by_kind(result)["stronger_bot"]["evidence"]["bot"] == "paper"


def test_a_cycle_and_its_equilibrium(play):
    result = play(
        "hands", rock_wins=0.75, bots="random", strategies="rock,paper,scissors", effort=0.01
    )
    found = by_kind(result)
    assert found["cycle"]["evidence"]["bots"] == ["rock", "scissors", "paper"]
    assert "dominant_strategy" not in found
    # Each is played in proportion to the edge between the other two: 1/2, 1/4 and 1/2.
    mix = [each["value"] for each in result.to_json()["strategies"]["mix"]]
    assert mix == pytest.approx([0.4, 0.2, 0.4], abs=4 * math.sqrt(0.75 * 0.25 / 500))


def test_a_dominant_strategy():
    scores = {(0, 1): share(0.3, 1000), (0, 2): share(0.6, 1000), (1, 2): share(0.8, 1000)}
    matchups = matchups_of(["fair", "best", "worst"], scores, 1000, np.random.default_rng(1))
    found = [each.finding for each in significant(matchup_claims(matchups))]
    assert [(each.kind, each.about["bot"]) for each in found] == [
        ("dominant_strategy", "best"),
        ("losing_strategy", "worst"),
    ]
    assert [each.value for each in matchups.mix] == [0, 1, 0]


def test_teams_are_judged_as_sides(play):
    fair, unfair = play("partners", chance=[0.5, 0.7], bots="random").rows
    assert fair.to_json()["sides"] == [[0, 2], [1, 3]]
    assert fair.findings == []
    assert "The team of seats 0 and 2 has an advantage" in unfair.findings[0]["text"]


def test_a_co_operative_game_is_judged_on_its_difficulty(play):
    fair, hopeless = play("rescue", needed=[7, 13], bots="digger", effort=0.01).rows
    assert is_near(fair.seats[1]["win_rate"], 21 / 36, 500)
    assert fair.to_json()["draws"] is None
    assert not {"never_won", "seat_advantage"} & set(by_kind(fair))
    assert "never_won" in by_kind(hopeless)


def test_payoffs_are_compared_by_seat(play):
    fair, taxed = play("market", tax=[0, 2]).rows
    assert "seat_advantage" not in by_kind(fair)
    assert "seat_advantage" in by_kind(taxed)
    assert abs(taxed.seats[1]["payoff"]["value"] - 1.5) < 4 * math.sqrt(35 / 12 / 500)


def test_the_eliminated_wait(play):
    found = by_kind(play("knockout", games=200))["sitting_out"]
    assert (found["value"], found["evidence"]["rounds"]["value"]) == (0.75, 3)


def test_an_end_by_a_flat_chance_has_no_warning(play):
    assert by_kind(play("sudden_death"))["sudden_end"]["value"] > 0.9


def test_false_alarms_are_limited_over_a_whole_report():
    reports, rng = 1000, np.random.default_rng(1)
    alarms = sum(
        bool(significant([exceeds("draws", share(each / 400, 400), 0.1) for each in counts]))
        for counts in rng.binomial(400, 0.1, size=(reports, 20)).tolist()
    )
    assert alarms < reports * FAMILY_ALPHA + 3 * math.sqrt(reports * FAMILY_ALPHA)
