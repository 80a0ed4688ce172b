"""A loaded model: its function, and what loading it showed."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from oddsmith.compiler.contract import Bot, Place
from oddsmith.errors import InputError, suggestion
from oddsmith.notes import Note
from oddsmith.rules.table import TableOverrides

ModelSource: TypeAlias = str | os.PathLike[str] | Callable[..., Any]


@dataclass(frozen=True)
class LogUse:
    """What is done with the logs that trials return."""

    figures: tuple[str, ...] = ()  # Read off each log, as `day(level>=10)` is.
    # Whether series are counted index by index, dropped, or handed on as tables.
    series: Literal["counted", "dropped", "kept"] = "counted"


@dataclass(frozen=True)
class Model:
    function: Callable[..., Any]
    name: str
    file: Path | None = None  # None for a function that was passed as it is.
    draws_on_loading: Place | None = None
    seeds_on_loading: Place | None = None
    copies_on_loading: Place | None = None  # Where a random generator was copied.
    # Whatever runs or compiles the function does so inside `tables_read_as(model.tables)`.
    tables: TableOverrides = field(default_factory=TableOverrides)
    files_read: tuple[Path, ...] = ()  # The helpers and the data that loading it took.
    bots: tuple[Bot, ...] = ()  # A bot a seat, or a single one for all.
    keeps_state: bool = False  # Each trial goes on from the state that the last one left.
    # Metrics, with those nested under them. A pooled list is a sample of any size from one
    # quantity, and not a series. A key that is missing from a dict of counts is 0.
    pooled: frozenset[str] = frozenset()
    counts: frozenset[str] = frozenset()
    log: LogUse = LogUse()
    target: str = ""  # What follows the file's name and a colon, to load the same model again.
    # The file's constants, which are set by loading it again.
    constants: Mapping[str, inspect.Parameter] = field(default_factory=dict)
    constant_values: Mapping[str, Any] = field(default_factory=dict)  # Those shown as parameters.
    constants_given: Mapping[str, Any] = field(default_factory=dict)  # As the user gave them.
    notes: tuple[Note, ...] = ()  # On what was taken from the file.
    renewed: frozenset[str] = frozenset()  # State that trials change, but never depend on.
    lines_a_trial: int = 0  # How many lines of Python one trial runs, if that was measured.
    text: Callable[[], str] | None = None  # Gives the model as a file of its own.

    @property
    def namespace(self) -> dict[str, Any]:
        """The global variables of the function's file or notebook."""
        return getattr(inspect.unwrap(self.function), "__globals__", {})

    @property
    def question(self) -> str:
        """The first paragraph of the file's docstring, or else of the function's."""
        own = self.function.__doc__ if inspect.isroutine(self.function) else None
        text = (self.file and self.namespace.get("__doc__")) or own or ""
        return " ".join(inspect.cleandoc(text).split("\n\n")[0].split())

    @property
    def changes(self) -> dict[str, Any]:
        """The table cells and the constants that it was loaded with."""
        return {**self.tables.changes, **self.constants_given}

    @property
    def files(self) -> list[Path]:
        """Its own file, and the helpers, data and tables that it has read so far."""
        return [*dict.fromkeys(filter(None, [self.file, *self.files_read, *self.tables.files]))]

    def is_set_by_loading(self, name: str) -> bool:
        return is_cell(name) or name in self.constants or name in self.tables.changes

    def refuse_unused_cells(self) -> None:
        """To be called once the model has had the chance to read its tables."""
        for cell in self.tables.changes:
            if cell not in self.tables.applied:
                name, read = cell.partition(".")[0], [file.stem for file in self.tables.files]
                remedy = "Pass the model as a file, so that it reads its tables afresh."
                raise InputError(
                    f"{cell}: the model reads no table {name!r}. "
                    + (suggestion(name, read) if read or self.file else remedy)
                )


@dataclass(frozen=True)
class PendingValue:
    """What was `given` for a parameter, to be read once loading has shown its type."""

    given: Any
    read: Callable[[Model], Any]


def is_cell(name: str) -> bool:
    """As in `cards.Strike.damage`. A name with one dot is a bot's parameter."""
    return name.count(".") > 1
