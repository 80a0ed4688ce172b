"""Which training of `learned`, if any, a `search` bot goes by."""

from collections.abc import Iterable, Mapping
from typing import Any

from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.engines.bots.lineup import built_in
from oddsmith.engines.bots.settings import setting


def guide_of(bot: Bot, arguments: Mapping[str, Any], has_hands: bool) -> Bot | None:
    """Unless told, it trains only for hands, which its habits could make no use of."""
    if bot.kind is not BotKind.SEARCH:
        return None
    if "training" not in {*bot.settings, *bot.own_among(arguments)}:
        return built_in("learned") if has_hands else None
    steps = setting(bot, "training", arguments)
    return built_in("learned", budget=steps) if steps else None


def learners(
    bots: Iterable[Bot], arguments: Mapping[str, Any], has_hands: bool = False
) -> list[Bot]:
    """The `learned` bots that must be trained for these to play."""
    found = (guide_of(bot, arguments, has_hands) or bot for bot in bots)
    return [bot for bot in dict.fromkeys(found) if bot.kind is BotKind.LEARNED]
