"""What the model's page has its workers do. Only plain data comes back."""

import inspect
import io
import os
import time
from contextlib import redirect_stdout, suppress
from typing import NamedTuple

from oddsmith.analyses import analysis_named
from oddsmith.analyses.balance.api import Balance
from oddsmith.analyses.run.api import replay
from oddsmith.analyses.shared.analysis import values_of
from oddsmith.analyses.tune.api import Tuning
from oddsmith.catalogue.outline import Outline, outline_of
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError, ModelError
from oddsmith.files import drafts, read_bytes
from oddsmith.progress import Progress, listening
from oddsmith.report.metrics.tiles import MetricsSummary
from oddsmith.studio.model.query import Query
from oddsmith.studio.pages import Page, TablePatch, figures_of, makes_choices, page_of

_NICENESS = 5
_MOST_PRINTED = 100_000  # Characters.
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
    page = page_of(result := question.ask())
    if isinstance(result, Balance) and result.patch:
        with drafts(question.drafts), suppress(InputError):  # Not every table can be patched.
            return page._replace(patch=_patch_of(result))
    if not isinstance(result, Tuning):
        return page
    settings = {
        name: f"{it:.12g}"
        if isinstance(it, float)
        else str(it).lower()
        if isinstance(it, bool)
        else str(getattr(it, "name", it))
        for name, it in result.params.items()
    }
    return page._replace(settings=settings)


def _patch_of(result: Balance) -> TablePatch:
    table, after = result._patched_table()
    changes = tuple("{item} {column} {from} → {to}".format_map(each) for each in result.patch)
    return TablePatch(table.resolve(), read_bytes(table), after, changes)


def one_trial(question: Query, trial: int) -> str:
    """What the trial prints, and then its draws and its result."""
    taken = inspect.signature(replay).parameters
    options = values_of(analysis_named("run").options, question.but("run").options)
    params = {name: Typed(text) for name, text in question.params.items()}
    os.environ["PYTHONBREAKPOINT"] = "0"  # The worker has no terminal.
    with drafts(question.drafts), redirect_stdout(printed := io.StringIO()):
        story = replay(
            question.model, trial, params, **{k: v for k, v in options.items() if k in taken}
        )
    return f"{printed.getvalue()[-_MOST_PRINTED:]}\n{story!r}".strip()
