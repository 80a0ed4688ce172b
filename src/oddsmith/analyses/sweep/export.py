"""A sweep as JSON, and as one table for CSV, a workbook or a data frame."""

import math
from collections.abc import Mapping
from typing import Any

from oddsmith.analyses.sweep.text import value_text
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.studies.figures import Figure, Reading
from oddsmith.studies.swept import SweepData


def plain(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in params.items()}


def _plain(value: Any) -> Any:
    if type(value) in (type(None), bool, int) or (type(value) is float and math.isfinite(value)):
        return value
    if type(value) is dict:
        return {value_text(key): _plain(each) for key, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value_text(value)


def rows_json(swept: SweepData, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """`given` are the fixed parameters that the user named."""
    ranking, rows, figures = swept.ranking, [], [*swept.shown, *swept.figures.seat_numbers()]
    for at, point in enumerate(swept.points):
        row: dict[str, Any] = {"params": plain({**point.params, **given})}
        rows.append(row)
        if point.metrics is None:
            row["error"] = point.error
            continue
        row["metrics"] = metrics_json(point.metrics)
        readings = ((figure.name, figure.readings[at]) for figure in figures)
        row["figures"] = {name: _reading_json(each) for name, each in readings if each}
        if ranking and (score := ranking.score.readings[at]):
            scores = ((goal.figure.name, goal.scores[at]) for goal in ranking.goals)
            row["scores"] = {name: each.value for name, each in scores if each}
            row |= {"score": score.value, "pareto": at in ranking.front}
            if at != ranking.best:
                row["behind_best"] = ranking.behind[at].to_json()
    return rows


def _reading_json(reading: Reading) -> dict[str, Any]:
    interval = {"ci95": reading.ci95 and list(reading.ci95)} if reading.is_sampled else {}
    return {"value": reading.value, **interval}


def goals_json(swept: SweepData) -> dict[str, Any]:
    """A point is given by its index in the rows."""
    if (ranking := swept.ranking) is None:
        return {}
    return {
        "goals": [
            {"figure": goal.figure.name, "higher": goal.is_higher, "weight": goal.weight}
            for goal in ranking.goals
        ],
        "best": ranking.best,
        "trends": [
            {
                "x": trend.x.name,
                "y": trend.y.figure.name,
                "slope": trend.slope,
                "intercept": trend.intercept,
                "beaten_by": trend.beaten_by,
            }
            for trend in ranking.trends
        ],
        "gaps": [
            {"figure": goal.figure.name, "from": first, "to": second, **gap.to_json()}
            for goal in ranking.goals
            for first, second, gap in swept.steps(goal.figure)
        ],
    }


def columns(swept: SweepData) -> dict[str, list[Any]]:
    """A row for each point. A cell with no value is None."""
    found: dict[str, list[Any]] = {}

    def add(name: str, cells: list[Any]) -> None:
        while name in found:
            name += "_"
        found[name] = cells

    for name in swept.grid.axes:
        cells = [_plain(point.params[name]) for point in swept.points]
        kinds = {type(each) for each in cells if each is not None}
        is_one_type = kinds <= {int, float} or kinds in ({bool}, {str})
        add(
            name, cells if is_one_type else [value_text(each.params[name]) for each in swept.points]
        )
    for figure in swept.shown:
        for suffix, cells in _figure_columns(figure).items():
            add(figure.label + suffix, cells)
    if ranking := swept.ranking:
        for goal in ranking.goals:
            add(f"{goal.figure.label} score", [each and each.value for each in goal.scores])
        scores = ranking.score.readings
        add("score", [each and each.value for each in scores])
        flags = {"pareto": ranking.front, "as good as best": {ranking.best, *ranking.as_good}}
        for trend in ranking.trends:
            flags[f"beats trend of {trend.y.figure.label} on {trend.x.label}"] = {*trend.beaten_by}
        for name, points in flags.items():
            add(name, [each and at in points for at, each in enumerate(scores)])
    if any(point.error for point in swept.points):
        add("error", [point.error for point in swept.points])
    return found


def _figure_columns(figure: Figure) -> dict[str, list[Any]]:
    readings = figure.readings
    parts = {
        "": [each and each.value for each in readings],
        " low": [each and each.ci95 and each.ci95[0] for each in readings],
        " high": [each and each.ci95 and each.ci95[1] for each in readings],
        " sd": [each and each.sd for each in readings],
    }
    if any(each and each.applies < 1 - 1e-9 for each in readings):
        parts[" applies"] = [each and each.applies for each in readings]
    return {name: cells for name, cells in parts.items() if set(cells) != {None}}
