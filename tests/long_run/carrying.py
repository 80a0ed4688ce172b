"""Models whose state carries over, with long-run rates that are known in closed form."""

import random

misses = 0
PITY_RATE = 0.02 / (1 - 0.98**10)


def pity(chance=0.02):
    global misses
    if misses == 9 or random.random() < chance:
        misses = 0
        return True
    misses += 1
    return False


raining = False


def weather(starts=0.01, stops=0.03):
    """It rains for a share starts / (starts + stops) of the days."""
    global raining
    if random.random() < (stops if raining else starts):
        raining = not raining
    return {"rain": raining, "sky": "wet" if raining else "dry", "inches": 2.5 * raining}


seat = 0


def dealer(seats=8):
    global seat
    seat = (seat + 1) % seats
    return {"deals": seat == 0, "seat": seat}


shoe = []


def pairs(ranks=4, copies=4):
    """Any two cards of a shuffled shoe are a pair with the same chance."""
    if len(shoe) < 6:
        shoe[:] = list(range(ranks)) * copies
        random.shuffle(shoe)
    first, second = shoe.pop(), shoe.pop()
    return {"pair": first == second, "total": first + second}


bankroll = 0


def betting(chance=0.49):
    global bankroll
    won = random.random() < chance
    bankroll += 1 if won else -1
    return {"won": won, "bankroll": bankroll}
