"""Each answer is checked against a formula. A tolerance is five standard errors."""

import json
import math
import random
from enum import Enum
from pathlib import Path

import pytest
from typer.testing import CliRunner

import oddsmith.examples.risk
from oddsmith import InputError, ModelError, choose, simulate, tune
from oddsmith.cli.main import command_line
from oddsmith.engines.models.parameters import Typed
from oddsmith.studies.ranges import Span
from oddsmith.studies.settings import Point
from oddsmith.studies.tune.effects import without_effect
from oddsmith.studies.tune.evaluations import Evaluations
from oddsmith.studies.tune.space import Space
from oddsmith.studies.tune.targets import Target, read_targets
from oddsmith.studio.model.query import Query, split_words

TRIALS = 20_000


def tolerance(chance):
    return 5 * math.sqrt(chance * (1 - chance) / TRIALS)


class Weapon(Enum):
    NET = 1
    AXE = 2
    BOW = 5


def one_of_two(p: float = 0.5):
    return (random.random() < p) != (random.random() < p)


def hunt(aim: float = 0.5, health: int = 5, weapon: Weapon = Weapon.BOW, dodge: float = 0.0):
    turns = hurt = 0
    while health > 0:
        turns += 1
        health -= random.random() < aim * weapon.value / 5
        hurt += random.random() >= dodge
    return {"turns": turns, "hurt": hurt}


def check(need: int = 10, sides: int = 20):
    face = random.randint(1, sides)
    return {"win": face >= need, "faces": [face, 2 * face], "word": "odd" if face % 2 else "even"}


def threshold(need: float = 3.0):
    return random.randint(1, 6) > need


def heist(odds: float = 0.5):
    if choose(["door", "roof"]) == "door":
        return {"win": random.random() < odds / 2}
    return {"win": random.random() < odds and random.random() < odds}


def test_risk_needs_22_attackers_for_three_wins_in_four(tmp_path):
    words = ["tune", oddsmith.examples.risk.__file__, "attackers=1..60", "defenders=20"]
    words += ["--target", "win=0.75", "--json", "--chart", str(tmp_path / "chart.svg")]
    found = json.loads(CliRunner().invoke(command_line(), words, catch_exceptions=False).stdout)
    assert (found["params"], found["reached"]) == ({"attackers": 22}, True)
    assert not found["on_target"] and not found["no_effect"]
    assert found["targets"]["win"]["miss"] == found["metrics"]["win"]["mean"] - 0.75
    assert "percentage points below the target of 75%" in found["summary"]
    assert "attackers=23 gives 78" in found["summary"]
    picture = Path(tmp_path / "chart.svg").read_text()
    assert all(f">{text}<" in picture for text in ("win by attackers", "Chance of win", "Answer"))


def test_a_curve_that_rises_and_falls_has_its_other_crossing_named():
    result = tune(one_of_two, p="0..1", target={"value": 0.3}, trials=TRIALS)
    p = result.params["p"]
    assert result.reached
    assert 2 * p * (1 - p) == pytest.approx(0.3, abs=tolerance(0.3))
    assert "also crossed between" in repr(result)


def test_a_peak_between_the_first_settings_tried_is_found():
    result = tune(one_of_two, p="0.03..0.9", target={"value": "0.49999.."}, exact=True)
    p = result.params["p"]
    assert result.reached
    assert 2 * p * (1 - p) >= 0.49999


def test_the_answer_is_measured_on_trials_that_did_not_choose_it():
    result = tune(hunt, aim="0.2..1", target={"turns": 10}, trials=TRIALS)
    chosen_on = simulate(hunt, result.params, trials=TRIALS)["turns"]
    error = chosen_on.sd / math.sqrt(TRIALS)
    assert chosen_on.mean == pytest.approx(10, abs=error / 2)
    assert result["turns"].count == TRIALS
    assert 0 < abs(result["turns"].mean - chosen_on.mean) < 5 * math.sqrt(2) * error


def test_a_target_out_of_reach_gives_the_nearest_setting():
    result = tune(check, need=range(8, 16), target={"win": "90%"}, trials=TRIALS)
    assert (result.params, result.reached) == ({"need": 8}, False)
    assert "No setting reaches the target. The nearest is need=8." in repr(result)
    peak = tune(one_of_two, p="0..0.9", target={"value": 0.6}, exact=True)
    assert not peak.reached
    assert peak.params["p"] == pytest.approx(0.5, abs=0.02)
    assert "None of the" in repr(peak)


