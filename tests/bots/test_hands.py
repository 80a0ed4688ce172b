"""In a game with hands, best play and every bot know just what the contract says."""

import json
import math
import runpy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from agreement import assert_engines_agree
from bots import dealing
from pacing import slow_after

from oddsmith import Deck, Hand, InputError, ModelError, choose, show, simulate, solve
from oddsmith.analyses.playtest.api import play_one

FILE = Path(__file__).parents[1] / "models" / "hands.py"
WHOLE_GAMES = FILE.with_name("hand_games.py")
MODELS = runpy.run_path(str(FILE)) | runpy.run_path(str(WHOLE_GAMES))
WINS = {game.__name__: chance for game, chance in MODELS["WINS"].items()}
Card, Die, Player = MODELS["Card"], MODELS["Die"], MODELS["Player"]
GAMES = 600
UNGUIDED = "search(training=0)"  # It has only its deals to go by.

pytestmark = pytest.mark.usefixtures("quick_builds")


def first_wins(result):
    return dict(result["winner"].distribution).get(0, 0.0)


def noise(chance):
    return 4 * math.sqrt(chance * (1 - chance) / GAMES)


def played(model, bot, **settings):
    return first_wins(simulate(model, settings, bots=bot, trials=GAMES, engine="native"))


def written(tmp_path, source):
    (file := tmp_path / "game.py").write_text(source)
    return f"{file}:game"


@pytest.mark.parametrize("name", slow_after(3, WINS))
def test_best_play(name):
    assert first_wins(solve(MODELS[name])) == pytest.approx(float(WINS[name]))


SEARCHED = [
    *("after_a_miss", "sampled", "rolled_in_place", "rolled_in_the_open", "visibly_out"),
    *("shown_to_me", "played_in_secret", "passed_on_later", "drawn_after_a_swap", "in_a_global"),
    *("placed_by_a_roll", "placed_by_a_roll_and_then_dealt", "picked_an_object"),
    *("told_by_the_size_of_a_forgotten_hand", "swapped_with_a_widow"),
]


@pytest.mark.parametrize("name", slow_after(0, SEARCHED))
def test_search(name):
    chance = float(WINS[name])
    assert played(MODELS[name], UNGUIDED) == pytest.approx(chance, abs=noise(chance))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["popped", "summed", "in_an_attribute", "in_a_dict", "shown_to_me", "hands_swapped"]
)
def test_learned(name):
    chance, found = float(WINS[name]), played(MODELS[name], "learned")
    assert found == pytest.approx(chance, abs=noise(chance) + 0.02 * (chance == 1))


@pytest.mark.parametrize("seed", slow_after(1, range(40)))
def test_best_play_of_generated_games_matches_brute_force(seed, tmp_path):
    source, steps = dealing.generated(seed)
    found = first_wins(solve(written(tmp_path, source)))
    assert found == pytest.approx(float(dealing.best_chance(steps)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 108))
def test_no_bot_does_better_than_what_it_has_seen_allows(seed, tmp_path):
    source, steps = dealing.generated(seed)
    game, best = written(tmp_path, source), float(dealing.best_chance(steps))
    assert played(game, UNGUIDED) == pytest.approx(best, abs=noise(best) + 0.02)
    assert played(game, "learned", **{"learned.budget": 300_000}) <= best + noise(best)


@pytest.mark.parametrize("seed", slow_after(1, range(200, 212)))
def test_changing_unseen_cards_changes_no_choice_of_a_designers_bot(seed, tmp_path):
    """Of all the deals that look alike to seat 0, each must give the same guess."""
    source, steps = dealing.generated(seed)
    source = source.replace("shuffle(deck)\n", "shuffle(deck)\n    order = Hand(None, deck)\n")
    source = source.replace('"rest"', '"deal": str([*order, guess]), "rest"')
    result = simulate(written(tmp_path, source), bots="peeker", trials=GAMES, engine="native")
    guesses = {}
    for text, _ in result["deal"].distribution:
        *order, guess = json.loads(text)
        assert guesses.setdefault(dealing.played(steps, order)[0], guess) == guess
    if len(guesses) == len(result["deal"].distribution):
        pytest.skip("In this game, no two of the deals look alike.")


@pytest.mark.slow
def test_search_finds_deals_for_a_whole_deck():
    """Random play takes a quarter of the 13 hearts."""
    bots, games = f"{UNGUIDED},random,random,random", 40
    result = simulate(MODELS["hearts"], {"search.simulations": 50}, bots=bots, trials=games)
    mine = result.to_json()["metrics"]["payoffs"]["series"][0]
    assert mine["mean"] - 2 * mine["sd"] / math.sqrt(games) > -13 / 4
    assert not [each for each in result.notes if "Warning" in each]


