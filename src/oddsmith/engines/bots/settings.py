"""The parameters of the built-in bots."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.compiler.contract import Bot
from oddsmith.compiler.runtime.play.search import MOST_SIMULATIONS
from oddsmith.errors import InputError, suggestion


class BotSetting(NamedTuple):
    default: int
    most: int
    least: int = 1


BUILT_IN: dict[str, dict[str, BotSetting]] = {
    "random": {},
    "learned": {"budget": BotSetting(10_000_000, 10**11), "seed": BotSetting(1, 10**18)},
    "search": {
        "simulations": BotSetting(200, MOST_SIMULATIONS),
        "training": BotSetting(0, 10**11, 0),
    },
    "human": {},
}
_FILES = {"learned": ("start", "save")}


def names_a_file(family: str, name: str) -> bool:
    return name in _FILES.get(family, ())


def checked(family: str, name: str, value: object) -> int | str:
    if not names_a_file(family, name):
        return _number(family, name, value)
    if not isinstance(value, str) or not value:
        raise InputError(f"{family}.{name} must be a file's name, as text, not {value!r}.")
    if name == "start" and not Path(value).is_file():
        raise InputError(f"{family}.start: there is no file {value}. Make it with {family}.save.")
    if name == "save" and not Path(value).parent.is_dir():
        raise InputError(f"{family}.save: there is no folder {Path(value).parent}.")
    return value


def _number(family: str, name: str, value: object) -> int:
    known = BUILT_IN[family]
    if name not in known:
        hint = suggestion(name, [*known, *_FILES.get(family, ())])
        raise InputError(f"The bot {family} has no parameter {name!r}. {hint}")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    _, most, least = known[name]
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InputError(
            f"{family}.{name} must be a whole number from {least} to {most:,}, not {value!r}."
        )
    return value


def setting(bot: Bot, name: str, arguments: Mapping[str, Any]) -> int:
    given = {**bot.own_among(arguments), **bot.settings}
    return _number(bot.family, name, given.get(name, BUILT_IN[bot.family][name].default))


def file_of(bot: Bot, name: str, arguments: Mapping[str, Any]) -> Path | None:
    given = {**bot.own_among(arguments), **bot.settings}
    return Path(given[name]) if names_a_file(bot.family, name) and name in given else None
