"""What the names in a log mean. A log is a list of records, and each record is an entry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from oddsmith.compiler.contract import ENTRY_MARK

TIME_FIELDS = ("day", "hour", "minute", "time", "turn", "round", "week", "session")
ENTRY = "entry"  # Stands in for the time where there is none. It counts from 1.
FLOW = re.compile(r"(?P<scope>(?:.*?\.)??)(?P<side>sources|sinks)(?:\.(?P<rest>.*))?", re.DOTALL)


@dataclass(frozen=True)
class TimeAxis:
    """When each index of a series falls."""

    name: str  # The time field, or `ENTRY` if there is none that all trials agree on.
    times: tuple[float, ...]
    log: str | None = None  # What the names of its log's fields start with. None for a plain list.

    def label(self, index: int) -> str:
        return f"{self.name} {self.times[index]:,.10g}"


def is_flow(name: str) -> bool:
    """Whether it is a source or a sink. An entry that lacks one has 0 of it."""
    return FLOW.fullmatch(name) is not None


def log_prefixes(names: Iterable[str]) -> list[str]:
    """`log.` for a log in the field `log`, and an empty text for one that is returned alone."""
    return [name.removesuffix(ENTRY_MARK) for name in names if name.endswith(ENTRY_MARK)]


def log_of(name: str, prefixes: Iterable[str]) -> str | None:
    return max((each for each in prefixes if name.startswith(each)), key=len, default=None)


def time_fields(fields: Iterable[str]) -> list[str]:
    """Those that are named like a time, the likeliest first."""
    found = [each for each in fields if each.casefold() in TIME_FIELDS]
    return sorted(found, key=lambda each: TIME_FIELDS.index(each.casefold()))
