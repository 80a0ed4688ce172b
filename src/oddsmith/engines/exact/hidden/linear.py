"""The linear programmes for a zero-sum equilibrium: in sequence form, and for matrix games.

The primal gives one side's realisation plan, and the dual gives the other's.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Flags, Words
from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.hidden.occupancy import AnyArray
from oddsmith.engines.exact.hidden.sequences import SequenceForm
from oddsmith.engines.exact.hidden.sides import Side

MOST_SECONDS = 120
_TOLERANCE = 1e-10  # The tightest that HiGHS takes.
_DUST = 1e-12


class Narrowed:
    """A side that keeps to the `allowed` options, of which each spot has at least one."""

    def __init__(self, side: Side, allowed: Flags) -> None:
        self.side, self.allowed = side, allowed
        self.is_live = side.along_paths(np.logical_and, allowed)
        is_free = self.is_live & (side.across_spots(np.add, allowed.astype(np.int64)) > 1)
        is_free[0] = True
        self._free = np.flatnonzero(is_free)
        self.size = len(self._free)
        # A spot's only option is as likely as its parent, so the two share an unknown.
        self.unknown_of = side.along_paths(np.maximum, is_free * (np.cumsum(is_free) - 1))

    def consistency(self) -> Any:
        """A row for each spot: its sequences less its parent, which the empty one lacks."""
        from scipy.sparse import coo_array

        spots, rows = np.unique(self.side.spot_of[self._free], return_inverse=True)
        parents = self.unknown_of[self.side.parents[spots[1:]]]
        rows = np.concatenate((rows, np.arange(1, len(spots))))
        columns = np.concatenate((np.arange(self.size), parents))
        signs = np.repeat([1.0, -1.0], [self.size, len(parents)])
        return coo_array((signs, (rows, columns)), (len(spots), self.size))

    def plan(self, unknowns: AnyArray) -> AnyArray:
        """One that adds up, without the specks that rounding leaves on options never played."""
        side, shares = self.side, np.zeros(self.side.size, np.longdouble)
        shares[self._free] = np.where(unknowns > _DUST, unknowns, 0.0)
        is_open = side.across_spots(np.add, shares) == 0
        return side.plan(np.where(is_open, side.best_options(self.allowed), shares))


def programmed(
    form: SequenceForm, sides: Sequence[Narrowed], payoffs: AnyArray, seconds: float
) -> list[AnyArray]:
    from scipy.sparse import coo_array

    ours, theirs = sides
    ends = np.flatnonzero(ours.is_live[form.sequences[0]] & theirs.is_live[form.sequences[1]])
    # Tolerances are absolute, so the entries are brought near 1.
    entries = (form.chances[ends] * payoffs[ends]).astype(np.float64)
    entries /= np.median(np.abs(entries[entries != 0])) if entries.any() else 1.0
    columns, rows = (side.unknown_of[each[ends]] for side, each in zip(sides, form.sequences))
    paid = coo_array((entries, (rows, columns)), (theirs.size, ours.size)).tocsr()
    found = _saddle(paid, ours.consistency(), theirs.consistency(), 1, seconds)
    return [side.plan(each) for side, each in zip(sides, found)]


def matrix_games(
    entries: tuple[Words, Words, AnyArray], shapes: tuple[Words, Words], seconds: float
) -> tuple[AnyArray, AnyArray, AnyArray]:
    """Their values, and the chances of their rows and columns, which are numbered throughout.

    `entries` are rows, columns and what they pay for the rows, game by game.
    """
    from scipy.sparse import coo_array

    (rows, columns, amounts), sizes = entries, shapes[0] * shapes[1]
    starts = np.cumsum(sizes) - sizes
    above = amounts - np.repeat(np.minimum.reduceat(amounts, starts), sizes)
    spans = np.repeat(np.maximum.reduceat(above, starts), sizes)
    paid = coo_array(((above / np.where(spans, spans, 1)).astype(np.float64), (columns, rows)))
    games = [np.repeat(np.arange(len(sizes)), counts) for counts in shapes]
    own, other = (coo_array((np.ones(len(of)), (of, np.arange(len(of))))) for of in games)
    rough = [each * (each > _DUST) for each in _saddle(paid, own, other, len(sizes), seconds)]
    ours, theirs = (each / np.bincount(of, each)[of] for of, each in zip(games, rough))
    return np.add.reduceat(amounts * ours[rows] * theirs[columns], starts), ours, theirs


def _saddle(
    paid: Any, own: Any, other: Any, roots: int, seconds: float
) -> tuple[AnyArray, AnyArray]:
    """Our plan is found beside a value for each of the other's spots. Their plan is the dual.

    The first `roots` rows of `own` and `other` add up to 1, and the rest to 0.
    """
    from scipy.optimize import linprog
    from scipy.sparse import coo_array, hstack

    size, spots = own.shape[1], other.shape[0]
    goal, totals = np.zeros(size + spots), np.zeros(own.shape[0])
    goal[size : size + roots], totals[:roots] = -1.0, 1.0
    found = linprog(
        goal,
        A_ub=hstack((-paid, other.T)),
        b_ub=np.zeros(other.shape[1]),
        A_eq=hstack((own, coo_array((own.shape[0], spots)))),
        b_eq=totals,
        bounds=np.repeat([[0, np.inf], [-np.inf, np.inf]], [size, spots], axis=0),
        method="highs-ds",
        options={
            "time_limit": max(seconds, 0.0),
            "primal_feasibility_tolerance": _TOLERANCE,
            "dual_feasibility_tolerance": _TOLERANCE,
        },
    )
    if found.status == 1:
        raise NoEquilibrium(
            f"The model is too large to solve: no equilibrium was found in {MOST_SECONDS} s."
        )
    if not found.success:
        raise NoEquilibrium(
            "No equilibrium was found, as the model's chances or payoffs differ too much in size."
        )
    return found.x[:size], -found.ineqlin.marginals
