"""`phase` against critical points that theory gives, and against models that have none."""

from pathlib import Path

import pytest
from pacing import slow_after

import oddsmith
from oddsmith import phase

EXAMPLES = Path(oddsmith.__file__).parent / "examples"
MODELS = Path(__file__).with_name("phase_models.py")
MISLEADING = Path(__file__).parents[1] / "models" / "misleading.py"


def assert_found(result, *truths, within):
    """The stated error is a 95% interval and more, so twice that is at least 4 standard errors."""
    assert len(result.critical) == len(truths)
    for critical, truth in zip(result.critical, truths):
        miss = abs(critical.params[critical.along] - truth)
        assert miss <= 2 * critical.error
        assert miss <= within
        assert critical.error <= 3 * within


def test_laboratory_tips_at_a_half_though_its_curves_do_not_cross():
    model = f"{EXAMPLES / 'dominion_engines.py'}:laboratory"
    result = phase(model, labs="0.07..0.9", size={"limit": [100, 400, 1600]}, trials=1000)
    assert_found(result, 0.5, within=0.01)
    assert result.critical[0].evidence == "power law"
    places = {row["params"]["labs"] for row in result.to_json()["rows"]}
    assert sum(abs(place - 0.5) < 0.08 for place in places) > len(places) / 2


def test_bond_percolation_tips_at_a_half():
    model = EXAMPLES / "percolation.py"
    result = phase(model, open_doors=(0.1, 0.83), size={"size": [4, 8, 16]}, trials=1000)
    assert_found(result, 0.5, within=0.01)
    assert result.critical[0].evidence == "crossing"


@pytest.mark.parametrize(
    ("model", "params", "metric", "size", "truths", "within"),
    slow_after(
        2,
        [
            (
                "family_line",
                {"children": "0.3..1.9"},
                "dies_out",
                {"generations": "10,40"},
                [1],
                0.04,
            ),
            ("ruin", {"win": "0..1", "odds": 2}, "rich", {"goal": [20, 40, 80]}, [1 / 3], 0.01),
            ("forest", {"trees": "0..1"}, None, {"side": [5, 10, 20]}, [0.592746], 0.015),
            ("ruin", {"win": "0..1"}, "prize", {"goal": [10, 20, 40]}, [0.5], 0.015),
            ("ruin", {"win": "0..1"}, "bets", {"goal": [10, 20, 40]}, [0.5], 0.02),
            ("tug_of_war", {"pull": "0.1..0.97"}, None, {"rope": [4, 8, 16]}, [0.5], 0.025),
            ("guilds", {"friends": "0..3"}, None, {"players": [20, 60, 180]}, [1], 0.1),
            ("band", {"heads": "0..1"}, None, {"flips": [25, 100, 400]}, [0.3, 0.6], 0.01),
            ("switch", {"level": "0..1"}, None, {"rounds": [1, 2, 3]}, [0.37], 0.001),
        ],
    ),
)
def test_other_kinds_of_transition(model, params, metric, size, truths, within):
    result = phase(f"{MODELS}:{model}", params, metric=metric, size=size, trials=1000)
    assert_found(result, *truths, within=within)


@pytest.mark.parametrize(
    ("model", "params", "metric", "size"),
    slow_after(
        3,
        [
            (f"{MISLEADING}:gentle_slope", {"x": "0..1"}, None, {"n": [3, 6, 12]}),
            (f"{MODELS}:coin", {"heads": "0..1"}, None, {"flips": [2, 4, 8]}),
            (f"{MODELS}:any_heads", {"heads": "0..1"}, None, {"flips": [10, 20, 40]}),
            (
                f"{EXAMPLES / 'dominion_engines.py'}:finite_laboratory",
                {"labs": "0..30"},
                "coins",
                {"coppers": [10, 15, 20]},
            ),
            (f"{MODELS}:lasts", {"armour": "0..1"}, None, {"rounds": [5, 10, 20]}),
            (f"{MODELS}:total", {"heads": "0..1"}, None, {"flips": [5, 10, 20]}),
            (f"{MODELS}:profit", {"skill": "0..1"}, None, {"rounds": [3, 6, 12]}),
        ],
    ),
)
def test_a_smooth_curve_has_no_transition(model, params, metric, size):
    result = phase(model, params, metric=metric, size=size, trials=500)
    assert result.critical == []
    assert "No transition" in repr(result)


@pytest.mark.slow
def test_both_arms_of_the_village_and_smithy_boundary():
    model = f"{EXAMPLES / 'dominion_engines.py'}:village_smithy"
    sizes = {"limit": [50, 200, 800]}
    result = phase(model, villages="0..1", smithies="0..1", size=sizes, trials=200)
    points = [(each.params["villages"], each.params["smithies"]) for each in result.critical]
    upright = [abs(v - 0.25) for v, s in points if s >= v]
    sloping = [abs(v + 3 * s - 1) / 10**0.5 for v, s in points if s < v]
    assert len(upright) >= 3 and len(sloping) >= 4
    assert max(upright + sloping) < 0.02

    spec = result.chart().to_dict()
    payoff, reliability, line, _ = spec["concat"][0]["layer"]
    assert payoff["encoding"]["color"]["legend"]["title"] == "mean coins"
    assert reliability["encoding"]["color"]["legend"]["title"] == "chance of endless"
    assert len(spec["datasets"][line["data"]["name"]]) >= len(points) - 2
    for layer, side in ((payoff, -1), (reliability, 1)):
        cells = [(cell["across"], cell["up"]) for cell in spec["datasets"][layer["data"]["name"]]]
        assert len(cells) > 50
        assert all(v + s < 1.001 and side * (v + 3 * min(v, s) - 1) > -0.06 for v, s in cells)


def test_a_boundary_across_a_few_whole_numbers():
    sizes = {"goal": [10, 20, 40]}
    result = phase(f"{MODELS}:ruin", win="0.1..0.7", odds="1..2", metric="rich", size=sizes)
    assert [each.params["odds"] for each in result.critical] == [2, 1]
    assert_found(result, 1 / 3, 1 / 2, within=0.02)
