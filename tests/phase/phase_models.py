"""Models whose critical points are known from theory, and models that have none."""

import math
import random


def family_line(children=1.0, generations=40):
    """A branching process with 0 or 2 children. It is critical at a mean of 1."""
    alive, born = 1, 1
    for _ in range(generations):
        if alive > 5 * generations:
            break
        alive = sum(2 for _ in range(alive) if random.random() < children / 2)
        born += alive
    return {"survives": alive > 0, "dies_out": alive == 0}


def ruin(win=0.5, goal=40, odds=1):
    """A gambler with three coins, who gains `odds` or loses 1. A fair game is critical."""
    coins, bets = 3, 0
    while 0 < coins < goal:
        coins += odds if random.random() < win else -1
        bets += 1
    return {"rich": coins > 0, "bets": bets, "prize": coins > 0 or random.random() < 0.2}


def tug_of_war(pull=0.5, rope=10):
    """From the middle to either end, which takes longest when the sides are even."""
    place = pulls = 0
    while abs(place) < rope:
        place += 1 if random.random() < pull else -1
        pulls += 1
    return {"pulls": pulls}


def forest(trees=0.5, side=16):
    """Site percolation, which is critical at 0.592746."""
    wood = [random.random() < trees for _ in range(side * side)]
    fire = [at for at in range(side) if wood[at]]
    for at in fire:
        wood[at] = False
    while fire:
        at = fire.pop()
        if at >= side * (side - 1):
            return True
        left, right = at - (at % side > 0), at + (at % side < side - 1)
        for near in (left, right, max(at - side, 0), at + side):
            if wood[near]:
                wood[near] = False
                fire.append(near)
    return False


def guilds(friends=1.0, players=100):
    """The largest group's share in a random graph, which is critical at one friend each."""
    leader, members = list(range(players)), [1] * players
    for _ in range(int(friends * players / 2 + random.random())):
        a, b = random.randrange(players), random.randrange(players)
        while leader[a] != a:
            a = leader[a]
        while leader[b] != b:
            b = leader[b]
        if a != b:
            a, b = (a, b) if members[a] > members[b] else (b, a)
            leader[b] = a
            members[a] += members[b]
    return max(members) / players


def band(heads=0.5, flips=100):
    """Whether the share of heads is from 0.3 to 0.6, so there are two transitions."""
    return 0.3 < sum(random.random() < heads for _ in range(flips)) / (flips + 0.5) < 0.6


def vote(left=0.3, right=0.3, voters=25):
    """The right wins a large vote where it has more support than the left."""
    if left + right > 1 + 1e-9:
        raise ValueError("too many voters")
    lead = 0
    for _ in range(voters):
        mood = random.random()
        lead += (mood < right) - (mood > 1 - left)
    return lead + random.random() > 0.5


def switch(level=0.5, rounds=10):
    return random.random() < (0.9 if level > 0.37 else 0.1)


def coin(heads=0.5, flips=10):
    return [random.random() < heads for _ in range(flips)][-1]


def any_heads(heads=0.5, flips=10):
    """It steepens, but only against the end of the range."""
    return any(random.random() < heads for _ in range(flips))


def lasts(armour=0.5, rounds=10):
    """It shifts with size, and keeps its shape."""
    return all(random.random() > math.exp(-10 * armour) for _ in range(rounds))


def total(heads=0.5, flips=10):
    return 3 + sum(random.random() < heads for _ in range(flips))


def profit(skill=0.5, rounds=10):
    """Where its limit passes through 0, it dies away as a power of the size."""
    return random.randint(1, 6) + 10 * (skill - 0.5) * (1 - 2 / rounds)
