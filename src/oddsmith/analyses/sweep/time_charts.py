"""A field of a log over time, with a line for each of a few points of a sweep."""

from typing import Any

import altair as alt

from oddsmith.analyses.sweep.charts import some, titled
from oddsmith.analyses.sweep.text import setting
from oddsmith.engines.metrics.results import Series, well_known
from oddsmith.report.metrics.charts import chart_of, time_channel
from oddsmith.report.theme import Chart, colours_for
from oddsmith.studies.swept import SweepData

_MOST_LINES, _MOST_TIMES = 6, 200


def time_chart(swept: SweepData, name: str) -> Chart | None:
    """None unless the series has a time axis, in one unit at every point."""
    found = {at: (point.metrics or {}).get(name) for at, point in enumerate(swept.points)}
    timed = {at: (it, it.axis) for at, it in found.items() if isinstance(it, Series) and it.axis}
    if len(units := {axis.name for _, axis in timed.values()}) != 1:
        return None
    rows: list[dict[str, Any]] = [
        {"time": axis.times[index], "mean": series[index].mean, "setting": setting(swept, at)}
        for at, (series, axis) in some(list(timed.items()), _MOST_LINES)
        for index in some(well_known(series), _MOST_TIMES)
    ]
    labels, unit = list(dict.fromkeys(row["setting"] for row in rows)), units.pop()
    columns = max(1, 56 // (max(map(len, labels)) + 4))
    legend = alt.Legend(title=None, orient="bottom", columns=columns, labelLimit=320)
    scale = alt.Scale(domain=labels, range=colours_for(len(labels)))
    lines = (
        chart_of(rows)
        .mark_line(strokeWidth=2)
        .encode(
            x=time_channel("time:Q", unit, [row["time"] for row in rows]),
            y=alt.Y("mean:Q", title=name),
            color=alt.Color("setting:N", scale=scale, legend=legend),
            tooltip=[
                alt.Tooltip("setting:N"),
                alt.Tooltip("time:Q", title=unit),
                alt.Tooltip("mean:Q"),
            ],
        )
    )
    thinned = f" It shows {len(labels)} of the {len(timed):,} points." * (len(labels) < len(timed))
    return titled(lines, f"{name} by {unit}", f"Each line is a mean.{thinned}")
