"""The models and the economy files in a folder, found without running any of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oddsmith.api.catalogue import model_names, opening_text, parsed, question_in
from oddsmith.errors import InputError
from oddsmith.studio.folder import Folder

MOST_DEPTH, MOST_FILES = 3, 500
_MOST_FOLDERS, _MOST_BYTES = 2000, 500_000
_NOT_THE_DESIGNERS = {"__pycache__", "node_modules", "site-packages"}


class Listed(NamedTuple):
    path: Path
    question: str


def list_folder(folder: Folder) -> tuple[list[Listed], bool]:
    """Also whether it looked at everything down to `MOST_DEPTH`."""
    found: list[Listed] = []
    for count, path in enumerate(_candidates(folder.root)):
        if path is None or count == MOST_FILES:
            return found, False
        with suppress(OSError, InputError):
            real = folder.inside(path)
            if real.stat().st_size <= _MOST_BYTES and _can_be_opened(
                real, text := real.read_bytes()
            ):
                found.append(Listed(real, question_in(opening_text(text, path.suffix))))
    return list(dict.fromkeys(found)), True


def _can_be_opened(path: Path, source: bytes) -> bool:
    """A Python file with a syntax error is listed, so that it can be mended."""
    if path.suffix.lower() == ".toml":
        return bool(re.search(rb"^\W*tables\b", source, re.MULTILINE))
    return not parsed(source) or bool(model_names(source, path.stem))


def _candidates(root: Path) -> Iterator[Path | None]:
    """The nearest first. None is where the folders became too many."""
    folders = [root]
    for folder in folders:
        if len(folders) > _MOST_FOLDERS:
            yield None
        with suppress(OSError):
            for each in sorted(folder.iterdir()):
                if each.name.startswith(".") or each.name in _NOT_THE_DESIGNERS:
                    continue
                if each.is_file() and each.suffix.lower() in (".py", ".toml"):
                    yield each
                elif each.is_dir() and not each.is_symlink() and not (each / "pyvenv.cfg").exists():
                    folders += [each] * (len(each.relative_to(root).parts) <= MOST_DEPTH)
