import math

import pytest
from long_run import carrying
from pacing import slow_after
from scripts import ENGINES, figures, write_model

from oddsmith import InputError, ModelError, replay, simulate, sweep, tune
from oddsmith.engines.chains import chain_of
from oddsmith.engines.metrics.intervals import Z
from oddsmith.engines.sample import worker
from oddsmith.studies.figures import Figures

pytestmark = pytest.mark.usefixtures("quick_builds")
FILE = carrying.__file__


def assert_near(metric, truth):
    low, high = metric.ci95
    assert abs(metric.mean - truth) < 4 * (high - low) / (2 * Z)


def test_chains_cover_the_trials_without_gaps():
    start = 0
    while start < 2_000_000:
        chain = chain_of(start)
        assert chain.start == start and chain_of(chain[-1]) == chain
        start = chain.stop


def test_pity_gives_the_long_run_rate():
    result = simulate(carrying.pity, keep_state=True)
    assert_near(result["value"], carrying.PITY_RATE)
    assert result.trials == 100_000 and not result.notes
    assert "long run" in repr(result)


def test_reset_state_gets_a_warning_that_names_it():
    (note,) = simulate(carrying.pity, trials=100).notes
    assert note.startswith("Warning:") and "misses" in note and "--keep-state" in note


@pytest.mark.parametrize("model", slow_after(1, ["pairs", "weather", "dealer", "pity"]))
def test_engines_and_threads_agree(model):
    options = {"keep_state": True, "trials": 700, "define": {"luck": "random.random()"}}
    natively = simulate(f"{FILE}:{model}", engine="native", threads=3, **options)
    in_python = simulate(f"{FILE}:{model}", engine="python", threads=2, **options)
    assert figures(natively) == figures(in_python)


def test_a_replay_shows_one_pass_of_the_run(tmp_path, capsys):
    source = """
        import random
        total = 0
        def model():
            global total
            total += random.randint(1, 6)
            print("now", total)
            return total
    """
    path = write_model(tmp_path, source)
    story = replay(path, 130, keep_state=True)
    assert len(story.draws) == 1 and capsys.readouterr().out == f"now {story.result}\n"
    before, after = (simulate(path, keep_state=True, trials=n)["value"].mean for n in (130, 131))
    assert round(131 * after - 130 * before) == int(story.result)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_failure_in_the_warm_up_says_so(tmp_path, engine):
    path = write_model(tmp_path, "deck = list(range(52))\ndef model(): return deck.pop()")
    with pytest.raises(ModelError, match=r"(?s)pass 53 of its warm-up raised IndexError.*keep_s"):
        simulate(path, keep_state=True, engine=engine)


@pytest.mark.parametrize("chance", [0.4, 0.5])
def test_a_bankroll_is_said_not_to_settle(chance):
    (note,) = simulate(carrying.betting, chance=chance, keep_state=True).notes
    assert note.startswith("Warning: the long run has not settled for bankroll.")


def test_bots_are_refused():
    with pytest.raises(InputError, match="Bots cannot play a long run"):
        simulate(carrying.pity, keep_state=True, bots="search")


def test_one_chain_claims_no_precision():
    result = simulate(carrying.weather, keep_state=True, trials=100)
    low, high = result["rain"].ci95
    assert high - low > 0.75 and result["inches"].ci95 is None


def test_a_sweep_keeps_its_saved_points_apart():
    model, chances = f"{FILE}:pity", [0.02, 0.03]
    reset = sweep(model, chance=chances)
    kept = sweep(model, chance=chances, keep_state=True)
    assert_near(reset.rows[0].metrics["value"], 0.02)
    alone = simulate(model, keep_state=True, trials=10_000)
    assert kept.rows[0].metrics["value"].ci95 == alone["value"].ci95
    assert "long run" in repr(kept)


@pytest.mark.slow
def test_tuning_a_long_run():
    result = tune(carrying.weather, starts="0.01..0.09", target={"rain": 0.5}, keep_state=True)
    assert_near(result.metrics["rain"], result.params["starts"] / (result.params["starts"] + 0.03))
    assert result.reached


@pytest.mark.slow
def test_precision_allows_for_the_dependence():
    result = simulate(carrying.weather, keep_state=True, precision=0.005)
    # A two-state chain's variance is that of independent trials, times (2 - a - b) / (a + b).
    needed = (Z * 2.5 / 0.005) ** 2 * 0.25 * 0.75 * 49
    assert needed / 2 < result.trials < 2 * needed
    assert_near(result["rain"], 0.25)


@pytest.mark.slow
def test_a_spawned_worker_keeps_state(monkeypatch):
    monkeypatch.setattr(worker, "START_METHOD", "spawn")
    runs = [
        simulate(f"{FILE}:pity", keep_state=True, trials=500, engine=engine, threads=1)
        for engine in ENGINES
    ]
    assert figures(runs[0]) == figures(runs[1])


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_the_time_limit_is_for_a_pass(tmp_path, engine):
    source = """
        import random
        passes = 0
        def model(work=1, hangs_at=-1):
            global passes
            passes += 1
            while passes == hangs_at:
                random.random()
            return sum(random.random() < 0.5 for _ in range(work))
    """
    path, work = write_model(tmp_path, source), 500_000 if engine == "native" else 500
    options = {"keep_state": True, "engine": engine, "max_seconds": 0.2, "trials": 2}
    assert simulate(path, work=work, **options).trials == 2
    with pytest.raises(ModelError, match="Trial 0 was still running"):
        simulate(path, hangs_at=500, **options)


@pytest.mark.slow
@pytest.mark.parametrize("body", ["len([luck] * 5000) + luck", "luck * 2**61 * 2**61 % 7"])
def test_chains_with_much_garbage_or_huge_numbers(tmp_path, body):
    source = f"""
        import random
        luck = 0
        def model():
            global luck
            luck = (luck + random.randint(0, 1)) % 5
            return {body}
    """
    path = write_model(tmp_path, source)
    runs = [simulate(path, keep_state=True, trials=300, engine=e) for e in ("auto", "python")]
    assert figures(runs[0]) == figures(runs[1])
    assert runs[0].engine == ("python" if "2**61" in body else "native")


@pytest.mark.slow
def test_a_sweeps_gap_covers_the_truth():
    seeds, covered = 100, 0
    for seed in range(seeds):
        found = sweep(carrying.weather, starts=[0.01, 0.012], keep_state=True, seed=seed)
        gap = Figures(found.rows).named("rain").gap(0, 1)
        covered += abs(gap.size - (0.012 / 0.042 - 0.25)) <= gap.margin
    assert covered / seeds > 0.95 - 3 * math.sqrt(0.95 * 0.05 / seeds)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "metric", "truth"),
    [
        (carrying.pity, "value", carrying.PITY_RATE),
        (carrying.weather, "rain", 0.25),
        (carrying.dealer, "deals", 1 / 8),
        (carrying.pairs, "pair", 3 / 15),
    ],
)
def test_intervals_cover_the_truth(model, metric, truth):
    seeds = 100
    runs = [simulate(model, keep_state=True, trials=10_000, seed=seed) for seed in range(seeds)]
    covered = sum(run[metric].ci95[0] <= truth <= run[metric].ci95[1] for run in runs)
    assert covered / seeds > 0.95 - 3 * math.sqrt(0.95 * 0.05 / seeds)
    assert not any("settled" in note for run in runs for note in run.notes)
