import itertools
import math
import shutil
from functools import cache
from pathlib import Path

import pytest
from bots import exploiting, lessons, parlour

from oddsmith import choose, simulate, sweep
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots import policies
from oddsmith.engines.bots.game_runner import GameRunner
from oddsmith.engines.bots.lineup import built_in
from oddsmith.errors import InputError, ModelError

GAMES = Path(__file__).with_name("parlour.py")
GEMS = f"{GAMES.parents[1]}/models/gems.py:gems"
QUICK = "learned(budget=100000)"


@cache
def runner_of(name, bots, **params):
    job = prepared_job(getattr(parlour, name), params, None, 3, Limits(), bots)
    return GameRunner(job, job.model.bots, "native", 1, 1000), job.model.bots


def noise(games):
    return 4 * math.sqrt(0.25 / games)


@pytest.mark.slow
def test_it_nears_best_play_in_pig_from_the_variables_alone():
    runner, lineup = runner_of("PIG", ("learned(budget=500000)", parlour.best_pig), goal=30)
    won = runner.play(lineup, range(40_000)).winners[:, 0].mean()
    assert won == pytest.approx(parlour.PIG_OPENER_WINS - 0.01, abs=0.01 + noise(40_000))
    assert runner.learning(lineup[0]).warning is None
    assert runner.seconds["train"] > 0


def test_a_best_response_gains_little_on_it_at_poker():
    runner, (bot,) = runner_of("kuhn", "learned(budget=500000)")
    rules = list(itertools.permutations([1, 2, 3], 2)), parlour.kuhn_options, parlour.kuhn_payoff
    for seat, against_random in (0, -5 / 12), (1, 1 / 2):
        assert exploiting.guaranteed({}, seat, *rules) == pytest.approx(against_random)
        counts = exploiting.counted_policy(runner, bot, seat, 40_000, [1, 2, 3])
        worst = exploiting.guaranteed(counts, seat, *rules)
        assert worst == pytest.approx(-1 / 18, abs=0.02 + noise(40_000))


@pytest.mark.slow
def test_partners_agree_on_a_code_and_each_view_is_its_own():
    runner, (bot,) = runner_of("signals", "learned(budget=400000)")
    assert runner.play([bot], range(1000)).winners.all()
    assert runner.learning(bot).views == 10


def test_a_view_that_never_repeats_is_played_by_its_parts():
    found = simulate(parlour.haystack, bots=QUICK, trials=1000)
    assert found["right"].mean > 0.99


@pytest.mark.slow
def test_a_sweep_trains_each_setting_once_and_alike_on_any_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    grid = {"purse": [0.0, -500.0], "learned.budget": [80_000, 80_001], "learned.seed": [1, 2]}

    def swept(threads):
        game = f"{GAMES}:roshambo"
        found = sweep(game, bots="learned", unit=0.001, trials=10_000, threads=threads, **grid)
        shutil.rmtree(next(tmp_path.glob("sweeps*")))  # Or no game would be played again.
        files = {each: each.stat().st_ino for each in (tmp_path / "learned").iterdir()}
        return found.to_json()["rows"], files

    rows, files = swept(1)
    assert len(files) == 8
    for row in rows:  # The payoffs' unit and origin make no difference to the equilibrium.
        shares = dict(row["metrics"]["hand"]["distribution"])
        wanted = {"rock": 1 / 4, "paper": 1 / 2, "scissors": 1 / 4}
        assert shares == pytest.approx(wanted, abs=0.04 + noise(10_000))
    damaged, _ = files.popitem()
    damaged.write_bytes(b"damaged")
    rows_again, files_again = swept(2)
    assert rows_again == rows
    assert files.items() < files_again.items() and damaged.read_bytes() != b"damaged"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["commonest", "leader", "bargain", "shopping", "shortest_column"])
def test_it_relates_an_option_to_the_state(name):
    """At random, each is right about half of the time or less."""
    found = simulate(getattr(lessons, name), bots="learned(budget=400000)", trials=2000)
    assert found["right"].mean > 0.9


@pytest.mark.slow
def test_a_training_is_the_same_on_any_number_of_threads(tmp_path, monkeypatch):
    def saved(threads):
        monkeypatch.setattr(policies, "load", lambda key: None)
        file = tmp_path / f"{threads}.training"
        params = {"goal": 5, "learned.save": str(file)}
        simulate(GEMS, bots="learned(budget=60000)", trials=1, threads=threads, **params)
        return file.read_bytes()

    assert saved(1) == saved(3)


@pytest.mark.slow
def test_it_goes_on_from_a_saved_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def right(bot):
        found = sweep(f"{GAMES.with_name('lessons.py')}:bargain", rate=[2], bots=bot, trials=4000)
        return found.to_json()["rows"][0]["metrics"]["right"]["mean"]

    def save(rate):
        simulate(lessons.bargain, rate=rate, bots="learned(budget=400000, save=base)", trials=1)

    save(1)
    further = right("learned(budget=4000, start=base)")
    assert further > right("learned(budget=4000)") + 2 * noise(4000)
    save(-1)  # Neither the training nor the sweep's point may now come from a cache.
    assert right("learned(budget=4000, start=base)") < further - 2 * noise(4000)


@pytest.mark.slow
def test_a_file_that_is_not_a_training_is_neither_read_nor_written_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def refused(given, message):
        with pytest.raises(InputError, match=message):
            simulate(parlour.signals, bots=f"learned(budget=1000, {given})", trials=1)

    Path("notes").write_text("mine")
    refused("start=notes", "notes is not a training")
    refused("save=notes", "would write over notes")
    assert Path("notes").read_text() == "mine"
    simulate(parlour.signals, bots="learned(budget=1000, save=base)", trials=1)
    refused("start=base, save=base", "could not be repeated")
    Path("base").write_bytes(Path("base").read_bytes()[:-1])
    refused("start=base", "damaged")


def test_files_are_checked_before_any_training():
    with pytest.raises(InputError, match="there is no file nowhere"):
        built_in("learned", start="nowhere")
    with pytest.raises(InputError, match="one for each point"):
        sweep(f"{GAMES}:signals", words=[2, 3], bots="learned(save=code)")


def test_a_budget_is_checked():
    with pytest.raises(InputError, match=r"learned\.budget must be a whole number"):
        built_in("learned", budget=0)


@pytest.mark.usefixtures("quick_builds")
def test_training_is_timed_apart_and_its_failures_offer_no_replay():
    def brittle(sides=1):
        return {"winner": choose([0, 1], sees=None) // sides}

    assert simulate(brittle, bots=QUICK, trials=5).seconds["train"] > 0
    with pytest.raises(ModelError, match=r"ZeroDivisionError in a game .* train itself") as failed:
        simulate(brittle, sides=0, bots=QUICK, trials=5)
    assert "--replay" not in str(failed.value)
