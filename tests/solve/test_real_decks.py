"""Everyday questions, as they are plainly written, against published or independent values."""

from functools import cache
from pathlib import Path

import pytest
from pacing import slow_after

from oddsmith import solve

MODELS = Path(__file__).parent.parent / "models"

pytestmark = pytest.mark.usefixtures("quick_builds")


@pytest.mark.parametrize(
    ("function", "params", "expected"),
    slow_after(
        1,
        [
            ("flush", {"size": 7}, {"value": 0.030565769323}),
            ("flush", {}, {"value": 33 / 16660}),
            ("opening_lands", {}, {"lands": 259 / 99, "keep": 0.748434289876}),
            ("volley", {}, {"value": 80 / 3}),
            ("best_three", {}, {"value": 29.304122406929}),
        ],
    ),
)
def test_real_decks_and_big_pools(function, params, expected):
    found = solve(f"{MODELS / 'real_decks.py'}:{function}", params)
    assert {name: found[name].mean for name in expected} == pytest.approx(expected, abs=1e-12)
    assert found.states < 10_000


@pytest.mark.slow
def test_lost_options():
    found = solve(f"{MODELS / 'lost_options.py'}:cycle", copies=2, hand_size=5)
    assert found["lost_mean"].mean == pytest.approx(4.600, abs=5e-4)
    assert max(each.mean for each in found["lost"].series) == pytest.approx(7.742, abs=5e-4)
    assert found["distinct"].mean == pytest.approx(4.090909, abs=5e-7)


def best_gain_at_blackjack(decks):
    """By recursion over the counts of the cards left, with an ace as 1."""

    def draws(shoe):
        for place, left in enumerate(shoe):
            if left:
                yield left / sum(shoe), place + 1, (*shoe[:place], left - 1, *shoe[place + 1 :])

    def worth(total, has_ace):
        return total + 10 * (has_ace and total <= 11)

    @cache
    def dealer(shoe, mine, total, has_ace):
        if (theirs := worth(total, has_ace)) >= 17:
            return 1 if theirs > 21 else (mine > theirs) - (mine < theirs)
        return sum(p * dealer(s, mine, total + c, has_ace or c == 1) for p, c, s in draws(shoe))

    @cache
    def player(shoe, shown, total, has_ace, cards):
        if total > 21:
            return -1
        mine = worth(total, has_ace)
        options = [dealer(shoe, mine, shown, shown == 1)] if cards >= 2 else []
        if mine < 21:
            hits = ((p, s, total + c, has_ace or c == 1) for p, c, s in draws(shoe))
            options.append(sum(p * player(s, shown, t, a, cards + 1) for p, s, t, a in hits))
        return max(options)

    full = (*[4 * decks] * 9, 16 * decks)
    return sum(p * player(shoe, card, 0, False, 0) for p, card, shoe in draws(full))


@pytest.mark.slow
def test_blackjack_with_best_play():
    found = solve(f"{MODELS / 'blackjack.py'}:hand", decks=1, maximize="gain")
    assert found["gain"].mean == pytest.approx(best_gain_at_blackjack(1), abs=1e-12)
    [situation] = found.lookup(player=[("K", "H"), ("6", "S")], dealer=[("Q", "D")])
    assert situation["best"] == "hit"
    assert any(note.startswith("Where the rules treat cards alike") for note in found.notes)
