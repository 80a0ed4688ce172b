"""How a study measures its points, and what it finds at each."""

from dataclasses import dataclass, field
from typing import Any

from oddsmith.engines.exact.answers import Question
from oddsmith.engines.metrics.results import Metrics
from oddsmith.engines.sample.batches import Batches
from oddsmith.engines.sample.log_misses import Misses
from oddsmith.notes import Note

NOT_REACHED = "The sweep was stopped before this point."  # As a point's error.


@dataclass(frozen=True)
class StudyMethod:
    exact: Question | None = None  # None to sample.
    bots: str | None = None
    engine: str = "auto"
    threads: int = 1
    cluster: str | None = None  # A Dask scheduler's address.


@dataclass(frozen=True)
class Point:
    """A model's metrics at one setting of the parameters that vary, or else why it has none."""

    params: dict[str, Any]
    metrics: Metrics | None
    error: str | None = None
    trials: int | None = None  # None if it was solved.
    batches: Batches | None = field(default=None, repr=False, compare=False)
    notes: tuple[Note, ...] = field(default=(), compare=False)
    engine: str = field(default="exact", compare=False)
    misses: dict[str, Misses] = field(default_factory=dict, repr=False, compare=False)
