import random
from enum import Enum

import numpy as np
import pytest
from scripts import ENGINES, write_model

from oddsmith import InputError, ModelError, choose, simulate, sweep
from oddsmith.analyses.shared.studying import prepared_study

pytestmark = pytest.mark.usefixtures("quick_builds")


def ragged(bias=0.5):
    log = []
    while random.random() < bias:
        log.append(random.random())
    return {"log": log, "last": log[-1] if log else None, "mixed": log[0] if log else 1}


def evaluated(model, name, values, trials, first_trial=0, **options):
    with prepared_study(model, {name: values}, **options).evaluator() as evaluator:
        return evaluator.evaluate([{name: each} for each in values], trials, first_trial)


def test_threads_and_engines_agree_to_the_bit():
    ways = [{"threads": 1}, {"threads": 5}, {"engine": "python", "threads": 2}]
    first, *others = (evaluated(ragged, "bias", [0.3, 0.6], 3000, 10**9, **way) for way in ways)
    for points in others:
        assert points == first
        for one, other in zip(points, first):
            assert one.batches.keys() == other.batches.keys()
            assert all((sums == other.batches[name]).all() for name, sums in one.batches.items())


def test_a_batch_holds_its_own_trials():
    (whole,) = evaluated(ragged, "bias", [0.5], 3200)
    (fifth,) = evaluated(ragged, "bias", [0.5], 100, 500)
    for name in ("last", "mixed"):
        metric = fifth.metrics[name]
        expected = metric.mean * metric.count, metric.count
        assert np.allclose(whole.batches[name, 0][:, 5], expected, rtol=1e-12)


def test_a_point_has_the_trials_of_a_run():
    point = sweep(ragged, bias=[0.3, 0.6], trials=5000, seed=3).rows[1]
    alone = simulate(ragged, bias=0.6, trials=5000, seed=3)["last"]
    assert point.metrics["last"].count == alone.count
    assert point.metrics["last"].mean == pytest.approx(alone.mean, rel=1e-12)


def fragile(sides=6):
    while sides == 3:
        pass
    return 12 // sides + random.randint(0, 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_failing_point_is_marked_and_the_rest_go_on(engine):
    rows = sweep(fragile, sides=range(6), trials=200, engine=engine, max_seconds=0.3).rows
    assert [row.error is None for row in rows] == [False, True, True, False, True, True]
    assert "ZeroDivisionError" in rows[0].error
    assert "still running after 0.3 s" in rows[3].error
    assert rows[4].metrics["value"].extremes == (3, 4)


def test_each_failing_point_has_its_own_error_and_the_state_as_loaded(tmp_path):
    source = """
        SEEN = []

        def game(level=0, mode="easy"):
            SEEN.append(level)
            if level % 3:
                raise ValueError(f"{mode} {level} after {len(SEEN)}")
            return level
        """
    grid = {"level": range(6), "mode": ["easy", "hard"]}
    rows = sweep(write_model(tmp_path, source), grid, trials=5, engine="native", threads=1).rows
    assert sum(row.error is None for row in rows) == 4
    for row in rows:
        assert not row.error or "{mode} {level} after 1".format(**row.params) in row.error


def test_exact_points_fail_alone_too():
    rows = sweep(fragile, sides=[0, 4], exact=True).rows
    assert "ZeroDivisionError" in rows[0].error
    assert rows[1].metrics["value"].mean == pytest.approx(3.5)
    with pytest.raises(ModelError, match=r"Every point failed\. At sides=0"):
        sweep(fragile, sides=[0], trials=10)


def gamble(sure=3):
    return sure if choose([True, False]) else random.randint(1, 6)


@pytest.mark.parametrize("options", [{}, {"engine": "python"}, {"exact": True}])
def test_a_model_that_chooses_needs_players(options):
    with pytest.raises(InputError, match="has a choice"):
        sweep(gamble, sure=[3, 4], **options)


def test_players_are_bots_or_best():
    assert "random bots" in repr(sweep(gamble, sure=[3, 4], bots="random", trials=100))
    rows = sweep(gamble, sure=[3, 4], exact=True, maximize="value").rows
    assert [row.metrics["value"].mean for row in rows] == pytest.approx([3.5, 4])


class Size(Enum):
    SMALL = 1
    LARGE = 2


def echo(given=None):
    if callable(given):
        return given()
    return given.value if isinstance(given, Size) else given


def test_values_of_any_type():
    values = [1, 2.5, 10**30, Size.LARGE, lambda: 7, lambda: 8]
    rows = sweep(echo, given=values, trials=10).rows
    assert [row.metrics["value"].mean for row in rows] == [1, 2.5, 1e30, 2, 7, 8]


@pytest.mark.parametrize(
    "options", [{"trials": 9}, {"trials": 9, "engine": "python"}, {"exact": True}]
)
def test_a_cell_varies_with_all_that_is_made_from_it(tmp_path, options):
    (tmp_path / "cards.csv").write_text("name,damage\nStrike,6\nBash,8\n")
    source = """
        from enum import Enum
        from oddsmith import table

        CARDS = table("cards.csv")
        TOTAL = sum(card.damage for card in CARDS)
        Mode = Enum("Mode", "EASY HARD")

        def game(mode=Mode.EASY, deck=CARDS * 2, strike=CARDS[0].damage, bash=CARDS[1].damage):
            return TOTAL * (10 if mode is Mode.HARD else 1) + 1000 * deck[2].damage + strike + bash
        """
    params = {"mode": "EASY,HARD", "cards.Strike.damage": "1..2", "bash": 8}
    model = write_model(tmp_path, source)
    rows = sweep(model, params, define={"total": "TOTAL"}, **options).rows
    assert [row.metrics["value"].mean for row in rows] == [1018, 2020, 1099, 2110]
    assert [row.metrics["total"].mean for row in rows] == [9, 10, 9, 10]
    # A value that is given stays, even if it happens to be the default of the first load.
    rows = sweep(model, {"cards.Strike.damage": "1..2", "strike": 1}, **options).rows
    assert [row.metrics["value"].mean for row in rows] == [1018, 2019]


def test_a_game_that_may_never_end_says_so():
    def trap(chance=0.5):
        stuck = random.random() < chance
        while stuck:
            stuck = random.randint(1, 6) > 0
        return 1

    result = sweep(trap, chance=[0.0, 0.25, 1.0], exact=True)
    assert "never ends" in result.rows[2].error
    assert any("may never end" in note and "1 of 3 points" in note for note in result.notes)
