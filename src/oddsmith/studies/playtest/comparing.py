"""Compares the playtests of several settings.

All the settings' claims, and those that settings differ, are corrected as one family of tests.
Comparing more settings thus does not raise the chance of a false finding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import Claim, Estimate, Finding, difference, significant
from oddsmith.studies.playtest.options import merge_unused
from oddsmith.studies.playtest.outcomes import SEAT_POINTS


@dataclass(frozen=True)
class Measure:
    """A figure that settings are compared on, and the least difference worth reporting."""

    is_share: bool
    read: Callable[[PlaytestData], Estimate | None]
    least: float = 0.05  # The gap between two shares that matters.

    def matters(self, high: Estimate, low: Estimate) -> bool:
        return high.value - low.value >= (self.least if self.is_share else 0.1 * abs(high.value))


def _getter(path: str) -> Callable[[PlaytestData], Estimate | None]:
    """As `attrgetter`, but gives None where a step of the path is None."""

    def read(found: Any) -> Estimate | None:
        for name in path.split("."):
            found = found and getattr(found, name)
        return found or None

    return read


MEASURES = {
    "length": Measure(False, _getter("outcomes.length.mean")),
    "first_seat": Measure(
        True, lambda each: (each.like_for_like or each.outcomes).wins[0], SEAT_POINTS
    ),
    "draws": Measure(True, _getter("outcomes.draws")),
    "unfinished": Measure(True, _getter("outcomes.unfinished")),
    "comebacks": Measure(True, _getter("dynamics.leads.comebacks")),
    "lead_changes": Measure(False, _getter("dynamics.leads.changes")),
    "play_left": Measure(True, _getter("dynamics.decided.share_left")),
    "no_warning": Measure(True, _getter("dynamics.foresight.unwarned")),
    "sitting_out": Measure(True, _getter("dynamics.waiting.share")),
}


def findings_of(tests: Sequence[PlaytestData]) -> tuple[list[list[Finding]], list[Finding]]:
    """Each setting's findings, flaws first, and the differences between settings."""
    differences = [claim for name in MEASURES if (claim := _largest_difference(name, tests))]
    passed = set(map(id, significant([*differences, *(c for each in tests for c in each.claims)])))

    def findings(claims: Sequence[Claim]) -> list[Finding]:
        kept = [each.finding for each in claims if id(each) in passed]
        return sorted(merge_unused(kept), key=lambda each: not each.flaw)

    return [findings(each.claims) for each in tests], findings(differences)


def _largest_difference(name: str, tests: Sequence[PlaytestData]) -> Claim | None:
    """The claim that the highest and lowest settings differ, Bonferroni-corrected for all pairs."""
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
        gap.p_above(0) * len(figures) * (len(figures) - 1),
        measure.matters(figures[high], figures[low]),
    )
