"""Gathers the measures that come from `standings()`: leads, momentum, and how games end."""

from dataclasses import dataclass

import numpy as np

from oddsmith.engines.bots.games import Games
from oddsmith.studies.playtest.decided import Decided, decided_claims, decided_of
from oddsmith.studies.playtest.evidence import Claim
from oddsmith.studies.playtest.foresight import Foresight, foresight_claims, foresight_of
from oddsmith.studies.playtest.leads import (
    Leads,
    Waiting,
    leads_of,
    scores_are_reversed,
    waiting_claims,
    waiting_of,
)
from oddsmith.studies.playtest.momentum import Momentum, momentum_claims, momentum_of
from oddsmith.studies.playtest.outcomes import Contest
from oddsmith.studies.playtest.rounds import rounds_of


@dataclass(frozen=True)
class Dynamics:
    """Each part is None where the game does not have it, or too few games show it."""

    leads: Leads | None = None
    momentum: Momentum | None = None
    decided: Decided | None = None
    foresight: Foresight | None = None
    waiting: Waiting | None = None
    scores_reversed: bool = False

    def claims(self) -> list[Claim]:
        return [
            *momentum_claims(self.momentum, self.leads.fair if self.leads else 1.0),
            *decided_claims(self.decided),
            *foresight_claims(self.foresight),
            *waiting_claims(self.waiting),
        ]


def dynamics_of(games: Games, contest: Contest, rng: np.random.Generator) -> Dynamics:
    """Measures of the lead are left out where there is no opponent, or the scores run backwards."""
    if (rounds := rounds_of(games, contest)) is None:
        return Dynamics()
    foresight, waiting = foresight_of(rounds), waiting_of(rounds)
    if contest.is_shared:
        decided = None if contest.has_payoffs else decided_of(rounds, rng)
        return Dynamics(decided=decided, foresight=foresight, waiting=waiting)
    if scores_are_reversed(rounds):
        return Dynamics(foresight=foresight, waiting=waiting, scores_reversed=True)
    if (leads := leads_of(rounds)) is None:
        return Dynamics(foresight=foresight, waiting=waiting)
    return Dynamics(leads, momentum_of(rounds, rng), decided_of(rounds, rng), foresight, waiting)
