"""Finds an equilibrium on the graph of a model with `sees`, and certifies it."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from oddsmith.compiler.backend.workspace import MEGABYTE
from oddsmith.compiler.contract import Place
from oddsmith.engines.arrays import Floats
from oddsmith.engines.exact.answers import Equilibrium, Question, Seats
from oddsmith.engines.exact.chain import ROUNDING
from oddsmith.engines.exact.explorer import Explorer
from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.graph import Graph
from oddsmith.engines.exact.hidden.forgetting import Forgetting
from oddsmith.engines.exact.hidden.mixes import mixes_of
from oddsmith.engines.exact.hidden.occupancy import AnyArray, Occupancy
from oddsmith.engines.exact.hidden.payoffs import Columns, payoffs_of, too_many_seats
from oddsmith.engines.exact.hidden.sequences import ONE, SequenceForm
from oddsmith.engines.exact.hidden.situations import Views, situations_of, total_worth
from oddsmith.engines.exact.hidden.stages import Stages
from oddsmith.engines.exact.hidden.widening import optimal_plans
from oddsmith.engines.exact.summarising import Summaries
from oddsmith.notes import Note

_BYTES_A_HISTORY, _HISTORIES_A_STATE = 200, 3
_FEW_SEQUENCES = 20_000  # Only the sequence form gives fractions, so up to here it goes first.
_CERTIFIED = 1e-9  # Of the goal's range.


@dataclass(frozen=True)
class Mixed:
    equilibrium: Equilibrium
    seats: Seats | None
    weights: Floats  # The graph's, with each option's chance.
    fractions: dict[int, list[Any]] | None  # The same exactly, by choice.
    error: float  # How far the goal's mean under these weights can be from the game's value.
    notes: list[Note]


class _Strategies(NamedTuple):
    mixes: AnyArray
    low: Any  # What side 0 is sure of.
    high: Any  # The most that side 1 gives away.
    slack: float
    notes: list[Note]
    exact: AnyArray | None = None  # The mixes as fractions.
    value: Any = None  # Side 0's, as a fraction.


def _is_certified(low: Any, high: Any, payoffs: AnyArray) -> bool:
    return bool(high - low <= _CERTIFIED * np.ptp(payoffs) + 8 * ROUNDING * abs(high))


class HiddenGame:
    """What has been explored so far. A game that cannot be solved is refused here, if it shows."""

    def __init__(self, explorer: Explorer, graph: Graph, question: Question) -> None:
        self._explorer, self._graph, self._question = explorer, graph, question
        occupancy = Occupancy(graph, question.seats == "together", self._place_of)
        if not question.seats and not np.isin(occupancy.seats, (0, 1)).all():
            raise too_many_seats()
        affordable = question.megabytes * MEGABYTE // _BYTES_A_HISTORY
        self.form = SequenceForm(
            occupancy, min(_HISTORIES_A_STATE * explorer.most_nodes, affordable)
        )
        self._views = Views(explorer, occupancy)
        self._too_large: NoEquilibrium | None = None
        try:
            self.form.unroll(occupancy.steps(), ONE)
        except NoEquilibrium as error:
            if not self.form.forgets:
                raise
            self._too_large = Forgetting(self._views, self.form).too_large(error)
            if len(graph.unknown):
                raise self._too_large from None

    @property
    def lost(self) -> float:
        """At least the chance of the plays that were not followed to their end."""
        return 0.0 if self._too_large else self.form.lost

    def _place_of(self, node: int) -> Place | None:
        pause = self._explorer.machine.model.pauses.get(int(self._graph.details[node]) & 0xFFFFFFFF)
        return pause.instruction.place if pause else None

    def solve(self, columns: Columns, summaries: Summaries) -> Mixed:
        aim = payoffs_of(self._question, self._explorer.machine, self._graph, columns)
        payoffs, occupancy = aim.sign * aim.values.astype(np.longdouble), self.form.occupancy
        best = self._strategies(payoffs, summaries)
        gap, notes = float(best.high - best.low), self._notes() + best.notes
        fraction = None if best.value is None else str(aim.sign * best.value)
        value = Fraction(fraction) if fraction else aim.sign * (best.low + best.high) / 2
        worth = None
        if not self.form.forgets:  # Else a player could not act on all that the values assume.
            worth = aim.sign * total_worth(self.form, best.mixes, payoffs[self.form.ends])
        found = Equilibrium(
            aim.goal,
            aim.sign > 0,
            float(value) + 0.0,
            fraction,
            0.0 if fraction else max(0.0, gap),
            situations_of(self._views, occupancy, best.mixes, worth),
        )
        error = abs(gap) + 2 * best.slack * float(np.abs(payoffs).max())
        fractions = None if best.exact is None else self._by_choice(best.exact)
        return Mixed(found, aim.seats, occupancy.weights_with(best.mixes), fractions, error, notes)

    def _strategies(self, payoffs: AnyArray, summaries: Summaries) -> _Strategies:
        """`payoffs` are side 0's, by node."""
        form, staged = self.form, None
        if form.forgets and not len(self._graph.unknown):
            staged = self._by_stages(payoffs, summaries)
        is_small = not self._too_large and sum(side.size for side in form.sides) <= _FEW_SEQUENCES
        if staged and not (self._question.fractions and is_small):
            return staged
        if self._too_large:
            raise self._too_large
        try:
            return self._by_sequences(payoffs[form.ends], summaries)
        except NoEquilibrium:
            if staged:
                return staged
            raise

    def _by_stages(self, payoffs: AnyArray, summaries: Summaries) -> _Strategies | None:
        stages = Stages(self.form.occupancy)
        mixes = stages.mixes(payoffs)
        low, high = stages.bounds(mixes, payoffs)
        if not _is_certified(low, high, payoffs[self._graph.terminals]):
            return None
        notes = [
            Note("no_fractions", "There are no fractions, because `sees` forgets.")
        ] * self._question.fractions
        slack = self._slack(stages.depth, len(self._graph.targets), summaries)
        return _Strategies(mixes, low, high, slack, notes)

    def _by_sequences(self, payoffs: AnyArray, summaries: Summaries) -> _Strategies:
        form, notes, exact, value = self.form, [], None, None
        optimal = optimal_plans(form, payoffs)
        mixes = self._certified(optimal, payoffs)
        if self._question.fractions:
            from oddsmith.engines.exact.hidden.exactly import exact_equilibrium
            from oddsmith.engines.exact.rationals import NoFraction

            try:
                exact, value = exact_equilibrium(form, optimal, payoffs, summaries.exact)
            except NoFraction as reason:
                notes.append(Note("no_fractions", f"There are no fractions, because {reason}."))
            else:
                mixes = exact.astype(np.float64).astype(np.longdouble)
        low, high = form.bounds(form.plans(mixes), payoffs)
        slack = self._slack(form.depth, len(form.ends), summaries) + 2 * form.lost
        return _Strategies(mixes, low, high, slack, notes, exact, value)

    def _certified(self, optimal: list[AnyArray], payoffs: AnyArray) -> AnyArray:
        """Where `sees` forgets, mixes that go by it alone must hold against a side that doesn't."""
        form = self.form
        for by_reach in (False, True):
            # Rounded, as these are the figures that are shown and followed.
            mixes = mixes_of(form, optimal, by_reach).astype(np.float64).astype(np.longdouble)
            if not form.forgets or _is_certified(*form.bounds(form.plans(mixes), payoffs), payoffs):
                return mixes
        raise Forgetting(self._views, form, optimal).refusal()

    def _slack(self, depth: int, terms: int, summaries: Summaries) -> float:
        """How far the chances of the ends can be from the true ones in all, whatever is played."""
        occupancy, a_step = self.form.occupancy, 8 * ROUNDING + summaries.error
        summing = float(np.finfo(np.longdouble).eps) * (terms + 8 * depth)
        loops = np.bincount(occupancy.chain.of[occupancy.looping]).max(initial=0)
        return depth * a_step * (1 + 2 * int(loops)) + summing

    def _by_choice(self, mixes: AnyArray) -> dict[int, list[Any]]:
        occupancy, choices, cells = self.form.occupancy, self._graph.choices, mixes.tolist()
        by_view = [cells[start:stop] for start, stop in pairwise(occupancy.cells[1:].tolist())]
        views = occupancy.view_of[choices].tolist()
        return {node: by_view[view] for node, view in zip(choices.tolist(), views)}

    def _notes(self) -> list[Note]:
        notes = [
            Note(
                "other_equilibria",
                "Only the goal's mean is settled. Other strategies may be just as good, and "
                "give other figures for the other metrics.",
            )
        ]
        return notes + (Forgetting(self._views, self.form).notes() if self.form.forgets else [])
