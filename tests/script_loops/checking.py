"""What the tests of scripts share."""

import math

import pytest

D6 = "def d6():\n    return random.randint(1, 6)\n"


def assert_means(result, means):
    assert list(result) == list(means)
    for name, mean in means.items():
        metric = result[name]
        assert metric.mean == pytest.approx(
            mean, abs=4.5 * metric.sd / math.sqrt(metric.count) + 1e-9
        )


def warnings_of(result):
    return [each for each in result.notes if each.startswith("Warning")]
