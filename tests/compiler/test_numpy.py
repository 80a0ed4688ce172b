"""NumPy inside a trial: operations against NumPy itself, and draws against closed forms."""

import math
import random
import statistics
import time
from fractions import Fraction

import numpy as np
import pytest
from agreement import assert_engines_agree, python_outcomes
from pacing import slow_after, slow_among
from scipy import stats
from semantics import numpy_cases
from solving import solved

from oddsmith import choose, simulate
from oddsmith.compiler.contract import Unsupported

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RNG = np.random.default_rng(7)
CUBE = np.zeros((2, 2, 2))
NARROW = np.zeros(3, np.int8)
EVERY_RUN = (
    *("case_bools_do_not_add_up", "case_slices_are_views"),
    *("case_floats_are_summed_in_pairs", "case_loaded_arrays_share_and_start_afresh"),
    *("case_legacy_draws", "case_long_arrays_of_draws"),
)
CASES = [name for name in vars(numpy_cases) if name.startswith(("case_", "raises_"))]


@pytest.mark.usefixtures("either_optimiser")
@pytest.mark.parametrize("name", slow_after(len(EVERY_RUN), dict.fromkeys([*EVERY_RUN, *CASES])))
def test_engines_agree(name):
    case = getattr(numpy_cases, name)
    finished = [isinstance(each, list) for each in python_outcomes(case, trials=60)]
    assert finished == [name.startswith("case_")] * 60
    assert_engines_agree(case, trials=60)


REFUSED = {
    "3 dimensions": lambda: CUBE.sum(),
    "several dimensions": lambda: np.append(np.ones((2, 2)), 1),
    "array of int8": lambda: NARROW[0],
    "this dtype": lambda: np.zeros(3, np.uint8)[0],
    "numpy.linalg.norm": lambda: np.linalg.norm([3, 4]),
    "ndarray.partition": lambda: np.arange(3).partition(1),
    "Generator.dirichlet": lambda: RNG.dirichlet([1, 1])[0],
    "dot product of floats": lambda: np.ones(3) @ np.ones(3),
    "the text of an object": lambda: str(np.arange(3)),
    "using the time": lambda: isinstance(time.time(), float),
    "statistics.mean": lambda: statistics.mean(np.arange(4)),
    "the time for more than printing": lambda: 1 if time.time() - time.time() > 5 else 0,
}


@pytest.mark.parametrize("construct", REFUSED)
def test_what_cannot_be_matched_is_refused_and_runs_in_cpython(construct):
    model = REFUSED[construct]
    with pytest.raises(Unsupported, match=construct) as refusal:
        assert_engines_agree(model)
    assert refusal.value.place.line == model.__code__.co_firstlineno
    assert isinstance(python_outcomes(model, trials=1)[0], list)


def test_the_time_is_not_a_figure():
    with pytest.raises(Unsupported, match="the time for more than printing"):
        assert_engines_agree(lambda: {"seconds": round(time.perf_counter())})


@pytest.mark.usefixtures("quick_builds")
def test_an_array_is_read_afresh_for_each_run():
    prizes = np.array([1, 2])

    def model(bonus=np.zeros(1)):  # noqa: B008
        return prizes.sum() + bonus[0]

    assert simulate(model, trials=2, engine="native")["value"].mean == 3
    prizes[0] = 5
    assert simulate(model, {"bonus": np.ones(2)}, trials=2, engine="native")["value"].mean == 8


