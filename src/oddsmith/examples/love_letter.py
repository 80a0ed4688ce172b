"""In a round of Love Letter, how much is luck, and does it pay to go first?

Each of 2 to 4 `players` holds one card. One card is put aside unseen, and with two players three
more lie face up. On your turn, draw a card and play one of the two. The last player in wins. If the
deck runs out first, the highest card does, and then the highest sum of discards.

1 Guard: name another card, and a rival who holds it is out. 2 Priest: see a rival's card. 3 Baron:
compare cards with a rival, and the lower is out. 4 Handmaid: you are safe until your next turn.
5 Prince: any player discards and draws anew. 6 King: trade cards with a rival. 7 Countess: she must
be played if you also hold a King or a Prince. 8 Princess: whoever discards her is out.

    oddsmith playtest love_letter.py players=2
    oddsmith run love_letter.py --bots counter
    oddsmith run love_letter.py players=2 --bots search,counter --trials 500
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from oddsmith import Deck, Hand, choose, show


class Card(IntEnum):
    GUARD = 1
    PRIEST = 2
    BARON = 3
    HANDMAID = 4
    PRINCE = 5
    KING = 6
    COUNTESS = 7
    PRINCESS = 8


COPIES = dict(zip(Card, [5, 2, 2, 2, 2, 1, 1, 1]))


@dataclass
class Player:
    seat: int
    hand: Hand[Card]
    discards: list[Card] = field(default_factory=list)
    safe: bool = False


def knock_out(player: Player) -> None:
    player.discards += player.hand
    player.hand.clear()


def play(card: Card, me: Player, table: list[Player], deck: Deck[Card], aside: list[Card]) -> None:
    me.safe = card is Card.HANDMAID
    if card is Card.PRINCESS:
        knock_out(me)
    seats = [
        p.seat for p in table if p.hand and not p.safe and (p is not me or card is Card.PRINCE)
    ]
    if not seats or card in (Card.HANDMAID, Card.COUNTESS, Card.PRINCESS):
        return
    target = table[choose(seats, player=me.seat, name="target")]
    if card is Card.GUARD:
        if choose(list(Card)[1:], player=me.seat, name="guess") in target.hand:
            knock_out(target)
    elif card is Card.PRIEST:
        show(target.hand, to=me.seat)
    elif card is Card.BARON:
        show([me.hand, target.hand], to=[me.seat, target.seat])
        if me.hand[0] != target.hand[0]:
            knock_out(me if me.hand[0] < target.hand[0] else target)
    elif card is Card.PRINCE:
        target.discards.append(target.hand.pop())
        if target.discards[-1] is not Card.PRINCESS:
            target.hand.append(deck.draw() if deck else aside.pop())
    elif card is Card.KING:
        me.hand, target.hand = target.hand, me.hand


def love_letter(players: int = 4) -> dict[str, Any]:
    if not 2 <= players <= 4:
        raise ValueError("Love Letter is for 2 to 4 players")
    deck = Deck([card for card, copies in COPIES.items() for _ in range(copies)])
    aside, face_up = Hand(None, deck.deal(1)), deck.deal(3 if players == 2 else 0)
    table, seat = [Player(seat, Hand(seat, deck.deal(1))) for seat in range(players)], 0
    while deck and sum(bool(p.hand) for p in table) > 1:
        me, seat = table[seat], (seat + 1) % players
        if me.hand:
            me.hand.append(deck.draw())
            must = Card.COUNTESS in me.hand and (Card.KING in me.hand or Card.PRINCE in me.hand)
            card = choose([Card.COUNTESS] if must else me.hand, player=me.seat, name="play")
            me.hand.remove(card)
            me.discards.append(card)
            play(card, me, table, deck, aside)
    ranks = {p.seat: (p.hand[0], sum(p.discards)) for p in table if p.hand}
    winners = [seat for seat, rank in ranks.items() if rank == max(ranks.values())]
    return {"winners": winners, "showdown": len(ranks) > 1, "face_up": len(face_up)}


def counter(decision: Any) -> Any:
    """Counts the cards, uses what it knows of a rival's, and keeps the higher of its two."""
    table, options = decision.sees["table"], decision.options
    mine = sorted(table[decision.player].hand)
    known = {p.seat: card for p in table if p.seat != decision.player for card in p.hand}
    if decision.name == "guess":
        seen = Counter(decision.sees["face_up"] + mine + [c for p in table for c in p.discards])
        held = known.get(decision.sees["target"].seat)
        return held if held in options else max(options, key=lambda c: (COPIES[c] - seen[c], c))
    if decision.name == "target":
        rivals = [seat for seat in options if seat != decision.player] or options
        is_baron = decision.sees["card"] is Card.BARON
        good = [
            seat for seat in rivals if seat in known and not (is_baron and known[seat] >= mine[0])
        ]
        return random.choice(good or rivals)
    if len(options) == 1:
        return options[0]
    can_guess = mine[0] is Card.GUARD and any(card > Card.GUARD for card in known.values())
    return Card.HANDMAID if Card.HANDMAID in mine and not can_guess else mine[0]
