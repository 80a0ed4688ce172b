"""Parses and checks targets, each a value or a range for a metric's mean, and measures misses."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from numbers import Real
from typing import Any

from oddsmith.engines.metrics.intervals import Z
from oddsmith.engines.metrics.results import Metric, Series, seat_wins
from oddsmith.engines.sample.log_figures import needs_milestone, read_figure
from oddsmith.errors import InputError, ModelError, suggestion
from oddsmith.studies.figures import Figures, metric_named
from oddsmith.studies.settings import Point

_EXAMPLE = "--target win=0.75 or --target turns=8..12"
_FEWEST_TO_REACH = 5  # Where most quit first. Fewer give no mean to steer by.


@dataclass(frozen=True)
class Target:
    """One value if `low == high`. A range may be open at one end."""

    name: str  # A metric, or a figure that a sweep shows, as in "lost[2]" or "drops[rare]".
    low: float
    high: float
    slack: float = 0.0  # For a point of a curve that is fitted: a miss that still counts as met.

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def aim(self) -> float:
        """The middle of a range, or its only end."""
        ends = [end for end in (self.low, self.high) if math.isfinite(end)]
        return sum(ends) / len(ends)

    def metric(self, point: Point) -> Metric | None:
        """None unless it has a finite mean there."""
        found = metric_named(point, self.name)
        if not isinstance(found, Metric) or found.mean is None or not math.isfinite(found.mean):
            return None
        return None if self.too_few_reach(point) else found

    def fates(self, point: Point) -> tuple[int, int, int] | None:
        """How many reach its milestone, quit before it, and are cut off by the log's end."""
        misses, found = point.misses.get(self.name), metric_named(point, self.name)
        if misses is None or not point.trials or not isinstance(found, Metric):
            return None
        reach = round(found.applies * point.trials)
        return reach, point.trials - reach - misses.cut_off, misses.cut_off

    def too_few_reach(self, point: Point) -> bool:
        """If the log cuts most players off, the quick ones' mean could meet any target."""
        if not (fates := self.fates(point)):
            return False
        reach, _, cut_off = fates
        return reach < max(cut_off, _FEWEST_TO_REACH)

    def why_too_few(self, points: Sequence[Point]) -> tuple[str, str]:
        """A reason and a remedy, for points at which too few reach its milestone."""
        fates = [each for point in points if (each := self.fates(point))]
        if any(cut_off >= _FEWEST_TO_REACH for *_, cut_off in fates):
            return "the log ends before most of those who keep playing get there", "a longer log"
        return "nearly all players quit before they get there", "more --trials"

    def mean(self, point: Point) -> float:
        metric = self.metric(point)
        return math.nan if metric is None or metric.mean is None else metric.mean

    def noise(self, point: Point) -> float:
        """The standard error of the mean."""
        metric = self.metric(point)
        return (metric.ci95[1] - metric.ci95[0]) / (2 * Z) if metric and metric.ci95 else 0.0

    def miss(self, point: Point, margin: float = 0.0) -> float:
        """The mean's signed distance from the target. `margin` moves a range's ends inwards."""
        margin, mean = min(margin, (self.high - self.low) / 4), self.mean(point)
        if math.isnan(mean):
            return mean
        return mean - min(max(mean, self.low + margin), self.high - margin)


def read_targets(given: object) -> list[Target]:
    """From a mapping by metric, or from one or more texts such as "win>=0.75"."""
    given = [given] if isinstance(given, str) else given
    if not isinstance(given, Mapping | list | tuple) or not given:
        raise InputError(
            f"Say what to reach, as in {_EXAMPLE}. "
            'In Python that is target={"win": 0.75, "turns": (8, 12)}.'
        )
    found: dict[str, Target] = {}
    for name, value in given.items() if isinstance(given, Mapping) else map(_split, given):
        target = _read_target(str(name), value)
        found[target.name] = _joined(found[target.name], target) if target.name in found else target
    return list(found.values())


def _split(text: object) -> tuple[str, str]:
    if not (
        match := re.fullmatch(
            r"\s*([^=()]+\([^()]*\)[^=]*?|[^=]+?)\s*(?:([<>]=|[≤≥])|=)\s*(.*)", str(text)
        )
    ):
        is_strict = {"<", ">"} & set(str(text))
        hint = "Write >= or <=" if is_strict else "In a shell, put quotes around it"
        raise InputError(
            f"Expected name=value, name>=value or name<=value, as in {_EXAMPLE}, but got "
            f'{text!r}. {hint}: --target "win>=0.75".'
        )
    return match[1], (match[2] or "") + match[3]


def _joined(one: Target, other: Target) -> Target:
    """A lower limit and an upper one make a range."""
    lower, upper = (one, other) if one.high == math.inf else (other, one)
    if lower.high < math.inf or upper.low > -math.inf:
        raise InputError(f"{one.name} is given twice. Give it once.")
    return _read_target(one.name, (lower.low, upper.high))


