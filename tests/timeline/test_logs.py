"""A list of records is a result, in every command."""

import math

import pytest
from agreement import assert_engines_agree
from scripts import write_model

from oddsmith import InputError, ModelError, simulate, solve, sweep, tune
from timeline import logged_games as games

pytestmark = pytest.mark.usefixtures("quick_builds")


@pytest.mark.parametrize("model", [games.coin_flips, games.events, games.race])
def test_the_engines_agree(model):
    assert_engines_agree(model, trials=20)


def test_each_field_is_a_series_on_the_time_axis():
    result = simulate(games.clockwork, trials=2, engine="python")
    assert list(result) == ["day", "gold", "level", "sources.wage", "sinks.rent"]
    assert [each.mean for each in result["gold"]] == [10 * d - 25 * (d // 5) for d in range(1, 21)]
    assert result.to_json()["metrics"]["gold"]["times"] == list(range(1, 21))
    lines = [line.split() for line in repr(result).splitlines()]
    assert [each[:4] for each in lines[5:7]] == [
        ["gold,", "day", "1", "10"],
        ["day", "20", "100", "0"],
    ]
    assert len(lines) < 16
    assert result.chart("gold").to_dict()["title"]["text"] == "gold by day"


def test_a_source_that_is_left_out_is_zero():
    trials = 400
    bonus = simulate(games.coin_flips, trials=trials, engine="python")["sources.bonus"]
    assert len(bonus) == 12
    for each in bonus.series:
        assert (each.applies, each.count) == (1, trials)
        assert each.mean == pytest.approx(2, abs=4 * 8 * math.sqrt(0.25 * 0.75 / trials))
        assert each.sd == pytest.approx(math.sqrt(each.mean * (8 - each.mean) * trials / 399))


def test_a_missing_field_keeps_its_place():
    def sparse():
        return [{"day": day, **({"boss": day} if day % 3 == 0 else {})} for day in range(1, 8)]

    boss = simulate(sparse, trials=1, engine="python")["boss"]
    assert [each.mean for each in boss] == [None, None, 3, None, None, 6, None]


def test_uneven_times_are_not_passed_off_as_the_axis():
    result = simulate(games.events, trials=5, engine="python")
    assert result["wallet.gold"].axis.name == "entry"
    assert "uneven_times" in [each.kind for each in result.notes]


@pytest.mark.slow
def test_a_log_is_solved_exactly():
    result = solve(games.coin_flips, days=3)
    assert [each.mean for each in result["level"]] == pytest.approx([1.5, 2, 2.5])
    assert [each.mean for each in result["sources.bonus"]] == pytest.approx([2, 2, 2])
    with pytest.raises(InputError, match="--exact runs none"):
        sweep(games.coin_flips, days=[2, 3], milestone="level>=2", exact=True)


def test_milestones_and_values_at_a_time_are_figures():
    asked = ["level>=4", "gold(day=7)", "gold(level>=4)", "reached(gold>=100 and day<=14)"]
    asked += ["sinks.rent(day=10)", "gold(day=99)"]
    result = sweep(games.clockwork, days_a_level=[3, 7], milestone=asked, trials=2, engine="python")
    quick, slow = ([row.metrics[it].mean for it in list(row.metrics)[:6]] for row in result.rows)
    assert quick == [9, 45, 65, 0, 25, 100]
    assert slow == [None, 45, None, 0, 25, 100]
    assert "log_ended" in [each.kind for each in result.notes]


def test_a_figure_is_a_goal_and_is_saved():
    def swept():
        return sweep(
            games.coin_flips, chance=[0.6, 0.9], days=40, lower="day(level>=5)=2", trials=500
        )

    result, again = swept(), swept()
    for row, chance in zip(result.rows, (0.6, 0.9)):  # Negative binomial, for four heads.
        error = math.sqrt(4 * (1 - chance) / chance**2 / 500)
        assert row.metrics["day(level>=5)"].mean == pytest.approx(4 / chance, abs=4 * error)
    assert result.best == {"chance": 0.9}
    assert again.reused == 2 and again.to_json()["rows"] == result.to_json()["rows"]
    assert "sources.bonus by day" in str(again.chart().to_dict())


@pytest.mark.parametrize(
    ("milestone", "told"),
    [
        ("levle>=3", "no entry of the log has a field 'levle'.*level"),
        ("level=3", "may jump past 3"),
        ("level>=high", "holds numbers"),
        ("level>=", "Cannot read the milestone"),
    ],
)
def test_a_bad_milestone_is_refused(milestone, told):
    with pytest.raises(InputError, match=told):
        sweep(games.clockwork, days=[3, 4], milestone=milestone, trials=2, engine="python")


def test_a_parameter_called_milestone_is_still_a_parameter():
    result = sweep(lambda milestone: 2 * milestone, milestone=[1, 4], trials=2, engine="python")
    assert [row.metrics["value"].mean for row in result.rows] == [2, 8]


def test_a_metric_that_only_looks_like_a_figure_is_left_alone(tmp_path):
    model = write_model(tmp_path, 'def game(hp=0):\n    return {"P(hp>2)": hp > 2, "l": [hp]}')
    result = sweep(model, hp=[1, 3], higher="P(hp>2)", trials=2, engine="python")
    assert result.best == {"hp": 3}


@pytest.mark.slow
def test_tune_meets_a_milestone():
    result = tune(
        games.coin_flips, chance="0.2..1.0", days=40, target="day(level>=5)=8", trials=1000
    )
    # The mean is 4 / chance, whose slope at a half is 16. Two samples' errors add.
    assert result.params["chance"] == pytest.approx(0.5, abs=4 * math.sqrt(2 * 8 / 1000) / 16)


def test_the_few_who_reach_a_milestone_do_not_meet_a_target():
    with pytest.raises(ModelError, match=r"the log ends before most.*a longer log"):
        tune(games.coin_flips, chance=[0.2, 0.3], target="day(level>=7)=11", trials=200)


def geometric(first=1.0, growth=1.0):
    hours = [first * (growth**steps - 1) / (growth - 1) for steps in range(1, 11)]
    return [{"hour": hour, "level": level} for level, hour in enumerate(hours, 2)]


@pytest.mark.slow
def test_tune_fits_a_ten_level_table(tmp_path):
    rows = "".join(f"{it['level']},{it['hour']:.4f}\n" for it in geometric(0.7, 1.4))
    (table := tmp_path / "pacing.csv").write_text(f"Level,Hours\n{rows}")
    result = tune(geometric, first="0.1..3.0", growth="1.05..2.0", target=table, trials=100)
    assert result.reached and len(result.to_json()["targets"]) == 10
    assert result.params == pytest.approx({"first": 0.7, "growth": 1.4}, rel=0.01)
    assert "Every one of the table's 10 figures is met" in repr(result)
    assert "hour by level" in str(result.chart().to_dict())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("level,day\n2,1\n2,3\n", "row 3.*given twice"),
        ("level,day\n2,1\n3,soon\n4,5\n", "row 3, column 'day'"),
        ("level,day\n2,5..3\n", "runs backwards"),
        ("level,day\n2,5 h\n3,7 h\n", "units of the log"),
        ("level,notes\n2,easy\n", "gives 0 targets"),
    ],
)
def test_a_bad_pacing_table_is_refused(tmp_path, text, told):
    (table := tmp_path / "pacing.csv").write_text(text)
    with pytest.raises(InputError, match=told):
        tune(games.clockwork, wage="1.0..9.0", target=str(table))
