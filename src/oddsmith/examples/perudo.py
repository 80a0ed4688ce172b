"""In Perudo, what is a seat worth, and how far do the odds alone take you?

Each of 2 to 8 `players` rolls `dice` dice under a cup. A bid claims at least so many of one face
among all the dice, and ones are wild. The next player raises the count, or the face at that count,
or else challenges. A bid of n ones ranks as 2n of face 1. Whoever was wrong loses a die and starts
the next round. The last with dice wins.

    oddsmith playtest perudo.py players=4 --bots reckoner
    oddsmith solve perudo.py players=2 dice=1
"""

import math
import random
from typing import Any, NamedTuple

from oddsmith import Hand, choose, show, standings


class Bid(NamedTuple):
    number: int
    face: int


def rank(bid: Bid) -> tuple[int, int]:
    return bid.number * (2 if bid.face == 1 else 1), bid.face


def matching(dice: list[int], face: int) -> int:
    return sum(die in (face, 1) for die in dice)


def next_after(seat: int, left: list[int]) -> int:
    seat = (seat + 1) % len(left)
    return seat if left[seat] else next_after(seat, left)


def play_round(left: list[int], bidder: int) -> int:
    """The seat that loses a die."""
    cups = [Hand(seat, [random.randint(1, 6) for _ in range(n)]) for seat, n in enumerate(left)]
    raises = [Bid(number, face) for number in range(1, sum(left) + 1) for face in range(1, 7)]
    bids = [choose(raises, player=bidder, name="bid")]
    while True:
        seat, bid = next_after(bidder, left), bids[-1]
        raises = [each for each in raises if rank(each) > rank(bid)]
        move: Any = choose(["challenge", *raises], player=seat, name="bid")
        if move == "challenge":
            show(cups)
            found = sum(matching(cup, bid.face) for cup in cups)
            return seat if found >= bid.number else bidder
        bids.append(move)
        bidder = seat


def perudo(players: int = 4, dice: int = 5) -> dict[str, Any]:
    if not 2 <= players <= 8 or dice < 1:
        raise ValueError("Perudo is for 2 to 8 players, with at least one die each")
    left, rounds = [dice] * players, 0
    opener = starter = random.randrange(players)
    while left.count(0) < players - 1:
        loser = play_round(left, starter)
        left[loser] -= 1
        starter = loser if left[loser] else next_after(loser, left)
        rounds += 1
        standings(left, out=[seat for seat in range(players) if not left[seat]])
    return {"winner": starter, "opener_wins": starter == opener, "rounds": rounds}


def chance(bid: Bid, mine: list[int], unseen: int) -> float:
    """That a bid is true."""
    p, short = 1 / 6 if bid.face == 1 else 1 / 3, bid.number - matching(mine, bid.face)
    return 1 - sum(math.comb(unseen, k) * p**k * (1 - p) ** (unseen - k) for k in range(short))


def reckoner(decision: Any, doubt: float = 0.25, confidence: float = 0.75) -> Any:
    """Bids on its safest face, as high as is true with `confidence`. Challenges a bid whose chance
    is under `doubt`, or one that is likelier to be false than its own next bid is to be true."""
    mine = decision.sees["cups"][decision.player]
    unseen = sum(decision.sees["left"]) - len(mine)
    raises = [each for each in decision.options if each != "challenge"]
    if not raises:
        return "challenge"
    lowest = {each.face: each for each in reversed(raises)}.values()
    safest = max(lowest, key=lambda bid: chance(bid, mine, unseen))
    if "challenge" in decision.options:
        holds = chance(decision.sees["bids"][-1], mine, unseen)
        if holds < doubt or 1 - holds > chance(safest, mine, unseen):
            return "challenge"
    while (higher := Bid(safest.number + 1, safest.face)) in raises:
        if chance(higher, mine, unseen) < confidence:
            break
        safest = higher
    return safest
