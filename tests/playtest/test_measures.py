"""The figures, against closed forms and against a recount of the replays."""

import enum
import math
import random
from itertools import pairwise, product

import pytest

from oddsmith import choose, playtest

pytestmark = pytest.mark.usefixtures("quick_builds")

GAMES = 30


def is_within_noise(figure, truth):
    low, high = figure["ci95"]
    return abs(figure["value"] - truth) < high - low  # Four standard errors.


def test_the_leaders_chances_match_an_enumeration(play):
    gaps = [a - b for a, b in product(range(6), repeat=2)]
    games = list(product(gaps, repeat=2))
    led = [(early, late) for early, late in games if early]
    won = [(early, late) for early, late in games if early + late]
    found = play("points", rounds=2, games=1500).to_json()
    leader_wins = sum(early * (early + late) > 0 for early, late in led) / len(led)
    comebacks = sum(early * (early + late) < 0 for early, late in won) / len(won)
    assert is_within_noise(found["leads"]["by_round"]["1"], leader_wins)
    assert is_within_noise(found["leads"]["comebacks"], comebacks)
    assert is_within_noise(found["draws"], 1 - len(won) / len(games))
    holds = leader_wins + sum(early + late == 0 for early, late in led) / len(led) / 2
    assert is_within_noise(found["momentum"]["holds"], holds)
    assert is_within_noise(found["momentum"]["baseline"], holds)


def test_a_lead_that_cannot_be_lost_decides_the_game_at_once(play):
    decided = play("points", head_start=50, games=200).to_json()["decided"]
    assert (decided["round"]["value"], decided["share_left"]["value"]) == (1, 7 / 8)


def test_the_length_of_a_game_that_ends_by_a_flat_chance(play):
    length = play("sudden_death", games=1500).to_json()["length"]
    assert length["unit"] == "round"
    assert is_within_noise(length["mean"], 10)
    assert length["percentiles"]["50"] == math.ceil(math.log(0.5) / math.log(0.9))


def test_the_figures_match_a_recount_of_the_replays(play):
    result = play("work", bots="random", games=GAMES)
    games = [result.replay(each) for each in range(GAMES)]
    changes = moves = 0
    for game in games:
        scores = [each["scores"] for each in game.events if "round" in each]
        leaders = [first > second for first, second in scores if first != second]
        changes += sum(before != after for before, after in pairwise(leaders))
        moves += sum("taken" in each for each in game.events)
    found = result.to_json()
    assert found["seats"][1]["win_rate"] == sum(g.result["winner"] == 1 for g in games) / GAMES
    assert found["leads"]["changes"]["value"] == pytest.approx(changes / GAMES)
    load = found["thinking"]["load"]
    assert [load[name]["value"] for name in load] == [moves / GAMES, 2, 3]


def test_the_engine_and_the_threads_change_no_figure(play):
    def figures(**options):
        found = play("points", snowball=1, bots="random", games=200, **options).to_json()
        return {name: found[name] for name in found if name not in ("engine", "seconds")}

    assert figures() == figures(engine="native", threads=2)


def test_only_the_decisions_that_change_the_winner_matter(play):
    # From two stones, taking both wins and taking one loses.
    native = {"engine": "native", "bots": "search(simulations=20)", "games": 100, "effort": 0.05}
    found = play("nim", stones=2, **native).to_json()
    assert found["stakes"]["overall"]["gap"]["value"] == 1
    assert found["stakes"]["overall"]["matter"]["value"] == 1
    assert [each["rate"]["value"] for each in found["options"]["take"]] == [1, 0]
    # Search always wins as the first seat, and as the second when random takes one stone.
    assert is_within_noise(found["skill"][0]["score"], 0.75)


class Suit(enum.IntEnum):
    CLUBS = 1
    HEARTS = 2


def suits_and_bids():
    suit, bid = choose(list(Suit), name="suit"), choose([1, 2], player=1, name="bid")
    return {"winner": int(suit == bid)}


def any_option(decision):
    return random.choice(decision.options)


def test_equal_options_of_two_decisions_keep_their_own_labels():
    found = playtest(suits_and_bids, bots=any_option, games=100, engine="python").to_json()
    labels = {name: {it["option"] for it in each} for name, each in found["options"].items()}
    assert labels == {"suit": {"CLUBS", "HEARTS"}, "bid": {"1", "2"}}
