"""An analysis with its arguments, kept as the words of a command.

The call is made from those words, so the command that the page shows is the one that it ran.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from oddsmith.analyses import REGISTERED, analysis_named
from oddsmith.analyses.shared.analysis import values_of
from oddsmith.analyses.shared.flags import read_words
from oddsmith.analyses.shared.options import Option, OptionTexts, flag_of
from oddsmith.engines.bots.lineup import split_bots
from oddsmith.engines.models.parameters import Typed, split_assignments
from oddsmith.errors import InputError
from oddsmith.files import drafts
from oddsmith.studies.tune.pacing import is_pacing_table
from oddsmith.studio.folder import Folder

# The page reaches no other machine, and it sharpens an answer in steps of its own. A patch
# has a button, and a revision has a box.
_NOT_IN_THE_STUDIO = {"against", "cluster", "patch", "precision", "view"}


@dataclass(frozen=True)
class Query:
    command: str
    model: str
    params: dict[str, str] = field(default_factory=dict)
    options: OptionTexts = field(default_factory=dict)
    drafts: dict[Path, bytes] = field(default_factory=dict)

    def but(
        self, command: str, params: Mapping[str, str] = {}, options: Mapping[str, list[str]] = {}
    ) -> Self:
        """Drops the options that mean nothing to the command, as a seed does to `solve`."""
        taken = analysis_named(command).options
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
        analysis, params = (
            analysis_named(self.command),
            {k: Typed(v) for k, v in self.params.items()},
        )
        with drafts(self.drafts):
            return analysis.function(
                self.model, params, **values_of(analysis.options, self.options)
            )

    def within(self, folder: Folder) -> Self:
        """Refuses a file outside the folder. A bot's is looked for there, and by the model."""
        named = ",".join(self.options.get("bots", []) + self.options.get("strategies", []))
        for bot in split_bots(named):
            file = bot.rpartition(":")[0]
            beside = folder.inside(self.model.rpartition(":")[0] or self.model).parent / file
            folder.inside(file if (folder.root / file).exists() or not beside.exists() else beside)
        for file in filter(is_pacing_table, self.options.get("target", [])):
            folder.inside(file)
        return self

    def file_name(self) -> str:
        """For its report."""
        return f"{Path(self.model.partition(':')[0]).stem}-{self.command}.html"


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(
            re.sub(r"\s*([<>]?=)\s*", r"\1", text) if not set(text) & set("'\"") else text
        )
    except ValueError:
        raise InputError(f"A quote is not closed in: {text}") from None


def read_settings(text: str) -> tuple[dict[str, str], OptionTexts]:
    """From the box that all the tabs share. It takes no option that has a box of its own."""
    declared = [each for name in REGISTERED for each in analysis_named(name).options.items()]
    barred = {name for name, option in declared if option.field} | _NOT_IN_THE_STUDIO
    return read_typed(split_words(text), {k: option for k, option in declared if k not in barred})


def read_typed(
    words: Sequence[str], options: Mapping[str, Option]
) -> tuple[dict[str, str], OptionTexts]:
    assignments, texts = read_words(words, options)
    return {name: str(text) for name, text in split_assignments(assignments).items()}, texts
