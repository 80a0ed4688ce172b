"""How well `search` plays against designers' bots, and at Connect Four against OpenSpiel.

The peer is OpenSpiel's C++ `MCTSBot`, with its solver on and one random rollout a leaf. Its
simulations are set after each game, so that its processor time a move keeps level with ours. Ours
is all the rest of the process's time, which includes following each game in CPython.
"""

import itertools
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np

from bench.sampling import MODELS
from oddsmith.analyses.shared.checks import prepared_job
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.game_runner import GameRunner
from oddsmith.examples import boomtown, connect_four, love_letter
from oddsmith.rules.knowledge import cards_known
from oddsmith.studies.playtest.evidence import score_of

SIMULATIONS, CONNECT_FOUR_GAMES = 3000, 300
PEERS_UCT_C = 1.4
HITS_TRIED = 300


def runner_of(game, bots, threads=2, **params) -> tuple[GameRunner, tuple]:
    job = prepared_job(game, params, None, 0, Limits(), bots)
    runner = GameRunner(job, job.model.bots, "native", threads, 10_000)
    runner._game.sampler.code.wait()  # For the optimised build.
    return runner, job.model.bots


def shown(scores) -> str:
    found = score_of(np.asarray(scores, float))
    return f"{found.value:.1%} ({found.ci95[0]:.1%} to {found.ci95[1]:.1%})"


