"""Small games, each fair by default and with a parameter that plants a flaw."""

import random

from oddsmith import choose, endings, standings


def best(scores):
    return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None


def points(head_start=0, snowball=0, rounds=8):
    scores = [head_start, 0]
    for _ in range(rounds):
        leader = best(scores)
        for seat in range(2):
            scores[seat] += random.randint(1, 6) + (snowball if seat == leader else 0)
        standings(scores)
    return {"winner": best(scores), "margin": scores[0] - scores[1]}


def turn_by_turn(snowball=0):
    scores, seat = [0, 0], random.randrange(2)
    while max(scores) < 30:
        scores[seat] += random.randint(1, 6) + (snowball if seat == best(scores) else 0)
        standings(scores)
        seat = 1 - seat
    return {"winner": best(scores)}


def stand_off():
    """Whoever attacks first is likely to lose."""
    seat = 0
    while choose(["wait", "attack"], player=seat) == "wait":
        seat = 1 - seat
    return {"winner": seat if random.random() < 0.1 else 1 - seat}


def work(third_pays=3):
    scores = [0, 0]
    for _ in range(4):
        for seat in range(2):
            job = choose(["steady", "risky", "third"], player=seat, name="job")
            pay = 2 if job == "steady" else 0 if job == "risky" else third_pays - 1
            scores[seat] += pay + random.randint(0, 6 if job == "risky" else 2)
        standings(scores)
    return {"winner": best(scores)}


def exact_landing(may_pass=True):
    """Unless the goal may be passed, a game in which both overshoot goes on for ever."""
    places = [0, 0]
    while True:
        for seat in range(2):
            places[seat] += random.randint(1, 2)
        standings(places)
        home = [place == 3 or (may_pass and place > 3) for place in places]
        if any(home):
            return {"winner": random.choice([seat for seat in range(2) if home[seat]])}


def hands(rock_wins=1.0):
    """Rock, paper, scissors and a twig that loses to all. Rock may fail against scissors."""
    menu = ["rock", "paper", "scissors", "twig"]
    first, second = (choose(menu, player=seat, sees=None, name="throw") for seat in range(2))
    if first == second:
        return {"winner": random.randrange(2)}
    if "twig" in (first, second):
        return {"winner": int(first == "twig")}
    winner = int((menu.index(second) - menu.index(first)) % 3 == 1)
    if "paper" not in (first, second) and random.random() >= rock_wins:
        winner = 1 - winner
    return {"winner": winner}


def pick_a_door():
    """Only seat 0 picks, and at random that is worth nothing."""
    chance = choose([0.8, 0.2], sees=None)
    return {"winner": int(random.random() >= chance)}


def rock(decision):
    return "rock"


def paper(decision):
    return "paper"


def scissors(decision):
    return "scissors"


def partners(chance=0.5):
    for seat in range(4):
        choose(["nod", "wink"], player=seat)
    return {"winners": [0, 2] if random.random() < chance else [1, 3]}


def rescue(needed=7):
    total = sum(
        random.randint(1, 6) if choose(["dig", "rest"], player=seat) == "dig" else 1
        for seat in range(2)
    )
    return {"winners": [0, 1] if total >= needed else []}


def digger(decision):
    return "dig"


def knockout():
    """One of three is out after round 1, and the others play on to round 4."""
    out = random.randrange(3)
    for _ in range(4):
        standings([1, 1, 1], out=[out])
    return {"winner": (out + random.randint(1, 2)) % 3}


def sudden_death():
    while True:
        standings([0, 0])
        if random.random() < 0.1:
            return {"winner": random.randrange(2)}


def market(tax=0):
    return {"payoffs": [random.randint(1, 6), random.randint(1, 6) - tax]}


def dash(ending: endings.Ending):
    referee, scores = endings.Referee(ending), [0, 0]
    while True:
        for seat in range(2):
            scores[seat] += random.randint(1, 6)
            end = referee.after_turn(seat, scores)
            if end or seat == 1:
                standings(scores)
            if end:
                return {"winner": end.winner, "ending": end.ending}


def nim(stones=5):
    seat = 0
    while True:
        stones -= choose([1, 2][:stones], player=seat, name="take")
        if not stones:
            return {"winner": seat}
        seat = 1 - seat


def poison():
    """The rules offer a cup that is certain death."""
    scores = [0, 0]
    for _ in range(2):
        for seat in range(2):
            cup = choose(["wine", "water", "poison"], player=seat, name="cup")
            if cup == "poison":
                return {"winner": 1 - seat}
            scores[seat] += random.randint(1, 6)
    return {"winner": best(scores)}


def sober(decision):
    return "water"


def wager():
    """A sure 1, a die that pays 6 on a six, or a die that pays 3 on an even roll."""
    choose(["begin"], player=1)
    bet = choose(["sure", "six", "even"], name="bet")
    die = random.randint(1, 6)
    prize = 1 if bet == "sure" else 6 * (die == 6) if bet == "six" else 3 * (die % 2 == 0)
    return {"payoffs": [prize, 2]}


def timid(decision):
    return decision.options[0]


def rester(decision):
    return "rest"
