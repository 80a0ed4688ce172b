"""The two versions: where each comes from, and the surroundings in which it is loaded and run."""

import inspect
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oddsmith.catalogue.sources import models_in
from oddsmith.engines.bots.lineup import Bots, split_bots
from oddsmith.engines.load import load_model
from oddsmith.engines.models import loading
from oddsmith.engines.models.model import Model, ModelSource
from oddsmith.engines.models.user_code import is_users
from oddsmith.errors import InputError, OddsmithError
from oddsmith.files import current_drafts, drafts, read_bytes
from oddsmith.notes import Note
from oddsmith.rules.table import table
from oddsmith.studies.compare.revisions import Checkout, checked_out
from oddsmith.tables.cells import fold

_TABLES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Version:
    side: str  # "old" or "new"
    source: ModelSource
    label: str
    checkout: Checkout | None = None
    tables: Mapping[Path, bytes] = field(default_factory=dict)  # Read in place of those files.

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Unsaved edits belong to the new version alone."""
        with ExitStack() as stack:
            if self.side == "old":
                saved = {path: path.read_bytes() for path in current_drafts() if path.is_file()}
                stack.enter_context(drafts(saved))
            stack.enter_context(drafts(self.tables))
            if self.checkout:
                stack.enter_context(_inside(self.checkout))
            elif not callable(self.source):
                stack.enter_context(_own_helpers(split_target(self.source)[0].resolve().parent))
            try:
                yield
            except OddsmithError as error:
                error.fact = (
                    f"In the {self.side} version ({self.label}): {self._at_home(error.fact)}"
                )
                error.args = (error.fact,)
                if error.flag == "--replay":
                    error.remedy = (
                        f"`oddsmith run` on it with --replay {error.trial} shows that trial."
                    )
                if self.side == "old":  # Its lines are not those in an editor.
                    error.place = None
                raise

    def own_note(self, note: Note) -> Note:
        return note.replace_fields(fact=self._at_home(note.fact))

    def _at_home(self, text: str) -> str:
        return text.replace(f"{self.checkout.copy}{os.sep}", "") if self.checkout else text


@contextmanager
def versions_of(
    first: ModelSource, second: ModelSource | None, against: str | None, bots: Bots | None
) -> Iterator[tuple[Version, Version]]:
    if (second is None) == (against is None):
        raise InputError(
            "Give either two models or --against, not both."
            if against is not None
            else "Say what to compare it with.",
            "Write `oddsmith compare old.py new.py`, or `oddsmith compare game.py --against HEAD`.",
        )
    for each in (first, second or first):
        if not callable(each) and not isinstance(each, str | os.PathLike):
            raise InputError(
                f"A model is a function or a file's name, not {each!r}. "
                "Give parameters as keywords, or as params={…}."
            )
    unsaved = " with unsaved edits" * has_unsaved_edits(current_drafts())
    if isinstance(second, str | os.PathLike) and Path(second).suffix.lower() in _TABLES:
        tables = _in_place_of_its_table(first, Path(second))
        label = f"{_label(first)} with {os.fspath(second)}"
        yield Version("old", first, _label(first)), Version("new", first, label, tables=tables)
        return
    if second is not None:
        old_label = _label(first) + " as saved" * bool(unsaved and first == second)
        old = Version("old", _with_function_of(second, first), old_label)
        yield old, Version("new", _with_function_of(first, second), _label(second) + unsaved)
        return
    if callable(first):
        raise InputError(
            "--against needs the model's file, as in compare('game.py', against='HEAD')."
        )
    assert against is not None
    file, target = split_target(first)
    with TemporaryDirectory(prefix="oddsmith-") as folder:
        checkout = checked_out(file, against, Path(folder))
        _lend_bots(checkout, file, bots)
        source = f"{checkout.copy_of(file)}{target}"
        old = Version("old", source, f"{_label(first)} at {against}", checkout)
        yield old, Version("new", first, _label(first) + (unsaved or " now"))


def _in_place_of_its_table(model: ModelSource, other: Path) -> dict[Path, bytes]:
    """Of the model's tables, `other` stands for the one that has the same headers."""
    headers = {fold(each) for each in table(str(other.resolve()))[0]._fields}
    read = load_model(model).tables
    alike = {
        source.path
        for key, source in read.sources.items()
        if source.path.suffix.lower() == other.suffix.lower()
        and {fold(each) for row in read.rows[key][:1] for each in row._fields} == headers
    }
    if len(alike) != 1:
        raise InputError(
            f"{_label(model)} reads {'several tables' if alike else 'no table'} with the headers "
            f"and the format of {other}.",
            "Copy the game to another folder, change the table there, and compare the two games.",
        )
    return {alike.pop(): read_bytes(other)}


