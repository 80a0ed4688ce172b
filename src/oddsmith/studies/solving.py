"""Solves a study's points with the exact engine, from one compilation where types allow."""

import gc
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from oddsmith.compiler.branching import Branching
from oddsmith.compiler.contract import Unsupported
from oddsmith.engines.exact.answers import Answer, Question
from oddsmith.engines.exact.engine import answer, compile_for_solving
from oddsmith.engines.exact.failures import NoEquilibrium, NotSolvable
from oddsmith.engines.sample.job import Job
from oddsmith.errors import ModelError
from oddsmith.notes import warning
from oddsmith.progress import timed
from oddsmith.studies.settings import Point

_Others = Sequence[Mapping[str, Any]]


class Solving:
    def __init__(
        self, job: Job, others: _Others, question: Question, seconds: dict[str, float]
    ) -> None:
        self._question, self._seconds = question, seconds
        self._compiled: list[Branching] = []
        self.general: Branching | None = None  # It takes the types of all the `others`.
        try:
            self.general = self._compile(job, others)
        except NotSolvable:  # The types may not mix. If the model itself is at fault, this says so.
            self._compile(job, ())

    def _fitting(self, job: Job) -> Branching:
        for model in self._compiled:
            with suppress(Unsupported):
                model.fingerprint(job.arguments)  # It refuses arguments of other types.
                return model
        return self._compile(job, ())

    def point(self, job: Job) -> Point:
        try:
            found = answer(job, self._question, self._fitting(job))
        except (ModelError, Unsupported) as error:
            is_replayable = isinstance(error, ModelError) and error.trial is not None
            reason = error.args[0] if is_replayable else str(error)  # Only `run` can replay.
            if isinstance(error, NoEquilibrium):
                reason += "\nTo let bots learn it instead, give --bots learned in place of --exact."
        else:
            return _point(found)
        gc.collect()  # The traceback is a cycle, which holds all the memory of the search.
        return Point({}, None, reason)

    def _compile(self, job: Job, others: _Others) -> Branching:
        with timed(self._seconds, "compile"):
            self._compiled.append(compile_for_solving(job, others))
        return self._compiled[-1]


def _point(found: Answer) -> Point:
    if found.never_ends and not found.metrics:
        return Point({}, None, "The game never ends, so it returns nothing to measure.")
    endless = [
        warning("never_ends", "the game may never end, and the figures are for games that end.")
    ]
    return Point({}, found.metrics, notes=(*endless * bool(found.never_ends), *found.notes))
