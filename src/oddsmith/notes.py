"""What a result says beside its figures: something that was assumed, left out or is in doubt.

Code decides by a note's fields, and never by its words. A note is also the string that a terminal
shows, because results have always listed their notes as strings.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, Self

from oddsmith.places import Place


class Note(str):
    kind: str  # A short name for what it is about, such as "outliers".
    fact: str
    remedy: str
    is_warning: bool  # The figures may not answer the designer's question.
    place: Place | None
    flag: str  # One that the remedy needs and that only a command takes, such as "--replay".
    metrics: tuple[str, ...]  # Those that it concerns, if not all.

    def __new__(
        cls,
        kind: str,
        fact: str,
        remedy: str = "",
        *,
        is_warning: bool = False,
        place: Place | None = None,
        flag: str = "",
        metrics: Iterable[str] = (),
    ) -> Self:
        note = super().__new__(cls, f"{'Warning: ' * is_warning}{fact} {remedy}".rstrip())
        note.kind, note.fact, note.remedy, note.is_warning = kind, fact, remedy, is_warning
        note.place, note.flag, note.metrics = place, flag, tuple(metrics)
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), vars(self)

    def replace_fields(self, **fields: Any) -> "Note":
        return Note(**vars(self) | fields)

    def qualified(self, where: str) -> "Note":
        """For a note that holds at only some of a study's settings."""
        last = "remedy" if self.remedy else "fact"
        return self.replace_fields(**{last: f"{getattr(self, last)} ({where})"})

    def without_flags(self) -> "Note":
        """As worded for a page, where no flag can be typed."""
        return self.replace_fields(remedy="", flag="") if self.flag else self


warning = partial(Note, is_warning=True)


def listed(names: set[str] | list[str], most: int = 6) -> str:
    ordered = sorted(names) if isinstance(names, set) else names
    more = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + more