DISCRETE = {
    "binomial": (lambda: RNG.binomial(12, 0.3), stats.binom(12, 0.3)),
    "poisson": (lambda: np.random.poisson(3.5), stats.poisson(3.5)),
    "large binomial": (lambda: np.random.binomial(4000, 0.9), stats.binom(4000, 0.9)),
    "large poisson": (lambda: RNG.poisson(900), stats.poisson(900)),
    "geometric": (lambda: RNG.geometric(0.2), stats.geom(0.2)),
    "negative binomial": (lambda: RNG.negative_binomial(3, 0.4), stats.nbinom(3, 0.4)),
    "hypergeometric": (lambda: RNG.hypergeometric(17, 23, 7), stats.hypergeom(40, 17, 7)),
    "multinomial": (lambda: RNG.multinomial(6, [0.5, 0.3, 0.2])[2], stats.binom(6, 0.2)),
    "integers": (lambda: RNG.integers(2, 6, endpoint=True), stats.randint(2, 7)),
    "ceiling": (lambda: int(np.ceil(np.random.rand() * 8)), stats.randint(1, 9)),
    "thresholds": (lambda: (RNG.random(6) < 0.25).sum(), stats.binom(6, 0.25)),
    "pool of dice": (lambda: np.sum(RNG.integers(1, 7, 12) >= 5), stats.binom(12, 1 / 3)),
    "coins": (lambda: (RNG.choice(["H", "T"], 9, p=[0.7, 0.3]) == "T").sum(), stats.binom(9, 0.3)),
    "hand": (
        lambda: RNG.choice([1] * 17 + [0] * 23, 7, replace=False).sum(),
        stats.hypergeom(40, 17, 7),
    ),
    "top of a deck": (
        lambda: RNG.permutation(np.repeat([1, 0], [24, 36]))[:7].sum(),
        stats.hypergeom(60, 24, 7),
    ),
}
CONTINUOUS = {
    "normal": (lambda: RNG.normal(3, 2), stats.norm(3, 2)),
    "uniform": (lambda: np.random.uniform(2, 7), stats.uniform(2, 5)),
    "exponential": (lambda: RNG.exponential(4), stats.expon(scale=4)),
    "lognormal": (lambda: RNG.lognormal(1, 0.5), stats.lognorm(0.5, scale=math.e)),
    "triangular": (lambda: RNG.triangular(0, 1, 4), stats.triang(0.25, scale=4)),
    "gamma": (lambda: RNG.gamma(2.5, 2), stats.gamma(2.5, scale=2)),
    "beta": (lambda: RNG.beta(0.4, 3), stats.beta(0.4, 3)),
    "pareto": (lambda: random.paretovariate(3), stats.pareto(3)),
    "weibull": (lambda: random.weibullvariate(2, 1.5), stats.weibull_min(1.5, scale=2)),
}


@pytest.mark.parametrize(
    "name", slow_among(DISCRETE | CONTINUOUS, "large binomial", "large poisson")
)
def test_draws_have_their_distributions(name):
    model, truth = (DISCRETE | CONTINUOUS)[name]
    drawn = np.array([float(trial[0][3]) for trial in python_outcomes(model, trials=2000)])
    for cut in truth.ppf([0.05, 0.3, 0.5, 0.7, 0.95]):
        share = truth.cdf(cut)
        error = math.sqrt(share * (1 - share) / len(drawn))
        assert (drawn <= cut).mean() == pytest.approx(share, abs=4 * error)


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("name", slow_after(1, DISCRETE))
def test_discrete_draws_are_solved(name):
    model, truth = DISCRETE[name]
    metric = solved(model).metrics["value"]
    assert (metric.mean, metric.sd) == pytest.approx((truth.mean(), truth.std()), rel=1e-9)
    assert dict(metric.distribution)[truth.median()] == pytest.approx(truth.pmf(truth.median()))


def chest():
    rarity = np.random.choice([1, 5, 50], p=[0.8, 0.18, 0.02])
    dice = RNG.integers(1, 7, size=3)
    return rarity * (2 if np.all(dice == dice[0]) else 1) + np.sort(dice)[-1]


def two_prizes():
    """The second is the rare one: 1/2 * (1/8)/(1/2) + 3/8 * (1/8)/(5/8)."""
    return RNG.choice(3, 2, replace=False, p=[0.5, 0.375, 0.125])[1] == 2


def either_hits():
    """NumPy's bools add up to a bool, even while the draws are still intervals."""
    rolls = RNG.random(2)
    return int((rolls[0] < 0.5) + (random.random() < np.float64(0.5)))


def yahtzee():
    return np.bincount(RNG.integers(1, 7, 5)).max() == 5


def fair_share():
    return Fraction(random.randint(1, 4), 2) > 1 and random.random() < Fraction(1, 3)


SOLVED = {chest: "116/15", two_prizes: "1/5", either_hits: "3/4", yahtzee: "1/1296"}
SOLVED[fair_share] = "1/6"


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("model", slow_after(1, SOLVED))
def test_exact_fractions(model):
    assert solved(model, fractions=True).metrics["value"].fraction == SOLVED[model]


@pytest.mark.slow
@pytest.mark.parametrize("gives_sees", [False, True])
def test_a_player_knows_a_slice_and_not_the_rest(gives_sees):
    def seen():
        deck = RNG.permutation(3)
        return choose([0, 1, 2], sees=deck[:1]) == deck[1]

    def in_the_open():
        deck = RNG.permutation(3)
        hand = deck[:1]
        return choose([0, 1, 2]) == deck[1] and len(hand) == 1

    best = solved(seen if gives_sees else in_the_open, goal="value")
    assert best.metrics["value"].mean == pytest.approx(1 / 2)
