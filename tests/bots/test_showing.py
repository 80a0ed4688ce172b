"""What `show` makes public, and what it does not, for best play and for a designer's bot."""

import textwrap

import pytest
from pacing import slow_after

from oddsmith import ModelError, simulate, solve
from oddsmith.analyses.playtest.api import play_one

pytestmark = pytest.mark.usefixtures("quick_builds")
ENGINES = ["python", pytest.param("native", marks=pytest.mark.slow)]

# Seat 1 has a die and a secret plan. Seat 0 must name its coins.
GAME = """
import random
import numpy as np
from dataclasses import dataclass, field
from oddsmith import Hand, choose, show

@dataclass
class Player:
    seat: int
    cup: list = field(default_factory=list)
    plan: list = field(default_factory=list)
    coins: int = 0

    def reveal(self):
        show(self.plan)

class Table:
    def __init__(self):
        self.players = [Player(seat) for seat in range(2)]
        self.players[1].cup = Hand(1, [random.randrange(4)])

    def make_plans(self):
        for p in self.players:
            p.plan.clear()
            for _ in range(2):
                p.plan.append(choose(range(1 + 3 * p.seat), player=p.seat, secret=True))

    def reveal(self):
        for p in self.players:
            show(p.plan)

    def pay(self):
        for p in self.players:
            p.coins = p.plan[-1]

def game():
    table = Table()
    me, rival = table.players
    table.make_plans()
{rules}
    guess = choose(range(4), player=0, name="guess")
    return {{"winner": int(guess != rival.coins)}}

def reader(decision):
    if decision.name != "guess":
        return decision.options[-1]
    return {read}
"""
EACH = "for p in table.players:\n    "

PUBLIC = {
    "then_a_method": EACH + "show(p.plan)\ntable.pay()",
    "in_a_method": "table.reveal()\ntable.pay()",
    "by_each_player": EACH + "p.reveal()\ntable.pay()",
    "by_seat": "for seat in range(2):\n    show(table.players[seat].plan)\n"
    "    choose('a', player=seat)\ntable.pay()",
    "as_a_list": "show([p.plan for p in table.players])\ntable.pay()",
    "as_a_dict": "show({p.seat: p.plan for p in table.players})\ntable.pay()",
    "the_players": "show(table.players)\ntable.pay()",
    "before_a_decision": "table.reveal()\nchoose('ab', player=1)\ntable.pay()",
    "step_by_step": "for step in range(2):\n    for p in table.players:\n"
    "        show(p.plan[step])\n    for p in table.players:\n        p.coins = p.plan[step]",
    "laid_down": "low = min(rival.cup)\nrival.coins = low\n"
    "rival.cup = [die for die in rival.cup if die != low]",
    "some_of_them": "rest = table.players[1:]\nfor p in rest:\n    show(p.plan)\n"
    "for p in rest:\n    p.coins = p.plan[-1]",
}
SECRET = {
    "another_field": "table.reveal()\nrival.coins = rival.cup[0]",
    "another_field_by_the_list": EACH + "show(p.plan)\n" + EACH + "p.coins = sum(p.cup)",
    "picked_again": "table.reveal()\ntable.make_plans()\ntable.pay()",
    "picked_again_in_a_loop": "table.reveal()\nfor _ in range(2):\n    table.pay()\n"
    "    rival.plan.append(choose(range(4), player=1, secret=True))",
    "by_an_old_list": EACH + "show(p.plan)\norder = list(table.players)\ntable.make_plans()\n"
    "for p in order:\n    p.coins = p.plan[-1]",
    "only_mine": "show(me.plan)\ntable.pay()",
    "only_my_side": "for p in table.players[:1]:\n    show(p.plan)\ntable.pay()",
    "skipped": EACH + "if p.seat:\n        continue\n    show(p.plan)\ntable.pay()",
    "stopped": EACH + "show(p.plan)\n    if not p.seat:\n        break\ntable.pay()",
    "filtered": "show([p.plan for p in table.players if not p.seat])\ntable.pay()",
    "not_called": "me.coins and table.reveal()\ntable.pay()",
    "one_step": EACH + "show(p.plan[0])\nchoose('ab', player=0)\ntable.pay()",
    "one_part": EACH + "show(p.plan[0])\ntable.pay()",
    "the_first_steps": "for step in range(me.seat + 1):\n    show(rival.plan[step])\ntable.pay()",
    "counted_up": "while rival.coins < rival.plan[0]:\n    rival.coins += 1",
    "counted_to_a_break": "for n in range(4):\n    if n == rival.plan[0]:\n        break\n"
    "    rival.coins += 1",
    "left_in_a_list": "left = [*range(4)]\nleft.remove(rival.plan[0])\nrival.coins = 6-sum(left)",
    "by_a_lists_length": "lanes = [[], [], [], []]\nlanes[rival.plan[0]].append(1)\n"
    "rival.coins = len(lanes[1]) + 2 * len(lanes[2]) + 3 * len(lanes[3])",
    "by_a_tally": "votes = dict.fromkeys(range(4), 0)\nvotes[rival.plan[0]] += 1\n"
    "rival.coins = max(votes, key=votes.get)",
    "in_an_array": "board = np.zeros(4, int)\nboard[rival.plan[0]] = 1\n"
    "rival.coins = int(board.argmax())",
    "dealt_in_a_tuple": "rival.cup, me.seat = [random.randrange(4)], 0\nrival.coins = rival.cup[0]",
    "rolled_since": "show(rival.cup)\nrival.cup.append(random.randrange(4))\n"
    "rival.coins = rival.cup[-1]",
}


