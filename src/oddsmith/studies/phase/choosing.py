"""Chooses the order parameter (the metric that shows the transition), and those that colour the
map.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.errors import InputError, suggestion
from oddsmith.studies.phase.sampling import figure
from oddsmith.studies.settings import Point


@dataclass(frozen=True)
class MetricRoles:
    metric: str
    payoff: str | None  # A number.
    reliability: str | None  # A probability.


def check_names(points: Sequence[Point], metric: str | None, payoff: str | None) -> None:
    for flag, name in (("--metric", metric), ("--payoff", payoff)):
        if name is not None and not any(figure(point, name) for point in points):
            advice = _advice(name, points)
            raise InputError(f"{flag} {name!r} is not a metric with a mean. {advice}")


def chosen_roles(points: Sequence[Point], metric: str | None, payoff: str | None) -> MetricRoles:
    """With no `metric` given, takes the model's only probability, or else its only number."""
    kinds = _kinds(points)
    chances = [name for name, kind in kinds.items() if kind == "probability"]
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    if metric is None and len(chances or numbers) != 1:
        raise InputError(f"Name the metric to follow with --metric. {_advice('', points)}")
    metric = metric or (chances or numbers)[0]
    figures = [found for point in points if (found := figure(point, metric))]
    if all(map(_is_chance, figures)):
        return MetricRoles(metric, payoff or next(iter(numbers), None), metric)
    return MetricRoles(metric, payoff or metric, next(iter(chances), None))


def _is_chance(metric: Metric) -> bool:
    return all(value in (0, 1) for value, _ in metric.distribution)


def _kinds(points: Sequence[Point]) -> dict[str, str]:
    """Of the metrics with a mean, in the order that the model returns them."""
    kinds: dict[str, str] = {}
    for point in points:
        for name, metric in (point.metrics or {}).items():
            if isinstance(metric, Metric) and metric.mean is not None:
                is_chance = kinds.get(name) != "number" and _is_chance(metric)
                kinds[name] = "probability" if is_chance else "number"
    return kinds


def _advice(name: str, points: Sequence[Point]) -> str:
    metrics = {key: each for point in points for key, each in (point.metrics or {}).items()}
    if isinstance(named := metrics.get(name), Series):
        return f"It is a series, so name one index, as in {name}[0]."
    if named and named.kind == "category":
        return 'Its values are not numbers, so count one of them with --define "NAME=…".'
    series = [f"{key}[0]" for key, each in metrics.items() if isinstance(each, Series)]
    return suggestion(name, [*_kinds(points), *series])
