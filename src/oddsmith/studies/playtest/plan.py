"""What a playtest is asked to do."""

from dataclasses import dataclass

from oddsmith.studies.playtest.budget import (
    RANDOM,
    Lineup,
)


@dataclass(frozen=True)
class PlaytestPlan:
    bots: Lineup  # Empty for the default.
    strategies: Lineup
    games: int | None
    effort: float | None
    settings: int = 1  # How many the report compares. They share the work.

    @property
    def work(self) -> float:
        """The factor on every budget."""
        return (self.effort or 1.0) * min(1.0, 2 / self.settings)

    @property
    def is_quick(self) -> bool:
        """Whether to skip the side studies: a user who asks for random play alone wants a fast
        answer.
        """
        return set(self.bots) == {RANDOM} and not self.strategies and self.effort is None

    @property
    def wants_expert(self) -> bool:
        """Whether to add the default bot. Not when comparing the user's own bots over settings,
        since it may need training for each.
        """
        compares_own = bool(self.bots) and self.settings > 1 and self.effort is None
        return not (self.is_quick or compares_own)
