"""Options, each declared once: as an annotation on a parameter of an analysis's function.

The command's flags and the studio's forms are both made from those annotations.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from oddsmith.engines.bots.lineup import Bots
from oddsmith.engines.models.parameters import Define, Typed, read_whole_number, split_assignments
from oddsmith.errors import InputError

# What was typed for each option. A switch has no texts, and a flag that is repeated has several.
OptionTexts = dict[str, list[str]]

PLAY, LIMITS = "Best play", "Limits"


@dataclass(frozen=True)
class Field:
    """An option's box in the studio's form."""

    label: str
    kind: Literal["text", "words", "switch", "metric", "metrics", "bots"] = "text"
    example: str = ""
    needs_choices: bool = False


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None  # A switch has none.
    read: Callable[[str], Any] = str
    gather: Callable[[list[str]], Any] | None = None  # For a flag that may be repeated.
    panel: str | None = None  # Its heading in --help.
    field: Field | None = None
    may_be_bare: bool = False  # Typed with no value, it has an empty one.

    def value_of(self, name: str, texts: list[str]) -> Any:
        if self.metavar is None:
            return True
        if self.gather:
            return self.gather(texts)
        try:
            return self.read(texts[-1])
        except (ValueError, ArithmeticError):
            is_whole = self.read is read_whole_number
            kind = "a whole number, such as 1000 or 1e6" if is_whole else "a number, such as 0.5"
            raise InputError(f"{flag_of(name)} must be {kind}, not {texts[-1]!r}.") from None


@dataclass(frozen=True, kw_only=True)
class Output(Option):
    """A file that the command writes, by calling the result's method `save`."""

    save: str
    endings: tuple[str, ...]
    metavar: str | None = "PATH"
    read: Callable[[str], Any] = Path


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def count(help: str, panel: str | None = None, field: Field | None = None) -> Option:
    return Option(help, "N", read_whole_number, panel=panel, field=field)


def table_output(ending: str) -> Output:
    return Output(f"Write the table as {ending}.", save="save_table", endings=(ending,))


def _goal(help: str, label: str, metavar: str | None = None) -> Option:
    field = Field(label, "metric" if metavar else "switch", needs_choices=True)
    return Option(help, metavar, panel=PLAY, field=field)


def _defines(texts: list[str]) -> Mapping[str, Any]:
    return split_assignments(texts, example='"win=result[0] > 0"')


Params = Annotated[Mapping[str, Any] | None, Option("The model's parameters.", "[name=value]...")]
Defines = Annotated[
    Mapping[str, str | Define] | None,
    Option('Add a metric, as in "big=result > 10".', "NAME=EXPRESSION", gather=_defines),
]
SeatedBots = Annotated[
    Bots | None,
    Option("For all seats, or one a seat: random, learned, search or file.py:function.", "BOT,…"),
]
Milestones = Annotated[
    str | Sequence[str] | None,
    Option(
        'Also find when a log first meets this, as in "gold>=1000".',
        "CONDITION",
        gather=list,
        field=Field("Milestones", "words", "gold>=1000"),
    ),
]
Require = Annotated[
    Mapping[str, Any] | Sequence[str] | str | None,
    Option(
        'Exit with status 1 unless this holds, as in "win=45%..55%" or "turns<=12".',
        "BOUND",
        gather=list,
        field=Field("Require", "words", "win=45%..55%"),
    ),
]
KeepState = Annotated[bool, Option("Carry state from each trial to the next: a long run.")]
Time = Annotated[
    float | str | None,
    Option("Do as much work as fits in this time, such as 30s or 2m.", "T", Typed),
]
TimeLimit = Annotated[
    float | str | None, Option("Give up after this long, such as 30s.", "T", Typed, panel=LIMITS)
]
Seed = Annotated[int, count("Another seed gives other trials.")]
Engine = Annotated[Literal["auto", "native", "python"], Option("auto, native or python.", "NAME")]
Threads = Annotated[int | None, count("How many cores, if not all.")]
Cluster = Annotated[str | None, Option("Run on this Dask scheduler's workers.", "ADDRESS")]
Exact = Annotated[bool, Option("Solve each setting.", panel=PLAY, field=Field("Exact", "switch"))]
Maximize = Annotated[str | None, _goal("What seat 0 wants more of.", "Maximize", "METRIC")]
Minimize = Annotated[str | None, _goal("What seat 0 wants less of.", "Minimize", "METRIC")]
Together = Annotated[bool, _goal("All seats share the goal.", "Together")]
Opposed = Annotated[bool, _goal("The others oppose seat 0.", "Opposed")]
MaxStates = Annotated[int, count("The states of one solve, if not 10,000,000.", LIMITS)]
MaxDepth = Annotated[int, count("Calls within calls, if not 1000.", LIMITS)]
MEMORY = count("In MB, if not 512 for a trial or 2048 a solve.", LIMITS)
MaxMemory = Annotated[int, MEMORY]
MaxSeconds = Annotated[
    float,
    Option("For a trial, or between rolls in a solve, if not 10 s.", "S", float, panel=LIMITS),
]
