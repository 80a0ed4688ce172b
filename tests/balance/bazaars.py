"""Generates games in which each item's true worth is known: it is its value less its cost.

A fair item's value is its cost. A planted mistake has a value that is 40% more, or 40% less. The
trophy does nothing, but only a seat that is well ahead is offered it.
"""

import random

RULES = """\
import random
from oddsmith import choose, table

*WARES, TROPHY = table("wares.csv")

def bazaar():
    deck = WARES[:]
    random.shuffle(deck)
    stall = [deck.pop() for _ in range(4)]
    gold, score = [60, 60], [random.randint(0, 6), random.randint(0, 6)]
    for turn in range(10):
        seat = turn % 2
        lead = score[seat] + 0.8 * gold[seat] - score[1 - seat] - 0.8 * gold[1 - seat]
        if turn >= 8 and lead > 3:
            choose([TROPHY, None], player=seat, name="boast")
        ware = choose([None, *(each for each in stall if each.cost <= gold[seat])], player=seat)
        if ware:
            gold[seat] -= ware.cost
            score[seat] += ware.value
            stall.remove(ware)
        else:
            stall.pop(0)
        stall.append(deck.pop())
    totals = [score[seat] + 0.8 * gold[seat] + random.gauss(0, 4) for seat in range(2)]
    return {"winner": totals.index(max(totals))}

def bargains(decision):
    if decision.name == "boast":
        return decision.options[0]
    gain = lambda ware: ware.value - 0.8 * ware.cost if ware else 0
    return max(decision.options, key=lambda ware: gain(ware) + random.gauss(0, 1))
"""


def written(folder, items, mistakes, seed):
    """The model, and the true verdict on each mistake."""
    rng = random.Random(seed)
    costs = {f"Ware{number}": rng.choice([5, 10, 15, 20]) for number in range(items - 1)}
    planted = {
        name: ("strong", "weak")[at % 2] for at, name in enumerate(rng.sample([*costs], mistakes))
    }
    tenths = {"strong": 14, "weak": 6, None: 10}
    rows = [
        f"{name},{cost},{cost * tenths[planted.get(name)] // 10}" for name, cost in costs.items()
    ]
    (folder / "wares.csv").write_text("\n".join(["name,cost,value", *rows, "Trophy,5,0\n"]))
    (folder / "bazaar.py").write_text(RULES)
    return f"{folder / 'bazaar.py'}:bazaar", planted
