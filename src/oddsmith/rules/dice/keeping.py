"""The distribution of the kept dice's sum, as in `4d6kh3`, without listing the throws.

The method is dynamic programming over order statistics. Faces are dealt out from one end. A state
is how many dice of each kind have no face yet, and holds the generating polynomial of the sum so
far. Once the dice left are all kept, or all dropped, their order no longer matters, and one power
finishes them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpz_poly

from oddsmith.rules.dice.odds import Lattice, Odds, add, certain, check_size, repeat, spend
from oddsmith.rules.dice.tree import ExactNumber, Keep, Mapper

DicePool: TypeAlias = list[tuple[int, Odds]]  # So many dice of each kind.


def kept_ranks(size: int, keeps: Sequence[Keep]) -> range:
    """The ranks of the dice that are kept, counted from the highest."""
    ranks = range(size)
    for keep in keeps:
        count = min(keep.count, len(ranks))
        staying = len(ranks) - count if keep.drops else count
        ranks = ranks[:staying] if keep.highest != keep.drops else ranks[len(ranks) - staying :]
    return ranks


def kept_sum(pool: DicePool, keeps: Sequence[Keep], score: Mapper) -> Odds:
    pool = [(count, die) for count, die in pool if count]
    size = sum(count for count, _ in pool)
    ranks = kept_ranks(size, keeps)
    if not ranks or not all(die.weights for _, die in pool):
        mass = math.prod(die.mass**count for count, die in pool)
        is_cut = any(die.is_cut for _, die in pool)
        return Odds({0: mass.numerator} if mass else {}, mass.denominator, is_cut)
    if len(ranks) == size:
        found = certain(0)
        for count, die in pool:
            found = add(found, repeat(die.map(score), count))
        return found
    upwards = range(size - ranks.stop, size - ranks.start)
    down, up = _Deal(pool, ranks, score), _Deal(pool, upwards, score)
    deal = min(down, up, key=_Deal.steps)
    spend(deal.steps())
    return deal.run(from_the_top=deal is down)


class _Deal:
    def __init__(self, pool: DicePool, ranks: range, score: Mapper) -> None:
        self.pool, self.ranks = pool, ranks
        self.size = sum(count for count, _ in pool)
        self.keeps_rest = ranks.stop == self.size
        # How many dice must be dealt before the rest share one fate.
        self.deciding = ranks.start if self.keeps_rest else ranks.stop
        scores = {value: score(value) for _, die in pool for value in die.weights}
        self.lattice, self.lowest = Lattice.under(scores.values()), min(scores.values())
        self.powers = {v: (each - self.lowest) // self.lattice.step for v, each in scores.items()}

    def steps(self) -> float:
        """An estimate of the work. Powers of polynomials cost far more than their shifts."""
        length = max(self.powers.values()) * len(self.ranks) + 1
        check_size(length)
        bits = sum(count * math.log2(die.total) for count, die in self.pool)
        states = min(
            math.prod(
                min(count + 1, self.deciding) if len(die.weights) > 1 else 2
                for count, die in self.pool
            ),
            math.comb(self.deciding - 1 + len(self.pool), len(self.pool)),
        )
        moves = sum(len(die.weights) * min(count + 1, self.deciding) for count, die in self.pool)
        words = length * (1 + bits / 64)
        return states * moves * (5 + words / (3 if self.keeps_rest else 400))

    def run(self, from_the_top: bool) -> Odds:
        faces = sorted(
            ((value, kind) for kind, (_, die) in enumerate(self.pool) for value in die.weights),
            reverse=from_the_top,
        )
        undealt = [fmpz_poly() for _ in self.pool]
        for value, kind in faces:
            undealt[kind] += self._term(value, kind)
        states = {tuple(count for count, _ in self.pool): fmpz_poly([1])}
        finished = fmpz_poly()
        for value, kind in faces:
            undealt[kind] -= self._term(value, kind)
            states, done = self._deal(states, value, kind, undealt)
            finished += done
        total = math.prod(die.total**count for count, die in self.pool)
        is_cut = any(die.is_cut for _, die in self.pool)
        return self.lattice.odds(finished, self.lowest * len(self.ranks), total, is_cut)

    def _term(self, value: ExactNumber, kind: int) -> fmpz_poly:
        """A face, as it counts on a die that comes after the deciding ones."""
        weight = fmpz_poly([self.pool[kind][1].weights[value]])
        return weight.left_shift(self.powers[value] * self.keeps_rest)

    def _kept(self, dealt: int, more: int) -> int:
        return max(0, min(dealt + more, self.ranks.stop) - max(dealt, self.ranks.start))

    def _deal(
        self,
        states: dict[tuple[int, ...], fmpz_poly],
        value: ExactNumber,
        kind: int,
        undealt: list[fmpz_poly],
    ) -> tuple[dict[tuple[int, ...], fmpz_poly], fmpz_poly]:
        """Let any number of one kind's dice show `value`."""
        weight, power = self.pool[kind][1].weights[value], self.powers[value]
        term, later = self._term(value, kind), undealt[kind]
        following: dict[tuple[int, ...], fmpz_poly] = defaultdict(fmpz_poly)
        finished = fmpz_poly()
        for waiting, sums in states.items():
            mine, dealt = waiting[kind], self.size - sum(waiting)
            needed = self.deciding - dealt
            too_few = range(min(needed, mine + 1))
            for showing in too_few:
                if showing == mine or not later.is_zero():
                    state = (*waiting[:kind], mine - showing, *waiting[kind + 1 :])
                    ways = math.comb(mine, showing) * weight**showing
                    moved = sums * ways if showing else sums
                    following[state] += moved.left_shift(power * self._kept(dealt, showing))
            if mine >= needed:
                enough = (term + later) ** mine
                for showing in too_few:
                    enough -= math.comb(mine, showing) * term**showing * later ** (mine - showing)
                enough = enough.right_shift(power * needed * self.keeps_rest)
                for other, count in enumerate(waiting):
                    if other != kind and count:
                        enough *= undealt[other] ** count
                finished += (sums * enough).left_shift(power * self._kept(dealt, needed))
        return following, finished
