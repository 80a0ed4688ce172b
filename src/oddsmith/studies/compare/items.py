"""Which items' worths moved, from what `balance` finds in each version."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oddsmith.studies.compare.gaps import holm
from oddsmith.studies.playtest.evidence import Estimate, difference


@dataclass(frozen=True)
class ItemChange:
    name: str
    old: float | None
    new: float | None
    verdicts: tuple[str | None, str | None]  # None in a version that lacks the item.
    gap: Estimate | None = None
    is_clear: bool = False


def item_changes(
    old: Sequence[Mapping[str, Any]], new: Sequence[Mapping[str, Any]]
) -> list[ItemChange]:
    """The largest first. The two errors are taken as independent, which errs on the safe side."""
    before, after = ({each["name"]: each for each in items} for items in (old, new))
    pairs = {name: (before.get(name, {}), after.get(name, {})) for name in after | before}
    gaps = {
        name: difference(now, then)
        for name, (first, second) in pairs.items()
        if (then := _worth(first)) and (now := _worth(second))
    }
    clear = dict(zip(gaps, holm([2 * min(it.p_above(0), it.p_below(0)) for it in gaps.values()])))
    changes = [
        ItemChange(
            name,
            first.get("worth", {}).get("value"),
            second.get("worth", {}).get("value"),
            (first.get("verdict"), second.get("verdict")),
            gaps.get(name),
            clear.get(name, False),
        )
        for name, (first, second) in pairs.items()
    ]
    return sorted(changes, key=lambda it: (not it.is_clear, -abs(it.gap.value) if it.gap else 0))


def _worth(item: Mapping[str, Any]) -> Estimate | None:
    worth = item.get("worth", {})
    figures = [worth.get("value"), *(worth.get("ci95") or [None])]
    if any(each is None or not math.isfinite(each) for each in figures):
        return None
    return Estimate(worth["value"], tuple(worth["ci95"]))
