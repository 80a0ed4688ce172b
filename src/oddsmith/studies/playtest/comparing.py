"""The playtests of several settings, side by side, and judged as one family of tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from oddsmith.studies.playtest.evidence import Claim, Estimate, Finding, admitted, difference
from oddsmith.studies.playtest.options import gathered
from oddsmith.studies.playtest.outcomes import SEAT_POINTS
from oddsmith.studies.playtest.study import PlaytestData


@dataclass(frozen=True)
class Measure:
    is_share: bool
    read: Callable[[PlaytestData], Estimate | None]
    least: float = 0.05  # The gap between two shares that matters.

    def matters(self, high: Estimate, low: Estimate) -> bool:
        return high.value - low.value >= (self.least if self.is_share else 0.1 * abs(high.value))


def _part(path: str) -> Callable[[PlaytestData], Estimate | None]:
    def read(found: Any) -> Estimate | None:
        for name in path.split("."):
            found = found and getattr(found, name)
        return found or None

    return read


MEASURES = {
    "length": Measure(False, _part("outcomes.length.mean")),
    "first_seat": Measure(
        True, lambda each: (each.like_for_like or each.outcomes).wins[0], SEAT_POINTS
    ),
    "draws": Measure(True, _part("outcomes.draws")),
    "unfinished": Measure(True, _part("outcomes.unfinished")),
    "comebacks": Measure(True, _part("course.leads.comebacks")),
    "lead_changes": Measure(False, _part("course.leads.changes")),
    "play_left": Measure(True, _part("course.decided.share_left")),
    "no_warning": Measure(True, _part("course.foresight.unwarned")),
    "sitting_out": Measure(True, _part("course.waiting.share")),
}


def judged(tests: Sequence[PlaytestData]) -> tuple[list[list[Finding]], list[Finding]]:
    """Each setting's findings, flaws first, and the differences between settings."""
    differences = [claim for name in MEASURES if (claim := _widest(name, tests))]
    passed = set(map(id, admitted([*differences, *(c for each in tests for c in each.claims)])))

    def findings(claims: Sequence[Claim]) -> list[Finding]:
        kept = [each.finding for each in claims if id(each) in passed]
        return sorted(gathered(kept), key=lambda each: not each.flaw)

    return [findings(each.claims) for each in tests], findings(differences)


def _widest(name: str, tests: Sequence[PlaytestData]) -> Claim | None:
    measure = MEASURES[name]
    figures = {at: found for at, each in enumerate(tests) if (found := measure.read(each))}
    units = {each.outcomes.length.unit for each in tests if each.outcomes.length}
    if len(figures) < 2 or (name == "length" and len(units) > 1):
        return None
    high, low = (pick(figures, key=lambda at: figures[at].value) for pick in (max, min))
    gap = difference(figures[high], figures[low])
    about = {
        "measure": name,
        "unit": f"{units.pop()}s" if name == "length" else "",
        "highest": high,
        "lowest": low,
        "high": figures[high],
        "low": figures[low],
    }
    return Claim(
        Finding("settings_differ", gap, about, flaw=False),
        gap.doubt_above(0) * len(figures) * (len(figures) - 1),
        measure.matters(figures[high], figures[low]),
    )