@pytest.mark.parametrize(
    ("model", "params", "target"),
    [
        (threshold, {"need": "0..6"}, {"value": 0.6}),
        (check, {"need": [2, 20]}, {"win": 0.6}),
        (check, {"need": "1..20"}, {"win": (0.61, 0.64)}),
    ],
)
def test_a_target_in_a_gap_is_not_reached(model, params, target):
    result = tune(model, params, target=target, trials=TRIALS)
    assert not result.reached
    assert "falls in a gap" in repr(result)


@pytest.mark.slow
def test_whole_numbers_over_a_vast_range_an_open_range_and_an_index():
    vast = tune(check, need="1..1e9", sides=1000, target={"win": 0.2502}, exact=True)
    assert (vast.params, vast.reached) == ({"need": 751}, True)
    assert tune(check, need="1..100", target={"win": (0.62, None)}).params == {"need": 8}
    assert tune(check, sides="1..100", target={"faces[1]": 13}).params == {"sides": 12}


def test_two_real_parameters_reach_two_targets():
    targets = {"turns": 12, "hurt": 3}
    result = tune(hunt, aim="0.1..1", dodge="0..1", target=targets, trials=TRIALS)
    turns = 5 / result.params["aim"]
    assert result.reached
    for name, truth in (("turns", turns), ("hurt", turns * (1 - result.params["dodge"]))):
        assert truth == pytest.approx(targets[name], abs=5 * result[name].sd / math.sqrt(TRIALS))


def test_parameters_of_every_kind_together():
    space = {"aim": "0.9..1", "health": range(4, 30), "weapon": list(Weapon)}
    result = tune(hunt, space, target={"turns": (120, 125)}, trials=2000)
    aim, health, weapon = result.params.values()
    assert result.reached
    error = result["turns"].sd / math.sqrt(2000)
    assert 120 - 5 * error < 5 * health / (aim * weapon.value) < 125 + 5 * error
    assert result.to_json()["params"]["weapon"] == "NET"
    assert result._repr_html_().count("<img") >= 3


def test_targets_that_conflict_are_not_reached():
    result = tune(hunt, health="1..20", target={"turns": (8, 12), "hurt": (20, 30)}, trials=TRIALS)
    assert not result.reached
    assert "No setting reaches every target" in repr(result)


def test_best_play_is_tuned_exactly_and_random_play_must_be_asked_for():
    result = tune(heist, odds="0..1", target={"win": 0.6}, exact=True, maximize="win")
    assert result.reached
    assert result.params["odds"] == pytest.approx(math.sqrt(0.6), abs=1e-6)
    with pytest.raises(InputError, match="--bots"):
        tune(heist, odds="0..1", target={"win": 0.6})


def test_settings_that_fail_are_left_out():
    result = tune(check, sides="-50..50", target={"win": 0.5}, trials=TRIALS)
    assert result.params == {"sides": 18}
    assert "The model fails at" in result.notes[0]
    with pytest.raises(ModelError, match="fails at every setting"):
        tune(check, sides="-5..0", target={"win": 0.5})


def chest(luck=0.5):
    is_lucky = random.random() < luck
    return {
        "drops": "legendary" if is_lucky else "common",
        "found": {"gems": int(is_lucky)},
        "gold": [int(is_lucky), 0],
        "winner": int(not is_lucky),
        "winners": [2] if is_lucky else [0, 1],
    }


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("drops[legendary]", 0.3),
        ("found.gems", 0.3),
        ("found[gems]", 0.3),
        ("gold.mean", 0.15),
        ("gold.peak", 0.3),
        ("winner[0]", 0.3),
        ("winners[0]", 0.7),
        ("winners[2]", 0.3),
    ],
)
def test_a_target_may_be_any_figure_that_is_shown(name, wanted):
    result = tune(chest, luck="0..1", target={name: wanted}, trials=TRIALS)
    assert result.params["luck"] == pytest.approx(0.3, abs=tolerance(0.3))
    assert result[name].mean == pytest.approx(wanted, abs=tolerance(0.3))
    assert result.no_effect == []


def test_a_seat_that_is_not_in_the_game_never_wins():
    def lottery(players=4):
        return {"winners": [random.randrange(players)]}

    result = tune(lottery, players="2..4", target="winners[3]=25%", trials=TRIALS)
    assert (result.params, result.no_effect) == ({"players": 4}, [])


def test_the_chance_of_an_outcome_may_be_solved_for():
    result = tune(chest, luck="0..1", target="drops[legendary]=3%", exact=True)
    assert (result.reached, result.params) == (True, {"luck": pytest.approx(0.03)})


