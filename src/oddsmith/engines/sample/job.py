"""A job: a model with everything that its trials depend on, ready for either engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from oddsmith.compiler.contract import GOAL, BotKind, Limits, Roster
from oddsmith.engines.bots.guides import learners
from oddsmith.engines.bots.python_driver import PythonGameDriver, WatchOptions
from oddsmith.engines.cpython.trials import PythonTrials
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.parameters import Define
from oddsmith.rules.table import tables_read_as

if TYPE_CHECKING:  # The compiler is slow to import, and a run in CPython does without it.
    from oddsmith.compiler.ir.model import Notes
    from oddsmith.compiler.native import NativeRunner


class Program(Protocol):
    """A compiled job: a `Sampler`, a `ChainSampler` for a long run, or a `SeatedGame` with bots."""

    @property
    def labels(self) -> list[str]: ...
    @property
    def notes(self) -> "Notes": ...
    def runner(self, arguments: Mapping[str, object]) -> "NativeRunner": ...
    def fingerprint(self, arguments: Mapping[str, object]) -> str: ...


@dataclass(frozen=True)
class Job:
    model: Model
    arguments: dict[str, Any]
    defines: dict[str, Define]
    seed: int
    limits: Limits
    watch: WatchOptions | None = None

    @property
    def params(self) -> dict[str, Any]:
        """The arguments, a script's constants, and the table cells that are overridden."""
        return {**self.arguments, **self.model.constant_values, **self.model.tables.changes}

    @property
    def roster(self) -> Roster | None:
        """None where every choice is left to chance, as it is in a model with no bots."""
        bots = tuple(dict.fromkeys([*self.model.bots, *learners(self.model.bots, self.arguments)]))
        if self.watch is None and all(bot.kind is BotKind.RANDOM for bot in bots):
            return None
        return Roster(bots, self.watch is not None, bool(self.watch and self.watch.experiment))

    def compiled(
        self, others: Sequence[Mapping[str, Any]] = (), roster: Roster | None = None
    ) -> Program:
        """Raises `Unsupported`. The code also takes the types of the `others`' arguments."""
        from oddsmith.compiler import native

        function, roster = self.model.function, roster or self.roster
        chained = self.model.keeps_state
        with tables_read_as(self.model.tables):
            sampler = native.compile_sampler(
                *(function, self.arguments, self.defines, self.limits),
                *(others, roster, chained, not (roster or chained)),
            )
        if chained:
            from oddsmith.engines.sample.chained import ChainSampler

            return ChainSampler(sampler)
        if roster is None:
            return sampler
        from oddsmith.engines.bots.native import SeatedGame
        from oddsmith.engines.bots.training import Trainer

        trainer = Trainer(*self.watch.training) if self.watch else Trainer()
        return SeatedGame(sampler, roster, self.model.bots, self.watch, None, trainer)

    @contextmanager
    def in_python(self, silent: bool = True) -> Iterator[PythonTrials]:
        function, tables = self.model.function, self.model.tables
        seating = self.model.bots, self.arguments, self.watch, self.defines.get(GOAL)
        referee = PythonGameDriver(*seating) if self.roster else None
        trials = PythonTrials(
            function, self.arguments, self.defines, self.limits, silent=silent, referee=referee
        )
        trials.is_chained = self.model.keeps_state
        trials.observed.table_notes = tables.notes
        with tables_read_as(tables), trials:
            yield trials
