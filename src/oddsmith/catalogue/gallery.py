"""The examples that come with oddsmith, and copies of them to start from."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from oddsmith import examples
from oddsmith.catalogue.sources import commands_in, opening_text, question_in
from oddsmith.errors import InputError, suggestion
from oddsmith.files import write_atomically


@dataclass(frozen=True)
class Example:
    file: Path
    question: str
    commands: list[list[str]]  # None of them, for a script that plain Python runs.

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def files(self) -> list[Path]:
        """Its own, and those beside it that it names, or that an economy file of its does."""
        found = [self.file]
        for file in found:
            if file == self.file or file.suffix == ".toml":
                quoted = re.findall(r'"([\w.]+\.\w+)[":]', file.read_text(encoding="utf-8"))
                beside = (each for each in sorted(file.parent.iterdir()) if each.name in quoted)
                found += [each for each in beside if each not in found]
        return found

    def in_the_way(self, folder: Path) -> list[Path]:
        """The files there that have one of its names, and other contents."""
        pairs = ((file, folder / file.name) for file in self.files)
        return [
            copy
            for file, copy in pairs
            if copy.is_symlink()
            or (copy.exists() and (not copy.is_file() or copy.read_bytes() != file.read_bytes()))
        ]

    def copy_to(self, folder: Path) -> list[Path]:
        if taken := self.in_the_way(folder):
            raise InputError(
                f"{taken[0]} exists already, and differs from the example's. Nothing was copied. "
                f"Name another folder, as in: oddsmith new {self.name} my-{self.name}"
            )
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {folder}: {error.strerror}. Name another."
            ) from None
        for file in self.files:
            write_atomically(folder / file.name, file.read_bytes())
        return [folder / file.name for file in self.files]


@cache
def all_examples() -> dict[str, Example]:
    folder = Path(examples.__file__).parent
    found = {}
    for file in sorted(folder.glob("[!_]*.py")) + sorted(folder.glob("economy/*.toml")):
        text = opening_text(file.read_bytes(), file.suffix)
        found[file.stem] = Example(file, question_in(text), commands_in(text))
    return found


def example_named(name: str) -> Example:
    known = all_examples()
    stem = re.sub(r"\.(py|toml)$", "", name.strip().lower()).replace("-", "_")
    if stem not in known:
        raise InputError(f"There is no example {name!r}. {suggestion(stem, known)}")
    return known[stem]
