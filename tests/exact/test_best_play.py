"""Best play, against published values and against trying every policy."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from pacing import slow_after
from scripts import MODELS
from solving import best, solved

from oddsmith import Deck, InputError, ModelError, choose


def test_three_sixes_and_two_fives():
    found = solved(MODELS / "rerolls.py", goal="value", fractions=True)
    assert found.metrics["value"].fraction == "14990465709485/114254951251968"


def test_yahtzee():
    def model():
        dice = sorted(random.randint(1, 6) for _ in range(5))
        for _ in range(2):
            face = choose(set(dice))
            kept = [die for die in dice if die == face]
            dice = sorted(kept + [random.randint(1, 6) for _ in range(5 - len(kept))])
        return dice[0] == dice[-1]

    assert solved(model, goal="value", fractions=True).metrics["value"].fraction == "347897/7558272"


def test_pig_alone():
    found = solved(f"{MODELS / 'pig.py'}:solitaire", goal="turns", maximize=False)
    assert found.metrics["turns"].mean == pytest.approx(12.545232352, abs=1e-9)
    assert found.error_bound < 1e-9
    [table] = found.decisions
    assert set(table.variables) == {"score", "needed", "points"}
    score, points = (
        np.array(table.variables[n].values)[table.variables[n].codes] for n in ("score", "points")
    )
    # With one point to go, holding can only waste a turn.
    assert not table.taken[score + points == 99][score[score + points == 99] > 90].any()
    assert table.taken[(score == 0) & (points == 30)].tolist() == [1]


def test_pig_for_two_against_value_iteration():
    goal = 12
    wins = np.zeros((2 * goal, goal, 2 * goal))
    mine, _, points = np.indices(wins.shape)
    wins[mine + points >= goal] = 1
    for _ in range(60):
        for i, j, k in itertools.product(range(goal), repeat=3):
            if i + k < goal:
                rolling = (1 - wins[j, i, 0] + wins[i, j, k + 2 : k + 7].sum()) / 6
                wins[i, j, k] = max(rolling, 1 - wins[j, i + k, 0] if k else 0)
    found = solved(f"{MODELS / 'pig.py'}:duel", {"goal": goal}, goal="first_wins")
    assert found.seats == "opposed"
    assert found.metrics["first_wins"].mean == pytest.approx(wins[0, 0, 0], abs=1e-12)


def maze(moves, movers, prizes):
    room = 0
    while room < len(moves):
        room = random.choices(range(len(moves) + 2), choose(moves[room], player=movers[room]))[0]
    return prizes[room - len(moves)]


def value_of(policy, moves, prizes):
    """With a game that never ends worth nothing."""
    steps = np.array([np.divide(moves[r][c], sum(moves[r][c])) for r, c in enumerate(policy)])
    whole = np.vstack([steps, np.eye(len(moves) + 2)[-2:]])
    for _ in range(45):
        whole = whole @ whole
        whole /= whole.sum(axis=1, keepdims=True)
    return whole[0, -2:] @ prizes


@pytest.mark.parametrize("seed", slow_after(8, range(30)))
def test_random_games_against_every_pair_of_policies(seed):
    """Some rooms lead only to each other, and some are left once in a million steps."""
    rng, rooms, prizes = random.Random(seed), 5, [1, 0]

    def weights():
        row = [rng.choice([0, 0, 0, 1, 3]) for _ in range(rooms + 2)]
        row[rng.randrange(rooms)] += rng.choice([1, 1, 10**6])
        return row

    moves = [[weights(), weights()] for _ in range(rooms)]
    movers = [rng.randrange(1 + seed % 2) for _ in range(rooms)]
    values = np.array([value_of(p, moves, prizes) for p in itertools.product((0, 1), repeat=rooms)])
    worst = values.reshape((2,) * rooms).min(axis=tuple(np.flatnonzero(movers)))
    found = solved(
        maze, {"moves": moves, "movers": movers, "prizes": prizes}, goal="value", seats="opposed"
    )
    metric = found.metrics.get("value")
    assert (metric.applies * (metric.mean or 0) if metric else 0) == pytest.approx(
        worst.max(), abs=1e-7
    )


def test_a_tie_is_broken_towards_ending():
    def model():
        while choose(["pass", "play"]) == "pass":
            pass
        return random.randint(1, 6)

    for maximize in (True, False):
        found = solved(model, goal="value", maximize=maximize)
        assert (found.metrics["value"].mean, found.never_ends) == (pytest.approx(3.5), 0)


def test_passing_for_ever_is_not_the_fewest_turns():
    def model():
        turns = 0
        while True:
            if choose(["pass", "roll"]) == "roll":
                turns += 1
                if random.randint(1, 6) == 6:
                    return turns

    assert best(model, maximize=False) == pytest.approx(6)


def test_a_small_gain_in_a_slow_loop_is_found():
    def model():
        while choose(["settle", "grind"]) == "grind":
            if random.random() < 1e-11:
                return random.random() < 0.6
        return random.random() < 0.5

    found = solved(model, goal="value")
    assert found.metrics["value"].mean == pytest.approx(0.6)


def test_a_gain_without_end_is_refused():
    def model():
        gold = 0
        while choose(["mine", "leave"]) == "mine":
            gold += 1
        return gold

    with pytest.raises(ModelError, match="as high as they like"):
        best(model)


def test_nor_is_it_cut_short_where_the_states_run_out():
    def model():
        gold = 0
        while choose(["leave", "mine"]) == "mine":
            gold += 1
        return gold * 2

    with pytest.raises(ModelError, match="too large"):
        best(model, max_states=1000)


def test_a_game_with_no_end_of_states_and_a_counter_for_a_goal():
    def model():
        tries = heat = 0
        while choose([0.75, 0.5]) > random.random() or heat == 0:
            tries, heat = tries + 1, heat + 1
        return tries

    found = solved(model, goal="value", maximize=False, max_states=5000)
    assert abs(found.metrics["value"].mean - 2) <= found.error_bound < 1e-6


@pytest.mark.slow
def test_a_counter_that_can_be_lost_stays_in_the_state():
    def model():
        loot = 0
        while choose(["delve", "leave"]) == "delve":
            if random.randint(1, 4) == 1:
                return 0
            loot += 1
        return loot

    assert best(model) == pytest.approx(3 * 0.75**3)


def test_stalling_that_decides_the_game_is_refused():
    def model():
        while choose(["pass", "resign"], player=1) == "pass":
            pass
        return {"payoffs": [1, -1] if random.randint(0, 3) else [-1, 1]}

    def mirrored():
        while choose(["pass", "resign"]) == "pass":
            choose(["wait"], player=1)
        return {"payoffs": [-1, 1] if random.randint(0, 3) else [1, -1]}

    for game in (model, mirrored):
        with pytest.raises(ModelError, match="turn limit"):
            solved(game, goal="payoffs")


@pytest.mark.parametrize(
    ("look", "chance"),
    [
        (lambda deck: None, Fraction(1, 4)),
        (lambda deck: (list(deck), deck.count(1), 1 in deck, len(deck)), Fraction(1, 4)),
        (lambda deck: deck[0], Fraction(1, 3)),
        (lambda deck: deck[:2], Fraction(1, 2)),
        (lambda deck: deck[-1], 1),
        (lambda deck: [card for card in deck], Fraction(1, 4)),  # noqa: C416
    ],
)
def test_a_player_knows_only_the_cards_that_were_looked_at(look, chance):
    def model():
        deck = [1, 2, 3, 4]
        random.shuffle(deck)
        look(deck)
        return choose([1, 2, 3, 4]) == deck.pop()

    assert best(model) == pytest.approx(chance)


def test_a_player_counts_cards():
    def model():
        deck, right = Deck(["red", "black"] * 2), 0
        for _ in range(4):
            right += choose(["red", "black"]) == deck.draw()
        return right

    found = solved(model, goal="value")
    assert found.metrics["value"].mean == pytest.approx(17 / 6)
    assert "right" not in found.decisions[0].variables


def test_a_random_number_that_a_player_would_know_is_refused():
    def model():
        luck = random.random()
        return choose([True, False]) == (luck < 0.5)

    with pytest.raises(ModelError, match="exact value of a random"):
        best(model)


def test_seats_must_be_said_to_be_together_or_opposed():
    def model():
        return choose([1, 2]) * choose([3, 5], player=1)

    with pytest.raises(InputError, match=r"--together.*--opposed"):
        best(model)
    assert (best(model, seats="together"), best(model, seats="opposed")) == (10, 6)
    assert best(model, seats="opposed", maximize=False) == 5


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        (None, "--maximize"),
        ("scor", "Did you mean 'score'"),
        ("bonus", "None"),
        ("log", r"log\[0\]"),
    ],
)
def test_a_goal_must_be_a_number(goal, message):
    def model():
        score = choose([1, 2])
        return {"score": score, "bonus": score - 1 or None, "log": [score]}

    with pytest.raises(InputError, match=message):
        solved(model, goal=goal)
