"""A `sees` that no bot reads is skipped after the first trials, but only if nothing shows it."""

import random
from collections import Counter

import pytest
from agreement import assert_engines_agree

from oddsmith import choose
from oddsmith.compiler.contract import Cause, Limits
from oddsmith.compiler.ir.unread import CHECKED_TRIALS
from oddsmith.compiler.native import compile_sampler

pytestmark = pytest.mark.usefixtures("quick_builds")
LOOKS = []


def counted(hand):
    return Counter(hand) - Counter([1]), tuple(sorted(hand))


def noisy(hand):
    return [card + random.randint(0, 1) for card in hand]


def tidied(hand):
    hand.sort()
    return hand


def logged(hand):
    LOOKS.append(1)
    return len(hand)


def game_seen_by(view):
    def game():
        hand = [random.randint(1, 6) for _ in range(3)]
        return choose(hand, sees=view(hand)), hand[0], len(LOOKS), random.randint(1, 6)

    return game


def sets_a_variable():
    best = 0
    return choose([1, 2], sees=(best := max(best, 3))) + best


@pytest.mark.parametrize(
    "game", [*map(game_seen_by, [counted, noisy, tidied, logged]), sets_a_variable]
)
def test_the_engines_agree_past_the_first_trials(game):
    assert_engines_agree(game, trials=CHECKED_TRIALS + 50)


def test_a_mistake_in_it_stops_the_first_trials_and_later_ones_skip_it():
    runner = compile_sampler(game_seen_by(lambda hand: hand[3]), {}, {}, Limits()).runner({})
    assert runner.run(0, CHECKED_TRIALS - 1, CHECKED_TRIALS).stop.cause is Cause.RAISED
    assert runner.run(0, CHECKED_TRIALS, 2 * CHECKED_TRIALS).stop is None
