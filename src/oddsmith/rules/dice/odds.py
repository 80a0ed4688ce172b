"""Discrete distributions with whole-number weights, and arithmetic on them.

A sum of rolls is a convolution, done as a product of generating polynomials by FLINT. Work is
charged to a budget before it is begun, so a roll that is too large is refused at once.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import fmpz_poly

from oddsmith.rules.dice.tree import Combiner, ExactNumber, Mapper, Refusal, simplest

MOST_DICE, MOST_SIDES, MOST_VALUES = 10_000, 100_000, 250_000
LARGEST = 10**18
PRECISION = 100  # bits. What is not exact is rounded down to them, so it never overstates.
_MOST_EXACT_BITS = 2 * 10**8
_MOST_STEPS = 12_000_000  # A step is about one pass of a Python loop.
_steps_left: ContextVar[float] = ContextVar("steps_left")


@contextmanager
def limited_work() -> Iterator[None]:
    token = _steps_left.set(_MOST_STEPS)
    try:
        yield
    finally:
        _steps_left.reset(token)


def spend(steps: float) -> None:
    """Called before the work, so that too much of it is refused and never begun."""
    _steps_left.set(_steps_left.get() - steps)
    if _steps_left.get() < 0:
        raise Refusal("This is too much to work out. Use fewer dice, sides or explosions.")


def check_size(values: float) -> None:
    if values > MOST_VALUES:
        raise Refusal(
            f"This has more than {MOST_VALUES:,} possible results. Use fewer or smaller dice."
        )


@dataclass(frozen=True)
class Odds:
    """A value's chance is its weight over `total`. Part of a die has chances that sum below 1.

    If it `is_cut`, very rare values are missing, and `true_mean` is the mean with them, if known.
    """

    weights: dict[ExactNumber, int]
    total: int
    is_cut: bool = False
    true_mean: Fraction | None = None

    @classmethod
    def of(
        cls, pairs: Iterable[tuple[ExactNumber, int]], total: int, is_cut: bool = False
    ) -> "Odds":
        weights: dict[ExactNumber, int] = defaultdict(int)
        for value, weight in pairs:
            weights[value] += weight
        check_size(len(weights))
        return cls(dict(weights), total, is_cut)

    @property
    def mass(self) -> Fraction:
        return Fraction(sum(self.weights.values()), self.total)

    def moment(self, power: int) -> Fraction:
        """Over the values that are listed."""
        return Fraction(sum(v**power * weight for v, weight in self.weights.items()), self.total)

    @property
    def exact_mean(self) -> Fraction | None:
        return self.true_mean if self.is_cut else self.moment(1)

    def with_mean(self, mean: Fraction | None) -> "Odds":
        return replace(self, true_mean=mean)

    def map(self, function: Mapper) -> "Odds":
        spend(len(self.weights) * 2)
        pairs = ((simplest(function(value)), weight) for value, weight in self.weights.items())
        return Odds.of(pairs, self.total, self.is_cut)

    def where(self, test: Callable[[ExactNumber], bool]) -> "Odds":
        spend(len(self.weights) * 2)
        weights = {value: weight for value, weight in self.weights.items() if test(value)}
        return Odds(weights, self.total, self.is_cut)

    def cut(self) -> "Odds":
        """Round the weights down to `PRECISION` bits, which drops the rarest values."""
        rounded = ((v, (weight << PRECISION) // self.total) for v, weight in self.weights.items())
        return Odds({v: weight for v, weight in rounded if weight}, 1 << PRECISION, is_cut=True)

    def settled(self) -> "Odds":
        return self.cut() if self.is_cut else self


def certain(value: ExactNumber) -> Odds:
    return Odds({value: 1}, 1)


@dataclass(frozen=True)
class Lattice:
    """Values as the powers of a polynomial: power i stands for some lowest value + i * step."""

    step: ExactNumber

    @classmethod
    def under(cls, *value_sets: Iterable[ExactNumber]) -> "Lattice":
        """The coarsest lattice on which each of these sets of values lies."""
        gaps: list[ExactNumber] = []
        for values in map(list, value_sets):
            gaps += [value - values[0] for value in values]
        above = math.gcd(*(gap.numerator for gap in gaps)) or 1
        return cls(simplest(Fraction(above, math.lcm(*(gap.denominator for gap in gaps)))))

    def span(self, odds: Odds) -> int:
        return (max(odds.weights) - min(odds.weights)) // self.step

    def polynomial(self, odds: Odds) -> fmpz_poly:
        low, weights = min(odds.weights), [0] * (self.span(odds) + 1)
        for value, weight in odds.weights.items():
            weights[(value - low) // self.step] = weight
        return fmpz_poly(weights)

    def odds(self, polynomial: fmpz_poly, low: ExactNumber, total: int, is_cut: bool) -> Odds:
        weights = {
            simplest(low + place * self.step): weight
            for place, weight in enumerate(map(int, polynomial.coeffs()))
            if weight
        }
        found = Odds(weights, total, is_cut).settled()
        check_size(len(found.weights))
        return found


def _spend_on_product(length: int, bits: int) -> None:
    spend(length * (4 + bits / 200))


def combine(left: Odds, right: Odds, function: Combiner) -> Odds:
    """Pair by pair, for whatever has no faster way."""
    total = left.total * right.total
    are_whole = all(type(value) is int for each in (left, right) for value in each.weights)
    spend(len(left.weights) * len(right.weights) * ((2 if are_whole else 25) + _words(total) / 4))
    pairs = (
        (simplest(function(x, y)), x_weight * y_weight)
        for x, x_weight in left.weights.items()
        for y, y_weight in right.weights.items()
    )
    return Odds.of(pairs, total, left.is_cut or right.is_cut).settled()


def _words(number: int) -> int:
    return number.bit_length() // 64


def add(left: Odds, right: Odds) -> Odds:
    total, is_cut = left.total * right.total, left.is_cut or right.is_cut
    if not left.weights or not right.weights:
        return Odds({}, total, is_cut)
    lattice = Lattice.under(left.weights, right.weights)
    length = lattice.span(left) + lattice.span(right) + 1
    if length >= len(left.weights) * len(right.weights):
        return combine(left, right, lambda x, y: x + y)
    _spend_on_product(length, total.bit_length())
    product = lattice.polynomial(left) * lattice.polynomial(right)
    return lattice.odds(product, min(left.weights) + min(right.weights), total, is_cut)


def repeat(die: Odds, count: int) -> Odds:
    """The sum of `count` of them."""
    if count < 2:
        return die if count else certain(0)
    lattice = Lattice.under(die.weights)
    length, bits = lattice.span(die) * count + 1, math.ceil(math.log2(die.total) * count)
    is_dense = lattice.span(die) < 100 * len(die.weights)
    stays_exact = not die.is_cut and length * bits <= _MOST_EXACT_BITS
    if stays_exact and is_dense:
        check_size(length)
        _spend_on_product(length, bits)
        power = lattice.polynomial(die) ** count
        return lattice.odds(power, min(die.weights) * count, die.total**count, is_cut=False)
    if is_dense:  # What is cut reaches 11 standard deviations to each side.
        deviation = math.sqrt(count * abs(die.moment(2) - die.moment(1) ** 2)) / lattice.step
        check_size(min(length, 22 * deviation))
    doubled, found = die.cut() if is_dense else die, certain(0)
    for bit in range(count.bit_length()):
        doubled = add(doubled, doubled) if bit else doubled
        found = add(found, doubled) if count >> bit & 1 else found
    mean = die.exact_mean
    return found.with_mean(None if mean is None else mean * count)


def mixture(parts: Sequence[tuple[ExactNumber, Odds]], is_cut: bool = False) -> Odds:
    """Each part's chances, times its factor, all added up."""
    total = math.lcm(*(factor.denominator * part.total for factor, part in parts))
    spend(sum(len(part.weights) for _, part in parts) * (1 + _words(total) / 4))
    scales = [factor.numerator * total // (factor.denominator * p.total) for factor, p in parts]
    pairs = (
        (value, weight * scale)
        for scale, (_, part) in zip(scales, parts)
        for value, weight in part.weights.items()
    )
    return Odds.of(pairs, total, is_cut or any(part.is_cut for _, part in parts)).settled()
