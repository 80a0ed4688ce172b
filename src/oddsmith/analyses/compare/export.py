"""A comparison as JSON."""

from typing import Any

from oddsmith.analyses.compare import text
from oddsmith.analyses.compare.study import Compared
from oddsmith.analyses.playtest.export import finding_json
from oddsmith.analyses.playtest.findings import told
from oddsmith.analyses.tune.text import params_json
from oddsmith.engines.metrics.results import metrics_json
from oddsmith.studies.compare.gaps import Gap


def gap_json(gap: Gap) -> dict[str, Any]:
    figure = gap.figure
    return {
        **{"metric": figure.metric, "figure": figure.name},
        **{"old": figure.old.value, "new": figure.new.value, "gap": gap.size},
        **{"ci95": gap.ci95 and list(gap.ci95), "clear": gap.is_clear, "saving": gap.saving},
    }


def changes_json(found: Compared) -> list[dict[str, Any]]:
    leading = [text.leading(each) for each in text.by_metric(found.gaps).values()]
    return list(map(gap_json, text.largest_first(leading)))


def findings_json(found: Compared) -> list[dict[str, Any]]:
    return [
        finding_json(it.finding, told(it.finding, it.has_payoffs).text)
        | {"change": it.fate, "version": it.side}
        for it in found.findings or ()
    ]


def measures_json(found: Compared) -> list[dict[str, Any]]:
    return [
        {"measure": it.name, "old": it.old.value, "new": it.new.value, "gap": it.gap.value}
        | {"ci95": list(it.gap.ci95), "clear": it.is_clear}
        for it in found.measures
    ]


def items_json(found: Compared) -> list[dict[str, Any]]:
    return [
        {"name": it.name, "old": it.old, "new": it.new, "gap": it.gap and it.gap.value}
        | {"ci95": it.gap and list(it.gap.ci95), "clear": it.is_clear}
        | {"old_verdict": it.verdicts[0], "new_verdict": it.verdicts[1]}
        for it in found.items or ()
    ]


def versions_json(found: Compared) -> dict[str, Any]:
    only = text.only_in_one(found)
    return {
        version.side: {
            "name": version.label,
            **({"commit": version.checkout.commit} if version.checkout else {}),
            "engine": measured.engine,
            "params": params_json(outline.params),
            "metrics": metrics_json(measured.metrics),
            "only": only[version.side],
        }
        for version, outline, measured in zip(found.versions, found.outlines, found.measured)
    }
