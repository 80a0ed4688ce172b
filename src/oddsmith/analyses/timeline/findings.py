"""Each kind of finding in plain words: a headline, and then its evidence."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from oddsmith.analyses.playtest.findings import FindingWords, WordedFinding
from oddsmith.analyses.timeline.words import amount, duration, joined, moment, opening, percent
from oddsmith.studies.playtest.evidence import Estimate, Finding
from oddsmith.studies.timeline.study import TimelineData


def told(finding: Finding, data: TimelineData) -> WordedFinding:
    labels = [each.label for each in data.courses]
    about = SimpleNamespace(**finding.about, unit=data.layout.time, labels=labels)
    headline, evidence = _WRITERS[finding.kind](finding.figure, about)
    if (label := labels[about.setting]) and finding.kind != "drifting_apart":
        return WordedFinding(finding, f"{label}: {headline}", evidence)
    return WordedFinding(finding, headline if label else opening(headline), evidence)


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
        f"{'gain' if it.change > it.flowed else 'cost'} that is not logged, or a flow that is "
        "logged and not paid.",
    )


def _wall(figure: Estimate, it: Any) -> FindingWords:
    sides = {"before": it.before, "after": it.after}
    known = [
        f"{amount(each)} for the step {side}" for side, each in sides.items() if each is not None
    ]
    stuck = f" {opening(percent(1 - it.done))} of those who begin it never get there." * (
        it.done < 0.95
    )
    return (
        f"{it.field} {it.value} is a wall.",
        f"Reaching it takes {'at least ' * (it.done < 1)}{duration(it.unit, figure.value)} on "
        f"average{_interval(figure, amount)}, against {joined(known)}.{stuck}",
    )


def _inflation(figure: Estimate, it: Any) -> FindingWords:
    spent = f"{percent(figure.value)} of what is earned" if figure.value else "nothing"
    cause = f" Spending on {joined(it.ended)} has stopped." if it.ended else ""
    return (
        f"the stock of {it.resource} inflates from about {moment(it.unit, it.time)}.",
        f"After that, {spent} is spent{_interval(figure, percent)}, and on average it climbs "
        f"from {amount(it.before)} to {amount(it.after)} by {moment(it.unit, it.until)}.{cause}",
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
        f"Nobody gets past {it.field} {it.value}, and {_players(figure)} "
        f"{'is' if figure.value == 1 else 'are'} left there for far longer than a step takes.",
    )


def _drifting_apart(figure: Estimate, it: Any) -> FindingWords:
    gaps = [f"{amount(each)}{' times as much' * it.is_ratio}" for each in it.gaps]
    early, late = (f"{gap} at {moment(it.unit, time)}" for gap, time in zip(gaps, it.times))
    lead = f"In {it.amount}, it has" if it.is_ratio else f"Its lead in {it.amount} is"
    return (
        f"{it.labels[it.setting]} pulls ever further ahead of {it.labels[it.other]}.",
        f"{lead} {early}, and {late}: the gap grows {amount(figure.value)} times"
        f"{_interval(figure, amount)}.",
    )


def _luck_gap(_: Estimate, it: Any) -> FindingWords:
    if hasattr(it, "amount"):
        return (
            f"luck makes a wide gap in {it.amount}.",
            f"By {moment(it.unit, it.time)}, the luckiest tenth have {amount(it.lucky)} or more, "
            f"and the unluckiest tenth {amount(it.unlucky)} or less.",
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
