"""The running statistics, against NumPy and SciPy on all the values at once."""

import numpy as np
import pytest
from scipy import stats

from oddsmith.engines.cpython.flatten import Recorder
from oddsmith.engines.metrics.intervals import student, wilson
from oddsmith.engines.sample.tally import Tally, tally_of
from oddsmith.engines.sample.totals import MOST_VALUES, Totals


def tallied(results):
    recorder = Recorder()
    for result in results:
        recorder.add_result(result)
        recorder.end_trial()
    return tally_of(recorder.take(), recorder.labels, 0)


def totals_of(results, block=1000, chunk=1000):
    totals = Totals()
    for start in range(0, len(results), block):
        tally, rest = Tally(), results[start : start + block]
        for offset in range(0, len(rest), chunk):
            tally.include(tallied(rest[offset : offset + chunk]))
        totals.add(tally)
    return totals


LAWS = {
    "die": lambda rng, n: rng.integers(1, 7, n),
    "wide integers": lambda rng, n: rng.integers(-(10**9), 10**9, n),
    "normal": lambda rng, n: rng.normal(0, 1, n),
    "far from zero": lambda rng, n: rng.normal(1e9, 1, n),
    "long tail": lambda rng, n: rng.lognormal(0, 3, n),
    "mostly zero": lambda rng, n: rng.random(n) * (rng.random(n) < 0.3),
}


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_moments_percentiles_and_interval(law):
    values = law(np.random.default_rng(1), 30_000)
    metric = totals_of(values.tolist()).metrics()["value"]
    assert metric.mean == pytest.approx(values.mean(), rel=1e-12)
    assert metric.sd == pytest.approx(values.std(ddof=1), rel=1e-7)
    assert metric.ci95 == pytest.approx(
        stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values)), rel=1e-9
    )
    assert len(metric.distribution) <= MOST_VALUES
    assert sum(chance for _, chance in metric.distribution) == pytest.approx(1)
    assert (metric.percentile(0), metric.percentile(100)) == (values.min(), values.max())
    for percent in (1, 5, 50, 75, 99):
        around = [percent - 0.2, percent + 0.2] if metric.binned else [percent] * 2
        low, high = np.percentile(values, around, method="inverted_cdf")
        assert low <= metric.percentile(percent) <= high


def test_how_a_block_is_shared_out_changes_no_bit():
    rng = np.random.default_rng(2)
    results = [
        {"x": x, "y": int(9 * x) if x < 0.5 else x, "z": [x] * int(4 * x), "w": "ab"[x < 0.2]}
        for x in rng.random(6000).tolist()
    ]
    assert totals_of(results, chunk=37).metrics() == totals_of(results).metrics()


def test_many_names_and_long_series_keep_their_places():
    results = [
        {f"k{trial % 50}": trial % 50, "log": list(range(trial * 7 % 400))} for trial in range(200)
    ]
    metrics = totals_of(results).metrics()
    assert [metrics[f"k{n}"].mean for n in range(50)] == list(range(50))
    for index, metric in enumerate(metrics["log"].series):
        reached = sum(len(result["log"]) > index for result in results)
        assert (metric.mean, metric.applies) == (index, reached / 200)


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (10, 10), (1, 100_000)])
def test_wilson(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(hits / count, count) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("count", [*range(2, 14), 30, 1000])
def test_student(count):
    assert student(0, count**0.5, count)[1] == pytest.approx(stats.t.ppf(0.975, count - 1), 2e-5)


def test_no_hits_claims_no_certainty():
    assert totals_of([False] * 1000).metrics()["value"].ci95 == (0, pytest.approx(0.003827, 1e-3))


def test_no_gold_is_not_taken_for_a_chance():
    totals = totals_of([0] * 1000)
    assert (totals.metrics()["value"].ci95, totals.always_zero()) == ((0, 0), ["value"])


def test_a_constant_has_no_rounding_error():
    metric = totals_of([0.1] * 3333).metrics()["value"]
    assert (metric.mean, metric.sd, metric.ci95) == (0.1, 0, (0.1, 0.1))


def test_none_does_not_apply_but_a_winner_of_none_is_a_draw():
    metrics = totals_of([{"pay": v, "winner": v} for v in (0, 1, 1, None)]).metrics()
    assert (metrics["pay"].mean, metrics["pay"].applies) == (2 / 3, 0.75)
    assert metrics["winner"].distribution == [(0, 0.25), (1, 0.5), (None, 0.25)]
    assert metrics["winner"].applies == 1


@pytest.mark.parametrize(
    ("results", "note"),
    [
        ([{"a": 1}, {"a": 1, "b": 2}], "do not return b"),
        ([None], "no trial returned a value"),
        ([2**60 + 1], "rounded"),
        ([1, 2] * 500 + [10**6], "A few extreme trials"),
    ],
)
def test_what_could_mislead_gets_a_note(results, note):
    (found,) = totals_of(results).notes()
    assert note in found
