"""Exact odds, against closed forms and published values."""

import math
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from pacing import slow_after
from scripts import MODELS
from solving import solved

from oddsmith import Deck, ModelError, roll
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact.failures import NotSolvable

RISK = {
    (10, 10): (0.567592872135, 2.692200488531, 1.762952995732),
    (30, 20): (0.952906101161, 13.252330357683, 0.180492027292),
    (100, 100): (0.824362866125, 16.129823491082, 1.700605705193),
    (300, 300): (0.951756708284, 44.673196616486, 0.622706775627),
}
SCRIPTS = Path(__file__).parents[1] / "designer_scripts"


def assert_within_bound(found, truth, name="value", at_most=1e-9):
    assert abs(Fraction(found.metrics[name].mean) - Fraction(truth)) <= found.error_bound <= at_most


@pytest.mark.parametrize(
    ("file", "armies"), [("risk_plain.py", (30, 20)), *(("risk_rounds.py", each) for each in RISK)]
)
def test_risk(file, armies):
    found = solved(f"{MODELS / file}:battle", dict(zip(("attackers", "defenders"), armies)))
    assert [m.mean for m in found.metrics.values()] == pytest.approx(RISK[armies], abs=1e-11)
    assert found.error_bound < 1e-9
    assert file == "risk_plain.py" or found.states < math.prod(armies) + 3000


def test_chutes_and_ladders_needs_a_state_a_square():
    found = solved(MODELS / "chutes.py", fractions=True)
    turns = found.metrics["value"]
    assert turns.mean == pytest.approx(39.2251223082, abs=1e-10)
    assert_within_bound(found, turns.fraction)
    assert found.states < 110
    assert turns.distribution[0][0] == 7
    assert sum(value * p for value, p in turns.distribution) == pytest.approx(turns.mean)


def test_exploding_dice():
    def explode(sides):
        die = random.randint(1, sides)
        return die + explode(sides) if die == sides else die

    assert_within_bound(solved(lambda: explode(6) + explode(4)), Fraction(21, 5) + Fraction(10, 3))


@pytest.mark.parametrize("rarity", slow_after(1, [200, 10**3, 10**7]))
def test_a_loop_that_mixes_slowly(rarity):
    def model():
        side = turns = 0
        while random.random() >= (1 + 2 * side) / rarity:
            side, turns = 1 - side, turns + 1
        return {"side": side, "turns": turns}

    first, second = Fraction(1, rarity), Fraction(3, rarity)
    lap = 1 - (1 - first) * (1 - second)
    found = solved(model)
    assert_within_bound(found, 1 - first / lap, "side", at_most=1e-14 * rarity**2)
    assert_within_bound(found, (2 - first) / lap - 1, "turns", at_most=1e-14 * rarity**2)
    assert found.metrics["side"].mean == pytest.approx(1 - first / lap, rel=1e-9)
    turns = found.metrics["turns"]
    assert turns.tail + sum(p for _, p in turns.distribution) == pytest.approx(1)


def test_the_chain_on_which_value_iteration_stops_too_soon():
    """Haddad and Monmege's: each step away from the middle falls back to it half of the time."""

    def model(steps):
        place = 0
        while abs(place) < steps:
            if place == 0:
                place = -1 if random.random() < 0.7 else 1
            else:
                place = random.choice([0, place + (1 if place > 0 else -1)])
        return place < 0

    found = solved(model, {"steps": 25}, fractions=True)
    assert found.metrics["value"].fraction == "7/10"
    assert_within_bound(found, Fraction(7, 10), at_most=1e-6)


def test_a_chance_of_never_ending():
    def model():
        die, tries, log = random.randint(1, 4), 0, []
        log.append(die)
        while die == 1 or random.randint(0, 1):
            tries += 1
        return {"tries": tries, "log": log}

    found = solved(model)
    assert found.never_ends == pytest.approx(1 / 4)
    assert found.metrics["tries"].applies == pytest.approx(3 / 4)
    assert found.metrics["tries"].mean == pytest.approx(1)
    assert found.metrics["log"][0].mean == pytest.approx(3)


def test_a_walk_with_no_bound_is_followed_until_the_rest_is_negligible():
    def model():
        height = highest = 1
        while height:
            height += 1 if random.random() < 0.25 else -1
            highest = max(highest, height)
        return highest > 2

    assert_within_bound(solved(model), Fraction(1, 13))


