"""The types that the compiler and the engines exchange: places, limits, stops, records and bots.

It imports none of the compiler, so code that never compiles a model can use it without loading
LLVM.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from oddsmith.places import Place as Place

T = TypeVar("T")
# For each decision of a trial: the index of the option taken, and the stream's state after it.
DecisionLog = list[tuple[int, int]]


class Difference(Enum):
    """Something that the engines do otherwise than plain Python does."""

    SET_ORDER = auto()
    SEED = auto()
    FIXED_GENERATOR = auto()
    GENERATOR_COPY = auto()
    REWOUND_ITERATOR = auto()
    RUNNING_GENERATOR = auto()


@dataclass(frozen=True)
class Branch:
    """One outcome of a condition, or the rarest row of a weighted draw, for branch coverage."""

    place: Place
    column: int | None  # of the condition
    truth: bool


class Unsupported(Exception):
    """A construct that only CPython can run."""

    def __init__(self, construct: str, remedy: str, place: Place | None = None) -> None:
        super().__init__(construct, remedy)
        self.construct, self.remedy, self.place = construct, remedy, place

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        return f"{where}{self.construct} does not compile. For speed, {self.remedy}."


@dataclass(frozen=True)
class Limits:
    """The time, recursion depth and memory at which one trial is stopped."""

    seconds: float = 10.0
    depth: int = 1000
    megabytes: int = 512


# The functions of `math` that are just those of the C library.
C_MATH = (
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "copysign", "cos"),
    *("cosh", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "fmod", "log10", "log1p", "log2"),
    *("pow", "sin", "sinh", "sqrt", "tan", "tanh"),
)


class Cause(IntEnum):
    """Why native code gave up a trial."""

    RAISED = 1  # The model raises an exception, which CPython can describe.
    BEYOND = 2  # Only CPython can go on, as with an integer past 64 bits.
    DEPTH = 3
    MEMORY = 4
    INTERRUPTED = 5
    UNCLEAR = 6  # It cannot be told what the players know. `what` finishes "This line …".


@dataclass(frozen=True)
class Stop:
    """A place at which native code can give up. `what` is an exception's name, or a phrase."""

    cause: Cause
    what: str
    place: Place | None


class FigureKind(IntEnum):
    """What a recorded figure was in the model."""

    NONE = 0
    BOOL = 1
    INT = 2
    FLOAT = 3
    LABEL = 4  # The figure is an index into the labels.


KIND_BITS = 3
NAME_SHIFT = 32
# Each record of a log opens with a figure of this name, after the log's own, to show its length.
ENTRY_MARK = "[entry]"
GOAL = "[goal]"  # In a game with bots, a `--define` of this name gives every seat its payoff.


@dataclass(frozen=True)
class TrialRecords:
    """The metrics of consecutive trials, one record a figure, in the order of their return.

    A key is `name << NAME_SHIFT | position << KIND_BITS | kind`. The name is an index into the
    labels. The position is 0 for a single figure, and i + 1 for index i of a series.
    """

    keys: NDArray[np.int64]
    figures: NDArray[np.float64]
    ends: NDArray[np.int64]  # For each finished trial, the number of records up to its end.
    stop: Stop | None = None  # Why the trial after the last finished one was given up.
    marks: int = 0  # Two bits for each mark of branch coverage: seen false, and seen true.


class BotKind(IntEnum):
    RANDOM = 0
    OWN = 1  # A designer's function.
    LEARNED = 2
    SEARCH = 3
    HUMAN = 4


@dataclass(frozen=True)
class Bot:
    """A player of a game. Bots are compared by name and kind alone."""

    name: str
    kind: BotKind
    family: str = field(compare=False)  # What comes before the dot in `function.parameter=…`.
    function: Callable[..., Any] | None = field(default=None, compare=False)
    # As in `hold_at(limit=20)`. They outrank the family's parameters.
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)
    source: Any = field(default=None, compare=False)  # What loads it again.

    def own_among(self, arguments: Mapping[str, T]) -> dict[str, T]:
        """Those of the `arguments` that are for this bot, with its prefix removed."""
        prefix = f"{self.family}."
        return {n.removeprefix(prefix): v for n, v in arguments.items() if n.startswith(prefix)}


@dataclass(frozen=True)
class Roster:
    """The bots that are compiled into a game. A watched one can also record and fork its play."""

    bots: tuple[Bot, ...]
    is_watched: bool = False
    is_experiment: bool = False  # See `runtime/play/experiments.py`.


class BotViolation(BaseException):
    """A bot or a game broke the contract. The message finishes the sentence "Trial 7 …"."""


class BadSeat(BotViolation):
    """A decision named a seat that does not exist. Native code raises it with no message."""


class BadResult(BotViolation):
    """A game's result or standings cannot be read. Native code raises it with no message."""
