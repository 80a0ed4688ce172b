"""Where cached files go, unsaved drafts, and writes that never leave half a file."""

import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from platformdirs import user_cache_path

from oddsmith.errors import InputError
from oddsmith.shortages import is_full_disk

_SEAL_BYTES = hashlib.sha256().digest_size
# For the whole process, since a study may load its model again on another thread.
_drafts: dict[Path, bytes] = {}


@contextmanager
def drafts(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Within this, `read_bytes` gives these unsaved contents in place of the files' own."""
    before = current_drafts()
    _drafts.update({path.resolve(): content for path, content in contents.items()})
    try:
        yield
    finally:
        _drafts.clear()
        _drafts.update(before)


def current_drafts() -> dict[Path, bytes]:
    return dict(_drafts)


def draft_of(path: Path) -> bytes | None:
    return _drafts.get(path.resolve()) if _drafts else None


def read_bytes(path: Path) -> bytes:
    draft = draft_of(path)
    return path.read_bytes() if draft is None else draft


def digest_of(path: Path) -> bytes | None:
    """Of its draft, if it has one. None if it cannot be read."""
    if (draft := draft_of(path)) is not None:
        return hashlib.sha256(draft).digest()
    try:
        with path.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").digest()
    except OSError:
        return None


def cache_folder() -> Path:
    return Path(os.environ.get("ODDSMITH_CACHE") or user_cache_path("oddsmith", appauthor=False))


def read_cached(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:_SEAL_BYTES] == _seal(path, content := stored[_SEAL_BYTES:]):
            return content
    return None


def write_cached(path: Path, content: bytes) -> None:
    """A cache that cannot be written only costs time, so that is no error."""
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _seal(path, content) + content)


def evict(folder: Path, days: float = inf, size: float = inf, count: float = inf) -> None:
    """Deletes a cache's oldest files, until it is within these limits. `size` is in bytes."""
    with suppress(OSError):
        files = list(folder.iterdir())
        if len(files) > count:
            count /= 2  # So that the many writes that follow need not look at any file's age.
        elif days == size == inf:
            return
        ages = [(file.stat(), file) for file in files]
        for about, file in sorted(ages, key=lambda each: -each[0].st_mtime):
            size, count = size - about.st_size, count - 1
            if min(size, count) < 0 or about.st_mtime < time.time() - days * 86_400:
                file.unlink(missing_ok=True)


def _seal(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a reader sees the old file or the new one."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Check that its folder exists and that no other program has the file open."
        if is_full_disk(error):
            remedy = "Free some space on that disk, or write to another."
        raise InputError(f"Cannot write {path}: {error.strerror}. {remedy}") from error
