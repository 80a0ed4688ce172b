"""The functions of `numpy.random`, drawing from the trial's stream.

Like `chance`, both engines run this file. A call that it cannot serve goes to NumPy itself, in
CPython, and so does one with bad arguments, so that the error is NumPy's own.
"""

import math
import random as random_module
from collections.abc import Callable
from operator import index
from typing import Any, NoReturn

import numpy as np

from oddsmith.rules import chance
from oddsmith.rules.stream import below

# Past these, NumPy is faster than CPython is here, and no slower than machine code.
_MOST_DRAWS = 10_000
_LARGEST_MEAN = 1_000_000
_ROUNDING = 1.4e-8  # How far from 1 the chances may add up to.
_ARRAYS = (list, tuple, range, np.ndarray)


def leave_model_to_numpy(construct: str, remedy: str) -> NoReturn:
    raise NotImplementedError(construct)


def leave_trial_to_numpy(construct: str) -> NoReturn:
    raise NotImplementedError(construct)


def converted_like(population: Any, drawn: list[Any]) -> Any:
    """Items of a sequence that is not empty, with the dtype that all its items would have."""
    return np.array(drawn, np.asarray(population).dtype)


def each_of(count: int, draw: Callable[..., Any], *parameters: Any) -> Any:
    return [draw(*parameters) for _ in range(count)]


def check_flat(population: Any) -> None:
    if not isinstance(population, _ARRAYS) or np.ndim(population) != 1:
        raise NotImplementedError


def _count(size: Any) -> int:
    if isinstance(size, list):
        leave_model_to_numpy("a size that is a list", "make it a tuple")
    count = 1
    for length in size if isinstance(size, tuple) else (size,):
        count *= index(length)
        if length < 0:
            raise ValueError
    if count > _MOST_DRAWS:
        leave_trial_to_numpy("a very large NumPy array")
    return count


def _shaped(flat: Any, size: Any) -> Any:
    return flat.reshape(size) if isinstance(size, tuple) and len(size) != 1 else flat


def _drawn(draw: Callable[..., Any], size: Any, dtype: type, *parameters: Any) -> Any:
    """One draw, or an array of them. Each of the parameters is a number, or one for each draw."""
    lengths: tuple[int, ...] = ()
    for each in parameters:
        if isinstance(each, _ARRAYS):
            check_flat(each)
            lengths = (*lengths, len(each))
    if len(lengths) == 0:
        if size is None:
            return draw(*parameters)
        return _shaped(np.array(each_of(_count(size), draw, *parameters), dtype), size)
    count = _count(max(lengths) if size is None else size)
    width = size[-1] if isinstance(size, tuple) and len(size) else count
    if any(length != width for length in lengths):
        leave_trial_to_numpy("parameters of different lengths")
    drawn = [draw(*_at(parameters, place % width)) for place in range(count)]
    return _shaped(np.array(drawn, dtype), size)


def _at(parameters: tuple[Any, ...], place: int) -> tuple[Any, ...]:
    found: tuple[Any, ...] = ()
    for each in parameters:
        found = (*found, each[place] if isinstance(each, _ARRAYS) else each)
    return found


def _whole(low: Any, high: Any, extra: int) -> int:
    count = int(high) - int(low) + extra
    if count <= 0:
        raise ValueError
    return int(low) + below(count)


def _wholes(low: Any, high: Any, size: Any, dtype: Any, extra: int) -> Any:
    if dtype is not int and dtype is not np.int64:
        leave_model_to_numpy("drawing integers of this dtype", "leave the dtype out")
    start, stop = 0 if high is None else low, low if high is None else high
    found = _drawn(_whole, size, int, start, stop, extra)
    return found if dtype is int or isinstance(found, np.ndarray) else np.int64(found)


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
    return _wholes(low, high, size, dtype, 0)


def random_integers(low: Any, high: Any = None, size: Any = None) -> Any:
    return _wholes(1 if high is None else low, low if high is None else high, size, np.int64, 1)


def integers(
    low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
) -> Any:
    return _wholes(low, high, size, dtype, 1 if endpoint else 0)


def random(size: Any = None) -> Any:
    return _drawn(chance.random, size, float)


def rand(*shape: Any) -> Any:
    return random(shape if len(shape) else None)


def _uniform(low: Any, high: Any) -> float:
    return chance.uniform(float(low), float(high))


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    return _drawn(_uniform, size, float, low, high)


def _scale(scale: Any) -> float:
    if scale < 0:
        raise ValueError
    return float(scale)


def _normal(loc: Any, scale: Any) -> float:
    return chance.gauss(float(loc), _scale(scale))


