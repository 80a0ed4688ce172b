"""Games whose views never repeat, each won by one relation between an option and the state."""

import random
from collections import Counter
from dataclasses import dataclass

from oddsmith import choose

COLOURS = ["red", "green", "blue", "white", "black"]


def verdict(is_right, seat=0):
    return {"winners": [seat] if is_right else [], "right": is_right}


def commonest():
    """Name a face that is commonest among twelve dice."""
    dice = [random.randint(1, 6) for _ in range(12)]
    face = choose(range(1, 7), sees=(dice, random.random()))
    return verdict(dice.count(face) == max(map(dice.count, dice)))


def leader(seats=4):
    """One seat, picked at random, must name the seat with the most points."""
    scores, seat = random.sample(range(30), seats), random.randrange(seats)
    named = choose(range(seats), player=seat, sees=scores)
    is_right = scores[named] == max(scores)
    return {"payoffs": [is_right * 1.0] * seats, "right": is_right}


@dataclass(frozen=True)
class Offer:
    cost: int
    points: int


def bargain(rate=1):
    """Take the offer with the most points less its cost. Few offers are ever seen twice."""
    offers = [Offer(random.randrange(200), random.randrange(200)) for _ in range(3)]
    gains = {offer: offer.points - rate * offer.cost for offer in offers}
    return verdict(gains[choose(offers, sees=None)] == max(gains.values()))


@dataclass(frozen=True)
class Ware:
    price: tuple[tuple[str, int], ...]


def shopping():
    """Pick a ware that the purse can pay for, if there is one."""
    purse = Counter({colour: random.randint(1, 9) for colour in COLOURS})
    wares = [
        Ware(tuple((colour, random.randint(1, 9)) for colour in random.sample(COLOURS, 2)))
        for _ in range(4)
    ]
    within = [ware for ware in wares if all(purse[colour] >= n for colour, n in ware.price)]
    return verdict(choose(wares, sees=purse) in within or not within)


def shortest_column():
    """Drop a disc into a column that is as short as any."""
    columns = [["disc"] * random.randrange(9) for _ in range(7)]
    heights = [len(column) for column in columns]
    return verdict(heights[choose(range(7), sees=columns)] == min(heights))
