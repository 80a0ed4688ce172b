"""An answer in the time given: `--time`, sizes that suit a model's cost, and Ctrl-C.

The clock only ever chooses a size, such as a number of trials. The result is then exactly that of
a command that asks for this size, and says so.

An analysis calls `budgeted` first. If its work has a size, it passes that work to `Budget.sized`,
which does it in rounds, each larger than the last. So there is always a whole answer to give.
"""

import ast
import inspect
import math
import os
import re
import time as clock
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from oddsmith.analyses.shared import checks
from oddsmith.analyses.shared.options import flag_of
from oddsmith.analyses.shared.result import Result
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import ModelSource
from oddsmith.engines.models.parameters import Typed
from oddsmith.errors import InputError, ModelError, OddsmithError
from oddsmith.notes import Note
from oddsmith.progress import Interrupted, listening
from oddsmith.report import live

Found = TypeVar("Found")
AnyResult = TypeVar("AnyResult", bound=Result)

_UNITS = {
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
}
# A round is sized to take this share of the time that is left, and is given up if it overruns the
# budget by the second share.
_AIM, _GRACE = 0.85, 0.1
_LEAST_GROWTH, _FIRST_GROWTH, _MOST_GROWTH, _TRIES = 1.5, 4, 16, 4
_CTRL_C, _TIME_UP = "Ctrl-C stopped the work", "The time ran out"


@dataclass(frozen=True)
class Sizing(Generic[AnyResult]):
    """Work whose size is the value of one `option`."""

    option: str
    work: Callable[[Any], AnyResult]
    headline: Callable[[AnyResult], str]  # Of a round, for the output while the next one runs.
    least: float
    most: float


