"""Shares a search's simulations among the root's options, by sequential halving.

The options that are still in the running are each tried once a round. After an equal share of the
simulations the worse half drops out, until two are left. An option whose outcome is proved needs no
more trials, and the best of those that had dropped out takes its place.
"""

import math

from oddsmith.compiler.runtime.play import control, guide
from oddsmith.compiler.runtime.play.records import Record, at
from oddsmith.compiler.runtime.play.tree import Node
from oddsmith.compiler.runtime.primitives import outlined, raw
from oddsmith.compiler.runtime.raw import WordPtr, plus, stirred

_TRUST = 1.0  # How many payoffs a prior's logarithm counts for.
_GUIDED_TRUST = 3.0
_GAPS = 3  # The ratio of Shell's sort.


class Halving(Record):
    """The options follow: first those in the running, then the others, and last the proved."""

    root: Node
    left: int  # Simulations.
    unproved: int
    running: int
    turn: int  # Whose it is, in this round.
    rounds: int
    next_cut: int  # The round before which the field is halved.

    @property
    def order(self) -> WordPtr:
        return at(WordPtr, plus(self.address, Halving.WORDS))

    def start(self, root: Node, simulations: int, seed: int) -> None:
        self.root, self.left, self.unproved = root, simulations, root.count
        self.turn = self.rounds = place = 0
        while place < root.count:  # A shuffle, which breaks ties.
            other = raw("lshr", stirred(stirred(seed, place), 4), 2) % (place + 1)
            self.order[place] = self.order[other]
            self.order[other] = place
            place += 1
        self.running = root.count
        self._set_proved_aside()
        self._rank(self.unproved, 1.0)
        self.running = min(self.running, simulations)
        self._plan()

    def option(self) -> int:
        return self.order[self.turn]

    def advance(self, spread: float, ceiling: float) -> bool:
        """Count a simulation, and return whether the search is over."""
        self.left -= 1
        outcome = self.root.edge(self.option()).outcome
        if outcome and outcome.payoff_of(self.root.seat) >= ceiling:
            return True
        self.turn += 1
        if self.turn >= self.running:
            self.turn = 0
            self.rounds += 1
            self._set_proved_aside()
            if self.rounds >= self.next_cut and self.running > 2:
                self._rank(self.running, spread)
                self.running = (self.running + 1) // 2
                self._plan()
            return self.left < self.running or not self.unproved
        return self.left <= 0

    def winner(self, spread: float) -> int:
        """The best that is still running, unless a proved option is as good."""
        self._set_proved_aside()
        self._rank(self.running, spread)
        best, record, place = self.order[0], (-math.inf, 0.0), self.unproved
        if self.unproved:
            edge = self.root.edge(best)
            record = edge.total / edge.visits if edge.visits else self._usual(), -math.inf
        while place < self.root.count:
            edge = self.root.edge(self.order[place])
            # Of two sure results, the one that simulations met sooner, or later if it is a loss.
            merit = edge.outcome.payoff_of(self.root.seat), edge.total / max(edge.visits, 1)
            if merit > record:
                best, record = self.order[place], merit
            place += 1
        return best

    def _usual(self) -> float:
        return self.root.total / max(self.root.visits, 1)

    def _plan(self) -> None:
        cuts = max(1, (self.running - 1).bit_length())
        self.next_cut = self.rounds + max(1, self.left // (cuts * max(1, self.running)))

    @outlined
    def _set_proved_aside(self) -> None:
        kept = place = 0
        while place < self.unproved:
            option = self.order[place]
            if not self.root.edge(option).outcome:
                self.order[place] = self.order[kept]
                self.order[kept] = option
                kept += 1
            place += 1
        self.unproved, self.running = kept, min(self.running, kept)

    @outlined
    def _rank(self, count: int, spread: float) -> None:
        """Sort the first so many, best first, by Shell's method."""
        gap = count // _GAPS + 1
        while gap:
            place = gap
            while place < count:
                option, hole = self.order[place], place
                merit = self._merit(option, spread)
                while hole >= gap and self._merit(self.order[hole - gap], spread) < merit:
                    self.order[hole] = self.order[hole - gap]
                    hole -= gap
                self.order[hole] = option
                place += 1
            gap = gap // _GAPS + 1 if gap > 2 else gap - 1

    @outlined
    def _merit(self, option: int, spread: float) -> float:
        """Its mean payoff, which its prior sways less with each trial."""
        edge = self.root.edge(option)
        trust = _GUIDED_TRUST if guide.is_there() else _TRUST
        leaning = trust * spread * math.log(edge.prior * self.root.count)
        return (edge.total + self._usual() + leaning) / (edge.visits + 1)


WORDS = Halving.WORDS + control.MOST_OPTIONS
