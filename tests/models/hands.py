"""Games with hands, in which seat 0 names seat 1's card. `WINS` has its chance with best play.

Unless a game says otherwise the deck is 0 to 3, and seat 0 holds one of those.
"""

import random
from collections import Counter, deque
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from oddsmith import Deck, Hand, choose, roll, show

WINS = {}


def wins(chance):
    return lambda game: WINS.setdefault(game, Fraction(chance)) is None or game


def named(card, cards=4):
    return {"winner": 0 if choose(range(cards), player=0, name="guess") == card else 1}


def shuffled(cards=4):
    deck = list(range(cards))
    random.shuffle(deck)
    return deck


def guessed(hand, cards=4):
    guess = choose(range(cards), player=0, name="guess")
    return {"winner": 0 if guess in hand else 1}


# Ways to deal.


@wins("1/3")
def popped():
    deck = shuffled()
    hands = [Hand(seat, [deck.pop()]) for seat in range(2)]
    return guessed(hands[1])


@wins("1/3")
def appended_in_turn():
    deck, hands = shuffled(), [Hand(0), Hand(1)]
    for hand in hands:
        card = deck.pop(0)
        hand.append(card)
    return named(card)


@wins("1/3")
def sliced():
    deck = shuffled()
    mine, theirs, deck = Hand(0, deck[:1]), Hand(1, deck[1:2]), deck[2:]
    return guessed(theirs) | {"left": len(deck) + len(mine)}


@wins("1/3")
def indexed_and_read_again():
    deck = shuffled()
    hands = [Hand(seat, [deck[seat]]) for seat in range(2)]
    return named(deck[1]) | {"held": len(hands)}


@wins("1/3")
def sampled():
    cards = random.sample(range(4), 2)
    hands = [Hand(0, [cards[0]]), Hand(1, [cards[1]])]
    return named(cards[1]) | {"held": len(hands)}


@wins("1/3")
def unpacked():
    first, second = random.sample(range(4), 2)
    hands = Hand(0, [first]), Hand(1, [second])
    return named(second) | {"held": len(hands)}


@wins("1/2")
def sampled_with_one_face_up():
    cards = random.sample(range(4), 3)
    hands = [Hand(seat, [cards[seat]]) for seat in range(2)]
    board = cards[2]
    return guessed(hands[1]) | {"board": board}


@wins("1/3")
def from_a_deck():
    deck = Deck(range(4))
    hands = [Hand(seat, deck.deal(1)) for seat in range(2)]
    return guessed(hands[1]) | {"left": len(deck)}


@wins("1/3")
def from_a_deque():
    deck = deque(shuffled())
    hands = {seat: Hand(seat, [deck.popleft()]) for seat in range(2)}
    return guessed(hands[1])


@wins("1/2")
def the_rest_of_the_deck():
    deck = shuffled()
    _mine, theirs = Hand(0, deck[:2]), Hand(1, deck[2:])
    return named(theirs[0])


@wins("1/2")
def one_helper_for_hand_and_table():
    deck = shuffled()

    def draw():
        return deck.pop()

    hands = [Hand(seat, [draw()]) for seat in range(2)]
    draw()
    return guessed(hands[1])


@wins("1/3")
def burnt_unseen():
    deck = shuffled()
    Hand(None, [deck.pop()])
    hands = [Hand(seat, [deck.pop()]) for seat in range(2)]
    return guessed(hands[1])


@wins("1/2")
def turned_up_and_dropped():
    deck = shuffled()
    hands = [Hand(seat, [deck.pop()]) for seat in range(2)]
    deck.pop()
    return guessed(hands[1])


@wins(1)
def a_partner():
    return guessed(Hand([0, 1], [shuffled().pop()]))


# Dice.


def d4():
    return random.randrange(4)


@wins("1/4")
def rolled():
    die = d4()
    cup = Hand(1, [die])
    return named(die) | {"dice": len(cup)}


