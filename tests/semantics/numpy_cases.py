"""NumPy inside a trial. In CPython these run on NumPy itself."""

import bisect
import copy
import math
import random
from collections import Counter
from enum import Enum, IntEnum
from random import randint

import numpy as np

PAYOUTS = np.array([0, 1, 5, 50])
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4])
SUITS = np.array(["clubs", "hearts", "spades"])
BOARD = np.arange(10)
HOME_STRETCH = BOARD[6:]
ROW = np.arange(12).reshape(3, 4)[1]
CHANGES = np.array([[0.9, 0.1], [0.5, 0.5]])
FIRST_CHANGES = CHANGES[0]
PRICES = {key: int(key) * 2 for key in np.arange(12)}
LIMIT, RATE = np.int64(4), np.float64(0.25)


class Weather(Enum):
    SUN = "sun"
    RAIN = "rain"


class Tier(IntEnum):
    LOW = 1
    HIGH = 2


def dice(n=5):
    return np.array([randint(1, 6) for _ in range(n)], int)


def reals(n=5):
    return np.array([random.uniform(-9, 9) for _ in range(n)], float)


def shown(*values):
    """As text, which also tells NumPy's types from Python's."""
    return " ".join([repr(each) for each in values])


def case_scalar_arithmetic():
    i, f, k = np.int64(randint(-3, 3)), np.float64(randint(-4, 4) / 2), randint(-2, 2)
    return [
        shown(i + k, k - i, i * f, i / k, i // k, i % k, f // k, f % k, k / f, -i, abs(f), ~i),
        shown(i**2, 2 ** abs(i), f**2, i << 2, i & 6, divmod(i, 2), i + Tier.HIGH, 0.5 + i),
    ]


def case_bools_do_not_add_up():
    a, b = dice(2) > 3
    return shown(a + b, a * b, a + 1, a + True, ~a, a & b, a ^ b, a is True, a == b, sum([a, b]))


def case_scalars_keep_their_types():
    i, f = dice(1)[0], np.float64(randint(0, 999) / 200)
    return [
        shown(isinstance(i, int), isinstance(f, float), isinstance(i, np.integer), type(i) is int),
        shown(round(f), round(f, 2), round(i, -1), int(f), float(i), i.item(), math.floor(f)),
        f"{i} {f:.1f} {i > 3} {[i]} {i:3d}" + "{}".format(i) + str(f) + "*" * i,  # noqa: UP032
    ]


def case_scalars_among_plain_containers():
    roll = dice(12)
    counts, first = Counter(roll), roll[0]
    table = {n: n * n for n in range(20)}
    return [
        *(counts[3], counts[first], table[first], PRICES[first], PRICES[3], first in range(2, 5)),
        *(len({1, 2, *roll}), max(set(roll)), len([0] * first), "abcdefg"[first], first in [1, 2]),
        *(sum(range(first)), [5, 6, 7, 8, 9, 10, 11][first], bisect.bisect(PAYOUTS, first)),
        *set(roll),
        *sorted(roll, reverse=True),
        *(count for _, count in counts.most_common(first if first > 3 else 2)),
    ]


def case_array_arithmetic():
    a, x = dice(), reals()
    return {
        "whole": a * 2 - a // 2 + 7 % a + a**2,
        "real": (a + x) / (a - 3) - x // 2 + x**2,
        "with lists": [1, 2, 3, 4, 5] + a * (1, 0, 1, 0, 1) + a[:1],
        "masks": (a > 2) & ~(x < 0) | (a == 1),
        "added masks": (a > 2) + (a > 4),
    }


def case_ufuncs():
    a, x = dice(), reals()
    return {
        "rounding": np.floor(x) + np.ceil(x) + np.round(x, 1) + np.rint(x) + np.trunc(x),
        "hosted": np.exp(x) + np.log(a) + 0.9**a + a**0.5 + np.sin(x),
        "bounds": np.maximum(a, 3) + np.minimum(x, a) + np.clip(x, -1, 2) + np.sign(x) + abs(x),
        "scalars": shown(np.floor(7 / 2), np.sqrt(a[0]), np.abs(-3), np.maximum(2, x[0] > 0)),
        "logic": np.logical_or(a > 4, np.logical_not(x > 0)),
    }


def case_reductions():
    a = dice(randint(1, 7))
    return [
        shown(a.sum(), a.mean(), a.min(), np.max(a), a.argmax(), np.argmin(a), a.prod(), a.std()),
        shown((a > 3).sum(), np.any(a == 6), (a > 1).all(), np.count_nonzero(a > 2), np.median(a)),
        shown(np.ptp(a), a @ a, np.average(a, weights=a), np.array_equal(a, a[::-1]), 6 in a),
    ]


def case_floats_are_summed_in_pairs():
    x = reals(random.choice([3, 8, 21, 129, 300]))
    return [x.sum(), x[::-1].sum(), x[1::2].mean(), x.var(ddof=1), np.cumsum(x)[-1], np.prod(x[:9])]


def case_functions_of_plain_lists():
    hits = [die for die in range(1, 4) if randint(0, 1)]
    mixed = [1, 2.5][: randint(1, 2)]
    return shown(np.sum(hits), np.max([*hits, 0]), np.sum(mixed), np.mean((1, 2)), np.sum(range(4)))


def case_indexing():
    a, at = dice(6), randint(-6, 5)
    a[a == 1] = 9
    a[[0, 0, -1]] += 10
    a[np.where(a == 2)] = a[at]
    a[1:3] = [7.9, -7.9]
    a[at] = 2.5
    return [*a, *a[a > 3], *PAYOUTS[dice(3) % 4], *a[[]], a[np.int64(at)], *a[[True, False] * 3]]


def case_slices_are_views():
    a = dice(8)
    middle, copied = a[2:7], a[2:7].copy()
    backwards = middle[::-2]
    backwards[0] = 40
    middle += 100
    backwards.sort()
    a[1:] += a[:-1]
    a[:-1] = a[1:]
    return [*a, *middle, *backwards, *copied, len(backwards), middle.size, middle.shape[0]]


def case_in_place_operators_reach_every_name():
    a = same = dice()
    x, as_list = reals(), [1, 2, 3, 4, 5]
    a *= 2
    x /= a
    as_list += a
    np.add(a, 1, out=x)
    np.subtract(5, 3, a[:2])
    a = a + 1
    return {"a": a, "same": same, "x": x, "list": as_list, "is": same is a}


def case_loaded_arrays_share_and_start_afresh():
    HOME_STRETCH[randint(0, 3)] += 100
    return [*BOARD, *ROW, (PAYOUTS * WEIGHTS).sum(), LIMIT + 1, RATE * 2]


def case_making():
    n = randint(1, 4)
    return {
        "blank": np.zeros(n) + np.ones(n, dtype=int) + np.full(n, 2) + np.zeros((n,), bool),
        "like": np.zeros_like(dice(n)) + np.full_like(dice(n), 2.7),
        "ranges": np.concatenate([np.arange(n), np.arange(9, n, -2)]),
        "steps": np.append(np.arange(0.1, n, 0.3), np.linspace(0, 1, n + 3)),
        "cast": reals(n).astype(int),
        "grown": np.append(np.array([]), n),
    }


def case_rearranging():
    a = dice()
    return {
        "deleted": np.hstack((np.delete(a, 1), np.delete(a, [0, -1]), np.delete(a, a > 3), 7)),
        "inserted": np.insert(a, randint(-5, 5), 9),
        "repeated": np.append(np.repeat(a, a % 3), np.tile(a[:2], 2)),
        "turned": np.roll(a, randint(-7, 7)) + np.flip(a),
        "steps": np.diff(np.sort(a)),
    }


def case_counting_and_searching():
    a = dice()
    faces, counts = np.unique(a, return_counts=True)
    return {
        **{"faces": faces, "counts": counts, "bins": np.bincount(a, minlength=4)},
        "order": np.append(np.argsort(a), np.argsort(a, kind="stable")),
        "where": np.append(np.where(a > 3, a, 0), np.where(a == 2)[0]),
        "among": np.isin(a, [1, 6]),
        "sets": np.append(np.setdiff1d(np.arange(1, 7), a), np.intersect1d(a, [2, 3])),
        "single": np.where(np.isin(a[0], a[1:]), 1, 0) + np.searchsorted(PAYOUTS, a[0]),
    }


def case_strings_and_objects():
    hand, skies = SUITS[dice(4) % 3], np.array([Weather.SUN, Weather.RAIN, None])
    hand[0] = "x"
    return [
        shown(hand[1], (hand == "clubs").sum(), hand[1] == "clubs", "hearts" in hand, hand[2][0]),
        {"clubs": "c", "hearts": "h", "spades": "s"}[hand[3]] + hand[3].upper() + "".join(hand),
        shown(np.array([1, "J", 2.5])[randint(0, 2)], skies[randint(0, 2)]),
        *np.unique(hand),
    ]


def case_arrays_as_python_sequences():
    a = dice(3)
    first, *rest = a
    random.shuffle(a)
    twin = copy.deepcopy([a])[0]
    twin[0] = 0
    pairs = [x * y for x, y in zip(a, reversed(a))]
    tests = isinstance(a, np.ndarray), type(a) is np.ndarray, a.dtype == int, a.dtype == float
    return [shown(first, rest, a.tolist(), list(twin), pairs, random.choice(a), tests)]


def case_errors_can_be_caught():
    a = dice(randint(0, 3))
    try:
        return (a + dice(2))[randint(0, 2)] + a.max() + bool(a)
    except IndexError:
        return -1
    except ValueError:
        return -2


def raises_on_narrowing_in_place():
    a = dice()
    a += 0.5
    return a


def case_legacy_draws():
    r = np.random
    return [
        shown(r.randint(6), r.randint(1, 7), r.rand(), r.uniform(2, 3), r.normal(1, 2), r.randn()),
        shown(r.binomial(9, 0.3), r.binomial(500, 0.7), r.poisson(3), r.geometric(0.2)),
        shown(r.choice(5), r.choice(range(5)), r.choice(["H", "T"]), r.choice(4, p=WEIGHTS)),
        shown(r.choice([1, 2.5]), r.choice(list(Weather)), r.exponential(2), r.sample()),
    ]


def case_draws_of_arrays(rng=np.random.default_rng(3)):  # noqa: B008
    deck, cards = np.arange(8), list("abcd")
    rng.shuffle(deck[2:])
    rng.shuffle(cards)
    return {
        "dice": rng.integers(1, 6, 4, endpoint=True) + np.random.randint(1, 7, size=(4,)),
        "hand": rng.choice(PAYOUTS, 3, replace=False),
        "loot": rng.choice(SUITS, size=2, replace=False, p=[0.5, 0.3, 0.2]),
        "order": rng.permutation(8) + deck,
        "cards": cards,
        "hits": rng.binomial([1, 5, 9], 0.5) + (rng.random(3) < 0.5),
    }


def case_generators_made_in_a_trial():
    rng, old = np.random.default_rng(randint(0, 9)), np.random.RandomState(4)
    np.random.seed(1)
    old.seed(2)
    return [
        shown(rng.integers(9), old.randint(9), isinstance(rng, np.random.Generator)),
        shown(rng.beta(0.5, 2), old.gamma(3), rng.lognormal(), rng.triangular(0, 1, 3)),
        shown(rng.hypergeometric(17, 23, 7), list(old.multinomial(5, [0.2, 0.5, 0.3]))),
    ]


def case_long_arrays_of_draws():
    rng = np.random.default_rng()
    return {
        "dice": rng.integers(-2, 7, 40) + rng.choice([1, 5], 40) + rng.choice(9, 40),
        "wide": rng.integers(0, 2**40, 20),
        "reals": rng.random(20) + rng.uniform(2, 5, 20),
        "after": randint(0, 10**6),
    }


def table(height=3, width=4):
    return dice(height * width).reshape(height, -1)


def case_noughts_and_crosses():
    board = np.zeros((3, 3), dtype=int)
    for turn in range(9):
        row, column = random.choice(np.argwhere(board == 0))
        board[row, column] = mark = 1 - 2 * (turn % 2)
        lines = [*board.sum(axis=0), *board.sum(1), board.trace(), np.diag(np.fliplr(board)).sum()]
        if 3 * mark in lines:
            break
    return {"turns": turn + 1, "board": board.flatten()}


def case_rows_and_columns_are_views():
    grid = table()
    row, column, corner = grid[1], grid[:, -1], grid[1:, ::-2]
    row += 10
    column[0] = 0
    corner.T[0] = [7, 8]
    corner *= 2
    grid[0][1] += 100
    grid[grid == 3] = -3
    grid[[0, 2], [1, 0]] += 1000
    grid[2, 1:3] = 9.9
    picked = grid[[2, 0]], grid[:, [1]], grid[grid[:, 0] > 3], copy.deepcopy(grid)
    return [shown(grid.tolist(), grid.shape, corner.size), *(shown(x.tolist()) for x in picked)]


def case_broadcasting_in_two_dimensions():
    grid = table()
    mixed = grid * dice(4) - table(3, 1) / 2 + [[1], [2], [3]]
    mixed += np.vstack((grid[1:], dice(4)))
    chosen = np.where(grid > 3, PAYOUTS[grid % 4], dice(4))
    return [shown(mixed.tolist()), shown(chosen.tolist(), np.abs(-grid).tolist(), 6 in grid)]


def case_reductions_along_an_axis():
    grid, x = table(), reals(6).reshape((2, 3))
    return {
        "rows": (grid > 2).all(axis=1) + grid.max(1) + np.argmax(grid, axis=-1),
        "columns": grid.mean(axis=0) + np.count_nonzero(grid == 6, axis=0),
        "reals": np.append(x.sum(axis=0), x.mean(axis=1)),
        "all": shown(grid.sum(), grid.min(), np.sum([[1, 2], [3, 4]]), np.zeros((3, 5)).mean()),
        "lines": np.append(np.sort(grid)[:, 1:].sum(axis=1), grid.cumsum(axis=0)[-1]),
        "found": np.append(np.where(grid == 6)[1], np.unique(grid)),
    }


def case_loaded_tables_and_draws_of_tables():
    state = np.random.choice(2, p=CHANGES[randint(0, 1)])
    rolls = np.random.randint(1, 7, (2, 3)) + np.random.binomial([1, 2, 3], 0.5, size=(2, 3))
    cards = np.array([(rank, suit) for rank in range(3) for suit in range(2)])
    np.random.shuffle(cards)
    CHANGES.T[state] = 0
    cards[0] = np.random.default_rng().choice([(1, 2), (3, 4), (5, 6)], 2, replace=False)[1]
    return [*rolls.flatten(), *cards[0], *FIRST_CHANGES, *np.random.choice([4, 5], (2, 2))[1]]


def case_deep_copies_keep_names_together_and_views_apart():
    a, grid = dice(), table()
    first, again, part, board, row = copy.deepcopy([a, a, a[1:], grid, grid[0]])
    first[1] = board[0, 0] = 0
    return [*a, *again, *part, *row, grid[0, 0]]
