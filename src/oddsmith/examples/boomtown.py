"""In an engine builder, which buildings are worth their price, and does an early lead snowball?

Each player founds a town, with one wood, one stone and one coin. Five plans from the shuffled deck
of boomtown.csv lie face up. On your turn, your buildings first make their goods. Then either pay
for a plan and build it, or gather two of one good. A plan that is built is replaced from the deck,
and after each round the oldest plan is discarded and replaced. Each later seat starts with a coin
more. After twelve rounds the most points win, and then the most goods.

    oddsmith playtest boomtown.py
    oddsmith sweep boomtown.py --bots "investor,investor(patience=0)" boomtown.Sawmill.amount=1..3
"""

from dataclasses import dataclass, field
from typing import Any

from oddsmith import Deck, choose, standings, table

GOODS = ("wood", "stone", "coins")


@dataclass(frozen=True)
class Building:
    name: str
    wood: int
    stone: int
    coins: int
    makes: str
    amount: int
    points: int

    def price(self) -> dict[str, int]:
        return {"wood": self.wood, "stone": self.stone, "coins": self.coins}


@dataclass(frozen=True)
class Gather:
    good: str


@dataclass
class Town:
    goods: dict[str, int]
    income: dict[str, int] = field(default_factory=lambda: {"wood": 0, "stone": 0, "coins": 0})
    buildings: list[Building] = field(default_factory=list)
    points: int = 0

    def lacks(self, plan: Building, good: str) -> int:
        return max(0, plan.price()[good] - self.goods[good])

    def can_afford(self, plan: Building) -> bool:
        return not any(self.lacks(plan, good) for good in GOODS)

    def build(self, plan: Building) -> None:
        for good in GOODS:
            self.goods[good] -= plan.price()[good]
        self.buildings.append(plan)
        self.income[plan.makes] += plan.amount
        self.points += plan.points


PLANS = [
    Building(row.name, row.wood, row.stone, row.coins, row.makes, row.amount, row.points)
    for row in table("boomtown.csv")
    for _ in range(row.copies)
]


def boomtown(players: int = 2, rounds: int = 12, on_offer: int = 5) -> dict[str, Any]:
    deck = Deck(PLANS)
    offer = deck.deal(on_offer)
    towns = [Town({"wood": 1, "stone": 1, "coins": 1 + seat}) for seat in range(players)]
    for rounds_left in reversed(range(rounds)):  # noqa: B007
        for seat, town in enumerate(towns):
            for good in GOODS:
                town.goods[good] += town.income[good]
            moves: list[Building | Gather] = [plan for plan in offer if town.can_afford(plan)]
            moves += [Gather(good) for good in GOODS]
            move = choose(moves, player=seat, name="turn")
            if isinstance(move, Gather):
                town.goods[move.good] += 2
            else:
                town.build(move)
                offer.remove(move)
                offer += deck.deal(1)
        if offer:
            deck.discard(offer.pop(0))
            offer += deck.deal(1)
        standings([town.points for town in towns])
    ranks = [(town.points, sum(town.goods.values())) for town in towns]
    best = max(ranks)
    return {
        "winner": ranks.index(best) if ranks.count(best) == 1 else None,
        "points": [town.points for town in towns],
    }


def investor(decision: Any, patience: float = 0.6) -> Any:
    """Builds what is worth most, counting each good that it will yet make as `patience` points.

    If it can afford nothing of worth, it gathers for the plan that is worth most for the wait.
    """
    town, offer = decision.sees["town"], decision.sees["offer"]
    rounds_left = decision.sees["rounds_left"]

    def worth(plan: Building) -> float:
        return float(plan.points + patience * plan.amount * max(0, rounds_left - 1))

    def worth_for_the_wait(plan: Building) -> float:
        return worth(plan) / (1.0 + sum(town.lacks(plan, good) for good in GOODS))

    if not offer:
        return decision.options[0]
    if affordable := [plan for plan in offer if town.can_afford(plan) and worth(plan) > 0]:
        return max(affordable, key=worth)
    wanted = max(offer, key=worth_for_the_wait)
    return Gather(max(GOODS, key=lambda good: town.lacks(wanted, good)))
