"""What the parts of one playtest share: its runner, its budget and its notes."""

import numpy as np

from oddsmith.engines.bots.games import Games
from oddsmith.engines.sample.cost import round_count
from oddsmith.notes import Note, warning
from oddsmith.studies.playtest.budget import (
    MAIN_STEPS,
    BudgetedRunner,
    Lineup,
)
from oddsmith.studies.playtest.evidence import MIN_GAMES
from oddsmith.studies.playtest.plan import PlaytestPlan

USUAL_GAMES, _FEWEST_GAMES = 20_000, 50
_MOST_DETAILED, _DETAILED_STEPS = 4000, 2_000_000  # They are held in memory, move by move.
SIDE_STEPS = 25_000_000


class StudyContext:
    def __init__(self, runner: BudgetedRunner, plan: PlaytestPlan) -> None:
        self.runner, self.plan = runner, plan
        self.rng = np.random.default_rng(runner.job.seed % 2**64)
        self.steps = 0.0 if plan.is_quick else plan.work * SIDE_STEPS  # For each side study.
        self.notes: list[Note] = []

    def main_count(self, lineup: Lineup) -> int:
        return self.plan.games or self.affordable(lineup, MAIN_STEPS)

    def affordable(self, lineup: Lineup, steps: float) -> int:
        """The games that `steps` pays for at the usual effort, scaled to this one."""
        most = min(self.plan.effort or 1, 100) * USUAL_GAMES
        return round_count(self.plan.work * steps / self.runner.cost(lineup), _FEWEST_GAMES, most)

    def detailed_count(self, like: Games) -> int:
        return round_count(_DETAILED_STEPS / self.runner.size(like), MIN_GAMES, _MOST_DETAILED)

    def warn_of_failure(self, fact: str) -> None:
        """A side study that fails leaves a gap in the report, and does not stop it."""
        self.notes.append(warning("evidence_failed", fact))
