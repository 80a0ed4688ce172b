"""A timeline's figures, against closed forms and against the logs themselves."""

import csv
import json
import math
import random
import runpy
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from oddsmith import InputError, ModelError, timeline
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.studies.timeline.summaries import RunningSummary
from timeline import logged_games as games

pytestmark = pytest.mark.usefixtures("quick_builds")
IDLE = Path(__file__).parents[1] / "models" / "idle.py"


def logs_of(model, trials):
    """What the trials return under CPython, untouched."""
    found = []
    with prepared_job(model, {}, None, 0, Limits()).in_python() as python:
        python.on_result = found.append
        for trial in range(trials):
            python.run(0, trial, trial + 1)
    return found


def once(log, **options):
    return timeline(lambda: log, trials=1, engine="python", **options)


def test_a_fixed_game_matches_its_closed_form():
    result = timeline(
        games.clockwork, wage=[10, 30], milestone="gold>=100", trials=40, engine="python"
    )
    for row, wage in zip(result.rows, (10, 30)):
        gold = [wage * day - 25 * (day // 5) for day in range(1, 21)]
        assert [each.percentile(50) for each in row.metrics["gold"]] == gold
        assert row.milestones["gold>=100"].time.mean == 1 + np.argmax(np.array(gold) >= 100)
        for level in range(3, 8):
            own = row.milestones[f"level>={level}"]
            assert (own.time.mean, own.step.mean, own.reached) == (3 * (level - 1), 3, 1)
        flows = row.flows["gold"]
        totals = flows.sources["wage"].mean, flows.sinks["rent"].mean, flows.net.mean
        assert totals == (20 * wage, 100, gold[-1])


def test_milestones_follow_the_binomial():
    trials = 3000
    [row] = timeline(games.coin_flips, trials=trials).rows
    for heads in (1, 4, 8):
        days = {d: math.comb(d - 1, heads - 1) / 2**d for d in range(heads, 13)}
        share, own = sum(days.values()), row.milestones[f"level>={heads + 1}"]
        mean = sum(day * chance for day, chance in days.items()) / share
        assert own.reached == pytest.approx(share, abs=4 * math.sqrt(0.25 / trials))
        assert own.time.mean == pytest.approx(mean, abs=4 * own.time.sd / math.sqrt(own.time.count))


def test_events_at_uneven_times_match_the_logs():
    trials = 700  # More than one block, and than the pilot.
    logs, [row] = logs_of(games.events, trials), timeline(games.events, trials=trials).rows
    [lucky, *_] = (n for n, log in enumerate(logs) for it in log if "jackpot" in it.sources["gems"])
    assert lucky >= 100  # The pilot has not seen that source.
    for at in (0, 7, 50, len(row.times) - 1):
        before, time = row.times[at - 1] if at else 0, row.times[at]
        latest = [own[-1] for log in logs if (own := [it for it in log if it.hour <= time])]
        gold = row.metrics["wallet.gold"][at]
        assert gold.mean == pytest.approx(np.mean([each.wallet["gold"] for each in latest]))
        assert gold.count == len(latest)
        ranks = {
            rank: count / len(latest) for rank, count in Counter(it.rank for it in latest).items()
        }
        assert dict(row.metrics["rank"][at].distribution) == pytest.approx(ranks)
        loot = sum(
            it.sources["gold"]["loot"] for log in logs for it in log if before < it.hour <= time
        )
        assert row.metrics["sources.gold.loot"][at].mean == pytest.approx(loot / trials)
    hours = [own[0] for log in logs if (own := [it.hour for it in log if it.rank == "Master"])]
    master = row.milestones["rank=Master"]
    assert (master.reached, master.time.mean) == pytest.approx(
        (len(hours) / trials, np.mean(hours))
    )
    jackpots = sum(it.sources["gems"].get("jackpot", 0) for log in logs for it in log)
    assert row.flows["gems"].sources["jackpot"].mean == pytest.approx(jackpots / trials)
    assert row.flows["gold"].resource.stock == "wallet.gold"


def test_logs_of_unequal_length_cover_those_that_last():
    logs = [each["history"] for each in logs_of(games.race, 200)]
    result = timeline(games.race, trials=200, engine="python")
    [row] = result.rows
    assert result.x == "round" and len(row.times) == max(map(len, logs))
    for at, each in enumerate(row.metrics["history.scores.1"].series):
        scores = [log[at].scores[1] for log in logs if len(log) > at]
        assert (each.mean, each.applies) == pytest.approx((np.mean(scores), len(scores) / 200))
        assert each.percentile(90) == np.quantile(scores, 0.9, method="inverted_cdf")
    assert "winner" in row.metrics


def test_bots_are_overlaid_if_one_plays_and_seated_if_two_do():
    bots = {"bots": [games.first, games.last], "trials": 3, "engine": "python"}
    rows = timeline(games.savings, **bots).rows
    ends = {row.params["bots"]: row.metrics["gold"][7].mean for row in rows}
    assert ends == {"first": 10 * 2**8, "last": 18}
    [row] = timeline(games.race, **bots).rows
    assert row.metrics["history.scores.0"][1].mean == 4


@pytest.mark.slow
@pytest.mark.parametrize("model", [games.events, games.race, games.planted])
def test_engines_and_threads_give_the_same(model):
    ways = [{"engine": "python"}, {"engine": "native", "threads": 1}, {"threads": 3}]
    first, *rest = (timeline(model, trials=1100, **each).to_json() for each in ways)
    for each in rest:
        assert (each["rows"], each["findings"]) == (first["rows"], first["findings"])


@pytest.mark.parametrize("players", [4000, 9000])
def test_the_sketch_keeps_ranks_close_and_moments_exact(players):
    figures = np.random.default_rng(1).lognormal(size=(3, players))
    figures[1, ::3] = np.nan
    running = RunningSummary()
    for block in np.array_split(figures, 23, axis=1):
        running.add(block)
    found = running.summary()
    assert found.mean == pytest.approx(np.nanmean(figures, axis=1))
    assert found.sd == pytest.approx(np.nanstd(figures, axis=1, ddof=1))
    for percent in (10, 50, 90):
        first = figures[:, :4096]
        below = (first <= found.percentile(percent)[:, None]).sum(1) / (first > 0).sum(1)
        assert below == pytest.approx(percent / 100, abs=0.01)


def test_checkpoints_are_not_filled_in_and_skipped_levels_count():
    log = [{"day": day, "level": level} for day, level in [(1, 1), (7, 4), (30, 5)]]
    [row] = once(log).rows
    assert row.times.tolist() == [1, 7, 30]
    assert [each.time.mean for each in row.milestones.values()] == [7, 7, 7, 30]


def test_the_time_can_be_named_or_counted():
    log = [{"wave": 5 * n, "hour": n % 2, "hp": 9 - n} for n in range(1, 5)]
    assert once(log, x="wave").rows[0].times.tolist() == [5, 10, 15, 20]
    assert once({"hp": [3, 2, 1]}).rows[0].times.tolist() == [1, 2, 3]
    with pytest.raises(ModelError, match="hour, goes back at entry 2 of trial 0"):
        once(log)
    with pytest.raises(InputError, match="no field 'wav'"):
        once(log, x="wav")


@pytest.mark.parametrize(
    ("stock", "earned", "spent"),
    [
        ([3, 9, 8, 15], [5, 7, 2, 9], [2, 1, 3, 2]),
        ([0, 3, 9, 8], [5, 7, 2, 9], [2, 1, 3, 2]),  # The stock before the day's flows.
        ([3, 9, 8, 15], [5, 12, 14, 23], [2, 3, 6, 8]),  # Running totals.
        ([3, 9, 8, 15], [5, 7, 2, 9], [-2, -1, -3, -2]),
        ([3, None, 8, 15], [5, 7, 2, 9], [2, 1, 3, 2]),
    ],
)
def test_books_that_are_kept_another_way_add_up(stock, earned, spent):
    log = [
        {"day": day, "mana": 7 * day, "shells": own, "sources": {"a": a}, "sinks": {"b": b}}
        for day, (own, a, b) in enumerate(zip(stock, earned, spent))
    ]
    result = once(log)
    assert result.rows[0].flows["shells"].net.mean == 15 and not result.findings


def test_a_log_of_level_ups_counts_its_first():
    [row] = once([{"hour": 2, "level": 2}, {"hour": 7, "level": 3}]).rows
    assert [(it.value, it.time.mean) for it in row.milestones.values()] == [(2, 2), (3, 7)]
    assert row.milestones["level>=3"].step.mean == 5


def test_one_record_that_is_appended_again_gets_a_warning():
    assert "same_entries" in [each.kind for each in once([{"day": 5, "gold": 9}] * 5).notes]


def test_a_misspelt_rank_gets_a_warning():
    result = once([{"day": 1, "rank": "Gold"}], milestone="rank=Gld")
    assert any("never 'Gld'" in each and "Gold" in each for each in result.notes)


def test_what_cannot_be_followed_is_refused():
    with pytest.raises(InputError, match="returns no log"):
        once({"win": True})
    with pytest.raises(InputError, match="no entry of the log has a field 'glod'"):
        once(games.clockwork(), milestone="glod>=1")
    with pytest.raises(InputError, match="room for 12"):
        timeline(games.clockwork, days=range(1, 30))
    with pytest.raises(ModelError, match="cannot be averaged"):
        once([{"day": 1, "gold": math.inf}])


def test_it_is_written_as_json_tables_and_a_page(tmp_path):
    name = "=1+1<b>"
    log = [
        {"day": d, "level": d, "gold": 3.0**d, "sources": {name: 2 * 3.0 ** (d - 1)}}
        for d in range(9)
    ]
    result = once(log)
    [row] = json.loads(json.dumps(result.to_json(), allow_nan=False))["rows"]
    assert row["milestones"]["level>=3"]["mean"] == 3
    assert row["flows"]["gold"]["sources"][name] == pytest.approx(3**8 - 1 / 3)
    result.save_table(tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert [float(each["gold 50%"]) for each in csv.DictReader(file)] == [
            3**d for d in range(9)
        ]
    result.save_table(tmp_path / "t.xlsx")
    reason = openpyxl.load_workbook(tmp_path / "t.xlsx")["Flows"]["C2"]
    assert (reason.value, reason.data_type) == (name, "s")
    assert "gold (log scale)" in str(result.chart("gold").to_dict())
    assert "log scale" not in str(result.chart("level").to_dict())


@pytest.mark.slow
@pytest.mark.parametrize("model", [games.events, games.race, games.savings, games.planted])
def test_every_shape_can_be_drawn(model, tmp_path):
    result = timeline(model, trials=50, engine="python")
    result.save_chart(tmp_path / "t.svg")
    assert f"by {result.x}" in (tmp_path / "t.svg").read_text(encoding="utf-8")
    assert "Findings" in result._repr_html_()


@pytest.mark.slow
def test_the_idle_game():
    result = timeline(f"{IDLE}:diary", kind="casual,regular,whale")
    own = runpy.run_path(str(IDLE))
    random.seed(1)
    for row, kind in zip(result.rows, own["Kind"]):
        days = ([it["day"] for it in own["diary"](kind) if it["level"] >= 10] for _ in range(300))
        plain, time = [each[0] for each in days if each], row.milestones["level>=10"].time
        assert time.mean == pytest.approx(
            np.mean(plain), abs=4 * time.sd * math.sqrt(1 / 300 + 1 / 2000)
        )
    [inflation] = [each for each in result.findings if each["kind"] == "inflation"]
    assert inflation["params"] == {"kind": "WHALE"} and 20 <= inflation["time"] <= 22


@pytest.mark.slow
def test_memory_follows_the_days_and_not_the_players():
    def peak(trials, days):
        tracemalloc.start()
        timeline(games.coin_flips, days=days, trials=trials, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(100, 10)
    usual = peak(33_000, 50)
    assert peak(80_000, 50) < 1.2 * usual
    assert peak(33_000, 150) < 3.6 * usual
