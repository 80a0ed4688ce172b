"""Scripts grown from parts. The derived model must add up to what the script itself prints.

Both run under plain Python from one seed, so they make the same draws and must agree exactly.
"""

import ast
import io
import os
import random
import runpy
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from textwrap import indent

import pytest

from oddsmith.engines.cpython.reach import ReachableObjects
from oddsmith.engines.cpython.state import LoadedState
from oddsmith.engines.load import load_model

# For a long round: SCRIPTS=3000 pytest tests/script_loops -k grown -m ""
SCRIPTS = int(os.environ.get("SCRIPTS", "200"))
PASSES = 120

HEAD = """\
import random
import time
from collections import Counter, defaultdict

SIDES = 6
BONUS = 1
streak = 0


class Hero:
    def __init__(self):
        self.rage = 0
        self.hp = 0

    def swing(self):
        self.rage = (self.rage + random.randint(0, 2)) % 5
        return self.rage


def die():
    return random.randint(1, SIDES)


def lucky():
    global streak
    streak = 0 if die() > 4 else streak + 1
    return min(streak, 5)


def deal(cards):
    if not cards:
        cards.extend([0, 1, 2, 3, 4])
        random.shuffle(cards)
    return cards.pop()


def add_to(table, key):
    table[key] = table.get(key, 0) + 1
"""
# What comes before the loop, what sets `x` from 0 to 7, and whether that carries state.
SOURCES = [
    ("", "x = die() + BONUS", False),
    ("x = 0", "x = max(die(), die())", False),
    ("hero = Hero()", "hero.hp = die()\nx = hero.hp", False),
    ("hp = 3", "hp += random.randint(0, 4)\nx = hp\nhp = 3", False),
    ("", "x = 0\nwhile x < 7 and die() > 2:\n    x += 1", False),
    ("", "x = lucky()", True),
    ("place = 0", "place = (place + die()) % 8\nx = place", True),
    ("hero = Hero()", "x = hero.swing()", True),
    ("shoe = []", "x = deal(shoe)", True),
    ("last = 0", "x = last\nif die() > 3:\n    last = die()", True),
    ("order = [0, 1, 2]", "order.append(order.pop(0))\nx = order[0] + die() % 2", True),
    ("", "x = die() + NUMBER % 2", True),
]


def total(values):
    return sum(values)


def items(values):
    return [each for each in values if each is not None]


def pooled(values):
    return [item for each in values for item in each]


def keys(values):
    """A helper that serves two tallies gives each as a table."""
    return added(values) if isinstance(values[0], dict) else dict(Counter(items(values)))


def bins(values):
    return [items(values).count(key) for key in range(8)]


def added(values):
    return {key: sum(each.get(key, 0) for each in values) for key in set().union(*values)}


def columns(values):
    return [sum(column) for column in zip(*values)]


