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
from oddsmith.engines.exact import explorer, parallel, solver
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
@pytest.mark.parametrize("seed", range(PROGRAMS or 8))
def test_generated_programs_with_each_shortcut_off(tmp_path, seed):
    path = write_model(tmp_path, pool_program(-seed) if seed % 4 else finite_program(seed, 8))
    for off in [*([each] for each in Shortcut), list(Shortcut)]:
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


KINDS = """def model(kinds=3):
    deck = [kind for kind in range(kinds) for _ in range(2)]
    random.shuffle(deck)
    hand, score = [], 0
    for turn in range(4):
        hand.append(deck.pop())
        if turn == 1:
            score += hand[0] == hand[1]
        score += SCORE
    return score
"""
SYMMETRIC = {
    "pairs": "sum(hand.count(kind) == 2 for kind in range(kinds))",
    "distinct": "len(set(hand))",
    "some of the kinds": "sum(hand.count(kind) ** 2 for kind in range(1, kinds))",
}
ASYMMETRIC = {
    "a kind by name, late": "len(set(hand)) + (turn == 3 and hand[-1] == 0)",
    "a kind as a number": "len(set(hand)) + (hand[0] if turn == 3 else 0)",
    "a kind that is added": "len(set(hand + [1] * (turn == 3)))",
    "a kind that is loaded": "len(set(hand)) + (turn == 3 and FAVOURITE[0] in hand)",
    "kinds with weights": "sum(kind * hand.count(kind) for kind in range(kinds))",
    "two ranges": "sum(hand.count(kind) for kind in range(2 if turn < 3 else 1))",
    "a sum that pauses": "sum(kind in hand and turn == 3 and deck[0] == kind for kind in range(3))",
    "kinds in order": "len(set(hand)) + (turn == 3 and hand[0] < hand[1])",
}


@pytest.mark.parametrize(
    "score", slow_among(SYMMETRIC | ASYMMETRIC, *list(SYMMETRIC)[1:], *list(ASYMMETRIC)[1:])
)
def test_kinds_are_renamed_only_while_the_rules_name_none(tmp_path, monkeypatch, score):
    monkeypatch.setattr(solver, "_NODES_BEFORE_RENAMING", 0)
    monkeypatch.setattr(explorer, "_NODES_BEFORE_PROBING", 6)  # So that renaming starts mid-game.
    source = "FAVOURITE = [2]\n" + KINDS.replace("SCORE", (SYMMETRIC | ASYMMETRIC)[score])
    path = write_model(tmp_path, HEAD + source)
    found = assert_matches_brute_force(path)
    if score in SYMMETRIC:
        with switched_off(Shortcut.SYMMETRY):
            assert found.states < solved(f"{path}:model").states


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(PROGRAMS or 20))
def test_generated_programs_with_renaming_from_the_start(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(solver, "_NODES_BEFORE_RENAMING", 0)
    monkeypatch.setattr(explorer, "_NODES_BEFORE_PROBING", 3)
    source = pool_program(1000 + seed) if seed % 2 else finite_program(seed, 6)
    assert_matches_brute_force(write_model(tmp_path, source), fractions=False)


def test_a_recursion_that_plays_the_next_round_is_a_loop(tmp_path):
    source = """def fight(mine, theirs):
    if not mine or not theirs:
        return mine > 0
    die = d6()
    return fight(mine - (die == 1), theirs - (die > 4))
def model():
    return fight(1, 2)
"""
    found = solve_source(tmp_path, source, fractions=True)
    assert (found.metrics["value"].fraction, found.states < 20) == ("4/9", True)


@pytest.mark.slow
def test_the_graph_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch):
    source = """def model():
    a = b = c = turns = 0
    while a + b + c < 80:
        turns += 1
        die = d6()
        a, b, c = a + (die < 3), b + (die == 3), c + 2 * (die > 4)
    return {"ahead": a > b + c // 2, "turns": turns}
"""
    monkeypatch.setattr(explorer, "_NODES_BEFORE_SHARING", 0)
    monkeypatch.setattr(parallel, "LEAST_RUN", 16)
    answers = []
    for cores in (1, 3):
        monkeypatch.setattr(parallel, "thread_count", lambda cores=cores: cores)
        found = solve_source(tmp_path, source)
        answers.append((found.states, [each.distribution for each in found.metrics.values()]))
    assert answers[0] == answers[1]


@pytest.mark.slow
def test_a_vast_model_is_refused_early_with_its_cause(tmp_path):
    source = """def model():
    hand = random.sample(range(52), 13)
    order = [card for card in hand]
    return sum(a < b for a, b in zip(order, order[1:]))
"""
    with pytest.raises(ModelError, match=r"random plays show.*state large: hand.*Give hand fewer"):
        solve_source(tmp_path, source)


def test_renaming_does_not_hide_a_card_that_is_only_asked_for_late(tmp_path, monkeypatch):
    monkeypatch.setattr(solver, "_NODES_BEFORE_RENAMING", 0)
    monkeypatch.setattr(explorer, "_NODES_BEFORE_PROBING", 2)
    monkeypatch.setattr(explorer, "_PROBES", 0)
    source = """def model(last=3):
    deck, wanted = list(range(4)), last
    random.shuffle(deck)
    return all(random.randint(0, 1) for _ in range(4)) and deck[0] == wanted
"""
    assert_matches_brute_force(write_model(tmp_path, HEAD + source))


@pytest.mark.slow
def test_best_play_is_the_same_with_each_shortcut_off(tmp_path):
    source = """from oddsmith import choose
VALUES = {"2": 2, "3": 3, "J": 4, "Q": 4, "K": 4}
def model():
    deck = [rank + suit for rank in VALUES for suit in "ab"]
    random.shuffle(deck)
    total = VALUES[deck.pop()[0]]
    while total < 9 and choose(["draw", "stop"]) == "draw":
        total += VALUES[deck.pop()[0]]
    for _ in range(2):
        if d6() + max([d6() for _ in range(2)]) > 9:
            total += 1
    return total * (total <= 9)
"""
    found = solve_source(tmp_path, source, goal="value")
    for each in Shortcut:
        with switched_off(each):
            plain = solve_source(tmp_path, source, goal="value")
        assert plain.metrics["value"].mean == pytest.approx(found.metrics["value"].mean, abs=1e-12)
        assert each is not Shortcut.VALUE_CLASSES or plain.states > 2 * found.states
