"""Whatever shortcuts the engine takes, it must give what running every path gives."""

import os
from statistics import NormalDist

import pytest
from hypothesis import HealthCheck, given, settings
from pacing import slow_among
from programs import finite_programs
from scripts import write_model
from solving import assert_matches_brute_force

from oddsmith import simulate
from oddsmith.engines.metrics.results import Metric

pytestmark = pytest.mark.usefixtures("quick_builds")

# For a long round: PROGRAMS=500 pytest tests/exact -k generated
PROGRAMS = int(os.environ.get("PROGRAMS", "0"))
TRIALS = 20_000

DEALT = "import random\nfrom collections import Counter\ndef model():\n"
DEALT += "    deck = [1, 1, 2, 3, 5]\n    random.shuffle(deck)\n"
LOOP = "    counts, seen = {}, []\n    for c in deck[:3]:\n"
ROLLED = "import random\nfrom collections import Counter\ndef model():\n"
ROLLED += "    dice = [random.randint(1, 3) for _ in range(3)]\n    random.randint(1, 2)\n"
COUNTED = "import random\ndef model():\n    n, log = 0, []\n    for turn in range(3):\n"
COUNTED += "        die = random.randint(1, 3)\n"
CASES = {
    "two hands": DEALT + "    return sum(deck[:2]), max(deck[2:4]), deck[0], deck[3]",
    "a copy keeps the order": DEALT
    + "    twin = list(deck)\n    return twin[1] == deck[1], twin[0]",
    "a card twice": DEALT + "    both = deck[:2] + deck[:1]\n    return sum(both), both.count(1)",
    "part shuffled again": DEALT + "    top = deck[:3]\n    random.shuffle(top)\n"
    "    return top[0] == deck[0], deck[4]",
    "burnt unseen": DEALT + "    del deck[0]\n    return 5 in deck, deck[0]",
    "mapped then indexed": DEALT
    + "    ranks = [c * 2 for c in deck[:3]]\n    return ranks[0] - deck[0]",
    "returned facedown": DEALT + "    return {'top': deck.pop(), 'rest': deck[:2]}",
    "first of a counter": DEALT + "    return Counter(deck[:3]).most_common(1)[0][0] == deck[0]",
    "under the deck": DEALT + "    deck.insert(0, deck.pop())\n    deck.append(9)\n"
    "    return deck[0], random.choice(deck), deck[-2]",
    "a loop that tallies": DEALT + LOOP + "        counts[c % 2] = counts.get(c % 2, 0) + c\n"
    "        seen.append(c)\n    return max(counts.values()), sum(seen)",
    "a tally read in order": DEALT + LOOP + "        counts[c] = counts.get(c, 0) + 1\n"
    "    return list(counts)[0] == deck[0]",
    "a log read in order": DEALT + LOOP + "        seen.append(c)\n    return seen[0] == deck[0]",
    "a loop that acts": DEALT + "    n, bonus = 0, [1, 2, 3]\n    for c in deck[:3]:\n"
    "        n += c * bonus.pop()\n    return n",
    "a loop with an alias": DEALT + "    seen = []\n    twin, n = seen, 0\n    for c in deck[:3]:\n"
    "        seen.append(c)\n        n += c * len(twin)\n    return n",
    "a loop that joins text": DEALT + "    text = ''\n    for c in deck[:2]:\n"
    "        text += str(c)\n    return text",
    "mapped by what acts": DEALT + "    bonus = [1, 2, 3]\n"
    "    return sum(map(lambda c: c * bonus.pop(), deck[:3]))",
    "columns": DEALT + "    a, b = zip(*[(c, -c) for c in deck[:3]])\n    return a[0], sum(b)",
    "a generator that keeps its place": DEALT
    + "    cards = (c + random.randint(0, 1) for c in deck)\n"
    "    return next(cards) - next(cards), next(cards)",
    "extended from itself": ROLLED
    + "    dice.extend(d - 1 for d in dice if d > 1)\n    return sum(dice)",
    "extended while it is short": ROLLED + "    kept = []\n"
    "    kept += (d for d in dice if len(kept) < 1)\n    return sum(kept) - max(dice)",
    "a loop that feeds itself": ROLLED + "    queue = dice\n    for d in dice:\n"
    "        if d > 1: queue += [d - 1]\n    return sum(dice)",
    "a counter and a log that start full": "import random\ngold, LOG = 5, [7]\ndef model():\n"
    "    global gold\n    for _ in range(2):\n        gold += random.randint(1, 2)\n"
    "        LOG.append(random.randint(1, 2))\n    return {'gold': gold, 'log': LOG}",
    "a tree of lists": "import random\ndef grow(n):\n"
    "    return [grow(n - 1), grow(n - 1)] if n else random.randint(1, 3)\n"
    "def best(tree, mine):\n    pick = max if mine else min\n"
    "    return tree if isinstance(tree, int) else pick(best(t, not mine) for t in tree)\n"
    "def model(): return best(grow(2), True)",
    "tie by key": ROLLED + "    return max(dice, key=lambda die: die % 2)",
    "overwritten": ROLLED + "    dice[0] = 0\n    return sum(dice)",
    "deleted": ROLLED + "    del dice[-1]\n    return sum(dice)",
    "removed": ROLLED
    + "    dice.remove(min(dice))\n    random.randint(1, 2)\n    return sum(dice)",
    "sorted in place": ROLLED + "    dice.sort(reverse=True)\n    random.randint(1, 2)\n"
    "    return dice[0] - dice[2]",
    "a comprehension that acts": ROLLED + "    bonus = [3, 2, 1]\n"
    "    return sum(die * bonus.pop() for die in dice)",
    "an int or an equal float": ROLLED + "    return str(max([(1, 1.0, 0)[d - 1] for d in dice]))",
    "a counter that is reset": COUNTED + "        n = 0 if die == 1 else n + die\n    return n",
    "a counter both ways": COUNTED + "        n += die - 2\n    return n",
    "a counter that doubles": COUNTED + "        n += n + die\n    return n",
    "a counter negated": COUNTED + "        n += die\n    return 10 - n",
    "a counter at times": COUNTED + "        n += die\n    return n if die > 1 else None",
    "a counter and its past": COUNTED + "        n += die\n        log.append(n)\n    return log",
    "a log of floats": COUNTED + "        if die > 1: log.append(die / 4)\n    return log",
    "a log cut short": COUNTED + "        log.append(die)\n    return log[:die]",
    "a log rewritten": COUNTED + "        log.append(die)\n        log[0] = turn\n    return log",
    "a log at times": COUNTED
    + "        log.append(die)\n    return {'a' if die > 1 else 'b': log}",
}


@pytest.mark.parametrize("name", slow_among(CASES, "a tree of lists", "two hands"))
def test_where_a_shortcut_could_go_wrong(tmp_path, name):
    assert_matches_brute_force(write_model(tmp_path, CASES[name]))


@settings(
    max_examples=PROGRAMS or 4,
    derandomize=not PROGRAMS,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(source=finite_programs(12 if PROGRAMS else 6))
def test_generated_programs(tmp_path_factory, source):
    path = write_model(tmp_path_factory.mktemp("program"), source)
    exact = assert_matches_brute_force(path).metrics
    sampled = simulate(f"{path}:model", trials=TRIALS, engine="native", threads=1).metrics
    # Wide enough that one miss in a million is chance.
    errors = NormalDist().inv_cdf(1 - 1e-6 / 2)
    for name, metric in exact.items():
        if isinstance(metric, Metric) and metric.mean is not None and metric.applies > 0.05:
            margin = errors * metric.sd / sampled[name].count ** 0.5
            assert sampled[name].mean == pytest.approx(metric.mean, abs=margin + 1e-9), name
