"""How well `learned` plays with its default budget, against best play where that is known."""

import itertools
import math
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from oddsmith.analyses.shared.checks import prepared_job, thread_count
from oddsmith.compiler.contract import Limits
from oddsmith.engines.bots.game_runner import GameRunner
from oddsmith.engines.bots.lineup import built_in
from oddsmith.examples import boomtown, connect_four, dominion, love_letter, perudo
from tests.bots import exploiting, parlour

LEARNED = built_in("learned")
GEMS = Path(__file__).parents[1] / "tests/models/gems.py"


def trained(title, game, rival="random", bot=LEARNED, **params):
    job = prepared_job(game, params, None, 0, Limits(), rival)
    room = GameRunner(job, [bot, *job.model.bots], "native", thread_count(None), 10_000)
    started = time.process_time()
    games, used = room.learning(bot).games, time.process_time() - started
    took = f"{room.seconds['train']:.1f} s, or {used:.1f} s of processor time"
    print(f"{title}: {games:,} games of training in {took}", flush=True)
    return room, job.model.bots[0]


def against(room, rival, games, bot=LEARNED):
    """Its shares of wins and of losses, as it takes each seat in turn."""
    won = lost = 0.0
    for seat in range(room.seats):
        lineup = [bot if each == seat else rival for each in range(room.seats)]
        trials = range(seat * games // room.seats, (seat + 1) * games // room.seats)
        winners = room.play(lineup, trials).winners
        won += winners[:, seat].mean() / room.seats
        lost += (winners.any(axis=1) & ~winners[:, seat]).mean() / room.seats
    margin = 1.96 * math.sqrt(won * (1 - won) / games)
    return f"wins {won:.2%} ± {margin:.2%} and loses {lost:.2%} against {rival.name}"


def bluffing(title, game, value, deals, options_after, payoff):
    room, _ = trained(title, game)
    secrets = {deal[0] for deal in deals}
    low, high = (
        exploiting.guaranteed(
            exploiting.counted_policy(room, LEARNED, seat, 1_000_000, secrets),
            *(seat, deals, options_after, payoff),
        )
        for seat in range(2)
    )
    mean = room.play([LEARNED], range(1_000_000)).payoffs[:, 0].mean()
    print(f"  the opener gets {mean:.4f} in self-play, and {value:.4f} at equilibrium")
    print(f"  a best response takes {value - low:.4f} from seat 0, {high - value:.4f} from seat 1")


def engine_builder(folder):
    bot = built_in("learned", save=(base := str(Path(folder, "gems.training"))))
    room, greedy = trained("Gems (aim: 30 s on two cores)", f"{GEMS}:gems", "greedy", bot)
    print(f"  {against(room, greedy, 10_000, bot)} (aim: 75%)")
    started = time.perf_counter()
    room.play([bot], range(10_000))
    print(f"  {10_000 / (time.perf_counter() - started):,.0f} games a second (aim: 1,000)")
    for title, start in ("from that training", {"start": base}), ("from nothing", {}):
        bot = built_in("learned", budget=500_000, **start)
        title, dearer = f"  with Red2b dearer, {title}", {"gems.Red2b.red": 4}
        room, greedy = trained(title, f"{GEMS}:gems", "greedy", bot, **dearer)
        print(f"    {against(room, greedy, 10_000, bot)}")


def run() -> None:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ODDSMITH_CACHE=cache):
        room, best = trained("Pig to 30", parlour.PIG, parlour.best_pig, goal=30)
        print(f"  {against(room, best, 1_000_000)} (aim: 48%)")
        rolls = list(itertools.product(range(1, 7), repeat=2))
        rules = parlour.liars_options, parlour.liars_payoff
        bluffing("Liar's Dice (aim: within 0.03)", parlour.liars_die, 251 / 516, rolls, *rules)
        deals = list(itertools.permutations([1, 2, 3], 2))
        rules = parlour.kuhn_options, parlour.kuhn_payoff
        bluffing("Kuhn poker", parlour.kuhn, -1 / 18, deals, *rules)
        room, odds = trained("Perudo for four", perudo.perudo, perudo.reckoner)
        print(f"  {against(room, odds, 10_000)} (aim: 40%)")
        engine_builder(cache)
        for players in 2, 4:
            title, game = f"Love Letter for {players}", love_letter.love_letter
            room, counter = trained(title, game, love_letter.counter, players=players)
            print(f"  {against(room, counter, 40_000)}")
        room, investor = trained("Boomtown", boomtown.boomtown, boomtown.investor)
        print(f"  {against(room, investor, 10_000)}")
        room, blocker = trained("Connect Four", connect_four.connect_four, connect_four.blocker)
        print(f"  {against(room, blocker, 10_000)}")
        room, money = trained("Dominion", dominion.dominion, dominion.big_money)
        print(f"  {against(room, money, 4000)}")
        room, anyone = trained("Noughts and crosses", parlour.noughts)
        print(f"  {against(room, anyone, 100_000)}")
        room, _ = trained("One move that matters, then 40 that do not", parlour.long_wait)
        print(f"  right in {room.play([LEARNED], range(10_000)).metrics['right'].mean:.1%}")
        room, _ = trained("Five offers, seen as floats", parlour.offers)
        print(f"  earns {room.play([LEARNED], range(400_000)).payoffs.mean():.4f} of 0.7751")
