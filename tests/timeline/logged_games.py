"""Models that return logs, in the shapes that designers give them."""

import random
from collections import namedtuple
from dataclasses import dataclass

from oddsmith import choose

RANKS = ["Bronze", "Silver", "Gold", "Master"]
Round = namedtuple("Round", "round scores")


@dataclass
class Event:
    hour: float
    rank: str
    wallet: dict
    sources: dict
    sinks: dict


def clockwork(days=20, wage=10.0, days_a_level=3):
    """No chance: a wage a day, rent of 25 every fifth day, and a level every few days."""
    gold, log = 0, []
    for day in range(1, days + 1):
        rent = 25 * (day % 5 == 0)
        gold += wage - rent
        flows = {"sources": {"wage": wage}, "sinks": {"rent": rent}}
        log.append({"day": day, "gold": gold, "level": 1 + day // days_a_level, **flows})
    return log


def coin_flips(chance=0.5, days=12):
    """A level for each head. A bonus is logged only on the days that have one."""
    level, log = 1, []
    for day in range(1, days + 1):
        level += random.random() < chance
        sources = {"bonus": 8} if random.random() < 0.25 else {}
        log.append({"day": day, "level": level, "sources": sources})
    return log


def events():
    """Uneven times, ranks as words, two resources, and keys that come and go."""
    hour, points, gold, gems, log = 0.0, 0, 0, 0, []
    while (hour := hour + random.expovariate(0.5)) < 48:
        points += random.randint(0, 3)
        loot, spent = random.randint(1, 9), {}
        found = {"jackpot": 50} if random.random() < 0.0002 else {"daily": 1}
        gold, gems = gold + loot, gems + sum(found.values())
        if gold >= 20:
            gold, spent["gear"] = gold - 20, 20
        rank, wallet = RANKS[min(points // 10, 3)], {"gold": gold, "gems": gems}
        sources = {"gold": {"loot": loot}, "gems": found}
        log.append(Event(hour, rank, wallet, sources, {"gold": spent}))
    return log


def race(goal=12):
    """Two seats, logs of unequal length, and a list inside each record."""
    scores, log = [0, 0], []
    while max(scores) < goal:
        for seat in (0, 1):
            bold = choose([False, True], player=seat, sees=None)
            scores[seat] += random.randint(0, 6) if bold else 2
        log.append(Round(len(log) + 1, list(scores)))
    return {"winner": int(scores[1] > scores[0]), "history": log}


def savings():
    gold, log = 10, []
    for day in range(1, 9):
        gold = 2 * gold if choose(["save", "spend"], sees=None) == "save" else gold + 1
        log.append({"day": day, "gold": gold})
    return log


def first(decision):
    return decision.options[0]


def last(decision):
    return decision.options[-1]


def planted(flaw="", kind="steady"):
    """A healthy economy, unless it is given one of the flaws that a timeline can find."""
    pace = random.choice([0.4, 1.0, 1.6]) if flaw == "luck_gap" else 1.0
    xp, level, gold, log = 0, 1, 0, []
    for day in range(1, 41):
        boost = 1.0
        if kind == "keen":
            boost = 1.09**day if flaw == "drifting_apart" else 1.2
        xp += random.randint(8, 12) * pace * min(boost, 1.2)
        needed = (20 + 2 * level) * (5 if flaw == "wall" and level == 5 else 1)
        if xp >= needed and not (flaw == "content_runs_out" and level == 7):
            xp, level = xp - needed, level + 1
        fights = round(random.randint(40, 60) * boost)
        sources = {"fights": fights, "quests": 3 if flaw == "dominant_source" else fights - 10}
        gold += sum(sources.values())
        has_shop = not (flaw == "inflation" and day > 20)
        sinks = {"food": 5, "gear": gold // 150 * 140 * has_shop, "pets": 0}
        if day % 10 == 0 and random.random() < (0.005 if flaw == "unused_sink" else 0.7):
            sinks["pets"] = 4
        gold -= sum(sinks.values())
        gold += 7 * (flaw == "unaccounted" and day == 13)
        log.append({"day": day, "level": level, "gold": gold, "sources": sources, "sinks": sinks})
    return log
