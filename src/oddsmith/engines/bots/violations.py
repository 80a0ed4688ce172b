"""Errors for a game or a bot that breaks the rules of the bots' interface."""

from collections.abc import Sequence

from oddsmith.compiler.contract import Bot, BotKind, Place
from oddsmith.compiler.runtime.play.control import MOST_SEATS
from oddsmith.engines.models.user_code import quoted
from oddsmith.errors import InputError

NATIVE_KINDS = (BotKind.LEARNED, BotKind.SEARCH)


def not_a_game(problem: str) -> InputError:
    return InputError(
        f"{problem}. A game returns a dict or a dataclass with one of these: `winner`, a seat "
        "counted from 0 or None for a draw; `winners`, a list of seats; or `payoffs`, a number a "
        'seat. For example: return {"winner": 0}'
    )


def no_seat(lineup: Sequence[Bot], seat: str, place: Place | None) -> InputError:
    if len(lineup) > 1:
        remedy = f"{len(lineup)} bots were given, for seats 0 to {len(lineup) - 1}. Give one a seat"
        remedy += ", or one name for all."
    else:
        remedy = f"Count the seats from 0, up to {MOST_SEATS - 1}."
    return InputError(
        f"A decision is for {seat}, which has no bot. {remedy}{quoted(place)}", place=place
    )


def cannot_search(place: Place | None) -> InputError:
    return InputError(
        "`search` tries out moves on the real game, so it would know what `sees` hides. "
        f"Use `learned` for this game.{quoted(place)}",
        place=place,
    )


def needs_native_code(bot: Bot, reason: str) -> str:
    return (
        f"`{bot.family}` plays only in compiled games. {reason} "
        "You can still seat `random`, or a bot of your own."
    )
