"""The models, economy files and tables in a folder, found without running any of them."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from oddsmith.catalogue.sources import commands_in, holds_a_model, opening_text, parsed, question_in
from oddsmith.errors import InputError
from oddsmith.studio.folder import MOST_SOURCE_BYTES, Folder

MOST_DEPTH, MOST_FILES = 3, 500
_MOST_FOLDERS = 2000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsm", ".xlsx", ".xls", ".ods")
SUFFIXES = (".py", ".toml", *TABLE_SUFFIXES)
_NOT_THE_DESIGNERS = {"__pycache__", "node_modules", "site-packages"}


class Listed(NamedTuple):
    path: Path
    question: str


class FolderListing(NamedTuple):
    files: list[Listed]
    tables: list[Path]  # Those that no economy file prices.
    others: dict[Path, str]  # Why each of the rest has no card.
    is_whole: bool  # Down to `MOST_DEPTH`.


def list_folder(folder: Folder) -> FolderListing:
    paths = list(islice(_candidates(folder.root), MOST_FILES + 1))
    sources: dict[Path, bytes] = {}
    tables, others = [], {}
    for path in filter(None, paths[:MOST_FILES]):
        try:
            real = folder.inside(str(path))
            if real.suffix.lower() in TABLE_SUFFIXES:
                tables.append(real)
            elif real.stat().st_size <= MOST_SOURCE_BYTES:
                sources[real] = real.read_bytes()
            else:
                others[path] = "too long to open here"
        except InputError:
            others[path] = "a link that leads out of this folder"
        except OSError as error:
            others[path] = f"cannot be read: {error.strerror}"
    users = {used: path for path, source in sources.items() for used in _uses(path, source)}
    files = []
    for path, source in sources.items():
        text = opening_text(source, path.suffix)
        if users.get(path, path) != path and not commands_in(text):
            others[path] = f"imported by {users[path].name}"
        elif _can_be_opened(path, source):
            files.append(Listed(path, question_in(text)))
        else:
            others[path] = "has no model" if path.suffix.lower() == ".py" else "has no [tables]"
    others |= {each: f"priced by {users[each].name}" for each in tables if each in users}
    for path in tables:
        if path not in others and path.suffix.lower() == ".txt" and not _has_columns(path):
            others[path] = "text with no columns"
    unpriced = [each for each in dict.fromkeys(tables) if each not in others]
    return FolderListing(files, unpriced, others, len(paths) <= MOST_FILES and None not in paths)


def _uses(path: Path, source: bytes) -> list[Path]:
    """The modules beside it that a Python file imports, or the tables of an economy file."""
    if path.suffix.lower() == ".toml":
        with suppress(ValueError, LookupError, TypeError, AttributeError, OSError, RuntimeError):
            tables = tomllib.loads(source.decode("utf-8-sig"))["tables"].values()
            return [(path.parent / each["source"]).resolve() for each in tables]
        return []
    names = re.findall(
        r"^\s*(?:from|import) +(\w[\w.]*)", source.decode(errors="replace"), re.MULTILINE
    )
    return [path.parent / f"{name.replace('.', '/')}.py" for name in names]


def _has_columns(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(re.search(rb"[\t;|]|,\S", file.readline(MOST_SOURCE_BYTES)))
    return False


def _can_be_opened(path: Path, source: bytes) -> bool:
    """A Python file with a syntax error is listed, so that it can be mended."""
    if path.suffix.lower() == ".toml":
        return bool(re.search(rb"^\W*tables\b", source, re.MULTILINE))
    return not parsed(source) or holds_a_model(source, path)


def _candidates(root: Path) -> Iterator[Path | None]:
    """The nearest first. None is where the folders became too many."""
    folders = [root]
    for folder in folders:
        if len(folders) > _MOST_FOLDERS:
            yield None
            return
        with suppress(OSError):
            for each in sorted(folder.iterdir()):
                if each.name.startswith((".", "~$")) or each.name in _NOT_THE_DESIGNERS:
                    continue
                if each.is_file() and each.suffix.lower() in SUFFIXES:
                    yield each
                elif each.is_dir() and not each.is_symlink() and not (each / "pyvenv.cfg").exists():
                    folders += [each] * (len(each.relative_to(root).parts) <= MOST_DEPTH)
