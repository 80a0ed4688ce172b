"""How many copies of each card should a deck hold, so that players keep their options?

An option is lost while every copy of its card lies in the discard. A designer wants few lost
options, and many distinct cards in hand.

    oddsmith sweep deck_size.py copies=2..7 hand_size=4,5
    oddsmith solve deck_size.py copies=2 hand_size=4
    oddsmith run deck_size.py copies=7 hand_size=4

deck_size_study.py weighs the two wishes, and recommends a deck.
"""

import random

from oddsmith import Deck


def extra_cards() -> int:
    """What a round's effects add to the hand."""
    return random.choices([0, 1, 2, 3], weights=[20, 30, 30, 20])[0]


def cycle(
    copies: int = 3, hand_size: int = 4, kinds: int = 6, rounds: int = 6
) -> dict[str, float | list[float]]:
    """Each round, draw a hand and any extra cards, and then discard them."""
    deck = Deck([kind for kind in range(kinds) for _ in range(copies)])
    lost_percent = []
    distinct = 0
    for turn in range(rounds):
        hand = deck.deal(hand_size)
        if turn == 0:
            distinct += len(set(hand))
        for _ in range(extra_cards()):
            hand.append(deck.draw())
        lost = sum(deck.discards.count(kind) == copies for kind in range(kinds))
        lost_percent.append(100 * lost / kinds)
        deck.discard(*hand)
    return {"lost_percent": lost_percent, "distinct": distinct}
