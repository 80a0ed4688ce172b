"""What every example game must do. A game is a function that returns a winner, winners or payoffs,
and a bot is one whose first parameter is `decision`."""

import inspect
import math
import random
import re
from importlib import import_module
from pathlib import Path

import pytest
from agreement import assert_engines_agree

from oddsmith import examples
from oddsmith.rules import decisions
from oddsmith.rules.decisions import Decision, Sees

OUTCOMES = {"winner", "winners", "payoffs"}
PLAYS, MOST_DECISIONS = 5, 20_000


def functions_of(module):
    functions = inspect.getmembers(module, inspect.isfunction)
    return [each for _, each in functions if each.__module__ == module.__name__]


def needed(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def variables_of(function):
    """Those of its call that is under way, and of the calls that it has made."""
    frame, found = inspect.currentframe(), {}
    while frame.f_back.f_code is not function.__code__:
        frame = frame.f_back
        if frame.f_globals is function.__globals__:
            found = {**frame.f_locals, **found}
    return {**frame.f_back.f_locals, **found}


GAMES = [
    function
    for path in sorted(Path(examples.__file__).parent.glob("[a-z]*.py"))
    for function in functions_of(import_module(f"{examples.__name__}.{path.stem}"))
    if not needed(function) and re.search(r'"(winners?|payoffs)":', inspect.getsource(function))
]
each_game = pytest.mark.parametrize("game", GAMES, ids=lambda game: game.__name__)


def test_the_games_are_found():
    assert {"card_duel", "dominion", "duel", "orchard", "perudo"} <= {g.__name__ for g in GAMES}


@each_game
@pytest.mark.usefixtures("either_optimiser")
def test_the_engines_agree(game):
    assert_engines_agree(game, trials=20)


@each_game
def test_it_keeps_the_contract_under_plain_python(game, monkeypatch):
    bots = [each for each in functions_of(inspect.getmodule(game)) if needed(each) == ["decision"]]
    bots = [bot for bot in bots if not inspect.getfullargspec(bot).varargs]
    asked, rounds, seated = [], [], []

    def decide(options, player, sees, name):
        asked.append((player, sees is Sees.EVERYTHING))
        assert len(asked) < MOST_DECISIONS, "The game does not finish."
        if seated[-1] is None:
            return random.randrange(len(options))
        if sees is Sees.EVERYTHING:
            sees = variables_of(game)
        answer = seated[-1](Decision(list(options), sees, player, name))
        assert answer in options
        return options.index(answer)

    monkeypatch.setattr(decisions, "decide", decide)
    monkeypatch.setattr(decisions, "mark_round", lambda *both: rounds.append([*map(list, both)]))
    random.seed(1)
    for bot in [None, *bots] * PLAYS:
        seated.append(bot)
        del asked[:], rounds[:]
        result = game()
        seats = set(range(1 + max(player for player, _ in asked)))
        seats |= set(range(inspect.getcallargs(game).get("players", 0)))  # One may be out at once.
        assert {player for player, _ in asked} <= seats
        assert len({is_left_out for _, is_left_out in asked}) == 1
        for scores, out in rounds:
            assert len(scores) == len(seats) and all(map(math.isfinite, scores))
            assert set(out) <= seats
        (kind,) = OUTCOMES & result.keys()
        if kind == "payoffs":
            assert len(result[kind]) == len(seats) and all(map(math.isfinite, result[kind]))
        elif result[kind] is not None:
            winners = result[kind] if kind == "winners" else [result[kind]]
            assert all(type(seat) is int and seat in seats for seat in winners)
            assert not (rounds and set(winners) & set(rounds[-1][1]))
