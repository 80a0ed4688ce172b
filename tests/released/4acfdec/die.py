import random


def die(sides=6):
    return random.randint(1, sides)
