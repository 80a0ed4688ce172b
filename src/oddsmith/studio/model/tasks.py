"""What the model's page has its workers do. Only plain data comes back."""

import os
import time
from typing import NamedTuple

from oddsmith.catalogue.outline import Outline, outline_of
from oddsmith.errors import ModelError
from oddsmith.files import drafts
from oddsmith.progress import Progress, listening
from oddsmith.report.metrics.tiles import MetricsSummary
from oddsmith.studio.model.query import Query
from oddsmith.studio.pages import Page, figures_of, makes_choices, page_of

_NICENESS = 5
_CHEAP_STATES, _CHEAP_SECONDS = 1_000_000, 10  # The processor's seconds, so that load is no cause.


class Sampled(NamedTuple):
    figures: MetricsSummary
    chooses: bool
    seconds: float  # Of the trials alone.


def outline(question: Query) -> Outline:
    with drafts(question.drafts):
        return outline_of(question.model)


def sample(question: Query) -> Sampled:
    result = question.ask()
    return Sampled(figures_of(result), makes_choices(result), result.seconds["run"])


def solve_on_the_side(question: Query) -> MetricsSummary:
    """Nobody asked for it, so it gives way to the next move of a slider."""
    if hasattr(os, "nice"):
        os.nice(max(0, _NICENESS - os.nice(0)))
    deadline = time.process_time() + _CHEAP_SECONDS

    def stop_if_costly(_: Progress) -> None:
        if time.process_time() > deadline:
            raise ModelError("The exact answer is not cheap.")

    with listening(stop_if_costly):
        return figures_of(question.but("solve", options={"max_states": [str(_CHEAP_STATES)]}).ask())


def report(question: Query) -> Page:
    return page_of(question.ask())
