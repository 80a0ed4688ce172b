"""The one folder that the studio works in, and its files as the studio last saw them."""

import os
import re
from itertools import chain, count
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.files import write_atomically

MOST_SOURCE_BYTES = 500_000
SECONDS_BETWEEN_LOOKS = 0.5  # At the disk, for a save by another program.
_FILE_NAME = re.compile(r'\w[^/\\:*?"<>|\0-\x1f]*')
_LONGEST_NAME = 120


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"There is no folder {root}. Name the folder that holds your models.")
        self.root = root.resolve()

    def inside(self, name: str | Path) -> Path:
        """The real path of a file, named from the folder. Links are followed before the check."""
        try:
            path = (self.root / name).resolve()
        except (OSError, RuntimeError, ValueError):
            raise InputError(f"{str(name)!r} is not the name of a file.") from None
        if not path.is_relative_to(self.root):
            raise InputError(
                f"{name} is outside the studio's folder, {self.root}. Move it inside, or start "
                "the studio in a folder that holds it."
            )
        return path

    def free_path(self, place: Path, name: str, suffix: str) -> Path:
        """Where a new file of that name goes in `place`. The suffix is added if it was left off."""
        name = name.strip()
        name += suffix * (not name.lower().endswith(suffix))
        if not _FILE_NAME.fullmatch(name) or len(name.encode()) > _LONGEST_NAME:
            raise InputError(
                f"{name[:60]!r} cannot be a file's name here. Give a short one that starts with a "
                'letter or a digit, without / \\ : * ? " < > or |.'
            )
        if os.path.lexists(path := self.inside(place) / name):
            raise InputError(f"There is a file {name} already. Give another name.")
        return path

    def rename(self, path: Path, name: str) -> Path:
        new = self.free_path(path.parent, name, path.suffix.lower())
        try:
            return self.inside(path).rename(new)
        except OSError as error:
            raise InputError(f"Cannot rename {path.name}: {error.strerror}.") from None

    def name_of(self, path: Path) -> str:
        """As it is typed in a command that is run in the folder."""
        name = path.relative_to(self.root).as_posix()
        return f"./{name}" if name.startswith("-") else name


def stamp_of(path: Path) -> object:
    """It differs once the file has been saved. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class ChangedOnDisk(InputError):
    """A save would have overwritten someone else's."""


class Document:
    """`saved` is the file's content when it was last loaded or saved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.reload()

    def reload(self) -> None:
        try:
            self.saved = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {self.path.name}: {error.strerror}.") from None

    def changed_on_disk(self) -> bool:
        """Not if the file is gone, as it is for a moment while some editors save."""
        try:
            return self.path.read_bytes() != self.saved
        except FileNotFoundError:
            return False
        except OSError:
            return True

    def refuse_if_changed(self) -> None:
        if self.path.resolve() != self.path or self.changed_on_disk():
            raise ChangedOnDisk(
                f"{self.path.name} has changed on disk since it was loaded, so it was not saved."
            )

    def save(self, content: bytes) -> None:
        self.refuse_if_changed()
        write_atomically(self.path, content)
        self.saved = content

    def save_copy(self, content: bytes) -> Path:
        """Beside the file, under a name that is free."""
        write_atomically(copy := unused_like(self.path), content)
        return copy


def unused_like(path: Path) -> Path:
    """The path itself, or else the first of `name_2`, `name_3`, … that is free."""
    names = (path.with_stem(f"{path.stem}_{number}") for number in count(2))
    return next(each for each in chain([path], names) if not os.path.lexists(each))
