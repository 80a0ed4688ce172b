"""The parameters of the built-in bots."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oddsmith.compiler.contract import Bot
from oddsmith.compiler.runtime.play.search import MOST_SIMULATIONS
from oddsmith.errors import InputError, suggestion


class BotSetting(NamedTuple):
    default: int
    most: int


BUILT_IN: dict[str, dict[str, BotSetting]] = {
    "random": {},
    "learned": {"budget": BotSetting(10_000_000, 10**11), "seed": BotSetting(1, 10**18)},
    "search": {"simulations": BotSetting(200, MOST_SIMULATIONS)},
    "human": {},
}


def checked(family: str, name: str, value: object) -> int:
    known = BUILT_IN[family]
    if name not in known:
        raise InputError(f"The bot {family} has no parameter {name!r}. {suggestion(name, known)}")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= known[name].most:
        raise InputError(
            f"{family}.{name} must be a whole number from 1 to {known[name].most:,}, not {value!r}."
        )
    return value


def setting(bot: Bot, name: str, arguments: Mapping[str, Any]) -> int:
    given = {**bot.own_among(arguments), **bot.settings}
    return checked(bot.family, name, given.get(name, BUILT_IN[bot.family][name].default))
