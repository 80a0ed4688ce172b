"""Whole games: the wait for a default playtest, and random Pig against OpenSpiel on one core.

Both sides play Pig to 100, and may hold at any time. Our time includes the statistics.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.real_games import BATTLES
from bench.sampling import MODELS, RISK, best_of, cpython_seconds, show
from oddsmith import choose, simulate

GOAL = 100
PLAYTESTED = ["love_letter.py", "gems.py"]
# Waits are in units of CPython's time for `BATTLES` of Risk, which is taken as 3 s.
SECONDS_A_UNIT = 3


def pig():
    """OpenSpiel's rules: a turn opens with a choice, and enough points must be held."""
    scores, player, points, moves = [0, 0], 0, 0, 0
    while scores[0] < GOAL and scores[1] < GOAL:
        moves += 1
        options = ["stop"] if scores[player] + points >= GOAL else ["roll", "stop"]
        if choose(options, player=player) == "stop":
            scores[player] += points
        elif (die := random.randint(1, 6)) > 1:
            points += die
            continue
        player, points = 1 - player, 0
    return {"winner": 1 - player, "moves": moves}


def peers_game():
    import pyspiel

    return pyspiel.load_game("pig", {"winscore": GOAL, "horizon": 10**6})


def peers_play(games: int, on_end=lambda state: None) -> float:
    import pyspiel

    game, bots = peers_game(), [pyspiel.make_uniform_random_bot(seat, seat) for seat in (0, 1)]
    started = time.perf_counter()
    for seed in range(games):
        state = game.new_initial_state()
        pyspiel.evaluate_bots(state, bots, seed)
        on_end(state)
    return (time.perf_counter() - started) / games


def our_play(games: int) -> float:
    return simulate(pig, trials=games, threads=1, engine="native").seconds["run"] / games


def cold_playtest(game: str) -> tuple[float, float]:
    """The seconds until the seats first come through a pipe, and until the command ends."""
    command = [Path(sys.executable).with_name("oddsmith"), "playtest", MODELS / game]
    with tempfile.TemporaryDirectory() as cache:
        variables, started = os.environ | {"ODDSMITH_CACHE": cache}, time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as running:
            tables = [time.perf_counter() for line in running.stdout if line.startswith(b"Seat ")]
        if running.returncode:
            raise subprocess.CalledProcessError(running.returncode, command)
        return tables[0] - started, time.perf_counter() - started


def playtests() -> None:
    unit = BATTLES * best_of(lambda: cpython_seconds(MODELS / RISK))[0]
    print(f"A default playtest, cold, over CPython's {unit:.1f} s for {BATTLES:,} Risk battles")
    for game in PLAYTESTED:
        seats, whole = cold_playtest(game)
        show(
            f"  {game}, to the seats",
            seats / unit,
            f"{seats:.1f} s",
            most=round(10 / SECONDS_A_UNIT, 1),
        )
        show(f"  {game}, in all", whole / unit, f"{whole:.1f} s", most=60 / SECONDS_A_UNIT)


def run() -> None:
    playtests()
    moves: list[int] = []
    peers_play(2000, lambda state: moves.append(sum(m.player >= 0 for m in state.full_history())))
    our_moves = simulate(pig, trials=100_000)["moves"].mean
    print(f"Decisions a game: ours {our_moves:.1f}, OpenSpiel's {sum(moves) / len(moves):.1f}")
    ours, peers = best_of(lambda: our_play(1_000_000), lambda: peers_play(20_000))
    print(f"Random Pig: ours {ours * 1e6:.2f} µs a game, OpenSpiel {peers * 1e6:.1f} µs")
    print(f"  {peers / ours:.1f}× as fast (aim: 10×)")
