"""The functions of `random`, drawing from the trial's stream.

CPython runs this file and the compiler compiles it, so it keeps to the subset that compiles, and
both engines take the same draws. Everything is built on `below` and `unit`.
"""

import math
import sys
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from operator import index
from typing import Any, TypeVar

from oddsmith.rules.stream import below, unit

T = TypeVar("T")

# A weight written as `1 - a - b` can miss zero by rounding alone.
_ROUNDING = 1e-9
_NOTHING = 1e-14  # A share that only rounding keeps from zero.
_MOST_COINS = 32


def random() -> float:
    return unit()


def uniform(a: float, b: float) -> float:
    return a + (b - a) * unit()


def randint(a: int, b: int) -> int:
    count = index(b) - index(a) + 1
    if count <= 0:
        raise ValueError(f"empty range in randint({a}, {b})")
    return index(a) + below(count)


def randrange(start: int, stop: int | None = None, step: int = 1) -> int:
    if stop is None:
        if step != 1:
            raise TypeError("Missing a non-None stop argument")
        return randint(0, index(start) - 1)
    if step == 1:
        return randint(start, index(stop) - 1)
    return index(start) + index(step) * randint(0, len(range(start, stop, step)) - 1)


def getrandbits(k: int) -> int:
    return below(1 << index(k))


def choice(seq: Sequence[T]) -> T:
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[below(len(seq))]


def choices(
    population: Sequence[T],
    weights: Iterable[float] | None = None,
    *,
    cum_weights: Sequence[float] | None = None,
    k: int = 1,
) -> list[T]:
    if cum_weights is None:
        if weights is None:
            return [choice(population) for _ in range(k)]
        totals = [float(weight * 1.0) for weight in weights]
        for place in range(1, len(totals)):
            totals[place] += totals[place - 1]
    elif weights is None:
        totals = [float(total * 1.0) for total in cum_weights]
    else:
        raise TypeError("Cannot specify both weights and cumulative weights")
    if len(totals) != len(population):
        raise ValueError("The number of weights does not match the population")
    if not 0.0 < totals[-1] < math.inf:
        raise ValueError("Total of weights must be finite and greater than zero")
    previous = 0.0
    for total in totals:
        if total - previous < -_ROUNDING * totals[-1]:
            raise ValueError("Weights cannot be negative")
        previous = total
    return [population[weighted_row(totals)] for _ in range(k)]


def weighted(totals: list[float]) -> int:
    """An index, each as likely as its step in the running totals, by a branchless binary search."""
    point = unit() * totals[-1]
    first, count = 0, len(totals)
    while count > 1:
        half = count >> 1
        first += half * (totals[first + half - 1] <= point)
        count -= half
    return first


def weighted_row(totals: list[float]) -> int:
    """As `weighted`, and notes for branch coverage whether the table's rarest row has come up."""
    row = weighted(totals)
    if awaits_rarest_row():
        drawn, previous = totals[row] - (totals[row - 1] if row else 0.0), 0.0
        for total in totals:
            if _NOTHING * total < total - previous < drawn / 2:
                note_row(False)
                return row
            previous = total
        note_row(True)
    return row


def awaits_rarest_row() -> bool:
    """Native code puts its branch coverage in place of this and `note_row`."""
    return False


def note_row(is_rarest: bool) -> None:
    pass


def shuffle(x: MutableSequence[Any]) -> None:
    """Fisher and Yates's shuffle."""
    last = len(x) - 1
    while last > 0:
        other = below(last + 1)
        x[last], x[other] = x[other], x[last]
        last -= 1


def sample(population: Sequence[T], k: int, *, counts: Iterable[int] | None = None) -> list[T]:
    if not isinstance(population, Sequence):
        raise TypeError("Population must be a sequence. For dicts or sets, use sorted(d).")
    if counts is None:
        return deal(population, index(k))
    copies = list(counts)
    if len(copies) != len(population):
        raise ValueError("The number of counts does not match the population")
    return deal([item for item, count in zip(population, copies) for _ in range(count)], index(k))


def deal(population: Sequence[T], count: int) -> list[T]:
    """`count` items from different places, in random order.

    A few from many are drawn by rejection, and otherwise by a partial shuffle.
    """
    size = len(population)
    if not 0 <= count <= size:
        raise ValueError("Sample larger than population or is negative")
    if size > 64 + 8 * count:
        places: list[int] = []
        taken: set[int] = set()
        while len(places) < count:
            place = below(size)
            if place not in taken:
                taken.add(place)
                places.append(place)
        return [population[place] for place in places]
    pool = list(population)
    for place in range(count):
        other = place + below(size - place)
        pool[place], pool[other] = pool[other], pool[place]
    return pool[:count]


