"""The standings of finished games as flat arrays, by side, with the leader of each round."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsmith.engines.arrays import Flags, Floats, Words
from oddsmith.engines.bots.games import Games
from oddsmith.studies.playtest.evidence import MIN_GAMES
from oddsmith.studies.playtest.outcomes import Contest

NOBODY = -1


@dataclass(frozen=True)
class Rounds:
    """A row for each round. Games are numbered afresh, and each has at least one row."""

    game: Words
    scores: Floats  # A column for each side. A team has the mean of its seats' scores.
    live: Flags  # Whether the side has a score and is not out.
    seats_out: Flags
    counts: Words  # Each game's rounds.
    winners: Flags  # A row for each game, and a column for each side.
    trials: Words  # Each game's own number.

    @cached_property
    def starts(self) -> Words:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def number(self) -> Words:
        """Each row's round, from 1."""
        return np.arange(len(self.game)) - self.starts[self.game] + 1

    @cached_property
    def margin(self) -> Floats:
        """The first side's lead over the second. It is infinite where only one side is left."""
        if self.scores.shape[1] < 2:
            return np.zeros(len(self.game))
        ranked = np.sort(np.where(self.live, self.scores, -np.inf), axis=1)
        ranked[~self.live.any(axis=1)] = 0.0
        gap: Floats = ranked[:, -1] - ranked[:, -2]
        return gap

    @cached_property
    def leader(self) -> Words:
        first = np.where(self.live, self.scores, -np.inf).argmax(axis=1)
        return np.where(self.margin > 0, first, NOBODY)

    @cached_property
    def leader_wins(self) -> Flags:
        found: Flags = self.winners[self.game, self.leader] & (self.leader != NOBODY)
        return found

    def rows_at(self, numbers: Words) -> Words:
        """The row of one round in each game."""
        return self.starts + numbers - 1


def rounds_of(games: Games, contest: Contest) -> Rounds | None:
    """None if too few finished games have standings."""
    if (marked := games.standings) is None:
        return None
    kept = games.finished[marked.game]
    numbers, game, counts = np.unique(marked.game[kept], return_inverse=True, return_counts=True)
    if len(numbers) < MIN_GAMES:
        return None
    scores, out = marked.scores[kept], marked.out[kept]
    has_score = np.isfinite(scores)
    scores = np.where(has_score, scores, 0.0)
    sides = [list(side) for side in contest.sides]
    return Rounds(
        game,
        np.column_stack(
            [scores[:, side].sum(axis=1) / has_score[:, side].sum(axis=1).clip(1) for side in sides]
        ),
        np.column_stack([(has_score & ~out)[:, side].any(axis=1) for side in sides]),
        out,
        counts,
        games.winners[numbers][:, [side[0] for side in sides]],
        games.trials[numbers],
    )
