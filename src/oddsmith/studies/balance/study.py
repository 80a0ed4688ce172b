"""A whole study of balance: the bots, each item's worth, its fair cost, and the patch's check."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.contract import BotKind
from oddsmith.engines.arrays import Flags, Floats
from oddsmith.engines.bots.lineup import with_bots
from oddsmith.engines.bots.policies import LearnedPolicy
from oddsmith.engines.bots.settings import BUILT_IN
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import NeedsNativeCode
from oddsmith.notes import Note
from oddsmith.progress import Interrupted
from oddsmith.studies.balance import peers
from oddsmith.studies.balance.items import Items
from oddsmith.studies.balance.pairs import PairedGames, PlayContext
from oddsmith.studies.balance.peers import Judgement, Synergy, Verdict
from oddsmith.studies.balance.pricing import Columns, Prices, Pricing
from oddsmith.studies.balance.worths import Evidence, Measurement, in_rounds
from oddsmith.studies.variants import reloaded

# At an effort of 1: the nominal seconds for each item, and the samples after which it gets no more.
_SECONDS_AN_ITEM, _FEWEST_ITEMS, _MOST_SAMPLES = 1.8, 30, 32_000
_USUAL_TRAINING, _LEAST_TRAINING = BUILT_IN["learned"]["budget"].default, 100_000
_ADAPTING, _RETRAINING = 0.08, 0.25  # Shares of the first training, for a version and the patch.
_CHECKING_WORK, _SKILL_WORK, _MOST_SKILL_GAMES = 0.5, 0.02, 4000
_SHARP = 0.02  # An outlier is measured to this share of the payoffs' spread.


class Skill(NamedTuple):
    """A seat's mean payoff against random players, and what a random player gets there."""

    payoff: float
    error: float
    at_random: float
    has_rivals: bool


class Measured(NamedTuple):
    evidence: Evidence
    judgement: Judgement
    costs: Floats | None


@dataclass
class BalanceData:
    items: Items
    first: Measured
    engine: str
    bots: list[str]
    notes: list[Note]
    skill: Skill | None = None
    synergies: list[Synergy] = field(default_factory=list)
    prices: Prices | None = None
    patched: Measured | None = None


class BalanceStudy:
    """`given` names the parameters that the user set."""

    def __init__(
        self,
        job: Job,
        items: Items,
        context: PlayContext,
        given: Collection[str],
        has_usual_bots: bool,
    ) -> None:
        self._has_usual_bots = has_usual_bots
        self._job, self._items, self._context, self._given = job, items, context, given

    def run(
        self, effort: float, checks_patch: bool, on_verdicts: Callable[[BalanceData], None]
    ) -> BalanceData:
        """After Ctrl-C, raises `Interrupted` with what there is, if that is anything."""
        self._effort, self._context.next_trial = effort, 0
        self._seconds = effort * _SECONDS_AN_ITEM * max(len(self._items), _FEWEST_ITEMS)
        self._training = int(max(_USUAL_TRAINING * min(effort, 1), _LEAST_TRAINING))
        games = self._first_version()
        self._policy: LearnedPolicy | None = games.train()
        measurement, costs = Measurement(games, in_full=True), self._items.costs

        def so_far() -> BalanceData:
            evidence = measurement.evidence
            first = Measured(evidence, peers.judged(evidence, costs), costs)
            found = BalanceData(
                self._items,
                first,
                "native" if games.is_native else "python",
                [each.name for each in self._job.model.bots],
                games.notes,
            )
            found.synergies = peers.synergies(evidence, first.judgement.tolerance)
            return found

        try:
            self._measure(measurement, costs, 1.0)
        except KeyboardInterrupt:
            raise (
                Interrupted(so_far) if measurement.evidence.games else KeyboardInterrupt
            ) from None
        found = so_far()
        on_verdicts(found)
        try:
            found.skill = self._skill(games)
            if self._items.table and costs is not None:
                self._price(found, checks_patch)
        except KeyboardInterrupt:
            raise Interrupted(lambda: found) from None
        return found

    def _first_version(self) -> PairedGames:
        """`learned` cannot play a game that does not compile."""
        try:
            return PairedGames(self._job, self._items, self._context, (self._training,))
        except NeedsNativeCode:
            if not self._has_usual_bots:
                raise
        self._job = replace(self._job, model=with_bots(self._job.model, "random"))
        return PairedGames(self._job, self._items, self._context)

    def _measure(self, measurement: Measurement, costs: Floats | None, work: float) -> None:
        def doubtful() -> Flags:
            evidence = measurement.evidence
            judgement, is_blurred = (
                peers.judged(evidence, costs),
                evidence.errors > _SHARP * evidence.spread,
            )
            if judgement.dominant is not None:
                return is_blurred
            return judgement.having(Verdict.UNKNOWN) | (judgement.is_outlier & is_blurred)

        in_rounds(measurement, work * self._seconds, self._effort * _MOST_SAMPLES, doubtful)

    def _skill(self, games: PairedGames) -> Skill | None:
        if all(each.kind is BotKind.RANDOM for each in self._job.model.bots):
            return None
        count = _SKILL_WORK * self._seconds / games.seconds_a_game()
        count, seats = int(np.clip(count, 100, _MOST_SKILL_GAMES)) // games.seats + 1, games.seats
        is_shared = bool(games.pilot.payoffs.std(axis=1).max() == 0)  # The seats play together.
        payoffs = np.concatenate(
            [
                games.fresh(count, games.seated(*names)).payoffs[:, seat]
                for seat in range(seats)
                for names in [["" if it == seat or is_shared else "random" for it in range(seats)]]
            ]
        )
        at_random = games.fresh(count * seats, games.seated("random")).payoffs.mean()
        return Skill(
            float(payoffs.mean()),
            float(payoffs.std() / len(payoffs) ** 0.5),
            float(at_random),
            not is_shared,
        )

    def _price(self, found: BalanceData, checks_patch: bool) -> None:
        def trying(columns: Columns, shares: Sequence[tuple[Flags, float]]) -> Evidence:
            measurement = Measurement(self._version(columns, _ADAPTING), in_full=False)
            for wanted, work in shares:
                measurement.play(work * self._seconds, wanted, self._effort * _MOST_SAMPLES / 4)
            return measurement.evidence

        pricing = Pricing(self._items, found.first.evidence, found.first.judgement, self._job.seed)
        found.prices = pricing.prices
        pricing.run(trying)
        if checks_patch and found.prices.patch:
            columns = {name: each.copy() for name, each in self._items.columns.items()}
            for change in found.prices.patch:
                columns[change.column][change.item] = change.new
            costs = replace(self._items, columns=columns).costs
            measurement = Measurement(self._version(columns, _RETRAINING), in_full=True)
            self._measure(measurement, costs, _CHECKING_WORK)
            evidence = measurement.evidence
            found.patched = Measured(evidence, peers.judged(evidence, costs), costs)

    def _version(self, columns: Columns, training: float) -> PairedGames:
        """The game with other cells in its table, and bots that have gone on to learn it."""
        changes = {
            self._items.cell(item, name): int(value) if value.is_integer() else value
            for name, values in columns.items()
            for item in np.flatnonzero(values != self._items.columns[name]).tolist()
            for value in [float(values[item])]
        }
        budget = int(max(training * self._training, _LEAST_TRAINING))
        job = reloaded(self._job, changes, self._given)
        games = PairedGames(job, self._items, self._context, (budget, self._policy))
        games.train()
        return games
