"""The exact engine's entry point: compiles a model, and solves it in a watched thread.

The watcher reports progress, and interrupts code that runs too long between two draws.
"""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import wait

from oddsmith import progress
from oddsmith.compiler.branching import Branching
from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.kernels import prepare_kernel
from oddsmith.compiler.shortcuts import Shortcut, switched_off
from oddsmith.engines.exact.answers import Answer, Question
from oddsmith.engines.exact.changes import changed_state
from oddsmith.engines.exact.failures import (
    CanRaise,
    NeedsGoal,
    NoEquilibrium,
    NotSolvable,
    not_compiled,
)
from oddsmith.engines.exact.kernels import chains, exploring
from oddsmith.engines.exact.runtime import ModelRuntime
from oddsmith.engines.exact.solver import Solver
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.user_code import describe_error, quoted
from oddsmith.engines.notes import Observations, model_notes
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.sampler import SamplingPlan, sample
from oddsmith.engines.sample.threads import start_on_deep_stack
from oddsmith.errors import OddsmithError
from oddsmith.notes import Note
from oddsmith.rules.table import tables_read_as

_POLL_SECONDS, _STOP_SECONDS = 0.05, 5
_TRIALS_TO_MEET_AN_ERROR = 20_000


def answer(job: Job, question: Question, model: Branching | None = None) -> Answer:
    """`model` is the job's, if it is compiled already."""
    started = time.perf_counter()
    try:
        # A convolution is in floats.
        with switched_off(*[Shortcut.CONVOLUTION] * question.fractions):
            machine = ModelRuntime(model or compile_for_solving(job), job.arguments, job.limits)
    except Unsupported as refusal:
        raise not_compiled(refusal) from None
    seen = machine.model.program.notes
    if job.model.keeps_state and seen.chooses:
        raise NotSolvable(
            "A long run with choices cannot be solved, as each choice bears on every later pass."
            + quoted(next(iter(seen.first_choice.values()), None))
        )
    notes = _check_choices(machine, question)
    compiled = time.perf_counter()
    try:
        found = _watched(machine, question, job.model)
    except CanRaise:
        # Only CPython can give the exception's message, so a trial that meets it is looked for.
        sample(job, SamplingPlan(_TRIALS_TO_MEET_AN_ERROR, None, "auto", 1))
        raise
    except NotSolvable as error:
        if machine.model.hides:
            raise NoEquilibrium(str(error)) from None
        raise
    changed = set() if job.model.keeps_state else changed_state(job, machine.model)
    observed = Observations(seeds=seen.seeds, changes_state=changed, differences=seen.differences)
    observed.knowledge = Observations.in_code(seen).knowledge
    notes = [*model_notes(job.model, observed), *notes, *found.notes]
    seconds = {"compile": compiled - started, "run": time.perf_counter() - compiled}
    return dataclasses.replace(found, seconds=seconds, notes=notes)


def compile_for_solving(job: Job, others: Sequence[Mapping[str, object]] = ()) -> Branching:
    """The code also takes arguments of the types that the `others` have."""
    try:
        with tables_read_as(job.model.tables):
            model = Branching(job.model.function, job.arguments, job.defines, others)
    except Unsupported as refusal:
        raise not_compiled(refusal) from None
    except OddsmithError:
        raise
    except Exception as error:
        raise NotSolvable(
            f"The compiler failed, with {describe_error(error)}, which is a fault in oddsmith."
        ) from error
    job.model.refuse_unused_cells()
    for kernel in (exploring.main, chains.find_components, chains.flow, chains.residual):
        prepare_kernel(kernel)
    return model


def _check_choices(machine: ModelRuntime, question: Question) -> list[Note]:
    choices = machine.model.program.notes.first_choice
    may_be_a_game = not {"winner", "payoffs"}.isdisjoint(machine.model.program.labels.texts)
    if True in choices and question.goal is None and not may_be_a_game:
        raise NeedsGoal.at(choices[True])
    if question.goal is not None and not choices:
        fact = f"The model has no choices, so there is nothing to do about {question.goal!r}."
        return [Note("idle_goal", fact)]
    if question.goal == "winner" and question.maximize:
        fact = "`winner` is a seat's number, so seat 0 played to lose."
        return [Note("seat_numbers", fact, "To win, it minimizes it.")]
    return []


def _watched(machine: ModelRuntime, question: Question, model: Model) -> Answer:
    states, cancelled, context = 0, False, machine.context

    def report(found: int) -> None:
        nonlocal states
        states = found
        if cancelled:
            raise progress.Cancelled

    work = start_on_deep_stack(Solver(machine, question, report, model).solve)
    steps, since = -1, time.monotonic()
    try:
        while not wait([work], _POLL_SECONDS).done:
            progress.report(states, None, "states")
            # The count is odd while the model's own code runs.
            if context["trial"] != steps or not steps & 1:
                steps, since = context["trial"], time.monotonic()
            elif time.monotonic() - since > machine.limits.seconds:
                context["interrupt"] = 1
    except BaseException:
        cancelled, context["interrupt"] = True, 1
        wait([work], _STOP_SECONDS)  # Native code that runs on while Python exits can crash it.
        raise
    return work.result()
