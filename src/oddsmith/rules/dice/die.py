"""The distribution of one die, with its rerolls and explosions.

An exploding die is a geometric series of throws. Its tail is cut where it is negligible, and its
mean is kept exact by the closed form.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count as counting

from oddsmith.rules.dice.keeping import DicePool
from oddsmith.rules.dice.odds import PRECISION, Odds, add, certain, check_size, mixture, spend
from oddsmith.rules.dice.tree import ExactNumber, Mapper, Modifiers, Refusal

_NEGLIGIBLE = Fraction(1, 2**90)


class Die:
    """A first throw, and the `later` ones that it sets off.

    Each is split into the faces that explode (`goes`) and those that do not (`stops`).
    """

    def __init__(self, faces: Sequence[int], modifiers: Modifiers) -> None:
        spend(len(faces) * (2 + len(modifiers.rerolls) + len(modifiers.explodes)))
        throw = _rerolled(Odds(dict(Counter(faces)), len(faces)), modifiers)
        self.explosion = modifiers.explosion
        self.most_explosions = modifiers.most_explosions
        exploding = _exploding(faces, throw, modifiers)
        self.goes = throw.where(exploding.__contains__)
        self.stops = throw.where(lambda value: value not in exploding)
        self.later_goes, self.later_stops = self.goes, self.stops
        if self.explosion == "once":
            self.later_goes, self.later_stops = Odds({}, 1), throw
        elif self.explosion == "penetrating":
            self.later_goes, self.later_stops = (
                part.map(lambda value: value - 1) for part in (self.goes, self.stops)
            )
        if self.explosion == "compounding" or not self.goes.weights:
            self.stops, self.explosion = self.total(lambda value: value), None
        if modifiers.clamps:
            self.goes, self.stops, self.later_goes, self.later_stops = self._parts(
                modifiers.clamped
            )

    def _parts(self, score: Mapper) -> list[Odds]:
        parts = self.goes, self.stops, self.later_goes, self.later_stops
        return [_scored(part, score) for part in parts]

    def total(self, score: Mapper) -> Odds:
        """The sum of `score` over all its throws."""
        if self.explosion is None or not self.goes.weights:
            return _scored(self.stops, score)
        goes, stops, later_goes, later_stops = self._parts(score)
        later = add(_any_number_of(later_goes), later_stops)
        later_mean = (later_goes.moment(1) + later_stops.moment(1)) / (1 - later_goes.mass)
        mean = goes.moment(1) + stops.moment(1) + goes.mass * later_mean
        return mixture([(1, stops), (1, add(goes, later))]).with_mean(mean)

    @property
    def is_endless(self) -> bool:
        """Whether there is no limit to the dice that it adds to a pool."""
        return self.explosion in ("extra dice", "penetrating") and self.most_explosions is None

    def pools(self, count: int) -> Iterator[tuple[int, DicePool]]:
        """The dice on the table after throwing `count`, and in how many ways each comes about."""
        if self.explosion is None or not count:
            yield 1, [(count, self.stops)]
        elif self.most_explosions is not None:
            yield from self._limited_pools(count, self.most_explosions)
        elif self.explosion == "extra dice":
            for extra, ways in _extra_throws(count, self.goes.mass):
                yield ways, [(count, self.stops), (extra, self.goes)]
        else:
            for going in range(count + 1):
                first = [(count - going, self.stops), (going, self.goes), (going, self.later_stops)]
                for extra, ways in _extra_throws(going, self.later_goes.mass):
                    yield math.comb(count, going) * ways, [*first, (extra, self.later_goes)]

    def _limited_pools(self, count: int, most: int) -> Iterator[tuple[int, DicePool]]:
        """Either every die stops short of the limit, or those thrown after it show any face."""
        spend(500 * (count + most))
        any_face = mixture([(1, self.stops), (1, self.goes)])
        for extra in range(most):
            yield math.comb(count + extra - 1, extra), [(count, self.stops), (extra, self.goes)]
        for stopped in range(count if most else 1):
            ways = math.comb(stopped + most - 1, stopped) if most else 1
            yield ways, [(stopped, self.stops), (most, self.goes), (count - stopped, any_face)]


def _scored(part: Odds, score: Mapper) -> Odds:
    scored = part.map(score)
    return part if scored.weights == part.weights else scored


def _rerolled(plain: Odds, modifiers: Modifiers) -> Odds:
    if not modifiers.rerolls:
        return plain
    lowest = min(plain.weights)
    stays = plain.where(lambda value: not any(p.holds(value, lowest) for p in modifiers.rerolls))
    if modifiers.rerolls_once:
        return mixture([(1, stays), (1 - stays.mass, plain)])
    if not stays.weights:
        raise Refusal(
            "Every face is rerolled, so this roll would never end. To reroll once, write ro.",
            modifiers.rerolls[-1].at,
        )
    return Odds(stays.weights, sum(stays.weights.values()))


def _exploding(faces: Sequence[int], throw: Odds, modifiers: Modifiers) -> set[ExactNumber]:
    found: set[ExactNumber] = set()
    highest = max(faces)
    for point in modifiers.explodes:
        if not (matching := {face for face in faces if point.holds(face, highest)}):
            raise Refusal(
                "No face of this die explodes on that. To multiply, write as in d6*10. To count "
                "dice, write as in {5d6!!}>=8. To compare the total, write as in (2d6!) >= 8.",
                point.at,
            )
        found |= matching
        if modifiers.explosion != "once" and found >= throw.weights.keys():
            raise Refusal(
                "Every face explodes, so this roll would never end. Leave a face that does not.",
                point.at,
            )
    return found


def _any_number_of(goes: Odds) -> Odds:
    """1 + g + g² + …, as (1 + g)(1 + g²)(1 + g⁴)…, until rounding leaves nothing to add."""
    found = certain(0)
    if goes.weights:
        longest_run = PRECISION / -math.log2(goes.mass)
        reach = longest_run * abs(goes.moment(1) / goes.mass)
        check_size(reach if len(goes.weights) > 1 else longest_run)
    while goes.weights:
        found = mixture([(1, found), (1, add(found, goes))], is_cut=True)
        goes = add(goes, goes).cut()
    return found


def _extra_throws(chains: int, chance: Fraction) -> Iterator[tuple[int, int]]:
    """The negative binomial: how many throws explode before `chains` of them have stopped."""
    left, each_way = Fraction(1), (1 - chance) ** chains
    for extra in counting():
        spend(100 + each_way.denominator.bit_length())
        ways = math.comb(chains + extra - 1, extra) if chains else 1
        yield extra, ways
        left, each_way = left - ways * each_way, each_way * chance
        if left < _NEGLIGIBLE:
            return
