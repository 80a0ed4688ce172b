"""What a page keeps about a file between visits: unsaved edits, the pin and finished studies.

It is in the cache, so that it outlasts the studio and nothing is written to the designer's folder.
"""

import hashlib
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from oddsmith.files import cache_folder, evict, read_cached, write_cached

DRAFT = "draft"
_DAYS_FOR_RESULTS = 30
_latest: dict[tuple[Path, str], Any] = {}  # So that a cache that cannot be written loses nothing.


def keep(path: Path, kind: str, value: object) -> None:
    """None forgets it."""
    _latest[path, kind], file = value, _file(path, kind)
    if value is None:
        with suppress(OSError):
            file.unlink()
        return
    write_cached(file, pickle.dumps(value))
    if kind != DRAFT:
        evict(file.parent, days=_DAYS_FOR_RESULTS)


def kept(path: Path, kind: str) -> Any:
    if (path, kind) not in _latest:
        _latest[path, kind] = None
        if stored := read_cached(_file(path, kind)):
            with suppress(AttributeError, ImportError, TypeError):  # Another release wrote it.
                _latest[path, kind] = pickle.loads(stored)
    return _latest[path, kind]


def _file(path: Path, kind: str) -> Path:
    name = hashlib.sha256(os.fsencode(path) + kind.encode()).hexdigest()
    return cache_folder() / ("studio-drafts" if kind == DRAFT else "studio-results") / name
