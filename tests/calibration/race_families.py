"""Races whose truth is known: unequal deals in which being ahead is no help, and snowballs."""

import random

from oddsmith import choose, standings


def leader_of(scores):
    return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None


def dealt(kind="dice", seats=2, rounds=9, goal=0, bonus=0):
    """Being ahead is worth `bonus` a round. With a `goal`, the first to reach it ends the game."""
    talents = [random.randint(0, 2) if kind != "even" else 1 for _ in range(seats)]
    if kind == "drafted":
        talents = [choose([0, 1, 2], player=seat) for seat in range(seats)]
    scores, now = [0] * seats, 0
    while max(scores) < goal if goal else now < rounds:
        now, leader = now + 1, leader_of(scores)
        for seat in range(seats):
            scores[seat] += gain(kind, talents[seat], now) + (bonus if seat == leader else 0)
        standings(scores)
    return {"winner": random.choice([seat for seat in range(seats) if scores[seat] == max(scores)])}


def gain(kind, talent, now):
    if kind == "growing":  # As a snowball does, this deal pays more and more.
        return random.randint(1, 6) + talent * now // 2
    if kind == "late":
        return random.randint(1, 6) + (3 * talent if now > 2 else 0)
    if kind == "jackpots":
        return random.randint(0, 2) + (10 if random.random() < 0.05 + 0.25 * talent else 0)
    if kind == "slight":
        return random.randint(1, 6 + talent)
    return random.randint(1, 4 + 4 * talent)


def interest(seats=2, rounds=8, part=2):
    """A round pays up to one `part` of what a player has, and a die."""
    scores = [4] * seats
    for _ in range(rounds):
        for seat in range(seats):
            scores[seat] += random.randint(0, scores[seat] // part) + random.randint(1, 4)
        standings(scores)
    return {"winner": leader_of(scores)}


def workshops(rounds=9):
    """Luck builds workshops, which score in every later round."""
    scores, owned = [0, 0], [1, 1]
    for _ in range(rounds):
        for seat in range(2):
            owned[seat] += random.random() < 0.4
            scores[seat] += owned[seat] + random.randint(0, 2)
        standings(scores)
    return {"winner": leader_of(scores)}
