"""Games with `sees`, against known values, the normal form and an independent best response."""

import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from scripts import MODELS
from solving import solved

from oddsmith import InputError, ModelError, choose
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.exact import bounds
from oddsmith.engines.exact.answers import Question
from oddsmith.engines.exact.engine import answer, compile_for_solving
from oddsmith.engines.exact.failures import NoEquilibrium
from oddsmith.engines.exact.hidden import sequences, widening

GAMES = f"{MODELS}/hidden_games.py"


def asker(model, params=None):
    """Compiles once, for any number of questions."""
    compiled = compile_for_solving(prepared_job(model, params or {}, None, 0, Limits()))

    def ask(params=params, **question):
        job = prepared_job(model, params or {}, None, 0, Limits())
        return answer(job, Question(**question), compiled)

    return ask


@pytest.mark.parametrize("style", ["from_a_deck", "with_rerolls"])
def test_kuhn_poker(style):
    found = solved(f"{GAMES}:kuhn_{style}", fractions=True)
    first = found.metrics["payoffs"].series[0]
    assert first.fraction == found.equilibrium.fraction == "-1/18"
    assert abs(Fraction(first.mean) + Fraction(1, 18)) <= found.error_bound < 1e-12
    assert not any("forgets" in note for note in found.notes)


@pytest.mark.slow
def test_leduc_poker():
    found = solved(f"{GAMES}:leduc")
    assert found.equilibrium.value == pytest.approx(-0.085606424, abs=1e-9)
    assert found.error_bound < 1e-11


@pytest.mark.slow
def test_liars_die_cannot_be_exploited():
    found = solved(MODELS / "liars_die.py", fractions=True)
    assert found.metrics["opener_wins"].fraction == "251/516"
    mixes = {
        (each.player, *each.sees): dict(zip(each.options, each.chances))
        for each in found.equilibrium.situations
    }

    def best(seat, die, bids, odds):
        """The seat's wins at best, where `odds` weighs each die that the other may hold."""
        if not odds:
            return 0
        if bids[-1:] == (12,):
            count, face = divmod(bids[-2], 6)
            is_bidder = len(bids) % 2 == seat
            honest = {n: sum(d in (face + 1, 6) for d in (die, n)) > count for n in odds}
            return sum(odds[n] for n in odds if honest[n] == is_bidder)
        moves = range(bids[-1] + 1, 13) if bids else range(12)
        if len(bids) % 2 == seat:
            return max(best(seat, die, (*bids, move), odds) for move in moves)
        after = ({n: odds[n] * mixes[1 - seat, n, bids][move] for n in odds} for move in moves)
        return sum(
            best(seat, die, (*bids, move), {n: p for n, p in left.items() if p})
            for move, left in zip(moves, after)
        )

    even = dict.fromkeys(range(1, 7), 1 / 36)
    wins = [sum(best(seat, die, (), even) for die in even) for seat in (0, 1)]
    assert wins == pytest.approx([251 / 516, 265 / 516], abs=1e-12)


