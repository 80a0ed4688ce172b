"""The policy of the `learned` bot, with its cache on disk and the files that designers keep."""

import hashlib
import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.kernels import kernel_address
from oddsmith.compiler.runtime.play.learning import think
from oddsmith.compiler.runtime.play.policy import KERNEL
from oddsmith.engines.edition import digest_of_code
from oddsmith.errors import InputError
from oddsmith.files import cache_folder, evict, read_cached, write_atomically, write_cached
from oddsmith.notes import Note

_DAYS_KEPT = 30
_MOST_BYTES = 1 << 29
_TITLE = b"A training of oddsmith's bot `learned`"


@dataclass(frozen=True)
class Learning:
    """How a training went."""

    games: int
    decisions: int
    views: int  # The information sets that it met often enough to keep.
    unfinished: float  # The share of its games afterwards that were cut off.
    warning: Note | None = None


@dataclass(frozen=True)
class LearnedPolicy:
    words: NDArray[np.int64]  # As `compiler/runtime/play/policy.py` lays them out.
    learning: Learning

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.words[KERNEL + 1 :].data).hexdigest()


def load(key: str) -> LearnedPolicy | None:
    if not (stored := read_cached(path := _path_of(key))):
        return None
    with suppress(OSError):
        path.touch()
    return _unpacked(stored)


def save(key: str, policy: LearnedPolicy) -> None:
    write_cached(_path_of(key), _packed(policy))
    evict(_path_of(key).parent, days=_DAYS_KEPT, size=_MOST_BYTES)


def write_file(path: Path, policy: LearnedPolicy) -> None:
    if path.exists() and _read(path, "save", len(_TITLE)) != _TITLE:
        raise InputError(
            f"learned.save would write over {path}, which is not a training. Name another file."
        )
    write_atomically(path, b"\n".join([_TITLE, _seal(packed := _packed(policy)), packed]))


def read_file(path: Path) -> LearnedPolicy:
    title, _, rest = _read(path, "start").partition(b"\n")
    seal, _, packed = rest.partition(b"\n")
    if title != _TITLE:
        raise InputError(f"learned.start: {path} is not a training. Make one with learned.save.")
    if seal != _seal(packed):
        raise InputError(
            f"learned.start: {path} is damaged, or is from another version of oddsmith. "
            "Make it again with learned.save."
        )
    return _unpacked(packed)


def _read(path: Path, setting: str, size: int = _MOST_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"learned.{setting}: cannot read {path}: {error.strerror}.") from None


def _seal(packed: bytes) -> bytes:
    """Another version may lay a policy out in another way, or mean other features by it."""
    return hashlib.sha256(repr(digest_of_code()).encode() + packed).hexdigest().encode()


def _packed(policy: LearnedPolicy) -> bytes:
    about = json.dumps(asdict(policy.learning) | {"warning": None}).encode()
    return about + b"\n" + zlib.compress(policy.words[KERNEL + 1 :].data, 1)


def _unpacked(stored: bytes) -> LearnedPolicy:
    about, _, packed = stored.partition(b"\n")
    rest = np.frombuffer(zlib.decompress(packed), np.int64)
    words = reserved(rest.nbytes + 8)[: len(rest) + 1]  # Its rows are then aligned.
    words[KERNEL], words[KERNEL + 1 :] = kernel_address(think), rest
    return LearnedPolicy(words, Learning(**json.loads(about)))


def _path_of(key: str) -> Path:
    return cache_folder() / "learned" / key
