import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest
from pacing import slow_after
from scripts import figures

from oddsmith import simulate, solve, sweep
from oddsmith.analyses.shared import checks, studying
from oddsmith.engines.load import load_model
from oddsmith.engines.metrics.families import in_natural_order
from oddsmith.engines.metrics.intervals import Z

pytestmark = pytest.mark.usefixtures("quick_builds")


@pytest.fixture(autouse=True)
def tallies(monkeypatch):
    """As the loader marks a script's tallies."""

    def load(*given):
        return replace(load_model(*given), pooled=frozenset({"blows"}), counts=frozenset({"hits"}))

    monkeypatch.setattr(checks, "load_model", load)
    monkeypatch.setattr(studying, "load_model", load)


def volley(size=1):
    """As many blows as a die shows less one, and each is that strong."""
    strength = random.randrange(4)
    return {"blows": [strength] * (strength * size)}


VOLLEY = Fraction(1 + 4 + 9, 1 + 2 + 3)
# The variance of one trial's pull on a ratio of two sums.
VOLLEY_VARIANCE = float(sum((n * (n - VOLLEY)) ** 2 for n in range(4)) / 4 / Fraction(6, 4) ** 2)


def rolls(sides=12):
    hits = {}
    for _ in range(2):
        face = random.randint(1, sides)
        hits[face] = hits.get(face, 0) + 1
    return {"hits": hits, "last": face}


def until_a_six():
    blows, throws = [], 1
    while random.randrange(6):
        throws += 1
    for _ in range(2):
        blows.append(random.randint(1, 4))
    return {"hits": {throws: 1}, "blows": blows}


@pytest.mark.parametrize("keep_state", [False, True])
def test_a_pooled_list_is_one_metric(keep_state):
    result = simulate(volley, size=20, trials=20_000, keep_state=keep_state)
    error, (low, high) = math.sqrt(VOLLEY_VARIANCE / 20_000), result["blows"].ci95
    assert abs(result["blows"].mean - VOLLEY) < 4 * error
    assert 0.6 < (high - low) / (2 * Z * error) < 1.6  # An sd from 30 blocks errs by 13%.
    assert abs(result["blows"].applies - 0.75) < 4 * math.sqrt(0.75 * 0.25 / 20_000)
    assert not result.notes


def test_a_pooled_list_may_be_long():
    assert simulate(volley, size=6000, trials=30)["blows"].extremes == (1, 3)


@pytest.mark.parametrize("model", slow_after(1, [volley, rolls]))
def test_engines_and_threads_agree(model):
    natively = simulate(model, trials=1500, engine="native", threads=3)
    assert figures(natively) == figures(simulate(model, trials=1500, engine="python", threads=1))


@pytest.mark.parametrize("keep_state", [False, True])
def test_a_missing_key_counts_as_zero(keep_state):
    result = simulate(rolls, sides=40, trials=500, keep_state=keep_state)
    assert list(result) == [*(f"hits.{face}" for face in range(1, 41)), "last"]
    assert sum(result[name].mean for name in list(result)[:-1]) == pytest.approx(2)
    assert all(result[name].applies == 1 for name in result)
    assert not result.notes


def test_natural_order():
    names = ["a", "hits.-3", "hits.-1", "hits.2", "hits.2.5", "hits.10", "hits.d4", "hits.d12", "b"]
    mixed = dict.fromkeys(["a", "hits.d12", "b", *reversed(names)])
    assert list(in_natural_order(mixed, {"hits"})) == names


def test_solved():
    blows = solve(volley, fractions=True)["blows"]
    assert (Fraction(blows.fraction), blows.applies) == (VOLLEY, 0.75)
    assert dict(blows.distribution) == pytest.approx({1: 1 / 6, 2: 2 / 6, 3: 3 / 6})
    found = solve(rolls, fractions=True)
    assert list(found) == [*(f"hits.{face}" for face in range(1, 13)), "last"]
    assert (found["hits.12"].fraction, found["hits.12"].applies) == ("1/6", 1)


@pytest.mark.slow
@pytest.mark.parametrize("keep_state", [False, True])
def test_solved_with_no_end_of_keys(keep_state):
    found = solve(until_a_six, keep_state=keep_state)
    assert abs(found["hits.3"].mean - 25 / 216) <= found.error_bound < 1e-9
    assert abs(found["blows"].mean - 2.5) <= found.error_bound


@pytest.mark.parametrize("exact", slow_after(1, [False, True]))
def test_a_sweep_has_every_key_at_every_point(exact):
    small, large = sweep(rolls, sides=[2, 4], exact=exact).rows
    assert list(small.metrics) == list(large.metrics)
    assert small.metrics["hits.4"].mean == 0 and small.metrics["hits.4"].applies == 1


@pytest.mark.slow
@pytest.mark.parametrize("keep_state", [False, True])
def test_a_sweeps_batches_add_up(keep_state):
    for found, name in [
        (sweep(rolls, sides=[20, 30], trials=600, keep_state=keep_state), "hits.7"),
        (sweep(volley, size=[1, 2], trials=600, keep_state=keep_state), "blows"),
    ]:
        sums, counts = found.rows[1].batches[name, 0].sum(axis=1)
        assert sums / counts == pytest.approx(found.rows[1].metrics[name].mean)
