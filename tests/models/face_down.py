"""Ways to handle a shuffled pile, each followed by a guess at one of its cards.

Best play is right a quarter of the time in each `hidden_` one, and always in each `shown_` one.
The `unclear_` ones are refused.
"""

import copy
import logging
import random
from collections import Counter, deque
from dataclasses import dataclass
from itertools import chain, islice

from oddsmith import Deck, choose

CARDS = [1, 2, 3, 4]
VERBOSE = False


@dataclass(frozen=True)
class Card:
    rank: int


@dataclass
class Table:
    pile: list

    def burn_under(self):
        self.pile.insert(0, self.pile.pop())

    def deal(self, count):
        dealt, self.pile = self.pile[:count], self.pile[count:]
        return dealt


def shuffled(cards=CARDS):
    pile = list(cards)
    random.shuffle(pile)
    return pile


def guess():
    return choose(CARDS)


def log(text):
    if VERBOSE:
        print(text)


def hidden_in_a_deque():
    pile = deque(CARDS)
    random.shuffle(pile)
    return guess() == pile.popleft()


def hidden_when_put_in_a_deque():
    pile = deque(shuffled(), maxlen=9)
    pile.rotate(1)
    return guess() == pile.popleft()


def hidden_in_a_deque_that_is_counted():
    pile = deque(shuffled())
    assert pile.count(1) == 1 and 2 in pile and sum(pile) == 10
    return guess() == pile.popleft()


def hidden_in_a_tuple():
    pile = tuple(random.sample(CARDS, 4))
    return guess() == pile[0]


def hidden_in_a_whole_sample():
    pile = random.sample(CARDS, len(CARDS))
    return guess() == pile.pop()


def hidden_in_a_dict():
    piles = {"draw": shuffled(), "discard": []}
    return guess() == piles["draw"].pop()


def hidden_in_a_deck():
    deck = Deck(shuffled())
    return guess() == deck.draw()


def hidden_rest_of_a_deal():
    pile = shuffled([*CARDS, 5])
    hand, pile = pile[:1], pile[1:]
    return choose([card for card in [*CARDS, 5] if card not in hand]) == pile[0]


def hidden_rest_of_a_deal_from_the_end():
    pile = shuffled([*CARDS, 5])
    hand = pile[-1:]
    rest = pile[:-1]
    return choose([card for card in [*CARDS, 5] if card != hand[0]]) == rest.pop()


def hidden_rest_of_a_deal_by_a_method():
    table = Table(shuffled([*CARDS, 5]))
    [mine] = table.deal(1)
    return choose([card for card in [*CARDS, 5] if card != mine]) == table.pile[0]


def hidden_rest_of_an_unpacking():
    mine, *pile = shuffled([*CARDS, 5])
    return choose([card for card in [*CARDS, 5] if card != mine]) == pile[0]


def hidden_when_shortened():
    pile = shuffled()
    pile = pile[:3]
    return guess() == pile.pop()


def hidden_when_some_are_deleted():
    pile = shuffled()
    del pile[:2]
    return guess() == pile.pop()


def hidden_in_a_slice_copy():
    pile = shuffled()[:]
    return guess() == pile.pop()


def hidden_in_copies():
    pile = copy.copy([*list(shuffled().copy())])
    return guess() == pile.pop()


def hidden_in_a_comprehension_copy():
    pile = [card for card in shuffled()]  # noqa: C416
    return guess() == pile.pop()


def hidden_when_turned_over():
    pile = shuffled()[::-1]
    pile = list(reversed(pile))
    pile.reverse()
    return guess() == pile.pop()


def hidden_when_cut():
    pile = shuffled()
    cut = random.randint(1, 3)
    pile = pile[cut:] + pile[:cut]
    return guess() == pile.pop()


def hidden_when_cut_in_steps():
    pile = shuffled()
    top, bottom = pile[:2], pile[2:]
    pile = [*bottom, *top]
    return guess() == pile.pop()


def hidden_when_the_end_is_set_aside():
    pile = shuffled()
    pile, aside = pile[:2], pile[2:]
    return guess() == pile.pop() and len(aside) == 2


def hidden_when_riffled():
    pile = shuffled()
    pile = pile[::2] + pile[1::2]
    return guess() == pile.pop()


def hidden_when_each_half_is_shuffled_and_restacked():
    pile = shuffled()
    upper, lower = pile[:2], pile[2:]
    random.shuffle(upper)
    random.shuffle(lower)
    pile = upper + lower
    return guess() == pile.pop()


def shown_in_a_hand_that_goes_back_after_the_choice():
    pile = shuffled()
    hand, pile = pile[:1], pile[1:]
    guessed = guess()
    pile += hand
    return guessed == pile.pop()


def shown_in_a_hand_that_also_goes_under_the_pile():
    pile = shuffled()
    hand = pile[:2]
    pile = pile[2:] + hand
    return guess() == hand[1]


def shown_in_a_hand_that_is_split_off_the_end():
    pile = shuffled()
    kept = len(pile) - 2
    pile, hand = pile[:kept], pile[kept:]
    return guess() == hand[0]


def shown_in_a_hand_that_a_mulligan_could_put_back():
    pile = shuffled()
    hand, pile = pile[:1], pile[1:]
    if choose(["keep", "mulligan"]) == "mulligan":
        pile = pile + hand
        random.shuffle(pile)
        hand = pile[:1]
    return guess() == hand[0]


def hidden_when_the_top_goes_under():
    table = Table(shuffled())
    table.burn_under()
    return guess() == table.pile[0]