@wins("1/4")
def rolled_by_notation():
    dice = [[roll("1d4-1")] for _ in range(2)]
    cups = [Hand(seat, sorted(each)) for seat, each in enumerate(dice)]
    return named(dice[1][0]) | {"cups": len(cups)}


@wins(1)
def rolled_in_the_open():
    cup, die = Hand(1, [d4()]), d4()
    return named(die) | {"dice": len(cup)}


@wins("1/2")
def rolled_by_a_branch():
    cup = Hand(1)
    face = 2
    if random.random() < 0.5:
        face = 1
    cup.append(face)
    return named(face)


class Die:
    def __init__(self):
        self.face = 0

    def roll(self):
        self.face = d4()


@wins("1/4")
def rolled_in_place():
    cup = Hand(1, [Die()])
    for die in cup:
        die.roll()
    guess = choose(range(4))
    return {"winner": 0 if guess == cup[0].face else 1}


# What the rules work out from a hand.


def is_high(hand):
    for card in hand:
        if card > 1:
            return 1
    return 0


@wins("1/4")
def summed():
    return named(sum(Hand(1, [d4()])))


@wins("1/2")
def judged_by_a_helper():
    return named(is_high(Hand(1, [d4()])))


@wins("1/4")
def tallied():
    cup, total = Hand(1, [d4()]), 0
    for die in cup:
        for _ in range(die):
            total += 1
    return named(total)


@wins("1/4")
def counted():
    cup = Hand(1, [d4()])
    counts, playable = Counter(cup), [die for die in cup if die > 1]
    guess = choose(range(4))
    return {"winner": 0 if counts[guess] else 1, "playable": len(playable)}


@wins("1/4")
def in_a_dict():
    state = {"cup": Hand(1, [d4()]), "pot": 2}
    state["best"] = max(state["cup"])
    guess = choose(range(4))
    return {"winner": 0 if guess == state["best"] else 1}


@dataclass
class Player:
    seat: int
    hand: Hand
    discards: list = field(default_factory=list)
    best: int = 0
    out: bool = False


def players_of(deck, cards=1):
    return [Player(seat, Hand(seat, [deck.pop() for _ in range(cards)])) for seat in range(2)]


@wins("1/3")
def in_an_attribute():
    _me, rival = players_of(shuffled())
    rival.best = max(rival.hand)
    guess = choose(range(4))
    return {"winner": 0 if guess == rival.best else 1}


@wins("1/2")
def visibly_out():
    rival = Player(1, Hand(1, [d4()]))
    if rival.hand[0] > 1:
        rival.out = True
    guess = choose(range(4))
    return {"winner": 0 if guess in rival.hand else 1}


@wins("2/3")
def answered_in_a_log():
    hand, log = Hand(1, [random.randrange(3)]), []
    if choose(range(3), name="ask") in hand:
        log.append("yes")
    return guessed(hand, 3)


@wins("1/4")
def a_scratch_variable():
    hand, bonus = Hand(1, [d4()]), 0
    if hand[0] > 1:
        bonus = 2
    strength = hand[0] + bonus
    return guessed(hand) | {"strength": strength}


@wins(1)
def sorted_by_an_open_roll():
    trump, deck = d4(), Deck(range(4))
    hand = Hand(1, sorted(deck.deal(2), key=lambda card: card == trump))
    return named(trump) | {"held": len(hand)}


@wins("1/2")
def set_by_a_secret_pick():
    rival = Player(1, Hand(1))
    if choose(["high", "low"], player=1, secret=True) == "high":
        rival.out = True
    return {"winner": int(choose([True, False]) != rival.out)}


@wins(1)
def a_player_is_shown():
    _me, rival = players_of(shuffled())
    show(rival)
    return guessed(rival.hand)


@wins(1)
def shown_by_a_generator():
    players = players_of(shuffled())
    show(each.hand for each in players)
    return guessed(players[1].hand)


@wins("2/3")
def after_a_miss():
    _me, rival = players_of(shuffled())
    if choose(range(4)) in rival.hand:
        return {"winner": 0}
    return guessed(rival.hand)