def written(tmp_path, rules, read='decision.sees["rival"].coins'):
    source = GAME.format(rules=textwrap.indent(rules, " " * 4), read=read)
    (file := tmp_path / "game.py").write_text(source)
    return f"{file}:game"


def wins(result):
    return dict(result["winner"].distribution).get(0, 0)


def read_by_a_bot(game, engine):
    return wins(simulate(game, bots="reader,random", trials=30, engine=engine))


@pytest.mark.parametrize("way", slow_after(2, PUBLIC))
def test_what_follows_from_shown_picks_is_public(way, tmp_path):
    game = written(tmp_path, PUBLIC[way])
    assert read_by_a_bot(game, "native") == 1
    assert wins(solve(game)) == pytest.approx(1)


@pytest.mark.parametrize("way", slow_after(2, SECRET))
def test_what_was_not_shown_stays_secret(way, tmp_path):
    game = written(tmp_path, SECRET[way])
    with pytest.raises(ModelError, match="has a bot read `coins`"):
        read_by_a_bot(game, "native")
    assert wins(solve(game)) == pytest.approx(1 / 4, abs=1e-6)


def test_cpython_stops_a_bot_that_reads_a_secret_attribute(tmp_path):
    with pytest.raises(ModelError, match="has a bot read `coins`"):
        read_by_a_bot(written(tmp_path, "table.pay()"), "python")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("rules", "read"),
    [
        ("bids = {1: rival.plan[0]}\nshow(bids)\nrival.coins = bids[1]", "bids[1]"),
        ("show(rival.cup[0], to=0)\nrival.coins = rival.cup[0]", "rival.cup[0]"),
        ("rival.coins = max(rival.cup)\nshow(rival.coins)", "rival.cup[0]"),
        ("show(rival)\nrival.coins = rival.cup[0]", "rival.cup[0]"),
        (
            "me.cup = Hand(0, [random.randrange(4)])\nrival.coins = me.cup[0]\n"
            "rival.cup = Hand(1, sorted(me.cup))",
            "rival.cup[0]",
        ),
    ],
)
def test_a_designers_bot_finds_what_its_seat_saw(rules, read, engine, tmp_path):
    assert read_by_a_bot(written(tmp_path, rules, f"decision.sees.{read}"), engine) == 1


def test_a_replay_writes_each_player_once(tmp_path):
    last = play_one(written(tmp_path, "pass"), 0, params={}, bots="random").to_json()["events"][-1]
    assert "rival=table.players[1]" in last["sees"] and last["sees"].count("seat=1") == 1
