"""What `phase` found, in words and as a table."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from oddsmith.engines.metrics.results import seat_wins
from oddsmith.notes import Note, warning
from oddsmith.report import wording
from oddsmith.report.wording import number
from oddsmith.studies.phase.sampling import figure, mean_of
from oddsmith.studies.phase.search import Critical, Transitions
from oddsmith.studies.settings import Point

_MOST_ROWS = 15
_EVIDENCE = {
    "crossing": "the curves for the sizes cross, and steepen as {size} grows",
    "power law": "{metric} follows a power of {size}, and bends away from one on either side",
    "narrowing": "the stretch where {size} matters closes in as {size} grows",
    "jump": "{metric} jumps, whatever {size} is",
}


def title(model: str, found: Transitions, fixed: Mapping[str, Any]) -> str:
    ranges = [f"{axis.name}={axis.low:g}..{axis.high:g}" for axis in found.axes]
    rest = wording.call_text("", fixed)[1:-1]
    return f"{model}({', '.join(filter(None, [*ranges, rest]))})"


def place_text(critical: Critical) -> str:
    """To the first digit of the error, which is rounded up."""
    decimals = max(0, -math.floor(math.log10(critical.error))) if critical.error else 6
    error = math.ceil(critical.error * 10**decimals - 1e-9) / 10**decimals
    return f"{critical.params[critical.along]:z.{decimals}f} ± {error:.{decimals}f}"


def verdict(found: Transitions, fixed: Mapping[str, Any]) -> str:
    metric, size = found.roles.metric, found.size
    if size is None:
        return _without_sizes(found, fixed)
    if not found.critical:
        return _no_transition(found)
    if len(found.axes) == 2:
        count = len(found.critical)
        return (
            f"{metric} changes in kind across a boundary, which was located at "
            f"{count} point{'s' * (count != 1)}."
        )
    return " ".join(
        f"{metric} changes in kind at {each.along} = {place_text(each)}. There "
        f"{_EVIDENCE[each.evidence].format(metric=metric, size=size)}."
        for each in found.critical
    )


def _no_transition(found: Transitions) -> str:
    metric, size = found.roles.metric, found.size
    if not found.unresolved:
        return f"No transition: the curve of {metric} does not sharpen as {size} grows."
    axis = found.unresolved[0][0]
    ends = [end for each, *stretch in found.unresolved if each == axis for end in stretch]
    return (
        f"No transition was found. {metric} depends on {size} for {axis.name} from "
        f"{number(min(ends))} to {number(max(ends))}, but does not clearly sharpen about any point "
        "inside the range. A wider range, larger sizes or more --trials could show one."
    )


def _without_sizes(found: Transitions, fixed: Mapping[str, Any]) -> str:
    metric, steepest = found.roles.metric, ""
    if len(found.axes) == 1:
        means = [(site[0], mean_of(row[-1], metric)) for site, row in sorted(found.scanned.items())]
        slopes = [(abs(q - p) / (b - a), a, b) for (a, p), (b, q) in pairwise(means)]
        if rising := [each for each in slopes if each[0] > 0]:
            _, low, high = max(rising)
            steepest = (
                f"{metric} changes fastest near {found.axes[0].name} = "
                f"{number((low + high) / 2, 2)}. "
            )
    caps = {name: each for name, each in fixed.items() if type(each) is int and each >= 4}
    example = ""
    if caps:
        name = max(caps, key=caps.__getitem__)
        step = 4 if caps[name] >= 200 else 2
        example = f", as in --size {name}={caps[name] // step},{caps[name]},{caps[name] * step}"
    return (
        f"{steepest}One size cannot tell a transition from a smooth rise, so none is reported. "
        f"Name the parameter that caps or scales a trial with --size{example}."
    )


def _averages_seats(found: Transitions) -> bool:
    lists = ((point.metrics or {}).get("winners") for point in found.points)
    return found.roles.metric.startswith("winners[") and any(
        each and seat_wins("winners", each) for each in lists
    )


def notes(found: Transitions, of_the_model: list[Note]) -> list[Note]:
    said = []
    failed = [point for row in found.scanned.values() for point in row if point.metrics is None]
    if failed:
        where = ", ".join(f"{name}={value:g}" for name, value in failed[0].params.items())
        reason = (failed[0].error or "").splitlines()[0]
        said.append(
            Note(
                "points_failed",
                f"The model failed at {len(failed):,} point{'s' * (len(failed) != 1)}, which "
                f"are left blank. At {where}: {reason}",
            )
        )
    if found.critical and found.unresolved:
        count = len(found.unresolved)
        said.append(
            Note(
                "unclear_stretch",
                f"{found.size} also matters along {count} other stretch{'es' * (count != 1)}, "
                "where no transition was clear.",
                "More --trials could show one.",
            )
        )
    if found.size and not found.critical and any(axis.whole for axis in found.axes):
        said.append(
            Note(
                "whole_axis",
                "A transition that falls between two whole numbers may not show.",
                "If the parameter can take fractions, give its default as a float.",
            )
        )
    if _averages_seats(found):
        said.append(
            warning(
                "seat_numbers",
                f"{found.roles.metric} here is the mean of a seat's number, and no chance to win.",
                """For seat 0's chance, add --define "first=0 in result['winners']" and follow """
                "--metric first.",
            )
        )
    # Long tails are the rule near a transition, and branches go untaken at a range's ends.
    return said + [
        note
        for note in of_the_model
        if note.kind not in ("outliers", "rare_case") or found.roles.metric in note.metrics
    ]


def table(found: Transitions) -> tuple[list[str], list[list[str]]]:
    """A header and rows: a boundary's points, or else a selection of the metric's values."""
    names = [axis.name for axis in found.axes]
    if len(names) == 2 and found.critical:
        return [*names, "Evidence"], [
            [
                *(place_text(each) if n == each.along else f"{each.params[n]:g}" for n in names),
                each.evidence,
            ]
            for each in found.critical
        ]
    metric = found.roles.metric
    rows = [
        [*(number(place, 5) for place in site), *(_mean_text(point, metric) for point in row)]
        for site, row in sorted(found.scanned.items())
        if any(figure(point, metric) for point in row)
    ]
    last, count = len(rows) - 1, min(len(rows), _MOST_ROWS)
    shown = [rows[round(at * last / max(count - 1, 1))] for at in range(count)]
    headings = [f"{metric}, {found.size}={size:g}" for size in found.sizes] or [metric]
    return [*names, *headings], shown


def _mean_text(point: Point, metric: str) -> str:
    found = figure(point, metric)
    if found is None or found.mean is None:
        return ""
    return f"{found.mean:.1%}" if found.kind == "probability" else number(found.mean, 3)