def hidden_when_two_change_places():
    pile = shuffled()
    pile[0], pile[-1] = pile[-1], pile[0]
    return guess() == pile.pop()


def hidden_when_the_rest_is_shuffled_again():
    pile = shuffled()[1:]
    random.shuffle(pile)
    return guess() == pile.pop()


def hidden_in_an_iterator():
    pile = iter(shuffled())
    return guess() == next(pile)


def hidden_when_each_is_wrapped():
    pile = [Card(rank) for rank in shuffled()]
    return guess() == pile.pop().rank


def hidden_when_mapped():
    pile = list(map(Card, shuffled()))
    return guess() == pile.pop().rank


def hidden_when_one_is_taken_out():
    pile = shuffled([0, *CARDS])
    pile.remove(0)
    return guess() == pile.pop()


def hidden_when_filtered():
    pile = shuffled([0, 0, *CARDS])
    pile = [card for card in pile if card]
    return guess() == pile.pop()


def hidden_when_logged():
    pile = shuffled()
    log(f"{pile}")
    logging.debug("The pile is %s", pile)
    print("The pile:", pile, ", ".join(map(str, pile)))
    return guess() == pile.pop()


def hidden_when_logged_card_by_card():
    pile = shuffled()
    for card in pile:
        print(card)
    return guess() == pile.pop()


def hidden_when_kept_in_a_history():
    pile = shuffled()
    history = [list(pile), tuple(pile)]
    return guess() == pile.pop() and len(history) == 2


def hidden_when_checked():
    pile = shuffled()
    assert all(card > 0 for card in pile)
    assert sorted(pile) == CARDS and len(set(pile)) == 4
    return guess() == pile.pop()


def hidden_when_counted():
    pile = shuffled()
    high = sum(1 for card in pile if card > 2) + len([card for card in pile if card > 3])
    kinds = Counter(card % 2 for card in pile)
    return guess() == pile.pop() and high + kinds[0] + max(card * 2 for card in CARDS) == 13


def hidden_when_counted_by_a_loop():
    pile, total = shuffled(), 0
    for card in pile:
        if card > 1:
            total += card
    return guess() == pile.pop() and total == 9


def hidden_among_the_options():
    pile = shuffled()
    return choose(sorted(pile)) == pile.pop()


def hidden_after_a_search_and_a_shuffle():
    pile = shuffled([*CARDS, 5])
    pile.remove(next(card for card in pile if card == 5))
    random.shuffle(pile)
    return guess() == pile.pop()


def hidden_when_wrapped_only_to_count():
    pile = shuffled()
    names = [str(card) for card in pile]
    return guess() == pile.pop() and "3" in names


def shown_when_dealt_by_a_slice():
    pile = shuffled()
    hand, pile = pile[:2], pile[2:]
    return guess() == hand[1]


def shown_when_dealt_from_the_end():
    pile, hand = shuffled(), []
    hand += pile[-2:]
    return guess() == hand[0]


def shown_when_dealt_by_a_method():
    hand = Table(shuffled()).deal(2)
    return guess() == hand[0]


def shown_when_dealt_round_the_table():
    pile = shuffled()
    hands = [pile[seat::2] for seat in range(2)]
    return guess() == hands[1][1]


def shown_when_drawn_into_a_hand():
    pile, hand = shuffled(), []
    hand.append(pile.pop())
    return guess() == hand[0]


def shown_when_drawn_from_an_iterator():
    hand = list(islice(shuffled(), 2))
    return guess() == hand[1]


def shown_in_a_small_sample():
    hand = random.sample(CARDS, 2)
    return guess() == hand[0]


def shown_by_a_look():
    pile = shuffled()
    top = pile[-1]
    return guess() == pile.pop() == top


def shown_as_the_pile_is_gone_through():
    return sum(guess() == card for card in shuffled([1, 2])) == 2


def shown_when_dealt_out_by_a_loop():
    hands = [[], []]
    for place, card in enumerate(shuffled()):
        hands[place % 2].append(card)
    return choose(hands[0]) == hands[0][0] and guess() == hands[1].pop()


def unclear_in_a_deep_copy():
    table = copy.deepcopy(Table(shuffled()))
    return guess() == table.pile.pop()


def unclear_in_a_loop_copy():
    pile = []
    for card in shuffled():
        pile.append(card)
    return guess() == pile.pop()


def unclear_when_moved_one_by_one():
    old, pile = shuffled(), []
    while old:
        pile.append(old.pop())
    return guess() == pile.pop()


def unclear_when_stacked():
    pile = list(chain([9], shuffled()))
    return guess() == pile.pop()


def unclear_when_split_in_two():
    pile = shuffled()
    mine, yours = pile[:2], pile[2:]
    return guess() == mine.pop() and len(yours) == 2


def unclear_when_searched():
    pile = shuffled()
    depth = pile.index(1)
    return guess() == pile.pop() and depth >= 0


def unclear_when_written_down():
    pile = shuffled()
    history = [f"The pile is {pile}"]
    return guess() == pile.pop() and len(history) == 1


def unclear_when_gone_through_in_order():
    pile, runs, last = shuffled(), 0, 0
    for card in pile:
        runs, last = runs + (card > last), card
    return guess() == pile.pop() and runs > 0


def unclear_when_both_the_pile_and_its_wrapping_are_used():
    pile = shuffled()
    wrapped = [Card(rank) for rank in pile]
    return guess() == pile.pop() == wrapped.pop().rank
