"""The standard library as models use it, `random` included."""

import bisect
import copy
import functools
import heapq
import itertools
import logging
import math
import operator
import random
import secrets
import statistics
import sys
import time
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_DOWN, Decimal
from fractions import Fraction
from random import randint

from tqdm import tqdm, trange

HOUSE_EDGE = Fraction(1, 37)
STAKE = Decimal("0.10")
PAYS = {STAKE * n: n for n in range(20)}
LOG = logging.getLogger(__name__)
SYSTEM = random.SystemRandom()


@dataclass
class Board:
    score: int
    rows: list[list[int]]


@functools.cache
def ways(total):
    return int(total == 0) if total <= 0 else sum(ways(total - die) for die in range(1, 7))


def dice(n=5):
    return [randint(1, 6) for _ in range(n)]


def number(digits):
    return functools.reduce(lambda high, low: high * 10 + low, digits, 0)


def case_combinations():
    xs, k = dice(4), randint(0, 5)
    repeated = itertools.combinations_with_replacement(xs[:2], 2)
    return [number(c) for c in itertools.combinations(xs, k)] + [number(c) for c in repeated]


def case_permutations_and_product():
    xs = dice(3)
    orders = [number(p) for p in itertools.permutations(xs)]
    pairs = [a - b for a, b in itertools.product(xs, range(2))]
    return orders + pairs + [number(p) for p in itertools.product(xs[:2], repeat=2)]


def case_chain_accumulate_and_pairwise():
    xs = list(itertools.chain(dice(2), itertools.chain.from_iterable([dice(1), dice(2)])))
    steps = [b - a for a, b in itertools.pairwise(xs)]
    return [*itertools.accumulate(xs), *itertools.accumulate(xs, max, initial=3), *steps]


def case_groupby_finds_runs():
    return [face * 10 + len(list(run)) for face, run in itertools.groupby(dice(9), lambda x: x % 2)]


def case_endless_iterators():
    seats = list(itertools.islice(itertools.cycle(dice(3)), 1, randint(0, 8)))
    rolls = itertools.takewhile(lambda die: die > 1, (randint(1, 6) for _ in itertools.count()))
    return [*seats, *rolls, *itertools.repeat(randint(1, 6), 2)]


def case_zip_longest_and_dropwhile():
    pairs = itertools.zip_longest(dice(randint(0, 3)), dice(2), fillvalue=0)
    return [a - b for a, b in pairs] + list(itertools.dropwhile(lambda die: die < 4, dice()))


def case_heap_layout():
    heap = dice(8)
    heapq.heapify(heap)
    heapq.heappush(heap, randint(0, 7))
    taken = [heapq.heappop(heap), heapq.heappushpop(heap, 3), heapq.heapreplace(heap, 4)]
    return taken + heap


def case_heap_of_tuples():
    heap = []
    for seat in range(5):
        heapq.heappush(heap, (randint(1, 3) / 2, -seat))
    return [heapq.heappop(heap)[1] for _ in range(5)]


def case_largest_and_smallest():
    xs = dice(6)
    return heapq.nlargest(randint(0, 7), xs) + heapq.nsmallest(3, xs, key=lambda x: x % 3)


def case_bisect():
    xs, x = sorted(dice()), randint(0, 7)
    places = [bisect.bisect_left(xs, x), bisect.bisect(xs, x)]
    bisect.insort(xs, x)
    return places + xs


def case_shallow_and_deep_copies():
    board = Board(1, [dice(2), dice(2)])
    shallow, deep = copy.copy(board), copy.deepcopy(board)
    board.score += 1
    board.rows[0][0] = 0
    return [shallow.score, shallow.rows[0][0], deep.rows[0][0]]


def case_deepcopy_keeps_shared_parts_shared():
    row = dice(2)
    twin = copy.deepcopy([row, row])
    twin[0].append(9)
    return twin[1] + row


def case_partial_and_cache():
    die = functools.partial(randint, 1)
    return [die(20), ways(die(12))]


def case_cached_draw_is_made_once():
    @functools.cache
    def room(place):
        return randint(1, 100)

    return [room(randint(0, 2)) for _ in range(5)]


def case_comparison_function_as_a_key():
    return sorted(dice(), key=functools.cmp_to_key(lambda a, b: b % 3 - a % 3))


def case_operator():
    rows = sorted(enumerate(dice()), key=operator.itemgetter(1))
    best = max([Board(die, []) for die in dice()], key=operator.attrgetter("score"))
    apply = random.choice([operator.add, operator.sub, operator.floordiv])
    products = map(operator.mul, dice(2), dice(3))
    return [rows[0][0], best.score, functools.reduce(apply, dice(3)), *products]


def case_averages():
    xs = dice(randint(1, 6))
    return [statistics.mean(xs), statistics.fmean(xs), statistics.median(xs), statistics.mode(xs)]


def case_spread():
    xs = dice()
    return [round(f(xs), 9) for f in (statistics.stdev, statistics.pstdev, statistics.variance)]


