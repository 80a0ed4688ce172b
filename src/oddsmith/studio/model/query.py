"""A question about a model, as the words of a command and as a call of a public function."""

import inspect
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import oddsmith
from oddsmith.engines.bots.lineup import split_bots
from oddsmith.engines.models.parameters import Typed, read_whole_number, split_assignments
from oddsmith.errors import InputError, suggestion
from oddsmith.files import drafts
from oddsmith.studio.folder import Folder

Options = dict[str, list[str]]  # A switch has no values, and a flag that is repeated has several.

SWITCHES = ("exact", "fractions", "together", "opposed", "fresh")
_COUNTS = "trials games seed threads max_depth max_memory max_states max_moves"
_NUMBERS: dict[str, Callable[[str], float]] = {
    **dict.fromkeys(_COUNTS.split(), read_whole_number),
    **dict.fromkeys(["effort", "max_seconds"], float),
}


@dataclass(frozen=True)
class Query:
    command: str
    model: str
    params: dict[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=dict)
    drafts: dict[Path, bytes] = field(default_factory=dict)

    def but(
        self, command: str, params: Mapping[str, str] = {}, options: Mapping[str, list[str]] = {}
    ) -> Self:
        """Drops the options that mean nothing to the command, as a seed does to `solve`."""
        taken = inspect.signature(_function(command)).parameters
        kept = {name: each for name, each in {**self.options, **options}.items() if name in taken}
        if "exact" in kept:
            kept.pop("bots", None)
        return replace(self, command=command, params={**self.params, **params}, options=kept)

    def words(self) -> list[str]:
        words = [self.command, self.model, *(f"{name}={it}" for name, it in self.params.items())]
        for name, values in self.options.items():
            words += [word for it in values for word in (flag_of(name), it)] or [flag_of(name)]
        return words

    def ask(self) -> Any:
        """This runs the user's code."""
        keywords = {name: _keyword(name, values) for name, values in self.options.items()}
        params = {name: Typed(text) for name, text in self.params.items()}
        with drafts(self.drafts):
            return _function(self.command)(self.model, params, **keywords)

    def within(self, folder: Folder) -> Self:
        """Refuses a bot's file outside the folder. It is looked for there, and by the model."""
        named = ",".join(self.options.get("bots", []) + self.options.get("strategies", []))
        for bot in split_bots(named):
            file = bot.rpartition(":")[0]
            beside = folder.inside(self.model.rpartition(":")[0] or self.model).parent / file
            folder.inside(file if (folder.root / file).exists() or not beside.exists() else beside)
        return self

    def file_name(self) -> str:
        """For its report."""
        return f"{Path(self.model.partition(':')[0]).stem}-{self.command}.html"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(
            re.sub(r"\s*([<>]?=)\s*", r"\1", text) if not set(text) & set("'\"") else text
        )
    except ValueError:
        raise InputError(f"A quote is not closed in: {text}") from None


def read_words(
    words: Sequence[str], allowed: Sequence[str] | None = None
) -> tuple[dict[str, str], Options]:
    """The parameters and the options among the words that follow a command's model."""
    assignments, options, rest = [], Options(), iter(words)
    for word in rest:
        if not word.startswith("--"):
            assignments.append(word)
            continue
        flag, equals, value = word.partition("=")
        name = flag[2:].replace("-", "_")
        if allowed is not None and name not in allowed:
            hint = suggestion(flag, map(flag_of, allowed))
            raise InputError(f"{flag} cannot be given here. {hint}")
        values = options.setdefault(name, [])
        if name not in SWITCHES:
            if not (value := value if equals else next(rest, "")):
                raise InputError(f"{flag} needs a value after it.")
            values.append(value)
    return {name: str(text) for name, text in split_assignments(assignments).items()}, options


def _function(command: str) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(oddsmith, "simulate" if command == "run" else command)
    return function


def _keyword(name: str, values: list[str]) -> Any:
    if name in SWITCHES:
        return True
    if name == "define":
        return split_assignments(values, '"big=result > 10"')
    if name in ("target", "lower", "higher"):
        return values
    try:
        return _NUMBERS.get(name, str)(values[-1])
    except (ValueError, ArithmeticError):
        kind = "a number" if _NUMBERS[name] is float else "a whole number"
        raise InputError(f"{name} must be {kind}, such as 1000, not {values[-1]!r}.") from None