def normal(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _drawn(_normal, size, float, loc, scale)


def standard_normal(size: Any = None) -> Any:
    return normal(size=size)


def randn(*shape: Any) -> Any:
    return standard_normal(shape if len(shape) else None)


def lognormal(mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    return _drawn(lambda mu, spread: math.exp(_normal(mu, spread)), size, float, mean, sigma)


def exponential(scale: Any = 1.0, size: Any = None) -> Any:
    return _drawn(lambda mean: _scale(mean) * chance.expovariate(), size, float, scale)


def _triangular(left: Any, mode: Any, right: Any) -> float:
    if not left <= mode <= right or left == right:
        raise ValueError
    return chance.triangular(float(left), float(right), float(mode))


def triangular(left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    return _drawn(_triangular, size, float, left, mode, right)


def _gamma(shape: Any, scale: Any) -> float:
    return _scale(scale) * chance.gammavariate(float(shape), 1.0) if shape != 0 else 0.0


def gamma(shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return _drawn(_gamma, size, float, shape, scale)


def beta(a: Any, b: Any, size: Any = None) -> Any:
    return _drawn(lambda x, y: chance.betavariate(float(x), float(y)), size, float, a, b)


def _binomial(n: Any, p: Any) -> int:
    if n > _LARGEST_MEAN:
        leave_trial_to_numpy("a draw with a mean this large")
    return chance.binomialvariate(int(n), float(p))


def binomial(n: Any, p: Any, size: Any = None) -> Any:
    return _drawn(_binomial, size, int, n, p)


def _poisson(lam: Any) -> int:
    mean = float(lam)
    if not mean >= 0:
        raise ValueError
    if mean > _LARGEST_MEAN:
        leave_trial_to_numpy("a draw with a mean this large")
    return chance.counted(mean, math.sqrt(mean), lambda count: mean / (count + 1))


def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    return _drawn(_poisson, size, int, lam)


def _geometric(p: Any) -> int:
    if not 0 < p <= 1:
        raise ValueError
    return chance.tries(float(p))


def geometric(p: Any, size: Any = None) -> Any:
    return _drawn(_geometric, size, int, p)


def _negative_binomial(n: Any, p: Any) -> int:
    if n != int(n) or n <= 0:
        leave_trial_to_numpy("a number of successes that is not whole and positive")
    failures = 0
    for _ in range(_count(int(n))):
        failures += _geometric(p) - 1
    return failures


def negative_binomial(n: Any, p: Any, size: Any = None) -> Any:
    return _drawn(_negative_binomial, size, int, n, p)


def _hypergeometric(ngood: Any, nbad: Any, nsample: Any) -> int:
    good, left = int(ngood), int(ngood) + int(nbad)
    if not (0 <= good <= left and 0 <= nsample <= left):
        raise ValueError
    for _ in range(_count(int(nsample))):
        good -= below(left) < good
        left -= 1
    return int(ngood) - good


def hypergeometric(ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
    return _drawn(_hypergeometric, size, int, ngood, nbad, nsample)


def multinomial(n: Any, pvals: Any) -> Any:
    """The last outcome takes whatever chance the others leave."""
    shares = [float(each) for each in pvals]
    if not (shares and all(0 <= each <= 1 for each in shares)):
        raise ValueError
    if (rest := 1.0 - math.fsum(shares[:-1])) < -1e-12:
        raise ValueError
    shares[-1] = max(0.0, rest)
    counts, totals = [0] * len(shares), _running(shares)
    for _ in range(_count(int(n))):
        counts[chance.weighted_row(totals)] += 1
    return np.array(counts, int)


def _running(shares: list[float]) -> list[float]:
    totals = shares.copy()
    for place in range(1, len(totals)):
        totals[place] += totals[place - 1]
    return totals


def _shares(p: Any, count: int) -> list[float]:
    shares = [float(p[place]) for place in range(len(p))]
    if len(shares) != count or not all(each >= 0 for each in shares):
        raise ValueError
    if not abs(_running(shares)[-1] - 1.0) <= _ROUNDING:
        raise ValueError
    return shares


def _chosen(population: Any, count: int, replace: bool, p: Any) -> Any:
    if p is None:
        if replace:
            return each_of(count, chance.choice, population)
        return chance.deal(population, count)
    shares = _shares(p, len(population))
    if replace:
        totals = _running(shares)
        return [population[chance.weighted_row(totals)] for _ in range(count)]
    if count > sum(each > 0 for each in shares):
        raise ValueError
    return [population[_taken(shares)] for _ in range(count)]


def _taken(shares: list[float]) -> int:
    place = chance.weighted(_running(shares))
    shares[place] = 0.0
    return place


def choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    is_count = isinstance(a, int | np.integer)
    population = range(a) if is_count else a
    check_flat(population)
    if len(population) == 0:
        if size is None or _count(size):
            raise ValueError
        leave_trial_to_numpy("choosing from nothing")
    if size is not None:
        drawn = _chosen(population, _count(size), replace, p)
        is_range = isinstance(population, range)
        return _shaped(np.array(drawn, int) if is_range else converted_like(a, drawn), size)
    if p is None:
        one = chance.choice(population)
    else:
        one = population[chance.weighted_row(_running(_shares(p, len(population))))]
    if isinstance(population, range):
        return one if is_count else np.int64(one)
    return converted_like(a, [one])[0]


class _Generator:
    """A class, so that a replay lists this under NumPy's name."""

    @staticmethod
    def choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        """Only a `Generator` also chooses among rows, such as the cards of a list of tuples."""
        if np.ndim(a) == 2:
            return np.asarray(a)[choice(len(a), size, replace, p)]
        return choice(a, size, replace, p)


def shuffle(x: Any) -> None:
    if isinstance(x, np.ndarray) and x.ndim > 1:
        x[:] = x[permutation(len(x))]
        return
    _count(len(x))
    random_module.shuffle(x)  # By way of the module, so that a referee hears of it.


def permutation(x: Any) -> Any:
    mixed = np.arange(x) if isinstance(x, int | np.integer) else np.array(x)
    shuffle(mixed)
    return mixed


# These take one word of the stream, and work as well on an array of words.
OF_ONE_WORD = (_whole, _uniform, chance.random, chance.choice)
_SHARED = (
    *(beta, binomial, choice, exponential, gamma, geometric, hypergeometric, lognormal),
    *(multinomial, normal, permutation, poisson, random, shuffle, standard_normal, triangular),
    *(negative_binomial, uniform),
)
# By name: the methods of a `Generator`, and those of a `RandomState` and of the module itself.
GENERATOR: dict[str, Any] = {each.__name__: each for each in (*_SHARED, integers)}
GENERATOR["choice"] = _Generator.choice
RANDOM_STATE: dict[str, Any] = {
    **{each.__name__: each for each in (*_SHARED, rand, randint, randn, random_integers)},
    "random_sample": random,
}
