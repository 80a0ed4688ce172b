"""A sweep as the blocks of a page, and as one picture."""

from oddsmith.analyses.sweep import text
from oddsmith.analyses.sweep.charts import heat_map, line_chart, view_of
from oddsmith.analyses.sweep.goal_charts import ranking_chart, trade_off_chart
from oddsmith.analyses.sweep.time_charts import time_chart
from oddsmith.engines.metrics.logs import is_flow
from oddsmith.errors import InputError
from oddsmith.report.blocks import Callout, Heading, ReportBlock, ReportTable
from oddsmith.report.theme import Chart, side_by_side
from oddsmith.report.wording import left_out
from oddsmith.studies.figures import Figure
from oddsmith.studies.swept import SweepData

_MOST_ROWS, _MOST_CHARTED, _MOST_IN_A_PICTURE = 200, 12, 16


def sweep_blocks(swept: SweepData) -> list[ReportBlock]:
    findings, failures = text.findings(swept), map(Callout, text.failures(swept))
    told: list[ReportBlock] = [
        Heading("Findings"),
        *findings[:2],
        *_goal_charts(swept),
        *findings[2:],
    ]
    drawn: list[ReportBlock] = []
    for figure in swept.shown[:_MOST_CHARTED]:
        drawn += [Heading(figure.label), *_charts(swept, figure)]
    if rest := swept.shown[_MOST_CHARTED:]:
        drawn.append(Callout(left_out([each.label for each in rest])))
    # With no goal there is no recommendation to lead with, and the pictures say it sooner.
    blocks = [*told, *failures, *drawn] if swept.ranking else [*failures, *drawn, *told]
    header, rows, caption = text.table(swept, _MOST_ROWS)
    blocks += [Heading("Points"), ReportTable(header, rows, len(swept.grid.axes))]
    return [*blocks, caption] if caption else blocks


def whole_chart(swept: SweepData, title: str, only: str | None) -> Chart:
    if only is None:
        figures, charts = swept.shown, _goal_charts(swept)
    else:
        parts = [each for each in swept.shown if each.name.startswith((f"{only}.", f"{only}["))]
        figures, charts = parts or [swept.figures.named(only)], []
    rest: list[str] = []
    for figure in figures:
        if not rest and len(charts) + len(own := _charts(swept, figure)) <= _MOST_IN_A_PICTURE:
            charts += own
        else:
            rest.append(figure.label)
    if not charts:
        raise InputError("No metric has a value, so there is nothing to chart.")
    return side_by_side(charts, title, left_out(rest) if rest else "", "shape", "xOffset")


def _goal_charts(swept: SweepData) -> list[Chart]:
    if (ranking := swept.ranking) is None:
        return []
    trade_offs = [trade_off_chart(swept, ranking, trend) for trend in ranking.trends]
    return [*trade_offs, ranking_chart(swept, ranking)]


def _charts(swept: SweepData, figure: Figure) -> list[Chart]:
    view = view_of(swept)
    name, _, part = figure.name.rpartition(".")
    over_time = time_chart(swept, name) if part in ("mean", "last") else None
    charts = [over_time] if over_time else []
    if over_time and is_flow(name) and not swept.ranking:
        return charts
    charts.append(line_chart(swept, figure, view))
    if view.across:
        charts.append(heat_map(swept, figure, view))
    if not (figure.is_chance or over_time) and any(each and each.sd for each in figure.readings):
        charts.append(line_chart(swept, figure, view, with_sd=True))
    return charts
