"""Whole games with hands, whose values are known."""

import random

from oddsmith import Deck, Hand, choose


def kuhn():
    deck = Deck("JQK")
    hands, stake = [Hand(seat, deck.deal(1)) for seat in range(2)], 1
    for bettor in range(2):
        if choose(["check", "bet"], player=bettor) == "bet":
            if choose(["fold", "call"], player=1 - bettor) == "fold":
                return {"payoffs": [1 - 2 * bettor, 2 * bettor - 1]}
            stake = 2
            break
    won = stake if "JQK".index(hands[0][0]) > "JQK".index(hands[1][0]) else -stake
    return {"payoffs": [won, -won]}


BIDS = [(count, face) for count in (1, 2) for face in range(1, 7)]


def liars_die():
    cups = [Hand(seat, [random.randint(1, 6)]) for seat in range(2)]
    bid, seat = choose(BIDS), 1
    while (move := choose([*(b for b in BIDS if b > bid), "liar"], player=seat)) != "liar":
        bid, seat = move, 1 - seat
    count, face = bid
    is_true = sum(die in (face, 6) for cup in cups for die in cup) >= count
    return {"winner": 1 - seat if is_true else seat}


def hearts():
    deck = [(suit, rank) for suit in "CDSH" for rank in range(13)]
    random.shuffle(deck)
    hands, passed = [Hand(seat, sorted(deck[seat::4])) for seat in range(4)], []
    for seat in range(4):
        passed.append(choose(hands[seat], player=seat, secret=True, name="pass"))
        hands[seat].remove(passed[-1])
    for seat in range(4):
        hands[seat].append(passed[seat - 1])
    leader, scores = 0, [0] * 4
    while hands[0]:
        trick = {}
        for seat in [(leader + later) % 4 for later in range(4)]:
            following = [card for card in hands[seat] if trick and card[0] == trick[leader][0]]
            trick[seat] = choose(following or hands[seat], player=seat, name="play")
            hands[seat].remove(trick[seat])
        suit = trick[leader][0]
        leader = max(trick, key=lambda seat: (trick[seat][0] == suit, trick[seat]))
        scores[leader] -= sum(card[0] == "H" for card in trick.values())
    return {"payoffs": scores}
