"""A time budget or Ctrl-C only chooses a size: the result is that of a run which asks for it."""

import itertools
import json
import random
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from oddsmith import InputError, ModelError, choose, phase, playtest, simulate, solve, sweep, tune
from oddsmith.analyses.shared import budget, checks, sizing
from oddsmith.cli.main import main
from oddsmith.compiler.contract import Limits
from oddsmith.engines.sample.cost import mean_cost
from oddsmith.progress import listening
from oddsmith.report import live

pytestmark = pytest.mark.usefixtures("quick_builds")


def rolls(count=3, need=4):
    total = 0
    for _ in range(count):
        total += random.randint(1, 6)
    return {"total": total, "hit": total >= need * count}


def walk(up=0.5, n=10):
    place = 1
    while 0 < place < n:
        place += 1 if random.random() < up else -1
    return {"escapes": place > 0}


def race(chores=0):
    scores = [0, 0]
    for seat in (0, 1, 0, 1):
        scores[seat] += random.randint(1, choose([2, 6], player=seat))
        for _ in range(chores):
            random.random()
    return {"winner": int(scores[1] > scores[0])}


def figures(result):
    found = result.to_json()
    found["notes"] = [
        each for each in found["notes"] if each.kind not in ("time_budget", "partial")
    ]
    return {k: v for k, v in found.items() if k not in ("seconds", "repeat", "partial", "reused")}


@contextmanager
def ctrl_c_when(is_due):
    def listen(now):
        if is_due(now):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped, listening(listen):
        yield stopped


@pytest.fixture
def slowing_clock(monkeypatch):
    """Each round seems to take a second, whatever the machine does."""
    now, next_size = SimpleNamespace(seconds=0), budget.Budget._next_size

    def after_a_second(*arguments):
        now.seconds += 1
        return next_size(*arguments)

    monkeypatch.setattr(budget, "clock", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(budget.Budget, "_next_size", after_a_second)
    return now


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(30, 30), ("30", 30), ("30s", 30), ("2m", 120), ("1.5 min", 90), ("1H", 3600), (".5s", 0.5)],
)
def test_times_are_read(text, seconds):
    assert budget.seconds_in(text) == seconds


@pytest.mark.parametrize("time", ["soon", "0s", "-3", "5 days", "nan", 0, True])
def test_bad_times_are_refused(time):
    with pytest.raises(InputError, match="time must be"):
        simulate(rolls, time=time)


def test_time_and_a_size_are_refused_together():
    with pytest.raises(InputError, match="either trials or time"):
        simulate(rolls, time=1, trials=10)


def test_a_models_own_time_is_still_set_by_keyword(tmp_path):
    (path := tmp_path / "clock.py").write_text("def clock(time=1):\n    return time\n")
    result = simulate(path, time=7, trials=5, engine="python")
    assert (result["value"].mean, dict(result.repeat)) == (7, {})
    result = simulate(path, {"time": 3}, time=0.01, engine="python")
    assert (result["value"].mean, result.repeat) == (3, {"trials": result.trials})


@pytest.mark.parametrize("options", [{}, {"keep_state": True}])
def test_a_timed_run_is_repeated_by_its_count(options):
    timed = simulate(rolls, time=0.15, threads=2, **options)
    assert f"--trials {timed.trials}." in timed.notes[-1]
    assert figures(timed) == figures(simulate(rolls, threads=1, **timed.repeat, **options))


def test_a_precision_that_time_cuts_short_is_partial():
    result = simulate(rolls, precision=2e-5, time=0.01)
    assert result.partial
    assert "not yet reached ±2e-05" in result.notes[0]


@pytest.mark.parametrize(
    ("analysis", "model", "options"),
    [
        (sweep, rolls, {"count": [2, 3]}),
        (tune, rolls, {"need": range(1, 7), "target": {"hit": 0.375}}),
        (phase, walk, {"up": (0.2, 0.8)}),
        pytest.param(playtest, race, {}, marks=pytest.mark.slow),
    ],
    ids=["sweep", "tune", "phase", "playtest"],
)
def test_a_timed_study_grows_and_is_repeated_by_its_flag(slowing_clock, analysis, model, options):
    timed = analysis(model, time=3.5, **options)
    assert slowing_clock.seconds == 2
    assert figures(timed) == figures(analysis(model, **timed.repeat, **options))


def test_a_round_that_overruns_is_dropped(slowing_clock):
    def stall(now):
        slowing_clock.seconds += 10 * (slowing_clock.seconds == 1)

    with listening(stall):
        result = sweep(rolls, count=[2, 3], time=4)
    assert (result.trials, result.partial, result.repeat) == (10, False, {"trials": 10})


