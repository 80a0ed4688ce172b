import math
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith import InputError
from oddsmith.analyses.solve import text
from oddsmith.engines.exact.answers import Answer, Question
from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.report import wording
from oddsmith.report.metrics.sections import metric_blocks
from oddsmith.report.page import fragment_html
from oddsmith.report.terminal import as_text, metrics_table


@pytest.mark.parametrize(
    ("value", "error", "shown", "percent"),
    [
        (0.9529061011614, 1e-14, "0.952906101161", "95.2906101161%"),
        (0.9529061011614, 3e-6, "0.95291", "95.291%"),
        (0.25, 1e-15, "0.25", "25%"),
        (1 - 1e-13, 1e-15, "1.000000000000", "100.0000000000%"),
        (1.23456e-10, 1e-14, "1.235e-10", "1.235e-08%"),
        (1e-20, 1e-15, "0 ± 1e-15", "0% ± 1e-13%"),
    ],
)
def test_digits_follow_the_bound(value, error, shown, percent):
    assert (wording.bounded(value, error), wording.bounded(value, error, True)) == (shown, percent)


@settings(deadline=None, derandomize=True)
@given(st.floats(-1e18, 1e18).filter(lambda value: abs(value) > 1e-30), st.floats(0, 1e6))
def test_a_figure_is_never_off_by_more_than_its_last_digit(value, error):
    figure, _, margin = wording.bounded(value, error).replace(",", "").partition(" ± ")
    shown = Decimal(figure)
    allowed = Decimal(margin) if margin else Decimal(1).scaleb(shown.as_tuple().exponent)
    assert abs(shown - Decimal(value)) <= allowed * Decimal("1.01")


def test_a_bound_is_rounded_up():
    assert [wording.error_text(each) for each in (1.1e-13, 3e-5, 0.0)] == ["2e-13", "3e-05", "0"]


def tosses(listed):
    """Tosses of a coin up to the first head."""
    distribution = [(n, 0.5**n) for n in range(1, listed + 1)]
    return Metric("number", 2.0, math.sqrt(2), distribution, tail=0.5**listed, error_bound=0.0)


def test_a_percentile_that_the_tail_could_move_is_not_given():
    found = tosses(10).to_json()["percentiles"]
    assert found == {"0": None, "5": 1, "25": 1, "50": 1, "75": 2, "95": 5, "100": None}
    assert tosses(3).to_json()["percentiles"]["95"] is None
    rising = replace(tosses(10), extremes=(1, math.inf)).to_json()["percentiles"]
    assert (rising["0"], rising["100"]) == (1, None)
    with pytest.raises(InputError, match="Percentile 95 is not known"):
        tosses(3).percentile(95)


def test_a_large_tail_is_said():
    answer = Answer({"tosses": tosses(3)}, 2, 0.0, 0.0, None, [], {}, [])
    (verdict,) = text.screen(Question(), answer, [])
    assert "12.5% of the time, tosses lies beyond the values that are listed" in verdict.plain


@pytest.mark.parametrize("listed", [0, 1, 3, 30])
def test_a_metric_with_a_tail_is_drawn(listed):
    metrics = {"tosses": tosses(listed), "runs": Series([tosses(listed)] * 2)}
    page = fragment_html("Tosses", metric_blocks(metrics, {}))
    assert page.count("<img") == (2 if listed else 0)
    assert "1.41" in as_text(metrics_table(metrics, 80))
    assert wording.sentence("tosses", tosses(listed)).startswith("tosses averages 2.")
    assert ("nine times in ten" in wording.sentence("tosses", tosses(listed))) == (listed == 30)