def gauss(mu: float = 0.0, sigma: float = 1.0) -> float:
    """Box and Muller's transform. The second value is dropped, so that no state is left over."""
    radius = math.sqrt(-2.0 * math.log(1.0 - unit()))
    return mu + sigma * radius * math.cos(math.tau * unit())


def expovariate(lambd: float = 1.0) -> float:
    return -math.log(1.0 - unit()) / lambd


def triangular(low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
    if high == low:
        return low
    peak = 0.5 if mode is None else (mode - low) / (high - low)
    point = unit()
    if point > peak:
        return high + (low - high) * math.sqrt((1.0 - point) * (1.0 - peak))
    return low + (high - low) * math.sqrt(point * peak)


def lognormvariate(mu: float, sigma: float) -> float:
    return math.exp(gauss(mu, sigma))


def paretovariate(alpha: float) -> float:
    return math.pow(1.0 - unit(), -1.0 / alpha)


def weibullvariate(alpha: float, beta: float) -> float:
    return alpha * math.pow(expovariate(), 1.0 / beta)


def gammavariate(alpha: float, beta: float) -> float:
    """Marsaglia and Tsang's method (2000)."""
    if not (0 < alpha < math.inf and beta > 0):
        raise ValueError("gammavariate: alpha and beta must be finite and > 0.0")
    scale = beta * math.pow(1.0 - unit(), 1.0 / alpha) if alpha < 1 else beta * 1.0
    peak = alpha + (alpha < 1) - 1 / 3
    while True:
        normal = gauss()
        root = 1.0 + normal / math.sqrt(9.0 * peak)
        if root > 0:
            cube = root * root * root
            if -expovariate() < normal * normal / 2 + peak * (1.0 - cube + math.log(cube)):
                return float(peak * cube * scale)


def betavariate(alpha: float, beta: float) -> float:
    share, rest = gammavariate(alpha, 1.0), gammavariate(beta, 1.0)
    # With tiny shapes both can underflow, and the draw is then as good as 0 or 1.
    return share / (share + rest) if share + rest else float(unit() * (alpha + beta) < alpha)


def binomialvariate(n: int = 1, p: float = 0.5) -> int:
    coins = index(n)
    if coins < 0 or not 0 <= p <= 1:
        raise ValueError("n must be non-negative, and p must be in the range 0.0 <= p <= 1.0")
    if coins <= _MOST_COINS:
        heads = 0
        for _ in range(coins):
            heads += bool(unit() < p)
        return heads
    rarer = float(min(p, 1 - p))
    mean, odds = coins * rarer, rarer / (1 - rarer)
    count = counted(mean, math.sqrt(mean * (1 - rarer)), lambda k: odds * (coins - k) / (k + 1))
    return count if p <= 0.5 else coins - count


def counted(mean: float, sd: float, ratio: Callable[[int], float]) -> int:
    """A count, where `ratio(k)` is the chance of k + 1 over that of k.

    The tails that are left out are too small for a float to tell from 0 beside 1.
    """
    first = max(0, math.floor(mean - 9 * sd))
    totals, weight = [1.0], ratio(first)
    while totals[-1] + weight > totals[-1]:
        totals.append(totals[-1] + weight)
        weight *= ratio(first + len(totals) - 1)
    return first + weighted(totals)


def tries(p: float) -> int:
    """The geometric distribution: how many tries it takes to succeed once."""
    return 1 + math.floor(expovariate() / -math.log1p(-p)) if p < 1 else 1


def randbelow(exclusive_upper_bound: int) -> int:
    """As in `secrets`."""
    if exclusive_upper_bound <= 0:
        raise ValueError("Upper bound must be positive.")
    return below(index(exclusive_upper_bound))


_SERVED = (
    *(betavariate, choice, choices, expovariate, gammavariate, gauss, getrandbits, lognormvariate),
    *(paretovariate, randint, random, randrange, sample, shuffle, triangular, uniform),
    *(weibullvariate, *[binomialvariate] * (sys.version_info >= (3, 12))),
)
# By their names in `random`. Its other functions run in CPython, on top of `random` above.
FUNCTIONS: dict[str, Any] = {each.__name__: each for each in _SERVED} | {"normalvariate": gauss}
