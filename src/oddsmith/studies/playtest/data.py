"""What a playtest measures at one setting."""

from dataclasses import dataclass, field
from enum import StrEnum

from oddsmith.engines.metrics.results import Metrics
from oddsmith.notes import Note
from oddsmith.studies.playtest import matches
from oddsmith.studies.playtest.budget import (
    Lineup,
)
from oddsmith.studies.playtest.choices import DecisionLoads
from oddsmith.studies.playtest.dynamics import Dynamics
from oddsmith.studies.playtest.evidence import Claim
from oddsmith.studies.playtest.impact import DecisionImpacts
from oddsmith.studies.playtest.options import OptionUsage
from oddsmith.studies.playtest.outcomes import Contest, Outcomes
from oddsmith.studies.playtest.strategies import Matchups
from oddsmith.studies.playtest.thought import ThoughtGain


class Stage(StrEnum):
    """In the order in which they are measured."""

    SEATS = "the seats"
    LEADS = "the lead"
    STRATEGIES = "the strategies"
    DECISIONS = "the decisions"
    SKILL = "skill"


@dataclass
class PlaytestData:
    """All that was measured at one setting.

    `outcomes` and `metrics` are of the lineup as given. The game's design is judged on games in
    which `sole_bot` has every seat, if there are any.
    """

    lineup: Lineup
    contest: Contest
    outcomes: Outcomes
    metrics: Metrics
    chooses: bool
    sole_bot: str | None = None
    like_for_like: Outcomes | None = None
    rotation: matches.Rotation | None = None
    detailed: int = 0
    dynamics: Dynamics = field(default_factory=Dynamics)
    loads: DecisionLoads | None = None
    impacts: DecisionImpacts | None = None
    skill: list[matches.SkillStep] = field(default_factory=list)
    more_thought: ThoughtGain | None = None
    simulations: dict[str, int] = field(default_factory=dict)  # Of each `search` of the lineup.
    options: dict[str, list[OptionUsage]] = field(default_factory=dict)
    unlisted_options: int = 0
    good_bots: list[str] = field(default_factory=list)  # The bots whose options were counted.
    matchups: Matchups | None = None
    claims: list[Claim] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    engine: str = "native"
    seconds: dict[str, float] = field(default_factory=dict)
    pending: list[Stage] = field(default_factory=lambda: list(Stage))  # Not yet measured.

    @property
    def has_unequal_bots(self) -> bool:
        return len(set(self.lineup)) > 1 and self.chooses and not self.contest.is_shared
