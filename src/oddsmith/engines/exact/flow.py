"""The forward pass: expected visits from the start, and the chance that play never ends."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.runtime.snapshots import CHOOSING, DRAWING, FORKING, REQUESTING
from oddsmith.engines.arrays import Floats
from oddsmith.engines.exact.best_play import best_play
from oddsmith.engines.exact.chain import ROUNDING, MarkovChain
from oddsmith.engines.exact.graph import Graph


class Start(NamedTuple):
    """The share of plays that begin at each node, with its error."""

    shares: Floats
    errors: Floats | None = None
    unexplored: float = 0.0  # The chance that was lost in finding the shares.


class Flow:
    def __init__(
        self,
        graph: Graph,
        chain: MarkovChain,
        summary_error: float = 0.0,
        is_mixed: bool = False,
        start: Start | None = None,
    ) -> None:
        self.graph, self.chain, self._summary_error = graph, chain, summary_error
        self._is_mixed = is_mixed
        self.start = start or Start(chain.from_start())
        self.visits = chain.visits(self.start.shares)
        self.unexplored = math.fsum(self.visits[graph.unknown]) + self.start.unexplored
        self.never_ends = math.fsum(self.visits[chain.stuck > 0])

    @cached_property
    def slack(self) -> Floats:
        """How far the weights of each node's edges can be from the true chances, relatively."""
        by_role = np.zeros(256)
        by_role[[DRAWING, FORKING, CHOOSING]] = (
            ROUNDING,
            4 * ROUNDING,
            2 * ROUNDING * self._is_mixed,
        )
        by_role[REQUESTING] = 2 * ROUNDING + self._summary_error
        return by_role[self.graph.roles]

    @cached_property
    def errors(self) -> Floats:
        errors = self.chain.errors(self.start.shares, self.visits, self.slack)
        inherited = self.start.errors
        return errors if inherited is None else errors + 1.01 * self.chain.visits(inherited)

    @cached_property
    def ending(self) -> Floats | None:
        """For each node, the chance that play ends from there. None if it always does."""
        if not (self.never_ends or self.unexplored):
            return None
        payoffs = np.zeros(self.chain.size)
        payoffs[self.graph.terminals] = 1.0
        return best_play(self.chain, np.zeros(self.chain.size, np.uint8), payoffs, None).values
