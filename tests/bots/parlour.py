"""Small games whose best play is known, to hold `learned` against."""

import random
from pathlib import Path

from oddsmith import choose

# Pig

PIG = f"{Path(__file__).parents[1]}/models/pig.py:duel"


def solved_pig(goal):
    """By value iteration: the opener's chance, and the points to hold at for each two needs."""
    start = [[0.5] * (goal + 1) for _ in range(goal + 1)]
    holds = [[[] for _ in range(goal + 1)] for _ in range(goal + 1)]

    def improve(mine, theirs):
        wins, holds[mine][theirs] = [1.0] * (mine + 6), [False] * mine
        for points in reversed(range(mine)):
            roll = (1 - start[theirs][mine] + sum(wins[points + 2 : points + 7])) / 6
            hold = 1 - start[theirs][mine - points] if points else 0.0
            wins[points], holds[mine][theirs][points] = max(roll, hold), hold > roll
        start[mine][theirs] = wins[0]

    for mine in range(1, goal + 1):
        for theirs in range(1, mine + 1):
            for _ in range(40):
                improve(mine, theirs)
                improve(theirs, mine)
    return start[goal][goal], holds


PIG_OPENER_WINS, HOLDS = solved_pig(30)


def best_pig(decision):
    sees = decision.sees
    theirs = sees["goal"] - sees["scores"][1 - decision.player]
    return "hold" if HOLDS[sees["needed"]][theirs][sees["points"]] else "roll"


# Games of bluff. Each secret is put on record by a decision with one option.

BIDS = [(count, face) for count in (1, 2) for face in range(1, 7)]
LIAR = len(BIDS)


def liars_options(bids):
    if bids and bids[-1] == LIAR:
        return []
    return list(range(bids[-1] + 1, LIAR + 1)) if bids else list(range(LIAR))


def liars_payoff(dice, bids):
    """1 if the opener wins."""
    count, face = BIDS[bids[-2]]
    is_honest = sum(die in (face, 6) for die in dice) >= count
    return int(is_honest == (len(bids) % 2 == 0))


def liars_die():
    """One round of Liar's Dice with one die each. Sixes are wild."""
    dice = [choose([random.randint(1, 6)], player=seat, sees=None) for seat in range(2)]
    bids = []
    while options := liars_options(bids):
        player = len(bids) % 2
        bids.append(choose(options, player=player, sees=(dice[player], tuple(bids))))
    return {"winner": 1 - liars_payoff(dice, bids)}


def kuhn_options(bets):
    return [0, 1] if len(bets) < 2 or list(bets) == [0, 1] else []


def kuhn_payoff(cards, bets):
    if bets[-2] > bets[-1]:
        return 1 if len(bets) == 2 else -1
    return (1 + bets[-1]) * (1 if cards[0] > cards[1] else -1)


def kuhn():
    """Poker with three cards, an ante of 1 and one bet of 1."""
    cards, bets = random.sample([1, 2, 3], 2), []
    for seat in range(2):
        choose([cards[seat]], player=seat, sees=None)
    while options := kuhn_options(bets):
        player = len(bets) % 2
        bets.append(choose(options, player=player, sees=(cards[player], tuple(bets))))
    won = kuhn_payoff(cards, bets)
    return {"payoffs": [won, -won]}


def roshambo(stake=2.0, unit=1.0, purse=0.0):
    """Rock wins `stake` from scissors. At equilibrium, paper is that many times as common."""
    hands = [choose(["rock", "paper", "scissors"], player=seat, sees=None) for seat in range(2)]
    wins = {("rock", "scissors"): stake, ("paper", "rock"): 1.0, ("scissors", "paper"): 1.0}
    won = unit * (wins.get((hands[0], hands[1]), 0.0) - wins.get((hands[1], hands[0]), 0.0))
    return {"payoffs": [purse + won, purse - won], "hand": hands[0]}


# Partners


def signals(words=5):
    """Two partners must come to share a code."""
    secret = random.randrange(words)
    word = choose(range(words), player=0, sees=secret)
    is_right = choose(range(words), player=1, sees=word) == secret
    return {"winners": [0, 1] if is_right else [], "right": is_right}


def relay(stones=14):
    """Nim for two teams, with partners sitting opposite."""
    player = 0
    while stones := stones - choose(range(1, min(stones, 3) + 1), player=player):
        player = (player + 1) % 4
    return {"winners": [player, (player + 2) % 4], "first_wins": player % 2 == 0}


# Noughts and crosses

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def has_line(board, mark):
    return any(board[a] == board[b] == board[c] == mark for a, b, c in LINES)


def noughts():
    board = [0] * 9
    for turn in range(9):
        player = turn % 2
        board[choose([at for at in range(9) if not board[at]], player=player)] = player + 1
        if has_line(board, player + 1):
            return {"winner": player, "lost": [player == 1, player == 0]}
    return {"winner": None, "lost": [False, False]}


# Games in which what matters is hard to find.


def haystack(straws=40):
    """Only the last entry of a long `sees` matters."""
    seen = tuple(random.randrange(3) for _ in range(straws))
    is_right = choose(range(3), sees=seen) == seen[-1]
    return {"winners": [0] if is_right else [], "right": is_right}


def long_wait(turns=40):
    """Only the first decision matters, and `sees` forgets it."""
    door = choose(range(4), sees=None, name="door")
    for _ in range(turns):
        choose(["hum", "whistle"], sees=None, name="wait")
    is_found = random.random() < (0.6 if door == 2 else 0.4)
    return {"winners": [0] if is_found else [], "right": door == 2}


def offers(count=5):
    """Take an offer or wait for the next. Best play earns 0.7751 from five."""
    for left in reversed(range(count)):
        offer = random.random()
        if not left or choose(["take", "wait"], sees=(offer, left)) == "take":
            break
    return {"payoffs": [offer]}
