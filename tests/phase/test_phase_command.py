"""`oddsmith phase`: its output, and what it refuses."""

import json
import random
from pathlib import Path

import pytest
from typer.testing import CliRunner

from oddsmith import InputError, ModelError, choose, phase
from oddsmith.cli.main import command_line

MODELS = Path(__file__).with_name("phase_models.py")
RUIN = f"{MODELS}:ruin"
GOALS = {"goal": [10, 20, 40]}


def test_json_report_and_chart(tmp_path):
    report, chart = tmp_path / "ruin.html", tmp_path / "ruin.svg"
    words = [RUIN, "win=0..1", "--metric", "rich", "--size", "goal=10,20,40", "--json"]
    done = CliRunner().invoke(
        command_line(), ["phase", *words, f"--report={report}", f"--chart={chart}"]
    )
    found = json.loads(done.stdout)
    (critical,) = found["critical"]
    assert abs(critical["params"]["win"] - 0.5) < 2 * critical["error"] < 0.05
    assert found["rows"][0]["params"] == {"win": 0, "goal": 10}
    assert found["rows"][0]["metrics"]["bets"]["mean"] == 3
    assert "rich changes in kind at win = 0." in report.read_text()
    assert "chance of rich" in chart.read_text()


@pytest.mark.slow
def test_threads_do_not_change_the_result():
    one, two = (
        phase(RUIN, win="0..1", metric="rich", size=GOALS, trials=1000, threads=threads)
        for threads in (1, 2)
    )
    assert one.critical == two.critical != []
    assert "<img" in one._repr_html_()


def test_without_a_size_it_claims_nothing_and_says_what_to_add():
    result = phase(RUIN, win="0..1", metric="rich", trials=200)
    assert result.critical == []
    assert "--size goal=20,40,80" in repr(result)


@pytest.mark.slow
def test_a_mean_of_seat_numbers_gets_a_warning_whose_advice_works():
    def duel(skill=0.5):
        return {"winners": [int(random.random() > skill)]}

    options = {"skill": "0..1", "trials": 100, "engine": "python", "threads": 1}
    assert "mean of a seat's number" in phase(duel, metric="winners[0]", **options).notes[0]
    result = phase(duel, metric="first", define={"first": "0 in result['winners']"}, **options)
    rows = {row["params"]["skill"]: row["metrics"]["first"] for row in result.to_json()["rows"]}
    assert (rows[0]["mean"], rows[1]["mean"], result.notes) == (0, 1, [])


def test_points_that_raise_are_marked_and_the_rest_go_on():
    result = phase(f"{MODELS}:vote", left="0..1", right=0.3, size={"voters": "10,160"}, trials=300)
    assert result.critical[0].params["left"] == pytest.approx(0.3, abs=2 * result.critical[0].error)
    for row in result.to_json()["rows"]:
        assert ("too many voters" in row.get("error", "")) == (row["params"]["left"] > 0.7)
    assert "left blank" in result.notes[0]


def test_a_model_that_fails_everywhere_is_an_error():
    with pytest.raises(ModelError, match="too many voters"):
        phase(f"{MODELS}:vote", left="0..1", right=2, size={"voters": "10,160"})


def test_a_model_that_chooses_needs_bots():
    def picks(share=0.5, rounds=4):
        return choose([0, 1]) < share

    with pytest.raises(InputError, match="--bots"):
        phase(picks, share="0..1", size={"rounds": [2, 4, 8]})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"size": GOALS}, "one or two parameters a range"),
        ({"win": "0..1", "size": {"goal": 10}}, "from 3 to 8 values"),
        ({"win": "0..1", "size": {"goal": [0, 5, 10]}}, "above 0"),
        ({"win": "0..1", "size": {"gaol": [5, 10, 20]}}, "Did you mean 'goal'"),
        ({"win": "0..1", "size": [5, 10, 20]}, "size names one parameter"),
        ({"win": "0..1", "goal": 5, "size": GOALS}, "Give it once"),
        ({"win": "0.5..0.5", "size": GOALS}, "holds one value"),
        ({"win": "0..1", "size": GOALS, "metric": "rihc"}, "Did you mean 'rich'"),
        ({"win": "0..1", "size": GOALS, "metric": "rich", "payoff": "x"}, "--payoff 'x'"),
        ({"win": "0..1", "size": GOALS}, "Name the metric"),
    ],
)
def test_bad_input_names_the_remedy(keywords, message):
    with pytest.raises(InputError, match=message):
        phase(RUIN, trials=50, **keywords)
