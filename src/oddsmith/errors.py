"""The errors that users see. Each message names the place and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

from oddsmith.places import Place


class OddsmithError(Exception):
    """Anything that oddsmith reports as a message, not as a traceback.

    Its class is its kind, and its fields are as in a `Note`. `trial` is one that can be replayed.
    """

    exit_status = 1

    def __init__(
        self,
        fact: str,
        remedy: str = "",
        *,
        place: Place | None = None,
        trial: int | None = None,
        flag: str = "",
    ) -> None:
        super().__init__(fact)
        self.fact, self.remedy, self.place, self.trial, self.flag = fact, remedy, place, trial, flag

    def __str__(self) -> str:
        return f"{self.fact}\n{self.remedy}" if self.remedy else self.fact


class InputError(OddsmithError):
    """A bad argument or a bad file."""

    exit_status = 2


class ModelError(OddsmithError):
    """The model failed, or reached a limit."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "there is no such name"."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