@pytest.mark.slow
def test_exact_work_stops_when_the_time_is_up(slowing_clock):
    def tick(now):
        slowing_clock.seconds += 10 * bool(now.done)

    with listening(tick):
        swept = sweep(rolls, count=[1, 2, 3], exact=True, fresh=True, time=4)
        tuned = tune(rolls, count=range(1, 60), target={"total": 70}, exact=True, time=45)
    assert swept.partial
    assert swept.rows[0].metrics["total"].mean == pytest.approx(3.5)
    assert swept.rows[-1].metrics is None
    assert tuned.partial
    assert tuned["total"].mean == pytest.approx(3.5 * tuned.params["count"])


def test_a_solve_gives_up_when_the_time_is_up():
    with pytest.raises(ModelError, match="no exact answer within"):
        solve(walk, n=5_000_000, time=0.01)


def test_ctrl_c_gives_the_trials_so_far():
    with ctrl_c_when(lambda now: now.done > 5000) as stopped:
        simulate(rolls, trials=10**10, threads=2)
    partial = stopped.value.partial
    assert partial.to_json()["partial"]
    assert figures(partial) == figures(simulate(rolls, trials=partial.trials))


def test_ctrl_c_gives_a_long_tunes_first_look(monkeypatch):
    monkeypatch.setattr(sizing, "_SECONDS_FOR_A_LOOK", 0)
    rounds, options = [], {"need": range(1, 7), "target": {"hit": 0.375}}
    monkeypatch.setattr(live, "so_far", lambda words, is_milestone: rounds.append(words()))
    with ctrl_c_when(lambda _: rounds) as stopped:
        tune(rolls, trials=16_000, **options)
    assert rounds == ["on 1,000 trials. Use need=4."]
    assert stopped.value.partial.partial
    assert figures(stopped.value.partial) == figures(tune(rolls, trials=1000, **options))


def test_ctrl_c_in_a_playtest_gives_the_games_so_far():
    with ctrl_c_when(lambda now: now.done > 3000) as stopped:
        playtest(race, bots="random", games=20_000_000)
    partial = stopped.value.partial
    assert partial.seats == playtest(race, bots="random", games=partial.games).seats
    assert "It has not judged the seats" in partial.notes[0]
    assert "No flaw stands out" not in repr(partial)


def test_the_command_marks_a_partial_sweep_everywhere(monkeypatch, capsys, tmp_path):
    def command(*more):
        words = ["sweep", f"{__file__}:rolls", "count=1..200", "--fresh", "--threads", "1", *more]
        monkeypatch.setattr(sys, "argv", ["oddsmith", *words])
        reports = itertools.count()

        def interrupt(now):
            if now.done >= 20_000 and next(reports):
                raise KeyboardInterrupt

        with pytest.raises(SystemExit) as ended, listening(interrupt):
            main()
        assert ended.value.code == 130
        return capsys.readouterr().out

    monkeypatch.setattr(live, "SECONDS_BEFORE_NEWS", 0)
    out = command()
    assert out.startswith("So far: 1 of 200 points. At count=1, total averages 3.")
    assert "not run" in out
    assert "this result is partial" in out
    found = json.loads(command("--json", "--csv", str(table := tmp_path / "rows.csv")))
    assert found["partial"]
    assert "metrics" in found["rows"][0]
    assert "stopped before this point" in found["rows"][-1]["error"]
    assert "stopped before this point" in table.read_text()


def test_the_cost_follows_the_work_that_a_trial_does():
    jobs = [checks.prepared_job(rolls, {"count": n}, None, 0, Limits()) for n in (1000, 2000, 4000)]
    program = jobs[0].compiled()
    low, middle, high = (mean_cost([job], program) for job in jobs)
    assert high - middle == pytest.approx(2 * (middle - low), rel=0.01)
    assert low < middle


def test_a_heavy_model_gets_fewer_trials_on_any_thread_count(monkeypatch):
    monkeypatch.setattr(sizing, "_USUAL_SECONDS", 0.02)
    one, two = (sweep(rolls, count=[4000, 5000], threads=n, fresh=True) for n in (1, 2))
    assert figures(one) == figures(two)
    assert 10 < one.trials < 10_000
    assert one.notes[-1].kind == "fewer_trials"
    assert sweep(rolls, count=[1, 2]).trials == 10_000


@pytest.mark.slow
def test_a_heavy_game_gets_fewer_games_and_says_what_they_hide():
    light, heavy = (playtest(race, chores=n, bots="random", effort=0.01) for n in (0, 400_000))
    assert heavy.games < light.games
    assert "small_budget" in {each.kind for each in heavy.notes}
