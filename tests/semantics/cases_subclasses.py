"""Subclasses of `list`, `dict`, `Counter`, `defaultdict` and `OrderedDict`."""

import copy
import heapq
import random
from collections import Counter, OrderedDict, defaultdict
from random import randint


class Stats(dict):
    def __init__(self, cap, **start):
        super().__init__(**start)
        self.cap = cap

    def __setitem__(self, key, value):
        super().__setitem__(key, min(value, self.cap))

    def __getitem__(self, key):
        return dict.__getitem__(self, key) + 100

    def __contains__(self, key):
        return True


class Prices(dict):
    def __missing__(self, key):
        self[key] = price = randint(1, 6)
        return price


class Bag(Counter):
    def draw(self):
        token = random.choice(list(self.elements()))
        self[token] -= 1
        return token


class Piles(defaultdict):
    def __init__(self, *given):
        super().__init__(*given or [list])
        self.moves = 0


class Queue(OrderedDict):
    pass


SHOP = Prices(sword=3)
SHOP.visits = 0


def case_dict_methods_pass_over_overrides():
    stats = Stats(5, hp=9)
    stats["mp"] = randint(3, 8)
    stats.update(xp=50)
    stats.setdefault("luck", 70)
    tests = "x" in stats, "x" in stats.keys(), stats == dict(stats), type(stats | {}) is dict  # noqa: SIM118
    return stats["hp"], stats.get("mp"), stats.pop("xp"), list(stats.values()), *tests, {**stats}


def case_dict_subclass_with_missing():
    SHOP.visits += 1
    mine = copy.copy(SHOP)
    mine.visits += mine["axe"] + mine["axe"]
    deep, keyed = copy.deepcopy(mine), Prices.fromkeys("ab", 0)
    deep.clear()
    return SHOP["bow"], SHOP.get("axe"), len(SHOP), mine, deep.visits, keyed["c"], bool(deep)


def case_counter_subclass():
    bag = Bag("aabc")
    first, spare, deep = bag.draw(), bag.copy(), copy.deepcopy(bag)
    bag += Bag(d=1)
    kinds = [type(each) is Bag for each in (bag, spare, deep, bag + spare)]
    return first, spare.draw(), deep.draw(), bag["z"], bag.most_common(1)[0][0], kinds


def case_defaultdict_and_ordered_dict_subclasses():
    piles, queue = Piles(), Queue(a=1, b=2)
    for _ in range(3):
        piles[randint(1, 2)].append(piles.moves)
        piles.moves += 1
    queue.move_to_end(random.choice("ab"), last=randint(0, 1))
    spare = piles.copy()
    return spare[1], spare.moves, queue == OrderedDict(b=2, a=1), queue.popitem(last=False)[0]


class Hand(list):
    def __init__(self, cards=(), bet=1):
        super().__init__(cards)
        self.bet, self.splits = bet, []

    def deal_from(self, pile):
        self.append(pile.pop(0))


SHOE = Hand([1, 2, 2, 3], bet=0)


def case_list_subclass_with_attributes():
    random.shuffle(SHOE)
    hand = Hand(bet=randint(1, 2))
    hand.deal_from(SHOE)
    hand += SHOE[:1]
    SHOE.bet += hand.bet
    hand.sort(reverse=True)
    first, second = hand
    return hand, SHOE.bet, hand == [second, first], 2 in hand, random.choice(hand) > 1


def case_list_subclass_is_copied_with_its_attributes():
    hand = Hand([randint(1, 6)])
    hand.splits.append(Hand([5]))
    shallow, deep = copy.copy(hand), copy.deepcopy(hand)
    shallow.append(7)
    deep.splits[0].bet = 9
    return hand, shallow, deep, hand.splits[0].bet, shallow.splits is hand.splits


class Doubling(list):
    def append(self, value):
        super().append(2 * value)


def case_list_functions_pass_over_overrides():
    pile = Doubling()
    pile.append(randint(1, 6))
    heapq.heappush(pile, 3)
    pile += [5]
    return pile
