"""Compiles jobs for sampling, and says why where a job has to run in CPython instead."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddsmith.compiler.contract import Cause, Roster, Stop, Unsupported
from oddsmith.engines.bots import violations
from oddsmith.engines.models.user_code import describe_error
from oddsmith.engines.sample.job import Job, Program
from oddsmith.errors import ModelError, OddsmithError
from oddsmith.notes import Note
from oddsmith.progress import timed

if TYPE_CHECKING:
    from oddsmith.compiler.native import NativeRunner

ModelArguments = Mapping[str, Any]

ENGINES_DISAGREE = (
    "The compiled model and CPython disagree on a trial, which is a fault in oddsmith."
)
# A trial that native code gives up is deferred to CPython. That costs a round trip between
# processes, so past this many, and this share, it is quicker to run them all there.
_FEW_DEFERRALS, _SMALL_SHARE = 32, 0.05


class NeedsNativeCode(ModelError):
    """One of the bots cannot play in CPython."""


class NativeUse:
    """The compiled program that a run's threads share, until it proves not to be worth it."""

    def __init__(
        self, program: Program, required: bool, first_trial: int = 0, cross_checks: bool = True
    ) -> None:
        self.program, self.required = program, required
        self.first_trial, self.cross_checks = first_trial, cross_checks
        self.abandoned = False
        self.deferrals = 0
        self.first_deferral: tuple[int, Stop] | None = None
        self._lock = threading.Lock()

    def note_deferral(self, trials: range, stop: Stop) -> None:
        """`trials` are one trial, or one chain."""
        trial = trials.start
        with self._lock:
            self.deferrals += len(trials)
            if self.first_deferral is None or trial < self.first_deferral[0]:
                self.first_deferral = trial, stop
            most = max(_FEW_DEFERRALS * len(trials), _SMALL_SHARE * (trial - self.first_trial))
            if not self.required and self.deferrals > most:
                self.abandoned = True

    def deferral_notes(self, which: str | None = None) -> list[Note]:
        """`which` words the trials that were deferred, in place of their count."""
        if self.first_deferral is None:
            return []
        _, stop = self.first_deferral
        where = f"{stop.place}: " if stop.place else ""
        cause = stop.what if stop.cause is Cause.BEYOND else f"handling {stop.what}"
        which = which or ("the trials" if self.abandoned else f"{self.deferrals:,} of the trials")
        fact = f"{where}{cause} needs CPython, so {which} ran there, more slowly."
        return [Note("deferral", fact, place=stop.place)]


def native_or_notes(
    job: Job, engine: str, roster: Roster | None = None
) -> tuple[NativeUse | None, list[Note]]:
    program, reason = (None, None) if engine == "python" else _compiled_or_reason(job, (), roster)
    if program is None:
        note = without_native(job, engine, reason)
        return None, [note] if reason else []
    return NativeUse(program, required=engine == "native"), []


def _compiled_or_reason(
    job: Job, others: Sequence[ModelArguments], roster: Roster | None = None
) -> tuple[Program | None, Note | None]:
    try:
        program = job.compiled(others, roster)
    except Unsupported as refusal:
        return None, Note("fallback", str(refusal), place=refusal.place)
    except OddsmithError:
        raise
    except Exception as error:
        return None, Note("fallback", f"The compiler failed, with {describe_error(error)}.")
    job.model.refuse_unused_cells()
    return program, None


def without_native(job: Job, engine: str, reason: str | None) -> Note:
    """The note for trials in CPython, or an error where they cannot run there."""
    for bot in job.model.bots:
        if bot.kind in violations.NATIVE_KINDS:
            raise NeedsNativeCode(
                violations.needs_native_code(bot, reason or "Leave out --engine python.")
            )
    if engine == "native":
        raise ModelError(f"{reason} Or leave out --engine native, to run it in CPython.")
    place = reason.place if isinstance(reason, Note) else None
    return Note("fallback", f"{reason} The trials ran in CPython, which is slower.", place=place)


class Runners:
    """One thread's runner for each program, which are kept because they are slow to set up."""

    def __init__(self) -> None:
        self._runners: dict[Program, NativeRunner] = {}

    def of(self, program: Program, arguments: ModelArguments) -> "NativeRunner":
        """Raises `Unsupported` if the arguments do not fit."""
        if program in self._runners:
            self._runners[program].use(arguments)
        else:
            self._runners[program] = program.runner(arguments)
        return self._runners[program]


class Programs:
    """A model's code for a study: compiled once, and again only for arguments of a new type."""

    def __init__(
        self, job: Job, others: Sequence[ModelArguments], engine: str, seconds: dict[str, float]
    ) -> None:
        self.job, self.engine, self._seconds = job, engine, seconds
        self.compiled: list[Program] = []
        self._refusals: dict[object, str] = {}
        self._fault: Note | None = None
        self._lock = threading.Lock()
        # The program that takes the types of all the `others`, if there is one.
        self.general: Program | None = None
        if engine == "python":
            without_native(job, engine, None)
        elif not self._compile(job.arguments, others):
            self.general = self.compiled[0]

    def fitting(
        self, arguments: ModelArguments, runners: Runners
    ) -> "tuple[Program | None, NativeRunner | None, Note | None]":
        """A program and its runner, or else the reason why there is none."""
        if self.engine == "python" or self._fault:
            return None, None, self._fault
        tried = 0
        while True:
            for program in self.compiled[tried:]:
                tried += 1
                with suppress(Unsupported):
                    return program, runners.of(program, arguments), None
            with self._lock:
                if tried < len(self.compiled):
                    continue
                shape = _shape(arguments)
                if reason := self._refusals.get(shape) or self._compile(arguments, ()):
                    self._refusals[shape] = reason
                    return None, None, without_native(self.job, self.engine, reason)
                return self.compiled[-1], runners.of(self.compiled[-1], arguments), None

    def distrust(self) -> None:
        self._fault = without_native(self.job, self.engine, ENGINES_DISAGREE)

    def _compile(self, arguments: ModelArguments, others: Sequence[ModelArguments]) -> str | None:
        """Gives the reason if the model does not compile."""
        job = replace(self.job, arguments=dict(arguments))
        with timed(self._seconds, "compile"):
            program, reason = _compiled_or_reason(job, others)
        if program is not None:
            self.compiled.append(program)
        return reason


def _shape(arguments: ModelArguments) -> object:
    """Arguments of the same shape compile alike."""
    return tuple(
        (type(value), isinstance(value, int) and abs(value) >= 2**63)
        if isinstance(value, int | float | str | None)
        else repr(value)
        for value in arguments.values()
    )
