"""A trial that failed or reached a limit, in the same words from either engine."""

from dataclasses import dataclass
from itertools import groupby

from oddsmith.compiler.contract import Limits, Place, Stop
from oddsmith.engines.models.user_code import describe_error, places_of_error, quoted
from oddsmith.errors import ModelError

_MOST_CALLERS = 4


@dataclass(frozen=True)
class Failure:
    trial: int
    what: str  # Finishes the sentence "Trial 7 …".
    place: Place | None = None
    is_limit: bool = False
    can_be_replayed: bool = True  # Not if it was in a game that a bot played for itself.

    def __str__(self) -> str:
        return f"Trial {self.trial} {self.what}"


class TrialFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


class Overdue(BaseException):
    """Raised inside a trial that has run out of time."""


def failure_of_error(trial: int, error: BaseException, limits: Limits) -> Failure:
    places = [place for place, _ in groupby(places_of_error(error))]
    innermost = places[-1] if places else None
    if isinstance(error, RecursionError):
        return too_deep(trial, limits, innermost)
    if isinstance(error, MemoryError):
        return too_large(trial, limits, innermost)
    if isinstance(error, Overdue):
        return too_long(trial, limits, innermost)
    lines = "".join(map(quoted, places[-1 - _MOST_CALLERS :]))
    return Failure(trial, f"raised {describe_error(error)}{lines}", innermost)


def too_long(trial: int, limits: Limits, place: Place | None) -> Failure:
    what = f"was still running after {limits.seconds:g} s. Look for a loop that never ends"
    return _past_limit(trial, what, "--max-seconds", place)


def too_deep(trial: int, limits: Limits, place: Place | None) -> Failure:
    what = f"went more than {limits.depth:,} calls deep (RecursionError). Look for a recursion"
    return _past_limit(trial, f"{what} that never ends", "--max-depth", place)


def too_large(trial: int, limits: Limits, place: Place | None) -> Failure:
    what = f"needed more than {limits.megabytes:,} MB of memory. Look for a list that grows"
    return _past_limit(trial, f"{what} without end", "--max-memory", place)


def _past_limit(trial: int, what: str, flag: str, place: Place | None) -> Failure:
    return Failure(trial, f"{what}, or raise the limit with {flag}.{quoted(place)}", place, True)


def unclear(stop: Stop) -> ModelError:
    return ModelError(f"This line {stop.what}{quoted(stop.place)}", place=stop.place)