def case_integer_draws():
    stepped = [random.randrange(-9, 9, 4), random.randrange(9, -9, -4), random.randrange(1)]
    return [*stepped, randint(3, 3), randint(-(2**62), 2**62) % 1000, random.getrandbits(10)]


def case_continuous_draws():
    bells = [random.gauss(5, 2), random.gauss(mu=0, sigma=1), random.normalvariate(1, 3)]
    return [*bells, random.uniform(4, -4), random.expovariate(2), random.triangular(0, 9, 2)]


def case_choice_from_any_sequence():
    return random.choice("abc") + str(random.choice(range(9, 0, -3)) + random.choice((1, 2)))


def case_weighted_choices():
    table = {1: 0, 2: 0.5, 3: 2, 4: 0}
    weighted = random.choices(list(table), table.values(), k=4)
    return weighted + random.choices([7, 8], cum_weights=[1, 4], k=2) + random.choices([9], k=0)


def case_sample_leaves_its_source_alone():
    xs = dice()
    counted = random.sample([0, 1], counts=[3, 2], k=4)
    return random.sample(xs, randint(0, 5)) + xs + counted + random.sample(range(10**6), 2)


def case_shuffling_a_slice_changes_nothing():
    xs = list(range(5))
    random.shuffle(xs[:3])
    ys = alias = xs[: randint(0, 5)]
    random.shuffle(ys)
    return xs + alias


def raises_choice_from_nothing():
    return random.choice(dice(randint(0, 2)))


def raises_empty_range():
    return randint(1, randint(0, 2))


def raises_sample_too_large():
    return random.sample(dice(3), randint(2, 4))


def raises_weights_all_zero():
    return random.choices([1, 2], [randint(0, 1), randint(0, 1)])


def raises_empty_heap():
    return heapq.heappop(dice(randint(0, 1)))


def raises_mean_of_nothing():
    return statistics.mean(dice(randint(0, 2)))


def case_choose_counts_equal_options_once():
    from oddsmith import choose

    dice = [random.randint(1, 9) for _ in range(random.randint(1, 30))]
    return (
        choose(dice),
        choose([*dice, 1.0, True, 2.5, "1", None]) == 1,
        sum(choose([[die % 4, 1] for die in dice])),
        sum(choose((die // 3, die % 2) for die in dice)),
        choose(range(3, 20, dice[0])),
        choose(dice if dice[0] > 4 else range(2)),
        choose(("a", "b", "a")),
    )


def case_fractions():
    a, b = Fraction(randint(-6, 6), randint(1, 6)), Fraction(randint(1, 9), -4) + HOUSE_EDGE
    sums = [a + b, a - 1, 2 * b, a / b, a // b, a % b, b**-2, -a, abs(a), a + 0.5, round(a, 1)]
    tests = a < b, a == 1, a >= 0.5, random.random() < HOUSE_EDGE, a in {1, 0.5}, bool(a)
    return {"sums": f"{sums} {a} {tests} {round(a)} {int(a)} {Fraction('2/6')}", "edge": a * b}


def case_decimals():
    purse = Decimal(randint(-5, 5)) / 3 + STAKE * randint(1, 9) - 1
    cents = purse.quantize(STAKE, rounding=ROUND_DOWN)
    tests = purse <= 0, cents == Decimal("0.5"), PAYS.get(abs(cents)), isinstance(purse, Decimal)
    return {"text": f"{purse} {cents!r} {2 * -purse:.3f} {tests} {round(purse)}", "purse": purse}


def case_secrets():
    return [secrets.choice("abc"), secrets.randbelow(9), secrets.randbits(5), SYSTEM.randint(1, 6)]


def case_rarer_distributions():
    shapes = [random.betavariate(0.5, 2), random.gammavariate(3, 2), random.paretovariate(3)]
    return [*shapes, random.lognormvariate(0, 1), random.weibullvariate(1, 2)]


def case_what_only_reports_is_dropped():
    start, began = time.perf_counter(), datetime.now()
    logging.debug("rolled %s", dice())
    LOG.warning(f"and {Board(randint(1, 6), [])}")
    sys.stdout.write(f"{dice()}\n")
    sys.stdout.flush()
    time.sleep(60)
    took = round((time.perf_counter() - start) * 1000, 2)
    print("took " + str(took), int(took), (datetime.now() - began).total_seconds())
    return dice()


def case_progress_bars():
    total = sum(die for die in tqdm(dice(), desc="rolling"))
    with tqdm(total=3) as bar:
        for _ in trange(3):
            bar.update(1)
            tqdm.write(f"{total}")
    return total


def case_modf():
    x = random.choice([random.uniform(-9, 9), -3.0, -0.5, -0.0, 1e300, -math.inf, math.nan])
    return str(math.modf(x)), math.modf(randint(-3, 3)), math.modf(Fraction(randint(-9, 9), 4))
