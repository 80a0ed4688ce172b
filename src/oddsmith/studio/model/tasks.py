"""What the model's page has its workers do. Only plain data comes back."""

import os
from typing import NamedTuple

from oddsmith.api.outline import Outline, outline_of
from oddsmith.api.pages import Page, figures_of, makes_choices, page_of
from oddsmith.files import drafts
from oddsmith.report.glance import Figures
from oddsmith.studio.model.question import Question

_NICENESS = 10


class Sampled(NamedTuple):
    figures: Figures
    chooses: bool
    seconds: float  # Of the trials alone.


def outline(question: Question) -> Outline:
    with drafts(question.drafts):
        return outline_of(question.model)


def sample(question: Question) -> Sampled:
    result = question.ask()
    return Sampled(figures_of(result), makes_choices(result), result.seconds["run"])


def solve_on_the_side(question: Question) -> Figures:
    """Nobody asked for it, so it gives way to the next move of a slider."""
    if hasattr(os, "nice"):
        os.nice(max(0, _NICENESS - os.nice(0)))
    return figures_of(question.ask())


def report(question: Question) -> Page:
    return page_of(question.ask())