def _with_function_of(other: ModelSource, source: ModelSource) -> ModelSource:
    """In a copy under another name, the function named like the first file is still the model."""
    if callable(source) or callable(other) or split_target(source)[1]:
        return source
    (file, _), (other_file, target) = split_target(source), split_target(other)
    try:
        names = models_in(read_bytes(file), file)
    except OSError:
        return source  # Loading says what is wrong.
    wanted = target[1:] or other_file.stem
    is_meant = wanted in names and (target or file.stem not in names)
    return f"{file}:{wanted}" if is_meant else source


def has_unsaved_edits(contents: Mapping[Path, bytes]) -> bool:
    return any(not path.is_file() or path.read_bytes() != it for path, it in contents.items())


def split_target(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """The file, and the colon and function that follow it."""
    file, colon, name = (text := os.fspath(source)).rpartition(":")
    if colon and not os.path.exists(text) and not {"/", "\\", "."} & set(name):
        return Path(file), colon + name
    return Path(text), ""


def params_taken(model: Model, params: Mapping[str, Any]) -> dict[str, Any]:
    named = inspect.signature(model.function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in named.values())
    return {
        name: value
        for name, value in params.items()
        if takes_any or "." in name or name in named or name in model.changes
    }


def _label(source: ModelSource) -> str:
    if callable(source):
        return getattr(source, "__name__", type(source).__name__)
    return os.fspath(source)


def _lend_bots(checkout: Checkout, model: Path, bots: Bots | None) -> None:
    """A file of bots may be newer than the revision."""
    given = split_bots(bots) if isinstance(bots, str) else bots if isinstance(bots, list) else []
    for name in (each.rpartition(":")[0] for each in given if isinstance(each, str)):
        for path in (Path(name), model.parent / name):
            copy = checkout.copy_of(path) if path.is_file() else None
            if copy and not os.path.lexists(copy) and copy.resolve().is_relative_to(checkout.copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)


@contextmanager
def _inside(checkout: Checkout) -> Iterator[None]:
    """Relative file names and imports find the revision's files, and not today's."""
    loading.forget_last_load()
    search = list(sys.path)
    with ExitStack() as stack:
        copies = [checkout.copy_of(Path(it)) if it and is_users(it) else None for it in search]
        sys.path[:] = [str(it) if it and it.is_dir() else own for it, own in zip(copies, search)]
        stack.callback(sys.path.__setitem__, slice(None), search)
        if here := checkout.copy_of(Path.cwd()):
            here.mkdir(parents=True, exist_ok=True)
            stack.enter_context(chdir(here))
        stack.enter_context(
            _hidden([name for name, file in _users_modules() if file.is_relative_to(checkout.root)])
        )
        yield


@contextmanager
def _own_helpers(folder: Path) -> Iterator[None]:
    """A notebook may have imported one version's helper, which would then serve for both."""
    loading.forget_last_load()

    def is_shadowed(name: str, file: Path) -> bool:
        own = folder.joinpath(*name.split("."))
        mine = (own.with_name(f"{own.name}.py"), own / "__init__.py")
        return file not in mine and any(each.is_file() for each in mine)

    with _hidden([name for name, file in _users_modules() if is_shadowed(name, file)]):
        yield


def _users_modules() -> Iterator[tuple[str, Path]]:
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and name != "__main__" and is_users(file):
            yield name, Path(file).resolve()


@contextmanager
def _hidden(names: list[str]) -> Iterator[None]:
    modules = {name: sys.modules.pop(name) for name in names}
    try:
        yield
    finally:
        loading.forget_last_load()
        sys.modules.update(modules)