def test_kuhn_poker():
    result = solve(MODELS["kuhn"], fractions=True)
    assert result.to_json()["metrics"]["payoffs"]["series"][0]["fraction"] == "-1/18"
    assert "hand: ['Q'], moves: ['check', 'bet']" in repr(result)


@pytest.mark.slow
def test_liars_dice():
    assert first_wins(solve(MODELS["liars_die"])) == pytest.approx(float(Fraction(251, 516)))


def test_the_engines_agree():
    assert_engines_agree(MODELS["shuffled_back"], trials=50)


def test_plain_python_plays_it():
    code = f"import runpy; print(sum(runpy.run_path({str(WHOLE_GAMES)!r})['kuhn']()['payoffs']))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_the_output_names_what_nobody_sees():
    [note] = [each for each in solve(MODELS["in_an_attribute"]).notes if "taken to know" in each]
    assert "Nobody sees `best`" in note


def test_the_output_names_a_mark_that_goes_with_its_card():
    def game():
        hand = Hand(1, [Die()])
        for die in hand:
            if die.face == 0:
                die.is_blank = True
        return {"winner": choose([0, 1])}

    assert [each for each in solve(game).notes if "see a card see its `is_blank`" in each]


@pytest.mark.slow
def test_learned_matches_a_card_on_show_with_its_hand():
    """There are too many deals to learn by heart. Always saying no wins 71%."""

    def game():
        deck = Deck([Card(suit, rank) for suit in range(4) for rank in range(13)])
        players = [Player(seat, Hand(seat, deck.deal(5))) for seat in range(2)]
        top = deck.draw()
        said = choose([False, True])
        return {"winner": int(said != any(card.rank == top.rank for card in players[0].hand))}

    assert played(game, "learned", **{"learned.budget": 2_000_000}) > 0.95


def test_a_replay_shows_what_the_seat_knew():
    game = play_one(MODELS["shown_to_me"], 0, params={}, bots="random").to_json()
    shown, theirs, mine = game["events"]
    assert shown["to"] == [0] and f"seat=1, hand={shown['shown']}" in mine["sees"]
    assert "seat=0, hand=[?]" in theirs["sees"] and "?" not in mine["sees"]


def test_a_person_is_not_told_a_secret_pick(monkeypatch, capsys):
    def game():
        pick = choose(["rock", "paper"], player=1, secret=True)
        return {"winner": int(choose(["left", "right"]) == pick)}

    monkeypatch.setattr("builtins.input", lambda: "left")
    play_one(game, 0, params={}, bots="human,random")
    said = capsys.readouterr().out
    assert "a secret pick" in said and "rock" not in said and "paper" not in said


@pytest.mark.parametrize("engine", ["native", "python"])
def test_a_designers_bot_finds_only_known_cards_but_the_true_size(engine):
    def game():
        hands = [Hand(0, [1]), Hand(1, [2, 3, 4])]
        show(hands[1], to=0)
        hands[1].remove(3)
        hands[1].append(Hand(None, [5]).pop())
        guess = choose(range(1000))
        return {"winner": 0, "guess": guess, "held": sum(hands[1])}

    def bot(decision):
        theirs = decision.sees["hands"][1]
        return 100 * len(theirs) + sum(theirs)

    result = simulate(game, bots=bot, trials=3, engine=engine)
    assert (result["guess"].mean, result["held"].mean) == (306, 11)


@pytest.mark.parametrize(
    ("name", "bot"),
    [
        ("summed", lambda d: d.sees["card"]),
        ("in_an_attribute", lambda d: d.sees["rival"].best),
        ("popped", lambda d: d.sees["deck"][0]),
    ],
)
def test_a_designers_bot_may_not_read_a_secret(name, bot):
    with pytest.raises(ModelError, match="has a bot read"):
        simulate(MODELS[name], bots=bot, trials=3, engine="native")


def test_hands_and_sees_do_not_mix():
    def game():
        hand = Hand(0, [0, 1])
        return {"winner": choose(hand, sees=len(hand))}

    with pytest.raises(InputError, match="Leave `sees` out"):
        solve(game)


@pytest.mark.parametrize("seat", [-1, 32, "me", ["J", "Q"]])
def test_a_hand_needs_a_seat(seat):
    with pytest.raises(ValueError, match="not a seat"):
        Hand(seat)
