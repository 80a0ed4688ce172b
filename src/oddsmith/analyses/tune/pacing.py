"""A fit to a pacing table: what was wanted beside what the model gives."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from oddsmith.report import wording
from oddsmith.report.blocks import ReportTable
from oddsmith.studies.tune.pacing import SLACK, PacingCell
from oddsmith.studies.tune.search import TuneData

if TYPE_CHECKING:
    from oddsmith.report.theme import Chart

_WANTED, _FITTED = "Wanted", "Fitted"


def fit_sentence(tuned: TuneData, cells: Sequence[PacingCell]) -> str:
    met = sum(each.reached for each in tuned.verdicts if each.target.slack)
    share = "Every one" if met == len(cells) else f"{met}"
    floors = [
        it.target.slack for it in cells if it.target.slack > 1.001 * SLACK * abs(it.target.aim)
    ]
    rough = f", or {wording.number(max(floors), 2)} where that is more" if floors else ""
    return (
        f"{share} of the table's {wording.counted(len(cells), 'figure')} "
        f"{'is' if met in (1, len(cells)) else 'are'} met, to within {SLACK:.0%}{rough}."
    )


def fit_table(tuned: TuneData, cells: Sequence[PacingCell]) -> ReportTable:
    rows, reached = [], {each.target: each.reached for each in tuned.verdicts}
    for target in (each.target for each in cells):
        metric, miss = target.metric(tuned.answer), target.miss(tuned.answer)
        wanted = " to ".join(map(wording.number, dict.fromkeys((target.low, target.high))))
        figures = ["too few get there", ""]
        if metric:
            scope = f" (in {wording.share(metric.applies)})" * (metric.applies < 0.995)
            figures = [
                wording.number(target.mean(tuned.answer), 3) + scope,
                "+" * (miss > 0) + wording.number(miss, 2),
            ]
        rows.append([target.name, wanted, *figures, "yes" if reached[target] else "no"])
    return ReportTable(["Figure", _WANTED, _FITTED, "Off by", "Met"], rows)


def fit_charts(tuned: TuneData, cells: Sequence[PacingCell]) -> list["Chart"]:
    return [_chart(tuned, list(own)) for _, own in groupby(cells, lambda each: each.column)]


def _chart(tuned: TuneData, cells: list[PacingCell]) -> "Chart":
    import altair as alt

    from oddsmith.report.metrics.charts import chart_of, time_channel, titled
    from oddsmith.report.theme import BLUE, VERMILION

    wanted: list[dict[str, Any]] = []
    fitted: list[dict[str, Any]] = []
    for cell, target in ((each, each.target) for each in cells):
        ends = (target.low - target.slack, target.high + target.slack)
        ends = ends if target.is_point else (target.low, target.high)
        wanted.append(
            {"at": cell.at, "y": target.aim, "low": ends[0], "high": ends[1], "role": _WANTED}
        )
        if target.metric(tuned.answer):
            fitted.append({"at": cell.at, "y": target.mean(tuned.answer), "role": _FITTED})
    key, column = cells[0].key, cells[0].column
    places = [each.at for each in cells if not isinstance(each.at, str)]
    x = time_channel("at:Q", key, places) if places else alt.X("at:N", title=key, sort=None)
    y = alt.Y("y:Q", title=column.capitalize())
    scale = alt.Scale(domain=[_WANTED, _FITTED], range=[VERMILION, BLUE])
    colour = alt.Color(
        "role:N", title=None, scale=scale, legend=alt.Legend(orient="bottom", symbolOpacity=1)
    )
    aims, got = (chart_of(each).encode(x=x, color=colour) for each in (wanted, fitted))
    layers = [
        aims.mark_rule(strokeWidth=7, opacity=0.25).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q")),
        got.mark_line(strokeWidth=2).encode(y=y),
        aims.mark_point(shape="diamond", filled=True, size=70, opacity=1).encode(y=y),
        got.mark_circle(size=28, opacity=1).encode(
            y=y, tooltip=[alt.Tooltip("y:Q", format=".4~r")]
        ),
    ]
    return titled(
        layers, f"{column} by {key}", "The fit is the mean player. Bars show what counts as met."
    )
