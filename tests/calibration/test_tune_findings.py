"""How often tune advises in vain, or gives a wrong interval. Add -s to see the counts."""

import math
from itertools import product
from pathlib import Path

import pytest

from oddsmith import tune

pytestmark = pytest.mark.slow

RESPONSES = Path(__file__).parent / "responses.py"
MODELS = [
    ("coin", "value"),
    ("stirred_coin", "value"),
    ("damage", "value"),
    ("drop", "value[rare]"),
]
TRIALS = 2000


def tunings(repeats, level, slope, wanted):
    for seed, ((model, name), _) in enumerate(product(MODELS, range(repeats))):
        options = {"target": {name: wanted}, "trials": TRIALS, "seed": seed, "threads": 1}
        result = tune(f"{RESPONSES}:{model}", x="0..1", level=level, slope=slope, **options)
        yield result, result[name].ci95


def at_most(rate, count):
    return rate * count + 3 * math.sqrt(count * rate * (1 - rate))


def test_no_value_is_advised_on_a_flat_response():
    # The target is near enough that some setting meets it by luck.
    results = [result for result, _ in tunings(10, level=0.3, slope=0.0, wanted=0.32)]
    advised = sum(not each.no_effect for each in results)
    reached = sum(each.reached for each in results)
    print(f"Of {len(results)} flat responses: {advised} with advice, {reached} called reached")
    assert advised <= at_most(0.05, len(results))
    assert reached <= at_most(0.05, len(results))


def test_the_interval_holds_the_mean_at_the_advised_setting():
    count = missed = idle = 0
    for result, (low, high) in tunings(50, level=0.1, slope=0.4, wanted=0.32):
        count += 1
        missed += not low <= 0.1 + 0.4 * result.params["x"] <= high
        idle += bool(result.no_effect)
        assert result.reached == (low <= 0.32 <= high)
    print(f"Of {count} intervals: {count - missed} hold the mean. {idle} real effects were denied")
    assert missed <= at_most(0.05, count)
    assert not idle
