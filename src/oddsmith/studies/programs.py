"""A model's native code for a study: compiled once, and again only for arguments of a new type."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.sampler import compiled_or_reason, without_native
from oddsmith.engines.sample.trial_runner import Runner
from oddsmith.notes import Note

ModelArguments = Mapping[str, Any]


class Runners:
    """One thread's runner for each program."""

    def __init__(self) -> None:
        self._runners: dict[Any, Runner] = {}

    def of(self, program: Any, arguments: ModelArguments) -> Runner:
        """Raises `Unsupported` if the arguments do not fit."""
        if program not in self._runners:
            self._runners[program] = program.runner(arguments)
        self._runners[program].use(arguments)
        return self._runners[program]


class Programs:
    def __init__(
        self, job: Job, others: Sequence[ModelArguments], engine: str, threads: int
    ) -> None:
        self.job, self.engine, self.seconds = job, engine, 0.0
        self.runners = [Runners() for _ in range(threads)]
        self.compiled: list[Any] = []
        self._refusals: dict[object, str] = {}
        self._fault: Note | None = None
        self._lock = threading.Lock()
        # The program that takes the types of all the `others`, if there is one.
        self.general: Any = None
        if engine == "python":
            self._without_native(None)
        elif not self._compile(job.arguments, others):
            self.general = self.compiled[0]

    def fitting(
        self, arguments: ModelArguments, runners: Runners
    ) -> tuple[Any, Runner | None, Note | None]:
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
                    return None, None, self._without_native(reason)
                return self.compiled[-1], runners.of(self.compiled[-1], arguments), None

    def distrust(self, fault: str) -> None:
        self._fault = self._without_native(fault)

    def forget_runners(self) -> None:
        """A thread that could not be stopped is still using its own."""
        self.runners = [Runners() for _ in self.runners]

    def _without_native(self, reason: str | None) -> Note:
        return without_native(self.job, self.engine, reason)

    def _compile(self, arguments: ModelArguments, others: Sequence[ModelArguments]) -> str | None:
        """Gives the reason if the model does not compile."""
        started = time.perf_counter()
        program, reason = compiled_or_reason(replace(self.job, arguments=dict(arguments)), others)
        self.seconds += time.perf_counter() - started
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