def test_a_mean_that_is_infinite_is_not_given():
    def st_petersburg():
        pot = 2
        while random.randint(0, 1):
            pot *= 2
        return pot

    with pytest.raises(ModelError, match="mean of 'value' is infinite"):
        solved(st_petersburg)


def test_thresholds_on_one_random_number():
    def model():
        luck = random.random() * 100
        grade = 0 if luck < 20 else 1 if luck < 50 else 2
        return grade, int(random.uniform(-1.5, 2.5)), luck > 35, round(random.random() * 2)

    metrics = solved(model, fractions=True).metrics
    assert [m.fraction for m in metrics.values()] == ["13/10", "3/8", "13/20", "1"]


def test_the_fraction_of_a_roll_with_many_dice():
    assert (
        solved(lambda: roll("9d6") == 10, fractions=True).metrics["value"].fraction == "1/1119744"
    )


def test_no_fraction_for_an_irrational_chance():
    found = solved(lambda: random.random() < math.sqrt(0.5), fractions=True)
    assert found.metrics["value"].fraction is None
    assert "no fractions" in found.notes[0]


def from_a_slice(deck):
    random.shuffle(deck)
    return deck[:5]


def by_popping(deck):
    random.shuffle(deck)
    return [deck.pop() for _ in range(5)]


@pytest.mark.parametrize(
    "deal",
    slow_after(
        3, [from_a_slice, lambda d: random.sample(d, 5), lambda d: Deck(d).deal(5), by_popping]
    ),
)
def test_a_hand_is_not_enumerated_in_order(deal):
    def model():
        hand = deal([(rank, suit) for rank in range(5) for suit in "SHDC"])
        ranks = [rank for rank, _ in hand]
        return {
            "full_house": sorted(Counter(ranks).values()) == [2, 3],
            "flush": len({suit for _, suit in hand}) == 1,
        }

    found, hands = solved(model), math.comb(20, 5)
    assert_within_bound(found, Fraction(5 * 4 * 4 * 6, hands), "full_house")
    assert_within_bound(found, Fraction(4, hands), "flush")
    assert found.states < 2 * hands


def by_a_loop(hand):
    counts = {}
    for rank, _ in hand:
        if rank in counts:
            counts[rank] += 1
        else:
            counts[rank] = 1
    return max(counts.values())


@pytest.mark.parametrize(
    "most_alike",
    [
        by_a_loop,
        lambda hand: Counter(map(lambda card: card[0], hand)).most_common(1)[0][1],  # noqa: C417
        lambda hand: max(Counter(next(zip(*hand))).values()),
    ],
)
def test_nor_is_it_when_it_is_read_in_other_ways(most_alike):
    def model():
        return most_alike(by_popping([(rank, suit) for rank in range(5) for suit in "SHDC"])) == 4

    found, hands = solved(model), math.comb(20, 5)
    assert_within_bound(found, Fraction(5 * 16, hands))
    assert found.states < hands


def test_too_large_names_the_variables():
    def model():
        trail, place = [], 0
        for _ in range(40):
            trail.append(random.randint(1, 6))
            place = 1 - place
        return trail[place] > trail[-1]

    with pytest.raises(NotSolvable, match=r"more than 5,000 states .* large: trail \("):
        solved(model, max_states=5000)
    with pytest.raises(NotSolvable, match=r"more than 2 MB .* unfinished result of test_odds"):
        solved(
            lambda: random.randint(1, 999) % random.randint(1, 999) % random.randint(1, 9),
            megabytes=2,
        )
    with pytest.raises(NotSolvable, match="1,000,000,000 outcomes"):
        solved(lambda: random.randrange(10**9))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: random.gauss(0, 1) > 1, "can take any value"),
        (lambda: random.random(), "can take any value"),
        (lambda: 6 // random.randint(0, 5), "raised ZeroDivisionError: integer division"),
        (lambda: 6 // (random.random() > 1e-12), r"can raise ZeroDivisionError\.\s+test_odds.py"),
        (lambda: complex(random.randint(1, 6)), "complex"),
        (lambda: max(1 for _ in range(10**15)), "without a roll"),
    ],
)
def test_what_cannot_be_solved_is_said(model, message):
    with pytest.raises(ModelError, match=message):
        solved(model, limits=Limits(seconds=0.2))


@pytest.mark.parametrize(
    ("script", "metric", "mean"),
    [("craps", "won", Fraction(244, 495)), ("craps", "rolls", 557 / 165)],
)
def test_a_script_with_global_state(script, metric, mean):
    assert_within_bound(solved(f"{SCRIPTS / script}.py:model"), mean, metric)
