"""What `tune` found, in words."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from oddsmith.engines.metrics.results import Metric
from oddsmith.notes import Note, listed, warning
from oddsmith.report import wording
from oddsmith.report.policy.columns import value_json
from oddsmith.studies.settings import Point
from oddsmith.studies.tune.search import TuneData
from oddsmith.studies.tune.targets import Target
from oddsmith.studies.tune.verdicts import Verdict

_TOO_ROUGH = 0.05  # A tolerance, as a share of the target.
_MOST_CROSSINGS = 3
_FEW = 0.05  # A share of players who may miss a milestone without remark.


def setting_text(params: Mapping[str, Any]) -> str:
    return wording.call_text("", params)[1:-1]


def value_text(value: Any) -> str:
    if isinstance(value, Fraction) or type(value) is str:
        return str(value)
    return setting_text({"": value}).removeprefix("=")


def params_json(params: Mapping[str, Any]) -> dict[str, Any]:
    return {k: value_text(it) if callable(it) else value_json(it) for k, it in params.items()}


def is_chance(tuned: TuneData, target: Target) -> bool:
    metrics = filter(None, map(target.metric, tuned.tried))
    return all(metric.kind == "probability" for metric in metrics)


def target_text(tuned: TuneData, target: Target) -> str:
    low, high = (_figure(tuned, target, end, 9) for end in (target.low, target.high))
    if math.isinf(target.high - target.low):
        return f"at least {low}" if math.isinf(target.high) else f"at most {high}"
    return low if target.is_point else f"{low} to {high}"


def headline(tuned: TuneData) -> str:
    setting = setting_text(tuned.advised)
    targets = "the target" if len(tuned.verdicts) == 1 else "every target"
    if tuned.is_flat:
        outcome = f"Nothing to tune: {targets} is met" if tuned.reached else "Not reached"
        return f"{outcome}{', and' if tuned.reached else ':'} {_no_effect(tuned)}."
    if tuned.reached:
        return f"Use {setting}."
    if any(each.target.slack for each in tuned.verdicts):
        return f"The closest fit is {setting}, which misses some of the targets."
    if tuned.seemed_reached:
        return f"Not reached: {setting} seemed to reach {targets}, but not on fresh trials."
    if tuned.tried_everything:
        return f"No setting reaches {targets}. The nearest is {setting}."
    count = f"{len(tuned.tried):,}"
    return f"None of the {count} settings tried reaches {targets}. The nearest is {setting}."


def findings(tuned: TuneData) -> Iterator[str]:
    for verdict in tuned.verdicts:
        if not verdict.target.slack:  # A pacing table has a table of its own.
            yield " ".join(_about(tuned, verdict))
    if tuned.no_effect and not tuned.is_flat:
        yield f"With that setting, {_no_effect(tuned)}."
    if not tuned.reached and (advice := _advice(tuned)):
        yield advice
    if crossings := tuned.other_crossings[:_MOST_CROSSINGS]:
        places = (" and ".join(_short(each.params) for each in pair) for pair in crossings)
        yield f"The target is also crossed between {', and between '.join(places)}."


def notes(tuned: TuneData) -> Iterator[Note]:
    if failed := [point for point in tuned.tried if point.error]:
        yield (
            Note(
                "points_failed",
                f"The model fails at {len(failed):,} of the {len(tuned.tried):,} settings "
                f"tried, which are left out. At {_short(failed[0].params)}: {failed[0].error}",
            )
        )
    yield from _milestone_notes(tuned)
    for verdict in tuned.verdicts:
        target, metric = verdict.target, verdict.target.metric(tuned.answer)
        if metric is None or metric.ci95 is None or target.slack:
            continue
        (low, high), ends = metric.ci95, (target.low, target.high)
        size = abs(target.aim) or metric.sd or math.inf
        if not target.is_point and any(low < end < high for end in ends):
            yield (
                warning(
                    "few_trials",
                    f"{target.name} is too near the end of its range to be sure on which side "
                    "it lies.",
                    "Raise --trials.",
                )
            )
        elif target.is_point and verdict.tolerance > _TOO_ROUGH * size:
            yield (
                warning(
                    "few_trials",
                    f"these trials cannot tell {target.name} from its target to better than "
                    f"±{_gap(tuned, target, verdict.tolerance)}.",
                    "Raise --trials.",
                )
            )
    if tuned.refits:
        yield (
            Note(
                "refit",
                "The first fit missed on its fresh trials, so it was redone on more. The "
                f"figures are from check {tuned.refits + 1}.",
            )
        )


def _milestone_notes(tuned: TuneData) -> Iterator[Note]:
    """One note of each kind, however many rows a pacing table has."""
    targets = [each.target for each in tuned.verdicts]
    quitting, slow = dict[str, str](), dict[str, str]()
    for target in targets:
        if target.metric(tuned.answer) and (fates := target.fates(tuned.answer)):
            reach, gone, cut_off = fates
            if gone > _FEW * sum(fates):
                quitting[target.name] = f"{target.name} ({gone / sum(fates):.0%})"
            if cut_off > _FEW * (reach + cut_off):
                slow[target.name] = f"{target.name} ({cut_off / (reach + cut_off):.0%})"
    if quitting:
        yield Note(
            "players_quit",
            f"Some players quit first, and are left out of {listed([*quitting.values()])}.",
            metrics=quitting,
        )
    if slow:
        yield warning(
            "not_all_reach",
            "the log ends before some of those who keep playing get there, so the slowest are "
            f"left out of {listed([*slow.values()])}.",
            "Make the log longer.",
            metrics=slow,
        )
    if dropped := [it for it in tuned.tried if any(each.too_few_reach(it) for each in targets)]:
        target = next(each for each in targets if each.too_few_reach(dropped[0]))
        reason, remedy = target.why_too_few(dropped[:1])
        yield Note(
            "settings_dropped",
            f"Too few reach a milestone at {len(dropped):,} of the {len(tuned.tried):,} settings "
            f"tried, which are left out. For {target.name} at {_short(dropped[0].params)}, "
            f"{reason}.",
            "" if tuned.reached else f"To count such settings, try {remedy}.",
        )


def _no_effect(tuned: TuneData) -> str:
    aims = ("the table" if it.target.slack else it.target.name for it in tuned.verdicts)
    names, targets = tuned.no_effect, " or ".join(dict.fromkeys(aims))
    limit = " that these trials can show" * bool(tuned.answer.trials)
    return f"{' and '.join(names)} make{'s' * (len(names) == 1)} no difference to {targets}{limit}"


def _about(tuned: TuneData, verdict: Verdict) -> Iterator[str]:
    target, point = verdict.target, tuned.answer
    wanted, metric, miss = target_text(tuned, target), target.metric(point), target.miss(point)
    if metric is None:
        yield f"{target.name} has no mean there, so it misses the target of {wanted}."
        return
    if verdict.reached and not target.is_point:
        relation = "within"
    elif verdict.on_target:
        relation = "within noise of" if metric.sd != 0 and metric.ci95 else "on"
    else:
        relation = f"{_gap(tuned, target, abs(miss))} {'above' if miss > 0 else 'below'}"
    verb = "is" if metric.kind == "probability" else "averages"
    scope = f" where it applies ({wording.share(metric.applies)} of the time)" * (
        metric.applies < 1
    )
    yield f"{target.name} {verb} {_estimate(metric)}{scope}, {relation} the target of {wanted}."
    if verdict.across:
        other = _figure(tuned, target, target.mean(verdict.across))
        beyond = f"{_difference(point, verdict.across)} gives {other}"
        if verdict.reached:
            yield f"That is as near as whole numbers come, since {beyond}."
        else:
            yield f"One step further passes it: {beyond}."


def _advice(tuned: TuneData) -> str:
    if tuned.is_flat:
        return "Check that the rules use what was varied, or let another parameter vary."
    if tuned.seemed_reached:
        return "Raise --trials, and tune again."
    missed = [verdict for verdict in tuned.verdicts if not verdict.reached]
    for target in (verdict.target for verdict in missed):
        points = [point for point in (*tuned.tried, tuned.answer) if target.metric(point)]
        misses = [target.miss(point) for point in points]
        if min(misses) > target.slack or max(misses) < -target.slack:
            low, high = (
                _figure(tuned, target, pick(map(target.mean, points)), 3) for pick in (min, max)
            )
            if dropped := [each for each in tuned.tried if target.too_few_reach(each)]:
                reason, remedy = target.why_too_few(dropped)
                return (
                    f"Where enough players get there, {target.name} runs only from about {low} to "
                    f"{high}. At the other settings, {reason}. Try other ranges, or {remedy}."
                )
            return (
                f"Over the settings tried, {target.name} runs only from about {low} to {high}. "
                "Widen a range, or let another parameter vary."
            )
    if any(each.target.slack for each in missed):
        return "For a closer fit, widen a range, or let another parameter vary."
    if len(tuned.verdicts) > 1:
        return "Loosen a target into a range, or let another parameter vary."
    return "The target falls in a gap between settings. Allow finer steps, or give it as a range."


def _estimate(metric: Metric) -> str:
    assert metric.mean is not None
    if metric.ci95 is None:
        is_percent = metric.kind == "probability"
        return (
            wording.share(metric.mean)
            if is_percent and metric.mean > 0.9999
            else (wording.number(metric.mean * (100 if is_percent else 1), 6) + "%" * is_percent)
        )
    mean, interval = wording.mean_estimate(metric)
    return f"{mean} (95% interval: {interval})" if interval else mean


def _figure(tuned: TuneData, target: Target, value: float, digits: int = 4) -> str:
    if is_chance(tuned, target):
        return f"{wording.number(100 * value, digits)}%"
    return wording.number(value, digits)


def _gap(tuned: TuneData, target: Target, size: float) -> str:
    if is_chance(tuned, target):
        points = wording.number(100 * size, 2)
        return f"{points} percentage point{'s' * (points != '1')}"
    return wording.number(size, 2)


def _difference(point: Point, other: Point) -> str:
    return _short({name: each for name, each in other.params.items() if each != point.params[name]})


def _short(params: Mapping[str, Any]) -> str:
    return setting_text(
        {
            name: float(f"{value:.4g}") if isinstance(value, float) else value
            for name, value in params.items()
        }
    )
