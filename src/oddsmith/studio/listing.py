"""The models, economy files and tables in a folder, found without running any of them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from oddsmith.catalogue.sources import holds_a_model, opening_text, parsed, question_in
from oddsmith.errors import InputError
from oddsmith.studio.folder import MOST_SOURCE_BYTES, Folder

MOST_DEPTH, MOST_FILES = 3, 500
_MOST_FOLDERS = 2000
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_NOT_THE_DESIGNERS = {"__pycache__", "node_modules", "site-packages"}


class Listed(NamedTuple):
    path: Path
    question: str


class FolderListing(NamedTuple):
    files: list[Listed]
    tables: list[Path]  # Those that none of the files names.
    is_whole: bool  # Down to `MOST_DEPTH`.


def list_folder(folder: Folder) -> FolderListing:
    paths = list(islice(_candidates(folder.root), MOST_FILES + 1))
    sources: dict[Path, bytes] = {}
    tables = []
    for path in takewhile(bool, paths[:MOST_FILES]):
        with suppress(OSError, InputError):
            real = folder.inside(str(path))
            if real.suffix.lower() in _TABLES:
                tables.append(real)
            elif real.stat().st_size <= MOST_SOURCE_BYTES:
                sources[real] = real.read_bytes()
    files = [
        Listed(path, question_in(opening_text(source, path.suffix)))
        for path, source in sources.items()
        if _can_be_opened(path, source)
    ]
    named = b"\n".join(sources.values())
    unused = [
        each
        for each in dict.fromkeys(tables)
        if os.fsencode(each.name) not in named and not each.with_suffix(".toml").exists()
    ]
    return FolderListing(files, unused, len(paths) <= MOST_FILES and None not in paths)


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
                if each.is_file() and each.suffix.lower() in (".py", ".toml", *_TABLES):
                    yield each
                elif each.is_dir() and not each.is_symlink() and not (each / "pyvenv.cfg").exists():
                    folders += [each] * (len(each.relative_to(root).parts) <= MOST_DEPTH)
