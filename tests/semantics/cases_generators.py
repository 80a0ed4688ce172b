"""Generators that are sent values, and that return them."""

from random import randint


def boss(hp):
    while hp > 0:
        hp -= (yield hp) or 1
    return -hp


def two_phases():
    overkill = yield from boss(5)
    return overkill + (yield from boss(3 + overkill))


def rounds(depth):
    total = yield depth
    if depth:
        total += yield from rounds(depth - 1)
    return total


def case_send():
    fight = boss(20)
    return [next(fight), fight.send(randint(1, 6)), next(fight), fight.send(2.5)]


def case_send_until_it_returns():
    fight, seen = two_phases(), []
    try:
        seen.append(fight.send(None))
        while True:
            seen.append(fight.send(randint(1, 4)))
    except StopIteration as stop:
        return seen, stop.value, next(fight, "over")


def case_send_through_a_recursion():
    def outer():
        kept = rounds(2)
        yield (yield from kept)

    game = outer()
    return [next(game), *(game.send(randint(1, 6)) for _ in range(3))]


def case_a_loop_sends_nothing():
    return list(two_phases()), sum(boss(randint(1, 5)))


def case_close():
    fight = boss(9)
    next(fight)
    if randint(0, 1):
        fight.close()
    return next(fight, None)


def raises_send_before_the_start():
    return boss(3).send(1 if randint(0, 1) else None)
