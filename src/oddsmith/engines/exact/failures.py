"""Why a model was not solved."""

from oddsmith.compiler.contract import Cause, Limits, Place, Stop, Unsupported
from oddsmith.compiler.runtime.exact.chance import CONTINUOUS
from oddsmith.engines.failures import unclear
from oddsmith.engines.models.user_code import quoted
from oddsmith.engines.notes import MIXED_SEES
from oddsmith.errors import InputError, ModelError


class NotSolvable(ModelError):
    """The model is sound, and can be sampled instead."""


class NoEquilibrium(NotSolvable):
    """The model hides information, so it is for bots to learn."""


class NeedsGoal(InputError):
    @classmethod
    def at(cls, choice: Place | None) -> "NeedsGoal":
        return cls(
            "The model has a choice, so say what the player wants, with --maximize METRIC or "
            f"--minimize METRIC.{quoted(choice)}"
        )


class CanRaise(ModelError):
    pass


class ShortcutFailed(Exception):
    """A shortcut does not hold for this model. It has been switched off: start again."""


class TooLarge(Exception):
    pass


def not_compiled(refusal: Unsupported) -> ModelError:
    if "with and without `sees`" in refusal.construct:
        return ModelError(MIXED_SEES + quoted(refusal.place), place=refusal.place)
    if CONTINUOUS in refusal.construct:
        return _continuous(quoted(refusal.place))
    return NotSolvable(
        f"Only a model that compiles can be solved, and {refusal.construct} does not. "
        f"To solve it, {refusal.remedy}.{quoted(refusal.place)}",
        place=refusal.place,
    )


def _continuous(line: str) -> NotSolvable:
    return NotSolvable(
        f"The model is too large to solve: it uses {CONTINUOUS}, so it has no end of states. "
        f"Comparing random() with thresholds can be solved.{line}"
    )


def is_fatal(stop: Stop) -> bool:
    """Else the plays that get here are left out, which is fine if they are rare enough."""
    return stop.cause not in (Cause.DEPTH, Cause.BEYOND) or (
        stop.cause is Cause.BEYOND and "integer" not in stop.what
    )


def error_of(stop: Stop, limits: Limits) -> ModelError:
    line = quoted(stop.place)
    match stop.cause:
        case Cause.RAISED:
            return CanRaise(f"The model can raise {stop.what}.{line}")
        case Cause.INTERRUPTED:
            return ModelError(
                f"The model ran for {limits.seconds:g} s without a roll, a draw or a choice. Look "
                f"for a loop that never ends, or raise the limit with --max-seconds.{line}"
            )
        case Cause.DEPTH:
            return ModelError(
                f"The model can go more than {limits.depth:,} calls deep. Look for a recursion "
                f"that never ends, or raise the limit with --max-depth.{line}"
            )
        case Cause.UNCLEAR:
            return unclear(stop)
        case Cause.MEMORY:
            return NotSolvable(f"One state of the model is too large to solve.{line}")
    if stop.what == CONTINUOUS:
        return _continuous(line)
    return NotSolvable(f"The model cannot be solved exactly: it meets {stop.what}.{line}")