class Budget:
    """With no `seconds`, there is no deadline."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds
        self.deadline = clock.monotonic() + (seconds or math.inf)
        self._has_run_out = False

    def sized(self, sizing: Sizing[AnyResult], sizes: list[float] | None = None) -> AnyResult:
        """Does the work at each of the `sizes`, or else at growing ones while there is time.

        The last round is the result. After Ctrl-C, the round before is the partial one.
        """
        best: tuple[AnyResult, float] | None = None
        planned, size = list(sizes or ()), sizes[0] if sizes else sizing.least
        retries = _TRIES
        while True:
            started, failure = clock.monotonic(), None
            try:
                with self._enforced(_GRACE if best else math.inf):
                    best = sizing.work(size), size
            except KeyboardInterrupt:
                if best is None:
                    raise
                if self._has_run_out:
                    break
                raise Interrupted(partial(self._earlier_round, sizing.option, *best)) from None
            except OddsmithError as error:
                if best or not (retries := retries - 1):
                    raise
                failure = error  # So small a round may just have missed a rare metric.
            planned = planned[1:]
            larger = next(iter(planned), None) if sizes else self._next_size(sizing, size, started)
            if failure and larger is None:
                raise failure
            if larger is None:
                break
            if best:
                live.so_far(partial(sizing.headline, best[0]), is_milestone=True)
            size = larger
        assert best
        return self.repeated_by(best[0], **{sizing.option: best[1]})

    def limited(self, work: Callable[[], AnyResult]) -> AnyResult:
        """For work that has no size. At the deadline, it gives what it has."""
        try:
            with self._enforced(0):
                return work()
        except KeyboardInterrupt as stop:
            if not self._has_run_out:
                raise
            if isinstance(stop, Interrupted):
                found: AnyResult = stop.partial
                return found
        raise ModelError(
            f"There was no exact answer within {self.seconds:g} s.",
            "Give a longer --time, or sample the model instead.",
        )

    def result(self, work: Callable[[], Found], make: Callable[[Found], AnyResult]) -> AnyResult:
        """`make(work())`. If the work is `Interrupted`, its findings make a partial result."""
        try:
            found = work()
        except Interrupted as stop:
            cause, inner = _TIME_UP if self._has_run_out else _CTRL_C, stop
            raise Interrupted(lambda: make(inner.partial)._as_partial(cause)) from None
        return make(found)

    def repeated_by(
        self, result: AnyResult, instead_of: str = "--time", /, **options: float
    ) -> AnyResult:
        """Notes the options that give the same result, if the clock had a say in it."""
        if self.seconds:
            late = clock.monotonic() - self.deadline > _GRACE * self.seconds + 1
            fact = f"Even the least work took longer than {self.seconds:g} s." * late
            fact = fact or f"The work was sized to {self.seconds:g} s."
            remedy = f"To repeat this result exactly, replace {instead_of} with {_flags(options)}."
            result.repeat = options
            result.notes = [*result.notes, Note("time_budget", fact, remedy, flag="--time")]
        return result

    def _earlier_round(self, option: str, result: AnyResult, size: float) -> AnyResult:
        result.repeat = {option: size}
        return result._as_partial(
            _CTRL_C, f"It is that of a shorter run, with {_flags(result.repeat)}."
        )

    def _next_size(self, sizing: Sizing[Any], size: float, started: float) -> float | None:
        """Time is taken to grow with size. Fixed costs make that err on the safe side."""
        now = clock.monotonic()
        growth = _AIM * (self.deadline - now) / max(now - started, 1e-6)
        if size == sizing.least and self.deadline - now > 2 * _GRACE * (self.seconds or 0):
            growth = max(growth, _FIRST_GROWTH)  # The first round's time was mostly compiling.
        if growth < _LEAST_GROWTH or size >= sizing.most:
            return None
        if growth > _MOST_GROWTH:  # Too far to foresee, so first comes a round that costs little.
            growth = min(growth / 8, _MOST_GROWTH)
        return type(sizing.least)(min(float(f"{size * growth:.2g}"), sizing.most))

    @contextmanager
    def _enforced(self, grace: float) -> Iterator[None]:
        """The deadline unwinds the work just as Ctrl-C does."""
        latest = self.deadline + grace * (self.seconds or 0) if self.seconds else math.inf

        def check(_: object) -> None:
            if clock.monotonic() > latest and not self._has_run_out:
                self._has_run_out = True
                raise KeyboardInterrupt

        with listening(check):
            yield


def budgeted(
    model: ModelSource, params: Mapping[str, Any], time: float | str | None, **sizes: object
) -> tuple[dict[str, Any], Budget]:
    """The model's parameters, and the budget, whose clock starts now. `sizes` rule it out.

    In Python, `time=` stays a parameter of a model that has one of that name.
    """
    if time is None:
        return dict(params), Budget()
    if not isinstance(time, Typed) and "time" not in params and has_parameter(model, "time"):
        return {**params, "time": time}, Budget()
    for name, size in sizes.items():
        if size is not None:
            raise InputError(f"Give either {name} or time, not both.")
    return dict(params), Budget(seconds_in(time))


def seconds_in(time: float | str) -> float:
    if not isinstance(time, str):
        return checks.positive_number("time", time)
    found = re.fullmatch(r"\s*(\d{1,9}\.?\d*|\.\d+)\s*([a-z]*)\s*", time.lower())
    if not found or found[2] not in _UNITS or not float(found[1]):
        raise InputError(f"time must be above 0, as in 30s, 2m, 1.5min or 1h, not {str(time)!r}.")
    return float(found[1]) * _UNITS[found[2]]


def _flags(options: Mapping[str, float]) -> str:
    return " ".join(f"{flag_of(name)} {value}" for name, value in options.items())


def has_parameter(source: ModelSource, name: str) -> bool:
    if not callable(source) and not _may_take(source, name):
        return False
    model = load_model(source)
    named = inspect.signature(model.function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in named.values())
    return takes_any or name in named or name in model.constants


def _may_take(source: str | os.PathLike[str], name: str) -> bool:
    """Spares most files from being loaded twice."""
    with suppress(OSError, SyntaxError, ValueError, TypeError):
        text = os.fspath(source)
        path = Path(text if os.path.exists(text) else text.rpartition(":")[0])
        return any(
            (isinstance(node, ast.arg) and node.arg == name)
            or (isinstance(node, ast.arguments) and node.kwarg)
            or (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
            for node in ast.walk(ast.parse(path.read_bytes()))
        )
    return False