@wins("1/3")
def picked_as_an_option():
    players = players_of(shuffled())
    rival = choose(players[1:], name="target")
    return guessed(rival.hand)


# Showing.


@wins(1)
def shown_to_me():
    _me, rival = players_of(shuffled())
    show(rival.hand, to=0)
    choose("ab", player=1)
    return guessed(rival.hand)


@wins("1/3")
def shown_to_another():
    _me, rival = players_of(shuffled())
    show(rival.hand[0], to=1)
    return guessed(rival.hand)


@wins("1/3")
def a_rival_peeks():
    deck = shuffled()
    _mine, top = Hand(0, [deck.pop()]), deck[-1]
    show(top, to=1)
    return named(top)


@wins("1/4")
def picked_in_secret():
    return named(choose(range(4), player=1, secret=True))


@wins(1)
def picked_in_secret_and_shown():
    pick = choose(range(4), player=1, secret=True)
    show(pick)
    return named(pick)


@wins("1/4")
def placed_in_secret():
    board = [0] * 4
    board[choose(range(4), player=1, secret=True)] = 1
    return {"winner": 1 - board[choose(range(4))]}


# Cards that leave a hand. Of 0 to 4, seat 0 holds one and seat 1 two.


def two_for_the_rival():
    deck = shuffled(5)
    Hand(0, [deck.pop()])
    return deck, Player(1, Hand(1, [deck.pop(), deck.pop()]))


@wins("1/3")
def discarded():
    _, rival = two_for_the_rival()
    rival.discards.append(rival.hand.pop())
    return guessed(rival.hand, 5)


@wins("1/3")
def deleted():
    _, rival = two_for_the_rival()
    del rival.hand[0]
    return guessed(rival.hand, 5)


@wins(1)
def copied_out_and_cleared():
    _, rival = two_for_the_rival()
    rival.discards += rival.hand
    rival.hand = []
    return named(rival.discards[0], 5)


@wins("1/4")
def put_under_the_deck():
    deck, rival = two_for_the_rival()
    deck.insert(0, rival.hand.pop())
    return guessed(rival.hand, 5) | {"left": len(deck)}


@wins("1/4")
def laid_face_down():
    _, rival = two_for_the_rival()
    card = rival.hand[0]
    rival.hand.remove(card)
    aside = Hand(1, [card])
    return guessed(aside, 5)


@wins("1/4")
def passed_on_later():
    _, rival = two_for_the_rival()
    hands, third = [rival.hand], Hand(2)
    passed = [hand[0] for hand in hands]
    for hand, card in zip(hands, passed):
        hand.remove(card)
    third.extend(passed)
    return guessed(third, 5)


@wins("1/4")
def played_in_secret():
    hand, played = Hand(1, range(4)), []
    card = choose(hand, player=1, secret=True)
    hand.remove(card)
    played.append(card)
    return named(played[0])


@wins(1)
def played_by_a_rule():
    deck, rival = two_for_the_rival()
    card = max(rival.hand)
    rival.discards.append(card)
    rival.hand.remove(card)
    rival.hand.append(deck.pop())
    return named(rival.discards[0], 5)


@wins("1/2")
def shuffled_back():
    deck, rival = two_for_the_rival()
    deck += rival.hand
    rival.hand.clear()
    random.shuffle(deck)
    rival.hand = [deck.pop(), deck.pop()]
    return guessed(rival.hand, 5)


@wins(1)
def given_to_the_rival():
    me, rival = players_of(shuffled())
    me.hand[:], rival.hand[:] = rival.hand[:], me.hand[:]
    return guessed(rival.hand)


@wins(1)
def hands_swapped():
    me, rival = players_of(shuffled())
    me.hand, rival.hand = rival.hand, me.hand
    return guessed(rival.hand)


@wins("1/2")
def drawn_after_a_swap():
    deck = shuffled()
    me, rival = players_of(deck)
    me.hand, rival.hand = rival.hand, me.hand
    rival.hand.append(deck.pop())
    return named(rival.hand[1])


