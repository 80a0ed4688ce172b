"""Small helpers for a playtest's sentences: figures with intervals, seats and lists."""

import math
from collections.abc import Sequence

from oddsmith.report import wording
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import MIN_GAMES, Estimate
from oddsmith.studies.playtest.options import OptionUsage

_SURELY_FOUND, _SMALL_EDGE = 4, 2  # In standard errors, and in points.
INTERVALS = "Figures in brackets are 95% intervals."


def verdict(found: PlaytestData) -> str:
    """For a report with no flaw. It says what so few games could still hide."""
    judged = found.like_for_like or found.outcomes
    if found.pending:
        return "The playtest was stopped early, so it may have missed any flaw."
    if judged.games < MIN_GAMES:
        return "These are too few games to tell a flaw from noise."
    text = f"No flaw stands out from the noise of {judged.games:,} games."
    hidden = round(100 * _SURELY_FOUND * max(each.error for each in judged.wins))
    if hidden > _SMALL_EDGE and not found.contest.is_shared:
        text += f" They could hide a seat advantage of {hidden} points: raise --games to see more."
    return text


def figure(found: Estimate, as_percent: bool = True) -> tuple[str, str]:
    """The value and its interval, in no more digits than a sentence can carry."""
    scale, unit = (100, "%") if as_percent else (1, "")
    value, low, high = (scale * each for each in (found.value, *found.ci95))
    if not high > low:
        return wording.number(value, 3) + unit, ""
    decimals = max(0, -math.floor(math.log10((high - low) / 2) - 0.2))
    if decimals > 8:
        return wording.number(value, 6) + unit, ""
    if as_percent and 0 < (gap := min(value, 100 - value)) < 1:  # Rare is not never.
        decimals = max(decimals, -math.floor(math.log10(gap)))
    middle, least, most = (
        f"{each:z,.{decimals * (each not in (0, scale))}f}" for each in (value, low, high)
    )
    return middle + unit, f"{least} to {most}{unit}"


def percent(found: Estimate) -> str:
    return _bracketed(*figure(found))


def amount(found: Estimate, unit: str = "") -> str:
    value, interval = figure(found, as_percent=False)
    return _bracketed(f"{value} {unit}".strip(), interval)


def gain(found: Estimate, has_payoffs: bool, sign: int = 1) -> str:
    """A difference in what a player gets out of the game."""
    scale = sign * (1 if has_payoffs else 100)
    low, high = sorted(scale * each for each in found.ci95)
    unit = "in payoff" if has_payoffs else "points of winning chance"
    return amount(Estimate(scale * found.value, (low, high)), unit)


def listed(names: Sequence[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def in_order(options: Sequence[OptionUsage]) -> list[OptionUsage]:
    """Numbers, and tuples of them such as bids, go in their own order. Words stay in order of use,
    after them."""

    def place(taken: OptionUsage) -> tuple[bool, list[float]]:
        try:
            return False, [float(each) for each in taken.option.strip("()[],").split(",")]
        except ValueError:
            return True, []

    return sorted(options, key=place)


def side_text(seats: Sequence[int]) -> str:
    return f"seat {seats[0]}" if len(seats) == 1 else f"the team of seats {listed(seats)}"


def decision_text(name: str) -> str:
    return f'the decision "{name}"' if name else "the unnamed decision"


def opening(text: str) -> str:
    """Only for our own words: a user's name keeps its case."""
    return text[:1].upper() + text[1:]


def _bracketed(value: str, interval: str) -> str:
    return f"{value} ({interval})" if interval else value
