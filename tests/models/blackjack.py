"""One hand of blackjack from a shoe. The player hits or stands, and the dealer stands on 17."""

import random

from oddsmith import choose

VALUES = {str(n): n for n in range(2, 11)} | {"J": 10, "Q": 10, "K": 10, "A": 11}


def value(hand):
    total = sum(VALUES[rank] for rank, _suit in hand)
    aces = sum(rank == "A" for rank, _suit in hand)
    while total > 21 and aces:
        total, aces = total - 10, aces - 1
    return total


def hand(decks=6):
    shoe = [(rank, suit) for rank in VALUES for suit in "CDHS"] * decks
    random.shuffle(shoe)
    player = [shoe.pop(), shoe.pop()]
    dealer = [shoe.pop()]
    while value(player) < 21 and choose(["hit", "stand"]) == "hit":
        player.append(shoe.pop())
    mine = value(player)
    if mine > 21:
        return {"gain": -1}
    while value(dealer) < 17:
        dealer.append(shoe.pop())
    theirs = value(dealer)
    return {"gain": 1 if theirs > 21 or mine > theirs else -1 if mine < theirs else 0}
