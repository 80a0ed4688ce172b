"""Times and amounts, as a sentence gives them."""

from collections.abc import Sequence

from oddsmith.engines.metrics.logs import ENTRY
from oddsmith.report.wording import number


def amount(value: float) -> str:
    return number(value + 0.0, 3)


def moment(unit: str, time: float) -> str:
    return f"{unit} {amount(time)}"


def units(unit: str) -> str:
    if unit == ENTRY:
        return "entries"
    if unit.casefold() == "time":
        return "time units"
    is_a_noun = unit.isalpha() and len(unit) > 2 and not unit.endswith("s")
    return unit + "s" * is_a_noun


def duration(unit: str, length: float) -> str:
    text = amount(length)
    return f"{text} {unit if text == '1' and unit != 'time' else units(unit)}"


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for not all."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]
