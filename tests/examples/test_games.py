"""The example games against their rules, and against figures found elsewhere."""

import math
from functools import partial
from itertools import product
from pathlib import Path

import pytest

from oddsmith import simulate, solve, sweep
from oddsmith.examples import (
    card_duel,
    connect_four,
    dominion,
    love_letter,
    orchard,
    orchard_study,
    perudo,
)


def shares(metric):
    return dict(metric.distribution)


def noise(p, *games):
    """Four standard errors of a share, or of the gap between two samples of it."""
    return 4 * math.sqrt(p * (1 - p) * sum(1 / each for each in games))


def smithy_at(decision, seat=0):
    return dominion.smithy(decision) if decision.player == seat else dominion.big_money(decision)


def test_dominion_matches_pyminion():
    """Its figures are from 4,000 games of version 0.4.0."""
    ours, theirs = 10_000, 4_000
    seats = {"smithy_at.seat": [-1, 0, 1]}
    rows = sweep(dominion.dominion, seats, bots=smithy_at, trials=ours, engine="native").rows
    mirror, first, second = (shares(row.metrics["winner"]) for row in rows)
    turns = rows[0].metrics["turns"]
    # Beside the noise, the references are rounded.
    assert abs(turns.mean - 17.1) < 0.05 + 4 * turns.sd * math.sqrt(1 / ours + 1 / theirs)
    assert abs(mirror[None] - 0.33) < 0.005 + noise(0.33, ours, theirs)
    for (as_first, as_second), p in {(0, 1): 0.565, (1, 0): 0.154, (None, None): 0.281}.items():
        assert abs((first[as_first] + second[as_second]) / 2 - p) < noise(p, ours, theirs)


def test_perudo_ranks_ones_double():
    ranks = [perudo.rank(perudo.Bid(*each)) for each in [(5, 5), (5, 6), (3, 1), (6, 2)]]
    assert ranks == sorted(set(ranks))


def test_perudo_odds():
    rolls = list(product(range(1, 7), repeat=3))
    for short, face in product(range(-1, 6), (1, 4)):
        hits = sum(roll.count(1) + (face != 1) * roll.count(face) >= short for roll in rolls)
        assert perudo.chance(perudo.Bid(short + 1, face), [face], 3) == pytest.approx(
            hits / len(rolls), abs=1e-12
        )


@pytest.mark.slow
def test_four_equal_bots_win_a_quarter_of_perudo_each():
    games = 4_000
    result = simulate(perudo.perudo, bots=perudo.reckoner, trials=games, engine="native")
    for seat in range(4):
        assert abs(shares(result["winner"])[seat] - 1 / 4) < noise(1 / 4, games)


@pytest.mark.slow
def test_love_letter_with_hands_plays_as_it_does_with_bookkeeping():
    """The other file keeps what each seat knows by hand, and its bot reads that."""
    by_hand = Path(__file__).parents[1] / "models" / "love_letter.py"
    ours, theirs = (
        simulate(each, {"players": 2}, bots="counter", trials=2000, engine="native")
        for each in (love_letter.__file__, by_hand)
    )
    assert ours.to_json()["metrics"]["winners"] == theirs.to_json()["metrics"]["winners"]


@pytest.mark.slow
def test_perudo_with_one_die_each_is_liars_dice():
    result = solve(perudo.perudo, players=2, dice=1)
    assert result["opener_wins"].mean == pytest.approx(251 / 516, abs=1e-7)


def test_the_duellists_beat_each_other_in_a_circle():
    games = 200
    for pair in "brawler,wizard", "wizard,fencer", "fencer,brawler":
        result = simulate(card_duel.card_duel, bots=pair, trials=games, engine="python", threads=1)
        won = shares(result["winner"])
        assert won[0] - won[1] > 3 / math.sqrt(games)


def test_orchard_runs_under_each_ending_that_fits():
    months = {
        "fixed_turns(12)": 12,
        "unlimited(15)": 15,
        "through_the_deck(1)": 6,
        "variable_turns(7, 1)": 8,
        "race(1)": 5,
        "total_points(1)": 5,
        "dominance(1/3)": 3,
    }
    endings = [*months, "WINTER"]
    options = {"bots": "grower", "trials": 10, "engine": "python", "threads": 1}
    *rows, winter = sweep(orchard.orchard, ending=endings, **options).rows
    assert [row.metrics["months"].mean for row in rows] == list(months.values())
    assert shares(winter.metrics["ending"]) == {"frost": 1}


@pytest.mark.slow
def test_keeping_count_pays_only_when_scores_are_hidden(monkeypatch):
    monkeypatch.setattr(orchard_study, "sweep", partial(sweep, engine="python", threads=1))
    (in_open, margin), (in_secret, secret_margin), _ = orchard_study.edge_over("forgetful", 300)
    assert abs(in_open) < 2 * margin
    assert in_secret > secret_margin


def test_connect_four_has_69_lines():
    """Each is found from each of its four places, and no bent or broken one is."""
    places, found = list(product(range(6), range(7))), 0
    for (row, column), (down, right) in product(places, connect_four.DIRECTIONS):
        line = [(row + step * down, column + step * right) for step in range(4)]
        board = [["X" if (r, c) in line else "." for c in range(7)] for r in range(6)]
        on_board = [place for place in line if place in places]
        wins = [connect_four.makes_line(board, *place, "X", 4) for place in on_board]
        assert wins == [len(on_board) == 4] * len(on_board)
        found += all(wins)
    assert found == 69