def normal_form(odds, pay, public):
    """`three_moves` with nothing forgotten: what each pair of pure strategies pays, and those."""
    ours = list(product(product((0, 1), repeat=3), repeat=2))  # By card: first, then last by reply.
    theirs = list(product(product((0, 1), repeat=2), repeat=2))  # By card and first move.
    table = np.zeros((len(ours), len(theirs)))
    for (row, one), (column, other), deal in product(enumerate(ours), enumerate(theirs), range(4)):
        first, *lasts = one[deal // 2]
        reply = other[deal % 2][first * public]
        table[row, column] += odds[deal] * pay[8 * deal + 4 * first + 2 * reply + lasts[reply]]
    return table / sum(odds), ours, theirs


def value_of(table):
    rows, columns = table.shape
    sure = np.c_[-table.T, np.ones(columns)], np.zeros(columns)
    bounds = [(0, None)] * rows + [(None, None)]
    return -linprog([0] * rows + [-1], *sure, [[1] * rows + [0]], [1], bounds).fun


def exploited(situations, game):
    """What each seat's strategy gets against the best pure reply."""
    table, ours, theirs = normal_form(game["odds"], game["pay"], game["public"])
    chance = Counter(
        {(s.name, s.sees, n): p for s in situations for n, p in zip(s.options, s.chances)}
    )

    def of_ours(card, first, *lasts):
        known = card * game["recalls_card"], first * game["recalls_move"]
        later = (chance["last", (*known, reply), last] for reply, last in enumerate(lasts))
        return chance["first", card, first] * np.prod(list(later))

    def of_theirs(card, *replies):
        seen = (card, 0), (card, game["public"])
        return np.prod([chance["reply", sees, reply] for sees, reply in zip(seen, replies)])

    rows = np.array([of_ours(0, *low) * of_ours(1, *high) for low, high in ours])
    columns = np.array([of_theirs(0, *low) * of_theirs(1, *high) for low, high in theirs])
    return (rows @ table).min(), (table @ columns).max()


@pytest.mark.slow
def test_random_games_match_the_normal_form_or_are_refused_for_forgetting(monkeypatch):
    luck, ask, fates = random.Random(1), None, Counter()
    monkeypatch.setattr(widening, "_WIDEST", 2)
    for number in range(16):
        recalls = [(1, 1), (1, 1), (0, 1), (1, 0)][number % 4]
        game = dict(zip(["recalls_card", "recalls_move"], recalls))
        game |= {"odds": luck.choices(range(1, 6), k=4), "pay": luck.choices(range(-5, 6), k=32)}
        game["public"] = luck.randrange(2)
        ask = ask or asker(f"{GAMES}:three_moves", game)
        # Every other game is widened from a guess that is poor on purpose.
        monkeypatch.setattr(widening, "_SMALL", 1000 * (number % 2))
        monkeypatch.setattr(
            widening,
            "likely_options",
            lambda form, _: [s.best_options(s.cells) for s in form.sides],
        )
        try:
            found = ask(game, fractions=number % 3 == 0)
        except NoEquilibrium as error:
            assert not all(recalls) and "forgets" in str(error) and "In 'last'" in str(error)
            fates["refused"] += 1
            continue
        value = value_of(normal_form(game["odds"], game["pay"], game["public"])[0])
        assert found.metrics["payoffs"].series[0].mean == pytest.approx(value, abs=1e-9)
        assert exploited(found.equilibrium.situations, game) == pytest.approx((value, value))
        if number % 3 == 0:
            assert Fraction(found.equilibrium.fraction) == pytest.approx(value, abs=1e-9)
        is_warned = any("forgets" in note for note in found.notes)
        assert not (is_warned and all(recalls))
        fates["warned" if is_warned else "solved"] += 1
    assert set(fates) == {"solved", "warned", "refused"}


def test_simultaneous_moves_need_no_memory(monkeypatch):
    @cache
    def worth(left, lead):
        if not left:
            return (1 + np.sign(lead)) / 2
        lose, tie, win, rout = (worth(left - 1, lead + change) for change in (-1, 0, 1, 2))
        return value_of(
            np.array([[tie, lose, (win + rout) / 2], [win, tie, lose], [lose, win, tie]])
        )

    monkeypatch.setattr(sequences, "MOST_SEQUENCES", 1000)  # Far too few for its histories.
    found = solved(f"{GAMES}:skirmish", {"rounds": 5})
    assert found.equilibrium.value == pytest.approx(worth(5, 0), abs=1e-9)
    chances = dict(found.metrics["winner"].distribution)
    assert chances[0] + chances[None] / 2 == pytest.approx(worth(5, 0), abs=1e-9)
    assert found.error_bound < 1e-11 and "forgets" in found.notes[-1]


def test_the_bound_covers_a_strategy_that_is_not_the_best(monkeypatch):
    def evenly(form, *_):
        return [side.plan(np.ones(side.size, np.longdouble)) for side in form.sides]

    monkeypatch.setattr(widening, "programmed", evenly)
    with pytest.raises(ModelError, match="cannot be worked out"):
        solved(f"{GAMES}:matrix_game", fractions=False)
    monkeypatch.setattr(bounds, "_USELESS", 1.0)
    found = solved(f"{GAMES}:matrix_game", fractions=False)
    # Against even play the best row gets 1/2, and the best column gives away 0.
    assert found.equilibrium.exploitability == pytest.approx(0.5)
    assert abs(found.metrics["payoffs"].series[0].mean - 1 / 5) <= found.error_bound


def test_goals_and_sides_in_a_matrix_game():
    ask = asker(f"{GAMES}:matrix_game")
    found = ask(fractions=True)  # [[a, b], [c, d]] is worth (ad - bc) / (a - b - c + d).
    assert [each.fraction for each in found.metrics["payoffs"].series] == ["1/5", "49/5"]
    assert found.metrics["corner"].fraction == "4/25"
    assert ask(goal="payoffs[1]").equilibrium.value == pytest.approx(49 / 5)
    assert ask(goal="corner").equilibrium.value == 0
    team = ask(goal="payoffs[0]", maximize=False, seats="together")
    assert team.metrics["payoffs"].series[0].mean == -1
    assert "gain nothing by sharing" in team.notes[-1]


def test_one_player_with_a_secret_to_guess():
    ask = asker(f"{GAMES}:monty_hall")
    assert ask(goal="win", fractions=True).metrics["win"].fraction == "2/3"
    assert ask(goal="win", maximize=False).metrics["win"].mean == pytest.approx(1 / 3)
    with pytest.raises(InputError, match="--maximize"):
        ask()
    with pytest.raises(NoEquilibrium, match="more than 10 states"):
        ask(goal="win", max_states=10)


def test_forgetting_is_shown_by_two_pasts_that_call_for_different_play():
    def model():
        secret = random.choice(["red", "blue"])
        choose(["nod", "wink"], sees=secret, name="look")
        return choose(["red", "blue"], sees=None, name="guess") == secret

    with pytest.raises(NoEquilibrium, match="forgets") as refusal:
        solved(model, goal="value")
    for words in ("In 'guess', seat 0 sees None", "saw 'red' in 'look'", "saw 'blue' in 'look'"):
        assert words in str(refusal.value)


def test_games_that_have_no_value_are_refused():
    def model(seats=2, replays=False, bonus=0):
        while True:
            picks = [choose((0, 1), player=seat, sees=None) for seat in range(seats)]
            if not replays or picks[0] != picks[1]:
                return {"payoffs": [picks[0], bonus * picks[1] - picks[0]]}

    ask = asker(model)
    with pytest.raises(NoEquilibrium, match="more than two seats"):
        ask({"seats": 3})
    with pytest.raises(NoEquilibrium, match="turn limit"):
        ask({"replays": True})
    with pytest.raises(InputError, match="do not always add up to the same"):
        ask({"bonus": 1})
    assert ask({"bonus": 1}, seats="opposed").equilibrium.value == 1


def test_sees_must_be_given_everywhere_or_nowhere():
    def model():
        return {"winner": choose((0, 1), sees=None) ^ choose((0, 1), player=1)}

    with pytest.raises(ModelError, match=r"at every choose\(\), or at none"):
        solved(model)
