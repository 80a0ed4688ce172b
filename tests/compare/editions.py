"""Models whose versions differ by amounts that can be worked out by hand."""

import random

from oddsmith import choose


def raid(need=4, bonus=0, skips=0):
    """`skips` shifts the stream, which changes every trial and no figure."""
    for _ in range(skips):
        random.random()
    die, other = random.randint(1, 6), random.randint(1, 6)
    hit = die >= need
    return {
        "hit": hit,
        "gold": die + other + bonus * hit,
        "loot": "gem" if die == 6 else "coin" if hit else "dust",
        "prize": die + bonus if hit else None,
        "winner": None if die == other else int(die + bonus < other),
        "rolls": [die, other + bonus] + [1] * hit,
        "jackpot": die + other == 12 and random.random() < 0.1,
    }


def raid_before(skips=0):
    return raid(4, 0, 0)


def raid_after(skips=0):
    return raid(3, 1, skips)


def raid_reshuffled(skips=1):
    return raid(4, 0, skips)


def three_dice():
    return sum(random.randint(1, 6) for _ in range(3))


def one_die():
    return random.randint(1, 20)


def career(pace):
    level, log = 0, []
    for day in range(1, 21):
        level += random.random() < pace
        log.append({"day": day, "level": level})
    return log


def slow_career():
    return career(0.5)


def quick_career():
    return career(0.625)


def teams(edge):
    roll = random.random()
    return {"winners": [0, 2] if roll < edge else [1] if roll < 0.9 else []}


def even_teams():
    return teams(0.45)


def uneven_teams():
    return teams(0.5)


def gamble(odds):
    if choose(["safe", "bold"]) == "safe":
        return {"gold": 1}
    return {"gold": 3 * (random.random() < odds)}


def poor_gamble():
    return gamble(0.25)


def rich_gamble():
    return gamble(0.5)


def logged_duel(edge=0.5):
    winner = int(random.random() >= edge)
    return {"winner": winner, "log": [{"day": day, "gold": day + winner} for day in (1, 2, 3)]}
