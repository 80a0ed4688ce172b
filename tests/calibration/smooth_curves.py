"""Curves that settle to a smooth limit as `n` grows, so that none has a transition."""

import math
import random


def slope(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    """The sizes cross at `centre`, and steepen towards a limit."""
    return random.random() < 0.5 + (x - centre) * 0.8 * (1 - (lag / n) ** power)


def s_curve(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    return random.random() < 1 / (1 + math.exp(-12 * (1 - (lag / n) ** power) * (x - centre)))


def drifting(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    """It keeps its shape, and moves less and less."""
    return random.random() < 1 / (1 + math.exp(-12 * (x - centre + 0.3 * (lag / n) ** power)))


def hill(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    width = 0.12 * (1 + (lag / n) ** power)
    return random.random() < 0.1 + 0.8 * math.exp(-(((x - centre) / width) ** 2))


def score(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    return random.randint(1, 6) + 10 * (x - centre) * (1 - (lag / n) ** power)


def sharpening(x=0.5, n=10, centre=0.5, lag=2.0, power=1.0):
    """The control, which does have one."""
    return random.random() < 1 / (1 + math.exp(-4 * (n / lag) ** power * (x - centre)))
