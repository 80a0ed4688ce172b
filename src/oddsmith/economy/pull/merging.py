"""The three-way merge of one value: tells whether the workbook changed it, the source, or both."""

import hashlib
import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.files import cache_folder, write_atomically
from oddsmith.tables.cells import Entry, as_text

ABSENT = "\0"  # In each cell of an item that is not there.

ValuePath = tuple[str, ...]


@dataclass
class PullChanges:
    changes: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # Edits that cannot be brought back.
    notes: list[str] = field(default_factory=list)

    def conflict(self, place: str, in_source: str, in_workbook: str) -> None:
        self.left.append(
            f"{place} was changed on both sides: it is {in_source} here, and {in_workbook} in the "
            "workbook. Make them agree, or take the workbook's with --force."
        )


class MergeOutcome(Enum):
    KEEP = auto()
    TAKE = auto()
    CONFLICT = auto()


def same(one: Entry, other: Entry) -> bool:
    """Equality up to what a spreadsheet program changes on saving: last digits and white space."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-14)
    return shown(one).split() == shown(other).split()


def shown(entry: Entry) -> str:
    return "" if entry is None else as_text(entry)


class MergeBase:
    """Remembers what was pulled from a workbook, so that it can be edited and pulled again.

    It lives in the cache. Without it, a cell edited a second time is reported as a conflict.
    """

    def __init__(self, workbook_id: str, workbook: Path, economy: Path, *, force: bool) -> None:
        identity = repr((workbook_id, workbook.resolve(), economy.resolve())).encode()
        self._path = cache_folder() / "pulled" / f"{hashlib.sha256(identity).hexdigest()}.json"
        self._force = force
        self.pulled: dict[ValuePath, Entry] = {}
        with suppress(OSError, ValueError, TypeError):
            self.pulled = {tuple(key): entry for key, entry in json.loads(self._path.read_bytes())}

    def assume(self, unsaved: dict[ValuePath, Entry]) -> None:
        """A value that was unsaved when the workbook was written may have been saved since."""
        self.pulled = unsaved | self.pulled

    def verdict(
        self, key: ValuePath, written: Entry, edited: Entry, current: Entry
    ) -> MergeOutcome:
        """KEEP leaves the source's `current` value, and TAKE replaces it with the workbook's
        `edited`.
        """
        last = self.pulled.get(key, written)
        if same(edited, current):
            if not same(edited, last):
                self.pulled[key] = edited
            return MergeOutcome.KEEP
        if same(current, written) or same(current, last):
            return MergeOutcome.TAKE
        if same(edited, last):
            return MergeOutcome.KEEP
        return MergeOutcome.TAKE if self._force else MergeOutcome.CONFLICT

    def save(self) -> None:
        with suppress(OSError, InputError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps(list(self.pulled.items())).encode())
