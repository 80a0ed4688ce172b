"""Which bots played, and how good they were, in words."""

from oddsmith.analyses.playtest.words import gain, percent
from oddsmith.compiler.contract import Bot, BotKind
from oddsmith.report.wording import counted
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import Estimate, significant
from oddsmith.studies.playtest.thought import MULTIPLE

_HOW_BOTS_PLAY = {
    BotKind.RANDOM: "picks any option, each as likely as the others",
    BotKind.OWN: "follows the function of that name",
    BotKind.LEARNED: "is a small network, trained by playing this game against itself",
    BotKind.SEARCH: "plays the game out in its head {} before each move",
    BotKind.HUMAN: "is a person",
}
_CLOSE = 0.1  # An interval that stays this near to level rules out a large gain.


def how_it_plays(bot: Bot, found: PlaytestData) -> str:
    times = counted(found.simulations.get(bot.name, 0), "time")
    return _HOW_BOTS_PLAY[bot.kind].format(times)


def players_text(found: PlaytestData) -> str:
    bots = dict.fromkeys(found.lineup if found.chooses else ())
    return " ".join(f"The player {bot.name} {how_it_plays(bot, found)}." for bot in bots)


def match_text(
    bot: str, against: str, more: str, score: Estimate, level: float, has_payoffs: bool
) -> str:
    edge = f"With about {MULTIPLE} times the {more}, " * (more != "thought") or "The built-in "
    if level:
        return f"{edge}{bot} takes {percent(score)} of the wins against {against}."
    return f"{edge}{bot} does better than {against} by {gain(score, has_payoffs)}."


def strength_text(found: PlaytestData) -> str:
    """Empty if more thought was not tried."""
    if not (tried := found.more_thought):
        return ""
    has_payoffs = found.contest.has_payoffs
    text = match_text(tried.bot, tried.against, tried.more, tried.score, tried.level, has_payoffs)
    text = f"{text.removesuffix('.')}, over {counted(tried.games, 'game')}. "
    claims = [each for each in found.claims if each.finding.kind == "more_thought_wins"]
    if claims and any(each is claims[0] for each in significant(found.claims)):
        return text + "So more thought still wins more."
    if (tried.level or not has_payoffs) and tried.score.ci95[1] < tried.level + _CLOSE:
        return text + "So that much more thought gains little or nothing."
    return text + "That leaves it open whether more thought wins more."
