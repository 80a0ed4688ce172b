"""A timeline as JSON, as a CSV file and as a workbook."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oddsmith.analyses.playtest.findings import WordedFinding
from oddsmith.analyses.sweep.export import plain
from oddsmith.analyses.timeline.tables import LUCKY, UNLUCKY
from oddsmith.engines.metrics.results import Metric, metrics_json
from oddsmith.report.sheets import Columns, as_csv, as_xlsx, columns_of
from oddsmith.studies.timeline.course import Course, Flows, Milestone
from oddsmith.studies.timeline.resources import SINKS, SOURCES
from oddsmith.studies.timeline.study import TimelineData

_PERCENTILES = (UNLUCKY, 50, LUCKY)


def row_json(course: Course, given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "params": plain({**course.params, **given}),
        "times": list(course.axis.times),
        "metrics": metrics_json(course.metrics),
        "milestones": {name: _milestone_json(each) for name, each in course.milestones.items()},
        "flows": {name: _flows_json(each) for name, each in course.flows.items()},
    }


def _spread_json(metric: Metric) -> dict[str, Any]:
    ends = {str(it): metric.percentile(it) if metric.applies else None for it in _PERCENTILES}
    return {"mean": metric.mean, "ci95": metric.ci95 and list(metric.ci95), "percentiles": ends}


def _milestone_json(milestone: Milestone) -> dict[str, Any]:
    rung = {"field": milestone.field, "value": milestone.value} if milestone.field else {}
    step = milestone.step and _spread_json(milestone.step)
    return {**rung, "reached": milestone.reached, **_spread_json(milestone.time), "step": step}


def _flows_json(flows: Flows) -> dict[str, Any]:
    over_time = {
        side: {reason: each.tolist() for reason, each in own.items()}
        for side, own in flows.over_time.items()
    }
    return {
        "stock": flows.resource.stock,
        SOURCES: {reason: each.mean for reason, each in flows.sources.items()},
        SINKS: {reason: each.mean for reason, each in flows.sinks.items()},
        "net": flows.net.mean,
        "over_time": over_time | {"net": flows.net_over_time.tolist()},
    }


def finding_json(
    told: WordedFinding, data: TimelineData, given: Mapping[str, Any]
) -> dict[str, Any]:
    about = {name: each for name, each in told.finding.about.items() if name != "strength"}
    params = plain({**data.courses[about.pop("setting")].params, **given})
    if "other" in about:
        about["other"] = plain({**data.courses[about["other"]].params, **given})
    figure = {"estimate": told.finding.figure.value, "ci95": list(told.finding.figure.ci95)}
    return {"kind": told.finding.kind, "text": told.text, "params": params, **figure, **about}


def table_file(data: TimelineData, findings: Sequence[WordedFinding], ending: str) -> bytes:
    keys = len(columns_of([_setting(each) for each in data.courses]))
    if ending == ".csv":
        return as_csv(_over_time(data))
    told = [
        _setting(data.courses[it.finding.about["setting"]])
        | {"finding": it.finding.kind, "text": it.text}
        for it in findings
    ]
    sheets = {
        "Timeline": _over_time(data),
        "Milestones": _milestones(data),
        "Flows": _flows(data),
        "Findings": columns_of(told),
    }
    return as_xlsx({name: each for name, each in sheets.items() if each}, keys + 1)


def _setting(course: Course) -> dict[str, Any]:
    """A parameter may share its name with a field, as `gold` may."""
    return {
        f"{name} (setting)" if name in course.quantities else name: (
            str(value) if isinstance(value, list | dict) else value
        )
        for name, value in plain(course.params).items()
    }


def _over_time(data: TimelineData) -> Columns:
    rows: list[dict[str, Any]] = []
    for course in data.courses:
        own = {data.layout.time: course.times, "share playing": course.playing}
        for name, quantity in course.quantities.items():
            if name != data.layout.time:
                own[f"{name} mean"] = quantity.summary.mean
                own |= {f"{name} {it}%": quantity.summary.percentile(it) for it in _PERCENTILES}
        for name, counts in course.words.items():
            total = np.sum([*counts.values()], axis=0).clip(min=1)
            ranks = next((it.order for it in data.layout.ladders if it.field == name), ())
            words = dict.fromkeys([*ranks, *counts])
            own |= {f"{name}={word} share": counts.get(word, 0) / total for word in words}
        own |= {f"{name} net mean": each.net_over_time for name, each in course.flows.items()}
        for cells in zip(*(each.tolist() for each in own.values())):
            rows.append(_setting(course) | {k: it for k, it in zip(own, cells) if not np.isnan(it)})
    return columns_of(rows)


def _spread_cells(name: str, metric: Metric | None) -> dict[str, Any]:
    if metric is None or not metric.applies:
        return {}
    low, high = metric.ci95 or (None, None)
    means = {f"{name} mean": metric.mean, f"{name} mean low": low, f"{name} mean high": high}
    return means | {f"{name} {each}%": metric.percentile(each) for each in _PERCENTILES}


def _milestones(data: TimelineData) -> Columns:
    return columns_of(
        _setting(course)
        | {"milestone": name, "share reached": each.reached}
        | _spread_cells(data.layout.time, each.time)
        | _spread_cells("step", each.step)
        for course in data.courses
        for name, each in course.milestones.items()
    )


def _flows(data: TimelineData) -> Columns:
    return columns_of(
        _setting(course)
        | {"resource": name, "flow": side, "reason": reason}
        | _spread_cells("total", each)
        for course in data.courses
        for name, flows in course.flows.items()
        for side, own in (
            ("source", flows.sources),
            ("sink", flows.sinks),
            ("net", {"": flows.net}),
        )
        for reason, each in own.items()
    )
