"""How long does a village take to build, and how much sooner is it done with gems?

A player looks in a few times a day, collects the mine's gold and starts the next upgrade. There is
one builder, and each upgrade takes longer than the last. Gems finish one at once.

oddsmith timeline builder.py gems_a_day=0,30
"""

import random
from dataclasses import dataclass

TOP_LEVEL = 10


@dataclass
class Visit:
    day: float
    hall: int
    mine: int
    gold: int
    gems: int
    sources: dict[str, dict[str, int]]
    sinks: dict[str, dict[str, int]]


def village(
    gems_a_day: int = 0,
    days: int = 30,
    visits_a_day: int = 4,
    cost_growth: float = 1.6,
    timer_growth: float = 1.55,
) -> list[Visit]:
    levels = {"hall": 1, "mine": 1}
    now, gold, gems, building, ready = 0.0, 0, 0, "", 0.0
    log = []
    while now + (away := random.uniform(0.2, 1.8) / visits_a_day) <= days:
        new_days, now = int(now + away) - int(now), now + away
        earned = {"mine": round(away * 180 * 1.3 ** levels["mine"]), "raids": 0}
        if random.random() < 0.5:
            earned["raids"] = random.randint(20, 90) * levels["hall"]
        found = {"chests": random.choice([0, 0, 0, 5]), "bought": gems_a_day * new_days}
        spent, skipped = {"hall": 0, "mine": 0}, 0
        gold, gems = gold + sum(earned.values()), gems + sum(found.values())

        if building and now < ready and (price := 1 + int((ready - now) * 40)) <= gems:
            gems, skipped, ready = gems - price, price, now
        if building and now >= ready:
            levels[building] += 1
            building = ""
        # The mine cannot outgrow the hall.
        choice = "mine" if levels["mine"] < levels["hall"] else "hall"
        cost = round(100 * cost_growth ** levels[choice], -1)
        if not building and levels[choice] < TOP_LEVEL and cost <= gold:
            gold, spent[choice], building = gold - int(cost), int(cost), choice
            ready = now + 0.15 * timer_growth ** levels[choice]

        sources, sinks = (
            {"gold": earned, "gems": found},
            {"gold": spent, "gems": {"skips": skipped}},
        )
        log.append(Visit(now, levels["hall"], levels["mine"], gold, gems, sources, sinks))
    return log
