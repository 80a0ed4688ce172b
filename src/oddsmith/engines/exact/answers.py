"""What the exact engine is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.contract import Place
from oddsmith.engines.metrics.results import Metrics
from oddsmith.notes import Note

Seats = Literal["together", "opposed"]


@dataclass(frozen=True)
class Question:
    goal: str | None = None  # The metric whose mean seat 0 pursues.
    maximize: bool = True
    seats: Seats | None = None  # None leaves it to what the model returns.
    fractions: bool = False
    max_states: int = 10_000_000
    megabytes: int = 2048


@dataclass(frozen=True)
class CodedColumn:
    """A value for each row, as an index into the distinct values.

    A value is a number, bool, string, enum member or None, or a list, tuple, set or dict of
    those. An object is a dict of its fields. A list that has facedown cards is a `HiddenPile`.
    """

    codes: NDArray[np.int64]
    values: list[Any]


@dataclass(frozen=True)
class HiddenPile:
    """A pile whose order is not known: its cards that are face up, and those the rest come from."""

    count: int
    face_up: list[Any]
    pool: list[Any]


@dataclass(frozen=True)
class Decisions:
    """Every situation in which the model reaches one `choose`, with one row each.

    Row i's options are `options.values[options.codes[i]]`. Its figures in `worth` and `is_best`
    run from `starts[i]` up to `starts[i + 1]`, one an option.
    """

    name: str  # The `name` that was given to `choose`, which may be empty.
    place: Place | None
    variables: dict[str, CodedColumn]  # Those that differ between rows, by the model's own names.
    players: NDArray[np.int64]
    options: CodedColumn
    starts: NDArray[np.int64]
    worth: NDArray[np.float64]  # The goal's mean after the option, less what is already counted.
    is_best: NDArray[np.bool_]  # Ties included.
    taken: NDArray[np.int64]  # For each row, the index of the option that best play takes.
    visits: NDArray[np.float64]  # For each row, how often a game meets it under best play.
    constants: dict[str, Any] = field(default_factory=dict)  # The variables that never differ.


@dataclass(frozen=True)
class Situation:
    """All the decisions that look alike to a player who has `sees`, and how they are played."""

    player: int
    name: str
    place: Place | None
    sees: Any  # Values are as in a `CodedColumn`.
    options: list[Any]
    chances: list[float]
    worth: list[float] | None  # The goal's mean after each option. None if no game gets here.
    visits: float  # 0 if only the other side's mistake leads here.


@dataclass(frozen=True)
class Equilibrium:
    goal: str | None  # None for seat 0's chance of winning, where a draw counts as half.
    maximize: bool
    value: float
    fraction: str | None
    exploitability: float  # The most that the two sides could gain in all by playing otherwise.
    situations: list[Situation]  # Those that the player's own strategy allows, commonest first.


@dataclass(frozen=True)
class Answer:
    metrics: Metrics
    states: int
    error_bound: float  # On every mean and every probability. Each metric also has its own.
    never_ends: float
    seats: Seats | None  # None where at most one seat decides.
    decisions: list[Decisions]
    seconds: dict[str, float]
    notes: list[Note]
    equilibrium: Equilibrium | None = None  # In place of `decisions`, for a model with `sees`.
    goal: str | None = None  # What `decisions` pursue. None is seat 0's chance of winning.
    never_ends_error: float = 0.0
    alike: list[list[Any]] = field(default_factory=list)  # Cards that a policy shows by the first.
