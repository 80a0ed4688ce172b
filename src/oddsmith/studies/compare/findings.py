"""Which of a playtest's findings came or went, and which of its measures moved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from oddsmith.compiler.contract import BotKind
from oddsmith.studies.compare.gaps import holm
from oddsmith.studies.playtest.comparing import MEASURES, findings_of
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import Estimate, Finding, difference

Fate = Literal["came", "went", "stayed", "borderline"]

# What tells two findings of one kind apart.
_SUBJECTS = ("seats", "decision", "option", "strategy")
# A lead that lasts is one claim, which is renamed once its cause is known.
_KINDS = {"runaway_leader": "lasting_lead", "unequal_deal": "lasting_lead"}
_PAIRED_ALREADY = ("first_seat", "draws")


@dataclass(frozen=True)
class FindingChange:
    finding: Finding
    fate: Fate
    side: Literal["old", "new"]  # The version whose finding it is.
    has_payoffs: bool


@dataclass(frozen=True)
class MeasureChange:
    """From two separate sets of games."""

    name: str
    unit: str  # Of a length.
    is_share: bool
    old: Estimate
    new: Estimate
    is_clear: bool

    @property
    def gap(self) -> Estimate:
        return difference(self.new, self.old)


def finding_changes(old: PlaytestData, new: PlaytestData) -> list[FindingChange]:
    [before], [after] = (findings_of([each])[0] for each in (old, new))
    came = _fates(after, before, old, "came")
    went = (each for each in _fates(before, after, new, "went") if each[1] != "stayed")
    return [
        *(FindingChange(*each, "new", new.contest.has_payoffs) for each in came),
        *(FindingChange(*each, "old", old.contest.has_payoffs) for each in went),
    ]


def _fates(
    own: list[Finding], others: list[Finding], other: PlaytestData, if_alone: Fate
) -> Iterator[tuple[Finding, Fate]]:
    """A figure near a finding's threshold passes it in one sample and not in the next."""
    claimed = {_subject(each.finding): each.finding.figure for each in other.claims}
    for each in own:
        rates = {it.option: it.rate for it in other.options.get(each.about.get("decision", ""), ())}
        rival = claimed.get(_subject(each)) or rates.get(each.about.get("option", ""))
        if _subject(each) in map(_subject, others):
            yield each, "stayed"
        elif rival and _p_value(difference(each.figure, rival)) > 0.05 / len(own):
            yield each, "borderline"
        else:
            yield each, if_alone


def _subject(finding: Finding) -> str:
    about = [finding.about.get(each) for each in _SUBJECTS]
    return repr([_KINDS.get(finding.kind, finding.kind), *about])


def _p_value(gap: Estimate) -> float:
    return 2 * min(gap.p_above(0), gap.p_below(0))


def measure_changes(old: PlaytestData, new: PlaytestData) -> list[MeasureChange]:
    units = {each.outcomes.length.unit for each in (old, new) if each.outcomes.length}
    found = [
        (name, before, after)
        for name, measure in MEASURES.items()
        if name not in _PAIRED_ALREADY and (name != "length" or len(units) == 1)
        if (before := measure.read(old)) and (after := measure.read(new))
        if before.value or after.value
    ]
    unit = next(iter(units), "")
    passed = holm([_p_value(difference(after, before)) for _, before, after in found])
    is_trained = any(bot.kind is BotKind.LEARNED for bot in new.lineup)
    changes = []
    for (name, before, after), is_clear in zip(found, passed):
        measure = MEASURES[name]
        if is_trained:  # Training alone moves them a little.
            is_clear &= measure.matters(before, after) or measure.matters(after, before)
        own_unit = unit * (name == "length")
        changes.append(MeasureChange(name, own_unit, measure.is_share, before, after, is_clear))
    return changes
