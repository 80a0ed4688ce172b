"""`--require`: bounds that a result's figures must keep to, for a designer's own CI."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from oddsmith.engines.metrics.results import Metric, Metrics
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.log_figures import figures_among, read_figure
from oddsmith.errors import InputError, ModelError
from oddsmith.report import wording
from oddsmith.studies.figures import metric_named
from oddsmith.studies.settings import Point
from oddsmith.studies.tune.targets import Target, check_measurable, read_targets

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Verdict:
    target: Target
    found: Metric | None  # None if it never has a value.
    where: str = ""  # The setting, if there are several.

    @property
    def _span(self) -> tuple[float, float]:
        assert self.found and self.found.mean is not None
        mean = self.found.mean
        slack = (self.found.error_bound or 0.0) + _ROUNDING * abs(mean)
        low, high = self.found.ci95 or (mean, mean)
        return low - slack, high + slack

    @property
    def is_met(self) -> bool:
        """By the estimate. No sample hits a single value, so there its interval counts."""
        if not self.found or (mean := self.found.mean) is None:
            return False
        low, high = self._span
        if self.found.ci95 and not self.target.is_point:
            low, high = mean - _ROUNDING * abs(mean), mean + _ROUNDING * abs(mean)
        return low <= self.target.high and high >= self.target.low

    @property
    def is_sure(self) -> bool:
        """Whether the whole interval is on one side of each bound."""
        if not self.found or self.found.count is None:
            return True
        if not (ci95 := self.found.ci95):
            return False
        if self.is_met:
            return ci95[0] == ci95[1] or self.target.low <= ci95[0] <= ci95[1] <= self.target.high
        return ci95[1] < self.target.low or ci95[0] > self.target.high

    @property
    def text(self) -> str:
        name, found = self.target.name, self.found
        opening = f"{'Met' if self.is_met else 'Missed'}{self.where and f' with {self.where}'}: "
        opening += f"{name} must be {self._bounds()}"
        if not found:
            return f"{opening}, and it never has a value."
        mean, interval = wording.mean_estimate(found)
        text = f"{opening}, and is {mean}" + f" (95% interval: {interval})" * bool(interval)
        text += f" where it applies, {wording.share(found.applies)} of the time" * (
            found.applies < 1
        )
        if self.is_sure:
            return f"{text}."
        if self.target.is_point:
            return f"{text}. A sample cannot prove a single value: give a range."
        return f"{text}. The interval crosses the bound, so a larger sample may reverse this."

    def to_json(self) -> dict[str, Any]:
        low, high = (
            it if math.isfinite(it) else None for it in (self.target.low, self.target.high)
        )
        return {
            **{"metric": self.target.name, "low": low, "high": high},
            "value": self.found and self.found.mean,
            "ci95": self.found and self.found.ci95 and list(self.found.ci95),
            **{"met": self.is_met, "sure": self.is_sure, "text": self.text},
        }

    def _bounds(self) -> str:
        is_chance = self.found and self.found.kind == "probability"
        low, high = (
            f"{100 * each:.10g}%" if is_chance else wording.number(each, 10)
            for each in (self.target.low, self.target.high)
        )
        if math.isinf(self.target.low) or math.isinf(self.target.high):
            return f"at most {high}" if math.isinf(self.target.low) else f"at least {low}"
        return low if self.target.is_point else f"from {low} to {high}"


def read_requirements(given: Mapping[str, Any] | Sequence[str] | str | None) -> list[Target]:
    if given is None or given in ([], (), {}):
        return []
    with _in_its_own_words():
        targets = read_targets(given)
    for name in figures_among(each.name for each in targets):
        read_figure(name)
    return targets


def with_figures(job: Job, names: Sequence[str]) -> Job:
    """Its trials then also give those of the `names` that are read off a log."""
    if not (figures := figures_among(names)):
        return job
    return replace(job, model=replace(job.model, log=replace(job.model.log, figures=figures)))


def verdicts_on(targets: Sequence[Target], metrics: Metrics, where: str = "") -> list[Verdict]:
    counts = (it.count for it in metrics.values() if isinstance(it, Metric) and it.applies == 1)
    point = Point({}, metrics, trials=next(counts, None))
    return [Verdict(each, _measured(each, point), where) for each in targets]


def _measured(target: Target, point: Point) -> Metric | None:
    found, (name, bracket, outcome) = target.metric(point), target.name.partition("[")
    whole = metric_named(point, name)
    if target.name == "winner" and isinstance(whole, Metric) and whole.kind != "probability":
        raise InputError(
            'winner is a seat. Require the chance of one, as in --require "winner[0]=45%..55%".'
        )
    bounds = [each for each in (target.low, target.high) if math.isfinite(each)]
    if found and found.kind == "probability" and (most := max(bounds, default=0)) > 1:
        raise InputError(f"{target.name} is a chance, from 0 to 1. Did you mean {most:g}%?")
    # A seat or a draw that never comes up has no chance. A word that never does may be a typo.
    if found and not found.mean and bracket and isinstance(whole, Metric) and target.low <= 1:
        words = [each for each, _ in whole.distribution if isinstance(each, str)]
        if not get_close_matches(outcome[:-1].casefold(), [each.casefold() for each in words]):
            return found
    if found and name == "winners" and target.low <= 1:
        return found
    with _in_its_own_words(), suppress(ModelError):
        check_measurable(target, [point])
    return found


@contextmanager
def _in_its_own_words() -> Iterator[None]:
    """The reader is that of `tune`."""
    try:
        yield
    except InputError as error:
        text = str(error).replace("--target win=0.75", '--require "win=45%..55%"')
        for theirs, ours in (
            ("--target", "--require"),
            ("target=", "require="),
            ("The target", "The requirement"),
            ("Aim at the", "Require the"),
            ("Aim at", "Require"),
            (", or at when", ", or when"),
            ("at the settings tried", "in these trials"),
        ):
            text = text.replace(theirs, ours)
        raise InputError(text) from None