def test_a_mistyped_outcome_does_not_meet_an_upper_limit():
    with pytest.raises(InputError, match=r"never came up.*drops\[legendary\]"):
        tune(chest, luck="0..1", target="drops[legendry]<=3%", trials=100)


def test_no_value_is_advised_of_a_parameter_that_changes_nothing():
    model = f"{Path(__file__).parents[1] / 'models' / 'misleading.py'}:no_effect"
    missed = tune(model, x="0..1", target="win=0.51", trials=TRIALS)
    assert (missed.reached, missed.no_effect) == (False, ["x"])
    met = tune(model, x="0..1", target="win>=0.4", trials=1000)
    assert met.reached
    for summary in (missed.to_json()["summary"], met.to_json()["summary"]):
        assert "x makes no difference to win" in summary and "x=" not in summary


@pytest.mark.slow
def test_only_the_parameters_that_matter_are_advised():
    result = tune(hunt, health="1..8", dodge=[0.0, 0.5], target="turns=10", trials=TRIALS)
    assert result.no_effect == ["dodge"]
    assert "Use health=5." in repr(result)
    assert "<img" in result._repr_html_()

    def either(a: int = 0, b: int = 0):
        return {"winner": int(random.random() < (0.8 if a or b else 0.2))}

    space = Space({name: Span(0, 1, True) for name in "ab"})

    def evaluate(settings):
        return [Point({}, simulate(either, space.params(s)).metrics, trials=1) for s in settings]

    evaluations = Evaluations(space, read_targets("winner=0.8"), evaluate, {})
    assert without_effect([evaluations], (1, 1)) == [0]


@pytest.mark.parametrize(
    ("given", "ends"),
    [
        ("win>=0.75", (0.75, math.inf)),
        (["win <= 75%"], (-math.inf, 0.75)),
        ({"win": ">=3/4"}, (0.75, math.inf)),
        (["win<=0.6", "win>=0.4"], (0.4, 0.6)),
        (split_words("win >= 0.4  win<= 0.6"), (0.4, 0.6)),
    ],
)
def test_a_target_may_be_a_limit(given, ends):
    assert read_targets(given) == [Target("win", *ends)]


def test_a_limit_from_the_command_line_and_the_studio():
    model = f"{__file__}:check"
    words = ["tune", model, "need=1..9", "--target", "win>=0.72", "--exact", "--json"]
    found = json.loads(CliRunner().invoke(command_line(), words, catch_exceptions=False).stdout)
    assert (found["params"], found["on_target"]) == ({"need": 6}, True)
    asked = Query("tune", model, {"need": "1..9"}, {"target": ["win<=0.72"], "exact": []})
    assert asked.ask().params == {"need": 7}


def test_too_few_trials_get_a_warning():
    assert "Raise --trials" in tune(check, need="1..20", target={"win": 0.5}, trials=100).notes[0]


@pytest.mark.parametrize(
    ("target", "remedy"),
    [
        (None, "--target win=0.75"),
        ({"wins": 0.5}, "Did you mean 'win'"),
        ("win", "put quotes around it"),
        (["win>=0.2", "win>=0.3"], "given twice"),
        ("win>=", "a number or a range"),
        ({"win": 75}, "0.75 or 75%"),
        ({"win": "often"}, "a number or a range"),
        ({"win": math.nan}, "a number or a range"),
        ({"win": "0.8..0.2"}, "Write 0.2..0.8"),
        ({"faces": 3}, r"faces\[0\]"),
        ({"word": 1}, "--define"),
    ],
)
def test_a_bad_target_is_explained(target, remedy):
    with pytest.raises(InputError, match=remedy):
        tune(check, need="1..3", target=target, trials=100)


def test_something_must_vary():
    with pytest.raises(InputError, match="Say what may change"):
        tune(check, need=3, target={"win": 0.5})


def test_one_limit_gets_the_setting_that_only_just_meets_it():
    def banner(pulls=1, sparkle=1):
        return any(random.random() < 0.1 for _ in range(pulls))

    found = tune(banner, pulls=range(1, 61), sparkle=range(1, 10), target="value>=0.9", exact=True)
    assert found.params["pulls"] == math.ceil(math.log(0.1) / math.log(0.9))


def test_commas_in_a_large_number_are_not_taken_for_a_list():
    with pytest.raises(InputError, match="without commas"):
        tune(lambda prize=1: prize, prize=Typed("1,000,000"), target="value=1")
