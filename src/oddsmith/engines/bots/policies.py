"""The policy of the `learned` bot, and its cache on disk."""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.backend.workspace import reserved
from oddsmith.compiler.kernels import kernel_address
from oddsmith.compiler.runtime.play.learning import think
from oddsmith.compiler.runtime.play.policy import KERNEL
from oddsmith.files import cache_folder, evict, read_cached, write_cached
from oddsmith.notes import Note

_DAYS_KEPT = 30
_MOST_BYTES = 1 << 29


@dataclass(frozen=True)
class Learning:
    """How a training went. The shares are of the games that it played itself afterwards."""

    games: int
    decisions: int
    views: int  # The information sets that it met often enough to keep.
    unfinished: float  # The share of games that were cut off.
    warning: Note | None = None


@dataclass(frozen=True)
class LearnedPolicy:
    words: NDArray[np.int64]  # As `compiler/runtime/play/policy.py` lays them out.
    learning: Learning


def load(key: str) -> LearnedPolicy | None:
    if not (stored := read_cached(path := _path_of(key))):
        return None
    with suppress(OSError):
        path.touch()
    about, _, packed = stored.partition(b"\n")
    unpacked = np.frombuffer(zlib.decompress(packed), np.int64)
    words = reserved(unpacked.nbytes)[: len(unpacked)]  # Its rows are then aligned.
    words[:] = unpacked
    words[KERNEL] = kernel_address(think)
    return LearnedPolicy(words, Learning(**json.loads(about)))


def save(key: str, policy: LearnedPolicy) -> None:
    about, packed = (
        json.dumps(asdict(policy.learning)).encode(),
        zlib.compress(policy.words.data, 1),
    )
    write_cached(_path_of(key), about + b"\n" + packed)
    evict(_path_of(key).parent, days=_DAYS_KEPT, size=_MOST_BYTES)


def _path_of(key: str) -> Path:
    return cache_folder() / "learned" / key
