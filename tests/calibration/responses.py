"""Models whose mean is `level + slope * x`, so that a slope of 0 leaves nothing to tune."""

import random


def _stir(x):
    """Settings share their random numbers, unless one changes how many are drawn."""
    for _ in range(int(x * 20)):
        random.random()


def coin(x=0.5, level=0.5, slope=0.0):
    return random.random() < level + slope * x


def stirred_coin(x=0.5, level=0.5, slope=0.0):
    _stir(x)
    return random.random() < level + slope * x


def damage(x=0.5, level=0.5, slope=0.0):
    _stir(x)
    return random.expovariate(1.0) * (level + slope * x)


def drop(x=0.5, level=0.5, slope=0.0):
    _stir(x)
    return "rare" if random.random() < level + slope * x else "common"