def _read_target(name: str, value: Any) -> Target:
    ends = value.split("..") if isinstance(value, str) else value
    if isinstance(value, str) and (limit := re.fullmatch(r"\s*(?:(>=|≥)|<=|≤)(.*)", value)):
        ends = (limit[2], None) if limit[1] else (None, limit[2])
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    try:
        first, last = ends * 2 if len(ends) == 1 else ends
        low, high = _read_end(first, -math.inf), _read_end(last, math.inf)
        if not (math.isfinite(low) or math.isfinite(high)) or math.isnan(high - low):
            raise ValueError(value)
    except (ValueError, ArithmeticError):
        raise InputError(
            f"The target for {name} must be a number or a range, as in {_EXAMPLE}, not {value!r}."
        ) from None
    if low > high:
        raise InputError(f"The target for {name} runs backwards. Write {high:g}..{low:g}.")
    return Target(name, low, high)


def _read_end(end: object, if_open: float) -> float:
    if isinstance(end, Real):
        return float(end)
    text = "" if end is None else str(end).strip()
    if "/" in text:
        return float(Fraction(text))
    if text.endswith("%"):
        return float(f"{text[:-1].strip()}e-2")
    return float(text) if text else if_open


def check_measurable(target: Target, points: Sequence[Point]) -> None:
    """Raises unless the target's metric has a mean at one of the points."""
    name = target.name
    if all(point.metrics is None for point in points):
        setting = ", ".join(f"{key}={value}" for key, value in points[0].params.items())
        raise ModelError(f"The model fails at every setting tried. At {setting}: {points[0].error}")
    if metrics := [metric for point in points if (metric := target.metric(point))]:
        is_chance = all(metric.kind == "probability" for metric in metrics)
        if is_chance and (target.low > 1 or target.high < 0):
            raise InputError(f"{name} is a chance, from 0 to 1. Write 75 in 100 as 0.75 or 75%.")
        _check_outcome(name, metrics, points)
        return
    found = [each for point in points if (each := metric_named(point, name)) is not None]
    if not found:
        known = [each for point in points for each in point.metrics or {}] + Figures(points).usual
        raise InputError(f"There is no metric {name!r}. {suggestion(name, dict.fromkeys(known))}")
    if isinstance(found[0], Series) and (axis := found[0].axis) and axis.log is not None:
        raise InputError(
            f"{name} changes over time. Aim at its value at a time, as in --target "
            f'"{name}({axis.name}={axis.times[-1]:g})=…", or at when it gets somewhere, as in '
            f'--target "when({name}>=10)=…".'
        )
    if isinstance(found[0], Series) and not seat_wins(name, found[0]):
        raise InputError(
            f'{name} is a list. Aim at one index, as in --target "{name}[0]=…", '
            f"at {name}.mean or {name}.peak, or sum it up with --define."
        )
    if any(isinstance(each, Series) or each.kind == "category" for each in found):
        example = next((it for it in Figures(points).usual if it.startswith(f"{name}[")), name)
        raise InputError(
            f"{name} has outcomes, not a mean. Aim at the chance of one, as in "
            f'--target "{example}=0.5", or count several with --define.'
        )
    if needs_milestone(name):
        _check_words(name, points)
        reason, remedy = target.why_too_few(points)
        raise ModelError(
            f"{name}: at every setting tried, {reason}. Try other ranges, or {remedy}."
        )
    raise ModelError(f"{name} has no finite mean at any setting tried. Try other ranges.")


def _check_words(name: str, points: Sequence[Point]) -> None:
    """A rank that never comes up is taken for a typo only if it is like one that does."""
    seen = {pair for point in points if name in point.misses for pair in point.misses[name].words}
    for test in read_figure(name).condition:
        words = sorted(word for field, word in seen if field == test.field)
        wanted, folded = test.text.casefold(), [word.casefold() for word in words]
        if wanted not in folded and get_close_matches(wanted, folded):
            raise InputError(
                f"{name}: {test.field} is never {test.text!r} at the settings tried. "
                f"{suggestion(test.text, words)}"
            )


def _check_outcome(name: str, chances: list[Metric], points: Sequence[Point]) -> None:
    """Refuses an outcome that never came up: a typo has chance 0, and meets any upper limit."""
    whole, bracket, _ = name.partition("[")
    if not bracket or any(each.mean for each in chances):
        return
    wholes = [each for point in points if (each := (point.metrics or {}).get(whole))]
    if any(isinstance(each, Metric) or seat_wins(whole, each) for each in wholes):
        known = [each for each in Figures(points).usual if each != name]
        raise InputError(f"{name} never came up at the settings tried. {suggestion(name, known)}")
