"""Each kind of finding in plain words: a headline, and then its evidence."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from oddsmith.analyses.playtest.findings import FindingWords, WordedFinding
from oddsmith.analyses.timeline.words import amount, duration, joined, moment, opening, percent
from oddsmith.studies.playtest.evidence import Estimate, Finding
from oddsmith.studies.timeline.study import TimelineData


def told(finding: Finding, data: TimelineData) -> WordedFinding:
    labels = [each.label for each in data.courses]
    setting = finding.about["setting"]
    churns = any(
        data.courses[it].loses_players for it in (setting, finding.about.get("other", setting))
    )
    about = SimpleNamespace(**finding.about, unit=data.layout.time, labels=labels, churns=churns)
    headline, evidence = _WRITERS[finding.kind](finding.figure, about)
    if (label := labels[about.setting]) and finding.kind != "drifting_apart":
        return WordedFinding(finding, f"{label}: {headline}", evidence)
    return WordedFinding(finding, headline if label else opening(headline), evidence)


def condensed(findings: Sequence[WordedFinding], data: TimelineData) -> list[WordedFinding]:
    """For reading: a source or a sink that stands out at several settings is told once."""
    groups: dict[object, list[WordedFinding]] = {}
    for at, each in enumerate(findings):
        kind, about = each.finding.kind, each.finding.about
        key = (kind, about["resource"], about["reason"]) if "reason" in about else at
        groups.setdefault(key, []).append(each)
    return [own[0] if len(own) == 1 else _as_one(own, data) for own in groups.values()]


def _as_one(group: Sequence[WordedFinding], data: TimelineData) -> WordedFinding:
    found = [each.finding for each in group]
    labels = [data.courses[each.about["setting"]].label for each in found]
    shares = joined([f"{percent(it.figure.value)} ({label})" for it, label in zip(found, labels)])
    most = max(found, key=lambda each: each.figure.value)
    headline, _ = _WRITERS[most.kind](most.figure, SimpleNamespace(**most.about))
    what = "all that is earned" if most.kind == "dominant_source" else "players who ever use it"
    return WordedFinding(most, opening(headline), f"The share of {what} is {shares}.")


def _among(it: Any) -> str:
    return " That is among those who are still playing then." if it.churns else ""


def _interval(figure: Estimate, text: Callable[[float], str]) -> str:
    low, high = map(text, figure.ci95)
    return f" (95% interval: {low} to {high})" * (low != high)


def _players(figure: Estimate) -> str:
    if figure.value in (0, 1):
        return "every player" if figure.value else "no player"
    return f"{percent(figure.value)} of players{_interval(figure, percent)}"


def _unaccounted(figure: Estimate, it: Any) -> FindingWords:
    return (
        f"the stock of {it.resource} does not add up, which is usually a bug in the model.",
        f"For {_players(figure)}, it does not always change by its sources less its sinks. In "
        f"trial {it.trial}, at {moment(it.unit, it.time)}, it changes by {it.change:+,.10g} where "
        f"they come to {it.flowed:+,.10g}. Look for a "
        f"{'gain' if it.change > it.flowed else 'cost'} of {abs(it.change - it.flowed):,.10g} that "
        "is not logged, or a flow that is logged and not paid.",
    )


def _wall(figure: Estimate, it: Any) -> FindingWords:
    sides = {"before": it.before, "after": it.after}
    known = [
        f"{amount(each)} for the step {side}" for side, each in sides.items() if each is not None
    ]
    fates = [f"{percent(it.quit)} quit on the way"] * (it.quit >= 0.05)
    if it.stuck >= 0.05:
        waited = duration(it.unit, it.waited)
        fates.append(f"{percent(it.stuck)} are still on it at the end, after {waited} on average")
    lead = "Reaching it takes at least" if it.is_lower_bound else "Those who reach it take"
    return (
        f"{it.field} {it.value} is a wall.",
        f"{lead} {duration(it.unit, figure.value)} on average{_interval(figure, amount)}"
        + (f", against {joined(known)}." if known else ".")
        + (f" Of those who begin it, {joined(fates)}." if fates else ""),
    )


def _inflation(figure: Estimate, it: Any) -> FindingWords:
    spent = f"{percent(figure.value)} of what is earned" if figure.value else "nothing"
    cause = f" Spending on {joined(it.ended)} has stopped." if it.ended else ""
    return (
        f"the stock of {it.resource} inflates from about {moment(it.unit, it.time)}.",
        f"After that, {spent} is spent{_interval(figure, percent)}, and on average it climbs "
        f"from {amount(it.before)} to {amount(it.after)} by {moment(it.unit, it.until)}."
        f"{_among(it)}{cause}",
    )


def _content_runs_out(figure: Estimate, it: Any) -> FindingWords:
    if hasattr(it, "ended"):
        return (
            f"the things to buy with {it.resource} run out at about {moment(it.unit, it.time)}.",
            f"Until then, most of it goes on {joined(it.ended)}. That then stops for "
            f"{_players(figure)}.",
        )
    return (
        f"content runs out at about {moment(it.unit, it.time)}.",
        f"Nobody gets past {it.field} {it.value}. By {moment(it.unit, it.until)}, "
        f"{_players(figure)}{' still playing' * it.churns} {'is' if figure.value == 1 else 'are'} "
        f"there, and the typical one has been for {duration(it.unit, it.until - it.time)}.",
    )


def _drifting_apart(figure: Estimate, it: Any) -> FindingWords:
    gaps = [f"{amount(each)}{' times as much' * it.is_ratio}" for each in it.gaps]
    early, late = (f"{gap} at {moment(it.unit, time)}" for gap, time in zip(gaps, it.times))
    lead = f"In {it.amount}, it has" if it.is_ratio else f"Its lead in {it.amount} is"
    return (
        f"{it.labels[it.setting]} pulls ever further ahead of {it.labels[it.other]}.",
        f"{lead} {early}, and {late}: the gap grows {amount(figure.value)} times"
        f"{_interval(figure, amount)}.{_among(it)}",
    )


def _luck_gap(_: Estimate, it: Any) -> FindingWords:
    if hasattr(it, "amount"):
        return (
            f"luck makes a wide gap in {it.amount}.",
            f"By {moment(it.unit, it.time)}, the luckiest tenth have {amount(it.lucky)} or more, "
            f"and the unluckiest tenth {amount(it.unlucky)} or less.{_among(it)}",
        )
    goal = it.milestone if hasattr(it, "milestone") else f"{it.field} {it.value}"
    late = (
        "never do" if it.unlucky is None else f"need until {moment(it.unit, it.unlucky)} or later"
    )
    return (
        f"luck makes a wide gap in reaching {goal}.",
        f"The luckiest tenth get there by {moment(it.unit, it.lucky)}, and the unluckiest "
        f"tenth {late}.",
    )


def _dominant_source(figure: Estimate, it: Any) -> FindingWords:
    return (
        f"one source, {it.reason}, gives most of the {it.resource}.",
        f"That is {percent(figure.value)} of all that is earned{_interval(figure, percent)}, so "
        "the others hardly matter.",
    )


def _unused_sink(figure: Estimate, it: Any) -> FindingWords:
    return (
        f"the sink {it.reason} is {'hardly' if figure.value else 'never'} used.",
        f"{opening(_players(figure))} ever spend{'s' * (not figure.value)} {it.resource} on it.",
    )


_WRITERS: dict[str, Callable[[Estimate, Any], FindingWords]] = {
    "unaccounted": _unaccounted,
    "wall": _wall,
    "inflation": _inflation,
    "content_runs_out": _content_runs_out,
    "drifting_apart": _drifting_apart,
    "luck_gap": _luck_gap,
    "dominant_source": _dominant_source,
    "unused_sink": _unused_sink,
}
