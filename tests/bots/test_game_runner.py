import dataclasses
from dataclasses import make_dataclass
from enum import Enum
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.game_runner import GameRunner, label_of
from oddsmith.engines.bots.lineup import built_in

pytestmark = pytest.mark.usefixtures("quick_builds")

GAMES = Path(__file__).with_name("races.py")
RANDOM, HUMAN = built_in("random"), built_in("human")


@cache
def runner_of(name, bots, engine="native", max_moves=1000):
    job = prepared_job(f"{GAMES}:{name}", {}, None, 3, Limits(), bots)
    return GameRunner(job, job.model.bots, engine, 2, max_moves), job.model.bots


def columns(record):
    fields = dataclasses.asdict(record)
    for part in ("moves", "standings"):
        fields |= {f"{part}.{name}": column for name, column in fields.pop(part).items()}
    return {name: np.asarray(column).tolist() for name, column in fields.items()}


@pytest.mark.parametrize(
    ("name", "bots", "max_moves"),
    [("twelve", "careful,random,moody", 1000), ("stalling", "random", 150)],
)
def test_both_engines_record_the_same_games(name, bots, max_moves):
    found = []
    for engine in ("native", "python"):
        runner, lineup = runner_of(name, bots, engine, max_moves)
        found.append(columns(runner.play(lineup, range(5, 105), detail=True)))
    assert found[0] == found[1]


def test_the_record_holds_what_was_played():
    runner, lineup = runner_of("twelve", "careful,random,moody")
    games = runner.play(lineup, range(50), detail=True)
    last_rounds = games.standings.scores[3::4]
    assert (runner.seats, runner.is_open, games.moves.names) == (3, True, ["draw?"])
    assert (games.payoffs == last_rounds).all()
    assert (games.winners == (last_rounds == last_rounds.max(axis=1, keepdims=True))).all()
    assert (np.bincount(games.moves.game) == games.decisions).all()
    assert set(games.moves.round) == {0, 1, 2, 3}
    assert games.metrics["payoffs"][1].mean == pytest.approx(last_rounds[:, 1].mean())
    keys = games.moves.options[:2].tolist()
    assert list(runner.option_labels(lineup, games, keys, games.moves.names[0]).values()) == [
        "DRAW",
        "STAND",
    ]


def test_a_game_that_goes_on_too_long_is_cut_off():
    runner, lineup = runner_of("stalling", "random", "native", 150)
    games, chance = runner.play(lineup, range(4000)), 0.995**150
    assert 1 - games.finished.mean() == pytest.approx(chance, abs=4 * (0.25 / 4000) ** 0.5)
    assert not games.winners[~games.finished].any()
    assert (games.decisions[~games.finished] == 150).all()


def test_each_option_can_be_tried_from_the_middle_of_a_game():
    runner, (perfect, *_) = runner_of("nim", "perfect,search(simulations=2000),human")
    payoffs = runner.what_if([perfect], 0, 2, rollouts=3)  # 10 stones, less 2 and 1, leave 7.
    assert payoffs.tolist() == [[[0, 1]] * 3, [[0, 1]] * 3, [[1, 0]] * 3]
    last_of_three = runner.what_if([perfect, RANDOM], 0, 0, rollouts=2000)[:, :, 0].mean(axis=1)
    assert last_of_three[1] == 1 and 0.5 < last_of_three[0] < 1


def test_a_human_plays_against_search():
    runner, (_, search, _) = runner_of("nim", "perfect,search(simulations=2000),human")
    asked, moves = [], []

    def ask(decision):
        asked.append(decision.sees.shown()["stones"])
        return 0

    def on_move(decision, taken):
        moves.append((decision.player, decision.options[taken]))

    assert runner.watch([HUMAN, search], 0, on_move, print, ask) == {"winner": 1}
    assert asked == ["10", "8", "4"]
    assert moves == [(0, 1), (1, 1), (0, 1), (1, 3), (0, 1), (1, 3)]


def test_a_move_is_labelled_by_the_names_of_its_parts():
    Gem = Enum("Gem", "RED BLUE")
    Card, Buy = make_dataclass("Card", ["name", "cost"]), make_dataclass("Buy", ["card"])
    Take, Bid = make_dataclass("Take", ["gems"]), make_dataclass("Bid", ["count"])
    moves = Buy(Card("Mine", 3)), Take((Gem.RED, Gem.BLUE)), (Gem.RED, 2), Bid(2), (1, 2)
    labels = ["Buy(Mine)", "Take(RED, BLUE)", "(RED, 2)", "Bid(count=2)", "(1, 2)"]
    assert [label_of(each) for each in moves] == labels
