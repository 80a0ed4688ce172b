"""Metrics that are nested under one name, as `hits.7` and `hits.sword` are under `hits`."""

import re
from collections.abc import Collection

from oddsmith.engines.metrics.results import Metrics

_NUMBER = re.compile(r"((?<!\w)-?\d+(?:\.\d+)?(?:e[-+]\d+)?|\d+)")


def family_of(name: str, families: Collection[str]) -> str | None:
    """The one of `families` that is this name, or that it is nested under."""
    while name and name not in families:
        name = name.rpartition(".")[0]
    return name or None


def in_natural_order(metrics: Metrics, counts: Collection[str]) -> Metrics:
    """The keys of each dict of counts come together, with numbers ascending."""
    grouped: dict[str, list[str]] = {}
    for name in metrics:
        grouped.setdefault(family_of(name, counts) or name, []).append(name)
    return {name: metrics[name] for names in grouped.values() for name in _sorted(names)}


def _sorted(names: list[str]) -> list[str]:
    def parts(name: str) -> list[str | float]:
        return [float(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]

    return sorted(names, key=lambda name: (parts(name.casefold()), name))
