"""Generates games in which cards move about and seat 0 then names one of seat 1's.

Each step has several spellings, and a plain account of what seat 0 sees. Going through every
order of the deck with those accounts gives the best chance, with no use of the product.
"""

import random
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import permutations

CARDS = 6
HEAD = f"""\
import random
from oddsmith import Hand, choose, show

def peeker(decision):
    hands, table = decision.sees["hands"], decision.sees["table"]
    seen = table + [card for hand in hands[::-2] + hands[1:2] for card in hand]
    return seen[-1] if seen and seen[-1] in decision.options else decision.options[0]

def game():
    deck = list(range({CARDS}))
    random.shuffle(deck)
    hands, table, flags, kept = [Hand(seat) for seat in range(3)], [], [], []
"""
TAIL = f"""\
    guess = choose(range({CARDS}), player=0)
    return {{"winner": 0 if guess == hands[1][0] else 1, "rest": len(table + flags + kept + deck)}}
"""
SPELLINGS = {
    "draw": [
        "{h}.append(deck.pop())",
        "{v} = deck.pop(); {h}.append({v}); kept.append({v})",
        "{h}.extend(deck[-1:]); del deck[-1]",
        "{h} += [deck.pop() for _ in range(1)]",
        "{h} = Hand({s}, [*{h}, deck.pop()])",
    ],
    "turn": ["table.append(deck.pop())", "deck.pop()", "{v} = deck[-1]; del deck[-1]"],
    "burn": ["Hand(None, [deck.pop()])", "del deck[-1]"],
    "discard": [
        "table.append({h}.pop())",
        "{v} = {h}[-1]; {h}.remove({v}); table.append({v})",
        "del {h}[-1]",
        "table.append({h}[-1]); del {h}[-1]",
    ],
    "give": ["{o}.append({h}.pop())", "{v} = {h}[-1]; {o}.append({v}); {h}.remove({v})"],
    "bury": ["deck.insert(0, {h}.pop())", "{v} = {h}[-1]; {h}.remove({v}); deck.insert(0, {v})"],
    "show": ["show({h}, to={t})", "show(list({h}), to=[{t}])"],
    "reckon": ["kept.append(sum({h}))", "kept.append(3 in {h})", "kept += sorted({h})"],
    "test": ["if max({h}) > 3: flags.append(1)"],
    "cut": ["deck = deck[1:] + deck[:1]", "deck.append(deck.pop(0))"],
    "wait": ["choose(['on'], player=1)"],
}


def generated(seed):
    """The source of a game, and its steps."""
    rng, sizes, left, steps = random.Random(seed), [0, 0, 0], CARDS, []
    while len(steps) < 7 or not sizes[1]:
        kind = rng.choice(["draw", "draw", *SPELLINGS]) if len(steps) < 9 else "draw"
        seat, other = rng.sample(range(3), 2) if len(steps) < 9 else (1, 0)
        from_deck, from_hand = kind in ("draw", "turn", "burn"), kind in ("discard", "give", "bury")
        needs_a_card = from_hand or kind in ("show", "reckon", "test")
        if (from_deck or kind == "cut") and left < 2 - (len(steps) >= 9):
            continue
        if needs_a_card and not sizes[seat]:
            continue
        left += (kind == "bury") - from_deck
        sizes[seat] += (kind == "draw") - from_hand
        sizes[other] += kind == "give"
        steps.append((kind, seat, other, rng.choice(SPELLINGS[kind])))
    lines = [
        text.format(h=f"hands[{seat}]", o=f"hands[{other}]", s=seat, t=other, v=f"card{place}")
        for place, (_, seat, other, text) in enumerate(steps)
    ]
    body = "".join(f"    {line}\n" for line in lines)
    return HEAD + body + TAIL, steps


def played(steps, order):
    """What seat 0 sees, and the card that it must name."""
    deck, hands, seen = list(order), [[], [], []], []
    for kind, seat, other, _ in steps:
        hand = hands[seat]
        match kind:
            case "draw":
                hand.append(deck.pop())
            case "turn":
                seen.append(deck.pop())
            case "burn":
                deck.pop()
            case "discard":
                seen.append(hand.pop())
            case "give":
                hands[other].append(hand.pop())
            case "bury":
                deck.insert(0, hand.pop())
            case "show" if other == 0:
                seen.append(tuple(hand))
            case "test":
                seen.append(max(hand) > 3)
            case "cut":
                deck.append(deck.pop(0))
        seen.append(tuple(hands[0]))
    return tuple(seen), hands[1][0]


def best_chance(steps):
    cards, orders = defaultdict(Counter), list(permutations(range(CARDS)))
    for order in orders:
        seen, card = played(steps, order)
        cards[seen][card] += 1
    return Fraction(sum(max(each.values()) for each in cards.values()), len(orders))
