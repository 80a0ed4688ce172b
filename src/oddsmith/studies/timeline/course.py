"""What a timeline finds at one setting: the course that its players take."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.compiler.contract import FigureKind
from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.logs import TimeAxis
from oddsmith.engines.metrics.results import NO_VALUE, Metric, Metrics, Series
from oddsmith.studies.timeline.clock import Attendance
from oddsmith.studies.timeline.resources import SINKS, SOURCES, Audit, Resource
from oddsmith.studies.timeline.summaries import Summary


@dataclass(frozen=True)
class Quantity:
    summary: Summary  # A row for each time.
    kinds: set[FigureKind]
    paths: Floats  # A column for each of the first few players.


@dataclass(frozen=True)
class Milestone:
    """`time` is over the players who reach it, and `time.applies` is their share."""

    field: str | None  # With `value`, if it is a rung of a ladder.
    value: str | int | None
    time: Metric
    step: Metric | None = None  # How long it takes from the rung below.

    @property
    def reached(self) -> float:
        return self.time.applies


@dataclass(frozen=True)
class Flows:
    """One resource's amounts a player: by reason, over a whole log."""

    resource: Resource = field(repr=False)
    sources: dict[str, Metric]
    sinks: dict[str, Metric]
    net: Metric
    # By side and reason: the mean amount since the time before.
    over_time: dict[str, dict[str, Floats]] = field(repr=False)
    audit: Audit = field(repr=False)

    @property
    def net_over_time(self) -> Floats:
        earned, spent = (sum(self.over_time[side].values()) for side in (SOURCES, SINKS))
        return np.asarray(earned - spent)


@dataclass
class Course:
    """`metrics` has a series for each field, with a value at each of `times`."""

    times: Floats = field(repr=False)
    players: int
    milestones: dict[str, Milestone] = field(repr=False)
    flows: dict[str, Flows] = field(repr=False)
    axis: TimeAxis = field(repr=False)
    quantities: dict[str, Quantity] = field(repr=False)
    words: dict[str, dict[str, Floats]] = field(repr=False)  # How many have each, at each time.
    playing: Floats = field(repr=False)  # The share who have not quit by each time.
    attendance: Attendance = field(repr=False)
    # The first players' own figures, a column each, for findings: see `CourseBuilder._keep`.
    evidence: dict[tuple[str, ...], Floats] = field(repr=False)
    params: dict[str, Any] = field(default_factory=dict)
    label: str = ""
    others: Metrics = field(default_factory=dict, repr=False)  # What is returned beside the log.

    @property
    def loses_players(self) -> bool:
        return bool(self.playing[-1] < self.playing.max())

    @cached_property
    def metrics(self) -> Metrics:
        names = [*self.quantities, *self.words]
        return {f"{self.axis.log}{name}": self.series(name) for name in names} | self.others

    def series(self, name: str) -> Series:
        rows = range(len(self.times))
        if name in self.words:
            return Series([self._category(name, at) for at in rows], self.axis)
        own = self.quantities[name]
        return Series([own.summary.metric(at, self.players, own.kinds) for at in rows], self.axis)

    def _category(self, name: str, at: int) -> Metric:
        counts = {word: float(each[at]) for word, each in self.words[name].items() if each[at]}
        if not (total := sum(counts.values())):
            return NO_VALUE
        order = sorted(counts, key=lambda word: (-counts[word], word))
        chances = [(word, counts[word] / total) for word in order]
        return Metric("category", None, None, chances, total / self.players, None, round(total))
