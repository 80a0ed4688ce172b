"""Models whose mean hangs on rare trials."""

import math
import random


def jackpot(chance=1e-4, sides=0):
    base = random.randint(1, sides) if sides else 0
    return base + (1 / chance if random.random() < chance else 0)


def loot_table(chance=1e-4, sides=0):
    base = random.randint(1, sides) if sides else 0
    return base + random.choices([0, 1 / chance], [1 - chance, chance])[0]


def pareto(shape=1.5):
    return random.paretovariate(shape)


def lognormal(sigma=2.0):
    return random.lognormvariate(0, sigma)


def streak(growth=1.5):
    prize = 1.0
    while random.random() < 0.5:
        prize *= growth
    return prize


MEANS = {
    "jackpot": lambda chance, sides: 1 + (sides + 1) / 2 * bool(sides),
    "loot_table": lambda chance, sides: 1 + (sides + 1) / 2 * bool(sides),
    "pareto": lambda shape: shape / (shape - 1),
    "lognormal": lambda sigma: math.exp(sigma**2 / 2),
    "streak": lambda growth: 1 / (2 - growth),
}