@wins(1)
def taken_from_the_table():
    deck = shuffled()
    _me, rival = players_of(deck)
    table = [deck.pop()]
    choose("ab", player=1)
    rival.hand.append(table.pop())
    return named(rival.hand[1])


class Suit(IntEnum):
    RED = 0
    BLACK = 1


class Card(NamedTuple):
    suit: Suit
    rank: int


class Table:
    def __init__(self):
        self.deck = [Card(suit, rank) for suit in Suit for rank in range(2)]
        random.shuffle(self.deck)
        self.hands = [Hand(seat) for seat in range(2)]
        for seat in range(2):
            self.give(seat)

    def give(self, seat):
        self.last = self.deck.pop()
        self.hands[seat].append(self.last)

    @property
    def answer(self):
        return 2 * self.last.suit + self.last.rank


@wins("1/3")
def in_a_class():
    table = Table()
    guess = choose(range(4))
    return {"winner": 0 if guess == table.answer else 1}


HANDS = []


@wins("1/3")
def in_a_global():
    deck = shuffled()
    HANDS.extend(Hand(seat, [deck.pop()]) for seat in range(2))
    guess = choose(range(4))
    return {"winner": 0 if guess in HANDS[1] else 1}


@dataclass
class Room:
    is_trapped: bool = False

    def trap(self):
        self.is_trapped = True


@wins("1/4")
def picked_an_object():
    rooms = [Room() for _ in range(4)]
    rooms[choose(range(4), player=1, secret=True)].is_trapped = True
    return {"winner": int(not rooms[choose(range(4))].is_trapped)}


@wins("1/4")
def picked_a_method():
    rooms = [Room() for _ in range(4)]
    rooms[choose(range(4), player=1, secret=True)].trap()
    return {"winner": int(not rooms[choose(range(4))].is_trapped)}


@dataclass
class Wrapper:
    seat: int
    hand: list

    def __post_init__(self):
        self.hand = Hand(self.seat, self.hand)


@wins("1/4")
def wrapped_by_a_constructor():
    return named(Wrapper(1, Deck(range(4)).deal(1)).hand[0])


@wins(1)
def swapped_with_a_widow():
    deck = shuffled()
    me, widow = Player(0, Hand(0, [deck.pop()])), Hand(None, [deck.pop()])
    me.hand, widow = widow, me.hand
    return named(me.hand[0])


@wins("1/2")
def told_by_the_size_of_a_forgotten_hand():
    hand, aside = Hand(1, [d4()]), Hand(1)
    card = hand[0]
    if card % 2:
        aside.append(hand.pop())
    return named(card)


@wins(1)
def melded_in_a_loop_over_a_hand():
    rival = Player(1, Hand(1, [d4()]))
    for card, _ in Counter(rival.hand).items():
        rival.hand.remove(card)
        rival.discards.append(card)
    return named(rival.discards[0])


@wins("1/4")
def placed_by_a_roll():
    board, place = Hand(1, [0] * 4), d4()
    board[place] = 1
    return named(place) | {"ships": sum(board)}


@wins("1/4")
def placed_by_a_roll_and_then_dealt():
    roles = ["villager"] * 4
    roles[d4()] = "wolf"
    cards = [Hand(1, [role]) for role in roles]
    return {"winner": int("wolf" not in cards[choose(range(4))])}


@wins("1/4")
def dealt_and_only_popped():
    hand = Hand(1)
    hand.append(shuffled().pop())
    return {"winner": int(choose(range(4)) != hand.pop())}


@wins("1/2")
def hit_on_a_cell_that_was_picked():
    fleet, hits = Hand(1), 0
    fleet.append((choose(range(4), player=1, secret=True), 0))
    if (0, 0) in fleet or (1, 0) in fleet:
        hits += 1
    return {"winner": int((choose(range(4)), 0) not in fleet), "hits": hits}
