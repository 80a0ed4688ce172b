"""Each shortcut must make its kind of model small, and change no answer."""

import os
from math import comb, prod

import pytest
from pacing import slow_among
from programs import finite_program
from programs.pools import pool_program
from scripts import write_model
from solving import assert_matches_brute_force, solved

from oddsmith.compiler.shortcuts import Shortcut, switched_off
from oddsmith.errors import ModelError

pytestmark = pytest.mark.usefixtures("quick_builds")

# For a long round: PROGRAMS=500 pytest tests/exact -k generated
PROGRAMS = int(os.environ.get("PROGRAMS", "0"))
HEAD = "import random\ndef d6(): return random.randint(1, 6)\n"


def solve_source(folder, source, **question):
    return solved(f"{write_model(folder, HEAD + source)}:model", **question)


@pytest.mark.parametrize("seed", slow_among(range(PROGRAMS or 60), *range(4, 60)))
def test_generated_decks_and_pools_match_brute_force(tmp_path, seed):
    assert_matches_brute_force(write_model(tmp_path, pool_program(seed)), fractions=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(PROGRAMS or 12))
def test_generated_programs_with_each_shortcut_off(tmp_path, seed):
    path = write_model(tmp_path, pool_program(-seed) if seed % 4 else finite_program(seed, 8))
    for off in [[], *([each] for each in Shortcut), list(Shortcut)]:
        with switched_off(*off):
            assert_matches_brute_force(path, fractions=False)


LANDS = 1 - comb(62, 7) / comb(99, 7)
NAMED = "def model():\n    deck = [CARD for n in range(99)]\n    random.shuffle(deck)\n"
NAMED += "    hand = [deck.pop() for _ in range(7)]\n    return any(TEST for card in hand)\n"
DECKS = {
    "tuples": ('("Land" if n < 37 else "Spell", n)', 'card[0] == "Land"'),
    "numbers": ("n", "card < 37"),
    "packed numbers": ("n * 100 + n", "card // 101 < 37"),
    "names": ("""f'{"Land" if n < 37 else "Spell"} {n}'""", 'card.startswith("Land")'),
    "a table": ("f'card {n}'", "KINDS[card]"),
    "a set": ("n", "card in CHOSEN"),
    "dicts": ('{"name": n, "land": n < 37}', 'card["land"]'),
    "objects": ("Card(n, n < 37)", "card.is_land"),
}
TABLES = "KINDS = {f'card {n}': n < 37 for n in range(99)}\nCHOSEN = set(range(37))\n"
TABLES += "class Card:\n    def __init__(self, n, is_land): self.n, self.is_land = n, is_land\n"


@pytest.mark.parametrize("style", slow_among(DECKS, *list(DECKS)[1:-1]))
def test_cards_that_the_rules_cannot_tell_apart_are_one(tmp_path, style):
    card, test = DECKS[style]
    found = solve_source(tmp_path, TABLES + NAMED.replace("CARD", card).replace("TEST", test))
    assert found.metrics["value"].mean == pytest.approx(LANDS, abs=1e-13)
    assert found.states < 100


def test_a_class_is_split_by_a_question_that_is_seldom_asked(tmp_path):
    source = "def model():\n    hand = random.sample(range(40), 2)\n"
    source += "    wanted = 7 if all(d6() == 6 for _ in range(12)) else 50\n"
    source += "    return wanted in hand\n"
    assert solve_source(tmp_path, source).metrics["value"].mean == pytest.approx(6**-12 / 20)


def test_a_rare_card_that_raises_is_not_hidden_by_its_class(tmp_path):
    source = 'def model():\n    deck = ["1", "01", "one"]\n    random.shuffle(deck)\n'
    with pytest.raises(ModelError, match="ValueError"):
        solve_source(tmp_path, source + "    return int(deck[0])\n")


def at_least(wanted, tries, chance):
    ways = (comb(tries, n) * chance**n * (1 - chance) ** (tries - n) for n in range(tries + 1))
    return sum(list(ways)[wanted:])


POOLS = {
    "a list that is summed": ("dice = [d6() for _ in range(1000)]", "sum(dice) == 3500"),
    "a loop that adds": ("n = 0\n    for _ in range(1000):\n        n += d6()", "n == 3500"),
    "a tally": (
        "dice, n = None, 0\n    dice = [d6() for _ in range(90)]\n    for die in dice:\n"
        "        if die > 4:\n            n += 1",
        "n >= 35",
    ),
    "filters": (
        "hits = [d for d in [d6() for _ in range(90)] if d > 2]\n"
        "    wounds = [d for d in [d6() for _ in hits] if d > 3]",
        "len(wounds) >= 35",
    ),
    "the highest": (
        "dice = []\n    for _ in range(30):\n        dice.append(d6())\n    dice.sort()",
        "sum(dice[-3:]) == 18",
    ),
    "two totals": (
        "dice = random.choices([1, 2, 3], k=40)",
        "dice.count(1) == 10 and dice.count(2) == 10",
    ),
}
CHANCES = [0.007385804209] * 2 + [at_least(35, 90, 1 / 3)] * 2 + [at_least(3, 30, 1 / 6)]
CHANCES.append(prod([comb(40, 10), comb(30, 10)]) / 3**40)


@pytest.mark.parametrize("style", slow_among(POOLS, "a loop that adds", "a tally", "two totals"))
def test_a_big_pool_is_never_built(tmp_path, style):
    found = solve_source(tmp_path, "def model():\n    {}\n    return {}\n".format(*POOLS[style]))
    expected = dict(zip(POOLS, CHANCES))[style]
    assert found.metrics["value"].mean == pytest.approx(expected, abs=1e-12)
    assert found.states < 2500


def test_a_pass_that_is_never_made_cannot_raise(tmp_path):
    source = "def model(n=0):\n    return sum(d6() // n for _ in range(n))\n"
    assert solve_source(tmp_path, source).metrics["value"].mean == 0


def test_the_dice_in_a_loop_are_solved_once(tmp_path):
    source = """def model(mine=30, theirs=20):
    while mine > 0 and theirs > 0:
        red = sorted([d6() for _ in range(min(mine, 3))], reverse=True)
        white = sorted([d6() for _ in range(min(theirs, 2))], reverse=True)
        for a, d in zip(red, white):
            if a > d:
                theirs -= 1
            else:
                mine -= 1
    return mine > 0
"""
    found = solve_source(tmp_path, source)
    assert found.metrics["value"].mean == pytest.approx(0.952906101161, abs=1e-12)
    assert found.states < 2000