def seatings(runner, bot, rival, games):
    """The bot takes each seat in turn, with the rival in all the others."""
    for seat in range(runner.seats):
        lineup = [bot if each == seat else rival for each in range(runner.seats)]
        yield seat, lineup, range(seat * games // runner.seats, (seat + 1) * games // runner.seats)


def against(title, game, rival, games, aim="", bot="search", **params) -> tuple[GameRunner, tuple]:
    runner, bots = runner_of(game, [bot, rival], **params)
    runner.play(bots[:1], range(1))  # Any training is not timed.
    started, wins = time.process_time(), []
    for seat, lineup, trials in seatings(runner, *bots, games):
        wins += list(runner.play(lineup, trials).winners[:, seat])
    seconds = (time.process_time() - started) / games
    print(f"{title}: {bot} wins {shown(wins)} against {bots[1].name}{aim}")
    print(f"  {games:,} games, at {seconds * 1e3:.1f} ms of processor time each", flush=True)
    return runner, bots


def guess_is_bad(decision, guess) -> bool | None:
    """None where no guess can hit, or the deck is empty and the round is about to end anyway."""
    table, seat, cards = decision.sees["table"], decision.player, love_letter.Card
    mine, known = table[seat].hand, cards_known(decision.sees["target"].hand, seat)
    seen = Counter([*decision.sees["face_up"], *mine, *(c for p in table for c in p.discards)])
    possible = set(known or (c for c in cards if seen[c] < love_letter.COPIES[c])) - {cards.GUARD}
    return guess not in possible if possible and len(decision.sees["deck"]) else None


@dataclass
class Guess:
    seat: int
    trial: int
    move: int
    is_bad: bool
    hit: int | None  # The option that names the target's card, unless that is a Guard.
    needs_decoys: bool  # It holds the Princess, and another rival would be left to attack it.


def guesses_in(runner, lineup, seat, trial) -> list[Guess]:
    """Judged in CPython, from what the seat itself can see."""
    found, moves = [], itertools.count()

    def on_move(decision, taken):
        move, options = next(moves), decision.options
        is_guess = (decision.player, decision.name) == (seat, "guess")
        if is_guess and (is_bad := guess_is_bad(decision, options[taken])) is not None:
            table, [held] = decision.sees["table"], decision.sees["target"].hand
            hit = options.index(held) if held in options else None
            rivals = sum(bool(each.hand) for each in table) - 1
            needs_decoys = rivals > 1 and love_letter.Card.PRINCESS in table[seat].hand
            found.append(Guess(seat, trial, move, is_bad, hit, needs_decoys))

    runner.watch(lineup, trial, on_move, print)
    return found


def worth_of_a_hit(runner, bots, guesses: list[Guess]) -> str:
    """In points of the chance to win, with `counter` playing on in every seat."""
    gains = []
    for each in [each for each in guesses if each.hit is not None][:HITS_TRIED]:
        lineup = [bots[seat != each.seat] for seat in range(runner.seats)]
        wins = runner.what_if(lineup, each.trial, each.move, 50, bots[1:])[:, :, each.seat]
        gains.append(100 * (wins[each.hit] - wins[each.hit - 1]).mean())
    return f"{np.mean(gains):+.1f} ± {1.96 * np.std(gains) / len(gains) ** 0.5:.1f} points"


def guesses(runner, bots, games) -> None:
    """A guess matters where a hit helps. Both kinds are shown, with what a hit is worth."""
    found = [
        guess
        for seat, lineup, trials in seatings(runner, *bots, games)
        for trial in trials
        for guess in guesses_in(runner, lineup, seat, trial)
    ]
    for needs_decoys, title in (
        (False, "(aim: under 1%)"),
        (True, "holding the Princess"),
    ):
        if some := [each for each in found if each.needs_decoys == needs_decoys]:
            bad = shown([each.is_bad for each in some])
            print(f"  {bad} of {len(some):,} guesses cannot be right {title}")
            print(f"    a hit is worth {worth_of_a_hit(runner, bots, some)}", flush=True)


@dataclass
class Clock:
    seconds: float = 0.0
    moves: int = 0

    @property
    def a_move(self) -> float:
        return self.seconds / self.moves


def match(runner, bots, trial, peers_simulations, ours: Clock, theirs: Clock) -> float:
    """Our points from one game. Both programs follow it, and must agree on its result."""
    import pyspiel

    game, seat = pyspiel.load_game("connect_four"), trial % 2
    evaluator = pyspiel.RandomRolloutEvaluator(1, trial)
    peer = pyspiel.MCTSBot(
        game, evaluator, PEERS_UCT_C, peers_simulations, 1000, True, trial, False
    )
    state, before = game.new_initial_state(), theirs.seconds

    def on_move(decision, taken):
        state.apply_action(decision.options[taken])
        (ours if decision.player == seat else theirs).moves += 1

    def ask(decision):
        started = time.process_time()
        column = peer.step(state)
        theirs.seconds += time.process_time() - started
        return decision.options.index(column)

    started = time.process_time()
    winner = runner.watch(bots[:: 1 - 2 * seat], trial, on_move, print, ask)["winner"]
    ours.seconds += time.process_time() - started - (theirs.seconds - before)
    points = 0.5 if winner is None else float(winner == seat)
    assert state.is_terminal() and state.returns()[seat] == 2 * points - 1
    return points


def against_openspiel(simulations=SIMULATIONS, games=CONNECT_FOUR_GAMES) -> None:
    bots = [f"search(simulations={simulations})", "human"]
    runner, bots = runner_of(connect_four.connect_four, bots, threads=1)
    ours, theirs, points, given = Clock(), Clock(), [], [simulations]
    warm_up = 10  # Games that only find the peer's number of simulations.
    for trial in range(warm_up + games):
        points.append(match(runner, bots, trial, given[-1], ours, theirs))
        given.append(round(np.mean(given) * ours.a_move / theirs.a_move))
        if trial + 1 == warm_up:
            ours, theirs, points, given = Clock(), Clock(), [], given[-1:]
    print(f"Connect Four: search takes {shown(points)} of the points from OpenSpiel (aim: 60%)")
    print(f"  {games} games: {points.count(1)} won, {points.count(0.5)} drawn")
    print(f"  ours: {ours.a_move * 1e3:.1f} ms a move, for {simulations:,} simulations")
    print(f"  OpenSpiel's: {theirs.a_move * 1e3:.1f} ms a move, for {np.mean(given):,.0f}")


def run() -> None:
    against("gems.py", MODELS / "gems.py", "greedy", 200, " (aim: 88%)")
    against("Boomtown", boomtown.boomtown, boomtown.investor, 600)
    for players, games, aim in (2, 4000, 56), (4, 3000, 30):
        title, game = f"Love Letter for {players}", love_letter.love_letter
        table = against(title, game, love_letter.counter, games, f" (aim: {aim}%)", players=players)
        guesses(*table, 2000)
    against_openspiel()
