"""Games in which best play is known, each of which tries one part of `search`."""

import random

from oddsmith import Hand, choose, show

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def noughts():
    board = [-1] * 9
    for turn in range(9):
        seat = turn % 2
        board[choose([at for at in range(9) if board[at] < 0], player=seat)] = seat
        if any(board[a] == board[b] == board[c] == seat for a, b, c in LINES):
            return {"winner": seat}
    return {"winner": None}


def bonus():
    """Luck dwarfs the choice, yet one option is never worse and sometimes better."""
    extra = choose([0, 1, 2, 3])
    luck = random.randrange(100)
    choose(["shrug", "sigh"], player=1)
    return {"payoffs": [luck + random.randrange(100) + (extra == 2), 0], "right": extra == 2}


def gamble(cards=False):
    """One lucky line must not pass for a proof: the gamble wins one time in four."""
    deck = [0, 1, 2, 3]
    if cards:
        random.shuffle(deck)
    if choose(["gamble", "draw"]) == "draw":
        return {"winner": None, "gambled": False}
    choose(["wait"], player=1)
    won = (deck.pop() if cards else random.randrange(4)) == 0
    choose(["bow", "wave"], player=1)
    return {"winner": 0 if won else 1, "gambled": True}


def kingmaker():
    """Seat 2 cannot win, and does not care who does. For seat 0 a sure 0.7 is better."""
    if choose(["ask", "settle"]) == "settle":
        return {"payoffs": [0.7, 0.3, 0.0], "asked": False}
    king = choose([0, 1], player=2)
    return {"payoffs": [1.0 - king, 1.0 * king, 0.0], "asked": True}


def chores(days=10):
    """Random play never finishes the chores, so only habits can show that the contract pays."""
    signed = choose([False, True])
    done = sum(choose(["work", "nap", "chat", "stroll"]) == "work" for _ in range(days))
    return {"payoffs": [done + (6 * (done - days / 2) if signed else 0)], "signed": signed}


def _turns(deck, piles, left):
    """Recursive, so that no decision but the first is in the trial's own function."""
    if left:
        seat = left % 2
        piles[seat] += deck.pop() if choose(["card", "two"], player=seat) == "card" else 2
        _turns(deck, piles, left - 1)


def nested():
    deck, piles = [0, 1, 2, 3, 4, 5], [0, 0]
    random.shuffle(deck)
    _turns(deck, piles, 6)
    return {"payoffs": [piles[0] - piles[1], piles[1] - piles[0]]}


def tell():
    """Seat 1 does best to say which card it holds, and only an account of its play reveals that."""
    hand = Hand(1, [random.randrange(3)])
    said = choose([0, 1, 2], player=1, name="say")
    guess = choose([0, 1, 2], player=0, name="guess")
    right = guess in hand
    return {"payoffs": [1.0 * right, 1.0 * (said in hand)], "right": right}


def needle():
    """No deal that a search could think of gives the sum that all were shown."""
    hand = Hand(1, [random.randrange(10**12)])
    show(hand[0] * 7919 % 1_000_000_007)
    return {"winner": choose([0, 1])}
