"""Players who quit are told from those whom the log cuts off, and do not freeze into figures."""

import math
import random

import pytest

from oddsmith import InputError, ModelError, timeline, tune

pytestmark = pytest.mark.usefixtures("quick_builds")
RANKS = ["Page", "Squire", "Knight", "Baron", "Duke"]


def guild(wage=10, pace=1.0, last=4, churn=0.02, days=40, style="daily"):
    """Only quitting is left to chance. Ranks take 4 days each at a pace of 1, but for the last."""
    log = []
    for day in range(1, days + 1):
        rank = sum(day * pace >= each for each in (4, 8, 12, 12 + last))
        if style != "when played" or day == days or random.random() < 0.8:
            earned = wage * (day - (log[-1]["day"] if log else 0))
            entry = {"day": day, "rank": RANKS[rank], "gold": wage * day}
            log.append(entry | {"sources": {"wage": earned}})
        if random.random() < churn:
            return log + [{"day": day, "quit": True}] * (style == "farewell")
    return log


def followed(model=guild, **params):
    return timeline(model, **{"trials": 150, "engine": "python"} | params)


def found(result, kind):
    return [each for each in result.findings if each["kind"] == kind]


def test_inflation_is_of_those_who_still_play():
    [it] = found(followed(), "inflation")
    assert (it["before"], it["after"]) == (10 * it["time"], 10 * it["until"])


def test_drift_is_of_those_who_still_play():
    def fame(power):
        days = next((day for day in range(1, 40) if random.random() < 0.01 * power), 40)
        return [{"day": day, "fame": 3 * day**power} for day in range(1, days + 1)]

    [it] = found(followed(fame, power=[1, 2]), "drifting_apart")
    assert it["gaps"] == pytest.approx(it["times"])


@pytest.mark.parametrize("style", ["when played", "farewell"])
def test_quitting_at_uneven_times_is_not_bad_luck(style):
    result, stay = followed(style=style), 0.98**39
    [row] = result.rows
    assert not found(result, "luck_gap")
    assert row.metrics["gold"][39].percentile(50) == 400
    assert row.playing[-1] == pytest.approx(stay, abs=4 * math.sqrt(stay * (1 - stay) / 150))


def test_a_wall_agrees_with_the_table():
    result = followed(last=20)
    [wall] = found(result, "wall")
    assert (wall["value"], wall["estimate"], wall["before"]) == ("Duke", 20, 4)
    quit = 1 - 0.98**20
    assert wall["quit"] == pytest.approx(quit, abs=4 * math.sqrt(0.25 / (150 * 0.98**11)))


@pytest.mark.slow
def test_a_rung_that_only_another_kind_reaches_is_a_wall():
    def kinds(kind):
        return guild(last=40, pace=1 if kind == "slow" else 2, churn=0.03)

    slow, _ = found(followed(kinds, kind=["slow", "quick"]), "wall")
    assert (slow["value"], slow["done"], slow["waited"]) == ("Duke", 0, 28)


def test_a_step_far_beyond_a_growing_trend_is_a_wall():
    def steps(last):
        days = [1, 3, 9, 19, 19 + last]
        return [{"day": day, "level": level} for level, day in enumerate(days, 1)]

    [wall] = found(followed(steps, last=[17, 36], trials=30), "wall")
    assert wall["params"] == {"last": 36}


def test_all_who_still_play_are_left_at_the_top():
    [it] = found(followed(last=99), "content_runs_out")
    assert (it["value"], it["estimate"], it["time"], it["until"]) == ("Baron", 1, 12, 40)
    assert "every player still playing" in it["text"] and "28 days" in it["text"]


def test_ranks_are_compared_and_written_in_order(tmp_path):
    result = followed(pace=8, churn=0, trials=1, milestone=["rank>Knight", "rank>=Duek"])
    assert "Did you mean 'Duke'" in " ".join(result.notes)
    assert result.rows[0].milestones["rank>Knight"].time.mean == 2
    followed(churn=0, trials=1).save_table(tmp_path / "t.csv")
    header = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()[0].split(",")
    assert [it for it in header if "rank=" in it] == [f"rank={it} share" for it in RANKS]


def test_charts_show_who_is_left():
    result = followed(trials=40)
    [rows] = result.chart("rank").to_dict()["datasets"].values()
    last = sum(each["share"] for each in rows if each["time"] == 40)
    assert last == pytest.approx(result.rows[0].playing[-1])


@pytest.mark.slow
def test_a_weekly_reward_is_not_steep_growth():
    def rewards(growth):
        amounts = [(50 if day % 7 == 0 else 0.1) * growth**day for day in range(1, 43)]
        return [{"day": day, "sources": {"gift": it}} for day, it in enumerate(amounts, 1)]

    charts = (followed(rewards, growth=it, trials=1).chart().to_dict() for it in (1, 1.2))
    assert ["so steeply" in str(each) for each in charts] == [False, True]


def test_a_missing_stock_is_worked_out_and_said():
    log = guild(churn=0, days=10)
    del log[-1]["gold"]
    result = followed(lambda: log, trials=1)
    assert result.rows[0].metrics["gold"][9].mean == 100
    assert "missing_field" in [each.kind for each in result.notes]


def test_a_misspelt_sink_is_named_with_what_it_took():
    log = [
        {"day": day, "gold": 13 * day, "sources": 20, "sink": {"tax": 7}, "resources": day}
        for day in range(1, 5)
    ]
    result = followed(lambda: log, trials=1)
    assert [it.remedy for it in result.notes if it.is_warning] == ["Did you mean 'sinks'?"]
    assert "a cost of 7 " in found(result, "unaccounted")[0]["text"]


def tuned(target, **params):
    return tune(guild, target=target, **{"trials": 100, "engine": "python"} | params)


@pytest.mark.slow
def test_pacing_is_tuned_for_a_group_that_mostly_quits():
    result = tuned("day(rank=Baron)=24", pace=[0.25, 0.5, 1.0], churn=0.04)
    notes = {each.kind: each for each in result.notes}
    assert result.reached and result.params == {"pace": 0.5}
    assert result["day(rank=Baron)"].applies < 0.5
    assert "players_quit" in notes and "not_all_reach" not in notes
    assert "1 of the 3 settings" in notes["settings_dropped"]


def test_a_longer_log_is_not_advised_if_players_have_quit():
    with pytest.raises(ModelError, match="nearly all players quit") as caught:
        tuned("day(rank=Squire)=9", pace=[0.5, 0.6], churn=0.6, days=400)
    assert "longer log" not in str(caught.value)


@pytest.mark.slow
def test_the_search_stops_on_a_stepped_mean():
    def stepped(cost):
        return math.floor(cost * 1000) + random.random()

    result = tune(stepped, cost="1.0..2.0", target="value=1453", trials=100, engine="python")
    assert result.params["cost"] == pytest.approx(1.453, abs=0.001)
    assert sum(abs(it.params["cost"] - 1.453) < 0.001 for it in result._tuned.tried) < 20


def test_a_misspelt_rank_in_a_target_is_refused():
    with pytest.raises(InputError, match="Did you mean 'Knight'"):
        tuned("day(rank=Knihgt)=9", pace=[1, 2], days=10)
