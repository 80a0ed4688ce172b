"""The exact engine, called directly, and what it should agree with."""

from collections import defaultdict
from fractions import Fraction

import pytest
from programs import outcomes

from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.exact.engine import answer
from oddsmith.engines.metrics.results import Series


def solved(model, params=None, limits=None, **question):
    job = prepared_job(model, params or {}, None, 0, limits or Limits())
    return answer(job, Question(**question))


def best(model, params=None, goal="value", **question):
    found = solved(model, params, goal=goal, **question)
    return found.metrics[goal].mean


def enumerated(source):
    """For each metric and index, each value's exact chance."""
    found = defaultdict(lambda: defaultdict(Fraction))
    for result, chance in outcomes(source):
        if isinstance(result, tuple):
            result = {str(position): each for position, each in enumerate(result)}
        for name, held in (result if isinstance(result, dict) else {"value": result}).items():
            is_series = isinstance(held, list | tuple)
            for index, value in enumerate(held) if is_series else [(None, held)]:
                if value is not None:
                    found[name, index][value] += chance
    return found


def assert_matches_brute_force(path, fractions=True):
    found = solved(f"{path}:model", fractions=fractions)
    metrics = {
        (name, index): metric
        for name, each in found.metrics.items()
        for index, metric in (
            enumerate(each.series) if isinstance(each, Series) else [(None, each)]
        )
        if metric.applies
    }
    expected = enumerated(path.read_text())
    assert metrics.keys() == expected.keys()
    for name, chances in expected.items():
        metric, applies = metrics[name], sum(chances.values())
        assert metric.applies == pytest.approx(applies, abs=1e-12), name
        shares = {value: float(chance / applies) for value, chance in chances.items()}
        assert dict(metric.distribution) == pytest.approx(shares, abs=1e-12), name
        if metric.mean is not None:
            mean = sum(Fraction(value) * chance for value, chance in chances.items()) / applies
            spread = (
                sum((Fraction(value) - mean) ** 2 * p for value, p in chances.items()) / applies
            )
            assert abs(Fraction(metric.mean) - mean) <= found.error_bound, name
            assert metric.sd == pytest.approx(float(spread) ** 0.5, rel=1e-9, abs=1e-9), name
            if fractions and all(isinstance(value, int) for value in chances):
                assert Fraction(metric.fraction) == mean, name
    return found
