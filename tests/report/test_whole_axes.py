"""An axis of whole numbers never labels a half as its neighbour."""

import re

import altair as alt
import pytest

from oddsmith.analyses.phase import charts as phase_charts
from oddsmith.analyses.playtest import charts as playtest_charts
from oddsmith.analyses.tune import charts as tuning_charts
from oddsmith.report.theme import to_svg
from oddsmith.studies.phase.sampling import Axis
from oddsmith.studies.playtest.evidence import Estimate
from oddsmith.studies.playtest.leads import Leads
from oddsmith.studies.tune.space import SearchAxis as TunedAxis

SHARE = Estimate(0.6, (0.5, 0.7))


def points(x, values):
    return alt.Chart({"values": [{"x": each} for each in values]}).mark_point().encode(x=x)


@pytest.mark.parametrize("last", [3, 4])
def test_a_short_axis_has_each_label_once(last):
    values, ticks = range(2, last + 1), phase_charts._ticks(Axis("n", 2, last, True))
    for chart in (
        playtest_charts._lead_chart(
            [("", Leads(dict.fromkeys(values, SHARE), 0.5, SHARE, None, None))]
        ),
        points(tuning_charts._across(TunedAxis("n", 2, last)), values),
        points(alt.X("x:Q", axis=ticks).scale(domain=[2, last]), values),
    ):
        assert re.findall(r">(\d+)</text>", to_svg(chart)) == list(map(str, values))