# How a tally T starts, how it is kept, and how its metric adds up to it.
TALLIES = [
    ("0", "if x > 3:\n    T += 1", total),
    ("0", "T = T + x", total),
    ("0", "T -= x * 2", total),
    ("0", "T = x + T - 1", total),
    ("0", "T += x > 2", total),
    ("0", "for _ in range(x):\n    if die() == 1:\n        T += 1", total),
    ("[]", "T.append(x)", items),
    ("[]", "if x % 2:\n    T += [x]", items),
    ("[]", "for step in range(x % 3):\n    T.append(die())", pooled),
    ("[]", "T.extend([x, die()])", pooled),
    ("[0] * RUNS", "T[INDEX] = x", list),
    ("[0] * RUNS", "if x > 2:\n    T[INDEX] = 1", list),
    ("[0] * 8", "T[x] += 1", bins),
    ("[0] * 8", "T[x] += 2\nT[0] += 1", columns),
    ("{}", "T[x] = T.get(x, 0) + 1", keys),
    ("{}", "if x in T:\n    T[x] += 1\nelse:\n    T[x] = 1", keys),
    ("{}", "if x not in T:\n    T[x] = 0\nT[x] += 1", keys),
    ("{}", "try:\n    T[x] += 1\nexcept KeyError:\n    T[x] = 1", keys),
    ("{}", "add_to(T, x)", keys),
    ("Counter()", "if x:\n    T['odd' if x % 2 else 'even'] += 1", keys),
    ("defaultdict(int)", "T[x] += 1\nT[die()] += 3", added),
    ("{'low': 0, 'high': 0}", "T['low' if x < 3 else 'high'] += 1", added),
    ("{'hits': 0, 'sum': 0}", "T['sum'] += x\nif x:\n    T['hits'] += 1", added),
]
REPORTS = [
    "print('rolled', x)",
    "if NUMBER % 50 == 0:\n    print(NUMBER, t0, time.time() - started)",
    "history.append(len(str(t0)) / (NUMBER + 1))",
    "if x > best:\n    best = x",
    "if x == 1:\n    continue",
]
# Each has the pass's NUMBER, and its INDEX from 0.
LOOPS = [
    ("for i in range(RUNS):\n{}", "i", "i"),
    ("for i in range(1, RUNS + 1):\n{}", "i", "i - 1"),
    ("done = 0\nwhile done < RUNS:\n    done += 1\n{}", "done", "done - 1"),
    ("n = 0\nwhile True:\n    if n >= RUNS:\n        break\n    n += 1\n{}", "n", "n - 1"),
]
PLACES = [
    "{0}",
    "if __name__ == '__main__':\n{1}",
    "def main():\n{1}\n\nmain()",
    "def study(RUNS, die):\n{1}\n\ndef main():\n    study(RUNS, die)\n\nmain()",
    "class Study:\n    def run(self):\n{2}\n\nStudy().run()",
    "for level in (1, 2):\n{1}\n    break",
]


def grown(rng):
    before, source, carries = rng.choice(SOURCES)
    tallies = rng.choices(TALLIES, k=rng.randint(1, 4))
    names = [f"t{at}" for at in range(len(tallies))]
    steps = [update.replace("T", name) for name, (_, update, _) in zip(names, tallies)]
    steps += rng.sample(REPORTS, rng.randint(0, len(REPORTS)))
    rng.shuffle(steps)
    loop, number, index = rng.choice(LOOPS)
    body = "\n".join([source, *steps]).replace("NUMBER", number).replace("INDEX", index)
    run = "\n".join(
        [
            *(f"{name} = {first}" for name, (first, _, _) in zip(names, tallies)),
            f"history, best, started = [], 0, time.time()\n{before}\nrandom.seed(1)",
            loop.format(indent(body, "    ")),
            f"print([dict(t) if isinstance(t, dict) else t for t in [{', '.join(names)}]])",
        ]
    )
    placed = rng.choice(PLACES).format(*(indent(run, "    " * n) for n in range(3)))
    sums = {name: adds_up for name, (_, _, adds_up) in zip(names, tallies)}
    return f"{HEAD}\n\nRUNS = {PASSES}\n{placed}\n", sums, carries


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= 20)) for n in range(SCRIPTS)]
)
def test_grown_scripts(tmp_path, seed):
    text, sums, carries = grown(random.Random(seed))
    path = tmp_path / "grown.py"
    path.write_text(text, encoding="utf-8")
    with redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(path), run_name="__main__")
    expected = ast.literal_eval(printed.getvalue().splitlines()[-1])

    model = load_model(path)
    assert model.keeps_state == carries
    results = []
    with ExitStack() as stack:
        reach = ReachableObjects(lambda value: value, stack)
        reach.add(model.function, "")
        state = LoadedState(reach)
        random.seed(1)
        for _ in range(PASSES):
            results.append(model.function())
            if not model.keeps_state:
                state.restore()
    assert [adds_up([each[name] for each in results]) for name, adds_up in sums.items()] == expected
